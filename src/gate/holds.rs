//! Requests that wait for a person. An answer goes to the one request that was shown, which lapses
//! when its time is up, its client leaves, or no one is left to answer.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use tokio::sync::{oneshot, watch};
use tracing::debug;
use url::Url;

use crate::browser::cdp::Session;
use crate::clock::now_ms;
use crate::locked::Locked;
use crate::policy::{BodyFacts, Decision, Effect, Facts, Request, Suggestion};
use crate::redact::{Flow, Redactor};
use crate::run::sha256;
use crate::terminal::shortened;

/// How long a watcher has to answer, without `--wait-approval`.
const WATCHED_WAIT: Duration = Duration::from_secs(120);
const HAND_OVER_WAIT: Duration = Duration::from_secs(600);
const MAX_HELD: usize = 256;
/// How many connections Chromium opens to one origin without HTTP/2, which it speaks to us only over TLS.
const CONNECTIONS_PER_ORIGIN: usize = 6;
const MAX_SHOWN_BODY: usize = 4000;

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
    pub(crate) operation: Option<String>,
    pub(crate) body: Option<String>,
    pub(crate) reason: String,
    pub(crate) production: bool,
    /// What [`Answer::Always`] would add to the settings. Empty where that answer is not on offer.
    pub(crate) rules: Vec<String>,
    /// When it lapses, in ms since the epoch.
    pub(crate) expires: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Answer {
    Once,
    Run,
    Always,
    Deny,
}

/// Gives the tab that a person is to use now, which may be a popup that their sign-in has opened.
pub(crate) type HandedTab = Arc<dyn Fn() -> Option<Session> + Send + Sync>;

/// Who approved and how, or why no one did.
type Reply = Result<String, String>;

pub(crate) struct Holds {
    wait_approval: Option<Duration>,
    state: Mutex<State>,
    changed: watch::Sender<()>,
}

#[derive(Default)]
struct State {
    waiting: Vec<Hold>,
    /// From what a grant covers to who gave it.
    grants: HashMap<String, String>,
    /// By process id.
    watchers: Vec<i32>,
    has_ended: bool,
    /// Of the latest hand-over.
    handed_tab: Option<HandedTab>,
}

struct Hold {
    shown: Held,
    /// What a grant for it would cover. A hand-over has none.
    scope: Option<String>,
    wanted: Vec<Suggestion>,
    reply: oneshot::Sender<Reply>,
}

/// Takes a hold off the list however its wait ends.
struct Listed<'a>(&'a Holds, String);

/// Counts a process as watching until it is dropped.
pub(crate) struct Watcher<'a>(&'a Holds, i32);

impl Holds {
    pub(super) fn new(wait_approval: Option<Duration>) -> Self {
        Self { wait_approval, state: Mutex::default(), changed: watch::Sender::new(()) }
    }

    pub(super) fn could_approve(&self) -> bool {
        let state = self.state.locked();
        self.is_attended(&state) || !state.grants.is_empty()
    }

