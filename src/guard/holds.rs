//! The queue of held requests, which are those that wait for a person's approval. A watcher is a connected
//! `webwitness watch` command. A hand-over is a queue entry that asks a watcher to do a task in the browser.
//!
//! An answer carries a request's id, so it cannot be applied to another request by mistake. A request lapses, and is
//! blocked, when it times out, when its client disconnects, or when no one is left to answer.

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, RandomState};
use std::sync::Mutex;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use tokio::sync::{oneshot, watch};
use tracing::debug;
use url::{Origin, Url};

use super::approver::{self, DENIED};
use crate::config::{Approver, Settings};
use crate::model::policy::{BodyFacts, Decision, Effect, Facts, Request, Scope, Suggestion};
use crate::store::redact::{Flow, Redactor};
use crate::store::run::sha256;
use crate::system::clock::now_ms;
use crate::system::locked::Locked;
use crate::system::terminal::shortened;

/// How long a watcher has to answer, unless `--wait-approval` sets a time.
const DEFAULT_APPROVAL_TIMEOUT: Duration = Duration::from_secs(120);
/// How long a person has to finish a task that the agent has handed over.
const HAND_OVER_TIMEOUT: Duration = Duration::from_secs(600);
/// The most requests that can wait at once. Any more are blocked.
const MAX_HELD: usize = 256;
/// Chromium's limit on HTTP/1.1 connections to one origin. It matters only for `http://` origins, because Chromium
/// speaks HTTP/2 to the proxy for `https://` ones.
const CONNECTIONS_PER_ORIGIN: usize = 6;
const MAX_SHOWN_BODY_CHARS: usize = 4000;

/// The `method` of a [`Held`] that asks a person to do something in the browser.
pub(crate) const HAND_OVER: &str = "HAND-OVER";

/// A request that waits for a person, with its secrets redacted. `pending --json` prints these.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Held {
    pub(crate) id: String,
    pub(crate) step: Option<u32>,
    pub(crate) method: String,
    pub(crate) url: String,
    /// The names of the operations that the request calls, such as a GraphQL mutation's.
    pub(crate) operation: Option<String>,
    pub(crate) body: Option<String>,
    /// Why the request is held. For a hand-over, this is the task.
    pub(crate) reason: String,
    /// Whether the request goes to a production host.
    pub(crate) production: bool,
    /// The rules that [`Answer::Always`] would add to the settings. It is empty where that answer is not on offer.
    pub(crate) rules: Vec<String>,
    /// Whether this is a hand-over that the person began.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) is_taken_over: bool,
    /// When the request lapses, in ms since the epoch.
    pub(crate) expires: u64,
}

/// A person's answer to a held request.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Answer {
    /// Approves this request only.
    Once,
    /// Also approves matching requests for the rest of the run.
    Run,
    /// Like `Run`, and also saves allow rules in the settings.
    Always,
    Deny,
}

/// The outcome of a hold. `Ok` says who approved it and how, and `Err` says why no one did.
type Reply = Result<String, String>;

/// The requests that are held, the approvals that last for the run, and who is watching.
pub(crate) struct ApprovalQueue {
    /// The value of `--wait-approval`. If it is set, requests are held even when no one is watching.
    wait_approval: Option<Duration>,
    approvers: Vec<Approver>,
    state: Mutex<State>,
    /// Notifies subscribers when the waiting list changes.
    changed: watch::Sender<()>,
}

#[derive(Default)]
struct State {
    waiting: Vec<WaitingRequest>,
    /// The approvals that last for the run. Each maps a [`grant_key`] to a note of who approved.
    grants: HashMap<String, String>,
    /// The process ids of the `webwitness watch` commands that are connected.
    watchers: Vec<i32>,
    /// The ids of the held requests that were approved.
    approved: HashSet<String>,
    has_ended: bool,
}

