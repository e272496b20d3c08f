//! When two requests are the same but for what a page makes up anew each time.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::LazyLock;

use regex::bytes::{Match, Regex};
use url::Url;

use crate::run::{Headers, header, holds_marker};

/// Query parameters that exist to get past caches, whatever their value.
const CACHE_BUSTERS: &[&str] = &["_", "_t", "_ts", "_rsc", "cb", "bust", "cachebust", "cachebuster", "nocache"];
/// These may also carry meaning, so their value must look made up.
const LIKELY_BUSTERS: &[&str] = &["t", "ts", "timestamp", "time", "v", "r", "rand", "random", "rnd", "nonce"];
/// One address can give different answers by these.
const NEGOTIATING_HEADERS: &[&str] =
    &["accept", "hx-request", "next-router-prefetch", "rsc", "turbo-frame", "x-inertia", "x-requested-with"];

static CANDIDATE: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = concat!(
        r"(?-u)\d{4}-\d\d-\d\dT\d\d:\d\d[\d:.]*Z?|\b0\.\d{6,}\b|\b[12]\d{9}(?:\d{3}){0,2}(?:\.\d+)?\b",
        r"|[[:xdigit:]]{8}(?:-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}|[\w-]{8,}"
    );
    Regex::new(pattern).expect("the built-in pattern is valid")
});

pub(super) type Id = Box<[u8]>;

/// A redacted request, split into what must be equal and what may differ.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct Fingerprint {
    pub(super) shape: u64,
    /// The generated ids in it. They may name a thing, or be made up.
    pub(super) ids: Vec<Id>,
    /// The times and random fractions in it.
    pub(super) moments: u64,
    pub(super) negotiation: u64,
}

#[derive(Default)]
struct Hashers {
    shape: DefaultHasher,
    ids: Vec<Id>,
    moments: DefaultHasher,
}

impl Fingerprint {
    /// The port is left out. `body` is `None` if it is not known whole.
    pub(super) fn of_request(
        method: &str,
        url: &Url,
        operation: Option<&str>,
        headers: &Headers,
        body: Option<&[u8]>,
    ) -> Self {
        let mut hashers = Hashers::default();
        (method, url.scheme(), url.host_str(), operation, body.is_some()).hash(&mut hashers.shape);
        hashers.add(url.path().as_bytes());
        hashers.add_parameters(url.query().unwrap_or_default().as_bytes());
        let (media_type, body) = (header(headers, "content-type").unwrap_or_default(), body.unwrap_or_default());
        match media_type.split_once("boundary=").map(|(_, boundary)| boundary.trim_matches('"')) {
            Some(boundary) if !boundary.is_empty() => {
                String::from_utf8_lossy(body).split(boundary).for_each(|part| hashers.add(part.as_bytes()));
            }
            _ if media_type.contains("x-www-form-urlencoded") => hashers.add_parameters(body),
            _ => hashers.add(body),
        }
        let mut negotiation = DefaultHasher::new();
        NEGOTIATING_HEADERS.iter().for_each(|name| header(headers, name).hash(&mut negotiation));
        Self { negotiation: negotiation.finish(), ..hashers.finish() }
    }

    pub(super) fn of_message(payload: &[u8]) -> Self {
        let mut hashers = Hashers::default();
        hashers.add(payload);
        hashers.finish()
    }
}

impl Hashers {
    fn add_parameters(&mut self, encoded: &[u8]) {
        let mut parameters: Vec<_> = url::form_urlencoded::parse(encoded).collect();
        parameters.retain(|(name, value)| !is_cache_buster(name, value));
        parameters.sort_by(|(a, _), (b, _)| a.cmp(b));
        for (name, value) in parameters {
            self.add(name.as_bytes());
            self.add(value.as_bytes());
        }
    }

