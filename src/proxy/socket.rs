//! An open WebSocket. Each message from the client passes the gate whole before any of it is sent.
//!
//! Frames go on as they came, control frames too, so each end still talks to the other.

mod frames;

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use bytes::Bytes;
use futures_util::{SinkExt, StreamExt};
use hyper::HeaderMap;
use hyper::upgrade::OnUpgrade;
use hyper_util::rt::TokioIo;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::sync::mpsc;
use tokio::time::{sleep, timeout};
use tokio_tungstenite::tungstenite::protocol::frame::coding::{CloseCode, Control, Data, OpCode};
use tokio_util::codec::{BytesCodec, FramedRead, FramedWrite};

use super::replay::Script;
use super::state::Port;
use super::target::Target;
use super::wire::Stream;
use crate::gate::Permit;
use crate::policy::BodyFacts;
use crate::record::network::{LogEntry, Speaker};
use crate::redact::Flow;
use crate::run::{ABNORMAL_CLOSURE, Decision, JournalEntry, Source};
use frames::{Ending, MAX_MESSAGE_BYTES, Message, Messages};

/// A decision that takes longer than this is waiting for a person.
const UNHELD: Duration = Duration::from_secs(1);
const MAX_WAITING_MESSAGES: usize = 1024;
/// How long the peers get to take their close frames.
const MAX_CLOSING: Duration = Duration::from_secs(5);

type Reader = FramedRead<Box<dyn AsyncRead + Send + Unpin>, Messages>;
/// It keeps what is unsent, so a close frame never lands inside a message that was interrupted.
type Writer = FramedWrite<Box<dyn AsyncWrite + Send + Unpin>, BytesCodec>;

/// The request that opened a socket.
pub(super) struct Socket {
    pub(super) port: Arc<Port>,
    pub(super) target: Target,
    pub(super) headers: HeaderMap,
    pub(super) entry: LogEntry,
}

/// What the client sends, with what was read ahead while a message was held.
struct Inbox {
    reader: Reader,
    waiting: VecDeque<Message>,
}

impl Socket {
    pub(super) async fn carry(self, client: OnUpgrade, origin: impl Stream) {
        let Some((mut inbox, mut to_client)) = self.open(client).await else { return };
        let (mut from_origin, mut to_origin) = halves(origin);
        let has_closed = AtomicBool::new(false);
        // A peer that no longer listens may still have spoken, so only reading ends a direction.
        let upward = async {
            loop {
                let (message, _) = self.next_permitted(&mut inbox, Some(&mut to_origin)).await?;
                has_closed.fetch_or(message.is_close(), Ordering::Relaxed);
                let _ = to_origin.send(message.wire).await;
            }
        };
        let downward = async {
            loop {
                let message = next(&mut from_origin).await.inspect_err(|_| {
                    if !has_closed.load(Ordering::Relaxed) {
                        self.note(Speaker::ClosingOrigin(ABNORMAL_CLOSURE), true, &Bytes::new());
                    }
                })?;
                if message.is_data() {
                    self.note(Speaker::Origin, message.is_text(), &message.payload);
                } else if message.is_close() && !has_closed.swap(true, Ordering::Relaxed) {
                    let (code, reason) = message.farewell();
                    self.note(Speaker::ClosingOrigin(code), true, &reason);
                }
                let _ = to_client.send(message.wire).await;
            }
        };
        let ending: Result<(), _> = tokio::select! { ending = upward => ending, ending = downward => ending };
        self.close(ending, inbox, to_client, Some(to_origin)).await;
    }

    pub(super) async fn replay(self, client: OnUpgrade, script: Script) {
        let Some((mut inbox, mut to_client)) = self.open(client).await else { return };
        let (replies, mut unsent) = mpsc::channel(1);
        let listening = async {
            loop {
                let (message, permit) = self.next_permitted(&mut inbox, None).await?;
                let reply = match message.opcode {
                    OpCode::Control(Control::Close) => Control::Close,
                    OpCode::Control(Control::Ping) => Control::Pong,
                    OpCode::Control(_) => continue,
                    OpCode::Data(_) => {
                        self.cue(&script, &message, permit);
                        continue;
                    }
                };
                let _ = replies.send((OpCode::Control(reply), message.payload)).await;
            }
        };
        let speaking = async {
            let mut pushes = std::pin::pin!(script.pushes());
            loop {
                let (opcode, payload) = tokio::select! {
                    Some(reply) = unsent.recv() => reply,
                    Some(push) = pushes.next() => {
                        self.note(push.close.map_or(Speaker::Origin, Speaker::ClosingOrigin), push.is_text, &push.payload);
                        match push.close {
                            Some(ABNORMAL_CLOSURE) => return Ok(()),
                            Some(code) => (OpCode::Control(Control::Close), frames::farewell(code, &push.payload)),
                            None => (OpCode::Data(if push.is_text { Data::Text } else { Data::Binary }), push.payload),
                        }
                    }
                };
                to_client.send(frames::frame(opcode, payload)).await?;
                if opcode == OpCode::Control(Control::Close) {
                    return Ok(());
                }
            }
        };
        let ending = tokio::select! { ending = listening => ending, ending = speaking => ending };
        self.close(ending, inbox, to_client, None).await;
    }

