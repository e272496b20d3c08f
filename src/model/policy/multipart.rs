//! Parses multipart bodies, for the policy, for redaction, and for showing and comparing forms.
//!
//! A body may be binary, malformed or cut off. Reading it takes linear time, and copies no content.

use std::borrow::Cow;
use std::ops::Range;

use memchr::memmem;
use regex::bytes::{Regex, regex};

const MAX_PART_HEADERS: usize = 32;

/// One part of a multipart body. Its ranges are offsets into that body.
pub(crate) struct Part<'a> {
    body: &'a [u8],
    /// The header lines and the blank line after them. It is `None` if they are malformed or cut off, and then
    /// `content` is the whole part.
    pub(crate) headers: Option<Range<usize>>,
    pub(crate) content: Range<usize>,
}

/// Splits a body at its boundary. Returns `None` unless it begins with a boundary line and a header.
///
/// The boundary is taken from the first line, so that a body whose `Content-Type` is lost is read too. The last part
/// is whatever follows the last boundary. In a whole body that is the closing `--`, which has no headers.
pub(crate) fn parts(body: &[u8]) -> Option<Vec<Part<'_>>> {
    // Captures the first boundary line, which must be followed by a header's name. RFC 2046 limits a boundary to 70
    // characters.
    let opening = regex!(r"(?-u)^\s*(--[ -~]{1,70})\r?\n[\w-]+:");
    let boundary = opening.captures(body)?.get(1)?.as_bytes();
    let mut boundaries = memmem::find_iter(body, boundary).peekable();
    let mut parts = Vec::new();
    while let Some(start) = boundaries.next() {
        let end = boundaries.peek().copied().unwrap_or(body.len());
        parts.push(Part::between(body, start + boundary.len(), end));
    }
    Some(parts)
}

/// Finds everything that any server might treat as a named field, ignoring the boundaries.
///
/// Servers disagree on preambles, boundaries and malformed headers, so the guard cannot rely on [`parts`]. Here each
/// `Content-Disposition` with a name begins a part, whose content is the one line that follows the next blank line.
pub(super) fn possible_fields(body: &[u8]) -> Vec<Part<'_>> {
    let disposition = regex!(r"(?i-u)content-disposition:[^\n]*?[; \t]name\s*=\s*[^\n]*");
    let mut fields = Vec::new();
    let mut content = 0..0;
    for header in disposition.find_iter(body) {
        // Headers that share a blank line share their content, so the body is searched only once.
        if content.start <= header.end() {
            let Some(next) = line_after_blank_line(body, header.end()) else {
                break;
            };
            content = next;
        }
        fields.push(Part {
            body,
            headers: Some(header.start()..content.start),
            content: content.clone(),
        });
    }
    fields
}

impl<'a> Part<'a> {
    /// Returns the `name` parameter of `Content-Disposition`.
    pub(crate) fn name(&self) -> Option<Cow<'a, str>> {
        // A `name=` after a semicolon or white space is preferred to one after other punctuation. The value may be
        // quoted or bare.
        self.find_in_headers(regex!(
            r#"(?im-u)^content-disposition:(?:[^\n]*?[; \t]|[^\n]*?\b)name\s*=\s*(?:"([^"\r\n]*)|'?([^";\r\n]*))"#
        ))
    }

    /// Returns the `filename` parameter of `Content-Disposition`, which only an uploaded file has.
    pub(crate) fn file_name(&self) -> Option<Cow<'a, str>> {
        self.find_in_headers(regex!(
            r#"(?im-u)^content-disposition:[^\n]*?[; \t]filename=(?:"([^"\r\n]*)|([^;\r\n]*))"#
        ))
    }

    /// Returns the value of `Content-Type` as it is written.
    pub(crate) fn media_type(&self) -> Option<Cow<'a, str>> {
        self.find_in_headers(regex!(r"(?im-u)^content-type:[ \t]*([^\r\n]*)"))
    }

    pub(crate) fn content_bytes(&self) -> &'a [u8] {
        &self.body[self.content.clone()]
    }

    /// Reads the part that lies between the end of one boundary and the start of the next.
    fn between(body: &'a [u8], after_boundary: usize, end: usize) -> Self {
        let part = body[after_boundary..end].trim_ascii_start();
        let start = end - part.len();
        let mut parsed = [httparse::EMPTY_HEADER; MAX_PART_HEADERS];
        let Ok(httparse::Status::Complete((headers_length, _))) = httparse::parse_headers(part, &mut parsed) else {
            return Self {
                body,
                headers: None,
                content: start..end,
            };
        };
        let content_start = start + headers_length;
        // The line end before a boundary belongs to the boundary.
        let content_end = match body[content_start..end] {
            [.., b'\r', b'\n'] => end - 2,
            [.., b'\n'] => end - 1,
            _ => end,
        };
        Self {
            body,
            headers: Some(start..content_start),
            content: content_start..content_end,
        }
    }

    /// Searches the headers with `pattern`, and returns the first capture group that matched.
    fn find_in_headers(&self, pattern: &Regex) -> Option<Cow<'a, str>> {
        let groups = pattern.captures(&self.body[self.headers.clone()?])?;
        let value = groups.iter().skip(1).flatten().next()?;
        Some(String::from_utf8_lossy(value.as_bytes()))
    }
}

fn line_after_blank_line(body: &[u8], from: usize) -> Option<Range<usize>> {
    let start = regex!(r"(?-u)\n\r?\n").find_at(body, from)?.end();
    let rest = &body[start..];
    let length = memchr::memchr2(b'\r', b'\n', rest).unwrap_or(rest.len());
    Some(start..start + length)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_part_has_its_name_file_name_media_type_and_content() {
        let body = b"--b\r\nContent-Disposition: form-data; name=\"note\"\r\n\r\none\r\ntwo\r\n\
            --b\r\nContent-Disposition: form-data; filename=\"a.png\"; name=photo\r\nContent-Type: image/png\r\n\r\n\
            \xff\0\r\n--b--\r\n";
        let parts = parts(body).unwrap();
        let [note, photo, closing] = parts.as_slice() else {
            panic!("there are {} parts", parts.len());
        };
        assert_eq!(note.name().as_deref(), Some("note"));
        assert_eq!(note.file_name(), None);
        assert_eq!(note.content_bytes(), b"one\r\ntwo");
        assert_eq!(photo.name().as_deref(), Some("photo"));
        assert_eq!(photo.file_name().as_deref(), Some("a.png"));
        assert_eq!(photo.media_type().as_deref(), Some("image/png"));
        assert_eq!(photo.content_bytes(), b"\xff\0");
        assert_eq!(closing.headers, None);
    }

    #[test]
    fn a_part_that_is_cut_off_keeps_its_start() {
        let parts = parts(b"--b\nContent-Disposition: form-data; name=\"pin\"\n\n12").unwrap();
        assert_eq!(parts[0].content_bytes(), b"12");
    }

    #[test]
    fn a_field_is_found_after_a_preamble_and_after_content_that_looks_like_a_header() {
        let body = b"preamble\r\n--b\r\nContent-Disposition: form-data; name=a\r\n\r\n\
            a value that is long enough to quote content-disposition: x; name=b\r\n\
            --b\r\ncontent-disposition: form-data; NAME = \"_method\"\r\n\r\nDELETE\r\n--b--";
        let fields = possible_fields(body);
        let last = fields.last().unwrap();
        assert_eq!(last.name().as_deref(), Some("_method"));
        assert_eq!(last.content_bytes(), b"DELETE");
    }
}
