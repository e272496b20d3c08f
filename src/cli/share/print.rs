//! What the sharing commands print of files and verifications.

use std::io::Write;
use std::path::Path;

use anyhow::Result;
use bytesize::ByteSize;

use crate::archive::{Unpacked, Verification};
use crate::terminal::{BOLD, DIM, GREEN, RED, counted, printable};

/// Names a file that was written, unless it was stdout itself.
pub(super) fn announce(what: &str, path: &Path) -> Result<()> {
    if path.is_file() && !path.starts_with("/dev") {
        writeln!(anstream::stdout(), "{what} {BOLD}{}{BOLD:#} ({})", shown(path), size(path.metadata()?.len()))?;
    }
    Ok(())
}

pub(super) fn print_unpacked(unpacked: &Unpacked) -> Result<()> {
    let verb = if unpacked.copied { "unpacked into" } else { "already in" };
    writeln!(anstream::stdout(), "{verb} {BOLD}{}{BOLD:#}", shown(&unpacked.path))?;
    if unpacked.verification.verified { Ok(()) } else { print_verification(&unpacked.verification) }
}

pub(super) fn print_verification(result: &Verification) -> Result<()> {
    let mut out = anstream::stdout();
    for (how, files) in [("changed", &result.changed), ("missing", &result.missing), ("added", &result.added)] {
        for file in files {
            writeln!(out, "{RED}{how:7}{RED:#} {}", printable(file))?;
        }
    }
    let Some(digest) = &result.digest else {
        return Ok(writeln!(
            out,
            "{RED}does not verify{RED:#}: the run is live, was never sealed, or has lost its seal"
        )?);
    };
    let verdict = match (result.verified, result.digest_matches) {
        (true, _) => format!("{GREEN}verified{GREEN:#}: {}", counted(result.files, "file")),
        (false, Some(false)) => format!("{RED}does not verify{RED:#}: its digest is not the one given"),
        (false, _) => format!("{RED}does not verify{RED:#}: it is not as it was sealed"),
    };
    Ok(writeln!(out, "{verdict} {DIM}(digest {digest}){DIM:#}")?)
}

pub(super) fn shown(path: &Path) -> String {
    printable(&path.to_string_lossy())
}

pub(super) fn size(bytes: u64) -> String {
    ByteSize(bytes).display().si().to_string()
}
