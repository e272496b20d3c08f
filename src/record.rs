//! Turns what a client does in a browser into steps, each with the page before and after it, and logs the
//! browser's requests, console and downloads.
//!
//! A [`Recorder`] has a session of its own on every target. The relay tells it of each command, and
//! lets it hold an action until the page before that action is captured.

mod background;
mod bands;
mod capture;
mod client_pauses;
mod command;
mod console;
mod date_check;
mod downloads;
mod events;
mod frame_names;
mod frozen_clock;
pub(crate) mod network;
mod origins;
mod page;
mod recorder;
mod recording;
mod setup;
mod step_log;
mod step_writer;
mod steps;
mod tab;
mod targets;
mod test_log;
mod traffic;
mod udp;

pub(crate) use capture::{LiveLayout, LiveNode};
pub(crate) use command::{Closing, CommandKind};
pub(crate) use date_check::DateCheck;
pub(crate) use origins::{Origins, Peer, STAND_IN_ERROR};
pub(crate) use page::{OWN_SCRIPT, at_document_start};
pub(crate) use recorder::Recorder;
pub(crate) use recording::Recording;
pub(crate) use setup::changes_the_page;
pub(crate) use tab::InFlight;
pub(crate) use test_log::{Ancestry, Announcement};
