//! Builds an MCP tool's result.
//!
//! Our own messages are "said", and text from a page is "quoted": it is wrapped in a tag so that the agent does not
//! mistake it for an instruction. Both are redacted and limited in length.

use std::sync::LazyLock;

use regex::Regex;
use rmcp::model::{CallToolResult, ContentBlock};

use super::advice;
use crate::agent::driver::{Failure, PageText, Remark};
use crate::model::run::MARKER;
use crate::store::redact::Redactor;
use crate::system::terminal::printable;

/// The limit on a reply's page text, and separately on our own messages. It is about 10,000 tokens, which every MCP
/// host accepts.
pub(super) const MAX_CHARACTERS: usize = 40_000;
/// The name of the tag around text that comes from a page.
const TAG: &str = "untrusted-page-text";

#[derive(Default)]
pub(super) struct Reply {
    /// JSON that is already redacted and bounded. It becomes a block of its own, so that it can be parsed.
    pub(super) json: Option<String>,
    /// A picture, in base64.
    pub(super) png: Option<String>,
    pub(super) is_error: bool,
    /// Whether the call reads the page's content. If so, the reply explains any redaction marker in it.
    pub(super) is_reading: bool,
    /// The lines that come wholly or partly from a page.
    quoted: Vec<String>,
    /// The lines that are our own.
    said: Vec<String>,
}

/// Text that has been redacted, truncated and stripped of control characters.
struct Cleaned {
    text: String,
    /// Whether it was longer than [`MAX_CHARACTERS`].
    is_cut: bool,
}

impl Reply {
    /// Makes a reply of our own words.
    pub(super) fn saying(words: impl Into<String>) -> Self {
        Self {
            said: vec![words.into()],
            ..Self::default()
        }
    }

    /// Makes a reply of text that comes wholly or partly from a page.
    pub(super) fn quoting(text: impl Into<String>) -> Self {
        Self {
            quoted: vec![text.into()],
            ..Self::default()
        }
    }

    /// Makes the reply for an error. Any part of the error that comes from a page is quoted.
    pub(super) fn failure(error: anyhow::Error) -> Self {
        let mut reply = Self::saying(with_advice(&error));
        reply.is_error = true;
        if let Some(text) = page_text(&error) {
            reply.quote(text.to_string());
        }
        reply
    }

    /// Whether nothing has been said or quoted.
    pub(super) fn is_empty(&self) -> bool {
        self.quoted.is_empty() && self.said.is_empty()
    }

    /// Adds words of our own.
    pub(super) fn say(&mut self, words: impl Into<String>) {
        self.said.push(words.into());
    }

    /// Adds text that comes wholly or partly from a page.
    pub(super) fn quote(&mut self, text: impl Into<String>) {
        self.quoted.push(text.into());
    }

    pub(super) fn into_result(self, redactor: &Redactor) -> CallToolResult {
        let text = self.text(redactor);
        let mut content = Vec::new();
        if let Some(json) = self.json {
            content.push(ContentBlock::text(json));
        }
        if let Some(text) = text {
            content.push(ContentBlock::text(text));
        }
        if let Some(png) = self.png {
            content.push(ContentBlock::image(png, "image/png"));
        }
        if self.is_error {
            CallToolResult::error(content)
        } else {
            CallToolResult::success(content)
        }
    }

    /// Joins the page's text, our own words, and notes on what was masked or cut. Returns `None` if there are none.
    fn text(&self, redactor: &Redactor) -> Option<String> {
        let mut parts = Vec::new();
        let mut is_cut = false;
        if !self.quoted.is_empty() {
            let quoted = cleaned(&self.quoted, redactor);
            is_cut |= quoted.is_cut;
            parts.push(format!("<{TAG}>\n{}\n</{TAG}>", quoted.text));
        }
        if !self.said.is_empty() {
            let said = cleaned(&self.said, redactor);
            is_cut |= said.is_cut;
            parts.push(said.text);
        }
        if self.is_reading && parts.iter().chain(&self.json).any(|part| part.contains(MARKER)) {
            parts.push(format!(
                "{MARKER} is a secret that is masked here. The page has the real value."
            ));
        }
        if is_cut {
            parts.push(format!(
                "This was cut at {MAX_CHARACTERS} characters; ask for less at a time."
            ));
        }
        if parts.is_empty() { None } else { Some(parts.join("\n")) }
    }
}

impl From<Vec<Remark>> for Reply {
    fn from(remarks: Vec<Remark>) -> Self {
        Self {
            said: remarks.into_iter().map(advice::on_remark).collect(),
            ..Self::default()
        }
    }
}

/// Formats an error without any part that comes from a page, and appends advice on what to do.
pub(super) fn with_advice(error: &anyhow::Error) -> String {
    let own_causes: Vec<_> = error
        .chain()
        .filter(|cause| !cause.is::<PageText>())
        .map(ToString::to_string)
        .collect();
    let message = own_causes.join(": ");
    match error.downcast_ref::<Failure>().and_then(advice::on_failure) {
        Some(advice) => format!("{message} {advice}"),
        None => message,
    }
}

/// Returns the root cause of an error, if that is text from a page.
pub(super) fn page_text(error: &anyhow::Error) -> Option<&PageText> {
    error.root_cause().downcast_ref()
}

/// Joins lines, redacts and bounds them, and removes control characters and the name of our tag.
fn cleaned(lines: &[String], redactor: &Redactor) -> Cleaned {
    // Redaction comes before the cut, since half a secret would not be recognised.
    let redacted = redactor.text(&lines.join("\n"));
    let kept: String = redacted.chars().take(MAX_CHARACTERS).collect();
    let printable_lines: Vec<_> = kept.lines().map(|line| printable(&line.replace('\t', "  "))).collect();
    Cleaned {
        text: without_tag(&printable_lines.join("\n")),
        is_cut: kept.len() < redacted.len(),
    }
}

/// Rewrites any occurrence of our tag's name, so that a page cannot close the tag and impersonate us.
fn without_tag(text: &str) -> String {
    static TAG_NAME: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(&format!("(?i){TAG}")).expect("the pattern is valid"));
    TAG_NAME.replace_all(text, "untrusted page text").into_owned()
}
