//! Picks out the words that differ between two texts.

use std::time::Instant;

use similar::{Algorithm, DiffTag, capture_diff_slices_deadline};

use super::comparison::{State, Words};
use super::tree::MAX_SHOWN_CHARACTERS;
use crate::terminal::shortened;

/// How many unchanged characters stay on each side of a change.
const CONTEXT: usize = 40;
/// A longer word is code or a URL, and is split at its punctuation.
const MAX_WORD_BYTES: usize = 40;
const MAX_STRETCHES: usize = 60;

pub(super) fn between(old: &str, new: &str, deadline: Instant) -> Vec<Words> {
    let (old, new) = (split(old), split(new));
    let operations = capture_diff_slices_deadline(Algorithm::Myers, &old, &new, Some(deadline));
    let (mut stretches, mut removed, mut added) = (Vec::new(), String::new(), String::new());
    for (place, operation) in operations.iter().enumerate() {
        let (tag, old_range, new_range) = operation.as_tag_tuple();
        let (was, now) = (old[old_range].concat(), new[new_range].concat());
        let (is_first, is_last) = (place == 0, place + 1 == operations.len());
        // Changed words with only a space between them read best as one phrase.
        if tag != DiffTag::Equal || was == " " && !is_first && !is_last {
            removed += &was;
            added += &now;
            continue;
        }
        push_change(&mut stretches, &mut removed, &mut added);
        stretches.push(Words { state: State::Same, text: context(&now, is_first, is_last) });
    }
    push_change(&mut stretches, &mut removed, &mut added);
    if stretches.len() > MAX_STRETCHES {
        stretches.truncate(MAX_STRETCHES);
        stretches.push(Words { state: State::Same, text: "…".into() });
    }
    stretches
}

fn push_change(stretches: &mut Vec<Words>, removed: &mut String, added: &mut String) {
    for (state, text) in [(State::Removed, removed), (State::Added, added)] {
        if !text.is_empty() {
            stretches.push(Words { state, text: shortened(&std::mem::take(text), MAX_SHOWN_CHARACTERS) });
        }
    }
}

/// An unchanged stretch, less what is far from any change.
fn context(text: &str, is_first: bool, is_last: bool) -> String {
    let (head, tail) = (if is_first { 0 } else { CONTEXT }, if is_last { 0 } else { CONTEXT });
    let length = text.chars().count();
    if length <= head + tail + CONTEXT / 2 {
        return text.to_owned();
    }
    text.chars().take(head).chain(['…']).chain(text.chars().skip(length - tail)).collect()
}

fn split(text: &str) -> Vec<&str> {
    let words = apart(text, char::is_whitespace);
    let is_punctuation = |character: char| !character.is_alphanumeric() && !"_-.".contains(character);
    words.flat_map(|word| apart(word, move |it| word.len() > MAX_WORD_BYTES && is_punctuation(it))).collect()
}

/// The pieces between separators, and each separator as a piece of its own.
fn apart(text: &str, is_separator: impl Fn(char) -> bool + Copy) -> impl Iterator<Item = &str> {
    let pieces = text.split_inclusive(is_separator).flat_map(move |piece| {
        <[&str; 2]>::from(piece.split_at(piece.strip_suffix(is_separator).unwrap_or(piece).len()))
    });
    pieces.filter(|piece| !piece.is_empty())
}
