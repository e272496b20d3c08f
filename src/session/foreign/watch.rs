//! Looks over the command's descendants many times a second, and stops or notes each foreign browser.
//!
//! On Linux we adopt the command's orphans, so none can leave our tree. Elsewhere an orphan is known by the run's
//! variables in its environment.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread::JoinHandle;
use std::time::Duration;

use anyhow::Result;
use rustix::process::{Pid, Signal, getpid, kill_process};
use tracing::debug;

use super::recognise::{AutomatedBrowser, name_of, recognise};
use super::remedy::{Lineage, remedy};
use crate::config::ForeignBrowsers;
use crate::run::{Fate, ForeignBrowser};
use crate::session::browsers::Browsers;
use crate::session::live_run::LiveRun;
use crate::session::{clients, processes};
use crate::terminal::{BOLD, RED, printable, say, shortened, warn};

/// A browser needs several times as long to load a page.
const INTERVAL: Duration = Duration::from_millis(20);
const MAX_GENERATIONS: usize = 4096;

pub(crate) struct Watch {
    running: mpsc::Sender<()>,
    thread: JoinHandle<Tree>,
}

struct Tree {
    run: Arc<LiveRun>,
    browsers: Arc<Browsers>,
    own_pid: i32,
    known: HashMap<i32, Process>,
}

#[derive(Clone)]
struct Process {
    /// When it was first seen.
    parent: i32,
    standing: Standing,
    /// At the last look.
    words: Vec<String>,
}

/// A new process has its parent's.
#[derive(Clone, Copy, PartialEq)]
enum Standing {
    /// It does not descend from the command, or is part of a browser that stays, or of a nested run.
    Ignored,
    Watched,
    Ended,
}

impl Watch {
    pub(crate) fn start(run: Arc<LiveRun>, browsers: Arc<Browsers>) -> Result<Self> {
        let mut tree = Tree { run, browsers, own_pid: getpid().as_raw_nonzero().get(), known: HashMap::new() };
        let (running, stopped) = mpsc::channel();
        let thread = std::thread::Builder::new().name("foreign browsers".into()).spawn(move || {
            tree.look();
            while stopped.recv_timeout(INTERVAL) == Err(RecvTimeoutError::Timeout) {
                tree.look();
            }
            tree.look();
            tree
        })?;
        Ok(Self { running, thread })
    }

    /// Looks once more, and ends the clients' daemons that the command has left, whose browsers are gone.
    pub(crate) fn finish(self) -> Result<()> {
        drop(self.running);
        let mut tree = self.thread.join().map_err(|_| anyhow::anyhow!("the watch for foreign browsers failed"))?;
        let watched = tree.known.iter().filter(|(_, process)| process.standing == Standing::Watched);
        let daemons: Vec<_> =
            watched.filter(|(_, process)| clients::is_daemon(&process.words)).map(|(pid, _)| *pid).collect();
        daemons.into_iter().for_each(|pid| tree.set_standing(pid, Standing::Ended));
        Ok(())
    }
}

impl Tree {
    fn look(&mut self) {
        let mut present = processes::all();
        let is_present: HashSet<_> = present.iter().copied().collect();
        self.known.retain(|pid, _| is_present.contains(pid));
        present.sort_unstable();
        for pid in present {
            if self.standing(pid, MAX_GENERATIONS) == Some(Standing::Watched) {
                self.examine(pid);
            }
        }
    }

    /// `None` if it or its parent has just ended, or cannot be read. It is then asked for again at the next look.
    fn standing(&mut self, pid: i32, generations: usize) -> Option<Standing> {
        if let Some(known) = self.known.get(&pid) {
            return Some(known.standing);
        }
        let parent = processes::parent(pid)?;
        let standing = match parent {
            _ if parent == self.own_pid && self.browsers.owns(pid) => Standing::Ignored,
            _ if parent == self.own_pid => Standing::Watched,
            1 if !cfg!(target_os = "linux") && self.has_our_environment(pid) == Some(true) => Standing::Watched,
            ..=1 => Standing::Ignored,
            _ => self.standing(parent, generations.checked_sub(1)?)?,
        };
        self.known.insert(pid, Process { parent, standing, words: Vec::new() });
        if standing == Standing::Ended {
            end(pid);
        }
        Some(standing)
    }

