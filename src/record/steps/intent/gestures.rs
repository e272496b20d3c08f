//! Groups a client's gestures (low-level inputs, such as a button going down) into steps: which gesture begins a step,
//! and which continues the open one.

use super::{Drag, Intent, Kind, MAX_TYPED_BYTES, Wheel};
use crate::model::run::{RecordedAction, Selection, StepAction};
use crate::record::steps::gesture::{Gesture, Navigation, Point};

/// A pressed pointer that moves further than this is dragging.
const DRAG_PIXELS: f64 = 4.0;

impl Intent {
    /// The step that a gesture begins. Returns `None` for a gesture that can only prepare or continue a step.
    pub(crate) fn begun_by(gesture: &Gesture) -> Option<Self> {
        let intent = match gesture.clone() {
            Gesture::Prepare { .. } | Gesture::Up | Gesture::KeyUp => return None,
            Gesture::Navigate(navigation) => Self::navigation(navigation),
            Gesture::Resize { width, height } => Self::plain(StepAction::Resize, format!("resize to {width}×{height}")),
            Gesture::ShowTab => Self::plain(StepAction::Tab, "switch to this tab"),
            Gesture::Named { action, label, act } => Self::new(Kind::Plain { action, label, act }),
            Gesture::Move(_) => Self::new(Kind::Hover),
            Gesture::Down { button, count, at } => Self::new(Kind::Click {
                button,
                count,
                down_at: Some(at),
            }),
            Gesture::Tap => Self::new(Kind::single_click()),
            Gesture::Drag(at) => Self::new(Kind::Drag(Drag {
                from: at,
                to: at,
                ..Drag::default()
            })),
            Gesture::Wheel { at, delta } => Self::new(Kind::Scroll(Some(Wheel { at, delta }))),
            Gesture::Key(key) => Self::new(Kind::Press { key, times: 1 }),
            Gesture::Text(text) => Self::new(Kind::Type {
                text,
                is_key_down: true,
            }),
            Gesture::Character(text) => Self::new(Kind::Type {
                text,
                is_key_down: false,
            }),
            Gesture::Upload(paths) => Self::new(Kind::Upload(paths)),
        };
        Some(intent)
    }

    /// This step with the gesture added, or `None` if the gesture is not part of it.
    pub(crate) fn continued_by(&self, gesture: &Gesture) -> Option<Self> {
        // A pointer move that is followed by a click or a scroll is part of that action, not a separate hover.
        if matches!(self.kind, Kind::Hover) && matches!(gesture, Gesture::Down { .. } | Gesture::Wheel { .. }) {
            return Self::begun_by(gesture);
        }
        let mut next = self.clone();
        if !next.kind.absorb(gesture) && !self.is_unaffected_by(gesture) {
            return None;
        }
        // Some clients empty a field by script and then type, which is the same as typing over all of its text.
        if self.is_scripted
            && matches!(gesture, Gesture::Text(_))
            && let Some(subject) = &mut next.subject
        {
            subject.selection = Selection::All;
            next.is_scripted = false;
        }
        Some(next)
    }

    /// Whether the gesture belongs to this step without adding anything to it.
    fn is_unaffected_by(&self, gesture: &Gesture) -> bool {
        match gesture {
            Gesture::Up | Gesture::KeyUp => true,
            Gesture::Move(_) => matches!(self.kind, Kind::Hover) || self.is_button_down(),
            Gesture::Prepare { .. } => self.is_button_down(),
            _ => false,
        }
    }

    fn navigation(navigation: Navigation) -> Self {
        let (label, act) = match navigation {
            Navigation::To(url) => (format!("navigate to {url}"), RecordedAction::Navigate { url }),
            Navigation::Reload => ("reload".into(), RecordedAction::Reload),
            Navigation::History(by) => ("go back or forward".into(), RecordedAction::History { by }),
        };
        Self::new(Kind::Plain {
            action: StepAction::Navigate,
            label,
            act: Some(act),
        })
    }
}

impl Kind {
    /// Adds a gesture that changes what the step does. Returns false, and changes nothing, for any other gesture.
    fn absorb(&mut self, gesture: &Gesture) -> bool {
        match (&mut *self, gesture) {
            (Self::Click { down_at, .. }, Gesture::Up) => *down_at = None,
            (
                Self::Click { count, down_at, .. },
                Gesture::Down {
                    count: presses @ 2..,
                    at,
                    ..
                },
            ) => {
                *count = *presses;
                *down_at = Some(*at);
            }
            (
                Self::Click {
                    down_at: Some(from), ..
                },
                Gesture::Move(to),
            ) if from.distance_to(*to) > DRAG_PIXELS => {
                *self = Self::dragging(*from, *to);
            }
            (
                Self::Click {
                    down_at: Some(from), ..
                },
                Gesture::Drag(to),
            ) => *self = Self::dragging(*from, *to),

            (Self::Drag(drag), Gesture::Move(to)) if drag.is_button_down => drag.to = *to,
            (Self::Drag(drag), Gesture::Drag(to)) => drag.to = *to,
            (Self::Drag(drag), Gesture::Up) => drag.is_button_down = false,

            (Self::Scroll(wheel), Gesture::Wheel { at, delta }) => {
                if let Some(wheel) = wheel {
                    wheel.at = *at;
                    wheel.delta.x += delta.x;
                    wheel.delta.y += delta.y;
                }
            }

            // The key that is down has typed this character already.
            (Self::Type { is_key_down, .. }, Gesture::Character(_)) if *is_key_down => *is_key_down = false,
            (Self::Type { is_key_down, .. }, Gesture::KeyUp) => *is_key_down = false,
            (Self::Type { text, is_key_down }, Gesture::Text(more) | Gesture::Character(more)) => {
                if text.len() < MAX_TYPED_BYTES {
                    text.push_str(more);
                }
                *is_key_down = matches!(gesture, Gesture::Text(_));
            }
            (Self::Type { text, is_key_down }, Gesture::Key(key)) if key == "Backspace" && text.chars().count() > 1 => {
                text.pop();
                *is_key_down = false;
            }

            // Each Enter may submit something, so each is a step of its own.
            (Self::Press { key, times }, Gesture::Key(again)) if key == again && key != "Enter" => {
                *times = times.saturating_add(1);
            }
            _ => return false,
        }
        true
    }

    fn dragging(from: Point, to: Point) -> Self {
        Self::Drag(Drag {
            is_button_down: true,
            dropped_on: None,
            from,
            to,
        })
    }
}
