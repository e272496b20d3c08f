//! Writes the wrapped command's stdout and stderr to `output.jsonl`, keeping only the end of each.

use std::collections::HashMap;
use std::io;

use super::files::Files;
use super::redactor::Clean;
use crate::model::run::{OUTPUT, Printed};

/// How much of each stream is kept. The file may have twice as much until it is next trimmed.
const MAX_KEPT_BYTES: usize = 512 << 10;
/// The approximate size of a line of the file without its text.
const OVERHEAD_BYTES: usize = 100;

/// A copy of the file's lines, from which the file is written anew when it is trimmed.
#[derive(Default)]
pub(super) struct OutputLog {
    lines: Vec<Clean<Printed>>,
    bytes_since_trim: usize,
}

impl OutputLog {
    pub(super) fn add(&mut self, lines: Vec<Clean<Printed>>, files: &Files) -> io::Result<()> {
        files.append(OUTPUT, &lines, &[])?;
        self.bytes_since_trim += lines.iter().map(|line| stored_size(line)).sum::<usize>();
        self.lines.extend(lines);
        if self.bytes_since_trim > MAX_KEPT_BYTES {
            self.trim(files)
        } else {
            Ok(())
        }
    }

    /// Drops the oldest lines of each stream that is over the limit, and marks the first line that follows them.
    pub(super) fn trim(&mut self, files: &Files) -> io::Result<()> {
        self.bytes_since_trim = 0;
        let mut sizes = HashMap::<_, usize>::new();
        for line in &self.lines {
            *sizes.entry(line.stream).or_default() += stored_size(line);
        }
        let mut cut_streams = Vec::new();
        let count = self.lines.len();
        self.lines.retain_mut(|line| {
            let size = sizes.entry(line.stream).or_default();
            let is_last_of_stream = *size <= stored_size(line);
            if *size > MAX_KEPT_BYTES && !is_last_of_stream {
                *size -= stored_size(line);
                cut_streams.push(line.stream);
                return false;
            }
            if cut_streams.contains(&line.stream) {
                cut_streams.retain(|stream| *stream != line.stream);
                line.mark_cut();
            }
            true
        });
        if self.lines.len() == count {
            Ok(())
        } else {
            files.replace(OUTPUT, &self.lines)
        }
    }
}

fn stored_size(line: &Printed) -> usize {
    line.text.len() + OVERHEAD_BYTES
}
