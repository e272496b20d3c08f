//! Lets each client use a browser as if it were alone. Each of its commands is checked with the gate, and
//! each of its actions waits, briefly, for the recorder.

mod call;
mod endpoint;
mod filter;
mod ports;
mod router;
mod unwatched;

pub(crate) use endpoint::{Access, Endpoint};
pub(crate) use ports::Ports;
pub(crate) use router::Relay;
