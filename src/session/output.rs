//! Records the command's stdout and stderr without changing them. Output to a terminal is not recorded.
//!
//! If the output goes to a file, the command writes to it directly and we tail it: programs such as Node.js can lose
//! output to a pipe when they exit abruptly, but not to a file. If it goes to a pipe or a socket, we insert a pipe of
//! our own and forward from that.

mod buffer;
mod tap;

use std::fs::File;
use std::io::{self, PipeWriter};
use std::os::fd::AsFd;
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::process::Command;
use std::sync::{Arc, Mutex, mpsc};
use std::time::Duration;

use futures_util::future::join_all;
use tokio::task::{JoinHandle, spawn_blocking};

use crate::model::run::Stream;
use crate::store::redact::Writer;
use crate::system::locked::Locked;
use buffer::StreamBuffer;
use tap::Tap;

/// The command's output is written to the run this often.
const WRITING_INTERVAL: Duration = Duration::from_millis(200);

/// Records the command's stdout and stderr in the run.
pub(super) struct Output {
    writer: Arc<Writer>,
    buffers: Vec<Arc<Mutex<StreamBuffer>>>,
    writing: Option<WritingThread>,
    /// The tasks that read the command's streams into the buffers.
    taps: Vec<JoinHandle<io::Result<()>>>,
    /// Closing these pipes tells the taps that the command has ended.
    end_signals: Vec<PipeWriter>,
}

/// The thread that empties the buffers into the run.
struct WritingThread {
    /// Dropping this tells the thread to write what is left and finish.
    keep_running: mpsc::Sender<()>,
    handle: std::thread::JoinHandle<()>,
}

impl Output {
    pub(super) fn new(writer: Arc<Writer>) -> Self {
        Self {
            writer,
            buffers: Vec::new(),
            writing: None,
            taps: Vec::new(),
            end_signals: Vec::new(),
        }
    }

    /// Starts listening to a command that is about to be spawned, and redirects its streams where that is needed.
    pub(super) fn listen(&mut self, command: &mut Command) -> io::Result<()> {
        let stdout = File::from(io::stdout().as_fd().try_clone_to_owned()?);
        let stderr = File::from(io::stderr().as_fd().try_clone_to_owned()?);
        if is_same_file(&stdout, &stderr)? {
            // Two pipes into one destination would lose the order of the lines.
            self.tap(Stream::Both, stdout, command)?;
        } else {
            self.tap(Stream::Stdout, stdout, command)?;
            self.tap(Stream::Stderr, stderr, command)?;
        }

        let (keep_running, stopped) = mpsc::channel();
        let writer = self.writer.clone();
        let buffers = self.buffers.clone();
        let handle = std::thread::Builder::new()
            .name("output".into())
            .spawn(move || write_until_stopped(&writer, &buffers, &stopped))?;
        self.writing = Some(WritingThread { keep_running, handle });
        Ok(())
    }

    /// Tells the taps that the command has ended, and returns once all that it printed is passed on.
    pub(super) async fn drain(&mut self) {
        self.end_signals.clear();
        join_all(self.taps.drain(..)).await;
    }

    /// Writes what is left to the run, including a last line that has no newline.
    pub(super) fn finish(&mut self) {
        if let Some(thread) = self.writing.take() {
            drop(thread.keep_running);
            let _ = thread.handle.join();
        }
    }

    /// Listens to one stream, in the way that suits the kind of file that it goes to.
    fn tap(&mut self, stream: Stream, destination: File, command: &mut Command) -> io::Result<()> {
        let file_type = destination.metadata()?.file_type();
        let (command_ended, end_signal) = io::pipe()?;
        let buffer = Arc::new(Mutex::new(StreamBuffer::new(stream)));
        self.buffers.push(buffer.clone());
        self.end_signals.push(end_signal);
        let tap = Tap { buffer, command_ended };

        if file_type.is_fifo() || file_type.is_socket() {
            let (our_end, command_end) = io::pipe()?;
            // Grow the pipe to 1 MiB. With a smaller buffer than the socket that it replaces, a program that exits
            // abruptly would lose output.
            #[cfg(target_os = "linux")]
            let _ = rustix::pipe::fcntl_setpipe_size(&command_end, 1 << 20);
            match stream {
                Stream::Stdout => command.stdout(command_end),
                Stream::Stderr => command.stderr(command_end),
                Stream::Both => command.stdout(command_end.try_clone()?).stderr(command_end),
            };
            self.taps
                .push(spawn_blocking(move || tap.forward_pipe(our_end, destination)));
        } else if file_type.is_file()
            && let Ok(file) = tap::reopen_at_end(&destination)
        {
            self.taps.push(spawn_blocking(move || tap.follow_file(file)));
        }
        Ok(())
    }
}

fn is_same_file(first: &File, second: &File) -> io::Result<bool> {
    let first = first.metadata()?;
    let second = second.metadata()?;
    Ok(first.dev() == second.dev() && first.ino() == second.ino())
}

fn write_until_stopped(writer: &Writer, buffers: &[Arc<Mutex<StreamBuffer>>], stopped: &mpsc::Receiver<()>) {
    loop {
        let has_ended = stopped.recv_timeout(WRITING_INTERVAL) == Err(mpsc::RecvTimeoutError::Disconnected);
        let mut printed = Vec::new();
        for buffer in buffers {
            printed.extend(buffer.locked().take(has_ended));
        }
        printed.sort_by_key(|burst| burst.t);
        writer.output(printed);
        if has_ended {
            return;
        }
    }
}
