//! The fake clock that all the pages, frames and workers of one browser context share. It does not tick, but jumps when
//! the client acts, so that runs are repeatable. `docs/freeze.md` has the rules.
//!
//! The clock's times are milliseconds since the epoch.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures_util::future::join_all;
use tokio::time::timeout;
use url::Url;

use super::own_script::{at_document_start, own_script};
use super::page::{ExecutionContext, Page};
use super::recording::Recording;
use crate::model::run::Freeze;
use crate::record::browser::cdp::Session;
use crate::record::browser::cdp::page::{
    AddScriptToEvaluateOnNewDocumentParams, RemoveScriptToEvaluateOnNewDocumentParams,
};
use crate::record::browser::cdp::runtime::{AddBindingParams, EvaluateParams};
use crate::record::browser::freeze::{self, Move, Start};
use crate::system::clock::now_ms;
use crate::system::locked::Locked;

/// How far an action moves the clock.
const ACTION_MS: i64 = 50;
const SECOND_MS: i64 = 1000;
/// A shorter pause between a client's commands is just processing time, which depends on the machine, and is ignored.
/// Longer pauses advance the clock, rounded up to a multiple of this.
const WAIT_UNIT: Duration = Duration::from_millis(100);
/// How far a clock that started at the real time may run ahead of it, so that pages do not send future times to a
/// server.
const MAX_LEAD_MS: i64 = 2000;
/// The value of [`Time::step`] before the first action. The number itself is arbitrary, but it seeds the pages' random
/// numbers, so changing it would make new runs differ from stored ones.
const FIRST_STEP: i64 = 1_783_123_200_000;
/// How long to wait for a page to report its clock's time.
const ANSWER_WAIT: Duration = Duration::from_millis(250);
/// A page that reports this time or a later one is ignored, since adding to it could overflow.
const IMPLAUSIBLE_TIME: i64 = i64::MAX / 2;

/// What a client is about to do.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Occasion {
    Navigation,
    Action,
    /// It continues an action, for instance by releasing a button.
    RestOfAction,
}

pub(super) struct FrozenClock {
    freeze: Freeze,
    recording: Arc<Recording>,
    state: Mutex<State>,
}

struct State {
    /// The time at which the clock started. It is 0 if pages see the real time, in which case this clock still orders
    /// their timers, and counts the steps that their random numbers depend on.
    start: i64,
    time: Time,
    /// How long the client has waited since the clock last moved.
    waited: Duration,
    readers_by_session: HashMap<Arc<str>, Reader>,
}

/// The clock's current time, and the inputs from which pages seed their random numbers.
#[derive(Clone, Copy)]
struct Time {
    now: i64,
    /// The real time at which the clock moved to `now`.
    since: u64,
    /// A counter that grows with each action, and so gives each action its own random numbers.
    step: i64,
    /// The run's seed.
    seed: u64,
}

/// A page, a cross-site frame or a worker that reads the clock.
struct Reader {
    session: Session,
    /// The seed of the reader's tab.
    tab_seed: u32,
    /// The path of a worker's script. It is empty for a page or a frame.
    worker_script: String,
    /// Distinguishes a session's successive documents, or the workers that run one script.
    instance: usize,
    /// The tab's page. A worker has none.
    page: Option<Arc<Page>>,
    /// The identifier of the init script that passes the current [`Start`] to the session's next document.
    start_script: Option<String>,
}

impl FrozenClock {
    pub(super) fn new(freeze: Freeze, recording: Arc<Recording>) -> Arc<Self> {
        let start = if freeze.clock_is_today {
            now_ms().cast_signed()
        } else {
            freeze.frozen_at().unwrap_or_default()
        };
        let time = Time {
            now: start,
            since: now_ms(),
            step: FIRST_STEP,
            seed: recording.seeds.current(),
        };
        let state = State {
            start,
            time,
            waited: Duration::ZERO,
            readers_by_session: HashMap::new(),
        };
        Arc::new(Self {
            freeze,
            recording,
            state: Mutex::new(state),
        })
    }

