//! The Unix socket over which the wrapped command's processes call the run. Its users are `webwitness mark`,
//! `expect` and `test`, the stand-in (our fake Chrome executable), and the Node.js and Python preloads.
//!
//! A connection carries one JSON line each way. After a launch with `--remote-debugging-pipe` it then carries CDP.
//! After any launch, closing the connection closes the browser, and vice versa.

pub(super) mod protocol;

use std::sync::Arc;

use anyhow::{Context, Result};
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::unix::{OwnedReadHalf, OwnedWriteHalf};
use tokio::net::{UnixListener, UnixStream};
use tokio_util::task::AbortOnDropHandle;

use super::browsers::Browsers;
use super::headless;
use super::live_run::LiveRun;
use super::network::CommandNetwork;
use super::processes;
use crate::model::policy::Scrutiny;
use crate::model::run::{Expectation, Step};
use crate::proxy::http::{Dialling, Diversion, Purpose, Role};
use crate::proxy::relay::{Access, Endpoint, Relay};
use crate::record::browser::{Launch, MessageReader, write_messages};
use crate::record::{Ancestry, ClientProcess};
use crate::system::listening::next_client;
use protocol::SOCKET_NAME;
pub(crate) use protocol::{DebuggingPort, Reply, Request, ask};

/// Tests a claim in a run's current tab, and returns the step that records it. That needs the driver, which is built on
/// this layer, so the caller supplies it.
pub(crate) type Checker = fn(Arc<LiveRun>, Arc<Browsers>, Expectation) -> BoxFuture<'static, Result<Step>>;

/// Opens the socket, and serves it until the handle is dropped.
pub(super) fn open(
    run: &Arc<LiveRun>,
    browsers: &Arc<Browsers>,
    network: &CommandNetwork,
    checker: Checker,
) -> Result<AbortOnDropHandle<()>> {
    let path = run.scratch.path().join(SOCKET_NAME);
    let listener = UnixListener::bind(&path).with_context(|| format!("cannot open {}", path.display()))?;
    let server = Server {
        run: run.clone(),
        browsers: browsers.clone(),
        network: network.clone(),
        checker,
    };
    let accepting = tokio::spawn(async move {
        loop {
            let stream = next_client(|| listener.accept()).await;
            tokio::spawn(server.clone().serve(stream));
        }
    });
    Ok(AbortOnDropHandle::new(accepting))
}

#[derive(Clone)]
struct Server {
    run: Arc<LiveRun>,
    browsers: Arc<Browsers>,
    network: CommandNetwork,
    checker: Checker,
}

/// The ways in which a client has asked to speak CDP to the browser that it launches.
struct Transports {
    /// The value of `--remote-debugging-port`, where 0 takes any free port.
    port: Option<u16>,
    /// Whether the client passed `--remote-debugging-pipe`.
    pipe: bool,
}

impl Server {
    /// Answers the one request of a connection.
    async fn serve(self, stream: UnixStream) -> Result<()> {
        let peer = stream.peer_cred()?.pid();
        let (reader, mut writer) = stream.into_split();
        let mut reader = BufReader::new(reader);
        let mut line = String::new();
        reader.read_line(&mut line).await?;
        let reply = match serde_json::from_str(&line)? {
            Request::Mark(label) => self.browsers.mark(label).await.map(|step| Reply::Marked(step.into())),
            Request::Expect(expectation) => {
                let step = (self.checker)(self.run.clone(), self.browsers.clone(), *expectation).await;
                step.map(|step| Reply::Marked(step.into()))
            }
            Request::Test(worker, announcement) => {
                self.browsers.announce(worker, announcement).await;
                Ok(Reply::Noted)
            }
            Request::Program(path) => match self.browsers.intended_program(&path) {
                Some(program) => Ok(Reply::Program(program)),
                None => self.browsers.program().await.map(Reply::Program),
            },
            Request::Warn(warning) => {
                self.run.writer.warn(warning);
                Ok(Reply::Noted)
            }
            Request::Connect(dialling) => self.route_connection(dialling, peer).await,
            Request::Launch(launch) if launch.is_command() => self.run_headless_job(launch, peer).await,
            Request::Launch(launch) => match self.lend_browser(launch, peer, reader, &mut writer).await {
                // The reply was sent as soon as the browser had started.
                Ok(()) => return Ok(()),
                Err(error) => Err(error),
            },
        };
        send_reply(&mut writer, reply).await
    }

