//! Splits a command line into words.
//!
//! A shell's rules will not do: they would take `#total` for a comment, and strip the quotes from JSON and from
//! `[name="q"]`.

use anyhow::{Result, ensure};

/// Splits at white space outside quotes and brackets. Quotes are removed only if they enclose a whole word.
pub(super) fn split(line: &str) -> Result<Vec<String>> {
    let mut words = Vec::new();
    let mut rest = line.trim();
    while !rest.is_empty() {
        let (word, after) = rest.split_at(end_of_word(rest)?);
        words.push(unquoted(word));
        rest = after.trim_start();
    }
    Ok(words)
}

/// Finds the byte offset at which the first word of `text` ends.
fn end_of_word(text: &str) -> Result<usize> {
    let mut open_quote = None;
    let mut open_brackets = 0_usize;
    let mut is_escaped = false;
    for (offset, character) in text.char_indices() {
        if is_escaped {
            is_escaped = false;
        } else if character == '\\' {
            is_escaped = true;
        } else if let Some(quote) = open_quote {
            if character == quote {
                open_quote = None;
            }
        } else {
            match character {
                // Outside brackets, only the kind of quote that begins the word counts, so that `it's` is a word.
                '"' | '\'' if open_brackets > 0 || text.starts_with(character) => open_quote = Some(character),
                '{' | '[' | '(' => open_brackets += 1,
                '}' | ']' | ')' => open_brackets = open_brackets.saturating_sub(1),
                other if other.is_whitespace() && open_brackets == 0 => return Ok(offset),
                _ => {}
            }
        }
    }
    ensure!(
        open_quote.is_none(),
        "A quote is not closed. Words in `args` need no quotes."
    );
    Ok(text.len())
}

/// Removes the quotes around a word, and the backslash before each such quote within it.
fn unquoted(word: &str) -> String {
    for quote in ["\"", "'"] {
        if let Some(inner) = word.strip_prefix(quote).and_then(|rest| rest.strip_suffix(quote)) {
            return inner.replace(&format!("\\{quote}"), quote);
        }
    }
    word.into()
}

#[cfg(test)]
mod tests {
    use super::split;

    #[test]
    fn selectors_and_json_stay_whole() {
        let cases: [(&str, &[&str]); 5] = [
            ("get text #total", &["get", "text", "#total"]),
            (
                r#" drag  "li > a" [title="a b"] "#,
                &["drag", "li > a", r#"[title="a b"]"#],
            ),
            (
                r#"route /api --body {"a": ["}", 1]} --status 500"#,
                &["route", "/api", "--body", r#"{"a": ["}", 1]}"#, "--status", "500"],
            ),
            (
                r#"dialog accept "say \"hi\"" '' it's"#,
                &["dialog", "accept", r#"say "hi""#, "", "it's"],
            ),
            ("", &[]),
        ];
        for (line, words) in cases {
            assert_eq!(split(line).unwrap(), words);
        }
        assert!(split("get text 'a b").is_err());
    }
}
