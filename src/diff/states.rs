//! Compares two captures, and tells what is new from what the tab's earlier pairs already showed.

use std::collections::HashSet;
use std::fs;

use anyhow::{Context, Result};

use super::comparison::{PixelChange, Region, State, StepPair, StepSide};
use super::edits::{Edits, Standing, Unequal};
use super::layout::{self, LayoutEdits};
use super::logs::gap_at;
use super::pixels::Pictures;
use super::work::Work;
use crate::layout::Layout;
use crate::run::{Capture, Rect, Run, Viewport};

/// The differences that a tab has shown so far.
#[derive(Default)]
pub(super) struct Carried {
    edits: Standing,
    fingerprints: HashSet<u64>,
    /// Of the last pair that had any.
    regions: Vec<Region>,
}

/// A comparison that may yet be dropped for one of another moment.
#[derive(Default)]
pub(super) struct Compared {
    pub(super) pair: StepPair,
    /// The shapes of the texts that each side alone has.
    pub(super) words: [Vec<u64>; 2],
    edits: Standing,
    regions: Vec<Region>,
    pictures: Option<Pictures>,
}

pub(super) fn compare(
    work: &mut Work,
    [a, b]: [StepSide; 2],
    viewport: Option<Viewport>,
    earlier: &Carried,
) -> Result<Compared> {
    let mut compared = Compared::default();
    work.sheets.iter_mut().zip([&a, &b]).for_each(|(sheets, side)| sheets.turn_to(&side.url));
    match (&a.capture, &b.capture) {
        (Some(old), Some(new)) => compared = captures(work, [old, new], viewport, earlier)?,
        (None, None) => {}
        (old, _) => {
            let (run, side) = if old.is_none() { (work.runs[0], &a) } else { (work.runs[1], &b) };
            let place = gap_at(run, Some(side.step), "");
            if !work.gaps.iter().any(|gap| gap.starts_with(&place)) {
                work.gaps.push(place + "there is no capture to compare with");
            }
        }
    }
    (compared.pair.a, compared.pair.b) = (Some(a), Some(b));
    Ok(compared)
}

impl Carried {
    fn add(&mut self, edits: Standing, regions: Vec<Region>) {
        for (key, count) in edits {
            let most = self.edits.entry(key).or_default();
            *most = count.max(*most);
        }
        self.fingerprints.extend(regions.iter().map(|region| region.fingerprint));
        if !regions.is_empty() {
            self.regions = regions;
        }
    }
}

impl Compared {
    pub(super) fn is_same(&self) -> bool {
        self.pair.state == State::Same
    }

    /// The same two steps, as if nothing differed.
    pub(super) fn pass_over(self) -> StepPair {
        StepPair { a: self.pair.a, b: self.pair.b, ..StepPair::default() }
    }

    pub(super) fn accept(mut self, work: &mut Work, carried: &mut Carried) -> Result<StepPair> {
        carried.add(self.edits, self.regions);
        let step = self.pair.side().map_or(0, |side| side.step);
        if let Some(pixels) = &mut self.pair.pixels
            && let Some(pictures) = self.pictures
            && let Some(folder) = &work.differ.noise.options.images
        {
            let (path, png) = (folder.join(format!("{step:03}.diff.png")), pictures.diff_image()?);
            fs::create_dir_all(folder)
                .and_then(|()| fs::write(&path, png))
                .with_context(|| format!("cannot write {}; name another folder with --images", path.display()))?;
            pixels.image = Some(path);
        }
        Ok(self.pair)
    }
}

