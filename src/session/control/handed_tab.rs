//! Remote control of a tab that the agent has handed to a person, for example to sign in. The live page of `webwitness
//! watch --open` gets screenshots and sends input. None of it is recorded.

use std::time::Duration;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::record::ShownTab;
use crate::record::browser::cdp::input::{
    DispatchKeyEventParams, DispatchKeyEventType, DispatchMouseEventParams, DispatchMouseEventType, InsertTextParams,
    MouseButton,
};
use crate::record::browser::cdp::page::{
    BringToFrontParams, CaptureScreenshotFormat, CaptureScreenshotParams, GetLayoutMetricsParams,
    GetNavigationHistoryParams, HandleJavaScriptDialogParams,
};
use crate::record::browser::cdp::runtime::EvaluateParams;
use crate::record::browser::cdp::{Evaluation, Session};

/// It is short, since a dialog that opens meanwhile keeps the tab from answering.
const CAPTURE_DEADLINE: Duration = Duration::from_secs(2);
const JPEG_QUALITY: i64 = 80;
/// CDP's bit for the Control key in a set of modifiers. Alt is 1, and Shift is 8.
const CONTROL: i64 = 2;
/// CDP's bit for the Meta key, which is Command on a Mac.
const META: i64 = 4;

/// The browser draws the list of a `<select>` outside the page, where no picture has it. So the live page lists the
/// options itself, and a script chooses one.
const LIST_OPTIONS: &str = "document.activeElement?.localName === 'select' \
    ? [...document.activeElement.options].slice(0, 1000).map((option) => option.label.slice(0, 200)) : []";
const CHOOSE_OPTION: &str = "((index, select = document.activeElement) => { \
    if (select?.localName !== 'select' || select.options[index]?.disabled !== false) return; \
    select.selectedIndex = index; \
    for (const type of ['input', 'change']) select.dispatchEvent(new Event(type, { bubbles: true })); \
    select.blur(); })";

/// What the tab shows.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Screen {
    address: String,
    /// The kind and the message of its dialog. There is no picture while one is open.
    dialog: Option<[String; 2]>,
    /// The labels of the options of the `<select>` that has the focus.
    options: Vec<String>,
    /// A picture of the viewport, in base64.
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
    /// The answer to a dialog, with the text for a prompt.
    Dialog { accept: bool, text: String },
    /// One of [`Screen::options`] was chosen.
    Choice { index: usize },
}

/// Brings the tab to the front and takes a picture of it.
pub(super) async fn capture(ShownTab { session, dialog }: ShownTab) -> Result<Screen> {
    let tab = session.within(CAPTURE_DEADLINE);
    let history = tab.call(GetNavigationHistoryParams {}).await?;
    let current = usize::try_from(history.current_index)
        .ok()
        .and_then(|index| history.entries.get(index));
    let address = current.map(|entry| entry.url.clone()).unwrap_or_default();
    if dialog.is_some() {
        return Ok(Screen {
            address,
            dialog,
            ..Screen::default()
        });
    }
    let list_options = EvaluateParams {
        return_by_value: Some(true),
        ..EvaluateParams::new(LIST_OPTIONS)
    };
    let options: Evaluation = tab.call_as(list_options).await?;
    tab.send(BringToFrontParams {});
    // A call is sent at once, so the browser works on the picture while we wait for the metrics.
    let picture = tab.call(CaptureScreenshotParams {
        format: Some(CaptureScreenshotFormat::Jpeg),
        quality: Some(JPEG_QUALITY),
        ..Default::default()
    });
    let metrics = tab.call(GetLayoutMetricsParams {}).await?;
    Ok(Screen {
        address,
        dialog,
        options: serde_json::from_value(options.result.value).unwrap_or_default(),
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
        Input::Dialog { accept, text } => tab.send(HandleJavaScriptDialogParams {
            accept,
            prompt_text: Some(text),
        }),
        Input::Choice { index } => tab.send(EvaluateParams::new(format!("{CHOOSE_OPTION}({index})"))),
    }
}
