//! Lines of text whose spans are tagged with a role, such as "added" or "heading". The `wording` module builds them.
//! The terminal renders roles as colours, and the HTML report as elements.

use anstyle::Style;
use serde::Serialize;

use crate::system::terminal::{BOLD, DIM, GREEN, RED, YELLOW};

/// One line. Text from a run is untrusted, and must go through `printable` before it is added.
#[derive(Clone, Debug, Default, Serialize)]
pub(super) struct Line(Vec<Span>);

#[derive(Clone, Debug, Serialize)]
struct Span {
    role: Role,
    text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Role {
    Plain,
    /// Words that were deleted from a text. They are also marked as `[-old-]`, in case there is no colour.
    Old,
    /// Words that were inserted into a text. They are also marked as `{+new+}`.
    New,
    /// An entire element, request or value that only the first run has.
    Removed,
    /// An entire element, request or value that only the second run has.
    Added,
    /// A change that makes an element invisible or unusable.
    Loss,
    /// Secondary text, such as a location, which is shown dimmed.
    Aside,
    /// The label of a warning, a gap or a note.
    Caution,
    Heading,
    GoodHeading,
    BadHeading,
    CautionHeading,
}

impl Line {
    pub(super) fn of(role: Role, text: impl Into<String>) -> Self {
        Self::default().then(role, text)
    }

    pub(super) fn plain(text: impl Into<String>) -> Self {
        Self::of(Role::Plain, text)
    }

    /// Appends a span.
    pub(super) fn then(mut self, role: Role, text: impl Into<String>) -> Self {
        self.0.push(Span {
            role,
            text: text.into(),
        });
        self
    }

    pub(super) fn followed_by(mut self, other: Self) -> Self {
        self.0.extend(other.0);
        self
    }

    /// The line with two spaces before it.
    pub(super) fn indented(self) -> Self {
        Self::plain("  ").followed_by(self)
    }

    /// Several lines as one, without their indents and with two spaces between them.
    pub(super) fn joined(lines: &[Self]) -> Self {
        let mut joined = Self::default();
        for (index, line) in lines.iter().enumerate() {
            if index > 0 {
                joined = joined.then(Role::Plain, "  ");
            }
            joined = joined.followed_by(line.clone().trimmed());
        }
        joined
    }

    /// Renders the line without colour. Changed words keep their `[-old-]` and `{+new+}` markers.
    pub(super) fn to_plain(&self) -> String {
        self.0.iter().map(Span::marked).collect()
    }

    /// Renders the line with markers and ANSI styles. The result must be printed through `anstream`.
    pub(super) fn to_ansi(&self) -> String {
        let styled = |span: &Span| format!("{style}{}{style:#}", span.marked(), style = span.role.style());
        self.0.iter().map(styled).collect()
    }

    /// Trims white space from both ends, but only from spans with [`Role::Plain`].
    fn trimmed(mut self) -> Self {
        for span in self.0.iter_mut().take_while(|span| span.role == Role::Plain) {
            span.text = span.text.trim_start().to_owned();
            if !span.text.is_empty() {
                break;
            }
        }
        for span in self.0.iter_mut().rev().take_while(|span| span.role == Role::Plain) {
            span.text = span.text.trim_end().to_owned();
            if !span.text.is_empty() {
                break;
            }
        }
        self
    }
}

impl Span {
    fn marked(&self) -> String {
        match self.role {
            Role::Old => format!("[-{}-]", self.text),
            Role::New => format!("{{+{}+}}", self.text),
            _ => self.text.clone(),
        }
    }
}

impl Role {
    fn style(self) -> Style {
        match self {
            Self::Plain => Style::new(),
            Self::Old | Self::Removed | Self::Loss => RED,
            Self::New | Self::Added => GREEN,
            Self::Aside => DIM,
            Self::Caution => YELLOW,
            Self::Heading => BOLD,
            Self::GoodHeading => GREEN.bold(),
            Self::BadHeading => RED.bold(),
            Self::CautionHeading => YELLOW.bold(),
        }
    }
}