    /// Installs the freeze in the current and future documents of a page's or a frame's session.
    pub(super) fn freeze_documents(&self, session: &Session, page: &Arc<Page>) {
        let reader = Reader {
            session: session.clone(),
            tab_seed: page.seed,
            worker_script: String::new(),
            instance: 0,
            page: Some(page.clone()),
            start_script: None,
        };
        let mut state = self.state.locked();
        session.send(AddBindingParams::new(freeze::BINDING));
        let script = freeze::document_script(&self.freeze, reader.start_at(state.time));
        session.send(at_document_start(script));
        state.readers_by_session.insert(session.id.clone(), reader);
    }

    /// Installs the freeze in a worker. `instance` distinguishes the workers that run the script at `url`.
    pub(super) fn freeze_worker(&self, session: &Session, tab_seed: u32, url: &str, instance: usize) {
        // The rest of an address, and all of a `blob:` address, may differ from run to run.
        let worker_script = match Url::parse(url) {
            Ok(url) if url.has_host() => url.path().to_owned(),
            _ => String::new(),
        };
        let reader = Reader {
            session: session.clone(),
            tab_seed,
            worker_script,
            instance,
            page: None,
            start_script: None,
        };
        self.state
            .locked()
            .readers_by_session
            .insert(session.id.clone(), reader);
        self.send_worker_freeze(session, &session.id);
    }

    /// Sends a worker's freeze script through any session on that worker. `own_session` is the recorder's session on
    /// it.
    pub(super) fn send_worker_freeze(&self, through: &Session, own_session: &str) {
        let state = self.state.locked();
        if let Some(reader) = state.readers_by_session.get(own_session) {
            let script = freeze::worker_script(&self.freeze, reader.start_at(state.time));
            through.send(EvaluateParams::new(own_script(&script)));
        }
    }

    /// Forgets the reader whose session has ended.
    pub(super) fn forget(&self, session: &str) {
        self.state.locked().readers_by_session.remove(session);
    }

    /// Notes that a session has a new document, so that its next one gets other random numbers.
    pub(super) fn document_began(self: &Arc<Self>, session: &str) {
        let mut state = self.state.locked();
        let time = state.time;
        if let Some(reader) = state.readers_by_session.get_mut(session) {
            reader.instance += 1;
            self.replace_start_script(reader, time);
        }
    }

    /// Adds a pause between the client's commands to the clock's next advance. A pause before the first action is
    /// ignored, since no page could have measured it.
    pub(super) fn client_waited(&self, silence: Duration) {
        let mut state = self.state.locked();
        if silence >= WAIT_UNIT && state.time.step != FIRST_STEP {
            state.waited += silence;
        }
    }

    /// Advances the clock before the client's input to `page`. That page is updated first, because its timers may have
    /// moved its own copy of the clock further ahead. All the other readers are then set to the time that it reports.
    pub(super) async fn advance(self: &Arc<Self>, page: &Page, occasion: Occasion) {
        let Some(planned) = self.plan_move(occasion) else {
            return;
        };
        let reached = move_main_frame(page, planned).await;

        let mut state = self.state.locked();
        let earliest = planned.to.max(state.time.now);
        state.time.now = reached.map_or(earliest, |reached| reached.max(earliest));
        state.time.since = now_ms();
        let time = state.time;
        let script = freeze::move_script(Move {
            to: time.now,
            ..planned
        });
        for reader in state.readers_by_session.values() {
            let Some(readers_page) = &reader.page else {
                reader.session.send(EvaluateParams::new(own_script(&script)));
                continue;
            };
            let unmoved = readers_page.contexts(|context| {
                context.is_in_session(&reader.session.id) && !context.is_observer && !is_main_world(page, context)
            });
            for context in unmoved {
                let _unawaited = readers_page.evaluate(&context, &script);
            }
            self.replace_start_script(reader, time);
        }
    }

