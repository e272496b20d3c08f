//! Detects a text's format and scans it for secrets accordingly. Text that does not parse is searched for patterns such
//! as `name=value`.

use std::ops::Range;

use base64::Engine;
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD};
use regex::regex;

use super::context::Scan;
use crate::store::redact::edits::{Edit, applied};
use crate::store::redact::escapes::{Decoded, Escape};
use crate::store::redact::names::Secrecy;
use crate::store::redact::{formats, search, shapes};

/// How deeply formats and encodings may be nested. Deeper text is searched without being parsed.
const MAX_DEPTH: u8 = 12;
/// Shorter base64 has no room for a name and a value, and many ordinary words would decode.
const MIN_BASE64_BYTES: usize = 12;
/// A text with none of these characters has no names, markup or escapes.
const SYNTAX: [char; 7] = ['=', ':', '<', '[', '%', '&', '\\'];

impl Scan<'_> {
    /// Finds all the secrets in `text`: values with a secret's name, values in a known format such as a JWT, and values
    /// that were learnt earlier. `media_type` may be empty.
    pub(in crate::store::redact) fn document(self, text: &str, media_type: &str) -> Vec<Edit> {
        let mut edits = self.by_format(text, media_type);
        edits.extend(self.replacing(text, shapes::in_data(text.as_bytes())));
        edits.extend(self.known.find(text.as_bytes()));
        edits
    }

    /// Finds the secrets that the structure of `text` gives away. The content decides the format, and `media_type`
    /// is only a hint, since servers often state it wrongly and a nested value has none.
    pub(super) fn by_format(self, text: &str, media_type: &str) -> Vec<Edit> {
        if self.depth >= MAX_DEPTH {
            return self.search_all(text);
        }
        if let Some(edit) = self.base64(text) {
            return vec![edit];
        }
        if let Some(edits) = self.csv(text) {
            return edits;
        }
        if !text.contains(SYNTAX) {
            return self.card_numbers(text);
        }

        let start = text.trim_start_matches(['\u{feff}', ' ', '\t', '\r', '\n']);
        // JSON goes through `free_text`, which also handles several documents in a row, and a truncated one.
        if self.is_code || start.starts_with(['{', '[']) {
            return self.free_text(text);
        }
        if media_type.contains("html") {
            return self.nodes(text, &formats::html(text));
        }
        if start.starts_with('<') {
            return match formats::xml(text) {
                Some(nodes) if !has_html_tags(start) => self.nodes(text, &nodes),
                _ => self.nodes(text, &formats::html(text)),
            };
        }
        if start.starts_with('-')
            && let Some(parts) = formats::multipart(text.as_bytes())
        {
            return self.nodes(text, &parts);
        }
        if formats::is_form(text) {
            return self.as_sent().nodes(text, &[formats::form(text, text)]);
        }
        if is_event_stream(text, media_type) {
            return self.nodes(text, &formats::events(text));
        }
        if is_yaml(text, media_type) {
            return self.yaml(text);
        }
        self.free_text(text)
    }

    /// Searches all of `text` for names that are followed by values, without parsing it.
    pub(super) fn search_all(self, text: &str) -> Vec<Edit> {
        self.search_between(text, &[])
    }

    /// Redacts `text` if it is base64 whose content has a secret. Part of an encoded value cannot be replaced in place,
    /// so the edit re-encodes all of it.
    fn base64(self, text: &str) -> Option<Edit> {
        let is_in_alphabet = |byte: u8| byte.is_ascii_alphanumeric() || b"+/-_=".contains(&byte);
        if text.len() < MIN_BASE64_BYTES || !text.bytes().all(is_in_alphabet) {
            return None;
        }
        for engine in [&BASE64_STANDARD, &BASE64_URL_SAFE_NO_PAD] {
            let Ok(Ok(decoded)) = engine.decode(text).map(String::from_utf8) else {
                continue;
            };
            let edits = self.deeper().document(&decoded, "");
            if edits.is_empty() {
                return None;
            }
            return Some(Edit {
                range: 0..text.len(),
                with: engine.encode(applied(decoded.as_bytes(), edits)),
            });
        }
        None
    }

    /// Returns `None` unless `text` is a table in which a column has a secret's name.
    fn csv(self, text: &str) -> Option<Vec<Edit>> {
        if self.is_code {
            return None;
        }
        let is_secret_column = |name: &str| self.names.judge(name) >= Some(Secrecy::Token);
        let rows = formats::csv(text, is_secret_column)?;
        let mut edits = self.nodes(text, &rows);
        // Prose with commas can pass for a table, so the text is searched too.
        edits.extend(self.search_all(text));
        Some(edits)
    }

    fn yaml(self, text: &str) -> Vec<Edit> {
        let mut edits = match formats::yaml(text) {
            Some(nodes) => self.nodes(text, &nodes),
            None => self.free_text(text),
        };
        // The parser skips comments, and prose can pass for YAML, so the text is searched too.
        edits.extend(self.search_all(text));
        edits
    }

    /// Parses the JSON and the URLs' queries embedded in a text, and searches the rest.
    fn free_text(self, text: &str) -> Vec<Edit> {
        let (json_ranges, json_nodes): (Vec<_>, Vec<_>) = formats::json_in(text).into_iter().unzip();
        // JSON is data even where it stands in a script.
        let as_data = Self { is_code: false, ..self };
        let mut edits = as_data.nodes(text, &json_nodes);

        let mut parsed_ranges = json_ranges.clone();
        for gap in gaps(text, &json_ranges) {
            let part = &text[gap.clone()];
            let in_gap = |edit: Edit| edit.moved_by(gap.start);
            if let Some(decoded) = with_escapes_undone(part) {
                for edit in self.deeper().document(&decoded.text, "") {
                    edits.push(in_gap(decoded.as_written(edit)));
                }
                continue;
            }
            let (queries, query_nodes): (Vec<_>, Vec<_>) = formats::queries_in(part).unzip();
            for query in queries {
                parsed_ranges.push(gap.start + query.start..gap.start + query.end);
            }
            edits.extend(self.as_sent().nodes(part, &query_nodes).into_iter().map(in_gap));
            edits.extend(self.card_numbers(part).into_iter().map(in_gap));
        }

        parsed_ranges.sort_by_key(|range| range.start);
        edits.extend(self.search_between(text, &parsed_ranges));
        edits
    }

    /// Searches the text that lies between `parsed_ranges`, which must be in order.
    fn search_between(self, text: &str, parsed_ranges: &[Range<usize>]) -> Vec<Edit> {
        let mut edits = Vec::new();
        for gap in gaps(text, parsed_ranges) {
            let part = &text[gap.clone()];
            for value in search::secrets(part, self.names, self.flow, self.is_code) {
                let offset = gap.start + value.start;
                edits.push(self.secret(&part[value], Secrecy::Token).moved_by(offset));
            }
        }
        edits
    }

    fn card_numbers(self, text: &str) -> Vec<Edit> {
        if self.is_code || self.is_id || text.len() < shapes::MIN_CARD_DIGITS {
            return Vec::new();
        }
        self.replacing(text, shapes::card_numbers(text))
    }
}

