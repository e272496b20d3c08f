//! Describes the action of one step, such as a click on a certain button. The description grows as input and events
//! arrive.
//!
//! An [`Intent`] is built from a client's gestures ([`gestures`]) and the page's events ([`events`]). It yields the
//! step's label ([`label`]) and what a rerun needs to repeat the step ([`input`]).

mod events;
mod gestures;
mod input;
mod label;
#[cfg(test)]
mod tests;

use super::dom_event::{DomEvent, Element};
use super::gesture::Point;
use crate::model::run::{CheckResult, Pasted, RecordedAction, StepAction};

/// A step stops keeping typed text once it has this much.
const MAX_TYPED_BYTES: usize = 8192;

#[derive(Clone, Debug)]
pub(crate) struct Intent {
    pub(crate) notes: Notes,
    kind: Kind,
    /// The event that shows which element the step acts on.
    subject: Option<Box<DomEvent>>,
    /// Whether the client acted by running a script, and not by sending input.
    is_scripted: bool,
    /// Whether some of the input may have gone into a field for secrets.
    is_secret: bool,
    /// What the step's key pasted.
    pasted: Option<Pasted>,
}

/// What a step that only looks at the page has found.
#[derive(Clone, Debug, Default)]
pub(crate) struct Notes {
    /// A diagnostic tool's answer, as plain text.
    pub(crate) answer: Option<String>,
    pub(crate) check: Option<Box<CheckResult>>,
}

#[derive(Clone, Debug)]
enum Kind {
    Hover,
    Click {
        button: String,
        count: u64,
        /// Where the button went down, for as long as it is down.
        down_at: Option<Point>,
    },
    Drag(Drag),
    /// The page scrolls, by the wheel or else by a script.
    Scroll(Option<Wheel>),
    Type {
        text: String,
        /// Whether the key that typed last is still down, in which case a `char` event only repeats its text.
        is_key_down: bool,
    },
    Press {
        key: String,
        times: u32,
    },
    /// These options of a `select` are chosen.
    Select(Vec<String>),
    /// The files at these paths are uploaded.
    Upload(Vec<String>),
    /// A step whose label is known from its start.
    Plain {
        action: StepAction,
        label: String,
        act: Option<RecordedAction>,
    },
}

#[derive(Clone, Debug, Default)]
struct Drag {
    is_button_down: bool,
    /// The event at the element on which the drag ended.
    dropped_on: Option<Box<DomEvent>>,
    from: Point,
    to: Point,
}

/// Where the wheel was last turned, and how far it was turned in all.
#[derive(Clone, Copy, Debug)]
struct Wheel {
    at: Point,
    delta: Point,
}

impl Intent {
    /// A step with a fixed label.
    pub(crate) fn plain(action: StepAction, label: impl Into<String>) -> Self {
        Self::new(Kind::Plain {
            action,
            label: label.into(),
            act: None,
        })
    }

    /// A step that accepts or dismisses a dialog. `dialog` is a description such as `confirm "Delete it?"`, and `text`
    /// is a prompt's answer.
    pub(crate) fn dialog(dialog: &str, accept: bool, text: Option<String>) -> Self {
        let verb = if accept { "accept" } else { "dismiss" };
        Self::new(Kind::Plain {
            action: StepAction::Dialog,
            label: format!("{verb} {dialog}"),
            act: Some(RecordedAction::Dialog { accept, text }),
        })
    }

    /// A step in which a client's script changes the page.
    pub(super) fn script() -> Self {
        Self::plain(StepAction::Evaluate, "run a script")
    }

    /// A step in which a script scrolls.
    pub(super) fn scroll() -> Self {
        Self::new(Kind::Scroll(None))
    }

    pub(crate) fn with_notes(self, notes: Notes) -> Self {
        Self { notes, ..self }
    }

    pub(crate) fn action(&self) -> StepAction {
        match &self.kind {
            Kind::Hover => StepAction::Hover,
            Kind::Click { .. } => StepAction::Click,
            Kind::Drag(_) => StepAction::Drag,
            Kind::Scroll(_) => StepAction::Scroll,
            Kind::Type { .. } if self.is_shortcut() => StepAction::Press,
            Kind::Type { .. } => StepAction::Type,
            Kind::Press { .. } => StepAction::Press,
            Kind::Select(_) => StepAction::Select,
            Kind::Upload(_) => StepAction::Upload,
            Kind::Plain { action, .. } => *action,
        }
    }

    /// Whether the step acts on the page, so that the requests and errors which follow are attributed to it.
    pub(crate) fn is_action(&self) -> bool {
        !matches!(
            self.action(),
            StepAction::Change | StepAction::Mark | StepAction::Inspect | StepAction::Check
        )
    }

    pub(super) fn accepts_dialog(&self) -> bool {
        matches!(
            self.kind,
            Kind::Plain {
                act: Some(RecordedAction::Dialog { accept: true, .. }),
                ..
            }
        )
    }

    pub(super) fn is_button_down(&self) -> bool {
        match &self.kind {
            Kind::Click { down_at, .. } => down_at.is_some(),
            Kind::Drag(drag) => drag.is_button_down,
            _ => false,
        }
    }

    /// Whether more gestures of the same step are likely to follow.
    pub(super) fn is_burst(&self) -> bool {
        match &self.kind {
            Kind::Hover | Kind::Scroll(_) | Kind::Type { .. } => true,
            Kind::Press { key, .. } => key != "Enter",
            _ => self.is_button_down(),
        }
    }

    fn new(kind: Kind) -> Self {
        Self {
            kind,
            notes: Notes::default(),
            pasted: None,
            subject: None,
            is_scripted: false,
            is_secret: false,
        }
    }

    /// The element that the step acts on, if the observer could describe it.
    fn element(&self) -> Option<&Element> {
        let element = &self.subject.as_ref()?.element;
        if element.role.is_empty() { None } else { Some(element) }
    }

    /// Whether the step's keys went to something other than a field, and so are treated as keyboard shortcuts.
    fn is_shortcut(&self) -> bool {
        !self.is_secret && self.element().is_some_and(|element| !element.is_field)
    }

    /// Whether the step's text must not be recorded. If no DOM event showed where the text went, it may have gone into
    /// a password field.
    fn hides_text(&self) -> bool {
        self.is_secret || self.subject.is_none()
    }
}

impl Kind {
    /// A whole click that came as one gesture or one event.
    fn single_click() -> Self {
        Self::Click {
            button: "left".into(),
            count: 1,
            down_at: None,
        }
    }
}
