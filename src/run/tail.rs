//! Follows one of a run's logs as it grows.

use std::fs::File;
use std::io::{BufRead, BufReader, Seek, SeekFrom};
use std::marker::PhantomData;
use std::path::PathBuf;

use anyhow::{Context, Result};
use serde::de::DeserializeOwned;

pub(crate) struct Tail<T> {
    file: File,
    offset: u64,
    /// How many lines have been read.
    pub(crate) count: usize,
    lines: PhantomData<T>,
}

impl<T: DeserializeOwned> Tail<T> {
    pub(crate) fn open(path: PathBuf) -> Result<Self> {
        let file = File::open(&path).with_context(|| format!("cannot read {}", path.display()))?;
        Ok(Self { file, offset: 0, count: 0, lines: PhantomData })
    }

    pub(crate) fn read(&mut self) -> Vec<T> {
        self.read_until(|_| false)
    }

    /// Stops before a line that is still being written, or that will be written again.
    pub(crate) fn read_until(&mut self, is_provisional: impl Fn(&T) -> bool) -> Vec<T> {
        let (mut reader, mut line, mut items) = (BufReader::new(&self.file), Vec::new(), Vec::new());
        let _ = reader.seek(SeekFrom::Start(self.offset));
        while reader.read_until(b'\n', &mut line).is_ok() && line.ends_with(b"\n") {
            let Some(item) = serde_json::from_slice(&line).ok().filter(|item| !is_provisional(item)) else { break };
            items.push(item);
            (self.offset, self.count) = (self.offset + line.len() as u64, self.count + 1);
            line.clear();
        }
        items
    }
}
