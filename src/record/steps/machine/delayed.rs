//! A command that the step machine has delayed: what it waits for, and how long it may wait.

use std::time::Duration;

use crate::record::pacing::Pace;
use crate::record::steps::gesture::Gesture;
use crate::record::steps::messages::{CaptureId, Command, CommandId, Time};

/// Input waits only briefly for the page to settle. Clients put a timeout on it, and a test may mean to act on a page
/// that is still loading.
pub(super) const BEFORE_INPUT: Allowance = Allowance {
    settling: Duration::from_millis(400),
    pace: Pace::BeforeInput,
};
/// A script may be meant to read a state that lasts only a moment, so the page is captured as it is.
pub(super) const BEFORE_A_SCRIPT: Allowance = Allowance {
    settling: Duration::ZERO,
    pace: Pace::BeforeInput,
};
/// The page may be timing the gap between two clicks on one element.
pub(super) const BEFORE_ANOTHER_CLICK: Allowance = Allowance {
    settling: Duration::from_millis(100),
    pace: Pace::BeforeInput,
};
/// A navigation waits longer. The page can never be captured afterwards, and clients allow it far more time.
const BEFORE_NAVIGATION: Allowance = Allowance {
    settling: Duration::from_millis(1500),
    pace: Pace::BeforeNavigation,
};
/// No later step can show how the page ended up, so the last one waits until a request counts as a long poll.
const AT_THE_END: Allowance = Allowance {
    settling: Duration::from_millis(2500),
    pace: Pace::Usual,
};
/// A [`Command::Note`], such as a mark, waits longest, since the capture is all that its client has asked for.
const FOR_A_NOTE: Allowance = Allowance {
    settling: Duration::from_secs(5),
    pace: Pace::Usual,
};

/// How long a command may wait for captures in all. A capture fails by itself sooner, so this is only a safeguard.
pub(super) const MAX_DELAY: Duration = Duration::from_secs(20);
/// How much longer than its [`Allowance`] a command waits for a page that is being replaced, and cannot be captured.
pub(super) const NAVIGATION_GRACE: Duration = Duration::from_millis(500);

/// How long a page may take to settle before a command, and for what it is waited.
#[derive(Clone, Copy)]
pub(super) struct Allowance {
    pub(super) settling: Duration,
    pub(super) pace: Pace,
}

pub(super) struct DelayedCommand {
    pub(super) id: CommandId,
    pub(super) command: Command,
    pub(super) wait: Wait,
    /// When the command reached the front of the queue.
    pub(super) turn_began: Time,
}

/// A client's screenshot or script, which ends no step. It waits until `capture` is taken or `deadline` has come.
pub(super) struct DelayedLook {
    pub(super) id: CommandId,
    pub(super) capture: CaptureId,
    pub(super) deadline: Time,
}

/// The stages that a delayed command goes through, in order. It skips those that it does not need.
#[derive(Clone, Copy)]
pub(super) enum Wait {
    /// It waits to reach the front of the queue.
    Turn,
    /// It waits for the page to report whether it has scrolled since the client began to prepare.
    ScrollAnswer {
        prepared: Prepared,
        has_scrolled: Option<bool>,
    },
    /// It waits for a capture of the page after the client has scrolled an element into view.
    ScrolledPage(CaptureId),
    /// It waits for the captures with which the open step ends.
    StepEnd {
        /// The value of `steps_begun` when the wait began, to detect whether another step has begun since.
        step: u64,
        before: CaptureId,
        after: CaptureId,
    },
    /// It waits for a capture of the page as it is, to be compared with the one that the last step ended on.
    CurrentPage(CaptureId),
    /// It waits for the frozen clock to move on. `before` shows the page before that.
    Clock { before: CaptureId, has_moved: bool },
}

/// The page as it was before the client began to focus, scroll or run a script in it.
#[derive(Clone, Copy)]
pub(super) struct Prepared {
    pub(super) capture: CaptureId,
    /// An action that comes before this time is assumed to be the one that the client was preparing.
    pub(super) until: Time,
    /// Whether the client seemed to scroll for the sake of scrolling, and not to reach an element.
    pub(super) is_scroll: bool,
}

/// A client's script that has not been answered.
#[derive(Clone, Copy)]
pub(super) struct RunningScript {
    pub(super) id: CommandId,
    /// The page as it was before the script.
    pub(super) before: CaptureId,
    /// The value of `steps_begun` when the script came.
    pub(super) step: u64,
    /// Whether it has run, and is awaiting a promise.
    pub(super) is_awaiting: bool,
}

impl DelayedCommand {
    pub(super) fn allowance(&self) -> Allowance {
        match self.command {
            Command::Act(Gesture::Navigate(_)) => BEFORE_NAVIGATION,
            Command::Finish | Command::Close => AT_THE_END,
            Command::Act(_) | Command::Screenshot | Command::Script => BEFORE_INPUT,
            Command::Note(_) => FOR_A_NOTE,
        }
    }
}

impl Wait {
    /// The captures that must be kept while this wait lasts.
    pub(super) fn captures(self) -> Vec<CaptureId> {
        match self {
            Self::Turn => Vec::new(),
            Self::ScrollAnswer { prepared, .. } => vec![prepared.capture],
            Self::ScrolledPage(page) | Self::CurrentPage(page) => vec![page],
            Self::StepEnd { before, after, .. } => vec![before, after],
            Self::Clock { before, .. } => vec![before],
        }
    }
}
