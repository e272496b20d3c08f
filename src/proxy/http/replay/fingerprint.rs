//! Fingerprints requests so that a replay can match two that differ only in values that a page generates afresh each
//! time, such as timestamps, UUIDs and cache-busters.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::LazyLock;

use mime::Mime;
use regex::bytes::{Match, Regex};
use url::Url;

use crate::model::media_type;
use crate::model::run::{Headers, contains_marker, header};
use crate::model::value::patterns::{EPOCH_TIME, ISO_TIME, RANDOM_FRACTION, UUID};
use crate::model::value::{self, Class, spelling};

/// These query parameters exist to get past caches, whatever their value.
const CACHE_BUSTERS: &[&str] = &[
    "_",
    "_t",
    "_ts",
    "_rsc",
    "cb",
    "bust",
    "cachebust",
    "cachebuster",
    "nocache",
];
/// These query parameters may also carry meaning, so they count as cache-busters only if their value looks generated.
const LIKELY_CACHE_BUSTERS: &[&str] = &[
    "t",
    "ts",
    "timestamp",
    "time",
    "v",
    "r",
    "rand",
    "random",
    "rnd",
    "nonce",
];
/// The shortest value that can look like a generated cache-buster.
const MIN_CACHE_BUSTER_LENGTH: usize = 6;
/// Socket.IO's `t` parameter has at least this many characters, and they may all be letters.
const MIN_SOCKET_IO_STAMP_LENGTH: usize = 7;

/// The response for one URL can vary with these request headers.
const NEGOTIATING_HEADERS: &[&str] = &[
    "accept",
    "hx-request",
    "next-router-prefetch",
    "rsc",
    "turbo-frame",
    "x-inertia",
    "x-requested-with",
];

/// Values of these classes differ in every request, and do not identify anything.
const VOLATILE_CLASSES: [Class; 2] = [Class::Timestamp, Class::RandomFraction];
/// Values of these classes are generated ids.
const ID_CLASSES: [Class; 3] = [Class::Uuid, Class::TimestampedName, Class::RandomToken];

/// Matches the words that might be generated: timestamps, random fractions, UUIDs, and any run of eight or more word
/// characters or hyphens.
static CANDIDATE: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = format!(r"(?-u){ISO_TIME}|{RANDOM_FRACTION}|{EPOCH_TIME}|{UUID}|[\w-]{{8,}}");
    Regex::new(&pattern).expect("the built-in pattern is valid")
});

/// The text of a generated id.
pub(super) type Id = Box<[u8]>;

/// A redacted request, split into what must be equal and what may differ.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct Fingerprint {
    /// A hash of all that must be equal for two requests to match.
    pub(super) shape: u64,
    /// The request's generated ids, in order. Each may identify something on the server, or be invented by the page.
    pub(super) ids: Vec<Id>,
    /// A hash of the request's timestamps and random fractions.
    pub(super) volatile_values: u64,
    /// A hash of the request's [`NEGOTIATING_HEADERS`].
    pub(super) negotiation: u64,
}

impl Fingerprint {
    /// Fingerprints an HTTP request, ignoring the URL's port. `body` is `None` if only a part of it is known.
    pub(super) fn of_request(
        method: &str,
        url: &Url,
        operation: Option<&str>,
        headers: &Headers,
        body: Option<&[u8]>,
    ) -> Self {
        let mut builder = Builder::default();
        (method, url.scheme(), url.host_str(), operation, body.is_some()).hash(&mut builder.shape);
        builder.add_text(url.path().as_bytes());
        builder.add_parameters(url.query().unwrap_or_default().as_bytes());
        let media_type = header(headers, "content-type").and_then(media_type::parse);
        builder.add_body(body.unwrap_or_default(), media_type.as_ref());

        let mut negotiation = DefaultHasher::new();
        for name in NEGOTIATING_HEADERS {
            header(headers, name).hash(&mut negotiation);
        }
        Self {
            negotiation: negotiation.finish(),
            ..builder.finish()
        }
    }

    /// Takes the fingerprint of a WebSocket message.
    pub(super) fn of_message(payload: &[u8]) -> Self {
        let mut builder = Builder::default();
        builder.add_text(payload);
        builder.finish()
    }
}

/// Finds the generated ids in `text`.
pub(super) fn ids_in(text: &[u8]) -> impl Iterator<Item = Match<'_>> {
    CANDIDATE
        .find_iter(text)
        .filter(|found| Role::of(found.as_bytes()) == Role::Id)
}

/// The part of a fingerprint that a word goes into.
#[derive(PartialEq)]
enum Role {
    Shape,
    Id,
    Volatile,
}

impl Role {
    fn of(candidate: &[u8]) -> Self {
        // The pattern for candidates matches only ASCII.
        let word = str::from_utf8(candidate).unwrap_or_default();
        if value::is_any(word, &VOLATILE_CLASSES) {
            Self::Volatile
        } else if contains_marker(candidate) || value::is_any(word, &ID_CLASSES) {
            // A redaction marker stands where a secret was, and a secret is usually generated.
            Self::Id
        } else {
            Self::Shape
        }
    }
}

/// A fingerprint to which the parts of a request are still being added.
#[derive(Default)]
struct Builder {
    shape: DefaultHasher,
    ids: Vec<Id>,
    volatile_values: DefaultHasher,
}

impl Builder {
    fn add_body(&mut self, body: &[u8], media_type: Option<&Mime>) {
        let Some(media_type) = media_type else {
            self.add_text(body);
            return;
        };
        if let Some(boundary) = media_type.get_param(mime::BOUNDARY)
            && !boundary.as_str().is_empty()
        {
            // A browser makes up a new boundary for each request.
            for part in String::from_utf8_lossy(body).split(boundary.as_str()) {
                self.add_text(part.as_bytes());
            }
        } else if media_type.subtype() == mime::WWW_FORM_URLENCODED {
            self.add_parameters(body);
        } else {
            self.add_text(body);
        }
    }

