//! Remembers secret values, so that they can be removed wherever they appear. Remembering one is called learning it.
//! Each value is replaced by a numbered marker such as `REDACTED_3`, and equal values get the same number.
//!
//! A secret is never forgotten, except for the prefix of a password that was still being typed.

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, RandomState};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use super::edits::Edit;
use super::lessons::{Lesson, Lessons};
use super::shapes::MIN_CARD_DIGITS;
use super::spellings::{LONG_BYTES, Reach, Spellings};
use super::values::{is_common_word, is_mixed, is_word};
use crate::model::run::{contains_marker, numbered_marker};
use crate::system::locked::Locked;

/// A shorter value is never learnt, since it would be found everywhere.
const MIN_BYTES: usize = 4;
const MAX_BYTES: usize = 8192;
/// A value this long with no spaces is distinctive, even if it does not mix letters and digits.
const LONG_TOKEN_BYTES: usize = 20;
/// A search releases its read lock after each chunk of this many bytes, so that learning a secret never waits long.
const SEARCH_CHUNK_BYTES: usize = 64 << 10;

/// The secrets that have been learnt so far. It can be shared between threads.
#[derive(Default)]
pub(super) struct Known {
    /// Logs what is learnt, for the second pass over the files that were written earlier.
    pub(super) lessons: Lessons,
    hasher: RandomState,
    /// The number of each value's marker, by the value's hash. Numbers follow the order of first use, so they say
    /// nothing of the value.
    numbers: Mutex<HashMap<u64, u64>>,
    /// The markers' numbers begin after this one.
    first_number: u64,
    /// The search index of the secrets, in their plain and escaped forms.
    spellings: RwLock<Spellings>,
    /// How many secrets have been learnt.
    count: AtomicU64,
    /// The latest value of the field being typed in, unless that value was already a known secret.
    unfinished: Mutex<Option<String>>,
    /// The passwords that are ordinary words, such as `admin`. The app may use those words too, so they are redacted
    /// only where they are typed or sent as a password.
    ordinary_words: Mutex<HashSet<String>>,
}

/// How sure we are that typed text is a secret.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Typed {
    /// A password or a code, or anything that a person typed while they had control of the browser.
    Secret,
    /// Possibly ordinary data: it was only typed in a masked part of the page, or the page itself displays that word.
    Doubtful,
}

impl Known {
    pub(super) fn numbered_from(first_number: u64) -> Self {
        Self {
            first_number,
            ..Self::default()
        }
    }

    pub(super) fn count(&self) -> u64 {
        self.count.load(Ordering::Relaxed)
    }

    pub(super) fn has_ordinary_word(&self) -> bool {
        !self.ordinary_words.locked().is_empty()
    }

    /// Returns the marker for a value that is being redacted, and learns the value if it is distinctive.
    pub(super) fn learn_and_mark(&self, value: &str) -> String {
        self.learn_if_distinctive(value);
        self.marker(value)
    }

    /// Learns a value only if it is unlikely to appear in ordinary text by chance.
    pub(super) fn learn_if_distinctive(&self, value: &str) {
        let is_long_token = value.len() >= LONG_TOKEN_BYTES && !value.contains(' ');
        let is_distinctive = is_mixed(value) || is_long_token || is_card_like(value);
        if is_distinctive && value.len() >= LONG_BYTES {
            self.insert_secret(value, Reach::Anywhere);
        }
    }

    /// Returns the numbered marker for a value, without learning the value.
    pub(super) fn marker(&self, value: &str) -> String {
        self.marker_of_hash(self.hasher.hash_one(value))
    }

    /// Learns a value that the user has named as a secret.
    pub(super) fn learn_named(&self, secret: &str) {
        if is_word(secret) {
            self.learn_secret(secret);
        } else {
            self.insert_secret(secret, Reach::Anywhere);
        }
    }

    /// Learns a value that is surely a secret, however short or plain it is. Returns whether it is new.
    pub(super) fn learn_secret(&self, secret: &str) -> bool {
        if is_common_word(secret) {
            return self.note_ordinary_word(secret);
        }
        let could_be_part_of_a_word = secret.len() < LONG_BYTES || is_word(secret);
        let reach = if could_be_part_of_a_word {
            Reach::WholeWord
        } else {
            Reach::Anywhere
        };
        self.insert_secret(secret, reach)
    }

    /// Learns the value of a secret environment variable, unless it is a common word, and so probably a placeholder.
    pub(super) fn learn_variable(&self, value: &str) {
        if !is_common_word(value) {
            self.learn_secret(value);
        }
    }

    /// Learns a probable password, unless it is short or could be an ordinary word. Returns whether it is new.
    pub(super) fn learn_password(&self, password: &str) -> bool {
        if is_word(password) {
            return self.note_ordinary_word(password);
        }
        password.len() >= LONG_BYTES && self.insert_secret(password, Reach::Anywhere)
    }

