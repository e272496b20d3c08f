//! The options of a diff: what it ignores, which tests it compares, and where it writes images.

use std::path::PathBuf;

use regex::Regex;

use super::accepted::Accepted;

/// By default, the built-in kinds of noise are normalised and nothing else is ignored.
#[derive(Debug, Default)]
pub(crate) struct Options {
    /// Whether to normalise nothing, as `--raw` asks.
    pub(super) raw: bool,
    /// The setting `ignore_selectors`, split into single selectors.
    pub(super) selectors: Vec<String>,
    /// The setting `ignore_patterns`.
    pub(super) patterns: Vec<Regex>,
    pub(super) accepted: Accepted,
    /// If this is not empty, only the tests whose titles contain one of these texts are compared.
    pub(crate) tests: Vec<String>,
    /// A folder for a diff image of each step whose pixels changed.
    pub(crate) images: Option<PathBuf>,
}

impl Options {
    /// Options that ignore nothing, as for `--raw`.
    pub(crate) fn raw() -> Self {
        Self {
            raw: true,
            ..Self::default()
        }
    }
}
