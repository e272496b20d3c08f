//! Reads and writes `webwitness.accepted/`, which has one file for each change that a person accepted as intended. A
//! file's name includes a hash of its content, so two git branches never write conflicting files.
//!
//! A file lists the keys (stable hashes) of the findings that it accepts. The rest of it is for a reviewer to read.
//! Files written by release 0.1 have no keys, and are matched by their wording instead.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::digest::Digest;
use crate::store::run::{sha256, slug};

const FOLDER: &str = "webwitness.accepted";
const MAX_FILE_BYTES: u64 = 4 << 20;

/// The files in the folder.
#[derive(Debug, Default)]
pub(crate) struct Accepted {
    pub(crate) folder: PathBuf,
    files: Vec<AcceptedFile>,
    /// For each key, the indexes of the files that list it.
    by_key: HashMap<Digest, Vec<usize>>,
    /// For each description, the indexes of the keyless files that have it.
    by_description: HashMap<Description, Vec<usize>>,
}

/// A change in words, as written in accepted files and in the output of `diff --json`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Description {
    pub(crate) kind: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) property: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) from: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) to: Option<String>,
}

/// A finding in words: what changed, and where.
pub(crate) struct Wording {
    pub(crate) description: Description,
    pub(crate) place: String,
}

/// A finding to accept.
pub(crate) struct Candidate {
    /// This is absent if the finding comes from a `baseline.json` that release 0.1 wrote.
    pub(crate) key: Option<Digest>,
    pub(crate) wording: Wording,
    /// The name of the test in which the change was found.
    pub(crate) test: Option<String>,
}

/// The tests to which an acceptance applies.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Scope {
    AnyTest,
    TheseTests,
}

/// The tests that a comparison covered. It distinguishes a stale file from one whose tests did not run.
pub(super) struct Coverage {
    pub(super) tests: BTreeSet<String>,
    /// Whether these are all the tests of the suite.
    pub(super) is_whole_suite: bool,
}

#[derive(Debug)]
struct AcceptedFile {
    path: PathBuf,
    entry: Entry,
}

/// The content of one file.
#[derive(Debug, Default, Serialize, Deserialize)]
struct Entry {
    #[serde(flatten)]
    description: Description,
    /// Where the change appears, in words, such as a page's path followed by a selector.
    places: BTreeSet<String>,
    /// The tests in which the change was found.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    tests: BTreeSet<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    only_in_these_tests: bool,
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    keys: BTreeSet<Digest>,
}

