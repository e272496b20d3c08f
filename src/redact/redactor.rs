//! Finds secrets and replaces them. [`Clean`] is made only here, and the run's files accept nothing else.

use std::borrow::Cow;
use std::ops::Deref;
use std::sync::LazyLock;

use regex::Regex;

use super::edits::{Edit, applied, merged};
use super::known::Known;
use super::names::{Names, Secrecy};
use super::scan::Scan;
use super::values::Flow;
use super::{command, headers, shapes};
use crate::layout::Layout;
use crate::run::{Headers, MARKER};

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
    names: Names,
    known: Known,
}

impl Redactor {
    /// Its markers' numbers come after `first_number`, which keeps them apart from those of a run that is replayed.
    pub(crate) fn new(names: Names, first_number: u64) -> Self {
        Self { names, known: Known::numbered_from(first_number) }
    }

    /// Treats `secret` as one for the whole run, such as an environment variable's value.
    pub(crate) fn learn(&self, secret: &str) {
        self.known.keep(secret);
    }

    pub(crate) fn learn_password(&self, password: &str) {
        self.known.keep_password(password);
    }

    /// Learns what a secret field now holds, and the names under which its page may send that.
    pub(crate) fn learn_typed(&self, value: &str, names: &[String]) {
        self.known.keep_typed(value);
        names.iter().for_each(|name| self.names.learn(name));
    }

    /// For a field's name, id, `autocomplete` or label, or a key in storage.
    pub(crate) fn is_secret_name(&self, name: &str) -> bool {
        let without_hint = name.split('(').next().unwrap_or(name);
        self.names.judge(without_hint, false) >= Some(Secrecy::Token)
    }

    /// Whether one of the secrets is an ordinary word, which is left alone outside its own places.
    pub(super) fn has_ordinary_word(&self) -> bool {
        self.known.has_ordinary_word()
    }

    pub(crate) fn clean<T: Scrub>(&self, mut value: T) -> Clean<T> {
        value.scrub(self);
        Clean(value)
    }

    /// A URL, label, console line or other short text.
    pub(crate) fn text(&self, text: &str) -> String {
        String::from_utf8_lossy(&applied(text.as_bytes(), self.secrets(text, "", Flow::Received))).into_owned()
    }

    /// A rule with a wildcard for each part that holds a secret, so that it still matches.
    pub(crate) fn rule(&self, rule: &str) -> String {
        static PART: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(&format!(r"[^/()#=&?'\s]*{MARKER}[^/()#&?'\s]*")).expect("the pattern is valid")
        });
        PART.replace_all(&self.text(rule), "*").into_owned()
    }

    pub(crate) fn command(&self, words: &[String]) -> Vec<String> {
        command::redacted(self.scan(Flow::Sent), words)
    }

    /// A decoded body or a DOM file. Scripts, CSS and binary assets lose only what is certain to be a secret.
    pub(crate) fn body<'a>(&self, body: &'a [u8], content_type: Option<&str>, flow: Flow) -> Clean<Cow<'a, [u8]>> {
        let media_type = content_type.unwrap_or_default().to_ascii_lowercase();
        let is = |words: &[&str]| words.iter().any(|word| media_type.contains(word));
        let is_text = is(&["text/", "json", "script", "form", "multipart"]);
        let is_asset = is(&["javascript", "ecmascript", "css", "image/", "font", "audio/", "video/", "wasm"])
            && !is(&["multipart"]);
        let edits = match str::from_utf8(body) {
            Ok(text) if !is_asset => self.secrets(text, &media_type, flow),
            Err(_) if !is_asset && (is_text || is(&["xml", "yaml", "graphql"]) || body.starts_with(b"--")) => {
                self.secrets(&with_same_offsets(body), &media_type, flow)
            }
            text => {
                let issued = text.map(|text| self.scan(flow).replacing(text, shapes::in_code(body)));
                issued.into_iter().flatten().chain(self.known.find(body)).collect()
            }
        };
        let keeps_length = !edits.is_empty() && !is_text && is_binary(body);
        Clean(applied(
            body,
            if keeps_length { merged(edits).into_iter().map(Edit::keeping_length).collect() } else { edits },
        ))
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
            let edits = headers::secrets(self.scan(Flow::Received), name, value);
            if !edits.is_empty() {
                *value = String::from_utf8_lossy(&applied(value.as_bytes(), edits)).into_owned();
            }
        }
    }

    fn secrets(&self, text: &str, media_type: &str, flow: Flow) -> Vec<Edit> {
        let known_before = self.known.count();
        let edits = self.scan(flow).document(text, media_type);
        // What it has just taught us may also stand earlier in it, behind an escape.
        if self.known.count() == known_before { edits } else { self.scan(flow).document(text, media_type) }
    }

    fn scan(&self, flow: Flow) -> Scan<'_> {
        Scan::new(&self.names, &self.known, flow)
    }
}

/// As text, with a NUL for each byte that is not UTF-8.
fn with_same_offsets(bytes: &[u8]) -> String {
    bytes.utf8_chunks().flat_map(|chunk| [chunk.valid(), &"\0\0\0"[..chunk.invalid().len()]]).collect()
}

pub(crate) fn is_binary(content: &[u8]) -> bool {
    !str::from_utf8(content).is_ok_and(|text| text.bytes().all(|byte| byte >= b' ' || byte.is_ascii_whitespace()))
}

pub(crate) trait Scrub {
    fn scrub(&mut self, redactor: &Redactor);
}
