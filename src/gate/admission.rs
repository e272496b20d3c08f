//! Admits a request. The order is: decide, hold, look up, judge the addresses, journal, permit.

use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex};

use hyper::HeaderMap;
use tokio_util::sync::CancellationToken;
use tracing::{Level, debug};
use url::Url;

use super::holds::{HandedTab, Holds, learn_credentials, shown_body};
use super::names::Names;
use super::permit::{Blocked, Permit, entry_on, journal_entry};
use crate::config::Settings;
use crate::locked::Locked;
use crate::policy::{BodyFacts, Decision, Effect, Facts, MESSAGE, Request};
use crate::redact::Writer;
use crate::run::{self, JournalEntry, Kind};

pub(crate) struct Gate {
    pub(super) settings: Arc<Settings>,
    pub(super) writer: Arc<Writer>,
    names: Names,
    pub(crate) holds: Holds,
    own_ports: Mutex<Vec<u16>>,
    pub(super) has_own_driver: AtomicBool,
    stopped: CancellationToken,
}

/// Journals a message whose socket closes while it is held.
struct Unanswered<'a>(&'a Gate, Option<JournalEntry>);

const CLIENT_LEFT: &str = "its client left before it was approved";

impl Gate {
    pub(crate) fn new(settings: Arc<Settings>, writer: Arc<Writer>) -> Arc<Self> {
        Arc::new(Self {
            names: Names::default(),
            holds: Holds::new(settings.wait_approval),
            own_ports: Mutex::default(),
            has_own_driver: AtomicBool::new(false),
            stopped: CancellationToken::new(),
            settings,
            writer,
        })
    }

    /// Keeps pages away from a control port of ours.
    pub(crate) fn reserve_port(&self, port: u16) {
        self.own_ports.locked().push(port);
    }

    pub(crate) fn release_port(&self, port: u16) {
        self.own_ports.locked().retain(|own| *own != port);
    }

    pub(crate) fn is_own_port(&self, port: u16) -> bool {
        self.own_ports.locked().contains(&port)
    }

    /// Cancelled when a person stops the run. Nothing is admitted after that.
    pub(crate) fn stopped(&self) -> CancellationToken {
        self.stopped.clone()
    }

    /// For a person who stops the run.
    pub(crate) fn stop(&self) {
        self.stopped.cancel();
        self.holds.end();
    }

    /// Whether a `live` rule sends it to the network despite a replay.
    pub(crate) fn goes_live(&self, request: &Request<'_>) -> bool {
        self.settings.live.iter().any(|rule| rule.matches(request.method, request.url))
    }

    /// Whether [`Gate::admit`] should be shown the body: it could change the decision, or a person will look at it.
    pub(crate) fn needs_body(&self, request: &Request<'_>) -> bool {
        let (facts, policy) = (self.facts(request), &self.settings.policy);
        facts.could_be_graphql(policy)
            || match self.decide(&facts).effect {
                Effect::Allow => policy.minds_overrides_in_body(request),
                Effect::Hold => self.holds.could_approve(),
                Effect::Drop | Effect::Block => false,
            }
    }

    /// May wait for a person. A caller that gives up on it calls [`Gate::abandoned`].
    pub(crate) async fn admit(&self, request: Request<'_>) -> Result<Permit, Blocked> {
        self.pass(&request, self.facts(&request)).await
    }

    /// The decision on a request whose client left before [`Gate::admit`] had answered. It was not sent.
    pub(crate) fn abandoned(&self, request: &Request<'_>) -> JournalEntry {
        let facts = self.facts(request);
        let decision = self.decide(&facts).lapsed(CLIENT_LEFT);
        let entry = entry_on(request, &facts, &decision);
        self.journal(entry, !decision.is_plain()).unwrap_or_else(|blocked| *blocked.entry)
    }

    /// For a client's message on the WebSocket that `opening` opened.
    pub(crate) async fn admit_message(&self, opening: &Request<'_>, payload: &[u8]) -> Result<Option<Permit>, Blocked> {
        let Some(mut facts) = Facts::of_message(opening, payload, &self.settings.policy) else { return Ok(None) };
        let message = Request { method: MESSAGE, body: BodyFacts::Whole(payload), ..*opening };
        self.inform(&mut facts, &message);
        let decision = self.decide(&facts);
        let if_left =
            (decision.effect == Effect::Hold).then(|| self.entry_on(&message, &facts, &decision.lapsed(CLIENT_LEFT)));
        let mut unanswered = Unanswered(self, if_left);
        let passed = self.pass(&message, facts).await;
        unanswered.1 = None;
        passed.map(Some)
    }

