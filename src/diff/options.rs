//! What a diff passes over, and what it writes besides its result.

use std::path::PathBuf;

use regex::Regex;

/// By default, the built-in kinds of noise are normalised and nothing else is ignored.
#[derive(Debug, Default)]
pub(crate) struct Options {
    pub(super) raw: bool,
    pub(super) selectors: Vec<String>,
    pub(super) patterns: Vec<Regex>,
    /// A folder for a diff image of each step whose pixels changed.
    pub(crate) images: Option<PathBuf>,
}

impl Options {
    /// Passes over nothing.
    pub(crate) fn raw() -> Self {
        Self { raw: true, ..Self::default() }
    }
}
