//! Output that is never seen half-written under its final name, and that a signal does not leave behind.

use std::fs::{File, Permissions};
use std::io::{BufWriter, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard};

use anyhow::{Context, Result};
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

use crate::locked::Locked;

/// Every temporary file and folder that has been made. Their names are random, so none is used again.
static DRAFTS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// For a command that has nothing else to do about Ctrl-C, and then dies of it as usual.
pub(crate) fn remove_drafts_on_signal() -> Result<()> {
    let mut signals = Signals::new([SIGINT, SIGTERM])?;
    std::thread::spawn(move || {
        let Some(signal) = signals.forever().next() else { return };
        let drafts = DRAFTS.locked();
        drafts.iter().for_each(|path| _ = std::fs::remove_file(path).or_else(|_| std::fs::remove_dir_all(path)));
        let _ = signal_hook::low_level::emulate_default_handler(signal);
    });
    Ok(())
}

/// A signal waits for as long as this is held.
pub(super) fn uninterrupted() -> MutexGuard<'static, Vec<PathBuf>> {
    DRAFTS.locked()
}

/// Makes a temporary file or folder.
pub(crate) fn draft<T: AsRef<Path>>(make: impl FnOnce() -> std::io::Result<T>) -> std::io::Result<T> {
    let mut drafts = uninterrupted();
    make().inspect(|made| drafts.push(made.as_ref().into()))
}

/// Lets `fill` write a draft, which takes the place of `path` only if all goes well.
pub(crate) fn write_whole(path: &Path, fill: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    let cannot_write = || format!("cannot write {}", path.display());
    let buffered = |file: &File| {
        let mut out = BufWriter::new(file);
        fill(&mut out).and_then(|()| Ok(out.flush()?)).with_context(cannot_write)
    };
    // A device or a pipe, such as /dev/stdout, must not be replaced.
    if path.metadata().is_ok_and(|existing| !existing.is_file()) {
        return buffered(&File::create(path).with_context(cannot_write)?);
    }
    let target = path.canonicalize().or_else(|_| std::path::absolute(path)).with_context(cannot_write)?;
    let folder = target.parent().with_context(cannot_write)?;
    std::fs::create_dir_all(folder).with_context(cannot_write)?;
    let usual = Permissions::from_mode(0o666);
    let draft = draft(|| tempfile::Builder::new().prefix(".draft-").permissions(usual).tempfile_in(folder));
    let draft = draft.with_context(cannot_write)?;
    buffered(draft.as_file())?;
    draft.as_file().sync_all().with_context(cannot_write)?;
    draft.persist(&target).with_context(cannot_write)?;
    Ok(())
}
