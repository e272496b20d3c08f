//! The report of a run that is going on, served on loopback with buttons that answer what is held.
//!
//! Every address starts with a token, and the run's gate refuses the port before the token is told to anyone.

mod routes;

use std::io::Write;
use std::net::Ipv4Addr;
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use tokio::net::TcpListener;
use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio::time::timeout;

use crate::accept::next_client;
use crate::run::Run;
use crate::session::control::Client;
use crate::terminal::{BOLD, printable, say, warn};
use crate::token;
use routes::Site;

/// How long an open page may take to fetch the finished report.
const HAND_OFF: Duration = Duration::from_secs(20);
/// An open page asks again sooner than this.
const QUIET: Duration = Duration::from_secs(1);

/// Serves until it is dropped.
pub(crate) struct LivePage {
    site: Arc<Site>,
    _tasks: JoinSet<()>,
}

/// Starts the page, prints its address and opens it in the user's own browser.
pub(crate) async fn open(run: &Run, client: Client, port: u16) -> Result<LivePage> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await;
    let listener = listener.context("cannot listen for the live page; name another --port")?;
    let address = listener.local_addr()?;
    client.reserve_port(address.port()).await?;
    let mut holds = client.watch().await?;
    let (sender, held) = watch::channel(Vec::new());
    let token = token::random()?;
    let url = format!("http://{address}/{token}/");
    let site = Arc::new(Site::new(run, client, held, address, token));

    let mut tasks = JoinSet::new();
    tasks.spawn(accept(listener, site.clone()));
    tasks.spawn(async move {
        while let Some(held) = holds.next().await {
            sender.send_replace(held);
        }
        sender.send_replace(Vec::new());
    });
    writeln!(anstream::stdout(), "live page: {BOLD}{url}{BOLD:#}")?;
    if std::env::var_os("SSH_CONNECTION").is_some() {
        say(format_args!("to reach it from your own machine, connect with: ssh -L {0}:{address}", address.port()));
    }
    open_in_browser(&url);
    Ok(LivePage { site, _tasks: tasks })
}

impl LivePage {
    /// For when the run has ended: lets an open page fetch all of it, so that the page outlives us.
    pub(crate) async fn finish(self) {
        let mut busy = self.site.busy.subscribe();
        let fall_quiet = async {
            while busy.wait_for(|requests| *requests == 0).await.is_ok() && timeout(QUIET, busy.changed()).await.is_ok()
            {
            }
        };
        let _ = timeout(HAND_OFF, fall_quiet).await;
        match self.site.report() {
            Ok(path) => say(format_args!("its report is {BOLD}{}{BOLD:#}", printable(&path.to_string_lossy()))),
            Err(why) => warn(&why),
        }
    }
}

async fn accept(listener: TcpListener, site: Arc<Site>) {
    let mut connections = JoinSet::new();
    loop {
        while connections.try_join_next().is_some() {}
        let stream = next_client(|| listener.accept()).await;
        let site = site.clone();
        let service = service_fn(move |request| site.clone().respond(request));
        connections.spawn(http1::Builder::new().serve_connection(TokioIo::new(stream), service));
    }
}

fn open_in_browser(url: &str) {
    let usual = if cfg!(target_os = "macos") { "open" } else { "xdg-open" };
    let opener = std::env::var_os("BROWSER").filter(|program| !program.is_empty()).unwrap_or(usual.into());
    let mut command = tokio::process::Command::new(&opener);
    // In a group of its own, so that Ctrl-C here does not close the user's browser.
    command.arg(url).process_group(0).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    if let Err(error) = command.spawn() {
        say(format_args!("cannot start {} ({error}); open the address yourself", opener.display()));
    }
}
