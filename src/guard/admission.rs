//! Allows or blocks a request, and records the decision in the run's journal, `guard.jsonl`.
//!
//! The order is always the same: decide by host name, wait for a person if approval is needed, resolve the host, decide
//! again by its IP addresses, write the journal, and issue the permit.

use std::collections::HashSet;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use hyper::HeaderMap;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;
use tracing::{Level, debug};
use url::Url;

use super::holds::{ApprovalQueue, learn_credentials, shown_body};
use super::names::Names;
use super::permit::{Blocked, Permit, entry_on, journal_entry, sender_of};
use super::proposal::Proposal;
use crate::config::Settings;
use crate::model::policy::{BodyFacts, Decision, Effect, Facts, MESSAGE, Party, Request};
use crate::model::run::{self, JournalEntry, Kind};
use crate::store::redact::Writer;
use crate::system::clock;
use crate::system::locked::Locked;
use crate::system::terminal::{printable, say, shortened};

/// Decides on everything that one run sends, and journals the decisions.
pub(crate) struct Guard {
    pub(super) settings: Arc<Settings>,
    pub(super) writer: Arc<Writer>,
    pub(super) names: Names,
    /// The requests that are waiting for a person's approval.
    pub(crate) holds: ApprovalQueue,
    /// The ports that webwitness itself listens on.
    own_ports: Mutex<Vec<u16>>,
    /// The hosts that the wrapped command has connected to, as `tcp://host:port`, so that each is journalled once.
    reached: Mutex<HashSet<String>>,
    /// Whether the client is webwitness's in-process driver, which can wait for a person's approval.
    pub(super) has_own_driver: AtomicBool,
    /// Whether that driver acts for an agent.
    pub(super) serves_agent: AtomicBool,
    proposal: Mutex<Proposal>,
    has_told_of_block: AtomicBool,
    stopped: CancellationToken,
    /// Whether a person has taken the browser over, so that the agent has to wait.
    is_agent_paused: watch::Sender<bool>,
    /// When a write was last let through.
    last_write: Mutex<Option<Instant>>,
}

/// Journals `entry` when it is dropped. This records a WebSocket message whose socket closes while it is held.
struct JournalOnDrop<'a> {
    guard: &'a Guard,
    entry: Option<JournalEntry>,
}

const CLIENT_LEFT: &str = "its client left before it was approved";
/// The most hosts that [`Guard::note_reached`] journals in one run.
const MAX_REACHED: usize = 4096;
const MAX_TOLD_CHARACTERS: usize = 200;

impl Guard {
    pub(crate) fn new(settings: Arc<Settings>, writer: Arc<Writer>) -> Arc<Self> {
        Arc::new(Self {
            names: Names::default(),
            holds: ApprovalQueue::new(&settings),
            proposal: Mutex::default(),
            has_told_of_block: AtomicBool::new(false),
            serves_agent: AtomicBool::new(false),
            own_ports: Mutex::default(),
            reached: Mutex::default(),
            has_own_driver: AtomicBool::new(false),
            stopped: CancellationToken::new(),
            is_agent_paused: watch::Sender::new(false),
            last_write: Mutex::default(),
            settings,
            writer,
        })
    }

    /// Marks `port` as one of webwitness's own, so that pages cannot send requests to it.
    pub(crate) fn reserve_port(&self, port: u16) {
        self.own_ports.locked().push(port);
    }

    pub(crate) fn release_port(&self, port: u16) {
        self.own_ports.locked().retain(|own| *own != port);
    }

    pub(crate) fn is_own_port(&self, port: u16) -> bool {
        self.own_ports.locked().contains(&port)
    }

    /// Returns a token that is cancelled when a person stops the run. Nothing is admitted after that.
    pub(crate) fn stopped(&self) -> CancellationToken {
        self.stopped.clone()
    }

    /// Stops the run at a person's request, which blocks all held and later requests.
    pub(crate) fn stop(&self) {
        self.stopped.cancel();
        self.holds.end();
    }

    pub(crate) fn last_write(&self) -> Option<Instant> {
        *self.last_write.locked()
    }

    /// The `allow` rules that would let the app's own blocked requests through, in this run and in the next.
    pub(crate) fn proposed_rules(&self) -> Vec<String> {
        self.proposal.locked().rules(|rule| self.writer.redactor.rule(rule))
    }

