//! A run's files. It accepts only [`Clean`] values, and a line reaches the system before its call
//! returns, so a killed recorder leaves at worst a torn last line.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock};

use anyhow::{Context, Result, bail};
use serde::Serialize;

use super::redactor::Clean;
use crate::locked::Locked;
use crate::run::{sha256, write_checksums, *};

/// Space set aside so that a run on a full disk can still say what happened.
const RESERVE: &str = ".reserve";
const RESERVE_BYTES: usize = 128 << 10;

pub(super) struct Files {
    pub(super) dir: PathBuf,
    pub(super) id: String,
    /// Tells readers that the run is live.
    lock: File,
    logs: HashMap<&'static str, Mutex<Lines>>,
    pub(super) failure: OnceLock<String>,
}

impl Files {
    /// Makes the run's directory. Returns `None` if the id is taken.
    pub(super) fn create(runs_dir: &Path, id: &str) -> Result<Option<Self>> {
        if id.is_empty() || id.starts_with('.') || id.contains(['/', '\\']) || id.contains(char::is_control) {
            bail!("{id:?} cannot name a run's folder; leave out slashes and a leading dot");
        }
        let unwritable =
            || format!("cannot write to the runs folder {}; name another with --runs-dir", runs_dir.display());
        fs::create_dir_all(runs_dir).with_context(unwritable)?;
        let dir = runs_dir.canonicalize().with_context(unwritable)?.join(id);
        match fs::create_dir(&dir) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => return Ok(None),
            other => other.with_context(unwritable)?,
        }
        Self::furnish(dir, id).map(Some).with_context(unwritable)
    }

    fn furnish(dir: PathBuf, id: &str) -> io::Result<Self> {
        let lock = File::open(&dir)?;
        lock.lock()?;
        fs::create_dir(dir.join("steps"))?;
        fs::create_dir(dir.join("bodies"))?;
        fs::write(dir.join(RESERVE), vec![1; RESERVE_BYTES])?;
        let log = |name| File::create_new(dir.join(name)).map(|file| (name, Mutex::new(Lines::new(file))));
        let logs = [STEPS, NETWORK, GUARD, CONSOLE, TESTS, OUTPUT].into_iter().map(log).collect::<io::Result<_>>()?;
        Ok(Self { id: id.to_owned(), lock, logs, failure: OnceLock::new(), dir })
    }

    /// Adds `finished` to a log for good, then `open` in place of the lines that were last written as open.
    pub(super) fn append<T: Serialize>(&self, log: &str, finished: &[Clean<T>], open: &[Clean<T>]) -> io::Result<()> {
        let (finished, open) = (self.encode(finished)?, self.encode(open)?);
        self.noting(log, self.logs.get(log).ok_or(ErrorKind::NotFound)?.locked().write(&finished, &open))
    }

    pub(super) fn document(&self, name: &str, value: &Clean<impl Serialize>) -> io::Result<()> {
        self.put(name, (serde_json::to_string_pretty(&**value)? + "\n").as_bytes())
    }

    /// Stores a body unless it is there already, and returns its hash.
    pub(super) fn body(&self, body: &Clean<impl AsRef<[u8]>>) -> io::Result<String> {
        let hash = sha256(body.as_ref());
        let relative = format!("bodies/{hash}.zst");
        if !self.dir.join(&relative).exists() {
            self.put(&relative, &zstd::bulk::compress(body.as_ref(), 3)?)?;
        }
        Ok(hash)
    }

    pub(super) fn capture(&self, relative: &str, content: &Clean<impl AsRef<[u8]>>) -> io::Result<()> {
        self.put(relative, content.as_ref())
    }

    /// Writes the last manifest and the checksums, and returns the digest. Later lines are refused.
    pub(super) fn seal(&self, manifest: &Clean<Manifest>) -> io::Result<String> {
        self.logs.values().for_each(|lines| lines.locked().sealed = true);
        let _ = fs::remove_file(self.dir.join(RESERVE));
        self.document(MANIFEST, manifest)?;
        let digest = write_checksums(&self.dir);
        self.lock.unlock()?;
        digest
    }

    fn encode<T: Serialize>(&self, values: &[Clean<T>]) -> io::Result<Vec<u8>> {
        #[derive(Serialize)]
        struct Line<'a, T> {
            run: &'a str,
            #[serde(flatten)]
            value: &'a T,
        }
        let mut encoded = Vec::new();
        for value in values {
            serde_json::to_writer(&mut encoded, &Line { run: &self.id, value: &**value })?;
            encoded.push(b'\n');
        }
        Ok(encoded)
    }

    /// A file is never seen half-written under its name.
    fn put(&self, relative: &str, content: &[u8]) -> io::Result<()> {
        let draft = self.dir.join(format!(".draft-{:?}", std::thread::current().id()));
        let written = fs::write(&draft, content).and_then(|()| fs::rename(&draft, self.dir.join(relative)));
        if written.is_err() {
            let _ = fs::remove_file(draft);
        }
        self.noting(relative, written)
    }

    fn noting(&self, name: &str, written: io::Result<()>) -> io::Result<()> {
        written.inspect_err(|error| {
            self.failure.get_or_init(|| format!("could not write {name} in {}: {error}", self.dir.display()));
        })
    }
}

/// A JSON Lines file whose last lines may be provisional.
struct Lines {
    file: File,
    settled_length: u64,
    has_tail: bool,
    sealed: bool,
}

impl Lines {
    fn new(file: File) -> Self {
        Self { file, settled_length: 0, has_tail: false, sealed: false }
    }

    fn write(&mut self, settled: &[u8], tail: &[u8]) -> io::Result<()> {
        if self.sealed {
            return Err(io::Error::other("the run is sealed"));
        }
        if self.has_tail {
            self.file.set_len(self.settled_length)?;
        }
        self.has_tail = !tail.is_empty();
        if let Err(error) = self.file.write_all_at(&[settled, tail].concat(), self.settled_length) {
            // Half a line would damage the one after it.
            self.file.set_len(self.settled_length)?;
            return Err(error);
        }
        self.settled_length += settled.len() as u64;
        Ok(())
    }
}
