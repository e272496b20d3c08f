//! The frozen clock of one browser context, and the targets that read it. `docs/freeze.md` states how it moves.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures_util::future::join_all;
use url::Url;

use super::page::{ExecutionContext, Page, at_document_start, own_script};
use crate::browser::cdp::Session;
use crate::browser::cdp::page::{AddScriptToEvaluateOnNewDocumentParams, RemoveScriptToEvaluateOnNewDocumentParams};
use crate::browser::cdp::runtime::EvaluateParams;
use crate::browser::freeze::{self, Move, Start};
use crate::clock::now_ms;
use crate::locked::Locked;
use crate::run::Freeze;

const ACTION_MS: i64 = 50;
const SECOND_MS: i64 = 1000;
/// A shorter silence is the client's own work, which depends on the machine. Longer ones count in whole ones of these.
const MIN_WAIT: Duration = Duration::from_millis(100);
const ANSWER_WAIT: Duration = Duration::from_millis(250);

/// What a client is about to do.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Occasion {
    Navigation,
    Action,
    /// Such as letting go of a button.
    RestOfAction,
}

pub(super) struct FrozenClock {
    freeze: Freeze,
    /// 0 for a real clock. This one then still orders timers, and counts the steps that seeds depend on.
    start: i64,
    shared: Mutex<Shared>,
}

struct Shared {
    time: Time,
    /// How long the client has waited since the clock last moved.
    waited: Duration,
    /// By session.
    readers: HashMap<Arc<str>, Reader>,
}

#[derive(Clone, Copy)]
struct Time {
    now: i64,
    /// In real time.
    since: u64,
    step: i64,
}

struct Reader {
    session: Session,
    tab: u32,
    /// A worker's script, or empty.
    script: String,
    document: usize,
    /// Of a page or a frame: its script worlds, and the script that starts its next document.
    page: Option<(Arc<Page>, Option<String>)>,
}

impl FrozenClock {
    pub(super) fn new(freeze: Freeze) -> Arc<Self> {
        let start = freeze.frozen_at().unwrap_or_default();
        let time = Time { now: start, since: now_ms(), step: start };
        let shared = Shared { time, waited: Duration::ZERO, readers: HashMap::new() };
        Arc::new(Self { freeze, start, shared: Mutex::new(shared) })
    }

    /// Freezes the documents of a page's session, from the present one on.
    pub(super) fn freeze_documents(self: &Arc<Self>, session: &Session, page: &Arc<Page>) {
        let reader = Reader {
            session: session.clone(),
            tab: page.seed,
            script: String::new(),
            document: 0,
            page: Some((page.clone(), None)),
        };
        let mut shared = self.shared.locked();
        session.send(at_document_start(freeze::in_document(&self.freeze, reader.start(shared.time))));
        shared.readers.insert(session.id.clone(), reader);
    }

    /// `twin` tells apart workers that run the same script.
    pub(super) fn freeze_worker(&self, session: &Session, tab: u32, url: &str, twin: usize) {
        let script = Url::parse(url).ok().filter(|url| url.has_host()).map(|url| url.path().into()).unwrap_or_default();
        let reader = Reader { session: session.clone(), tab, script, document: twin, page: None };
        self.shared.locked().readers.insert(session.id.clone(), reader);
        self.freeze_worker_by(session, &session.id);
    }

    /// Sends the freeze of the worker that we know by `ours` through any session on it.
    pub(super) fn freeze_worker_by(&self, session: &Session, ours: &str) {
        let shared = self.shared.locked();
        if let Some(reader) = shared.readers.get(ours) {
            session.send(EvaluateParams::new(own_script(&freeze::in_worker(&self.freeze, reader.start(shared.time)))));
        }
    }

    pub(super) fn forget(&self, session: &str) {
        self.shared.locked().readers.remove(session);
    }

    /// Gives the tab's next document other random numbers than this one's.
    pub(super) fn document_began(self: &Arc<Self>, session: &str) {
        let mut shared = self.shared.locked();
        let time = shared.time;
        if let Some(reader) = shared.readers.get_mut(session) {
            reader.document += 1;
            self.restart(reader, time);
        }
    }