    /// Whether a browser's GET of this address would go through with nobody asked.
    pub(crate) fn lets_browser_read(&self, url: &Url) -> bool {
        let request = Request {
            method: "GET",
            url,
            raw_target: url.path(),
            other_hosts: &[],
            headers: &HeaderMap::new(),
            body: BodyFacts::Empty,
            party: Party::Browser,
            step: None,
            test: None,
            dial: false,
        };
        self.decide(&self.facts(&request)).effect == Effect::Allow
    }

    /// Whether `request` goes to the network despite a replay.
    pub(crate) fn goes_live(&self, request: &Request<'_>) -> bool {
        if self.settings.replays_only_data && request.asks_for_code() {
            return true;
        }
        self.settings
            .live
            .iter()
            .any(|rule| rule.matches(request.method, request.url))
    }

    /// Whether the caller should read the body before [`Guard::admit`], because it could change the decision or will be
    /// shown to a person.
    pub(crate) fn needs_body(&self, request: &Request<'_>) -> bool {
        let policy = &self.settings.policy;
        let facts = self.facts(request);
        if facts.could_be_graphql(policy) {
            return true;
        }
        match self.decide(&facts).effect {
            Effect::Allow => policy.needs_body_for_overrides(request),
            Effect::Hold => self.holds.could_approve(),
            Effect::Drop | Effect::Block => false,
        }
    }

    /// Decides on `request`, and may wait for a person. A caller that stops waiting must call [`Guard::abandoned`].
    pub(crate) async fn admit(&self, request: Request<'_>) -> Result<Permit, Blocked> {
        self.admit_with_facts(&request, self.facts(&request)).await
    }

    /// Records the decision on a request whose client left before [`Guard::admit`] answered. The request was not sent.
    pub(crate) fn abandoned(&self, request: &Request<'_>) -> JournalEntry {
        let facts = self.facts(request);
        let decision = self.decide(&facts).lapsed(CLIENT_LEFT);
        let entry = entry_on(request, &facts, &decision);
        self.journal(entry, !decision.needs_no_permission())
            .unwrap_or_else(|blocked| *blocked.entry)
    }

    /// Decides on a message that a client sends over a WebSocket. `opening` is the socket's handshake request. Returns
    /// `Ok(None)` for a heartbeat, which needs no permit.
    pub(crate) async fn admit_message(&self, opening: &Request<'_>, payload: &[u8]) -> Result<Option<Permit>, Blocked> {
        let Some(mut facts) = Facts::of_message(opening, payload, &self.settings.policy) else {
            return Ok(None);
        };
        let message = Request {
            method: MESSAGE,
            body: BodyFacts::Whole(payload),
            ..*opening
        };
        self.add_dns_facts(&mut facts, &message);
        let decision = self.decide(&facts);
        let mut if_cancelled = JournalOnDrop {
            guard: self,
            entry: None,
        };
        if decision.effect == Effect::Hold {
            if_cancelled.entry = Some(self.entry_with_message(&message, &facts, &decision.lapsed(CLIENT_LEFT)));
        }
        let outcome = self.admit_with_facts(&message, facts).await;
        // The wait was not cancelled, so the real decision has been journalled.
        if_cancelled.entry = None;
        outcome.map(Some)
    }

    /// Decides on a tunnel to a host in the `passthrough` setting, whose traffic is not inspected. Returns `None` if
    /// `authority` is not such a host.
    pub(crate) async fn admit_tunnel(&self, authority: &str, party: Party) -> Option<Result<Permit, Blocked>> {
        let url = Url::parse(&format!("https://{authority}/"))
            .ok()
            .filter(|url| self.is_passed_through(url))?;
        let headers = HeaderMap::new();
        let request = Request {
            party,
            ..Request::bare("CONNECT", &url, &headers)
        };
        Some(
            self.admit_with_facts(&request, self.facts(&request).passed_through())
                .await,
        )
    }

    pub(crate) fn is_passed_through(&self, url: &Url) -> bool {
        self.settings.passthrough.iter().any(|hosts| hosts.matches(url))
    }

    /// Journals that something the browser sent was blocked for a reason outside the policy.
    pub(crate) fn refuse(&self, method: &str, url: &str, reason: &str, step: Option<u32>) -> Blocked {
        self.refuse_to(Party::Browser, method, url, reason, step)
    }

    /// Like [`Guard::refuse`], for any sender.
    pub(crate) fn refuse_to(&self, party: Party, method: &str, url: &str, reason: &str, step: Option<u32>) -> Blocked {
        let entry = journal_entry(method, url, Kind::Write, step, &Decision::new(Effect::Block, reason));
        let entry = JournalEntry {
            sender: sender_of(party),
            ..entry
        };
        debug!(why = %reason, "blocked {method} {url}");
        // It is refused whether or not that can be written down.
        let _ = self.writer.journal(entry.clone());
        Blocked { entry: Box::new(entry) }
    }

