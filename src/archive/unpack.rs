//! Opens an archive from anywhere. It is read through once before anything is written, and then only
//! plain files are made, in a new folder, so nothing in it can reach outside.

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
use super::verify::Verification;
use crate::run::{CHECKSUMS, MANIFEST, Run, stays_inside};

/// What may stand between two files' contents. `tar` holds a long name in memory, whatever size it claims.
const MAX_HEADER_BYTES: u64 = 64 << 10;
const MAX_DEPTH: usize = 16;
const DAMAGED: &str = "it is truncated, damaged or not a .tar.zst";

/// A run that has come into the runs folder.
#[derive(Serialize)]
pub(crate) struct Unpacked {
    pub(crate) id: String,
    pub(crate) path: PathBuf,
    /// False if the same run was there already.
    pub(crate) copied: bool,
    pub(crate) verification: Verification,
}

impl Unpacked {
    /// A run whose recorder died has no seal to break.
    pub(crate) fn is_sound(&self) -> bool {
        self.verification.verified || self.verification.digest.is_none()
    }
}

/// Unpacks `archive`, which messages call `name`, into `runs_dir`. An existing run is never overwritten.
pub(crate) fn unpack(archive: &Path, name: &str, runs_dir: &Path) -> Result<Unpacked> {
    let run = extract(archive, name, runs_dir)?.open().with_context(|| format!("{name} is refused"))?;
    let id = run.file_name()?.to_owned();
    let path = runs_dir.join(&id);
    let verification = Verification::of(&run.dir, None)?;
    let copied = path.symlink_metadata().is_err();
    if copied {
        fs::rename(&run.dir, &path).with_context(|| format!("cannot make {}", path.display()))?;
    } else {
        ensure!(
            Run::open(&path).and_then(|present| super::verify::is_same(&present, &run)).unwrap_or(false),
            "{} exists with other contents, and a run is never overwritten; name another --runs-dir",
            path.display()
        );
    }
    Ok(Unpacked { id, path, copied, verification })
}

/// Unpacks `archive` into a temporary folder under `parent`.
pub(super) fn extract(archive: &Path, name: &str, parent: &Path) -> Result<Found> {
    let open = || File::open(archive).with_context(|| format!("cannot open {name}"));
    let refused = || format!("{name} is refused");
    let mut roots = Vec::new();
    let survey = read_files(open()?, "checking", |path, _| {
        if path.ends_with(MANIFEST) || path.ends_with(CHECKSUMS) {
            roots.extend(path.parent().map(|root| root.components().collect::<PathBuf>()));
        }
        Ok(())
    });
    survey.with_context(refused)?;
    let root = only_root(roots).with_context(refused)?;

    let unwritable = || format!("cannot unpack into {}", parent.display());
    fs::create_dir_all(parent).with_context(unwritable)?;
    let holder =
        draft(|| tempfile::Builder::new().prefix(".webwitness-").tempdir_in(parent)).with_context(unwritable)?;
    let dir = holder.path().join("run");
    let written = read_files(open()?, "unpacking", |path, content| {
        let Ok(relative) = path.strip_prefix(&root) else { return Ok(()) };
        let target = dir.join(relative);
        let mut file = {
            // Or the folder could be made again just after it was removed.
            let _whole = uninterrupted();
            fs::create_dir_all(target.parent().unwrap_or(&dir)).and_then(|()| File::create_new(&target))?
        };
        io::copy(content, &mut file).map(drop)
    });
    written.with_context(|| format!("cannot unpack {name}"))?;
    Ok(Found { dir, unpacked: Some(holder) })
}

/// The run's folder inside the archive, which depends on how `tar` was called if a person packed it.
fn only_root(mut roots: Vec<PathBuf>) -> Result<PathBuf> {
    roots.sort();
    let first = roots.first().with_context(|| format!("it holds no {MANIFEST}, so it is not a run"))?;
    ensure!(roots.iter().all(|root| root.starts_with(first)), "it holds several runs; pack each on its own");
    Ok(first.clone())
}

/// Hands each file to `visit`, and stops at the first thing that a run's archive must not hold.
fn read_files(
    file: File,
    doing: &'static str,
    mut visit: impl FnMut(&Path, &mut dyn Read) -> io::Result<()>,
) -> Result<()> {
    let bar = progress(doing, file.metadata()?.len());
    let allowance = Cell::new(MAX_HEADER_BYTES);
    let mut tar =
        tar::Archive::new(Rationed { source: zstd::Decoder::new(bar.wrap_read(file))?, allowance: &allowance });
    let mut bytes = 0_u64;
    for (index, entry) in tar.entries()?.enumerate() {
        let mut entry = entry.context(DAMAGED)?;
        let (path, size) = (entry.path()?.into_owned(), entry.size());
        bytes = bytes.saturating_add(size);
        within_limits(index + 1, bytes)?;
        ensure!(stays_inside(&path), "the path {path:?} leads outside the run");
        ensure!(path.components().count() <= MAX_DEPTH, "a path is deeper than the limit of {MAX_DEPTH} folders");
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
    // zstd's checksum comes last.
    io::copy(&mut tar.into_inner(), &mut io::sink()).context(DAMAGED)?;
    Ok(())
}

/// A reader that fails once it has given as much as it is allowed to.
struct Rationed<'a, R> {
    source: R,
    allowance: &'a Cell<u64>,
}

impl<R: Read> Read for Rationed<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.source.read(buffer)?;
        let left = self.allowance.get().checked_sub(length as u64);
        self.allowance.set(left.ok_or_else(|| io::Error::other("a header is too long"))?);
        Ok(length)
    }
}

/// A run's folder, before anything in it has been read.
pub(super) struct Found {
    pub(super) dir: PathBuf,
    pub(super) unpacked: Option<TempDir>,
}

impl Found {
    pub(super) fn open(self) -> Result<Run> {
        Ok(Run::open(&self.dir)?.with_holder(self.unpacked))
    }
}
