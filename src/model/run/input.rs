//! What a rerun needs to repeat a recorded step: the action, a locator for its element, and the tab's settings.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

/// An action, and the element that it was done to.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Input {
    #[serde(flatten)]
    pub(crate) act: RecordedAction,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) element: Option<Locator>,
}

/// An action with its arguments.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub(crate) enum RecordedAction {
    Navigate {
        url: String,
    },
    Reload,
    /// A move through the tab's history, in which -1 is one page back.
    History {
        by: i64,
    },
    Hover,
    Click {
        button: String,
        count: u8,
        modifiers: Vec<String>,
        by: Device,
    },
    /// A drag ends on the element `onto`, or else at `offset` from where it began.
    Drag {
        onto: Option<Box<Locator>>,
        offset: [f64; 2],
    },
    /// The wheel was turned by `delta`, with the pointer at the point `at` of the viewport.
    Wheel {
        at: [f64; 2],
        delta: [f64; 2],
    },
    /// The element was scrolled. Its locator's `scrolls` has the resulting position.
    Scroll,
    Focus,
    Type {
        text: String,
        by: Device,
        selection: Selection,
    },
    Press {
        key: String,
        times: u32,
        selection: Selection,
        /// What the key pasted from the clipboard.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pasted: Option<Pasted>,
    },
    /// Options of a `<select>` were chosen. They are identified by their labels.
    Select {
        options: Vec<String>,
    },
    /// Files were chosen. A path within the working directory is relative to it. If the client sent a file's content,
    /// only the file's name is known.
    Upload {
        files: Vec<String>,
    },
    Dialog {
        accept: bool,
        text: Option<String>,
    },
    /// An agent mocked the requests that match a pattern.
    Route(Mock),
    /// An agent removed the mocks with this pattern, or else all of them.
    Unroute {
        pattern: Option<String>,
    },
    /// The action comes from a later release.
    #[serde(other)]
    Unknown,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Pasted {
    pub(crate) text: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub(crate) html: String,
    /// Whether something else was pasted too, such as a file, or more text than a step keeps.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) is_incomplete: bool,
}

// These are also the arguments of the `route` command, where doc comments would become clap's help.
#[derive(clap::Args, Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Mock {
    // It matches the end of an address, with or without its query. `*` matches anything.
    pub(crate) pattern: String,
    #[arg(long, default_value = "", allow_hyphen_values = true)]
    pub(crate) body: String,
    #[arg(long, default_value_t = 200)]
    pub(crate) status: u16,
    #[arg(long)]
    pub(crate) content_type: Option<String>,
    #[arg(long)]
    pub(crate) abort: bool,
}

/// The input method behind a click or entered text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Device {
    #[default]
    Mouse,
    Touch,
    /// The text was typed one key at a time.
    Keys,
    /// The whole text came at once, as when it is pasted.
    Insertion,
    /// A script performed the action through the DOM, without real input events.
    Script,
}

/// What was selected in a field before the typing began.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Selection {
    /// Everything was selected, or the field was empty.
    All,
    /// The offsets of the selection's start and end.
    Range([u32; 2]),
    /// The places of the selection's anchor and focus in a rich text editor. Each character counts as one, and so does
    /// each start and each end of an element.
    Places([u32; 2]),
    #[default]
    Unknown,
}

/// Describes an element well enough to find it again in a later run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Locator {
    #[serde(flatten)]
    pub(crate) look: Look,
    /// The table rows, list items or cards that contain the element, outermost first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) rows: Vec<Row>,
    /// Alternative ways to find the element, best first. When recorded, each matched only this element within `rows`.
    pub(crate) ways: Vec<Way>,
    /// A field's `name`, `id` and label.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) field_names: Vec<String>,
    /// The pointer's offset from the element's top left corner, in CSS pixels. It is `None` for the centre.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) at: Option<[f64; 2]>,
    /// The scroll offsets of the element and its scrollable ancestors, innermost first and the page last.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) scrolls: Vec<[f64; 2]>,
    /// Whether the element had the focus. An action by a script does not focus its element, so this varies.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) is_focused: bool,
    /// Locators for the iframes that contain the element, outermost first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) frames: Vec<Locator>,
}

/// How an element appears to a person.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Look {
    pub(crate) tag: String,
    /// The role is empty if the element has none.
    pub(crate) role: String,
    /// Its accessible name, or else its text.
    pub(crate) name: String,
    /// How many elements in the page had the same tag, role and name, including this one.
    pub(crate) alike: u32,
}

