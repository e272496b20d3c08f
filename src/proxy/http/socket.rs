//! Proxies an open WebSocket. Each message from the client is buffered and checked by the guard before any of it is
//! sent.
//!
//! Frames are forwarded byte for byte, including control frames, so pings and the closing handshake are end to end.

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

use super::replay::{Push, Script};
use super::state::Port;
use super::target::Target;
use super::wire::Stream;
use crate::guard::Permit;
use crate::model::policy::BodyFacts;
use crate::model::run::{ABNORMAL_CLOSURE, Decision, ExchangeError, JournalEntry, Source};
use crate::record::network::{LogEntry, Speaker};
use crate::store::redact::Flow;
pub(crate) use frames::Messages;
use frames::{Ending, MAX_MESSAGE_BYTES, Message};

/// If the guard takes longer than this to decide, the message is assumed to be held for a person's approval.
const ASSUME_HELD_AFTER: Duration = Duration::from_secs(1);
/// How many of the client's messages are read ahead while one is held.
const MAX_WAITING_MESSAGES: usize = 1024;
/// How long to spend sending close frames and draining the client's connection.
const CLOSE_TIMEOUT: Duration = Duration::from_secs(5);

/// A frame towards an origin must be masked. Any mask will do for a close frame whose text we write ourselves.
const ZERO_MASK: [u8; 4] = [0; 4];

type Reader = FramedRead<Box<dyn AsyncRead + Send + Unpin>, Messages>;
/// Buffers unsent bytes, so that a close frame is never written in the middle of an interrupted message.
type Writer = FramedWrite<Box<dyn AsyncWrite + Send + Unpin>, BytesCodec>;

/// A WebSocket, with the target and the headers of its handshake request.
pub(super) struct Socket {
    pub(super) port: Arc<Port>,
    pub(super) target: Target,
    pub(super) headers: HeaderMap,
    pub(super) entry: LogEntry,
}

/// A message or a control frame from the client that may be forwarded.
struct Permitted {
    message: Message,
    /// This is `None` for a control frame or a heartbeat, which need no permit.
    permit: Option<Permit>,
}

/// The messages from the client.
struct Inbox {
    reader: Reader,
    /// The messages that were read ahead while an earlier one was held.
    waiting: VecDeque<Message>,
}

/// A frame that the proxy sends to the client during a replay.
struct OwnFrame {
    opcode: OpCode,
    payload: Bytes,
}

impl Socket {
    /// Passes messages between the client and the origin until either leaves, or the guard blocks a message.
    pub(super) async fn carry(self, client: OnUpgrade, origin: impl Stream) {
        let Some((mut inbox, mut to_client)) = self.open(client).await else {
            return;
        };
        let (mut from_origin, mut to_origin) = halves(origin);
        // The transcript says that the origin closed the socket only if the client had not already sent a close frame.
        let has_closed = AtomicBool::new(false);
        // A peer that has stopped reading may have sent data that we have yet to forward. So write errors are ignored,
        // and only a read error ends a direction.
        let ending = tokio::select! {
            ending = self.carry_to_origin(&mut inbox, &mut to_origin, &has_closed) => ending,
            ending = self.carry_to_client(&mut from_origin, &mut to_client, &has_closed) => ending,
        };
        self.close(ending, inbox, to_client, Some(to_origin)).await;
    }

    /// Acts as the origin, from a recorded `script`. The guard still checks each of the client's messages.
    pub(super) async fn replay(self, client: OnUpgrade, script: Script) {
        let Some((mut inbox, mut to_client)) = self.open(client).await else {
            return;
        };
        let (replies, mut unsent_replies) = mpsc::channel(1);
        let ending = tokio::select! {
            ending = self.listen_for_script(&script, &mut inbox, &replies) => ending,
            ending = self.play_script(&script, &mut to_client, &mut unsent_replies) => ending,
        };
        self.close(ending, inbox, to_client, None).await;
    }

    /// Waits for hyper to hand over the client's connection.
    async fn open(&self, client: OnUpgrade) -> Option<(Inbox, Writer)> {
        self.entry.edit(|draft| draft.begin_transcript());
        let (reader, writer) = halves(TokioIo::new(client.await.ok()?));
        let inbox = Inbox {
            reader,
            waiting: VecDeque::new(),
        };
        Some((inbox, writer))
    }

    async fn carry_to_origin(
        &self,
        inbox: &mut Inbox,
        to_origin: &mut Writer,
        has_closed: &AtomicBool,
    ) -> Result<(), Ending> {
        loop {
            let Permitted { message, .. } = self.next_permitted(inbox, Some(to_origin)).await?;
            if message.is_close() {
                has_closed.store(true, Ordering::Relaxed);
            }
            let _ = to_origin.send(message.wire).await;
        }
    }