struct WaitingRequest {
    shown: Held,
    /// Approving this request for the run approves every request with the same key. `None` marks a hand-over.
    grant_key: Option<String>,
    suggested_rules: Vec<Suggestion>,
    /// Whether an approver is being asked, so that the request goes on waiting when the last watcher leaves.
    has_approver: bool,
    reply: oneshot::Sender<Reply>,
}

/// Takes a hold off the waiting list when it is dropped, however the wait ends.
struct RemoveOnDrop<'a> {
    holds: &'a ApprovalQueue,
    id: String,
}

/// Counts a process as watching until it is dropped.
pub(crate) struct Watcher<'a> {
    holds: &'a ApprovalQueue,
    pid: i32,
}

impl ApprovalQueue {
    pub(super) fn new(settings: &Settings) -> Self {
        Self {
            wait_approval: settings.wait_approval,
            approvers: settings.approvers.clone(),
            state: Mutex::default(),
            changed: watch::Sender::new(()),
        }
    }

    /// Whether a held request could be approved, by a person, an approver or an earlier approval for the run.
    pub(crate) fn could_approve(&self) -> bool {
        let state = self.state.locked();
        self.is_attended(&state, self.approvers.last()) || !state.grants.is_empty()
    }

    /// Turns a hold into a decision that allows or blocks, waiting for a person if need be. Any other decision is
    /// returned unchanged.
    pub(super) async fn ask_about_request(
        &self,
        request: &Request<'_>,
        facts: &Facts,
        decision: Decision,
        redactor: &Redactor,
    ) -> Decision {
        if decision.effect != Effect::Hold {
            return decision;
        }
        if !self.could_approve() {
            return Decision {
                effect: Effect::Block,
                ..decision
            };
        }
        learn_credentials(request, redactor);
        let mut suggested_rules = decision.suggested_rules.clone().unwrap_or_default();
        for suggestion in &mut suggested_rules {
            suggestion.rule = redactor.rule(&suggestion.rule);
        }
        let shown = Held {
            step: request.step,
            method: request.method.into(),
            body: shown_body(request, redactor),
            url: redactor.text(&request.address()),
            operation: facts.operation().map(|names| redactor.text(&names)),
            reason: redactor.text(&decision.reason),
            production: decision.is_production,
            rules: suggested_rules
                .iter()
                .map(|suggestion| suggestion.rule.clone())
                .collect(),
            ..Held::default()
        };
        let grant_key = grant_key(request, facts, &decision);
        let approver = self.approver_for(&decision);
        match self.hold(shown, Some(grant_key), suggested_rules, approver).await {
            Ok(approval_note) => decision.approved(approval_note),
            Err(why) => decision.lapsed(&why),
        }
    }

    /// Waits for a person to decide on an upload, a download or a script. An approval for the run covers every action
    /// of that kind at that address. If no one could approve, the decision is returned unchanged.
    pub(super) async fn ask_about_action(&self, mut shown: Held, decision: Decision) -> Decision {
        if !self.could_approve() {
            return decision;
        }
        let address = shown.url.split(['?', '#']).next().unwrap_or_default();
        let grant_key = format!("{} {address}", shown.method);
        if let Some(body) = &mut shown.body {
            *body = shorten_body(body, &format!("{} bytes", body.len()));
        }
        let approver = self.approver_for(&decision);
        match self.hold(shown, Some(grant_key), Vec::new(), approver).await {
            Ok(approval_note) => decision.approved(approval_note),
            Err(why) => decision.lapsed(&why),
        }
    }

    /// Asks a person who is watching to do `task` in the browser, and waits until they say that it is done.
    pub(super) async fn hand_over(&self, task: String, step: Option<u32>, is_taken_over: bool) -> Result<(), String> {
        let shown = Held {
            step,
            method: HAND_OVER.into(),
            reason: task,
            is_taken_over,
            ..Held::default()
        };
        self.hold(shown, None, Vec::new(), None).await?;
        Ok(())
    }

