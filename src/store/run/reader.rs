//! Reads a run, the directory in which one session is recorded. Its content is untrusted, so no path may lead outside
//! it, and every read has a size limit.

use std::borrow::Cow;
use std::collections::HashMap;
use std::fs::{File, TryLockError};
use std::io::Read;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use serde::de::DeserializeOwned;

use super::log_lines::{LogLines, MAX_READ_BYTES};
use super::rewriting::Rewriting;
use super::seal::sha256;
use super::upgrade::{self, Omissions};
use crate::model::run::*;

/// A run on disk. Only its manifest is kept in memory, and its logs are read when they are asked for.
#[derive(Clone, Default)]
pub(crate) struct Run {
    pub(crate) dir: PathBuf,
    /// Its `status` is [`Status::Incomplete`] if the recorder died.
    pub(crate) manifest: Manifest,
    /// The temporary folder of an unpacked archive, which is deleted when the last clone of the run is dropped.
    pub(crate) unpacked: Option<Arc<tempfile::TempDir>>,
    /// The changes that are applied to files as they are read.
    rewriting: Rewriting,
    /// If the run is narrowed to some of its tests, this maps each one's stored index to its index among them.
    chosen_tests: Option<Arc<HashMap<u32, u32>>>,
}

#[derive(Debug, thiserror::Error)]
#[error("the run has format {0}, and this webwitness reads up to format {FORMAT}; upgrade webwitness")]
pub(crate) struct NewerFormat(u64);

/// The error for a path in a run that would reach a file outside it.
#[derive(Debug, thiserror::Error)]
#[error("it leads outside the run or is not a plain file, so the run is refused")]
pub(crate) struct LeadsOutside;

impl Run {
    /// Reads `run.json` alone.
    pub(crate) fn open(dir: &Path) -> Result<Self> {
        let mut run = Self::unread(dir)?;
        // The lock is tested before the manifest is read, so that a run sealed in between is not taken for a dead one.
        let was_live = run.is_live();
        let unreadable = || format!("{} is not a run's manifest", dir.join(MANIFEST).display());
        let json: serde_json::Value = serde_json::from_slice(&run.file(MANIFEST)?).with_context(unreadable)?;
        match json["format"].as_u64() {
            Some(format) if format > u64::from(FORMAT) => {
                return Err(NewerFormat(format)).with_context(|| format!("cannot read {}", dir.display()));
            }
            Some(1..) => {}
            _ => bail!("{}: it names no format", unreadable()),
        }
        run.manifest = serde_json::from_value(json).with_context(unreadable)?;
        if run.manifest.status == Status::Running && !was_live {
            run.manifest.status = Status::Incomplete;
        }
        Ok(run)
    }

    /// Opens a run without reading its manifest, which is left empty. Its files can then be read even if `run.json` is
    /// damaged.
    pub(crate) fn unread(dir: &Path) -> Result<Self> {
        let dir = dir
            .canonicalize()
            .with_context(|| format!("cannot open {}", dir.display()))?;
        Ok(Self {
            dir,
            manifest: Manifest::default(),
            unpacked: None,
            rewriting: Rewriting::default(),
            chosen_tests: None,
        })
    }

    /// Returns a view of the run in which `REDACTED_3` reads as `REDACTED`. Comparisons need this, since the numbers
    /// differ between runs.
    pub(crate) fn unnumbered(&self) -> Self {
        Self {
            rewriting: Rewriting {
                drops_marker_numbers: true,
                ..self.rewriting.clone()
            },
            ..self.clone()
        }
    }

    /// Returns a view of the run in which old origins are replaced by new ones, for an app that has changed host or
    /// port.
    pub(crate) fn moved(mut self, moves: &[Moved]) -> Result<Self> {
        self.rewriting.moves = match moves {
            [] => None,
            moves => Some(Arc::new(Moves::of(moves)?)),
        };
        Ok(self)
    }

    pub(crate) fn moves(&self) -> Option<Arc<Moves>> {
        self.rewriting.moves.clone()
    }

    /// Returns a view of the run with only the tests whose titles contain one of the patterns.
    pub(crate) fn narrowed(self, patterns: &[String]) -> Result<Self> {
        if patterns.is_empty() {
            return Ok(self);
        }
        let chosen = self
            .tests()?
            .into_iter()
            .filter(|test| test.name.is_among(patterns))
            .map(|test| test.test);
        let chosen: HashMap<_, _> = chosen.zip(0..).collect();
        ensure!(!chosen.is_empty(), no_such_test(patterns, &self.manifest.id));
        Ok(Self {
            chosen_tests: Some(chosen.into()),
            ..self
        })
    }

    /// Whether the run has its `SHA256SUMS`, which is written last when a run ends.
    pub(crate) fn is_sealed(&self) -> bool {
        self.dir.join(CHECKSUMS).exists()
    }

