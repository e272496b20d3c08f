//! Waits until a page has stopped changing, as far as can be told.

use std::time::Duration;

use futures_util::future::join_all;
use serde_json::Value;
use tokio::time::{sleep, timeout};
use tracing::debug;

use crate::browser::freeze;
use crate::locked::Locked;
use crate::record::page::Page;

const POLL: Duration = Duration::from_millis(5);
/// A page that is not drawn has no next frame.
const FRAME_WAIT: Duration = Duration::from_millis(150);

/// May never return: the caller bounds it, and then finds in `awaited` what the page was waiting for.
pub(crate) async fn settle(page: &Page, awaited: &mut Option<String>) {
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
        match pending_in_frames(page).await {
            Some(pending) => note(page, awaited, Some(pending)),
            None => {
                let mut traffic = page.traffic.locked();
                if traffic.events == events && traffic.awaited().is_none() {
                    *awaited = traffic.give_up();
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

async fn pending_in_frames(page: &Page) -> Option<String> {
    if let Some(main) = page.contexts(|context| context.is_observer && context.frame == page.id).first() {
        let _ = timeout(FRAME_WAIT, page.evaluate(main, "webwitnessObserver.nextFrame()")).await;
    }
    let is_frozen = page.is_frozen;
    let frozen = format!("{}?.pending()", freeze::HANDLE);
    let contexts = page.contexts(|context| context.is_observer || is_frozen);
    let asked = contexts.iter().map(|context| {
        page.evaluate(context, if context.is_observer { "webwitnessObserver.pending()" } else { &frozen })
    });
    let answers = join_all(asked).await;
    answers.iter().flatten().filter_map(Value::as_str).find(|pending| !pending.is_empty()).map(Into::into)
}
