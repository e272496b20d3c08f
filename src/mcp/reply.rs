//! A tool's result. Our words and the page's are kept apart: the page's are redacted, bounded and marked.

use std::sync::LazyLock;

use regex::Regex;
use rmcp::model::{CallToolResult, ContentBlock};

use super::advice;
use crate::driver::{Failure, PageText, Remark};
use crate::redact::Redactor;
use crate::terminal::printable;

/// About 10,000 tokens, which every host accepts.
pub(super) const MAX_CHARACTERS: usize = 40_000;
const MARK: &str = "untrusted-page-text";

#[derive(Default)]
pub(super) struct Reply {
    /// Already redacted and bounded. It is a block of its own, so that it can be parsed.
    pub(super) json: Option<String>,
    /// In base64.
    pub(super) png: Option<String>,
    pub(super) is_error: bool,
    quoted: Vec<String>,
    said: Vec<String>,
}

impl Reply {
    pub(super) fn saying(words: impl Into<String>) -> Self {
        Self { said: vec![words.into()], ..Self::default() }
    }

    pub(super) fn quoting(text: impl Into<String>) -> Self {
        Self { quoted: vec![text.into()], ..Self::default() }
    }

    pub(super) fn failure(error: anyhow::Error) -> Self {
        let quoted = Vec::from_iter(page_text(&error).map(ToString::to_string));
        Self { is_error: true, quoted, ..Self::saying(with_advice(&error)) }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.quoted.is_empty() && self.said.is_empty()
    }

    /// Adds words of our own.
    pub(super) fn say(&mut self, words: impl Into<String>) {
        self.said.push(words.into());
    }

    /// Adds text that a page had a hand in.
    pub(super) fn quote(&mut self, text: impl Into<String>) {
        self.quoted.push(text.into());
    }

    pub(super) fn into_result(self, redactor: &Redactor) -> CallToolResult {
        let mut parts = Vec::new();
        let mut is_cut = false;
        let mut fit = |lines: &[String]| {
            // Redacted first, since half a secret would not be recognised.
            let text = redactor.text(&lines.join("\n"));
            let kept: String = text.chars().take(MAX_CHARACTERS).collect();
            is_cut |= kept.len() < text.len();
            defused(&kept.lines().map(|line| printable(&line.replace('\t', "  "))).collect::<Vec<_>>().join("\n"))
        };
        parts.extend((!self.quoted.is_empty()).then(|| format!("<{MARK}>\n{}\n</{MARK}>", fit(&self.quoted))));
        parts.extend((!self.said.is_empty()).then(|| fit(&self.said)));
        parts.extend(is_cut.then(|| format!("This was cut at {MAX_CHARACTERS} characters; ask for less at a time.")));

        let texts = self.json.into_iter().chain((!parts.is_empty()).then(|| parts.join("\n")));
        let pictures = self.png.map(|png| ContentBlock::image(png, "image/png"));
        let content = texts.map(ContentBlock::text).chain(pictures).collect();
        if self.is_error { CallToolResult::error(content) } else { CallToolResult::success(content) }
    }
}

impl From<Vec<Remark>> for Reply {
    fn from(remarks: Vec<Remark>) -> Self {
        Self { said: remarks.into_iter().map(advice::on_remark).collect(), ..Self::default() }
    }
}

/// An error in our own words alone, and what to do about it.
pub(super) fn with_advice(error: &anyhow::Error) -> String {
    let ours: Vec<_> = error.chain().filter(|cause| !cause.is::<PageText>()).map(ToString::to_string).collect();
    let advice = error.downcast_ref::<Failure>().and_then(advice::on_failure);
    ours.join(": ") + &advice.map(|advice| format!(" {advice}")).unwrap_or_default()
}

/// The cause of an error, if a page had a hand in its words.
pub(super) fn page_text(error: &anyhow::Error) -> Option<&PageText> {
    error.root_cause().downcast_ref()
}

/// A page must not be able to close the mark.
fn defused(text: &str) -> String {
    static MARKS: LazyLock<Regex> = LazyLock::new(|| Regex::new(&format!("(?i){MARK}")).expect("the pattern is valid"));
    MARKS.replace_all(text, "untrusted page text").into_owned()
}
