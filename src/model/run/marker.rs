//! The marker that replaces a secret: `REDACTED`, usually with a number, as in `REDACTED_3`, that distinguishes the
//! secrets within one run.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::bytes::Regex;

/// With or without its number, it needs no escaping in a URL, a header, JSON or markup.
pub(crate) const MARKER: &str = "REDACTED";

pub(crate) fn numbered_marker(number: u64) -> String {
    format!("{MARKER}_{number}")
}

pub(crate) fn contains_marker(text: &[u8]) -> bool {
    memchr::memmem::find(text, MARKER.as_bytes()).is_some()
}

/// Removes the number from each marker, since the numbers mean nothing outside their run.
pub(crate) fn without_marker_numbers(text: &[u8]) -> Cow<'_, [u8]> {
    static NUMBERED: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(&format!("{MARKER}(?:_[0-9]+)+")).expect("the pattern is valid"));
    NUMBERED.replace_all(text, MARKER.as_bytes())
}
