//! Reads a run. Everything in one is untrusted: no path may lead outside it, and no read is unbounded.

use std::borrow::Cow;
use std::collections::HashMap;
use std::fs::{File, TryLockError};
use std::io::{BufRead, BufReader, Read};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use serde::de::DeserializeOwned;

use super::format::*;
use super::marker::{holds_marker, without_marker_numbers};
use super::moved::{Moved, Moves};
use super::seal::sha256;
use super::suite::Test;

/// The most that one file, line or decoded body may bring into memory.
pub(crate) const MAX_READ_BYTES: u64 = 256 << 20;

#[derive(Clone)]
pub(crate) struct Run {
    pub(crate) dir: PathBuf,
    /// Its `status` is [`Status::Incomplete`] if the recorder died.
    pub(crate) manifest: Manifest,
    /// Keeps an unpacked archive until the run is dropped.
    pub(crate) unpacked: Option<Arc<tempfile::TempDir>>,
    rewriting: Rewriting,
    /// If only some tests are read: the index of each among them.
    chosen_tests: Option<Arc<HashMap<u32, u32>>>,
}

/// What is changed in all that is read.
#[derive(Clone, Default)]
struct Rewriting {
    drops_marker_numbers: bool,
    moves: Option<Arc<Moves>>,
}

impl Rewriting {
    fn apply<'a>(&self, bytes: &'a [u8]) -> Cow<'a, [u8]> {
        let bytes =
            if self.drops_marker_numbers && holds_marker(bytes) { without_marker_numbers(bytes) } else { bytes.into() };
        match self.moves.as_ref().filter(|_| str::from_utf8(&bytes).is_ok()) {
            Some(moves) => moves.apply(&bytes).into_owned().into(),
            None => bytes,
        }
    }
}

#[derive(Debug, thiserror::Error)]
#[error("the run has format {0}, and this webwitness reads up to format {FORMAT}; upgrade webwitness")]
pub(crate) struct NewerFormat(u64);

#[derive(Debug, thiserror::Error)]
#[error("it leads outside the run or is not a plain file, so the run is refused")]
pub(crate) struct LeadsOutside;

