//! The inputs and outputs of the state machine that divides a tab's activity into steps.

use std::time::Duration;

use super::dom_event::DomEvent;
use super::gesture::Gesture;
use super::intent::Intent;
use crate::model::run::Rect;
use crate::record::pacing::{Pace, Taken};

/// A moment, given as the time since the tab opened.
pub(super) type Time = Duration;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct CommandId(pub(crate) u64);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct CaptureId(pub(super) u64);

pub(crate) enum Input {
    /// A client has sent a command. Every command is released in the end, unless it is [`Input::Answered`] first.
    Command(CommandId, Box<Command>),
    /// The browser has answered the command, or its client has given up on it.
    Answered(CommandId),

    DomEvent(Box<DomEvent>),
    /// The page has changed since its last capture, and this is its new version (its change counter).
    Changed(u64),
    /// Another page has opened this tab.
    Opened,
    /// Says whether the tab awaits the response to a navigation. Until that comes, the tab cannot be captured.
    Navigating(bool),
    /// The command targets the element that is already under the pointer, so it is probably a repeated click.
    Aimed(CommandId),
    DialogOpened,
    /// The dialog has been answered, as this step describes.
    DialogClosed(Box<Intent>),
    /// The project's files are being edited, as this step describes.
    Edited(Box<Intent>),
    /// The tab has closed.
    Closed,
    /// The browser has delivered a capture, so later changes to the page cannot affect it.
    Taken(CaptureId, Taken),
    /// A capture is decoded. Identical pages have the same fingerprint, and a failed capture has none.
    Decoded(CaptureId, Option<String>),
    /// The answer to [`Output::AskScrolled`].
    Scrolled(CommandId, bool),
    /// The answer to [`Output::MoveClock`].
    ClockMoved(CommandId),
    /// The time that `Machine::next_tick` asked for has come.
    Tick,
}

/// A client's command that may have to wait for a capture.
pub(crate) enum Command {
    Act(Gesture),
    /// The client takes its own screenshot, which changes the page's size and style while it lasts.
    Screenshot,
    /// The client runs a script, which may change the page.
    Script,
    /// Ends the open step, or else records what has changed since the last one.
    Finish,
    /// Does the same as `Finish`, and then records that the client closes this tab.
    Close,
    /// Waits for the page to settle, and captures it as a step with no action, such as a mark.
    Note(Intent),
}

pub(crate) enum Output {
    /// The command has to wait.
    Delay(CommandId),
    /// The command may go to the browser.
    Release(CommandId),
    /// Starts a capture.
    Capture(CaptureId, Moment),
    /// The page has at most this much longer to settle for the capture.
    Hurry(CaptureId, Duration, Pace),
    /// The client is being released before the capture was taken, so the capture must fail.
    Abandon(CaptureId),
    /// The capture can be dropped, since no later output refers to it.
    Discard(CaptureId),
    /// Begins a step, with the capture of the page before it. The previous step has ended.
    Begin(Intent, CaptureId),
    /// Updates the open step's action and label.
    Relabel(Intent),
    /// The open step's element is in this frame, at this place in the frame's coordinates.
    Locate { frame: String, rect: Option<Rect> },
    /// The open step's page has reached the state in this capture.
    Reach(CaptureId),
    /// The states that the open step has reached were in the middle of its action.
    ForgetStates,
    /// Writes what the open step has so far, since its end may be a long time off.
    Save(Intent),
    /// Ends the open step, with the capture of the page's last state.
    End(Intent, CaptureId, Ending),
    /// Asks the page whether anything has scrolled since the last capture.
    AskScrolled(CommandId),
    /// Moves the frozen clock on, for the action that is about to come.
    MoveClock { command: CommandId, is_navigation: bool },
}

/// How a step ended.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Ending {
    Usual,
    /// The page was being replaced and could not be captured, so the step ends on an earlier capture.
    DuringNavigation,
    /// The tab closed by itself.
    TabClosed,
}

/// The state that a capture is to show.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Moment {
    Now,
    /// The page once it has settled, and no sooner than after this delay unless the capture is hurried.
    Settled(Duration),
    /// The page once it has settled and even its longer animations have ended.
    AtRest,
    /// The opener, as it was before it opened this tab.
    BeforeOpening,
    /// The opener, if there is one, which is what is left in view when this tab has closed.
    AfterClosing,
}
