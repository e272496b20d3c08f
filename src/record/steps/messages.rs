//! What goes into the step machine, and what comes out.

use std::time::Duration;

use super::dom_event::DomEvent;
use super::gesture::Gesture;
use super::intent::Intent;
use crate::run::Rect;

/// Since the tab opened.
pub(super) type Time = Duration;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct CommandId(pub(crate) u64);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct CaptureId(pub(super) u64);

pub(crate) enum Input {
    /// Every command is released in the end, unless it is [`Input::Answered`] first.
    Command(CommandId, Command),
    /// The browser has answered the command, or its client has given up on it.
    Answered(CommandId),
    /// A client has begun a script that seems only to look.
    Script,
    DomEvent(DomEvent),
    /// The page has changed since its last capture, and is now at this version.
    Changed(u64),
    /// Another page has opened this tab.
    Opened,
    /// Whether the tab awaits the answer to a navigation. Until that comes it cannot be captured.
    Leaving(bool),
    /// The command is aimed at the element that the pointer is on.
    Aimed(CommandId),
    DialogOpened,
    DialogClosed(Box<Intent>),
    Closed,
    /// The browser has given a capture of the page at this version, and the page may change again.
    Taken(CaptureId, u64),
    /// A capture is decoded. Equal pages give equal fingerprints, and a capture that failed gives none.
    Decoded(CaptureId, Option<String>),
    /// The answer to [`Output::AskScrolled`].
    Scrolled(CommandId, bool),
    /// The answer to [`Output::MoveClock`].
    ClockMoved(CommandId),
    /// The time that `Machine::next_tick` asked for has come.
    Tick,
}

/// What a client may have to wait for.
pub(crate) enum Command {
    Act(Gesture),
    /// The client's own, which changes the page's size and style while it lasts.
    Screenshot,
    /// Ends the open step, and records what has changed since the last one.
    Finish,
    /// As `Finish`, for a client that closes this tab alone.
    Close,
    /// Settles and captures the page, as a step that changes nothing.
    Note(Intent),
}

pub(crate) enum Output {
    /// The command waits.
    Hold(CommandId),
    /// The command may go to the browser.
    Release(CommandId),
    Capture(CaptureId, Moment),
    /// The page has at most this much longer to settle.
    Hurry(CaptureId, Duration),
    /// The client could be held no longer, so its next action may show in the capture.
    Overtake(CaptureId),
    /// No later output names this capture.
    Discard(CaptureId),
    /// Begins a step, with the page before it. The one before has ended.
    Begin(Intent, CaptureId),
    /// More is known of what the open step does.
    Relabel(Intent),
    /// The open step's element is at this place in this frame.
    Locate(String, Option<Rect>),
    /// Ends the open step, with the page after it.
    End(Intent, CaptureId),
    /// Has anything scrolled since the last capture?
    AskScrolled(CommandId),
    /// Moves the frozen clock on, for the action that is about to come.
    MoveClock {
        command: CommandId,
        is_navigation: bool,
    },
}

/// What a capture is to show.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Moment {
    Now,
    /// The page once it has settled, and no sooner than this unless it is hurried.
    Settled(Duration),
    /// The page once it has settled, longer animations and all.
    AtRest,
    /// The opener, as it was before it opened this tab.
    BeforeOpening,
    /// What is left in view when this tab has closed: its opener, if it has one.
    AfterClosing,
}
