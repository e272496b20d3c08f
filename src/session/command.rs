//! Runs a command inside a run.

use std::ffi::OsString;
use std::path::Path;

use anyhow::Result;
use futures_util::FutureExt;

use super::child::{self, Ending, NotStarted, Signals};
use super::supervisor::{OUR_FAILURE, Supervisor};
use super::{clients, stand_in_socket};
use crate::config::Settings;
use crate::proxy::Role;
use crate::relay::{Access, Endpoint};
use crate::run::Run;

/// Returns the sealed run with our exit status. `shown` is what the run says was run.
pub(crate) async fn record(
    settings: Settings,
    runs_dir: &Path,
    command: &[OsString],
    shown: Vec<String>,
) -> Result<(Run, u8)> {
    let signals = Signals::listen()?;
    let mut supervisor = Supervisor::start(settings, runs_dir, shown).await?;
    let ending = supervise(&mut supervisor, command, signals).await;
    let not_started = |error| Ending::NotStarted { status: exit_status(&error), why: format!("{error:#}") };
    supervisor.finish(ending.unwrap_or_else(not_started)).await
}

/// Ours, for an error that kept the command from running.
pub(crate) fn exit_status(error: &anyhow::Error) -> u8 {
    error.downcast_ref::<NotStarted>().map_or(OUR_FAILURE, |failure| failure.status)
}

async fn supervise(supervisor: &mut Supervisor, command: &[OsString], signals: Signals) -> Result<Ending> {
    let (run, browsers) = (&supervisor.run, supervisor.browsers.clone());
    let proxy = run.proxy.listen(Role::Command).await?;
    let _socket = stand_in_socket::open(run, &browsers)?;
    let own_browser = move || {
        // A client that gives up must not abandon a browser in mid-launch.
        let browsers = browsers.clone();
        tokio::spawn(async move { browsers.own().await }).map(|launched| launched?).boxed()
    };
    let endpoint = Endpoint::open(0, Access::Token, &run.gate, Box::new(own_browser)).await?;
    let environment = clients::environment(run, &endpoint.url(), proxy.address())?;
    child::run(command, environment, signals, &mut supervisor.janitor).await
}