    /// Learns a field's value as it is typed. A value that extends the previous one replaces it, so that typing
    /// `password123` does not make `pass` a secret.
    pub(super) fn learn_typed(&self, value: &str, typed: Typed) {
        let mut unfinished = self.unfinished.locked();
        if unfinished.as_deref() == Some(value) {
            return;
        }
        if let Some(prefix) = unfinished.take()
            && extends(value, &prefix)
        {
            self.forget(&prefix);
        }
        let is_new = match typed {
            Typed::Secret => self.learn_secret(value),
            Typed::Doubtful => self.learn_password(value),
        };
        *unfinished = is_new.then(|| value.to_owned());
    }

    /// Marks the last typed value as complete, so that it stays a secret even if a later value extends it.
    pub(super) fn end_typing(&self) {
        *self.unfinished.locked() = None;
    }

    /// Replays one entry from another process's log of secrets.
    pub(super) fn apply_lesson(&self, lesson: Lesson) {
        match lesson {
            Lesson::Learnt(secret, reach) => {
                self.insert_secret(&secret, reach);
            }
            Lesson::Forgotten(prefix) => self.forget(&prefix),
        }
    }

    /// Returns an edit for each known secret in `text`.
    pub(super) fn find(&self, text: &[u8]) -> Vec<Edit> {
        self.find_where(text, |_| true)
    }

    /// Returns the length of each secret that `text` begins with, whatever follows it.
    pub(super) fn lengths_at_start_of(&self, text: &[u8]) -> Vec<usize> {
        self.read().lengths_at_start_of(text)
    }

    /// Like [`Self::find`], for a script, a style sheet or an image. It skips short numbers and ordinary words, which
    /// such a file may contain by chance.
    pub(super) fn find_in_asset(&self, asset: &[u8]) -> Vec<Edit> {
        self.find_where(asset, |found| {
            let is_all_digits_or_all_letters =
                found.iter().all(u8::is_ascii_digit) || found.iter().all(u8::is_ascii_alphabetic);
            let is_long_non_word = found.len() >= LONG_BYTES && !str::from_utf8(found).is_ok_and(is_word);
            !is_all_digits_or_all_letters || is_long_non_word
        })
    }

    fn find_where(&self, text: &[u8], is_wanted: impl Fn(&[u8]) -> bool) -> Vec<Edit> {
        let mut edits = Vec::new();
        if self.count() == 0 {
            return edits;
        }
        for start in (0..text.len()).step_by(SEARCH_CHUNK_BYTES) {
            let found = self
                .read()
                .starting_in(text, start..text.len().min(start + SEARCH_CHUNK_BYTES));
            for (range, secret) in found {
                if is_wanted(&text[range.clone()]) {
                    edits.push(Edit {
                        range,
                        with: self.marker_of_hash(secret),
                    });
                }
            }
        }
        edits
    }

    /// Notes a password that is too common a word to be removed everywhere. Returns whether it is new.
    fn note_ordinary_word(&self, word: &str) -> bool {
        word.len() >= MIN_BYTES && !self.read().has(word) && self.ordinary_words.locked().insert(word.into())
    }

    /// Learns a secret, and returns whether it is new.
    fn insert_secret(&self, secret: &str, reach: Reach) -> bool {
        let is_learnable = (MIN_BYTES..=MAX_BYTES).contains(&secret.len()) && secret.contains(char::is_alphanumeric);
        if !is_learnable || contains_marker(secret.as_bytes()) || self.read().has(secret) {
            return false;
        }
        self.write().add(secret, self.hasher.hash_one(secret), reach);
        self.count.fetch_add(1, Ordering::Relaxed);
        self.lessons.note(&Lesson::Learnt(secret.into(), reach));
        true
    }

    fn forget(&self, prefix: &str) {
        self.ordinary_words.locked().remove(prefix);
        self.write().remove(prefix);
        self.lessons.note(&Lesson::Forgotten(prefix.into()));
    }

    fn marker_of_hash(&self, hash: u64) -> String {
        let mut numbers = self.numbers.locked();
        let next = self.first_number + numbers.len() as u64 + 1;
        numbered_marker(*numbers.entry(hash).or_insert(next))
    }

    fn read(&self) -> RwLockReadGuard<'_, Spellings> {
        self.spellings.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn write(&self) -> RwLockWriteGuard<'_, Spellings> {
        self.spellings.write().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Whether the value has enough digits to be a payment card's number.
fn is_card_like(value: &str) -> bool {
    value.bytes().filter(u8::is_ascii_digit).count() >= MIN_CARD_DIGITS
}

/// Whether `value` starts with `prefix`, ignoring the spaces and dashes that a field may insert as a number is typed.
fn extends(value: &str, prefix: &str) -> bool {
    let bare = |text: &str| text.replace([' ', '-'], "");
    bare(value).starts_with(&bare(prefix))
}
