//! The life cycle of one run, for `run`, `demo`, `proxy` and `mcp`. A run is one guarded recording, kept in a folder.
//! It ends by being sealed, which writes the checksums of its files.
//!
//! This module creates the run's parts (writer, guard, proxy and browsers) and wires them together.

mod baseline_check;
mod browsers;
mod child;
mod clients;
pub(crate) mod command;
pub(crate) mod command_socket;
pub(crate) mod control;
mod devtools_mcp;
mod edits;
mod foreign;
mod hand_over;
mod headless;
mod intended;
mod janitor;
mod live_run;
mod near_misses;
mod network;
pub(crate) mod open_run;
mod output;
pub(crate) mod playwright;
mod preloads;
mod processes;
mod proxy_variables;
mod reproduction;
mod sealing;
mod signals;
pub(crate) mod stand_in;
mod supervisor;

pub(crate) use browsers::Browsers;
pub(crate) use child::Ending;
pub(crate) use clients::KEEPER_COMMAND;
pub(crate) use hand_over::HandOver;
pub(crate) use janitor::{Janitor, REDACT_COMMAND};
pub(crate) use live_run::LiveRun;
pub(crate) use sealing::SealingDeadline;
pub(crate) use signals::Signals;
pub(crate) use supervisor::{OUR_FAILURE, Supervisor};
