//! What a step needs in order to be taken again: its action, its element, and the conditions of its tab.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Input {
    #[serde(flatten)]
    pub(crate) act: Act,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) element: Option<Locator>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub(crate) enum Act {
    Navigate {
        url: String,
    },
    Reload,
    /// -1 is back.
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
    /// It ends on an element, or else this far from where it began.
    Drag {
        onto: Option<Box<Locator>>,
        offset: [f64; 2],
    },
    /// At a point of the viewport.
    Wheel {
        at: [f64; 2],
        delta: [f64; 2],
    },
    /// The element is the scroller, and its `scrolls` say how far.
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
    },
    /// By their labels.
    Select {
        options: Vec<String>,
    },
    /// Relative to the working directory where they were in it. A client that sent a file's content gave only its name.
    Upload {
        files: Vec<String>,
    },
    Dialog {
        accept: bool,
        text: Option<String>,
    },
    /// From a later release.
    #[serde(other)]
    Unknown,
}

/// What a click or a text came from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Device {
    #[default]
    Mouse,
    Touch,
    Keys,
    /// The whole text at once, as when it is pasted.
    Insertion,
    Script,
}

/// What was selected in a field when the keys began.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Selection {
    /// Of an empty field too.
    All,
    Range([u32; 2]),
    #[default]
    Unknown,
}

/// The ways to name one element.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Locator {
    #[serde(flatten)]
    pub(crate) look: Look,
    /// The rows or cards that it is in, the outermost first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) rows: Vec<Row>,
    /// The best first. Each found this element alone within its rows.
    pub(crate) ways: Vec<Way>,
    /// Of a field: its `name`, `id` and label.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) field_names: Vec<String>,
    /// The pointer's place in CSS pixels from its corner, unless that was the middle.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) at: Option<[f64; 2]>,
    /// How far it and the elements around it were scrolled, the innermost first and the page last.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) scrolls: Vec<[f64; 2]>,
    /// Whether it had the focus, which a script's action does not give it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) is_focused: bool,
    /// The frames that it is in, the outermost first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) frames: Vec<Locator>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Look {
    pub(crate) tag: String,
    /// Empty if it has none.
    pub(crate) role: String,
    /// Its accessible name, or else its text.
    pub(crate) name: String,
    /// How many elements had all three, itself included.
    pub(crate) alike: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Row {
    pub(crate) tag: String,
    /// Only if no other element around the one that is named, or in between, has it too.
    pub(crate) role: String,
    pub(crate) class: String,
    /// How many levels above the element it is.
    pub(crate) depth: u32,
    /// How many texts it held.
    pub(crate) size: u32,
    /// Those that told it from the rows beside it.
    pub(crate) texts: Vec<String>,
    /// Whether they are also part of another row's.
    pub(crate) needs_whole_texts: bool,
    /// Whether one is a field's value or a picture's description.
    pub(crate) has_hidden_texts: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Way {
    pub(crate) by: By,
    pub(crate) value: String,
}

/// In the order in which a person would choose them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum By {
    Label,
    /// With the locator's role; the value is the name.
    Role,
    Placeholder,
    /// This and the last three are CSS selectors.
    TestId,
    Text,
    /// By its `id` or `name`.
    Id,
    Class,
    /// By its place among its siblings.
    #[serde(other)]
    Path,
}

/// What a client has set up in a tab since its last step.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Setup {
    /// At a tab's first step: its browser context, from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) context: Option<u32>,
    /// Whether a client made that context, which then keeps no history of visits.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) is_incognito: bool,
    /// Such a tab's page lacks the focus until it gets input.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) came_with_browser: bool,
    /// At a tab's first step: what tells its random numbers from other tabs'.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) seed: Option<u32>,
    /// CDP commands, with their parameters.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) emulation: BTreeMap<String, serde_json::Value>,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub(crate) unrecorded: BTreeSet<Unrecorded>,
}

/// What a client did that the run does not hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Unrecorded {
    Cookies,
    Headers,
    Mock,
    #[serde(other)]
    Script,
}

/// The commands that [`Setup::emulation`] may hold. A run may come from anyone, so no other is sent.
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

/// Whether a flag of the browser's changes how pages look, and nothing else.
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
    const SETTINGS: [&str; 4] =
        ["primaryHoverType", "availableHoverTypes", "primaryPointerType", "availablePointerTypes"];
    let (name, value) = flag.split_once('=').unwrap_or((flag, ""));
    let is_pointer = |setting: &str| setting.split_once('=').is_some_and(|(name, _)| SETTINGS.contains(&name));
    NAMES.contains(&name) || name == "--blink-settings" && value.split(',').all(is_pointer)
}