fn captures(work: &mut Work, sides: [&Capture; 2], viewport: Option<Viewport>, earlier: &Carried) -> Result<Compared> {
    let names = sides.map(|capture| &capture.screenshot);
    let mut pictures = match read_both(work, Run::file, names)?.filter(|[old, new]| old != new) {
        Some([old, new]) => {
            let decoded = Pictures::decode(&old, &new);
            work.or_gap(decoded.with_context(|| format!("cannot compare {} with {}", names[0], names[1])))?
        }
        None => None,
    };
    let (mut edits, layouts) = pages(work, sides, pictures.is_some(), earlier)?;
    let (mut pixels, mut other_pixels, mut regions) = (None, None, Vec::new());
    let noise = &mut work.differ.noise;
    // Chromium does not draw a layer again when it moves by part of a pixel, so its text lies where it first did.
    if let Some((pictures, layouts)) = pictures.as_mut().zip(layouts.as_ref()).filter(|_| !noise.options.raw) {
        for text in in_pixels(&layouts.unmoved_texts(), pictures.scale(viewport)) {
            if pictures.undo_slight_shift(text) {
                noise.count("antialiased edge", [text.x, text.y].map(f64::to_bits));
            }
        }
    }
    match pictures.as_ref().and_then(|pictures| Some((pictures, pictures.change(&[])?))) {
        Some((_, (change, true))) if !noise.options.raw && edits.standing.is_empty() => {
            noise.count("antialiased edge", change.regions.first().map(|region| region.fingerprint));
        }
        Some((pictures, (change, _))) => {
            regions.clone_from(&change.regions);
            pixels = match &layouts {
                Some(layouts) => unexplained(change, pictures, layouts, &edits, earlier, pictures.scale(viewport)),
                None => by_bands(change, &edits, earlier, viewport),
            };
            other_pixels = pixels.clone().filter(|pixels| !pixels.excused).and_then(|pixels| match &layouts {
                Some(layouts) if edits.fresh.count() + layouts.fresh.count() > 0 => {
                    beyond_changes(pictures, layouts, earlier, pictures.scale(viewport))
                }
                _ => (edits.fresh.count() == 0).then_some(pixels),
            });
        }
        None => {}
    }
    let layout = layouts.map(|layouts| layouts.fresh).unwrap_or_default();
    let is_changed = edits.fresh.count() + layout.count() > 0 || pixels.as_ref().is_some_and(|pixels| !pixels.excused);
    let (state, dom) = (if is_changed { State::Changed } else { State::Same }, std::mem::take(&mut edits.fresh));
    let pair =
        StepPair { state, dom, layout, persisting: edits.persisting, pixels, other_pixels, ..StepPair::default() };
    Ok(Compared { pair, words: edits.words, edits: edits.standing, regions, pictures })
}

/// Compares the DOM files, and the layouts if both runs have them.
fn pages(
    work: &mut Work,
    sides: [&Capture; 2],
    is_repainted: bool,
    earlier: &Carried,
) -> Result<(Edits, Option<LayoutEdits>)> {
    let Some(doms) = read_both(work, Run::dom_as_drawn, sides.map(|capture| &capture.dom))? else {
        return Ok(Default::default());
    };
    let [old, new] = doms.each_ref().map(|dom| String::from_utf8_lossy(dom));
    let files = match sides.map(|capture| capture.layout.as_ref()) {
        [Some(old), Some(new)] => read_both(work, Run::file, [old, new])?,
        layouts => {
            let lacking = work.runs.into_iter().zip(layouts).filter(|(_, layout)| layout.is_none());
            let mut ids: Vec<_> = lacking.map(|(run, _)| run.manifest.id.as_str()).collect();
            ids.dedup();
            work.notes
                .push(format!("layout and styles were not compared, since {} did not record them", ids.join(" and ")));
            None
        }
    };
    let is_equal = |files: &[Vec<u8>; 2]| !is_repainted && old == new && files[0] == files[1];
    let read = |json: &Vec<u8>| {
        Layout::from_json(json).with_context(|| format!("the layout beside {} is damaged", sides[1].dom))
    };
    let layouts = match files.filter(|files| !is_equal(files)) {
        Some([was, now]) => work.or_gap(read(&was))?.zip(work.or_gap(read(&now))?),
        None => None,
    };
    let Some((was, now)) = layouts else { return Ok((work.differ.dom(&old, &new, &earlier.edits), None)) };
    let (mut edits, pairing) = work.differ.pages([&old, &new], &earlier.edits, true);
    let compared = layout::compare(work, pairing, [was, now], &mut edits, &earlier.edits);
    Ok((edits, work.or_gap(compared.with_context(|| format!("cannot compare the layouts of {}", sides[1].dom)))?))
}