    /// Whether the hand-over `id` is still open and `pid` is a connected watcher.
    pub(crate) fn is_handed_to(&self, id: &str, pid: i32) -> bool {
        let state = self.state.locked();
        let is_open = state
            .waiting
            .iter()
            .any(|hold| hold.shown.id == id && hold.is_hand_over());
        is_open && state.watchers.contains(&pid)
    }

    pub(crate) fn has_hand_over(&self) -> bool {
        self.state.locked().waiting.iter().any(WaitingRequest::is_hand_over)
    }

    pub(crate) fn was_approved(&self, id: &str) -> bool {
        self.state.locked().approved.contains(id)
    }

    pub(crate) fn list(&self) -> Vec<Held> {
        self.state
            .locked()
            .waiting
            .iter()
            .map(|hold| hold.shown.clone())
            .collect()
    }

    /// Returns a receiver that is notified when the waiting list changes.
    pub(crate) fn changes(&self) -> watch::Receiver<()> {
        self.changed.subscribe()
    }

    /// Registers the process `pid` as a watcher until the result is dropped.
    pub(crate) fn watch(&self, pid: i32) -> Watcher<'_> {
        self.state.locked().watchers.push(pid);
        Watcher { holds: self, pid }
    }

    /// Applies a person's answer to the held request `id`, and returns that request. `user` and `pid` identify who
    /// answered. For [`Answer::Always`], `save_rules` is called to add the request's rules to the settings.
    pub(crate) fn answer(
        &self,
        id: &str,
        answer: Answer,
        (user, pid): (&str, i32),
        save_rules: impl FnOnce(&[Suggestion]) -> Result<(), String>,
    ) -> Result<Held, String> {
        let mut state = self.state.locked();
        let who = if state.watchers.contains(&pid) {
            format!("{user} in watch (pid {pid})")
        } else if self.wait_approval.is_some() {
            format!("{user} by command (pid {pid})")
        } else {
            return Err("this run was started without --wait-approval; answer in `webwitness watch`".into());
        };
        let hold = state.waiting.iter().find(|hold| hold.shown.id == id).ok_or_else(|| {
            format!("nothing is held as {id:?}: it lapsed or was answered; `webwitness pending` lists what is held")
        })?;
        let reply = match answer {
            Answer::Once => Ok(format!("approved once by {who}")),
            Answer::Run => Ok(format!("approved for this run by {who}")),
            Answer::Always => {
                if hold.suggested_rules.is_empty() {
                    return Err("no allow rule could let this through; approve it once or for this run".into());
                }
                save_rules(&hold.suggested_rules)?;
                Ok(format!("approved always by {who}"))
            }
            Answer::Deny => Err(format!("{DENIED} {who}")),
        };
        let shown = hold.shown.clone();
        let granted = match answer {
            Answer::Run | Answer::Always => hold.grant_key.clone(),
            Answer::Once | Answer::Deny => None,
        };
        // A lasting approval also releases the other held requests that it covers.
        let is_answered =
            |hold: &WaitingRequest| hold.shown.id == id || (granted.is_some() && hold.grant_key == granted);
        self.release(&mut state, &reply, is_answered);
        if let Some(grant_key) = granted
            && let Ok(approval_note) = reply
        {
            state.grants.insert(grant_key, approval_note);
        }
        Ok(shown)
    }

    /// Blocks every held request. After this, nothing waits for a person.
    pub(crate) fn end(&self) {
        let mut state = self.state.locked();
        state.has_ended = true;
        let reply = Err("the run ended before anyone answered".into());
        self.release(&mut state, &reply, |_| true);
    }

    /// Whether anyone could answer: an approver, a watcher, or with `--wait-approval` a person by command.
    fn is_attended(&self, state: &State, approver: Option<&Approver>) -> bool {
        !state.has_ended && (approver.is_some() || self.wait_approval.is_some() || !state.watchers.is_empty())
    }

    /// A project's approver may not answer for a rule in the user's personal file.
    fn approver_for(&self, decision: &Decision) -> Option<&Approver> {
        self.approvers
            .iter()
            .rfind(|approver| !decision.is_held_by_person || approver.scope.may_lift(Scope::Person))
    }

    /// Lists `shown` for a person, asks the approver, and waits for the first answer. It returns at once if an earlier
    /// approval covers the request, or if no one could answer.
    async fn hold(
        &self,
        mut shown: Held,
        grant_key: Option<String>,
        suggested_rules: Vec<Suggestion>,
        approver: Option<&Approver>,
    ) -> Reply {
        let (reply, mut replied) = oneshot::channel();
        let is_hand_over = grant_key.is_none();
        let wait = if is_hand_over {
            HAND_OVER_TIMEOUT
        } else {
            self.wait_approval.unwrap_or(DEFAULT_APPROVAL_TIMEOUT)
        };
        let remove_on_drop = {
            let mut state = self.state.locked();
            if let Some(approval_note) = grant_key.as_ref().and_then(|grant_key| state.grants.get(grant_key)) {
                return Ok(approval_note.clone());
            }
            // A hand-over needs a watcher, even with `--wait-approval`.
            if !self.is_attended(&state, approver) || (is_hand_over && state.watchers.is_empty()) {
                return Err("no one is watching with `webwitness watch`".into());
            }
            if state.waiting.len() >= MAX_HELD {
                return Err(format!("{MAX_HELD} requests were already waiting for an answer"));
            }
            // The id is random, so that a late answer cannot match another run's request. The shift leaves 40 bits,
            // which is ten hex digits.
            shown.id = format!("{:010x}", RandomState::new().hash_one(()) >> 24);
            shown.expires = now_ms() + wait.as_millis() as u64;
            if let Some(warning) = state.connection_limit_warning(&shown.url) {
                shown.reason += &warning;
            }
            debug!(id = %shown.id, "held {} {} for a person", shown.method, shown.url);
            let remove_on_drop = RemoveOnDrop {
                holds: self,
                id: shown.id.clone(),
            };
            state.waiting.push(WaitingRequest {
                shown: shown.clone(),
                grant_key,
                suggested_rules,
                has_approver: approver.is_some(),
                reply,
            });
            remove_on_drop
        };
        self.changed.send_replace(());
        tokio::select! {
            Ok(reply) = &mut replied => return reply,
            () = self.let_approver_answer(approver, &shown) => {}
            () = tokio::time::sleep(wait) => {}
        }
        drop(remove_on_drop);
        // An answer that was accepted as the time ran out still counts.
        replied.try_recv().unwrap_or_else(|_| {
            let seconds = wait.as_secs_f64();
            Err(match approver {
                Some(approver) => format!("the approver {approver} gave no answer in {seconds} s"),
                None => format!("no one answered in {seconds} s"),
            })
        })
    }

    /// Applies the approver's answer to a held request. Without an approver, it never returns.
    async fn let_approver_answer(&self, approver: Option<&Approver>, held: &Held) {
        let Some(approver) = approver else {
            return std::future::pending().await;
        };
        let reply = approver::ask(approver, serde_json::json!(held).to_string()).await;
        self.release(&mut self.state.locked(), &reply, |hold| hold.shown.id == held.id);
    }

    /// Sends `reply` to each hold that `is_released` picks, and takes it off the waiting list.
    fn release(&self, state: &mut State, reply: &Reply, is_released: impl Fn(&WaitingRequest) -> bool) {
        for hold in state.waiting.extract_if(.., |hold| is_released(hold)) {
            if hold.reply.send(reply.clone()).is_ok() && reply.is_ok() {
                state.approved.insert(hold.shown.id);
            }
        }
        self.changed.send_replace(());
    }
}

