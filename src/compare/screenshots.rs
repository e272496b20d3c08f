//! Decides which changed pixels to report. Those that are due to noise, to antialiasing, or to a change that an earlier
//! step reported are *excused*.
//!
//! With layouts (recorded element boxes), each of those causes excuses the boxes that it affected. Without layouts,
//! positions are unknown, so each excuses a horizontal band across the page.

use std::collections::HashSet;
use std::ops::Range;

use super::changes::{PixelChange, Region};
use super::edits::{Edits, VisibleNoise};
use super::layout::LayoutEdits;
use super::noise::Noise;
use super::pixels::{Changed, Pictures};
use crate::model::run::{Rect, Viewport};

/// The height, in CSS pixels, that a changed text may disturb: a few lines.
const TEXT_HEIGHT: u32 = 72;
/// How many pixels taller or shorter the same line of text may be when it is drawn at another position.
const HEIGHT_TOLERANCE: u32 = 2;

/// The pixels that differed at a tab's earlier steps.
#[derive(Clone, Default)]
pub(super) struct EarlierPixels {
    colour_sums: HashSet<u64>,
    /// The regions of the last step at which any pixels differed.
    last_regions: Vec<Region>,
}

/// All that is known about two captures besides their screenshots.
pub(super) struct Known<'a> {
    pub(super) edits: &'a Edits,
    pub(super) layouts: Option<&'a LayoutEdits>,
    pub(super) earlier: &'a EarlierPixels,
    pub(super) viewport: Option<Viewport>,
}

/// The result of judging two screenshots.
#[derive(Default)]
pub(super) struct Judged {
    /// The change to report, which may be an excused one.
    pub(super) pixels: Option<PixelChange>,
    /// The part of it that no fresh change to the DOM or the layout accounts for.
    pub(super) unexplained: Option<PixelChange>,
    /// Every region that differs, reported or not.
    pub(super) regions: Vec<Region>,
}

pub(super) fn judge(pictures: &mut Pictures, known: &Known, noise: &mut Noise) -> Judged {
    let scale = pictures.scale(known.viewport);
    // Chromium does not repaint a layer that moves by a fraction of a pixel, so text in the same position can keep a
    // different subpixel offset.
    if let Some(layouts) = known.layouts
        && !noise.options.raw
    {
        for text in in_pixels(&layouts.unmoved_texts(), scale) {
            if pictures.undo_slight_shift(text) {
                noise.count("antialiased edge", [text.x, text.y].map(f64::to_bits));
            }
        }
    }
    let Some(Changed {
        pixels: whole,
        is_faint,
    }) = pictures.changed_outside(&[])
    else {
        return Judged::default();
    };
    let is_restyled = known.layouts.is_none_or(|layouts| layouts.has_changes);
    let could_be_meant = !known.edits.standing.is_empty() && (is_restyled || !known.edits.are_all_inert());
    if is_faint && !noise.options.raw && !could_be_meant {
        noise.count(
            "antialiased edge",
            whole.regions.first().map(|region| region.colour_sum),
        );
        return Judged::default();
    }

    let regions = whole.regions.clone();
    let pixels = match known.layouts {
        Some(layouts) => outside_known_boxes(whole, pictures, layouts, known),
        None => outside_bands(whole, known),
    };
    let unexplained = match (&pixels, known.layouts) {
        (Some(pixels), _) if pixels.excused => None,
        (Some(pixels), _) if !known.has_fresh_changes() => Some(pixels.clone()),
        (Some(_), Some(layouts)) => outside_all_changes(pictures, layouts, known),
        _ => None,
    };
    Judged {
        pixels,
        unexplained,
        regions,
    }
}

impl EarlierPixels {
    pub(super) fn add(&mut self, regions: Vec<Region>) {
        self.colour_sums.extend(regions.iter().map(|region| region.colour_sum));
        if !regions.is_empty() {
            self.last_regions = regions;
        }
    }

    fn has(&self, region: &Region) -> bool {
        self.colour_sums.contains(&region.colour_sum)
    }

    fn has_all(&self, change: &PixelChange) -> bool {
        change.regions.iter().all(|region| self.has(region))
    }
}

impl Known<'_> {
    fn has_fresh_changes(&self) -> bool {
        !self.edits.fresh.is_empty() || self.layouts.is_some_and(|layouts| !layouts.fresh.is_empty())
    }
}

