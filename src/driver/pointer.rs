//! The mouse, as real input events.

use std::sync::Arc;

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::element::{Element, Frame};
use super::failure::Failure;
use super::page::Page;
use crate::browser::cdp::input::DispatchMouseEventType::{self, MouseMoved, MousePressed, MouseReleased, MouseWheel};
use crate::browser::cdp::input::DispatchTouchEventType::{TouchEnd, TouchStart};
use crate::browser::cdp::input::{DispatchMouseEventParams, DispatchTouchEventParams, MouseButton, TouchPoint};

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

/// Where in the tab the mouse reaches the element.
pub(super) async fn aim(element: Element, must_be_enabled: bool) -> Result<Point> {
    let point = element.attempt("aim", json!([must_be_enabled, element.frame.parent.is_some()])).await?;
    in_tab(element.frame, point).await
}

/// A point of a frame, as the tab has it.
pub(super) async fn in_tab(mut frame: Arc<Frame>, mut point: Point) -> Result<Point> {
    while let Some((parent, node)) = frame.owner().await? {
        let owner = parent.node(node).await?.ok_or(Failure::FrameGone)?;
        point = owner.attempt("throughFrame", json!([point])).await?;
        frame = owner.frame;
    }
    Ok(point)
}

pub(super) async fn move_to(page: &Page, point: Point) -> Result<()> {
    send(page, event(MouseMoved, point)).await
}

/// `modifiers` has the bits of the keys that are held.
pub(super) async fn click(page: &Page, point: Point, button: Button, times: i64, modifiers: u8) -> Result<()> {
    let held = |event| DispatchMouseEventParams { modifiers: Some(modifiers.into()), ..event };
    move_to(page, point).await?;
    for count in 1..=times {
        send(page, held(with_button(MousePressed, point, button, count))).await?;
        send(page, held(with_button(MouseReleased, point, button, count))).await?;
    }
    Ok(())
}

pub(super) async fn tap(page: &Page, Point { x, y }: Point) -> Result<()> {
    page.tab.session.call(DispatchTouchEventParams::new(TouchStart, vec![TouchPoint::new(x, y)])).await?;
    Ok(page.tab.session.call(DispatchTouchEventParams::new(TouchEnd, Vec::new())).await.map(drop)?)
}

/// Presses at `start`, and lets go at `end`, which is awaited once the drag has begun, since it may scroll the page.
pub(super) async fn drag(page: &Page, start: Point, end: impl Future<Output = Result<Point>>) -> Result<()> {
    move_to(page, start).await?;
    dragging(page, MousePressed, start).await?;
    dragging(page, MouseMoved, Point { x: start.x + 5.0, y: start.y + 5.0 }).await?;
    let aimed = end.await;
    let end = *aimed.as_ref().unwrap_or(&start);
    for share in (1..=DRAG_MOVES).map(|done| f64::from(done) / f64::from(DRAG_MOVES)).chain([1.0]) {
        let point = Point { x: start.x + (end.x - start.x) * share, y: start.y + (end.y - start.y) * share };
        dragging(page, MouseMoved, point).await?;
    }
    dragging(page, MouseReleased, end).await.and(aimed.map(drop))
}

pub(super) async fn wheel(page: &Page, point: Point, by: Point) -> Result<()> {
    send(page, DispatchMouseEventParams { delta_x: Some(by.x), delta_y: Some(by.y), ..event(MouseWheel, point) }).await
}

/// An event of a drag, with the left button down until it is released.
async fn dragging(page: &Page, kind: DispatchMouseEventType, point: Point) -> Result<()> {
    let buttons = (kind != MouseReleased).then_some(1);
    send(page, DispatchMouseEventParams { buttons, ..with_button(kind, point, Button::Left, 1) }).await
}

fn with_button(kind: DispatchMouseEventType, point: Point, button: Button, count: i64) -> DispatchMouseEventParams {
    let button = match button {
        Button::Left => MouseButton::Left,
        Button::Right => MouseButton::Right,
        Button::Middle => MouseButton::Middle,
    };
    DispatchMouseEventParams { button: Some(button), click_count: Some(count), ..event(kind, point) }
}

fn event(kind: DispatchMouseEventType, Point { x, y }: Point) -> DispatchMouseEventParams {
    DispatchMouseEventParams::new(kind, x, y)
}

async fn send(page: &Page, event: DispatchMouseEventParams) -> Result<()> {
    Ok(page.tab.session.call(event).await.map(drop)?)
}
