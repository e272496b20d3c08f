//! The mouse, as real input events.

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::element::Element;
use super::failure::Failure;
use super::page::Page;
use crate::browser::cdp::input::DispatchMouseEventType::{self, MouseMoved, MousePressed, MouseReleased, MouseWheel};
use crate::browser::cdp::input::{DispatchMouseEventParams, MouseButton};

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
    let mut frame = element.frame.clone();
    let mut point: Point = element.attempt("aim", json!([must_be_enabled, frame.parent.is_some()])).await?;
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

pub(super) async fn click(page: &Page, point: Point, button: Button, times: i64) -> Result<()> {
    move_to(page, point).await?;
    for count in 1..=times {
        send(page, with_button(MousePressed, point, button, count)).await?;
        send(page, with_button(MouseReleased, point, button, count)).await?;
    }
    Ok(())
}

pub(super) async fn wheel(page: &Page, point: Point, by: Point) -> Result<()> {
    send(page, DispatchMouseEventParams { delta_x: Some(by.x), delta_y: Some(by.y), ..event(MouseWheel, point) }).await
}

/// An event of a drag, with the left button down until it is released.
pub(super) async fn dragging(page: &Page, kind: DispatchMouseEventType, point: Point) -> Result<()> {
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
