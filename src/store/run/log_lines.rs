//! Parses one of a run's JSON Lines logs, a line at a time.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};

use anyhow::{Context, Result};
use serde::de::DeserializeOwned;

use super::rewriting::Rewriting;

/// The most that one file, line or decoded body may bring into memory.
pub(super) const MAX_READ_BYTES: u64 = 256 << 20;

pub(super) struct LogLines {
    reader: BufReader<File>,
    rewriting: Rewriting,
    /// Names the log at the start of an error's message.
    error_context: String,
    /// The buffer is used again for each line.
    line: Vec<u8>,
    line_number: usize,
}

impl LogLines {
    pub(super) fn new(file: File, rewriting: Rewriting, error_context: String) -> Self {
        Self {
            reader: BufReader::new(file),
            rewriting,
            error_context,
            line: Vec::new(),
            line_number: 0,
        }
    }

    /// Parses the next line that is not blank. A last line that does not parse is ignored, because a recorder that was
    /// killed may have written only part of it.
    pub(super) fn parse_next<T: DeserializeOwned>(&mut self) -> Option<Result<T>> {
        loop {
            self.line.clear();
            self.line_number += 1;
            match self
                .reader
                .by_ref()
                .take(MAX_READ_BYTES)
                .read_until(b'\n', &mut self.line)
            {
                Ok(0) => return None,
                Ok(_) if self.line.trim_ascii().is_empty() => {}
                Ok(_) => break,
                Err(error) => return Some(Err(error).context(self.error_context.clone())),
            }
        }
        let parsed = serde_json::from_slice(&self.rewriting.apply(&self.line));
        if parsed.is_err() && self.is_at_end() {
            return None;
        }
        Some(parsed.with_context(|| {
            format!(
                "{}: line {} is damaged (`webwitness verify` shows what changed)",
                self.error_context, self.line_number
            )
        }))
    }

    fn is_at_end(&mut self) -> bool {
        self.reader.fill_buf().is_ok_and(<[u8]>::is_empty)
    }
}