    /// Decides where a connection that the process `peer` is about to open must go.
    async fn route_connection(&self, dialling: Dialling, peer: Option<i32>) -> Result<Reply> {
        let settings = &self.run.settings;
        let is_known_http = matches!(dialling.purpose, Purpose::Http | Purpose::RemoteControl);
        let role = if matches!(dialling.purpose, Purpose::Client) {
            Role::Client(ClientProcess {
                ancestry: ancestry_of(peer),
                run: self.browsers.clone(),
            })
        } else if is_known_http && settings.proxy_env {
            Role::Command(Scrutiny::Full)
        } else if settings.isolate {
            // The proxy connects from outside the network namespace, so using it here would break the isolation.
            return Ok(Reply::Direct);
        } else {
            Role::Command(Scrutiny::Prohibitions)
        };
        match self.run.proxy.divert(dialling, role).await {
            Diversion::Direct => Ok(Reply::Direct),
            Diversion::Refused(refusal) => Ok(Reply::Refused(refusal)),
            Diversion::Through(awaited) => {
                let listener = self.network.listen(0).await?;
                Ok(Reply::Through(awaited.take_on(listener)?))
            }
        }
    }

    /// Launches a browser for a flag such as `--screenshot`, does what that asks, and closes the browser.
    async fn run_headless_job(&self, launch: Launch, peer: Option<i32>) -> Result<Reply> {
        let relay = self.browsers.launch(launch.clone(), ancestry_of(peer)).await?;
        let printed = headless::carry_out(&relay, &launch).await;
        relay.close().await;
        printed.map(Reply::Printed)
    }

    /// Launches a browser for a client, and closes it when the client is done with it.
    async fn lend_browser(
        &self,
        launch: Launch,
        peer: Option<i32>,
        reader: BufReader<OwnedReadHalf>,
        writer: &mut OwnedWriteHalf,
    ) -> Result<()> {
        let transports = Transports {
            port: launch
                .flag("remote-debugging-port")
                .map(|port| port.parse().unwrap_or(0)),
            pipe: launch.flag("remote-debugging-pipe").is_some(),
        };
        let relay = self.browsers.launch(launch, ancestry_of(peer)).await?;
        let served = self
            .serve_browser(&relay, transports, MessageReader::new(reader), writer)
            .await;
        relay.close().await;
        served
    }

    /// Opens the transports and replies to the launch. Returns when the stand-in, the browser or the run has ended.
    async fn serve_browser(
        &self,
        relay: &Arc<Relay>,
        transports: Transports,
        mut frames: MessageReader<BufReader<OwnedReadHalf>>,
        writer: &mut OwnedWriteHalf,
    ) -> Result<()> {
        let endpoint = match transports.port {
            Some(port) => Some(self.open_endpoint(relay.clone(), port).await?),
            None => None,
        };
        let pipe = if transports.pipe {
            Some(relay.connect(None, None).await?)
        } else {
            None
        };
        let debugging_port = endpoint.as_ref().map(|endpoint| DebuggingPort {
            url: endpoint.url(),
            active_port_file: endpoint.active_port(),
        });
        send_reply(writer, Ok(Reply::Launched(debugging_port))).await?;

        let (client, messages) = pipe.unzip();
        // Read even if the client uses no pipe, because end-of-file is how we learn that the stand-in has exited.
        let from_client = async {
            while let Some(frame) = frames.next().await {
                if let Some(client) = &client {
                    client.send(&frame);
                }
            }
        };
        let to_client = async {
            let (Some(client), Some(messages)) = (&client, messages) else {
                return std::future::pending().await;
            };
            client
                .overflowed
                .run_until_cancelled(write_messages(writer, messages))
                .await;
        };
        let stopped = self.run.guard.stopped();
        tokio::select! {
            biased;
            () = to_client => {}
            () = from_client => {}
            () = relay.browser.ended() => {}
            () = stopped.cancelled() => {}
        }
        Ok(())
    }

    /// Opens a debugging port that leads to this browser.
    async fn open_endpoint(&self, relay: Arc<Relay>, port: u16) -> Result<Endpoint> {
        let listener = self.network.listen(port).await?;
        let this_browser = move || std::future::ready(Ok(relay.clone())).boxed();
        Endpoint::open(listener, Access::Discoverable, &self.run.guard, Box::new(this_browser))
    }
}

/// Lists a process and its ancestors. The recorder uses them to find which test worker a step belongs to.
fn ancestry_of(pid: Option<i32>) -> Ancestry {
    match pid {
        Some(pid) => processes::ancestry(pid).collect(),
        None => Ancestry::default(),
    }
}

async fn send_reply(writer: &mut OwnedWriteHalf, reply: Result<Reply>) -> Result<()> {
    let line = serde_json::to_string(&reply.map_err(|error| format!("{error:#}")))?;
    Ok(writer.write_all(format!("{line}\n").as_bytes()).await?)
}