/// What is left of `whole` outside the boxes that noise, or a change that is known already, has touched.
fn unexplained(
    whole: PixelChange,
    pictures: &Pictures,
    layouts: &LayoutEdits,
    edits: &Edits,
    earlier: &Carried,
    scale: f64,
) -> Option<PixelChange> {
    let explained = in_pixels(&layouts.explained, scale);
    let is_known = |region: &Region| earlier.fingerprints.contains(&region.fingerprint);
    let rest = pictures
        .change(&explained)
        .filter(|(rest, is_faint)| (explained.is_empty() || !is_faint) && !rest.regions.iter().all(is_known));
    let Some((rest, _)) =
        rest.filter(|_| !whole.regions.iter().all(is_known) || edits.fresh.count() + layouts.fresh.count() > 0)
    else {
        return (edits.persisting == 0 && !explained.is_empty()).then_some(PixelChange { excused: true, ..whole });
    };
    Some(PixelChange { elements: layouts.beneath(&rest.regions, scale), ..rest })
}

/// What is left outside the boxes that any change has touched.
fn beyond_changes(pictures: &Pictures, layouts: &LayoutEdits, earlier: &Carried, scale: f64) -> Option<PixelChange> {
    let touched = [&layouts.explained, &layouts.changed].map(|rects| in_pixels(rects, scale)).concat();
    let (mut rest, _) = pictures.change(&touched).filter(|(_, is_faint)| !is_faint)?;
    rest.regions.retain(|region| !earlier.fingerprints.contains(&region.fingerprint));
    (!rest.regions.is_empty()).then(|| PixelChange { elements: layouts.beneath(&rest.regions, scale), ..rest })
}

fn in_pixels(rects: &[Rect], scale: f64) -> Vec<Rect> {
    let scaled =
        |it: &Rect| Rect { x: it.x * scale, y: it.y * scale, width: it.width * scale, height: it.height * scale };
    rects.iter().map(scaled).collect()
}

fn by_bands(
    mut change: PixelChange,
    edits: &Edits,
    earlier: &Carried,
    viewport: Option<Viewport>,
) -> Option<PixelChange> {
    let (regions, has_moved) = (change.regions.clone(), has_moved(&change, edits, earlier, viewport));
    change.regions.retain(|region| !has_moved && is_new(region, edits, earlier));
    change.excused = edits.fresh.count() == 0 && change.fits(edits.unequal, viewport.map(|it| it.width));
    (!change.regions.is_empty()).then_some(PixelChange { regions, ..change })
}

fn read_both(
    work: &mut Work,
    read: fn(&Run, &str) -> Result<Vec<u8>>,
    [old, new]: [&String; 2],
) -> Result<Option<[Vec<u8>; 2]>> {
    let [a, b] = work.runs;
    Ok(work.or_gap(read(a, old))?.zip(work.or_gap(read(b, new))?).map(Into::into))
}

/// A DOM change that persists may have moved what lies around it, which then differs in ever new ways.
fn is_new(region: &Region, edits: &Edits, earlier: &Carried) -> bool {
    let only_persists = edits.persisting > 0 && edits.fresh.count() == 0;
    let is_displaced = only_persists && earlier.regions.iter().any(|known| known.overlaps(region));
    !is_displaced && !earlier.fingerprints.contains(&region.fingerprint)
}

/// Whether all that differs is as many lines of text as persist, set elsewhere by another layout.
fn has_moved(change: &PixelChange, edits: &Edits, earlier: &Carried, viewport: Option<Viewport>) -> bool {
    let is_as_high = |region: &Region| earlier.regions.iter().any(|known| known.height.abs_diff(region.height) <= 2);
    edits.fresh.count() == 0
        && change.regions.iter().all(is_as_high)
        && change.fits(Unequal { texts: edits.persisting, elements: 0 }, viewport.map(|it| it.width))
}
