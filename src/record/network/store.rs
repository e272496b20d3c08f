//! Decodes, redacts and stores the bodies of a finished request, and builds its line for `network.jsonl`.

use std::borrow::Cow;
use std::io;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use regex::bytes::regex;

use super::capture::{BodyCapture, SAMPLE_BYTES, Speaker, Transcript, TranscriptMessage};
use super::decode::decoded;
use super::draft::Draft;
use crate::model::run::{Body, Exchange, Headers, Message, MessageKind, SocketMessage, header};
use crate::store::redact::{Flow, Writer};
use crate::system::contained::contained;

/// The reason that is recorded for leaving out the body of a private request.
const PRIVATE: &str = "a person had the browser";

/// Stores a draft's bodies, and returns its line with references to them. Does blocking file I/O.
pub(super) fn finish(writer: &Writer, draft: Draft) -> Exchange {
    let mut line = draft.line;
    // Redact the URL and headers first, so that the redactor knows their credentials if a body repeats them.
    redact_head(writer, &mut line);

    let request_body = body_or_gap(writer, &line, draft.request.size, || {
        if draft.is_private {
            withhold_body(writer, &draft.request, &line.request_headers)
        } else {
            store_body(writer, &draft.request, &line.request_headers, Flow::Sent)
        }
    });
    let response_body = body_or_gap(writer, &line, draft.response.size, || {
        store_body(writer, &draft.response, &line.response_headers, Flow::Received)
    });
    let messages = body_or_gap(writer, &line, draft.response.size, || match &draft.transcript {
        Some(transcript) => Some(store_transcript(writer, transcript)),
        None => store_event_stream(writer, &draft.response, &line.response_headers),
    });
    Exchange {
        request_body: request_body.or(line.request_body),
        response_body: response_body.or(line.response_body),
        messages: messages.or(line.messages),
        ..line
    }
}

fn redact_head(writer: &Writer, line: &mut Exchange) {
    // If this panics, so does the redaction of the whole line as it is written, and that records the gap.
    let _ = contained(|| {
        writer.redactor.headers(&mut line.request_headers);
        writer.redactor.headers(&mut line.response_headers);
        writer.redactor.headers(&mut line.response_trailers);
        line.url = writer.redactor.text(&line.url);
    });
}

/// Runs `store`. A panic in it loses only that one body, and is recorded as a gap.
fn body_or_gap(writer: &Writer, line: &Exchange, size: u64, store: impl FnOnce() -> Option<Body>) -> Option<Body> {
    contained(store).unwrap_or_else(|fault| {
        let why = format!("a body of {} {} is missing: {fault}", line.method, line.url);
        writer.message(Message {
            step: line.step,
            ..Message::ours(MessageKind::Gap, why)
        });
        Some(Body {
            size,
            omitted: Some(fault.to_string()),
            ..Body::default()
        })
    })
}

/// Leaves out the body of a request that was sent while a person controlled the browser. The redactor still learns its
/// secrets, since a later page may show them.
fn withhold_body(writer: &Writer, request: &BodyCapture, headers: &Headers) -> Option<Body> {
    let (content, _) = content_of(request, headers);
    writer
        .redactor
        .body(&content, header(headers, "content-type"), Flow::Sent);
    if request.size == 0 {
        return None;
    }
    Some(Body {
        size: request.size,
        omitted: Some(PRIVATE.into()),
        ..Body::default()
    })
}

/// Returns `None` for an empty body.
fn store_body(writer: &Writer, capture: &BodyCapture, headers: &Headers, flow: Flow) -> Option<Body> {
    if capture.size == 0 {
        return None;
    }
    let (content, decoding) = content_of(capture, headers);
    let is_over_cap = content.len() > capture.cap;
    let content = if is_over_cap {
        &content[..capture.cap.min(SAMPLE_BYTES)]
    } else {
        &content[..]
    };
    let body = Body {
        size: capture.size,
        truncated: capture.is_truncated() || is_over_cap,
        ..Body::default()
    };

    // Decoding a truncated body always ends in an error, and what came before the error is still good.
    let is_usable_start = body.truncated && !content.is_empty();
    if let Err(error) = decoding
        && !is_usable_start
    {
        return Some(Body {
            omitted: Some(format!("undecodable ({error})")),
            ..body
        });
    }
    let written = writer.body(content, header(headers, "content-type"), flow);
    Some(with_write_result(body, written))
}

