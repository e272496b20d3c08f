//! The file extension of an archive, and the limits on its contents.

use anyhow::Result;

pub(crate) const EXTENSION: &str = ".tar.zst";
/// Packing and unpacking share these limits, so that any archive we write can be opened.
pub(super) const MAX_FILES: usize = 100_000;
pub(super) const MAX_BYTES: u64 = 4 << 30;

/// Fails if an archive with this many files and uncompressed bytes would exceed the limits.
pub(super) fn within_limits(files: usize, bytes: u64) -> Result<()> {
    anyhow::ensure!(files <= MAX_FILES, "it holds more than the limit of {MAX_FILES} files");
    anyhow::ensure!(
        bytes <= MAX_BYTES,
        "it holds more than the limit of {} GiB",
        MAX_BYTES >> 30
    );
    Ok(())
}
