//! Checks a TCP connection that the wrapped command opens, before any of its traffic has been seen.
//!
//! Only prohibitions apply here, which means production hosts and `deny` rules. They decide whether the connection may
//! be opened, and whether its requests have to be inspected.

use hyper::HeaderMap;
use url::Url;

use super::admission::Guard;
use super::permit::{Blocked, Permit, entry_on};
use crate::model::policy::{Decision, Effect, Name, Party, Request, Scrutiny};
use crate::model::run::JournalEntry;

/// A connection that the command wants to open.
#[derive(Clone, Copy)]
pub(crate) struct Connection<'a> {
    /// The host and port of this URL are the ones that are dialled.
    pub(crate) url: &'a Url,
    /// Other hosts that the connection names, such as its TLS server name.
    pub(crate) other_hosts: &'a [String],
    /// Whether we will dial the host ourselves. If not, it need not be looked up.
    pub(crate) dial: bool,
}

/// The result of [`Guard::screen`].
pub(crate) enum Access {
    /// No rule concerns the host.
    Free(Permit),
    /// The host may be dialled, but a rule could block some requests to it, so each has to be inspected.
    Watched(Permit),
    /// The host is prohibited. It is dialled only for a request that has been inspected and that a rule allows.
    Closed(Closure),
}

/// The journal entry that says why a host is prohibited. It is written only if the connection turns out to carry no
/// HTTP request that could be decided on individually.
pub(crate) struct Closure(JournalEntry);

impl Guard {
    /// Decides on a connection by its host names and their IP addresses.
    pub(crate) async fn screen(&self, connection: Connection<'_>) -> Access {
        let policy = &self.settings.policy;
        let headers = HeaderMap::new();
        let request = Request {
            other_hosts: connection.other_hosts,
            party: Party::Command(Scrutiny::Prohibitions),
            dial: connection.dial,
            ..Request::bare("CONNECT", connection.url, &headers)
        };
        let mut facts = self.facts(&request);
        let mut addresses = Err("it was not looked up".into());
        if connection.dial && self.decide(&facts).effect == Effect::Allow {
            addresses = self.names.look_up(&facts, policy).await;
            facts.set_addresses(addresses.as_deref().unwrap_or_default());
        }
        let decision = self.decide(&facts);
        if decision.effect != Effect::Allow {
            let entry = entry_on(
                &request,
                &facts,
                &Decision {
                    effect: Effect::Block,
                    ..decision
                },
            );
            let port = connection.url.port_or_known_default().unwrap_or_default();
            let url = format!("tcp://{}:{port}", connection.url.host_str().unwrap_or_default());
            return Access::Closed(Closure(JournalEntry { url, ..entry }));
        }
        self.note_reached(&request);
        let permit = Permit::new(entry_on(&request, &facts, &decision), connection.url, addresses);
        if policy.may_prohibit(&facts) && !self.is_passed_through(connection.url) {
            Access::Watched(permit)
        } else {
            Access::Free(permit)
        }
    }

    /// Journals the block of a connection to a closed host.
    pub(crate) fn refuse_connection(&self, Closure(entry): Closure) -> Blocked {
        // It is refused whether or not that can be written down.
        let _ = self.writer.journal(entry.clone());
        Blocked { entry: Box::new(entry) }
    }

    /// Whether `--resolve` sets the address of `name`.
    pub(crate) fn is_pinned(&self, name: &Name) -> bool {
        self.settings.policy.is_pinned(name)
    }

    /// Whether the policy prohibits anything. If it does, a host has to be resolved before it can be screened.
    pub(crate) fn has_prohibitions(&self) -> bool {
        self.settings.policy.has_prohibitions()
    }
}
