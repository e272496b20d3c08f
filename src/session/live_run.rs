//! The parts of a run that need no browser: the writer, the gate, the control socket and the proxy.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use tempfile::TempDir;

use super::control::{self, ControlSocket};
use super::{near_misses, summary};
use crate::archive;
use crate::clock::now_ms;
use crate::config::{FailOn, Settings};
use crate::gate::Gate;
use crate::logging;
use crate::proxy::{Proxy, Replay, Trust};
use crate::record::DateCheck;
use crate::record::network::NetworkLog;
use crate::redact::{FinalStatus, Names, Naming, Redactor, Writer};
use crate::run::{Freeze, Manifest, Run};
use crate::terminal::{counted, warn};

pub(crate) struct LiveRun {
    pub(super) settings: Arc<Settings>,
    pub(crate) writer: Arc<Writer>,
    pub(crate) gate: Arc<Gate>,
    pub(super) network: NetworkLog,
    pub(crate) proxy: Arc<Proxy>,
    /// The user's alone, and removed when the session is dropped.
    pub(super) scratch: TempDir,
    /// The proxy's certificate authority, as PEM, in `scratch`.
    pub(crate) ca_file: PathBuf,
    _control: ControlSocket,
}

impl LiveRun {
    /// What the user may have named wrongly is opened first, so that a mistake leaves no run behind.
    pub(crate) async fn start(
        settings: Settings,
        runs_dir: &Path,
        command: Vec<String>,
        freeze: Option<Freeze>,
    ) -> Result<Arc<Self>> {
        let trust = Trust::load(&settings.upstream_ca)?;
        let names = || Names::new(&settings.redact_names, &settings.redact_except);
        // A replayed page sends the recorded markers back, so this run's own must have other numbers.
        let first_number = if settings.replay.is_some() { (now_ms() % 900 + 100) * 1_000_000 } else { 0 };
        let replay = settings.replay.as_ref().map(|name| {
            Replay::of(archive::open(runs_dir, name)?, &settings.live, &Redactor::new(names(), 2 * first_number))
        });
        let replay = replay.transpose().context("cannot use --replay")?;
        let scratch = control::private_folder()?;

        let redactor = Redactor::new(names(), first_number);
        settings.redact_env.iter().filter_map(|name| std::env::var(name).ok()).for_each(|value| redactor.learn(&value));
        let naming = match &settings.run_id {
            Some(id) => Naming::Exact(id),
            None => Naming::Timestamp { suffix: settings.name.as_deref() },
        };
        let (frozen_at, warnings) = (freeze.as_ref().and_then(Freeze::frozen_at), settings.warnings());
        let manifest = Manifest { command, settings: settings.in_force(), freeze, warnings, ..Manifest::default() };
        let writer = Arc::new(Writer::create(runs_dir, naming, redactor, manifest)?);
        logging::redact_with(writer.redactor.clone());
        settings.warnings().iter().for_each(|warning| warn(&writer.redactor.text(warning)));

        let settings = Arc::new(settings);
        let gate = Gate::new(settings.clone(), writer.clone());
        let network = NetworkLog::start(writer.clone(), &settings, DateCheck::new(writer.clone(), frozen_at))?;
        let proxy = Proxy::new(settings.clone(), gate.clone(), writer.clone(), network.clone(), replay, trust)?;
        let ca_file = scratch.path().join("ca.pem");
        std::fs::write(&ca_file, proxy.ca_pem()).with_context(|| format!("cannot write {}", ca_file.display()))?;
        let _control = control::open(&gate, &writer, settings.file.as_deref())?;
        Ok(Arc::new(Self { settings, writer, gate, network, proxy, scratch, ca_file, _control }))
    }

    /// The first `--fail-on` condition that holds, in words. `diff` and `changed` are the caller's to judge.
    pub(crate) fn failed_condition(&self) -> Option<String> {
        let counts = self.writer.counts();
        self.settings.fail_on.iter().find_map(|condition| {
            let (count, noun) = match condition {
                FailOn::Blocked => (counts.blocked, "blocked request"),
                FailOn::ConsoleError => (counts.console_errors, "console error"),
                FailOn::HttpError => (counts.http_errors, "HTTP error"),
                FailOn::Diff | FailOn::Changed => return None,
            };
            (count > 0).then(|| format!("--fail-on {condition}: {}", counted(count, noun)))
        })
    }

    /// Seals the run and sums it up. Once it is sealed, a summary that fails is only a warning.
    pub(crate) fn seal(&self, status: &FinalStatus) -> Result<Run> {
        let near_misses = near_misses::warnings(self.writer.dir(), &self.settings.policy);
        near_misses.into_iter().flatten().for_each(|warning| self.writer.warn(warning));
        let digest = self.writer.seal(status)?;
        let run = Run::open(self.writer.dir())?;
        if let Err(error) = summary::print(&run, &digest).and_then(|()| crate::report::append_step_summary(&run)) {
            warn(&format!("{error:#}"));
        }
        Ok(run)
    }
}
