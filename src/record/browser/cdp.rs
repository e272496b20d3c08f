//! A typed client for the Chrome DevTools Protocol (CDP).
//!
//! Commands and small responses use chromiumoxide's generated types, but go over this module's own connection. Events
//! and large responses are parsed into [`tolerant`] structs, which ignore unknown and missing fields, since browsers
//! drift from the published protocol.

mod commands;
mod connection;
mod events;
mod json;
mod message;
mod resources;
mod session;
mod types;

pub(crate) use chromiumoxide_cdp::cdp::browser_protocol::{
    accessibility, browser, css, dom, dom_debugger, dom_snapshot, emulation, fetch, input, log, network, page,
    service_worker, storage, target,
};
pub(crate) use chromiumoxide_cdp::cdp::js_protocol::{debugger, profiler, runtime};

pub(crate) use commands::{auto_attach, bounds, box_model};
pub(crate) use connection::Cdp;
pub(crate) use events::Event;
pub(crate) use json::{parse, raw, tolerant};
pub(crate) use message::{Answer, Encoded, Envelope, Events, RawEvent};
pub(crate) use resources::load_resource;
pub(crate) use session::{CallError, Session};
pub(crate) use types::*;
