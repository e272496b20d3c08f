//! What the recorder assumes about the private scripts of ChromeDriver, through which Selenium drives a browser.

/// Assumes that the globals which ChromeDriver adds to a page have `cdc_` in their names.
pub(super) const SCRIPT_MARKERS: &[&str] = &["cdc_"];
