//! Waiting until an element can take input, and the mouse.

use std::time::Duration;

use anyhow::{Context, Result};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::time::{Instant, sleep};

use super::element::Element;
use super::page::{NoMatch, Page, Target};
use crate::browser::cdp::CallError;
use crate::mcp::reply::{PageError, Reply};

pub(crate) const PATIENCE: Duration = Duration::from_secs(5);
pub(crate) const POLL: Duration = Duration::from_millis(50);
const DRAG_MOVES: u32 = 8;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Point {
    pub(crate) x: f64,
    pub(crate) y: f64,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Button {
    #[default]
    Left,
    Right,
    Middle,
}

/// Why an element cannot take an action.
#[derive(Debug, Deserialize, thiserror::Error)]
#[serde(rename_all = "camelCase")]
#[error("{obstacle}")]
struct Obstacle {
    obstacle: String,
    #[serde(default)]
    is_final: bool,
}

/// Finds the element and tries `prepare` on it, again and again until it is ready.
pub(crate) async fn when_ready<T, Prepared: Future<Output = Result<T>>>(
    page: &Page,
    target: &Target,
    reply: &mut Reply,
    prepare: impl Fn(Element) -> Prepared,
) -> Result<(Element, T)> {
    let deadline = Instant::now() + PATIENCE;
    loop {
        let attempt = async {
            let (element, count) = page.find(target, true).await?;
            page.recorder().prepare(&page.tab.target).await;
            anyhow::Ok((prepare(element.clone()).await?, element, count))
        };
        let error = match attempt.await {
            Ok((ready, element, count)) => {
                if count > 1 {
                    reply.say(format!("{count} elements match; the first visible one was used."));
                }
                return Ok((element, ready));
            }
            Err(error) => error,
        };
        // A refusal means that the document went away in mid-attempt.
        let may_pass = error.is::<NoMatch>()
            || matches!(error.downcast_ref(), Some(CallError::Refused(why)) if !why.starts_with("webwitness"))
            || error.downcast_ref::<Obstacle>().is_some_and(|obstacle| !obstacle.is_final);
        if !may_pass || Instant::now() >= deadline {
            return Err(explained(error));
        }
        sleep(POLL).await;
    }
}

/// Calls a function that may answer with an obstacle.
pub(crate) async fn attempt<T: DeserializeOwned>(element: &Element, function: &str, arguments: Value) -> Result<T> {
    let answer: Value = element.call(function, arguments).await?;
    match Obstacle::deserialize(&answer) {
        Ok(obstacle) => Err(obstacle.into()),
        Err(_) => Ok(T::deserialize(answer)?),
    }
}

/// Gives an obstacle its advice.
pub(crate) fn explained(error: anyhow::Error) -> anyhow::Error {
    let Some(Obstacle { obstacle, is_final }) = error.downcast_ref() else { return error };
    let advice = match is_final {
        true => "Nothing was done. Call browser_snapshot to check the element.".into(),
        false => format!("Nothing was done: it stayed so for {} s. diagnose_layout tells why.", PATIENCE.as_secs()),
    };
    PageError { advice, quoted: obstacle.clone() }.into()
}

/// Where in the tab the mouse reaches the element.
pub(crate) async fn aim(element: Element, must_be_enabled: bool) -> Result<Point> {
    let mut frame = element.frame.clone();
    let mut point: Point = attempt(&element, "aim", json!([must_be_enabled, frame.parent.is_some()])).await?;
    while let Some((parent, node)) = frame.owner().await? {
        let owner = parent.node(node).await?.context("The element's frame is gone. Call browser_snapshot.")?;
        point = attempt(&owner, "throughFrame", json!([point])).await?;
        frame = owner.frame;
    }
    Ok(point)
}

pub(crate) async fn move_to(page: &Page, point: Point) -> Result<()> {
    mouse(page, "mouseMoved", point, json!({})).await
}

pub(crate) async fn click(page: &Page, point: Point, button: Button, times: u32) -> Result<()> {
    move_to(page, point).await?;
    for count in 1..=times {
        for kind in ["mousePressed", "mouseReleased"] {
            mouse(page, kind, point, json!({ "button": button, "clickCount": count })).await?;
        }
    }
    Ok(())
}

pub(crate) async fn wheel(page: &Page, point: Point, by: Point) -> Result<()> {
    mouse(page, "mouseWheel", point, json!({ "deltaX": by.x, "deltaY": by.y })).await
}

pub(crate) async fn drag(page: &Page, from: &Target, to: &Target) -> Result<Reply> {
    let mut reply = Reply::default();
    when_ready(page, to, &mut Reply::default(), |element| aim(element, false)).await?;
    let (_, start) = when_ready(page, from, &mut reply, |element| aim(element, true)).await?;
    let held = || json!({ "button": "left", "buttons": 1, "clickCount": 1 });
    move_to(page, start).await?;
    mouse(page, "mousePressed", start, held()).await?;
    // The drag must have begun before the page scrolls to its end.
    mouse(page, "mouseMoved", Point { x: start.x + 5.0, y: start.y + 5.0 }, held()).await?;
    let aimed = when_ready(page, to, &mut reply, |element| aim(element, false)).await;
    let end = aimed.as_ref().map_or(start, |(_, end)| *end);
    for share in (1..=DRAG_MOVES).map(|done| f64::from(done) / f64::from(DRAG_MOVES)).chain([1.0]) {
        let point = Point { x: start.x + (end.x - start.x) * share, y: start.y + (end.y - start.y) * share };
        mouse(page, "mouseMoved", point, held()).await?;
    }
    mouse(page, "mouseReleased", end, json!({ "button": "left", "clickCount": 1 })).await?;
    aimed.map(|_| reply)
}

async fn mouse(page: &Page, kind: &str, Point { x, y }: Point, mut params: Value) -> Result<()> {
    (params["type"], params["x"], params["y"]) = (kind.into(), x.into(), y.into());
    page.send("Input.dispatchMouseEvent", params).await.map(drop)
}
