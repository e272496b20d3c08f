//! A recorded WebSocket or event stream, played again. A push waits for the client's message or
//! request that came before it, and then for as long as it did in the record.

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
use super::timeline::{Cause, Recorded, duration};
use crate::locked::Locked;
use crate::run::{Exchange, SocketMessage};

/// A timer cannot wait for less, and would slow a burst down.
const MIN_PAUSE: Duration = Duration::from_millis(1);

pub(in crate::proxy) struct Script {
    pushes: Vec<Push>,
    past: Arc<Recorded>,
    /// The client's messages, each until it has come.
    cues: Mutex<Vec<Option<Fingerprint>>>,
    /// How many of those have come, or been passed over for a later one.
    cues_past: watch::Sender<usize>,
}

#[derive(Clone)]
pub(in crate::proxy) struct Push {
    pub(in crate::proxy) is_text: bool,
    pub(in crate::proxy) payload: Bytes,
    /// The code with which it closes the socket.
    pub(in crate::proxy) close: Option<u16>,
    cues_before: usize,
    pause: Duration,
    cause: Option<Cause>,
    /// The first write that caused a later push.
    next_write: Option<Cause>,
}

impl Script {
    pub(super) fn parse(lines: &[u8], opening: &Exchange, past: Arc<Recorded>) -> Result<Self> {
        let (mut pushes, mut cues, mut previous_ms) = (Vec::new(), Vec::new(), 0.0);
        for message in serde_json::Deserializer::from_slice(lines).into_iter() {
            let SocketMessage { ms, from_client, text, base64, blocked, close } = message?;
            let is_text = text.is_some();
            let payload =
                text.map_or_else(|| BASE64_STANDARD.decode(base64.unwrap_or_default()), |text| Ok(text.into()))?;
            match (from_client, blocked) {
                (_, true) => continue,
                (true, _) => cues.push(Some(Fingerprint::of_message(&payload))),
                (false, _) => {
                    let (pause, cause) =
                        (duration(ms - previous_ms), past.timeline.cause_of_push(opening, previous_ms..ms));
                    pushes.push(Push {
                        is_text,
                        payload: payload.into(),
                        close,
                        cues_before: cues.len(),
                        pause,
                        cause,
                        next_write: None,
                    });
                }
            }
            previous_ms = ms;
        }
        let mut next_write = None;
        for push in pushes.iter_mut().rev() {
            push.next_write.clone_from(&next_write);
            next_write = push.cause.clone().filter(Cause::is_write).or(next_write);
        }
        Ok(Self { pushes, past, cues: cues.into(), cues_past: watch::Sender::new(0) })
    }

    /// Takes a client's redacted message, and says whether the record holds one like it.
    pub(in crate::proxy) fn hear(&self, payload: &[u8]) -> bool {
        let (heard, mut cues, ids) = (Fingerprint::of_message(payload), self.cues.locked(), &self.past.ids);
        let is_alike = |cue: &mut Fingerprint| cue.shape == heard.shape && ids.fit(&cue.ids, &heard.ids).is_some();
        let found = cues.iter_mut().enumerate().find_map(|(position, cue)| Some((position, cue.take_if(is_alike)?)));
        let Some((position, cue)) = found else { return false };
        ids.pair(&cue.ids, &heard.ids);
        self.cues_past.send_modify(|past| *past = (position + 1).max(*past));
        true
    }

    pub(in crate::proxy) fn pushes(&self) -> impl Stream<Item = Push> + use<> {
        let start = (self.pushes.clone().into_iter(), self.cues_past.clone(), self.past.clone());
        futures_util::stream::unfold(start, async |(mut pushes, cues_past, past)| {
            let mut push = pushes.next()?;
            let mut heard = cues_past.subscribe();
            heard.wait_for(|heard| *heard >= push.cues_before).await.ok()?;
            // A client that is ahead of the record is not kept waiting.
            tokio::select! {
                biased;
                () = push.until_due() => {}
                _ = heard.wait_for(|heard| *heard > push.cues_before) => {}
                Some(()) = OptionFuture::from(push.next_write.as_ref().map(Cause::happened)) => {}
            }
            push.payload = past.ids.translated(push.payload);
            Some((push, (pushes, cues_past, past)))
        })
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
