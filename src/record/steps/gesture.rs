//! Gestures are a client's low-level inputs, one for each CDP command. Several may form one recorded step, as a press
//! and a release form a click.

use crate::model::run::{RecordedAction, StepAction};

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Gesture {
    /// The client focuses, scrolls or runs a script. That usually leads up to an action, but it is an action itself if
    /// the page's events show one.
    Prepare {
        is_scroll: bool,
    },
    Navigate(Navigation),
    /// The pointer moves to this place.
    Move(Point),
    /// A mouse button or a finger goes down. `count` is 2 for the second press of a double click.
    Down {
        button: String,
        count: u64,
        at: Point,
    },
    /// The button or the finger is lifted.
    Up,
    /// A whole tap, in one command.
    Tap,
    /// An event of HTML drag and drop, other than the drop, at this place.
    Drag(Point),
    Wheel {
        at: Point,
        delta: Point,
    },
    /// A key that types nothing goes down, such as `Enter` or `Control+A`.
    Key(String),
    /// Text is typed or inserted.
    Text(String),
    /// A `char` event. It may just repeat the text of the preceding key-down event.
    Character(String),
    KeyUp,
    /// The files at these paths are put into a file input.
    Upload(Vec<String>),
    Resize {
        width: u64,
        height: u64,
    },
    /// The tab is brought to the front.
    ShowTab,
    /// An action that the built-in client has declared, with its label.
    Named {
        action: StepAction,
        label: String,
        /// What a rerun needs to repeat it, if its commands do not say.
        act: Option<RecordedAction>,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Navigation {
    To(String),
    Reload,
    /// Goes forward by this many entries of the history, or back if the number is negative.
    History(i64),
}

/// A place in the viewport, or a distance along both axes, in CSS pixels.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Point {
    pub(crate) x: f64,
    pub(crate) y: f64,
}

impl Gesture {
    pub(crate) fn navigate(url: &str) -> Self {
        Self::Navigate(Navigation::To(url.into()))
    }
}

impl Point {
    pub(super) fn distance_to(self, other: Self) -> f64 {
        (other.x - self.x).hypot(other.y - self.y)
    }
}
