//! DNS, and what it has shown of which hosts are public.

use std::collections::HashMap;
use std::net::IpAddr;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use tokio::sync::OnceCell;

use crate::clock;
use crate::locked::Locked;
use crate::policy::{Facts, Name, Policy, Request, Sender};

const MAX_LOOK_UP: Duration = Duration::from_secs(15);
/// How long an answer, or the lack of one, is used again.
const FRESH_FOR: Duration = Duration::from_secs(20);

/// A host's addresses, or why there are none.
pub(super) type Addresses = Result<Vec<IpAddr>, String>;

#[derive(Default)]
pub(crate) struct Names {
    looked_up: Mutex<HashMap<Name, LookUp>>,
    /// Every address that a name has had, so that a page cannot turn local by changing its DNS record.
    seen: Mutex<HashMap<Name, Vec<IpAddr>>>,
    has_opened_public_page: AtomicBool,
}

#[derive(Clone)]
struct LookUp {
    started: Instant,
    answer: Arc<OnceCell<Addresses>>,
}

impl Names {
    /// Adds to `facts` what is known without a look-up.
    pub(crate) fn inform(&self, facts: &mut Facts, request: &Request<'_>, policy: &Policy) {
        // A socket's messages are not looked up: they go where its opening went.
        let known = |name| if request.dial { policy.fixed_addresses(name) } else { self.known(name, policy) };
        if let Some(addresses) = facts.destination().and_then(known) {
            facts.set_addresses(&addresses);
        }
        facts.from_public_page = self.is_from_public_page(request, policy);
    }

    /// Notes a request that is about to be sent.
    pub(super) fn note_sent(&self, facts: &Facts, request: &Request<'_>, policy: &Policy) {
        if request.is_navigation() && facts.destination().is_some_and(|name| self.is_public(name, policy)) {
            self.has_opened_public_page.store(true, Ordering::Relaxed);
        }
    }

    pub(super) async fn look_up(&self, facts: &Facts, policy: &Policy) -> Addresses {
        let name = facts.destination().ok_or("it names no host")?;
        if let Some(addresses) = policy.fixed_addresses(name) {
            return Ok(addresses);
        }
        let look_up = {
            let mut all = self.looked_up.locked();
            all.retain(|_, look_up| clock::since(look_up.started) < FRESH_FOR);
            let new = || LookUp { started: clock::now(), answer: Arc::default() };
            all.entry(name.clone()).or_insert_with(new).clone()
        };
        let addresses = look_up.answer.get_or_init(|| ask_system(name)).await.clone()?;
        let mut seen = self.seen.locked();
        let seen = seen.entry(name.clone()).or_default();
        seen.extend(&addresses);
        seen.sort();
        seen.dedup();
        Ok(addresses)
    }

    fn is_from_public_page(&self, request: &Request<'_>, policy: &Policy) -> bool {
        match request.sender() {
            Sender::Exempt => false,
            Sender::Page(name) => self.is_public(&name, policy),
            Sender::Hidden => self.has_opened_public_page.load(Ordering::Relaxed),
        }
    }

    /// A name is public until it is shown to be local.
    fn is_public(&self, name: &Name, policy: &Policy) -> bool {
        let is_local = |address: &IpAddr| Name::Address(address.to_canonical()).is_local();
        !self.known(name, policy).is_some_and(|addresses| addresses.iter().all(is_local))
    }

    fn known(&self, name: &Name, policy: &Policy) -> Option<Vec<IpAddr>> {
        policy.fixed_addresses(name).or_else(|| self.seen.locked().get(name).cloned())
    }
}

#[expect(clippy::disallowed_methods, reason = "this is where origins are looked up")]
async fn ask_system(name: &Name) -> Addresses {
    match tokio::time::timeout(MAX_LOOK_UP, tokio::net::lookup_host((name.to_string(), 0))).await {
        Ok(Ok(found)) => Ok(found.map(|socket| socket.ip()).collect()),
        Ok(Err(error)) => Err(format!("DNS has no address for {name} ({error})")),
        Err(_) => Err(format!("DNS did not answer for {name} in {} s", MAX_LOOK_UP.as_secs())),
    }
}
