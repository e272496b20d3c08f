//! Checks a run's files against its `SHA256SUMS`. Only files found inside the run are opened.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::Serialize;

use super::progress::progress;
use crate::model::run::CHECKSUMS;
use crate::store::run::{Run, files_in, hash_file, sha256, stays_inside};

/// The result of comparing a run's files with its `SHA256SUMS`.
#[derive(Default, Serialize)]
pub(crate) struct Verification {
    /// Whether no file was changed, removed or added, and the digest is the expected one, if any was given.
    pub(crate) verified: bool,
    /// The hash of `SHA256SUMS`. It is `None` if the run has no such file, as when its recorder was killed.
    pub(crate) digest: Option<String>,
    /// Whether the digest is the expected one. It is absent if none was expected.
    pub(crate) digest_matches: Option<bool>,
    /// How many files `SHA256SUMS` lists.
    pub(crate) files: usize,
    pub(crate) changed: Vec<String>,
    pub(crate) missing: Vec<String>,
    pub(crate) added: Vec<String>,
}

/// Whether two runs have identical files. It hashes the files themselves, so neither run needs a `SHA256SUMS`.
pub(super) fn is_same(one: &Run, other: &Run) -> Result<bool> {
    Ok(hashes(&one.dir)? == hashes(&other.dir)?)
}

impl Verification {
    pub(super) fn of(dir: &Path, expected_digest: Option<&str>) -> Result<Self> {
        let mut present = hashes(dir)?;
        if present.remove(CHECKSUMS).is_none() {
            return Ok(Self {
                missing: vec![CHECKSUMS.into()],
                ..Self::default()
            });
        }
        let listing = Run::unread(dir)?.file(CHECKSUMS)?;
        let digest = sha256(&listing);
        let digest_matches = expected_digest.map(|expected| expected == digest);
        let mut result = Self {
            digest: Some(digest),
            digest_matches,
            ..Self::default()
        };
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
        let is_intact = result.changed.is_empty() && result.missing.is_empty() && result.added.is_empty();
        result.verified = is_intact && result.files > 0 && digest_matches != Some(false);
        Ok(result)
    }
}

/// Returns every file's hash, by its relative path. A link or a special file has none.
fn hashes(dir: &Path) -> Result<BTreeMap<String, Option<String>>> {
    let files = files_in(dir).with_context(|| format!("cannot list {}", dir.display()))?;
    let bar = progress("verifying", files.len() as u64);
    let mut hashes = BTreeMap::new();
    for relative in bar.wrap_iter(files.into_iter()) {
        let path = dir.join(&relative);
        let is_plain_file = path.symlink_metadata().is_ok_and(|metadata| metadata.is_file());
        let hash = if is_plain_file {
            Some(hash_file(&path).with_context(|| format!("cannot read {}", path.display()))?)
        } else {
            None
        };
        hashes.insert(relative, hash);
    }
    Ok(hashes)
}
