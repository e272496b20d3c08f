//! Judges whether two values, one from each run, were made at random and not edited by a person.
//!
//! A false positive hides a real change, so only values that clearly look random count here.

use crate::model::value::{self, Class};

const HASH_CLASSES: [Class; 2] = [Class::HexDigest, Class::Hash];
/// Two values from one generator differ in length by no more than this.
const MAX_LENGTH_DIFFERENCE: usize = 2;
/// A MongoDB ObjectId has this many hexadecimal digits.
const OBJECT_ID_LENGTH: usize = 24;

/// Whether some part of `text`, between dashes and underscores, is a hash such as `3f2a9c` or `BxK3a9Z`.
pub(super) fn has_hash(text: &str) -> bool {
    text.split(['-', '_']).any(|part| value::is_any(part, &HASH_CLASSES))
}

/// Whether two long tokens were generated separately. After an edit by a person, they would still be mostly equal.
pub(super) fn are_unrelated_tokens(old: &str, new: &str) -> bool {
    // An ObjectId starts with a time and a machine, so two of them have much in common.
    if is_object_id(old) && is_object_id(new) {
        return true;
    }
    let common_start = count_equal(old.bytes(), new.bytes());
    let common_end = count_equal(old.bytes().rev(), new.bytes().rev());
    let differs_in_a_hash = |text: &str| {
        let middle = text.get(common_start..text.len() - common_end);
        middle.is_some_and(|middle| middle.len() >= 8 && has_hash(middle))
    };
    have_similar_lengths(old, new) && (differs_in_a_hash(old) || differs_in_a_hash(new))
}

/// Whether two short ids were generated separately, and at random.
pub(super) fn are_unrelated_ids(old: &str, new: &str) -> bool {
    let looks_random = |id: &str| has_hash(id) || id.bytes().filter(u8::is_ascii_digit).count() >= 7;
    let differences = old.bytes().zip(new.bytes()).filter(|(old, new)| old != new).count();
    have_similar_lengths(old, new) && differences >= 4 && (looks_random(old) || looks_random(new))
}

fn is_object_id(text: &str) -> bool {
    text.len() == OBJECT_ID_LENGTH && Class::HexDigest.includes(text)
}

fn have_similar_lengths(old: &str, new: &str) -> bool {
    old.len().abs_diff(new.len()) <= MAX_LENGTH_DIFFERENCE
}

/// Counts the bytes that are equal before the first difference.
fn count_equal(old: impl Iterator<Item = u8>, new: impl Iterator<Item = u8>) -> usize {
    old.zip(new).take_while(|(old, new)| old == new).count()
}
