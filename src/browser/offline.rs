//! A browser for work of our own, which loads no site and is not recorded.

use std::net::{Ipv4Addr, TcpListener};
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::cdp::{Cdp, Session};
use super::flags::{Launch, Plan, Setup};
use super::installed::Candidates;
use super::process::Browser;
use crate::config::{Options, Settings};

pub(crate) struct Offline {
    browser: Browser,
    /// Its proxy, which never answers.
    _dead_end: TcpListener,
}

impl Offline {
    pub(crate) async fn start(candidates: &Candidates, scratch: &Path) -> Result<Self> {
        let dead_end = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        let (settings, proxy) = (&Settings::from_flags(&Options::default())?, dead_end.local_addr()?);
        let attempt = |program: PathBuf| async move {
            let setup = Setup { program: &program, settings, scratch, is_frozen: false, proxy, spki_hash: "" };
            let (cdp, outgoing) = Cdp::new();
            let (browser, mut incoming) =
                Browser::spawn(&Plan::new(Launch::own(None), &setup)?, cdp.clone(), outgoing)?;
            tokio::spawn(async move {
                while let Some(message) = incoming.next().await {
                    cdp.receive(&message, |_| {});
                }
                cdp.close();
            });
            browser.version().await.map(|_| browser)
        };
        Ok(Self { browser: candidates.first_that_starts(attempt).await?, _dead_end: dead_end })
    }

    pub(crate) fn root(&self) -> Session {
        self.browser.cdp.root()
    }

    pub(crate) async fn close(self) {
        self.browser.kill().await;
    }
}
