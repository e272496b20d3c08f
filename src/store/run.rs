//! Reads runs (recorded sessions), finds them in a runs folder, and seals a finished one by writing its checksums.

mod causes;
mod decided;
mod findings;
mod locate;
mod log_lines;
mod reader;
mod rewriting;
mod seal;
mod tail;
mod unsent;
mod upgrade;

pub(crate) use causes::Cause;
pub(crate) use decided::Decided;
pub(crate) use findings::*;
pub(crate) use locate::*;
pub(crate) use reader::*;
pub(crate) use seal::*;
pub(crate) use tail::Tail;
pub(crate) use unsent::{Endpoint, Withholding};
pub(crate) use upgrade::{StepClock, omits_flashes};
