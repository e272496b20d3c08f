//! Finds the files of the project that the working directory is in.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::content::Content;
use super::kinds::is_tool_folder;
use crate::store::git;

/// A folder outside git that has more files than this is not taken for a project.
const MAX_FILES_OUTSIDE_GIT: usize = 3000;
/// Outside git nothing says what is ignored, so the usual folders of builds and packages are left out.
const BUILD_FOLDERS: [&str; 7] = ["build", "coverage", "dist", "out", "target", "vendor", "venv"];

/// Chromium makes one of these in the folder of a profile as it starts.
const SIGNS_OF_A_PROFILE: [&str; 3] = ["Local State", "SingletonLock", "Default/Local Storage"];

/// Paths here are relative to `root`, with slashes.
#[derive(Clone)]
pub(crate) struct Project {
    /// The top of the git repository, or else the working directory.
    pub(crate) root: PathBuf,
    /// The commit that was checked out when the run began.
    pub(crate) commit: Option<String>,
    /// Its files when it was listed, without the ignored ones.
    pub(crate) files: BTreeSet<String>,
    is_in_git: bool,
    /// The folder of the runs, whose files are not the project's.
    runs_dir: PathBuf,
}

impl Project {
    /// Returns `None` in a folder such as the user's home, whose files are no project's.
    pub(crate) fn find(run_dir: &Path, commit: Option<String>) -> Option<Self> {
        let top_level = git::top_level();
        let is_in_git = top_level.is_some();
        let root = top_level.or(std::env::current_dir().ok())?.canonicalize().ok()?;
        let shared_folders = [std::env::home_dir(), Some(std::env::temp_dir()), Some("/".into())];
        if shared_folders
            .iter()
            .flatten()
            .any(|folder| folder.canonicalize().is_ok_and(|folder| folder == root))
        {
            return None;
        }
        let runs_dir = run_dir.parent().filter(|runs| *runs != root).unwrap_or(run_dir);
        let mut project = Self {
            runs_dir: runs_dir.to_owned(),
            files: BTreeSet::new(),
            root,
            commit,
            is_in_git,
        };
        project.files = project.list()?;
        Some(project)
    }

    /// The same project, with the files that it has by this time.
    pub(crate) fn listed_again(&self) -> Self {
        Self {
            files: self.list().unwrap_or_default(),
            ..self.clone()
        }
    }

    /// The path of a file or a folder within the project, unless it is of a kind that is always left out.
    pub(crate) fn path_of(&self, file: &Path) -> Option<String> {
        let path = file.strip_prefix(&self.root).ok()?.to_str()?;
        (!self.is_left_out(path) && !self.is_in_browser_profile(path)).then(|| path.to_owned())
    }

    /// A browser's profile changes all the time and holds its sign-ins, so it is no part of the project even if git
    /// does not ignore it.
    pub(crate) fn is_in_browser_profile(&self, path: &str) -> bool {
        let folders = Path::new(path).ancestors().skip(1);
        folders
            .filter(|folder| !folder.as_os_str().is_empty())
            .flat_map(|folder| SIGNS_OF_A_PROFILE.map(|sign| self.root.join(folder).join(sign)))
            .any(|sign| sign.symlink_metadata().is_ok())
    }

    pub(crate) fn is_ignored(&self, path: &str) -> bool {
        self.is_in_git && git::is_ignored(&self.root, path)
    }

    /// The files that differ from the commit, untracked ones too. Without a commit, that is all of them.
    pub(crate) fn uncommitted(&self) -> Vec<String> {
        let mut paths = match self.commit {
            Some(_) => git::uncommitted_files(&self.root).unwrap_or_default(),
            None => self.files.iter().cloned().collect(),
        };
        paths.retain(|path| !self.is_left_out(path) && !self.is_in_browser_profile(path));
        paths
    }

    pub(crate) fn read(&self, path: &str) -> Content {
        Content::read(&self.root, path)
    }

    /// The file as the commit has it.
    pub(crate) fn committed(&self, path: &str) -> Content {
        let bytes = self.commit.as_ref().and_then(|commit| git::file_at(commit, path));
        bytes.map_or(Content::Absent, |bytes| Content::of_bytes(path, &bytes))
    }

    fn list(&self) -> Option<BTreeSet<String>> {
        let listed = if self.is_in_git {
            git::files(&self.root).ok()?
        } else {
            self.walk()?
        };
        Some(listed.into_iter().filter(|path| !self.is_left_out(path)).collect())
    }

    /// Lists the files without git. Returns `None` if there are too many.
    fn walk(&self) -> Option<Vec<String>> {
        let mut files = Vec::new();
        let mut folders = vec![self.root.clone()];
        let mut entries_seen = 0;
        while let Some(folder) = folders.pop() {
            for entry in folder.read_dir().into_iter().flatten().flatten() {
                entries_seen += 1;
                if entries_seen > MAX_FILES_OUTSIDE_GIT {
                    return None;
                }
                match (self.path_of(&entry.path()), entry.file_type()) {
                    (Some(_), Ok(kind)) if kind.is_dir() => folders.push(entry.path()),
                    (Some(path), Ok(kind)) if kind.is_file() => files.push(path),
                    _ => {}
                }
            }
        }
        Some(files)
    }

    fn is_left_out(&self, path: &str) -> bool {
        let is_output =
            |name: &str| (name.starts_with('.') && !name.starts_with(".env")) || BUILD_FOLDERS.contains(&name);
        let mut names = path.split('/');
        self.root.join(path).starts_with(&self.runs_dir)
            || names.any(|name| is_tool_folder(name) || (!self.is_in_git && is_output(name)))
    }
}
