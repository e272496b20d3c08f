//! Runs that travel: packed, verified, pruned and stored.

mod draft;
mod pack;
mod progress;
mod prune;
#[cfg(feature = "store")]
mod store;
mod unpack;
mod verify;

use std::path::{Path, PathBuf};

use anyhow::Result;
use tempfile::TempDir;

pub(crate) use draft::write_whole;
pub(crate) use pack::pack;
pub(crate) use progress::progress;
pub(crate) use prune::{Limits, prune};
#[cfg(feature = "store")]
pub(crate) use store::Store;
pub(crate) use unpack::{Unpacked, unpack};
pub(crate) use verify::{Verification, verify};

use crate::run::{self, Run};

pub(crate) const EXTENSION: &str = ".tar.zst";

/// The most that an archive may hold. Packing keeps to the same limits, so what is packed can be opened.
const MAX_FILES: usize = 100_000;
const MAX_BYTES: u64 = 4 << 30;

/// Opens whatever a user may give as RUN.
pub(crate) fn open(runs_dir: &Path, name: &str) -> Result<Run> {
    find(runs_dir, name)?.open()
}

/// A run's folder, before anything in it has been read.
struct Found {
    dir: PathBuf,
    unpacked: Option<TempDir>,
}

impl Found {
    fn open(self) -> Result<Run> {
        Ok(Run { unpacked: self.unpacked, ..Run::open(&self.dir)? })
    }
}

fn find(runs_dir: &Path, name: &str) -> Result<Found> {
    if ["store:", "s3://", "file://"].iter().any(|prefix| name.starts_with(prefix)) {
        #[cfg(feature = "store")]
        return store::fetch(name);
        #[cfg(not(feature = "store"))]
        anyhow::bail!("{name} names a stored run, and this webwitness was built without the `store` feature");
    }
    if name.ends_with(EXTENSION) || (Path::new(name).is_file() && run::locate_dir(runs_dir, name).is_err()) {
        return unpack::extract(Path::new(name), name, &std::env::temp_dir());
    }
    Ok(Found { dir: run::locate_dir(runs_dir, name)?, unpacked: None })
}

fn within_limits(files: usize, bytes: u64) -> Result<()> {
    anyhow::ensure!(files <= MAX_FILES, "it holds more than the limit of {MAX_FILES} files");
    anyhow::ensure!(bytes <= MAX_BYTES, "it holds more than the limit of {} GiB", MAX_BYTES >> 30);
    Ok(())
}
