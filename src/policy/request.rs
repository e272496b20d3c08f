//! A request as it arrived, and what its headers say.

use hyper::HeaderMap;
use url::Url;

use super::host::Name;

#[derive(Clone, Copy)]
pub(crate) struct Request<'a> {
    pub(crate) method: &'a str,
    /// `ws://` or `wss://` for a socket.
    pub(crate) url: &'a Url,
    /// The path and query as sent.
    pub(crate) raw_target: &'a str,
    /// The CONNECT authority, SNI and `Host`.
    pub(crate) other_hosts: &'a [String],
    pub(crate) headers: &'a HeaderMap,
    pub(crate) body: BodyFacts<'a>,
    pub(crate) step: Option<u32>,
    /// False when we will open no connection for it, so that nothing is looked up.
    pub(crate) dial: bool,
}

/// The most of a body or a message that is read in order to class it.
pub(crate) const MAX_CLASSED_BODY: usize = 1 << 20;

/// How much of a request's body is known.
#[derive(Clone, Copy, Debug)]
pub(crate) enum BodyFacts<'a> {
    Empty,
    Whole(&'a [u8]),
    /// The start of a body that is too long to class.
    Partial(&'a [u8]),
    Unread,
}

/// Who sent a request, as far as its headers tell.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Sender {
    /// No page, a page of the same site, or a top-level navigation.
    Exempt,
    Page(Name),
    /// Another site's page that withheld its name.
    Hidden,
}

impl<'a> BodyFacts<'a> {
    pub(crate) fn bytes(self) -> &'a [u8] {
        match self {
            Self::Whole(bytes) | Self::Partial(bytes) => bytes,
            Self::Empty | Self::Unread => &[],
        }
    }
}

impl<'a> Request<'a> {
    /// A request with no body, for a URL alone.
    pub(crate) fn bare(method: &'a str, url: &'a Url, headers: &'a HeaderMap) -> Self {
        let raw_target = &url[url::Position::BeforePath..url::Position::AfterQuery];
        Self { method, url, raw_target, other_hosts: &[], headers, body: BodyFacts::Empty, step: None, dial: true }
    }

    /// The URL with its path and query as sent, and without a user or a fragment.
    pub(crate) fn address(&self) -> String {
        let target = if self.raw_target.starts_with('/') { self.raw_target } else { "/" };
        format!("{}://{}{target}", self.url.scheme(), &self.url[url::Position::BeforeHost..url::Position::AfterPort])
    }

    pub(crate) fn header(&self, name: &str) -> Option<&'a str> {
        self.headers.get(name)?.to_str().ok()
    }

    /// Whether it loads a tab or a frame. Chromium sends `Sec-Fetch-*` to secure origins only.
    pub(crate) fn is_navigation(&self) -> bool {
        match self.header("sec-fetch-mode") {
            Some(mode) => mode == "navigate",
            None => self.headers.contains_key("upgrade-insecure-requests"),
        }
    }

    pub(crate) fn sender(&self) -> Sender {
        let is_top_level = match self.header("sec-fetch-dest") {
            Some(destination) => destination == "document",
            // A script can add the header that marks a navigation, but its request then names its origin.
            None => self.is_navigation() && !self.headers.contains_key("origin"),
        };
        let page = |header| Name::of(&self.header(header)?.parse().ok()?);
        match page("origin").or_else(|| page("referer")) {
            _ if is_top_level => Sender::Exempt,
            Some(name) => Sender::Page(name),
            None => match (self.header("sec-fetch-site"), self.header("origin")) {
                (Some("cross-site"), _) | (None, Some(_)) => Sender::Hidden,
                _ => Sender::Exempt,
            },
        }
    }

    pub(super) fn query(&self) -> &'a str {
        self.raw_target.split_once('?').map_or("", |(_, query)| query)
    }

    /// A compressed body is as unreadable as the rest of a long one.
    pub(super) fn readable_body(&self) -> BodyFacts<'a> {
        let is_encoded = self.listed(&["content-encoding"]).any(|coding| !coding.eq_ignore_ascii_case("identity"));
        match self.body {
            BodyFacts::Whole([]) => BodyFacts::Empty,
            BodyFacts::Whole(_) | BodyFacts::Partial(_) if is_encoded => BodyFacts::Partial(&[]),
            BodyFacts::Whole(bytes) if bytes.len() > MAX_CLASSED_BODY => BodyFacts::Partial(bytes),
            body => body,
        }
    }

    /// The values of these headers. CGI-style origins read `_` in a name as `-`.
    pub(super) fn values(&self, names: &'static [&str]) -> impl Iterator<Item = String> + use<'a> {
        let is_same =
            |sent: &str, name: &str| sent.bytes().map(|byte| if byte == b'_' { b'-' } else { byte }).eq(name.bytes());
        let named = self.headers.iter().filter(move |(sent, _)| names.iter().any(|name| is_same(sent.as_str(), name)));
        named.map(|(_, value)| String::from_utf8_lossy(value.as_bytes()).into_owned())
    }

    /// The items of these comma-separated headers.
    pub(super) fn listed(&self, names: &'static [&str]) -> impl Iterator<Item = String> + use<'a> {
        let items = |value: String| value.split(',').map(|item| item.trim().to_owned()).collect::<Vec<_>>();
        self.values(names).flat_map(items).filter(|item| !item.is_empty())
    }
}
