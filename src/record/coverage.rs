//! Collects the browser's coverage of the pages' scripts and style sheets, and turns it into lines of the project's files.
//!
//! The browser has one set of counters for all who ask, and reading them resets them. So a client that turns to the
//! debugger or to coverage gets them to itself, and the run's coverage is then partial.

mod attribution;
mod loading;
mod rules;
mod scripts;
mod source_map;

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures_util::future::join_all;
use tokio::sync::OnceCell;
use tokio_util::task::TaskTracker;

use super::own_script::at_document_start;
use crate::guard::Guard;
use crate::model::run::{CoverageExtent, FileCoverage};
use crate::record::browser::cdp::{self, CallError, Session, css, debugger, dom, dom_debugger, profiler};
use crate::store::code::Project;
use crate::system::locked::Locked;
use attribution::Attribution;
use loading::{Loaded, Origin};
use scripts::Execution;

/// The commands by which a client takes the counters, or the right to resume a paused page.
const TAKE_OVERS: [&str; 3] = [
    "Debugger.enable",
    "Profiler.startPreciseCoverage",
    "CSS.startRuleUsageTracking",
];
/// A page's counters are lost with its document, and it answers no command once it has begun to leave. So it fires this
/// event just before, and a breakpoint on the event pauses it while they are read.
const LEAVING_EVENT: &str = "webwitness-leaving";
const READING_TIMEOUT: Duration = Duration::from_secs(5);
/// Scripts and sheets past this many are not measured.
const MAX_SOURCES: usize = 20_000;

pub(crate) struct Coverage {
    guard: Arc<Guard>,
    state: Mutex<State>,
    /// The texts, the source maps and the counters that are being fetched.
    fetches: TaskTracker,
}

#[derive(Default)]
struct State {
    /// By the hash of its text, so that a script which several pages load is counted once.
    scripts: HashMap<String, Script>,
    /// The hash of each script, by its id and its address. Tabs in one process share their ids and their counters.
    script_hashes: HashMap<(String, String), String>,
    /// By the id of the session, and then that of the sheet.
    sheets: HashMap<(Arc<str>, String), Sheet>,
    is_taken_over: bool,
    has_missed_a_reading: bool,
}

/// A text that is fetched in the background.
type Fetched = Arc<OnceCell<Loaded>>;

#[derive(Default)]
struct Script {
    loaded: Fetched,
    execution: Execution,
}

#[derive(Default)]
struct Sheet {
    loaded: Fetched,
    /// Where each rule that has applied ends, in UTF-16 units.
    used_rule_ends: Vec<usize>,
}

impl Coverage {
    pub(super) fn new(guard: Arc<Guard>) -> Arc<Self> {
        let fetches = TaskTracker::new();
        fetches.close();
        Arc::new(Self {
            guard,
            state: Mutex::default(),
            fetches,
        })
    }

    /// Starts to measure a page or a frame that has yet to run. A popup usually shares its opener's counters, which
    /// starting them again would reset.
    pub(super) fn start(&self, session: &Session, is_popup: bool) {
        if self.state.locked().is_taken_over {
            return;
        }
        session.send(debugger::EnableParams::default());
        if !is_popup {
            session.send(profiler::EnableParams {});
            session.send(profiler::StartPreciseCoverageParams {
                call_count: Some(true),
                detailed: Some(true),
                allow_triggered_updates: None,
            });
        }
        session.send(dom::EnableParams::default());
        session.send(css::EnableParams {});
        session.send(css::StartRuleUsageTrackingParams {});
        session.send(dom_debugger::SetEventListenerBreakpointParams::new(LEAVING_EVENT));
        let script = include_str!("coverage/leaving.js");
        session.send(at_document_start(format!(
            "(() => {{{script}\nannounceLeaving('{LEAVING_EVENT}');}})()"
        )));
    }

    /// `frame` is a frame of the session, through which a source map can be fetched.
    pub(super) fn script_parsed(&self, session: &Session, frame: &str, script: cdp::ParsedScript) {
        let mut state = self.state.locked();
        if !loading::may_be_of_project(&script.url) || state.scripts.len() >= MAX_SOURCES {
            return;
        }
        let id = script.script_id.clone();
        state
            .script_hashes
            .insert((id.clone(), script.url.clone()), script.hash.clone());
        if !state.scripts.contains_key(&script.hash) {
            let loaded = state.scripts.entry(script.hash).or_default().loaded.clone();
            let text = session.call(debugger::GetScriptSourceParams::new(id));
            let origin = Origin {
                url: script.url,
                map_address: script.source_map_url,
            };
            self.fetch(loaded, session, frame, origin, async { Ok(text.await?.script_source) });
        }
    }

