//! Runs a command inside a run.

use std::ffi::OsString;
use std::path::Path;

use anyhow::Result;
use futures_util::FutureExt;

use super::child::{self, Ending, NotStarted, Signals};
use super::foreign::Watch;
use super::network::CommandNetwork;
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
    let (signals, network) = (Signals::listen()?, CommandNetwork::new(&settings)?);
    let mut supervisor = Supervisor::start(settings, runs_dir, shown).await?;
    let ending = supervise(&mut supervisor, &network, command, signals).await;
    let not_started = |error| Ending::NotStarted { status: exit_status(&error), why: format!("{error:#}") };
    supervisor.finish(ending.unwrap_or_else(not_started)).await
}

/// Ours, for an error that kept the command from running.
pub(crate) fn exit_status(error: &anyhow::Error) -> u8 {
    error.downcast_ref::<NotStarted>().map_or(OUR_FAILURE, |failure| failure.status)
}

async fn supervise(
    supervisor: &mut Supervisor,
    network: &CommandNetwork,
    command: &[OsString],
    signals: Signals,
) -> Result<Ending> {
    let (run, browsers) = (&supervisor.run, supervisor.browsers.clone());
    network.connect_to(&run.proxy)?;
    let proxy = run.proxy.serve(network.listen(0).await?, Role::Command)?;
    let _socket = stand_in_socket::open(run, &browsers, network)?;
    let own_browser = move || {
        // A client that gives up must not abandon a browser in mid-launch.
        let browsers = browsers.clone();
        tokio::spawn(async move { browsers.own().await }).map(|launched| launched?).boxed()
    };
    let endpoint = Endpoint::open(network.listen(0).await?, Access::Token, &run.gate, Box::new(own_browser))?;
    let environment = clients::environment(run, &endpoint.url(), proxy.address())?;
    supervisor.watch = Some(Watch::start(run.clone(), supervisor.browsers.clone())?);
    child::run(&network.enter(command), environment, signals, &mut supervisor.janitor, &mut supervisor.output).await
}
