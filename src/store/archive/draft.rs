//! Writes output atomically, by way of drafts: temporary files and folders that are renamed once they are complete.
//! Drafts are removed if a signal ends the process.

use std::fs::{File, Permissions};
use std::io::{BufWriter, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard};

use anyhow::{Context, Result};
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

use crate::system::locked::Locked;

/// The path of every draft created so far. Entries are never removed, which is safe because the names are random.
static DRAFTS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// Makes SIGINT and SIGTERM remove the drafts and then end the process as usual. It is for commands that do not handle
/// those signals themselves.
pub(crate) fn remove_drafts_on_signal() -> Result<()> {
    let mut signals = Signals::new([SIGINT, SIGTERM])?;
    std::thread::spawn(move || {
        let Some(signal) = signals.forever().next() else { return };
        let drafts = DRAFTS.locked();
        for path in drafts.iter() {
            if std::fs::remove_file(path).is_err() {
                let _ = std::fs::remove_dir_all(path);
            }
        }
        let _ = signal_hook::low_level::emulate_default_handler(signal);
    });
    Ok(())
}

/// Returns a guard that delays the signal handler's clean-up until it is dropped.
pub(super) fn uninterrupted() -> MutexGuard<'static, Vec<PathBuf>> {
    DRAFTS.locked()
}

/// Calls `make` to create a temporary file or folder, and registers it for removal on a signal.
pub(crate) fn draft<T: AsRef<Path>>(make: impl FnOnce() -> std::io::Result<T>) -> std::io::Result<T> {
    let mut drafts = uninterrupted();
    let made = make()?;
    drafts.push(made.as_ref().into());
    Ok(made)
}

/// Writes `path` atomically: `fill` writes to a temporary file, which replaces `path` only on success.
pub(crate) fn write_whole(path: &Path, fill: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    let cannot_write = || format!("cannot write {}", path.display());
    let write_to = |file: &File| {
        let mut out = BufWriter::new(file);
        fill(&mut out).with_context(cannot_write)?;
        out.flush().with_context(cannot_write)
    };
    // A device or a pipe, such as /dev/stdout, must not be replaced.
    if path.metadata().is_ok_and(|existing| !existing.is_file()) {
        return write_to(&File::create(path).with_context(cannot_write)?);
    }
    let target = path
        .canonicalize()
        .or_else(|_| std::path::absolute(path))
        .with_context(cannot_write)?;
    let folder = target.parent().with_context(cannot_write)?;
    std::fs::create_dir_all(folder).with_context(cannot_write)?;
    // Temporary files default to mode 0600. This one becomes the output, so it gets 0666 less the umask.
    let ordinary_permissions = Permissions::from_mode(0o666);
    let draft = draft(|| {
        tempfile::Builder::new()
            .prefix(".draft-")
            .permissions(ordinary_permissions)
            .tempfile_in(folder)
    });
    let draft = draft.with_context(cannot_write)?;
    write_to(draft.as_file())?;
    draft.as_file().sync_all().with_context(cannot_write)?;
    draft.persist(&target).with_context(cannot_write)?;
    Ok(())
}