/// Guesses how a text of unknown format is escaped, and decodes it. Returns `None` if there is nothing to decode.
fn with_escapes_undone(text: &str) -> Option<Decoded<'_>> {
    let escape = Escape::guessed(text)?;
    // A query must be split into its values first, or an escaped `&` would end one of them.
    if escape == Escape::Percent && text.contains('?') {
        return None;
    }
    Some(escape.decode(text)).filter(Decoded::had_escapes)
}

/// Yields the non-blank ranges of `text` that lie outside `ranges`, which must be in order.
fn gaps<'a>(text: &'a str, ranges: &'a [Range<usize>]) -> impl Iterator<Item = Range<usize>> {
    let gap_starts = std::iter::once(0).chain(ranges.iter().map(|range| range.end));
    let gap_ends = ranges.iter().map(|range| range.start).chain([text.len()]);
    let gaps = gap_starts.zip(gap_ends).map(|(start, end)| start..end);
    gaps.filter(|gap| text.get(gap.clone()).is_some_and(|part| !part.trim().is_empty()))
}

/// Whether markup that is well-formed XML must still be read as HTML, for its fields and its scripts.
fn has_html_tags(markup: &str) -> bool {
    regex!(r"(?i-u)<(?:!doctype html|html|input|textarea|script|style|meta)\b").is_match(markup)
}

fn is_event_stream(text: &str, media_type: &str) -> bool {
    // Matches a `data:` line, after any `event:`, `id:`, `retry:` or comment lines.
    let first_event = regex!(r"^(?:(?:event|id|retry|):.*\n)*data:");
    // A single line that begins with `data:` is a data URL.
    let has_lines = text.contains(['\n', '\r']);
    has_lines && (media_type.contains("event-stream") || first_event.is_match(text))
}

fn is_yaml(text: &str, media_type: &str) -> bool {
    // This matches any comments, then a line such as `key: value`, and then the start of another line.
    let opening = regex!(r#"^(?:\s*(?:#.*|---)\n)*\s*(?:- )?["']?[[:word:].-]+["']?:(?: .*)?\r?\n\s*\S"#);
    media_type.contains("yaml") || opening.is_match(text)
}
