//! A value with its escapes undone, and the way back to its bytes as they were written.

use std::borrow::Cow;
use std::sync::LazyLock;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use regex::{Regex, regex};

use super::edits::Edit;

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'_').remove(b'-');

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Escape {
    None,
    Json,
    Percent,
    /// As `Percent`, and a plus is a space.
    Form,
    Entities,
    /// The data of an event, which may go on over several lines.
    EventLines,
}

pub(super) struct Decoded<'a> {
    pub(super) text: Cow<'a, str>,
    escape: Escape,
    /// Where each escape ends, in `text` and as written.
    ends: Vec<(usize, usize)>,
}

impl Escape {
    /// The one that a text of no known format seems to be written with.
    pub(super) fn guessed(text: &str) -> Option<Self> {
        let telling = regex!(r#"%[235][0-9A-Fa-f]|&(?:quot|amp|lt|#\w+);|\\(?:["/]|u00)"#);
        Some(match telling.find(text)?.as_str().as_bytes()[0] {
            b'%' => Self::Percent,
            b'&' => Self::Entities,
            _ => Self::Json,
        })
    }

    pub(super) fn decode(self, written: &str) -> Decoded<'_> {
        static PATTERNS: LazyLock<[Regex; 5]> = LazyLock::new(|| {
            let character = "%[0-7][[:xdigit:]]|%[C-Fc-f][[:xdigit:]](?:%[89ABab][[:xdigit:]]){1,3}";
            let json = r#"\\u[dD][89abAB][[:xdigit:]]{2}\\u[[:xdigit:]]{4}|\\u[[:xdigit:]]{4}|\\["\\/bfnrt]"#;
            [json, character, &format!(r"\+|{character}"), "&#?[[:alnum:]]{1,32};", r"(?:\r\n?|\n)data: ?"]
                .map(|pattern| Regex::new(pattern).expect("the pattern is valid"))
        });
        let mut decoded = Decoded { text: written.into(), escape: self, ends: Vec::new() };
        let pattern = match self {
            Self::None => return decoded,
            Self::Json => &PATTERNS[0],
            Self::Percent => &PATTERNS[1],
            Self::Form => &PATTERNS[2],
            Self::Entities => &PATTERNS[3],
            Self::EventLines => &PATTERNS[4],
        };
        let (mut text, mut done) = (String::new(), 0);
        for found in pattern.find_iter(written) {
            let Some(meaning) = self.meaning(found.as_str()) else { continue };
            text.extend([&written[done..found.start()], &meaning]);
            done = found.end();
            decoded.ends.push((text.len(), done));
        }
        if done > 0 {
            decoded.text = (text + &written[done..]).into();
        }
        decoded
    }

    fn meaning(self, escape: &str) -> Option<Cow<'_, str>> {
        match self {
            Self::None => None,
            Self::Json => serde_json::from_str::<String>(&format!("\"{escape}\"")).ok().map(Into::into),
            Self::Form if escape == "+" => Some(" ".into()),
            Self::Percent | Self::Form => percent_decode_str(escape).decode_utf8().ok(),
            Self::Entities => Some(html_escape::decode_html_entities(escape)).filter(|meaning| meaning != escape),
            Self::EventLines => Some("\n".into()),
        }
    }

    fn encode(self, text: String) -> String {
        match self {
            Self::None | Self::EventLines => text,
            Self::Json => text.replace('\\', r"\\").replace('"', r#"\""#),
            Self::Percent | Self::Form => utf8_percent_encode(&text, ESCAPED).to_string(),
            Self::Entities => html_escape::encode_double_quoted_attribute(&text).into_owned(),
        }
    }
}

impl Decoded<'_> {
    pub(super) fn had_escapes(&self) -> bool {
        !self.ends.is_empty()
    }

    /// An edit of `text`, as one of what was written.
    pub(super) fn as_written(&self, Edit { range, with }: Edit) -> Edit {
        let place = |at: usize| {
            let last = self.ends.partition_point(|(end, _)| *end <= at).checked_sub(1).map(|last| self.ends[last]);
            last.map_or(at, |(decoded, written)| written + (at - decoded))
        };
        Edit { range: place(range.start)..place(range.end), with: self.escape.encode(with) }
    }
}