    pub(super) fn sheet_added(&self, session: &Session, frame: &str, sheet: cdp::StyleSheet) {
        let mut state = self.state.locked();
        if sheet.is_constructed || sheet.source_url.contains("node_modules") || state.sheets.len() >= MAX_SOURCES {
            return;
        }
        let key = (session.id.clone(), sheet.style_sheet_id.clone());
        let loaded = state.sheets.entry(key).or_default().loaded.clone();
        let text = session.call(css::GetStyleSheetTextParams::new(sheet.style_sheet_id));
        let origin = Origin {
            url: sheet.source_url,
            map_address: sheet.source_map_url,
        };
        self.fetch(loaded, session, frame, origin, async { Ok(text.await?.text) });
    }

    /// Reads the counters of a page that has paused, and lets it go on.
    pub(super) fn paused(self: &Arc<Self>, session: &Session) {
        if !self.state.locked().is_taken_over {
            self.fetches.spawn(self.read(session));
            session.send(debugger::ResumeParams::default());
        }
    }

    /// Reads and resets a session's counters. The commands are sent at once, not when the result is first polled.
    pub(super) fn read(self: &Arc<Self>, session: &Session) -> impl Future<Output = ()> + use<> {
        let session = session.within(READING_TIMEOUT);
        let is_ours = !self.state.locked().is_taken_over;
        let answers = is_ours.then(|| {
            let scripts = session.call(profiler::TakePreciseCoverageParams {});
            (scripts, session.call(css::TakeCoverageDeltaParams {}))
        });
        let coverage = self.clone();
        async move {
            let Some((scripts, rules)) = answers else { return };
            let (scripts, rules) = (scripts.await, rules.await);
            let mut state = coverage.state.locked();
            state.has_missed_a_reading |= matches!(scripts, Err(CallError::Late(_)));
            for script in scripts.into_iter().flat_map(|answer| answer.result) {
                state.add_counts(script);
            }
            for rule in rules
                .into_iter()
                .flat_map(|answer| answer.coverage)
                .filter(|rule| rule.used)
            {
                if let Some(sheet) = state.sheets.get_mut(&(session.id.clone(), rule.style_sheet_id.into())) {
                    sheet.used_rule_ends.push(rule.end_offset as usize);
                }
            }
        }
    }

    pub(super) fn is_take_over(method: &str) -> bool {
        TAKE_OVERS.contains(&method)
    }

    /// Reads the counters for the last time, and leaves them and the debugger to a client.
    pub(super) async fn give_way(self: &Arc<Self>, sessions: &[Session]) {
        if self.state.locked().is_taken_over {
            return;
        }
        join_all(sessions.iter().map(|session| self.read(session))).await;
        self.state.locked().is_taken_over = true;
        for session in sessions {
            session.send(css::StopRuleUsageTrackingParams {});
            session.send(profiler::DisableParams {});
        }
        join_all(
            sessions
                .iter()
                .map(|session| session.within(READING_TIMEOUT).call(debugger::DisableParams {})),
        )
        .await;
    }

    /// Resolves when all that has been asked of the browser has come.
    pub(super) async fn fetched(&self) {
        self.fetches.wait().await;
    }

    /// Works out what became of each line of the project's files. Does blocking file I/O.
    pub(crate) fn of_files(&self, project: &Project) -> (Vec<FileCoverage>, CoverageExtent) {
        let state = self.state.locked();
        let mut attribution = Attribution::new(project);
        for script in state.scripts.values() {
            if let Some(loaded) = script.loaded.get() {
                for source in script.execution.lines_of(loaded) {
                    attribution.add_script(source);
                }
            }
        }
        let mut usage = rules::Usage::default();
        for sheet in state.sheets.values() {
            if let Some(loaded) = sheet.loaded.get() {
                for source in usage.add(loaded, &sheet.used_rule_ends) {
                    attribution.add_mapped_sheet(source);
                }
            }
        }
        attribution.add_rules(&usage);
        let is_partial = state.is_taken_over || state.has_missed_a_reading;
        (
            attribution.into_files(),
            if is_partial {
                CoverageExtent::Partial
            } else {
                CoverageExtent::Whole
            },
        )
    }

    fn fetch(
        &self,
        into: Fetched,
        session: &Session,
        frame: &str,
        origin: Origin,
        text: impl Future<Output = Result<String, CallError>> + Send + 'static,
    ) {
        let (session, frame, guard) = (session.clone(), frame.to_owned(), self.guard.clone());
        self.fetches.spawn(async move {
            if let Ok(text) = text.await {
                let map = origin.source_map(&session, &frame, &guard).await;
                let _ = into.set(Loaded {
                    url: origin.url,
                    text,
                    map,
                });
            }
        });
    }
}

impl State {
    fn add_counts(&mut self, counts: profiler::ScriptCoverage) {
        if let Some(hash) = self.script_hashes.get(&(counts.script_id.into(), counts.url))
            && let Some(script) = self.scripts.get_mut(hash)
        {
            script.execution.add(&counts.functions);
        }
    }
}
