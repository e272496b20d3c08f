//! Relays the DevTools protocol (CDP) between one browser and its clients, such as Playwright, so that each client can
//! use the browser as if it were alone. The guard checks each command against the policy. An action, such as a click,
//! is delayed briefly so that the recorder can capture the page first.

mod call;
mod commands;
mod endpoint;
mod events;
mod filter;
mod outbox;
mod ports;
mod replies;
mod router;
mod state;
mod unwatched;

pub(crate) use endpoint::{Access, Endpoint};
pub(crate) use ports::Ports;
pub(crate) use state::Relay;
