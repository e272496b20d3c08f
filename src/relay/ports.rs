//! A browser's ports on the proxy. Each context that a client creates has its own, which is how the proxy knows whose
//! request it has, and so whether that context ignores certificate errors.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use anyhow::Result;

use crate::locked::Locked;
use crate::proxy::{Listener, Proxy, Role};
use crate::record::Recorder;

pub(crate) struct Ports {
    proxy: Arc<Proxy>,
    recorder: Arc<Recorder>,
    open: Mutex<Open>,
}

struct Open {
    /// By context. The default context's is under the empty name.
    listeners: HashMap<String, Arc<Listener>>,
    all_ignore_certificates: bool,
}

impl Ports {
    /// `first` is the one on the browser's command line.
    pub(crate) fn new(proxy: Arc<Proxy>, recorder: Arc<Recorder>, first: Arc<Listener>) -> Self {
        let open = Open { listeners: [(String::new(), first)].into(), all_ignore_certificates: false };
        Self { proxy, recorder, open: open.into() }
    }

    /// For a context that is about to be created.
    pub(super) async fn open(&self) -> Result<Listener> {
        self.proxy.listen(Role::Browser(self.recorder.clone())).await
    }

    pub(super) fn assign(&self, context: String, listener: Listener) {
        let mut open = self.open.locked();
        listener.ignore_certificate_errors(open.all_ignore_certificates);
        open.listeners.insert(context, listener.into());
    }

    pub(super) fn close(&self, context: &str) {
        self.open.locked().listeners.retain(|owner, _| owner.is_empty() || owner != context);
    }

    pub(super) fn close_all(&self) {
        self.open.locked().listeners.clear();
    }

    /// In one context, or in all.
    pub(crate) fn ignore_certificate_errors(&self, context: Option<&str>, are_ignored: bool) {
        let mut open = self.open.locked();
        match context {
            Some(context) => {
                let listener = open.listeners.get(context).or(open.listeners.get(""));
                listener
                    .iter()
                    .for_each(|it| it.ignore_certificate_errors(are_ignored || open.all_ignore_certificates));
            }
            None => {
                open.all_ignore_certificates = are_ignored;
                open.listeners.values().for_each(|listener| listener.ignore_certificate_errors(are_ignored));
            }
        }
    }
}
