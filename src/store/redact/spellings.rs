//! Finds known secrets in a text, in any of their spellings: plain, percent-encoded, JSON- or HTML-escaped, or base64.
//!
//! Spellings are indexed by their first bytes, so adding one and searching stay fast however many there are.

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, RandomState};
use std::ops::Range;

use base64::Engine;
use base64::prelude::{BASE64_STANDARD_NO_PAD, BASE64_URL_SAFE_NO_PAD};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::{Deserialize, Serialize};

/// A shorter value could appear in ordinary text by chance.
pub(super) const LONG_BYTES: usize = 8;
/// No spelling is shorter than this.
const SHORT_BYTES: usize = 4;
/// The bitmap in a [`PrefixIndex`] has 2^22 bits, which is 512 KiB.
const BITMAP_INDEX_BITS: u32 = 22;

/// `encodeURIComponent` escapes these bytes.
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

/// Where a secret is removed.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) enum Reach {
    /// It is removed wherever its bytes appear.
    Anywhere,
    /// It is removed only where it is not part of a longer word or number.
    WholeWord,
}

/// An index of every spelling of every known secret.
#[derive(Default)]
pub(super) struct Spellings {
    hasher: RandomState,
    /// The id and the reach of each spelling's secret, by the spelling's hash.
    secrets: HashMap<u64, (u64, Reach)>,
    /// A hash of each spelling's first bytes, length and last bytes. It rejects most candidates without hashing them
    /// whole.
    fingerprints: HashSet<u64>,
    /// The spellings of at least `LONG_BYTES` bytes. `short` has the others.
    long: PrefixIndex<LONG_BYTES>,
    short: PrefixIndex<SHORT_BYTES>,
}

/// Maps a prefix of `BYTES` bytes to the lengths of the spellings that start with it.
#[derive(Default)]
struct PrefixIndex<const BYTES: usize> {
    /// A Bloom filter with one hash function. It rules out nearly every position in a text without a map lookup.
    bitmap: Vec<u64>,
    /// Each list is sorted.
    lengths: HashMap<[u8; BYTES], Vec<usize>>,
}

impl Spellings {
    pub(super) fn has(&self, secret: &str) -> bool {
        self.secrets.contains_key(&self.hasher.hash_one(secret.as_bytes()))
    }

    /// Indexes every spelling of `secret`. A search reports each of them as `id`.
    pub(super) fn add(&mut self, secret: &str, id: u64, reach: Reach) {
        for spelling in spellings_of(secret) {
            let bytes = spelling.as_bytes();
            self.secrets.insert(self.hasher.hash_one(bytes), (id, reach));
            self.fingerprints.insert(self.fingerprint(bytes));
            if bytes.len() >= LONG_BYTES {
                self.long.add(bytes);
            } else {
                self.short.add(bytes);
            }
        }
    }

    pub(super) fn remove(&mut self, secret: &str) {
        for spelling in spellings_of(secret) {
            self.secrets.remove(&self.hasher.hash_one(spelling.as_bytes()));
        }
    }

    /// Finds the secrets that begin within `chunk`, and returns the range and the id of each.
    pub(super) fn starting_in(&self, text: &[u8], chunk: Range<usize>) -> Vec<(Range<usize>, u64)> {
        let mut found = Vec::new();
        self.search(&self.long, text, chunk.clone(), &mut found);
        self.search(&self.short, text, chunk, &mut found);
        found
    }

    /// Returns the length of each secret that `text` begins with, whatever follows it.
    pub(super) fn lengths_at_start_of(&self, text: &[u8]) -> Vec<usize> {
        let candidates = self.long.lengths_at(text).iter().chain(self.short.lengths_at(text));
        let is_secret = |length: &usize| {
            text.get(..*length)
                .is_some_and(|start| self.secret_at(start, 0..*length).is_some())
        };
        candidates.copied().filter(is_secret).collect()
    }

    /// Adds the longest secret at each position in `chunk` to `found`, skipping past each match.
    fn search<const BYTES: usize>(
        &self,
        index: &PrefixIndex<BYTES>,
        text: &[u8],
        chunk: Range<usize>,
        found: &mut Vec<(Range<usize>, u64)>,
    ) {
        if index.lengths.is_empty() {
            return;
        }
        let mut at = chunk.start;
        while at < chunk.end {
            let lengths = index.lengths_at(&text[at..]);
            let longest = lengths
                .iter()
                .rev()
                .find_map(|length| Some((*length, self.secret_at(text, at..at + length)?)));
            match longest {
                Some((length, id)) => {
                    found.push((at..at + length, id));
                    at += length;
                }
                None => at += 1,
            }
        }
    }

