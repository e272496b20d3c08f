//! The end of one stream of the command's output, in bursts of whole lines.

use std::collections::VecDeque;

use regex::bytes::regex;

use crate::clock::now_ms;
use crate::run::{Printed, Stream};

const MAX_KEPT_BYTES: usize = 512 << 10;
/// Of a line, and about that of a burst.
const MAX_PIECE_BYTES: usize = 64 << 10;
/// Lines that come within this time are redacted together, since a secret may span them.
const BURST_MS: u64 = 100;

pub(super) struct Kept {
    stream: Stream,
    bursts: VecDeque<(u64, Vec<u8>)>,
    size: usize,
    unfinished_line: Vec<u8>,
    has_dropped: bool,
    /// It is an MCP server's answers, which hold whole pages.
    is_protocol: bool,
}

impl Kept {
    pub(super) fn new(stream: Stream) -> Self {
        let (bursts, size, unfinished_line, has_dropped, is_protocol) = Default::default();
        Self { stream, bursts, size, unfinished_line, has_dropped, is_protocol }
    }

    pub(super) fn add(&mut self, bytes: &[u8]) {
        let (lines, rest) = bytes.split_at(memchr::memrchr(b'\n', bytes).map_or(0, |last| last + 1));
        if !lines.is_empty() {
            self.unfinished_line.extend(lines);
            self.end_line();
        }
        self.unfinished_line.extend(rest);
        if self.unfinished_line.len() > MAX_PIECE_BYTES {
            let overwritten = memchr::memrchr(b'\r', &self.unfinished_line).unwrap_or_default();
            self.unfinished_line.drain(..overwritten);
            self.unfinished_line.truncate(MAX_PIECE_BYTES);
        }
    }

    pub(super) fn take(&mut self) -> Vec<Printed> {
        self.end_line();
        let printed = |(index, (t, bytes)): (usize, (u64, Vec<u8>))| {
            let text = String::from_utf8_lossy(&bytes);
            // A file that is followed has our own lines too.
            let lines: Vec<_> = text.lines().map(as_shown).filter(|line| !line.starts_with("webwitness: ")).collect();
            let follows_cut = index == 0 && self.has_dropped;
            Printed { t, stream: self.stream, text: lines.join("\n"), follows_cut, ..Printed::default() }
        };
        let bursts = std::mem::take(&mut self.bursts).into_iter().enumerate();
        bursts.map(printed).filter(|lines| !lines.text.is_empty()).collect()
    }

    fn end_line(&mut self) {
        let json_rpc = regex!(r#"(?m-u)^\{(?:.*,)? ?"jsonrpc": ?"2\.0""#);
        let (lines, now) = (std::mem::take(&mut self.unfinished_line), now_ms());
        self.is_protocol = self.is_protocol || self.stream != Stream::Stderr && json_rpc.is_match(&lines);
        if self.is_protocol {
            return self.bursts.clear();
        }
        self.size += lines.len();
        match self.bursts.back_mut() {
            Some((began, burst)) if now < *began + BURST_MS && burst.len() < MAX_PIECE_BYTES => burst.extend(lines),
            _ => self.bursts.push_back((now, lines)),
        }
        while self.size > MAX_KEPT_BYTES
            && let Some((_, oldest)) = self.bursts.pop_front()
        {
            (self.size, self.has_dropped) = (self.size - oldest.len(), true);
        }
    }
}

/// Without colours, and without the states that a progress bar has written over.
fn as_shown(line: &str) -> String {
    let last = line.trim_end_matches('\r').rsplit('\r').next().unwrap_or_default();
    anstream::adapter::strip_str(last).to_string()
}