    /// Decides how far the clock is to move, and counts the step. Returns `None` if it is to stay where it is.
    fn plan_move(&self, occasion: Occasion) -> Option<Move> {
        let mut state = self.state.locked();
        let real_now = now_ms().cast_signed();
        let is_today = self.freeze.clock_is_today;
        // A context may sit idle for a long time, so a clock that starts at the real time does so at the first action.
        if is_today && state.time.step == FIRST_STEP {
            state.start = real_now;
            state.time.now = real_now;
            self.recording.clock_started(real_now);
        }

        let waited_units = std::mem::take(&mut state.waited).div_duration_f64(WAIT_UNIT).ceil() as i64;
        let after_wait = state.time.now + waited_units * WAIT_UNIT.as_millis() as i64;
        let (mut to, mut unit) = match occasion {
            // Round up to a whole second since the start, which realigns runs whose clocks have drifted slightly apart.
            Occasion::Navigation => {
                let from = if is_today { after_wait.max(real_now) } else { after_wait };
                (from + SECOND_MS - (from - state.start) % SECOND_MS, SECOND_MS)
            }
            Occasion::Action => (after_wait + ACTION_MS, ACTION_MS),
            Occasion::RestOfAction if waited_units > 0 => (after_wait, 0),
            Occasion::RestOfAction => return None,
        };
        let latest_allowed = real_now + MAX_LEAD_MS;
        if is_today && to > latest_allowed {
            to = latest_allowed.max(state.time.now + 1);
            unit = unit.min(1);
        }

        if occasion != Occasion::RestOfAction {
            // The counter is not a time, but like `FIRST_STEP`, its increment must stay the same for stored runs to
            // match.
            state.time.step += SECOND_MS;
        }
        state.time.seed = self.recording.seeds.current();
        Some(Move {
            to,
            unit,
            step: state.time.step,
            seed: state.time.seed.into(),
        })
    }

    /// Makes the reader's next document start at `time`. Until the old script is removed both run, the newer one last.
    fn replace_start_script(self: &Arc<Self>, reader: &Reader, time: Time) {
        let source = own_script(&freeze::start_script(reader.start_at(time)));
        let added = reader.session.call(AddScriptToEvaluateOnNewDocumentParams::new(source));
        let clock = self.clone();
        let session = reader.session.id.clone();
        tokio::spawn(async move {
            let Ok(added) = added.await else { return };
            if let Some(reader) = clock.state.locked().readers_by_session.get_mut(&session) {
                reader.keep_newest_start_script(added.identifier.into());
            }
        });
    }
}

impl Reader {
    fn start_at(&self, time: Time) -> Start {
        Start {
            now: time.now,
            since: time.since,
            step: time.step,
            seed: time.seed.into(),
            tab: self.tab_seed,
            document: format!("{}{}", self.worker_script, self.instance),
        }
    }

    /// Removes the older of the known start script and one that was just added. The responses with their identifiers
    /// may be handled in either order.
    fn keep_newest_start_script(&mut self, added: String) {
        if self.page.is_none() {
            return;
        }
        let Some(known) = self.start_script.take() else {
            self.start_script = Some(added);
            return;
        };
        // The identifiers are growing decimal numbers, so a shorter one is older.
        let is_known_older = (known.len(), &known) <= (added.len(), &added);
        let (older, newer) = if is_known_older { (known, added) } else { (added, known) };
        self.start_script = Some(newer);
        self.session.send(RemoveScriptToEvaluateOnNewDocumentParams::new(older));
    }
}

/// Moves the clock in the page's main frame, and returns the time that it has reached there, if it answers in time.
async fn move_main_frame(page: &Page, planned: Move) -> Option<i64> {
    let script = freeze::move_script(planned);
    let contexts = page.contexts(|context| is_main_world(page, context));
    let calls = join_all(contexts.iter().map(|context| page.evaluate(context, &script)));
    // A tab that is between two documents does not answer.
    let is_navigating = page.activity.traffic().is_navigating();
    let max_wait = if is_navigating { Duration::ZERO } else { ANSWER_WAIT };
    let answers = timeout(max_wait, calls).await.unwrap_or_default();
    let times = answers.into_iter().flatten().filter_map(|answer| answer.as_i64());
    times.filter(|time| *time < IMPLAUSIBLE_TIME).max()
}

/// Whether this is the context in which the main frame's own scripts run.
fn is_main_world(page: &Page, context: &ExecutionContext) -> bool {
    !context.is_observer && context.frame == page.id
}