    /// Returns the id of the secret that is spelt exactly by this range of `text`.
    fn secret_at(&self, text: &[u8], range: Range<usize>) -> Option<u64> {
        let candidate = text.get(range.clone())?;
        if !self.fingerprints.contains(&self.fingerprint(candidate)) {
            return None;
        }
        let (id, reach) = self.secrets.get(&self.hasher.hash_one(candidate))?;
        (*reach == Reach::Anywhere || is_whole_word(text, range)).then_some(*id)
    }

    fn fingerprint(&self, spelling: &[u8]) -> u64 {
        let start = spelling.first_chunk::<LONG_BYTES>();
        let end = spelling.last_chunk::<LONG_BYTES>();
        self.hasher.hash_one((start, spelling.len(), end))
    }
}

impl<const BYTES: usize> PrefixIndex<BYTES> {
    fn add(&mut self, spelling: &[u8]) {
        let Some(start) = spelling.first_chunk() else { return };
        // Allocates the bitmap on first use. Each word has 2^6 bits.
        self.bitmap.resize(1 << (BITMAP_INDEX_BITS - 6), 0);
        let (word, bit) = Self::bitmap_position(start);
        self.bitmap[word] |= bit;
        let lengths = self.lengths.entry(*start).or_default();
        if let Err(place) = lengths.binary_search(&spelling.len()) {
            lengths.insert(place, spelling.len());
        }
    }

    /// Returns the lengths of the spellings that have the same prefix as `text`, shortest first.
    fn lengths_at(&self, text: &[u8]) -> &[usize] {
        let Some(start) = text.first_chunk() else { return &[] };
        let (word, bit) = Self::bitmap_position(start);
        if self.bitmap.get(word).is_none_or(|bits| bits & bit == 0) {
            return &[];
        }
        self.lengths.get(start).map_or(&[], Vec::as_slice)
    }

    /// Returns the index of a prefix's word in the bitmap, and the mask of its bit there. It uses Fibonacci hashing.
    fn bitmap_position(start: &[u8; BYTES]) -> (usize, u64) {
        let mut padded = [0; 8];
        padded[..BYTES].copy_from_slice(start);
        let hash = u64::from_le_bytes(padded).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - BITMAP_INDEX_BITS);
        ((hash >> 6) as usize, 1 << (hash & 63))
    }
}

/// Whether the text in `range` is not part of a longer word or number.
fn is_whole_word(text: &[u8], range: Range<usize>) -> bool {
    let before = &text[..range.start];
    let after = &text[range.end..];
    let word = &text[range];
    let is_in_word = |byte: Option<&u8>| byte.is_some_and(|byte| byte.is_ascii_alphanumeric() || *byte == b'_');
    // The last character of `%20` or `\n` is not a part of the word that follows.
    let follows_escape = matches!(before, [.., b'%', b'0'..=b'3', _] | [.., b'\\', b'n' | b'r' | b't']);
    let continues_a_word = is_in_word(word.first()) && is_in_word(before.last()) && !follows_escape;
    let is_continued = is_in_word(word.last()) && is_in_word(after.first());
    if continues_a_word || is_continued {
        return false;
    }
    // Digits may also be a piece of a price, a date or a colour.
    let is_piece = matches!(before, [.., b'0'..=b'9', b'.' | b'-'] | [.., b'#'])
        || matches!(after, [b'.' | b'-', b'0'..=b'9', ..]);
    !(is_piece && word.iter().all(u8::is_ascii_digit))
}

/// Lists the ways in which a secret may be escaped. They matter where nothing is parsed, as in a script, since
/// elsewhere escapes are undone before the search.
fn spellings_of(secret: &str) -> Vec<String> {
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
    // A number that was typed in groups is often sent without its spaces.
    let ungrouped = secret.replace([' ', '-'], "");
    if ungrouped.len() >= SHORT_BYTES && ungrouped.bytes().all(|byte| byte.is_ascii_digit()) {
        all.push(ungrouped);
    }
    all.sort();
    all.dedup();
    all
}