    /// Builds an "allowed" entry for a request that is answered without being sent, and so needs no decision. The entry
    /// is not journalled.
    pub(crate) fn entry_without_decision(&self, request: &Request<'_>, reason: &str) -> JournalEntry {
        entry_on(request, &self.facts(request), &Decision::new(Effect::Allow, reason))
    }

    /// Blocks `request` for `reason`, and journals that. Returns `None` instead if the policy would block, drop or hold
    /// the request anyway.
    pub(crate) fn refuse_unless_forbidden(&self, request: &Request<'_>, reason: &str) -> Option<Blocked> {
        let facts = self.facts(request);
        if matches!(self.decide(&facts).effect, Effect::Block | Effect::Drop | Effect::Hold) {
            return None;
        }
        self.journal(entry_on(request, &facts, &Decision::new(Effect::Block, reason)), true)
            .err()
    }

    /// Waits until a person who is watching says that `task` is done, or says why none did.
    pub(crate) async fn ask_person(&self, task: &str, step: Option<u32>) -> Result<(), String> {
        let is_taken_over = *self.is_agent_paused.borrow();
        self.holds
            .hand_over(self.writer.redactor.text(task), step, is_taken_over)
            .await
    }

    /// Returns false if the agent was paused already.
    pub(crate) fn pause_agent(&self) -> bool {
        !self.is_agent_paused.send_replace(true)
    }

    pub(crate) fn resume_agent(&self) {
        self.is_agent_paused.send_replace(false);
    }

    /// Waits while the agent is paused, and returns whether it was.
    pub(crate) async fn agent_may_go_on(&self) -> bool {
        let was_paused = *self.is_agent_paused.borrow();
        if was_paused {
            let _ = self.is_agent_paused.subscribe().wait_for(|is_paused| !is_paused).await;
        }
        was_paused
    }

    /// Collects everything that the policy decides on: the request's own properties, and what is known of its hosts.
    pub(super) fn facts(&self, request: &Request<'_>) -> Facts {
        let mut facts = Facts::of(request, &self.settings.policy);
        self.add_dns_facts(&mut facts, request);
        facts
    }

    /// Adds what earlier DNS look-ups have shown: the destination's addresses, and whether a public page sent the
    /// request.
    fn add_dns_facts(&self, facts: &mut Facts, request: &Request<'_>) {
        self.names.inform(facts, request, &self.settings.policy);
        // A replay makes no DNS look-ups, so it cannot tell a public page from a local one.
        facts.from_public_page &= self.settings.replay.is_none() || self.goes_live(request);
    }

    pub(super) fn decide(&self, facts: &Facts) -> Decision {
        let own_ports = self.own_ports.locked().clone();
        self.unless_stopped(self.settings.policy.decide(facts, &own_ports))
    }

    /// Once a person has stopped the run, replaces every decision except a drop with a block.
    pub(super) fn unless_stopped(&self, decision: Decision) -> Decision {
        if self.stopped.is_cancelled() && decision.effect != Effect::Drop {
            return Decision::new(Effect::Block, "a person stopped the run");
        }
        decision
    }

    /// Runs the whole sequence that this module's documentation describes.
    async fn admit_with_facts(&self, request: &Request<'_>, mut facts: Facts) -> Result<Permit, Blocked> {
        let by_name = self.decide(&facts);
        // What a person or an approver was asked about is theirs to decide.
        let lacks_only_a_rule = by_name.effect == Effect::Hold && by_name.rule.is_none() && !by_name.is_production;
        if lacks_only_a_rule && !self.holds.could_approve() {
            self.proposal.locked().note_blocked(&by_name);
        }
        let mut decision = self
            .holds
            .ask_about_request(request, &facts, by_name.clone(), &self.writer.redactor)
            .await;
        let mut addresses = Err("it was not looked up".into());
        if decision.effect == Effect::Allow && request.dial {
            addresses = self.names.look_up(&facts, &self.settings.policy).await;
            self.add_dns_facts(&mut facts, request);
            facts.set_addresses(addresses.as_deref().unwrap_or_default());
            let by_address = self.decide(&facts);
            if by_address != by_name {
                decision = self
                    .holds
                    .ask_about_request(request, &facts, by_address, &self.writer.redactor)
                    .await;
            }
        }
        // The wrapped command opens thousands of tunnels and sends thousands of WebSocket messages. They count as
        // writes but do not show what they change, so the ones that need no permission are not journalled.
        let is_opaque = request.party.meets_only_prohibitions() && matches!(request.method, "CONNECT" | MESSAGE);
        let is_notable = !decision.needs_no_permission() || (facts.is_write() && !is_opaque);
        if request.party.meets_only_prohibitions() && decision.effect == Effect::Allow {
            self.note_reached(request);
        }
        if is_notable || tracing::enabled!(Level::DEBUG) {
            learn_credentials(request, &self.writer.redactor);
        }
        let entry = self.journal(self.entry_with_message(request, &facts, &decision), is_notable)?;
        self.names.note_sent(&facts, request, &self.settings.policy);
        self.proposal.locked().note_sent(request, &facts);
        Ok(Permit::new(entry, request.url, addresses))
    }

