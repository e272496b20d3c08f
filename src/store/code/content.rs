//! One version of a file, and the change from it to another.

use std::fs;
use std::path::Path;
use std::time::UNIX_EPOCH;

use super::kinds::{holds_secrets, is_source};
use crate::model::patch::Patch;
use crate::model::run::{ChangeToFile, FileChange, Omitted};
use crate::store::redact::Redactor;
use crate::store::run::sha256;

/// A larger file is not compared by its lines.
const MAX_TEXT_BYTES: usize = 1 << 20;
/// A larger file is not read, and is known by its size and its time.
const MAX_READ_BYTES: u64 = 16 << 20;
const MAX_PATCH_BYTES: usize = 64 << 10;
const FINGERPRINT_DIGITS: usize = 16;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Content {
    Absent,
    /// The text has not been redacted.
    Text(String),
    /// Its lines are not to be shown.
    Opaque {
        why: Omitted,
        size: u64,
        fingerprint: String,
    },
}

impl Content {
    /// Reads the file at `path` under `root`. A link is not followed, since it could lead out of the project.
    pub(crate) fn read(root: &Path, path: &str) -> Self {
        let file = root.join(path);
        let Some(metadata) = file.symlink_metadata().ok().filter(fs::Metadata::is_file) else {
            return Self::Absent;
        };
        let size = metadata.len();
        let why = if holds_secrets(path) {
            Omitted::Secret
        } else {
            Omitted::Large
        };
        if why == Omitted::Secret || size > MAX_READ_BYTES {
            // A hash of a short secret would give it away.
            let modified = metadata
                .modified()
                .ok()
                .and_then(|time| time.duration_since(UNIX_EPOCH).ok());
            let fingerprint = fingerprint_of(format!("{modified:?}").as_bytes());
            return Self::Opaque { why, size, fingerprint };
        }
        fs::read(file).map_or(Self::Absent, |bytes| Self::of_bytes(path, &bytes))
    }

    pub(super) fn of_bytes(path: &str, bytes: &[u8]) -> Self {
        let why = if holds_secrets(path) {
            Omitted::Secret
        } else if bytes.contains(&0) {
            Omitted::Binary
        } else if bytes.len() > MAX_TEXT_BYTES {
            Omitted::Large
        } else {
            return Self::Text(String::from_utf8_lossy(bytes).trim_start_matches('\u{feff}').to_owned());
        };
        Self::Opaque {
            why,
            size: bytes.len() as u64,
            fingerprint: if why == Omitted::Secret {
                String::new()
            } else {
                fingerprint_of(bytes)
            },
        }
    }

    /// Returns `None` if the two versions are equal.
    pub(crate) fn change_to(&self, new: &Self, path: &str, redactor: &Redactor) -> Option<FileChange> {
        if self == new {
            return None;
        }
        let mut change = new.described(path, redactor);
        change.change = match (self, new) {
            (Self::Absent, _) => ChangeToFile::Added,
            (_, Self::Absent) => ChangeToFile::Removed,
            _ => ChangeToFile::Modified,
        };
        match (self.redacted(path, redactor), new.redacted(path, redactor)) {
            (Ok(old), Ok(new)) => set_patch(&mut change, &Patch::between(&old, &new)),
            (_, Err(why)) | (Err(why), _) => change.omitted = Some(why),
        }
        Some(change)
    }

    /// Describes this version alone, with no patch.
    pub(crate) fn described(&self, path: &str, redactor: &Redactor) -> FileChange {
        let mut change = FileChange {
            path: path.to_owned(),
            omitted: Some(Omitted::Unknown),
            ..FileChange::default()
        };
        match self {
            Self::Absent => change.change = ChangeToFile::Removed,
            Self::Text(text) => change.fingerprint = fingerprint_of(redactor.source(text, is_source(path)).as_bytes()),
            Self::Opaque { why, size, fingerprint } => {
                change.omitted = Some(*why);
                change.size = (*why != Omitted::Secret).then_some(*size);
                change.fingerprint.clone_from(fingerprint);
            }
        }
        change
    }

    pub(super) fn redacted(&self, path: &str, redactor: &Redactor) -> Result<String, Omitted> {
        match self {
            Self::Absent => Ok(String::new()),
            Self::Text(text) => Ok(redactor.source(text, is_source(path))),
            Self::Opaque { why, .. } => Err(*why),
        }
    }
}

pub(super) fn set_patch(change: &mut FileChange, patch: &Patch) {
    let text = patch.to_string();
    let is_large = text.len() > MAX_PATCH_BYTES;
    change.lines = Some(patch.counts());
    change.omitted = is_large.then_some(Omitted::Large);
    change.patch = (!is_large).then_some(text);
}

fn fingerprint_of(bytes: &[u8]) -> String {
    sha256(bytes)[..FINGERPRINT_DIGITS].to_owned()
}
