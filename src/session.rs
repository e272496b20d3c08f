//! One run from start-up to seal, for `run`, `demo`, `proxy` and `mcp`.
//!
//! This is where a run's parts are made, and where each is given the others that it needs.

mod baseline_check;
mod browsers;
mod child;
mod clients;
pub(crate) mod command;
pub(crate) mod control;
mod foreign;
mod headless;
mod live_run;
mod near_misses;
mod network;
mod output;
pub(crate) mod playwright;
mod processes;
mod reproduction;
mod runners;
pub(crate) mod stand_in;
pub(crate) mod stand_in_socket;
mod summary;
mod supervisor;

pub(crate) use browsers::Browsers;
pub(crate) use child::{Ending, Signals, check};
pub(crate) use live_run::LiveRun;
pub(crate) use supervisor::{OUR_FAILURE, Supervisor};
