//! Detects foreign browsers: automated browsers that the command starts or connects to without going through us, and
//! whose traffic is therefore not guarded.

mod elsewhere;
mod fate;
mod recognise;
mod remedy;
mod watch;

pub(super) use elsewhere::refuse_browsers_elsewhere;
pub(super) use watch::ForeignBrowserWatch;
