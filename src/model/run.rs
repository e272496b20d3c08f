//! The types stored in a run's files, in format 1 as `docs/format.md` describes it. A *run* is the record of one
//! session. A *step* is one action or page change in it. The *client* is the program that drives the browser, such as
//! Playwright.
//!
//! Stored runs must open in every later release: add optional fields, and never rename or remove one.
//!
//! The writer adds the `run` field to every log line, so these types leave it out. In every line, `t` is a time in ms
//! since the epoch, and `step` and `test` are the numbers of the step and test that the line belongs to.

mod action;
mod check;
mod code;
mod console;
mod derived;
mod exchange;
mod foreign;
mod format;
mod geometry;
mod input;
mod journal;
mod manifest;
mod marker;
mod moved;
mod outcome;
mod printed;
mod reasons;
mod step;
mod stored_names;
mod suite;

pub(crate) use action::StepAction;
pub(crate) use check::*;
pub(crate) use code::*;
pub(crate) use console::*;
pub(crate) use derived::{Derived, HandledDate};
pub(crate) use exchange::*;
pub(crate) use foreign::*;
pub(crate) use format::*;
pub(crate) use geometry::*;
pub(crate) use input::*;
pub(crate) use journal::JournalEntry;
pub(crate) use manifest::*;
pub(crate) use marker::*;
pub(crate) use moved::{Moved, Moves};
pub(crate) use printed::{Printed, Stream};
pub(crate) use reasons::{Awaited, CaptureFailure, ExchangeError, Gap, Loss, RunFailure};
pub(crate) use step::{Capture, EarlierState, Outlines, Step, remove_edits};
pub(crate) use suite::*;
