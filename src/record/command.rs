//! What a client's command means for the record.

use std::sync::LazyLock;

use regex::{RegexSet, regex};
use serde::Deserialize;
use serde_json::{Map, Value};

use super::steps::{Gesture, Navigation};
use crate::browser::cdp::{self, input, tolerant};

/// Clients put the code that acts first, and may follow it with megabytes of arguments.
pub(super) const SCRIPT_BYTES_READ: usize = 4096;

pub(crate) enum CommandKind {
    None,
    /// Lets a new target run.
    Resume,
    /// A script that seems only to look.
    Script,
    Act(Gesture),
    /// Scrolls the element with this object id into view, for an action.
    Aim(String),
    /// To the history's entry with this id.
    Traverse(i64),
    /// Comes before the page is told its new size, and would show in a capture that is still under way.
    ResizeWindow,
    /// The client's own, which changes the page's size and style while it lasts.
    Screenshot,
    /// On this address.
    OpenTab(String),
    ShowTab(Option<String>),
    Close(Closing),
}

pub(crate) enum Closing {
    /// The command's own tab, unless it names one.
    Tab(Option<String>),
    Context(String),
    Browser,
}

/// What we read of the parameters of a client's commands, all together.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Params {
    target_id: Option<String>,
    object_id: Option<String>,
    browser_context_id: String,
    url: Option<String>,
    files: Option<Vec<String>>,
    width: u64,
    height: u64,
    r#type: String,
    x: f64,
    y: f64,
    delta_x: f64,
    delta_y: f64,
    x_distance: f64,
    y_distance: f64,
    entry_id: i64,
    touch_points: Vec<Touch>,
    button: Option<String>,
    click_count: Option<u64>,
    modifiers: u64,
    key: String,
    code: String,
    text: Option<String>,
}

tolerant! { Touch = input::TouchPoint { x: f64, y: f64 } }

impl Params {
    /// Of a repeated key the last counts, and a null counts as missing.
    fn read(json: &str) -> serde_json::Result<Self> {
        let mut fields: Map<String, Value> = cdp::parse(json)?;
        fields.retain(|_, value| !value.is_null());
        Self::deserialize(fields)
    }
}

