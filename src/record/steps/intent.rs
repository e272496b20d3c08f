//! Gestures and the page's events in, one step's meaning out. No I/O and no clock.

#[cfg(test)]
mod tests;

use serde::Deserialize;

use super::gesture::{Gesture, Point};
use crate::run::{MARKER, Rect};
use crate::terminal::shortened;

/// A pressed pointer that moves further than this is dragging.
const DRAG_PIXELS: f64 = 4.0;
const MAX_NAME_CHARS: usize = 60;
const MAX_TYPED_BYTES: usize = 8192;

/// What the observer saw in the page.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct DomEvent {
    #[serde(rename = "event")]
    pub(crate) kind: String,
    #[serde(skip)]
    pub(crate) frame: String,
    pub(crate) is_trusted: bool,
    pub(crate) element: Element,
    pub(crate) values: Vec<String>,
    /// Of a flash.
    pub(crate) shown_ms: Option<u64>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Element {
    pub(crate) role: String,
    pub(crate) name: String,
    #[serde(rename = "box")]
    pub(crate) rect: Option<Rect>,
    pub(crate) is_field: bool,
    pub(crate) is_password: bool,
    /// By a setting, by its site or by its names.
    pub(crate) is_masked: bool,
    /// Its `name`, `id` and `autocomplete`.
    pub(crate) identifiers: Vec<String>,
}

#[derive(Clone, Debug)]
pub(crate) struct Intent {
    /// A diagnostic tool's, for a step that notes it.
    pub(crate) answer: Option<String>,
    kind: Kind,
    element: Option<Element>,
    /// Whether some of the keys may have gone where secrets go.
    is_secret: bool,
}

#[derive(Clone, Debug, PartialEq)]
enum Kind {
    Hover,
    Click {
        button: String,
        count: u64,
        down_at: Option<Point>,
    },
    Drag {
        is_down: bool,
        onto: Option<String>,
    },
    Scroll,
    Type {
        text: String,
        is_key_down: bool,
    },
    Press {
        key: String,
        times: u32,
    },
    Select(Vec<String>),
    Upload(Vec<String>),
    /// Whole from the start.
    Plain {
        action: &'static str,
        label: String,
    },
}

impl Intent {
    pub(crate) fn plain(action: &'static str, label: impl Into<String>) -> Self {
        Self::of(Kind::Plain { action, label: label.into() })
    }

    pub(crate) fn answering(self, answer: Option<String>) -> Self {
        Self { answer, ..self }
    }

    pub(super) fn scroll() -> Self {
        Self::of(Kind::Scroll)
    }

    /// `None` for a gesture that can only go on with a step.
    pub(super) fn begun_by(gesture: &Gesture) -> Option<Self> {
        Some(Self::of(match gesture.clone() {
            Gesture::Prepare { .. } | Gesture::Up | Gesture::KeyUp => return None,
            Gesture::Navigate(label) => Kind::Plain { action: "navigate", label },
            Gesture::Resize { width, height } => {
                Kind::Plain { action: "resize", label: format!("resize to {width}×{height}") }
            }
            Gesture::ShowTab => Kind::Plain { action: "tab", label: "switch to this tab".into() },
            Gesture::Named { action, label } => Kind::Plain { action, label },
            Gesture::Move(_) => Kind::Hover,
            Gesture::Down { button, count, at } => Kind::Click { button, count, down_at: Some(at) },
            Gesture::Tap => Kind::Click { button: "left".into(), count: 1, down_at: None },
            Gesture::Drag => Kind::Drag { is_down: false, onto: None },
            Gesture::Wheel => Kind::Scroll,
            Gesture::Key(key) => Kind::Press { key, times: 1 },
            Gesture::Text(text) => Kind::Type { text, is_key_down: true },
            Gesture::Character(text) => Kind::Type { text, is_key_down: false },
            Gesture::Upload(names) => Kind::Upload(names),
        }))
    }

    /// What a client's script did, if this event shows that it acted.
    pub(super) fn scripted(seen: &DomEvent) -> Option<Self> {
        let values = seen.values.clone();
        let mut intent = Self::of(match seen.kind.as_str() {
            "click" => Kind::Click { button: "left".into(), count: 1, down_at: None },
            "select" => Kind::Select(values),
            "upload" => Kind::Upload(values),
            "input" => Kind::Type { text: values.concat(), is_key_down: false },
            _ => return None,
        });
        intent.is_secret = seen.element.holds_secret();
        intent.element = Some(seen.element.clone());
        Some(intent)
    }

