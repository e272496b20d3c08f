//! Connects the driver to a browser that another process owns: either the browser of a run in progress, or the user's
//! own.
//!
//! The connection is a WebSocket, and is only ever made on loopback.

use std::net::Ipv4Addr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use futures_util::{SinkExt, StreamExt};
use http_body_util::{BodyExt, Empty, Limited};
use hyper_util::rt::TokioIo;
use tokio::net::TcpStream;
use tokio::sync::mpsc;
use tokio::time::timeout;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;
use url::Url;

use super::connection::{Connection, Setup};
use super::page::Page;
use super::state::Role;
use crate::record::browser::cdp::runtime::EvaluateParams;
use crate::record::browser::cdp::target::{AttachToTargetParams, GetTargetsParams};
use crate::record::browser::cdp::{Cdp, Evaluation, TargetInfo, Targets};
use crate::store::redact::Redactor;
use crate::system::terminal::shortened;

const DEFAULT_DEBUGGING_PORT: u16 = 9222;
/// The default profile folders of Chrome and Chromium, relative to the home folder.
const PROFILES: [&str; 4] = [
    ".config/google-chrome",
    ".config/chromium",
    "Library/Application Support/Google/Chrome",
    "Library/Application Support/Chromium",
];
/// How long a tab has to answer.
const ANSWER_DEADLINE: Duration = Duration::from_secs(3);
/// How long the browser has to accept the connection. Chrome may first ask the person for consent.
const CONSENT_DEADLINE: Duration = Duration::from_secs(60);
/// The size limit for the response to `/json/version`.
const MAX_VERSION_BYTES: usize = 64 << 10;

/// Connects to a run's browser as any client would. `url` is the run's `WEBWITNESS_CDP_URL`.
pub(crate) async fn connect(url: &Url) -> Result<Arc<Connection>> {
    open(url, Role::StandIn, Arc::default())
        .await
        .context("the browser did not start")
}

/// Attaches to the browser with remote debugging at `endpoint`, and returns the tab whose URL or title contains
/// `wanted`. If several tabs match, exactly one of them must be visible.
pub(crate) async fn attach(endpoint: &str, wanted: &str, redactor: Redactor) -> Result<Page> {
    let opening = async { open(&socket_url(endpoint).await?, Role::Guest, redactor.into()).await };
    let connection = timeout(CONSENT_DEADLINE, opening)
        .await
        .context("it did not answer")
        .flatten()
        .context(
            "cannot attach to a browser; turn debugging on at chrome://inspect/#remote-debugging, or start Chrome with \
             --remote-debugging-port=9222 and a --user-data-dir, and give any other port after --attach",
        )?;
    let targets: Targets = connection.root.call_as(GetTargetsParams::default()).await?;
    let mut tabs = targets.target_infos;
    tabs.retain(is_web_page);

    let mut matching: Vec<_> = tabs
        .iter()
        .filter(|tab| tab.url.contains(wanted) || tab.title.contains(wanted))
        .collect();
    if matching.len() > 1 {
        matching.retain(|tab| tab.url != "about:blank");
    }
    let candidates = attach_to_candidates(&connection, &matching).await?;
    let [chosen] = candidates[..] else {
        return Err(no_single_tab(matching.len(), &tabs, &connection.setup.redactor));
    };
    let number = connection
        .wait_for(ANSWER_DEADLINE, |state| state.number_of(&chosen.target_id))
        .await
        .context("the tab has closed")?;
    connection.select_tab(number, Vec::new());
    Page::current(connection)
}

/// Whether a target is a tab that shows something other than the browser's own pages.
fn is_web_page(target: &TargetInfo) -> bool {
    target.r#type == "page" && !target.url.starts_with("chrome") && !target.url.starts_with("devtools:")
}

/// Attaches to each tab, and returns those that may be the one meant: the only tab, or else the visible ones.
async fn attach_to_candidates<'a>(connection: &Connection, tabs: &[&'a TargetInfo]) -> Result<Vec<&'a TargetInfo>> {
    let mut candidates = Vec::new();
    for &tab in tabs {
        let attach = AttachToTargetParams {
            target_id: tab.target_id.clone().into(),
            flatten: Some(true),
        };
        let attached = connection.root.call(attach).await?;
        let session = connection
            .root
            .sibling(attached.session_id.inner())
            .within(ANSWER_DEADLINE);
        let is_visible = session.call_as::<Evaluation>(EvaluateParams::new("!document.hidden"));
        if tabs.len() == 1 || is_visible.await.is_ok_and(|answer| answer.result.value == true) {
            candidates.push(tab);
        }
    }
    Ok(candidates)
}