/// A row or a card that contains an element. It distinguishes, say, one row's Delete button from the other rows'.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Row {
    pub(crate) tag: String,
    /// The row's ARIA role. It is empty if another ancestor of the element has the same role.
    pub(crate) role: String,
    pub(crate) class: String,
    /// How many levels above the element the row is. The element's parent is at 1.
    pub(crate) depth: u32,
    /// How many pieces of text the row contained. An ancestor with far more is the whole list, not a row.
    pub(crate) size: u32,
    /// The texts that distinguished it from the other rows.
    pub(crate) texts: Vec<String>,
    /// Whether `texts` must match exactly, because as substrings they would match another row too.
    pub(crate) needs_whole_texts: bool,
    /// Whether one of `texts` is a field's value or an image's `alt`, and so is not in the row's text content.
    pub(crate) has_hidden_texts: bool,
}

/// One way to find an element.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Way {
    pub(crate) by: By,
    pub(crate) value: String,
}

/// The strategies for finding an element, from the most preferred to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum By {
    Label,
    /// The value is the accessible name, and is used with the locator's role.
    Role,
    Placeholder,
    /// The value is a CSS selector for the element's test id.
    TestId,
    Text,
    /// The value is a CSS selector for the element's `id` or `name`.
    Id,
    /// The value is a CSS selector for the element's class.
    Class,
    /// The value is a CSS path down to the element, such as `#cart > button:nth-of-type(2)`.
    #[serde(other)]
    Path,
}

/// The tab settings, such as emulation, that the client has changed since the tab's previous step.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Setup {
    /// The number of the tab's browser context, from 1. Only a tab's first step has it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) context: Option<u32>,
    /// Whether the client created that context. Such a context is off the record, and keeps no browsing history.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) is_incognito: bool,
    /// Whether the tab opened with the browser. Such a tab's page lacks the focus until it gets input.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) came_with_browser: bool,
    /// Whether the client told the browser to accept any certificate.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) ignores_certificates: bool,
    /// The tab's own seed, which makes its random numbers differ from other tabs'. Only a tab's first step has it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) seed: Option<u32>,
    /// The parameters of each CDP emulation command, by the command's name.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) emulation: BTreeMap<String, serde_json::Value>,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub(crate) unrecorded: BTreeSet<Unrecorded>,
}

/// Something that the client did, but whose details are not stored, so that a rerun cannot repeat it from them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Unrecorded {
    /// It set cookies.
    Cookies,
    /// It set extra HTTP request headers.
    Headers,
    /// It turned on request interception, so it may have mocked or aborted requests. Any that it did are in the network
    /// log.
    Mock,
    /// It modified a request before it was sent, or modified a response.
    Rewrite,
    /// It ran a script that may have changed the page. Unknown values are read as this too.
    #[serde(other)]
    Script,
}

/// The CDP commands that [`Setup::emulation`] may contain. A run may come from an untrusted source, so a rerun sends no
/// others.
pub(crate) const EMULATION: [&str; 13] = [
    METRICS,
    FOCUS,
    "Emulation.setEmulatedMedia",
    "Emulation.setGeolocationOverride",
    "Emulation.setLocaleOverride",
    "Emulation.setScriptExecutionDisabled",
    "Emulation.setScrollbarsHidden",
    "Emulation.setTimezoneOverride",
    "Emulation.setTouchEmulationEnabled",
    "Emulation.setUserAgentOverride",
    "Network.emulateNetworkConditions",
    "Network.setUserAgentOverride",
    "Page.setFontFamilies",
];
pub(crate) const METRICS: &str = "Emulation.setDeviceMetricsOverride";
pub(crate) const FOCUS: &str = "Emulation.setFocusEmulationEnabled";

/// Whether a Chromium command-line flag affects only how pages look.
pub(crate) fn is_display_flag(flag: &str) -> bool {
    const NAMES: [&str; 9] = [
        "--accept-lang",
        "--disable-lcd-text",
        "--font-render-hinting",
        "--force-color-profile",
        "--force-device-scale-factor",
        "--hide-scrollbars",
        "--lang",
        "--user-agent",
        "--window-size",
    ];
    const POINTER_SETTINGS: [&str; 4] = [
        "primaryHoverType",
        "availableHoverTypes",
        "primaryPointerType",
        "availablePointerTypes",
    ];
    let (name, value) = flag.split_once('=').unwrap_or((flag, ""));
    let is_pointer = |setting: &str| {
        setting
            .split_once('=')
            .is_some_and(|(name, _)| POINTER_SETTINGS.contains(&name))
    };
    NAMES.contains(&name) || (name == "--blink-settings" && value.split(',').all(is_pointer))
}