    /// This step with the gesture added, or `None` if the gesture is no part of it.
    pub(super) fn continued_by(&self, gesture: &Gesture) -> Option<Self> {
        let kind = match (self.kind.clone(), gesture) {
            (Kind::Hover, Gesture::Down { .. } | Gesture::Wheel) => return Self::begun_by(gesture),
            (Kind::Click { button, count, .. }, Gesture::Up) => Kind::Click { button, count, down_at: None },
            (Kind::Click { button, .. }, Gesture::Down { count: count @ 2.., at, .. }) => {
                Kind::Click { button, count: *count, down_at: Some(*at) }
            }
            (Kind::Click { down_at: Some(from), .. }, Gesture::Move(to))
                if (to.0 - from.0).hypot(to.1 - from.1) > DRAG_PIXELS =>
            {
                Kind::Drag { is_down: true, onto: None }
            }
            (Kind::Click { down_at: Some(_), .. }, Gesture::Drag) => Kind::Drag { is_down: true, onto: None },
            (Kind::Drag { onto, .. }, Gesture::Up) => Kind::Drag { is_down: false, onto },
            (Kind::Type { text, is_key_down: true }, Gesture::Character(_))
            | (Kind::Type { text, .. }, Gesture::KeyUp) => Kind::Type { text, is_key_down: false },
            (Kind::Type { mut text, .. }, Gesture::Text(more) | Gesture::Character(more)) => {
                text.extend((text.len() < MAX_TYPED_BYTES).then_some(more.as_str()));
                Kind::Type { text, is_key_down: matches!(gesture, Gesture::Text(_)) }
            }
            (Kind::Type { mut text, .. }, Gesture::Key(key)) if key == "Backspace" && text.chars().count() > 1 => {
                text.pop();
                Kind::Type { text, is_key_down: false }
            }
            (Kind::Press { key, times }, Gesture::Key(again)) if key == *again && key != "Enter" => {
                Kind::Press { key, times: times.saturating_add(1) }
            }
            (kind @ Kind::Hover, Gesture::Move(_))
            | (kind @ Kind::Scroll, Gesture::Wheel)
            | (kind @ Kind::Drag { .. }, Gesture::Drag)
            | (kind, Gesture::Up | Gesture::KeyUp) => kind,
            (kind, Gesture::Move(_) | Gesture::Prepare { .. }) if self.is_midway() => kind,
            _ => return None,
        };
        Some(Self { kind, ..self.clone() })
    }

    /// Takes in an event of the page. Returns whether its element is now the step's.
    pub(super) fn see(&mut self, seen: &DomEvent) -> bool {
        let (event, element) = (seen.kind.as_str(), &seen.element);
        let is_first = self.element.is_none();
        let is_subject = match &mut self.kind {
            Kind::Hover => event == "pointerover",
            Kind::Click { .. } => is_first && event == "pointerdown",
            Kind::Drag { onto, .. } => {
                if matches!(event, "pointerup" | "drop") {
                    *onto = Some(element.phrase());
                }
                is_first && event == "pointerdown"
            }
            Kind::Type { .. } | Kind::Press { .. } if matches!(event, "keydown" | "beforeinput" | "input") => {
                // Text that goes into what is no field has gone into a closed shadow root.
                self.is_secret |= element.holds_secret() || (event != "keydown" && !element.is_field);
                is_first
            }
            Kind::Upload(_) => event == "upload",
            _ => false,
        };
        if is_subject {
            self.element = Some(element.clone());
        }
        is_subject
    }

    /// Whether the requests and errors that follow are put down to it.
    pub(crate) fn is_cause(&self) -> bool {
        !matches!(self.action(), "change" | "mark" | "inspect")
    }

    /// Whether a button is still down.
    pub(super) fn is_midway(&self) -> bool {
        matches!(self.kind, Kind::Click { down_at: Some(_), .. } | Kind::Drag { is_down: true, .. })
    }

    /// Whether more of the same is likely to follow.
    pub(super) fn is_burst(&self) -> bool {
        let is_repeatable = matches!(&self.kind, Kind::Press { key, .. } if key != "Enter");
        self.is_midway() || is_repeatable || matches!(self.kind, Kind::Hover | Kind::Scroll | Kind::Type { .. })
    }

