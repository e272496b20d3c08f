//! Stores runs on disk: redacts and writes them, reads and archives them, and finds the baseline to compare one with.
//!
//! A run is the recording of one session: a directory with a manifest (`run.json`), logs, screenshots and bodies.

pub(crate) mod archive;
pub(crate) mod baseline;
pub(crate) mod code;
pub(crate) mod debug_log;
pub(crate) mod git;
pub(crate) mod redact;
pub(crate) mod run;
