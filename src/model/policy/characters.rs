//! Finds look-alike and invisible characters in a rule, such as curly quotes. They creep in when a rule is copied from
//! a word processor, a chat or a wiki.

/// Describes the first character in `text` that was probably not meant, if there is one.
pub(super) fn describe_suspect(text: &str) -> Option<String> {
    let characters: Vec<_> = text.chars().collect();
    let first_slash = characters.iter().position(|character| *character == '/');
    for (index, &character) in characters.iter().enumerate() {
        let follows_ascii = characters[..index].last().is_none_or(char::is_ascii);
        let precedes_ascii = characters.get(index + 1).is_none_or(char::is_ascii);
        let is_among_ascii = follows_ascii && precedes_ascii;
        let is_in_path = first_slash.is_some_and(|slash| slash < index);

        // Emoji and some writing systems need joiners and full-width forms, so these are suspect only between ASCII
        // characters.
        if matches!(character, '\u{200c}' | '\u{200d}') && !is_among_ascii {
            continue;
        }
        // In a host, a full-width character is read as its ASCII form, so it does harm only in a path.
        let name = if ascii_of_full_width(character).is_some() && is_among_ascii && is_in_path {
            "a full-width character"
        } else if let Some(lookalike) = lookalike(character) {
            lookalike.name
        } else {
            continue;
        };
        let mut hint = String::new();
        if is_in_path {
            let unescaped = character.to_string();
            let escaped = percent_encoding::utf8_percent_encode(&unescaped, percent_encoding::CONTROLS);
            hint = format!(", which a path that really has one spells {escaped}");
        }
        return Some(format!("it holds {name} (U+{:04X}{hint})", u32::from(character)));
    }
    None
}

/// Replaces each look-alike and full-width character in `text` with what was probably meant.
pub(super) fn plain(text: &str) -> String {
    let mut plain = String::new();
    for character in text.chars() {
        match lookalike(character) {
            Some(lookalike) => plain.push_str(lookalike.replacement),
            None => plain.push(ascii_of_full_width(character).unwrap_or(character)),
        }
    }
    plain
}

/// Finds a Greek or Cyrillic letter (U+0370 to U+052F) in a word of `host` that also has Latin letters.
pub(super) fn foreign_letter(host: &str) -> Option<char> {
    let mut latin_words = host
        .split(['.', '-'])
        .filter(|word| word.contains(|letter: char| letter.is_ascii_alphabetic()));
    latin_words.find_map(|word| word.chars().find(|letter| ('\u{370}'..='\u{52f}').contains(letter)))
}

fn ascii_of_full_width(character: char) -> Option<char> {
    const FULL_WIDTH_OFFSET: u32 = 0xfee0;
    if !('！'..='～').contains(&character) {
        return None;
    }
    char::from_u32(u32::from(character) - FULL_WIDTH_OFFSET)
}

/// A character that is mistaken for another, or is not seen at all.
struct Lookalike {
    name: &'static str,
    /// The text that was probably meant, which may be empty.
    replacement: &'static str,
}

fn lookalike(character: char) -> Option<Lookalike> {
    let (name, replacement) = match character {
        '‘' | '’' | '‚' | '‛' | '“' | '”' | '„' | '‟' | '«' | '»' | '‹' | '›' | '′' | '″' | '´' => {
            ("a curly quote", "")
        }
        '–' => ("an en dash", "-"),
        '—' => ("an em dash", "-"),
        '\u{2010}'..='\u{2012}' | '\u{2015}' | '\u{2212}' | '\u{fe63}' => ("a typographic hyphen", "-"),
        '…' => ("an ellipsis", "*"),
        '∗' | '⁎' | '✱' => ("a typographic asterisk", "*"),
        '⁄' | '∕' => ("a typographic slash", "/"),
        '\u{200b}' => ("a zero-width space", ""),
        '\u{200c}' | '\u{200d}' | '\u{2060}'..='\u{2064}' | '\u{feff}' | '\u{34f}' => ("a zero-width character", ""),
        '\u{ad}' => ("a soft hyphen", ""),
        '\u{200e}' | '\u{200f}' | '\u{61c}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => {
            ("a direction mark", "")
        }
        '\u{a0}' | '\u{2007}' | '\u{202f}' => ("a no-break space", ""),
        '\u{2000}'..='\u{200a}' | '\u{205f}' => ("a typographic space", ""),
        '\n' | '\r' | '\u{2028}' | '\u{2029}' => ("a line break", " "),
        _ if character.is_control() && character != '\t' => ("a control character", ""),
        _ => return None,
    };
    Some(Lookalike { name, replacement })
}