impl CommandKind {
    pub(crate) fn of(method: &str, raw_params: &str) -> Self {
        let params = || Params::read(raw_params).unwrap_or_default();
        let gesture = match method {
            "Runtime.evaluate" | "Runtime.callFunctionOn" => return of_script(raw_params),
            "Runtime.runIfWaitingForDebugger" => return Self::Resume,
            "Page.captureScreenshot" | "Page.printToPDF" => return Self::Screenshot,
            "Page.bringToFront" | "Target.activateTarget" => return Self::ShowTab(params().target_id),
            "Page.close" | "Target.closeTarget" => return Self::Close(Closing::Tab(params().target_id)),
            "Target.disposeBrowserContext" => {
                return Self::Close(Closing::Context(params().browser_context_id));
            }
            "Browser.close" => return Self::Close(Closing::Browser),
            "Target.createTarget" => {
                let url = params().url.filter(|url| url.starts_with("http") || url.starts_with("file:"));
                return url.map_or(Self::None, Self::OpenTab);
            }
            "DOM.scrollIntoViewIfNeeded" if let Some(object) = params().object_id => return Self::Aim(object),
            "DOM.scrollIntoViewIfNeeded" | "DOM.focus" | "Page.setDocumentContent" => {
                Some(Gesture::Prepare { is_scroll: false })
            }
            "Page.navigate" => params().url.map(|url| Gesture::navigate(&url)),
            "Page.reload" => Some(Gesture::Navigate(Navigation::Reload)),
            "Page.navigateToHistoryEntry" => return Self::Traverse(params().entry_id),
            "Input.dispatchMouseEvent" | "Input.dispatchTouchEvent" => of_pointer(params()),
            "Input.synthesizeTapGesture" => Some(Gesture::Tap),
            "Input.synthesizeScrollGesture" | "Input.synthesizePinchGesture" => {
                let Params { x, y, x_distance, y_distance, .. } = params();
                Some(Gesture::Wheel { at: (x, y), delta: (-x_distance, -y_distance) })
            }
            // No release of the button follows a drop.
            "Input.dispatchDragEvent" if matches!(&*params().r#type, "drop" | "dragCancel") => Some(Gesture::Up),
            "Input.dispatchDragEvent" => Some(Gesture::Drag),
            "Browser.setWindowBounds" => return Self::ResizeWindow,
            "Input.dispatchKeyEvent" => of_key(&params()),
            "Input.insertText" => params().text.map(Gesture::Text),
            "DOM.setFileInputFiles" => params().files.map(Gesture::Upload),
            "Emulation.setDeviceMetricsOverride" => {
                let Params { width, height, .. } = params();
                (width > 0).then_some(Gesture::Resize { width, height })
            }
            _ => None,
        };
        gesture.map_or(Self::None, Self::Act)
    }
}

/// A guess, which only decides whether the page is captured first. The page's events decide the step.
fn of_script(params: &str) -> CommandKind {
    static SIGNS: LazyLock<RegexSet> = LazyLock::new(|| {
        let screenshot = "__pwCleanupScreenshot";
        let scrolling = r"\bscroll(To|By)?\(|\.scroll(Top|Left)\s*[-+]?=[^=]";
        let acting = r"(?x) \.(value|checked|selected|selectedIndex|innerHTML)\s*=[^=] | document\.write\(
            | \.(click|fill|focus|focusNode|blur|blurNode|select|selectText|selectOptions|setInputFiles
                |dispatchEvent|submit|requestSubmit|scrollIntoView|scrollIntoViewIfNeeded)\(";
        RegexSet::new([screenshot, scrolling, acting]).expect("the patterns are valid")
    });
    let bundle = regex!(r"__commonJS|__defProp|module\.exports");
    let start = &params[..params.floor_char_boundary(SCRIPT_BYTES_READ)];
    // Some clients have no other way to do these.
    let navigations = [("history.back()", Navigation::History(-1)), ("history.forward()", Navigation::History(1))];
    if let Some((_, navigation)) =
        navigations.into_iter().find(|(script, _)| start.contains(&format!(r#""expression":"{script}""#)))
    {
        return CommandKind::Act(Gesture::Navigate(navigation));
    }
    match SIGNS.matches(start).iter().next().filter(|_| !bundle.is_match(start)) {
        None => CommandKind::Script,
        Some(0) => CommandKind::Screenshot,
        Some(sign) => CommandKind::Act(Gesture::Prepare { is_scroll: sign == 1 }),
    }
}

fn of_pointer(event: Params) -> Option<Gesture> {
    let at = event.touch_points.first().map_or((event.x, event.y), |touch| (touch.x, touch.y));
    match event.r#type.as_str() {
        "mouseMoved" | "touchMove" => Some(Gesture::Move(at)),
        "mousePressed" | "touchStart" => {
            let button = event.button.unwrap_or("left".into());
            Some(Gesture::Down { button, count: event.click_count.unwrap_or(1), at })
        }
        "mouseReleased" | "touchEnd" | "touchCancel" => Some(Gesture::Up),
        "mouseWheel" => Some(Gesture::Wheel { at, delta: (event.delta_x, event.delta_y) }),
        _ => None,
    }
}

fn of_key(event: &Params) -> Option<Gesture> {
    const MODIFIERS: [(u64, &str); 4] = [(2, "Control"), (1, "Alt"), (4, "Meta"), (8, "Shift")];
    const SHIFT: u64 = 8;
    let (typed, held) = (event.text.as_deref().unwrap_or_default(), event.modifiers);
    let key = [&event.key, typed, &event.code].into_iter().find(|name| !name.is_empty());
    let key = key.unwrap_or("a key");
    let is_printable = |text: &str| !text.is_empty() && !text.contains(char::is_control);
    match event.r#type.as_str() {
        _ if MODIFIERS.iter().any(|(_, name)| *name == key) => None,
        "keyUp" => Some(Gesture::KeyUp),
        "char" if is_printable(typed) => Some(Gesture::Character(typed.into())),
        "char" => Some(Gesture::KeyUp),
        _ if held & !SHIFT == 0 && is_printable(typed) => Some(Gesture::Text(typed.into())),
        _ if held & !SHIFT == 0 && is_printable(key) && key.chars().count() == 1 => Some(Gesture::Text(key.into())),
        _ => {
            let names = MODIFIERS.iter().filter(|(bit, _)| held & bit != 0).map(|(_, name)| *name);
            Some(Gesture::Key(names.chain([if key == "\r" { "Enter" } else { key }]).collect::<Vec<_>>().join("+")))
        }
    }
}
