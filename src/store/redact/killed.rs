//! Finishes the redaction of a run whose recorder was killed before it could seal the run (write its checksums).
//!
//! Normally the janitor, a clean-up process that outlives the recorder, does this at once, using the recorder's
//! lessons: its log of the secrets that it found. If the janitor was killed too, the run is redacted just before it is
//! shared. Then only the secrets that can be recognised from its files and the environment are removed.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io;
use std::path::Path;

use anyhow::{Context, Result};

use super::again::SecondPass;
use super::files::{DRAFT, put};
use super::lessons::{Lesson, Probe};
use super::redactor::Redactor;
use crate::model::run::{Capture, MANIFEST, Manifest, Status, Step};
use crate::store::run::{Run, files_in};

const REDACTED_IN_FULL: &str =
    "the run was killed before it was sealed; the secrets that it had learnt were removed from its files afterwards";
const REDACTED_IN_PART: &str = "the run was killed before it was sealed, and was redacted again as far as its own files \
    allow; a secret that it learnt late may still stand in its earlier steps";

/// The open files that another process needs in order to finish the redaction if the recorder is killed.
pub(crate) struct RecoveryFiles {
    /// The log of the secrets that the recorder finds. The file is unlinked, so it vanishes when the last process
    /// closes it.
    pub(crate) lessons: File,
    /// A lock that keeps other processes from redacting the run while this file is open.
    pub(crate) lock: File,
}

impl RecoveryFiles {
    pub(super) fn of(dir: &Path, redactor: &Redactor) -> io::Result<Self> {
        let lessons = tempfile::tempfile()?;
        redactor.known.lessons.copy_to(lessons.try_clone()?);
        Ok(Self {
            lessons,
            lock: lock_for_redaction(dir)?,
        })
    }
}

/// Finishes a killed run's redaction in full. The caller must have the run's [`RecoveryFiles`] open.
pub(crate) fn redact_with_lessons(run: &Run, lessons: File) -> Result<()> {
    if run.is_sealed() {
        return Ok(());
    }
    let redactor = &Redactor::for_run(&run.manifest);
    redactor.known.lessons.begin();
    for lesson in Lesson::all_in(lessons)? {
        redactor.known.apply_lesson(lesson);
    }
    finish(run, redactor, redactor.known.lessons.take_probe(), REDACTED_IN_FULL)
}

/// Finishes a run's redaction before it is shared, if its recorder was killed. Then returns a warning for the user.
pub(crate) fn redact_if_killed(run: &mut Run) -> Result<Option<&'static str>> {
    if run.manifest.status != Status::Incomplete || run.is_sealed() {
        return Ok(None);
    }
    let warning = redact_without_lessons(&run.dir)
        .with_context(|| format!("cannot finish the redaction of the killed run {}", run.dir.display()))?;
    run.manifest = Run::open(&run.dir)?.manifest;
    Ok(Some(warning))
}

/// Redacts the run using only its files and the environment, unless the janitor has already redacted it in full.
/// Returns the warning that is in its manifest.
fn redact_without_lessons(dir: &Path) -> Result<&'static str> {
    let _lock = lock_for_redaction(dir)?;
    // The run is opened again, since the caller's `Run` may be filtered to some of its tests.
    let run = Run::open(dir)?;
    if run.manifest.warnings.iter().any(|warning| warning == REDACTED_IN_FULL) {
        return Ok(REDACTED_IN_FULL);
    }
    let redactor = Redactor::for_run(&run.manifest);
    finish(&run, &redactor, Some(Probe::Everything), REDACTED_IN_PART)?;
    Ok(REDACTED_IN_PART)
}

/// Removes half-written files, redacts the files that `probe` matches, and adds `warning` to the manifest.
fn finish(run: &Run, redactor: &Redactor, probe: Option<Probe>, warning: &str) -> Result<()> {
    for draft in files_in(&run.dir)?.iter().filter(|name| name.starts_with(DRAFT)) {
        fs::remove_file(run.dir.join(draft))?;
    }
    if let Some(probe) = probe {
        remove_unlisted_captures(run)?;
        SecondPass { run, redactor, probe }.redact_all()?;
    }
    let mut manifest: Manifest = serde_json::from_slice(&run.file(MANIFEST)?)?;
    if !manifest.warnings.iter().any(|existing| existing == warning) {
        manifest.warnings.push(warning.into());
    }
    let json = serde_json::to_string_pretty(&*redactor.clean(manifest))? + "\n";
    Ok(put(&run.dir, MANIFEST, json.as_bytes())?)
}

/// Removes the captures of a step whose line was never written. Nothing can show them, and without that line their names
/// and pictures cannot be redacted.
fn remove_unlisted_captures(run: &Run) -> Result<()> {
    let steps = run.steps()?;
    let captures = steps.iter().flat_map(Step::captures);
    let listed: HashSet<_> = captures.flat_map(Capture::paths).collect();
    for name in files_in(&run.dir.join("steps"))? {
        let path = format!("steps/{name}");
        if !listed.contains(&path) {
            fs::remove_file(run.dir.join(path))?;
        }
    }
    Ok(())
}

/// Blocks until no other process is redacting the run. It locks the `steps` folder, because a lock on the run's own
/// folder means that the run is still being recorded.
fn lock_for_redaction(dir: &Path) -> io::Result<File> {
    // Archives omit empty folders, so an unpacked run with no steps lacks this one.
    fs::create_dir_all(dir.join("steps"))?;
    let lock = File::open(dir.join("steps"))?;
    lock.lock()?;
    Ok(lock)
}
