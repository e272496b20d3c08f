//! The conditions of a wait, which are looser than those of a claim: its text may be in any frame and in any case.

use std::sync::Arc;

use anyhow::Result;
use serde_json::json;

use crate::agent::driver::{Frame, Page, is_absence};
use crate::model::run::Wait;

/// Says in words what a wait expects. `element` names its element, if it has one.
pub(crate) fn claim_of_wait(wait: &Wait, element: Option<&str>) -> String {
    let [is, shows, has] = if wait.gone {
        ["is not", "does not show", "lacks"]
    } else {
        ["is", "shows", "has"]
    };
    let mut claims = Vec::new();
    claims.extend(element.map(|element| format!("{element} {is} visible")));
    claims.extend(wait.text.as_ref().map(|text| format!("the page {shows} \"{text}\"")));
    claims.extend(wait.url.as_ref().map(|url| format!("the address {has} {url}")));
    claims.extend(
        wait.expression
            .as_ref()
            .map(|expression| format!("{expression} {is} true")),
    );
    if wait.loaded {
        claims.push(format!("the page {is} loaded"));
    }
    claims.join(", and ")
}

/// Whether every condition is true or, if `gone` is set, every condition is false.
pub(super) async fn is_over(page: &Page, wait: &Wait, target: Option<&str>) -> Result<bool> {
    let (_, frames) = page.chosen_frames().await?;
    let mut conditions = Vec::new();
    if let Some(target) = target {
        conditions.push(is_visible(page, target).await?);
    }
    if let Some(text) = &wait.text {
        conditions.push(any_frame_shows(&frames, text).await?);
    }
    if wait.loaded {
        conditions.push(page.state().await?.readiness == "complete");
    }
    if let Some(pattern) = &wait.url {
        conditions.push(contains_pattern(&page.state().await?.url, pattern));
    }
    if let Some(expression) = &wait.expression {
        conditions.push(page.is_true(expression).await?);
    }
    Ok(conditions.iter().all(|condition| *condition != wait.gone))
}

/// An element that is not in the page counts as not visible.
async fn is_visible(page: &Page, target: &str) -> Result<bool> {
    match page.element(target).await {
        Ok(element) => element.call("isVisible", json!([])).await,
        Err(error) if is_absence(&error) => Ok(false),
        Err(error) => Err(error),
    }
}

async fn any_frame_shows(frames: &[Arc<Frame>], text: &str) -> Result<bool> {
    for frame in frames {
        if frame.document().await?.call("showsText", json!([text])).await? {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Whether some part of `url` matches `pattern`, in which `*` matches anything.
fn contains_pattern(url: &str, pattern: &str) -> bool {
    let mut rest = url;
    for literal in pattern.split('*') {
        let Some((_, after)) = rest.split_once(literal) else {
            return false;
        };
        rest = after;
    }
    true
}
