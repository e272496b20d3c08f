//! Gestures and the page's events in, one step's meaning out. No I/O and no clock.

#[cfg(test)]
mod tests;

use std::path::Path;

use super::dom_event::{DomEvent, Element};
use super::gesture::{Gesture, Navigation, Point};
use crate::locator::{self, Draft};
use crate::run::{Act, Device, Input, MARKER, Selection};

/// A pressed pointer that moves further than this is dragging.
const DRAG_PIXELS: f64 = 4.0;
const MAX_TYPED_BYTES: usize = 8192;

#[derive(Clone, Debug)]
pub(crate) struct Intent {
    /// A diagnostic tool's, for a step that notes it.
    pub(crate) answer: Option<String>,
    kind: Kind,
    /// The first event at its element.
    seen: Option<Box<DomEvent>>,
    is_scripted: bool,
    /// Whether some of the keys may have gone where secrets go.
    is_secret: bool,
}

#[derive(Clone, Debug)]
enum Kind {
    Hover,
    Click {
        button: String,
        count: u64,
        down_at: Option<Point>,
    },
    Drag {
        is_down: bool,
        /// The event that ended it.
        onto: Option<Box<DomEvent>>,
        /// Where the pointer began, and where it is.
        span: [Point; 2],
    },
    /// With where the wheel was turned and how far, if it was.
    Scroll(Option<[Point; 2]>),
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
        act: Option<Act>,
    },
}

impl Intent {
    pub(crate) fn plain(action: &'static str, label: impl Into<String>) -> Self {
        Self::of(Kind::Plain { action, label: label.into(), act: None })
    }

    /// `dialog` is such as `confirm "Delete it?"`, and `text` is a prompt's answer.
    pub(crate) fn dialog(dialog: &str, accept: bool, text: Option<String>) -> Self {
        let label = format!("{} {dialog}", if accept { "accept" } else { "dismiss" });
        Self::of(Kind::Plain { action: "dialog", label, act: Some(Act::Dialog { accept, text }) })
    }

    pub(crate) fn answering(self, answer: Option<String>) -> Self {
        Self { answer, ..self }
    }

    pub(super) fn scroll() -> Self {
        Self::of(Kind::Scroll(None))
    }

