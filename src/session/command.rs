//! Runs a command inside a recording.

use std::ffi::OsString;
use std::net::{Ipv4Addr, SocketAddr};
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use futures_util::FutureExt;

use super::child::{self, Janitor, Signals};
pub(crate) use super::child::{NotStarted, check};
use super::{Ending, Supervisor, clients, stand_in_socket};
use crate::config::Settings;
use crate::proxy::{Role, Unobserved};
use crate::relay::endpoint::{Access, Endpoint};
use crate::run::Run;

/// Returns the sealed run with our exit status.
pub(crate) async fn record(settings: Settings, runs_dir: &Path, command: &[OsString]) -> Result<(Run, u8)> {
    let signals = Signals::listen()?;
    // The demo's agent is this program, and its place on the disk tells a reader nothing.
    let is_this_program = |word: &OsString| std::env::current_exe().is_ok_and(|path| path == *word);
    let shown =
        |word: &OsString| if is_this_program(word) { "webwitness".into() } else { word.to_string_lossy().into() };
    let words = command.iter().map(shown).collect();
    let supervisor = Supervisor::start(settings, runs_dir, words).await?;
    let scratch = supervisor.recording.guarded.scratch.path();
    let mut janitor = Janitor::spawn(scratch)?;
    let ending = supervise(&supervisor, command, signals, &mut janitor).await.unwrap_or_else(|error| {
        let status = error.downcast_ref::<NotStarted>().map_or(super::OUR_FAILURE, |failure| failure.status);
        Ending::NotStarted { status, why: format!("{error:#}") }
    });
    let finished = supervisor.finish(ending).await;
    clients::dismiss_daemons(scratch);
    janitor.clean_up();
    finished
}

async fn supervise(
    supervisor: &Arc<Supervisor>,
    command: &[OsString],
    signals: Signals,
    janitor: &mut Janitor,
) -> Result<Ending> {
    let guarded = &supervisor.recording.guarded;
    let loopback = SocketAddr::from((Ipv4Addr::LOCALHOST, 0));
    let proxy = guarded.proxy.listen(loopback, Role::Command, Arc::new(Unobserved)).await?;
    let source = supervisor.clone();
    let own_browser = move || {
        // A client that gives up must not abandon a browser in mid-launch.
        let supervisor = source.clone();
        tokio::spawn(async move { supervisor.own_browser().await }).map(|launched| launched?).boxed()
    };
    let endpoint = Endpoint::open(0, Access::Token, &guarded.gate, Box::new(own_browser)).await?;
    let _inside = stand_in_socket::open(supervisor)?;
    let environment = clients::environment(guarded, &endpoint.url(), proxy.address())?;
    child::run(command, environment, signals, janitor).await
}
