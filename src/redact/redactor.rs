//! Finds secrets and replaces them. [`Clean`] is made only here, and the run's files accept nothing else.
//!
//! A secret is found by its place (a credential header, a secret-named key, a JWT), and is then
//! known by value wherever else it turns up.

use std::borrow::Cow;
use std::ops::{Deref, Range};
use std::sync::Mutex;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::known::{Known, MARKER};
use super::places::{self, Syntax, is_secret_name};
use crate::layout::Layout;
use crate::locked::Locked;
use crate::run::Headers;

/// A value that has been through the redactor.
pub(crate) struct Clean<T>(T);

impl<T> Deref for Clean<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

#[derive(Default)]
pub(crate) struct Redactor {
    pub(super) known: Mutex<Known>,
}

impl Redactor {
    /// Treats `secret` as one for the whole run, such as an environment variable's value.
    pub(crate) fn learn(&self, secret: &str) {
        self.known.locked().keep(secret);
    }

    /// Learns what a password field now holds, in place of what it held a keystroke ago.
    pub(crate) fn learn_password(&self, password: &str) {
        self.known.locked().keep_password(password);
    }

    pub(crate) fn clean<T: Scrub>(&self, mut value: T) -> Clean<T> {
        value.scrub(self);
        Clean(value)
    }

    /// A URL, label, console line or other short text.
    pub(crate) fn text(&self, text: &str) -> String {
        String::from_utf8_lossy(&self.scrubbed(text.as_bytes(), Some(Syntax::Text), false)).into_owned()
    }

    /// A decoded body or a DOM file. Scripts, CSS and binary assets lose only known secrets.
    pub(crate) fn body<'a>(&self, body: &'a [u8], content_type: Option<&str>) -> Clean<Cow<'a, [u8]>> {
        let media_type = content_type.unwrap_or_default().to_ascii_lowercase();
        let is = |words: &[&str]| words.iter().any(|word| media_type.contains(word));
        let syntax = if is(&["javascript", "ecmascript", "css", "image/", "font", "audio/", "video/", "wasm"]) {
            None
        } else if is(&["html"]) {
            Some(Syntax::Html)
        } else if is(&["text/", "json", "xml", "form", "graphql"]) || str::from_utf8(body).is_ok() {
            Some(Syntax::Text)
        } else {
            None
        };
        Clean(self.scrubbed(body, syntax, !is(&["text/", "json", "script", "form"]) && is_binary(body)))
    }

    /// Its texts are redacted one by one, since a secret made of digits may also be a length.
    pub(super) fn layout(&self, layout: Layout) -> Clean<Vec<u8>> {
        Clean(self.clean(layout).to_json())
    }

    /// A screenshot, whose secret regions the caller has painted out: pixels cannot be searched.
    pub(super) fn masked_picture<'a>(&self, png: &'a [u8]) -> Clean<&'a [u8]> {
        Clean(png)
    }

    /// Redacts headers in place and learns their credentials, so do this before their body.
    /// Doing it twice changes nothing.
    pub(crate) fn headers(&self, headers: &mut Headers) {
        for (name, value) in headers {
            *value = match name.to_ascii_lowercase().as_str() {
                "cookie" => value.split(';').map(|pair| self.cookie(pair)).collect::<Vec<_>>().join(";"),
                "set-cookie" => {
                    let (pair, attributes) = value.split_at(value.find(';').unwrap_or(value.len()));
                    self.cookie(pair) + attributes
                }
                "authorization" | "proxy-authorization" => self.authorization(value),
                "access-control-allow-credentials" => continue,
                name if is_secret_name(name) => self.credential(value),
                _ => self.text(value),
            };
        }
    }

    fn cookie(&self, pair: &str) -> String {
        match pair.split_once('=') {
            Some((name, value)) if is_secret_name(name.trim()) || places::looks_generated(value.as_bytes()) => {
                format!("{name}={}", self.credential(value))
            }
            Some((_, "")) => pair.to_owned(),
            Some((name, _)) => format!("{name}={MARKER}"),
            None => self.credential(pair),
        }
    }

    fn authorization(&self, value: &str) -> String {
        let Some((scheme, credential)) = value.split_once(' ') else { return self.credential(value) };
        if scheme.eq_ignore_ascii_case("basic")
            && let Ok(pair) = BASE64_STANDARD.decode(credential)
            && let Some((_, password)) = String::from_utf8_lossy(&pair).split_once(':')
        {
            self.known.locked().notice(password.as_bytes());
        }
        format!("{scheme} {}", self.credential(credential))
    }

    /// Replaces a value that is secret as a whole.
    fn credential(&self, value: &str) -> String {
        if value.is_empty() {
            return String::new();
        }
        let span = places::secret_part(value.as_bytes(), 0..value.len());
        self.known.locked().notice(&value.as_bytes()[span.clone()]);
        String::from_utf8_lossy(&replaced(value.as_bytes(), vec![span], false)).into_owned()
    }

    fn scrubbed<'a>(&self, bytes: &'a [u8], syntax: Option<Syntax>, keeps_length: bool) -> Cow<'a, [u8]> {
        let mut spans = syntax.map(|syntax| places::find(bytes, syntax)).unwrap_or_default();
        let mut known = self.known.locked();
        for span in &spans {
            known.notice(&bytes[span.clone()]);
        }
        let searcher = known.searcher();
        drop(known);
        spans.extend(searcher.find(bytes));
        replaced(bytes, spans, keeps_length)
    }
}

/// Binary formats state lengths and offsets, so what is replaced in them must keep its length.
pub(crate) fn is_binary(content: &[u8]) -> bool {
    !str::from_utf8(content).is_ok_and(|text| text.bytes().all(|byte| byte >= b' ' || byte.is_ascii_whitespace()))
}

pub(super) fn replaced(bytes: &[u8], mut spans: Vec<Range<usize>>, keeps_length: bool) -> Cow<'_, [u8]> {
    if spans.is_empty() {
        return Cow::Borrowed(bytes);
    }
    spans.sort_by_key(|span| span.start);
    spans.dedup_by(|span, earlier| {
        let overlaps = span.start < earlier.end;
        if overlaps {
            earlier.end = earlier.end.max(span.end);
        }
        overlaps
    });
    let mut result = Vec::with_capacity(bytes.len());
    let mut done = 0;
    for span in spans {
        result.extend_from_slice(&bytes[done..span.start]);
        let is_json_number = bytes[..span.start].trim_ascii_end().ends_with(b"\":")
            && bytes[span.clone()].iter().all(u8::is_ascii_digit);
        let (padding, marker) = if is_json_number { (b' ', "0") } else { (b'_', MARKER) };
        let length = if keeps_length { span.len() } else { marker.len() };
        result.resize(result.len() + length.saturating_sub(marker.len()), padding);
        result.extend(marker.bytes().take(length));
        done = span.end;
    }
    result.extend_from_slice(&bytes[done..]);
    Cow::Owned(result)
}

pub(crate) trait Scrub {
    fn scrub(&mut self, redactor: &Redactor);
}