    /// Journals the first time that the command reaches a host and port.
    pub(super) fn note_reached(&self, request: &Request<'_>) {
        let port = request.url.port_or_known_default().unwrap_or_default();
        let host = request.url.host_str().unwrap_or_default();
        let place = format!("tcp://{host}:{port}");
        let is_own_listener = matches!(host, "127.0.0.1" | "[::1]" | "localhost") && self.is_own_port(port);
        {
            let mut reached = self.reached.locked();
            if reached.len() == MAX_REACHED {
                return self.writer.warn(format!(
                    "the journal names only the first {MAX_REACHED} hosts that the command reached"
                ));
            }
            if is_own_listener || !reached.insert(place.clone()) {
                return;
            }
        }
        let decision = Decision::new(Effect::Allow, "the command connected to it, and nothing forbids that");
        let entry = journal_entry("CONNECT", &place, Kind::Read, None, &decision);
        // A failed write shows in the writer's `failure`.
        let _ = self.writer.journal(JournalEntry {
            sender: sender_of(request.party),
            ..entry
        });
    }

    /// Builds the journal entry. If a WebSocket message is a write or needs permission, the entry includes its text,
    /// because a message has no HTTP exchange of its own to be stored in.
    fn entry_with_message(&self, request: &Request<'_>, facts: &Facts, decision: &Decision) -> JournalEntry {
        let keeps_text = request.method == MESSAGE && (facts.is_write() || !decision.needs_no_permission());
        let message = if keeps_text {
            shown_body(request, &self.writer.redactor)
        } else {
            None
        };
        JournalEntry {
            message,
            ..entry_on(request, facts, decision)
        }
    }

    /// A test that waits for a blocked request looks hung, so the first is not left for the summary. Our own driver
    /// reports blocks in its replies.
    fn tell_of_first_block(&self, entry: &JournalEntry) {
        let is_block = entry.decision == run::Decision::Blocked;
        if !is_block || self.has_own_driver() || self.has_told_of_block.swap(true, Ordering::Relaxed) {
            return;
        }
        let address = entry.url.split('?').next().unwrap_or_default();
        let [request, reason] = [&format!("{} {address}", entry.method), &entry.reason]
            .map(|text| printable(&shortened(&self.writer.redactor.text(text), MAX_TOLD_CHARACTERS)));
        say(format_args!(
            "first block: {request} ({reason}); what waits for it may fail or time out, and the summary will say what allows it"
        ));
    }

    /// Writes `entry` to the journal if `is_notable`. Returns `Ok` if its decision lets the request through. A request
    /// whose entry cannot be written is blocked.
    pub(super) fn journal(&self, mut entry: JournalEntry, is_notable: bool) -> Result<JournalEntry, Blocked> {
        debug!(why = %entry.reason, "{} {} {}", entry.decision, entry.method, entry.url);
        let written = if is_notable {
            self.writer.journal(entry.clone())
        } else {
            Ok(())
        };
        if !entry.decision.went_through() {
            self.tell_of_first_block(&entry);
            return Err(Blocked { entry: Box::new(entry) });
        }
        let Err(error) = written else {
            if entry.kind == Kind::Write {
                *self.last_write.locked() = Some(clock::now());
            }
            return Ok(entry);
        };
        entry.decision = run::Decision::Blocked;
        entry.reason = format!("the decision could not be written to the run's journal ({error})");
        entry.rule = None;
        entry.permission = None;
        // This write will probably fail too, but the writer counts the entry even then.
        let _ = self.writer.journal(entry.clone());
        Err(Blocked { entry: Box::new(entry) })
    }
}

impl Drop for JournalOnDrop<'_> {
    fn drop(&mut self) {
        if let Some(entry) = self.entry.take() {
            let _ = self.guard.journal(entry, true);
        }
    }
}
