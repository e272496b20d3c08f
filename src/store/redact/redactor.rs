//! Finds secrets and replaces them. [`Clean`] is made only here, and the run's files accept nothing else.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::Deref;
use std::sync::LazyLock;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use regex::Regex;
use serde::Deserialize;

use super::bands::banded;
use super::edits::{Edit, applied, line_by_line, merged};
use super::fields::{FieldFacts, FieldSecrecy};
use super::flow::Flow;
use super::known::{Known, Typed};
use super::media_type::MediaType;
use super::names::Names;
use super::paint::paint;
use super::scan::Scan;
use super::{command, environment, fields, headers, shapes, source, split, spots};
use crate::model::layout::{Layout, Part, Spot};
use crate::model::run::{
    Headers, MARKER, Manifest, Printed, Rect, SocketMessage, contains_marker, without_marker_numbers,
};

/// A value that has been through the redactor.
pub(crate) struct Clean<T>(T);

impl<T> Deref for Clean<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl Clean<Printed> {
    /// Notes that the output before this line was dropped.
    pub(super) fn mark_cut(&mut self) {
        self.0.follows_cut = true;
    }
}

/// Redacts everything that one run stores. It learns (remembers) the secrets that it finds, so that it can remove them
/// from other text too.
#[derive(Default)]
pub(crate) struct Redactor {
    names: Names,
    pub(super) known: Known,
}

impl Redactor {
    /// Markers such as `REDACTED_3` are numbered from `first_number + 1`, so that they can be kept distinct from those
    /// in a run that is being replayed.
    pub(crate) fn new(names: Names, first_number: u64) -> Self {
        Self {
            names,
            known: Known::numbered_from(first_number),
        }
    }

    /// Makes a redactor for a second pass over a stored run, with the settings that the run was recorded with.
    pub(crate) fn for_run(manifest: &Manifest) -> Self {
        /// High enough that the new markers do not collide with those already in the run.
        const FIRST_NUMBER: u64 = 1_000_000;
        let list = |setting: &str| Vec::<String>::deserialize(&manifest.settings[setting]).unwrap_or_default();
        let redactor = Self::new(Names::new(&list("redact_names"), &list("redact_except")), FIRST_NUMBER);
        redactor.learn_environment(&list("redact_env"));
        redactor
    }

    /// Learns the values of this process's environment variables whose names suggest a secret or are in `named`.
    pub(crate) fn learn_environment(&self, named: &[String]) {
        let mut variables = Vec::new();
        for (name, value) in std::env::vars_os() {
            let (Ok(name), Ok(value)) = (name.into_string(), value.into_string()) else {
                continue;
            };
            if named.contains(&name) {
                self.learn(&value);
            }
            variables.push((name, value));
        }
        environment::learn(&variables, &self.names, &self.known);
    }

    /// Learns a secret, so that it is redacted for the rest of the run.
    pub(crate) fn learn(&self, secret: &str) {
        self.known.learn_named(secret);
    }

    /// Learns a password, unless it is so short or so plain that it would be found in ordinary text.
    pub(crate) fn learn_password(&self, password: &str) {
        self.known.learn_password(password);
    }

    /// Learns a value only if it is unlikely to appear in ordinary text by chance.
    pub(crate) fn learn_if_distinctive(&self, value: &str) {
        self.known.learn_if_distinctive(value);
    }

    /// Learns the current value of a secret field, and the `names` under which the page may submit it.
    pub(crate) fn learn_typed(&self, value: &str, typed: Typed, names: &[String]) {
        self.known.learn_typed(value, typed);
        for name in names {
            self.names.learn(name);
        }
    }

    /// Marks the last typed value as complete, so that it stays a secret even if a later value extends it.
    pub(crate) fn end_typing(&self) {
        self.known.end_typing();
    }

    /// Whether a name, such as a key in web storage or a word in a dialog's prompt, suggests a secret.
    pub(crate) fn is_secret_name(&self, name: &str) -> bool {
        self.names.is_secret(name)
    }

    pub(crate) fn judge_field(&self, field: &FieldFacts) -> FieldSecrecy {
        fields::judge(field, &self.names)
    }

