//! Assembles WebSocket frames into messages, and keeps the raw bytes so that they can be forwarded unchanged.

use std::io::{self, Cursor};

use bytes::{Bytes, BytesMut};
use tokio_tungstenite::tungstenite::protocol::CloseFrame;
use tokio_tungstenite::tungstenite::protocol::frame::coding::{CloseCode, Control, Data, OpCode};
use tokio_tungstenite::tungstenite::protocol::frame::{Frame, FrameHeader};
use tokio_util::codec::Decoder;

/// A socket is closed if a message is larger than this, counting the headers of its frames.
pub(super) const MAX_MESSAGE_BYTES: usize = 64 << 20;
/// The largest payload of a control frame (RFC 6455, 5.5).
const MAX_CONTROL_BYTES: u64 = 125;
/// The longest reason that fits in a close frame beside its code.
const MAX_REASON_BYTES: usize = 123;

/// A whole message, or a control frame.
pub(crate) struct Message {
    pub(super) opcode: OpCode,
    /// The content, unmasked and joined from all of its frames.
    pub(super) payload: Bytes,
    /// The frames exactly as they came.
    pub(crate) wire: Bytes,
}

/// Why a socket ends.
pub(crate) enum Ending {
    /// A peer went away.
    Gone,
    /// We close the socket, with this code and reason.
    Refused(CloseCode, String),
}

/// Decodes one direction of a WebSocket. Its fields accumulate a fragmented message until the final frame arrives.
#[derive(Default)]
pub(crate) struct Messages {
    /// The opcode of that message's first frame, or `None` between messages.
    unfinished: Option<OpCode>,
    payload: BytesMut,
    wire: BytesMut,
}

/// The payload of a close frame.
pub(super) struct CloseStatus {
    pub(super) code: u16,
    pub(super) reason: Bytes,
}

impl Message {
    pub(super) fn is_data(&self) -> bool {
        matches!(self.opcode, OpCode::Data(_))
    }

    pub(super) fn is_text(&self) -> bool {
        self.opcode == OpCode::Data(Data::Text)
    }

    pub(super) fn is_close(&self) -> bool {
        self.opcode == OpCode::Control(Control::Close)
    }

    /// Parses a close frame's payload. If it has no code, the code is 1005 (no status received), as RFC 6455 specifies.
    pub(super) fn close_status(&self) -> CloseStatus {
        match self.payload.first_chunk() {
            Some(code) => CloseStatus {
                code: u16::from_be_bytes(*code),
                reason: self.payload.slice(code.len()..),
            },
            None => CloseStatus {
                code: CloseCode::Status.into(),
                reason: Bytes::new(),
            },
        }
    }
}

impl Messages {
    /// Refuses a frame that is out of place, uses an extension, or would make its message too large.
    fn check_frame(&self, header: &FrameHeader, length: u64) -> Result<(), Ending> {
        let is_valid = match header.opcode {
            OpCode::Control(_) => header.is_final && length <= MAX_CONTROL_BYTES,
            OpCode::Data(Data::Continue) => self.unfinished.is_some(),
            OpCode::Data(_) => self.unfinished.is_none(),
        };
        if !is_valid || header.rsv1 || header.rsv2 || header.rsv3 {
            return Err(malformed());
        }
        if length.saturating_add(self.wire.len() as u64) > MAX_MESSAGE_BYTES as u64 {
            let why = format!(
                "a WebSocket message is over the limit of {} MiB",
                MAX_MESSAGE_BYTES >> 20
            );
            return Err(Ending::Refused(CloseCode::Size, why));
        }
        Ok(())
    }
}

impl Decoder for Messages {
    type Item = Message;
    type Error = Ending;

    fn decode(&mut self, buffer: &mut BytesMut) -> Result<Option<Message>, Ending> {
        loop {
            let mut cursor = Cursor::new(&buffer[..]);
            let Some((header, length)) = FrameHeader::parse(&mut cursor).map_err(|_| malformed())? else {
                return Ok(None);
            };
            self.check_frame(&header, length)?;
            let header_bytes = cursor.position() as usize;
            let frame_bytes = header_bytes + length as usize;
            if buffer.len() < frame_bytes {
                return Ok(None);
            }
            let wire = buffer.split_to(frame_bytes);
            let mut payload = BytesMut::from(&wire[header_bytes..]);
            if let Some(mask) = header.mask {
                for (byte, mask_byte) in payload.iter_mut().zip(mask.iter().cycle()) {
                    *byte ^= mask_byte;
                }
            }
            // A control frame may come between the frames of a message, and does not wait for its end.
            if let opcode @ OpCode::Control(_) = header.opcode {
                return Ok(Some(Message {
                    opcode,
                    payload: payload.freeze(),
                    wire: wire.freeze(),
                }));
            }
            self.payload.unsplit(payload);
            self.wire.unsplit(wire);
            let opcode = *self.unfinished.get_or_insert(header.opcode);
            if header.is_final {
                let Self { payload, wire, .. } = std::mem::take(self);
                return Ok(Some(Message {
                    opcode,
                    payload: payload.freeze(),
                    wire: wire.freeze(),
                }));
            }
        }
    }
}

impl From<io::Error> for Ending {
    fn from(_: io::Error) -> Self {
        Self::Gone
    }
}

/// Encodes a frame of our own, unmasked, as a server sends it.
pub(super) fn frame(opcode: OpCode, payload: Bytes) -> Bytes {
    let header = FrameHeader {
        opcode,
        ..FrameHeader::default()
    };
    encoded(Frame::from_payload(header, payload))
}

/// Makes the payload that [`Message::close_status`] reads.
pub(super) fn close_payload(code: u16, reason: &[u8]) -> Bytes {
    if CloseCode::from(code) == CloseCode::Status {
        return Bytes::new();
    }
    let reason = &reason[..reason.len().min(MAX_REASON_BYTES)];
    [&code.to_be_bytes(), reason].concat().into()
}

/// Encodes a close frame of our own. A frame towards an origin needs a `mask`.
pub(super) fn close(code: CloseCode, why: &str, mask: Option<[u8; 4]>) -> Bytes {
    let reason = format!("webwitness: {why}");
    let reason = reason[..reason.floor_char_boundary(MAX_REASON_BYTES)].into();
    let mut frame = Frame::close(Some(CloseFrame { code, reason }));
    frame.header_mut().mask = mask;
    encoded(frame)
}

fn encoded(frame: Frame) -> Bytes {
    let mut bytes = Vec::new();
    let _ = frame.format(&mut bytes);
    bytes.into()
}

fn malformed() -> Ending {
    Ending::Refused(
        CloseCode::Protocol,
        "a WebSocket frame is malformed or compressed".into(),
    )
}
