//! Looks hosts up in DNS, and remembers the answers in order to tell public hosts from local ones.

use std::collections::HashMap;
use std::net::IpAddr;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use tokio::sync::OnceCell;

use crate::model::policy::{Facts, Name, Policy, Request, SendingPage};
use crate::system::clock;
use crate::system::locked::Locked;

/// How long a DNS look-up may take.
const MAX_LOOK_UP: Duration = Duration::from_secs(15);
/// How long the result of a look-up is reused, whether it succeeded or failed.
const FRESH_FOR: Duration = Duration::from_secs(20);

/// A host's addresses, or why there are none.
pub(super) type Addresses = Result<Vec<IpAddr>, String>;

/// The run's DNS cache, and what it shows about which pages are public.
#[derive(Default)]
pub(crate) struct Names {
    /// The look-ups that started within [`FRESH_FOR`].
    looked_up: Mutex<HashMap<Name, LookUp>>,
    /// Every address that each name has resolved to in this run. A public page therefore cannot pass as local by
    /// changing its DNS record (DNS rebinding).
    seen: Mutex<HashMap<Name, Vec<IpAddr>>>,
    /// Whether any navigation has gone to a public host. Once one has, a request that hides its sender is assumed to
    /// come from a public page.
    has_opened_public_page: AtomicBool,
}

/// A look-up that is under way or done. Requests for the same name share it.
#[derive(Clone)]
struct LookUp {
    started: Instant,
    answer: Arc<OnceCell<Addresses>>,
}

impl Names {
    /// Adds to `facts` what is known without a new look-up: the destination's addresses, and whether a public page sent
    /// the request.
    pub(crate) fn inform(&self, facts: &mut Facts, request: &Request<'_>, policy: &Policy) {
        // A request that is not dialled, such as a WebSocket message, gets no look-up of its own. It is judged by the
        // addresses that its host has had before.
        let known = |name| {
            if request.dial {
                policy.fixed_addresses(name)
            } else {
                self.known(name, policy)
            }
        };
        if let Some(addresses) = facts.destination().and_then(known) {
            facts.set_addresses(&addresses);
        }
        facts.from_public_page = self.is_from_public_page(request, policy);
    }

    /// Remembers whether `request`, which is about to be sent, navigates to a public host.
    pub(super) fn note_sent(&self, facts: &Facts, request: &Request<'_>, policy: &Policy) {
        if request.is_navigation() && facts.destination().is_some_and(|name| self.is_public(name, policy)) {
            self.has_opened_public_page.store(true, Ordering::Relaxed);
        }
    }

    /// Resolves the host that the request would dial.
    pub(super) async fn look_up(&self, facts: &Facts, policy: &Policy) -> Addresses {
        let name = facts.destination().ok_or("it names no host")?;
        if let Some(addresses) = policy.fixed_addresses(name) {
            return Ok(addresses);
        }
        let look_up = {
            let mut all = self.looked_up.locked();
            all.retain(|_, look_up| clock::since(look_up.started) < FRESH_FOR);
            let new = || LookUp {
                started: clock::now(),
                answer: Arc::default(),
            };
            all.entry(name.clone()).or_insert_with(new).clone()
        };
        let addresses = look_up.answer.get_or_init(|| system_look_up(name)).await.clone()?;
        let mut seen = self.seen.locked();
        let seen = seen.entry(name.clone()).or_default();
        seen.extend(&addresses);
        seen.sort();
        seen.dedup();
        Ok(addresses)
    }

    fn is_from_public_page(&self, request: &Request<'_>, policy: &Policy) -> bool {
        match request.sender() {
            SendingPage::Exempt => false,
            SendingPage::On(name) => self.is_public(&name, policy),
            SendingPage::Hidden => self.has_opened_public_page.load(Ordering::Relaxed),
        }
    }

    /// A name counts as public unless its addresses are known and are all local.
    fn is_public(&self, name: &Name, policy: &Policy) -> bool {
        let Some(addresses) = self.known(name, policy) else {
            return true;
        };
        let is_local = |address: &IpAddr| Name::Address(address.to_canonical()).is_local();
        !addresses.iter().all(is_local)
    }

    /// Returns the addresses of `name` that need no DNS, such as those from `--resolve`, or else every address that it
    /// has resolved to in this run.
    fn known(&self, name: &Name, policy: &Policy) -> Option<Vec<IpAddr>> {
        policy
            .fixed_addresses(name)
            .or_else(|| self.seen.locked().get(name).cloned())
    }
}

#[expect(clippy::disallowed_methods, reason = "this is where origins are looked up")]
async fn system_look_up(name: &Name) -> Addresses {
    match tokio::time::timeout(MAX_LOOK_UP, tokio::net::lookup_host((name.to_string(), 0))).await {
        Ok(Ok(found)) => Ok(found.map(|socket| socket.ip()).collect()),
        Ok(Err(error)) => Err(format!("DNS has no address for {name} ({error})")),
        Err(_) => Err(format!("DNS did not answer for {name} in {} s", MAX_LOOK_UP.as_secs())),
    }
}
