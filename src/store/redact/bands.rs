//! Re-encodes a screenshot as horizontal bands that are compressed independently. An unchanged band then has the same
//! bytes in the next screenshot, so an archive's compression stores it once. The result is an ordinary PNG.

use std::io::Cursor;

use anyhow::{Context, Result, ensure};
use flate2::{Compress, Compression, FlushCompress};
use png::{Decoder, Encoder};

const BAND_ROWS: usize = 32;
/// Higher levels take three times as long, and save under a tenth.
const LEVEL: Compression = Compression::new(6);

/// Re-encodes a PNG in bands. Returns `None` if that fails, or makes it over 25% larger, as it can for a photograph.
pub(super) fn banded(picture: &[u8]) -> Option<Vec<u8>> {
    let banded = encode_in_bands(picture).ok()?;
    let max_length = picture.len() + picture.len() / 4;
    (banded.len() <= max_length).then_some(banded)
}

fn encode_in_bands(picture: &[u8]) -> Result<Vec<u8>> {
    let mut reader = Decoder::new(Cursor::new(picture)).read_info()?;
    let info = reader.info().clone();
    ensure!(!info.interlaced, "its rows are not in order");
    let mut deflate = Compress::new(LEVEL, true);
    let mut stream = Vec::new();
    let mut band = Vec::new();
    for row_number in 1..=info.height as usize {
        // Each PNG row starts with its filter type. Flat colours and text compress best with 0, which is no filter.
        band.push(0);
        band.extend_from_slice(reader.next_row()?.context("it ends early")?.data());
        let is_last = row_number == info.height as usize;
        if is_last || row_number % BAND_ROWS == 0 {
            // `compress_vec` writes only into spare capacity, so reserve more than the band can need.
            stream.reserve(2 * band.len() + 1024);
            // A full flush makes the compressor forget the earlier bands.
            let flush = if is_last {
                FlushCompress::Finish
            } else {
                FlushCompress::Full
            };
            deflate.compress_vec(&band, &mut stream, flush)?;
            band.clear();
        }
    }
    let mut file = Vec::new();
    let mut writer = Encoder::with_info(&mut file, info)?.write_header()?;
    writer.write_chunk(png::chunk::IDAT, &stream)?;
    writer.finish()?;
    Ok(file)
}

#[cfg(test)]
mod tests {
    use super::*;

    const WIDTH: usize = 200;

    /// Returns grey pixels that do not repeat, under a first row of the shade `top`.
    fn speckles(top: u8) -> Vec<u8> {
        let speckle = |at: usize| if at < WIDTH { top } else { (at * at / 7 % 251) as u8 };
        (0..WIDTH * 300).map(speckle).collect()
    }

    fn stored(pixels: &[u8]) -> Result<Vec<u8>> {
        let mut file = Vec::new();
        Encoder::new(&mut file, WIDTH as u32, 300)
            .write_header()?
            .write_image_data(pixels)?;
        encode_in_bands(&file)
    }

    #[test]
    fn the_pixels_are_kept() -> Result<()> {
        let mut pixels = vec![0; WIDTH * 300];
        Decoder::new(Cursor::new(stored(&speckles(0))?))
            .read_info()?
            .next_frame(&mut pixels)?;
        assert_eq!(pixels, speckles(0));
        Ok(())
    }

    #[test]
    fn a_change_at_the_top_leaves_the_bytes_of_the_rest() -> Result<()> {
        let old = stored(&speckles(0))?;
        let new = stored(&speckles(200))?;
        assert!(memchr::memmem::find(&new, &old[old.len() / 4..old.len() - 32]).is_some());
        Ok(())
    }
}
