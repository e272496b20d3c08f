//! Searches text that does not parse, or is cut off, for values that follow a secret's name.

use std::ops::Range;

use super::flow::Flow;
use super::names::{Names, Secrecy};
use super::values::{is_mixed, is_secret};
use crate::model::run::contains_marker;

const MAX_NAME_BYTES: usize = 80;
/// An element's text, as in `<password>…`, is cut to this length if no tag follows sooner.
const MAX_VALUE_BYTES: usize = 8192;

/// Returns the ranges of the secret values. Code must still run afterwards, so with `is_code`, only a quoted or tagged
/// value that looks like a token counts.
pub(super) fn secrets(text: &str, names: &Names, flow: Flow, is_code: bool) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    let mut searched_up_to = 0;
    for sign in memchr::memchr3_iter(b':', b'=', b'>', text.as_bytes()) {
        let Some(name) = name_at_end_of(text.get(searched_up_to..sign).unwrap_or_default()) else {
            continue;
        };
        let secrecy = names.judge_in_flow(name.text, flow).unwrap_or(Secrecy::None);
        if secrecy == Secrecy::None {
            continue;
        }
        let Some((range, syntax)) = value_after(text, sign, name.text) else {
            continue;
        };
        let value = &text[range.clone()];
        let looks_like_token = value.len() >= 8 && is_mixed(value);
        let is_found = if is_code {
            syntax == ValueSyntax::Delimited && looks_like_token && is_secret(secrecy, value, flow)
        } else {
            match syntax {
                ValueSyntax::Assigned => is_secret(secrecy, value, Flow::Sent),
                ValueSyntax::Delimited => is_secret(secrecy, value, flow),
                // A quoted name suggests JSON. Without quotes, this may be prose such as "Password: forgotten?".
                ValueSyntax::Bare => (name.is_quoted || looks_like_token) && is_secret(secrecy, value, flow),
            }
        };
        searched_up_to = range.end;
        if is_found && !contains_marker(value.as_bytes()) {
            found.push(range);
        }
    }
    found
}

struct Name<'a> {
    text: &'a str,
    is_quoted: bool,
}

/// How a value is written after its name.
#[derive(Clone, Copy, PartialEq)]
enum ValueSyntax {
    /// The value is enclosed in quotes or tags.
    Delimited,
    /// The value is written as in `name=value`.
    Assigned,
    /// The value is written as in `name: value`, which also occurs in prose.
    Bare,
}

/// Returns the identifier, quoted or not, with which `text` ends.
fn name_at_end_of(text: &str) -> Option<Name<'_>> {
    let end = &text[text.ceil_char_boundary(text.len().saturating_sub(MAX_NAME_BYTES))..];
    let end = end.trim_end_matches([' ', '\t']);
    let unquoted = end.trim_end_matches(['"', '\'']);
    let is_outside_name = |character: char| !character.is_ascii_alphanumeric() && !"_-[]".contains(character);
    let name = unquoted.rsplit(is_outside_name).next()?;
    if name.is_empty() {
        return None;
    }
    Some(Name {
        text: name,
        is_quoted: unquoted.len() < end.len(),
    })
}

/// Finds the value that follows `name`. `at` is the offset of the `:`, `=` or `>` between them.
fn value_after(text: &str, at: usize, name: &str) -> Option<(Range<usize>, ValueSyntax)> {
    let sign = text.as_bytes()[at];
    let before_name = text[..at].strip_suffix(name).unwrap_or_default();
    let mut rest = &text[at + 1..];
    if sign == b'>' {
        // The name must be that of a start tag, as in `<password>` or `<wsse:Password>`.
        if !before_name.ends_with(['<', ':']) {
            return None;
        }
        let window = &rest[..rest.floor_char_boundary(MAX_VALUE_BYTES)];
        let length = window.find('<').unwrap_or(window.len());
        return Some((at + 1..at + 1 + length, ValueSyntax::Delimited));
    }

    // A space after `token=` means that the value is empty, but one after `token:` or `token =` does not.
    if sign == b':' || text[..at].ends_with(' ') {
        rest = rest.trim_start_matches([' ', '\t', '[']);
    }
    let start = text.len() - rest.len();
    if let Some(quote @ (b'"' | b'\'')) = rest.bytes().next() {
        // In `href="?token="`, this quote ends the link and does not begin a value.
        if sign == b'=' && before_name.ends_with(['?', '&', ';', '"', '\'']) {
            return None;
        }
        return Some((quoted(text, start + 1, quote)?, ValueSyntax::Delimited));
    }
    // In `token == other`, the sign is a comparison.
    if rest.starts_with('=') {
        return None;
    }
    let (syntax, terminators) = match sign {
        b':' => (ValueSyntax::Bare, "&;#\"'`<>\\,{}])"),
        _ => (ValueSyntax::Assigned, "&;#\"'`<>\\"),
    };
    let ends_value = |character: char| character.is_whitespace() || terminators.contains(character);
    let length = rest.find(ends_value).unwrap_or(rest.len());
    Some((start..start + length, syntax))
}

/// Returns the range up to the closing quote, or to the end of a text that is cut off. If the line ends first, the
/// quote did not begin a value.
fn quoted(text: &str, start: usize, quote: u8) -> Option<Range<usize>> {
    let bytes = text.as_bytes();
    let mut end = start;
    while let Some(byte) = bytes.get(end).filter(|byte| **byte != quote) {
        if *byte == b'\n' {
            return None;
        }
        end += if *byte == b'\\' { 2 } else { 1 };
    }
    Some(start..end.min(bytes.len()))
}
