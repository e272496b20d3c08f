//! Moves, clicks, drags and scrolls with the mouse, and taps, all as real input events.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use tokio::time::sleep;

use super::element::{Element, Frame, FrameOwner};
use super::failure::Failure;
use super::page::Page;
use crate::record::browser::cdp::input::DispatchMouseEventType::{
    self, MouseMoved, MousePressed, MouseReleased, MouseWheel,
};
use crate::record::browser::cdp::input::DispatchTouchEventType::{TouchEnd, TouchStart};
use crate::record::browser::cdp::input::{DispatchMouseEventParams, DispatchTouchEventParams, MouseButton, TouchPoint};

/// How many mouse moves a drag is divided into.
const DRAG_MOVES: u32 = 8;
/// How many pixels the mouse first moves along each axis, so that the browser recognises a drag.
const DRAG_THRESHOLD: f64 = 5.0;
/// Drag libraries begin a drag, and look for its target, on timers of up to 50 ms.
const DRAG_PAUSE: Duration = Duration::from_millis(80);
/// The left button's bit in CDP's `buttons`.
const LEFT_BUTTON_BIT: i64 = 1;

/// A position or a distance, in CSS pixels.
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

/// Why the mouse goes to an element.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Intent {
    /// A button will be pressed, so the element must be enabled.
    Press,
    /// The mouse only has to be over the element, which may be disabled.
    Hover,
}

/// Finds a point of the tab's viewport at which the mouse reaches the element.
pub(super) async fn aim(element: Element, intent: Intent) -> Result<Point> {
    let must_be_enabled = intent == Intent::Press;
    let is_in_frame = element.frame.parent.is_some();
    let point = element.attempt("aim", json!([must_be_enabled, is_in_frame])).await?;
    in_tab(element.frame, point).await
}

/// Converts a point of a frame's viewport to the tab's viewport, through each `<iframe>` on the way.
pub(super) async fn in_tab(mut frame: Arc<Frame>, mut point: Point) -> Result<Point> {
    while let Some(FrameOwner { parent, node }) = frame.owner().await? {
        let owner = parent.node(node).await?.ok_or(Failure::FrameGone)?;
        point = owner.attempt("throughFrame", json!([point])).await?;
        frame = owner.frame;
    }
    Ok(point)
}

pub(super) async fn move_to(page: &Page, point: Point) -> Result<()> {
    send(page, event(MouseMoved, point)).await
}

/// Clicks `times` times. `modifiers` has the CDP bits of the modifier keys that are down.
pub(super) async fn click(page: &Page, point: Point, button: Button, times: i64, modifiers: u8) -> Result<()> {
    move_to(page, point).await?;
    for click_count in 1..=times {
        for kind in [MousePressed, MouseReleased] {
            let mut event = button_event(kind, point, button, click_count);
            event.modifiers = Some(modifiers.into());
            send(page, event).await?;
        }
    }
    Ok(())
}

/// Touches the screen with one finger, and lifts it.
pub(super) async fn tap(page: &Page, point: Point) -> Result<()> {
    let session = &page.tab.session;
    let finger = TouchPoint::new(point.x, point.y);
    session
        .call(DispatchTouchEventParams::new(TouchStart, vec![finger]))
        .await?;
    session
        .call(DispatchTouchEventParams::new(TouchEnd, Vec::new()))
        .await?;
    Ok(())
}

/// Presses the button at `start`, and releases it at the point that `find_end` returns. Finding that point may scroll
/// the page, so it is awaited only once the drag has begun. If it fails, the button is released at `start`.
pub(super) async fn drag(page: &Page, start: Point, find_end: impl Future<Output = Result<Point>>) -> Result<()> {
    move_to(page, start).await?;
    send_drag_event(page, MousePressed, start).await?;
    let past_threshold = Point {
        x: start.x + DRAG_THRESHOLD,
        y: start.y + DRAG_THRESHOLD,
    };
    send_drag_event(page, MouseMoved, past_threshold).await?;
    sleep(DRAG_PAUSE).await;

    let found_end = find_end.await;
    let end = *found_end.as_ref().unwrap_or(&start);
    // The last move is sent twice, since a drop target may need one for `dragenter` and another for `dragover`.
    for moves_done in (1..=DRAG_MOVES).chain([DRAG_MOVES]) {
        let fraction = f64::from(moves_done) / f64::from(DRAG_MOVES);
        let point = Point {
            x: start.x + (end.x - start.x) * fraction,
            y: start.y + (end.y - start.y) * fraction,
        };
        send_drag_event(page, MouseMoved, point).await?;
        if moves_done == DRAG_MOVES {
            sleep(DRAG_PAUSE).await;
        }
    }
    send_drag_event(page, MouseReleased, end).await?;
    found_end?;
    Ok(())
}

/// Sends a wheel event at `point`, to scroll by the distance `by`.
pub(super) async fn wheel(page: &Page, point: Point, by: Point) -> Result<()> {
    let mut turn = event(MouseWheel, point);
    turn.delta_x = Some(by.x);
    turn.delta_y = Some(by.y);
    send(page, turn).await
}

/// Sends one event of a drag, with the left button down until it is released.
async fn send_drag_event(page: &Page, kind: DispatchMouseEventType, point: Point) -> Result<()> {
    let is_button_down = kind != MouseReleased;
    let mut event = button_event(kind, point, Button::Left, 1);
    if is_button_down {
        event.buttons = Some(LEFT_BUTTON_BIT);
    }
    send(page, event).await
}

fn button_event(kind: DispatchMouseEventType, point: Point, button: Button, count: i64) -> DispatchMouseEventParams {
    let button = match button {
        Button::Left => MouseButton::Left,
        Button::Right => MouseButton::Right,
        Button::Middle => MouseButton::Middle,
    };
    DispatchMouseEventParams {
        button: Some(button),
        click_count: Some(count),
        ..event(kind, point)
    }
}

fn event(kind: DispatchMouseEventType, Point { x, y }: Point) -> DispatchMouseEventParams {
    DispatchMouseEventParams::new(kind, x, y)
}

async fn send(page: &Page, event: DispatchMouseEventParams) -> Result<()> {
    page.tab.session.call(event).await?;
    Ok(())
}