impl WaitingRequest {
    fn is_hand_over(&self) -> bool {
        self.grant_key.is_none()
    }
}

impl State {
    /// Returns a warning for the watcher if holding `url` too would leave the browser no connection to its origin.
    fn connection_limit_warning(&self, url: &str) -> Option<String> {
        let origin = plain_http_origin(url)?;
        let is_same_origin = |hold: &&WaitingRequest| plain_http_origin(&hold.shown.url).as_ref() == Some(&origin);
        let already_held = self.waiting.iter().filter(is_same_origin).count();
        if already_held + 1 < CONNECTIONS_PER_ORIGIN {
            return None;
        }
        Some(format!(
            "; held requests now take all {CONNECTIONS_PER_ORIGIN} of the browser's connections to {}, so its other \
             requests and navigations there wait until one is answered",
            origin.ascii_serialization()
        ))
    }
}

impl Drop for RemoveOnDrop<'_> {
    fn drop(&mut self) {
        self.holds
            .state
            .locked()
            .waiting
            .retain(|hold| hold.shown.id != self.id);
        self.holds.changed.send_replace(());
    }
}

impl Drop for Watcher<'_> {
    fn drop(&mut self) {
        let Self { holds, pid } = *self;
        let mut state = holds.state.locked();
        if let Some(place) = state.watchers.iter().position(|watcher| *watcher == pid) {
            state.watchers.remove(place);
        }
        if state.watchers.is_empty() {
            let needs_watcher =
                |hold: &WaitingRequest| hold.is_hand_over() || (holds.wait_approval.is_none() && !hold.has_approver);
            holds.release(
                &mut state,
                &Err("the person watching left without answering".into()),
                needs_watcher,
            );
        }
    }
}