    async fn carry_to_client(
        &self,
        from_origin: &mut Reader,
        to_client: &mut Writer,
        has_closed: &AtomicBool,
    ) -> Result<(), Ending> {
        loop {
            let message = match next(from_origin).await {
                Ok(message) => message,
                Err(ending) => {
                    if !has_closed.load(Ordering::Relaxed) {
                        self.transcribe_close(ABNORMAL_CLOSURE, &Bytes::new());
                    }
                    return Err(ending);
                }
            };
            if message.is_data() {
                self.transcribe_message(Speaker::Origin, &message);
            } else if message.is_close() && !has_closed.swap(true, Ordering::Relaxed) {
                let status = message.close_status();
                self.transcribe_close(status.code, &status.reason);
            }
            let _ = to_client.send(message.wire).await;
        }
    }

    /// Matches the client's messages against the script, and queues the replies to its ping and close frames in
    /// `replies`.
    async fn listen_for_script(
        &self,
        script: &Script,
        inbox: &mut Inbox,
        replies: &mpsc::Sender<OwnFrame>,
    ) -> Result<(), Ending> {
        loop {
            let Permitted { message, permit } = self.next_permitted(inbox, None).await?;
            let reply = match message.opcode {
                OpCode::Control(Control::Close) => Control::Close,
                OpCode::Control(Control::Ping) => Control::Pong,
                OpCode::Control(_) => continue,
                OpCode::Data(_) => {
                    self.match_against_script(script, &message, permit);
                    continue;
                }
            };
            let reply = OwnFrame {
                opcode: OpCode::Control(reply),
                payload: message.payload,
            };
            let _ = replies.send(reply).await;
        }
    }

    /// Sends the client the origin's recorded messages and the `replies`, until one of them closes the socket.
    async fn play_script(
        &self,
        script: &Script,
        to_client: &mut Writer,
        replies: &mut mpsc::Receiver<OwnFrame>,
    ) -> Result<(), Ending> {
        let mut pushes = std::pin::pin!(script.pushes());
        loop {
            let frame = tokio::select! {
                Some(reply) = replies.recv() => reply,
                Some(push) = pushes.next() => {
                    let speaker = push.close.map_or(Speaker::Origin, Speaker::ClosingOrigin);
                    self.transcribe(speaker, push.is_text, &push.payload);
                    // This code says that the origin hung up without a close frame.
                    if push.close == Some(ABNORMAL_CLOSURE) {
                        return Ok(());
                    }
                    OwnFrame::of(push)
                }
            };
            to_client.send(frames::frame(frame.opcode, frame.payload)).await?;
            if frame.opcode == OpCode::Control(Control::Close) {
                return Ok(());
            }
        }
    }

    /// Returns the client's next control frame, or its next message that the guard lets through. A dropped message is
    /// skipped, and a blocked one ends the socket.
    async fn next_permitted(&self, inbox: &mut Inbox, mut to_origin: Option<&mut Writer>) -> Result<Permitted, Ending> {
        loop {
            let message = match inbox.waiting.pop_front() {
                Some(message) => message,
                None => next(&mut inbox.reader).await?,
            };
            if !message.is_data() {
                return Ok(Permitted { message, permit: None });
            }
            let mut handshake = self.target.facts("GET", &self.headers, BodyFacts::Empty);
            handshake.dial = false;
            handshake.party = self.port.party();
            handshake.step = self.port.cause_of("GET", &self.target.address).await.step;
            let decision = tokio::select! {
                biased;
                decision = self.port.proxy.guard.admit_message(&handshake, &message.payload) => decision,
                ending = inbox.read_ahead_until_closed(to_origin.as_deref_mut()) => {
                    self.transcribe_message(Speaker::BlockedClient, &message);
                    return Err(ending);
                }
            };
            let blocked = match decision {
                Ok(permit) => {
                    self.transcribe_message(Speaker::Client, &message);
                    return Ok(Permitted { message, permit });
                }
                Err(blocked) => blocked,
            };
            self.transcribe_message(Speaker::BlockedClient, &message);
            if blocked.entry.decision != Decision::Dropped {
                self.log_as_request(&blocked.entry, Source::Guard);
                let why = format!("blocked: {}", blocked.entry.reason);
                return Err(Ending::Refused(CloseCode::Policy, why));
            }
        }
    }

