//! Stops clients from connecting to a browser outside the run, such as a Selenium Grid. Scanning the command's child
//! processes cannot find those.

use std::sync::Arc;

use super::fate;
use crate::config::Settings;
use crate::model::run::{Fate, ForeignBrowser};
use crate::proxy::http::RemoteBrowser;
use crate::session::live_run::LiveRun;
use crate::session::processes;
use crate::store::redact::Writer;

const REMEDY: &str = "have the client launch its browser, which in Playwright's settings means leaving out \
    connectOptions, or connect it to WEBWITNESS_CDP_URL";

/// Registers a check that the proxy calls for each request that would open a WebDriver, CDP or Playwright session.
pub(crate) fn refuse_browsers_elsewhere(run: &LiveRun) {
    let settings = Arc::clone(&run.settings);
    let writer = Arc::clone(&run.writer);
    run.proxy
        .check_browsers_with(Box::new(move |browser| admit(&settings, &writer, browser)));
}

/// Decides whether a client may connect to a browser. The error is the reason for a refusal.
fn admit(settings: &Settings, writer: &Writer, browser: &RemoteBrowser) -> Result<(), String> {
    let is_here = browser.host.as_ref().is_some_and(|host| host.is_this_machine());
    if is_here && is_served_within_run(browser.port) {
        return Ok(());
    }
    let host = browser.host.as_ref().map(ToString::to_string).unwrap_or_default();
    let program = format!("{host}:{}", browser.port);
    let found = ForeignBrowser {
        fate: fate::decide(settings, std::slice::from_ref(&program)),
        program,
        is_elsewhere: true,
        started_by: browser.client.clone().unwrap_or_else(|| "the command".into()),
        remedy: REMEDY.into(),
        count: 1,
    };
    fate::announce(writer, &found);
    if found.fate == Fate::Stopped {
        Err(found.to_string())
    } else {
        Ok(())
    }
}

/// Whether we or one of our descendants listen on a port. Such a server, for example chromedriver, inherits the run's
/// environment and so launches our browser.
fn is_served_within_run(port: u16) -> bool {
    let own_pid = processes::own_pid();
    let is_within_run = |pid| processes::ancestry(pid).any(|ancestor| ancestor == own_pid);
    processes::all()
        .into_iter()
        .any(|pid| is_within_run(pid) && processes::listens_on(pid, port))
}