    fn add(&mut self, text: &[u8]) {
        let mut done = 0;
        for found in CANDIDATE.find_iter(text) {
            match found.as_bytes() {
                word if is_moment(word) => word.hash(&mut self.moments),
                word if is_generated(word) => self.ids.push(word.into()),
                _ => continue,
            }
            text[done..found.start()].hash(&mut self.shape);
            done = found.end();
        }
        text[done..].hash(&mut self.shape);
    }

    fn finish(self) -> Fingerprint {
        Fingerprint { shape: self.shape.finish(), ids: self.ids, moments: self.moments.finish(), negotiation: 0 }
    }
}

pub(super) fn ids_in(text: &[u8]) -> impl Iterator<Item = Match<'_>> {
    CANDIDATE.find_iter(text).filter(|found| !is_moment(found.as_bytes()) && is_generated(found.as_bytes()))
}

/// Of the candidates, only times and fractions hold a colon or a point.
fn is_moment(word: &[u8]) -> bool {
    let is_epoch = matches!((word.len(), word.first()), (10 | 13 | 16, Some(b'1' | b'2')));
    word.contains(&b':') || word.contains(&b'.') || is_epoch && word.iter().all(u8::is_ascii_digit)
}

fn is_cache_buster(name: &str, value: &str) -> bool {
    let has_long_number = |text: &str| text.split(|c: char| !c.is_ascii_digit()).any(|digits| digits.len() >= 6);
    let is_made_up = |text: &str| has_long_number(text) || text.len() >= 6 && changes(text.as_bytes()) >= 1;
    let plain = name.to_ascii_lowercase().replace(['-', '_'], "");
    CACHE_BUSTERS.iter().any(|known| *known == name || *known == plain)
        // Socket.IO's, and so not only digits.
        || name == "t" && value.len() >= 7
        || LIKELY_BUSTERS.contains(&plain.as_str()) && is_made_up(value)
        || value.is_empty() && has_long_number(name)
}

/// Words, slugs and product codes change between letters and digits seldom, and random ids often.
fn is_generated(word: &[u8]) -> bool {
    let is_plain = word.iter().all(u8::is_ascii_alphanumeric);
    let capitals = word.iter().filter(|byte| byte.is_ascii_uppercase()).count();
    let has_random_case = capitals * 4 >= word.len() && word.iter().any(u8::is_ascii_lowercase);
    let has_long_number = word.split(|byte| !byte.is_ascii_digit()).any(|digits| digits.len() == 13);
    let is_uuid = word.split(|byte| *byte == b'-').map(<[u8]>::len).eq([8, 4, 4, 4, 12]);
    is_uuid
        || holds_marker(word)
        || has_long_number && !word.iter().all(u8::is_ascii_digit)
        || word.len() >= 10 && changes(word) >= 3
        || word.len() >= 16 && (has_random_case || is_plain && changes(word) >= 2)
}

/// How often a letter and a digit stand side by side.
fn changes(word: &[u8]) -> usize {
    let is_change = |pair: &&[u8]| pair.iter().any(u8::is_ascii_digit) && pair.iter().any(u8::is_ascii_alphabetic);
    word.windows(2).filter(is_change).count()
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
            ("/a?since=2026-07-04T00%3A00%3A00.000Z", "/a?since=2026-07-05T10%3A00%3A00.000Z"),
            ("/cart/7c9e6679-7425-40de-944b-e07fc1f90ae7", "/cart/16fd2706-8baf-433b-82eb-8c7fada847da"),
            ("/a?id=req-7c9e6679-7425-40de-944b-e07fc1f90ae7", "/a?id=req-16fd2706-8baf-433b-82eb-8c7fada847da"),
            ("/a?trace=V1StGXR8_Z5jdHi6B-myT", "/a?trace=UakgbJ_m9g-0JDMbcJqLJ"),
            ("/a?who=REDACTED", "/a?who=4f9a1c77e2b04d13"),
        ] {
            assert_eq!(shape(recorded), shape(asked), "{recorded} and {asked}");
        }
    }

    #[test]
    fn meaningful_values_do() {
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
}
