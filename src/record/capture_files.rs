//! Writes the screenshot, DOM and layout files of a run's captures. A capture that repeats earlier content reuses the
//! existing files.

use std::collections::HashMap;
use std::io;
use std::sync::{Arc, Mutex};

use siphasher::sip128::SipHasher13;

use super::capture::Captured;
use crate::model::layout::Spot;
use crate::model::run::Capture;
use crate::store::redact::Writer;
use crate::system::contained::contained;
use crate::system::locked::Locked;

/// How many files of each kind are remembered. An archive can hold no more than this.
const MAX_REMEMBERED: usize = 100_000;
/// Only a step that follows closely asks for a whole capture again, and others find its parts one by one.
const MAX_REMEMBERED_CAPTURES: usize = 256;

pub(super) struct CaptureFiles {
    writer: Arc<Writer>,
    captures: FileCache<Capture>,
    doms: FileCache<DomFile>,
    /// The paths of the layout files.
    layouts: FileCache<String>,
    /// The paths of the screenshots.
    screenshots: FileCache<String>,
}

#[derive(Clone)]
struct DomFile {
    path: String,
    /// The places at which secrets were taken out of the file. The screenshot hides the same places.
    secret_spots: Vec<Spot>,
}

/// The files that have been written, keyed by the hash of their content before redaction. It is emptied when it is full.
struct FileCache<T> {
    capacity: usize,
    /// The keys are shortened to 128 bits, to keep a long run's memory small.
    files: Mutex<HashMap<u128, T>>,
}

impl CaptureFiles {
    pub(super) fn new(writer: Arc<Writer>) -> Self {
        Self {
            writer,
            captures: FileCache::new(MAX_REMEMBERED_CAPTURES),
            doms: FileCache::new(MAX_REMEMBERED),
            layouts: FileCache::new(MAX_REMEMBERED),
            screenshots: FileCache::new(MAX_REMEMBERED),
        }
    }

    /// The files of an identical capture, if one has been stored.
    pub(super) fn existing_files_of(&self, captured: &Captured) -> Option<Capture> {
        self.captures.get(&key_of(captured))
    }

    /// Stores the parts of `captured` that are new, in files whose names begin with `stem`. Does blocking file I/O.
    pub(super) fn store(&self, captured: &Captured, stem: &str) -> Result<Capture, String> {
        let store = || {
            self.captures
                .get_or_write(key_of(captured), || self.store_parts(captured, stem))
        };
        let written = contained(store).map_err(|fault| fault.to_string())?;
        written.map_err(|error| format!("it could not be written: {error}"))
    }

    fn store_parts(&self, captured: &Captured, stem: &str) -> io::Result<Capture> {
        let dom = self.doms.get_or_write(captured.dom_hash.clone(), || {
            let path = format!("steps/{stem}.html");
            let secret_spots = self.writer.dom(&path, &captured.dom)?;
            Ok(DomFile { path, secret_spots })
        })?;
        let layout = self.layouts.get_or_write(captured.layout_hash.clone(), || {
            let path = format!("steps/{stem}.layout.json");
            self.writer.layout(&path, captured.layout.clone())?;
            Ok(path)
        })?;
        let secret_areas = self.writer.redactor.secret_areas(&captured.layout, &dom.secret_spots);
        let screenshot_key = format!("{} {secret_areas:?}", captured.picture_hash);
        let screenshot = self.screenshots.get_or_write(screenshot_key, || {
            let path = format!("steps/{stem}.png");
            let css_width = captured.layout.css_width();
            self.writer
                .screenshot(&path, &captured.picture, &secret_areas, css_width)?;
            Ok(path)
        })?;
        Ok(Capture {
            screenshot,
            dom: dom.path,
            layout: Some(layout),
        })
    }
}

impl<T: Clone> FileCache<T> {
    fn new(capacity: usize) -> Self {
        Self {
            capacity,
            files: Mutex::default(),
        }
    }

    fn get(&self, key: &str) -> Option<T> {
        self.files.locked().get(&shortened(key)).cloned()
    }

    /// Returns what was written under `key`, or else calls `write`. Nothing is locked during the write.
    fn get_or_write(&self, key: String, write: impl FnOnce() -> io::Result<T>) -> io::Result<T> {
        if let Some(earlier) = self.get(&key) {
            return Ok(earlier);
        }
        let written = write()?;
        let mut remembered = self.files.locked();
        if remembered.len() == self.capacity {
            remembered.clear();
        }
        remembered.insert(shortened(&key), written.clone());
        Ok(written)
    }
}

fn shortened(key: &str) -> u128 {
    SipHasher13::new().hash(key.as_bytes()).as_u128()
}

fn key_of(captured: &Captured) -> String {
    format!(
        "{} {} {}",
        captured.picture_hash, captured.dom_hash, captured.layout_hash
    )
}