    /// `None` for a gesture that can only go on with a step.
    pub(super) fn begun_by(gesture: &Gesture) -> Option<Self> {
        Some(Self::of(match gesture.clone() {
            Gesture::Prepare { .. } | Gesture::Up | Gesture::KeyUp => return None,
            Gesture::Navigate(navigation) => {
                let (label, act) = match navigation {
                    Navigation::To(url) => (format!("navigate to {url}"), Act::Navigate { url }),
                    Navigation::Reload => ("reload".into(), Act::Reload),
                    Navigation::History(by) => ("go back or forward".into(), Act::History { by }),
                };
                Kind::Plain { action: "navigate", label, act: Some(act) }
            }
            Gesture::Resize { width, height } => {
                return Some(Self::plain("resize", format!("resize to {width}×{height}")));
            }
            Gesture::ShowTab => return Some(Self::plain("tab", "switch to this tab")),
            Gesture::Named { action, label } => return Some(Self::plain(action, label)),
            Gesture::Move(_) => Kind::Hover,
            Gesture::Down { button, count, at } => Kind::Click { button, count, down_at: Some(at) },
            Gesture::Tap => Kind::Click { button: "left".into(), count: 1, down_at: None },
            Gesture::Drag => Kind::Drag { is_down: false, onto: None, span: Default::default() },
            Gesture::Wheel { at, delta } => Kind::Scroll(Some([at, delta])),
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
        (intent.seen, intent.is_scripted) = (Some(seen.clone().into()), true);
        Some(intent)
    }

    /// This step with the gesture added, or `None` if the gesture is no part of it.
    pub(super) fn continued_by(&self, gesture: &Gesture) -> Option<Self> {
        let kind = match (self.kind.clone(), gesture) {
            (Kind::Hover, Gesture::Down { .. } | Gesture::Wheel { .. }) => return Self::begun_by(gesture),
            (Kind::Click { button, count, .. }, Gesture::Up) => Kind::Click { button, count, down_at: None },
            (Kind::Click { button, .. }, Gesture::Down { count: count @ 2.., at, .. }) => {
                Kind::Click { button, count: *count, down_at: Some(*at) }
            }
            (Kind::Click { down_at: Some(from), .. }, Gesture::Move(to))
                if (to.0 - from.0).hypot(to.1 - from.1) > DRAG_PIXELS =>
            {
                Kind::Drag { is_down: true, onto: None, span: [from, *to] }
            }
            (Kind::Click { down_at: Some(at), .. }, Gesture::Drag) => {
                Kind::Drag { is_down: true, onto: None, span: [at; 2] }
            }
            (Kind::Drag { is_down: true, onto, span }, Gesture::Move(to)) => {
                Kind::Drag { is_down: true, onto, span: [span[0], *to] }
            }
            (Kind::Drag { onto, span, .. }, Gesture::Up) => Kind::Drag { is_down: false, onto, span },
            (Kind::Scroll(turned), Gesture::Wheel { at, delta }) => {
                Kind::Scroll(turned.map(|[_, so_far]| [*at, (so_far.0 + delta.0, so_far.1 + delta.1)]))
            }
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
            | (kind @ Kind::Drag { .. }, Gesture::Drag)
            | (kind, Gesture::Up | Gesture::KeyUp) => kind,
            (kind, Gesture::Move(_) | Gesture::Prepare { .. }) if self.is_midway() => kind,
            _ => return None,
        };
        let mut next = Self { kind, ..self.clone() };
        // Some clients empty a field by script, and then type.
        if let (true, Gesture::Text(_), Some(seen)) = (self.is_scripted, gesture, &mut next.seen) {
            (seen.selection, next.is_scripted) = (Selection::All, false);
        }
        Some(next)
    }

    /// Takes in an event of the page. Returns whether its element is now the step's.
    pub(super) fn see(&mut self, seen: &DomEvent) -> bool {
        let (event, element) = (seen.kind.as_str(), &seen.element);
        let is_first = self.seen.is_none();
        let is_subject = match &mut self.kind {
            Kind::Hover => event == "pointerover",
            Kind::Click { .. } => is_first && event == "pointerdown",
            Kind::Drag { onto, .. } => {
                if matches!(event, "pointerup" | "drop") {
                    *onto = Some(seen.clone().into());
                }
                is_first && event == "pointerdown"
            }
            Kind::Type { .. } | Kind::Press { .. } if matches!(event, "keydown" | "beforeinput" | "input") => {
                // Text that goes into what is no field has gone into a closed shadow root.
                self.is_secret |= element.holds_secret() || (event != "keydown" && !element.is_field);
                is_first
            }
            Kind::Upload(_) => event == "upload",
            Kind::Scroll(_) | Kind::Plain { .. } => {
                let is_its_end = matches!((self.action(), event), ("scroll", "scrollend") | ("focus", "focusin"));
                self.seen = is_its_end.then(|| seen.clone().into()).or(self.seen.take());
                false
            }
            _ => false,
        };
        if is_subject {
            self.seen = Some(seen.clone().into());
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
        self.is_midway() || is_repeatable || matches!(self.kind, Kind::Hover | Kind::Scroll(_) | Kind::Type { .. })
    }

    pub(crate) fn action(&self) -> &'static str {
        match &self.kind {
            Kind::Hover => "hover",
            Kind::Click { .. } => "click",
            Kind::Drag { .. } => "drag",
            Kind::Scroll(_) => "scroll",
            Kind::Type { .. } if self.is_shortcut() => "press",
            Kind::Type { .. } => "type",
            Kind::Press { .. } => "press",
            Kind::Select(_) => "select",
            Kind::Upload(_) => "upload",
            Kind::Plain { action, .. } => action,
        }
    }

    pub(crate) fn label(&self) -> String {
        let subject = self.element().map_or("the page".into(), Element::phrase);
        let field = self.element().filter(|element| element.role != "page").map(Element::place);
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
            Kind::Drag { onto: Some(onto), .. } if onto.element.phrase() != subject => {
                format!("drag {subject} to {}", onto.element.phrase())
            }
            Kind::Drag { .. } => format!("drag {subject}"),
            Kind::Scroll(_) => "scroll".into(),
            Kind::Type { .. } if self.is_secret || self.seen.is_none() => {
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
            Kind::Upload(paths) => {
                let names = paths.iter().filter_map(|path| Some(Path::new(path).file_name()?.to_string_lossy().into()));
                format!("upload {}{}", quoted(&Vec::from_iter(names)), place("to"))
            }
            Kind::Plain { label, .. } => label.clone(),
        }
    }

    /// Words for the step's files. A name cannot be redacted later, so nothing typed goes into it.
    pub(crate) fn file_words(&self) -> String {
        let name = match (&self.kind, self.element()) {
            (Kind::Plain { action: "mark", label, .. }, _) => label,
            (_, Some(element)) => &element.name,
            _ => "",
        };
        format!("{} {name}", self.action())
    }

    /// The frame that its element is in, and that of the one that it was dropped on.
    pub(crate) fn frames(&self) -> [Option<&str>; 2] {
        let onto = if let Kind::Drag { onto, .. } = &self.kind { onto.as_deref() } else { None };
        [self.seen.as_deref(), onto]
            .map(|event| event.filter(|event| event.draft.is_some()).map(|event| event.frame.as_str()))
    }

    /// What it takes to do this again, but for the frames.
    pub(crate) fn input(&self) -> Option<Input> {
        let locator = |event: &DomEvent| Some(locator::name(Draft::clone(event.draft.as_ref()?)));
        let seen = self.seen.clone().unwrap_or_default();
        let by = |usual| if self.is_scripted { Device::Script } else { usual };
        let unless_secret =
            |text: &String| if self.is_secret || self.seen.is_none() { MARKER.into() } else { text.clone() };
        let act = match &self.kind {
            Kind::Hover => Act::Hover,
            Kind::Click { button, count, .. } => {
                let by = by(if seen.is_touch { Device::Touch } else { Device::Mouse });
                Act::Click {
                    button: button.clone(),
                    count: (*count).clamp(1, 3) as u8,
                    modifiers: seen.modifiers.clone(),
                    by,
                }
            }
            Kind::Drag { onto, span: [from, to], .. } => Act::Drag {
                onto: onto.as_deref().and_then(locator).map(Box::new),
                offset: [to.0 - from.0, to.1 - from.1],
            },
            Kind::Scroll(Some([at, delta])) => {
                return Some(Input { act: Act::Wheel { at: (*at).into(), delta: (*delta).into() }, element: None });
            }
            Kind::Scroll(None) | Kind::Plain { action: "scroll", .. } => Act::Scroll,
            Kind::Plain { action: "focus", .. } => Act::Focus,
            Kind::Type { text, .. } if text.len() >= MAX_TYPED_BYTES && seen.kind == "keydown" => return None,
            Kind::Type { text, .. } => {
                let by = by(if seen.kind == "keydown" { Device::Keys } else { Device::Insertion });
                Act::Type { text: unless_secret(text), by, selection: seen.selection }
            }
            Kind::Press { key, times } => Act::Press { key: key.clone(), times: *times, selection: seen.selection },
            Kind::Select(options) => Act::Select { options: options.iter().map(unless_secret).collect() },
            Kind::Upload(files) => Act::Upload { files: files.clone() },
            Kind::Plain { act, .. } => act.clone()?,
        };
        Some(Input { act, element: locator(&seen) })
    }

    fn of(kind: Kind) -> Self {
        Self { kind, answer: None, seen: None, is_scripted: false, is_secret: false }
    }

    fn element(&self) -> Option<&Element> {
        self.seen.as_ref().filter(|seen| !seen.element.role.is_empty()).map(|seen| &seen.element)
    }

    fn is_shortcut(&self) -> bool {
        !self.is_secret && self.element().is_some_and(|element| !element.is_field)
    }
}
