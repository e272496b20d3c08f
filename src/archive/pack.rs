//! Writes a run as a `.tar.zst`. The bytes depend on the run's names and contents alone.

use std::fs::File;
use std::io::{Read, Write};
use std::path::Path;
use std::time::UNIX_EPOCH;

use anyhow::{Context, Result, ensure};

use super::draft::write_whole;
use super::limits::within_limits;
use super::progress::progress;
use crate::run::{Run, files_in};

/// The longest window that `zstd` and `tar` accept unasked: 128 MiB.
const WINDOW_LOG: u32 = 27;
/// The best level manages a few MB a second, so larger runs take a quicker one.
const BEST_LEVEL_UP_TO: u64 = 24 << 20;

pub(crate) fn pack(run: &Run, path: &Path) -> Result<()> {
    let members = members(run).with_context(|| format!("cannot pack {}", run.manifest.id))?;
    write_whole(path, |out| compress(run, &members, out))
}

struct Member {
    relative: String,
    size: u64,
}

fn members(run: &Run) -> Result<Vec<Member>> {
    ensure!(!run.is_live(), "it is still being recorded; wait for it to end");
    let (mut members, mut bytes) = (Vec::new(), 0_u64);
    for relative in files_in(&run.dir)? {
        let metadata = run.dir.join(&relative).symlink_metadata()?;
        ensure!(metadata.is_file(), "{relative:?} is a link or a special file, which could lead outside the run");
        bytes = bytes.saturating_add(metadata.len());
        members.push(Member { relative, size: metadata.len() });
        within_limits(members.len(), bytes)?;
    }
    // Like files side by side, in the order of their steps, which is where the compressor finds most repeats.
    members.sort_by_cached_key(|member| Path::new(&member.relative).extension().map(ToOwned::to_owned));
    Ok(members)
}

fn compress(run: &Run, members: &[Member], out: &mut dyn Write) -> Result<()> {
    let folder = Path::new(run.file_name()?);
    let started = humantime::parse_rfc3339(&run.manifest.started).unwrap_or(UNIX_EPOCH);
    let total: u64 = members.iter().map(|member| member.size).sum();
    let mut encoder = zstd::Encoder::new(out, if total <= BEST_LEVEL_UP_TO { 19 } else { 7 })?;
    encoder.long_distance_matching(true)?;
    encoder.window_log(total.next_power_of_two().ilog2().clamp(20, WINDOW_LOG))?;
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