impl Accepted {
    /// Reads the folder beside the settings, or else the one in the working directory. It need not exist.
    pub(crate) fn read(settings_file: Option<&Path>) -> Result<Self> {
        let mut accepted = Self {
            folder: folder_beside(settings_file),
            ..Self::default()
        };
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
                accepted.insert(AcceptedFile { path, entry });
            }
        }
        Ok(accepted)
    }

    /// Writes one file for the findings of one difference, and returns its path. If each of them is accepted already,
    /// it writes nothing.
    pub(crate) fn add(&self, candidates: Vec<Candidate>, scope: Scope) -> Result<Option<PathBuf>> {
        let mut entry = Entry {
            only_in_these_tests: scope == Scope::TheseTests,
            ..Entry::default()
        };
        for Candidate { key, wording, test } in candidates {
            if self.covering(key, Some(&wording), test.as_deref()).is_empty() {
                entry.description = wording.description;
                entry.places.insert(wording.place);
                entry.tests.extend(test);
                entry.keys.extend(key);
            }
        }
        if entry.places.is_empty() {
            return Ok(None);
        }
        let content = toml::to_string_pretty(&entry)?;
        let path = self.folder.join(entry.file_name(&content));
        let written = fs::create_dir_all(&self.folder).and_then(|()| fs::write(&path, content));
        written.with_context(|| format!("cannot write {}", path.display()))?;
        Ok(Some(path))
    }

    /// Deletes a file that a comparison reported as stale, and returns its path. Returns `None` if it is not in this
    /// folder.
    pub(crate) fn remove(&self, stale: &str) -> Result<Option<&Path>> {
        let name = Path::new(stale).file_name();
        let Some(AcceptedFile { path, .. }) = self.files.iter().find(|file| file.path.file_name() == name) else {
            return Ok(None);
        };
        fs::remove_file(path).with_context(|| format!("cannot remove {}", path.display()))?;
        Ok(Some(path))
    }

    pub(super) fn has_files_without_keys(&self) -> bool {
        !self.by_description.is_empty()
    }

    /// Returns the files that accept a finding in this test. `wording` is used only to match files that have no keys.
    pub(super) fn covering(&self, key: Option<Digest>, wording: Option<&Wording>, test: Option<&str>) -> Vec<&Path> {
        let mut indexes = Vec::<usize>::new();
        if let Some(with_key) = key.and_then(|key| self.by_key.get(&key)) {
            indexes.extend(with_key);
        }
        if let Some(wording) = wording
            && let Some(alike) = self.by_description.get(&wording.description)
        {
            indexes.extend(
                alike
                    .iter()
                    .filter(|&&index| self.files[index].entry.places.contains(&wording.place)),
            );
        }
        self.applying_in(test, indexes)
    }

    /// Returns the files without keys that have this description and apply in this test, whatever their places.
    pub(super) fn described_as(&self, description: &Description, test: Option<&str>) -> Vec<&Path> {
        let indexes = self.by_description.get(description).into_iter().flatten();
        self.applying_in(test, indexes.copied())
    }

    /// Returns the sorted paths of the files that matched no finding, although their tests were compared.
    pub(super) fn stale(&self, used: &BTreeSet<&Path>, coverage: &Coverage) -> Vec<String> {
        let mut stale = Vec::new();
        for AcceptedFile { path, entry } in &self.files {
            if !used.contains(path.as_path()) && entry.was_looked_for(coverage) {
                stale.push(path.to_string_lossy().into_owned());
            }
        }
        stale.sort();
        stale
    }

    /// Returns the paths of those of these files that apply in a test.
    fn applying_in(&self, test: Option<&str>, indexes: impl IntoIterator<Item = usize>) -> Vec<&Path> {
        let files = indexes.into_iter().map(|index| &self.files[index]);
        files
            .filter(|file| file.entry.applies_in(test))
            .map(|file| file.path.as_path())
            .collect()
    }

    fn insert(&mut self, file: AcceptedFile) {
        let index = self.files.len();
        for key in &file.entry.keys {
            self.by_key.entry(*key).or_default().push(index);
        }
        if file.entry.keys.is_empty() {
            let description = file.entry.description.clone();
            self.by_description.entry(description).or_default().push(index);
        }
        self.files.push(file);
    }
}

impl Entry {
    fn applies_in(&self, test: Option<&str>) -> bool {
        !self.only_in_these_tests || test.is_some_and(|test| self.tests.contains(test))
    }

    /// Whether the comparison would have found this change if it still existed.
    fn was_looked_for(&self, coverage: &Coverage) -> bool {
        if self.tests.is_empty() {
            return coverage.tests.is_empty();
        }
        coverage.is_whole_suite || !self.tests.is_disjoint(&coverage.tests)
    }

    /// A name such as `style-p-total-color-5bf66c07.toml`: a few words for a reviewer, and a hash of the file's
    /// content.
    fn file_name(&self, content: &str) -> String {
        let place = self.places.first().map_or("", String::as_str);
        // A place can end in "and 2 more" or in a checksum. Its subject is the last word before those.
        let is_subject = |word: &&str| word.starts_with(char::is_alphabetic) && !["and", "more"].contains(word);
        let subject = place.rsplit(' ').find(is_subject).unwrap_or_default();
        let subject = subject.split(':').next().unwrap_or_default();
        let property = self.description.property.as_deref().unwrap_or_default();
        let mut words = format!("{} {subject} {property}", self.description.kind).to_lowercase();
        words.retain(|character| character.is_ascii());
        format!("{}-{:.8}.toml", slug(&words), sha256(content.as_bytes()))
    }
}

/// Returns the accepted folder's path. It is relative if the folder is within the working directory, since it is
/// printed.
fn folder_beside(settings_file: Option<&Path>) -> PathBuf {
    let folder = settings_file.map_or(FOLDER.into(), |file| file.with_file_name(FOLDER));
    if let Ok(here) = std::env::current_dir()
        && let Ok(relative) = folder.strip_prefix(here)
    {
        return relative.into();
    }
    folder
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
