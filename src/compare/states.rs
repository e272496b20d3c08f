//! Compares two captures (the screenshot, DOM and layout of a page at one moment), and separates new differences from
//! those that the tab's earlier captures already had.

use std::fs;

use anyhow::{Context, Result};

use super::caveats::{Gap, GapReason, Note};
use super::changes::{Change, Region, State, StepPair, StepSide};
use super::edits::{Edits, Standing, StyleEdits};
use super::layout::{self, LayoutEdits};
use super::layout_change::{LayoutChange, LayoutEffect};
use super::pixels::Pictures;
use super::screenshots::{self, EarlierPixels, Judged};
use super::sheets::Sheets;
use super::work::Work;
use crate::model::layout::Layout;
use crate::model::run::{Capture, Viewport};
use crate::store::run::Run;

/// The properties whose computed values follow when a script moves, resizes or fades an element.
const ANIMATED_PROPERTIES: [&str; 6] = ["transform", "rotate", "opacity", "margin", "padding", "clip-path"];

/// The differences that a tab has shown so far.
#[derive(Clone, Default)]
pub(super) struct Carried {
    edits: Standing,
    pixels: EarlierPixels,
}

/// A provisional comparison of two captures. The caller either keeps it, or discards it in favour of other captures.
#[derive(Default)]
pub(super) struct Compared {
    pub(super) pair: StepPair,
    edits: Standing,
    /// Every region in which the screenshots differ, reported or not.
    regions: Vec<Region>,
    pictures: Option<Pictures>,
}

/// Compares the captures of two steps. If only one side has a capture, that is recorded as a gap.
pub(super) fn compare(
    work: &mut Work,
    [a, b]: [StepSide; 2],
    viewport: Option<Viewport>,
    earlier: &Carried,
) -> Result<Compared> {
    let [old_sheets, new_sheets] = &mut work.sheets;
    old_sheets.start_page(&a.url);
    new_sheets.start_page(&b.url);
    let [old_run, new_run] = work.runs;
    let mut compared = Compared::default();
    match (&a.capture, &b.capture) {
        (Some(old), Some(new)) => compared = compare_captures(work, [old, new], viewport, earlier)?,
        (None, Some(_)) => note_missing_capture(work, old_run, a.step),
        (Some(_), None) => note_missing_capture(work, new_run, b.step),
        (None, None) => {}
    }
    compared.pair.a = Some(a);
    compared.pair.b = Some(b);
    Ok(compared)
}

impl Compared {
    pub(super) fn is_same(&self) -> bool {
        self.pair.state == State::Same
    }

    /// Whether the pages differ only as two frames of a script's animation do.
    pub(super) fn only_moves_elements(&self) -> bool {
        let StepPair { dom, layout, .. } = &self.pair;
        let is_move = |change: &Change| matches!(change.attribute.as_deref(), Some("style" | "transform" | "d"));
        let is_restyled = |change: &LayoutChange| match &change.effect {
            LayoutEffect::Style(property) => !ANIMATED_PROPERTIES.contains(&property.name.as_str()),
            LayoutEffect::Font { .. } | LayoutEffect::Content { .. } => true,
            _ => false,
        };
        !dom.is_empty() && dom.changes.iter().all(is_move) && !layout.changes.iter().any(is_restyled)
    }

    /// Orders comparisons by how much differs in them.
    pub(super) fn size(&self) -> (bool, usize) {
        (!self.is_same(), self.pair.dom.count() + self.pair.layout.count())
    }

    /// Adds the differences to `carried`, so that later comparisons with it do not count them.
    pub(super) fn add_to(&self, carried: &mut Carried) {
        for (&signature, &count) in &self.edits {
            let most = carried.edits.entry(signature).or_default();
            *most = count.max(*most);
        }
        carried.pixels.add(self.regions.clone());
    }

    /// Makes this the step's result. It adds the differences to `carried`, so that later steps do not report them
    /// again, and writes the diff image if one was requested.
    pub(super) fn keep(mut self, work: &Work, carried: &mut Carried) -> Result<StepPair> {
        self.add_to(carried);
        let step = self.pair.side().map_or(0, |side| side.step);
        if let Some(pixels) = &mut self.pair.pixels
            && let Some(pictures) = self.pictures
            && let Some(folder) = &work.differ.noise.options.images
        {
            let path = folder.join(format!("{step:03}.diff.png"));
            let png = pictures.diff_image()?;
            fs::create_dir_all(folder)
                .and_then(|()| fs::write(&path, png))
                .with_context(|| format!("cannot write {}; name another folder with --images", path.display()))?;
            pixels.image = Some(path);
        }
        Ok(self.pair)
    }
}

/// Adds a gap, unless the step has one already, which would say why the capture is missing.
fn note_missing_capture(work: &mut Work, run: &Run, step: u32) {
    let id = &run.manifest.id;
    let gaps = &mut work.caveats.gaps;
    if !gaps.iter().any(|gap| gap.is_in_step(id, step)) {
        gaps.push(Gap::in_record(id, Some(step), GapReason::NoCapture));
    }
}

