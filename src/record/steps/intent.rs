//! Gestures and the page's events in, one step's meaning out. No I/O and no clock.

#[cfg(test)]
mod tests;

use serde::Deserialize;

use crate::record::command::{Gesture, Point};
use crate::redact::{MARKER, is_secret_name};
use crate::run::Rect;
use crate::terminal::shortened;

/// A pressed pointer that moves further than this is dragging.
const DRAG_PIXELS: f64 = 4.0;
const MAX_NAME_CHARS: usize = 60;
const MAX_TYPED_BYTES: usize = 8192;

/// What the observer saw in the page.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Sighting {
    pub(crate) event: String,
    pub(crate) is_trusted: bool,
    pub(crate) element: Element,
    pub(crate) values: Vec<String>,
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
    pub(crate) is_masked: bool,
    pub(crate) identifiers: Vec<String>,
}

#[derive(Clone, Debug)]
pub(crate) struct Intent {
    deed: Deed,
    element: Option<Element>,
    /// Whether some of the keys may have gone where secrets go.
    is_secret: bool,
}

#[derive(Clone, Debug, PartialEq)]
enum Deed {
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
        Self::of(Deed::Plain { action, label: label.into() })
    }

    /// `None` for a gesture that can only go on with a step.
    pub(crate) fn begun_by(gesture: &Gesture) -> Option<Self> {
        Some(Self::of(match gesture.clone() {
            Gesture::Prepare { .. } | Gesture::Up | Gesture::KeyUp => return None,
            Gesture::Navigate { label } => Deed::Plain { action: "navigate", label },
            Gesture::Resize { width, height } => {
                Deed::Plain { action: "resize", label: format!("resize to {width}×{height}") }
            }
            Gesture::ShowTab => Deed::Plain { action: "tab", label: "switch to this tab".into() },
            Gesture::Named { action, label } => Deed::Plain { action, label },
            Gesture::Move(_) => Deed::Hover,
            Gesture::Down { button, count, at } => Deed::Click { button, count, down_at: Some(at) },
            Gesture::Tap => Deed::Click { button: "left".into(), count: 1, down_at: None },
            Gesture::Drag => Deed::Drag { is_down: false, onto: None },
            Gesture::Wheel => Deed::Scroll,
            Gesture::Key(key) => Deed::Press { key, times: 1 },
            Gesture::Text(text) => Deed::Type { text, is_key_down: true },
            Gesture::Character(text) => Deed::Type { text, is_key_down: false },
            Gesture::Upload(names) => Deed::Upload(names),
        }))
    }

    /// What a client's script did, if this event shows that it acted.
    pub(crate) fn scripted(sighting: &Sighting) -> Option<Self> {
        let values = sighting.values.clone();
        let mut intent = Self::of(match sighting.event.as_str() {
            "click" => Deed::Click { button: "left".into(), count: 1, down_at: None },
            "select" => Deed::Select(values),
            "upload" => Deed::Upload(values),
            "input" => Deed::Type { text: values.concat(), is_key_down: false },
            _ => return None,
        });
        intent.is_secret = sighting.element.holds_secret();
        intent.element = Some(sighting.element.clone());
        Some(intent)
    }

    /// This step with the gesture added, or `None` if the gesture is no part of it.
    pub(crate) fn continued_by(&self, gesture: &Gesture) -> Option<Self> {
        let deed = match (self.deed.clone(), gesture) {
            (Deed::Hover, Gesture::Down { .. } | Gesture::Wheel) => return Self::begun_by(gesture),
            (Deed::Click { button, count, .. }, Gesture::Up) => Deed::Click { button, count, down_at: None },
            (Deed::Click { button, .. }, Gesture::Down { count: count @ 2.., at, .. }) => {
                Deed::Click { button, count: *count, down_at: Some(*at) }
            }
            (Deed::Click { down_at: Some(from), .. }, Gesture::Move(to))
                if (to.0 - from.0).hypot(to.1 - from.1) > DRAG_PIXELS =>
            {
                Deed::Drag { is_down: true, onto: None }
            }
            (Deed::Click { down_at: Some(_), .. }, Gesture::Drag) => Deed::Drag { is_down: true, onto: None },
            (Deed::Drag { onto, .. }, Gesture::Up) => Deed::Drag { is_down: false, onto },
            (Deed::Type { text, is_key_down: true }, Gesture::Character(_))
            | (Deed::Type { text, .. }, Gesture::KeyUp) => Deed::Type { text, is_key_down: false },
            (Deed::Type { mut text, .. }, Gesture::Text(more) | Gesture::Character(more)) => {
                text.extend((text.len() < MAX_TYPED_BYTES).then_some(more.as_str()));
                Deed::Type { text, is_key_down: matches!(gesture, Gesture::Text(_)) }
            }
            (Deed::Type { mut text, .. }, Gesture::Key(key)) if key == "Backspace" && text.chars().count() > 1 => {
                text.pop();
                Deed::Type { text, is_key_down: false }
            }
            (Deed::Press { key, times }, Gesture::Key(again)) if key == *again && key != "Enter" => {
                Deed::Press { key, times: times.saturating_add(1) }
            }
            (deed @ Deed::Hover, Gesture::Move(_))
            | (deed @ Deed::Scroll, Gesture::Wheel)
            | (deed @ Deed::Drag { .. }, Gesture::Drag)
            | (deed, Gesture::Up | Gesture::KeyUp) => deed,
            (deed, Gesture::Move(_) | Gesture::Prepare { .. }) if self.is_midway() => deed,
            _ => return None,
        };
        Some(Self { deed, ..self.clone() })
    }

    /// Takes in an event of the page. Returns whether its element is now the step's.
    pub(crate) fn see(&mut self, sighting: &Sighting) -> bool {
        let (event, element) = (sighting.event.as_str(), &sighting.element);
        let is_first = self.element.is_none();
        let is_subject = match &mut self.deed {
            Deed::Hover => event == "pointerover",
            Deed::Click { .. } => is_first && event == "pointerdown",
            Deed::Drag { onto, .. } => {
                if matches!(event, "pointerup" | "drop") {
                    *onto = Some(element.phrase());
                }
                is_first && event == "pointerdown"
            }
            Deed::Type { .. } | Deed::Press { .. } if matches!(event, "keydown" | "beforeinput" | "input") => {
                // Text that goes into what is no field has gone into a closed shadow root.
                self.is_secret |= element.holds_secret() || (event != "keydown" && !element.is_field);
                is_first
            }
            Deed::Upload(_) => event == "upload",
            _ => false,
        };
        if is_subject {
            self.element = Some(element.clone());
        }
        is_subject
    }

    /// Whether a button is still down.
    pub(crate) fn is_midway(&self) -> bool {
        matches!(self.deed, Deed::Click { down_at: Some(_), .. } | Deed::Drag { is_down: true, .. })
    }

    /// Whether more of the same is likely to follow.
    pub(crate) fn is_burst(&self) -> bool {
        let is_repeatable = matches!(&self.deed, Deed::Press { key, .. } if key != "Enter");
        self.is_midway() || is_repeatable || matches!(self.deed, Deed::Hover | Deed::Scroll | Deed::Type { .. })
    }

    pub(crate) fn action(&self) -> &'static str {
        match &self.deed {
            Deed::Hover => "hover",
            Deed::Click { .. } => "click",
            Deed::Drag { .. } => "drag",
            Deed::Scroll => "scroll",
            Deed::Type { .. } if self.is_shortcut() => "press",
            Deed::Type { .. } => "type",
            Deed::Press { .. } => "press",
            Deed::Select(_) => "select",
            Deed::Upload(_) => "upload",
            Deed::Plain { action, .. } => action,
        }
    }

    pub(crate) fn label(&self) -> String {
        let subject = self.element.as_ref().map_or("the page".into(), Element::phrase);
        let field = self.element.as_ref().filter(|element| element.role != "page").map(Element::place);
        let place = |word: &str| field.as_ref().map(|field| format!(" {word} {field}")).unwrap_or_default();
        let quoted = |texts: &[String]| texts.iter().map(|text| format!("\"{text}\"")).collect::<Vec<_>>().join(", ");
        match &self.deed {
            Deed::Hover => format!("hover over {subject}"),
            Deed::Click { count: 2, .. } => format!("double-click {subject}"),
            Deed::Click { count: 3.., .. } => format!("triple-click {subject}"),
            Deed::Click { button, .. } if button == "right" || button == "middle" => {
                format!("{button}-click {subject}")
            }
            Deed::Click { .. } => format!("click {subject}"),
            Deed::Drag { onto: Some(onto), .. } if *onto != subject => format!("drag {subject} to {onto}"),
            Deed::Drag { .. } => format!("drag {subject}"),
            Deed::Scroll => "scroll".into(),
            Deed::Type { .. } if self.is_secret || self.element.is_none() => {
                format!("type \"{MARKER}\"{}", place("in"))
            }
            Deed::Type { text, .. } if self.is_shortcut() && text == " " => format!("press Space{}", place("on")),
            Deed::Type { text, .. } if self.is_shortcut() => format!("press \"{text}\"{}", place("on")),
            Deed::Type { text, .. } => format!("type \"{text}\"{}", place("in")),
            Deed::Press { key, times: 1 } => format!("press {key}{}", place("in")),
            Deed::Press { key, times } => format!("press {key} {times} times{}", place("in")),
            Deed::Select(_) if self.is_secret => format!("select \"{MARKER}\"{}", place("in")),
            Deed::Select(options) => format!("select {}{}", quoted(options), place("in")),
            Deed::Upload(names) if names.is_empty() => format!("upload nothing{}", place("to")),
            Deed::Upload(names) => format!("upload {}{}", quoted(names), place("to")),
            Deed::Plain { label, .. } => label.clone(),
        }
    }

    /// Words for the step's files. A name cannot be redacted later, so nothing typed goes into it.
    pub(crate) fn file_words(&self) -> String {
        let name = match (&self.deed, &self.element) {
            (Deed::Plain { action: "mark", label }, _) => label,
            (_, Some(element)) => &element.name,
            _ => "",
        };
        format!("{} {name}", self.action())
    }

    fn of(deed: Deed) -> Self {
        Self { deed, element: None, is_secret: false }
    }

    fn is_shortcut(&self) -> bool {
        !self.is_secret && self.element.as_ref().is_some_and(|element| !element.is_field)
    }
}

impl Element {
    pub(crate) fn holds_secret(&self) -> bool {
        self.is_password || self.is_masked || self.identifiers.iter().any(|name| names_secret_field(name))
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

/// For a field's `name`, `id` or `autocomplete`.
pub(crate) fn names_secret_field(identifier: &str) -> bool {
    is_secret_name(identifier)
        || ["cc-number", "cc-csc", "one-time-code"].iter().any(|token| identifier.contains(token))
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
