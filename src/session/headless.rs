//! `--dump-dom`, `--screenshot` and `--print-to-pdf`. Chromium does not do these while it is being debugged, so the run
//! does them as its client.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use tokio::time::timeout;

use crate::browser::Launch;
use crate::browser::cdp::page::{self, CaptureScreenshotParams, NavigateParams, PrintToPdfParams};
use crate::browser::cdp::runtime::EvaluateParams;
use crate::browser::cdp::target::{AttachToTargetParams, CreateTargetParams};
use crate::browser::cdp::{Evaluation, Event};
use crate::relay::Relay;

const LOAD_DEADLINE: Duration = Duration::from_secs(300);
const SERIALISED: &str = r"(document.doctype ? new XMLSerializer().serializeToString(document.doctype) + '\n' : '') + document.documentElement.outerHTML + '\n'";

/// Writes the files that `asked` names, and returns what to print.
pub(super) async fn carry_out(relay: &Arc<Relay>, asked: &Launch) -> Result<String> {
    let (root, mut events) = relay.connect_own().await?;
    let tab = root.call(CreateTargetParams::from("about:blank")).await?.target_id;
    let attached = root.call(AttachToTargetParams { target_id: tab, flatten: Some(true) }).await?;
    let page = root.sibling(attached.session_id.inner()).within(LOAD_DEADLINE);
    page.call(page::EnableParams::default()).await?;
    let address = asked.address().unwrap_or("about:blank".into());
    let loading = async {
        let navigated = page.call(NavigateParams::new(&address));
        if let Some(why) = navigated.await?.error_text.filter(|why| why != "net::ERR_HTTP_RESPONSE_CODE_FAILURE") {
            bail!("{address} did not load: {why}");
        }
        while events.recv().await.is_some_and(|(_, event)| !matches!(event, Event::Loaded {})) {}
        Ok(())
    };
    let patience = asked.flag("timeout").and_then(|ms| ms.parse().ok()).map_or(LOAD_DEADLINE, Duration::from_millis);
    timeout(patience, loading).await.unwrap_or(Ok(()))?;
    if let Some(budget) = asked.flag("virtual-time-budget").and_then(|ms| ms.parse().ok()) {
        tokio::time::sleep(Duration::from_millis(budget).min(patience)).await;
    }

    let save = |flag, usual, base64: &str| {
        let path = asked.path(flag, usual);
        std::fs::write(&path, BASE64_STANDARD.decode(base64)?)
            .with_context(|| format!("cannot write {}", path.display()))
    };
    if asked.flag("screenshot").is_some() {
        save("screenshot", "screenshot.png", page.call(CaptureScreenshotParams::default()).await?.data.as_ref())?;
    }
    if asked.flag("print-to-pdf").is_some() {
        let display_header_footer = Some(asked.flag("no-pdf-header-footer").is_none());
        let params = PrintToPdfParams {
            display_header_footer,
            print_background: Some(true),
            prefer_css_page_size: Some(true),
            ..Default::default()
        };
        save("print-to-pdf", "output.pdf", page.call(params).await?.data.as_ref())?;
    }
    if asked.flag("dump-dom").is_none() {
        return Ok(String::new());
    }
    let dom: Evaluation = page.call_as(EvaluateParams::new(SERIALISED)).await?;
    Ok(dom.result.value.as_str().unwrap_or_default().into())
}
