//! The features in which webwitness drives a browser itself: the actions and diagnostics that an agent calls, rerunning
//! a recorded run, and rendering a run as a video.

pub(crate) mod checks;
pub(crate) mod diagnose;
pub(crate) mod driver;
pub(crate) mod film;
pub(crate) mod rerun;
