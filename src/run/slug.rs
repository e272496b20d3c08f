//! Words as part of a file name.

/// `text` as a short piece of a file name.
pub(crate) fn slug(text: &str) -> String {
    let words = text.split(|character: char| !(character.is_alphanumeric() || character == '_'));
    let joined = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-");
    joined.chars().take(48).collect::<String>().trim_end_matches('-').to_owned()
}
