//! The reasons why part of a step's record is missing, why a page had not settled, why a request ended early, or
//! why a run did not pass.
//!
//! A run stores each reason as a sentence, for the people and scripts that read its files. This is the only place
//! where those sentences are written, and the only place where they are read back.

use std::fmt;

use serde::{Deserialize, Serialize};

const UNFINISHED: &str = "the step was still under way";
const NO_CAPTURE_BEFORE: &str = "no capture before the step: ";
const NO_CAPTURE_AFTER: &str = "no capture after the step: ";
const TAB_CLOSED: &str = "the tab closed";
const BETWEEN_LOSSES: &str = "; ";

const TIMERS: &str = "timers";
const ANIMATIONS: &str = "animations";
const OWN_SCRIPT: &str = "the page's own script";
const NAVIGATION: &str = "a navigation";

const BROKE_OFF: &str = "the origin broke off its response: ";
const CANCELLED: &str = "the client cancelled it";
const STILL_OPEN: &str = "still open when the run ended";

const COMMAND_EXITED: &str = "the command exited with ";
const STOPPED_BY_PERSON: &str = "a person stopped it";

/// What is missing from the record of a step.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub(crate) enum Gap {
    /// The step has not finished. Every step is stored this way while it is in progress.
    Unfinished,
    /// The step finished, but these parts could not be recorded.
    Losses(Vec<Loss>),
}

/// One missing part of a step's record. A *capture* is the page's screenshot, DOM and layout, before or after the step.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Loss {
    CaptureBefore(CaptureFailure),
    CaptureAfter(CaptureFailure),
    /// A capture lacks a part, such as a frame that did not answer.
    Part(String),
}

/// Why a page could not be captured.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum CaptureFailure {
    TabClosed,
    Other(String),
}

/// What a page that had not settled was waiting for.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub(crate) enum Awaited {
    Timers,
    Animations,
    /// The page kept changing, or was too busy to say.
    OwnScript,
    /// The page was about to be replaced, or its document had not all arrived.
    Navigation,
    /// A request, such as `GET https://shop.test/cart`, or a kind of resource, such as `fonts`.
    Download(String),
}

/// Why an exchange did not end normally.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub(crate) enum ExchangeError {
    /// The origin stopped in the middle of its response, for this cause.
    BrokeOff(String),
    CancelledByClient,
    /// The run ended first.
    StillOpen,
    Other(String),
}

/// Why a run did not pass.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub(crate) enum RunFailure {
    /// The wrapped command ended with this exit status.
    CommandExited(u8),
    StoppedByPerson,
    Other(String),
}

impl Gap {
    /// Whether the last loss is a capture that failed because the tab had closed.
    pub(crate) fn ends_with_closed_tab(&self) -> bool {
        let Self::Losses(losses) = self else { return false };
        matches!(
            losses.last(),
            Some(Loss::CaptureBefore(CaptureFailure::TabClosed) | Loss::CaptureAfter(CaptureFailure::TabClosed))
        )
    }
}

impl fmt::Display for Gap {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unfinished => formatter.write_str(UNFINISHED),
            Self::Losses(losses) => {
                let sentences: Vec<String> = losses.iter().map(Loss::to_string).collect();
                formatter.write_str(&sentences.join(BETWEEN_LOSSES))
            }
        }
    }
}

impl From<String> for Gap {
    fn from(stored: String) -> Self {
        if stored == UNFINISHED {
            return Self::Unfinished;
        }
        Self::Losses(stored.split(BETWEEN_LOSSES).map(Loss::read).collect())
    }
}

impl Loss {
    fn read(stored: &str) -> Self {
        if let Some(why) = stored.strip_prefix(NO_CAPTURE_BEFORE) {
            Self::CaptureBefore(CaptureFailure::read(why))
        } else if let Some(why) = stored.strip_prefix(NO_CAPTURE_AFTER) {
            Self::CaptureAfter(CaptureFailure::read(why))
        } else {
            Self::Part(stored.to_owned())
        }
    }
}