    /// Adds a query or a form. The order of its names does not matter, and its cache-busters are left out.
    fn add_parameters(&mut self, encoded: &[u8]) {
        let mut parameters: Vec<_> = url::form_urlencoded::parse(encoded).collect();
        parameters.retain(|(name, value)| !is_cache_buster(name, value));
        parameters.sort_by(|(name, _), (other_name, _)| name.cmp(other_name));
        for (name, value) in parameters {
            self.add_text(name.as_bytes());
            self.add_text(value.as_bytes());
        }
    }

    /// Moves the ids and volatile values in `text` to their own fields, and hashes the rest into the shape.
    fn add_text(&mut self, text: &[u8]) {
        let mut hashed_until = 0;
        for found in CANDIDATE.find_iter(text) {
            let word = found.as_bytes();
            match Role::of(word) {
                Role::Shape => continue,
                Role::Id => self.ids.push(word.into()),
                Role::Volatile => word.hash(&mut self.volatile_values),
            }
            text[hashed_until..found.start()].hash(&mut self.shape);
            hashed_until = found.end();
        }
        text[hashed_until..].hash(&mut self.shape);
    }

    fn finish(self) -> Fingerprint {
        Fingerprint {
            shape: self.shape.finish(),
            ids: self.ids,
            volatile_values: self.volatile_values.finish(),
            negotiation: 0,
        }
    }
}

fn is_cache_buster(name: &str, value: &str) -> bool {
    let plain_name = name.to_ascii_lowercase().replace(['-', '_'], "");
    let is_known = CACHE_BUSTERS.contains(&name) || CACHE_BUSTERS.contains(&plain_name.as_str());
    let is_likely = LIKELY_CACHE_BUSTERS.contains(&plain_name.as_str()) && looks_generated(value);
    let is_socket_io_stamp = name == "t" && value.len() >= MIN_SOCKET_IO_STAMP_LENGTH;
    // A query such as `?0.12345678` is parsed as a name with no value.
    let is_bare_number = value.is_empty() && spelling::has_digit_run(name, MIN_CACHE_BUSTER_LENGTH);
    is_known || is_likely || is_socket_io_stamp || is_bare_number
}

/// A loose test is enough here, because the parameter's name already suggests a cache-buster.
fn looks_generated(value: &str) -> bool {
    spelling::has_digit_run(value, MIN_CACHE_BUSTER_LENGTH)
        || value.len() >= MIN_CACHE_BUSTER_LENGTH && spelling::letter_digit_switches(value) > 0
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shape(target: &str) -> u64 {
        let url = Url::parse(&format!("http://app.test{target}")).unwrap();
        Fingerprint::of_request("GET", &url, None, &Vec::new(), Some(b"")).shape
    }

    #[test]
    fn made_up_values_do_not_tell_requests_apart() {
        for (recorded, asked) in [
            ("/a?_=1", "/a?_=2"),
            ("/a", "/a?cacheBuster=x"),
            ("/a?t=1783123200000&x=1", "/a?x=1&t=1783123200999"),
            ("/a?0.12345678", "/a?0.87654321"),
            (
                "/a?since=2026-07-04T00%3A00%3A00.000Z",
                "/a?since=2026-07-05T10%3A00%3A00.000Z",
            ),
            (
                "/cart/7c9e6679-7425-40de-944b-e07fc1f90ae7",
                "/cart/16fd2706-8baf-433b-82eb-8c7fada847da",
            ),
            (
                "/a?id=req-7c9e6679-7425-40de-944b-e07fc1f90ae7",
                "/a?id=req-16fd2706-8baf-433b-82eb-8c7fada847da",
            ),
            ("/a?trace=V1StGXR8_Z5jdHi6B-myT", "/a?trace=UakgbJ_m9g-0JDMbcJqLJ"),
            ("/a?who=REDACTED", "/a?who=4f9a1c77e2b04d13"),
        ] {
            assert_eq!(shape(recorded), shape(asked), "{recorded} and {asked}");
        }
    }

    #[test]
    fn meaningful_values_tell_requests_apart() {
        for (recorded, asked) in [
            ("/items?id=1", "/items?id=2"),
            ("/items?v=1", "/items?v=2"),
            ("/orders/40012345", "/orders/40012346"),
            ("/blue-widget-2024-edition", "/red-widget-2025-edition"),
            ("/day?on=2026-07-04", "/day?on=2026-07-05"),
            ("/api/getUserProfileSettings", "/api/getUserProfilePictures"),
            ("/search?q=shoes", "/search"),
        ] {
            assert_ne!(shape(recorded), shape(asked), "{recorded} and {asked}");
        }
    }

    #[test]
    fn a_multipart_boundary_does_not_tell_requests_apart() {
        let url = Url::parse("http://app.test/upload").unwrap();
        let shape = |parameters: &str, boundary: &str| {
            let headers = vec![("content-type".into(), format!("multipart/form-data; {parameters}"))];
            let body = format!("--{boundary}\r\n\r\ntea\r\n--{boundary}--");
            Fingerprint::of_request("POST", &url, None, &headers, Some(body.as_bytes())).shape
        };
        let recorded = shape("boundary=First", "First");
        assert_eq!(shape(r#"boundary="Next"; charset=utf-8"#, "Next"), recorded);
        assert_eq!(shape("boundary==_Last", "=_Last"), recorded);
    }
}
