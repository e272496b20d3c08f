//! Stores a finished exchange's bodies, decoded and redacted, and makes its line.

use std::borrow::Cow;
use std::io;
use std::sync::LazyLock;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use regex::bytes::Regex;

use super::capture::{Capture, SAMPLE_BYTES, Speaker, TranscriptMessage};
use super::decode::decoded;
use super::draft::Draft;
use crate::record::date_check::DateCheck;
use crate::redact::{Flow, Writer};
use crate::run::{Body, Exchange, Headers, SocketMessage, header};

/// A media type that loses only known secrets, for lines whose messages were redacted one by one.
const ALREADY_SEARCHED: &str = "text/javascript";

/// The head goes first, so that a credential in it is known where a body repeats it.
pub(crate) fn finish(writer: &Writer, dates: &DateCheck, draft: Draft) -> Exchange {
    let Draft { mut line, request, response, transcript, .. } = draft;
    let (sent, received) = (content(&request, &line.request_headers), content(&response, &line.response_headers));
    dates.response(&line, &received.0);
    writer.redactor.headers(&mut line.request_headers);
    writer.redactor.headers(&mut line.response_headers);
    writer.redactor.headers(&mut line.response_trailers);
    line.url = writer.redactor.text(&line.url);
    line.request_body = body(writer, &request, sent, &line.request_headers, Flow::Sent).or(line.request_body);
    line.response_body =
        body(writer, &response, received, &line.response_headers, Flow::Received).or(line.response_body);
    if let Some(transcript) = transcript {
        line.messages = Some(messages(writer, &transcript.messages, transcript.size, transcript.is_truncated));
    } else if !response.arrivals.is_empty() && header(&line.response_headers, "content-encoding").is_none() {
        line.messages = Some(messages(writer, &events(&response), response.size, response.size > response.cap as u64));
    }
    line
}

/// As much as could be decoded, and how that ended.
type Content<'a> = (Cow<'a, [u8]>, io::Result<()>);

fn content<'a>(capture: &'a Capture, headers: &Headers) -> Content<'a> {
    match capture.is_decoded || capture.size == 0 {
        true => (Cow::from(&capture.kept), Ok(())),
        false => decoded(&capture.kept, headers, capture.cap),
    }
}

fn body(
    writer: &Writer,
    capture: &Capture,
    (content, ended): Content<'_>,
    headers: &Headers,
    flow: Flow,
) -> Option<Body> {
    if capture.size == 0 {
        return None;
    }
    let mut body = Body { size: capture.size, truncated: capture.is_truncated(), ..Body::default() };
    let mut content = &*content;
    if content.len() > capture.cap {
        (content, body.truncated) = (&content[..capture.cap.min(SAMPLE_BYTES)], true);
    }
    Some(match ended {
        // The start of a body ends early by nature.
        Err(error) if !body.truncated || content.is_empty() => {
            Body { omitted: Some(format!("undecodable ({error})")), ..body }
        }
        _ => stored(writer, content, header(headers, "content-type"), flow, body),
    })
}

fn messages(writer: &Writer, messages: &[TranscriptMessage], size: u64, truncated: bool) -> Body {
    let mut lines = Vec::new();
    for said in messages {
        let from_client = matches!(said.speaker, Speaker::Client | Speaker::BlockedClient);
        let flow = if from_client { Flow::Sent } else { Flow::Received };
        let payload = writer.redactor.body(&said.payload, said.is_text.then_some("text/plain"), flow);
        let message = SocketMessage {
            ms: said.ms,
            from_client,
            text: said.is_text.then(|| String::from_utf8_lossy(&payload).into_owned()),
            base64: (!said.is_text).then(|| BASE64_STANDARD.encode(&**payload)),
            blocked: said.speaker == Speaker::BlockedClient,
            close: if let Speaker::ClosingOrigin(code) = said.speaker { Some(code) } else { None },
        };
        lines.extend(serde_json::to_vec(&message).unwrap_or_default());
        lines.push(b'\n');
    }
    stored(writer, &lines, Some(ALREADY_SEARCHED), Flow::Received, Body { size, truncated, ..Body::default() })
}

/// All of an event stream, in pieces, each with the time at which its end came. A piece is an event, or else a line.
fn events(stream: &Capture) -> Vec<TranscriptMessage> {
    static ENDS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
        [r"\n\r?\n|\r\r\n?", r"\r?\n|\r"].map(|pattern| Regex::new(pattern).expect("the pattern is valid"))
    });
    let kept = &stream.kept;
    let ends = ENDS.iter().find(|end| end.is_match(kept)).into_iter().flat_map(|end| end.find_iter(kept));
    let (mut events, mut start) = (Vec::new(), 0);
    for end in ends.map(|found| found.end()).chain([kept.len()]) {
        let arrival = stream.arrivals.get(stream.arrivals.partition_point(|(size, _)| *size < end));
        let (ms, payload) = (arrival.map_or(0.0, |(_, ms)| *ms), kept[start..end].to_vec());
        let is_text = str::from_utf8(&payload).is_ok();
        events.extend((end > start).then_some(TranscriptMessage { ms, speaker: Speaker::Origin, is_text, payload }));
        start = end;
    }
    events
}

fn stored(writer: &Writer, content: &[u8], content_type: Option<&str>, flow: Flow, body: Body) -> Body {
    match writer.body(content, content_type, flow) {
        Ok(hash) => Body { sha256: Some(hash), ..body },
        Err(error) => Body { omitted: Some(format!("could not be written ({error})")), ..body },
    }
}
