//! Implements Chromium's `--dump-dom`, `--screenshot` and `--print-to-pdf` over CDP. Chromium does not run them while
//! remote debugging is on, which it always is in our browsers.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use tokio::time::timeout;

use crate::proxy::relay::Relay;
use crate::record::browser::Launch;
use crate::record::browser::cdp::page::{self, CaptureScreenshotParams, NavigateParams, PrintToPdfParams};
use crate::record::browser::cdp::runtime::EvaluateParams;
use crate::record::browser::cdp::target::{AttachToTargetParams, CreateTargetParams};
use crate::record::browser::cdp::{Evaluation, Event, Session};

/// How long a page may take to load, unless `--timeout` says otherwise.
const LOAD_DEADLINE: Duration = Duration::from_secs(300);
/// The expression for what `--dump-dom` prints.
const SERIALISE_DOM: &str = r"(document.doctype ? new XMLSerializer().serializeToString(document.doctype) + '\n' : '') + document.documentElement.outerHTML + '\n'";
/// Chromium gives this error for an HTTP error status with no body. It still counts as a page that has loaded.
const HTTP_STATUS_ERROR: &str = "net::ERR_HTTP_RESPONSE_CODE_FAILURE";

/// Loads the page that `launch` names, writes the files that its flags ask for, and returns what to print.
pub(super) async fn carry_out(relay: &Arc<Relay>, launch: &Launch) -> Result<String> {
    let (root, mut events) = relay.connect_own().await?;
    let page = open_tab(&root).await?;
    let address = launch.address().unwrap_or("about:blank".into());
    let loading = async {
        let navigated = page.call(NavigateParams::new(&address)).await?;
        if let Some(why) = navigated.error_text
            && why != HTTP_STATUS_ERROR
        {
            bail!("{address} did not load: {why}");
        }
        while let Some((_, event)) = events.recv().await {
            if matches!(event, Event::Loaded {}) {
                break;
            }
        }
        Ok(())
    };
    // A page that is still loading at the timeout is captured as it is, as Chromium would do.
    let load_timeout = duration_flag(launch, "timeout").unwrap_or(LOAD_DEADLINE);
    if let Ok(loaded) = timeout(load_timeout, loading).await {
        loaded?;
    }
    if let Some(budget) = duration_flag(launch, "virtual-time-budget") {
        tokio::time::sleep(budget.min(load_timeout)).await;
    }

    if launch.flag("screenshot").is_some() {
        let screenshot = page.call(CaptureScreenshotParams::default()).await?;
        write_decoded(&launch.path("screenshot", "screenshot.png"), screenshot.data.as_ref())?;
    }
    if launch.flag("print-to-pdf").is_some() {
        let params = PrintToPdfParams {
            display_header_footer: Some(launch.flag("no-pdf-header-footer").is_none()),
            print_background: Some(true),
            prefer_css_page_size: Some(true),
            ..Default::default()
        };
        let pdf = page.call(params).await?;
        write_decoded(&launch.path("print-to-pdf", "output.pdf"), pdf.data.as_ref())?;
    }
    if launch.flag("dump-dom").is_none() {
        return Ok(String::new());
    }
    let dom: Evaluation = page.call_as(EvaluateParams::new(SERIALISE_DOM)).await?;
    Ok(dom.result.value.as_str().unwrap_or_default().into())
}

/// Opens a blank tab, and returns a session in it that receives page events.
async fn open_tab(root: &Session) -> Result<Session> {
    let created = root.call(CreateTargetParams::from("about:blank")).await?;
    let attach = AttachToTargetParams {
        target_id: created.target_id,
        flatten: Some(true),
    };
    let attached = root.call(attach).await?;
    let page = root.sibling(attached.session_id.inner()).within(LOAD_DEADLINE);
    page.call(page::EnableParams::default()).await?;
    Ok(page)
}

/// Reads a flag whose value is a number of milliseconds.
fn duration_flag(launch: &Launch, name: &str) -> Option<Duration> {
    let milliseconds = launch.flag(name)?.parse().ok()?;
    Some(Duration::from_millis(milliseconds))
}

fn write_decoded(path: &Path, base64: &str) -> Result<()> {
    let bytes = BASE64_STANDARD.decode(base64)?;
    std::fs::write(path, bytes).with_context(|| format!("cannot write {}", path.display()))
}
