//! Characters that word processors, chats and wikis put in, and that look like others or like nothing.

/// Each with its name, and what was meant by it.
fn lookalike(character: char) -> Option<(&'static str, &'static str)> {
    Some(match character {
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
    })
}

/// Names the first character in `text` that was hardly meant.
pub(super) fn complaint(text: &str) -> Option<String> {
    let characters: Vec<_> = text.chars().collect();
    let is_ascii_at = |at: Option<usize>| at.and_then(|at| characters.get(at)).is_none_or(char::is_ascii);
    let first_slash = characters.iter().position(|character| *character == '/');
    characters.iter().enumerate().find_map(|(at, &character)| {
        // Other scripts, and emoji, do use joiners and full-width forms. In a host the latter mean their plain forms.
        let is_among_ascii = is_ascii_at(at.checked_sub(1)) && is_ascii_at(Some(at + 1));
        let name = match character {
            '\u{200c}' | '\u{200d}' if !is_among_ascii => return None,
            _ if narrowed(character).is_some() && is_among_ascii && first_slash.is_some_and(|slash| slash < at) => {
                "a full-width character"
            }
            _ => lookalike(character)?.0,
        };
        let escaped =
            percent_encoding::utf8_percent_encode(&character.to_string(), percent_encoding::CONTROLS).to_string();
        let is_in_path = first_slash.is_some_and(|slash| slash < at);
        let if_meant =
            if is_in_path { format!(", which a path that really has one spells {escaped}") } else { String::new() };
        Some(format!("it holds {name} (U+{:04X}{if_meant})", u32::from(character)))
    })
}

/// With what was meant in place of each.
pub(super) fn plain(text: &str) -> String {
    let meant = |character| lookalike(character).map(|(_, meant)| meant.into());
    text.chars().map(|it| meant(it).unwrap_or_else(|| narrowed(it).unwrap_or(it).to_string())).collect()
}

/// A letter of a look-alike alphabet in a word that is otherwise Latin.
pub(super) fn foreign_letter(host: &str) -> Option<char> {
    let mut latin_words = host.split(['.', '-']).filter(|word| word.contains(|it: char| it.is_ascii_alphabetic()));
    latin_words.find_map(|word| word.chars().find(|letter| ('\u{370}'..='\u{52f}').contains(letter)))
}

fn narrowed(character: char) -> Option<char> {
    ('！'..='～').contains(&character).then(|| char::from_u32(u32::from(character) - 0xfee0))?
}
