//! Where uploaded files come from, and how many and how large they are.

use std::collections::VecDeque;
use std::fmt::Display;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use bytesize::ByteSize;

use crate::config::{FILE_NAME, Settings};
use crate::policy::{Decision, Effect};

/// Unless `max_upload_size` says otherwise.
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

/// Where uploads may come from, and how much they may hold.
pub(super) struct UploadLimits<'a> {
    folders: Vec<PathBuf>,
    settings: &'a Settings,
}

impl<'a> UploadLimits<'a> {
    pub(super) fn new(settings: &'a Settings) -> Self {
        Self {
            folders: settings.upload_dirs.iter().filter_map(|folder| folder.canonicalize().ok()).collect(),
            settings,
        }
    }

    /// Follows links, and looks inside folders, as the browser will. Returns the files' names.
    pub(super) fn check_paths(&self, paths: &[PathBuf]) -> Result<Vec<String>, Box<Decision>> {
        let (mut waiting, mut files) = (VecDeque::from(paths.to_vec()), Vec::new());
        let max_entries = MAX_UPLOADED_ENTRIES.saturating_add(self.settings.max_upload_files);
        for _ in 0..max_entries {
            let Some(path) = waiting.pop_front() else { return self.check_sizes(files) };
            let unreadable = |error| blocked(format!("{} cannot be read ({error})", path.display()));
            if path.symlink_metadata().is_err_and(|error| error.kind() == ErrorKind::NotFound)
                && self.hold_place_of(&path)
            {
                files.push((name_of(&path), 0));
                continue;
            }
            let real = path.canonicalize().map_err(unreadable)?;
            if !self.hold(&real) {
                return Err(outside(real.display()));
            }
            let metadata = real.metadata().map_err(unreadable)?;
            if metadata.is_dir() {
                let entries = real.read_dir().map_err(unreadable)?.flatten();
                waiting.extend(entries.take(max_entries).map(|entry| entry.path()));
            } else if metadata.is_file() {
                files.push((name_of(&path), metadata.len()));
            } else {
                return Err(blocked(format!("{} is not a plain file", path.display())));
            }
        }
        Err(self.too_many())
    }

    /// What was read from disk must be found in the folders, by its name, size and time.
    pub(super) fn check_contents(&self, files: &[InlineFile]) -> Result<Vec<String>, Box<Decision>> {
        let names = self.check_sizes(files.iter().map(|file| (file.name.clone(), file.size)).collect())?;
        let mut sought: Vec<_> = files.iter().filter(|file| file.modified_ms.is_some()).collect();
        let mut paths = self.walk().take(MAX_SEARCHED_ENTRIES);
        while let Some(missing) = sought.first() {
            let path = paths.next().ok_or_else(|| outside(&missing.name))?;
            sought.retain(|file| !(file.is_at(&path) && path.canonicalize().is_ok_and(|real| self.hold(&real))));
        }
        Ok(names)
    }

    fn check_sizes(&self, files: Vec<(String, u64)>) -> Result<Vec<String>, Box<Decision>> {
        let [each, all] = [MAX_FILE_BYTES, MAX_TOTAL_BYTES].map(|usual| self.settings.max_upload_size.unwrap_or(usual));
        let too_large = |reason| Err(blocked(reason).advising(format!("raise max_upload_size in {FILE_NAME}")).into());
        let shown = |bytes| ByteSize(bytes).to_string().replace(".0 ", " ");
        if files.len() > self.settings.max_upload_files {
            return Err(self.too_many());
        }
        if let Some((name, _)) = files.iter().find(|(_, size)| *size > each) {
            return too_large(format!("{name} is over the limit of {} for a file", shown(each)));
        }
        if files.iter().map(|(_, size)| size).sum::<u64>() > all {
            return too_large(format!("its files are over the limit of {} in all", shown(all)));
        }
        Ok(files.into_iter().map(|(name, _)| name).collect())
    }

    fn too_many(&self) -> Box<Decision> {
        let reason = format!("it is over the limit of {} files", self.settings.max_upload_files);
        blocked(reason).advising(format!("raise max_upload_files in {FILE_NAME}")).into()
    }

    /// The browser takes a file that is not there, and the page then fails to read it.
    fn hold_place_of(&self, path: &Path) -> bool {
        path.parent().and_then(|folder| folder.canonicalize().ok()).is_some_and(|folder| self.hold(&folder))
    }

    fn hold(&self, real: &Path) -> bool {
        self.folders.iter().any(|folder| real.starts_with(folder))
    }

    /// Nearest first, with hidden folders and packages last.
    fn walk(&self) -> impl Iterator<Item = PathBuf> {
        let (mut likely, mut unlikely) = (VecDeque::from(self.folders.clone()), VecDeque::new());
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

fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

fn outside(file: impl Display) -> Box<Decision> {
    let advice = format!("add its folder to upload_dirs in {FILE_NAME}");
    blocked(format!("{file} is outside the folders that uploads may come from")).advising(advice).into()
}

fn blocked(reason: String) -> Box<Decision> {
    Decision::new(Effect::Block, reason).into()
}