fn compare_captures(
    work: &mut Work,
    captures: [&Capture; 2],
    viewport: Option<Viewport>,
    earlier: &Carried,
) -> Result<Compared> {
    let mut pictures = differing_pictures(work, captures)?;
    let (mut edits, layouts) = compare_pages(work, captures, pictures.as_ref(), &earlier.edits)?;
    let mut judged = Judged::default();
    if let Some(pictures) = &mut pictures {
        let known = screenshots::Known {
            edits: &edits,
            layouts: layouts.as_ref(),
            earlier: &earlier.pixels,
            viewport,
        };
        judged = screenshots::judge(pictures, &known, &mut work.differ.noise);
    }

    let have_pixels_changed = judged.pixels.as_ref().is_some_and(|pixels| !pixels.excused);
    if !have_pixels_changed && layouts.as_ref().is_some_and(|layouts| !layouts.has_edit_had_effect) {
        edits.clear_inert_ones();
    }
    let layout = layouts.map(|layouts| layouts.fresh).unwrap_or_default();
    let has_changed = !edits.fresh.is_empty() || !layout.is_empty() || have_pixels_changed;
    let pair = StepPair {
        state: if has_changed { State::Changed } else { State::Same },
        dom: edits.fresh,
        layout,
        persisting: edits.persisting,
        pixels: judged.pixels,
        unexplained_pixels: judged.unexplained,
        ..StepPair::default()
    };
    Ok(Compared {
        pair,

        edits: edits.standing,
        regions: judged.regions,
        pictures,
    })
}

/// Decodes the two screenshots, unless their files are equal or cannot be read.
fn differing_pictures(work: &mut Work, captures: [&Capture; 2]) -> Result<Option<Pictures>> {
    let paths @ [old_path, new_path] = captures.map(|capture| &capture.screenshot);
    match read_both(work, Run::file, paths)? {
        Some([old, new]) if old != new => {
            let decoded = Pictures::decode(&old, &new);
            work.or_gap(decoded.with_context(|| format!("cannot compare {old_path} with {new_path}")))
        }
        _ => Ok(None),
    }
}

/// Compares the DOM files, and the layouts if both runs have them. `pictures` is absent if the screenshots are equal.
fn compare_pages(
    work: &mut Work,
    captures @ [_, new_capture]: [&Capture; 2],
    pictures: Option<&Pictures>,
    earlier: &Standing,
) -> Result<(Edits, Option<LayoutEdits>)> {
    let Some(doms) = read_both(work, Run::dom_as_drawn, captures.map(|capture| &capture.dom))? else {
        return Ok((Edits::default(), None));
    };
    let [old, new] = doms.each_ref().map(|dom| String::from_utf8_lossy(dom));
    let dom_path = &new_capture.dom;

    let mut layouts = None;
    if let Some(files) = layout_files(work, captures)? {
        let is_all_equal = pictures.is_none() && old == new && files[0] == files[1];
        if !is_all_equal || !Sheets::have_same_files(&work.sheets) {
            let damaged = || format!("the layout beside {dom_path} is damaged");
            let [was, now] = files.map(|json| Layout::from_json(&json).with_context(damaged));
            layouts = work.or_gap(was)?.zip(work.or_gap(now)?);
        }
    }
    let Some((was, now)) = layouts else {
        return Ok((work.differ.dom(&old, &new, earlier), None));
    };
    let (mut edits, pairing) = work.differ.pages([&old, &new], earlier, StyleEdits::LeftToLayout);
    let compared = layout::compare(work, pairing, [was, now], &mut edits, earlier);
    let layout_edits = work.or_gap(compared.with_context(|| format!("cannot compare the layouts of {dom_path}")))?;
    Ok((edits, layout_edits))
}

/// Reads both layout files. If a run recorded none, a note says so.
fn layout_files(work: &mut Work, captures: [&Capture; 2]) -> Result<Option<[Vec<u8>; 2]>> {
    let paths = captures.map(|capture| capture.layout.as_ref());
    if let [Some(old), Some(new)] = paths {
        return read_both(work, Run::file, [old, new]);
    }
    let lacking = work.runs.into_iter().zip(paths).filter(|(_, path)| path.is_none());
    let mut runs = Vec::from_iter(lacking.map(|(run, _)| run.manifest.id.clone()));
    runs.dedup();
    work.caveats.notes.push(Note::NoLayouts { runs });
    Ok(None)
}

/// Reads a file of each run. One that cannot be read becomes a gap.
fn read_both(
    work: &mut Work,
    read: fn(&Run, &str) -> Result<Vec<u8>>,
    [old, new]: [&String; 2],
) -> Result<Option<[Vec<u8>; 2]>> {
    let [old_run, new_run] = work.runs;
    let old = work.or_gap(read(old_run, old))?;
    let new = work.or_gap(read(new_run, new))?;
    Ok(old.zip(new).map(<[_; 2]>::from))
}
