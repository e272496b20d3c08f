//! The DevTools protocol, typed.
//!
//! Our commands are chromiumoxide's types, sent over a router of our own. Small answers are its types too. Events
//! and large answers are [`tolerant`] structs, since browsers drift from the published protocol.

mod connection;
mod events;
mod json;
mod types;

pub(crate) use chromiumoxide_cdp::cdp::browser_protocol::{
    accessibility, browser, css, dom, dom_snapshot, emulation, fetch, input, io, log, network, page, service_worker,
    storage, target,
};
pub(crate) use chromiumoxide_cdp::cdp::js_protocol::{debugger, runtime};

pub(crate) use connection::{Answer, CallError, Cdp, Encoded, Envelope, Events, RawEvent, Session};
pub(crate) use events::Event;
pub(crate) use json::{parse, raw, tolerant};
pub(crate) use types::*;
