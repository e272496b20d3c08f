//! Checks with the guard before the driver sends input, or a caller's script, to a frame.
//!
//! The CDP relay cannot make these checks, because it knows neither which frame a command is for nor what the driver's
//! own scripts do. The frame's ancestors are checked too, since an `about:blank` frame has its parent's origin and a
//! script can reach ancestor frames.

use anyhow::{Result, anyhow, ensure};
use url::Url;

use super::connection::RunHandles;
use super::element::Frame;
use super::page::Page;
use crate::guard::Action;
use crate::record::browser::cdp::CallError;
use crate::system::locked::Locked;

impl Page {
    /// Fails if the rules do not allow clicks and keys in `frame`.
    pub(super) fn admit_input(&self, frame: &Frame) -> Result<()> {
        let Some(RunHandles { guard, recorder }) = &self.connection.setup.run else {
            return Ok(());
        };
        let step = recorder.step_in(&self.tab.target);
        for url in self_and_ancestor_urls(frame) {
            guard
                .admit_action(Action::Input { page: &url }, step)
                .map_err(|blocked| anyhow!(blocked.explanation()))?;
        }
        Ok(())
    }

    /// Fails if the rules do not allow a caller's script in `frame`. If a rule requires a person's approval, each
    /// [`Page`] asks only once per URL, however often the script is run.
    pub(super) async fn admit_script(&self, frame: &Frame, source: &str) -> Result<()> {
        let Some(RunHandles { guard, recorder }) = &self.connection.setup.run else {
            return Ok(());
        };
        for url in self_and_ancestor_urls(frame) {
            if self.scriptable_urls.locked().contains(&url) {
                continue;
            }
            let step = recorder.step_in(&self.tab.target);
            guard
                .ask_about(Action::Evaluate { page: &url }, source, step)
                .await
                .map_err(|blocked| anyhow!(blocked.explanation()))?;
            self.scriptable_urls.locked().push(url);
        }
        // While we waited for approval, the frame may have navigated to a page that was not approved.
        if guard.limits_evaluation() {
            let frames = self.frames().await?;
            let has_same_document = frames
                .iter()
                .any(|now| now.id == frame.id && now.loader == frame.loader);
            ensure!(has_same_document, CallError::Refused("the page has moved on".into()));
        }
        Ok(())
    }
}

/// Lists the URLs of `frame` and of its ancestor frames.
fn self_and_ancestor_urls(frame: &Frame) -> Vec<Url> {
    frame
        .lineage()
        .filter_map(|frame| Url::parse(&frame.url).ok())
        .collect()
}
