//! Collects one stream of the command's output, in bursts of whole lines, until it is written to the run.

use std::collections::VecDeque;

use regex::regex;

use crate::model::run::{Printed, Stream};
use crate::system::clock::now_ms;

/// If more than this is waiting to be written, the oldest bursts are dropped.
const MAX_BUFFERED_BYTES: usize = 512 << 10;
/// The limit on an unfinished line, which is truncated to it, and on a burst, after which a new one begins.
const MAX_PIECE_BYTES: usize = 64 << 10;
/// Lines that come within this time are redacted together, since a secret may span them.
const BURST_MS: u64 = 100;

pub(super) struct StreamBuffer {
    stream: Stream,
    bursts: VecDeque<Burst>,
    /// The total length of `bursts`.
    buffered_bytes: usize,
    /// The bytes since the last newline.
    unfinished_line: Vec<u8>,
    /// Whether a burst was dropped since the last call of `take` that returned output.
    has_dropped: bool,
}

/// Lines that were printed close together in time.
struct Burst {
    began_ms: u64,
    bytes: Vec<u8>,
}

impl StreamBuffer {
    pub(super) fn new(stream: Stream) -> Self {
        Self {
            stream,
            bursts: VecDeque::new(),
            buffered_bytes: 0,
            unfinished_line: Vec::new(),
            has_dropped: false,
        }
    }

    pub(super) fn add(&mut self, bytes: &[u8]) {
        let after_last_newline = memchr::memrchr(b'\n', bytes).map_or(0, |newline| newline + 1);
        let (lines, rest) = bytes.split_at(after_last_newline);
        if !lines.is_empty() {
            self.unfinished_line.extend(lines);
            self.finish_line();
        }
        self.unfinished_line.extend(rest);
        if self.unfinished_line.len() > MAX_PIECE_BYTES {
            // A terminal would not show what comes before the last carriage return, so that is dropped first.
            let overwritten = memchr::memrchr(b'\r', &self.unfinished_line).unwrap_or_default();
            self.unfinished_line.drain(..overwritten);
            self.unfinished_line.truncate(MAX_PIECE_BYTES);
        }
    }

    /// Removes and returns the bursts older than [`BURST_MS`], or everything if the stream `has_ended`.
    pub(super) fn take(&mut self, has_ended: bool) -> Vec<Printed> {
        if has_ended {
            self.finish_line();
        }
        let now = now_ms();
        let mut printed = Vec::new();
        while let Some(burst) = self.bursts.pop_front_if(|burst| has_ended || burst.is_over(now)) {
            self.buffered_bytes -= burst.bytes.len();
            let text = burst.text();
            if !text.is_empty() {
                printed.push(Printed {
                    t: burst.began_ms,
                    stream: self.stream,
                    text,
                    follows_cut: std::mem::take(&mut self.has_dropped),
                    ..Printed::default()
                });
            }
        }
        printed
    }

    /// Moves `unfinished_line` into the latest burst, or into a new one.
    fn finish_line(&mut self) {
        let bytes = std::mem::take(&mut self.unfinished_line);
        let now = now_ms();
        self.buffered_bytes += bytes.len();
        match self.bursts.back_mut() {
            Some(burst) if !burst.is_over(now) && burst.bytes.len() < MAX_PIECE_BYTES => burst.bytes.extend(bytes),
            _ => self.bursts.push_back(Burst { began_ms: now, bytes }),
        }
        while self.buffered_bytes > MAX_BUFFERED_BYTES
            && let Some(oldest) = self.bursts.pop_front()
        {
            self.buffered_bytes -= oldest.bytes.len();
            self.has_dropped = true;
        }
    }
}

impl Burst {
    fn is_over(&self, now_ms: u64) -> bool {
        now_ms >= self.began_ms + BURST_MS
    }

    /// Returns the lines that belong in the run, as a terminal would show them.
    fn text(&self) -> String {
        let text = String::from_utf8_lossy(&self.bytes);
        let lines: Vec<_> = text
            .lines()
            .map(as_terminal_shows)
            .filter(|line| belongs_in_run(line))
            .collect();
        lines.join("\n")
    }
}

/// Whether a line of output should be recorded.
fn belongs_in_run(line: &str) -> bool {
    // When the output goes to a file, our own messages end up in it too.
    if line.starts_with("webwitness: ") {
        return false;
    }
    // Skip JSON-RPC messages. An MCP server's replies contain whole pages, including what was typed into their fields.
    let mcp_message = regex!(r#"^\{(?:.*,)? ?"jsonrpc": ?"2\.0"|^\{"result":\{"content":"#);
    !mcp_message.is_match(line)
}

/// Removes a line's colours, and the earlier states that a progress bar has written over.
fn as_terminal_shows(line: &str) -> String {
    let last_state = line.trim_end_matches('\r').rsplit('\r').next().unwrap_or_default();
    anstream::adapter::strip_str(last_state).to_string()
}
