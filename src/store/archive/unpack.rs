//! Extracts an untrusted archive. The whole archive is validated before anything is written. Then only regular files
//! are created, in a new folder, so no entry can write outside it.

use std::cell::Cell;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde::Serialize;
use tar::EntryType;
use tempfile::TempDir;

use super::draft::{draft, uninterrupted};
use super::limits::within_limits;
use super::progress::progress;
use super::verify::{Verification, is_same};
use crate::model::run::{CHECKSUMS, MANIFEST};
use crate::store::run::{Run, create_runs_dir, stays_inside};

/// The most header data allowed between the contents of two files. Without a limit, the `tar` crate would read a GNU
/// long name of any size into memory.
const MAX_HEADER_BYTES: u64 = 64 << 10;
/// The most components that a path in an archive may have.
const MAX_DEPTH: usize = 16;
const DAMAGED: &str = "it is truncated, damaged or not a .tar.zst";

/// A run that has been unpacked into the runs folder.
#[derive(Serialize)]
pub(crate) struct Unpacked {
    pub(crate) id: String,
    pub(crate) path: PathBuf,
    /// This is false if the same run was there already.
    pub(crate) copied: bool,
    pub(crate) verification: Verification,
}

impl Unpacked {
    /// Whether the run matches its checksums, or has none because its recorder died before writing them.
    pub(crate) fn is_sound(&self) -> bool {
        self.verification.verified || self.verification.digest.is_none()
    }
}

/// Unpacks `archive` into `runs_dir`. `name` identifies the archive in messages. An existing run is never overwritten.
pub(crate) fn unpack(archive: &Path, name: &str, runs_dir: &Path) -> Result<Unpacked> {
    let cannot_unpack = || format!("cannot unpack into {}", runs_dir.display());
    fs::create_dir_all(runs_dir).with_context(cannot_unpack)?;
    let run = extract(archive, name, runs_dir)?
        .open()
        .with_context(|| format!("{name} is refused"))?;
    let id = run.file_name()?.to_owned();
    let path = runs_dir.join(&id);
    let verification = Verification::of(&run.dir, None)?;
    let copied = path.symlink_metadata().is_err();
    if copied {
        // The folder gets its `.gitignore` only here, so that an archive that is refused leaves no file behind.
        create_runs_dir(runs_dir).with_context(cannot_unpack)?;

        fs::rename(&run.dir, &path).with_context(|| format!("cannot make {}", path.display()))?;
    } else {
        let is_same = Run::open(&path).and_then(|present| is_same(&present, &run));
        ensure!(
            is_same.unwrap_or(false),
            "{} exists with other contents, and a run is never overwritten; name another --runs-dir",
            path.display()
        );
    }
    Ok(Unpacked {
        id,
        path,
        copied,
        verification,
    })
}

/// Unpacks `archive` into a temporary folder under `parent`.
pub(super) fn extract(archive: &Path, name: &str, parent: &Path) -> Result<Found> {
    let open = || File::open(archive).with_context(|| format!("cannot open {name}"));
    let refused = || format!("{name} is refused");
    let mut roots = Vec::new();
    let validation = read_files(open()?, "checking", |path, _| {
        if path.ends_with(MANIFEST) || path.ends_with(CHECKSUMS) {
            roots.extend(path.parent().map(|root| root.components().collect::<PathBuf>()));
        }
        Ok(())
    });
    validation.with_context(refused)?;
    let root = only_root(roots).with_context(refused)?;

    let unwritable = || format!("cannot unpack into {}", parent.display());
    fs::create_dir_all(parent).with_context(unwritable)?;
    let temporary =
        draft(|| tempfile::Builder::new().prefix(".webwitness-").tempdir_in(parent)).with_context(unwritable)?;
    let dir = temporary.path().join("run");
    let written = read_files(open()?, "unpacking", |path, content| {
        let Ok(relative) = path.strip_prefix(&root) else {
            return Ok(());
        };
        let target = dir.join(relative);
        let mut file = {
            // Without this, the folder could be made again just after a signal has removed it.
            let _signal_guard = uninterrupted();
            fs::create_dir_all(target.parent().unwrap_or(&dir)).and_then(|()| File::create_new(&target))?
        };
        io::copy(content, &mut file)?;
        Ok(())
    });
    written.with_context(|| format!("cannot unpack {name}"))?;
    Ok(Found {
        dir,
        unpacked: Some(temporary),
    })
}

