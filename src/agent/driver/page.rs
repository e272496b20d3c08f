//! [`Page`], the handle on the tab that the driver acts on, and its hooks into the recorder. A step is one recorded
//! action, with captures of the page before and after it.
//!
//! The other modules of the driver each add one kind of action to [`Page`].

use std::sync::{Arc, Mutex};

use anyhow::{Result, bail, ensure};
use serde::Deserialize;
use url::Url;

use super::connection::Connection;
use super::failure::{Failure, PageText};
use super::state::Tab;
use crate::model::run::{RecordedAction, Rect, Step, StepAction};
use crate::record::{InFlight, Notes, Recorder};
use crate::store::redact::Redactor;
use crate::system::locked::Locked;
use crate::system::terminal::shortened;

/// A handle on the current tab. It is short-lived: each tool call or rerun step makes a new one.
pub(crate) struct Page {
    pub(crate) connection: Arc<Connection>,
    /// A copy of the tab's state from when this handle was made. Later events do not change it.
    pub(crate) tab: Tab,
    /// Keeps the step that [`Self::begin`] opened from ending until this handle is dropped.
    announced: Mutex<Option<InFlight>>,
    /// The URLs at which the guard has already allowed a caller's script.
    pub(super) scriptable_urls: Mutex<Vec<Url>>,
}

/// The main document, as `pageState` in the driver's scripts describes it.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct PageState {
    pub(crate) url: String,
    pub(crate) title: String,
    /// The HTTP status, or 0 if the document did not come by HTTP.
    pub(crate) status: u16,
    /// Whether the document is the browser's own error page.
    pub(crate) has_failed: bool,
    /// The value of `document.readyState`.
    pub(crate) readiness: String,
    /// The part of the page that is in view, measured from the page's top left corner.
    pub(crate) viewport: Rect,
    /// The whole scrollable page.
    pub(crate) whole: Rect,
    pub(crate) pixel_ratio: f64,
    /// A short name for the focused element, such as `input#email`.
    pub(crate) focus: Option<String>,
}

impl Page {
    /// Returns the current tab. It fails if the tab cannot answer, because it has crashed or shows a dialog.
    pub(crate) fn current(connection: Arc<Connection>) -> Result<Self> {
        let page = Self::in_any_state(connection)?;
        ensure!(!page.tab.has_crashed, Failure::TabCrashed);
        if let Some(dialog) = &page.tab.dialog {
            bail!(Failure::DialogOpen(PageText(dialog.description.clone())));
        }
        Ok(page)
    }

    /// Returns the current tab, even if it has crashed or shows a dialog.
    pub(crate) fn in_any_state(connection: Arc<Connection>) -> Result<Self> {
        let tab = connection.state.borrow().current_tab().cloned();
        Ok(Self {
            connection,
            tab: tab.ok_or(Failure::TabClosed)?,
            announced: Mutex::default(),
            scriptable_urls: Mutex::default(),
        })
    }

    pub(crate) fn redactor(&self) -> &Redactor {
        &self.connection.setup.redactor
    }

    /// Fails if the run is recorded by another process, or nothing is recorded.
    pub(crate) fn recorder(&self) -> Result<&Arc<Recorder>> {
        self.connection.recorder()
    }

    /// Opens a step explicitly, for an action that the recorder cannot infer from the CDP commands.
    pub(crate) async fn begin(&self, action: StepAction, label: String) {
        self.begin_with(action, label, None).await;
    }

    /// Does what [`Self::begin`] does, and stores `act` so that a rerun can repeat the step.
    pub(crate) async fn begin_with(&self, action: StepAction, label: String, act: Option<RecordedAction>) {
        if let Ok(recorder) = self.recorder() {
            let announced = recorder.begin(&self.tab.target, action, label, act).await;
            *self.announced.locked() = announced;
        }
    }

    /// Ends the open step, so that the next action is recorded separately.
    pub(crate) async fn end_step(&self) {
        if let Ok(recorder) = self.recorder() {
            recorder.end_step(&self.tab.target).await;
        }
    }

    /// Records a step that captures the page without acting on it.
    pub(crate) async fn note(&self, action: StepAction, label: String, notes: Notes) -> Result<Step> {
        self.recorder()?.note(&self.tab.target, action, label, notes).await
    }

    /// Asks the recorder for the next step's "before" capture, before the driver's scripts focus or scroll anything.
    pub(super) async fn capture_before_action(&self) {
        // Capturing would end a step that `begin` has opened.
        if self.announced.locked().is_some() {
            return;
        }
        if let Ok(recorder) = self.recorder() {
            recorder.prepare(&self.tab.target).await;
        }
    }
}

impl PageState {
    /// Describes the page in one line, such as `https://shop.test/cart "Your cart"`.
    pub(crate) fn heading(&self) -> String {
        let mut heading = format!("{} {:?}", shortened(&self.url, 300), shortened(&self.title, 200));
        if self.status >= 400 {
            heading += &format!(" (HTTP {})", self.status);
        }
        heading
    }
}
