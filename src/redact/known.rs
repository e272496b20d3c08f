//! The secrets known by value, each with its number, in each spelling that a page may give them.
//!
//! They are kept as hashes and found by their first bytes, so none is ever forgotten, and neither learning one nor
//! searching for them costs more when there are many.

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, RandomState};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, PoisonError, RwLock};

use base64::Engine;
use base64::prelude::{BASE64_STANDARD_NO_PAD, BASE64_URL_SAFE_NO_PAD};
use memchr::memmem;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::edits::Edit;
use super::values::{is_mixed, is_word};
use crate::locked::Locked;
use crate::run::{holds_marker, numbered_marker};

/// Shorter values would match ordinary text, unless the user has named them.
const MIN_BYTES: usize = 8;
const MIN_NAMED_BYTES: usize = 4;
const MAX_BYTES: usize = 8192;
/// A search lets go of the index this often, so that nothing waits long to learn.
const STRETCH_BYTES: usize = 64 << 10;
const SIEVE_BITS: u32 = 22;

/// What `encodeURIComponent` escapes.
const COMPONENT: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'_')
    .remove(b'.')
    .remove(b'!')
    .remove(b'~')
    .remove(b'*')
    .remove(b'\'')
    .remove(b'(')
    .remove(b')');

#[derive(Default)]
pub(super) struct Known {
    hasher: RandomState,
    /// By the hash of each value. They go in order of coming, which says nothing of the value.
    numbers: Mutex<HashMap<u64, u64>>,
    first_number: u64,
    index: RwLock<Index>,
    /// How many spellings have been learnt.
    count: AtomicU64,
    typed: Mutex<Typed>,
}

type Start = [u8; MIN_BYTES];

#[derive(Default)]
struct Index {
    /// A bit for each start, which rules out nearly every place in a text.
    sieve: Vec<u64>,
    lengths: HashMap<Start, Vec<usize>>,
    /// The hash of each spelling's start, length and end.
    outlines: HashSet<u64>,
    /// From each spelling's hash to its secret's number.
    spellings: HashMap<u64, u64>,
    short: Vec<(String, u64)>,
}

#[derive(Default)]
struct Typed {
    /// What the last secret field held, and whether that is known from nowhere else.
    last: Option<(String, bool)>,
    /// The secrets that are ordinary words.
    words: HashSet<String>,
}

impl Known {
    pub(super) fn numbered_from(first_number: u64) -> Self {
        Self { first_number, ..Self::default() }
    }

    pub(super) fn count(&self) -> u64 {
        self.count.load(Ordering::Relaxed)
    }

    pub(super) fn has_ordinary_word(&self) -> bool {
        !self.typed.locked().words.is_empty()
    }

    /// Gives the marker of a value that was found in a secret's place, and learns it if it is distinctive.
    pub(super) fn found(&self, value: &str) -> String {
        let is_distinctive = is_mixed(value) || value.len() >= 20 && !value.contains(' ') || is_card_like(value);
        if is_distinctive && value.len() >= MIN_BYTES {
            self.index(value);
        }
        self.marker(value)
    }

    pub(super) fn marker(&self, value: &str) -> String {
        numbered_marker(self.number(value))
    }

    /// For a value that the user has named.
    pub(super) fn keep(&self, secret: &str) {
        if secret.len() >= MIN_NAMED_BYTES {
            self.keep_unless_word(secret);
        }
    }

    /// For a password, whatever it looks like. Returns whether it is new.
    pub(super) fn keep_password(&self, password: &str) -> bool {
        password.len() >= MIN_NAMED_BYTES
            && (password.len() >= MIN_BYTES || is_word(password))
            && self.keep_unless_word(password)
    }

    /// Half of `password123` is no secret, so what a field holds replaces what it held a keystroke ago.
    pub(super) fn keep_typed(&self, password: &str) {
        let last = self.typed.locked().last.take_if(|(last, _)| last != password);
        let mut before_last_key = password.chars();
        before_last_key.next_back();
        if let Some((half, _)) = last.filter(|(last, is_new)| *is_new && last == before_last_key.as_str()) {
            self.typed.locked().words.remove(&half);
            let mut index = self.index.write().unwrap_or_else(PoisonError::into_inner);
            for spelling in spellings(&half) {
                index.spellings.remove(&self.hasher.hash_one(spelling.as_bytes()));
            }
        }
        let is_new = self.keep_password(password);
        self.typed.locked().last.get_or_insert((password.into(), is_new));
    }

