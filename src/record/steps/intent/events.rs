//! Uses the page's DOM events to work out which element a step acts on, and what a client's script did.

use super::{Intent, Kind};
use crate::model::run::{Pasted, StepAction};
use crate::record::steps::dom_event::DomEvent;

impl Intent {
    /// The step of a client's script, if this event shows that the script acted.
    pub(crate) fn scripted(event: &DomEvent) -> Option<Self> {
        let kind = match event.kind.as_str() {
            "mutation" => return Some(Self::script()),
            "click" => Kind::single_click(),
            "select" => Kind::Select(event.values.clone()),
            "upload" => Kind::Upload(event.values.clone()),
            "input" => Kind::Type {
                text: event.values.concat(),
                is_key_down: false,
            },
            _ => return None,
        };
        Some(Self {
            subject: Some(Box::new(event.clone())),
            is_scripted: true,
            is_secret: event.element.has_secret(),
            ..Self::new(kind)
        })
    }

    /// Handles a DOM event that fired during the step. Returns whether the event's element has become the step's
    /// subject, which its label names and its screenshot highlights.
    pub(crate) fn observe(&mut self, event: &DomEvent) -> bool {
        let name = event.kind.as_str();
        let has_no_subject = self.subject.is_none();
        if name == "paste" {
            // A secret that is pasted is not recorded, as one that is typed is not.
            let is_incomplete = event.element.has_secret();
            let withheld = Pasted {
                is_incomplete,
                ..Pasted::default()
            };
            self.pasted = if is_incomplete {
                Some(withheld)
            } else {
                event.pasted.clone()
            };
        }
        let is_subject = match &mut self.kind {
            Kind::Hover => name == "pointerover",
            Kind::Click { .. } => has_no_subject && name == "pointerdown",
            Kind::Drag(drag) => {
                if matches!(name, "pointerup" | "drop") {
                    drag.dropped_on = Some(Box::new(event.clone()));
                }
                has_no_subject && name == "pointerdown"
            }
            Kind::Type { .. } | Kind::Press { .. } if matches!(name, "keydown" | "beforeinput" | "input") => {
                // Text that seems to go into something other than a field has gone into a closed shadow root.
                let is_hidden_field = name != "keydown" && !event.element.is_field;
                self.is_secret |= event.element.has_secret() || is_hidden_field;
                has_no_subject
            }
            Kind::Upload(_) => name == "upload",
            Kind::Scroll(_) | Kind::Plain { .. } => {
                // A rerun needs the element that these steps end on, but their labels do not name it.
                if self.is_completed_by(name) {
                    self.subject = Some(Box::new(event.clone()));
                }
                false
            }
            Kind::Type { .. } | Kind::Press { .. } | Kind::Select(_) => false,
        };
        if is_subject {
            self.subject = Some(Box::new(event.clone()));
        }
        is_subject
    }

    /// Whether this event identifies the element of a scroll or a focus step.
    fn is_completed_by(&self, event_name: &str) -> bool {
        match self.action() {
            StepAction::Scroll => event_name == "scrollend",
            StepAction::Focus => event_name == "focusin",
            _ => false,
        }
    }
}
