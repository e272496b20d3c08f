//! Waits until a page has stopped changing, as far as can be told.

use std::time::{Duration, Instant};

use futures_util::future::join_all;
use serde::{Deserialize, Serialize};
use serde_json::json;
use tokio::sync::watch;
use tokio::time::{sleep, sleep_until};
use tracing::debug;

use crate::browser::freeze;
use crate::clock;
use crate::locked::Locked;
use crate::record::page::Page;

const POLL: Duration = Duration::from_millis(5);
const MAX_HURRIED_TIMER: Duration = Duration::from_millis(50);

/// How long a page has left to settle.
#[derive(Clone, Copy)]
pub(super) struct Patience {
    pub(super) until: Instant,
    pub(super) pace: Pace,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Pace {
    /// For a mark.
    Leisurely,
    Usual,
    /// A client waits to give input. Alone it would not have waited for a timer, and the page may count on that.
    Hurried,
}

/// What a frame or a worker waits for.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Pending {
    what: String,
    /// In milliseconds, where that is known.
    #[serde(default)]
    due_in: f64,
}

/// One capture's wait for its page.
pub(super) struct Settling<'a> {
    page: &'a Page,
    patience: watch::Receiver<Patience>,
    /// What the page was still waiting for when it was last looked at.
    pub(super) awaited: Option<String>,
    /// The tab's count of network events, then.
    events: u64,
}

/// When a page is asked what it waits for.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Look {
    /// At once, so that its screenshot can be under way during the next frame. Most pages have settled by then.
    Early,
    /// After that frame. Any change since the early look counts.
    Confirming,
    /// After a frame.
    Full,
}

impl<'a> Settling<'a> {
    pub(super) fn new(page: &'a Page, patience: watch::Receiver<Patience>) -> Self {
        Self { page, patience, awaited: None, events: 0 }
    }

    /// Returns whether the page settled in time.
    pub(super) async fn wait(&mut self, look: Look) -> bool {
        let deadline = passing(self.patience.clone());
        let settled = async {
            while !self.is_settled(look).await {
                sleep(POLL).await;
            }
        };
        tokio::select! { () = settled => true, () = deadline => false }
    }

    /// Whether an early look was right, or else there is no time left to do better.
    pub(super) async fn confirm(&mut self) -> bool {
        let deadline = passing(self.patience.clone());
        tokio::select! { is_settled = self.is_settled(Look::Confirming) => is_settled, () = deadline => true }
    }

    async fn is_settled(&mut self, look: Look) -> bool {
        let (request, events) = {
            let traffic = self.page.traffic.locked();
            (traffic.awaited(), traffic.events)
        };
        if let Some(request) = request {
            self.note(request);
            return false;
        }
        if look != Look::Confirming {
            self.events = events;
            self.awaited.get_or_insert_with(|| "the page's own script".into());
        }
        let pending = self.first_pending(look).await;
        let Patience { until, pace } = *self.patience.borrow();
        let left = until.saturating_duration_since(clock::now());
        let left = if pace == Pace::Hurried { left.min(MAX_HURRIED_TIMER) } else { left };
        if let Some(pending) = pending.as_ref().filter(|it| it.due_in <= left.as_secs_f64() * 1000.0) {
            self.note(pending.what.clone());
            return false;
        }
        let mut traffic = self.page.traffic.locked();
        let is_quiet = traffic.events == self.events && traffic.awaited().is_none();
        if is_quiet && look != Look::Confirming {
            self.awaited = traffic.give_up();
        }
        if is_quiet {
            self.awaited = self.awaited.take().or(pending.map(|too_late| too_late.what));
        }
        is_quiet
    }

    fn note(&mut self, what: String) {
        if self.awaited.as_ref() != Some(&what) {
            debug!(tab = self.page.ordinal, "a capture waits for {what}");
        }
        self.awaited = Some(what);
    }

    async fn first_pending(&self, look: Look) -> Option<Pending> {
        let page = self.page;
        if look != Look::Early {
            page.next_frame().await;
        }
        let observed = format!("webwitnessObserver.pending({})", json!(look));
        let frozen =
            format!("{}?.pending({}, {})", freeze::HANDLE, json!(look), self.patience.borrow().pace == Pace::Leisurely);
        let contexts = page.contexts(|context| context.is_observer || page.is_frozen);
        let asked = contexts.iter().map(|it| page.evaluate(it, if it.is_observer { &observed } else { &frozen }));
        let answers = join_all(asked).await.into_iter().flatten().flat_map(Pending::deserialize);
        answers.min_by(|a, b| a.due_in.total_cmp(&b.due_in))
    }
}

/// Resolves at a deadline that may be moved up.
async fn passing(mut patience: watch::Receiver<Patience>) {
    loop {
        let at = patience.borrow_and_update().until;
        tokio::select! { () = sleep_until(at.into()) => return, Ok(()) = patience.changed() => {} }
    }
}
