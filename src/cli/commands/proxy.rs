//! `webwitness proxy`: the guard and the network log alone, for any HTTP client.

use std::io::Write;
use std::net::{Ipv4Addr, SocketAddr};
use std::process::ExitCode;

use anyhow::{Context, Result};
use tokio::net::TcpListener;

use super::global::{ERROR, Global, block_on};
use crate::config::{Options, Settings};
use crate::model::policy::Scrutiny;
use crate::model::run::{RunFailure, Status};
use crate::proxy::http::Role;
use crate::session::{Janitor, LiveRun, SealingDeadline, Signals};
use crate::store::redact::FinalStatus;
use crate::system::terminal::{BOLD, printable, say};

/// The exit status when a `--fail-on` condition is met.
const FAIL_ON_STATUS: u8 = 1;

#[derive(clap::Subcommand)]
pub(super) enum Command {
    /// Guard and log any HTTP client's requests, until interrupted
    #[command(mut_args = hide_if_for_browsers)]
    Proxy {
        /// Where to listen, on loopback; port 0 takes any free one
        #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:0", value_parser = loopback_address)]
        listen: SocketAddr,
        #[command(flatten)]
        options: Box<Options>,
    },
}

impl Command {
    pub(super) fn execute(self, global: &Global) -> Result<ExitCode> {
        let Self::Proxy { listen, options } = self;
        let mut settings = Settings::load(&options)?;
        // Blocked requests are expected here, so only an explicit `--fail-on` flag can fail the run.
        if options.fail_on.is_empty() {
            settings.fail_on.clear();
        }
        // Do not chain to the shell's HTTP_PROXY, which may point at this very proxy.
        settings.inherits_proxy = false;
        block_on(serve(listen, settings, global))
    }
}

/// Serves until a signal arrives or a person stops the run, and then finalises the run.
async fn serve(address: SocketAddr, settings: Settings, global: &Global) -> Result<ExitCode> {
    let mut signals = Signals::listen()?;
    let socket = TcpListener::bind(address)
        .await
        .with_context(|| format!("cannot listen on {address}; choose another port, or 0 for any"))?;
    let command = vec!["webwitness".into(), "proxy".into()];
    let run = LiveRun::start(settings, &global.runs_dir, command, None).await?;
    let janitor = Janitor::spawn(&run)?;
    let listener = run.proxy.serve(socket, Role::Command(Scrutiny::Full))?;
    announce(&run, listener.address(), global);

    run.guard.stopped().run_until_cancelled(signals.next()).await;
    let deadline = SealingDeadline::start()?;
    deadline.wind_up(&run.writer, run.proxy.drain()).await;
    run.writer.close();
    let outcome = final_status(&run);
    run.seal(&outcome)?;
    janitor.clean_up();
    Ok(outcome.exit_code.into())
}

/// Prints what a client needs in order to use the proxy.
fn announce(run: &LiveRun, address: SocketAddr, global: &Global) {
    let url = format!("http://{address}");
    let ca_file = run.ca_file.to_string_lossy();
    say(format_args!("listening on {BOLD}{url}{BOLD:#}; Ctrl-C ends the run"));
    say(format_args!("for HTTPS, have the client trust {}", printable(&ca_file)));
    if global.json {
        let dir = run.writer.dir().to_string_lossy();
        let facts = serde_json::json!({ "proxy": url, "ca": ca_file, "run": run.writer.id(), "dir": dir });
        let _ = writeln!(std::io::stdout(), "{facts}");
    }
}

fn final_status(run: &LiveRun) -> FinalStatus {
    let failed = |exit_code, why| FinalStatus {
        status: Status::Failed,
        exit_code,
        failure: Some(RunFailure::Other(why)),
    };
    if let Some(failure) = run.writer.failure() {
        return failed(ERROR, failure.to_owned());
    }
    if let Some(condition) = run.failed_condition() {
        return failed(FAIL_ON_STATUS, condition);
    }
    FinalStatus {
        status: Status::Passed,
        exit_code: 0,
        failure: None,
    }
}

/// Parses `--listen`, which may be a port alone. The proxy asks for no password, so only loopback is accepted.
fn loopback_address(text: &str) -> Result<SocketAddr, &'static str> {
    let text = text.trim().trim_start_matches("http://").trim_end_matches('/');
    if let Ok(port) = text.trim_start_matches("localhost").trim_start_matches(':').parse() {
        return Ok(SocketAddr::from((Ipv4Addr::LOCALHOST, port)));
    }
    match text.parse::<SocketAddr>() {
        Ok(address) if address.ip().is_loopback() => Ok(address),
        Ok(_) => Err("the proxy listens on loopback only, such as 127.0.0.1:8080"),
        Err(_) => Err("write an address and a port, such as 127.0.0.1:8080"),
    }
}

/// Hides from the help the flags that concern a browser or a wrapped command, since `proxy` has neither.
fn hide_if_for_browsers(flag: clap::Arg) -> clap::Arg {
    let is_for_browsers = matches!(flag.get_help_heading(), Some("Browser" | "Reproducibility"))
        || [
            "proxy_env",
            "isolate",
            "foreign_browsers",
            "baseline",
            "missing_baseline",
            "store",
        ]
        .contains(&flag.get_id().as_str());
    flag.hide(is_for_browsers)
}
