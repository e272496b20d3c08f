//! Finds the pixels that differ between two screenshots, and gathers them into regions.

use std::io::Cursor;
use std::ops::Range;

use anyhow::{Context, Result, ensure};

use super::changes::{PixelChange, Region};
use crate::model::run::{Rect, Viewport};

const MAX_PIXELS: u64 = 64 << 20;
/// A pixel has a byte each for red, green and blue.
const CHANNELS: usize = 3;
/// The side of a tile, in pixels. Changed pixels in adjacent tiles are merged into one region.
const TILE: usize = 16;
const MAX_REGIONS: usize = 100;
/// Chromium can shade the edge of a shape a little differently, depending on what it last repainted. A change is faint
/// if no channel differs by more than this.
const FAINT_SHADE: u8 = 24;
/// A faint change also has no more pixels than this.
const FAINT_PIXELS: u64 = 64;
/// A width slightly greater than a glyph's vertical stroke. Over this width, the ink that a subpixel shift removes from
/// one side of the stroke reappears on the other.
const STEM_PIXELS: usize = 5;
/// The colour of the changed pixels in a diff image.
const HIGHLIGHT: [u8; CHANNELS] = [225, 20, 110];

/// Two decoded screenshots.
pub(super) struct Pictures {
    old: Picture,
    new: Picture,
    /// The width of the wider one.
    width: usize,
    /// The height of the taller one.
    height: usize,
}

/// The result of comparing two screenshots that differ.
pub(super) struct Changed {
    pub(super) pixels: PixelChange,
    /// Whether the change is too faint and small to be anything but antialiasing.
    pub(super) is_faint: bool,
}

struct Picture {
    row_bytes: usize,
    rgb: Vec<u8>,
}

/// The bounding box of the changed pixels in a tile or a region. All four edges are inclusive.
#[derive(Clone, Copy)]
struct Patch {
    left: usize,
    top: usize,
    right: usize,
    bottom: usize,
    colour_sum: u64,
}

impl Pictures {
    pub(super) fn decode(old: &[u8], new: &[u8]) -> Result<Self> {
        let old = Picture::decode(old)?;
        let new = Picture::decode(new)?;
        let width = old.width().max(new.width());
        let height = old.height().max(new.height());
        check_size(width as u64, height as u64)?;
        Ok(Self {
            old,
            new,
            width,
            height,
        })
    }

    /// Returns the number of screenshot pixels per CSS pixel, in the new screenshot.
    pub(super) fn scale(&self, viewport: Option<Viewport>) -> f64 {
        viewport.map_or(1.0, |viewport| {
            self.new.width() as f64 / f64::from(viewport.width.max(1))
        })
    }

    /// Finds the pixels that differ outside the `excused` rectangles, which are in screenshot pixels.
    pub(super) fn changed_outside(&self, excused: &[Rect]) -> Option<Changed> {
        let columns = self.width.div_ceil(TILE);
        let mut tiles: Vec<Option<Patch>> = vec![None; columns * self.height.div_ceil(TILE)];
        let mut changed = 0;
        let mut is_faint = true;
        for y in 0..self.height {
            let old = self.old.row(y);
            let new = self.new.row(y);
            if old == new {
                continue;
            }
            let on_row = excused.iter().filter(|rect| span(rect.y, rect.height).contains(&y));
            let excused_spans = Vec::from_iter(on_row.map(|rect| span(rect.x, rect.width)));
            for column in (0..columns).filter(|&column| part_in_tile(old, column) != part_in_tile(new, column)) {
                for x in column * TILE..(column + 1) * TILE {
                    let was = pixel(old, x);
                    let now = pixel(new, x);
                    if was == now || excused_spans.iter().any(|span| span.contains(&x)) {
                        continue;
                    }
                    changed += 1;
                    is_faint = is_faint && changed <= FAINT_PIXELS && are_close(was, now);
                    let patch = Patch::of_pixel(x, y, [was, now]);
                    let tile = &mut tiles[y / TILE * columns + column];
                    *tile = Some(tile.map_or(patch, |tile| tile.join(patch)));
                }
            }
        }
        if changed == 0 {
            return None;
        }
        let pixels = PixelChange {
            changed,
            width: self.width as u32,
            height: self.height as u32,
            regions: regions(tiles, columns),
            excused: false,
            elements: Vec::new(),
            image: None,
        };
        Some(Changed { pixels, is_faint })
    }