    /// Before the first action there is no page to measure it.
    pub(super) fn client_waited(&self, silence: Duration) {
        let mut shared = self.shared.locked();
        if silence >= MIN_WAIT && shared.time.step != self.start {
            shared.waited += silence;
        }
    }

    /// Moves the clock for the client's input to `page`, and past wherever that page has taken it.
    pub(super) async fn advance(self: &Arc<Self>, page: &Page, occasion: Occasion) {
        let Some(wanted) = self.next_move(occasion) else { return };
        let is_main = |context: &ExecutionContext| !context.is_observer && context.frame == page.id;
        let asked = join_all(page.contexts(is_main).iter().map(|it| page.evaluate(it, &freeze::moving(wanted))));
        // A tab that is between two documents does not answer.
        let patience = if page.traffic.locked().is_leaving() { Duration::ZERO } else { ANSWER_WAIT };
        let answers = tokio::time::timeout(patience, asked).await.unwrap_or_default();
        let reached =
            answers.into_iter().flatten().filter_map(|time| time.as_i64()).filter(|time| *time < i64::MAX / 2);

        let mut shared = self.shared.locked();
        let time = Time { now: reached.fold(wanted.to.max(shared.time.now), i64::max), since: now_ms(), ..shared.time };
        shared.time = time;
        let moving = freeze::moving(Move { to: time.now, ..wanted });
        for reader in shared.readers.values_mut() {
            let Some((readers_page, _)) = &reader.page else {
                reader.session.send(EvaluateParams::new(own_script(&moving)));
                continue;
            };
            let is_unmoved = |context: &ExecutionContext| {
                context.session.id == reader.session.id && !context.is_observer && !is_main(context)
            };
            for context in readers_page.contexts(is_unmoved) {
                drop(readers_page.evaluate(&context, &moving));
            }
            self.restart(reader, time);
        }
    }

    fn next_move(&self, occasion: Occasion) -> Option<Move> {
        let mut shared = self.shared.locked();
        let waited = std::mem::take(&mut shared.waited).div_duration_f64(MIN_WAIT).ceil() as i64;
        let now = shared.time.now + waited * MIN_WAIT.as_millis() as i64;
        let (to, unit) = match occasion {
            // Runs that have drifted apart by a moment meet again here.
            Occasion::Navigation => (now + SECOND_MS - (now - self.start) % SECOND_MS, SECOND_MS),
            Occasion::Action => (now + ACTION_MS, ACTION_MS),
            Occasion::RestOfAction if waited > 0 => (now, 0),
            Occasion::RestOfAction => return None,
        };
        shared.time.step += if unit > 0 { SECOND_MS } else { 0 };
        Some(Move { to, unit, step: shared.time.step })
    }

    /// Replaces the script that starts new documents. Until the old one is removed both run, the newer last.
    fn restart(self: &Arc<Self>, reader: &Reader, time: Time) {
        let source = freeze::start(reader.start(time));
        let added = reader.session.call(AddScriptToEvaluateOnNewDocumentParams::new(own_script(&source)));
        let (clock, session) = (self.clone(), reader.session.clone());
        tokio::spawn(async move {
            let Ok(added) = added.await else { return };
            let mut shared = clock.shared.locked();
            let Some(Reader { page: Some((_, kept)), .. }) = shared.readers.get_mut(&session.id) else { return };
            let mut both: Vec<_> = kept.take().into_iter().chain([added.identifier.into()]).collect();
            both.sort_by_key(|identifier: &String| (identifier.len(), identifier.clone()));
            *kept = both.pop();
            for older in both {
                session.send(RemoveScriptToEvaluateOnNewDocumentParams::new(older));
            }
        });
    }
}

impl Reader {
    fn start(&self, Time { now, since, step }: Time) -> Start {
        Start { now, since, step, tab: self.tab, document: format!("{}{}", self.script, self.document) }
    }
}
