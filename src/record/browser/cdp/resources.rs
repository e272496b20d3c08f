//! Has the browser load a file such as a source map. The request goes through the proxy, so it is guarded and recorded.

use anyhow::{Context, Result, ensure};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use chromiumoxide_cdp::cdp::browser_protocol::io::{CloseParams, ReadParams, StreamHandle};
use chromiumoxide_cdp::cdp::browser_protocol::network::{LoadNetworkResourceOptions, LoadNetworkResourceParams};
use url::Url;

use super::session::Session;

const MAX_RESOURCE_BYTES: usize = 64 << 20;

/// `frame` is the id of a frame of the session, on whose behalf the file is loaded.
pub(crate) async fn load_resource(session: &Session, frame: &str, url: &Url) -> Result<Vec<u8>> {
    let request = LoadNetworkResourceParams {
        frame_id: Some(frame.to_owned().into()),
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
