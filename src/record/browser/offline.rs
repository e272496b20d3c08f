//! A browser for webwitness's own work, such as encoding a video. It can reach no site, and is not recorded.

use std::net::{Ipv4Addr, TcpListener};
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::cdp::{Cdp, Session};
use super::installed::Candidates;
use super::launch::Launch;
use super::plan::{Plan, RunOptions};
use super::process::Browser;
use crate::config::{Options, Settings};

pub(crate) struct Offline {
    browser: Browser,
    /// The browser's proxy, which never answers.
    _dead_end: TcpListener,
}

impl Offline {
    pub(crate) async fn start(candidates: &Candidates, scratch: &Path) -> Result<Self> {
        let dead_end = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        let settings = &Settings::from_flags(&Options::default())?;
        let proxy = dead_end.local_addr()?;
        let attempt = |program: PathBuf| async move {
            let options = RunOptions {
                program: &program,
                settings,
                scratch,
                is_frozen: false,
                proxy,
                spki_hash: "",
            };
            start_browser(Plan::new(Launch::own(None), &options)?).await
        };
        Ok(Self {
            browser: candidates.first_that_starts(None, attempt).await?,
            _dead_end: dead_end,
        })
    }

    /// The session on the browser itself.
    pub(crate) fn root(&self) -> Session {
        self.browser.cdp.root()
    }

    pub(crate) async fn close(self) {
        self.browser.kill().await;
    }
}

/// Starts a browser whose events are ignored, and waits until it answers.
async fn start_browser(plan: Plan) -> Result<Browser> {
    let (cdp, outgoing) = Cdp::new();
    let (browser, mut incoming) = Browser::spawn(&plan, cdp.clone(), outgoing)?;
    tokio::spawn(async move {
        while let Some(message) = incoming.next().await {
            cdp.receive(&message, |_event| {});
        }
        cdp.close();
    });
    browser.version().await?;
    Ok(browser)
}
