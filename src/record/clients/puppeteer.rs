//! What the recorder assumes about Puppeteer's private scripts.

/// Assumes that Puppeteer gives its own scripts a `sourceURL` that begins with `pptr:internal`.
pub(super) const SCRIPT_MARKERS: &[&str] = &["pptr:internal"];
