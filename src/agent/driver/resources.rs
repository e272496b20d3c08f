//! Debugger features: loading a page's source maps, and collecting the exceptions that it catches.

use anyhow::Result;
use url::Url;

use super::page::Page;
use crate::record::browser::cdp;
use crate::record::browser::cdp::debugger::{self, SetPauseOnExceptionsParams, SetPauseOnExceptionsState};

impl Page {
    /// Loads a file such as a source map. The browser makes the request, so it is guarded and recorded.
    pub(crate) async fn fetch(&self, url: &Url) -> Result<Vec<u8>> {
        cdp::load_resource(&self.tab.session, &self.tab.target, url).await
    }

    /// Starts collecting the exceptions that this tab's scripts catch. It enables the debugger, which slows scripts
    /// down.
    pub(crate) async fn start_noting_caught(&self) -> Result<()> {
        let session = &self.tab.session;
        session.call(debugger::EnableParams::default()).await?;
        session
            .call(SetPauseOnExceptionsParams::new(SetPauseOnExceptionsState::All))
            .await?;
        Ok(())
    }

    pub(crate) async fn stop_noting_caught(&self) -> Result<()> {
        self.tab.session.call(debugger::DisableParams {}).await?;
        Ok(())
    }
}
