//! Waits until a page has stopped changing, as far as can be told.

use std::time::{Duration, Instant};

use futures_util::future::join_all;
use serde::{Deserialize, Serialize};
use serde_json::json;
use tokio::sync::watch;
use tokio::time::{sleep, timeout};
use tracing::debug;

use crate::browser::freeze;
use crate::clock;
use crate::locked::Locked;
use crate::record::page::Page;

const POLL: Duration = Duration::from_millis(5);
/// A page that is not drawn has no next frame.
const FRAME_WAIT: Duration = Duration::from_millis(150);

/// How long a page has left to settle.
#[derive(Clone, Copy)]
pub(super) struct Patience {
    pub(super) until: Instant,
    pub(super) pace: Pace,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Pace {
    Leisurely,
    Usual,
    /// A client is waiting.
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

/// May never return: the caller bounds it. `awaited` holds what the page was still waiting for at the end.
pub(super) async fn settle(page: &Page, patience: watch::Receiver<Patience>, awaited: &mut Option<String>) {
    loop {
        let (request, events) = {
            let traffic = page.traffic.locked();
            (traffic.awaited(), traffic.events)
        };
        if request.is_some() {
            note(page, awaited, request);
            sleep(POLL).await;
            continue;
        }
        awaited.get_or_insert_with(|| "the page's own script".into());
        let pending = first_pending(page, &patience).await;
        let left = patience.borrow().until.saturating_duration_since(clock::now());
        match pending {
            Some(Pending { what, due_in }) if due_in <= left.as_secs_f64() * 1000.0 => note(page, awaited, Some(what)),
            too_late => {
                let mut traffic = page.traffic.locked();
                if traffic.events == events && traffic.awaited().is_none() {
                    *awaited = traffic.give_up().or(too_late.map(|pending| pending.what));
                    return;
                }
            }
        }
        sleep(POLL).await;
    }
}

fn note(page: &Page, awaited: &mut Option<String>, now: Option<String>) {
    if let Some(what) = now.as_ref().filter(|_| now != *awaited) {
        debug!(tab = page.ordinal, "a capture waits for {what}");
    }
    *awaited = now;
}

async fn first_pending(page: &Page, patience: &watch::Receiver<Patience>) -> Option<Pending> {
    if let Some(main) = page.contexts(|context| context.is_observer && context.frame == page.id).first() {
        let _ = timeout(FRAME_WAIT, page.evaluate(main, "webwitnessObserver.nextFrame()")).await;
    }
    let is_frozen = page.is_frozen;
    let frozen = format!("{}?.pending({})", freeze::HANDLE, json!(patience.borrow().pace));
    let contexts = page.contexts(|context| context.is_observer || is_frozen);
    let asked = contexts.iter().map(|context| {
        page.evaluate(context, if context.is_observer { "webwitnessObserver.pending()" } else { &frozen })
    });
    let answers = join_all(asked).await.into_iter().flatten().flat_map(Pending::deserialize);
    answers.min_by(|a, b| a.due_in.total_cmp(&b.due_in))
}
