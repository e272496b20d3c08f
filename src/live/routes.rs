//! What the live page may ask for. `run/VERSION` and `held/VERSION` answer once there is another version.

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

use crate::gate::Held;
use crate::locked::Locked;
use crate::report::{self, Assets, Model, View};
use crate::run::{CHECKSUMS, CONSOLE, GUARD, MANIFEST, NETWORK, Run, STEPS, Status, TESTS, sha256};
use crate::session::control::{Client, MAX_REQUEST_BYTES};

const LOOK_EVERY: Duration = Duration::from_millis(300);

pub(super) struct Site {
    id: String,
    dir: PathBuf,
    client: Client,
    held: watch::Receiver<Vec<Held>>,
    host: String,
    token: String,
    /// Those of the version that was served last.
    assets: Mutex<Arc<Assets>>,
    report: OnceLock<Result<PathBuf, String>>,
    /// How many requests are being answered.
    pub(super) busy: watch::Sender<usize>,
}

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
        let (id, dir, host) = (run.manifest.id.clone(), run.dir.clone(), address.to_string());
        let (assets, report) = Default::default();
        Self { id, dir, client, held, host, token, assets, report, busy: watch::Sender::new(0) }
    }

    /// For when the run has ended: writes its report, once, since the page cannot be loaded again.
    pub(super) fn report(&self) -> Result<PathBuf, String> {
        let write = || {
            let run = Run::open(&self.dir)?;
            ensure!(run.manifest.status != Status::Running, "the run has not ended");
            let path = report::default_path(self.dir.parent().unwrap_or(&self.dir), &run)?;
            report::write_run(&run, &path).map(|()| path)
        };
        self.report.get_or_init(|| write().map_err(|error| format!("{error:#}"))).clone()
    }

    pub(super) async fn respond(self: Arc<Self>, request: Request<Incoming>) -> Result<Reply, Infallible> {
        let Some(path) = self.admit(&request).map(str::to_owned) else {
            return Ok(plain(StatusCode::FORBIDDEN, "Open the address that `webwitness watch --open` printed.".into()));
        };
        let _busy = Busy::new(&self.busy);
        let (head, body) = request.into_parts();
        let reply = self.route(head.method.as_str(), &path, body).await;
        Ok(reply.unwrap_or_else(|error| plain(StatusCode::CONFLICT, format!("{error:#}"))))
    }

    /// The path after the token, if the request has it and comes neither from another site nor by another name.
    fn admit<'a>(&self, request: &'a Request<Incoming>) -> Option<&'a str> {
        let (token, path) = request.uri().path().strip_prefix('/')?.split_once('/')?;
        let headers = request.headers();
        // Comparing hashes takes a time that says nothing of the token.
        let is_ours = sha256(token.as_bytes()) == sha256(self.token.as_bytes())
            && *headers.get(header::HOST)? == self.host
            && headers.get(header::ORIGIN).is_none_or(|origin| *origin == format!("http://{}", self.host));
        is_ours.then_some(path)
    }

    async fn route(self: &Arc<Self>, method: &str, path: &str, body: Incoming) -> Result<Reply> {
        let assets = self.assets.locked().clone();
        match (method, path.split('/').collect::<Vec<_>>().as_slice()) {
            ("GET", [""]) => {
                let page = report::render(View::Live, &format!("Live: {}", self.id), &self.id)?;
                Ok(reply(StatusCode::OK, "text/html; charset=utf-8", page.into()))
            }
            ("GET", ["run", known]) => self.run_after(known).await,
            ("GET", ["held", known]) => self.held_after(known).await,
            ("GET", ["assets", key]) => {
                let key = (*key).to_owned();
                spawn_blocking(move || as_json(&assets.get(&key)?)).await?
            }
            ("GET", ["report"]) => {
                let site = self.clone();
                as_json(&spawn_blocking(move || site.report()).await?.map_err(anyhow::Error::msg)?)
            }
            ("GET", ["assets"]) => {
                spawn_blocking(move || as_json(&assets.all().collect::<Result<HashMap<_, _>>>()?)).await?
            }
            ("POST", ["answer", id, answer]) => {
                as_json(&self.client.answer(id, serde_json::from_value(json!(answer))?).await?)
            }
            ("GET", ["screen", id]) => as_json(&self.client.look(id).await?),
            ("POST", ["touch", id]) => {
                let body =
                    Limited::new(body, MAX_REQUEST_BYTES as usize / 2).collect().await.map_err(anyhow::Error::msg)?;
                as_json(&self.client.touch(id, serde_json::from_slice(&body.to_bytes())?).await?)
            }
            ("POST", ["stop"]) => as_json(&self.client.stop().await?),
            _ => Ok(plain(StatusCode::NOT_FOUND, "There is nothing here.".into())),
        }
    }

    async fn run_after(self: &Arc<Self>, known: &str) -> Result<Reply> {
        let version = loop {
            tokio::time::sleep(LOOK_EVERY).await;
            match self.run_version()? {
                version if version != known => break version,
                _ => {}
            }
        };
        let site = self.clone();
        spawn_blocking(move || {
            let mut assets = Assets::default();
            let value = Model::of(&Arc::new(Run::open(&site.dir)?), &mut assets)?;
            *site.assets.locked() = Arc::new(assets);
            as_json(&Versioned { version, value })
        })
        .await?
    }

    fn run_version(&self) -> Result<String> {
        let stamps = [MANIFEST, STEPS, NETWORK, GUARD, CONSOLE, TESTS, CHECKSUMS]
            .map(|name| self.dir.join(name).metadata().ok().map(|file| (file.len(), file.modified().ok())));
        Ok(sha256(format!("{stamps:?} {}", Run::open(&self.dir)?.is_live()).as_bytes()))
    }

    /// The answer is null once the run has ended.
    async fn held_after(&self, known: &str) -> Result<Reply> {
        let version_of = |held: &[Held]| sha256(json!(held).to_string().as_bytes());
        let mut changes = self.held.clone();
        let held = changes.wait_for(|held| version_of(held) != known).await.ok().map(|held| held.clone());
        as_json(&held.map(|value| Versioned { version: version_of(&value), value }))
    }
}

/// Counts a request until it is answered or given up.
struct Busy<'a>(&'a watch::Sender<usize>);

impl<'a> Busy<'a> {
    fn new(count: &'a watch::Sender<usize>) -> Self {
        count.send_modify(|count| *count += 1);
        Self(count)
    }
}

impl Drop for Busy<'_> {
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
    reply.headers_mut().extend(headers.map(|(name, value)| (name, HeaderValue::from_static(value))));
    reply
}