    /// Matches a message from the client against the script, and logs a replay miss if the record has none like it.
    ///
    /// A heartbeat, which has no permit, is never a miss, because the number of heartbeats depends on timing.
    fn match_against_script(&self, script: &Script, message: &Message, permit: Option<Permit>) {
        let redactor = &self.port.proxy.writer.redactor;
        let is_recorded = script.match_cue(&redactor.body(&message.payload, None, Flow::Sent));
        if !is_recorded && let Some(permit) = permit {
            self.log_as_request(permit.entry(), Source::ReplayMiss);
        }
    }

    /// Gives a message a line of its own in the log, so that it shows among the requests.
    fn log_as_request(&self, entry: &JournalEntry, source: Source) {
        self.port.proxy.network.unsent(entry, self.target.host(), source, None);
    }

    fn transcribe_message(&self, speaker: Speaker, message: &Message) {
        self.transcribe(speaker, message.is_text(), &message.payload);
    }

    /// Notes that the origin has closed the socket.
    fn transcribe_close(&self, code: u16, reason: &Bytes) {
        let is_text = true;
        self.transcribe(Speaker::ClosingOrigin(code), is_text, reason);
    }

    /// Adds a message to the transcript that is stored with the socket's log entry.
    fn transcribe(&self, speaker: Speaker, is_text: bool, payload: &Bytes) {
        self.entry.edit(|draft| {
            if let Some(transcript) = &mut draft.transcript {
                transcript.add(speaker, is_text, payload);
            }
        });
    }

    /// Finishes the socket's log entry, and closes both connections. If we ended the socket, both peers are told why.
    async fn close(self, ending: Result<(), Ending>, inbox: Inbox, to_client: Writer, to_origin: Option<Writer>) {
        let refusal = match &ending {
            Err(Ending::Refused(code, why)) => Some(ExchangeError::Other(format!("closed with {code}: {why}"))),
            _ => None,
        };
        self.entry.edit(|draft| draft.line.error = refusal);
        // Dropping the entry writes its line, which should not wait for the peers.
        drop(self);
        let close_peer = async |mut writer: Writer, mask| {
            if let Err(Ending::Refused(code, why)) = &ending {
                let _ = writer.feed(frames::close(*code, why, mask)).await;
            }
            let _ = SinkExt::<Bytes>::close(&mut writer).await;
        };
        let closing_client = close_peer(to_client, None);
        let closing_origin = async {
            if let Some(to_origin) = to_origin {
                close_peer(to_origin, Some(ZERO_MASK)).await;
            }
        };
        // Closing with the client's bytes unread would reset the connection and lose the close frame.
        let mut unread = inbox.reader.into_inner();
        let mut sink = tokio::io::sink();
        let discarding = tokio::io::copy(&mut unread, &mut sink);
        let closing = async { tokio::join!(closing_client, closing_origin, discarding) };
        let _ = timeout(CLOSE_TIMEOUT, closing).await;
    }
}

impl OwnFrame {
    fn of(push: Push) -> Self {
        if let Some(code) = push.close {
            return Self {
                opcode: OpCode::Control(Control::Close),
                payload: frames::close_payload(code, &push.payload),
            };
        }
        let data = if push.is_text { Data::Text } else { Data::Binary };
        Self {
            opcode: OpCode::Data(data),
            payload: push.payload,
        }
    }
}

impl Inbox {
    /// Keeps reading while a message is held for approval, so that pings are still forwarded and a disconnect is
    /// noticed. Resolves only if the socket has to end.
    async fn read_ahead_until_closed(&mut self, mut to_origin: Option<&mut Writer>) -> Ending {
        sleep(ASSUME_HELD_AFTER).await;
        while self.has_room() {
            let message = match next(&mut self.reader).await {
                Ok(message) => message,
                Err(ending) => return ending,
            };
            if message.is_close() {
                return Ending::Refused(CloseCode::Policy, "the client left while a message was held".into());
            }
            if !message.is_data()
                && let Some(to_origin) = &mut to_origin
            {
                let _ = to_origin.send(message.wire).await;
            } else {
                self.waiting.push_back(message);
            }
        }
        std::future::pending().await
    }

    fn has_room(&self) -> bool {
        let waiting_bytes: usize = self.waiting.iter().map(|message| message.wire.len()).sum();
        self.waiting.len() < MAX_WAITING_MESSAGES && waiting_bytes < MAX_MESSAGE_BYTES
    }
}

fn halves(stream: impl Stream) -> (Reader, Writer) {
    let (reading, writing) = tokio::io::split(stream);
    (
        FramedRead::new(Box::new(reading), Messages::default()),
        FramedWrite::new(Box::new(writing), BytesCodec::new()),
    )
}

async fn next(reader: &mut Reader) -> Result<Message, Ending> {
    reader.next().await.unwrap_or(Err(Ending::Gone))
}
