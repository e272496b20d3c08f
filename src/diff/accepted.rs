//! `webwitness.accepted/`: changes that were meant, a file for each. A file is named by its content, so two branches never
//! write different things to one.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::summary::{Difference, Summary, What};
use crate::run::{sha256, slug};

const FOLDER: &str = "webwitness.accepted";
const MAX_FILE_BYTES: u64 = 4 << 20;

#[derive(Debug, Default)]
pub(crate) struct Accepted {
    pub(crate) folder: PathBuf,
    entries: HashMap<What, Vec<(PathBuf, Entry)>>,
}

#[derive(Debug, Serialize, Deserialize)]
struct Entry {
    #[serde(flatten)]
    what: What,
    /// It covers no other.
    places: BTreeSet<String>,
    /// Those that showed it.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    tests: BTreeSet<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    only_in_these_tests: bool,
}

impl Accepted {
    /// The folder is beside the settings, or else in the working directory.
    pub(crate) fn read(settings_file: Option<&Path>) -> Result<Self> {
        let folder = settings_file.map_or(FOLDER.into(), |file| file.with_file_name(FOLDER));
        let folder = std::env::current_dir()
            .ok()
            .and_then(|here| Some(folder.strip_prefix(here).ok()?.into()))
            .unwrap_or(folder);
        let mut accepted = Self { folder, entries: HashMap::new() };
        let listing = match accepted.folder.read_dir() {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(accepted),
            listing => listing.with_context(|| format!("cannot list {}", accepted.folder.display()))?,
        };
        for file in listing {
            let path = file?.path();
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            if name.ends_with(".toml") && !name.starts_with('.') {
                let remedy = || format!("cannot read {}; remove it, and accept the change again", path.display());
                let entry = read_entry(&path).with_context(remedy)?;
                accepted.entries.entry(entry.what.clone()).or_default().push((path, entry));
            }
        }
        Ok(accepted)
    }

    /// The files that cover a change.
    pub(super) fn covering(&self, what: &What, place: &str, test: Option<&str>) -> Vec<&Path> {
        let covers = |entry: &Entry| {
            entry.places.contains(place)
                && (!entry.only_in_these_tests || test.is_some_and(|it| entry.tests.contains(it)))
        };
        let alike = self.entries.get(what).into_iter().flatten();
        alike.filter(|(_, entry)| covers(entry)).map(|(path, _)| path.as_path()).collect()
    }

    /// The files that covered nothing, though their tests were looked at. `is_whole` if every test was.
    pub(super) fn stale(&self, used: &BTreeSet<&Path>, looked_at: &BTreeSet<String>, is_whole: bool) -> Vec<String> {
        let was_due = |entry: &Entry| match entry.tests.is_empty() {
            true => looked_at.is_empty(),
            false => is_whole || !entry.tests.is_disjoint(looked_at),
        };
        let stale =
            self.entries.values().flatten().filter(|(path, entry)| !used.contains(path.as_path()) && was_due(entry));
        Vec::from_iter(stale.map(|(path, _)| path.to_string_lossy().into_owned()).collect::<BTreeSet<_>>())
    }

    /// Writes a change down, as far as it shows in the tests that `patterns` choose. Returns its file.
    pub(crate) fn add(
        &self,
        difference: &Difference,
        summary: &Summary,
        patterns: &[String],
    ) -> Result<Option<PathBuf>> {
        let (what, only_in_these_tests) = (difference.what.clone(), !patterns.is_empty());
        let mut entry = Entry { what, places: BTreeSet::new(), tests: BTreeSet::new(), only_in_these_tests };
        for sighting in &difference.sightings {
            let test = sighting.test.and_then(|index| summary.tests.get(index)).map(|test| &test.name);
            let name = test.map(ToString::to_string);
            let is_covered = !self.covering(&entry.what, &sighting.place, name.as_deref()).is_empty();
            if test.map_or(patterns.is_empty(), |test| test.is_among(patterns)) && !is_covered {
                entry.places.insert(sighting.place.clone());
                entry.tests.extend(name);
            }
        }
        let Some(place) = entry.places.first() else { return Ok(None) };
        let fields = toml::to_string_pretty(&entry)?;
        let What { kind, property, .. } = &entry.what;
        let subject =
            place.rsplit(' ').find(|word| word.starts_with(char::is_alphabetic) && !["and", "more"].contains(word));
        let words = format!(
            "{kind} {} {}",
            subject.unwrap_or_default().split(':').next().unwrap_or_default(),
            property.as_deref().unwrap_or_default()
        );
        let words: String = words.to_lowercase().chars().filter(char::is_ascii).collect();
        let path = self.folder.join(format!("{}-{:.8}.toml", slug(&words), sha256(fields.as_bytes())));
        let written = fs::create_dir_all(&self.folder).and_then(|()| fs::write(&path, fields));
        written.with_context(|| format!("cannot write {}", path.display()))?;
        Ok(Some(path))
    }

    /// Removes a file that a comparison has called stale, if it is one of these. Returns its path.
    pub(crate) fn remove(&self, stale: &str) -> Result<Option<&Path>> {
        let is_named = |path: &&Path| path.file_name() == Path::new(stale).file_name();
        let path = self.entries.values().flatten().map(|(path, _)| path.as_path()).find(is_named);
        path.map(|path| fs::remove_file(path).with_context(|| format!("cannot remove {}", path.display())))
            .transpose()?;
        Ok(path)
    }
}

fn read_entry(path: &Path) -> Result<Entry> {
    let metadata = path.metadata()?;
    ensure!(
        metadata.is_file() && metadata.len() <= MAX_FILE_BYTES,
        "it is not a plain file of at most {} MiB",
        MAX_FILE_BYTES >> 20
    );
    Ok(toml::from_str(&fs::read_to_string(path)?)?)
}
