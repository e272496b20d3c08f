//! Parses a JSON, URL-encoded or multipart body, so that it can be compared field by field.

use std::collections::BTreeMap;

use memchr::memmem;
use serde_json::{Value as Json, json};

use crate::store::run::sha256;

const LINE_END: &[u8] = b"\r\n";
const BLANK_LINE: &[u8] = b"\r\n\r\n";

/// One field of a form or of a multipart body.
struct Field {
    name: String,
    value: Json,
}

/// Converts a JSON, form or multipart body to JSON. The values of a repeated name become an array.
pub(in crate::compare) fn structured(body: &[u8]) -> Option<Json> {
    let body = body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body);
    if let Ok(json) = serde_json::from_slice(body) {
        return Some(json);
    }
    let mut by_name = BTreeMap::<_, Vec<_>>::new();
    for Field { name, value } in multipart(body).or_else(|| form(body))? {
        by_name.entry(name).or_default().push(value);
    }
    let members = by_name
        .into_iter()
        .map(|(name, values)| match <[Json; 1]>::try_from(values) {
            Ok([only]) => (name, only),
            Err(several) => (name, Json::Array(several)),
        });
    Some(members.collect())
}

/// Decodes a body as UTF-8. A binary body is represented by its fingerprint.
pub(super) fn as_text(body: &[u8]) -> String {
    str::from_utf8(body).map_or_else(|_| fingerprint(body), str::to_owned)
}

/// The size of some bytes and the start of their hash. A whole hash would look like a token, and be taken for noise.
fn fingerprint(bytes: &[u8]) -> String {
    format!("{} bytes, sha256 {:.8}", bytes.len(), sha256(bytes))
}

/// The fields of a URL-encoded form.
fn form(body: &[u8]) -> Option<Vec<Field>> {
    let is_field = |field: &[u8]| field.contains(&b'=') && field.iter().all(u8::is_ascii_graphic);
    if !body.split(|byte| *byte == b'&').all(is_field) {
        return None;
    }
    let fields = url::form_urlencoded::parse(body).map(|(name, value)| Field {
        name: name.into_owned(),
        value: value.into(),
    });
    Some(fields.collect())
}

/// The fields of a multipart body, whose first line is its boundary.
fn multipart(body: &[u8]) -> Option<Vec<Field>> {
    if !body.starts_with(b"--") {
        return None;
    }
    let first_line = &body[..memmem::find(body, LINE_END)?];
    let delimiter = [LINE_END, first_line].concat();
    let mut fields = Vec::new();
    let mut start = first_line.len();
    for end in memmem::find_iter(body, &delimiter) {
        fields.push(part(body.get(start..end)?)?);
        start = end + delimiter.len();
    }
    Some(fields)
}

/// Parses one part of a multipart body. A file is represented by its name, its size and the start of its hash.
fn part(part: &[u8]) -> Option<Field> {
    let (head, content) = part.split_at(memmem::find(part, BLANK_LINE)? + BLANK_LINE.len());
    let head = String::from_utf8_lossy(head);
    let value = match parameter(&head, "filename") {
        Some(file) => {
            json!({ "file": file, "content": fingerprint(content) })
        }
        None => as_text(content).into(),
    };
    let name = parameter(&head, "name").unwrap_or_default().to_owned();
    Some(Field { name, value })
}

/// A quoted parameter of a part's `Content-Disposition`.
fn parameter<'a>(head: &'a str, name: &str) -> Option<&'a str> {
    let (_, quoted) = head.split_once(&format!("; {name}=\""))?;
    quoted.split('"').next()
}
