//! A person's eyes and hands in a tab that has been handed over to them. Nothing here passes the recorder.

use std::time::Duration;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::browser::cdp::Session;
use crate::browser::cdp::input::{
    DispatchKeyEventParams, DispatchKeyEventType, DispatchMouseEventParams, DispatchMouseEventType, InsertTextParams,
    MouseButton,
};
use crate::browser::cdp::page::{
    BringToFrontParams, CaptureScreenshotFormat, CaptureScreenshotParams, GetLayoutMetricsParams,
};

const DEADLINE: Duration = Duration::from_secs(5);

#[derive(Serialize, Deserialize)]
pub(crate) struct Screen {
    /// In base64.
    jpeg: String,
    /// In CSS pixels.
    width: f64,
}

/// `modifiers` has CDP's bits: Alt 1, Control 2, Meta 4 and Shift 8.
#[derive(Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub(crate) enum Touch {
    Mouse {
        event: DispatchMouseEventType,
        at: [f64; 2],
        button: MouseButton,
        clicks: i64,
        wheel: [f64; 2],
        modifiers: i64,
    },
    Key {
        is_down: bool,
        key: String,
        code: String,
        key_code: i64,
        text: String,
        modifiers: i64,
    },
    Text {
        text: String,
    },
}

pub(super) async fn look(tab: Session) -> Result<Screen> {
    let tab = tab.within(DEADLINE);
    tab.send(BringToFrontParams {});
    let format = Some(CaptureScreenshotFormat::Jpeg);
    let picture = tab.call(CaptureScreenshotParams { format, quality: Some(80), ..Default::default() });
    let width = tab.call(GetLayoutMetricsParams {}).await?.css_visual_viewport.client_width;
    Ok(Screen { jpeg: picture.await?.data.into(), width })
}

/// It does not wait for the page, which may answer a click with a dialog.
pub(super) fn pass_on(tab: &Session, touch: Touch) {
    match touch {
        Touch::Mouse { event, at: [x, y], button, clicks, wheel: [across, down], modifiers } => {
            tab.send(DispatchMouseEventParams {
                button: Some(button),
                click_count: Some(clicks),
                delta_x: Some(across),
                delta_y: Some(down),
                modifiers: Some(modifiers),
                ..DispatchMouseEventParams::new(event, x, y)
            });
        }
        Touch::Key { is_down, key, code, key_code, text, modifiers } => {
            let kind = match (is_down, text.is_empty()) {
                (false, _) => DispatchKeyEventType::KeyUp,
                (true, true) => DispatchKeyEventType::RawKeyDown,
                (true, false) => DispatchKeyEventType::KeyDown,
            };
            // The person's system and the browser's may differ in the key for it.
            let selects_all = is_down && key == "a" && text.is_empty() && modifiers & 0b110 != 0;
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
        Touch::Text { text } => tab.send(InsertTextParams::new(text)),
    }
}
