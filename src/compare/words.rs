//! Computes a word-level diff of two texts.

use std::time::Instant;

use similar::{Algorithm, DiffTag, capture_diff_slices_deadline};

use super::changes::{State, Words};
use super::quoting::MAX_VALUE_CHARACTERS;
use crate::system::terminal::shortened;

/// How many unchanged characters stay on each side of a change.
const CONTEXT: usize = 40;
/// A longer word is code or a URL, and is split at its punctuation.
const MAX_WORD_BYTES: usize = 40;
/// A diff with more pieces than this is cut off with `…`.
const MAX_STRETCHES: usize = 60;

/// Returns the diff as a sequence of pieces that are the same, removed or added.
pub(super) fn between(old: &str, new: &str, deadline: Instant) -> Vec<Words> {
    let [old, new] = [old, new].map(split);
    let operations = capture_diff_slices_deadline(Algorithm::Myers, &old, &new, Some(deadline));
    let mut stretches = Vec::new();
    let mut removed = String::new();
    let mut added = String::new();
    for (index, operation) in operations.iter().enumerate() {
        let was = old[operation.old_range()].concat();
        let now = new[operation.new_range()].concat();
        let follows_change = index > 0;
        let precedes_change = index + 1 < operations.len();
        // Changed words with only a space between them read best as one phrase.
        let joins_changes = was == " " && follows_change && precedes_change;
        if operation.tag() != DiffTag::Equal || joins_changes {
            removed += &was;
            added += &now;
            continue;
        }
        push_change(&mut stretches, &mut removed, &mut added);
        let head = if follows_change { CONTEXT } else { 0 };
        let tail = if precedes_change { CONTEXT } else { 0 };
        stretches.push(Words {
            state: State::Same,
            text: without_middle(&now, head, tail),
        });
    }
    push_change(&mut stretches, &mut removed, &mut added);
    if stretches.len() > MAX_STRETCHES {
        stretches.truncate(MAX_STRETCHES);
        stretches.push(Words {
            state: State::Same,
            text: "…".into(),
        });
    }
    stretches
}

/// Moves the removed and the added text, if there is any, to the stretches.
fn push_change(stretches: &mut Vec<Words>, removed: &mut String, added: &mut String) {
    for (state, text) in [(State::Removed, removed), (State::Added, added)] {
        if !text.is_empty() {
            let text = shortened(&std::mem::take(text), MAX_VALUE_CHARACTERS);
            stretches.push(Words { state, text });
        }
    }
}

/// The first `head` and the last `tail` characters, with `…` between them. A text that would lose little stays whole.
fn without_middle(text: &str, head: usize, tail: usize) -> String {
    let length = text.chars().count();
    if length <= head + tail + CONTEXT / 2 {
        return text.to_owned();
    }
    let start = text.chars().take(head);
    let end = text.chars().skip(length - tail);
    start.chain(['…']).chain(end).collect()
}

/// The words of a text and the separators between them, which together make up the whole text.
fn split(text: &str) -> Vec<&str> {
    let is_punctuation = |character: char| !character.is_alphanumeric() && !"_-.".contains(character);
    let mut pieces = Vec::new();
    for word in split_keeping(text, char::is_whitespace) {
        if word.len() > MAX_WORD_BYTES {
            pieces.extend(split_keeping(word, is_punctuation));
        } else {
            pieces.push(word);
        }
    }
    pieces
}

/// The pieces between separators, and each separator as a piece of its own.
fn split_keeping(text: &str, is_separator: impl Fn(char) -> bool + Copy) -> impl Iterator<Item = &str> {
    let pieces = text.split_inclusive(is_separator).flat_map(move |piece| {
        let word = piece.strip_suffix(is_separator).unwrap_or(piece);
        [word, &piece[word.len()..]]
    });
    pieces.filter(|piece| !piece.is_empty())
}
