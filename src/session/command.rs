//! The core of `webwitness run`: starts a run, executes the user's command under its guard, and finalises the run.

use std::ffi::OsString;
use std::path::Path;

use anyhow::Result;
use futures_util::FutureExt;
use tokio::task::block_in_place;

use super::child::{self, Ending, NotStarted};
use super::clients::{self, ProxyAddresses};
use super::command_socket::{self, Checker};
use super::foreign::{self, ForeignBrowserWatch};
use super::live_run::LiveRun;
use super::network::CommandNetwork;
use super::sealing::SealingDeadline;
use super::signals::Signals;
use super::supervisor::{OUR_FAILURE, Supervisor};
use crate::config::Settings;
use crate::model::policy::Scrutiny;
use crate::model::run::Status;
use crate::proxy::http::Role;
use crate::proxy::relay::{Access, Endpoint};
use crate::store::baseline;
use crate::store::run::Run;
use crate::system::terminal::{counted, say, warn};

/// Does what [`record`] does for a command that the user typed, whose program may not exist.
pub(crate) async fn record_as_typed(
    settings: Settings,
    runs_dir: &Path,
    command: &[OsString],
    checker: Checker,
) -> Result<(Run, u8)> {
    if let Some(program) = command.first() {
        child::check_program(program)?;
    }
    let shown = command.iter().map(|word| word.to_string_lossy().into()).collect();
    record(settings, runs_dir, command, shown, checker).await
}

/// Guards and records a command, and returns the finished run with our exit status. `manifest_command` is the command
/// line to store in the run's manifest.
pub(crate) async fn record(
    settings: Settings,
    runs_dir: &Path,
    command: &[OsString],
    manifest_command: Vec<String>,
    checker: Checker,
) -> Result<(Run, u8)> {
    let signals = Signals::listen()?;
    let network = CommandNetwork::new(&settings)?;
    let mut supervisor = Supervisor::start(settings, runs_dir, manifest_command).await?;
    warn_if_no_baseline(&supervisor.run);
    let ending = match supervise(&mut supervisor, &network, command, signals, checker).await {
        Ok(ending) => ending,
        Err(error) => Ending::NotStarted {
            status: exit_status(&error),
            why: format!("{error:#}"),
        },
    };
    if !supervisor.run.settings.confirms {
        return supervisor.finish(ending).await;
    }
    // The second run takes as long as its tests do, so no deadline runs meanwhile.
    let ending = supervisor.wind_up(ending, &SealingDeadline::start()?).await;
    if supervisor.final_status(&ending).status == Status::Passed
        && let Err(error) = confirm(&mut supervisor, runs_dir, command, checker).await
    {
        warn(&format!(
            "the changed tests were not run again, so every change counts: {error:#}"
        ));
    }
    let _deadline = SealingDeadline::start()?;
    supervisor.conclude(&ending)
}

/// Records the tests that differ from the baseline once more, so that only the changes that repeat count.
async fn confirm(first: &mut Supervisor, runs_dir: &Path, command: &[OsString], checker: Checker) -> Result<()> {
    let Some(baseline) = &mut first.baseline else {
        return Ok(());
    };
    let run = Run::open(first.run.writer.dir())?;
    let mut settings = first.run.settings.as_repeat("confirm");
    settings.name = Some("confirm".into());
    settings.only_tests = block_in_place(|| baseline.failing_tests(&run));
    if settings.only_tests.is_empty() {
        return Ok(());
    }
    say(format_args!(
        "running {} again, to confirm what changed",
        counted(settings.only_tests.len(), "test")
    ));
    let (second, _) = Box::pin(record(settings, runs_dir, command, run.manifest.command, checker)).await?;
    block_in_place(|| baseline.confirm_with(&second));
    Ok(())
}

/// Later runs would otherwise be the first to learn that this one cannot be compared with.
fn warn_if_no_baseline(run: &LiveRun) {
    if let Some(why) = baseline::why_unusable(&run.writer.manifest(), run.settings.baseline.as_deref()) {
        warn(&format!("this run cannot serve as a git: baseline: {why}"));
    }
}

/// Returns our exit status for an error that kept the command from running.
pub(crate) fn exit_status(error: &anyhow::Error) -> u8 {
    match error.downcast_ref::<NotStarted>() {
        Some(failure) => failure.status,
        None => OUR_FAILURE,
    }
}

/// Opens the ports and the socket by which the command reaches the run, and keeps them open until the command ends.
async fn supervise(
    supervisor: &mut Supervisor,
    network: &CommandNetwork,
    command: &[OsString],
    signals: Signals,
    checker: Checker,
) -> Result<Ending> {
    let run = &supervisor.run;
    let browsers = supervisor.browsers.clone();
    network.connect_to(&run.proxy)?;
    let strict_proxy = run
        .proxy
        .serve(network.listen(0).await?, Role::Command(Scrutiny::Full))?;
    // The lenient proxy enforces only production hosts and `deny` rules. `--isolate` implies `proxy_env`, so an
    // isolated command never gets one.
    let lenient_proxy = if run.settings.proxy_env {
        None
    } else {
        let listener = network.listen(0).await?;
        Some(run.proxy.serve(listener, Role::Command(Scrutiny::Prohibitions))?)
    };
    foreign::refuse_browsers_elsewhere(run);
    let _socket = command_socket::open(run, &browsers, network, checker)?;

    let own_browser = move || {
        // The launch gets a task of its own, so that a client that gives up does not abandon it half done.
        let browsers = browsers.clone();
        let launching = tokio::spawn(async move { browsers.own().await });
        launching.map(|launched| launched?).boxed()
    };
    let cdp_endpoint = Endpoint::open(
        network.listen(0).await?,
        Access::Token,
        &run.guard,
        Box::new(own_browser),
    )?;

    let proxies = ProxyAddresses {
        strict: strict_proxy.address(),
        default: lenient_proxy.as_ref().unwrap_or(&strict_proxy).address(),
    };
    let environment = clients::environment(run, &cdp_endpoint.url(), proxies)?;
    let lenient_port = lenient_proxy.as_ref().map(|proxy| proxy.address().port());
    let watch = ForeignBrowserWatch::start(run.clone(), supervisor.browsers.clone(), lenient_port)?;
    supervisor.foreign_browser_watch = Some(watch);

    let command = network.wrap_command(command);
    child::run(
        &command,
        environment,
        signals,
        &mut supervisor.janitor,
        &mut supervisor.output,
    )
    .await
}
