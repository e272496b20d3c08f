//! What a request sent and what came back: data, text, pictures, and the messages of sockets and event streams.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use anyhow::Result;
use regex::Regex;
use serde_json::{Value as Json, json};

use crate::diff::comparison::{Change, ChangeKind, Changes};
use crate::diff::noise::Place;
use crate::diff::work::Work;
use crate::run::{Body, Exchange, Run, SocketMessage, header, sha256};

/// A larger body is compared by its hash alone.
const MAX_BYTES: usize = 8 << 20;

/// How many of these a socket carries says only how long it was open.
static HEARTBEAT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?i)^\d(probe)?$|^(ping|pong)$|"(ping|pong|heartbeat|ka|keep_?alive)"|^:.*\s*$"#)
        .expect("the pattern is valid")
});

/// Leaves out the bodies that are not compared. Pages, scripts and style sheets are judged by what they do.
pub(super) fn keep_compared(exchange: &mut Exchange) {
    let (sent, received) = (&exchange.request_headers, media_type(exchange));
    let is_hot_reload = header(sent, "sec-websocket-protocol").is_some_and(|it| it.starts_with("vite-"))
        || ["hmr", "/sockjs-node", "/__vitest", "livereload"].iter().any(|it| exchange.url.contains(it));
    let is_data = ["json", "text/plain", "xml", "csv", "image/", "font"].iter().any(|kind| received.contains(kind));
    exchange.messages.take_if(|_| is_hot_reload);
    exchange.response_body.take_if(|_| !is_data || received.contains("html") || exchange.status == Some(206));
}

/// JSON, a form or a multipart body, as JSON. The values of a repeated name make an array.
pub(in crate::diff) fn structured(body: &[u8]) -> Option<Json> {
    let body = body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body);
    let is_field = |field: &[u8]| field.contains(&b'=') && field.iter().all(u8::is_ascii_graphic);
    let form = || url::form_urlencoded::parse(body).map(|(name, value)| (name.into_owned(), value.into())).collect();
    serde_json::from_slice(body).ok().or_else(|| {
        let mut fields = BTreeMap::<_, Vec<_>>::new();
        for (name, value) in parts(body).or_else(|| body.split(|byte| *byte == b'&').all(is_field).then(form))? {
            fields.entry(name).or_default().push(value);
        }
        let member = |values| <[Json; 1]>::try_from(values).map_or_else(Json::Array, |[only]| only);
        Some(fields.into_iter().map(|(name, values)| (name, member(values))).collect())
    })
}

/// An empty body has no file.
pub(in crate::diff) fn read(work: &mut Work, run: &Run, body: &Body) -> Result<Option<Vec<u8>>> {
    let Some(name) = &body.sha256 else { return Ok(Some(Vec::new())) };
    let bytes = work.or_gap(run.body_start(name, MAX_BYTES as u64 + 1))?;
    Ok(bytes.filter(|bytes| bytes.len() <= MAX_BYTES))
}

pub(in crate::diff) fn is_picture_or_font(exchange: &Exchange) -> bool {
    ["image/", "font"].iter().any(|kind| media_type(exchange).contains(kind))
}

pub(in crate::diff) fn compare(
    work: &mut Work,
    exchanges: [&Exchange; 2],
    [old, new]: [&Body; 2],
    is_response: bool,
) -> Result<Changes> {
    let Exchange { method, url, .. } = exchanges[1];
    let is_whole = |body: &&Body| !body.truncated && body.omitted.is_none();
    let is_cut_short = exchanges.iter().any(|exchange| exchange.error.is_some());
    let may_be_absent = is_cut_short || exchanges.iter().any(|exchange| exchange.status == Some(304));
    if may_be_absent && [old, new].iter().any(|body| !is_whole(body) || body.sha256.is_none()) {
        return Ok(Changes::default());
    }
    if is_response && is_picture_or_font(exchanges[1]) {
        let [was, now] = [old, new]
            .map(|body| Some(format!("{}, sha256 {:.8}", bytesize::ByteSize(body.size), body.sha256.as_ref()?)));
        let differs = !is_cut_short && was.is_some() && now.is_some() && old.sha256 != new.sha256;
        return Ok(listed(differs.then(|| Change::whole(ChangeKind::Text, "its content".into(), was, now))));
    }
    if ![old, new].iter().all(is_whole) {
        work.gaps.push(format!(
            "a body of {method} {url} was not stored whole; raise max_request_body or max_response_body"
        ));
        return Ok(Changes::default());
    }
    if old.sha256 == new.sha256 {
        return Ok(Changes::default());
    }
    let [a, b] = work.runs;
    let (Some(was), Some(now)) = (read(work, a, old)?, read(work, b, new)?) else {
        work.gaps
            .push(format!("the bodies of {method} {url} are not the same, but are missing or too large to compare"));
        return Ok(Changes::default());
    };
    Ok(match structured(&was).zip(structured(&now)) {
        Some((was, now)) => work.differ.json(&was, &now),
        None if is_cut_short => Changes::default(),
        None => {
            let [was, now] = [was, now].map(|body| work.differ.noise.scan(as_text(&body), Place::Hidden));
            listed(work.differ.text("$", &was, &now))
        }
    })
}

