//! Debugger features: loading a page's source maps, and collecting the exceptions that it catches.

use anyhow::{Context, Result, ensure};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use url::Url;

use super::page::Page;
use crate::record::browser::cdp::Session;
use crate::record::browser::cdp::debugger::{self, SetPauseOnExceptionsParams, SetPauseOnExceptionsState};
use crate::record::browser::cdp::io::{CloseParams, ReadParams, StreamHandle};
use crate::record::browser::cdp::network::{LoadNetworkResourceOptions, LoadNetworkResourceParams};

const MAX_RESOURCE_BYTES: usize = 64 << 20;

impl Page {
    /// Loads a file such as a source map. The browser makes the request, so it is guarded and recorded.
    pub(crate) async fn fetch(&self, url: &Url) -> Result<Vec<u8>> {
        let session = &self.tab.session;
        let request = LoadNetworkResourceParams {
            frame_id: Some(self.tab.target.clone().into()),
            url: url.to_string(),
            options: LoadNetworkResourceOptions {
                disable_cache: true,
                include_credentials: true,
            },
        };
        let resource = session.call(request).await?.resource;
        let stream = resource.stream.context("it did not load")?;
        let content = read_to_end(session, &stream).await;
        session.send(CloseParams::new(stream));
        content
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

async fn read_to_end(session: &Session, stream: &StreamHandle) -> Result<Vec<u8>> {
    let mut content = Vec::new();
    loop {
        let part = session.call(ReadParams::new(stream.clone())).await?;
        if part.base64_encoded == Some(true) {
            content.extend(BASE64_STANDARD.decode(part.data)?);
        } else {
            content.extend(part.data.into_bytes());
        }
        ensure!(content.len() <= MAX_RESOURCE_BYTES, "it is too large");
        if part.eof {
            return Ok(content);
        }
    }
}
