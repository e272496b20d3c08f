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
mod replay;
mod socket;
mod state;
mod tap;
mod target;
mod tasks;
mod tunnel;
mod upstream;
mod wire;

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use anyhow::Result;
use bytes::Bytes;
use futures_util::future::BoxFuture;
use http_body_util::combinators::UnsyncBoxBody;

use crate::config::Settings;
use crate::gate::Gate;
use crate::record::network::NetworkLog;
use crate::redact::Writer;
use crate::run::Exchange;
use authority::Authority;
pub(crate) use listener::Listener;
pub(crate) use replay::Replay;
pub(crate) use state::{Observer, Proxy, Role, Unobserved};
use tasks::Tasks;
pub(crate) use upstream::Trust;
use upstream::Upstream;
