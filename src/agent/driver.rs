//! webwitness's own browser automation client. It finds an element, waits until the element is ready, and acts on it.
//!
//! Like any other client, it talks to the browser through the relay, which checks CDP commands with the guard, and its
//! pages reach the network only through the proxy. It is independent of MCP: it reports errors as a [`Failure`], and
//! each caller adds its own advice.

mod accessibility;
mod actions;
mod address;
mod admission;
mod choosing;
mod connection;
mod element;
mod emulation;
mod failure;
mod finding;
mod frames;
mod joining;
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
mod secret_fields;
mod state;
mod storage;
mod upload;
mod waiting;

pub(crate) use accessibility::FrameLine;
pub(crate) use connection::{Connection, TabFocus};
pub(crate) use element::{Element, Frame, Library};
pub(crate) use emulation::{Media, Resizer};
pub(crate) use failure::{Failure, PageText, Refusal, is_absence};
pub(crate) use finding::Preference;
pub(crate) use joining::join_tab;
pub(crate) use outline::Line;
pub(crate) use page::{Page, PageState};
pub(crate) use pointer::{Button, Point};
pub(crate) use remote::{attach, connect};
pub(crate) use runs::Driver;
pub(crate) use screenshot::{MAX_SIDE, Picture};
pub(crate) use state::{Notice, Role};
pub(crate) use storage::Cookie;
pub(crate) use waiting::{POLL, Remark};