    /// Returns the git commit for which this run can be a baseline. There is one only if the run is sealed, no tracked
    /// file was modified, it is no rerun, and it passed or recorded at least one step.
    pub(crate) fn commit_shown(&self) -> Option<&str> {
        let manifest = &self.manifest;
        let passed_or_has_steps = manifest.status == Status::Passed || manifest.counts.steps > 0;
        if manifest.git_modified || manifest.is_rerun() || !passed_or_has_steps || !self.is_sealed() {
            return None;
        }
        // The commit becomes part of a path in a store, so anything but a hash is refused.
        manifest
            .git_commit
            .as_deref()
            .filter(|commit| hex::decode(commit).is_ok())
    }

    /// Makes the run own the temporary folder that it was unpacked into, so that the folder lasts as long as the run.
    pub(crate) fn with_unpacked(self, unpacked: Option<tempfile::TempDir>) -> Self {
        Self {
            unpacked: unpacked.map(Arc::new),
            ..self
        }
    }

    /// Whether the run is still being recorded. The recorder locks the directory, and the OS releases the lock even if
    /// the recorder is killed.
    pub(crate) fn is_live(&self) -> bool {
        File::open(&self.dir).is_ok_and(|dir| matches!(dir.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }

    /// Returns what is missing from this run because an older release of webwitness recorded it.
    pub(crate) fn omissions(&self) -> Omissions {
        Omissions::of(&self.manifest)
    }

    /// Returns every test attempt, in the order of the indexes by which the other logs refer to them.
    pub(crate) fn tests(&self) -> Result<Vec<Test>> {
        if !self.dir.join(TESTS).exists() {
            return Ok(Vec::new());
        }
        let mut tests: Vec<Test> = self.lines(TESTS)?.collect::<Result<_>>()?;
        tests.sort_by_key(|test| test.test);
        if let Some(chosen) = &self.chosen_tests {
            tests.retain(|test| chosen.contains_key(&test.test));
            for test in &mut tests {
                test.test = chosen[&test.test];
            }
        }
        Ok(tests)
    }

    /// Returns the steps in order, without deriving missing inputs as [`Self::steps_with_inputs`] does.
    pub(crate) fn steps(&self) -> Result<Vec<Step>> {
        let mut steps: Vec<Step> = self
            .lines_of_chosen_tests(STEPS, |step: &mut Step| &mut step.test)?
            .collect::<Result<_>>()?;
        // Until a run is sealed, its steps are stored in the order in which they finished.
        steps.sort_by_key(|step| step.step);
        for capture in steps.iter().flat_map(Step::captures) {
            for relative in capture.paths() {
                ensure!(stays_inside(Path::new(relative)), self.leads_outside(relative));
            }
        }
        Ok(steps)
    }

    /// Returns the steps in order, with the inputs that a rerun needs to repeat them. For an older run that stored no
    /// inputs, they are derived where possible, which reads each step's DOM file.
    pub(crate) fn steps_with_inputs(&self) -> Result<Vec<Step>> {
        let mut steps = self.steps()?;
        upgrade::fill_in_inputs(&self.manifest, &mut steps, |path| self.file(path).ok());
        Ok(steps)
    }

    /// Reads the network log, which has a line for each request and its response.
    pub(crate) fn exchanges(&self) -> Result<impl Iterator<Item = Result<Exchange>> + use<>> {
        self.lines_of_chosen_tests(NETWORK, |exchange: &mut Exchange| &mut exchange.test)
    }

    /// Reads the log of the guard's decisions.
    pub(crate) fn journal(&self) -> Result<impl Iterator<Item = Result<JournalEntry>> + use<>> {
        self.lines_of_chosen_tests(GUARD, |entry: &mut JournalEntry| &mut entry.test)
    }

    /// Reads the log of console messages and other page events.
    pub(crate) fn messages(&self) -> Result<impl Iterator<Item = Result<Message>> + use<>> {
        self.lines_of_chosen_tests(CONSOLE, |message: &mut Message| &mut message.test)
    }

    /// Reads what the wrapped command printed.
    pub(crate) fn output(&self) -> Result<Vec<Printed>> {
        if !self.dir.join(OUTPUT).exists() {
            return Ok(Vec::new());
        }
        self.lines_of_chosen_tests(OUTPUT, |printed: &mut Printed| &mut printed.test)?
            .collect()
    }

    /// Reads how the project's files differed from their commit when the run began, if that was recorded.
    pub(crate) fn code(&self) -> Result<Option<Vec<FileChange>>> {
        if !self.dir.join(CODE).exists() {
            return Ok(None);
        }
        self.lines(CODE)?.collect::<Result<_>>().map(Some)
    }

    /// Reads which lines ran of each file that a page loaded.
    pub(crate) fn coverage(&self) -> Result<Vec<FileCoverage>> {
        if self.manifest.coverage.is_none() {
            return Ok(Vec::new());
        }
        self.lines(COVERAGE)?.collect()
    }

    /// Reads a file by its path within the run.
    pub(crate) fn file(&self, relative: &str) -> Result<Vec<u8>> {
        self.read(self.open_file(relative)?)
            .with_context(|| self.cannot_read(relative))
    }

    /// Reads a DOM file without the replacements of [`Self::moved`], so that its text matches its screenshot.
    pub(crate) fn dom_as_drawn(&self, relative: &str) -> Result<Vec<u8>> {
        let rewriting = Rewriting {
            moves: None,
            ..self.rewriting
        };
        let bytes = read_bounded(self.open_file(relative)?).with_context(|| self.cannot_read(relative))?;
        Ok(rewriting.apply(&bytes).into_owned())
    }

    /// Reads a body's decoded content, if it was stored.
    pub(crate) fn body(&self, body: &Body) -> Result<Option<Vec<u8>>> {
        body.sha256
            .as_deref()
            .map(|hash| self.body_start(hash, u64::MAX))
            .transpose()
    }

    /// Reads the first `length` bytes of the body that has this hash.
    pub(crate) fn body_start(&self, hash: &str, length: u64) -> Result<Vec<u8>> {
        let relative = format!("bodies/{hash}.zst");
        let decoder = zstd::Decoder::new(self.open_file(&relative)?)?;
        self.read(decoder.take(length))
            .with_context(|| self.cannot_read(&relative))
    }

    /// Returns the hash of `SHA256SUMS`, if the run is sealed.
    pub(crate) fn digest(&self) -> Result<Option<String>> {
        if !self.is_sealed() {
            return Ok(None);
        }
        Ok(Some(sha256(&self.file(CHECKSUMS)?)))
    }

    /// Returns the run's id if it is safe to use as a file name. The manifest is untrusted, so the id could be
    /// anything.
    pub(crate) fn file_name(&self) -> Result<&str> {
        let id = &self.manifest.id;
        let is_safe =
            !id.is_empty() && !id.starts_with('.') && !id.contains(['/', '\\']) && !id.contains(char::is_control);
        ensure!(is_safe, "the run's id {id:?} cannot name a file, so the run is refused");
        Ok(id)
    }

    /// Opens a plain file within the run. A link that leads outside it is refused.
    pub(crate) fn open_file(&self, relative: &str) -> Result<File> {
        ensure!(stays_inside(Path::new(relative)), self.leads_outside(relative));
        let path = self
            .dir
            .join(relative)
            .canonicalize()
            .with_context(|| self.cannot_read(relative))?;
        ensure!(
            path.starts_with(&self.dir) && path.is_file(),
            self.leads_outside(relative)
        );
        File::open(path).with_context(|| self.cannot_read(relative))
    }

    fn read(&self, source: impl Read) -> Result<Vec<u8>> {
        let bytes = read_bounded(source)?;
        if let Cow::Owned(rewritten) = self.rewriting.apply(&bytes) {
            return Ok(rewritten);
        }
        Ok(bytes)
    }

    /// Reads a log. If only some tests are chosen, it yields their lines alone, with each test's new index.
    fn lines_of_chosen_tests<T: DeserializeOwned>(
        &self,
        name: &'static str,
        test_of: fn(&mut T) -> &mut Option<u32>,
    ) -> Result<impl Iterator<Item = Result<T>> + use<T>> {
        let chosen = self.chosen_tests.clone();
        Ok(self.lines(name)?.filter_map(move |mut line| {
            if let (Ok(line), Some(chosen)) = (&mut line, &chosen) {
                let test = test_of(line);
                let stored_index = (*test)?;
                *test = Some(*chosen.get(&stored_index)?);
            }
            Some(line)
        }))
    }

    fn lines<T: DeserializeOwned>(&self, name: &'static str) -> Result<impl Iterator<Item = Result<T>> + use<T>> {
        let mut lines = LogLines::new(self.open_file(name)?, self.rewriting.clone(), self.cannot_read(name));
        Ok(std::iter::from_fn(move || lines.parse_next()))
    }

    fn leads_outside(&self, relative: &str) -> anyhow::Error {
        anyhow::Error::new(LeadsOutside).context(self.cannot_read(relative))
    }

    fn cannot_read(&self, relative: &str) -> String {
        format!("cannot read {relative:?} in {}", self.dir.display())
    }
}

/// Returns the error message for patterns that match no test's title.
pub(crate) fn no_such_test(patterns: &[String], run: &str) -> String {
    let patterns: Vec<_> = patterns.iter().map(|pattern| format!("{pattern:?}")).collect();
    format!(
        "no test in {run} has {} in its title; `webwitness show` lists the tests",
        patterns.join(" or ")
    )
}

/// Whether `path` is relative and contains no `..`.
pub(crate) fn stays_inside(path: &Path) -> bool {
    path.components()
        .all(|part| matches!(part, Component::Normal(_) | Component::CurDir))
}

fn read_bounded(source: impl Read) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    source.take(MAX_READ_BYTES + 1).read_to_end(&mut bytes)?;
    ensure!(
        bytes.len() as u64 <= MAX_READ_BYTES,
        "it is over the limit of {} MiB",
        MAX_READ_BYTES >> 20
    );
    Ok(bytes)
}
