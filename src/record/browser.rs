//! Finds and launches a Chromium, speaks CDP with it, and provides the scripts that make its pages deterministic (see
//! [`freeze`]).

pub(crate) mod cdp;
pub(crate) mod freeze;
mod installed;
mod launch;
mod offline;
mod pipe;
mod plan;
mod process;
mod start_failure;

pub(crate) use installed::{Candidates, is_headless_shell, playwright_cache};
pub(crate) use launch::Launch;
pub(crate) use offline::Offline;
pub(crate) use pipe::{MessageReader, write_messages};
pub(crate) use plan::{NO_BYPASS, Plan, RunOptions};
pub(crate) use process::Browser;
