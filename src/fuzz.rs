//! The fuzzers' entry points, one for each kind of input that we parse. `fuzz/README.md` says how to run them.
//!
//! Each takes any bytes, and must return without a panic. A NUL byte separates the parts of an input that has several.

use bytes::BytesMut;
use hyper::HeaderMap;
use hyper::header::{CONTENT_TYPE, HeaderValue};
use tokio_util::codec::Decoder;
use url::Url;

use crate::compare;
use crate::model::policy::{self, BodyFacts, Facts, Form, HostPattern, Policy, Request, Rule, RuleKind};
use crate::proxy::http::SocketMessages;
use crate::store::archive;
use crate::store::redact::{Flow, Redactor};
use crate::store::run::Run;

/// A fuzzer's name and its entry point.
pub type Target = (&'static str, fn(&[u8]));

pub const TARGETS: [Target; 6] = [
    ("redaction", redaction),
    ("rules", rules),
    ("requests", requests),
    ("frames", frames),
    ("pages", pages),
    ("archives", archives),
];

/// Redacts a media type and a body of that type. The same text is also tried as a header and as a command line.
pub fn redaction(input: &[u8]) {
    let [media_type, body] = parts(input);
    let media_type = String::from_utf8_lossy(media_type);
    let text = String::from_utf8_lossy(body);
    let redactor = Redactor::default();
    redactor.learn("s3cr3t-value");
    for flow in [Flow::Sent, Flow::Received] {
        redactor.body(body, Some(&media_type), flow);
    }
    redactor.headers(&mut vec![(media_type.into(), text.to_string())]);
    let command: Vec<_> = text.split('|').take(8).map(String::from).collect();
    redactor.command(&command);
}

/// Parses a policy rule or a host pattern as a user would type it, and evaluates a URL against the rule.
pub fn rules(input: &[u8]) {
    let [typed, address] = parts(input).map(String::from_utf8_lossy);
    if let Ok((hosts, _)) = policy::read::<HostPattern>(&typed, Form::Host, RuleKind::Blocking) {
        hosts.regex();
    }
    let _ = policy::read::<Rule>(&typed, Form::Rule, RuleKind::Allowing);
    let Ok((rule, _)) = policy::read::<Rule>(&typed, Form::Rule, RuleKind::Blocking) else {
        return;
    };
    let Ok(url) = Url::parse(&address) else { return };
    let allowing = Policy {
        allow: vec![rule.clone()],
        ..Policy::default()
    };
    let denying = Policy {
        deny: vec![rule],
        ..Policy::default()
    };
    let headers = HeaderMap::new();
    let request = Request::bare("POST", &url, &headers);
    evaluate(&request, &allowing);
    evaluate(&request, &denying);
}

/// Evaluates the policy on a request built from a path with its query, a `Content-Type` and a body. This reaches the
/// body parsers, such as those for GraphQL and multipart.
pub fn requests(input: &[u8]) {
    let [target, content_type, body] = parts(input);
    let Ok(url) = Url::parse(&format!("http://app.test/{}", String::from_utf8_lossy(target))) else {
        return;
    };
    let Ok(content_type) = HeaderValue::from_bytes(content_type) else {
        return;
    };
    let headers = HeaderMap::from_iter([(CONTENT_TYPE, content_type)]);
    let policy = Policy::default();
    let variants = [
        ("POST", BodyFacts::Whole(body)),
        ("POST", BodyFacts::Partial(body)),
        ("GET", BodyFacts::Empty),
    ];
    for (method, body) in variants {
        let request = Request {
            body,
            ..Request::bare(method, &url, &headers)
        };
        evaluate(&request, &policy);
    }
    Facts::of_message(&Request::bare("GET", &url, &headers), body, &policy);
}

/// Decodes a stream of WebSocket frames. The first byte sets the size of the chunks in which the rest is fed in.
pub fn frames(input: &[u8]) {
    let Some((chunk_length, wire)) = input.split_first() else {
        return;
    };
    let mut messages = SocketMessages::default();
    let mut buffer = BytesMut::new();
    let mut passed_on = 0;
    for chunk in wire.chunks(usize::from(*chunk_length) + 1) {
        buffer.extend_from_slice(chunk);
        loop {
            match messages.decode(&mut buffer) {
                Ok(Some(message)) => passed_on += message.wire.len(),
                Ok(None) => break,
                Err(_) => return,
            }
        }
    }
    assert!(passed_on + buffer.len() <= wire.len(), "bytes were passed on twice");
}

/// Compares two captured pages. Each is a DOM snapshot with its style sheets, followed by a layout file.
pub fn pages(input: &[u8]) {
    let [old_dom, old_layout, new_dom, new_layout] = parts(input);
    let [old_dom, new_dom] = [old_dom, new_dom].map(String::from_utf8_lossy);
    let _ = compare::page_changes([&old_dom, &new_dom], [old_layout, new_layout]);
}

/// Unpacks a tar file and reads it as a run. It is compressed here, so that the fuzzer need not learn zstd.
pub fn archives(input: &[u8]) {
    // Most inputs are not valid archives, so an error is expected. Only a panic counts as a bug.
    let _ = read_archive(input);
}

fn read_archive(tar: &[u8]) -> anyhow::Result<()> {
    let folder = tempfile::tempdir()?;
    let file = folder.path().join("run.tar.zst");
    std::fs::write(&file, zstd::bulk::compress(tar, 1)?)?;
    let unpacked = archive::unpack(&file, "the input", folder.path())?;
    let run = Run::open(&unpacked.path)?;
    run.steps()?;
    run.tests()?;
    // These iterators parse lazily, so they have to be drained.
    for _exchange in run.exchanges()? {}
    for _message in run.messages()? {}
    Ok(())
}

/// Evaluates the policy on a request, and builds the advice that the message for a blocked request would include.
fn evaluate(request: &Request<'_>, policy: &Policy) {
    let facts = Facts::of(request, policy);
    policy.decide(&facts, &[]).remedy();
}

/// Splits an input at NUL bytes. The last part takes the rest, and a missing part is empty.
fn parts<const COUNT: usize>(input: &[u8]) -> [&[u8]; COUNT] {
    let mut parts = input.splitn(COUNT, |byte| *byte == 0);
    std::array::from_fn(|_| parts.next().unwrap_or_default())
}