/// As much of a body as could be decoded, and the error that stopped the decoding if one did.
fn content_of<'a>(capture: &'a BodyCapture, headers: &Headers) -> (Cow<'a, [u8]>, io::Result<()>) {
    if capture.is_decoded || capture.size == 0 {
        (Cow::from(&capture.kept), Ok(()))
    } else {
        decoded(&capture.kept, headers, capture.cap)
    }
}

fn store_transcript(writer: &Writer, transcript: &Transcript) -> Body {
    let body = Body {
        size: transcript.size,
        truncated: transcript.is_truncated,
        ..Body::default()
    };
    let written = writer.socket_messages(transcript.messages.iter().map(socket_message));
    with_write_result(body, written)
}

/// Stores an event stream as timed messages, so that a replay can reproduce its timing. Returns `None` for any other
/// response, and for a compressed stream, whose arrival times refer to the compressed bytes.
fn store_event_stream(writer: &Writer, response: &BodyCapture, headers: &Headers) -> Option<Body> {
    if response.arrivals.is_empty() || header(headers, "content-encoding").is_some() {
        return None;
    }
    let body = Body {
        size: response.size,
        truncated: response.size > response.cap as u64,
        ..Body::default()
    };
    let events = split_into_events(response);
    let written = writer.socket_messages(events.iter().map(socket_message));
    Some(with_write_result(body, written))
}

fn socket_message(message: &TranscriptMessage) -> SocketMessage {
    let close = match message.speaker {
        Speaker::ClosingOrigin(code) => Some(code),
        _ => None,
    };
    SocketMessage {
        ms: message.ms,
        from_client: matches!(message.speaker, Speaker::Client | Speaker::BlockedClient),
        text: message
            .is_text
            .then(|| String::from_utf8_lossy(&message.payload).into_owned()),
        base64: (!message.is_text).then(|| BASE64_STANDARD.encode(&message.payload)),
        blocked: message.speaker == Speaker::BlockedClient,
        close,
    }
}

/// Splits a stream into its events, or into lines if it has no blank line. No byte is left out, and each piece has
/// the time at which its last byte came.
fn split_into_events(stream: &BodyCapture) -> Vec<TranscriptMessage> {
    let bytes = &stream.kept;
    let blank_line = regex!(r"\n\r?\n|\r\r\n?");
    let separator = if blank_line.is_match(bytes) {
        blank_line
    } else {
        regex!(r"\r?\n|\r")
    };
    let ends = separator.find_iter(bytes).map(|found| found.end());

    let mut events = Vec::new();
    let mut start = 0;
    for end in ends.chain([bytes.len()]) {
        let payload = &bytes[start..end];
        start = end;
        if payload.is_empty() {
            continue;
        }
        let arrival = stream.arrivals.partition_point(|arrival| arrival.kept_bytes < end);
        events.push(TranscriptMessage {
            ms: stream.arrivals.get(arrival).map_or(0.0, |arrival| arrival.ms),
            speaker: Speaker::Origin,
            is_text: str::from_utf8(payload).is_ok(),
            payload: payload.to_vec(),
        });
    }
    events
}

/// Completes a body with the hash under which it was written, or with why it could not be.
fn with_write_result(mut body: Body, written: io::Result<String>) -> Body {
    match written {
        Ok(hash) => body.sha256 = Some(hash),
        Err(error) => body.omitted = Some(format!("could not be written ({error})")),
    }
    body
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::run::Manifest;
    use crate::store::redact::{Naming, Redactor};

    #[test]
    fn a_panic_costs_one_body_and_leaves_a_gap() {
        let runs = tempfile::tempdir().unwrap();
        let writer = Writer::create(
            runs.path(),
            Naming::Exact("run"),
            Redactor::default(),
            Manifest::default(),
        )
        .unwrap();
        let body = body_or_gap(&writer, &Exchange::default(), 7, || panic!("an odd body")).unwrap();
        assert_eq!((body.sha256, body.size, writer.counts().gaps), (None, 7, 1));
        assert!(body.omitted.is_some());
    }
}