    /// Whether a password is an ordinary word, and so is redacted only where it is typed or sent as a password.
    pub(super) fn has_ordinary_word(&self) -> bool {
        self.known.has_ordinary_word()
    }

    pub(crate) fn clean<T: Scrub>(&self, mut value: T) -> Clean<T> {
        value.scrub(self);
        Clean(value)
    }

    /// Redacts a URL, a label, a console line or another short text.
    pub(crate) fn text(&self, text: &str) -> String {
        String::from_utf8_lossy(&applied(text.as_bytes(), self.secrets(text, "", Flow::Received))).into_owned()
    }

    /// Redacts a suggested policy rule. Each segment that contains a secret becomes `*`, so that the rule still
    /// matches.
    pub(crate) fn rule(&self, rule: &str) -> String {
        // Matches a marker with the rest of its path segment or parameter value.
        static PART: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(&format!(r"[^/()#=&?'\s]*{MARKER}[^/()#&?'\s]*")).expect("the pattern is valid")
        });
        PART.replace_all(&self.text(rule), "*").into_owned()
    }

    /// Redacts what a file of the project shows to be secret by itself, and keeps its lines. The result is the same in
    /// every run, since the secrets that this one has learnt are left to [`Self::patch`].
    pub(crate) fn source(&self, text: &str, is_program: bool) -> String {
        source::redacted(text, is_program, &self.names)
    }

    /// Removes the secrets that have been learnt from a patch, and keeps its lines.
    pub(super) fn patch(&self, patch: &str) -> String {
        let edits = line_by_line(patch, self.known.find_in_asset(patch.as_bytes()));
        String::from_utf8_lossy(&without_marker_numbers(&applied(patch.as_bytes(), edits))).into_owned()
    }

    pub(crate) fn command(&self, words: &[String]) -> Vec<String> {
        command::redacted(self.scan(Flow::Sent), words)
    }

    /// Redacts a decoded body. In scripts, CSS and binary assets, only values that are certainly secrets are replaced.
    pub(crate) fn body<'a>(&self, body: &'a [u8], content_type: Option<&str>, flow: Flow) -> Clean<Cow<'a, [u8]>> {
        let media_type = MediaType::new(content_type);
        let mut edits = self.secrets_in_body(body, &media_type, flow);
        if !edits.is_empty() && !media_type.is_text() && is_binary(body) {
            edits = merged(edits).into_iter().map(Edit::keeping_length).collect();
        }
        Clean(applied(body, edits))
    }

    /// Redacts the messages of a socket or an event stream, and encodes them as the lines that a run stores.
    pub(super) fn socket_messages(&self, messages: impl Iterator<Item = SocketMessage>) -> Clean<Vec<u8>> {
        let mut lines = Vec::new();
        for mut message in messages {
            let flow = if message.from_client {
                Flow::Sent
            } else {
                Flow::Received
            };
            if let Some(text) = &mut message.text {
                *text = String::from_utf8_lossy(&self.body(text.as_bytes(), Some("text/plain"), flow)).into_owned();
            }
            if let Some(encoded) = &mut message.base64 {
                let payload = BASE64_STANDARD.decode(&encoded).unwrap_or_default();
                *encoded = BASE64_STANDARD.encode(&**self.body(&payload, None, flow));
            }
            lines.extend(serde_json::to_vec(&message).unwrap_or_default());
            lines.push(b'\n');
        }
        Clean(lines)
    }

    /// Redacts a DOM file (a snapshot of a page's HTML). Also returns the nodes that display its secrets.
    ///
    /// The file keeps all its lines, which a layout refers to by number. Its markers have no numbers, so that two
    /// pages which differ only in a secret give equal files.
    pub(crate) fn page(&self, html: &str) -> (Clean<String>, Vec<Spot>) {
        let mut edits = self.secrets(html, "text/html", Flow::Received);
        edits.extend(split::secrets(html, &self.known));
        let edits = line_by_line(html, edits);
        let redacted = applied(html.as_bytes(), edits);
        let redacted = String::from_utf8_lossy(&without_marker_numbers(&redacted)).into_owned();
        let spots = spots::between(html, &redacted);
        (Clean(redacted), spots)
    }

    /// Redacts a layout's texts one by one, and not its JSON, since a secret made of digits may also be a length.
    pub(super) fn layout(&self, layout: Layout) -> Clean<Vec<u8>> {
        Clean(self.clean(layout).to_json())
    }

    /// Returns the areas of the viewport that display secrets: the `spots`, and pseudo-elements whose text contains
    /// one.
    pub(crate) fn secret_areas(&self, layout: &Layout, spots: &[Spot]) -> Vec<Rect> {
        let mut spots = spots.to_vec();
        let mut has_secret_by_content = HashMap::new();
        for pseudo in layout
            .boxes
            .iter()
            .filter(|layout_box| matches!(layout_box.part, Part::Pseudo(_)))
        {
            let judged = has_secret_by_content.entry(&pseudo.content);
            let has_secret = *judged.or_insert_with(|| contains_marker(self.text(&pseudo.content).as_bytes()));
            if has_secret {
                spots.push(Spot::Generated { node: pseudo.node });
            }
        }
        layout.areas_of(&spots)
    }

    /// Paints `areas` out of a screenshot and re-encodes it for storage. `css_width` is its width in CSS pixels.
    pub(super) fn picture<'a>(png: &'a [u8], areas: &[Rect], css_width: f64) -> anyhow::Result<Clean<Cow<'a, [u8]>>> {
        let painted = if areas.is_empty() {
            Cow::Borrowed(png)
        } else {
            paint(png, areas, Some(css_width))?.into()
        };
        Ok(Clean(banded(&painted).map_or(painted, Cow::Owned)))
    }

    /// Redacts headers in place and learns their credentials. Call it before redacting the body, which may repeat them.
    /// It is idempotent.
    pub(crate) fn headers(&self, headers: &mut Headers) {
        for (name, value) in headers {
            let edits = headers::secrets(self.scan(Flow::Received), name, value);
            if !edits.is_empty() {
                *value = String::from_utf8_lossy(&applied(value.as_bytes(), edits)).into_owned();
            }
        }
    }

    fn secrets_in_body(&self, body: &[u8], media_type: &MediaType, flow: Flow) -> Vec<Edit> {
        let text = str::from_utf8(body);
        if !media_type.is_asset() {
            if let Ok(text) = text {
                return self.secrets(text, media_type.as_str(), flow);
            }
            // A form with an uploaded file, or a page in a legacy encoding, is text apart from some bytes.
            if media_type.is_document() || body.starts_with(b"--") {
                return self.secrets(&with_same_offsets(body), media_type.as_str(), flow);
            }
        }
        let mut edits = match text {
            Ok(code) => self.scan(flow).replacing(code, shapes::in_code(body)),
            Err(_) => Vec::new(),
        };
        edits.extend(self.known.find_in_asset(body));
        edits
    }

    fn secrets(&self, text: &str, media_type: &str, flow: Flow) -> Vec<Edit> {
        let known_before = self.known.count();
        let edits = self.scan(flow).document(text, media_type);
        // If the scan learnt a secret, scan again: the same value may appear in escaped form earlier in the text.
        if self.known.count() == known_before {
            edits
        } else {
            self.scan(flow).document(text, media_type)
        }
    }

    fn scan(&self, flow: Flow) -> Scan<'_> {
        Scan::new(&self.names, &self.known, flow)
    }
}

/// Returns the bytes as text, with a NUL for each byte that is not UTF-8, so that every offset stays the same.
fn with_same_offsets(bytes: &[u8]) -> String {
    bytes
        .utf8_chunks()
        .flat_map(|chunk| [chunk.valid(), &"\0\0\0"[..chunk.invalid().len()]])
        .collect()
}

/// Whether the content is not UTF-8, or has control characters other than white space.
pub(crate) fn is_binary(content: &[u8]) -> bool {
    !str::from_utf8(content).is_ok_and(|text| text.bytes().all(|byte| byte >= b' ' || byte.is_ascii_whitespace()))
}

/// A stored type that knows which of its fields need to be redacted.
pub(crate) trait Scrub {
    fn scrub(&mut self, redactor: &Redactor);
}
