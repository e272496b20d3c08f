//! Judges whether a value is the secret that its name suggests, or ordinary data.

use regex::regex;

use super::flow::Flow;
use super::names::{Secrecy, is_in, words};
use crate::model::run::{MARKER, contains_marker};
use crate::model::value::Class;

const MAX_WORD_LETTERS: usize = 14;
/// These values are never secrets, whatever their name.
const LITERALS: &str = "true false null undefined";
/// Servers answer with these words under a secret's name, as in `"password": "required"`.
const STATES: &str = "yes no on off ok none nil required optional invalid valid missing expired wrong incorrect hidden \
    enabled disabled set unset include omit same-origin bearer basic string text weak strong pass passed fail failed";

/// Apps use these words in their own pages and addresses, and people give them to test accounts as passwords.
const COMMON_WORDS: &str = "admin administrator changeme client default demo development dummy empty example fake false \
    guest hello local localhost login member minio mock mongo mysql null password placeholder postgres production redis \
    root sample secret staging superuser test tester testing token true undefined unknown unused user welcome";

pub(super) fn is_common_word(value: &str) -> bool {
    is_in(COMMON_WORDS, value) || is_state(value)
}

/// Whether the value is a status word, such as `required` or `expired`.
pub(super) fn is_state(value: &str) -> bool {
    is_in(STATES, value)
}

/// Whether a value is a secret, given the `secrecy` of its name and the direction in which it travelled.
pub(super) fn is_secret(secrecy: Secrecy, value: &str, flow: Flow) -> bool {
    let value = value.trim();
    if secrecy == Secrecy::None || value.is_empty() || is_in(LITERALS, value) || is_redacted(value) {
        return false;
    }
    // Under a secret's name, a server may return the date on which it was changed, or a mask such as `sk_****1a2b`.
    if flow == Flow::Received && (starts_with_date(value) || value.contains("***") || value.contains("•••")) {
        return false;
    }
    match (secrecy, flow) {
        (Secrecy::None, _) | (Secrecy::Parameter, Flow::Received) => false,
        (Secrecy::Parameter, Flow::Sent) => is_generated(value) || is_short_token(value),
        (Secrecy::Possible, _) => is_generated(value),
        (Secrecy::Likely, _) => {
            value.len() >= 6 && (is_mixed(value) || is_generated(value)) && !is_ordinary_data(value)
        }
        // A small number under `token` is a count or an index.
        (Secrecy::Token, Flow::Sent) if is_number(value) => value.len() >= 4,
        (_, Flow::Sent) => true,
        (_, Flow::Received) => is_received_secret(secrecy, value),
    }
}

/// Adjusts the secrecy that a table cell gets from its header. A one-word header is weaker evidence than an identifier:
/// "Token" may head a list of currencies, "Pass" a column of grades, and "Key" a list of settings.
pub(super) fn secrecy_in_table(of_header: Secrecy, header: &str, cell: &str) -> Secrecy {
    let cell = cell.trim();
    // A cell under "Key" may name an issue, a file or a setting, as `WEB-12`, `a/b.png` and `MAX_RETRIES` do.
    let is_identifier = || cell.contains(['-', '/', '.']) || is_readable_text(cell);
    match (of_header, words(header).as_slice()) {
        (Secrecy::Token, [_]) if is_readable_text(cell) => Secrecy::None,
        (Secrecy::Token, [_]) => Secrecy::Likely,
        (Secrecy::Parameter, [word]) if word == "key" && !is_identifier() => Secrecy::Possible,
        _ => of_header,
    }
}

/// Whether the value is a URL slug, such as `how-to-reset-2fa` or `order-20261231-0042`.
pub(super) fn is_slug(value: &str) -> bool {
    let pieces = || value.split(['-', '_']);
    let has_word = pieces().any(|piece| piece.len() >= 3 && is_word(piece));
    let has_random_piece = pieces().any(|piece| piece.len() >= 8 && is_mixed(piece));
    has_word && !has_random_piece && !has(value, u8::is_ascii_uppercase)
}

/// Whether the value reads as a token that a machine has generated.
pub(super) fn is_generated(value: &str) -> bool {
    let is_file_path = value.contains('/') && value.contains('.') && is_readable_text(value);
    Class::PossibleToken.includes(value) && !is_file_path
}

/// Whether the value has both letters and digits, and no white space.
pub(super) fn is_mixed(value: &str) -> bool {
    has(value, u8::is_ascii_digit) && has(value, u8::is_ascii_alphabetic) && !has(value, u8::is_ascii_whitespace)
}

/// Whether the value is made of words and small numbers, as `release-2026.12.26` is.
pub(super) fn is_readable_text(value: &str) -> bool {
    value
        .split(|character: char| character.is_ascii_punctuation())
        .all(is_readable_piece)
}

/// Whether the value could be an ordinary word: pronounceable letters, all in one case or capitalised.
pub(super) fn is_word(value: &str) -> bool {
    if !(1..=MAX_WORD_LETTERS).contains(&value.len()) || !value.bytes().all(|byte| byte.is_ascii_alphabetic()) {
        return false;
    }
    let has_inner_capital = has(&value[1..], u8::is_ascii_uppercase) && has(value, u8::is_ascii_lowercase);
    let consonant_runs = || value.split(|letter: char| "aeiouyAEIOUY".contains(letter));
    let vowels = consonant_runs().count() - 1;
    // No more than three consonants in a row, and at least one letter in five is a vowel.
    let is_pronounceable = consonant_runs().all(|run| run.len() <= 3) && 5 * vowels >= value.len();
    !has_inner_capital && is_pronounceable
}

