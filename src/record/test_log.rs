//! Which test each client is in. A runner's worker says when its tests begin and end, and a client is that worker's if it
//! descends from it.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use serde::{Deserialize, Serialize};

use crate::locked::Locked;
use crate::redact::Writer;
use crate::run::{Outcome, Test, TestName, sha256};
use crate::terminal::shortened;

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
    /// Each by its process id.
    workers: Vec<(i32, Option<Running>)>,
    attempts: HashMap<TestName, u32>,
    has_run_in_parallel: bool,
}

struct Running {
    test: u32,
    name: TestName,
    hook: Option<String>,
    /// How many the test itself has opened, under no hook, and how many each hook has.
    tabs_opened: HashMap<Option<String>, u32>,
}

impl TestLog {
    pub(super) fn new(writer: Arc<Writer>) -> Self {
        Self { writer, state: Mutex::default() }
    }

    pub(crate) fn announce(&self, worker: i32, announcement: Announcement) {
        let state = &mut *self.state.locked();
        match announcement {
            Announcement::Begin { title, file, project, attempt, shard } => {
                let (file, project) = (file.as_deref().map(relative), project.filter(|name| !name.is_empty()));
                self.begin(
                    state,
                    worker,
                    Test { name: TestName { file, title, project }, shard, ..Test::default() },
                    attempt,
                );
            }
            Announcement::Hook { name } => {
                if let Some(Some(running)) = state.running(&[worker]) {
                    running.hook = name;
                }
            }
            Announcement::End { outcome, error } => {
                let Some(ended) = state.running(&[worker]).and_then(Option::take) else { return };
                let plain = error.map(|error| anstream::adapter::strip_str(&error).to_string());
                let error = plain.map(|error| shortened(&self.writer.redactor.text(&error), MAX_ERROR_CHARACTERS));
                self.writer.end_test(ended.test, outcome, error);
            }
        }
    }

    /// The test that a client is in, and the hook.
    pub(crate) fn current(&self, client: &[i32]) -> Option<(u32, Option<String>)> {
        self.state.locked().running(client)?.as_ref().map(|running| (running.test, running.hook.clone()))
    }

    /// A seed for the client's new tab that is the same whichever tests ran before, and in whichever browser.
    pub(super) fn next_seed(&self, client: &[i32]) -> Option<u32> {
        let mut state = self.state.locked();
        let Running { name, hook, tabs_opened, .. } = state.running(client)?.as_mut()?;
        let count = tabs_opened.entry(hook.clone()).or_default();
        *count += 1;
        let opener = hook.clone().unwrap_or_else(|| name.to_string());
        u32::from_str_radix(&sha256(format!("{opener} {count}").as_bytes())[..7], 16).ok()
    }

    fn begin(&self, state: &mut State, worker: i32, test: Test, attempt: Option<u32>) {
        let place = state.workers.iter().position(|(pid, _)| *pid == worker).unwrap_or_else(|| {
            state.workers.push((worker, None));
            state.workers.len() - 1
        });
        if let Some(unended) = state.workers[place].1.take() {
            self.writer.end_test(unended.test, Outcome::Interrupted, None);
        }
        state.has_run_in_parallel |= state.workers.iter().any(|(_, running)| running.is_some());
        let last = state.attempts.entry(test.name.clone()).or_default();
        *last = attempt.unwrap_or(last.saturating_add(1));
        let name = test.name.clone();
        let test = self.writer.begin_test(Test { attempt: *last, worker: place as u32 + 1, ..test });
        state.workers[place].1 = Some(Running { test, name, hook: None, tabs_opened: HashMap::new() });
    }
}

impl State {
    /// Where tests run one at a time, even a client of no worker's, such as a daemon, is in the present one.
    fn running(&mut self, client: &[i32]) -> Option<&mut Option<Running>> {
        let own = client.iter().find_map(|pid| self.workers.iter().position(|(worker, _)| worker == pid));
        let any = || self.workers.iter().position(|(_, running)| running.is_some() && !self.has_run_in_parallel);
        let place = own.or_else(any)?;
        Some(&mut self.workers[place].1)
    }
}

/// To the working directory, so that it is the same in every checkout.
fn relative(file: &Path) -> String {
    let here = std::env::current_dir().unwrap_or_default();
    let mut climbs = here.ancestors().enumerate();
    let found =
        climbs.find_map(|(up, folder)| Some("../".repeat(up) + &file.strip_prefix(folder).ok()?.to_string_lossy()));
    found.unwrap_or_else(|| file.to_string_lossy().into_owned())
}
