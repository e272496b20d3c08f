//! Defines the core types: a run (the record of one session), a captured page, and the policy that decides which
//! requests may be sent. Nothing here reads a file or opens a socket.

pub(crate) mod layout;
pub(crate) mod locator;
pub(crate) mod media_type;
pub(crate) mod page;
pub(crate) mod patch;
pub(crate) mod policy;
pub(crate) mod run;
pub(crate) mod value;
