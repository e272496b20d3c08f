//! What a diff passes over, and what it writes besides its result.

use std::path::PathBuf;

use regex::Regex;

use super::accepted::Accepted;

/// By default, the built-in kinds of noise are normalised and nothing else is ignored.
#[derive(Debug, Default)]
pub(crate) struct Options {
    pub(super) raw: bool,
    pub(super) selectors: Vec<String>,
    pub(super) patterns: Vec<Regex>,
    pub(super) accepted: Accepted,
    /// Only the tests whose titles hold one of these.
    pub(crate) tests: Vec<String>,
    /// Whether a test that failed in the first run is left uncompared.
    pub(crate) skips_failed: bool,
    /// A folder for a diff image of each step whose pixels changed.
    pub(crate) images: Option<PathBuf>,
}

impl Options {
    /// Passes over nothing.
    pub(crate) fn raw() -> Self {
        Self { raw: true, ..Self::default() }
    }
}
