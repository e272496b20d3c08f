//! Paths. Origins disagree on what a path means, so a blocking pattern needs to match only one
//! reading of it, and an allowing pattern must match them all.

use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, percent_encode};

use super::host::RuleKind;

/// What stays escaped inside a segment, so that the result can stand in a rule.
const ESCAPED: &AsciiSet = &CONTROLS.add(b' ').add(b'/').add(b'%').add(b'*').add(b'#').add(b'?').add(b'\\');

/// A chain of proxies and frameworks may each decode once.
const MAX_DECODINGS: usize = 3;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct RequestPath {
    /// As sent, with escapes in one spelling.
    exact: String,
    /// What lenient origins could make of it, each in lower case and ending in one slash.
    loose: Vec<String>,
    /// Some reading has a `..` segment.
    climbs: bool,
    /// The [`pairs`] of all its readings.
    pairs: u128,
}

/// A whole path in which `*` matches anything, split at its stars.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct PathPattern {
    exact: Vec<String>,
    loose: Vec<String>,
    /// The [`pairs`] that a path needs to match either form.
    pairs: u128,
}

impl RequestPath {
    /// From a request's path and query.
    pub(super) fn new(target: &str) -> Self {
        let sent = target.split('?').next().filter(|path| !path.is_empty()).unwrap_or("/");
        let (mut loose, mut climbs) = (Vec::new(), false);
        let mut text = sent.to_lowercase().replace("%2e", ".");
        for _ in 0..=MAX_DECODINGS {
            let segments = segments(&text);
            let mut readings = vec![joined(&segments)];
            if segments.contains(&"..") {
                climbs = true;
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
        let exact = respelt(sent);
        Self { pairs: pairs(&loose) | pairs(&[&exact]), exact, loose, climbs }
    }

    pub(super) fn exact(&self) -> &str {
        &self.exact
    }

    /// The text for a rule that allows this path alone, if there can be one.
    pub(super) fn nameable(&self) -> Option<&str> {
        (self.exact.starts_with('/') && PathPattern::new(&self.exact).matches(self, RuleKind::Allowing))
            .then_some(&self.exact)
    }
}

impl PathPattern {
    pub(super) fn new(text: &str) -> Self {
        let exact: Vec<_> = text.split('*').map(respelt).collect();
        let mut loose = fully_decoded(text);
        if loose.ends_with("*/") {
            loose.pop();
        }
        let loose: Vec<_> = loose.split('*').map(String::from).collect();
        Self { pairs: pairs(&exact) & pairs(&loose), exact, loose }
    }

    pub(super) fn matches(&self, path: &RequestPath, kind: RuleKind) -> bool {
        let matches_loosely = |reading: &String| glob(&self.loose, reading);
        match kind {
            _ if self.pairs & !path.pairs != 0 => false,
            RuleKind::Blocking => path.loose.iter().any(matches_loosely) || glob(&self.exact, &path.exact),
            RuleKind::Allowing => {
                !path.climbs && glob(&self.exact, &path.exact) && path.loose.iter().all(matches_loosely)
            }
        }
    }

    pub(super) fn text(&self) -> String {
        self.exact.join("*")
    }
}

/// A bit for each two bytes that stand side by side. Among many rules, it rules most out without a search.
fn pairs(texts: &[impl AsRef<str>]) -> u128 {
    let all = texts.iter().flat_map(|text| text.as_ref().as_bytes().windows(2));
    all.fold(0, |bits, pair| bits | 1 << (pair[0].wrapping_mul(37).wrapping_add(pair[1]) % 128))
}

fn respelt(path: &str) -> String {
    let respell = |segment| percent_encode(&percent_decode_str(segment).collect::<Vec<_>>(), ESCAPED).to_string();
    path.split('/').map(respell).collect::<Vec<_>>().join("/")
}

fn decoded(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().to_lowercase()
}

fn fully_decoded(path: &str) -> String {
    joined(&segments(&(0..MAX_DECODINGS).fold(path.to_owned(), |text, _| decoded(&text))))
}

/// Split at either slash, without `;parameters` or what follows a NUL or a `#`.
fn segments(path: &str) -> Vec<&str> {
    let path = path.split(['\0', '#']).next().unwrap_or_default();
    path.split(['/', '\\']).map(|segment| segment.split(';').next().unwrap_or_default().trim()).collect()
}

fn resolved<'a>(segments: &[&'a str]) -> Vec<&'a str> {
    let mut kept = Vec::new();
    for &segment in segments {
        match segment {
            "." => {}
            ".." => drop(kept.pop()),
            _ => kept.push(segment),
        }
    }
    kept
}

fn joined(segments: &[&str]) -> String {
    let named = segments.iter().filter(|segment| !matches!(**segment, "" | "."));
    named.fold("/".to_owned(), |path, segment| path + segment + "/")
}

/// Takes each piece between stars at its first place, so it never backtracks.
pub(super) fn glob(pieces: &[impl AsRef<str>], text: &str) -> bool {
    match pieces {
        [] => false,
        [whole] => whole.as_ref() == text,
        [first, middle @ .., last] => {
            let between = text.strip_prefix(first.as_ref()).and_then(|rest| rest.strip_suffix(last.as_ref()));
            let after = |rest, piece| Some(str::split_once(rest, AsRef::<str>::as_ref(piece))?.1);
            between.and_then(|between| middle.iter().try_fold(between, after)).is_some()
        }
    }
}
