//! Which pixels differ between two screenshots.

use std::io::Cursor;
use std::ops::Range;

use anyhow::{Context, Result, ensure};

use super::comparison::{PixelChange, Region};
use super::edits::Unequal;
use crate::run::{Rect, Viewport};

const MAX_PIXELS: u64 = 64 << 20;
/// Changed pixels in touching squares of this size make one region.
const TILE: usize = 16;
const MAX_REGIONS: usize = 100;
/// Chromium can shade the edge of a shape a little differently, depending on what it last repainted.
const FAINT_SHADE: u8 = 24;
const FAINT_PIXELS: u64 = 64;
/// Wider than a glyph's stem, so that what a slight shift takes from one side of it comes back on the other.
const STEM_PIXELS: usize = 5;
/// The height, in CSS pixels, that a changed text may disturb: a few lines.
const TEXT_HEIGHT: u32 = 72;
const HIGHLIGHT: [u8; 3] = [225, 20, 110];

/// Two decoded screenshots.
pub(super) struct Pictures {
    old: Picture,
    new: Picture,
    width: usize,
    height: usize,
}

struct Picture {
    row_bytes: usize,
    rgb: Vec<u8>,
}

/// The changed pixels of a tile or a region.
#[derive(Clone, Copy)]
struct Patch {
    left: usize,
    top: usize,
    right: usize,
    bottom: usize,
    fingerprint: u64,
}

impl Pictures {
    pub(super) fn decode(old: &[u8], new: &[u8]) -> Result<Self> {
        let (old, new) = (Picture::decode(old)?, Picture::decode(new)?);
        let width = old.row_bytes.max(new.row_bytes) / 3;
        let height = (old.rgb.len() / old.row_bytes).max(new.rgb.len() / new.row_bytes);
        check_size(width as u64, height as u64)?;
        Ok(Self { old, new, width, height })
    }

    /// How many of its pixels make one CSS pixel.
    pub(super) fn scale(&self, viewport: Option<Viewport>) -> f64 {
        viewport.map_or(1.0, |viewport| self.new.row_bytes as f64 / 3.0 / f64::from(viewport.width.max(1)))
    }

    /// The change outside the `excused` rectangles of pixels, and whether it is too faint and small to be anything
    /// but antialiasing.
    pub(super) fn change(&self, excused: &[Rect]) -> Option<(PixelChange, bool)> {
        let columns = self.width.div_ceil(TILE);
        let mut tiles = vec![None; columns * self.height.div_ceil(TILE)];
        let (mut changed, mut is_faint) = (0, true);
        for y in 0..self.height {
            let (old, new) = (self.old.row(y), self.new.row(y));
            let on_row = excused.iter().filter(|rect| span(rect.y, rect.height).contains(&y));
            let excused: Vec<_> =
                if old == new { continue } else { on_row.map(|rect| span(rect.x, rect.width)).collect() };
            for column in (0..columns).filter(|&column| stretch(old, column) != stretch(new, column)) {
                for x in column * TILE..(column + 1) * TILE {
                    let (was, now) = (pixel(old, x), pixel(new, x));
                    if was == now || excused.iter().any(|span| span.contains(&x)) {
                        continue;
                    }
                    changed += 1;
                    is_faint = is_faint && changed <= FAINT_PIXELS && are_close(was, now);
                    let colours = was.iter().chain(now).fold(0, |sum, byte| sum << 8 | u64::from(*byte));
                    let patch = Patch { left: x, top: y, right: x, bottom: y, fingerprint: colours };
                    let tile: &mut Option<Patch> = &mut tiles[y / TILE * columns + column];
                    *tile = Some(tile.map_or(patch, |tile| tile.join(patch)));
                }
            }
        }
        let (width, height) = (self.width as u32, self.height as u32);
        let regions = regions(tiles, columns);
        (changed > 0).then_some((
            PixelChange { changed, width, height, regions, excused: false, elements: Vec::new(), image: None },
            is_faint,
        ))
    }