/// Picks the run's folder inside the archive from `roots`, the folders that contain a manifest or checksums. In an
/// archive made by hand, its path depends on how `tar` was called.
fn only_root(mut roots: Vec<PathBuf>) -> Result<PathBuf> {
    roots.sort();
    let first = roots
        .first()
        .with_context(|| format!("it holds no {MANIFEST}, so it is not a run"))?;
    ensure!(
        roots.iter().all(|root| root.starts_with(first)),
        "it holds several runs; pack each on its own"
    );
    Ok(first.clone())
}

/// Calls `visit` for each regular file. Fails at the first entry that is unsafe or exceeds a limit. `doing` is the
/// label of the progress bar.
fn read_files(
    file: File,
    doing: &'static str,
    mut visit: impl FnMut(&Path, &mut dyn Read) -> io::Result<()>,
) -> Result<()> {
    let bar = progress(doing, file.metadata()?.len());
    let allowance = Cell::new(MAX_HEADER_BYTES);
    let mut tar = tar::Archive::new(LimitedReader {
        source: zstd::Decoder::new(bar.wrap_read(file))?,
        allowance: &allowance,
    });
    let mut bytes = 0_u64;
    for (index, entry) in tar.entries()?.enumerate() {
        let mut entry = entry.context(DAMAGED)?;
        let path = entry.path()?.into_owned();
        let size = entry.size();
        bytes = bytes.saturating_add(size);
        within_limits(index + 1, bytes)?;
        ensure!(stays_inside(&path), "the path {path:?} leads outside the run");
        ensure!(
            path.components().count() <= MAX_DEPTH,
            "a path is deeper than the limit of {MAX_DEPTH} folders"
        );
        allowance.set(size + MAX_HEADER_BYTES);
        let mut content = (&mut entry).take(size);
        match content.get_ref().header().entry_type() {
            EntryType::Regular => visit(&path, &mut content).with_context(|| format!("{path:?}"))?,
            EntryType::Directory | EntryType::XGlobalHeader => {}
            _ => bail!("{path:?} is a link or a special file, which could lead outside the run"),
        }
        io::copy(&mut content, &mut io::sink()).context(DAMAGED)?;
        ensure!(content.limit() == 0, DAMAGED);
    }
    // The rest is read too, since zstd's checksum comes last.
    io::copy(&mut tar.into_inner(), &mut io::sink()).context(DAMAGED)?;
    Ok(())
}

/// A reader that fails once more than `allowance` bytes have been read. The allowance is a `Cell`, so that it can be
/// renewed for each entry while `tar` owns the reader.
struct LimitedReader<'a, R> {
    source: R,
    allowance: &'a Cell<u64>,
}

impl<R: Read> Read for LimitedReader<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.source.read(buffer)?;
        let left = self.allowance.get().checked_sub(length as u64);
        self.allowance
            .set(left.ok_or_else(|| io::Error::other("a header is too long"))?);
        Ok(length)
    }
}

/// A run's folder, before anything in it has been read.
pub(super) struct Found {
    pub(super) dir: PathBuf,
    /// The temporary folder that contains `dir`, if the run came from an archive.
    pub(super) unpacked: Option<TempDir>,
}

impl Found {
    pub(super) fn open(self) -> Result<Run> {
        Ok(Run::open(&self.dir)?.with_unpacked(self.unpacked))
    }
}
