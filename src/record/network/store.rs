//! Stores a finished exchange's bodies, decoded and redacted, and makes its line.

use std::borrow::Cow;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::capture::{Capture, SAMPLE_BYTES, Speaker, TranscriptMessage};
use super::decode::decoded;
use super::draft::Draft;
use crate::redact::Writer;
use crate::run::{Body, Exchange, Headers, SocketMessage, header};

/// A media type that loses only known secrets, for lines whose messages were redacted one by one.
const ALREADY_SEARCHED: &str = "text/javascript";

/// The head goes first, so that a credential in it is known where a body repeats it.
pub(crate) fn finish(writer: &Writer, draft: Draft) -> Exchange {
    let Draft { mut line, request, response, transcript, .. } = draft;
    writer.redactor.headers(&mut line.request_headers);
    writer.redactor.headers(&mut line.response_headers);
    line.url = writer.redactor.text(&line.url);
    line.request_body = body(writer, &request, &line.request_headers).or(line.request_body);
    line.response_body = body(writer, &response, &line.response_headers).or(line.response_body);
    if let Some(transcript) = transcript {
        line.messages = Some(messages(writer, &transcript.messages, transcript.size, transcript.is_truncated));
    } else if !response.arrivals.is_empty() && header(&line.response_headers, "content-encoding").is_none() {
        line.messages = Some(messages(writer, &events(&response), response.size, response.size > response.cap as u64));
    }
    line
}

fn body(writer: &Writer, capture: &Capture, headers: &Headers) -> Option<Body> {
    if capture.size == 0 {
        return None;
    }
    let mut body = Body { size: capture.size, truncated: capture.is_truncated(), ..Body::default() };
    let (content, ended) = match capture.is_decoded {
        true => (Cow::from(&capture.kept), Ok(())),
        false => decoded(&capture.kept, headers, capture.cap),
    };
    let mut content = &*content;
    if content.len() > capture.cap {
        (content, body.truncated) = (&content[..capture.cap.min(SAMPLE_BYTES)], true);
    }
    Some(match ended {
        // The start of a body ends early by nature.
        Err(error) if !body.truncated || content.is_empty() => {
            Body { omitted: Some(format!("undecodable ({error})")), ..body }
        }
        _ => stored(writer, content, header(headers, "content-type"), body),
    })
}

fn messages(writer: &Writer, messages: &[TranscriptMessage], size: u64, truncated: bool) -> Body {
    let mut lines = Vec::new();
    for said in messages {
        let payload = writer.redactor.body(&said.payload, said.is_text.then_some("text/plain"));
        let message = SocketMessage {
            ms: said.ms,
            from_client: matches!(said.speaker, Speaker::Client | Speaker::BlockedClient),
            text: said.is_text.then(|| String::from_utf8_lossy(&payload).into_owned()),
            base64: (!said.is_text).then(|| BASE64_STANDARD.encode(&**payload)),
            blocked: said.speaker == Speaker::BlockedClient,
            close: if let Speaker::ClosingOrigin(code) = said.speaker { Some(code) } else { None },
        };
        lines.extend(serde_json::to_vec(&message).unwrap_or_default());
        lines.push(b'\n');
    }
    stored(writer, &lines, Some(ALREADY_SEARCHED), Body { size, truncated, ..Body::default() })
}

/// An event stream's whole events, each with the time at which its closing blank line came.
fn events(stream: &Capture) -> Vec<TranscriptMessage> {
    let (mut events, mut start, mut end) = (Vec::new(), 0, 0);
    for line in stream.kept.split_inclusive(|byte| *byte == b'\n') {
        end += line.len();
        if matches!(line, b"\n" | b"\r\n") {
            let arrival = stream.arrivals.get(stream.arrivals.partition_point(|(size, _)| *size < end));
            let (ms, payload) = (arrival.map_or(0.0, |(_, ms)| *ms), stream.kept[start..end].to_vec());
            events.push(TranscriptMessage { ms, speaker: Speaker::Origin, is_text: true, payload });
            start = end;
        }
    }
    events
}

fn stored(writer: &Writer, content: &[u8], content_type: Option<&str>, body: Body) -> Body {
    match writer.body(content, content_type) {
        Ok(hash) => Body { sha256: Some(hash), ..body },
        Err(error) => Body { omitted: Some(format!("could not be written ({error})")), ..body },
    }
}
