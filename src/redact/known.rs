//! The secrets known by value, in each spelling that a page may give them.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use aho_corasick::{AhoCorasick, MatchKind};
use base64::Engine;
use base64::prelude::{BASE64_STANDARD_NO_PAD, BASE64_URL_SAFE_NO_PAD};
use memchr::memmem::Finder;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode, utf8_percent_encode};

/// Shorter values would match ordinary text.
const MIN_PASSWORD_CHARS: usize = 8;
const MIN_NAMED_BYTES: usize = 4;
const MAX_SECRET_BYTES: usize = 4096;
/// Tokens rotate without end, so only the newest are remembered.
const MAX_NOTICED: usize = 512;
/// Rebuilding the automaton is slow, so this many new spellings are searched one by one first.
const MAX_LOOSE: usize = 64;

/// What `encodeURIComponent` escapes.
const COMPONENT: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'_')
    .remove(b'.')
    .remove(b'!')
    .remove(b'~')
    .remove(b'*')
    .remove(b'\'')
    .remove(b'(')
    .remove(b')');
/// What a browser escapes in a query that it is given raw.
const QUERY: &AsciiSet = &percent_encoding::CONTROLS.add(b' ').add(b'"').add(b'#').add(b'<').add(b'>').add(b'\'');

#[derive(Default)]
pub(super) struct Known {
    kept: Vec<String>,
    passwords: Vec<String>,
    noticed: VecDeque<String>,
    searcher: Arc<Searcher>,
}

#[derive(Clone, Default)]
pub(super) struct Searcher {
    automaton: Option<AhoCorasick>,
    loose: Vec<Finder<'static>>,
}

impl Known {
    pub(super) fn keep(&mut self, secret: &str) {
        if secret.len() >= MIN_NAMED_BYTES && !self.kept.iter().any(|kept| kept == secret) {
            self.kept.push(secret.to_owned());
            self.add(secret);
        }
    }

    pub(super) fn keep_password(&mut self, password: &str) {
        let is_new = !self.passwords.iter().any(|known| known == password);
        if !is_new || password.chars().count() < MIN_PASSWORD_CHARS || password.len() > MAX_SECRET_BYTES {
            return;
        }
        // Half of "password123" is no secret, and redacting it would mangle every sign-in page.
        let mut before_last_key = password.chars();
        before_last_key.next_back();
        let superseded = self.passwords.pop_if(|last| last == before_last_key.as_str());
        self.passwords.push(password.to_owned());
        match superseded {
            Some(_) => self.rebuild(),
            None => self.add(password),
        }
    }

    /// Learns a value found in a secret's place, unless it could be an ordinary word.
    pub(super) fn notice(&mut self, value: &[u8]) {
        let Ok(value) = percent_decode(value).decode_utf8() else { return };
        let is_distinctive = (MIN_PASSWORD_CHARS..=MAX_SECRET_BYTES).contains(&value.len())
            && !value.contains(char::is_whitespace)
            && !value.contains(MARKER)
            && (value.contains(|c: char| c.is_ascii_digit()) && value.contains(|c: char| c.is_alphabetic())
                || value.len() >= 20);
        if is_distinctive && !self.noticed.iter().any(|known| *known == value) {
            if self.noticed.len() == MAX_NOTICED {
                self.noticed.pop_front();
            }
            self.noticed.push_back(value.to_string());
            self.add(&value);
        }
    }

    pub(super) fn searcher(&self) -> Arc<Searcher> {
        self.searcher.clone()
    }

    fn add(&mut self, secret: &str) {
        match self.searcher.loose.len() < MAX_LOOSE {
            true => Arc::make_mut(&mut self.searcher).loose.extend(finders(&spellings(secret))),
            false => self.rebuild(),
        }
    }

    fn rebuild(&mut self) {
        let secrets = self.kept.iter().chain(&self.passwords).chain(&self.noticed);
        let all: Vec<String> = secrets.flat_map(|secret| spellings(secret)).collect();
        self.searcher = Arc::new(match AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(&all) {
            Ok(automaton) => Searcher { automaton: Some(automaton), loose: Vec::new() },
            Err(_) => Searcher { automaton: None, loose: finders(&all) },
        });
    }
}

impl Searcher {
    pub(super) fn find(&self, bytes: &[u8]) -> Vec<Range<usize>> {
        let found = self.automaton.iter().flat_map(|automaton| automaton.find_iter(bytes));
        let mut spans: Vec<_> = found.map(|found| found.range()).collect();
        for finder in self.loose.iter().filter(|finder| finder.needle().len() <= bytes.len()) {
            spans.extend(finder.find_iter(bytes).map(|start| start..start + finder.needle().len()));
        }
        spans
    }
}

fn finders(spellings: &[String]) -> Vec<Finder<'static>> {
    spellings.iter().map(|spelling| Finder::new(spelling).into_owned()).collect()
}

fn spellings(secret: &str) -> Vec<String> {
    let json_escaped = |text: &str| {
        let quoted = serde_json::Value::from(text).to_string();
        quoted[1..quoted.len() - 1].to_owned()
    };
    let html = secret.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    let mut all = vec![
        secret.to_owned(),
        utf8_percent_encode(secret, COMPONENT).to_string(),
        utf8_percent_encode(secret, QUERY).to_string(),
        url::form_urlencoded::byte_serialize(secret.as_bytes()).collect(),
        json_escaped(secret),
        json_escaped(&json_escaped(secret)),
        html.replace('"', "&quot;"),
        html.replace('"', "&quot;").replace('\'', "&#39;"),
        html,
        BASE64_STANDARD_NO_PAD.encode(secret),
        BASE64_URL_SAFE_NO_PAD.encode(secret),
    ];
    all.sort();
    all.dedup();
    all
}

/// What stands in a secret's place. It is valid in a URL, a header, JSON and base64.
pub(crate) const MARKER: &str = "REDACTED";