    pub(super) fn find(&self, text: &[u8]) -> Vec<Edit> {
        let (mut found, mut at) = (Vec::new(), 0);
        let edit =
            |start: usize, length: usize, number| Edit { range: start..start + length, with: numbered_marker(number) };
        let read = || self.index.read().unwrap_or_else(PoisonError::into_inner);
        if self.count() == 0 {
            return found;
        }
        let short = read().short.clone();
        for (secret, number) in short {
            found.extend(memmem::find_iter(text, &secret).map(|start| edit(start, secret.len(), number)));
        }
        while at + MIN_BYTES <= text.len() {
            let (index, pause) = (read(), at + STRETCH_BYTES);
            while let Some(start) = text[at..].first_chunk().filter(|_| at < pause) {
                let (word, bit) = sieve_place(start);
                let is_likely = index.sieve.get(word).is_some_and(|bits| bits & bit != 0);
                let longest = is_likely.then(|| self.longest_at(&index, start, &text[at..])).flatten();
                found.extend(longest.map(|(length, number)| edit(at, length, number)));
                at += longest.map_or(1, |(length, _)| length);
            }
        }
        found
    }

    fn longest_at(&self, index: &Index, start: &Start, rest: &[u8]) -> Option<(usize, u64)> {
        let candidates = index.lengths.get(start)?.iter().rev().filter_map(|length| rest.get(..*length));
        let mut likely = candidates.filter(|candidate| index.outlines.contains(&self.outline(candidate)));
        likely.find_map(|candidate| Some((candidate.len(), *index.spellings.get(&self.hasher.hash_one(candidate))?)))
    }

    fn keep_unless_word(&self, secret: &str) -> bool {
        if is_word(secret) { self.typed.locked().words.insert(secret.into()) } else { self.index(secret) }
    }

    /// Returns whether it is new.
    fn index(&self, secret: &str) -> bool {
        let is_known = || {
            let index = self.index.read().unwrap_or_else(PoisonError::into_inner);
            index.spellings.contains_key(&self.hasher.hash_one(secret.as_bytes()))
        };
        if secret.len() > MAX_BYTES || holds_marker(secret.as_bytes()) || is_known() {
            return false;
        }
        let (number, spellings) = (self.number(secret), spellings(secret));
        let mut index = self.index.write().unwrap_or_else(PoisonError::into_inner);
        index.sieve.resize(1 << (SIEVE_BITS - 6), 0);
        for spelling in spellings {
            let bytes = spelling.as_bytes();
            index.spellings.insert(self.hasher.hash_one(bytes), number);
            self.count.fetch_add(1, Ordering::Relaxed);
            let Some(start) = bytes.first_chunk() else {
                index.short.push((spelling, number));
                continue;
            };
            let (word, bit) = sieve_place(start);
            index.sieve[word] |= bit;
            index.outlines.insert(self.outline(bytes));
            let lengths = index.lengths.entry(*start).or_default();
            if let Err(place) = lengths.binary_search(&bytes.len()) {
                lengths.insert(place, bytes.len());
            }
        }
        true
    }

    fn number(&self, value: &str) -> u64 {
        let (hash, mut numbers) = (self.hasher.hash_one(value), self.numbers.locked());
        let next = self.first_number + numbers.len() as u64 + 1;
        *numbers.entry(hash).or_insert(next)
    }

    fn outline(&self, spelling: &[u8]) -> u64 {
        self.hasher.hash_one((spelling.first_chunk::<MIN_BYTES>(), spelling.len(), spelling.last_chunk::<MIN_BYTES>()))
    }
}

fn is_card_like(value: &str) -> bool {
    value.bytes().filter(u8::is_ascii_digit).count() >= 15
}

fn sieve_place(start: &Start) -> (usize, u64) {
    let hash = u64::from_le_bytes(*start).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - SIEVE_BITS);
    ((hash >> 6) as usize, 1 << (hash & 63))
}

/// For where nothing is parsed, as in a script. Elsewhere escapes are undone first.
fn spellings(secret: &str) -> Vec<String> {
    let quoted = serde_json::Value::from(secret).to_string();
    let mut all = vec![
        secret.to_owned(),
        utf8_percent_encode(secret, COMPONENT).to_string(),
        url::form_urlencoded::byte_serialize(secret.as_bytes()).collect(),
        quoted[1..quoted.len() - 1].to_owned(),
        html_escape::encode_text(secret).into_owned(),
        html_escape::encode_double_quoted_attribute(secret).into_owned(),
        BASE64_STANDARD_NO_PAD.encode(secret),
        BASE64_URL_SAFE_NO_PAD.encode(secret),
    ];
    all.sort();
    all.dedup();
    all
}
