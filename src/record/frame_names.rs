//! Names the `iframe` elements around a frame, which its own observer cannot see.

use anyhow::{Context, Result};

use super::page::Page;
use crate::browser::cdp::dom::{self, ResolveNodeParams};
use crate::browser::cdp::runtime::CallFunctionOnParams;
use crate::browser::cdp::{Evaluation, RemoteObject, tolerant};
use crate::locator;
use crate::locked::Locked;
use crate::run::Locator;

tolerant! { Resolved = dom::ResolveNodeReturns { object: RemoteObject } }

/// The outermost first.
pub(super) async fn around(page: &Page, frame: &str) -> Result<Vec<Locator>> {
    let (mut frame, mut locators) = (frame.to_owned(), Vec::new());
    while frame != page.id {
        let parent = page.frames.locked().get(&frame).and_then(|frame| frame.parent.clone()).context("it is gone")?;
        let observer =
            page.contexts(|context| context.is_observer && context.frame == parent).pop().context("it is gone")?;
        let (session, node) = page.owner_of(&frame).await?;
        let resolve = ResolveNodeParams {
            backend_node_id: Some(node),
            execution_context_id: Some(observer.id),
            ..Default::default()
        };
        let object_id = session.call_as::<Resolved>(resolve).await?.object.object_id;
        let locate = CallFunctionOnParams::new("function () { return webwitnessObserver.locate(this) }");
        let answer: Evaluation =
            session.call_as(CallFunctionOnParams { object_id, return_by_value: Some(true), ..locate }).await?;
        locators.insert(0, locator::name(serde_json::from_value(answer.result.value)?));
        frame = parent;
    }
    Ok(locators)
}
