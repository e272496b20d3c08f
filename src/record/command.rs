//! What a client's command means for the record.

use std::path::Path;
use std::sync::LazyLock;

use regex::{Regex, RegexSet};
use serde_json::Value;

use super::text;
use crate::browser::cdp;

/// Clients put the code that acts first, and may follow it with megabytes of arguments.
const SCRIPT_BYTES_READ: usize = 4096;

pub(crate) enum CommandKind {
    None,
    /// Lets a new target run.
    Resume,
    /// A script that seems only to look.
    Script,
    Act(Gesture),
    /// The client's own, which changes the page's size and style while it lasts.
    Screenshot,
    OpenTab {
        url: String,
    },
    ShowTab {
        target: Option<String>,
    },
    Close(Closing),
}

pub(crate) enum Closing {
    /// The command's own tab, unless it names one.
    Tab(Option<String>),
    Context(String),
    Browser,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Gesture {
    /// Focus, scrolling or a script: what comes before an action, or is one if the page's events say so.
    Prepare {
        is_scroll: bool,
    },
    Navigate {
        label: String,
    },
    Move(Point),
    Down {
        button: String,
        count: u64,
        at: Point,
    },
    Up,
    Tap,
    Drag,
    Wheel,
    /// A key that types nothing, such as `Enter` or `Control+A`.
    Key(String),
    Text(String),
    /// Text that may only repeat the key that is down.
    Character(String),
    KeyUp,
    Upload(Vec<String>),
    Resize {
        width: u64,
        height: u64,
    },
    ShowTab,
    /// Announced by a client in this process.
    Named {
        action: &'static str,
        label: String,
    },
}

pub(crate) type Point = (f64, f64);

impl CommandKind {
    pub(crate) fn of(method: &str, raw_params: &str) -> Self {
        let params = || cdp::parse::<Value>(raw_params).unwrap_or_default();
        let field = |name: &str| params()[name].as_str().map(String::from);
        let gesture = match method {
            "Runtime.evaluate" | "Runtime.callFunctionOn" => return of_script(raw_params),
            "Runtime.runIfWaitingForDebugger" => return Self::Resume,
            "Page.captureScreenshot" | "Page.printToPDF" => return Self::Screenshot,
            "Page.bringToFront" | "Target.activateTarget" => return Self::ShowTab { target: field("targetId") },
            "Page.close" | "Target.closeTarget" => return Self::Close(Closing::Tab(field("targetId"))),
            "Target.disposeBrowserContext" => {
                return Self::Close(Closing::Context(field("browserContextId").unwrap_or_default()));
            }
            "Browser.close" => return Self::Close(Closing::Browser),
            "Target.createTarget" => {
                let url = field("url").filter(|url| url.starts_with("http") || url.starts_with("file:"));
                return url.map_or(Self::None, |url| Self::OpenTab { url });
            }
            "DOM.scrollIntoViewIfNeeded" | "DOM.focus" | "Page.setDocumentContent" => {
                Some(Gesture::Prepare { is_scroll: false })
            }
            "Page.navigate" => field("url").map(|url| Gesture::navigate(&url)),
            "Page.reload" => Some(Gesture::Navigate { label: "reload".into() }),
            "Page.navigateToHistoryEntry" => Some(Gesture::Navigate { label: "go back or forward".into() }),
            "Input.dispatchMouseEvent" => of_pointer(&params(), &params()),
            "Input.dispatchTouchEvent" => of_pointer(&params(), &params()["touchPoints"][0]),
            "Input.synthesizeTapGesture" => Some(Gesture::Tap),
            "Input.synthesizeScrollGesture" | "Input.synthesizePinchGesture" => Some(Gesture::Wheel),
            "Input.dispatchDragEvent" => Some(Gesture::Drag),
            "Input.dispatchKeyEvent" => of_key(&params()),
            "Input.insertText" => field("text").map(Gesture::Text),
            "DOM.setFileInputFiles" => params()["files"].as_array().map(|files| {
                let name = |path| Some(Path::new(text(path)).file_name()?.to_string_lossy().into_owned());
                Gesture::Upload(files.iter().filter_map(name).collect())
            }),
            "Emulation.setDeviceMetricsOverride" => {
                let size = params()["width"].as_u64().zip(params()["height"].as_u64());
                size.filter(|size| size.0 > 0).map(|(width, height)| Gesture::Resize { width, height })
            }
            _ => None,
        };
        gesture.map_or(Self::None, Self::Act)
    }
}

impl Gesture {
    pub(crate) fn navigate(url: &str) -> Self {
        Self::Navigate { label: format!("navigate to {url}") }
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
    static BUNDLE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"__commonJS|__defProp|module\.exports").expect("the pattern is valid"));
    let start = &params[..params.floor_char_boundary(SCRIPT_BYTES_READ)];
    match SIGNS.matches(start).iter().next().filter(|_| !BUNDLE.is_match(start)) {
        None => CommandKind::Script,
        Some(0) => CommandKind::Screenshot,
        Some(sign) => CommandKind::Act(Gesture::Prepare { is_scroll: sign == 1 }),
    }
}

fn of_pointer(event: &Value, place: &Value) -> Option<Gesture> {
    let at = (place["x"].as_f64().unwrap_or_default(), place["y"].as_f64().unwrap_or_default());
    match text(&event["type"]) {
        "mouseMoved" | "touchMove" => Some(Gesture::Move(at)),
        "mousePressed" | "touchStart" => {
            let button = event["button"].as_str().unwrap_or("left").to_owned();
            Some(Gesture::Down { button, count: event["clickCount"].as_u64().unwrap_or(1), at })
        }
        "mouseReleased" | "touchEnd" | "touchCancel" => Some(Gesture::Up),
        "mouseWheel" => Some(Gesture::Wheel),
        _ => None,
    }
}

fn of_key(event: &Value) -> Option<Gesture> {
    const MODIFIERS: [(u64, &str); 4] = [(2, "Control"), (1, "Alt"), (4, "Meta"), (8, "Shift")];
    const SHIFT: u64 = 8;
    let (typed, held) = (text(&event["text"]), event["modifiers"].as_u64().unwrap_or_default());
    let key = [text(&event["key"]), typed, text(&event["code"])].into_iter().find(|name| !name.is_empty());
    let key = key.unwrap_or("a key");
    let is_printable = |text: &str| !text.is_empty() && !text.contains(char::is_control);
    match text(&event["type"]) {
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
