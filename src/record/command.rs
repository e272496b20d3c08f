//! Classifies a client's CDP commands by how they affect recording, for example as input, a screenshot or a close.

mod input;
mod params;

use super::client_scripts::{Purpose, Script};
use super::steps::{Gesture, Navigation};
use params::Params;

pub(crate) enum CommandKind {
    /// The command does not affect recording.
    None,
    /// It resumes a new target that is waiting for a debugger.
    Resume,
    /// It runs a script.
    Script(Script),
    /// It is all or part of an action, such as a key press or a navigation.
    Act(Gesture),
    /// It scrolls the element with this object id into view, ahead of an action on it.
    Aim(String),
    /// It goes to the history entry with this id.
    Traverse(i64),
    /// It resizes the window. That happens before the page's viewport is resized, and would show in a capture that is
    /// still under way.
    ResizeWindow,
    /// It is part of the client's own screenshot, which changes the page's size and style while it lasts.
    Screenshot,
    /// It opens a tab at this address.
    OpenTab(String),
    /// It brings a tab to the front: the target that it names, or else the one that it is sent to.
    ShowTab(Option<String>),
    Close(Closing),
}

/// What a command closes.
pub(crate) enum Closing {
    /// The target that the command names, or else the one that it is sent to.
    Tab(Option<String>),
    /// The browser context with this id.
    Context(String),
    Browser,
}

impl CommandKind {
    pub(crate) fn of(method: &str, raw_params: &str) -> Self {
        // Most commands are classified by their method alone, so the parameters are only parsed on demand.
        let params = || Params::parse(raw_params).unwrap_or_default();
        match method {
            "Runtime.evaluate" | "Runtime.callFunctionOn" => Self::of_script(raw_params),
            "Runtime.runIfWaitingForDebugger" => Self::Resume,
            "Page.captureScreenshot" | "Page.printToPDF" => Self::Screenshot,
            "Page.bringToFront" | "Target.activateTarget" => Self::ShowTab(params().target_id),
            "Page.close" | "Target.closeTarget" => Self::Close(Closing::Tab(params().target_id)),
            "Target.disposeBrowserContext" => Self::Close(Closing::Context(params().browser_context_id)),
            "Browser.close" => Self::Close(Closing::Browser),
            "Browser.setWindowBounds" => Self::ResizeWindow,
            "Page.navigateToHistoryEntry" => Self::Traverse(params().entry_id),
            "Target.createTarget" => match params().url {
                Some(url) if url.starts_with("http") || url.starts_with("file:") => Self::OpenTab(url),
                _ => Self::None,
            },
            "DOM.scrollIntoViewIfNeeded" => match params().object_id {
                Some(object_id) => Self::Aim(object_id),
                None => Self::Act(Gesture::Prepare { is_scroll: false }),
            },
            _ => gesture_of(method, params).map_or(Self::None, Self::Act),
        }
    }

    fn of_script(raw_params: &str) -> Self {
        let script = Script::of(raw_params);
        match script.purpose {
            Purpose::Screenshot => Self::Screenshot,
            _ => Self::Script(script),
        }
    }

    /// Whether the command is all or part of an action.
    pub(crate) fn is_action(&self) -> bool {
        match self {
            Self::Act(_) | Self::Aim(_) => true,
            Self::Script(script) => script.purpose.gesture().is_some(),
            _ => false,
        }
    }
}

fn gesture_of(method: &str, params: impl FnOnce() -> Params) -> Option<Gesture> {
    match method {
        "DOM.focus" | "Page.setDocumentContent" => Some(Gesture::Prepare { is_scroll: false }),
        "Page.navigate" => params().url.map(|url| Gesture::navigate(&url)),
        "Page.reload" => Some(Gesture::Navigate(Navigation::Reload)),
        "Input.dispatchMouseEvent" | "Input.dispatchTouchEvent" => input::pointer_gesture(params()),
        "Input.synthesizeTapGesture" => Some(Gesture::Tap),
        "Input.synthesizeScrollGesture" | "Input.synthesizePinchGesture" => Some(input::swipe_gesture(&params())),
        "Input.dispatchDragEvent" => Some(input::drag_gesture(&params())),
        "Input.dispatchKeyEvent" => input::key_gesture(&params()),
        "Input.insertText" => params().text.map(Gesture::Text),
        "DOM.setFileInputFiles" => params().files.map(Gesture::Upload),
        "Emulation.setDeviceMetricsOverride" => {
            let Params { width, height, .. } = params();
            // A width of 0 turns the override off.
            (width > 0).then_some(Gesture::Resize { width, height })
        }
        _ => None,
    }
}
