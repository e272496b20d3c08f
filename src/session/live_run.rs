//! The part of a session that needs no browser: the log, the gate, the approval socket and the proxy.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use tempfile::TempDir;

use super::control::{self, ControlSocket};
use super::summary;
use crate::archive;
use crate::config::{FailOn, Settings};
use crate::gate::Gate;
use crate::proxy::{Proxy, Replay, Trust};
use crate::redact::{FinalStatus, Naming, Redactor, Writer};
use crate::run::{Freeze, Manifest, Run};
use crate::terminal::{YELLOW, counted, printable, say};

pub(crate) struct LiveRun {
    pub(crate) settings: Arc<Settings>,
    pub(crate) writer: Arc<Writer>,
    pub(crate) gate: Arc<Gate>,
    pub(crate) proxy: Arc<Proxy>,
    /// The user's alone, and removed when the session is dropped.
    pub(crate) scratch: TempDir,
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
    ) -> Result<Self> {
        let trust = Trust::load(&settings.upstream_ca)?;
        let replay = settings.replay.as_ref().map(|name| Replay::of(archive::open(runs_dir, name)?, &settings.live));
        let replay = replay.transpose().context("cannot use --replay")?;
        let scratch = private_folder().context("cannot make a temporary folder; check TMPDIR")?;

        let redactor = Redactor::default();
        settings.redact_env.iter().filter_map(|name| std::env::var(name).ok()).for_each(|value| redactor.learn(&value));
        let naming = match &settings.run_id {
            Some(id) => Naming::Exact(id),
            None => Naming::Timestamp { suffix: settings.name.as_deref() },
        };
        let warnings = settings.warnings();
        let manifest = Manifest { command, settings: settings.in_force(), freeze, warnings, ..Manifest::default() };
        let writer = Arc::new(Writer::create(runs_dir, naming, redactor, manifest)?);
        settings.warnings().iter().for_each(|warning| warn(warning));

        let settings = Arc::new(settings);
        let gate = Gate::new(settings.clone(), writer.clone());
        let proxy = Proxy::new(settings.clone(), gate.clone(), writer.clone(), replay, trust)?;
        let ca_file = scratch.path().join("ca.pem");
        std::fs::write(&ca_file, proxy.ca_pem()).with_context(|| format!("cannot write {}", ca_file.display()))?;
        Ok(Self {
            _control: control::open(&gate, &writer, settings.file.as_deref())?,
            settings,
            writer,
            gate,
            proxy,
            scratch,
            ca_file,
        })
    }

    /// Ends all traffic without waiting for it, and returns when every exchange has its line.
    pub(crate) async fn drain(&self) {
        self.proxy.drain().await;
    }

    /// The first `--fail-on` condition that holds, in words. `diff` is the caller's to judge.
    pub(crate) fn failed_condition(&self) -> Option<String> {
        let counts = self.writer.counts();
        self.settings.fail_on.iter().find_map(|condition| {
            let (count, noun) = match condition {
                FailOn::Blocked => (counts.blocked, "blocked request"),
                FailOn::ConsoleError => (counts.console_errors, "console error"),
                FailOn::HttpError => (counts.http_errors, "HTTP error"),
                FailOn::Diff => return None,
            };
            (count > 0).then(|| format!("--fail-on {condition}: {}", counted(count, noun)))
        })
    }

    /// Seals the run and sums it up. Once it is sealed, a summary that fails is only a warning.
    pub(crate) fn seal(&self, outcome: FinalStatus) -> Result<Run> {
        let digest = self.writer.seal(&outcome)?;
        let run = Run::open(self.writer.dir())?;
        if let Err(error) = summary::print(&run, &digest).and_then(|()| crate::report::append_step_summary(&run)) {
            warn(&format!("{error:#}"));
        }
        Ok(run)
    }
}

fn private_folder() -> std::io::Result<TempDir> {
    use std::os::unix::fs::PermissionsExt;
    // It holds our sockets and Chromium's, whose whole paths must fit in 104 bytes.
    let parent = Some(std::env::temp_dir()).filter(|dir| dir.is_absolute() && dir.as_os_str().len() <= 30);
    let private = PermissionsExt::from_mode(0o700);
    tempfile::Builder::new().prefix("webwitness-").permissions(private).tempdir_in(parent.unwrap_or("/tmp".into()))
}

fn warn(warning: &str) {
    say(format_args!("{YELLOW}warning:{YELLOW:#} {}", printable(warning)));
}
