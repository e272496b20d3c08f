//! Records what a client, such as Playwright, does in a browser, and logs the browser's requests, console and
//! downloads.
//!
//! A *step* is one action, such as a click. A *capture* is the page's screenshot, DOM and layout at one moment, and
//! each step has one from before the action and one of each state that the page then settled in.
//!
//! A [`Recorder`] has its own CDP session on every target. The relay, which forwards a client's CDP messages to the
//! browser, shows it each command first, so that it can delay an action until the page has been captured.
//!
//! To follow one click, read [`command`], which classifies it, and then [`recorder`] and [`tab`], which pass it to the
//! state machine in [`steps`]. That asks for a [`capture`] of the [`page`], and [`step_writer`] writes the result.

mod background;
mod blank_pages;
pub(crate) mod browser;
mod capture;
mod capture_files;
mod client_pauses;
mod client_process;
mod client_scripts;
mod client_state;
mod clients;
mod command;
mod console;
mod console_log;
mod coverage;
mod downloads;
mod frame_locators;
mod frozen_clock;
mod interceptions;
pub(crate) mod network;
mod observer;
mod origins;
mod own_script;
mod pacing;
mod page;
mod recorder;
mod recording;
mod seeds;
mod setup;
mod step_line;
mod step_log;
mod step_writer;
mod steps;
mod tab;
mod targets;
mod test_log;
mod traffic;
mod typing;
mod udp;

pub(crate) use capture::{LiveLayout, LiveNode, ShownSecrets};
pub(crate) use client_process::{Cause, ClientProcess, RunView};
pub(crate) use client_scripts::changes_the_page;
pub(crate) use client_state::ClientState;
pub(crate) use command::{Closing, CommandKind};
pub(crate) use origins::{Origins, Peer, STAND_IN_ERROR};
pub(crate) use own_script::{OWN_SCRIPT, at_document_start};
pub(crate) use recorder::Recorder;
pub(crate) use recorder::driver::{HandedTab, ShownTab};
pub(crate) use recording::Recording;
pub(crate) use steps::Notes;
pub(crate) use tab::InFlight;
pub(crate) use test_log::{Ancestry, Announcement, TestLog};