/// Returns the part of `whole` that lies outside the boxes affected by noise or by an earlier step's change. If noise
/// explains all of it, `whole` is returned as excused.
fn outside_known_boxes(
    whole: PixelChange,
    pictures: &Pictures,
    layouts: &LayoutEdits,
    known: &Known,
) -> Option<PixelChange> {
    let scale = pictures.scale(known.viewport);
    let excused = in_pixels(&layouts.areas.known, scale);
    if let Some(Changed { pixels: rest, is_faint }) = pictures.changed_outside(&excused) {
        let is_only_a_fringe = is_faint && !excused.is_empty();
        let is_old = known.earlier.has_all(&rest) || (known.earlier.has_all(&whole) && !known.has_fresh_changes());
        if !is_only_a_fringe && !is_old {
            let elements = layouts.beneath(&rest.regions, scale);
            return Some(PixelChange { elements, ..rest });
        }
    }
    let is_all_noise = known.edits.persisting == 0 && !excused.is_empty();
    is_all_noise.then_some(PixelChange { excused: true, ..whole })
}

/// Returns the changed pixels outside the boxes affected by any change, including the fresh ones.
fn outside_all_changes(pictures: &Pictures, layouts: &LayoutEdits, known: &Known) -> Option<PixelChange> {
    let scale = pictures.scale(known.viewport);
    let touched = [
        in_pixels(&layouts.areas.known, scale),
        in_pixels(&layouts.areas.fresh, scale),
    ]
    .concat();
    let Changed {
        pixels: mut rest,
        is_faint,
    } = pictures.changed_outside(&touched)?;
    rest.regions.retain(|region| !known.earlier.has(region));
    if is_faint || rest.regions.is_empty() {
        return None;
    }
    rest.elements = layouts.beneath(&rest.regions, scale);
    Some(rest)
}

fn in_pixels(rects: &[Rect], scale: f64) -> Vec<Rect> {
    let scaled = |rect: &Rect| Rect {
        x: rect.x * scale,
        y: rect.y * scale,
        width: rect.width * scale,
        height: rect.height * scale,
    };
    rects.iter().map(scaled).collect()
}

/// Judges changed pixels when there are no layouts. The whole change is reported if any region of it is new.
fn outside_bands(whole: PixelChange, known: &Known) -> Option<PixelChange> {
    if is_persisting_text_elsewhere(&whole, known) {
        return None;
    }
    let new_regions = Vec::from_iter(whole.regions.iter().copied().filter(|region| is_new(region, known)));
    if new_regions.is_empty() {
        return None;
    }
    let excused = known.edits.fresh.is_empty() && fits_in_bands(&new_regions, known.edits.visible_noise, &whole, known);
    Some(PixelChange { excused, ..whole })
}

/// Whether a region is new at this step. It is not if it overlaps the last changed regions while a DOM change persists,
/// since the content displaced by that change differs in a new way at every step.
fn is_new(region: &Region, Known { edits, earlier, .. }: &Known) -> bool {
    let only_persists = edits.persisting > 0 && edits.fresh.is_empty();
    let is_displaced = only_persists && earlier.last_regions.iter().any(|last| overlap(last, region));
    !is_displaced && !earlier.has(region)
}

/// Whether the changed pixels are only the texts of persisting edits, drawn at another position, as after a navigation.
fn is_persisting_text_elsewhere(whole: &PixelChange, known: &Known) -> bool {
    let last_regions = &known.earlier.last_regions;
    let is_as_tall = |region: &Region| {
        last_regions
            .iter()
            .any(|last| last.height.abs_diff(region.height) <= HEIGHT_TOLERANCE)
    };
    let persisting_texts = VisibleNoise {
        texts: known.edits.persisting,
        ignored_elements: 0,
    };
    known.edits.fresh.is_empty()
        && whole.regions.iter().all(is_as_tall)
        && fits_in_bands(&whole.regions, persisting_texts, whole, known)
}

/// Whether `noise` could account for these regions of `whole`. Each text excuses a band of [`TEXT_HEIGHT`] across the
/// page, and each ignored element a band of any height.
fn fits_in_bands(regions: &[Region], noise: VisibleNoise, whole: &PixelChange, known: &Known) -> bool {
    let mut bands = Vec::<Range<u32>>::new();
    for region in regions {
        let bottom = region.y + region.height;
        match bands.last_mut() {
            Some(band) if region.y < band.end => band.end = band.end.max(bottom),
            _ => bands.push(region.y..bottom),
        }
    }
    let scale = known
        .viewport
        .map_or(1, |viewport| whole.width.div_ceil(viewport.width.max(1)));
    let texts_to_fill = |band: &Range<u32>| (band.end - band.start).div_ceil(TEXT_HEIGHT * scale) as usize;
    let mut texts_needed = Vec::from_iter(bands.iter().map(texts_to_fill));
    // The ignored elements take the tallest bands.
    texts_needed.sort_unstable();
    texts_needed.iter().rev().skip(noise.ignored_elements).sum::<usize>() <= noise.texts
}

fn overlap(a: &Region, b: &Region) -> bool {
    a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height
}
