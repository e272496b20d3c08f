//! Checks a run's files against its `SHA256SUMS`. Only files found inside the run are opened.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::Serialize;

use super::progress::progress;
use crate::run::{CHECKSUMS, Run, files_in, hash_file, sha256, stays_inside};

#[derive(Default, Serialize)]
pub(crate) struct Verification {
    pub(crate) verified: bool,
    /// Absent if the run was never sealed.
    pub(crate) digest: Option<String>,
    /// Absent if no digest was given.
    pub(crate) digest_matches: Option<bool>,
    pub(crate) files: usize,
    pub(crate) changed: Vec<String>,
    pub(crate) missing: Vec<String>,
    pub(crate) added: Vec<String>,
}

/// Whether two runs hold the same files, sealed or not.
pub(super) fn is_same(one: &Run, other: &Run) -> Result<bool> {
    Ok(hashes(&one.dir)? == hashes(&other.dir)?)
}

impl Verification {
    pub(super) fn of(dir: &Path, expected_digest: Option<&str>) -> Result<Self> {
        let mut present = hashes(dir)?;
        if present.remove(CHECKSUMS).is_none() {
            return Ok(Self { missing: vec![CHECKSUMS.into()], ..Self::default() });
        }
        let listing = Run::unread(dir)?.file(CHECKSUMS)?;
        let digest = sha256(&listing);
        let digest_matches = expected_digest.map(|expected| expected == digest);
        let mut result = Self { digest: Some(digest), digest_matches, ..Self::default() };
        for line in String::from_utf8_lossy(&listing).lines() {
            let Some((hash, relative)) = line.split_once("  ") else {
                result.changed.push(CHECKSUMS.into());
                continue;
            };
            ensure!(
                stays_inside(Path::new(relative)),
                "{CHECKSUMS} lists {relative:?}, which leads outside the run, so the run is refused"
            );
            result.files += 1;
            match present.remove(relative) {
                None => result.missing.push(relative.into()),
                Some(actual) if actual.as_deref() != Some(hash) => result.changed.push(relative.into()),
                Some(_) => {}
            }
        }
        result.changed.dedup();
        result.added = present.into_keys().collect();
        result.verified = [&result.changed, &result.missing, &result.added].iter().all(|files| files.is_empty())
            && result.files > 0
            && digest_matches != Some(false);
        Ok(result)
    }
}

/// Every file's hash. A link or a special file has none.
fn hashes(dir: &Path) -> Result<BTreeMap<String, Option<String>>> {
    let files = files_in(dir).with_context(|| format!("cannot list {}", dir.display()))?;
    let bar = progress("verifying", files.len() as u64);
    let hash = |relative: String| {
        let path = dir.join(&relative);
        let is_plain = path.symlink_metadata().is_ok_and(|metadata| metadata.is_file());
        let hash = is_plain.then(|| hash_file(&path)).transpose();
        Ok((relative, hash.with_context(|| format!("cannot read {}", path.display()))?))
    };
    bar.wrap_iter(files.into_iter()).map(hash).collect()
}