    /// If the contents of `rect` only moved sideways by less than a pixel, copies the old pixels over the new ones and
    /// returns true.
    pub(super) fn undo_slight_shift(&mut self, rect: Rect) -> bool {
        let Self { old, new, .. } = self;
        let across = span(rect.x, rect.width);
        let bytes = across.start.saturating_mul(CHANNELS)..across.end.saturating_mul(CHANNELS).min(new.row_bytes);
        let down = span(rect.y, rect.height);

        let mut differing_rows = Vec::new();
        let mut differing_parts = Vec::new();
        for y in down.start..down.end.min(old.height()).min(new.height()) {
            if let (Some(was), Some(now)) = (old.row(y).get(bytes.clone()), new.row(y).get(bytes.clone()))
                && was != now
            {
                differing_rows.push(y);
                differing_parts.push([was, now]);
            }
        }
        if differing_rows.is_empty() || !is_slight_shift(&differing_parts) {
            return false;
        }
        for y in differing_rows {
            let new_row = &mut new.rgb[y * new.row_bytes..];
            new_row[bytes.clone()].copy_from_slice(&old.row(y)[bytes.clone()]);
        }
        true
    }

    /// Returns a PNG of the new screenshot, faded, with the changed pixels highlighted.
    pub(super) fn diff_image(&self) -> Result<Vec<u8>> {
        let mut rgb = Vec::with_capacity(self.width * self.height * CHANNELS);
        for y in 0..self.height {
            let old = self.old.row(y);
            let new = self.new.row(y);
            for x in 0..self.width {
                let now = pixel(new, x);
                // This maps brightness to a grey from 190 to 253.
                let pale_grey = 190 + now.iter().map(|channel| channel / 12).sum::<u8>();
                rgb.extend(if pixel(old, x) == now {
                    [pale_grey; CHANNELS]
                } else {
                    HIGHLIGHT
                });
            }
        }
        let mut png = Vec::new();
        let mut encoder = png::Encoder::new(&mut png, self.width as u32, self.height as u32);
        encoder.set_color(png::ColorType::Rgb);
        encoder.write_header()?.write_image_data(&rgb)?;
        Ok(png)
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
            4 => samples
                .chunks_exact(4)
                .flat_map(|rgba| [rgba[0], rgba[1], rgba[2]])
                .collect(),
            // The picture is grey, with or without alpha.
            per_pixel => samples
                .chunks_exact(per_pixel)
                .flat_map(|grey| [grey[0]; CHANNELS])
                .collect(),
        };
        Ok(Self {
            row_bytes: frame.width.max(1) as usize * CHANNELS,
            rgb,
        })
    }

    fn width(&self) -> usize {
        self.row_bytes / CHANNELS
    }

    fn height(&self) -> usize {
        self.rgb.len() / self.row_bytes
    }

    /// A row below the picture is empty.
    fn row(&self, y: usize) -> &[u8] {
        self.rgb
            .get(y * self.row_bytes..(y + 1) * self.row_bytes)
            .unwrap_or_default()
    }
}

impl Patch {
    /// Packs the old and the new colour into one number. Finding keys include the sum of these, so the packing must not
    /// change.
    fn of_pixel(x: usize, y: usize, [was, now]: [&[u8]; 2]) -> Self {
        Self {
            left: x,
            top: y,
            right: x,
            bottom: y,
            colour_sum: was
                .iter()
                .chain(now)
                .fold(0, |number, byte| (number << 8) | u64::from(*byte)),
        }
    }

    fn join(self, other: Self) -> Self {
        Self {
            left: self.left.min(other.left),
            top: self.top.min(other.top),
            right: self.right.max(other.right),
            bottom: self.bottom.max(other.bottom),
            colour_sum: self.colour_sum.wrapping_add(other.colour_sum),
        }
    }

    fn to_region(self) -> Region {
        Region {
            x: self.left as u32,
            y: self.top as u32,
            width: (self.right - self.left + 1) as u32,
            height: (self.bottom - self.top + 1) as u32,
            colour_sum: self.colour_sum,
        }
    }
}

