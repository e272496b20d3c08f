//! Checks where uploaded files come from, and how many and how large they are.

use std::collections::VecDeque;
use std::fmt::Display;
use std::fs::Metadata;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use bytesize::ByteSize;

use crate::config::{FILE_NAME, Settings};
use crate::model::policy::{Decision, Effect};

/// The default limit for one file. `max_upload_size` replaces both this and the limit for all files together.
const MAX_FILE_BYTES: u64 = 50 << 20;
/// The default limit for all the files of one upload together.
const MAX_TOTAL_BYTES: u64 = 100 << 20;
/// The most entries, beyond `max_upload_files`, to visit in uploaded folders. A folder may be huge, or link to itself.
const MAX_UPLOADED_ENTRIES: usize = 1000;
/// The most entries to visit in the allowed folders when searching for an [`InlineFile`].
const MAX_SEARCHED_ENTRIES: usize = 300_000;

/// A file that a client uploads by sending its content, so that its path is unknown.
pub(crate) struct InlineFile {
    pub(crate) name: String,
    pub(crate) size: u64,
    /// When the file was last modified, in ms since the epoch. Only a file that was read from disk has this.
    pub(crate) modified_ms: Option<f64>,
}

/// The folders that uploads may come from, and the limits on their size.
pub(super) struct UploadLimits<'a> {
    folders: Vec<PathBuf>,
    settings: &'a Settings,
}

struct SizedFile {
    name: String,
    size: u64,
}

impl<'a> UploadLimits<'a> {
    pub(super) fn new(settings: &'a Settings) -> Self {
        Self {
            folders: settings
                .upload_dirs
                .iter()
                .filter_map(|folder| folder.canonicalize().ok())
                .collect(),
            settings,
        }
    }

    /// Checks files that are given by path, and returns their names. It follows links and looks inside folders, as the
    /// browser will.
    pub(super) fn check_paths(&self, paths: &[PathBuf]) -> Result<Vec<String>, Box<Decision>> {
        let mut waiting = VecDeque::from(paths.to_vec());
        let mut files = Vec::new();
        let max_entries = MAX_UPLOADED_ENTRIES.saturating_add(self.settings.max_upload_files);
        for _ in 0..max_entries {
            let Some(path) = waiting.pop_front() else {
                return self.check_sizes(files);
            };
            // The browser accepts a file that does not exist, and the page then fails to read it.
            let is_missing = path
                .symlink_metadata()
                .is_err_and(|error| error.kind() == ErrorKind::NotFound);
            if is_missing && self.allows_parent_of(&path) {
                files.push(SizedFile {
                    name: name_of(&path),
                    size: 0,
                });
                continue;
            }
            let unreadable = |error| blocked(format!("{} cannot be read ({error})", path.display()));
            let real = path.canonicalize().map_err(unreadable)?;
            if !self.allows(&real) {
                return Err(outside(real.display()));
            }
            let metadata = real.metadata().map_err(unreadable)?;
            if metadata.is_dir() {
                let entries = real.read_dir().map_err(unreadable)?.flatten();
                waiting.extend(entries.take(max_entries).map(|entry| entry.path()));
            } else if metadata.is_file() {
                files.push(SizedFile {
                    name: name_of(&path),
                    size: metadata.len(),
                });
            } else {
                return Err(blocked(format!("{} is not a plain file", path.display())));
            }
        }
        Err(self.too_many())
    }

    /// Checks files that are sent as content, and returns their names. If the client read a file from disk, the allowed
    /// folders must contain one with the same name, size and modification time.
    pub(super) fn check_contents(&self, files: &[InlineFile]) -> Result<Vec<String>, Box<Decision>> {
        let sized = files.iter().map(|file| SizedFile {
            name: file.name.clone(),
            size: file.size,
        });
        let names = self.check_sizes(sized.collect())?;
        let mut not_found: Vec<_> = files.iter().filter(|file| file.modified_ms.is_some()).collect();
        let mut paths = self.walk().take(MAX_SEARCHED_ENTRIES);
        while let Some(missing) = not_found.first() {
            let path = paths.next().ok_or_else(|| outside(&missing.name))?;
            let is_found =
                |file: &InlineFile| file.is_at(&path) && path.canonicalize().is_ok_and(|real| self.allows(&real));
            not_found.retain(|file| !is_found(file));
        }
        Ok(names)
    }

