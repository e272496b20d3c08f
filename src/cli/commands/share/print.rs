//! Prints the results of the sharing commands: files written, runs unpacked, and verifications.

use std::io::Write;
use std::path::Path;

use anyhow::Result;
use bytesize::ByteSize;

use crate::store::archive::{Unpacked, Verification};
use crate::system::terminal::{BOLD, DIM, GREEN, RED, counted, printable};

/// Prints the path and size of a file that was written. It prints nothing for a device, which may be stdout itself.
pub(super) fn announce(what: &str, path: &Path) -> Result<()> {
    if path.is_file() && !path.starts_with("/dev") {
        let size = size(path.metadata()?.len());
        writeln!(anstream::stdout(), "{what} {BOLD}{}{BOLD:#} ({size})", shown(path))?;
    }
    Ok(())
}

/// Says where a run was unpacked, and what is wrong with it if it does not verify.
pub(super) fn print_unpacked(unpacked: &Unpacked) -> Result<()> {
    let verb = if unpacked.copied { "unpacked into" } else { "already in" };
    writeln!(anstream::stdout(), "{verb} {BOLD}{}{BOLD:#}", shown(&unpacked.path))?;
    if unpacked.verification.verified {
        Ok(())
    } else {
        print_verification(&unpacked.verification)
    }
}

/// Lists the files that differ from the run's recorded checksums, and then prints the verdict.
pub(super) fn print_verification(result: &Verification) -> Result<()> {
    let mut out = anstream::stdout();
    let differences = [
        ("changed", &result.changed),
        ("missing", &result.missing),
        ("added", &result.added),
    ];
    for (how, files) in differences {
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
    let verdict = if result.verified {
        format!("{GREEN}verified{GREEN:#}: {}", counted(result.files, "file"))
    } else if result.digest_matches == Some(false) {
        format!("{RED}does not verify{RED:#}: its digest is not the one given")
    } else {
        format!("{RED}does not verify{RED:#}: it is not as it was sealed")
    };
    Ok(writeln!(out, "{verdict} {DIM}(digest {digest}){DIM:#}")?)
}

/// Formats a path so that it is safe to print on a terminal.
pub(super) fn shown(path: &Path) -> String {
    printable(&path.to_string_lossy())
}

/// Formats a number of bytes in decimal units, such as `1.2 MB`.
pub(super) fn size(bytes: u64) -> String {
    ByteSize(bytes).display().si().to_string()
}
