//! `webwitness proxy`: the guard and the network log alone, for any HTTP client.

use std::io::Write;
use std::net::{Ipv4Addr, SocketAddr};
use std::process::ExitCode;

use anyhow::{Context, Result};
use tokio::net::TcpListener;

use super::global::{Global, block_on};
use crate::config::{Options, Settings};
use crate::proxy::Role;
use crate::redact::FinalStatus;
use crate::run::Status;
use crate::session::{LiveRun, Signals};
use crate::terminal::{BOLD, printable, say};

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
        // Blocking is what this command is for, so it fails only if asked to.
        if options.fail_on.is_empty() {
            settings.fail_on.clear();
        }
        block_on(serve(listen, settings, global))
    }
}

async fn serve(address: SocketAddr, settings: Settings, global: &Global) -> Result<ExitCode> {
    let mut signals = Signals::listen()?;
    let bound = TcpListener::bind(address).await;
    let socket = bound.with_context(|| format!("cannot listen on {address}; choose another port, or 0 for any"))?;
    let command = ["webwitness", "proxy"].map(String::from).into();
    let run = LiveRun::start(settings, &global.runs_dir, command, None).await?;
    let listener = run.proxy.serve(socket, Role::Command)?;

    let (url, writer) = (format!("http://{}", listener.address()), &run.writer);
    say(format_args!("listening on {BOLD}{url}{BOLD:#}; Ctrl-C ends the run"));
    say(format_args!("for HTTPS, have the client trust {}", printable(&run.ca_file.to_string_lossy())));
    if global.json {
        let (ca, dir) = (run.ca_file.to_string_lossy(), writer.dir().to_string_lossy());
        let facts = serde_json::json!({ "proxy": url, "ca": ca, "run": writer.id(), "dir": dir });
        let _ = writeln!(std::io::stdout(), "{facts}");
    }

    run.gate.stopped().run_until_cancelled(signals.next()).await;
    run.proxy.drain().await;
    let (status, exit_code, failure) = match (writer.failure(), run.failed_condition()) {
        (Some(failure), _) => (Status::Failed, super::global::ERROR, Some(failure.to_owned())),
        (None, Some(condition)) => (Status::Failed, 1, Some(condition)),
        (None, None) => (Status::Passed, 0, None),
    };
    run.seal(&FinalStatus { status, exit_code, failure })?;
    Ok(exit_code.into())
}

/// The proxy asks for no password, so it must not be open to other machines.
fn loopback_address(text: &str) -> Result<SocketAddr, &'static str> {
    let text = text.trim().trim_start_matches("http://").trim_end_matches('/');
    let port = text.trim_start_matches("localhost").trim_start_matches(':').parse();
    match port.map(|port| SocketAddr::from((Ipv4Addr::LOCALHOST, port))).or_else(|_| text.parse()) {
        Ok(address) if address.ip().is_loopback() => Ok(address),
        Ok(_) => Err("the proxy listens on loopback only, such as 127.0.0.1:8080"),
        Err(_) => Err("write an address and a port, such as 127.0.0.1:8080"),
    }
}

fn hide_if_for_browsers(flag: clap::Arg) -> clap::Arg {
    let is_for_browsers = matches!(flag.get_help_heading(), Some("Browser" | "Reproducibility"))
        || ["proxy_env", "isolate", "foreign_browsers", "baseline", "store"].contains(&flag.get_id().as_str());
    flag.hide(is_for_browsers)
}
