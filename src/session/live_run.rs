//! The parts of a run that need no browser: the writer, the guard, the control socket and the proxy.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use tempfile::TempDir;

use super::control::{self, ControlSocket};
use super::near_misses;
use crate::config::{FailOn, Settings};
use crate::guard::Guard;
use crate::model::run::{Freeze, Manifest};
use crate::present::closing;
use crate::proxy::http::{Proxy, Replay, Simulation, Trust};
use crate::record::HandedTab;
use crate::record::network::NetworkLog;
use crate::store::archive;
use crate::store::debug_log;
use crate::store::redact::{FinalStatus, Names, Naming, Redactor, Writer};
use crate::store::run::Run;
use crate::system::clock::{self, now_ms};
use crate::system::terminal::{counted, warn};

/// A run that is being written. Its proxy guards requests as soon as it is given a port to serve.
pub(crate) struct LiveRun {
    pub(super) settings: Arc<Settings>,
    pub(crate) writer: Arc<Writer>,
    pub(crate) guard: Arc<Guard>,
    pub(super) network: NetworkLog,
    pub(crate) proxy: Arc<Proxy>,
    /// A folder that only the user can enter, for the run's sockets, preloads and profiles. It is removed on drop.
    pub(super) scratch: TempDir,
    /// The proxy's certificate authority, as PEM, in `scratch`.
    pub(crate) ca_file: PathBuf,
    pub(super) control: ControlSocket,
}

impl LiveRun {
    /// Creates the run. The files that the user names are opened first, so that a wrong name leaves no run behind.
    pub(crate) async fn start(
        settings: Settings,
        runs_dir: &Path,
        command: Vec<String>,
        freeze: Option<Freeze>,
    ) -> Result<Arc<Self>> {
        let trust = Trust::load(&settings.upstream_ca)?;
        let first_marker = first_marker_number(&settings);
        let replay = open_replay(&settings, runs_dir, first_marker).context("cannot use --replay")?;
        let (replay, recorded) = replay.unzip();
        let scratch = control::private_folder()?;

        let redactor = new_redactor(&settings, first_marker);
        redactor.learn_environment(&settings.redact_env);
        let naming = match &settings.run_id {
            Some(id) => Naming::Exact(id),
            None => Naming::Timestamp {
                suffix: settings.name.as_deref(),
            },
        };
        let manifest = Manifest {
            command,
            utc_offset: clock::utc_offset(),
            settings: settings.in_force(),
            freeze,
            warnings: settings.warnings(),
            ..Manifest::default()
        };
        let writer = Arc::new(Writer::create(runs_dir, naming, redactor, manifest)?);
        debug_log::redact_with(writer.redactor.clone());
        for warning in settings.warnings() {
            warn(&writer.redactor.text(&warning));
        }

        let settings = Arc::new(settings);
        let guard = Guard::new(settings.clone(), writer.clone());
        let network = NetworkLog::start(writer.clone(), &settings)?;
        let proxy = Proxy::new(
            settings.clone(),
            guard.clone(),
            writer.clone(),
            network.clone(),
            replay,
            trust,
        )?;
        if let Some(recorded) = recorded.filter(|_| settings.replays_only_data) {
            proxy.simulate(Simulation::of_every_write(&recorded, &writer.redactor)?);
        }
        let ca_file = scratch.path().join("ca.pem");
        std::fs::write(&ca_file, proxy.ca_pem()).with_context(|| format!("cannot write {}", ca_file.display()))?;
        let control = control::open(&guard, &writer, settings.file.as_deref())?;
        Ok(Arc::new(Self {
            settings,
            writer,
            guard,
            network,
            proxy,
            scratch,
            ca_file,
            control,
        }))
    }

    /// Lets a person in `webwitness watch` see and use this tab, which the agent is about to hand over to them.
    pub(crate) fn offer_tab(&self, tab: HandedTab) {
        self.control.offer_tab(tab);
    }

    /// Describes the first `--fail-on` condition that is met. The caller checks those that need a baseline.
    pub(crate) fn failed_condition(&self) -> Option<String> {
        let counts = self.writer.counts();
        self.settings.fail_on.iter().find_map(|condition| {
            let (count, noun) = match condition {
                FailOn::Blocked => (counts.blocked, "blocked request"),
                FailOn::ConsoleError => (counts.console_errors, "console error"),
                FailOn::HttpError => (counts.http_errors, "HTTP error"),
                FailOn::Diff | FailOn::Changed | FailOn::Broken => return None,
            };
            (count > 0).then(|| format!("--fail-on {condition}: {}", counted(count, noun)))
        })
    }

    /// Seals the run (writes its final status and checksums) and prints its summary. The writer must already be closed.
    /// A failure to print the summary is only a warning.
    pub(crate) fn seal(&self, status: &FinalStatus) -> Result<Run> {
        // These warnings are only advice, so logs that cannot be read do not stop the seal.
        let near_misses = near_misses::warnings(self.writer.dir(), &self.settings.policy).unwrap_or_default();
        for warning in near_misses {
            self.writer.warn(warning);
        }
        let proposed_rules = self.guard.proposed_rules();
        if !proposed_rules.is_empty() {
            self.writer.amend(|manifest| manifest.proposed_rules = proposed_rules);
        }
        let digest = self.writer.seal(status)?;
        let run = Run::open(self.writer.dir())?;
        let mut printed = closing::print(&run, &digest);
        // A run that confirms another's changes has no result of its own for the job's page.
        if self.settings.only_tests.is_empty() {
            printed = printed.and_then(|()| crate::present::append_step_summary(&run));
        }
        if let Err(error) = printed {
            warn(&format!("{error:#}"));
        }
        Ok(run)
    }
}

/// Chooses the first number for the markers that replace redacted secrets. A replayed page sends the recorded run's
/// markers back, so a replay numbers its own from a clock-derived multiple of a million, from 100 to 999 million, to
/// avoid collisions.
fn first_marker_number(settings: &Settings) -> u64 {
    if settings.replay.is_none() {
        return 0;
    }
    (now_ms() % 900 + 100) * 1_000_000
}

/// Opens the run that `--replay` or `--replay-data` names, if any.
fn open_replay(settings: &Settings, runs_dir: &Path, first_marker: u64) -> Result<Option<(Replay, Run)>> {
    let Some(name) = &settings.replay else {
        return Ok(None);
    };
    let recorded = archive::open(runs_dir, name)?;
    // This redactor's markers must not collide with those of the recorded run or of the new one.
    let redactor = new_redactor(settings, 2 * first_marker);
    Ok(Some((
        Replay::of(recorded.clone(), &settings.live, &redactor)?,
        recorded,
    )))
}

fn new_redactor(settings: &Settings, first_marker: u64) -> Redactor {
    let names = Names::new(&settings.redact_names, &settings.redact_except);
    Redactor::new(names, first_marker)
}
