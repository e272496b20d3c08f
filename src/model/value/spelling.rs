//! Measures features of a word's spelling. The value classes are built from these measures.

/// Counts the places where a letter and a digit stand side by side. `a1b2` has three.
pub(crate) fn letter_digit_switches(word: &str) -> usize {
    let is_switch = |pair: &&[u8]| pair.iter().any(u8::is_ascii_digit) && pair.iter().any(u8::is_ascii_alphabetic);
    word.as_bytes().windows(2).filter(is_switch).count()
}

/// Whether `word` has at least `length` digits in a row.
pub(crate) fn has_digit_run(word: &str, length: usize) -> bool {
    digit_runs(word).any(|run| run >= length)
}

/// Whether `word` has four characters in a row with no vowel among them.
pub(crate) fn is_hard_to_say(word: &str) -> bool {
    runs_without_vowels(word).any(|run| run.len() >= 4)
}

pub(super) fn mixes_letters_and_digits(word: &str) -> bool {
    word.bytes().any(|byte| byte.is_ascii_digit()) && word.bytes().any(|byte| byte.is_ascii_alphabetic())
}

/// Whether `word` has lower-case letters and is at least one quarter capitals.
pub(super) fn has_random_case(word: &str) -> bool {
    let capitals = word.bytes().filter(u8::is_ascii_uppercase).count();
    capitals * 4 >= word.len() && word.bytes().any(|byte| byte.is_ascii_lowercase())
}

/// Counts the capitals that do not start a camel-case word: those followed by fewer than two lower-case letters before
/// the next capital. `BxKaZ` has three, and `firstName` has none.
pub(super) fn stray_capitals(word: &str) -> usize {
    let after_each_capital = word.split(char::is_uppercase).skip(1);
    let is_too_short = |rest: &&str| rest.chars().filter(char::is_ascii_lowercase).count() < 2;
    after_each_capital.filter(is_too_short).count()
}

/// Returns the length of each run of digits. Some of the lengths are 0.
pub(super) fn digit_runs(word: &str) -> impl Iterator<Item = usize> {
    word.as_bytes().split(|byte| !byte.is_ascii_digit()).map(<[u8]>::len)
}

pub(super) fn runs_without_vowels(word: &str) -> impl Iterator<Item = &str> {
    word.split(|letter| "aeiouyAEIOUY".contains(letter))
}
