//! Where the socket, the log and the exit status of an open run are kept.

use std::fs::{DirBuilder, File};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use crate::session::control::short_temp_dir;
use crate::store::git;
use crate::store::run::sha256;

/// A folder that only the user can enter. Its name is made from the project's folder and the run's `--name`.
pub(crate) struct Place {
    pub(crate) folder: PathBuf,
    name: Option<String>,
}

impl Place {
    /// The place for a run that is started from the working directory.
    pub(crate) fn for_new(name: Option<&str>) -> Result<Self> {
        let project = git::top_level().map_or_else(std::env::current_dir, Ok)?;
        let place = Self::of(&project, name)?;
        DirBuilder::new()
            .recursive(true)
            .mode(0o700)
            .create(&place.folder)
            .context("cannot make a temporary folder; check TMPDIR")?;
        Ok(place)
    }

    /// The place of the run that was started from the working directory, or from a folder above it.
    pub(crate) fn of_open(name: Option<&str>) -> Result<Self> {
        for folder in std::env::current_dir()?.ancestors() {
            let place = Self::of(folder, name)?;
            if place.log().exists() {
                return Ok(place);
            }
        }
        bail!(
            "no run{} is open here; give the --name that `start` was given, or open one with `webwitness start{}`",
            named(name, " named "),
            named(name, " --name ")
        )
    }

    fn of(project: &Path, name: Option<&str>) -> Result<Self> {
        let user = rustix::process::geteuid().as_raw();
        let all = short_temp_dir().join(format!("webwitness-open-{user}"));
        // Another user could have made the folder first, to be sent this one's commands.
        if let Ok(metadata) = all.symlink_metadata() {
            let is_private = metadata.is_dir() && metadata.uid() == user && metadata.mode() & 0o077 == 0;
            ensure!(
                is_private,
                "{} is not a private folder of yours; remove it, or set TMPDIR",
                all.display()
            );
        }
        let key = sha256(format!("{:?} {name:?}", project.canonicalize()?).as_bytes());
        Ok(Self {
            folder: all.join(&key[..16]),
            name: name.map(String::from),
        })
    }

    pub(super) fn socket(&self) -> PathBuf {
        Self::socket_in(&self.folder)
    }

    pub(super) fn socket_in(folder: &Path) -> PathBuf {
        folder.join("socket")
    }

    /// What the run prints.
    pub(super) fn log(&self) -> PathBuf {
        self.folder.join("log")
    }

    /// Locks the place for as long as the file stays open. Returns `None` if a run has it.
    pub(crate) fn try_lock(&self) -> Result<Option<File>> {
        let file = File::create(self.folder.join("lock"))?;
        Ok(file.try_lock().is_ok().then_some(file))
    }

    /// The run's exit status is written here when it has ended.
    pub(crate) fn status(&self) -> PathBuf {
        self.folder.join("status")
    }

    /// The flag that names this run again, with a space before it, if it needs one.
    pub(super) fn name_flag(&self) -> String {
        named(self.name.as_deref(), " --name ")
    }
}

fn named(name: Option<&str>, prefix: &str) -> String {
    name.map(|name| format!("{prefix}{}", shlex::try_quote(name).unwrap_or_default()))
        .unwrap_or_default()
}
