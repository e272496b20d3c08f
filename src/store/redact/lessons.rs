//! Logs the secrets that are found after a run begins, since the files already written may contain them. Each entry in
//! the log is called a lesson.

use std::collections::HashSet;
use std::fs::File;
use std::io::{BufRead, BufReader, Seek, Write};
use std::sync::Mutex;

use aho_corasick::AhoCorasick;
use base64::Engine;
use base64::prelude::BASE64_STANDARD_NO_PAD;
use serde::{Deserialize, Serialize};

use super::spellings::Reach;
use crate::system::locked::Locked;

/// A fragment is a short piece of a secret. This length is enough to tell which files may contain the secret.
const MAX_FRAGMENT_BYTES: usize = 16;

/// One change to the set of known secrets.
#[derive(Serialize, Deserialize)]
pub(super) enum Lesson {
    Learnt(String, Reach),
    /// The text turned out to be only the start of a password that was being typed.
    Forgotten(String),
}

/// The log of lessons. It records nothing until [`Lessons::begin`] is called.
#[derive(Default)]
pub(super) struct Lessons(Mutex<Option<LessonLog>>);

#[derive(Default)]
struct LessonLog {
    /// The fragments of the secrets that have been learnt since the last call of [`Lessons::take_probe`].
    fragments: HashSet<Vec<u8>>,
    /// A copy of the log in an unlinked file, from which another process can finish the redaction if we are killed.
    copy: Option<File>,
}

/// A quick test for whether a file needs to be redacted again. It may report false positives.
pub(super) enum Probe {
    /// Matches a file that contains one of these fragments of secrets.
    Fragments {
        /// The fragments of `MAX_FRAGMENT_BYTES`, which are nearly all of them. An automaton for very many would be
        /// slow to build.
        full: HashSet<Vec<u8>>,
        shorter: AhoCorasick,
    },
    /// Matches every file.
    Everything,
}

impl Lessons {
    pub(super) fn begin(&self) {
        *self.0.locked() = Some(LessonLog::default());
    }

    /// Makes the log write each later lesson to `file` too, as a line of JSON.
    pub(super) fn copy_to(&self, file: File) {
        self.0.locked().get_or_insert_default().copy = Some(file);
    }

    pub(super) fn note(&self, lesson: &Lesson) {
        let Some(log) = &mut *self.0.locked() else { return };
        if let Lesson::Learnt(secret, _) = lesson {
            log.fragments.extend(fragments_of(secret));
        }
        if let Some(copy) = &mut log.copy
            && let Ok(line) = serde_json::to_string(lesson)
        {
            // The copy is needed only if we are killed, so a failed write must not stop the run.
            let _ = copy.write_all(format!("{line}\n").as_bytes());
        }
    }

    /// Returns a probe for the secrets that have been learnt since the last call, if there are any.
    pub(super) fn take_probe(&self) -> Option<Probe> {
        let fragments = std::mem::take(&mut self.0.locked().as_mut()?.fragments);
        if fragments.is_empty() {
            return None;
        }
        let (full, shorter): (HashSet<_>, _) = fragments
            .into_iter()
            .partition(|fragment| fragment.len() == MAX_FRAGMENT_BYTES);
        Some(AhoCorasick::new(shorter).map_or(Probe::Everything, |shorter| Probe::Fragments { full, shorter }))
    }
}

impl Lesson {
    /// Reads the lessons back from a copy, stopping at the first incomplete line.
    pub(super) fn all_in(mut copy: File) -> std::io::Result<impl Iterator<Item = Self>> {
        copy.rewind()?;
        Ok(BufReader::new(copy)
            .lines()
            .map_while(|line| serde_json::from_str(&line.ok()?).ok()))
    }
}

impl Probe {
    pub(super) fn may_contain_secret(&self, content: &[u8]) -> bool {
        match self {
            Self::Fragments { full, shorter } => {
                let mut windows = alphanumeric_runs(content).flat_map(|run| run.windows(MAX_FRAGMENT_BYTES));
                shorter.is_match(content) || windows.any(|window| full.contains(window))
            }
            Self::Everything => true,
        }
    }
}

/// Returns fragments of the secret, such that a text containing the secret contains one of them, however it is escaped.
/// They are the longest alphanumeric run in the secret, and in its base64 at each of the three alignments.
fn fragments_of(secret: &str) -> Vec<Vec<u8>> {
    let mut fragments = Vec::new();
    for offset in 0..3 {
        let rest = secret.as_bytes().get(offset..).unwrap_or_default();
        // The encoding of an incomplete group of three bytes depends on what follows it.
        let whole_groups = &rest[..rest.len() / 3 * 3];
        let fragment = longest_alphanumeric_run(BASE64_STANDARD_NO_PAD.encode(whole_groups).as_bytes());
        if !fragment.is_empty() {
            fragments.push(fragment);
        }
    }
    fragments.push(longest_alphanumeric_run(secret.as_bytes()));
    fragments
}

/// Returns the longest run of ASCII letters and digits, truncated to `MAX_FRAGMENT_BYTES`.
fn longest_alphanumeric_run(text: &[u8]) -> Vec<u8> {
    let longest = alphanumeric_runs(text).max_by_key(|run| run.len()).unwrap_or_default();
    longest[..longest.len().min(MAX_FRAGMENT_BYTES)].to_vec()
}

fn alphanumeric_runs(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|byte| !byte.is_ascii_alphanumeric())
}
