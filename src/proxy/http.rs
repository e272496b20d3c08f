//! The HTTP proxy, which intercepts TLS and WebSockets.
//!
//! The guard checks every request against the policy, and a connection to an origin needs its `Permit`. The response
//! comes from the network or, with `--replay`, from an earlier run. Each exchange (a request and its response) is
//! logged as one line of `network.jsonl`.

mod answers;
mod authority;
mod boxed;
mod connection;
mod diversion;
mod exchange;
mod failure;
mod headers;
mod interception;
mod limits;
mod listener;
mod passthrough;
mod remote_control;
mod replay;
mod screened;
mod sniff;
mod socket;
mod state;
mod tap;
mod target;
mod tasks;
mod tunnel;
mod upstream;
mod wire;

pub(crate) use diversion::{Dialling, Diversion, Purpose, Refusal};
pub(crate) use listener::Listener;
pub(crate) use remote_control::RemoteBrowser;
pub(crate) use replay::{Replay, Simulation};
pub(crate) use socket::Messages as SocketMessages;
pub(crate) use state::{Proxy, Role};
pub(crate) use upstream::{TRUST_VARIABLES, Trust};
