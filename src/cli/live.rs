//! The live page: the report of a run in progress, served on loopback, with buttons to approve or deny held requests.
//!
//! Every URL path starts with a secret token. Before that token is printed, the run's guard blocks this port, so the
//! agent's browser cannot reach the page.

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

use crate::session::control::Client;
use crate::store::run::Run;
use crate::system::listening::next_client;
use crate::system::terminal::{BOLD, printable, say, warn};
use crate::system::token;
use routes::Site;

/// After the run ends, how long we keep serving so that an open page can fetch the rest of it.
const FINAL_FETCH_TIMEOUT: Duration = Duration::from_secs(20);
/// An open page sends its next request sooner than this, so a pause this long means that it has all it needs.
const QUIET_PERIOD: Duration = Duration::from_secs(1);

/// The page's server, which serves until this is dropped.
pub(crate) struct LivePage {
    site: Arc<Site>,
    _tasks: JoinSet<()>,
}

/// Starts the page, prints its address and opens it in the user's own browser.
pub(crate) async fn open(run: &Run, client: Client, port: u16) -> Result<LivePage> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))
        .await
        .context("cannot listen for the live page; name another --port")?;
    let address = listener.local_addr()?;
    client.reserve_port(address.port()).await?;
    let mut updates = client.watch().await?;
    let (sender, held) = watch::channel(Vec::new());
    let token = token::random()?;
    let url = format!("http://{address}/{token}/");
    let site = Arc::new(Site::new(run, client, held, address, token));

    let mut tasks = JoinSet::new();
    tasks.spawn(accept(listener, site.clone()));
    tasks.spawn(async move {
        while let Some(held) = updates.next().await {
            sender.send_replace(held);
        }
        sender.send_replace(Vec::new());
    });
    writeln!(anstream::stdout(), "live page: {BOLD}{url}{BOLD:#}")?;
    if std::env::var_os("SSH_CONNECTION").is_some() {
        say(format_args!(
            "to reach it from your own machine, connect with: ssh -L {0}:{address}",
            address.port()
        ));
    }
    open_in_browser(&url);
    Ok(LivePage { site, _tasks: tasks })
}

impl LivePage {
    /// Call this once the run has ended. It gives an open page time to fetch everything, so that it keeps working after
    /// we exit, and then prints the path of the run's report.
    pub(crate) async fn finish(self) {
        let _ = timeout(
            FINAL_FETCH_TIMEOUT,
            wait_until_quiet(self.site.open_requests.subscribe()),
        )
        .await;
        match self.site.report() {
            Ok(path) => say(format_args!(
                "its report is {BOLD}{}{BOLD:#}",
                printable(&path.to_string_lossy())
            )),
            Err(why) => warn(&why),
        }
    }
}

/// Returns when no request has been open for [`QUIET_PERIOD`].
async fn wait_until_quiet(mut open_requests: watch::Receiver<usize>) {
    while open_requests.wait_for(|count| *count == 0).await.is_ok() {
        let stayed_quiet = timeout(QUIET_PERIOD, open_requests.changed()).await.is_err();
        if stayed_quiet {
            return;
        }
    }
}

async fn accept(listener: TcpListener, site: Arc<Site>) {
    let mut connections = JoinSet::new();
    loop {
        // The set would otherwise keep the result of every finished connection.
        while connections.try_join_next().is_some() {}
        let stream = next_client(|| listener.accept()).await;
        let site = site.clone();
        let service = service_fn(move |request| site.clone().respond(request));
        connections.spawn(http1::Builder::new().serve_connection(TokioIo::new(stream), service));
    }
}

fn open_in_browser(url: &str) {
    let usual = if cfg!(target_os = "macos") { "open" } else { "xdg-open" };
    let opener = std::env::var_os("BROWSER")
        .filter(|program| !program.is_empty())
        .unwrap_or(usual.into());
    let mut command = tokio::process::Command::new(&opener);
    // The opener gets a process group of its own, so that Ctrl-C here does not close the user's browser.
    command
        .arg(url)
        .process_group(0)
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    if let Err(error) = command.spawn() {
        say(format_args!(
            "cannot start {} ({error}); open the address yourself",
            opener.display()
        ));
    }
}
