//! The run being recorded: the redactor in front of the writer, shared by all who add to it.

use std::io;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::Mutex;

use anyhow::{Context, Result, bail};

use super::Redactor;
use super::files::Files;
use crate::clock::{now_ms, rfc3339};
use crate::locked::Locked;
use crate::run::{FORMAT, JournalEntry, Manifest, Message, Status, Versions};

pub(crate) struct Writer {
    pub(crate) redactor: Redactor,
    pub(crate) writer: Files,
    manifest: Mutex<Manifest>,
}

/// How a run gets its id.
#[derive(Clone, Copy)]
pub(crate) enum Naming<'a> {
    Exact(&'a str),
    Timestamp { suffix: Option<&'a str> },
}

/// How a run ended.
pub(crate) struct FinalStatus {
    pub(crate) status: Status,
    pub(crate) exit_code: u8,
    pub(crate) failure: Option<String>,
}

impl Writer {
    /// Starts a run. The caller gives `manifest` its command, settings and freeze.
    pub(crate) fn create(runs_dir: &Path, naming: Naming<'_>, redactor: Redactor, manifest: Manifest) -> Result<Self> {
        let mut started = now_ms();
        let writer = loop {
            let stamp = rfc3339(started).replace(':', "-");
            let id = match naming {
                Naming::Exact(id) => id.to_owned(),
                Naming::Timestamp { suffix: None } => stamp,
                Naming::Timestamp { suffix: Some(name) } => format!("{stamp}-{}", slug(name)),
            };
            match (Files::create(runs_dir, &id)?, naming) {
                (Some(writer), _) => break writer,
                (None, Naming::Exact(_)) => bail!(
                    "the run {id:?} exists in {} and is never overwritten; choose another --run-id",
                    runs_dir.display()
                ),
                (None, _) => started += 1,
            }
        };
        let manifest = Manifest {
            format: FORMAT,
            id: writer.id().to_owned(),
            started: rfc3339(started),
            git_commit: git_commit(),
            versions: Versions { webwitness: env!("CARGO_PKG_VERSION").into(), browser: None },
            ..manifest
        };
        writer.manifest(&redactor.clean(manifest.clone())).context("cannot write run.json")?;
        Ok(Self { redactor, writer, manifest: Mutex::new(manifest) })
    }

    /// Changes `run.json`. A failed write shows in [`Files::failure`].
    pub(crate) fn amend(&self, change: impl FnOnce(&mut Manifest)) {
        let mut manifest = self.manifest.locked();
        if manifest.status == Status::Running {
            change(&mut manifest);
            let _ = self.writer.manifest(&self.redactor.clean(manifest.clone()));
        }
    }

    /// Notes a warning in `run.json`, once.
    pub(crate) fn warn(&self, warning: String) {
        if !self.manifest.locked().warnings.contains(&warning) {
            self.amend(|manifest| manifest.warnings.push(warning));
        }
    }

    pub(crate) fn journal(&self, entry: JournalEntry) -> io::Result<()> {
        self.writer.journal(self.redactor.clean(entry))
    }

    /// Adds to `console.jsonl`. A failed write shows in [`Files::failure`].
    pub(crate) fn message(&self, message: Message) {
        let _ = self.writer.message(self.redactor.clean(message));
    }

    /// Ends the run, and returns its digest.
    pub(crate) fn seal(&self, outcome: &FinalStatus) -> Result<String> {
        let mut manifest = self.manifest.locked();
        manifest.ended = Some(rfc3339(now_ms()));
        manifest.status = outcome.status;
        manifest.exit_code = Some(outcome.exit_code);
        manifest.failure = outcome.failure.clone();
        manifest.counts = self.writer.counts();
        manifest.control = None;
        let sealed = self.writer.seal(&self.redactor.clean(manifest.clone()));
        sealed.with_context(|| format!("cannot seal the run in {}", self.writer.dir().display()))
    }
}

/// `text` as a short piece of a file name.
pub(crate) fn slug(text: &str) -> String {
    let words = text.split(|character: char| !(character.is_alphanumeric() || character == '_'));
    let joined = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-");
    joined.chars().take(48).collect::<String>().trim_end_matches('-').to_owned()
}

fn git_commit() -> Option<String> {
    let output =
        Command::new("git").args(["rev-parse", "--verify", "-q", "HEAD"]).stdin(Stdio::null()).output().ok()?;
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().to_owned())
}
