//! Finds the *slots* of a value: the positions in which the id of a record could stand, such as the `12` of
//! `/orders/12`. Whether a slot does hold an id is decided from the two runs' records.

use std::ops::Range;

use regex::regex;

use super::forms::Place;
use crate::model::value::Class;

/// A name that ends in one of these words holds a quantity, and never an id.
const QUANTITIES: [&str; 13] = [
    "amount", "count", "limit", "offset", "page", "price", "qty", "quantity", "size", "total", "v", "version", "year",
];
/// A name that ends in one of these words declares that its value is an id.
const ID_WORDS: [&str; 4] = ["id", "ids", "pk", "uid"];

/// A quotation mark in a script may be escaped.
const QUOTES: [char; 3] = ['"', '\'', '\\'];

pub(in crate::compare) struct Slot<'a> {
    pub(in crate::compare) range: Range<usize>,
    pub(in crate::compare) kind: SlotKind<'a>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::compare) enum SlotKind<'a> {
    /// The value's name says that it is an id, as `data-user-id` and `orderId` do.
    Declared,
    /// The number is where ids are usual: in an address, at the end of an element's id, as a control's value, as the
    /// argument of a call, or after `#`.
    Usual,
    /// The number has this name, which does not say what it is.
    Named(&'a str),
    /// The number stands in a text that a person reads.
    Bare,
}

/// The name under which a whole value stands.
#[derive(Clone, Copy, Default)]
pub(in crate::compare) enum Key<'a> {
    #[default]
    None,
    /// A JSON member, a field of a form, or a `data-` attribute.
    Member(&'a str),
    /// The `value` of a button, an option, a box to tick or a hidden field with this name.
    Control(&'a str),
}

/// Returns the slots of a value, in order.
pub(in crate::compare) fn find<'a>(text: &'a str, place: Place, key: Key<'a>) -> Vec<Slot<'a>> {
    if matches!(place, Place::Class | Place::Style) {
        return Vec::new();
    }
    if let Some(whole) = whole_value(text, key) {
        return vec![whole];
    }
    let mut slots = Vec::new();
    // The digits of a percent escape are no number, so escapes are matched too and passed over.
    let numbers = regex!("%[0-9A-Fa-f]{2}|[0-9]+").find_iter(text);
    for number in numbers.filter(|found| Class::Number.includes(found.as_str())) {
        let range = number.range();
        let [before, after] = [&text[..range.start], &text[range.end..]];
        if let Some(kind) = kind_between(before, after, place) {
            slots.push(Slot { range, kind });
        }
    }
    slots
}

fn whole_value<'a>(text: &'a str, key: Key<'a>) -> Option<Slot<'a>> {
    let (Key::Member(name) | Key::Control(name)) = key else {
        return None;
    };
    // A JSON string has its quotation marks.
    let value = text.trim_matches('"');
    let start = text.len() - text.trim_start_matches('"').len();
    let kind = match (kind_of_named(name)?, key) {
        (SlotKind::Named(_), Key::Control(_)) => SlotKind::Usual,
        (kind, _) => kind,
    };
    // A generated id has digits, and a name that a person gave, such as `dark-theme`, seldom does.
    let is_code = regex!(r"^[A-Za-z0-9_-]{4,64}$").is_match(value) && value.contains(char::is_numeric);
    let range = start..start + value.len();
    (Class::Number.includes(value) || (kind == SlotKind::Declared && is_code)).then_some(Slot { range, kind })
}

/// Classifies a number by the text around it.
fn kind_between<'a>(before: &'a str, after: &str, place: Place) -> Option<SlotKind<'a>> {
    let goes_on = after.starts_with(char::is_alphanumeric) || regex!(r"^[.,:][0-9]").is_match(after);
    let is_in_path = (before.ends_with('/') && !before.ends_with("//")) || before.ends_with("%2F");
    if goes_on {
        return None;
    }
    if place == Place::Shown {
        if before.ends_with('#') {
            return Some(SlotKind::Usual);
        }
        let stands_alone = !before.ends_with(|last: char| last.is_alphanumeric() || ".,:$€£¥".contains(last));
        return stands_alone.then_some(SlotKind::Bare);
    }
    let ends_a_name = before
        .strip_suffix(['-', '_'])
        .is_some_and(|name| name.ends_with(char::is_alphabetic));
    let is_argument =
        before.trim_end_matches(QUOTES).ends_with('(') && after.trim_start_matches(QUOTES).starts_with([')', ',']);
    if is_in_path || ends_a_name || is_argument {
        return Some(SlotKind::Usual);
    }
    let (name, is_parameter) = name_at_end_of(before)?;
    match kind_of_named(name)? {
        // An address refers to a record, and does not declare its id.
        _ if is_parameter => Some(SlotKind::Usual),
        kind => Some(kind),
    }
}

/// Reads the name that a text ends in, as `?order=` and `"order": "` do, and says whether it is a query's parameter.
fn name_at_end_of(text: &str) -> Option<(&str, bool)> {
    let is_in_name = |character: char| character.is_ascii_alphanumeric() || "_-".contains(character);
    // An address within another's query has `%3D` for each `=`, and an escape for the `?` or `&` before the name.
    if let Some(up_to_name) = text.strip_suffix("%3D") {
        let start = up_to_name.trim_end_matches(is_in_name).len();
        return Some((up_to_name.get(start + "3F".len()..)?, true));
    }
    let up_to_sign = text.trim_end_matches(QUOTES).trim_end_matches(' ');
    let up_to_name = up_to_sign
        .strip_suffix(['=', ':'])?
        .trim_end_matches(' ')
        .trim_end_matches(QUOTES);
    let (start, name) = up_to_name.split_at(up_to_name.trim_end_matches(is_in_name).len());
    Some((name, start.ends_with(['?', '&'])))
}

/// Classifies a name by its last word. Returns `None` for a name that cannot hold an id.
fn kind_of_named(name: &str) -> Option<SlotKind<'_>> {
    let words = regex!("[A-Z]?[a-z]+|[A-Z]+").find_iter(name);
    let words = Vec::from_iter(words.map(|word| word.as_str().to_ascii_lowercase()));
    let last_word = words.last().map_or("", String::as_str);
    // A test id is written by a person.
    if QUANTITIES.contains(&last_word) || words.iter().any(|word| word.starts_with("test")) {
        return None;
    }
    Some(if ID_WORDS.contains(&last_word) {
        SlotKind::Declared
    } else {
        SlotKind::Named(name)
    })
}
