//! Paints regions out of a screenshot.

use std::io::Cursor;

use anyhow::{Context, Result};
use png::{Compression, Decoder, Encoder, Transformations};

use crate::model::run::Rect;

/// The paint is an opaque dark grey, in RGBA.
const PAINT: [u8; 4] = [0x44, 0x44, 0x4c, 0xff];

/// Returns the PNG with `regions` filled in grey. They are in CSS pixels, and `css_width` is the image's width in CSS
/// pixels. Without it, one CSS pixel is one image pixel.
pub(crate) fn paint(picture: &[u8], regions: &[Rect], css_width: Option<f64>) -> Result<Vec<u8>> {
    let mut decoder = Decoder::new(Cursor::new(picture));
    decoder.set_transformations(Transformations::normalize_to_color8());
    let mut reader = decoder.read_info()?;
    let mut pixels = vec![0; reader.output_buffer_size().context("it is too large")?];
    let frame = reader.next_frame(&mut pixels)?;
    let scale = css_width.map_or(1.0, |width| f64::from(frame.width) / width.max(1.0));
    // Casts saturate, which clips a region at the top and the left.
    let span = |start: f64, length: f64| (start * scale).floor() as usize..((start + length) * scale).ceil() as usize;
    for region in regions {
        let columns = span(region.x, region.width);
        let rows = span(region.y, region.height);
        for row in pixels.chunks_exact_mut(frame.line_size).take(rows.end).skip(rows.start) {
            let row_pixels = row.chunks_exact_mut(frame.color_type.samples());
            for pixel in row_pixels.take(columns.end).skip(columns.start) {
                pixel.copy_from_slice(&PAINT[..pixel.len()]);
            }
        }
    }
    let mut painted = Vec::new();
    let mut encoder = Encoder::new(&mut painted, frame.width, frame.height);
    encoder.set_color(frame.color_type);
    encoder.set_compression(Compression::Fast);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&pixels)?;
    writer.finish()?;
    Ok(painted)
}
