//! Judges whether a change is like those between two runs of one commit. Only the words that varied there may differ,
//! and only by their like: a number by a number, and a word by a word.

use std::collections::HashSet;

use regex::regex;
use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::changes::ChangeKind;
use super::identity::{Values, What};

/// A varying run of words may be this many times as long as the longest that was seen, as random sentences are.
const MAX_GROWTH: usize = 3;

/// How one spot differed between two runs of one commit.
pub(super) enum Variation {
    /// Some words of a text varied, and the rest stayed.
    Words(Vec<Stretch>),
    /// The difference has no words, as a size has none.
    Whole,
}

pub(super) enum Stretch {
    Fixed(String),
    Varying {
        kinds: HashSet<TokenKind>,
        min_tokens: usize,
        max_tokens: usize,
    },
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum TokenKind {
    Number,
    Word,
    /// Letters and digits together, as in an id.
    Code,
    /// Punctuation or a symbol, which is like only itself.
    Sign(String),
}

impl Variation {
    pub(super) fn of(what: &What) -> Self {
        let Some(texts) = texts_of(what) else {
            return Self::Whole;
        };
        let [first, second] = texts.map(tokens);
        let mut stretches = Vec::new();
        for operation in capture_diff_slices(Algorithm::Myers, &first, &second) {
            let was = &first[operation.old_range()];
            let now = &second[operation.new_range()];
            if operation.tag() == DiffTag::Equal {
                stretches.extend(was.iter().map(|token| Stretch::Fixed((*token).to_owned())));
                continue;
            }
            let mut kinds = HashSet::from_iter(was.iter().chain(now).map(|token| TokenKind::of(token)));
            // A random code can happen to have only digits or only letters.
            if kinds.contains(&TokenKind::Code) {
                kinds.extend([TokenKind::Number, TokenKind::Word]);
            }
            let longest = was.len().max(now.len());
            let max_tokens = if longest == 1 { 1 } else { longest * MAX_GROWTH };
            let min_tokens = was.len().min(now.len()).min(1);
            stretches.push(Stretch::Varying {
                kinds,
                min_tokens,
                max_tokens,
            });
        }
        Self::Words(stretches)
    }
}

/// Whether these variations of a spot account for a change to it.
pub(super) fn explain(variations: &[Variation], what: &What) -> bool {
    variations.iter().any(|variation| match (variation, texts_of(what)) {
        (Variation::Whole, None) => true,
        (Variation::Words(stretches), Some(texts)) => texts.iter().all(|text| fits(stretches, &tokens(text))),
        _ => false,
    })
}

/// The old and the new text, if the change is from one text to another.
fn texts_of(what: &What) -> Option<[&str; 2]> {
    let (What::Page {
        kind: ChangeKind::Text | ChangeKind::Attribute,
        values,
        ..
    }
    | What::Body { values, .. }) = what
    else {
        return None;
    };
    let Values { from, to } = values;
    Some([from.as_deref()?, to.as_deref()?])
}

/// Whether the tokens have all the fixed stretches in order, with only tokens of the varying kinds between them.
fn fits(stretches: &[Stretch], tokens: &[&str]) -> bool {
    // These are the positions in `tokens` at which the stretches so far can end.
    let mut ends = HashSet::from([0]);
    for stretch in stretches {
        let mut next_ends = HashSet::new();
        for start in ends {
            let rest = &tokens[start..];
            match stretch {
                Stretch::Fixed(token) if rest.first() == Some(&token.as_str()) => {
                    next_ends.insert(start + 1);
                }
                Stretch::Fixed(_) => {}
                Stretch::Varying {
                    kinds,
                    min_tokens,
                    max_tokens,
                } => {
                    let alike = rest
                        .iter()
                        .take(*max_tokens)
                        .take_while(|token| kinds.contains(&TokenKind::of(token)));
                    next_ends.extend(start + min_tokens..=start + alike.count());
                }
            }
        }
        ends = next_ends;
    }
    ends.contains(&tokens.len())
}

/// Splits a text into numbers, words and signs. White space is dropped.
fn tokens(text: &str) -> Vec<&str> {
    let found = regex!(r"\d+(?:[.,]\d+)+\b|[\p{Alphabetic}\d]+|\S").find_iter(text);
    found.map(|token| token.as_str()).collect()
}

impl TokenKind {
    fn of(token: &str) -> Self {
        match (token.contains(char::is_alphabetic), token.contains(char::is_numeric)) {
            (true, true) => Self::Code,
            (true, false) => Self::Word,
            (false, true) => Self::Number,
            (false, false) => Self::Sign(token.to_owned()),
        }
    }
}
