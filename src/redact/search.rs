//! For text that does not parse, or is cut off: finds what follows a name and a colon or an equals sign.

use std::ops::Range;

use super::names::{Names, Secrecy};
use super::values::{Flow, is_mixed, is_secret};
use crate::run::holds_marker;

const MAX_NAME_BYTES: usize = 80;
/// For a value that ends only with a closing tag or a boundary.
const MAX_VALUE_BYTES: usize = 8192;

/// In code, which must still run, only string literals that are plainly data count.
pub(super) fn secrets(text: &str, names: &Names, flow: Flow, is_code: bool) -> Vec<Range<usize>> {
    let (mut found, mut done) = (Vec::<Range<usize>>::new(), 0);
    for at in memchr::memchr3_iter(b':', b'=', b'>', text.as_bytes()) {
        let Some((name, is_quoted)) = name_before(text.get(done..at).unwrap_or_default()) else { continue };
        let Some(secrecy) = names.judge(name, flow == Flow::Sent).filter(|it| *it > Secrecy::None) else { continue };
        let Some((value, form)) = value_after(text, at, name) else { continue };
        let written = &text[value.clone()];
        let is_found = match form {
            _ if is_code => {
                form == Form::Quoted && written.len() >= 8 && is_mixed(written) && is_secret(secrecy, written, flow)
            }
            Form::Assigned => is_secret(secrecy, written, Flow::Sent),
            Form::Quoted => is_secret(secrecy, written, flow),
            Form::Bare => (is_quoted || written.len() >= 8 && is_mixed(written)) && is_secret(secrecy, written, flow),
        };
        done = value.end;
        found.extend((is_found && !holds_marker(written.as_bytes())).then_some(value));
    }
    found
}

#[derive(Clone, Copy, PartialEq)]
enum Form {
    Quoted,
    /// `name=value`.
    Assigned,
    /// `name: value`, which prose has too.
    Bare,
}

/// And whether it is in quotes.
fn name_before(text: &str) -> Option<(&str, bool)> {
    let text = text[text.ceil_char_boundary(text.len().saturating_sub(MAX_NAME_BYTES))..].trim_end_matches([' ', '\t']);
    let unquoted = text.trim_end_matches(['"', '\'']);
    let name = unquoted.rsplit(|it: char| !it.is_ascii_alphanumeric() && !"_-[]".contains(it)).next()?;
    (!name.is_empty()).then_some((name, unquoted.len() < text.len()))
}

/// `at` is the mark that follows `name`.
fn value_after(text: &str, at: usize, name: &str) -> Option<(Range<usize>, Form)> {
    let (mark, rest) = (text.as_bytes()[at], &text[at + 1..]);
    if mark == b'>' {
        let window = &rest[..rest.floor_char_boundary(MAX_VALUE_BYTES)];
        let is_tag = text[..at].strip_suffix(name).is_some_and(|before| before.ends_with(['<', ':']));
        return is_tag.then(|| (at + 1..at + 1 + window.find('<').unwrap_or(window.len()), Form::Quoted));
    }
    let is_spaced = mark == b':' || text[..at].ends_with(' ');
    let value = if is_spaced { rest.trim_start_matches([' ', '\t', '[']) } else { rest };
    let start = text.len() - value.len();
    if let Some(quote) = value.chars().next().filter(|it| "\"'".contains(*it)) {
        // In `href="?token="`, this quote ends the link.
        let ends_outer_text =
            mark == b'=' && text[..at].strip_suffix(name).is_some_and(|it| it.ends_with(['?', '&', ';', '"', '\'']));
        return quoted(text, start + 1, quote as u8).filter(|_| !ends_outer_text).map(|value| (value, Form::Quoted));
    }
    let ends = if mark == b':' { "&;#\"'`<>\\,{}])" } else { "&;#\"'`<>\\" };
    let length = value.find(|it: char| it.is_whitespace() || ends.contains(it)).unwrap_or(value.len());
    (!value.starts_with('=')).then_some((start..start + length, if mark == b'=' { Form::Assigned } else { Form::Bare }))
}

/// A value ends at its quote, or with a cut-off body. One that meets a line's end was no value.
fn quoted(text: &str, start: usize, quote: u8) -> Option<Range<usize>> {
    let (bytes, mut end) = (text.as_bytes(), start);
    while let Some(byte) = bytes.get(end).filter(|byte| **byte != quote) {
        if *byte == b'\n' {
            return None;
        }
        end += if *byte == b'\\' { 2 } else { 1 };
    }
    Some(start..end.min(bytes.len()))
}
