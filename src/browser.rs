//! A Chromium that we own: its process, the pipe to it, and the clients that share that pipe.

pub(crate) mod cdp;
pub(crate) mod flags;
pub(crate) mod freeze;
pub(crate) mod process;

use std::collections::HashMap;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::{Result, anyhow, bail};
use chromiumoxide_cdp::cdp::browser_protocol::browser::{CloseParams, GetVersionParams};
use futures_util::TryFutureExt;
use serde_json::{Value, json};
use tokio::sync::mpsc;
use tokio::time::timeout;

use crate::locked::Locked;
use crate::proxy::{Listener, Role};
use crate::record::{Recorder, Recording};
pub(crate) use crate::relay::router::Client;
use crate::run::{Message, MessageKind};
use cdp::{Cdp, Event, OwnedEvent, Session};
pub(crate) use flags::Launch;
use process::Process;

const START_DEADLINE: Duration = Duration::from_secs(60);
const PROBE_DEADLINE: Duration = Duration::from_secs(20);
/// How long a browser may take to save a profile that outlives it.
const CLOSE_DEADLINE: Duration = Duration::from_secs(5);

pub(crate) struct Browser {
    pub(crate) recorder: Arc<Recorder>,
    pub(crate) cdp: Arc<Cdp>,
    process: Process,
    /// The sessions that belong to clients. All others are the recorder's.
    pub(crate) routes: Mutex<HashMap<String, crate::relay::router::Route>>,
    pub(crate) is_exit_expected: AtomicBool,
    listener: Listener,
}

/// A client in this process. Its commands go through the relay as any other's do, but its scripts
/// are not held to the `evaluate` rules.
pub(crate) async fn connect(browser: &Arc<Browser>) -> Result<(Session, mpsc::UnboundedReceiver<OwnedEvent>)> {
    let (client, mut incoming) = Client::attach(browser, None, true).await?;
    let ((cdp, mut outgoing), (events, receiver)) = (Cdp::new(), mpsc::unbounded_channel());
    let root = cdp.root();
    tokio::spawn(async move {
        loop {
            tokio::select! {
                biased;
                Some(message) = incoming.recv() => cdp.receive(&message, |event| {
                    let (session, method) = (event.session.into(), event.method.into());
                    let _ = events.send(OwnedEvent { session, method, params: event.value() });
                }),
                () = client.ended() => return cdp.close(),
                Some(message) = outgoing.recv() => client.send(&message),
            }
        }
    });
    Ok((root, receiver))
}

impl Browser {
    /// Starts a browser, and returns once it is proven to use the proxy and is being watched.
    pub(crate) async fn launch(recording: &Arc<Recording>, launch: Launch) -> Result<Arc<Self>> {
        let guarded = &recording.guarded;
        let (cdp, outgoing) = Cdp::new();
        let recorder = Recorder::new(recording.clone(), cdp.root());
        let loopback = SocketAddr::from((Ipv4Addr::LOCALHOST, 0));
        let listener = guarded.proxy.listen(loopback, Role::Browser, recorder.clone()).await?;
        let plan = flags::plan(launch, recording, listener.address())?;
        let (process, mut incoming) = Process::spawn(&plan, outgoing)?;
        let is_exit_expected = AtomicBool::new(true);
        let browser = Arc::new(Self { recorder, cdp, process, routes: Mutex::default(), is_exit_expected, listener });

        let reader = browser.clone();
        tokio::spawn(async move {
            while let Some(message) = incoming.next().await {
                reader.cdp.receive(&message, |event| reader.route(&event));
            }
            reader.exited();
        });
        if let Err(error) = browser.prepare(&plan).await {
            browser.process.kill().await;
            return Err(error);
        }
        browser.is_exit_expected.store(false, Ordering::Relaxed);
        Ok(browser)
    }

    pub(crate) fn is_running(&self) -> bool {
        !self.cdp.closed.is_cancelled()
    }

    pub(crate) async fn ended(&self) {
        self.cdp.closed.cancelled().await;
        self.process.wait(CLOSE_DEADLINE).await;
    }

    /// Captures what is outstanding, and ends the process.
    pub(crate) async fn close(&self) {
        self.recorder.finish(None).await;
        self.is_exit_expected.store(true, Ordering::Relaxed);
        if self.process.keeps_profile && self.is_running() {
            self.cdp.root().tell(CloseParams::default());
            self.process.wait(CLOSE_DEADLINE).await;
        }
        self.process.kill().await;
        self.recorder.browser_ended("the browser was closed");
    }

    pub(crate) fn root(&self) -> Session {
        self.cdp.root()
    }

    async fn prepare(&self, plan: &flags::Plan) -> Result<()> {
        let program = plan.program.display();
        let Ok(version) = self.root().within(START_DEADLINE).run(GetVersionParams::default()).await else {
            bail!(
                "the browser {program} did not start; name a working Chrome or Chromium with --browser{}",
                self.process.last_stderr_lines().await
            );
        };
        let writer = &self.recorder.recording.guarded.writer;
        writer.amend(|manifest| manifest.versions.browser = version["product"].as_str().map(Into::into));
        self.probe().await.map_err(|cause| {
            anyhow!(
                "the browser {program} does not use the guard's proxy ({cause}), so it was stopped; \
                 give --browser a program that passes all its flags on, and lift any proxy policy"
            )
        })?;
        self.recorder.start(plan.downloads.as_deref()).await?;
        for url in &plan.first_pages {
            self.recorder.open_first_page(url).await;
        }
        Ok(())
    }

    /// Loopback is what a browser is keenest to reach directly, so that is what the probe asks for.
    async fn probe(&self) -> Result<(), String> {
        let root = self.root().within(PROBE_DEADLINE);
        let url = self.listener.probe_url();
        let open = |is_hidden: bool| {
            root.call::<Value>("Target.createTarget", json!({ "url": url, "hidden": is_hidden, "background": true }))
        };
        // A hidden tab is cheaper, but Chromium refuses one while it has no other.
        let target = open(true).or_else(|_| open(false)).await.map_err(|error| error.to_string())?;
        let is_proxied = timeout(PROBE_DEADLINE, self.listener.probed()).await;
        let _ = root.call::<Value>("Target.closeTarget", target).await;
        match is_proxied {
            Ok(true) => Ok(()),
            Ok(false) => Err("the start-up probe went round it".into()),
            Err(_) => Err("the start-up probe never arrived".into()),
        }
    }

    fn route(self: &Arc<Self>, event: &Event<'_>) {
        let client = self.routes.locked().get(event.session).map(|route| route.client.clone());
        match client {
            Some(client) => client.deliver(event),
            None => {
                if event.method == "Target.detachedFromTarget"
                    && let Some(session) = event.value()["sessionId"].as_str()
                    && let Some(route) = self.routes.locked().remove(session)
                {
                    route.client.cut_off();
                }
                self.recorder.on_event(event);
            }
        }
    }

    fn exited(&self) {
        self.cdp.close();
        self.routes.locked().clear();
        if !self.is_exit_expected.load(Ordering::Relaxed) {
            let text = "the browser crashed or was killed";
            self.recorder.recording.guarded.writer.message(Message::ours(MessageKind::Gap, text));
            self.recorder.browser_ended(text);
        }
    }
}
