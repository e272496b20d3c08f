//! The intercepting proxy: listening, TLS, exchanges and WebSockets.
//!
//! Every request passes the gate, and only a `Permit` opens a connection. What answers is the
//! network or a replayed run. Each exchange ends as one line of `network.jsonl`.

mod answers;
mod authority;
mod exchange;
mod failure;
mod headers;
mod http;
mod listener;
mod passthrough;
mod replay;
mod socket;
mod state;
mod tap;
mod target;
mod tasks;
mod tunnel;
mod upstream;
mod wire;

pub(crate) use listener::Listener;
pub(crate) use replay::Replay;
pub(crate) use state::{Proxy, Role};
pub(crate) use upstream::Trust;
