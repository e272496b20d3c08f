//! Where uploaded files come from, and how many and how large they are.

use std::collections::VecDeque;
use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use crate::config::FILE_NAME;
use crate::policy::{Decision, Effect};

const MAX_FILES: usize = 20;
const MAX_FILE_BYTES: u64 = 50 << 20;
const MAX_TOTAL_BYTES: u64 = 100 << 20;
/// Ends the walk through an uploaded folder that is huge, or that links to itself.
const MAX_UPLOADED_ENTRIES: usize = 1000;
/// Ends the search for a file whose path the client kept to itself.
const MAX_SEARCHED_ENTRIES: usize = 300_000;

/// A file that a client sends whole, and not by its path.
pub(crate) struct InlineFile {
    pub(crate) name: String,
    pub(crate) size: u64,
    /// Only a file that was read from disk has one.
    pub(crate) modified_ms: Option<f64>,
}

/// The folders that uploads may come from.
pub(super) struct Folders(Vec<PathBuf>);

impl Folders {
    pub(super) fn new(folders: &[PathBuf]) -> Self {
        Self(folders.iter().filter_map(|folder| folder.canonicalize().ok()).collect())
    }

    /// Follows links, and looks inside folders, as the browser will. Returns the files' names.
    pub(super) fn check_paths(&self, paths: &[PathBuf]) -> Result<Vec<String>, Box<Decision>> {
        let (mut waiting, mut files) = (VecDeque::from(paths.to_vec()), Vec::new());
        for _ in 0..MAX_UPLOADED_ENTRIES {
            let Some(path) = waiting.pop_front() else { return within_limits(files) };
            let unreadable = |error| blocked(format!("{} cannot be read ({error})", path.display()));
            let real = path.canonicalize().map_err(unreadable)?;
            if !self.hold(&real) {
                return Err(outside(real.display()));
            }
            let metadata = real.metadata().map_err(unreadable)?;
            if metadata.is_dir() {
                let entries = real.read_dir().map_err(unreadable)?.flatten();
                waiting.extend(entries.take(MAX_UPLOADED_ENTRIES).map(|entry| entry.path()));
            } else if metadata.is_file() {
                files.push((path.file_name().unwrap_or_default().to_string_lossy().into_owned(), metadata.len()));
            } else {
                return Err(blocked(format!("{} is not a plain file", path.display())));
            }
        }
        Err(too_many())
    }

    /// What was read from disk must be found in the folders, by its name, size and time.
    pub(super) fn check_contents(&self, files: &[InlineFile]) -> Result<Vec<String>, Box<Decision>> {
        let names = within_limits(files.iter().map(|file| (file.name.clone(), file.size)).collect())?;
        let mut sought: Vec<_> = files.iter().filter(|file| file.modified_ms.is_some()).collect();
        let mut paths = self.walk().take(MAX_SEARCHED_ENTRIES);
        while let Some(missing) = sought.first() {
            let path = paths.next().ok_or_else(|| outside(&missing.name))?;
            sought.retain(|file| !(file.is_at(&path) && path.canonicalize().is_ok_and(|real| self.hold(&real))));
        }
        Ok(names)
    }

    fn hold(&self, real: &Path) -> bool {
        self.0.iter().any(|folder| real.starts_with(folder))
    }

    /// Nearest first, with hidden folders and packages last.
    fn walk(&self) -> impl Iterator<Item = PathBuf> {
        let (mut likely, mut unlikely) = (VecDeque::from(self.0.clone()), VecDeque::new());
        let listings = std::iter::from_fn(move || {
            let folder = likely.pop_front().or_else(|| unlikely.pop_front())?;
            let entries: Vec<_> = folder.read_dir().into_iter().flatten().flatten().collect();
            for entry in entries.iter().filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir())) {
                let name = entry.file_name();
                let is_unlikely = name == "node_modules" || name.as_encoded_bytes().starts_with(b".");
                if is_unlikely { &mut unlikely } else { &mut likely }.push_back(entry.path());
            }
            Some(entries.iter().map(|entry| entry.path()).collect::<Vec<_>>())
        });
        listings.flatten()
    }
}

impl InlineFile {
    fn is_at(&self, path: &Path) -> bool {
        let modified_ms = || {
            let metadata = path.metadata().ok().filter(|metadata| metadata.len() == self.size)?;
            Some(metadata.modified().ok()?.duration_since(UNIX_EPOCH).ok()?.as_secs_f64() * 1000.0)
        };
        path.ends_with(&self.name) && modified_ms().zip(self.modified_ms).is_some_and(|(a, b)| (a - b).abs() < 1.0)
    }
}

fn within_limits(files: Vec<(String, u64)>) -> Result<Vec<String>, Box<Decision>> {
    if files.len() > MAX_FILES {
        return Err(too_many());
    }
    if let Some((name, _)) = files.iter().find(|(_, size)| *size > MAX_FILE_BYTES) {
        return Err(blocked(format!("{name} is over the limit of {} MiB for a file", MAX_FILE_BYTES >> 20)));
    }
    if files.iter().map(|(_, size)| size).sum::<u64>() > MAX_TOTAL_BYTES {
        return Err(blocked(format!("its files are over the limit of {} MiB in all", MAX_TOTAL_BYTES >> 20)));
    }
    Ok(files.into_iter().map(|(name, _)| name).collect())
}

fn too_many() -> Box<Decision> {
    blocked(format!("it is over the limit of {MAX_FILES} files"))
}

fn outside(file: impl Display) -> Box<Decision> {
    let advice = format!("add its folder to upload_dirs in {FILE_NAME}");
    blocked(format!("{file} is outside the folders that uploads may come from")).advising(advice).into()
}

fn blocked(reason: String) -> Box<Decision> {
    Decision::new(Effect::Block, reason).into()
}