    /// Makes the two alike in `rect` if its ink has only moved sideways by less than a pixel, and says whether it has.
    pub(super) fn undo_slight_shift(&mut self, rect: Rect) -> bool {
        let (Self { old, new, .. }, across) = (&mut *self, span(rect.x, rect.width));
        let bytes = across.start.saturating_mul(3)..across.end.saturating_mul(3).min(new.row_bytes);
        let rows = span(rect.y, rect.height).take_while(|&y| !old.row(y).is_empty() && !new.row(y).is_empty());
        let parts = |y: usize| old.row(y).get(bytes.clone()).zip(new.row(y).get(bytes.clone()));
        let differing = Vec::from_iter(rows.filter_map(|y| Some((y, parts(y).filter(|(was, now)| was != now)?))));
        if differing.is_empty() || !is_slight_shift(differing.iter().map(|(_, parts)| *parts)) {
            return false;
        }
        for y in Vec::from_iter(differing.into_iter().map(|(y, _)| y)) {
            new.rgb[y * new.row_bytes..][bytes.clone()].copy_from_slice(&old.row(y)[bytes.clone()]);
        }
        true
    }

    /// A PNG of the new screenshot, faded, with the changed pixels picked out.
    pub(super) fn diff_image(&self) -> Result<Vec<u8>> {
        let mut rgb = Vec::with_capacity(self.width * self.height * 3);
        for y in 0..self.height {
            let (old, new) = (self.old.row(y), self.new.row(y));
            for x in 0..self.width {
                let now = pixel(new, x);
                let faded = 190 + now.iter().map(|channel| channel / 12).sum::<u8>();
                rgb.extend(if pixel(old, x) == now { [faded; 3] } else { HIGHLIGHT });
            }
        }
        let mut png = Vec::new();
        let mut encoder = png::Encoder::new(&mut png, self.width as u32, self.height as u32);
        encoder.set_color(png::ColorType::Rgb);
        encoder.write_header()?.write_image_data(&rgb)?;
        Ok(png)
    }
}

impl PixelChange {
    /// Whether what was passed over in the DOM could account for all of this. For runs with no
    /// layout, so it goes by size: a band across the page for each.
    pub(super) fn fits(&self, unequal: Unequal, css_width: Option<u32>) -> bool {
        let mut bands = Vec::<(u32, u32)>::new();
        for region in &self.regions {
            match bands.last_mut() {
                Some((_, bottom)) if region.y < *bottom => *bottom = (*bottom).max(region.y + region.height),
                _ => bands.push((region.y, region.y + region.height)),
            }
        }
        let scale = css_width.map_or(1, |width| self.width.div_ceil(width.max(1)));
        let mut lines: Vec<_> =
            bands.iter().map(|(top, bottom)| (bottom - top).div_ceil(TEXT_HEIGHT * scale)).collect();
        lines.sort_unstable();
        lines.iter().rev().skip(unequal.elements).map(|&lines| lines as usize).sum::<usize>() <= unequal.texts
    }
}

impl Region {
    pub(super) fn overlaps(&self, other: &Self) -> bool {
        self.x < other.x + other.width
            && other.x < self.x + self.width
            && self.y < other.y + other.height
            && other.y < self.y + self.height
    }
}

impl Picture {
    fn decode(bytes: &[u8]) -> Result<Self> {
        let mut decoder = png::Decoder::new(Cursor::new(bytes));
        decoder.set_transformations(png::Transformations::normalize_to_color8());
        let mut reader = decoder.read_info().context("a screenshot is not a PNG")?;
        check_size(reader.info().width.into(), reader.info().height.into())?;
        let mut samples = vec![0; reader.output_buffer_size().unwrap_or_default()];
        let frame = reader.next_frame(&mut samples).context("a screenshot is damaged")?;
        samples.truncate(frame.buffer_size());
        let rgb = match frame.color_type.samples() {
            3 => samples,
            4 => samples.chunks_exact(4).flat_map(|rgba| [rgba[0], rgba[1], rgba[2]]).collect(),
            grey => samples.chunks_exact(grey).flat_map(|shade| [shade[0]; 3]).collect(),
        };
        Ok(Self { row_bytes: frame.width.max(1) as usize * 3, rgb })
    }

