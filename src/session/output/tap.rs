//! Copies one stream of the command's output into a buffer, from a pipe or from a growing file. All I/O here is
//! blocking.

use std::fs::File;
use std::io::{self, ErrorKind, PipeReader, Read, Seek, SeekFrom, Write};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::{ioctl_fionread, retry_on_intr};

use super::buffer::StreamBuffer;
use crate::system::locked::Locked;

/// A file is checked for new output this often.
const FILE_INTERVAL: Timespec = Timespec {
    tv_sec: 0,
    tv_nsec: 50_000_000,
};
const CHUNK_BYTES: usize = 64 << 10;

/// The reader of one of the command's output streams.
pub(super) struct Tap {
    pub(super) buffer: Arc<Mutex<StreamBuffer>>,
    /// This pipe becomes readable, by being closed, when the command has ended.
    pub(super) command_ended: PipeReader,
}

impl Tap {
    /// Forwards the command's output to `destination`. If that is closed, `source` is closed too, so the command gets
    /// the same EPIPE as it would without us.
    pub(super) fn forward_pipe(self, mut source: PipeReader, mut destination: File) -> io::Result<()> {
        let mut chunk = vec![0; CHUNK_BYTES];
        while !self.wait_for_output_or_end(&source)? {
            if self.forward_chunk(&mut source, &mut destination, &mut chunk)? == 0 {
                return Ok(());
            }
        }

        // The command has ended. Forward only what is already in the pipe, since its children may keep writing for
        // ever.
        let mut bytes_left = ioctl_fionread(&source)?;
        while bytes_left > 0 {
            let count = self.forward_chunk(&mut source, &mut destination, &mut chunk)?;
            bytes_left = bytes_left.saturating_sub(count.max(1) as u64);
        }

        // A pipe that is readable and empty has no writer left.
        let is_closed = is_readable(&source, &Timespec::default())? && ioctl_fionread(&source)? == 0;
        if !is_closed {
            // A child has outlived the command and may outlive us, so another process must forward its output.
            Command::new("cat")
                .stdin(source)
                .stdout(destination)
                .stderr(Stdio::null())
                .process_group(0)
                .spawn()?;
        }
        Ok(())
    }

    /// Reads what is added to a file, until the command has ended.
    pub(super) fn follow_file(self, mut file: File) -> io::Result<()> {
        let mut chunk = vec![0; CHUNK_BYTES];
        loop {
            let has_ended = is_readable(&self.command_ended, &FILE_INTERVAL)?;
            let added_bytes = file.metadata()?.len().saturating_sub(file.stream_position()?);
            let mut added = (&file).take(added_bytes);
            while let count @ 1.. = added.read(&mut chunk)? {
                self.buffer.locked().add(&chunk[..count]);
            }
            if has_ended {
                return Ok(());
            }
        }
    }

    /// Waits until `source` is readable or the command has ended, and returns true in the second case.
    fn wait_for_output_or_end(&self, source: &PipeReader) -> io::Result<bool> {
        let mut pipes = [
            PollFd::new(&self.command_ended, PollFlags::IN),
            PollFd::new(source, PollFlags::IN),
        ];
        retry_on_intr(|| poll(&mut pipes, None))?;
        let [command_ended, _] = pipes;
        Ok(!command_ended.revents().is_empty())
    }

    /// Returns how many bytes it read, which is 0 at the end of the pipe.
    fn forward_chunk(&self, source: &mut PipeReader, destination: &mut File, chunk: &mut [u8]) -> io::Result<usize> {
        let count = source.read(chunk)?;
        self.buffer.locked().add(&chunk[..count]);
        write_all_blocking(destination, &chunk[..count])?;
        Ok(count)
    }
}

/// Opens a file again for reading, with a position of its own that starts at the file's end.
pub(super) fn reopen_at_end(file: &File) -> io::Result<File> {
    #[cfg(target_os = "macos")]
    let path = rustix::fs::getpath(file)?.to_string_lossy().into_owned();
    #[cfg(not(target_os = "macos"))]
    let path = format!("/proc/self/fd/{}", std::os::fd::AsRawFd::as_raw_fd(file));
    let mut reopened = File::open(path)?;
    reopened.seek(SeekFrom::End(0))?;
    Ok(reopened)
}

fn is_readable(pipe: &PipeReader, within: &Timespec) -> io::Result<bool> {
    let ready_count = retry_on_intr(|| poll(&mut [PollFd::new(pipe, PollFlags::IN)], Some(within)))?;
    Ok(ready_count > 0)
}

/// Writes all of `bytes`, even if another process that shares `destination` has made it non-blocking.
fn write_all_blocking(destination: &mut File, mut bytes: &[u8]) -> io::Result<()> {
    while !bytes.is_empty() {
        match destination.write(bytes) {
            Ok(count) => bytes = &bytes[count..],
            Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => {
                retry_on_intr(|| poll(&mut [PollFd::new(destination, PollFlags::OUT)], None))?;
            }
            Err(error) => return Err(error),
        }
    }
    Ok(())
}
