//! Builds locators for the `iframe` elements that contain a frame. The observer script inside the frame cannot see
//! them.

use anyhow::{Context, Result};

use super::page::Page;
use crate::model::locator;
use crate::model::run::Locator;
use crate::record::browser::cdp::dom::{self, ResolveNodeParams};
use crate::record::browser::cdp::runtime::CallFunctionOnParams;
use crate::record::browser::cdp::{Evaluation, RemoteObject, tolerant};

tolerant! { ResolvedNode = dom::ResolveNodeReturns { object: RemoteObject } }

/// Returns a locator for each `iframe` between the main frame and `frame`, the outermost first.
pub(super) async fn around(page: &Page, frame: &str) -> Result<Vec<Locator>> {
    let mut locators = Vec::new();
    let mut frame = frame.to_owned();
    while frame != page.id {
        let parent = page.frames.parent_of(&frame).context("it is gone")?;
        locators.insert(0, locate_iframe(page, &frame, &parent).await?);
        frame = parent;
    }
    Ok(locators)
}

/// Asks the observer in `parent` for a locator of the `iframe` that contains `frame`.
async fn locate_iframe(page: &Page, frame: &str, parent: &str) -> Result<Locator> {
    let observer = page.worlds.observer_of(parent).context("it is gone")?;
    let owner = page.frames.owner_of(frame).await?;
    let resolve = ResolveNodeParams {
        backend_node_id: Some(owner.node),
        execution_context_id: Some(observer.id),
        ..Default::default()
    };
    let iframe: ResolvedNode = owner.session.call_as(resolve).await?;
    let locate = CallFunctionOnParams {
        object_id: iframe.object.object_id,
        return_by_value: Some(true),
        ..CallFunctionOnParams::new("function () { return webwitnessObserver.locate(this) }")
    };
    let answer: Evaluation = owner.session.call_as(locate).await?;
    Ok(locator::name(serde_json::from_value(answer.result.value)?))
}
