//! Undoes the escaping of a DOM file's texts and attribute values.
//!
//! Only the entities that the recorder writes are read. Any other `&` stands for itself.

use std::borrow::Cow;

/// No entity in a DOM file is longer than `&quot;`.
const MAX_ENTITY_BYTES: usize = 6;

/// Decodes the entities in `escaped`, which restores the page's original text.
pub(crate) fn unescape(escaped: &str) -> Cow<'_, str> {
    replace_entities(escaped, |_| true)
}

/// Like [`unescape`], but a control character other than the line feed stays an entity, such as `&#13;`.
///
/// The diff reads texts in this form, and the checksums of accepted changes depend on it.
pub(crate) fn unescape_except_controls(escaped: &str) -> Cow<'_, str> {
    replace_entities(escaped, |character| character == '\n' || !character.is_control())
}

/// Replaces each entity with its character, if `is_wanted` accepts that character.
fn replace_entities(escaped: &str, is_wanted: impl Fn(char) -> bool) -> Cow<'_, str> {
    if !escaped.contains('&') {
        return Cow::Borrowed(escaped);
    }
    let mut text = String::with_capacity(escaped.len());
    let mut rest = escaped;
    while let Some(ampersand) = rest.find('&') {
        text.push_str(&rest[..ampersand]);
        rest = &rest[ampersand..];
        if let Some(entity) = entity_at_start(rest)
            && let Some(character) = character_of(entity)
            && is_wanted(character)
        {
            text.push(character);
            rest = &rest[entity.len()..];
        } else {
            text.push('&');
            rest = &rest[1..];
        }
    }
    text.push_str(rest);
    Cow::Owned(text)
}

/// Returns the text up to and including its first `;`, if that is short enough to be an entity.
fn entity_at_start(text: &str) -> Option<&str> {
    let semicolon = text.bytes().take(MAX_ENTITY_BYTES).position(|byte| byte == b';')?;
    Some(&text[..=semicolon])
}

fn character_of(entity: &str) -> Option<char> {
    match entity {
        "&amp;" => Some('&'),
        "&lt;" => Some('<'),
        "&gt;" => Some('>'),
        "&quot;" => Some('"'),
        "&#32;" => Some(' '),
        _ => control_character_of(entity),
    }
}

/// Decodes an entity such as `&#13;`. The recorder writes these for control characters other than tab, in decimal with
/// no sign and no leading zeros.
fn control_character_of(entity: &str) -> Option<char> {
    let digits = entity.strip_prefix("&#")?.strip_suffix(';')?;
    if digits != "0" && digits.starts_with(['0', '+']) {
        return None;
    }
    let character = char::from(digits.parse::<u8>().ok()?);
    (character.is_control() && character != '\t').then_some(character)
}
