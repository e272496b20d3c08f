//! Our own client of a browser: it finds an element, waits until that can take an action, and acts on it.
//!
//! It goes through the relay like any other client, so it has no way to the network but the proxy. It knows
//! nothing of MCP: what goes wrong is a [`Failure`], to which a caller adds its own advice.

mod accessibility;
mod actions;
mod address;
mod choosing;
mod connection;
mod element;
mod emulation;
mod failure;
mod keyboard;
mod keys;
mod mocks;
mod navigation;
mod outline;
mod page;
mod pointer;
mod refs;
mod remote;
mod resources;
mod retake;
mod runs;
mod screenshot;
mod script;
mod state;
mod storage;
mod waiting;

pub(crate) use actions::Remark;
pub(crate) use connection::Connection;
pub(crate) use element::{Element, Frame, Library};
pub(crate) use emulation::{Media, Resizer};
pub(crate) use failure::{Failure, PageText, is_absence};
pub(crate) use mocks::Mock;
pub(crate) use outline::Line;
pub(crate) use page::{Page, PageState};
pub(crate) use pointer::{Button, Point};
pub(crate) use remote::{attach, connect};
pub(crate) use runs::Driver;
pub(crate) use screenshot::{MAX_SIDE, Picture};
pub(crate) use state::{Notice, Role};
pub(crate) use storage::Cookie;
pub(crate) use waiting::POLL;