    /// For a connection that would pass unread. `None` unless `authority` is a `passthrough` host.
    pub(crate) async fn admit_tunnel(&self, authority: &str) -> Option<Result<Permit, Blocked>> {
        let url = Url::parse(&format!("https://{authority}/")).ok()?;
        self.settings.passthrough.iter().find(|hosts| hosts.matches(&url))?;
        let headers = HeaderMap::new();
        let request = Request::bare("CONNECT", &url, &headers);
        Some(self.pass(&request, self.facts(&request).passed_through()).await)
    }

    /// Journals a block that was decided elsewhere.
    pub(crate) fn refuse(&self, method: &str, url: &str, reason: &str, step: Option<u32>) -> Blocked {
        let entry = journal_entry(method, url, Kind::Write, step, &Decision::new(Effect::Block, reason));
        debug!(why = %reason, "blocked {method} {url}");
        // It is refused whether or not that can be written down.
        let _ = self.writer.journal(entry.clone());
        Blocked { entry: Box::new(entry) }
    }

    /// Waits until a person who is watching says that `task` is done, or says why none did.
    pub(crate) async fn ask_person(&self, task: &str, step: Option<u32>, tab: HandedTab) -> Result<(), String> {
        self.holds.hand_over(self.writer.redactor.text(task), step, tab).await
    }

    fn facts(&self, request: &Request<'_>) -> Facts {
        let mut facts = Facts::of(request, &self.settings.policy);
        self.inform(&mut facts, request);
        facts
    }

    fn inform(&self, facts: &mut Facts, request: &Request<'_>) {
        self.names.inform(facts, request, &self.settings.policy);
        // A replay looks nothing up, so it cannot tell which of its pages were public.
        facts.from_public_page &= self.settings.replay.is_none() || self.goes_live(request);
    }

    fn decide(&self, facts: &Facts) -> Decision {
        let own_ports = self.own_ports.locked().clone();
        self.unless_stopped(self.settings.policy.decide(facts, &own_ports))
    }

    pub(super) fn unless_stopped(&self, decision: Decision) -> Decision {
        match self.stopped.is_cancelled() && decision.effect != Effect::Drop {
            true => Decision::new(Effect::Block, "a person stopped the run"),
            false => decision,
        }
    }

    async fn pass(&self, request: &Request<'_>, mut facts: Facts) -> Result<Permit, Blocked> {
        let by_name = self.decide(&facts);
        let mut decision = self.holds.settle(request, &facts, by_name.clone(), &self.writer.redactor).await;
        let mut addresses = Err("it was not looked up".into());
        if decision.effect == Effect::Allow && request.dial {
            addresses = self.names.look_up(&facts, &self.settings.policy).await;
            self.inform(&mut facts, request);
            facts.set_addresses(addresses.as_deref().unwrap_or_default());
            let by_address = self.decide(&facts);
            if by_address != by_name {
                decision = self.holds.settle(request, &facts, by_address, &self.writer.redactor).await;
            }
        }
        let is_notable = !decision.is_plain() || facts.is_write();
        if is_notable || tracing::enabled!(Level::DEBUG) {
            learn_credentials(request, &self.writer.redactor);
        }
        let entry = self.journal(self.entry_on(request, &facts, &decision), is_notable)?;
        self.names.note_sent(&facts, request, &self.settings.policy);
        Ok(Permit::new(entry, request.url, addresses))
    }

    /// A message has no exchange of its own to hold its text.
    fn entry_on(&self, request: &Request<'_>, facts: &Facts, decision: &Decision) -> JournalEntry {
        let is_kept = request.method == MESSAGE && (facts.is_write() || !decision.is_plain());
        let message = is_kept.then(|| shown_body(request, &self.writer.redactor)).flatten();
        JournalEntry { message, ..entry_on(request, facts, decision) }
    }

    /// `Ok` if the decision lets something through, and is written down where it has to be.
    pub(super) fn journal(&self, mut entry: JournalEntry, is_notable: bool) -> Result<JournalEntry, Blocked> {
        debug!(why = %entry.reason, "{} {} {}", entry.decision, entry.method, entry.url);
        let written = if is_notable { self.writer.journal(entry.clone()) } else { Ok(()) };
        match written {
            Ok(()) if entry.decision.went_through() => return Ok(entry),
            Err(error) if entry.decision.went_through() => {
                let reason = format!("the decision could not be written to the run's journal ({error})");
                entry =
                    JournalEntry { decision: run::Decision::Blocked, reason, rule: None, permission: None, ..entry };
                // This line is unlikely to be written either, but it is counted.
                let _ = self.writer.journal(entry.clone());
            }
            _ => {}
        }
        Err(Blocked { entry: Box::new(entry) })
    }
}

impl Drop for Unanswered<'_> {
    fn drop(&mut self) {
        if let Some(entry) = self.1.take() {
            let _ = self.0.journal(entry, true);
        }
    }
}
