//! Policy, approvals and the journal. Nothing is dialled without a [`Permit`], and none is issued
//! before its decision is on disk.
//!
//! The order is: decide, hold, look up, judge the addresses, journal, permit.

pub(crate) mod action;
pub(crate) mod holds;
pub(crate) mod names;
pub(crate) mod upload;

use std::net::IpAddr;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex};

use hyper::HeaderMap;
use tokio_util::sync::CancellationToken;
use url::Url;

use crate::clock::now_ms;
use crate::config::Settings;
use crate::locked::Locked;
pub(crate) use crate::policy::{BodyFacts, Request};
use crate::policy::{Facts, MESSAGE, Outcome, Preset, Verdict};
use crate::redact::writer::Log;
use crate::run::{Decision, Kind, Ruling};
pub(crate) use action::Action;
use holds::Holds;
use names::Addresses;
pub(crate) use names::Names;
pub(crate) use upload::Content;

pub(crate) struct Gate {
    pub(crate) settings: Arc<Settings>,
    pub(crate) log: Arc<Log>,
    names: Names,
    pub(crate) holds: Holds,
    own_ports: Mutex<Vec<u16>>,
    protects_sign_in: AtomicBool,
    pub(crate) stopped: CancellationToken,
}

/// Leave to send one request, to these addresses alone.
pub(crate) struct Permit {
    ruling: Ruling,
    addresses: Addresses,
}

#[derive(Debug)]
pub(crate) struct Refusal {
    pub(crate) ruling: Box<Ruling>,
}

/// Journals a message whose socket closes while it is held.
struct Unanswered<'a>(&'a Gate, Option<Ruling>);

const CLIENT_LEFT: &str = "its client left before it was approved";

impl Gate {
    pub(crate) fn new(settings: Arc<Settings>, log: Arc<Log>) -> Arc<Self> {
        Arc::new(Self {
            names: Names::default(),
            holds: Holds::new(settings.wait_approval),
            own_ports: Mutex::default(),
            protects_sign_in: AtomicBool::new(settings.policy.preset == Preset::Strict),
            stopped: CancellationToken::new(),
            settings,
            log,
        })
    }

    /// Keeps pages away from a control port of ours.
    pub(crate) fn reserve_port(&self, port: u16) {
        self.own_ports.locked().push(port);
    }

    /// Cancelled when a person stops the run. Nothing is admitted after that.
    pub(crate) fn stopped(&self) -> CancellationToken {
        self.stopped.clone()
    }

    /// Blocks all that is held, and all that would be.
    pub(crate) fn end_holds(&self) {
        self.holds.end();
    }

    /// Whether a `live` rule sends it to the network despite a replay.
    pub(crate) fn goes_live(&self, request: &Request<'_>) -> bool {
        self.settings.live.iter().any(|rule| rule.matches(request.method, request.url))
    }

    /// Whether [`Gate::admit`] should be shown the body: it could change the verdict, or a person will look at it.
    pub(crate) fn needs_body(&self, request: &Request<'_>) -> bool {
        let (facts, policy) = (self.facts(request), &self.settings.policy);
        facts.could_be_graphql(policy)
            || match self.decide(&facts).outcome {
                Outcome::Allow => policy.minds_overrides_in_body(request),
                Outcome::Hold => self.holds.could_approve(),
                Outcome::Drop | Outcome::Block => false,
            }
    }

    /// May wait for a person. A caller that gives up on it calls [`Gate::abandoned`].
    pub(crate) async fn admit(&self, request: Request<'_>) -> Result<Permit, Refusal> {
        self.pass(&request, self.facts(&request)).await
    }

    /// The ruling on a request whose client left before [`Gate::admit`] had answered. It was not sent.
    pub(crate) fn abandoned(&self, request: &Request<'_>) -> Ruling {
        let facts = self.facts(request);
        let verdict = self.decide(&facts).lapsed(CLIENT_LEFT);
        let ruling = ruling_on(request, &facts, &verdict);
        self.journal(ruling, !verdict.is_plain()).unwrap_or_else(|refusal| *refusal.ruling)
    }

    /// For a client's message on the WebSocket that `opening` opened.
    pub(crate) async fn admit_message(&self, opening: &Request<'_>, payload: &[u8]) -> Result<Option<Permit>, Refusal> {
        let Some(mut facts) = Facts::of_message(opening, payload, &self.settings.policy) else { return Ok(None) };
        let message = Request { method: MESSAGE, body: BodyFacts::Whole(payload), ..*opening };
        self.inform(&mut facts, &message);
        let verdict = self.decide(&facts);
        let if_left =
            (verdict.outcome == Outcome::Hold).then(|| ruling_on(&message, &facts, &verdict.lapsed(CLIENT_LEFT)));
        let mut unanswered = Unanswered(self, if_left);
        let passed = self.pass(&message, facts).await;
        unanswered.1 = None;
        passed.map(Some)
    }

    /// For a connection that would pass unread. `None` unless `authority` is a `passthrough` host.
    pub(crate) async fn admit_tunnel(&self, authority: &str) -> Option<Result<Permit, Refusal>> {
        let url = Url::parse(&format!("https://{authority}/")).ok()?;
        self.settings.passthrough.iter().find(|hosts| hosts.matches(&url))?;
        let headers = HeaderMap::new();
        let request = Request::bare("CONNECT", &url, &headers);
        Some(self.pass(&request, self.facts(&request).passed_through()).await)
    }

