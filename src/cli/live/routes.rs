//! Answers the live page's requests.
//!
//! `run/VERSION` and `held/VERSION` are long polls: the response is sent once the current version differs from
//! `VERSION`.

use std::collections::HashMap;
use std::convert::Infallible;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use anyhow::{Result, ensure};
use bytes::Bytes;
use http_body_util::{BodyExt, Full, Limited};
use hyper::body::Incoming;
use hyper::header::{self, HeaderValue};
use hyper::{Request, Response, StatusCode};
use serde::Serialize;
use serde_json::json;
use tokio::sync::watch;
use tokio::task::spawn_blocking;

use crate::guard::Held;
use crate::model::run::{CHECKSUMS, CONSOLE, GUARD, MANIFEST, NETWORK, STEPS, Status, TESTS};
use crate::present::{self, Assets, Model, View};
use crate::session::control::{Client, MAX_REQUEST_BYTES};
use crate::store::run::{Run, sha256};
use crate::system::locked::Locked;

/// While the page waits for a new version of the run, the run's files are checked this often.
const POLL_INTERVAL: Duration = Duration::from_millis(300);
/// The largest body of input events that is read. The events must still fit in a request to the control socket.
const MAX_INPUT_BYTES: usize = MAX_REQUEST_BYTES as usize / 2;

/// The state that all connections of one live page share.
pub(super) struct Site {
    run_id: String,
    run_dir: PathBuf,
    client: Client,
    held: watch::Receiver<Vec<Held>>,
    /// The only `Host` header that is accepted.
    host: String,
    /// The secret with which every path must start.
    token: String,
    /// The assets of the version of the run that was served last.
    assets: Mutex<Arc<Assets>>,
    /// The path of the finished report, or the reason why it could not be written.
    report: OnceLock<Result<PathBuf, String>>,
    /// The number of requests that are being answered.
    pub(super) open_requests: watch::Sender<usize>,
}

/// The response to a long poll. The page sends `version` back in its next poll.
#[derive(Serialize)]
struct Versioned<T> {
    version: String,
    value: T,
}

type Reply = Response<Full<Bytes>>;

impl Site {
    pub(super) fn new(
        run: &Run,
        client: Client,
        held: watch::Receiver<Vec<Held>>,
        address: SocketAddr,
        token: String,
    ) -> Self {
        Self {
            run_id: run.manifest.id.clone(),
            run_dir: run.dir.clone(),
            client,
            held,
            host: address.to_string(),
            token,
            assets: Mutex::default(),
            report: OnceLock::new(),
            open_requests: watch::Sender::new(0),
        }
    }

    /// Returns the path of the ended run's report, which the first call writes. The live page cannot be loaded again
    /// after we exit, so the report takes its place.
    pub(super) fn report(&self) -> Result<PathBuf, String> {
        let write = || self.write_report().map_err(|error| format!("{error:#}"));
        self.report.get_or_init(write).clone()
    }

    pub(super) async fn respond(self: Arc<Self>, request: Request<Incoming>) -> Result<Reply, Infallible> {
        let Some(path) = self.admit(&request).map(str::to_owned) else {
            return Ok(plain(
                StatusCode::FORBIDDEN,
                "Open the address that `webwitness watch --open` printed.".into(),
            ));
        };
        let _counted = OpenRequest::new(&self.open_requests);
        let (head, body) = request.into_parts();
        let reply = self.route(head.method.as_str(), &path, body).await;
        Ok(reply.unwrap_or_else(|error| plain(StatusCode::CONFLICT, format!("{error:#}"))))
    }

