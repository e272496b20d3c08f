//! A request as the proxy received it, and helpers to interpret its headers.

use hyper::HeaderMap;
use url::Url;

use super::host::Name;

#[derive(Clone, Copy)]
pub(crate) struct Request<'a> {
    pub(crate) method: &'a str,
    /// For a WebSocket, the scheme is `ws` or `wss`.
    pub(crate) url: &'a Url,
    /// The path and query as sent.
    pub(crate) raw_target: &'a str,
    /// The hosts that the connection names: the CONNECT authority, the TLS server name and `Host`.
    pub(crate) other_hosts: &'a [String],
    pub(crate) headers: &'a HeaderMap,
    pub(crate) body: BodyFacts<'a>,
    pub(crate) party: Party,
    /// The number of the recorded step that the request belongs to.
    pub(crate) step: Option<u32>,
    /// The test that sent the request, if the sending process reports it. Otherwise the test is inferred from the step.
    pub(crate) test: Option<u32>,
    /// Whether a connection will be opened for the request. If not, its host is not looked up.
    pub(crate) dial: bool,
}

/// Which part of a run a request comes from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Party {
    #[default]
    Browser,
    /// The program that drives the browser, sending on the browser's behalf, as Playwright's `page.request` does.
    Client,
    /// Any other process of the wrapped command.
    Command(Scrutiny),
}

/// How much of the policy applies to a request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Scrutiny {
    /// The whole policy applies, as it does to the browser.
    Full,
    /// Only production hosts and `deny` rules stop it.
    Prohibitions,
}

/// The most bytes of a body or a WebSocket message that are read to classify it.
pub(crate) const MAX_CLASSED_BODY: usize = 1 << 20;

/// How much of a request's body is known.
#[derive(Clone, Copy, Debug)]
pub(crate) enum BodyFacts<'a> {
    Empty,
    Whole(&'a [u8]),
    /// The start of a body that is too long to classify.
    Partial(&'a [u8]),
    Unread,
}

/// Which page sent a request, according to its headers. It is used to stop public pages from reaching local addresses.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum SendingPage {
    /// That check does not apply: this is a top-level navigation, or no header points to a page of another site.
    Exempt,
    /// A page on this host, according to `Origin` or `Referer`.
    On(Name),
    /// A page of another site that did not reveal its host, as with `Origin: null`.
    Hidden,
}

impl Party {
    /// Whether only production hosts and `deny` rules can stop what this party sends.
    pub(crate) fn meets_only_prohibitions(self) -> bool {
        self == Self::Command(Scrutiny::Prohibitions)
    }
}

impl<'a> BodyFacts<'a> {
    pub(crate) fn bytes(self) -> &'a [u8] {
        match self {
            Self::Whole(bytes) | Self::Partial(bytes) => bytes,
            Self::Empty | Self::Unread => &[],
        }
    }

    /// Returns the body if all of it is known, and otherwise no bytes.
    pub(super) fn whole(self) -> &'a [u8] {
        if let Self::Whole(bytes) = self { bytes } else { &[] }
    }
}

impl<'a> Request<'a> {
    /// Makes a request from the browser with no body.
    pub(crate) fn bare(method: &'a str, url: &'a Url, headers: &'a HeaderMap) -> Self {
        let raw_target = &url[url::Position::BeforePath..url::Position::AfterQuery];
        Self {
            method,
            url,
            raw_target,
            other_hosts: &[],
            headers,
            body: BodyFacts::Empty,
            party: Party::Browser,
            step: None,
            test: None,
            dial: true,
        }
    }

    /// Returns the URL with its path and query as sent, and without a user or a fragment.
    pub(crate) fn address(&self) -> String {
        let target = if self.raw_target.starts_with('/') {
            self.raw_target
        } else {
            "/"
        };
        format!(
            "{}://{}{target}",
            self.url.scheme(),
            &self.url[url::Position::BeforeHost..url::Position::AfterPort]
        )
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

    pub(crate) fn sender(&self) -> SendingPage {
        let is_top_level = match self.header("sec-fetch-dest") {
            Some(destination) => destination == "document",
            // A script can forge `Upgrade-Insecure-Requests`, but its request then also has an `Origin` header.
            None => self.is_navigation() && !self.headers.contains_key("origin"),
        };
        if is_top_level {
            return SendingPage::Exempt;
        }
        if let Some(name) = self.host_in_header("origin").or_else(|| self.host_in_header("referer")) {
            return SendingPage::On(name);
        }
        let is_from_other_site = match self.header("sec-fetch-site") {
            Some(site) => site == "cross-site",
            // An `Origin` that names no host, such as `null`, comes from a page that withholds its name.
            None => self.header("origin").is_some(),
        };
        if is_from_other_site {
            SendingPage::Hidden
        } else {
            SendingPage::Exempt
        }
    }

    fn host_in_header(&self, header: &str) -> Option<Name> {
        let url = Url::parse(self.header(header)?).ok()?;
        Name::of(&url)
    }

    pub(super) fn query(&self) -> &'a str {
        self.raw_target.split_once('?').map_or("", |(_, query)| query)
    }

    /// Returns as much of the body as can be searched. A compressed body is returned as `Partial` with no bytes.
    pub(super) fn readable_body(&self) -> BodyFacts<'a> {
        let is_encoded = self
            .header_items(&["content-encoding"])
            .any(|coding| !coding.eq_ignore_ascii_case("identity"));
        match self.body {
            BodyFacts::Whole([]) => BodyFacts::Empty,
            BodyFacts::Whole(_) | BodyFacts::Partial(_) if is_encoded => BodyFacts::Partial(&[]),
            BodyFacts::Whole(bytes) if bytes.len() > MAX_CLASSED_BODY => BodyFacts::Partial(bytes),
            body => body,
        }
    }

    /// Lists the values of the headers in `names`. A `_` in a sent name counts as `-`, as it does for CGI-style
    /// origins.
    pub(super) fn header_values(&self, names: &'static [&str]) -> impl Iterator<Item = String> + use<'a> {
        let is_same = |sent: &str, name: &str| {
            sent.bytes()
                .map(|byte| if byte == b'_' { b'-' } else { byte })
                .eq(name.bytes())
        };
        let named = self
            .headers
            .iter()
            .filter(move |(sent, _)| names.iter().any(|name| is_same(sent.as_str(), name)));
        named.map(|(_, value)| String::from_utf8_lossy(value.as_bytes()).into_owned())
    }

    /// Lists the comma-separated items of the headers in `names`.
    pub(super) fn header_items(&self, names: &'static [&str]) -> impl Iterator<Item = String> + use<'a> {
        let items = |value: String| value.split(',').map(|item| item.trim().to_owned()).collect::<Vec<_>>();
        self.header_values(names)
            .flat_map(items)
            .filter(|item| !item.is_empty())
    }
}
