//! Classifies a word as a UUID, a timestamp, a hash and so on, to guess whether it was generated or written by a
//! person.
//!
//! Each [`Class`] is defined here and nowhere else. The tests are heuristics, so a word can be in several classes. Each
//! caller picks classes to suit the cost of a mistake. The diff must not ignore a real change, so it treats few classes
//! as generated. A locator must not depend on an id that will change, so it treats many as generated.

pub(crate) mod patterns;
pub(crate) mod spelling;
#[cfg(test)]
mod tests;

use spelling::{digit_runs, has_random_case, letter_digit_switches, mixes_letters_and_digits};

/// A shorter word has too few characters to look random.
const MIN_HASH_LENGTH: usize = 5;
/// The shortest length at which a word could be a secret token.
const MIN_TOKEN_LENGTH: usize = 16;
/// `Date.now()` has this many digits.
const MILLISECOND_TIMESTAMP_DIGITS: usize = 13;

/// A kind of value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Class {
    /// Five groups with the lengths of a UUID's, such as `7c9e6679-7425-40de-944b-e07fc1f90ae7`.
    Uuid,
    /// A UUID of version 4, which says by that digit that it is random.
    RandomUuid,
    /// An ISO 8601 time, or the seconds, milliseconds or microseconds since 1970.
    Timestamp,
    /// What `Math.random()` returns, such as `0.8264519`.
    RandomFraction,
    /// Digits and nothing else.
    Number,
    /// A name with `Date.now()` in it, such as `upload-1783123200000`.
    TimestampedName,
    /// A name that a framework or a build tool makes, such as `:r1:`, `mui-3` or `css-1x2y3z4`.
    FrameworkName,
    /// Lower-case hexadecimal with both letters and digits, such as `3f2a9c`.
    HexDigest,
    /// A word whose digits or capitals are scattered as a hash's are, such as `k3j9x` or `BxKaZ`.
    Hash,
    /// A word that may be a hash, but that people write too, such as `24x24`, `100px` or `lgthmx`.
    PossibleHash,
    /// A word that is too long and too scattered to be a slug or a product code, such as `V1StGXR8_Z5jdHi6B-myT`.
    RandomToken,
    /// A long word that could be a credential, since it mixes letters with digits or has many capitals.
    PossibleToken,
    /// A word that could be a database record's id, since one of its parts mixes letters with digits, such as
    /// `inv-a81f3`.
    MixedId,
    /// A pronounceable word, in lower case after its first letter, such as `total` or `Cart`.
    PlainWord,
}

impl Class {
    /// Whether the whole of `word` is in this class.
    pub(crate) fn includes(self, word: &str) -> bool {
        match self {
            Self::Uuid => word.split('-').map(str::len).eq([8, 4, 4, 4, 12]),
            Self::RandomUuid => {
                Self::Uuid.includes(word) && word.split('-').nth(2).is_some_and(|group| group.starts_with('4'))
            }
            Self::Timestamp => patterns::is_timestamp(word),
            Self::RandomFraction => patterns::is_random_fraction(word),
            Self::Number => is_number(word),
            Self::TimestampedName => is_timestamped_name(word),
            Self::FrameworkName => patterns::has_framework_name(word),
            Self::HexDigest => is_hex_digest(word),
            Self::Hash => has_scattered_digits(word) || has_scattered_capitals(word),
            Self::PossibleHash => is_possible_hash(word),
            Self::RandomToken => is_random_token(word),
            Self::PossibleToken => is_possible_token(word),
            Self::MixedId => is_mixed_id(word),
            Self::PlainWord => is_plain_word(word),
        }
    }
}

/// Whether `word` is in at least one of `classes`.
pub(crate) fn is_any(word: &str, classes: &[Class]) -> bool {
    classes.iter().any(|class| class.includes(word))
}

fn is_number(word: &str) -> bool {
    !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_digit())
}

fn is_timestamped_name(word: &str) -> bool {
    !Class::Number.includes(word) && digit_runs(word).any(|length| length == MILLISECOND_TIMESTAMP_DIGITS)
}

fn is_hex_digest(word: &str) -> bool {
    word.len() >= MIN_HASH_LENGTH
        && word.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
        && mixes_letters_and_digits(word)
}

/// Whether the word switches between letters and digits at least twice. A size such as `640x480` does too, so it is
/// excluded.
fn has_scattered_digits(word: &str) -> bool {
    let is_size = word.bytes().all(|byte| byte.is_ascii_digit() || byte == b'x');
    word.len() >= MIN_HASH_LENGTH && !is_size && letter_digit_switches(word) >= 2
}

/// In camel case, each capital begins a word. In a hash, at least half of them do not.
fn has_scattered_capitals(word: &str) -> bool {
    let capitals = word.matches(char::is_uppercase).count();
    let stray_capitals = spelling::stray_capitals(word);
    word.contains(char::is_lowercase) && stray_capitals >= 2 && stray_capitals * 2 >= capitals
}

fn is_possible_hash(word: &str) -> bool {
    if word.len() < MIN_HASH_LENGTH {
        return false;
    }
    let switches = letter_digit_switches(word);
    let has_odd_digits = switches >= 2 || switches == 1 && word.starts_with(char::is_numeric);
    let has_odd_capitals = word.contains(char::is_lowercase) && spelling::stray_capitals(word) >= 2;
    let is_unpronounceable =
        spelling::runs_without_vowels(word).any(|run| run.len() >= 6 && run.chars().all(char::is_alphabetic));
    has_odd_digits || has_odd_capitals || is_unpronounceable
}

/// Words, slugs and product codes seldom switch between letters and digits, and random ids often do.
fn is_random_token(word: &str) -> bool {
    let switches = letter_digit_switches(word);
    if word.len() >= 10 && switches >= 3 {
        return true;
    }
    let is_unbroken = word.bytes().all(|byte| byte.is_ascii_alphanumeric());
    word.len() >= MIN_TOKEN_LENGTH && (has_random_case(word) || is_unbroken && switches >= 2)
}

fn is_possible_token(word: &str) -> bool {
    word.len() >= MIN_TOKEN_LENGTH
        && word
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"-_+/=.~:%|".contains(&byte))
        && (mixes_letters_and_digits(word) || has_random_case(word))
}

/// A slug such as `top-10-mugs` has both letters and digits, but never within one part.
fn is_mixed_id(word: &str) -> bool {
    word.len() >= 8 && word.split(['-', '_']).any(mixes_letters_and_digits)
}

fn is_plain_word(word: &str) -> bool {
    !word.starts_with(char::is_numeric)
        && word.chars().skip(1).all(|letter| letter.is_ascii_lowercase())
        && !spelling::is_hard_to_say(word)
}