/// Builds the error for when no tab or several tabs match, which lists all the tabs to choose from.
fn no_single_tab(matching: usize, tabs: &[TargetInfo], redactor: &Redactor) -> anyhow::Error {
    let problem = match matching {
        0 => "no tab fits".into(),
        several => format!("{several} tabs fit"),
    };
    let mut listing = String::new();
    for tab in tabs {
        listing += &redactor.text(&format!("\n  {} {:?}", tab.url, shortened(&tab.title, 80)));
    }
    anyhow!("{problem}; before --attach, give a part of the address of one of these:{listing}")
}

/// Finds a browser's WebSocket URL. `endpoint` is a port or a loopback address. If it is empty, the default profiles
/// are tried, and then port 9222.
async fn socket_url(endpoint: &str) -> Result<Url> {
    if endpoint.is_empty()
        && let Some(url) = socket_of_default_profile().await
    {
        return Ok(url);
    }
    let address = if endpoint.is_empty() {
        format!("http://127.0.0.1:{DEFAULT_DEBUGGING_PORT}")
    } else if let Ok(port) = endpoint.parse::<u16>() {
        format!("http://127.0.0.1:{port}")
    } else if endpoint.contains("://") {
        endpoint.into()
    } else {
        format!("http://{endpoint}")
    };
    let url = Url::parse(&address)?;
    if url.scheme() == "ws" {
        return Ok(url);
    }
    ask_for_socket(&url).await
}

/// Looks in the default profiles for a browser that has remote debugging on.
async fn socket_of_default_profile() -> Option<Url> {
    let home = std::env::home_dir()?;
    for profile in PROFILES {
        // The browser writes its port on the first line of this file, and the socket's path on the second.
        let file = home.join(profile).join("DevToolsActivePort");
        let port_and_path = std::fs::read_to_string(file).unwrap_or_default().replace('\n', "");
        if let Ok(url) = Url::parse(&format!("ws://127.0.0.1:{port_and_path}"))
            && url.port().is_some()
            && dial(&url).await.is_ok()
        {
            return Some(url);
        }
    }
    None
}

/// Asks a browser's HTTP debugging port where its WebSocket is.
async fn ask_for_socket(url: &Url) -> Result<Url> {
    let stream = TokioIo::new(dial(url).await?);
    let (mut sender, connection) = hyper::client::conn::http1::handshake(stream).await?;
    tokio::spawn(connection);
    let request = hyper::Request::get("/json/version")
        .header("host", url.authority())
        .body(Empty::<bytes::Bytes>::new())?;
    let response = sender.send_request(request).await?;
    let body = match Limited::new(response, MAX_VERSION_BYTES).collect().await {
        Ok(collected) => collected.to_bytes(),
        Err(_) => bytes::Bytes::new(),
    };
    let version: serde_json::Value = serde_json::from_slice(&body).unwrap_or_default();
    let socket = version["webSocketDebuggerUrl"]
        .as_str()
        .with_context(|| format!("{url} is no browser's debugging port"))?;
    Ok(Url::parse(socket)?)
}

#[expect(clippy::disallowed_methods, reason = "it dials a browser, and only on loopback")]
async fn dial(url: &Url) -> Result<TcpStream> {
    let is_loopback = matches!(url.host_str(), Some("127.0.0.1" | "localhost"));
    ensure!(
        is_loopback,
        "{url} is not on this machine; forward its port with ssh -L"
    );
    let port = url.port().unwrap_or(DEFAULT_DEBUGGING_PORT);
    let stream = TcpStream::connect((Ipv4Addr::LOCALHOST, port))
        .await
        .with_context(|| format!("nothing answers at {}", url.authority()))?;
    stream.set_nodelay(true)?;
    Ok(stream)
}

/// Opens the WebSocket, and starts one task that writes commands to it and one that reads answers and events.
async fn open(url: &Url, role: Role, redactor: Arc<Redactor>) -> Result<Arc<Connection>> {
    // A large page's snapshot comes as one WebSocket frame.
    let config = WebSocketConfig::default().max_frame_size(None).max_message_size(None);
    let (socket, _) = tokio_tungstenite::client_async_with_config(url.as_str(), dial(url).await?, Some(config)).await?;
    let (mut to_browser, mut from_browser) = socket.split();
    let (cdp, mut commands) = Cdp::new();
    let root = cdp.root();
    let (event_sender, events) = mpsc::unbounded_channel();
    tokio::spawn(async move {
        while let Some(command) = commands.recv().await {
            if to_browser.send(Message::text(command)).await.is_err() {
                break;
            }
        }
    });
    tokio::spawn(async move {
        while let Some(Ok(Message::Text(message))) = from_browser.next().await {
            cdp.receive(&message, |event| event.pass_to(&event_sender));
        }
        cdp.close();
    });
    let setup = Setup {
        run: None,
        redactor,
        max_tabs: usize::MAX,
        role,
        refs: Arc::default(),
    };
    Connection::open(root, events, setup).await
}
