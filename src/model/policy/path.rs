//! Matches a request's path against a rule's. Servers differ in how they treat case, percent-encoding and `..`, so a
//! path has several possible *readings*. A blocking pattern needs to match only one of them, and an allowing pattern
//! must match them all.

use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, percent_encode};

use super::host::RuleKind;

/// The bytes that stay percent-encoded inside a segment, so that the path can be written in a rule.
const ESCAPED: &AsciiSet = &CONTROLS
    .add(b' ')
    .add(b'/')
    .add(b'%')
    .add(b'*')
    .add(b'#')
    .add(b'?')
    .add(b'\\');

/// How many rounds of percent-decoding are tried. Each proxy or framework on the way to the app may decode once.
const MAX_DECODINGS: usize = 3;

/// A request's path, with all its readings.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct RequestPath {
    /// The path as it was sent, with its percent-encoding normalised.
    exact: String,
    /// The paths that lenient servers could take it to mean. Each is in lower case, and ends in one slash.
    loose: Vec<String>,
    /// Whether some reading has a `..` segment.
    has_dot_dot: bool,
    /// The [`byte_pairs`] of all the readings together.
    byte_pairs: u128,
}

/// A whole path in which `*` matches anything, split at its stars.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct PathPattern {
    /// The pieces that are matched against the path as it was sent.
    exact: Vec<String>,
    /// The pieces that are matched against the lenient readings.
    loose: Vec<String>,
    /// The [`byte_pairs`] that a path must have in order to match either form.
    byte_pairs: u128,
}

impl RequestPath {
    /// `target` is a request's path, with or without its query.
    pub(super) fn new(target: &str) -> Self {
        let sent = target.split('?').next().filter(|path| !path.is_empty()).unwrap_or("/");
        let mut loose = Vec::new();
        let mut has_dot_dot = false;
        let mut text = sent.to_lowercase().replace("%2e", ".");
        for _ in 0..=MAX_DECODINGS {
            let segments = segments(&text);
            let mut readings = vec![joined(&segments)];
            if segments.contains(&"..") {
                has_dot_dot = true;
                // Origins differ on whether they merge repeated slashes before they resolve `..`.
                let merged: Vec<_> = segments.iter().copied().filter(|segment| !segment.is_empty()).collect();
                readings.extend([joined(&resolved(&segments)), joined(&resolved(&merged))]);
            }
            loose.extend(readings.iter().map(|reading| fully_decoded(reading)));
            let next = decoded(&text);
            if next == text {
                break;
            }
            text = next;
        }
        loose.dedup();
        let exact = with_normal_escapes(sent);
        Self {
            byte_pairs: byte_pairs(&loose) | byte_pairs(&[&exact]),
            exact,
            loose,
            has_dot_dot,
        }
    }

    pub(super) fn exact(&self) -> &str {
        &self.exact
    }

    /// Whether a pattern matches in the way that `kind` asks. The two functions apply it to the path as it was sent,
    /// and to a reading in lower case. Each is given every way in which a person could have written that path.
    pub(super) fn is_matched(
        &self,
        kind: RuleKind,
        matches_exact: impl Fn(&str) -> bool,
        matches_loose: impl Fn(&str) -> bool,
    ) -> bool {
        let is_exact =
            matches_exact(&self.exact) || matches_exact(&percent_decode_str(&self.exact).decode_utf8_lossy());
        let matches_reading = |reading: &String| {
            [reading.clone(), with_normal_escapes(reading)]
                .iter()
                .any(|spelling| matches_loose(spelling) || matches_loose(spelling.trim_end_matches('/')))
        };
        match kind {
            RuleKind::Blocking => is_exact || self.loose.iter().any(matches_reading),
            RuleKind::Allowing => is_exact && !self.has_dot_dot && self.loose.iter().all(matches_reading),
        }
    }

    /// Returns the text for a rule that allows this path alone, or `None` if no such rule would match it.
    pub(super) fn as_rule_path(&self) -> Option<&str> {
        let is_nameable =
            self.exact.starts_with('/') && PathPattern::new(&self.exact).matches(self, RuleKind::Allowing);
        is_nameable.then_some(&self.exact)
    }
}

