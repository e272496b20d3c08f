//! Waits until a page has stopped changing, as far as can be told from its requests, timers and animations. Every
//! capture settles in this way, whether a client, an agent or a rerun has acted.

use std::time::{Duration, Instant};

use futures_util::future::join_all;
use serde::{Deserialize, Serialize};
use serde_json::json;
use tokio::sync::watch;
use tokio::time::{sleep, sleep_until};
use tracing::debug;

use crate::model::run::Awaited;
use crate::record::browser::freeze;
use crate::record::pacing::Pace;
use crate::record::page::Page;
use crate::system::clock;

const POLL_INTERVAL: Duration = Duration::from_millis(5);
/// Before input, a capture waits only for the timers that are due within this time.
const MAX_HURRIED_TIMER: Duration = Duration::from_millis(50);
/// A check that is under way at the deadline gets this much longer, so that a slow machine can still say that its page
/// has settled.
const CHECK_GRACE: Duration = Duration::from_millis(500);

/// The state of one capture's wait for its page to settle.
pub(super) struct Settling<'a> {
    page: &'a Page,
    patience: watch::Receiver<Patience>,
    /// What the page was still waiting for at the last check.
    awaited: Option<Awaited>,
    /// Whether that is a request which has been waited for in vain.
    has_given_up: bool,
    /// The tab's count of network events at the start of the last early or full check.
    network_events: u64,
    /// The page's version (its change counter) at the end of the last early or full check.
    pub(super) version: u64,
}

/// What a page that has not settled is waiting for, and why the capture did not wait too.
#[derive(Clone)]
pub(crate) struct Unsettled {
    pub(crate) awaited: Awaited,
    /// Whether the client's next command ended the wait. Otherwise the page had all the time that is allowed.
    pub(crate) was_cut_short: bool,
}

/// The deadline for settling, and which kinds of pending work to wait for.
#[derive(Clone, Copy)]
pub(super) struct Patience {
    pub(super) until: Instant,
    pub(super) pace: Pace,
}

/// The ways to check whether a page has settled. The freeze receives these names as its `Look` type.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Check {
    /// Checks at once, so that the screenshot can be under way during the next animation frame. Most pages have settled
    /// by then.
    Early,
    /// Checks again after that animation frame, and fails if anything has changed since the early check.
    Confirming,
    /// Checks after an animation frame, and needs no confirming.
    Full,
}

/// Something that a frame or a worker waits for, such as a timer.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct PendingWork {
    what: Awaited,
    /// The milliseconds until it is due, or 0 if that is not known.
    #[serde(default)]
    due_in: f64,
}

impl<'a> Settling<'a> {
    pub(super) fn new(page: &'a Page, patience: watch::Receiver<Patience>) -> Self {
        Self {
            page,
            patience,
            awaited: None,
            has_given_up: false,
            network_events: 0,
            version: page.activity.version(),
        }
    }

    /// Repeats a check until it passes or the deadline is reached. Returns whether the page settled in time.
    pub(super) async fn wait(&mut self, check: Check) -> bool {
        loop {
            if self.check_in_time(check).await {
                return true;
            }
            if clock::now() >= self.patience.borrow().until {
                return false;
            }
            sleep(POLL_INTERVAL).await;
        }
    }

    /// Returns whether the page is still settled after an early check.
    pub(super) async fn confirm(&mut self) -> bool {
        self.check_in_time(Check::Confirming).await && !self.has_page_changed()
    }

    /// Whether the page has changed since the last early or full check.
    pub(super) fn has_page_changed(&self) -> bool {
        self.page.activity.version() != self.version
    }

    /// Says why the page does not count as settled, if it does not.
    pub(super) fn unsettled(&self) -> Option<Unsettled> {
        let Some(awaited) = self.awaited.clone() else {
            return self.has_page_changed().then_some(Unsettled {
                awaited: Awaited::OwnScript,
                was_cut_short: true,
            });
        };
        let is_client_waiting = self.patience.borrow().pace >= Pace::BeforeNavigation;
        Some(Unsettled {
            awaited,
            was_cut_short: is_client_waiting && !self.has_given_up,
        })
    }

