//! Scans the command's descendants many times a second for foreign browsers (automated ones that we did not launch),
//! and kills or reports each.
//!
//! On Linux we are the subreaper of the command's orphans, so none can leave our process tree. On other systems an
//! orphan is recognised by the run's variables in its environment.

use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread::JoinHandle;
use std::time::Duration;

use anyhow::{Result, bail};
use rustix::process::{Pid, Signal, kill_process};
use tracing::debug;

use super::fate;
use super::recognise::{AutomatedBrowser, program_name, recognise};
use super::remedy::{Lineage, remedy};
use crate::model::run::{Fate, ForeignBrowser};
use crate::session::browsers::Browsers;
use crate::session::clients::{self, KEEPER_COMMAND};
use crate::session::live_run::LiveRun;
use crate::session::processes::{self, MAX_GENERATIONS};
use crate::system::terminal::shortened;

/// The time between two scans. A browser needs several times as long to load a page.
const SCAN_INTERVAL: Duration = Duration::from_millis(20);
/// The command that started a foreign browser is shortened to this length in the run.
const MAX_COMMAND_CHARACTERS: usize = 200;

/// The thread that scans the processes.
pub(crate) struct ForeignBrowserWatch {
    /// Dropping this tells the thread to scan once more and finish.
    keep_running: mpsc::Sender<()>,
    thread: JoinHandle<ProcessTree>,
}

/// The machine's processes as of the latest scan.
struct ProcessTree {
    run: Arc<LiveRun>,
    browsers: Arc<Browsers>,
    own_pid: i32,
    /// The port of the proxy that enforces only production hosts and `deny` rules. A browser that uses it does not
    /// count as guarded.
    lenient_port: Option<u16>,
    known: HashMap<i32, Process>,
}

struct Process {
    /// The parent that it had when it was first seen.
    parent: i32,
    treatment: Treatment,
    /// Its command line at the latest scan. This is read only while the process is watched.
    command_line: Vec<String>,
}

/// What the scan does with a process. A new process inherits its parent's treatment.
#[derive(Clone, Copy, PartialEq)]
enum Treatment {
    /// It does not descend from the command, or it is part of a nested run or of a browser that may stay.
    Ignored,
    /// It is examined at each scan.
    Watched,
    /// It has been sent SIGKILL.
    Killed,
}

impl ForeignBrowserWatch {
    pub(crate) fn start(run: Arc<LiveRun>, browsers: Arc<Browsers>, lenient_port: Option<u16>) -> Result<Self> {
        let mut tree = ProcessTree {
            run,
            browsers,
            own_pid: processes::own_pid(),
            lenient_port,
            known: HashMap::new(),
        };
        let (keep_running, stopped) = mpsc::channel();
        let thread = std::thread::Builder::new()
            .name("foreign browsers".into())
            .spawn(move || {
                tree.scan();
                while stopped.recv_timeout(SCAN_INTERVAL) == Err(RecvTimeoutError::Timeout) {
                    tree.scan();
                }
                tree.scan();
                tree
            })?;
        Ok(Self { keep_running, thread })
    }

    /// Scans once more, and kills any client daemons that the command left running, since their browsers are gone.
    pub(crate) fn finish(self) -> Result<()> {
        drop(self.keep_running);
        let Ok(mut tree) = self.thread.join() else {
            bail!("the watch for foreign browsers failed");
        };
        tree.kill_daemons();
        Ok(())
    }
}

impl ProcessTree {
    fn scan(&mut self) {
        let mut pids = processes::all();
        let alive: HashSet<_> = pids.iter().copied().collect();
        self.known.retain(|pid, _| alive.contains(pid));
        pids.sort_unstable();
        for pid in pids {
            if self.find_treatment(pid, MAX_GENERATIONS) == Some(Treatment::Watched) {
                self.examine(pid);
            }
        }
    }

    /// Returns a process's treatment, after adding it and its ancestors to the tree if they are new.
    ///
    /// It is `None` if the process or its parent has just ended or cannot be read. The next scan then tries again.
    fn find_treatment(&mut self, pid: i32, generations_left: usize) -> Option<Treatment> {
        if let Some(process) = self.known.get(&pid) {
            return Some(process.treatment);
        }
        let parent = processes::parent(pid)?;
        let treatment = if parent == self.own_pid {
            if self.browsers.owns(pid) {
                Treatment::Ignored
            } else {
                Treatment::Watched
            }
        } else if parent > 1 {
            self.find_treatment(parent, generations_left.checked_sub(1)?)?
        } else if parent == 1 && self.is_orphan_of_command(pid) {
            Treatment::Watched
        } else {
            Treatment::Ignored
        };
        let process = Process {
            parent,
            treatment,
            command_line: Vec::new(),
        };
        self.known.insert(pid, process);
        if treatment == Treatment::Killed {
            kill(pid);
        }
        Some(treatment)
    }

