//! Writes a run's files. It accepts only [`Clean`] values, which have been through the redactor.
//!
//! Log lines are written unbuffered, so killing the recorder leaves at worst a partly written last line.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, OnceLock};

use anyhow::{Context, Result, bail};
use serde::Serialize;

use super::redactor::Clean;
use crate::model::run::*;
use crate::store::run::{create_runs_dir, sha256, write_checksums};
use crate::system::locked::Locked;

/// A filler file. It is deleted when the run ends, so that the final manifest can be written even on a full disk.
const RESERVE: &str = ".reserve";
/// The prefix of a temporary file, which is renamed once it is complete.
pub(super) const DRAFT: &str = ".draft-";
const RESERVE_BYTES: usize = 128 << 10;
/// A log that would grow past this fails the run, as a full disk does.
const MAX_LOG_BYTES: u64 = 4 << 30;
const BODY_COMPRESSION_LEVEL: i32 = 3;

/// The directory and the open logs of a run that is being recorded.
pub(super) struct Files {
    pub(super) dir: PathBuf,
    pub(super) id: String,
    /// A lock on the run's directory, which tells readers that the run is still being recorded.
    lock: File,
    logs: HashMap<&'static str, Mutex<Lines>>,
    /// Describes the first write that failed.
    pub(super) failure: OnceLock<String>,
}

impl Files {
    /// Makes the run's directory. Returns `None` if the id is taken.
    pub(super) fn create(runs_dir: &Path, id: &str) -> Result<Option<Self>> {
        if id.is_empty() || id.starts_with('.') || id.contains(['/', '\\']) || id.contains(char::is_control) {
            bail!("{id:?} cannot name a run's folder; leave out slashes and a leading dot");
        }
        let unwritable = || {
            format!(
                "cannot write to the runs folder {}; name another with --runs-dir",
                runs_dir.display()
            )
        };
        create_runs_dir(runs_dir).with_context(unwritable)?;
        let dir = runs_dir.canonicalize().with_context(unwritable)?.join(id);
        match fs::create_dir(&dir) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => return Ok(None),
            other => other.with_context(unwritable)?,
        }
        Self::create_contents(dir, id).map(Some).with_context(unwritable)
    }

    fn create_contents(dir: PathBuf, id: &str) -> io::Result<Self> {
        let lock = File::open(&dir)?;
        lock.lock()?;
        fs::create_dir(dir.join("steps"))?;
        fs::create_dir(dir.join("bodies"))?;
        fs::write(dir.join(RESERVE), vec![1; RESERVE_BYTES])?;
        let mut logs = HashMap::new();
        for name in [STEPS, NETWORK, GUARD, CONSOLE, TESTS, OUTPUT] {
            let file = File::create_new(dir.join(name))?;
            logs.insert(name, Mutex::new(Lines::new(file)));
        }
        Ok(Self {
            id: id.to_owned(),
            lock,
            logs,
            failure: OnceLock::new(),
            dir,
        })
    }

    /// Appends `finished` to a log permanently, followed by `open` as provisional lines, which the next call replaces.
    pub(super) fn append<T: Serialize>(&self, log: &str, finished: &[Clean<T>], open: &[Clean<T>]) -> io::Result<()> {
        let finished = encode(&self.id, finished)?;
        let open = encode(&self.id, open)?;
        let mut lines = self.lines_of(log)?;
        self.note_failure(log, lines.write(&finished, &open))
    }

    /// Replaces the whole content of a log.
    pub(super) fn replace<T: Serialize>(&self, log: &str, all: &[Clean<T>]) -> io::Result<()> {
        let content = encode(&self.id, all)?;
        let mut lines = self.lines_of(log)?;
        self.put(log, &content)?;
        *lines = Lines::new(File::options().write(true).open(self.dir.join(log))?);
        lines.permanent_length = content.len() as u64;
        Ok(())
    }

    /// Writes a JSON Lines file that gets no further lines.
    pub(super) fn whole_log<T: Serialize>(&self, name: &str, lines: &[Clean<T>]) -> io::Result<()> {
        self.put(name, &encode(&self.id, lines)?)
    }

    /// Makes every log refuse further lines.
    pub(super) fn close_logs(&self) {
        for lines in self.logs.values() {
            lines.locked().is_closed = true;
        }
    }

    /// Locks a log for writing. Fails if the logs have been closed.
    fn lines_of(&self, log: &str) -> io::Result<MutexGuard<'_, Lines>> {
        let lines = self.logs.get(log).ok_or(ErrorKind::NotFound)?.locked();
        if lines.is_closed {
            Err(io::Error::other("the run has ended"))
        } else {
            Ok(lines)
        }
    }

    /// Writes a JSON file such as `run.json`.
    pub(super) fn document(&self, name: &str, value: &Clean<impl Serialize>) -> io::Result<()> {
        self.put(name, (serde_json::to_string_pretty(&**value)? + "\n").as_bytes())
    }

    /// Stores a body unless it is there already, and returns its hash.
    pub(super) fn body(&self, body: &Clean<impl AsRef<[u8]>>) -> io::Result<String> {
        self.note_failure("a body", put_body(&self.dir, body))
    }

    /// Writes a screenshot, a DOM file or a layout.
    pub(super) fn capture(&self, relative: &str, content: &Clean<impl AsRef<[u8]>>) -> io::Result<()> {
        self.put(relative, content.as_ref())
    }

    /// Writes the final manifest and `SHA256SUMS`, and releases the lock. Returns the digest, the hash of `SHA256SUMS`.
    pub(super) fn seal(&self, manifest: &Clean<Manifest>) -> io::Result<String> {
        self.free_reserve();
        self.document(MANIFEST, manifest)?;
        let digest = write_checksums(&self.dir);
        self.lock.unlock()?;
        digest
    }

    pub(super) fn free_reserve(&self) {
        let _ = fs::remove_file(self.dir.join(RESERVE));
    }

    fn put(&self, relative: &str, content: &[u8]) -> io::Result<()> {
        self.note_failure(relative, put(&self.dir, relative, content))
    }

    /// Passes the result of a write on, and remembers it if it is the first failure.
    fn note_failure<T>(&self, name: &str, written: io::Result<T>) -> io::Result<T> {
        written.inspect_err(|error| {
            self.failure
                .get_or_init(|| format!("could not write {name} in {}: {error}", self.dir.display()));
        })
    }
}

