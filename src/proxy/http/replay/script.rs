//! Replays the messages of a recorded WebSocket or event stream.
//!
//! A push is a message from the origin, and a cue is a message from the client. Each push waits until the client has
//! repeated the cue or HTTP request that preceded it in the record, and then for the recorded delay.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::Result;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use bytes::Bytes;
use futures_util::Stream;
use futures_util::future::OptionFuture;
use tokio::sync::watch;
use tokio::time::sleep;

use super::fingerprint::Fingerprint;
use super::recorded::Recorded;
use super::timeline::{Cause, duration};
use crate::model::run::{Exchange, SocketMessage};
use crate::system::locked::Locked;

/// Shorter pauses are skipped. This is the timer's resolution, so sleeping for them would slow down a burst of
/// messages.
const MIN_PAUSE: Duration = Duration::from_millis(1);

/// The recorded messages of one WebSocket or event stream, and the client's progress through them.
pub(in crate::proxy::http) struct Script {
    pushes: Vec<Push>,
    recorded: Arc<Recorded>,
    /// The client's recorded messages, in order. Each becomes `None` once the client has sent it in this run.
    cues: Mutex<Vec<Option<Fingerprint>>>,
    /// How many cues the client has sent, or skipped by sending a later one.
    cues_passed: watch::Sender<usize>,
}

/// A recorded message from the origin.
#[derive(Clone)]
pub(in crate::proxy::http) struct Push {
    pub(in crate::proxy::http) is_text: bool,
    pub(in crate::proxy::http) payload: Bytes,
    /// The close code, if this push closes the socket.
    pub(in crate::proxy::http) close: Option<u16>,
    /// How many cues came before this push in the record.
    cues_before: usize,
    /// The time between the previous message and this one in the record.
    pause: Duration,
    /// The HTTP request that was sent during that pause, and probably caused this push.
    cause: Option<Cause>,
    /// The first write request that caused a later push. Once the client sends it, this push stops waiting.
    next_write: Option<Cause>,
}

/// The pushes that have yet to be sent. It may outlive its [`Script`], as the body of an event stream does.
struct Playback {
    pushes: std::vec::IntoIter<Push>,
    /// This is a sender, and not a receiver, so that the channel stays open without the script.
    cues_passed: watch::Sender<usize>,
    recorded: Arc<Recorded>,
}

impl Script {
    /// Reads a transcript, which has one JSON message on each line. `opening` is the exchange that it belongs to.
    pub(super) fn parse(lines: &[u8], opening: &Exchange, recorded: Arc<Recorded>) -> Result<Self> {
        let mut pushes = Vec::new();
        let mut cues = Vec::new();
        let mut previous_ms = 0.0;
        for message in serde_json::Deserializer::from_slice(lines).into_iter() {
            let message: SocketMessage = message?;
            let is_text = message.text.is_some();
            let payload = match message.text {
                Some(text) => text.into_bytes(),
                None => BASE64_STANDARD.decode(message.base64.unwrap_or_default())?,
            };
            if message.blocked {
                continue;
            }
            if message.from_client {
                cues.push(Some(Fingerprint::of_message(&payload)));
            } else {
                pushes.push(Push {
                    is_text,
                    payload: payload.into(),
                    close: message.close,
                    cues_before: cues.len(),
                    pause: duration(message.ms - previous_ms),
                    cause: recorded.timeline.cause_of_push(opening, previous_ms..message.ms),
                    next_write: None,
                });
            }
            previous_ms = message.ms;
        }
        let mut next_write = None;
        for push in pushes.iter_mut().rev() {
            push.next_write.clone_from(&next_write);
            if push.cause.as_ref().is_some_and(Cause::is_write) {
                next_write.clone_from(&push.cause);
            }
        }
        Ok(Self {
            pushes,
            recorded,
            cues: cues.into(),
            cues_passed: watch::Sender::new(0),
        })
    }

    /// Matches a redacted message from the client to the first unused cue like it, which releases the pushes that wait
    /// for that cue. Returns `false` if there is none.
    pub(in crate::proxy::http) fn match_cue(&self, payload: &[u8]) -> bool {
        let received = Fingerprint::of_message(payload);
        let ids = &self.recorded.ids;
        let is_alike =
            |cue: &mut Fingerprint| cue.shape == received.shape && ids.count_matches(&cue.ids, &received.ids).is_some();
        let mut cues = self.cues.locked();
        for (position, slot) in cues.iter_mut().enumerate() {
            if let Some(cue) = slot.take_if(is_alike) {
                ids.pair(&cue.ids, &received.ids);
                self.cues_passed
                    .send_modify(|passed| *passed = (position + 1).max(*passed));
                return true;
            }
        }
        false
    }

    /// Yields each push when it is due.
    pub(in crate::proxy::http) fn pushes(&self) -> impl Stream<Item = Push> + use<> {
        let playback = Playback {
            pushes: self.pushes.clone().into_iter(),
            cues_passed: self.cues_passed.clone(),
            recorded: self.recorded.clone(),
        };
        futures_util::stream::unfold(playback, async |mut playback| {
            let push = playback.next_when_due().await?;
            Some((push, playback))
        })
    }
}

impl Playback {
    async fn next_when_due(&mut self) -> Option<Push> {
        let mut push = self.pushes.next()?;
        let mut cues_passed = self.cues_passed.subscribe();
        cues_passed.wait_for(|passed| *passed >= push.cues_before).await.ok()?;
        // A client that has sent a later cue or a later write is ahead of the record, and is not kept waiting.
        tokio::select! {
            biased;
            () = push.until_due() => {}
            _ = cues_passed.wait_for(|passed| *passed > push.cues_before) => {}
            Some(()) = OptionFuture::from(push.next_write.as_ref().map(Cause::happened)) => {}
        }
        push.payload = self.recorded.ids.translated(push.payload);
        Some(push)
    }
}

impl Push {
    async fn until_due(&self) {
        match &self.cause {
            Some(cause) => cause.wait(self.pause).await,
            None if self.pause >= MIN_PAUSE => sleep(self.pause).await,
            None => {}
        }
    }
}