    /// Journals a block that was decided elsewhere.
    pub(crate) fn refuse(&self, method: &str, url: &str, reason: &str, step: Option<u32>) -> Refusal {
        let ruling = ruling(method, url, Kind::Write, step, &Verdict::new(Outcome::Block, reason));
        // It is refused whether or not that can be written down.
        let _ = self.log.ruling(ruling.clone());
        Refusal { ruling: Box::new(ruling) }
    }

    /// Waits until a person who is watching says that `task` is done, or says why none did.
    pub(crate) async fn ask_person(&self, task: &str, step: Option<u32>) -> Result<(), String> {
        self.holds.hand_over(self.log.redactor.text(task), step).await
    }

    /// What is waiting for a person.
    pub(crate) fn held(&self) -> Vec<crate::session::control::Held> {
        self.holds.list()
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

    fn decide(&self, facts: &Facts) -> Verdict {
        let own_ports = self.own_ports.locked().clone();
        self.unless_stopped(self.settings.policy.decide(facts, &own_ports))
    }

    fn unless_stopped(&self, verdict: Verdict) -> Verdict {
        match self.stopped.is_cancelled() && verdict.outcome != Outcome::Drop {
            true => Verdict::new(Outcome::Block, "a person stopped the run"),
            false => verdict,
        }
    }

    async fn pass(&self, request: &Request<'_>, mut facts: Facts) -> Result<Permit, Refusal> {
        let by_name = self.decide(&facts);
        let mut verdict = self.holds.settle(request, &facts, by_name.clone(), &self.log.redactor).await;
        let mut addresses = Err("it was not looked up".into());
        if verdict.outcome == Outcome::Allow && request.dial {
            addresses = self.names.look_up(&facts, &self.settings.policy).await;
            self.inform(&mut facts, request);
            facts.set_addresses(addresses.as_deref().unwrap_or_default());
            let by_address = self.decide(&facts);
            if by_address != by_name {
                verdict = self.holds.settle(request, &facts, by_address, &self.log.redactor).await;
            }
        }
        let ruling = self.journal(ruling_on(request, &facts, &verdict), !verdict.is_plain() || facts.is_write())?;
        self.names.note_sent(&facts, request, &self.settings.policy);
        Ok(Permit { ruling, addresses })
    }

    /// `Ok` if the ruling lets something through, and is written down where it has to be.
    fn journal(&self, mut ruling: Ruling, is_notable: bool) -> Result<Ruling, Refusal> {
        let written = if is_notable { self.log.ruling(ruling.clone()) } else { Ok(()) };
        match written {
            Ok(()) if ruling.decision.went_through() => return Ok(ruling),
            Err(error) if ruling.decision.went_through() => {
                let reason = format!("the decision could not be written to the run's journal ({error})");
                ruling = Ruling { decision: Decision::Blocked, reason, rule: None, permission: None, ..ruling };
            }
            _ => {}
        }
        Err(Refusal { ruling: Box::new(ruling) })
    }
}

impl Permit {
    pub(crate) fn ruling(&self) -> &Ruling {
        &self.ruling
    }

    /// The addresses that were judged, or why there are none.
    pub(crate) fn addresses(&self) -> Result<&[IpAddr], &str> {
        self.addresses.as_deref().map_err(String::as_str)
    }
}

impl Refusal {
    /// What the agent is told.
    pub(crate) fn explanation(&self) -> String {
        let Ruling { method, url, decision, reason, rule, remedy, .. } = &*self.ruling;
        let address = url.split('?').next().unwrap_or_default();
        let mut text = format!("webwitness {decision} {method} {address}: {reason}.\n");
        text.extend(rule.iter().map(|rule| format!("Rule: {rule}\n")));
        text += "Nothing was sent. The app is not at fault, so do not change it to get round this.";
        text.extend(
            remedy.iter().map(|remedy| format!("\nIt is for the person who runs webwitness to allow it: {remedy}")),
        );
        text
    }
}

impl Drop for Unanswered<'_> {
    fn drop(&mut self) {
        if let Some(ruling) = self.1.take() {
            let _ = self.0.journal(ruling, true);
        }
    }
}

/// The journal's line for `verdict` on `request`. What is still held counts as blocked.
pub(crate) fn ruling_on(request: &Request<'_>, facts: &Facts, verdict: &Verdict) -> Ruling {
    let kind = if facts.is_write() { Kind::Write } else { Kind::Read };
    Ruling { operation: facts.operation(), ..ruling(request.method, &request.address(), kind, request.step, verdict) }
}

pub(crate) fn ruling(method: &str, url: &str, kind: Kind, step: Option<u32>, verdict: &Verdict) -> Ruling {
    let decision = match verdict.outcome {
        Outcome::Allow if verdict.is_approved => Decision::Approved,
        Outcome::Allow => Decision::Allowed,
        Outcome::Drop => Decision::Dropped,
        Outcome::Hold | Outcome::Block => Decision::Blocked,
    };
    Ruling {
        t: now_ms(),
        step,
        method: method.into(),
        url: url.into(),
        kind,
        decision,
        reason: verdict.reason.clone(),
        rule: verdict.rule.clone(),
        operation: None,
        permission: verdict.permission.clone().filter(|_| decision.went_through()),
        remedy: verdict.remedy().filter(|_| decision == Decision::Blocked),
        flagged: verdict.flagged,
    }
}
