//! Reads the headers of range requests, and finds the recorded response that contains a wanted byte.

use crate::model::run::{Exchange, header};

/// The bytes that a request asks for. Both ends are included.
pub(super) struct ByteRange {
    pub(super) first: u64,
    pub(super) last: u64,
}

/// The position of a 206 response's body within the whole resource.
pub(super) struct ContentRange {
    start: u64,
    /// The length of the whole resource, which is never zero.
    pub(super) total: u64,
}

/// A recorded response, whose body is the part of the resource from `start` up to but not including `end`.
pub(super) struct Piece<'a> {
    pub(super) exchange: &'a Exchange,
    pub(super) start: u64,
    end: u64,
}

impl ByteRange {
    /// Returns the range that a `Range` header asks for, in a resource of `total` bytes. If the header is missing or
    /// malformed, or has several ranges, that is the whole resource.
    pub(super) fn wanted_by(header: Option<&str>, total: u64) -> Self {
        let whole = Self {
            first: 0,
            last: total.saturating_sub(1),
        };
        header.and_then(|header| Self::parse(header, total)).unwrap_or(whole)
    }

    fn parse(header: &str, total: u64) -> Option<Self> {
        let (first, last) = match header.strip_prefix("bytes=")?.trim().split_once('-')? {
            ("", suffix_length) => (total.saturating_sub(suffix_length.parse().ok()?), u64::MAX),
            (first, "") => (first.parse().ok()?, u64::MAX),
            (first, last) => (first.parse().ok()?, last.parse().ok()?),
        };
        if first > last {
            return None;
        }
        let last = last.min(total - 1).max(first);
        Some(Self { first, last })
    }
}

impl ContentRange {
    /// Reads a recorded response's `Content-Range`.
    pub(super) fn of(exchange: &Exchange) -> Option<Self> {
        let value = header(&exchange.response_headers, "content-range")?;
        let (span, total) = value.strip_prefix("bytes ")?.split_once('/')?;
        let (start, _) = span.split_once('-')?;
        let start = start.parse().ok()?;
        let total = total.parse().ok()?;
        (start < total).then_some(Self { start, total })
    }
}

impl<'a> Piece<'a> {
    /// Among the responses that contain the byte at `offset`, returns the one that extends furthest.
    pub(super) fn containing(offset: u64, series: &'a [Exchange]) -> Option<Self> {
        let pieces = series.iter().filter_map(Self::of);
        pieces
            .filter(|piece| (piece.start..piece.end).contains(&offset))
            .max_by_key(|piece| piece.end)
    }

    fn of(exchange: &'a Exchange) -> Option<Self> {
        let start = match exchange.status {
            Some(200) => 0,
            _ => ContentRange::of(exchange)?.start,
        };
        let end = start.saturating_add(exchange.response_body.as_ref()?.size);
        Some(Self { exchange, start, end })
    }
}
