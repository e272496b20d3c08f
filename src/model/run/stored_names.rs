//! Implements `Display` for the run's simple enums, so that each variant prints as its serde name.

use std::fmt;

use serde::Serialize;

use super::action::StepAction;
use super::console::MessageKind;
use super::exchange::{Decision, Kind, Source};
use super::manifest::Status;
use super::suite::Outcome;

macro_rules! display_as_stored {
    ($($name:ty),*) => {$(
        impl fmt::Display for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.serialize(formatter)
            }
        }
    )*};
}
display_as_stored!(StepAction, Outcome, Status, Kind, Decision, Source, MessageKind);
