//! An archive's file name, and the most that it may hold.

use anyhow::Result;

pub(crate) const EXTENSION: &str = ".tar.zst";
/// The most that an archive may hold. Packing keeps to the same limits, so what is packed can be opened.
pub(super) const MAX_FILES: usize = 100_000;
pub(super) const MAX_BYTES: u64 = 4 << 30;
pub(super) fn within_limits(files: usize, bytes: u64) -> Result<()> {
    anyhow::ensure!(files <= MAX_FILES, "it holds more than the limit of {MAX_FILES} files");
    anyhow::ensure!(bytes <= MAX_BYTES, "it holds more than the limit of {} GiB", MAX_BYTES >> 30);
    Ok(())
}
