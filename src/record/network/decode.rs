//! Undoes a body's `Content-Encoding`, up to a size limit. The redactor cannot find secrets in compressed data.

use std::borrow::Cow;
use std::io::{self, Read};

use flate2::bufread::{DeflateDecoder, MultiGzDecoder, ZlibDecoder};

use crate::model::run::Headers;

/// A body with more content codings than this is not decoded.
const MAX_CODINGS: usize = 4;
/// Servers send these as a `Content-Encoding` for a body that is not encoded.
const NO_CODING: [&str; 4] = ["", "identity", "none", "utf-8"];
const BROTLI_BUFFER_BYTES: usize = 16 << 10;

/// Returns as much of the content as could be decoded, and the error that ended it early if one did. The content is
/// cut off one byte past `limit`, so that the caller can tell that it was too long.
pub(crate) fn decoded<'a>(wire: &'a [u8], headers: &Headers, limit: usize) -> (Cow<'a, [u8]>, io::Result<()>) {
    let codings = codings_in(headers);
    if codings.len() > MAX_CODINGS {
        let error = io::Error::other(format!("it is encoded over {MAX_CODINGS} times"));
        return (Cow::default(), Err(error));
    }
    let max_bytes = (limit as u64).saturating_add(1);
    let mut content = Cow::Borrowed(wire);
    let mut outcome = Ok(());
    for coding in codings.iter().rev() {
        let mut inner = Vec::new();
        let read = decoder(coding, &content).and_then(|decoder| decoder.take(max_bytes).read_to_end(&mut inner));
        // What was read before an error is still decoded further, and the first error is the one that is reported.
        if let Err(error) = read
            && outcome.is_ok()
        {
            outcome = Err(io::Error::other(format!("{coding}: {error}")));
        }
        content = inner.into();
    }
    (content, outcome)
}

/// The content codings, in lower case and in the order in which they were applied.
fn codings_in(headers: &Headers) -> Vec<String> {
    let mut codings = Vec::new();
    for (name, value) in headers {
        if name.eq_ignore_ascii_case("content-encoding") {
            codings.extend(value.split(',').map(|coding| coding.trim().to_ascii_lowercase()));
        }
    }
    codings.retain(|coding| !NO_CODING.contains(&coding.as_str()));
    codings
}

fn decoder<'a>(coding: &str, encoded: &'a [u8]) -> io::Result<Box<dyn Read + 'a>> {
    Ok(match coding {
        "gzip" | "x-gzip" => Box::new(MultiGzDecoder::new(encoded)),
        "deflate" if has_zlib_header(encoded) => Box::new(ZlibDecoder::new(encoded)),
        "deflate" => Box::new(DeflateDecoder::new(encoded)),
        "br" => Box::new(brotli_decompressor::Decompressor::new(encoded, BROTLI_BUFFER_BYTES)),
        "zstd" => Box::new(zstd::Decoder::with_buffer(encoded)?),
        _ => return Err(io::Error::other("unknown encoding")),
    })
}

/// Whether the data begins with the header of RFC 1950. Servers send `deflate` both with and without it.
fn has_zlib_header(encoded: &[u8]) -> bool {
    let [method, flags, ..] = *encoded else { return false };
    let is_deflate = method & 0x0f == 8;
    let has_valid_check_bits = u16::from_be_bytes([method, flags]).is_multiple_of(31);
    is_deflate && has_valid_check_bits
}
