//! Decides from the settings whether a foreign (unguarded) browser is stopped or left running, and reports it.

use tracing::debug;

use crate::config::{ForeignBrowsers, Settings};
use crate::model::run::{Fate, ForeignBrowser};
use crate::store::redact::Writer;
use crate::system::terminal::{BOLD, RED, printable, say, warn};

/// A browser is spared if one of its `descriptions`, such as its command line, contains an entry of the
/// `spare_browsers` setting. Otherwise the `foreign_browsers` setting decides.
pub(super) fn decide(settings: &Settings, descriptions: &[String]) -> Fate {
    let describes_browser = |phrase: &String| descriptions.iter().any(|text| text.contains(phrase));
    if settings.spare_browsers.iter().any(describes_browser) {
        return Fate::Spared;
    }
    match settings.foreign_browsers {
        ForeignBrowsers::Allow => Fate::Allowed,
        ForeignBrowsers::Stop => Fate::Stopped,
    }
}

/// Records a foreign browser in the run, and prints a message unless an identical one was already reported.
pub(super) fn announce(writer: &Writer, found: &ForeignBrowser) {
    debug!(fate = ?found.fate, program = %found.program, "found a foreign browser");
    let is_first = writer.note_foreign(found.clone());
    if !is_first {
        return;
    }
    let description = found.to_string();
    match found.fate {
        Fate::Stopped => say(format_args!("{RED}{BOLD}error:{BOLD:#} {}", printable(&description))),
        Fate::Allowed => warn(&description),
        Fate::Spared => say(printable(&description)),
    }
}
