//! Writes VP9 frames as a WebM file that has a duration, and an index to seek by.

use std::io::Seek;
use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use oxideav_core::{CodecId, CodecParameters, Muxer, Packet, StreamInfo, TimeBase};
use oxideav_mkv::mux::MkvMuxer;

use crate::model::run::Viewport;
use crate::store::archive::write_whole;

/// One encoded VP9 frame.
pub(super) struct Frame {
    pub(super) data: Vec<u8>,
    /// Whether it is a key frame, which a player can seek to.
    pub(super) is_key: bool,
    pub(super) duration_ms: u32,
}

pub(super) fn write(frames: &[Frame], size: Viewport, path: &Path) -> Result<()> {
    let milliseconds = TimeBase::new(1, 1000);
    let mut params = CodecParameters::video(CodecId::new("vp9"));
    params.width = Some(size.width);
    params.height = Some(size.height);
    let stream = StreamInfo {
        index: 0,
        time_base: milliseconds,
        duration: None,
        start_time: Some(0),
        params,
    };

    // The muxer seeks back to fill in the index, and `path` may be a pipe, so it writes to a temporary file first.
    let mut file = tempfile::tempfile()?;
    let mut muxer = MkvMuxer::new_webm(Box::new(file.try_clone()?), &[stream])?;
    let total_ms = frames.iter().map(|frame| u64::from(frame.duration_ms)).sum();
    muxer.set_duration(Duration::from_millis(total_ms))?;
    muxer.write_header()?;
    let mut start_ms = 0;
    for frame in frames {
        let packet = Packet::new(0, milliseconds, frame.data.clone())
            .with_pts(start_ms)
            .with_keyframe(frame.is_key);
        muxer.write_packet(&packet)?;
        start_ms += i64::from(frame.duration_ms);
    }
    muxer.write_trailer()?;

    file.rewind()?;
    write_whole(path, |out| {
        std::io::copy(&mut file, out)?;
        Ok(())
    })
}
