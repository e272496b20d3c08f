//! Moving a tab between addresses and frames, and answering its dialogs.

use std::time::Duration;

use anyhow::{Context, Result, bail};

use super::failure::{Failure, PageText};
use super::page::Page;
use super::state::State;
use crate::browser::cdp::page::{
    GetNavigationHistoryParams, HandleJavaScriptDialogParams, NavigateParams, NavigateToHistoryEntryParams,
    ReloadParams, StopLoadingParams,
};
use crate::browser::cdp::{CallError, History};

const ANSWER_DEADLINE: Duration = Duration::from_secs(30);
const LOAD_DEADLINE: Duration = Duration::from_secs(15);

impl Page {
    /// Returns once the site has answered, whatever its status.
    pub(crate) async fn go(&self, url: &str) -> Result<()> {
        match self.tab.session.within(ANSWER_DEADLINE).call(NavigateParams::new(url)).await {
            Ok(answer) => match answer.error_text {
                Some(why) if why != "net::ERR_HTTP_RESPONSE_CODE_FAILURE" && answer.is_download != Some(true) => {
                    let known = self.connection.setup.run.as_ref().zip(answer.loader_id);
                    let failure =
                        known.and_then(|((_, recorder), request)| recorder.origins.failure_of(request.inner()));
                    bail!(Failure::NotLoaded(PageText(
                        failure.map_or(why.clone(), |it| format!("{why}: {}", it.cause))
                    )))
                }
                _ => Ok(()),
            },
            Err(CallError::Late(waited)) => {
                self.tab.session.send(StopLoadingParams {});
                bail!(Failure::SiteSilent(waited.as_secs()))
            }
            Err(error) => Err(error.into()),
        }
    }

    /// Past the cache, which would hide the edit that is the reason to reload.
    pub(crate) async fn reload(&self) -> Result<()> {
        Ok(self.tab.session.call(ReloadParams { ignore_cache: Some(true), ..Default::default() }).await.map(drop)?)
    }

    /// `by` is -1 for back and 1 for forward.
    pub(crate) async fn traverse(&self, by: i64) -> Result<()> {
        let history: History = self.tab.session.call_as(GetNavigationHistoryParams {}).await?;
        let entry = usize::try_from(history.current_index + by).ok().and_then(|index| history.entries.get(index));
        let entry =
            entry.with_context(|| format!("There is no page to go {} to.", if by < 0 { "back" } else { "forward" }))?;
        Ok(self.tab.session.call(NavigateToHistoryEntryParams::new(entry.id)).await.map(drop)?)
    }

    /// Waits for a document that is on its way, and then for the recorder to end the step.
    pub(crate) async fn settle(&self) {
        let Self { connection, tab, .. } = self;
        let is_busy =
            |state: &State| state.tabs.iter().any(|it| it.number == tab.number && it.is_loading && it.dialog.is_none());
        // An action may start its navigation only while the recorder waits.
        for _ in 0..2 {
            connection.catch_up().await;
            let has_loaded = connection.until(LOAD_DEADLINE, |state| (!is_busy(state)).then_some(())).await.is_some();
            self.end_step().await;
            connection.catch_up().await;
            if !has_loaded || !is_busy(&connection.state.borrow()) {
                return;
            }
        }
    }

    /// Makes selectors, snapshots and scripts start from an `<iframe>`, or else from the main frame.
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

    pub(crate) async fn answer_dialog(&self, accept: bool, text: Option<String>) -> Result<()> {
        let (_, preset) = self.tab.dialog.clone().context("No dialog is open.")?;
        self.connection.change_tab(self.tab.number, |tab| tab.dialog = None);
        let answer = HandleJavaScriptDialogParams { accept, prompt_text: text.or(Some(preset)) };
        Ok(self.tab.session.call(answer).await.map(drop)?)
    }
}