    /// Empty below the picture.
    fn row(&self, y: usize) -> &[u8] {
        self.rgb.get(y * self.row_bytes..(y + 1) * self.row_bytes).unwrap_or_default()
    }
}

impl Patch {
    fn join(self, other: Self) -> Self {
        Self {
            left: self.left.min(other.left),
            top: self.top.min(other.top),
            right: self.right.max(other.right),
            bottom: self.bottom.max(other.bottom),
            fingerprint: self.fingerprint.wrapping_add(other.fingerprint),
        }
    }
}

fn check_size(width: u64, height: u64) -> Result<()> {
    ensure!(width * height <= MAX_PIXELS, "{width}×{height} is over the limit of {} megapixels", MAX_PIXELS >> 20);
    Ok(())
}

/// Casts saturate, which clips a rectangle at the top and the left.
fn span(start: f64, length: f64) -> Range<usize> {
    start.floor() as usize..(start + length).ceil() as usize
}

/// Whether each row keeps its ink, and no stretch of it gains or loses more than one pixel holds.
fn is_slight_shift<'a>(rows: impl Iterator<Item = (&'a [u8], &'a [u8])>) -> bool {
    let (mut changed, mut lost, mut most_moved, mut contrast) = (0, 0, 0, 0);
    for ((was, now), channel) in rows.flat_map(|row| (0..3).map(move |channel| (row, channel))) {
        let shades = |row: &'a [u8]| row.iter().skip(channel).step_by(3).map(|shade| i64::from(*shade));
        let gains = Vec::from_iter(shades(was).zip(shades(now)).map(|(was, now)| now - was));
        changed += gains.iter().map(|gain| gain.abs()).sum::<i64>();
        lost += gains.iter().sum::<i64>().abs();
        most_moved = gains.windows(STEM_PIXELS).map(|near| near.iter().sum::<i64>().abs()).fold(most_moved, i64::max);
        contrast = contrast.max(shades(was).max().unwrap_or(0) - shades(was).min().unwrap_or(0));
    }
    // Antialiasing is not linear, so a little ink does come and go.
    lost * 3 <= changed && most_moved <= contrast
}

/// The part of a row that lies in one column of tiles.
fn stretch(row: &[u8], column: usize) -> &[u8] {
    row.chunks(TILE * 3).nth(column).unwrap_or_default()
}

/// Empty beyond the picture.
fn pixel(row: &[u8], x: usize) -> &[u8] {
    row.get(x * 3..x * 3 + 3).unwrap_or_default()
}

fn are_close(old: &[u8], new: &[u8]) -> bool {
    old.len() == new.len() && old.iter().zip(new).all(|(a, b)| a.abs_diff(*b) <= FAINT_SHADE)
}

/// Joins touching tiles. The last region takes in all that are past the limit.
fn regions(mut tiles: Vec<Option<Patch>>, columns: usize) -> Vec<Region> {
    let mut patches = Vec::<Patch>::new();
    for first in 0..tiles.len() {
        let Some(mut patch) = tiles[first].take() else { continue };
        let mut pending = vec![first];
        while let Some(tile) = pending.pop() {
            let around = |at: usize, count: usize| at.saturating_sub(1)..count.min(at + 2);
            for row in around(tile / columns, tiles.len() / columns) {
                for next in around(tile % columns, columns).map(|column| row * columns + column) {
                    if let Some(touching) = tiles[next].take() {
                        patch = patch.join(touching);
                        pending.push(next);
                    }
                }
            }
        }
        match patches.get_mut(MAX_REGIONS - 1) {
            Some(last) => *last = last.join(patch),
            None => patches.push(patch),
        }
    }
    patches.sort_by_key(|patch| (patch.top, patch.left));
    let region = |Patch { left, top, right, bottom, fingerprint }| Region {
        x: left as u32,
        y: top as u32,
        width: (right - left + 1) as u32,
        height: (bottom - top + 1) as u32,
        fingerprint,
    };
    patches.into_iter().map(region).collect()
}
