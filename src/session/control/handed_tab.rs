//! Remote control of a tab that the agent has handed to a person, for example to sign in. The live page of `webwitness
//! watch --open` gets screenshots and sends input. None of it is recorded.

use std::time::Duration;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::record::browser::cdp::Session;
use crate::record::browser::cdp::input::{
    DispatchKeyEventParams, DispatchKeyEventType, DispatchMouseEventParams, DispatchMouseEventType, InsertTextParams,
    MouseButton,
};
use crate::record::browser::cdp::page::{
    BringToFrontParams, CaptureScreenshotFormat, CaptureScreenshotParams, GetLayoutMetricsParams,
};

const CAPTURE_DEADLINE: Duration = Duration::from_secs(5);
const JPEG_QUALITY: i64 = 80;
/// CDP's bit for the Control key in a set of modifiers. Alt is 1, and Shift is 8.
const CONTROL: i64 = 2;
/// CDP's bit for the Meta key, which is Command on a Mac.
const META: i64 = 4;

/// A picture of the tab's viewport.
#[derive(Serialize, Deserialize)]
pub(crate) struct Screen {
    /// The picture, in base64.
    jpeg: String,
    /// The viewport's width in CSS pixels, by which the live page scales the mouse's position.
    width: f64,
}

/// One thing that the person did with the mouse or the keyboard. `modifiers` has CDP's bits for the modifier keys.
#[derive(Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub(crate) enum Input {
    Mouse {
        event: DispatchMouseEventType,
        /// The x and y in the viewport, in CSS pixels.
        at: [f64; 2],
        button: MouseButton,
        clicks: i64,
        /// How far the wheel scrolled in x and y.
        wheel: [f64; 2],
        modifiers: i64,
    },
    Key {
        is_down: bool,
        key: String,
        code: String,
        key_code: i64,
        /// The text that the key types, which is empty for a key that types none.
        text: String,
        modifiers: i64,
    },
    /// Text that is inserted whole, without key events.
    Text { text: String },
}

/// Brings the tab to the front and takes a picture of it.
pub(super) async fn capture(tab: Session) -> Result<Screen> {
    let tab = tab.within(CAPTURE_DEADLINE);
    tab.send(BringToFrontParams {});
    // A call is sent at once, so the browser works on the picture while we wait for the metrics.
    let picture = tab.call(CaptureScreenshotParams {
        format: Some(CaptureScreenshotFormat::Jpeg),
        quality: Some(JPEG_QUALITY),
        ..Default::default()
    });
    let metrics = tab.call(GetLayoutMetricsParams {}).await?;
    Ok(Screen {
        jpeg: picture.await?.data.into(),
        width: metrics.css_visual_viewport.client_width,
    })
}

/// Sends an input to the tab without waiting for the result, because a click that opens a dialog would block it.
pub(super) fn dispatch(tab: &Session, input: Input) {
    match input {
        Input::Mouse {
            event,
            at: [x, y],
            button,
            clicks,
            wheel: [delta_x, delta_y],
            modifiers,
        } => {
            tab.send(DispatchMouseEventParams {
                button: Some(button),
                click_count: Some(clicks),
                delta_x: Some(delta_x),
                delta_y: Some(delta_y),
                modifiers: Some(modifiers),
                ..DispatchMouseEventParams::new(event, x, y)
            });
        }
        Input::Key {
            is_down,
            key,
            code,
            key_code,
            text,
            modifiers,
        } => {
            let kind = if !is_down {
                DispatchKeyEventType::KeyUp
            } else if text.is_empty() {
                DispatchKeyEventType::RawKeyDown
            } else {
                DispatchKeyEventType::KeyDown
            };
            // The person's system and the browser's may differ in the shortcut for Select All, so both count.
            let selects_all = is_down && key == "a" && text.is_empty() && modifiers & (CONTROL | META) != 0;
            tab.send(DispatchKeyEventParams {
                key: Some(key),
                code: Some(code),
                windows_virtual_key_code: Some(key_code),
                text: Some(text),
                modifiers: Some(modifiers),
                commands: selects_all.then(|| vec!["selectAll".into()]),
                ..DispatchKeyEventParams::new(kind)
            });
        }
        Input::Text { text } => tab.send(InsertTextParams::new(text)),
    }
}