/// Whether a piece is some words or a short abbreviation, followed by at most four digits, as in `release2026`.
fn is_readable_piece(piece: &str) -> bool {
    let letters = piece.trim_end_matches(|character: char| character.is_ascii_digit());
    let digit_count = piece.len() - letters.len();
    if digit_count > 4 || !letters.bytes().all(|byte| byte.is_ascii_alphabetic()) {
        return false;
    }
    let is_abbreviation = letters.len() <= 3;
    is_abbreviation || words(letters).iter().all(|word| word.len() > 1 && is_word(word))
}

/// Judges a value in a response or a page, under a name that is at least [`Secrecy::Token`].
fn is_received_secret(secrecy: Secrecy, value: &str) -> bool {
    if is_number(value) {
        // A number under `token` is usually a count, but three digits under `cvc` are the secret.
        let min_length = if secrecy == Secrecy::Token { 9 } else { 3 };
        return value.len() >= min_length;
    }
    match secrecy {
        // A wallet's recovery phrase is a list of words in lower case, which would pass for a sentence.
        Secrecy::Phrase if value.split(' ').count() >= 3 && !has(value, u8::is_ascii_uppercase) => true,
        // A code is often shown in groups, as in `123 456`.
        Secrecy::Code if value.bytes().all(|byte| byte.is_ascii_digit() || byte == b' ') => true,
        _ => !is_ordinary_data(value),
    }
}

/// Whether the value could be a short OAuth code. A voucher such as `LAUNCH15` is not one.
fn is_short_token(value: &str) -> bool {
    value.len() >= 8
        && has_only_token_characters(value)
        && has(value, u8::is_ascii_lowercase)
        && !is_readable_text(value)
}

/// Whether the secret part of the value is a marker already. A JWT keeps its claims, and a header keeps its scheme.
fn is_redacted(value: &str) -> bool {
    let secret_part = value.rsplit(['.', ' ']).next().unwrap_or(value);
    let is_number_or_padding = |character: char| character == '_' || character.is_ascii_digit();
    contains_marker(secret_part.as_bytes()) && secret_part.trim_matches(is_number_or_padding).len() == MARKER.len()
}

/// Whether the value is one of the ordinary things that servers put under a secret's name.
fn is_ordinary_data(value: &str) -> bool {
    // In a currency exchange, `token` is often the address of an Ethereum contract.
    let is_ethereum_address = value.len() == 42 && value.starts_with("0x");
    let is_only_punctuation = !value.contains(char::is_alphanumeric);
    is_sentence(value)
        || is_label(value)
        || is_state(value)
        || starts_with_date(value)
        || is_reference(value)
        || is_colour(value)
        || is_ethereum_address
        || is_only_punctuation
}

/// Whether most of the value is words, as in the message "must be at least 8 characters".
fn is_sentence(value: &str) -> bool {
    let pieces = value.split_whitespace().count();
    let word_like = value
        .split_whitespace()
        // A piece of 40 bytes or more is too long to be a word.
        .filter(|piece| !is_mixed(piece) && piece.len() < 40)
        .count();
    pieces > 1 && 2 * word_like > pieces
}

/// Whether the value is a UI caption or a constant, like the values under `password` in a translation file.
fn is_label(value: &str) -> bool {
    if has(value, u8::is_ascii_digit) {
        return false;
    }
    // A translation such as `Contraseña` has letters that generated secrets lack.
    if !value.is_ascii() {
        return true;
    }
    // A currency such as `USDC`, or a constant such as `INVALID_TOKEN`, is all in capitals.
    let is_in_capitals = !has(value, u8::is_ascii_lowercase);
    if is_in_capitals && (value.len() <= 5 || (value.contains('_') && is_readable_text(value))) {
        return true;
    }
    // A caption such as `Passwort:` is one word with a capital.
    if value.starts_with(char::is_uppercase) && is_word(value.trim_end_matches([':', '.', '*'])) {
        return true;
    }
    // A translation key looks like `settings.api.key` or `newPassword`. With dashes, it could be a passphrase.
    let names_a_password = || words(value).iter().any(|word| word == "password") && !value.contains('-');
    is_readable_text(value) && (value.contains('.') || names_a_password())
}

/// Whether the value is a path, an address or a template's placeholder, which only points at something else.
fn is_reference(value: &str) -> bool {
    const STARTS: [&str; 5] = ["http://", "https://", "{{", "${", "var("];
    // Base64 can begin with a slash too.
    let is_path = value.starts_with('/') && !value.contains(['+', '=']) && is_readable_text(value);
    is_path || STARTS.iter().any(|start| value.starts_with(start))
}

/// Whether the value is a CSS colour, as a design token often is.
fn is_colour(value: &str) -> bool {
    let Some(hex) = value.strip_prefix('#') else {
        return false;
    };
    hex.len() <= 8 && hex.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn is_number(value: &str) -> bool {
    value.bytes().all(|byte| byte.is_ascii_digit() || b"-.".contains(&byte))
}

fn starts_with_date(value: &str) -> bool {
    regex!(r"(?-u)^[12]\d{3}-\d\d-\d\d").is_match(value)
}

fn has_only_token_characters(value: &str) -> bool {
    value
        .bytes()
        .all(|byte| byte.is_ascii_alphanumeric() || b"-_+/=.~:%|".contains(&byte))
}

fn has(value: &str, test: fn(&u8) -> bool) -> bool {
    value.as_bytes().iter().any(test)
}
