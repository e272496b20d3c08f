//! The driver on a browser of another process, by a WebSocket on loopback: a run's, or a person's own.

use std::net::Ipv4Addr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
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
use crate::browser::cdp::runtime::EvaluateParams;
use crate::browser::cdp::target::{AttachToTargetParams, GetTargetsParams};
use crate::browser::cdp::{Cdp, Evaluation, TargetInfo, Targets};
use crate::redact::Redactor;
use crate::terminal::shortened;

const USUAL_PORT: u16 = 9222;
/// Where browsers keep their usual profiles, under the home folder.
const PROFILES: [&str; 4] = [
    ".config/google-chrome",
    ".config/chromium",
    "Library/Application Support/Google/Chrome",
    "Library/Application Support/Chromium",
];
const ANSWER_DEADLINE: Duration = Duration::from_secs(3);
/// Chrome may first ask the person.
const CONSENT_DEADLINE: Duration = Duration::from_secs(60);

/// `url` is the run's `WEBWITNESS_CDP_URL`.
pub(crate) async fn connect(url: &Url) -> Result<Arc<Connection>> {
    open(url, Role::StandIn, Arc::default()).await.context("the browser did not start")
}

/// A tab of the browser that has debugging on at `endpoint`: the one with `wanted` in its address or title.
pub(crate) async fn attach(endpoint: &str, wanted: &str, redactor: Redactor) -> Result<Page> {
    let opening = async { open(&socket_of(endpoint).await?, Role::Guest, redactor.into()).await };
    let connection = timeout(CONSENT_DEADLINE, opening).await.context("it did not answer").flatten().context(
        "cannot attach to a browser; turn debugging on at chrome://inspect/#remote-debugging, or start Chrome with \
         --remote-debugging-port=9222 and a --user-data-dir, and give any other port after --attach",
    )?;
    let Targets { target_infos: mut tabs } = connection.root.call_as(GetTargetsParams::default()).await?;
    tabs.retain(|tab| tab.r#type == "page" && !tab.url.starts_with("chrome") && !tab.url.starts_with("devtools:"));
    let is_wanted = |tab: &&TargetInfo| tab.url.contains(wanted) || tab.title.contains(wanted);
    let mut fitting = Vec::from_iter(tabs.iter().filter(is_wanted));
    if fitting.len() > 1 {
        fitting.retain(|tab| tab.url != "about:blank");
    }
    let (several, mut showing) = (fitting.len() > 1, Vec::new());
    for tab in &fitting {
        let attach = AttachToTargetParams { target_id: tab.target_id.clone().into(), flatten: Some(true) };
        let session = connection.root.sibling(connection.root.call(attach).await?.session_id.inner());
        let shows = session.within(ANSWER_DEADLINE).call_as::<Evaluation>(EvaluateParams::new("!document.hidden"));
        if !several || shows.await.is_ok_and(|answer| answer.result.value == true) {
            showing.push(&tab.target_id);
        }
    }
    let [chosen] = showing[..] else {
        let line = |tab: &TargetInfo| {
            connection.setup.redactor.text(&format!("\n  {} {:?}", tab.url, shortened(&tab.title, 80)))
        };
        let count = if fitting.is_empty() { "no tab fits".into() } else { format!("{} tabs fit", fitting.len()) };
        bail!(
            "{count}; before --attach, give a part of the address of one of these:{}",
            tabs.iter().map(line).collect::<String>()
        );
    };
    let number =
        connection.until(ANSWER_DEADLINE, |state| Some(state.tabs.iter().find(|tab| tab.target == *chosen)?.number));
    connection.turn_to(number.await.context("the tab has closed")?, Vec::new());
    Page::current(connection)
}

/// `endpoint` is a port, an address on loopback, or empty for wherever browsers usually listen.
async fn socket_of(endpoint: &str) -> Result<Url> {
    if endpoint.is_empty() {
        for profile in PROFILES.iter().filter_map(|profile| Some(std::env::home_dir()?.join(profile))) {
            let noted = std::fs::read_to_string(profile.join("DevToolsActivePort")).unwrap_or_default();
            if let Ok(url) = Url::parse(&format!("ws://127.0.0.1:{}", noted.replace('\n', "")))
                && url.port().is_some()
                && dial(&url).await.is_ok()
            {
                return Ok(url);
            }
        }
    }
    let url = Url::parse(&match endpoint.parse::<u16>().ok().or(endpoint.is_empty().then_some(USUAL_PORT)) {
        Some(port) => format!("http://127.0.0.1:{port}"),
        None if endpoint.contains("://") => endpoint.into(),
        None => format!("http://{endpoint}"),
    })?;
    if url.scheme() == "ws" {
        return Ok(url);
    }
    let (mut sender, connection) = hyper::client::conn::http1::handshake(TokioIo::new(dial(&url).await?)).await?;
    tokio::spawn(connection);
    let request =
        hyper::Request::get("/json/version").header("host", url.authority()).body(Empty::<bytes::Bytes>::new())?;
    let body = Limited::new(sender.send_request(request).await?, 64 << 10).collect().await.map(|body| body.to_bytes());
    let version: serde_json::Value = serde_json::from_slice(&body.unwrap_or_default()).unwrap_or_default();
    let socket =
        version["webSocketDebuggerUrl"].as_str().with_context(|| format!("{url} is no browser's debugging port"))?;
    Ok(Url::parse(socket)?)
}

#[expect(clippy::disallowed_methods, reason = "it dials a browser, and only on loopback")]
async fn dial(url: &Url) -> Result<TcpStream> {
    let is_here = matches!(url.host_str(), Some("127.0.0.1" | "localhost"));
    ensure!(is_here, "{url} is not on this machine; forward its port with ssh -L");
    let stream = TcpStream::connect((Ipv4Addr::LOCALHOST, url.port().unwrap_or(USUAL_PORT))).await;
    let stream = stream.with_context(|| format!("nothing answers at {}", url.authority()))?;
    stream.set_nodelay(true)?;
    Ok(stream)
}

async fn open(url: &Url, role: Role, redactor: Arc<Redactor>) -> Result<Arc<Connection>> {
    // A large page's snapshot comes as one frame.
    let config = WebSocketConfig::default().max_frame_size(None).max_message_size(None);
    let (socket, _) = tokio_tungstenite::client_async_with_config(url.as_str(), dial(url).await?, Some(config)).await?;
    let ((mut sink, mut source), (cdp, mut outgoing)) = (socket.split(), Cdp::new());
    let (root, (events, received)) = (cdp.root(), mpsc::unbounded_channel());
    tokio::spawn(async move {
        while let Some(message) = outgoing.recv().await
            && sink.send(Message::text(message)).await.is_ok()
        {}
    });
    tokio::spawn(async move {
        while let Some(Ok(Message::Text(message))) = source.next().await {
            cdp.receive(&message, |event| event.pass_to(&events));
        }
        cdp.close();
    });
    let (masks, refs) = Default::default();
    Connection::open(root, received, Setup { run: None, redactor, masks, max_tabs: usize::MAX, role, refs }).await
}