    /// Any process may become a browser by `exec`, so each is read again.
    fn examine(&mut self, pid: i32) {
        let words = processes::words(pid);
        let Some(process) = self.known.get_mut(&pid).filter(|it| !words.is_empty() && it.words != words) else {
            return;
        };
        process.words.clone_from(&words);
        if is_nested_run(pid, &words) {
            return self.set_standing(pid, Standing::Ignored);
        }
        let Some(browser) = recognise(pid, &words) else { return };
        let is_given_our_proxy = browser.proxy_port().is_some_and(|port| self.run.gate.is_own_port(port));
        if is_given_our_proxy && !browser.bypasses_its_proxy() {
            debug!(pid, program = %browser.program, "a browser of the command's own uses our proxy");
            return self.set_standing(pid, Standing::Ignored);
        }
        let lineage = self.lineage(pid);
        let fate = self.fate_of(&words, &lineage);
        self.set_standing(pid, if fate == Fate::Stopped { Standing::Ended } else { Standing::Ignored });
        self.report(&browser, fate, lineage.starter(), remedy(&browser, &lineage, is_given_our_proxy));
    }

    fn lineage(&self, pid: i32) -> Lineage {
        let parent_of = |pid: &i32| Some(self.known.get(pid)?.parent);
        let parents = std::iter::successors(parent_of(&pid), parent_of).take(MAX_GENERATIONS);
        let watched = parents.map_while(|pid| self.known.get(&pid).filter(|it| it.standing == Standing::Watched));
        Lineage {
            command_lines: watched.map(|process| process.words.clone()).collect(),
            lacks_environment: parent_of(&pid)
                .is_some_and(|parent| parent != self.own_pid && self.has_our_environment(parent) == Some(false)),
        }
    }

    fn fate_of(&self, words: &[String], lineage: &Lineage) -> Fate {
        let lines = [words.join(" "), lineage.starter().unwrap_or_default()];
        let is_named = |phrase: &String| lines.iter().any(|line| line.contains(phrase));
        match self.run.settings.foreign_browsers {
            _ if self.run.settings.spare_browsers.iter().any(is_named) => Fate::Spared,
            ForeignBrowsers::Allow => Fate::Allowed,
            ForeignBrowsers::Stop => Fate::Stopped,
        }
    }

    fn report(&self, browser: &AutomatedBrowser, fate: Fate, starter: Option<String>, remedy: String) {
        let writer = &self.run.writer;
        let started_by =
            starter.map_or("the command".into(), |line| shortened(&writer.redactor.command(&[line]).concat(), 200));
        let found = ForeignBrowser { program: browser.program.clone(), started_by, fate, remedy, count: 1 };
        debug!(?fate, program = %found.program, "found a foreign browser");
        if !writer.note_foreign(found.clone()) {
            return;
        }
        match fate {
            Fate::Stopped => say(format_args!("{RED}{BOLD}error:{BOLD:#} {}", printable(&found.to_string()))),
            Fate::Allowed => warn(&found.to_string()),
            Fate::Spared => say(printable(&found.to_string())),
        }
    }

    /// For a process and all that descend from it.
    fn set_standing(&mut self, root: i32, standing: Standing) {
        let mut waiting = vec![root];
        while let Some(pid) = waiting.pop() {
            let Some(process) = self.known.get_mut(&pid).filter(|it| it.standing == Standing::Watched) else {
                continue;
            };
            process.standing = standing;
            if standing == Standing::Ended {
                end(pid);
            }
            waiting.extend(self.known.iter().filter(|(_, child)| child.parent == pid).map(|(child, _)| *child));
        }
    }

    /// `None` if its environment cannot be read.
    fn has_our_environment(&self, pid: i32) -> Option<bool> {
        let ours = format!("WEBWITNESS_RUN_DIR={}", self.run.writer.dir().display());
        let is_readable = processes::executable(pid).is_some();
        is_readable.then(|| processes::environment(pid).contains(&ours))
    }
}

/// Such a run answers for its own browsers. A child of ours looks like us until it has called `exec`.
fn is_nested_run(pid: i32, words: &[String]) -> bool {
    let is_webwitness = || {
        let own = std::env::current_exe().ok();
        processes::executable(pid).is_some_and(|it| name_of(&it.to_string_lossy()) == "webwitness" || Some(it) == own)
    };
    let is_our_fork =
        || std::env::args_os().eq(words.iter().map(std::ffi::OsString::from)) || processes::words(pid) != words;
    is_webwitness() && !is_our_fork()
}

fn end(pid: i32) {
    let _ = Pid::from_raw(pid).map(|pid| kill_process(pid, Signal::KILL));
}