impl Run {
    /// Reads `run.json` alone.
    pub(crate) fn open(dir: &Path) -> Result<Self> {
        let mut run = Self::unread(dir)?;
        // Asked first, so that a run sealed in between is not taken for a dead one.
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

    /// With an empty manifest, for reading the files of a run whose own may be damaged.
    pub(crate) fn unread(dir: &Path) -> Result<Self> {
        let dir = dir.canonicalize().with_context(|| format!("cannot open {}", dir.display()))?;
        Ok(Self {
            dir,
            manifest: Manifest::default(),
            unpacked: None,
            rewriting: Rewriting::default(),
            chosen_tests: None,
        })
    }

    /// The same run, read with its markers all alike, as a comparison with another needs.
    pub(crate) fn unnumbered(&self) -> Self {
        Self { rewriting: Rewriting { drops_marker_numbers: true, ..self.rewriting.clone() }, ..self.clone() }
    }

    /// The same run, as if its app had been where it is now.
    pub(crate) fn moved(mut self, moves: &[Moved]) -> Result<Self> {
        self.rewriting.moves = (!moves.is_empty()).then(|| Moves::of(moves).map(Arc::new)).transpose()?;
        Ok(self)
    }

    pub(crate) fn moves(&self) -> Option<Arc<Moves>> {
        self.rewriting.moves.clone()
    }

    /// The same run, as if it held only the tests whose titles hold one of the patterns.
    pub(crate) fn narrowed(self, patterns: &[String]) -> Result<Self> {
        if patterns.is_empty() {
            return Ok(self);
        }
        let chosen = self.tests()?.into_iter().filter(|test| test.name.is_among(patterns)).map(|test| test.test);
        let chosen: HashMap<_, _> = chosen.zip(0..).collect();
        ensure!(!chosen.is_empty(), no_such_test(patterns, &self.manifest.id));
        Ok(Self { chosen_tests: Some(chosen.into()), ..self })
    }

    pub(crate) fn is_sealed(&self) -> bool {
        self.dir.join(CHECKSUMS).exists()
    }

    /// The commit whose app this run shows: it is sealed, no tracked file was modified, and it got as far as a step.
    pub(crate) fn commit_shown(&self) -> Option<&str> {
        let Manifest { git_commit, git_modified, status, counts, .. } = &self.manifest;
        let is_fit = !git_modified && (*status == Status::Passed || counts.steps > 0) && self.is_sealed();
        git_commit.as_deref().filter(|commit| is_fit && hex::decode(commit).is_ok())
    }

    pub(crate) fn with_holder(self, unpacked: Option<tempfile::TempDir>) -> Self {
        Self { unpacked: unpacked.map(Arc::new), ..self }
    }

    /// Whether a recorder holds the directory's lock, which the system drops however it ends.
    pub(crate) fn is_live(&self) -> bool {
        File::open(&self.dir).is_ok_and(|dir| matches!(dir.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }

    /// Every attempt, each at the index that the other logs name it by.
    pub(crate) fn tests(&self) -> Result<Vec<Test>> {
        if !self.dir.join(TESTS).exists() {
            return Ok(Vec::new());
        }
        let mut tests: Vec<Test> = self.lines(TESTS)?.collect::<Result<_>>()?;
        tests.sort_by_key(|test| test.test);
        if let Some(chosen) = &self.chosen_tests {
            tests.retain_mut(|test| chosen.get(&test.test).map(|index| test.test = *index).is_some());
        }
        Ok(tests)
    }

    pub(crate) fn steps(&self) -> Result<Vec<Step>> {
        let steps: Vec<Step> = self.chosen(STEPS, |step: &mut Step| &mut step.test)?.collect::<Result<_>>()?;
        for capture in steps.iter().flat_map(|step| [&step.before, &step.after]).flatten() {
            for relative in [&capture.screenshot, &capture.dom].into_iter().chain(&capture.layout) {
                ensure!(stays_inside(Path::new(relative)), self.leads_outside(relative));
            }
        }
        Ok(steps)
    }

    pub(crate) fn exchanges(&self) -> Result<impl Iterator<Item = Result<Exchange>> + use<>> {
        self.chosen(NETWORK, |exchange: &mut Exchange| &mut exchange.test)
    }

    pub(crate) fn journal(&self) -> Result<impl Iterator<Item = Result<JournalEntry>> + use<>> {
        self.chosen(GUARD, |entry: &mut JournalEntry| &mut entry.test)
    }

    pub(crate) fn messages(&self) -> Result<impl Iterator<Item = Result<Message>> + use<>> {
        self.chosen(CONSOLE, |message: &mut Message| &mut message.test)
    }

    pub(crate) fn output(&self) -> Result<Vec<Printed>> {
        if !self.dir.join(OUTPUT).exists() {
            return Ok(Vec::new());
        }
        self.chosen(OUTPUT, |printed: &mut Printed| &mut printed.test)?.collect()
    }

    /// A file named by the run's own lines.
    pub(crate) fn file(&self, relative: &str) -> Result<Vec<u8>> {
        self.read(self.open_file(relative)?).with_context(|| self.cannot_read(relative))
    }

    /// A DOM file that names the origins which its screenshot shows, wherever the app has moved since.
    pub(crate) fn dom_as_drawn(&self, relative: &str) -> Result<Vec<u8>> {
        let rewriting = Rewriting { moves: None, ..self.rewriting };
        let bytes = read_bounded(self.open_file(relative)?).with_context(|| self.cannot_read(relative))?;
        Ok(rewriting.apply(&bytes).into_owned())
    }

    /// A body's decoded content, if it was stored.
    pub(crate) fn body(&self, body: &Body) -> Result<Option<Vec<u8>>> {
        body.sha256.as_deref().map(|hash| self.body_start(hash, u64::MAX)).transpose()
    }

    /// The first `length` bytes of the body that has this hash.
    pub(crate) fn body_start(&self, hash: &str, length: u64) -> Result<Vec<u8>> {
        let relative = format!("bodies/{hash}.zst");
        let decoder = zstd::Decoder::new(self.open_file(&relative)?)?;
        self.read(decoder.take(length)).with_context(|| self.cannot_read(&relative))
    }

    /// The hash of `SHA256SUMS`, if the run is sealed.
    pub(crate) fn digest(&self) -> Result<Option<String>> {
        self.is_sealed().then(|| Ok(sha256(&self.file(CHECKSUMS)?))).transpose()
    }

    /// The id, which a run from elsewhere chose for itself, if it is fit to name a file.
    pub(crate) fn file_name(&self) -> Result<&str> {
        let id = &self.manifest.id;
        let is_fit =
            !id.is_empty() && !id.starts_with('.') && !id.contains(['/', '\\']) && !id.contains(char::is_control);
        ensure!(is_fit, "the run's id {id:?} cannot name a file, so the run is refused");
        Ok(id)
    }

    fn read(&self, source: impl Read) -> Result<Vec<u8>> {
        let bytes = read_bounded(source)?;
        let rewritten = if let Cow::Owned(rewritten) = self.rewriting.apply(&bytes) { Some(rewritten) } else { None };
        Ok(rewritten.unwrap_or(bytes))
    }

    fn open_file(&self, relative: &str) -> Result<File> {
        ensure!(stays_inside(Path::new(relative)), self.leads_outside(relative));
        let path = self.dir.join(relative).canonicalize().with_context(|| self.cannot_read(relative))?;
        ensure!(path.starts_with(&self.dir) && path.is_file(), self.leads_outside(relative));
        File::open(path).with_context(|| self.cannot_read(relative))
    }

    /// A log's lines, less those of the tests that are not chosen.
    fn chosen<T: DeserializeOwned>(
        &self,
        name: &'static str,
        test_of: fn(&mut T) -> &mut Option<u32>,
    ) -> Result<impl Iterator<Item = Result<T>> + use<T>> {
        let chosen = self.chosen_tests.clone();
        Ok(self.lines(name)?.filter_map(move |mut line| {
            if let (Ok(line), Some(chosen)) = (&mut line, &chosen) {
                let test = test_of(line);
                *test = Some(*chosen.get(&(*test)?)?);
            }
            Some(line)
        }))
    }

    /// A log's lines, passing over a torn last one.
    fn lines<T: DeserializeOwned>(&self, name: &'static str) -> Result<impl Iterator<Item = Result<T>> + use<T>> {
        let mut reader = BufReader::new(self.open_file(name)?);
        let place = self.cannot_read(name);
        let mut line = Vec::new();
        let (mut number, rewriting) = (0, self.rewriting.clone());
        Ok(std::iter::from_fn(move || {
            loop {
                line.clear();
                number += 1;
                match reader.by_ref().take(MAX_READ_BYTES).read_until(b'\n', &mut line) {
                    Ok(0) => return None,
                    Ok(_) if line.trim_ascii().is_empty() => continue,
                    Ok(_) => {}
                    Err(error) => return Some(Err(error).context(place.clone())),
                }
                let parsed = serde_json::from_slice(&rewriting.apply(&line));
                if parsed.is_err() && reader.fill_buf().is_ok_and(<[u8]>::is_empty) {
                    return None;
                }
                return Some(parsed.with_context(|| {
                    format!("{place}: line {number} is damaged (`webwitness verify` shows what changed)")
                }));
            }
        }))
    }

    fn leads_outside(&self, relative: &str) -> anyhow::Error {
        anyhow::Error::new(LeadsOutside).context(self.cannot_read(relative))
    }

    fn cannot_read(&self, relative: &str) -> String {
        format!("cannot read {relative:?} in {}", self.dir.display())
    }
}

pub(crate) fn no_such_test(patterns: &[String], run: &str) -> String {
    let patterns: Vec<_> = patterns.iter().map(|pattern| format!("{pattern:?}")).collect();
    format!("no test in {run} has {} in its title; `webwitness show` lists the tests", patterns.join(" or "))
}

/// Whether `path` is relative and never climbs.
pub(crate) fn stays_inside(path: &Path) -> bool {
    path.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir))
}

fn read_bounded(source: impl Read) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    source.take(MAX_READ_BYTES + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() as u64 <= MAX_READ_BYTES, "it is over the limit of {} MiB", MAX_READ_BYTES >> 20);
    Ok(bytes)
}