    /// Checks whether a watched process has become a browser or a nested run. Any process can do so by `exec`, so the
    /// check is repeated whenever its command line changes.
    fn examine(&mut self, pid: i32) {
        let command_line = processes::command_line(pid);
        let Some(process) = self.known.get_mut(&pid) else {
            return;
        };
        if command_line.is_empty() || process.command_line == command_line {
            return;
        }
        process.command_line.clone_from(&command_line);
        if is_nested_run(pid, &command_line) {
            // A nested run guards its own browsers.
            self.treat_subtree(pid, Treatment::Ignored);
        } else if let Some(browser) = recognise(pid, &command_line) {
            self.handle_browser(pid, &command_line, &browser);
        }
    }

    /// Leaves a browser alone if all its traffic is guarded. Any other is reported, and killed if the settings say so.
    fn handle_browser(&mut self, pid: i32, command_line: &[String], browser: &AutomatedBrowser) {
        let is_strict_proxy = |port| self.run.guard.is_own_port(port) && Some(port) != self.lenient_port;
        let is_given_our_proxy = browser.proxy_port().is_some_and(is_strict_proxy);
        if is_given_our_proxy && !browser.bypasses_its_proxy() {
            debug!(pid, program = %browser.program, "a browser of the command's own uses our proxy");
            self.treat_subtree(pid, Treatment::Ignored);
            return;
        }

        let lineage = self.lineage(pid);
        let descriptions = [command_line.join(" "), lineage.parent_command().unwrap_or_default()];
        let fate = fate::decide(&self.run.settings, &descriptions);
        let treatment = if fate == Fate::Stopped {
            Treatment::Killed
        } else {
            Treatment::Ignored
        };
        self.treat_subtree(pid, treatment);

        let writer = &self.run.writer;
        let started_by = match lineage.parent_command() {
            Some(command) => shortened(&writer.redactor.command(&[command]).concat(), MAX_COMMAND_CHARACTERS),
            None => "the command".into(),
        };
        let found = ForeignBrowser {
            program: browser.program.clone(),
            is_elsewhere: false,
            started_by,
            fate,
            remedy: remedy(browser, &lineage, is_given_our_proxy),
            count: 1,
        };
        fate::announce(writer, &found);
    }

    /// Describes the watched ancestors of a process.
    fn lineage(&self, pid: i32) -> Lineage {
        let parent = self.known.get(&pid).map(|process| process.parent);
        let mut command_lines = Vec::new();
        let mut ancestor = parent.and_then(|parent| self.known.get(&parent));
        while let Some(process) = ancestor
            && process.treatment == Treatment::Watched
            && command_lines.len() < MAX_GENERATIONS
        {
            command_lines.push(process.command_line.clone());
            ancestor = self.known.get(&process.parent);
        }
        let lacks_environment =
            parent.is_some_and(|parent| parent != self.own_pid && self.has_our_environment(parent) == Some(false));
        Lineage {
            command_lines,
            lacks_environment,
        }
    }

    fn kill_daemons(&mut self) {
        let mut daemons = Vec::new();
        for (pid, process) in &self.known {
            if process.treatment == Treatment::Watched && clients::is_daemon(&process.command_line) {
                daemons.push(*pid);
            }
        }
        for pid in daemons {
            self.treat_subtree(pid, Treatment::Killed);
        }
    }

    /// Gives a watched process and its watched descendants another treatment.
    fn treat_subtree(&mut self, root: i32, treatment: Treatment) {
        let mut waiting = vec![root];
        while let Some(pid) = waiting.pop() {
            match self.known.get_mut(&pid) {
                Some(process) if process.treatment == Treatment::Watched => process.treatment = treatment,
                _ => continue,
            }
            if treatment == Treatment::Killed {
                kill(pid);
            }
            for (child_pid, child) in &self.known {
                if child.parent == pid {
                    waiting.push(*child_pid);
                }
            }
        }
    }

    /// Whether a child of `init` came from the command. On Linux none does, because we adopt the command's orphans.
    fn is_orphan_of_command(&self, pid: i32) -> bool {
        !cfg!(target_os = "linux") && self.has_our_environment(pid) == Some(true)
    }

    /// Whether a process was started with this run's variables. It is `None` if its environment cannot be read.
    fn has_our_environment(&self, pid: i32) -> Option<bool> {
        // An unreadable environment looks like an empty one. Reading the executable's path needs the same permission
        // and reports failure, so it tells the two apart.
        processes::executable(pid)?;
        let ours = format!("WEBWITNESS_RUN_DIR={}", self.run.writer.dir().display());
        Some(processes::environment(pid).contains(&ours))
    }
}

/// Whether a process is another `webwitness`.
fn is_nested_run(pid: i32, command_line: &[String]) -> bool {
    let Some(executable) = processes::executable(pid) else {
        return false;
    };
    let is_webwitness = program_name(&executable.to_string_lossy()) == "webwitness"
        || std::env::current_exe().is_ok_and(|own| own == executable);
    // The keeper of an open run guards nothing itself. What it starts is the run's command.
    if !is_webwitness || command_line.get(1).is_some_and(|word| word == KEEPER_COMMAND) {
        return false;
    }
    // A child of ours looks like us until it has called `exec`, and it may do that while we read it.
    let has_our_command_line = std::env::args_os().eq(command_line.iter().map(OsString::from));
    !has_our_command_line && processes::command_line(pid) == command_line
}

fn kill(pid: i32) {
    if let Some(pid) = Pid::from_raw(pid) {
        let _ = kill_process(pid, Signal::KILL);
    }
}
