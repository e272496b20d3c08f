//! Foreign browsers: automated ones among the command's descendants that are not ours, and so are not guarded.

mod recognise;
mod remedy;
mod watch;

pub(super) use watch::Watch;
