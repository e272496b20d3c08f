//! Describes a step as the [`Input`] from which a rerun can repeat it.

use super::{Drag, Intent, Kind, MAX_TYPED_BYTES};
use crate::model::locator::{self, Draft};
use crate::model::run::{Device, Input, Locator, MARKER, RecordedAction, StepAction};
use crate::record::steps::dom_event::DomEvent;

impl Intent {
    /// Returns `None` for a step that cannot be repeated. The locators' `frames` are left empty, since filling them in
    /// requires calls to the browser.
    pub(crate) fn input(&self) -> Option<Input> {
        let subject = self.subject.clone().unwrap_or_default();
        let act = self.act(&subject)?;
        // A wheel event is repeated at its coordinates, so it needs no locator.
        let element = match act {
            RecordedAction::Wheel { .. } => None,
            _ => locator_of(&subject),
        };
        Some(Input { act, element })
    }

    /// The frame of the step's element, if that element has a locator.
    pub(crate) fn element_frame(&self) -> Option<&str> {
        frame_of(self.subject.as_deref()?)
    }

    /// The frame of the element on which a drag ended, if that element has a locator.
    pub(crate) fn drop_frame(&self) -> Option<&str> {
        match &self.kind {
            Kind::Drag(drag) => frame_of(drag.dropped_on.as_deref()?),
            _ => None,
        }
    }

    fn act(&self, subject: &DomEvent) -> Option<RecordedAction> {
        let act = match &self.kind {
            Kind::Hover => RecordedAction::Hover,
            Kind::Click { button, count, .. } => {
                let pointer = if subject.is_touch { Device::Touch } else { Device::Mouse };
                RecordedAction::Click {
                    button: button.clone(),
                    count: (*count).clamp(1, 3) as u8,
                    modifiers: subject.modifiers.clone(),
                    by: self.script_or(pointer),
                }
            }
            Kind::Drag(Drag {
                dropped_on, from, to, ..
            }) => RecordedAction::Drag {
                onto: dropped_on.as_deref().and_then(|target| drop_target(subject, target)),
                offset: [to.x - from.x, to.y - from.y],
            },
            Kind::Scroll(Some(wheel)) => RecordedAction::Wheel {
                at: [wheel.at.x, wheel.at.y],
                delta: [wheel.delta.x, wheel.delta.y],
            },
            Kind::Scroll(None) => RecordedAction::Scroll,
            Kind::Type { text, .. } => {
                let is_by_keys = subject.kind == "keydown";
                // Keys past the limit were not kept, so the text may be incomplete.
                if is_by_keys && text.len() >= MAX_TYPED_BYTES {
                    return None;
                }
                let device = if is_by_keys { Device::Keys } else { Device::Insertion };
                RecordedAction::Type {
                    text: self.recordable(text),
                    by: self.script_or(device),
                    selection: subject.selection,
                }
            }
            Kind::Press { key, times } => RecordedAction::Press {
                key: key.clone(),
                times: *times,
                pasted: self.pasted.clone(),
                selection: subject.selection,
            },
            Kind::Select(options) => RecordedAction::Select {
                options: options.iter().map(|option| self.recordable(option)).collect(),
            },
            Kind::Upload(files) => RecordedAction::Upload { files: files.clone() },
            Kind::Plain { action, act, .. } => match action {
                StepAction::Scroll => RecordedAction::Scroll,
                StepAction::Focus => RecordedAction::Focus,
                _ => act.clone()?,
            },
        };
        Some(act)
    }

    fn script_or(&self, device: Device) -> Device {
        if self.is_scripted { Device::Script } else { device }
    }

    /// The text, or the redaction marker if it may be a secret.
    fn recordable(&self, text: &str) -> String {
        if self.hides_text() { MARKER.into() } else { text.into() }
    }
}

fn locator_of(event: &DomEvent) -> Option<Locator> {
    let draft = event.draft.as_ref()?;
    Some(locator::name(Draft::clone(draft)))
}

fn frame_of(event: &DomEvent) -> Option<&str> {
    event.draft.is_some().then_some(event.frame.as_str())
}

/// A sortable list moves the dragged element while it is dragged. If the target is that element, or holds it already,
/// it is described as it never was before the drag. The drag is then known only by its distance.
fn drop_target(dragged: &DomEvent, target: &DomEvent) -> Option<Box<Locator>> {
    let [dragged, target] = [locator_of(dragged)?, locator_of(target)?];
    let has_dragged = !dragged.look.name.is_empty() && target.look.name.contains(&dragged.look.name);
    (!has_dragged && target.ways != dragged.ways).then(|| target.into())
}
