//! Finds method overrides, such as `_method=DELETE`, and Next.js server action ids in a query or a body. Parsing is as
//! lenient as that of web frameworks.

use std::borrow::Cow;
use std::collections::HashSet;
use std::fmt;

use hyper::HeaderMap;
use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::multipart;
use super::request::BodyFacts;

/// The parameters that override the method. They are in lower case, with `_` for punctuation, as PHP normalises them.
const METHOD_PARAMETERS: [&str; 7] = [
    "_method",
    "__method",
    "_httpmethod",
    "_method_override",
    "x_http_method_override",
    "x_http_method",
    "x_method_override",
];

/// The prefix of the form field that names a Next.js server action when the form is submitted without JavaScript.
const ACTION_FIELD: &str = "$ACTION_ID_";

/// Only this much of a multipart field's value is read, which is more than any method's name needs.
const MAX_PART_VALUE_BYTES: usize = 32;

/// The kinds of body in which frameworks look for parameters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Encoding {
    Form,
    Multipart,
    Json,
}

/// The parameters of a request that change what it does.
#[derive(Default)]
pub(super) struct Found {
    /// The method overrides, in upper case.
    pub(super) methods: Vec<String>,
    /// The ids of Next.js server actions.
    pub(super) actions: Vec<String>,
}

/// A JSON object's members in order, repeated keys included.
pub(super) struct Members<'a>(pub(super) Vec<(String, &'a RawValue)>);

impl Encoding {
    /// Reads the encoding from `Content-Type`. If that names several, the one named first counts.
    ///
    /// The header is searched and not parsed, since servers accept values that a strict parser refuses.
    pub(super) fn of(headers: &HeaderMap) -> Option<Self> {
        // Rack treats a body with no `Content-Type` as a form.
        let Some(value) = headers.get("content-type") else {
            return Some(Self::Form);
        };
        let media_type = String::from_utf8_lossy(value.as_bytes()).to_ascii_lowercase();
        let kinds = [
            ("x-www-form-urlencoded", Self::Form),
            ("multipart/", Self::Multipart),
            ("json", Self::Json),
        ];
        let found = kinds
            .into_iter()
            .filter_map(|(word, kind)| Some((media_type.find(word)?, kind)));
        found.min_by_key(|(position, _)| *position).map(|(_, kind)| kind)
    }

    /// Whether the unread rest of a long body is assumed to hide a method override, given its `start`. File uploads are
    /// exempt, or a single rule against DELETE would block every large upload.
    pub(super) fn hides_fields(self, start: &[u8]) -> bool {
        // A real form begins with `name=`. Anything else is a raw file that was sent with a form's content type.
        let is_in_name = |byte: &u8| byte.is_ascii_alphanumeric() || b"_-.[]%+&".contains(byte);
        let after_name = start.iter().find(|byte| !is_in_name(byte));
        match self {
            Self::Form => start.is_empty() || after_name == Some(&b'='),
            Self::Json => true,
            Self::Multipart => false,
        }
    }
}

/// Searches the query, and the body too if it has an `encoding`.
pub(super) fn search(query: &str, encoding: Option<Encoding>, body: BodyFacts<'_>) -> Found {
    let mut found = Found::default();
    let mut note = |name: &str, value: &str| {
        if encoding.is_some()
            && let Some(id) = name.strip_prefix(ACTION_FIELD)
        {
            found.actions.push(id.into());
        } else if is_method_parameter(name) && !value.trim().is_empty() {
            found.methods.push(value.trim().to_uppercase());
        }
    };
    for (name, value) in pairs(query.as_bytes()) {
        note(&name, &value);
    }
    match encoding {
        Some(Encoding::Form) => {
            for (name, value) in pairs(body.bytes()) {
                note(&name, &value);
            }
        }
        Some(Encoding::Multipart) => {
            for field in multipart::possible_fields(body.bytes()) {
                let name = field.name().unwrap_or_default();
                // Lenient servers end a name at a single quote or a semicolon.
                let name = name.split(['\'', ';']).next().unwrap_or_default();
                let value = field.content_bytes();
                let value_start = &value[..value.len().min(MAX_PART_VALUE_BYTES)];
                note(name, &String::from_utf8_lossy(value_start));
            }
        }
        Some(Encoding::Json) => {
            if let Some(Members(members)) = Members::parse(body.bytes()) {
                for (name, value) in members {
                    note(&name, &serde_json::from_str::<String>(value.get()).unwrap_or_default());
                }
            }
        }
        None => {}
    }
    found
}

/// Lists a form's names and values. It splits at `;` as well as `&`, as older frameworks do.
fn pairs(form: &[u8]) -> impl Iterator<Item = (Cow<'_, str>, Cow<'_, str>)> {
    form.split(|byte| *byte == b';').flat_map(url::form_urlencoded::parse)
}

/// Reads the name as PHP and Rack do, so that `_method[]`, `[_method]` and `.method` all count.
fn is_method_parameter(name: &str) -> bool {
    let name = name
        .trim()
        .split(['[', '\0'])
        .find(|piece| !piece.is_empty())
        .unwrap_or_default()
        .trim_end_matches(']');
    METHOD_PARAMETERS.contains(&name.to_ascii_lowercase().replace(['.', '-', '$', ' '], "_").as_str())
}

impl<'a> Members<'a> {
    /// Returns `None` unless `json` is an object. A byte order mark is skipped.
    pub(super) fn parse(json: &'a [u8]) -> Option<Self> {
        serde_json::from_slice(json.strip_prefix("\u{feff}".as_bytes()).unwrap_or(json)).ok()
    }

    /// Like [`Self::parse`], but refuses an object that repeats a key in any letter case, since parsers disagree on
    /// which value counts.
    pub(super) fn parse_unambiguous(json: &'a [u8]) -> Option<Self> {
        let members = Self::parse(json)?;
        let keys: HashSet<_> = members.0.iter().map(|(key, _)| key.to_lowercase()).collect();
        (keys.len() == members.0.len()).then_some(members)
    }

    /// Returns the JSON text of the member `key`.
    pub(super) fn raw(&self, key: &str) -> Option<&'a str> {
        self.0
            .iter()
            .find(|(name, _)| name == key)
            .map(|(_, value)| value.get())
    }

    /// Returns the member `key` if it is a string.
    pub(super) fn text(&self, key: &str) -> Option<String> {
        serde_json::from_str(self.raw(key)?).ok()
    }
}

impl<'de> Deserialize<'de> for Members<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Members(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Members<'de> {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(member) = map.next_entry()? {
            self.0.push(member);
        }
        Ok(self)
    }
}