    /// Turns a decision that holds into one that allows or blocks.
    pub(super) async fn settle(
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
            return Decision { effect: Effect::Block, ..decision };
        }
        learn_credentials(request, redactor);
        let mut wanted = decision.wanted.clone().unwrap_or_default();
        wanted.iter_mut().for_each(|wanted| wanted.rule = redactor.rule(&wanted.rule));
        let shown = Held {
            step: request.step,
            method: request.method.into(),
            body: shown_body(request, redactor),
            url: redactor.text(&request.address()),
            operation: facts.operation().map(|names| redactor.text(&names)),
            reason: redactor.text(&decision.reason),
            production: decision.is_production,
            rules: wanted.iter().map(|wanted| wanted.rule.clone()).collect(),
            ..Held::default()
        };
        let wait = self.wait_approval.unwrap_or(WATCHED_WAIT);
        match self.hold(shown, Some(scope(request, facts, &decision)), wanted, wait).await {
            Ok(permission) => decision.approved(permission),
            Err(why) => decision.lapsed(&why),
        }
    }

    /// For an upload, a download or a script. A grant covers all of that kind at one address.
    pub(super) async fn settle_action(&self, shown: Held, decision: Decision) -> Decision {
        if !self.could_approve() {
            return decision;
        }
        let scope = format!("{} {}", shown.method, shown.url.split(['?', '#']).next().unwrap_or_default());
        let shown =
            Held { body: shown.body.map(|body| within_limit(&body, &format!("{} bytes", body.len()))), ..shown };
        match self.hold(shown, Some(scope), Vec::new(), self.wait_approval.unwrap_or(WATCHED_WAIT)).await {
            Ok(permission) => decision.approved(permission),
            Err(why) => decision.lapsed(&why),
        }
    }

    pub(super) async fn hand_over(&self, task: String, step: Option<u32>, tab: HandedTab) -> Result<(), String> {
        self.state.locked().handed_tab = Some(tab);
        let shown = Held { step, method: HAND_OVER.into(), reason: task, ..Held::default() };
        self.hold(shown, None, Vec::new(), HAND_OVER_WAIT).await.map(drop)
    }

    /// The tab that a watcher may see and use, for as long as that hand-over lasts.
    pub(crate) fn handed_tab(&self, id: &str, pid: i32) -> Result<Session, String> {
        let state = self.state.locked();
        let is_handed = state.waiting.iter().any(|hold| hold.shown.id == id && hold.scope.is_none());
        let tab = state.handed_tab.clone().filter(|_| is_handed && state.watchers.contains(&pid));
        drop(state);
        tab.ok_or("the browser is the agent's again")?().ok_or_else(|| "the tab is closed".into())
    }

    pub(crate) fn list(&self) -> Vec<Held> {
        self.state.locked().waiting.iter().map(|hold| hold.shown.clone()).collect()
    }

    pub(crate) fn changes(&self) -> watch::Receiver<()> {
        self.changed.subscribe()
    }

    pub(crate) fn watch(&self, pid: i32) -> Watcher<'_> {
        self.state.locked().watchers.push(pid);
        Watcher(self, pid)
    }

    /// `keep` saves the rules of an answer that is for good.
    pub(crate) fn answer(
        &self,
        id: &str,
        answer: Answer,
        (user, pid): (&str, i32),
        keep: impl FnOnce(&[Suggestion]) -> Result<(), String>,
    ) -> Result<Held, String> {
        let mut state = self.state.locked();
        let who = match state.watchers.contains(&pid) {
            true => format!("{user} in watch (pid {pid})"),
            false if self.wait_approval.is_some() => format!("{user} by command (pid {pid})"),
            false => return Err("this run was started without --wait-approval; answer in `webwitness watch`".into()),
        };
        let hold = state.waiting.iter().find(|hold| hold.shown.id == id).ok_or_else(|| {
            format!("nothing is held as {id:?}: it lapsed or was answered; `webwitness pending` lists what is held")
        })?;
        let reply = match answer {
            Answer::Once => Ok(format!("approved once by {who}")),
            Answer::Run => Ok(format!("approved for this run by {who}")),
            Answer::Always if hold.wanted.is_empty() => {
                return Err("no allow rule could let this through; approve it once or for this run".into());
            }
            Answer::Always => keep(&hold.wanted).map(|()| Ok(format!("approved always by {who}")))?,
            Answer::Deny => Err(format!("denied by {who}")),
        };
        let shown = hold.shown.clone();
        let granted = hold.scope.clone().filter(|_| matches!(answer, Answer::Run | Answer::Always));
        self.release(&mut state, &reply, |hold| hold.shown.id == id || granted.is_some() && hold.scope == granted);
        state.grants.extend(granted.zip(reply.ok()));
        Ok(shown)
    }

    /// Blocks all that is held, and all that would be.
    pub(crate) fn end(&self) {
        let mut state = self.state.locked();
        state.has_ended = true;
        self.release(&mut state, &Err("the run ended before anyone answered".into()), |_| true);
    }

    fn is_attended(&self, state: &State) -> bool {
        !state.has_ended && (self.wait_approval.is_some() || !state.watchers.is_empty())
    }

    async fn hold(&self, mut shown: Held, scope: Option<String>, wanted: Vec<Suggestion>, wait: Duration) -> Reply {
        let (reply, mut replied) = oneshot::channel();
        let listed = {
            let mut state = self.state.locked();
            if let Some(permission) = scope.as_ref().and_then(|scope| state.grants.get(scope)) {
                return Ok(permission.clone());
            }
            if !self.is_attended(&state) || scope.is_none() && state.watchers.is_empty() {
                return Err("no one is watching with `webwitness watch`".into());
            }
            if state.waiting.len() >= MAX_HELD {
                return Err(format!("{MAX_HELD} requests were already waiting for an answer"));
            }
            // Random, so that a late answer cannot fall on another run's request.
            shown.id = format!("{:010x}", RandomState::new().hash_one(()) >> 24);
            shown.expires = now_ms() + wait.as_millis() as u64;
            shown.reason += state.crowding(&shown.url).as_deref().unwrap_or_default();
            debug!(id = %shown.id, "held {} {} for a person", shown.method, shown.url);
            let listed = Listed(self, shown.id.clone());
            state.waiting.push(Hold { shown, scope, wanted, reply });
            listed
        };
        self.changed.send_replace(());
        if let Ok(Ok(reply)) = tokio::time::timeout(wait, &mut replied).await {
            return reply;
        }
        drop(listed);
        // An answer that was accepted as the time ran out still counts.
        replied.try_recv().unwrap_or_else(|_| Err(format!("no one answered in {} s", wait.as_secs_f64())))
    }

    fn release(&self, state: &mut State, reply: &Reply, is_released: impl Fn(&Hold) -> bool) {
        for hold in state.waiting.extract_if(.., |hold| is_released(hold)) {
            let _ = hold.reply.send(reply.clone());
        }
        self.changed.send_replace(());
    }
}

