//! Follows one of a run's logs as it grows.

use std::fs::File;
use std::io::{BufRead, BufReader, Seek, SeekFrom};
use std::marker::PhantomData;
use std::path::PathBuf;

use anyhow::{Context, Result};
use serde::de::DeserializeOwned;

/// Reads a JSON Lines file incrementally, as `tail -f` does, parsing each line as a `T`.
pub(crate) struct Tail<T> {
    file: File,
    /// The first line that has not been read begins here.
    offset: u64,
    /// How many lines have been read.
    pub(crate) count: usize,
    lines: PhantomData<T>,
}

impl<T: DeserializeOwned> Tail<T> {
    pub(crate) fn open(path: PathBuf) -> Result<Self> {
        let file = File::open(&path).with_context(|| format!("cannot read {}", path.display()))?;
        Ok(Self {
            file,
            offset: 0,
            count: 0,
            lines: PhantomData,
        })
    }

    /// Returns the whole lines that have been added since the last call.
    pub(crate) fn read(&mut self) -> Vec<T> {
        self.read_until(|_| false)
    }

    /// Like [`Self::read`], but also stops before a provisional line, which the recorder will write again.
    pub(crate) fn read_until(&mut self, is_provisional: impl Fn(&T) -> bool) -> Vec<T> {
        let mut reader = BufReader::new(&self.file);
        let mut line = Vec::new();
        let mut items = Vec::new();
        let _ = reader.seek(SeekFrom::Start(self.offset));
        while reader.read_until(b'\n', &mut line).is_ok() && line.ends_with(b"\n") {
            let Some(item) = serde_json::from_slice(&line).ok().filter(|item| !is_provisional(item)) else {
                break;
            };
            items.push(item);
            self.offset += line.len() as u64;
            self.count += 1;
            line.clear();
        }
        items
    }
}
