//! Chooses a new run's id, and claims the directory of that name.

use std::path::Path;

use anyhow::{Result, bail};

use super::files::Files;
use crate::store::run::slug;
use crate::system::clock::{now_ms, rfc3339};

/// How a run gets its id.
#[derive(Clone, Copy)]
pub(crate) enum Naming<'a> {
    /// The id is given, as with `--run-id`.
    Exact(&'a str),
    /// The id is the time at which the run starts, followed by the suffix if there is one.
    Timestamp { suffix: Option<&'a str> },
}

impl Naming<'_> {
    /// Creates the run's directory. Returns its files and its start time, in ms since the epoch.
    pub(super) fn claim(self, runs_dir: &Path) -> Result<(Files, u64)> {
        let mut started = now_ms();
        loop {
            let id = self.id_at(started);
            if let Some(files) = Files::create(runs_dir, &id)? {
                return Ok((files, started));
            }
            if let Self::Exact(_) = self {
                bail!(
                    "the run {id:?} exists in {} and is never overwritten; choose another --run-id",
                    runs_dir.display()
                );
            }
            // Another run started in the same millisecond.
            started += 1;
        }
    }

    fn id_at(self, started: u64) -> String {
        let stamp = rfc3339(started).replace(':', "-");
        match self {
            Self::Exact(id) => id.to_owned(),
            Self::Timestamp { suffix: None } => stamp,
            Self::Timestamp { suffix: Some(name) } => format!("{stamp}-{}", slug(name)),
        }
    }
}
