//! Undoes a body's `Content-Encoding`, within a limit. Secrets cannot be found in what stays encoded.

use std::borrow::Cow;
use std::io::{self, Read};

use flate2::bufread::{DeflateDecoder, MultiGzDecoder, ZlibDecoder};

use crate::run::Headers;

const MAX_CODINGS: usize = 4;

/// The content, cut off one byte past `limit`, and the error that ended it early if one did.
pub(crate) fn decoded<'a>(wire: &'a [u8], headers: &Headers, limit: usize) -> (Cow<'a, [u8]>, io::Result<()>) {
    let values = headers.iter().filter(|(name, _)| name.eq_ignore_ascii_case("content-encoding"));
    let codings = values.flat_map(|(_, value)| value.split(',')).map(|coding| coding.trim().to_ascii_lowercase());
    let codings: Vec<_> = codings.filter(|coding| !["", "identity", "none", "utf-8"].contains(&&**coding)).collect();
    if codings.is_empty() {
        return (wire.into(), Ok(()));
    }
    if codings.len() > MAX_CODINGS {
        return (Cow::default(), Err(io::Error::other(format!("it is encoded over {MAX_CODINGS} times"))));
    }
    let (mut content, mut ended) = (Cow::Borrowed(wire), Ok(()));
    for coding in codings.iter().rev() {
        let mut inner = Vec::new();
        let most = (limit as u64).saturating_add(1);
        let read = decoder(coding, &content).and_then(|decoder| decoder.take(most).read_to_end(&mut inner));
        ended = ended.and(read.map(drop).map_err(|error| io::Error::other(format!("{coding}: {error}"))));
        content = inner.into();
    }
    (content, ended)
}

fn decoder<'a>(coding: &str, encoded: &'a [u8]) -> io::Result<Box<dyn Read + 'a>> {
    Ok(match coding {
        "gzip" | "x-gzip" => Box::new(MultiGzDecoder::new(encoded)),
        "deflate" if has_zlib_header(encoded) => Box::new(ZlibDecoder::new(encoded)),
        "deflate" => Box::new(DeflateDecoder::new(encoded)),
        "br" => Box::new(brotli_decompressor::Decompressor::new(encoded, 16 << 10)),
        "zstd" => Box::new(zstd::Decoder::with_buffer(encoded)?),
        _ => return Err(io::Error::other("unknown encoding")),
    })
}

/// Servers send `deflate` both with and without it.
fn has_zlib_header(encoded: &[u8]) -> bool {
    matches!(*encoded, [method, flags, ..] if method & 0x0f == 8 && u16::from_be_bytes([method, flags]) % 31 == 0)
}
