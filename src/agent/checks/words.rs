//! Looks for a text within another, without taking a part of a word or of a number for the whole.

use regex::regex;

/// An empty `wanted` asks whether there is no text at all.
pub(super) fn has_whole(text: &str, wanted: &str) -> bool {
    if wanted.is_empty() {
        return text.is_empty();
    }
    let begins_as_number = regex!(r"^\p{Sc}?\d").is_match(wanted);
    let starts = text
        .char_indices()
        .map(|(start, _)| start)
        .filter(|&start| text[start..].starts_with(wanted));
    starts.into_iter().any(|start| {
        let [before, after] = [&text[..start], &text[start + wanted.len()..]];
        let is_in_a_word = is_joined(before, wanted) || is_joined(wanted, after);
        let has_sign_or_digits = begins_as_number && regex!(r"(\d[.,]|(^|[^\w])[-−]\p{Sc}?)$").is_match(before);
        let has_more_digits = wanted.ends_with(char::is_numeric) && regex!(r"^[.,]\d").is_match(after);
        !is_in_a_word && !has_sign_or_digits && !has_more_digits
    })
}

/// Scripts such as Chinese put no space between words, so only cased letters and digits join.
fn is_joined(left: &str, right: &str) -> bool {
    let is_letter = |character: char| character.is_lowercase() || character.is_uppercase();
    (left.ends_with(is_letter) && right.starts_with(char::is_lowercase))
        || (left.ends_with(char::is_numeric) && right.starts_with(char::is_numeric))
}

#[cfg(test)]
mod tests {
    use super::has_whole;

    #[test]
    fn a_part_of_a_word_or_a_number_is_not_the_text() {
        for (text, wanted) in [
            ("Total: $56.00", "$56.00"),
            ("Total$56.00.", "56.00"),
            ("Saved!", "Saved"),
            ("A-1", "1"),
            ("", ""),
        ] {
            assert!(has_whole(text, wanted), "{text} {wanted}");
        }
        for (text, wanted) in [
            ("$56.00", "$5"),
            ("$56.50", "$56"),
            ("1,256", "256"),
            ("-$56", "$56"),
            ("Unsaved", "saved"),
            ("a", ""),
        ] {
            assert!(!has_whole(text, wanted), "{text} {wanted}");
        }
    }
}
