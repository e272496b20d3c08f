//! A browser's ports on the HTTP proxy. Each browser context gets its own port, so that the proxy can tell which
//! context a request comes from, and whether that context ignores certificate errors.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use anyhow::Result;

use crate::proxy::http::{Listener, Proxy, Role};
use crate::record::Recorder;
use crate::system::locked::Locked;

/// The key of the browser's default context, whose port stays open as long as the browser does.
const DEFAULT_CONTEXT: &str = "";

pub(crate) struct Ports {
    proxy: Arc<Proxy>,
    recorder: Arc<Recorder>,
    open: Mutex<OpenPorts>,
}

struct OpenPorts {
    /// The listener of each browser context, by the context's id.
    listeners: HashMap<String, Arc<Listener>>,
    /// Whether a client has told the whole browser to ignore certificate errors.
    all_ignore_certificates: bool,
}

impl Ports {
    /// `default_listener` is the port in the browser's `--proxy-server` flag, which its default context uses.
    pub(crate) fn new(proxy: Arc<Proxy>, recorder: Arc<Recorder>, default_listener: Arc<Listener>) -> Self {
        let open = OpenPorts {
            listeners: [(DEFAULT_CONTEXT.to_owned(), default_listener)].into(),
            all_ignore_certificates: false,
        };
        Self {
            proxy,
            recorder,
            open: open.into(),
        }
    }

    /// Opens a port for a context that is about to be created.
    pub(super) async fn open(&self) -> Result<Listener> {
        self.proxy.listen(Role::Browser(self.recorder.clone())).await
    }

    /// Keeps `listener` open for as long as `context` exists.
    pub(super) fn assign(&self, context: String, listener: Listener) {
        let mut open = self.open.locked();
        listener.ignore_certificate_errors(open.all_ignore_certificates);
        open.listeners.insert(context, listener.into());
    }

    pub(super) fn close(&self, context: &str) {
        self.open
            .locked()
            .listeners
            .retain(|owner, _| owner == DEFAULT_CONTEXT || owner != context);
    }

    pub(super) fn close_all(&self) {
        self.open.locked().listeners.clear();
    }

    /// Sets whether certificate errors are ignored in one context, or in all of them if `context` is `None`.
    pub(crate) fn ignore_certificate_errors(&self, context: Option<&str>, are_ignored: bool) {
        let mut open = self.open.locked();
        let Some(context) = context else {
            open.all_ignore_certificates = are_ignored;
            for listener in open.listeners.values() {
                listener.ignore_certificate_errors(are_ignored);
            }
            return;
        };
        if let Some(listener) = open.listeners.get(context).or(open.listeners.get(DEFAULT_CONTEXT)) {
            listener.ignore_certificate_errors(are_ignored || open.all_ignore_certificates);
        }
    }
}
