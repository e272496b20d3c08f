//! The kinds of step. A step is one recorded action or page change.
//!
//! The *client* is whatever drives the browser, such as Playwright. An *agent* is a client that uses webwitness's own
//! tools.

use serde::{Deserialize, Serialize};

/// What happened in a step.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum StepAction {
    Navigate,
    Click,
    Type,
    Press,
    Select,
    Upload,
    Scroll,
    Hover,
    Drag,
    Focus,
    /// An alert, confirm or prompt dialog was answered.
    Dialog,
    /// A page opened this tab.
    Popup,
    /// The client switched to this tab.
    Tab,
    /// The tab was closed.
    Close,
    Resize,
    /// A device, geolocation, CSS media or network conditions were emulated.
    Emulate,
    /// An agent ran a script, or a client's script changed the page.
    Evaluate,
    /// An agent set or cleared cookies.
    Cookies,
    /// An agent set or cleared web storage.
    Storage,
    /// An agent added or removed a mocked network response.
    Route,
    /// A person took control of the browser. Their actions were not recorded.
    HandOver,
    /// The page changed by itself after its last step had been ended, for instance by a mark.
    Change,
    /// The client asked to record the page's state, without acting on it.
    Mark,
    /// A diagnostic tool looked at the page.
    Inspect,
    /// A claim about the page was tested.
    Check,
    /// The project's files changed. The step has whatever hot reload then did to the page.
    Edit,
    /// Never stored. In a rerun, it replaces a step that cannot be repeated, so that the step's tab settings are still
    /// applied.
    Setup,
    /// The stored step has no action, or one that this release does not recognise.
    #[default]
    #[serde(other)]
    Unknown,
}

impl StepAction {
    /// Whether a rerun repeats a step of this kind. It skips steps that only observed the page, and steps whose details
    /// are not stored, such as setting cookies.
    pub(crate) fn is_repeatable(self) -> bool {
        !matches!(
            self,
            Self::Change
                | Self::Inspect
                | Self::Edit
                | Self::Evaluate
                | Self::Cookies
                | Self::Storage
                | Self::Route
                | Self::HandOver
        )
    }
}