impl State {
    /// What to tell the watcher if one more hold on `url` leaves the browser no connection to its origin.
    fn crowding(&self, url: &str) -> Option<String> {
        let origin = |url: &str| Url::parse(url).ok().filter(|url| url.scheme() == "http").map(|url| url.origin());
        let crowded = origin(url)?;
        let others = self.waiting.iter().filter(|hold| origin(&hold.shown.url).as_ref() == Some(&crowded));
        (others.count() + 1 >= CONNECTIONS_PER_ORIGIN).then(|| format!(
            "; held requests now take all {CONNECTIONS_PER_ORIGIN} of the browser's connections to {}, so its other \
             requests and navigations there wait until one is answered",
            crowded.ascii_serialization()
        ))
    }
}

impl Drop for Listed<'_> {
    fn drop(&mut self) {
        self.0.state.locked().waiting.retain(|hold| hold.shown.id != self.1);
        self.0.changed.send_replace(());
    }
}

impl Drop for Watcher<'_> {
    fn drop(&mut self) {
        let Self(holds, pid) = *self;
        let mut state = holds.state.locked();
        if let Some(place) = state.watchers.iter().position(|watcher| *watcher == pid) {
            state.watchers.remove(place);
        }
        if state.watchers.is_empty() {
            let needs_watcher = |hold: &Hold| holds.wait_approval.is_none() || hold.scope.is_none();
            holds.release(&mut state, &Err("the person watching left without answering".into()), needs_watcher);
        }
    }
}

/// Before anything of a request is shown or journalled, since its address or its body may repeat them.
pub(super) fn learn_credentials(request: &Request<'_>, redactor: &Redactor) {
    let text = |value: &hyper::header::HeaderValue| String::from_utf8_lossy(value.as_bytes()).into_owned();
    redactor.headers(&mut request.headers.iter().map(|(name, value)| (name.to_string(), text(value))).collect());
}

/// Method, origin, path and operations. Where the operation cannot be named, only the very same request is like it.
fn scope(request: &Request<'_>, facts: &Facts, decision: &Decision) -> String {
    let content = facts.hides_operation().then(|| (request.raw_target, sha256(request.body.bytes())));
    format!("{} {} {} {content:?}", request.url.scheme(), facts.identity(), decision.is_production)
}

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
        Ok(text) => within_limit(text, &size),
        Err(_) => format!("({size}, not all text)"),
    })
}

fn within_limit(text: &str, size: &str) -> String {
    let shown = shortened(text, MAX_SHOWN_BODY);
    if shown == text { shown } else { format!("{shown} ({size} in all)") }
}