    pub(crate) fn action(&self) -> &'static str {
        match &self.kind {
            Kind::Hover => "hover",
            Kind::Click { .. } => "click",
            Kind::Drag { .. } => "drag",
            Kind::Scroll => "scroll",
            Kind::Type { .. } if self.is_shortcut() => "press",
            Kind::Type { .. } => "type",
            Kind::Press { .. } => "press",
            Kind::Select(_) => "select",
            Kind::Upload(_) => "upload",
            Kind::Plain { action, .. } => action,
        }
    }

    pub(crate) fn label(&self) -> String {
        let subject = self.element.as_ref().map_or("the page".into(), Element::phrase);
        let field = self.element.as_ref().filter(|element| element.role != "page").map(Element::place);
        let place = |word: &str| field.as_ref().map(|field| format!(" {word} {field}")).unwrap_or_default();
        let quoted = |texts: &[String]| texts.iter().map(|text| format!("\"{text}\"")).collect::<Vec<_>>().join(", ");
        match &self.kind {
            Kind::Hover => format!("hover over {subject}"),
            Kind::Click { count: 2, .. } => format!("double-click {subject}"),
            Kind::Click { count: 3.., .. } => format!("triple-click {subject}"),
            Kind::Click { button, .. } if button == "right" || button == "middle" => {
                format!("{button}-click {subject}")
            }
            Kind::Click { .. } => format!("click {subject}"),
            Kind::Drag { onto: Some(onto), .. } if *onto != subject => format!("drag {subject} to {onto}"),
            Kind::Drag { .. } => format!("drag {subject}"),
            Kind::Scroll => "scroll".into(),
            Kind::Type { .. } if self.is_secret || self.element.is_none() => {
                format!("type \"{MARKER}\"{}", place("in"))
            }
            Kind::Type { text, .. } if self.is_shortcut() && text == " " => format!("press Space{}", place("on")),
            Kind::Type { text, .. } if self.is_shortcut() => format!("press \"{text}\"{}", place("on")),
            Kind::Type { text, .. } => format!("type \"{text}\"{}", place("in")),
            Kind::Press { key, times: 1 } => format!("press {key}{}", place("in")),
            Kind::Press { key, times } => format!("press {key} {times} times{}", place("in")),
            Kind::Select(_) if self.is_secret => format!("select \"{MARKER}\"{}", place("in")),
            Kind::Select(options) => format!("select {}{}", quoted(options), place("in")),
            Kind::Upload(names) if names.is_empty() => format!("upload nothing{}", place("to")),
            Kind::Upload(names) => format!("upload {}{}", quoted(names), place("to")),
            Kind::Plain { label, .. } => label.clone(),
        }
    }

    /// Words for the step's files. A name cannot be redacted later, so nothing typed goes into it.
    pub(crate) fn file_words(&self) -> String {
        let name = match (&self.kind, &self.element) {
            (Kind::Plain { action: "mark", label }, _) => label,
            (_, Some(element)) => &element.name,
            _ => "",
        };
        format!("{} {name}", self.action())
    }

    fn of(kind: Kind) -> Self {
        Self { kind, answer: None, element: None, is_secret: false }
    }

    fn is_shortcut(&self) -> bool {
        !self.is_secret && self.element.as_ref().is_some_and(|element| !element.is_field)
    }
}

impl Element {
    pub(crate) fn holds_secret(&self) -> bool {
        self.is_password || self.is_masked
    }

    /// Such as `button "Apply"`.
    fn phrase(&self) -> String {
        match (self.role.as_str(), self.name.as_str()) {
            ("page", _) => "the page".into(),
            (role, "") => role.into(),
            (role, name) => format!("{role} \"{}\"", cut(name)),
        }
    }

    /// A field goes by its name alone.
    fn place(&self) -> String {
        if self.is_field && !self.name.is_empty() { cut(&self.name) } else { self.phrase() }
    }
}

/// Cuts between words, so that the redactor never meets half of a secret.
fn cut(name: &str) -> String {
    let short = shortened(name, MAX_NAME_CHARS);
    match short.rsplit_once(' ') {
        _ if short == name => short,
        Some((words, _)) => format!("{words}…"),
        None => name.split(' ').next().unwrap_or_default().to_owned(),
    }
}
