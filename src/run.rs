//! The run directory: its versioned types, and how it is written, sealed, found and read.

mod causes;
mod decided;
mod findings;
mod foreign;
mod format;
mod geometry;
mod input;
mod locate;
mod marker;
mod moved;
mod outcome;
mod reader;
mod seal;
mod suite;
mod tail;

pub(crate) use causes::Cause;
pub(crate) use decided::Decided;
pub(crate) use findings::*;
pub(crate) use foreign::*;
pub(crate) use format::*;
pub(crate) use geometry::*;
pub(crate) use input::*;
pub(crate) use locate::*;
pub(crate) use marker::*;
pub(crate) use moved::{Moved, Moves};
pub(crate) use reader::*;
pub(crate) use seal::*;
pub(crate) use suite::*;
pub(crate) use tail::Tail;
