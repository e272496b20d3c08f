//! Stores a screenshot in bands that are compressed apart. A band that did not change then has the same
//! bytes in the next screenshot, and an archive holds it once. The result is an ordinary PNG.

use std::io::Cursor;

use anyhow::{Context, Result, ensure};
use flate2::{Compress, Compression, FlushCompress};
use png::{Decoder, Encoder};

const BAND_ROWS: usize = 32;
/// Higher levels take twice the time for a little less.
const LEVEL: Compression = Compression::new(3);

/// `None` where the browser's own file is the better one, as it can be for a photograph.
pub(super) fn banded(picture: &[u8]) -> Option<Vec<u8>> {
    rewritten(picture).ok().filter(|banded| banded.len() <= picture.len() + picture.len() / 4)
}

fn rewritten(picture: &[u8]) -> Result<Vec<u8>> {
    let mut reader = Decoder::new(Cursor::new(picture)).read_info()?;
    let info = reader.info().clone();
    ensure!(!info.interlaced, "its rows are not in order");
    let (mut deflate, mut stream, mut band) = (Compress::new(LEVEL, true), Vec::new(), Vec::new());
    for number in 1..=info.height as usize {
        // Flat colours and text compress best with filter 0, which is none.
        band.push(0);
        band.extend_from_slice(reader.next_row()?.context("it ends early")?.data());
        let is_last = number == info.height as usize;
        if is_last || number % BAND_ROWS == 0 {
            stream.reserve(2 * band.len() + 1024);
            deflate.compress_vec(
                &band,
                &mut stream,
                if is_last { FlushCompress::Finish } else { FlushCompress::Full },
            )?;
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

    /// Speckles that do not repeat, under a first row of `top`.
    fn speckles(top: u8) -> Vec<u8> {
        let speckle = |at: usize| if at < WIDTH { top } else { (at * at / 7 % 251) as u8 };
        (0..WIDTH * 300).map(speckle).collect()
    }

    fn stored(pixels: &[u8]) -> Result<Vec<u8>> {
        let mut file = Vec::new();
        Encoder::new(&mut file, WIDTH as u32, 300).write_header()?.write_image_data(pixels)?;
        rewritten(&file)
    }

    #[test]
    fn the_pixels_are_kept() -> Result<()> {
        let mut pixels = vec![0; WIDTH * 300];
        Decoder::new(Cursor::new(stored(&speckles(0))?)).read_info()?.next_frame(&mut pixels)?;
        assert_eq!(pixels, speckles(0));
        Ok(())
    }

    #[test]
    fn a_change_at_the_top_leaves_the_bytes_of_the_rest() -> Result<()> {
        let (old, new) = (stored(&speckles(0))?, stored(&speckles(200))?);
        assert!(memchr::memmem::find(&new, &old[old.len() / 4..old.len() - 32]).is_some());
        Ok(())
    }
}
