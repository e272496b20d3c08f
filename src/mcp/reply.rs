//! A tool's result. Our words and the page's are kept apart: the page's are redacted, bounded and marked.

use std::sync::LazyLock;

use regex::Regex;
use rmcp::model::{CallToolResult, ContentBlock};

use crate::redact::Redactor;
use crate::terminal::printable;

/// About 10,000 tokens, which every host accepts.
pub(crate) const MAX_CHARACTERS: usize = 40_000;
const MARK: &str = "untrusted-page-text";

#[derive(Default)]
pub(crate) struct Reply {
    /// Already redacted and bounded. It is a block of its own, so that it can be parsed.
    pub(crate) json: Option<String>,
    /// In base64.
    pub(crate) png: Option<String>,
    pub(crate) is_error: bool,
    quoted: Vec<String>,
    said: Vec<String>,
}

/// An error that quotes the page.
#[derive(Debug, thiserror::Error)]
#[error("{advice} ({quoted})")]
pub(crate) struct PageError {
    pub(crate) advice: String,
    pub(crate) quoted: String,
}

impl Reply {
    pub(crate) fn saying(words: impl Into<String>) -> Self {
        Self { said: vec![words.into()], ..Self::default() }
    }

    pub(crate) fn quoting(text: impl Into<String>) -> Self {
        Self { quoted: vec![text.into()], ..Self::default() }
    }

    pub(crate) fn failure(error: anyhow::Error) -> Self {
        let reply = match error.downcast::<PageError>() {
            Ok(PageError { advice, quoted }) => Self { said: vec![advice], ..Self::quoting(quoted) },
            Err(error) => Self::saying(format!("{error:#}")),
        };
        Self { is_error: true, ..reply }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.quoted.is_empty() && self.said.is_empty()
    }

    /// Adds words of our own.
    pub(crate) fn say(&mut self, words: impl Into<String>) {
        self.said.push(words.into());
    }

    /// Adds text that a page had a hand in.
    pub(crate) fn quote(&mut self, text: impl Into<String>) {
        self.quoted.push(text.into());
    }

    pub(crate) fn into_result(self, redactor: &Redactor) -> CallToolResult {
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

/// A page must not be able to close the mark.
fn defused(text: &str) -> String {
    static MARKS: LazyLock<Regex> = LazyLock::new(|| Regex::new(&format!("(?i){MARK}")).expect("the pattern is valid"));
    MARKS.replace_all(text, "untrusted page text").into_owned()
}
