//! The frozen clock of one browser context, and the targets that read it.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures_util::future::join_all;
use url::Url;

use super::page::{ExecutionContext, Page, at_document_start};
use crate::browser::cdp::Session;
use crate::browser::cdp::page::{AddScriptToEvaluateOnNewDocumentParams, RemoveScriptToEvaluateOnNewDocumentParams};
use crate::browser::cdp::runtime::EvaluateParams;
use crate::browser::freeze::{self, Start};
use crate::locked::Locked;
use crate::run::Freeze;

/// How far each action moves the clock.
const STEP_MS: i64 = 1000;
const ANSWER_WAIT: Duration = Duration::from_millis(250);

pub(super) struct FrozenClock {
    freeze: Freeze,
    shared: Mutex<Shared>,
}

struct Shared {
    now: i64,
    /// By session.
    readers: HashMap<Arc<str>, Reader>,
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
        // Under `--clock real` it still counts the steps, which the seeds depend on.
        let shared = Shared { now: freeze.clock.unwrap_or_default(), readers: HashMap::new() };
        Arc::new(Self { freeze, shared: Mutex::new(shared) })
    }

    /// Freezes the documents of a page's session, from the present one on.
    pub(super) fn freeze_documents(self: &Arc<Self>, session: &Session, page: &Arc<Page>) {
        let reader = Reader {
            session: session.clone(),
            tab: page.ordinal,
            script: String::new(),
            document: 0,
            page: Some((page.clone(), None)),
        };
        let mut shared = self.shared.locked();
        session.send(at_document_start(freeze::in_document(&self.freeze, reader.start(shared.now))));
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
            session.send(EvaluateParams::new(freeze::in_worker(&self.freeze, reader.start(shared.now))));
        }
    }

    pub(super) fn forget(&self, session: &str) {
        self.shared.locked().readers.remove(session);
    }

    /// Gives the tab's next document other random numbers than this one's.
    pub(super) fn document_began(self: &Arc<Self>, session: &str) {
        let mut shared = self.shared.locked();
        let now = shared.now;
        if let Some(reader) = shared.readers.get_mut(session) {
            reader.document += 1;
            self.restart(reader, now);
        }
    }

    /// Moves the clock for an action in `page`, past wherever that page's timers have taken it.
    pub(super) async fn step(self: &Arc<Self>, page: &Page) {
        let wanted = self.shared.locked().now + STEP_MS;
        let step = |at: i64| format!("{}?.step({at})", freeze::HANDLE);
        let is_main = |context: &ExecutionContext| !context.is_observer && context.frame == page.id;
        let asked = join_all(page.contexts(is_main).iter().map(|context| page.evaluate(context, &step(wanted))));
        let answers = tokio::time::timeout(ANSWER_WAIT, asked).await.unwrap_or_default();
        let reached = answers.into_iter().flatten().filter_map(|time| time.as_i64()).max();

        let mut shared = self.shared.locked();
        let now = reached.filter(|time| *time < i64::MAX / 2).unwrap_or(wanted).max(wanted).max(shared.now);
        shared.now = now;
        for reader in shared.readers.values_mut() {
            let Some((readers_page, _)) = &reader.page else {
                reader.session.send(EvaluateParams::new(step(now)));
                continue;
            };
            let is_unmoved = |context: &ExecutionContext| {
                context.session.id == reader.session.id && !context.is_observer && !is_main(context)
            };
            for context in readers_page.contexts(is_unmoved) {
                drop(readers_page.evaluate(&context, &step(now)));
            }
            self.restart(reader, now);
        }
    }

    /// Replaces the script that starts new documents. Until the old one is removed both run, the newer last.
    fn restart(self: &Arc<Self>, reader: &Reader, now: i64) {
        let source = freeze::start(reader.start(now));
        let added = reader.session.call(AddScriptToEvaluateOnNewDocumentParams::new(source));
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
    fn start(&self, now: i64) -> Start {
        Start { now, tab: self.tab, document: format!("{}{}", self.script, self.document) }
    }
}
