//! The smallest things that a client does. Several may make one step.

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Gesture {
    /// Focus, scrolling or a script: what comes before an action, or is one if the page's events say so.
    Prepare {
        is_scroll: bool,
    },
    Navigate(Navigation),
    Move(Point),
    Down {
        button: String,
        count: u64,
        at: Point,
    },
    Up,
    Tap,
    Drag,
    Wheel {
        at: Point,
        delta: Point,
    },
    /// A key that types nothing, such as `Enter` or `Control+A`.
    Key(String),
    Text(String),
    /// Text that may only repeat the key that is down.
    Character(String),
    KeyUp,
    /// By their paths.
    Upload(Vec<String>),
    Resize {
        width: u64,
        height: u64,
    },
    ShowTab,
    /// Announced by a client in this process.
    Named {
        action: &'static str,
        label: String,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Navigation {
    To(String),
    Reload,
    /// By this many entries.
    History(i64),
}

pub(super) type Point = (f64, f64);

impl Gesture {
    pub(crate) fn navigate(url: &str) -> Self {
        Self::Navigate(Navigation::To(url.into()))
    }
}