fn check_size(width: u64, height: u64) -> Result<()> {
    ensure!(
        width * height <= MAX_PIXELS,
        "{width}×{height} is over the limit of {} megapixels",
        MAX_PIXELS >> 20
    );
    Ok(())
}

/// The whole pixels that a length touches. The casts saturate, which clips a rectangle at the top and the left.
fn span(start: f64, length: f64) -> Range<usize> {
    start.floor() as usize..(start + length).ceil() as usize
}

/// Whether these old and new rows differ only by a horizontal subpixel shift. Each row must keep about the same total
/// of ink (channel values), and no span of `STEM_PIXELS` may gain or lose more than one pixel's worth.
fn is_slight_shift(rows: &[[&[u8]; 2]]) -> bool {
    let mut ink_changed = 0;
    let mut ink_lost = 0;
    let mut most_moved = 0;
    let mut contrast = 0;
    for [was, now] in rows {
        for channel in 0..CHANNELS {
            let gains = Vec::from_iter(
                shades(was, channel)
                    .zip(shades(now, channel))
                    .map(|(was, now)| now - was),
            );
            ink_changed += gains.iter().map(|gain| gain.abs()).sum::<i64>();
            ink_lost += gains.iter().sum::<i64>().abs();
            for stretch in gains.windows(STEM_PIXELS) {
                most_moved = most_moved.max(stretch.iter().sum::<i64>().abs());
            }
            let lightest = shades(was, channel).max().unwrap_or(0);
            let darkest = shades(was, channel).min().unwrap_or(0);
            contrast = contrast.max(lightest - darkest);
        }
    }
    // Antialiasing is not linear, so the net change in ink may be up to a third of the total change.
    ink_lost * 3 <= ink_changed && most_moved <= contrast
}

/// One channel of each pixel of a row.
fn shades(row: &[u8], channel: usize) -> impl Iterator<Item = i64> {
    row.iter()
        .skip(channel)
        .step_by(CHANNELS)
        .map(|shade| i64::from(*shade))
}

/// The part of a row that lies in one column of tiles.
fn part_in_tile(row: &[u8], column: usize) -> &[u8] {
    row.chunks(TILE * CHANNELS).nth(column).unwrap_or_default()
}

/// A pixel beyond the picture is empty.
fn pixel(row: &[u8], x: usize) -> &[u8] {
    row.get(x * CHANNELS..(x + 1) * CHANNELS).unwrap_or_default()
}

fn are_close(old: &[u8], new: &[u8]) -> bool {
    old.len() == new.len() && old.iter().zip(new).all(|(a, b)| a.abs_diff(*b) <= FAINT_SHADE)
}

/// Merges adjacent tiles into regions, from the top down. Regions beyond `MAX_REGIONS` are merged into the last one.
fn regions(mut tiles: Vec<Option<Patch>>, columns: usize) -> Vec<Region> {
    let mut patches = Vec::<Patch>::new();
    for first in 0..tiles.len() {
        let Some(patch) = take_touching(&mut tiles, columns, first) else {
            continue;
        };
        match patches.get_mut(MAX_REGIONS - 1) {
            Some(last) => *last = last.join(patch),
            None => patches.push(patch),
        }
    }
    patches.sort_by_key(|patch| (patch.top, patch.left));
    patches.into_iter().map(Patch::to_region).collect()
}

/// Flood-fills from the tile `first`: removes it and all the changed tiles connected to it, and returns their union.
fn take_touching(tiles: &mut [Option<Patch>], columns: usize, first: usize) -> Option<Patch> {
    let mut patch = tiles[first].take()?;
    let rows = tiles.len() / columns;
    let around = |index: usize, count: usize| index.saturating_sub(1)..count.min(index + 2);
    let mut pending = vec![first];
    while let Some(tile) = pending.pop() {
        for row in around(tile / columns, rows) {
            for column in around(tile % columns, columns) {
                let neighbour = row * columns + column;
                if let Some(touching) = tiles[neighbour].take() {
                    patch = patch.join(touching);
                    pending.push(neighbour);
                }
            }
        }
    }
    Some(patch)
}