impl PathPattern {
    pub(super) fn new(text: &str) -> Self {
        let exact: Vec<_> = text.split('*').map(with_normal_escapes).collect();
        let mut loose = fully_decoded(text);
        if loose.ends_with("*/") {
            loose.pop();
        }
        let loose: Vec<_> = loose.split('*').map(String::from).collect();
        Self {
            byte_pairs: byte_pairs(&exact) & byte_pairs(&loose),
            exact,
            loose,
        }
    }

    pub(super) fn matches(&self, path: &RequestPath, kind: RuleKind) -> bool {
        let lacks_needed_pair = self.byte_pairs & !path.byte_pairs != 0;
        if lacks_needed_pair {
            return false;
        }
        let matches_loosely = |reading: &String| glob(&self.loose, reading);
        match kind {
            RuleKind::Blocking => path.loose.iter().any(matches_loosely) || glob(&self.exact, &path.exact),
            RuleKind::Allowing => {
                !path.has_dot_dot && glob(&self.exact, &path.exact) && path.loose.iter().all(matches_loosely)
            }
        }
    }

    pub(super) fn text(&self) -> String {
        self.exact.join("*")
    }
}

/// Builds a 128-bit Bloom filter of the adjacent byte pairs in `texts`. A path that lacks one of a pattern's bits
/// cannot match it, which rules out most patterns without a search.
fn byte_pairs(texts: &[impl AsRef<str>]) -> u128 {
    let mut bits = 0;
    for text in texts {
        for pair in text.as_ref().as_bytes().windows(2) {
            let hash = pair[0].wrapping_mul(37).wrapping_add(pair[1]) % 128;
            bits |= 1 << hash;
        }
    }
    bits
}

/// Percent-encodes the bytes in [`ESCAPED`] and those outside ASCII, and decodes all others.
fn with_normal_escapes(path: &str) -> String {
    let respell = |segment| percent_encode(&percent_decode_str(segment).collect::<Vec<_>>(), ESCAPED).to_string();
    path.split('/').map(respell).collect::<Vec<_>>().join("/")
}

/// Percent-decodes `text` once, and converts it to lower case.
fn decoded(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().to_lowercase()
}

/// Percent-decodes `path` [`MAX_DECODINGS`] times, and normalises its case and slashes.
fn fully_decoded(path: &str) -> String {
    let mut text = path.to_owned();
    for _ in 0..MAX_DECODINGS {
        text = decoded(&text);
    }
    joined(&segments(&text))
}

/// Splits `path` at slashes and backslashes. It leaves out `;parameters`, and whatever follows a NUL or a `#`.
fn segments(path: &str) -> Vec<&str> {
    let path = path.split(['\0', '#']).next().unwrap_or_default();
    path.split(['/', '\\'])
        .map(|segment| segment.split(';').next().unwrap_or_default().trim())
        .collect()
}

/// Applies the `.` and `..` segments.
fn resolved<'a>(segments: &[&'a str]) -> Vec<&'a str> {
    let mut kept = Vec::new();
    for &segment in segments {
        match segment {
            "." => {}
            ".." => {
                kept.pop();
            }
            _ => kept.push(segment),
        }
    }
    kept
}

/// Joins the segments as `/a/b/`, leaving out empty and `.` segments.
fn joined(segments: &[&str]) -> String {
    let mut path = String::from("/");
    for &segment in segments {
        if !matches!(segment, "" | ".") {
            path.push_str(segment);
            path.push('/');
        }
    }
    path
}

/// Whether `text` matches a pattern that has been split at its stars into `pieces`. Each piece is taken where it first
/// occurs, so the search never backtracks.
pub(super) fn glob(pieces: &[impl AsRef<str>], text: &str) -> bool {
    match pieces {
        [] => false,
        [whole] => whole.as_ref() == text,
        [first, middle @ .., last] => {
            let between = text
                .strip_prefix(first.as_ref())
                .and_then(|rest| rest.strip_suffix(last.as_ref()));
            let Some(mut rest) = between else {
                return false;
            };
            for piece in middle {
                let Some((_, after)) = rest.split_once(piece.as_ref()) else {
                    return false;
                };
                rest = after;
            }
            true
        }
    }
}
