//! Undoes the escapes in a value, and maps positions in the result back to the bytes as they were written.

use std::borrow::Cow;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use regex::{Regex, regex};

use super::edits::Edit;

/// The bytes that are percent-encoded in a replacement. A marker such as `REDACTED_3` contains none of them.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'_').remove(b'-');

/// How a format writes the characters that it cannot contain as they are.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Escape {
    None,
    Json,
    Percent,
    /// Like `Percent`, but `+` also stands for a space.
    Form,
    /// HTML and XML write character references such as `&amp;`.
    Entities,
    /// The data of a server-sent event may span several lines, each of which begins with `data:`.
    EventLines,
    /// CSV writes a quote inside a cell as `""`.
    DoubledQuotes,
}

/// A value with its escapes undone.
pub(super) struct Decoded<'a> {
    pub(super) text: Cow<'a, str>,
    escape: Escape,
    /// One entry for each escape, in order. They map decoded offsets back to the original text.
    ends: Vec<EscapeEnd>,
}

/// The offset at which one escape ends, in the decoded text and in the original, escaped text.
struct EscapeEnd {
    decoded: usize,
    written: usize,
}

impl Escape {
    /// Guesses how a text of no known format is escaped, by the first escaped punctuation in it.
    pub(super) fn guessed(text: &str) -> Option<Self> {
        // Matches percent-encoded punctuation (`%3D`), an HTML entity (`&quot;`) or a JSON escape (`\"`, `\u0026`).
        let escaped_punctuation = regex!(r#"%[235][0-9A-Fa-f]|&(?:quot|amp|lt|#\w+);|\\(?:["/]|u00)"#);
        Some(match escaped_punctuation.find(text)?.as_str().as_bytes()[0] {
            b'%' => Self::Percent,
            b'&' => Self::Entities,
            _ => Self::Json,
        })
    }

    /// Allocates only if `written` has an escape. A malformed escape stays as it is.
    pub(super) fn decode(self, written: &str) -> Decoded<'_> {
        let mut decoded = Decoded {
            text: written.into(),
            escape: self,
            ends: Vec::new(),
        };
        let Some(pattern) = self.pattern() else {
            return decoded;
        };
        let mut text = String::new();
        let mut copied_up_to = 0;
        for found in pattern.find_iter(written) {
            let Some(unescaped) = self.unescaped(found.as_str()) else {
                continue;
            };
            text.extend([&written[copied_up_to..found.start()], &unescaped]);
            copied_up_to = found.end();
            decoded.ends.push(EscapeEnd {
                decoded: text.len(),
                written: copied_up_to,
            });
        }
        if copied_up_to > 0 {
            decoded.text = (text + &written[copied_up_to..]).into();
        }
        decoded
    }

    /// Returns the pattern of one escaped character, which may be a surrogate pair or several bytes of UTF-8.
    fn pattern(self) -> Option<&'static Regex> {
        Some(match self {
            Self::None => return None,
            Self::Json => {
                regex!(r#"\\u[dD][89abAB][[:xdigit:]]{2}\\u[[:xdigit:]]{4}|\\u[[:xdigit:]]{4}|\\["\\/bfnrt]"#)
            }
            Self::Percent => regex!("%[0-7][[:xdigit:]]|%[C-Fc-f][[:xdigit:]](?:%[89ABab][[:xdigit:]]){1,3}"),
            Self::Form => regex!(r"\+|%[0-7][[:xdigit:]]|%[C-Fc-f][[:xdigit:]](?:%[89ABab][[:xdigit:]]){1,3}"),
            Self::Entities => regex!("&#?[[:alnum:]]{1,32};"),
            Self::EventLines => regex!(r"(?:\r\n?|\n)data: ?"),
            Self::DoubledQuotes => regex!("\"\""),
        })
    }

    /// Decodes one match of [`Self::pattern`]. Returns `None` if it is not a valid escape.
    fn unescaped(self, escape: &str) -> Option<Cow<'_, str>> {
        match self {
            Self::None => None,
            Self::Json => serde_json::from_str::<String>(&format!("\"{escape}\""))
                .ok()
                .map(Into::into),
            Self::Form if escape == "+" => Some(" ".into()),
            Self::Percent | Self::Form => percent_decode_str(escape).decode_utf8().ok(),
            Self::Entities => Some(html_escape::decode_html_entities(escape)).filter(|unescaped| unescaped != escape),
            Self::EventLines => Some("\n".into()),
            Self::DoubledQuotes => Some("\"".into()),
        }
    }

    fn encode(self, text: String) -> String {
        match self {
            Self::None | Self::EventLines => text,
            Self::DoubledQuotes => text.replace('"', "\"\""),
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

    /// Converts an edit of the decoded text into an edit of the original, escaping the replacement to match.
    pub(super) fn as_written(&self, Edit { range, with }: Edit) -> Edit {
        Edit {
            range: self.written_offset(range.start)..self.written_offset(range.end),
            with: self.escape.encode(with),
        }
    }

    fn written_offset(&self, offset: usize) -> usize {
        let escapes_before = self.ends.partition_point(|end| end.decoded <= offset);
        match self.ends[..escapes_before].last() {
            Some(end) => end.written + (offset - end.decoded),
            None => offset,
        }
    }
}
