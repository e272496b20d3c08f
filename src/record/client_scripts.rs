//! Reads a command that evaluates a client's script: where it runs, and what it seems about to do. Whether it is a step
//! depends on what it then does, which `recorder/scripts.rs` watches.

use std::hash::{DefaultHasher, Hash, Hasher};

use serde::Deserialize;

use super::clients::{self, playwright};
use super::steps::{Gesture, Navigation};
use crate::record::browser::cdp::runtime::ExecutionContextId;

/// Clients put the code that acts first, and may follow it with megabytes of arguments.
const SCRIPT_BYTES_READ: usize = 4096;

pub(crate) struct Script {
    pub(super) purpose: Purpose,
    /// The execution context that it runs in, unless that is the main frame's own.
    pub(super) context: Option<ExecutionContextId>,
    /// Whether it is part of the client's machinery, and was not written by the client's user.
    pub(super) is_clients_own: bool,
    /// Whether it is the client's way of setting a page's content, which may run in an isolated world.
    pub(super) writes_document: bool,
    /// A hash of its source and its arguments.
    pub(super) text_hash: u64,
}

/// The parameters that say where a script runs.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Whereabouts {
    #[serde(alias = "executionContextId")]
    context_id: Option<i64>,
    object_id: Option<String>,
}

/// What a script seems about to do, going by the start of its source. This only decides whether it is handled as the
/// beginning of an action.
pub(super) enum Purpose {
    /// It gives no sign of acting.
    Look,
    Navigate(Navigation),
    /// It is part of a client's screenshot.
    Screenshot,
    Scroll,
    /// It focuses, fills or clicks an element, or the like.
    Act,
}

impl Script {
    /// `params` is the JSON of a `Runtime.evaluate` or `Runtime.callFunctionOn` command.
    pub(super) fn of(params: &str) -> Self {
        let start = start_of(params);
        // The ids of remote objects differ each time that a script runs.
        let mut hasher = DefaultHasher::new();
        for part in regex::regex!(r#""objectId":"[^"]*""#).split(start) {
            part.hash(&mut hasher);
        }
        Self {
            purpose: purpose_of(params),
            context: context_of(params),
            is_clients_own: clients::is_plumbing(start),
            writes_document: start.contains("document.write("),
            text_hash: hasher.finish(),
        }
    }

    /// Whether the script may only be focusing or scrolling for the client's next input.
    pub(super) fn may_prepare_input(&self) -> bool {
        matches!(self.purpose, Purpose::Act | Purpose::Scroll)
    }
}

impl Purpose {
    /// The gesture that a script with this purpose stands for, if any.
    pub(super) fn gesture(&self) -> Option<Gesture> {
        match self {
            Self::Look | Self::Screenshot => None,
            Self::Navigate(navigation) => Some(Gesture::Navigate(navigation.clone())),
            Self::Scroll => Some(Gesture::Prepare { is_scroll: true }),
            Self::Act => Some(Gesture::Prepare { is_scroll: false }),
        }
    }
}

fn context_of(params: &str) -> Option<ExecutionContextId> {
    let Whereabouts { context_id, object_id } = serde_json::from_str(params).ok()?;
    // V8 writes an object's id as `ISOLATE.CONTEXT.NUMBER`.
    let of_object = || object_id?.split('.').nth(1)?.parse().ok();
    context_id.or_else(of_object).map(ExecutionContextId::new)
}

fn purpose_of(params: &str) -> Purpose {
    let start = start_of(params);
    // Some clients have no other way to go back or forward.
    if start.contains(r#""expression":"history.back()""#) {
        return Purpose::Navigate(Navigation::History(-1));
    }
    if start.contains(r#""expression":"history.forward()""#) {
        return Purpose::Navigate(Navigation::History(1));
    }

    if clients::is_bundle(start) {
        Purpose::Look
    } else if playwright::is_screenshot_script(start) {
        Purpose::Screenshot
    } else if scrolls(start) {
        Purpose::Scroll
    } else if acts_on_an_element(start) || playwright::calls_action_helper(start) {
        Purpose::Act
    } else {
        Purpose::Look
    }
}

/// Whether a user-written script seems to change the page or its storage in a way that is not recorded as a step.
/// Clicking or typing is recorded as a step, and so does not count.
pub(crate) fn changes_the_page(script: &str) -> bool {
    let changes = regex::bytes::regex!(
        r"(?x-u)
            # It writes to storage or to cookies.
            Storage\.(setItem|removeItem|clear)\( | Storage(\.\w+|\[[^\]]+\])\s*=[^=] | document\.cookie\s*=[^=>]
            # It sends a request, or replaces a function that does.
            | \bfetch\( | \bXMLHttpRequest\b | \b(fetch|sendBeacon|WebSocket)\s*=[^=>]
            # It navigates.
            | location(\.href|\.hash)?\s*=[^=>] | location\.(assign|replace|reload)\( | history\.(go|pushState)\(
            # It edits the document.
            | (document\.title | \.(innerHTML|textContent|innerText) | \.style\.\w+)\s*=[^=>]
            | document\.write\( | \.remove\(\) | classList\.(add|remove|toggle)\(
            # It sets a global.
            | window\.[a-bd-z]\w*\s*=[^=>]"
    );
    let first_bytes = &script.as_bytes()[..script.len().min(SCRIPT_BYTES_READ)];
    changes.is_match(first_bytes) && !clients::is_internal_script(start_of(script))
}

/// Whether a script calls `scroll`, `scrollTo` or `scrollBy`, or assigns to `scrollTop` or `scrollLeft`.
fn scrolls(script: &str) -> bool {
    regex::regex!(r"\bscroll(To|By)?\(|\.scroll(Top|Left)\s*[-+]?=[^=]").is_match(script)
}

/// Whether a script uses one of the DOM's own ways to act on an element.
fn acts_on_an_element(script: &str) -> bool {
    let actions = regex::regex!(
        r"(?x) \.(value|checked|selected|selectedIndex|innerHTML)\s*=[^=] | document\.write\(
            | \.(click|focus|blur|select|dispatchEvent|submit|requestSubmit|scrollIntoView|scrollIntoViewIfNeeded)\("
    );
    actions.is_match(script)
}

fn start_of(script: &str) -> &str {
    &script[..script.floor_char_boundary(SCRIPT_BYTES_READ)]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_script_changes_the_page_if_it_writes_and_is_not_a_clients_own() {
        for script in [
            "localStorage.setItem('cart', '1')",
            "document.cookie = 'a=1'",
            "fetch('/api')",
            "location.hash = '#top'",
            "node.style.color = 'red'",
            "window.flags = {}",
        ] {
            assert!(changes_the_page(script), "{script}");
        }
        for script in ["document.title", "location.href == '/'", "injected.node.remove()"] {
            assert!(!changes_the_page(script), "{script}");
        }
    }

    #[test]
    fn a_scripts_purpose_is_guessed_from_its_calls_unless_it_is_a_bundle() {
        assert!(matches!(purpose_of("document.title"), Purpose::Look));
        assert!(matches!(purpose_of("window.scrollBy(0, 100)"), Purpose::Scroll));
        assert!(matches!(purpose_of("node.click()"), Purpose::Act));
        assert!(matches!(purpose_of("injected.fill(node, value)"), Purpose::Act));
        assert!(matches!(
            purpose_of("window.__pwCleanupScreenshot?.()"),
            Purpose::Screenshot
        ));
        assert!(matches!(
            purpose_of("module.exports = () => node.click()"),
            Purpose::Look
        ));
    }
}