/// Teaches the redactor the credentials in a request's headers. Call it before any part of the request is shown or
/// journalled, since its URL or its body may repeat them.
pub(super) fn learn_credentials(request: &Request<'_>, redactor: &Redactor) {
    let text = |value: &hyper::header::HeaderValue| String::from_utf8_lossy(value.as_bytes()).into_owned();
    let mut headers = request
        .headers
        .iter()
        .map(|(name, value)| (name.to_string(), text(value)))
        .collect();
    // Redacting this copy makes the redactor remember the secret values.
    redactor.headers(&mut headers);
}

/// Builds the key under which an approval for the run is stored: the request's method, origin, path and operations, and
/// whether it goes to production. If an operation's name cannot be read, the key also includes the query and a hash of
/// the body, so that only an identical request matches.
fn grant_key(request: &Request<'_>, facts: &Facts, decision: &Decision) -> String {
    let content = facts
        .hides_operation()
        .then(|| (request.raw_target, sha256(request.body.bytes())));
    format!(
        "{} {} {} {content:?}",
        request.url.scheme(),
        facts.identity(),
        decision.is_production
    )
}

/// Returns the request's body as a person is shown it, redacted and shortened. Returns `None` if it has no body.
pub(super) fn shown_body(request: &Request<'_>, redactor: &Redactor) -> Option<String> {
    let bytes = match request.body {
        BodyFacts::Empty | BodyFacts::Whole([]) => return None,
        BodyFacts::Unread => return Some("(not read)".into()),
        BodyFacts::Whole(bytes) | BodyFacts::Partial(bytes) => bytes,
    };
    let clean = redactor.body(bytes, None, Flow::Sent);
    let size = match request.body {
        BodyFacts::Partial(_) => "over 1 MiB".into(),
        _ => format!("{} bytes", bytes.len()),
    };
    Some(match str::from_utf8(&clean) {
        Ok(text) => shorten_body(text, &size),
        Err(_) => format!("({size}, not all text)"),
    })
}

fn plain_http_origin(url: &str) -> Option<Origin> {
    let url = Url::parse(url).ok()?;
    (url.scheme() == "http").then(|| url.origin())
}

/// Shortens `text` for showing. If it was cut, `size` is added to say how long it was.
fn shorten_body(text: &str, size: &str) -> String {
    let shown = shortened(text, MAX_SHOWN_BODY_CHARS);
    if shown == text {
        shown
    } else {
        format!("{shown} ({size} in all)")
    }
}