    async fn check_in_time(&mut self, check: Check) -> bool {
        let earliest_end = clock::now() + CHECK_GRACE;
        let patience = self.patience.clone();
        let too_late = async {
            deadline_reached(patience).await;
            sleep_until(earliest_end.into()).await;
        };
        tokio::select! {
            biased;
            is_settled = self.is_settled(check) => is_settled,
            () = too_late => {
                self.awaited.get_or_insert(Awaited::OwnScript);
                false
            }
        }
    }

    async fn is_settled(&mut self, check: Check) -> bool {
        let page = self.page;
        let network_events = page.activity.traffic().event_count();
        let has_time = clock::now() < self.patience.borrow().until;
        let awaited_request = page.activity.traffic().awaited();
        // Before the deadline there is no need to ask a page that is waiting for the network. At the deadline it is
        // asked all the same, so that it reports its next change.
        let is_worth_asking = awaited_request.is_none() || !has_time;
        self.awaited = awaited_request;
        self.has_given_up = false;
        let pending = if is_worth_asking {
            self.soonest_pending_work(check).await
        } else {
            None
        };
        if check != Check::Confirming {
            self.network_events = network_events;
            self.version = page.activity.version();
        }

        let mut traffic = page.activity.traffic();
        if let Some(request) = traffic.awaited() {
            debug!(tab = page.ordinal, "a capture waits for {request}");
            self.awaited = Some(request);
            return false;
        }
        let is_network_quiet = traffic.event_count() == self.network_events;
        if !is_network_quiet || !is_worth_asking {
            // The page has yet to handle the response that has just come.
            self.awaited.get_or_insert(Awaited::OwnScript);
            return false;
        }
        self.awaited = pending.as_ref().map(|work| work.what.clone());
        if let Some(work) = pending.filter(|work| self.is_worth_waiting_for(work)) {
            debug!(tab = page.ordinal, "a capture waits for {}", work.what);
            return false;
        }
        // The wait is over, but the record still names what was not waited for.
        if let Some(request) = traffic.give_up_on_long_poll() {
            self.awaited = Some(request);
            self.has_given_up = true;
        }
        true
    }

    fn is_worth_waiting_for(&self, work: &PendingWork) -> bool {
        let patience = *self.patience.borrow();
        let mut time_left = patience.until.saturating_duration_since(clock::now());
        if patience.pace == Pace::BeforeInput {
            time_left = time_left.min(MAX_HURRIED_TIMER);
        }
        work.due_in <= time_left.as_secs_f64() * 1000.0
    }

    /// Asks the observer and freeze scripts in every frame and worker for pending work, and returns what is due first.
    async fn soonest_pending_work(&self, check: Check) -> Option<PendingWork> {
        let page = self.page;
        if check != Check::Early {
            page.next_animation_frame().await;
        }
        let is_leisurely = self.patience.borrow().pace == Pace::Leisurely;
        let ask_freeze = format!("{}?.pending({}, {is_leisurely})", freeze::HANDLE, json!(check));

        let mut calls = Vec::new();
        for context in page.contexts(|context| context.is_observer || page.is_frozen) {
            let script = if context.is_observer {
                "webwitnessObserver.pending()"
            } else {
                &ask_freeze
            };
            calls.push(page.evaluate(&context, script));
        }
        let answers = join_all(calls).await.into_iter().flatten();
        let pending = answers.filter_map(|answer| PendingWork::deserialize(answer).ok());
        pending.min_by(|a, b| a.due_in.total_cmp(&b.due_in))
    }
}

/// Resolves at the deadline in `patience`, which may be brought forward during the wait.
pub(super) async fn deadline_reached(mut patience: watch::Receiver<Patience>) {
    loop {
        let deadline = patience.borrow_and_update().until;
        tokio::select! {
            () = sleep_until(deadline.into()) => return,
            Ok(()) = patience.changed() => {}
        }
    }
}
