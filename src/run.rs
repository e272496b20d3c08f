//! The run directory: its versioned types, and how it is written, sealed, found and read.

pub(crate) mod findings;
pub(crate) mod format;
pub(crate) mod locate;
pub(crate) mod reader;
pub(crate) mod seal;

pub(crate) use findings::*;
pub(crate) use format::*;
pub(crate) use locate::*;
pub(crate) use reader::*;
pub(crate) use seal::*;
