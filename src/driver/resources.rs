//! What a debugger would ask of a page: its source maps, and the exceptions that it catches.

use anyhow::{Context, Result, ensure};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use url::Url;

use super::page::Page;
use crate::browser::cdp::debugger::{self, SetPauseOnExceptionsParams, SetPauseOnExceptionsState};
use crate::browser::cdp::io::{CloseParams, ReadParams};
use crate::browser::cdp::network::{LoadNetworkResourceOptions, LoadNetworkResourceParams};

const MAX_RESOURCE_BYTES: usize = 64 << 20;

impl Page {
    /// The browser makes the request, so it is guarded and recorded.
    pub(crate) async fn fetch(&self, url: &Url) -> Result<Vec<u8>> {
        let (session, options) = (&self.tab.session, LoadNetworkResourceOptions::new(true, true));
        let request =
            LoadNetworkResourceParams { frame_id: Some(self.tab.target.clone().into()), url: url.to_string(), options };
        let stream = session.call(request).await?.resource.stream.context("it did not load")?;
        let mut content = Vec::new();
        let read = async {
            loop {
                let part = session.call(ReadParams::new(stream.clone())).await?;
                content.extend(if part.base64_encoded == Some(true) {
                    BASE64_STANDARD.decode(part.data)?
                } else {
                    part.data.into()
                });
                ensure!(content.len() <= MAX_RESOURCE_BYTES, "it is too large");
                if part.eof {
                    return Ok(());
                }
            }
        };
        let read = read.await;
        session.send(CloseParams::new(stream));
        read.map(|()| content)
    }

    /// Whether the connection notes each exception that this tab catches. Its scripts then run more slowly.
    pub(crate) async fn note_caught(&self, is_wanted: bool) -> Result<()> {
        let session = &self.tab.session;
        if !is_wanted {
            return Ok(session.call(debugger::DisableParams {}).await.map(drop)?);
        }
        session.call(debugger::EnableParams::default()).await?;
        Ok(session.call(SetPauseOnExceptionsParams::new(SetPauseOnExceptionsState::All)).await.map(drop)?)
    }
}