    fn check_sizes(&self, files: Vec<SizedFile>) -> Result<Vec<String>, Box<Decision>> {
        if files.len() > self.settings.max_upload_files {
            return Err(self.too_many());
        }
        let max_file_bytes = self.settings.max_upload_size.unwrap_or(MAX_FILE_BYTES);
        if let Some(SizedFile { name, .. }) = files.iter().find(|file| file.size > max_file_bytes) {
            let limit = shown_size(max_file_bytes);
            return Err(too_large(format!("{name} is over the limit of {limit} for a file")));
        }
        let max_total_bytes = self.settings.max_upload_size.unwrap_or(MAX_TOTAL_BYTES);
        if files.iter().map(|file| file.size).sum::<u64>() > max_total_bytes {
            let limit = shown_size(max_total_bytes);
            return Err(too_large(format!("its files are over the limit of {limit} in all")));
        }
        Ok(files.into_iter().map(|file| file.name).collect())
    }

    fn too_many(&self) -> Box<Decision> {
        let reason = format!("it is over the limit of {} files", self.settings.max_upload_files);
        blocked(reason)
            .advising(format!("raise max_upload_files in {FILE_NAME}"))
            .into()
    }

    fn allows_parent_of(&self, path: &Path) -> bool {
        path.parent()
            .and_then(|folder| folder.canonicalize().ok())
            .is_some_and(|folder| self.allows(&folder))
    }

    /// Whether the canonical path `real` is in one of the allowed folders.
    fn allows(&self, real: &Path) -> bool {
        self.folders.iter().any(|folder| real.starts_with(folder))
    }

    /// Lazily lists everything in the allowed folders, breadth first. Hidden folders and `node_modules` come last.
    fn walk(&self) -> impl Iterator<Item = PathBuf> {
        let mut likely = VecDeque::from(self.folders.clone());
        let mut unlikely = VecDeque::new();
        let listings = std::iter::from_fn(move || {
            let folder = likely.pop_front().or_else(|| unlikely.pop_front())?;
            let entries: Vec<_> = folder.read_dir().into_iter().flatten().flatten().collect();
            for entry in entries
                .iter()
                .filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()))
            {
                let name = entry.file_name();
                let is_unlikely = name == "node_modules" || name.as_encoded_bytes().starts_with(b".");
                if is_unlikely {
                    unlikely.push_back(entry.path());
                } else {
                    likely.push_back(entry.path());
                }
            }
            Some(entries.iter().map(|entry| entry.path()).collect::<Vec<_>>())
        });
        listings.flatten()
    }
}

impl InlineFile {
    /// Whether the file at `path` has this name, size and modification time.
    fn is_at(&self, path: &Path) -> bool {
        if !path.ends_with(&self.name) {
            return false;
        }
        let Ok(metadata) = path.metadata() else {
            return false;
        };
        if metadata.len() != self.size {
            return false;
        }
        match (modified_ms(&metadata), self.modified_ms) {
            (Some(on_disk), Some(claimed)) => (on_disk - claimed).abs() < 1.0,
            _ => false,
        }
    }
}

fn modified_ms(metadata: &Metadata) -> Option<f64> {
    let since_epoch = metadata.modified().ok()?.duration_since(UNIX_EPOCH).ok()?;
    Some(since_epoch.as_secs_f64() * 1000.0)
}

/// Writes `50 MiB` where `ByteSize` would write `50.0 MiB`.
fn shown_size(bytes: u64) -> String {
    ByteSize(bytes).to_string().replace(".0 ", " ")
}

fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

fn too_large(reason: String) -> Box<Decision> {
    blocked(reason)
        .advising(format!("raise max_upload_size in {FILE_NAME}"))
        .into()
}

fn outside(file: impl Display) -> Box<Decision> {
    let advice = format!("add its folder to upload_dirs in {FILE_NAME}");
    blocked(format!("{file} is outside the folders that uploads may come from"))
        .advising(advice)
        .into()
}

fn blocked(reason: String) -> Box<Decision> {
    Decision::new(Effect::Block, reason).into()
}
