//! VP9 frames as a WebM file that has a duration and an index to seek by.

use std::io::Seek;
use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use oxideav_core::{CodecId, CodecParameters, Muxer, Packet, StreamInfo, TimeBase};
use oxideav_mkv::mux::MkvMuxer;

use crate::archive::write_whole;

pub(super) struct Frame {
    pub(super) data: Vec<u8>,
    pub(super) is_key: bool,
    /// How long it shows.
    pub(super) ms: u32,
}

pub(super) fn write(frames: &[Frame], [width, height]: [u32; 2], path: &Path) -> Result<()> {
    let (time_base, mut params) = (TimeBase::new(1, 1000), CodecParameters::video(CodecId::new("vp9")));
    (params.width, params.height) = (Some(width), Some(height));
    let stream = StreamInfo { index: 0, time_base, duration: None, start_time: Some(0), params };
    // The muxer goes back to fill in the index, and `path` may be a pipe.
    let mut file = tempfile::tempfile()?;
    let mut muxer = MkvMuxer::new_webm(Box::new(file.try_clone()?), &[stream])?;
    muxer.set_duration(Duration::from_millis(frames.iter().map(|frame| u64::from(frame.ms)).sum()))?;
    muxer.write_header()?;
    let mut start = 0;
    for Frame { data, is_key, ms } in frames {
        muxer.write_packet(&Packet::new(0, time_base, data.clone()).with_pts(start).with_keyframe(*is_key))?;
        start += i64::from(*ms);
    }
    muxer.write_trailer()?;
    file.rewind()?;
    write_whole(path, |out| Ok(std::io::copy(&mut file, out).map(drop)?))
}
