//! The logs and settings that the recorders of all a run's browsers share.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex, Once};

use tokio_util::task::TaskTracker;

use super::blank_pages::BlankPages;
use super::capture_files::CaptureFiles;
use super::console_log::ConsoleLog;
use super::coverage::Coverage;
use super::network::NetworkLog;
use super::seeds::Seeds;
use super::step_log::StepLog;
use super::test_log::TestLog;
use crate::config::Settings;
use crate::guard::Guard;
use crate::model::run::{FileChange, Freeze, Step, StepAction, Unrecorded, edit_label};
use crate::store::redact::Writer;

pub(crate) struct Recording {
    pub(super) writer: Arc<Writer>,
    pub(super) guard: Arc<Guard>,
    pub(super) network: NetworkLog,
    pub(super) console: ConsoleLog,
    pub(super) steps: StepLog,
    pub(super) capture_files: CaptureFiles,
    pub(super) blank_pages: BlankPages,
    pub(crate) tests: TestLog,
    /// It is absent unless the run measures which lines ran.
    pub(crate) coverage: Option<Arc<Coverage>>,
    /// The kinds of browser-wide setting, such as cookies, that clients have applied since the last step. Their values
    /// are not recorded. The next step of any tab lists the kinds.
    pub(super) unrecorded: Mutex<BTreeSet<Unrecorded>>,
    /// How the pages' clocks and random numbers are frozen, if they are.
    pub(super) freeze: Option<Freeze>,
    pub(super) seeds: Seeds,
    /// The selectors of the elements that screenshots must not show.
    pub(super) masks: Vec<String>,
    /// The tasks that still have something to write to the disk.
    pub(super) writes: TaskTracker,
    /// Ensures that only the first clock to start is noted in the manifest.
    first_clock: Once,
    /// How many [`Pause`] values are alive.
    pauses: AtomicU32,
}

/// A guard that pauses the recording of steps while a person controls the browser.
pub(crate) struct Pause(Arc<Recording>);

impl Recording {
    pub(crate) fn new(
        writer: Arc<Writer>,
        guard: Arc<Guard>,
        network: NetworkLog,
        freeze: Option<Freeze>,
        settings: &Settings,
    ) -> Arc<Self> {
        // A closed tracker still accepts tasks, and its `wait` resolves whenever none is running.
        let writes = TaskTracker::new();
        writes.close();
        Arc::new(Self {
            steps: StepLog::new(writer.clone()),
            capture_files: CaptureFiles::new(writer.clone()),
            blank_pages: BlankPages::default(),
            tests: TestLog::new(writer.clone()),
            seeds: Seeds::new(writer.clone(), guard.clone(), freeze.as_ref(), settings),
            coverage: settings.coverage.then(|| Coverage::new(guard.clone())),
            console: ConsoleLog::start(writer.clone()),
            writer,
            guard,
            network,
            freeze,
            masks: settings.mask.clone(),
            writes,
            unrecorded: Mutex::default(),
            first_clock: Once::new(),
            pauses: AtomicU32::new(0),
        })
    }

    /// Resolves when every step that has ended is on disk, together with all that the pages have logged.
    pub(crate) async fn written(&self) {
        self.writes.wait().await;
        self.console.flush().await;
    }

    /// Records an edit that no tab has seen.
    pub(crate) fn add_edit(&self, files: Vec<FileChange>) {
        let number = self.steps.begin(Step {
            action: StepAction::Edit,
            label: edit_label(files.iter().map(|file| file.path.as_str())),
            files,
            ..Step::default()
        });
        self.steps.finish(number, |step| step.gap = None);
    }

    /// Notes that a browser context's clock has started at the real time. A replay of this run will start where the
    /// first such clock did.
    pub(super) fn clock_started(&self, time: i64) {
        self.first_clock.call_once(|| {
            self.writer.amend(|manifest| {
                if let Some(freeze) = &mut manifest.freeze {
                    freeze.clock = Some(time);
                }
            });
        });
    }

    pub(super) fn pause(self: &Arc<Self>) -> Pause {
        self.pauses.fetch_add(1, Ordering::Relaxed);
        self.network.set_private(true);
        Pause(self.clone())
    }

    pub(super) fn is_paused(&self) -> bool {
        self.pauses.load(Ordering::Relaxed) > 0
    }
}

impl Drop for Pause {
    fn drop(&mut self) {
        let recording = &self.0;
        let was_last = recording.pauses.fetch_sub(1, Ordering::Relaxed) == 1;
        recording.network.set_private(!was_last);
    }
}