/// What was sent, and what was received. Those that came after the other run had stopped listening do not count.
pub(in crate::diff) fn compare_messages(work: &mut Work, exchanges: [&Exchange; 2]) -> Result<Option<[Changes; 2]>> {
    let [Some(old), Some(new)] = exchanges.map(|exchange| exchange.messages.as_ref()) else { return Ok(None) };
    let [a, b] = work.runs;
    let (Some(was), Some(now)) = (read(work, a, old)?, read(work, b, new)?) else { return Ok(None) };
    let transcripts = [was, now].map(|lines| {
        Vec::from_iter(serde_json::Deserializer::from_slice(&lines).into_iter::<SocketMessage>().flatten())
    });
    Ok(Some([true, false].map(|from_client| {
        let is_heartbeat = |message: &SocketMessage| {
            message.text.as_ref().is_some_and(|text| text.len() < 200 && HEARTBEAT.is_match(text))
        };
        let counts = |message: &&SocketMessage| {
            message.from_client == from_client && message.close.is_none() && !is_heartbeat(message)
        };
        let mut sides = transcripts.each_ref().map(|all| all.iter().filter(counts).collect::<Vec<_>>());
        let shared = sides[0].len().min(sides[1].len());
        for (messages, other) in sides.iter_mut().zip([exchanges[1], exchanges[0]]) {
            let in_time = messages.partition_point(|message| message.ms + 500.0 < other.timings.total_ms);
            let is_unasked = !from_client || old.truncated || new.truncated;
            messages.truncate(if is_unasked { in_time.max(shared) } else { usize::MAX });
        }
        let [was, now] = sides.map(|messages| messages.into_iter().map(message_as_json).collect());
        work.differ.json(&was, &now)
    })))
}

fn message_as_json(message: &SocketMessage) -> Json {
    let Some(text) = message.text.as_deref().map(str::trim) else {
        return format!("{} bytes", message.base64.as_ref().map_or(0, |it| it.trim_end_matches('=').len() * 3 / 4))
            .into();
    };
    // An event stream and Socket.IO put a few words before their JSON.
    let (head, data) = text.split_at(text.find(['{', '[']).unwrap_or_default());
    match serde_json::from_str(data) {
        Ok(data) if head.is_empty() => data,
        Ok(data) => Json::Array(vec![head.trim().into(), data]),
        Err(_) => text.into(),
    }
}

/// The fields of a multipart body, whose first line is its boundary.
fn parts(body: &[u8]) -> Option<Vec<(String, Json)>> {
    let boundary =
        [b"\r\n", &body[..memchr::memmem::find(body, b"\r\n").filter(|_| body.starts_with(b"--"))?]].concat();
    let (mut start, mut fields) = (boundary.len() - 2, Vec::new());
    for end in memchr::memmem::find_iter(body, &boundary) {
        let part = body.get(std::mem::replace(&mut start, end + boundary.len())..end)?;
        let (head, content) = part.split_at(memchr::memmem::find(part, b"\r\n\r\n")? + 4);
        let head = String::from_utf8_lossy(head);
        let parameter = |name: &str| Some(head.split_once(&format!("; {name}=\""))?.1.split('"').next()?.to_owned());
        let value = match parameter("filename") {
            Some(file) => {
                json!({ "file": file, "content": format!("{} bytes, sha256 {:.8}", content.len(), sha256(content)) })
            }
            None => as_text(content).into(),
        };
        fields.push((parameter("name").unwrap_or_default(), value));
    }
    Some(fields)
}

/// Other bytes may hold an id or a time, which could not be told from a change.
fn as_text(body: &[u8]) -> String {
    str::from_utf8(body).map_or_else(|_| "(not text)".into(), String::from)
}

fn media_type(exchange: &Exchange) -> String {
    header(&exchange.response_headers, "content-type").unwrap_or_default().to_ascii_lowercase()
}

fn listed(change: Option<Change>) -> Changes {
    Changes { changes: Vec::from_iter(change), omitted: 0 }
}