/// Encodes values as JSON Lines, and adds the run's id to each line.
pub(super) fn encode<T: Serialize>(run: &str, values: &[Clean<T>]) -> io::Result<Vec<u8>> {
    #[derive(Serialize)]
    struct Line<'a, T> {
        run: &'a str,
        #[serde(flatten)]
        value: &'a T,
    }
    let mut encoded = Vec::new();
    for value in values {
        serde_json::to_writer(&mut encoded, &Line { run, value: &**value })?;
        encoded.push(b'\n');
    }
    Ok(encoded)
}

/// Stores a body unless it is there already, and returns its hash.
pub(super) fn put_body(dir: &Path, body: &Clean<impl AsRef<[u8]>>) -> io::Result<String> {
    let hash = sha256(body.as_ref());
    let relative = format!("bodies/{hash}.zst");
    if !dir.join(&relative).exists() {
        put(
            dir,
            &relative,
            &zstd::bulk::compress(body.as_ref(), BODY_COMPRESSION_LEVEL)?,
        )?;
    }
    Ok(hash)
}

/// Writes a file atomically, by renaming a temporary file.
pub(super) fn put(dir: &Path, relative: &str, content: &[u8]) -> io::Result<()> {
    let draft = dir.join(format!("{DRAFT}{:?}", std::thread::current().id()));
    let written = fs::write(&draft, content).and_then(|()| fs::rename(&draft, dir.join(relative)));
    if written.is_err() {
        let _ = fs::remove_file(draft);
    }
    written
}

/// A JSON Lines file whose last lines may be provisional.
struct Lines {
    file: File,
    /// The length in bytes of the permanent lines.
    permanent_length: u64,
    /// Whether provisional lines follow the permanent ones. The next write replaces them.
    has_provisional_lines: bool,
    is_closed: bool,
}

impl Lines {
    fn new(file: File) -> Self {
        Self {
            file,
            permanent_length: 0,
            has_provisional_lines: false,
            is_closed: false,
        }
    }

    /// Removes the previous provisional lines, and then appends `permanent` followed by `provisional`.
    fn write(&mut self, permanent: &[u8], provisional: &[u8]) -> io::Result<()> {
        if self.permanent_length + permanent.len() as u64 > MAX_LOG_BYTES {
            return Err(io::Error::other(format!(
                "it is over the limit of {} GiB",
                MAX_LOG_BYTES >> 30
            )));
        }
        if self.has_provisional_lines {
            self.file.set_len(self.permanent_length)?;
        }
        self.has_provisional_lines = !provisional.is_empty();
        if let Err(error) = self
            .file
            .write_all_at(&[permanent, provisional].concat(), self.permanent_length)
        {
            // Remove the partial line, or it would corrupt the next one.
            self.file.set_len(self.permanent_length)?;
            return Err(error);
        }
        self.permanent_length += permanent.len() as u64;
        Ok(())
    }
}