    async fn open(&self, client: OnUpgrade) -> Option<(Inbox, Writer)> {
        self.entry.edit(|draft| draft.begin_transcript());
        let (reader, writer) = halves(TokioIo::new(client.await.ok()?));
        Some((Inbox { reader, waiting: VecDeque::new() }, writer))
    }

    /// The client's next control frame, or its next message that the gate lets through.
    async fn next_permitted(
        &self,
        inbox: &mut Inbox,
        mut to_origin: Option<&mut Writer>,
    ) -> Result<(Message, Option<Permit>), Ending> {
        loop {
            let message = match inbox.waiting.pop_front() {
                Some(message) => message,
                None => next(&mut inbox.reader).await?,
            };
            if !message.is_data() {
                return Ok((message, None));
            }
            let mut opening = self.target.facts("GET", &self.headers, BodyFacts::Empty);
            opening.dial = false;
            opening.step = self.port.step_of(&self.target.address).await;
            let decision = tokio::select! {
                biased;
                decision = self.port.proxy.gate.admit_message(&opening, &message.payload) => decision,
                ending = inbox.until_it_ends(to_origin.as_deref_mut()) => {
                    self.note(Speaker::BlockedClient, message.is_text(), &message.payload);
                    return Err(ending);
                }
            };
            let speaker = if decision.is_ok() { Speaker::Client } else { Speaker::BlockedClient };
            self.note(speaker, message.is_text(), &message.payload);
            match decision {
                Ok(permit) => return Ok((message, permit)),
                Err(blocked) if blocked.entry.decision == Decision::Dropped => {}
                Err(blocked) => {
                    self.log_apart(&blocked.entry, Source::Guard);
                    return Err(Ending::Refused(CloseCode::Policy, format!("blocked: {}", blocked.entry.reason)));
                }
            }
        }
    }

    /// A heartbeat needs no permit. It comes by the clock, so one that the script lacks is no miss.
    fn cue(&self, script: &Script, message: &Message, permit: Option<Permit>) {
        let is_known = script.hear(&self.port.proxy.writer.redactor.body(&message.payload, None, Flow::Sent));
        if let Some(permit) = permit.filter(|_| !is_known) {
            self.log_apart(permit.entry(), Source::ReplayMiss);
        }
    }

    /// Gives a message a line of its own, so that it shows among the requests.
    fn log_apart(&self, entry: &JournalEntry, source: Source) {
        self.port.proxy.network.unsent(entry, self.target.host(), source, None);
    }

    fn note(&self, speaker: Speaker, is_text: bool, payload: &Bytes) {
        self.entry.edit(|draft| draft.transcript.as_mut().map(|transcript| transcript.add(speaker, is_text, payload)));
    }

    async fn close(self, ending: Result<(), Ending>, inbox: Inbox, to_client: Writer, to_origin: Option<Writer>) {
        let blocked = match ending {
            Err(Ending::Refused(code, why)) => Some((code, why)),
            _ => None,
        };
        self.entry
            .edit(|draft| draft.line.error = blocked.as_ref().map(|(code, why)| format!("closed with {code}: {why}")));
        drop(self);
        let farewell = async |writer: Option<Writer>, mask| {
            let Some(mut writer) = writer else { return };
            if let Some((code, why)) = &blocked {
                let _ = writer.feed(frames::close(*code, why, mask)).await;
            }
            let _ = SinkExt::<Bytes>::close(&mut writer).await;
        };
        // Closing with the client's bytes unread would reset the connection and lose the close frame.
        let (mut unread, mut nowhere) = (inbox.reader.into_inner(), tokio::io::sink());
        let discarding = tokio::io::copy(&mut unread, &mut nowhere);
        let closing =
            async { tokio::join!(farewell(Some(to_client), None), farewell(to_origin, Some([0; 4])), discarding) };
        let _ = timeout(MAX_CLOSING, closing).await;
    }
}

impl Inbox {
    /// Reads on behind a held message, so that pings still pass and a client that leaves is noticed.
    async fn until_it_ends(&mut self, mut to_origin: Option<&mut Writer>) -> Ending {
        sleep(UNHELD).await;
        let size = |waiting: &VecDeque<Message>| waiting.iter().map(|message| message.wire.len()).sum::<usize>();
        while self.waiting.len() < MAX_WAITING_MESSAGES && size(&self.waiting) < MAX_MESSAGE_BYTES {
            match (next(&mut self.reader).await, &mut to_origin) {
                (Err(ending), _) => return ending,
                (Ok(message), _) if message.is_close() => {
                    return Ending::Refused(CloseCode::Policy, "the client left while a message was held".into());
                }
                (Ok(message), Some(to_origin)) if !message.is_data() => drop(to_origin.send(message.wire).await),
                (Ok(message), _) => self.waiting.push_back(message),
            }
        }
        std::future::pending().await
    }
}

fn halves(stream: impl Stream) -> (Reader, Writer) {
    let (reading, writing) = tokio::io::split(stream);
    (FramedRead::new(Box::new(reading), Messages::default()), FramedWrite::new(Box::new(writing), BytesCodec::new()))
}

async fn next(reader: &mut Reader) -> Result<Message, Ending> {
    reader.next().await.unwrap_or(Err(Ending::Gone))
}
