//! A Chromium that we own: finding and launching it, the typed connection to it, and the scripts that freeze its pages.

pub(crate) mod cdp;
mod flags;
pub(crate) mod freeze;
mod installed;
mod offline;
mod pipe;
mod process;

pub(crate) use flags::{Launch, NO_BYPASS, Plan, Setup};
pub(crate) use installed::{Candidates, playwright_cache};
pub(crate) use offline::Offline;
pub(crate) use pipe::{Frames, write_frames};
pub(crate) use process::Browser;
