//! Listens to what the command prints, without changing it. A terminal is left alone.
//!
//! A file stays the command's own, and is read as it grows: programs such as Node lose output to a pipe when they exit
//! at once, and none to a file. A pipe or a socket gets a pipe of ours in front of it.

mod kept;

use std::fs::File;
use std::io::{self, ErrorKind, PipeReader, PipeWriter, Read, Seek, SeekFrom, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex};

use futures_util::future::join_all;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::{ioctl_fionread, retry_on_intr};
use tokio::task::{JoinHandle, spawn_blocking};

use crate::locked::Locked;
use crate::redact::Writer;
use crate::run::{Printed, Run, Stream};
use kept::Kept;

const FILE_INTERVAL: Timespec = Timespec { tv_sec: 0, tv_nsec: 50_000_000 };
const CHUNK_BYTES: usize = 64 << 10;

#[derive(Default)]
pub(super) struct Output {
    streams: Vec<Arc<Mutex<Kept>>>,
    listeners: Vec<JoinHandle<io::Result<()>>>,
    /// Closing them tells the listeners that the command has ended.
    running: Vec<PipeWriter>,
}

struct Listener {
    kept: Arc<Mutex<Kept>>,
    ended: PipeReader,
}

impl Output {
    pub(super) fn listen(&mut self, command: &mut Command) -> io::Result<()> {
        let [stdout, stderr] = [io::stdout().as_fd(), io::stderr().as_fd()].map(|it| it.try_clone_to_owned());
        let (stdout, stderr) = (File::from(stdout?), File::from(stderr?));
        let identity = |file: &File| file.metadata().map(|it| (it.dev(), it.ino()));
        // Two pipes into one place would lose the order.
        let places = match identity(&stdout)? == identity(&stderr)? {
            true => vec![(Stream::Both, stdout)],
            false => vec![(Stream::Stdout, stdout), (Stream::Stderr, stderr)],
        };
        for (stream, place) in places {
            let (kind, (ended, running)) = (place.metadata()?.file_type(), io::pipe()?);
            let listener = Listener { kept: Arc::new(Mutex::new(Kept::new(stream))), ended };
            self.streams.push(listener.kept.clone());
            self.running.push(running);
            if kind.is_fifo() || kind.is_socket() {
                let (source, inlet) = io::pipe()?;
                // No less room than a socket has.
                #[cfg(target_os = "linux")]
                let _ = rustix::pipe::fcntl_setpipe_size(&inlet, 1 << 20);
                match stream {
                    Stream::Stdout => command.stdout(inlet),
                    Stream::Stderr => command.stderr(inlet),
                    Stream::Both => command.stdout(inlet.try_clone()?).stderr(inlet),
                };
                self.listeners.push(spawn_blocking(move || listener.pass_on(source, place)));
            } else if let Some(Ok(file)) = kind.is_file().then(|| reopened(&place)) {
                self.listeners.push(spawn_blocking(move || listener.follow(file)));
            }
        }
        Ok(())
    }

    /// For when the command has ended. Returns once all that it printed is passed on.
    pub(super) async fn drain(&mut self) {
        self.running.clear();
        join_all(self.listeners.drain(..)).await;
    }

    /// Comes last, so that it is redacted with all the secrets that the run has met.
    pub(super) fn write(&self, writer: &Writer) {
        let mut printed: Vec<Printed> = self.streams.iter().flat_map(|kept| kept.locked().take()).collect();
        printed.sort_by_key(|lines| lines.t);
        if printed.is_empty() {
            return;
        }
        let mut steps = Run::open(writer.dir()).and_then(|run| run.steps()).unwrap_or_default();
        steps.sort_by_key(|step| step.t);
        for lines in &mut printed {
            lines.step = steps[..steps.partition_point(|step| step.t <= lines.t)].last().map(|step| step.step);
        }
        writer.output(printed);
    }
}

impl Listener {
    /// If `sink` closes, so does `source`, and the command finds out as it would have.
    fn pass_on(self, mut source: PipeReader, mut sink: File) -> io::Result<()> {
        let mut buffer = vec![0; CHUNK_BYTES];
        let mut pass = |source: &mut PipeReader| {
            let count = source.read(&mut buffer)?;
            self.kept.locked().add(&buffer[..count]);
            write_patiently(&mut sink, &buffer[..count]).map(|()| count as u64)
        };
        loop {
            let mut awaited = [PollFd::new(&self.ended, PollFlags::IN), PollFd::new(&source, PollFlags::IN)];
            retry_on_intr(|| poll(&mut awaited, None))?;
            if !awaited[0].revents().is_empty() {
                break;
            }
            if pass(&mut source)? == 0 {
                return Ok(());
            }
        }
        let mut left = ioctl_fionread(&source)?;
        while left > 0 {
            left = left.saturating_sub(pass(&mut source)?.max(1));
        }
        let has_writers = !is_readable(&source, &Timespec::default())? || ioctl_fionread(&source)? > 0;
        if has_writers {
            // A child has outlived the command, and may outlive us.
            Command::new("cat").stdin(source).stdout(sink).stderr(Stdio::null()).process_group(0).spawn()?;
        }
        Ok(())
    }

    fn follow(self, mut file: File) -> io::Result<()> {
        let mut buffer = vec![0; CHUNK_BYTES];
        loop {
            let has_ended = is_readable(&self.ended, &FILE_INTERVAL)?;
            let added = file.metadata()?.len().saturating_sub(file.stream_position()?);
            let mut added = (&file).take(added);
            while let count @ 1.. = added.read(&mut buffer)? {
                self.kept.locked().add(&buffer[..count]);
            }
            if has_ended {
                return Ok(());
            }
        }
    }
}

/// For reading, at its end.
fn reopened(file: &File) -> io::Result<File> {
    #[cfg(target_os = "macos")]
    let path = rustix::fs::getpath(file)?.to_string_lossy().into_owned();
    #[cfg(not(target_os = "macos"))]
    let path = format!("/proc/self/fd/{}", std::os::fd::AsRawFd::as_raw_fd(file));
    let mut file = File::open(path)?;
    file.seek(SeekFrom::End(0)).map(|_| file)
}

fn is_readable(pipe: &PipeReader, within: &Timespec) -> io::Result<bool> {
    Ok(retry_on_intr(|| poll(&mut [PollFd::new(pipe, PollFlags::IN)], Some(within)))? > 0)
}

/// Whoever shares `sink` with us may have made it non-blocking.
fn write_patiently(sink: &mut File, mut bytes: &[u8]) -> io::Result<()> {
    while !bytes.is_empty() {
        match sink.write(bytes) {
            Ok(count) => bytes = &bytes[count..],
            Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => {
                retry_on_intr(|| poll(&mut [PollFd::new(sink, PollFlags::OUT)], None))?;
            }
            Err(error) => return Err(error),
        }
    }
    Ok(())
}
