//! Navigates a tab, selects the frame to work in, and answers the tab's dialogs.

use std::time::Duration;

use anyhow::{Context, Result, bail};

use super::failure::{Failure, PageText};
use super::page::Page;
use super::state::State;
use crate::record::browser::cdp::page::{
    GetNavigationHistoryParams, HandleJavaScriptDialogParams, NavigateParams, NavigateReturns,
    NavigateToHistoryEntryParams, ReloadParams, StopLoadingParams,
};
use crate::record::browser::cdp::{CallError, History};

/// How long a site has to answer a navigation.
const ANSWER_DEADLINE: Duration = Duration::from_secs(30);
/// How long a document is then given to load.
const LOAD_DEADLINE: Duration = Duration::from_secs(15);

/// What Chromium's answer to `Page.navigate` means.
enum NavigationOutcome<'a> {
    /// The site answered with a document, an error status or a download.
    Answered,
    /// No answer came, for a reason such as `net::ERR_CONNECTION_REFUSED`.
    Failed { net_error: &'a str },
}

impl Page {
    /// Navigates, and returns once the site has answered, whatever its status.
    pub(crate) async fn go(&self, url: &str) -> Result<()> {
        let session = self.tab.session.within(ANSWER_DEADLINE);
        let answer = match session.call(NavigateParams::new(url)).await {
            Ok(answer) => answer,
            Err(CallError::Late(waited)) => {
                self.tab.session.send(StopLoadingParams {});
                bail!(Failure::SiteSilent(waited.as_secs()))
            }
            Err(error) => return Err(error.into()),
        };
        let NavigationOutcome::Failed { net_error } = NavigationOutcome::of(&answer) else {
            return Ok(());
        };
        let mut why = net_error.to_owned();
        // The proxy made the connection, so it may know more than the browser does.
        if let Some(run) = &self.connection.setup.run
            && let Some(request) = &answer.loader_id
            && let Some(failure) = run.recorder.origins.failure_of(request.inner())
        {
            why += &format!(": {}", failure.cause);
        }
        bail!(Failure::NotLoaded(PageText(why)))
    }

    /// Reloads, bypassing the cache, since the usual reason to reload is to see an edit.
    pub(crate) async fn reload(&self) -> Result<()> {
        let reload = ReloadParams {
            ignore_cache: Some(true),
            ..Default::default()
        };
        self.tab.session.call(reload).await?;
        Ok(())
    }

    /// Moves through the tab's history. `by` is -1 for back and 1 for forward.
    pub(crate) async fn traverse(&self, by: i64) -> Result<()> {
        let history: History = self.tab.session.call_as(GetNavigationHistoryParams {}).await?;
        let direction = if by < 0 { "back" } else { "forward" };
        let entry = usize::try_from(history.current_index + by)
            .ok()
            .and_then(|index| history.entries.get(index))
            .with_context(|| format!("There is no page to go {direction} to."))?;
        self.tab
            .session
            .call(NavigateToHistoryEntryParams::new(entry.id))
            .await?;
        Ok(())
    }

    /// Waits for any navigation in progress to load, and then for the recorder to end the current step.
    pub(crate) async fn settle(&self) {
        let connection = &self.connection;
        // A page that shows a dialog will not go on loading, so it is not waited for.
        let is_busy = |state: &State| {
            state
                .tab(self.tab.number)
                .is_some_and(|tab| tab.is_loading && tab.dialog.is_none())
        };
        // An action may start its navigation late, while the recorder is ending the step, so check twice.
        for _ in 0..2 {
            connection.catch_up().await;
            let has_loaded = connection.wait_until(LOAD_DEADLINE, |state| !is_busy(state)).await;
            self.end_step().await;
            connection.catch_up().await;
            if !has_loaded || !is_busy(&connection.state.borrow()) {
                return;
            }
        }
    }

    /// Makes selectors, snapshots and scripts start from the `<iframe>` that `target` names, or else from the main
    /// frame.
    pub(crate) async fn choose_frame(&self, target: Option<&str>) -> Result<()> {
        let mut chosen = None;
        if let Some(target) = target {
            let element = self.element(target).await?;
            let id = element.describe().await?.frame_id.filter(|id| *id != element.frame.id);
            chosen = Some(id.context("That is not a frame. Name an <iframe>, or `main`.")?);
        }
        self.connection.change_tab(self.tab.number, |tab| tab.frame = chosen);
        Ok(())
    }

    /// Accepts or dismisses the open dialog. A prompt gets `text`, or else keeps its default text.
    pub(crate) async fn answer_dialog(&self, accept: bool, text: Option<String>) -> Result<()> {
        let dialog = self.tab.dialog.clone().context("No dialog is open.")?;
        self.connection.change_tab(self.tab.number, |tab| tab.dialog = None);
        let answer = HandleJavaScriptDialogParams {
            accept,
            prompt_text: Some(text.unwrap_or(dialog.default_prompt)),
        };
        self.tab.session.call(answer).await?;
        Ok(())
    }
}

impl<'a> NavigationOutcome<'a> {
    fn of(answer: &'a NavigateReturns) -> Self {
        if answer.is_download == Some(true) {
            return Self::Answered;
        }
        match answer.error_text.as_deref() {
            // Chromium reports this for an HTTP error status with an empty body, although the site did answer.
            None | Some("net::ERR_HTTP_RESPONSE_CODE_FAILURE") => Self::Answered,
            Some(net_error) => Self::Failed { net_error },
        }
    }
}
