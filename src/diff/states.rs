//! Compares two captures, and tells what is new from what the tab's earlier pairs already showed.

use std::collections::HashSet;
use std::fs;

use anyhow::{Context, Result};

use super::comparison::{PixelChange, Region, State, StepPair, StepSide};
use super::edits::{Edits, Standing, Unequal};
use super::logs::gap_at;
use super::pixels::Pictures;
use super::work::Work;
use crate::run::{Capture, Viewport};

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
    /// Whether more differs than an animation could explain.
    pub(super) has_substance: bool,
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
    let edits = match read_both(work, sides.map(|capture| &capture.dom))? {
        Some([old, new]) => {
            work.differ.dom(&String::from_utf8_lossy(&old), &String::from_utf8_lossy(&new), &earlier.edits)
        }
        None => Edits::default(),
    };
    let names = sides.map(|capture| &capture.screenshot);
    let pictures = match read_both(work, names)?.filter(|[old, new]| old != new) {
        Some([old, new]) => {
            let decoded = Pictures::decode(&old, &new);
            work.or_gap(decoded.with_context(|| format!("cannot compare {} with {}", names[0], names[1])))?
        }
        None => None,
    };
    let noise = &mut work.differ.noise;
    let (mut pixels, mut regions) = (None, Vec::new());
    match pictures.as_ref().and_then(Pictures::change) {
        Some((change, true)) if !noise.options.raw && edits.standing.is_empty() => {
            noise.count("antialiased edge", change.regions.first().map(|region| region.fingerprint));
        }
        Some((mut change, _)) => {
            regions.clone_from(&change.regions);
            let has_moved = has_moved(&change, &edits, earlier, viewport);
            change.regions.retain(|region| !has_moved && is_new(region, &edits, earlier));
            change.excused = edits.fresh.count() == 0 && change.fits(edits.unequal, viewport.map(|it| it.width));
            pixels = (!change.regions.is_empty()).then(|| PixelChange { regions: regions.clone(), ..change });
        }
        None => {}
    }
    let is_changed = edits.fresh.count() > 0 || pixels.as_ref().is_some_and(|pixels| !pixels.excused);
    let state = if is_changed { State::Changed } else { State::Same };
    Ok(Compared {
        pair: StepPair { state, dom: edits.fresh, persisting: edits.persisting, pixels, ..StepPair::default() },
        has_substance: edits.has_substance,
        edits: edits.standing,
        regions,
        pictures,
    })
}

fn read_both(work: &mut Work, [old, new]: [&String; 2]) -> Result<Option<[Vec<u8>; 2]>> {
    let [a, b] = work.runs;
    Ok(work.or_gap(a.file(old))?.zip(work.or_gap(b.file(new))?).map(Into::into))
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