impl fmt::Display for Loss {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::CaptureBefore(why) => write!(formatter, "{NO_CAPTURE_BEFORE}{why}"),
            Self::CaptureAfter(why) => write!(formatter, "{NO_CAPTURE_AFTER}{why}"),
            Self::Part(what) => formatter.write_str(what),
        }
    }
}

impl CaptureFailure {
    fn read(stored: &str) -> Self {
        match stored {
            TAB_CLOSED => Self::TabClosed,
            other => Self::Other(other.to_owned()),
        }
    }
}

impl fmt::Display for CaptureFailure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::TabClosed => formatter.write_str(TAB_CLOSED),
            Self::Other(why) => formatter.write_str(why),
        }
    }
}

impl fmt::Display for Awaited {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Timers => TIMERS,
            Self::Animations => ANIMATIONS,
            Self::OwnScript => OWN_SCRIPT,
            Self::Navigation => NAVIGATION,
            Self::Download(what) => what,
        })
    }
}

impl From<String> for Awaited {
    fn from(stored: String) -> Self {
        match stored.as_str() {
            TIMERS => Self::Timers,
            ANIMATIONS => Self::Animations,
            OWN_SCRIPT => Self::OwnScript,
            NAVIGATION => Self::Navigation,
            _ => Self::Download(stored),
        }
    }
}

impl fmt::Display for ExchangeError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::BrokeOff(cause) => write!(formatter, "{BROKE_OFF}{cause}"),
            Self::CancelledByClient => formatter.write_str(CANCELLED),
            Self::StillOpen => formatter.write_str(STILL_OPEN),
            Self::Other(why) => formatter.write_str(why),
        }
    }
}

impl From<String> for ExchangeError {
    fn from(stored: String) -> Self {
        if let Some(cause) = stored.strip_prefix(BROKE_OFF) {
            return Self::BrokeOff(cause.to_owned());
        }
        match stored.as_str() {
            CANCELLED => Self::CancelledByClient,
            STILL_OPEN => Self::StillOpen,
            _ => Self::Other(stored),
        }
    }
}

impl fmt::Display for RunFailure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::CommandExited(status) => write!(formatter, "{COMMAND_EXITED}{status}"),
            Self::StoppedByPerson => formatter.write_str(STOPPED_BY_PERSON),
            Self::Other(why) => formatter.write_str(why),
        }
    }
}

impl From<String> for RunFailure {
    fn from(stored: String) -> Self {
        let status = stored
            .strip_prefix(COMMAND_EXITED)
            .and_then(|status| status.parse().ok());
        match status {
            Some(status) => Self::CommandExited(status),
            None if stored == STOPPED_BY_PERSON => Self::StoppedByPerson,
            None => Self::Other(stored),
        }
    }
}

/// Lets serde store each of these types as its sentence.
macro_rules! stored_as_sentence {
    ($($reason:ty),*) => {$(
        impl From<$reason> for String {
            fn from(reason: $reason) -> Self {
                reason.to_string()
            }
        }
    )*};
}
stored_as_sentence!(Gap, Awaited, ExchangeError, RunFailure);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stored_sentence_is_read_as_its_reason_and_written_back_unchanged() {
        let stored = "a frame is missing; it is stuck; no capture after the step: the tab closed";
        let gap = Gap::from(stored.to_owned());
        assert!(gap.ends_with_closed_tab());
        assert_eq!(gap.to_string(), stored);

        let broke_off = ExchangeError::BrokeOff("reset".into());
        assert_eq!(
            ExchangeError::from("the origin broke off its response: reset".to_owned()),
            broke_off
        );
        assert_eq!(
            RunFailure::from("the command exited with 7".to_owned()),
            RunFailure::CommandExited(7)
        );
    }
}
