//! Whether a value is the secret that its name suggests, or data.

use super::names::{Secrecy, is_in, words};
use crate::run::holds_marker;

/// Which way a text was going.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Flow {
    /// From a client, for which a secret's name means a secret.
    Sent,
    /// From a server or a page, which also count, label and validate under such names.
    Received,
}

const MIN_GENERATED_BYTES: usize = 16;
const MAX_WORD_LETTERS: usize = 14;
const FLAGS: &str = "true false null undefined";
const STATES: &str = "yes no on off ok none nil required optional invalid valid missing expired wrong incorrect hidden \
    enabled disabled set unset include omit same-origin bearer basic string text weak strong pass passed fail failed";

pub(super) fn is_secret(secrecy: Secrecy, value: &str, flow: Flow) -> bool {
    let value = value.trim();
    if secrecy == Secrecy::None || value.is_empty() || is_in(FLAGS, value) || is_redacted(value) {
        return false;
    }
    let is_number = value.bytes().all(|byte| byte.is_ascii_digit() || b"-.".contains(&byte));
    match (secrecy, flow) {
        (Secrecy::None, _) | (Secrecy::Parameter, Flow::Received) => false,
        (Secrecy::Parameter, Flow::Sent) => {
            is_generated(value)
                || value.len() >= 8 && is_token(value) && has(value, u8::is_ascii_lowercase) && !is_plain(value)
        }
        (Secrecy::Possible, _) => is_generated(value),
        (Secrecy::Likely, _) => value.len() >= 6 && (is_mixed(value) || is_generated(value)) && !is_data(value),
        (Secrecy::Token, Flow::Sent) if is_number => value.len() >= 4,
        (_, Flow::Sent) => true,
        (Secrecy::Token, _) if is_number => value.len() >= 9,
        _ if is_number => value.len() >= 3,
        (Secrecy::Phrase, _) if value.split(' ').count() >= 3 && !has(value, u8::is_ascii_uppercase) => true,
        (Secrecy::Code, _) if value.bytes().all(|byte| byte.is_ascii_digit() || byte == b' ') => true,
        _ => !is_data(value),
    }
}

/// Whether nothing of a secret is left in it. A JWT keeps its claims.
fn is_redacted(value: &str) -> bool {
    let last = value.rsplit(['.', ' ']).next().unwrap_or(value);
    holds_marker(last.as_bytes()) && last.trim_matches(|it: char| it == '_' || it.is_ascii_digit()).len() == 8
}

/// A sentence, a label, a state, an address, a date or a mask.
fn is_data(value: &str) -> bool {
    let pieces = || value.split_whitespace();
    let is_sentence =
        pieces().count() > 1 && 2 * pieces().filter(|it| !is_mixed(it) && it.len() < 40).count() > pieces().count();
    let is_label = !has(value, u8::is_ascii_digit)
        && (!value.is_ascii()
            || !has(value, u8::is_ascii_lowercase) && (value.len() <= 5 || value.contains('_') && is_plain(value))
            || value.starts_with(char::is_uppercase) && is_word(value.trim_end_matches([':', '.', '*']))
            || is_plain(value)
                && (value.contains('.') || words(value).iter().any(|word| word == "password") && !value.contains('-')));
    let is_date = value.len() >= 10
        && value.bytes().take(10).map(|byte| byte == b'-').eq("0000-00-00".bytes().map(|it| it == b'-'))
        && value.starts_with(['1', '2'])
        && value.bytes().take(10).all(|it| it == b'-' || it.is_ascii_digit());
    let is_path = value.starts_with('/') && !value.contains(['+', '=']) && is_plain(value);
    let is_address =
        is_path || ["http://", "https://", "{{", "${", "var("].iter().any(|start| value.starts_with(start));
    let is_colour =
        value.len() <= 9 && value.strip_prefix('#').is_some_and(|hex| hex.bytes().all(|it| it.is_ascii_hexdigit()));
    let is_account = value.len() == 42 && value.starts_with("0x");
    is_sentence
        || is_label
        || is_in(STATES, value)
        || is_date
        || is_address
        || is_colour
        || is_account
        || !value.contains(char::is_alphanumeric)
}

/// Whether it reads as a machine's token.
pub(super) fn is_generated(value: &str) -> bool {
    let capitals = value.bytes().filter(u8::is_ascii_uppercase).count();
    let has_random_case = 4 * capitals >= value.len() && has(value, u8::is_ascii_lowercase);
    let is_file = value.contains('/') && value.contains('.') && is_plain(value);
    value.len() >= MIN_GENERATED_BYTES && is_token(value) && (is_mixed(value) || has_random_case) && !is_file
}

fn is_token(value: &str) -> bool {
    value.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_+/=.~:%|".contains(&byte))
}

pub(super) fn is_mixed(value: &str) -> bool {
    has(value, u8::is_ascii_digit) && has(value, u8::is_ascii_alphabetic) && !has(value, u8::is_ascii_whitespace)
}

/// Whether it is made of words and small numbers, as `release-2026.12.26` is.
pub(super) fn is_plain(value: &str) -> bool {
    value.split(|it: char| it.is_ascii_punctuation()).all(|piece| {
        let letters = piece.trim_end_matches(|it: char| it.is_ascii_digit());
        piece.len() - letters.len() <= 4
            && letters.bytes().all(|byte| byte.is_ascii_alphabetic())
            && (letters.len() <= 3 || words(letters).iter().all(|word| word.len() > 1 && is_word(word)))
    })
}

/// Whether it could be an ordinary word: letters that can be said, in one case or with a capital first.
pub(super) fn is_word(value: &str) -> bool {
    let rest = value.get(1..).unwrap_or_default();
    let consonants = || value.split(|it: char| "aeiouyAEIOUY".contains(it));
    (1..=MAX_WORD_LETTERS).contains(&value.len())
        && value.bytes().all(|byte| byte.is_ascii_alphabetic())
        && !(has(rest, u8::is_ascii_uppercase) && has(value, u8::is_ascii_lowercase))
        && consonants().all(|run| run.len() <= 3)
        && 5 * (consonants().count() - 1) >= value.len()
}

fn has(value: &str, test: fn(&u8) -> bool) -> bool {
    value.as_bytes().iter().any(test)
}