    /// Returns the path after the token, or `None` if the token, the `Host` header or any `Origin` header is wrong.
    fn admit<'a>(&self, request: &'a Request<Incoming>) -> Option<&'a str> {
        let (token, path) = request.uri().path().strip_prefix('/')?.split_once('/')?;
        let headers = request.headers();
        // Compare hashes, so that the comparison's timing reveals nothing about the token.
        let has_token = sha256(token.as_bytes()) == sha256(self.token.as_bytes());
        let is_for_our_host = *headers.get(header::HOST)? == self.host;
        let own_origin = format!("http://{}", self.host);
        let is_same_origin = headers.get(header::ORIGIN).is_none_or(|origin| *origin == own_origin);
        (has_token && is_for_our_host && is_same_origin).then_some(path)
    }

    async fn route(self: &Arc<Self>, method: &str, path: &str, body: Incoming) -> Result<Reply> {
        let assets = self.assets.locked().clone();
        let segments: Vec<_> = path.split('/').collect();
        match (method, segments.as_slice()) {
            ("GET", [""]) => {
                let page = present::render(View::Live, &format!("Live: {}", self.run_id), &self.run_id)?;
                Ok(reply(StatusCode::OK, "text/html; charset=utf-8", page.into()))
            }
            ("GET", ["run", known_version]) => self.next_run(known_version).await,
            ("GET", ["held", known_version]) => self.next_held(known_version).await,
            ("GET", ["assets"]) => {
                spawn_blocking(move || as_json(&assets.all().collect::<Result<HashMap<_, _>>>()?)).await?
            }
            ("GET", ["assets", key]) => {
                let key = (*key).to_owned();
                spawn_blocking(move || as_json(&assets.get(&key)?)).await?
            }
            ("GET", ["report"]) => {
                let site = self.clone();
                let path = spawn_blocking(move || site.report()).await?;
                as_json(&path.map_err(anyhow::Error::msg)?)
            }
            ("POST", ["answer", id, answer]) => {
                let answer = serde_json::from_value(json!(answer))?;
                as_json(&self.client.answer(id, answer).await?)
            }
            ("GET", ["screen", hand_over]) => as_json(&self.client.capture_tab(hand_over).await?),
            ("POST", ["touch", hand_over]) => {
                let body = Limited::new(body, MAX_INPUT_BYTES)
                    .collect()
                    .await
                    .map_err(anyhow::Error::msg)?;
                let inputs = serde_json::from_slice(&body.to_bytes())?;
                as_json(&self.client.send_inputs(hand_over, inputs).await?)
            }
            ("GET", ["approved", id]) => as_json(&self.client.was_approved(id).await?),
            ("POST", ["take-over"]) => as_json(&self.client.take_over().await?),
            ("POST", ["stop"]) => as_json(&self.client.stop().await?),
            _ => Ok(plain(StatusCode::NOT_FOUND, "There is nothing here.".into())),
        }
    }

    /// Waits until the run's version differs from `known_version`, and responds with the whole run.
    async fn next_run(self: &Arc<Self>, known_version: &str) -> Result<Reply> {
        let version = loop {
            tokio::time::sleep(POLL_INTERVAL).await;
            let version = self.run_version()?;
            if version != known_version {
                break version;
            }
        };
        let site = self.clone();
        spawn_blocking(move || {
            let run = Arc::new(Run::open(&site.run_dir)?);
            let mut assets = Assets::default();
            let value = Model::of(&run, &mut assets)?;
            *site.assets.locked() = Arc::new(assets);
            as_json(&Versioned { version, value })
        })
        .await?
    }

    /// Returns a hash that changes when one of the run's logs does, or when the run stops being live.
    fn run_version(&self) -> Result<String> {
        let sizes_and_times = [MANIFEST, STEPS, NETWORK, GUARD, CONSOLE, TESTS, CHECKSUMS].map(|name| {
            let metadata = self.run_dir.join(name).metadata().ok()?;
            Some((metadata.len(), metadata.modified().ok()))
        });
        let is_live = Run::open(&self.run_dir)?.is_live();
        Ok(sha256(format!("{sizes_and_times:?} {is_live}").as_bytes()))
    }

    /// Waits until the list of held requests differs from `known_version`, and responds with it, or with null if the
    /// run ends.
    async fn next_held(&self, known_version: &str) -> Result<Reply> {
        let version_of = |held: &[Held]| sha256(json!(held).to_string().as_bytes());
        let mut changes = self.held.clone();
        let held = match changes.wait_for(|held| version_of(held) != known_version).await {
            Ok(held) => held.clone(),
            Err(_) => return as_json(&serde_json::Value::Null),
        };
        as_json(&Versioned {
            version: version_of(&held),
            value: held,
        })
    }

    fn write_report(&self) -> Result<PathBuf> {
        let mut run = Run::open(&self.run_dir)?;
        ensure!(run.manifest.status != Status::Running, "the run has not ended");
        crate::store::redact::redact_if_killed(&mut run)?;
        let runs_dir = self.run_dir.parent().unwrap_or(&self.run_dir);
        let path = present::default_path(runs_dir, &run)?;
        present::write_run(&run, None, &path)?;
        Ok(path)
    }
}

/// Counts a request as open until this is dropped, whether the request completed or was cancelled.
struct OpenRequest<'a>(&'a watch::Sender<usize>);

impl<'a> OpenRequest<'a> {
    fn new(count: &'a watch::Sender<usize>) -> Self {
        count.send_modify(|count| *count += 1);
        Self(count)
    }
}

impl Drop for OpenRequest<'_> {
    fn drop(&mut self) {
        self.0.send_modify(|count| *count -= 1);
    }
}

fn as_json(value: &impl Serialize) -> Result<Reply> {
    Ok(reply(StatusCode::OK, "application/json", serde_json::to_vec(value)?))
}

fn plain(status: StatusCode, text: String) -> Reply {
    reply(status, "text/plain; charset=utf-8", text.into())
}

fn reply(status: StatusCode, content_type: &'static str, body: Vec<u8>) -> Reply {
    let mut reply = Response::new(body.into());
    *reply.status_mut() = status;
    let headers = [
        (header::CONTENT_TYPE, content_type),
        (header::CACHE_CONTROL, "no-store"),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::CONTENT_SECURITY_POLICY, "frame-ancestors 'none'"),
    ];
    for (name, value) in headers {
        reply.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    reply
}
