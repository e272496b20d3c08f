//! Packs recorded runs into archives and unpacks them, verifies and prunes runs, and shares them through a store, which
//! is a folder or an S3 bucket.

#[cfg(feature = "store")]
mod bucket;
mod draft;
mod limits;
mod pack;
mod progress;
mod prune;
#[cfg(feature = "store")]
mod store;
mod unpack;
mod verify;

use std::path::Path;

use anyhow::Result;

use crate::store::run::{self, NewerFormat, Run};
pub(crate) use draft::{draft, remove_drafts_on_signal, write_whole};
pub(crate) use limits::EXTENSION;
pub(crate) use pack::pack;
pub(crate) use progress::progress;
pub(crate) use prune::{Limits, prune};
#[cfg(feature = "store")]
pub(crate) use store::{Store, outside_runtime};
use unpack::Found;
pub(crate) use unpack::{Unpacked, unpack};
pub(crate) use verify::Verification;

/// Opens the run that a command's RUN argument names: a run in the runs folder, a path, an archive or a run in a store.
pub(crate) fn open(runs_dir: &Path, name: &str) -> Result<Run> {
    find(runs_dir, name)?.open()
}

/// Resolves `name` to a directory. An archive or a stored run is first extracted to a temporary one.
fn find(runs_dir: &Path, name: &str) -> Result<Found> {
    let is_stored = ["store:", "s3://", "file://"]
        .iter()
        .any(|prefix| name.starts_with(prefix));
    if is_stored {
        #[cfg(feature = "store")]
        return store::fetch(name);
        #[cfg(not(feature = "store"))]
        anyhow::bail!("{name} names a stored run, and this webwitness was built without the `store` feature");
    }
    if name.ends_with(EXTENSION) || (Path::new(name).is_file() && run::locate_dir(runs_dir, name).is_err()) {
        return unpack::extract(Path::new(name), name, &std::env::temp_dir());
    }
    Ok(Found {
        dir: run::locate_dir(runs_dir, name)?,
        unpacked: None,
    })
}

/// Verifies the checksums of the run called `name`. A damaged `run.json` is reported in the result, not as an error.
pub(crate) fn verify(runs_dir: &Path, name: &str, expected_digest: Option<&str>) -> Result<Verification> {
    let found = find(runs_dir, name)?;
    match Run::open(&found.dir) {
        Err(error) if error.is::<NewerFormat>() => Err(error),
        _ => Verification::of(&found.dir, expected_digest),
    }
}
