//! Writes a run as a `.tar.zst`. The output is reproducible: it depends only on the names and contents of the files.

use std::fs::File;
use std::io::{Read, Write};
use std::path::Path;
use std::time::UNIX_EPOCH;

use anyhow::{Context, Result, ensure};

use super::draft::write_whole;
use super::limits::within_limits;
use super::progress::progress;
use crate::store::run::{Run, files_in};

/// `zstd` and `tar` accept a window of up to 128 MiB, which is 2^27 bytes, without being given a flag.
const MAX_WINDOW_LOG: u32 = 27;
/// `BEST_LEVEL` compresses only a few MB a second, so a run with more bytes than this uses `FAST_LEVEL`.
const BEST_LEVEL_UP_TO: u64 = 24 << 20;
const BEST_LEVEL: i32 = 19;
const FAST_LEVEL: i32 = 7;

pub(crate) fn pack(run: &Run, path: &Path) -> Result<()> {
    let members = members(run).with_context(|| format!("cannot pack {}", run.manifest.id))?;
    write_whole(path, |out| compress(run, &members, out))
}

/// A file that goes into the archive.
struct Member {
    /// The path within the run's directory.
    relative: String,
    size: u64,
}

/// Lists the run's files in the order in which they are packed.
fn members(run: &Run) -> Result<Vec<Member>> {
    ensure!(!run.is_live(), "it is still being recorded; wait for it to end");
    let mut members = Vec::new();
    let mut bytes = 0_u64;
    for relative in files_in(&run.dir)? {
        let metadata = run.dir.join(&relative).symlink_metadata()?;
        ensure!(
            metadata.is_file(),
            "{relative:?} is a link or a special file, which could lead outside the run"
        );
        bytes = bytes.saturating_add(metadata.len());
        members.push(Member {
            relative,
            size: metadata.len(),
        });
        within_limits(members.len(), bytes)?;
    }
    // The compressor finds most repeats when files of one type are side by side, in the order of their steps.
    members.sort_by_cached_key(|member| Path::new(&member.relative).extension().map(ToOwned::to_owned));
    Ok(members)
}

fn compress(run: &Run, members: &[Member], out: &mut dyn Write) -> Result<()> {
    let folder = Path::new(run.file_name()?);
    let started = humantime::parse_rfc3339(&run.manifest.started).unwrap_or(UNIX_EPOCH);
    let total: u64 = members.iter().map(|member| member.size).sum();
    let mut encoder = zstd::Encoder::new(
        out,
        if total <= BEST_LEVEL_UP_TO {
            BEST_LEVEL
        } else {
            FAST_LEVEL
        },
    )?;
    encoder.long_distance_matching(true)?;
    // The window covers the whole run if it can, and is at least 1 MiB (2^20 bytes).
    encoder.window_log(total.next_power_of_two().ilog2().clamp(20, MAX_WINDOW_LOG))?;
    encoder.include_checksum(true)?;
    let mut tar = tar::Builder::new(encoder);
    let bar = progress("packing", total);
    for Member { relative, size } in members {
        let mut header = tar::Header::new_gnu();
        header.set_entry_type(tar::EntryType::Regular);
        header.set_size(*size);
        header.set_mode(0o644);
        header.set_uid(0);
        header.set_gid(0);
        header.set_mtime(started.duration_since(UNIX_EPOCH)?.as_secs());
        let mut content = File::open(run.dir.join(relative))?.take(*size);
        tar.append_data(&mut header, folder.join(relative), bar.wrap_read(&mut content))?;
        ensure!(content.limit() == 0, "{relative:?} changed while it was being read");
    }
    tar.into_inner()?.finish()?;
    Ok(())
}
