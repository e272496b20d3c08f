//! The recorder's methods for the run that owns the browser: starting, opening the first pages, and ending.

use std::path::Path;

use anyhow::{Context, Result};

use super::{ATTACH_WAIT, Recorder};
use crate::record::browser::cdp;
use crate::record::browser::cdp::browser::{SetDownloadBehaviorBehavior, SetDownloadBehaviorParams};
use crate::record::browser::cdp::page::NavigateParams;
use crate::record::browser::cdp::target::CreateTargetParams;
use crate::record::steps::{Command, Gesture};

impl Recorder {
    /// Attaches to every target, present and future. Downloads go to `downloads` until a client says otherwise.
    pub(crate) async fn start(&self, downloads: Option<&Path>) -> Result<()> {
        let behavior = match downloads {
            Some(_) => SetDownloadBehaviorBehavior::Allow,
            None => SetDownloadBehaviorBehavior::Default,
        };
        self.root.send(SetDownloadBehaviorParams {
            download_path: downloads.map(|folder| folder.to_string_lossy().into()),
            events_enabled: Some(true),
            ..SetDownloadBehaviorParams::new(behavior)
        });
        let attached = self.root.call(cdp::auto_attach(&[])).await;
        attached.context("the browser would not let its tabs be recorded; try a newer one")?;
        Ok(())
    }

    /// Opens an address from the browser's command line, in an unused tab if there is one.
    pub(crate) async fn open_first_page(&self, url: &str) {
        let unused_tab = self.targets.tabs().into_iter().find(|tab| tab.number().is_none());
        let target = match unused_tab {
            Some(tab) => tab.page.id.clone(),
            None => {
                let created = self.root.call(CreateTargetParams::default()).await;
                created.map(|created| created.target_id.into()).unwrap_or_default()
            }
        };
        self.navigate(&target, url).await;
    }

    /// Navigates a new tab, as a step, and returns once the navigation is under way.
    pub(crate) async fn navigate(&self, target: &str, url: &str) {
        let Some(tab) = self.attached_tab(target).await else {
            return;
        };
        let _in_flight = tab.delay(Command::Act(Gesture::navigate(url))).await;
        // Clients read a new tab's address as soon as they are answered, so give the navigation time to commit.
        let session = tab.page.session.within(ATTACH_WAIT);
        let _ = session.call(NavigateParams::new(url)).await;
    }

    /// Ends the open steps of the tabs that a test has acted on, so that none runs on into the next test.
    pub(crate) async fn finish_test(&self, test: u32) {
        self.finish_tabs(|tab| tab.test() == Some(test)).await;
    }

    /// Ends every tab's open step. `why` is recorded as the reason for the missing captures.
    pub(crate) fn browser_ended(&self, why: &str) {
        self.targets.end_all(why);
    }
}
