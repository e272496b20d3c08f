//! Tracks which test each client process, such as Playwright, is currently running.
//!
//! A test runner's worker process announces when its tests begin and end. A client is in a worker's test if the client
//! is that process or descends from it.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use serde::{Deserialize, Serialize};

use super::seeds::seed_from_text;
use crate::model::run::{Outcome, Test, TestName};
use crate::store::redact::Writer;
use crate::system::locked::Locked;
use crate::system::terminal::shortened;

const MAX_ERROR_CHARACTERS: usize = 4000;

#[derive(clap::Subcommand, Serialize, Deserialize)]
pub(crate) enum Announcement {
    /// The steps from here on belong to this test
    Begin {
        title: String,
        #[arg(long)]
        file: Option<PathBuf>,
        /// Tells apart the settings, such as devices, that one test runs under
        #[arg(long)]
        project: Option<String>,
        /// From 1 [default: one more than this test's last]
        #[arg(long, value_name = "N")]
        attempt: Option<u32>,
        /// The part of the suite that this run holds, such as 1/3
        #[arg(long, value_name = "N/M")]
        shard: Option<String>,
    },
    /// The steps from here on are set-up or tear-down that tests share; with no NAME, they are the test's own again
    Hook { name: Option<String> },
    /// The hook NAME was set up for this test alone, so its steps are compared as the test's own
    #[command(hide = true)]
    OwnHook { name: String },
    /// The test is over
    End {
        #[arg(default_value = "passed")]
        outcome: Outcome,
        /// Why it failed
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
        error: Option<String>,
    },
}

/// The id of a process, and then those of its ancestors.
pub(crate) type Ancestry = Arc<[i32]>;

pub(crate) struct TestLog {
    writer: Arc<Writer>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// The workers, in the order in which they first began a test.
    workers: Vec<Worker>,
    /// The number of each test's latest attempt.
    attempts: HashMap<TestName, u32>,
    /// Whether two tests have ever been running at once.
    has_run_in_parallel: bool,
}

struct Worker {
    pid: i32,
    running: Option<RunningTest>,
}

struct RunningTest {
    /// The test's number in the run.
    number: u32,
    name: TestName,
    /// The hook that the worker is in, such as `beforeAll`, if it is not in the test's own body.
    hook: Option<String>,
    /// How many tabs each hook has opened. The test's own tabs are counted under `None`.
    tabs_opened: HashMap<Option<String>, u32>,
}

impl TestLog {
    pub(super) fn new(writer: Arc<Writer>) -> Self {
        Self {
            writer,
            state: Mutex::default(),
        }
    }

    /// Handles an announcement from the process with the id `worker`.
    pub(crate) fn announce(&self, worker: i32, announcement: Announcement) {
        let state = &mut *self.state.locked();
        match announcement {
            Announcement::Begin {
                title,
                file,
                project,
                attempt,
                shard,
            } => {
                let name = TestName {
                    file: file.as_deref().map(relative_to_working_directory),
                    title,
                    project: project.filter(|name| !name.is_empty()),
                };
                self.begin(
                    state,
                    worker,
                    Test {
                        name,
                        shard,
                        ..Test::default()
                    },
                    attempt,
                );
            }
            Announcement::Hook { name } => {
                if let Some(running) = state.test_of(&[worker]) {
                    running.hook = name;
                }
            }
            Announcement::OwnHook { name } => {
                if let Some(running) = state.test_of(&[worker]) {
                    self.writer.add_own_hook(running.number, name);
                }
            }
            Announcement::End { outcome, error } => {
                let Some(worker) = state.worker_of(&[worker]) else {
                    return;
                };
                let Some(ended) = worker.running.take() else { return };
                let error = error.map(|error| self.recordable_error(&error));
                self.writer.end_test(ended.number, outcome, error);
            }
        }
    }

    /// The number of the test that a client is in, and the hook if it is in one. `client` is the client's ancestry.
    pub(crate) fn current(&self, client: &[i32]) -> Option<(u32, Option<String>)> {
        let mut state = self.state.locked();
        let running = state.test_of(client)?;
        Some((running.number, running.hook.clone()))
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.state.locked().workers.is_empty()
    }

    /// A seed for the client's new tab that is the same whichever tests ran before, and in whichever browser.
    pub(super) fn next_seed(&self, client: &[i32]) -> Option<u32> {
        let mut state = self.state.locked();
        let running = state.test_of(client)?;
        let count = running.tabs_opened.entry(running.hook.clone()).or_default();
        *count += 1;
        let opener = running.hook.clone().unwrap_or_else(|| running.name.to_string());
        seed_from_text(&format!("{opener} {count}"))
    }

    fn begin(&self, state: &mut State, pid: i32, mut test: Test, attempt: Option<u32>) {
        let index = state.register_worker(pid);
        if let Some(unended) = state.workers[index].running.take() {
            self.writer.end_test(unended.number, Outcome::Interrupted, None);
        }
        state.has_run_in_parallel |= state.workers.iter().any(|worker| worker.running.is_some());

        let latest_attempt = state.attempts.entry(test.name.clone()).or_default();
        *latest_attempt = attempt.unwrap_or(latest_attempt.saturating_add(1));
        test.attempt = *latest_attempt;
        test.worker = index as u32 + 1;

        let name = test.name.clone();
        let number = self.writer.begin_test(test);
        state.workers[index].running = Some(RunningTest {
            number,
            name,
            hook: None,
            tabs_opened: HashMap::new(),
        });
    }

    /// A test's error without terminal colours, redacted and then shortened.
    fn recordable_error(&self, error: &str) -> String {
        let plain = anstream::adapter::strip_str(error).to_string();
        shortened(&self.writer.redactor.text(&plain), MAX_ERROR_CHARACTERS)
    }
}

impl State {
    /// Returns the index of the worker with this process id, and adds the worker if it is new.
    fn register_worker(&mut self, pid: i32) -> usize {
        if let Some(index) = self.index_of(pid) {
            return index;
        }
        self.workers.push(Worker { pid, running: None });
        self.workers.len() - 1
    }

    fn index_of(&self, pid: i32) -> Option<usize> {
        self.workers.iter().position(|worker| worker.pid == pid)
    }

    /// The nearest worker in a client's ancestry. While tests run one at a time, a client that descends from no worker,
    /// such as a daemon, belongs to the worker that is running a test.
    fn worker_of(&mut self, client: &[i32]) -> Option<&mut Worker> {
        if let Some(index) = client.iter().find_map(|pid| self.index_of(*pid)) {
            return Some(&mut self.workers[index]);
        }
        if self.has_run_in_parallel {
            return None;
        }
        self.workers.iter_mut().find(|worker| worker.running.is_some())
    }

    fn test_of(&mut self, client: &[i32]) -> Option<&mut RunningTest> {
        self.worker_of(client)?.running.as_mut()
    }
}

/// Makes a test file's path relative to the working directory, so that it is the same in every checkout.
fn relative_to_working_directory(file: &Path) -> String {
    let working_directory = std::env::current_dir().unwrap_or_default();
    for (levels_up, folder) in working_directory.ancestors().enumerate() {
        if let Ok(inside) = file.strip_prefix(folder) {
            return "../".repeat(levels_up) + &inside.to_string_lossy();
        }
    }
    file.to_string_lossy().into_owned()
}
