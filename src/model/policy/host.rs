//! Parses, normalises and matches the hosts in requests and rules.

use std::fmt;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::str::FromStr;

use ipnet::{IpNet, Ipv4Net};
use url::{Host, Url};

/// Whether a rule blocks or allows. This settles doubtful matches safely: they count for a rule that blocks, but not
/// for one that allows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum RuleKind {
    Blocking,
    Allowing,
}

/// A host in lower-case ASCII with no trailing dot, or an address.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Name {
    Domain(String),
    Address(IpAddr),
}

/// A host and port that a request may be going to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct HostPort {
    pub(super) name: Name,
    pub(super) port: u16,
}

/// A host that a header names, with its port if the header gives one.
pub(super) struct ClaimedHost {
    pub(super) name: Name,
    pub(super) port: Option<u16>,
}

/// The host part of a rule: `*`, `host`, `*.host` or a CIDR range, with or without a port.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct HostPattern {
    hosts: Hosts,
    port: Option<u16>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Hosts {
    All,
    One(Name),
    /// The text is the suffix with its leading dot, such as `.example.com`.
    Subdomains(String),
    Range(IpNet),
}

impl Name {
    pub(crate) fn of(url: &Url) -> Option<Self> {
        Self::parse(url.host_str()?)
    }

    pub(crate) fn parse(text: &str) -> Option<Self> {
        // The URL parser accepts an IPv6 address only in brackets.
        let host = match text.parse::<Ipv6Addr>() {
            Ok(address) => Host::Ipv6(address),
            Err(_) => Host::parse(text.trim_end_matches('.')).ok()?,
        };
        Some(match host {
            Host::Domain(domain) => Self::Domain(domain.trim_end_matches('.').to_owned()),
            Host::Ipv4(address) => Self::Address(address.into()),
            Host::Ipv6(address) => Self::Address(address.to_canonical()),
        })
    }

    /// Whether the host is loopback, which includes `0.0.0.0` and `::`. A subdomain of `localhost` counts only for a
    /// rule that blocks.
    pub(super) fn is_loopback(&self, kind: RuleKind) -> bool {
        match self {
            Self::Address(address) => address.is_loopback() || address.is_unspecified(),
            Self::Domain(domain) => {
                domain == "localhost" || kind == RuleKind::Blocking && domain.ends_with(".localhost")
            }
        }
    }

    pub(crate) fn is_this_machine(&self) -> bool {
        self.is_loopback(RuleKind::Blocking)
    }

    pub(super) fn is_link_local(&self) -> bool {
        match self.routed_address() {
            Some(IpAddr::V4(address)) => address.is_link_local(),
            Some(IpAddr::V6(address)) => address.is_unicast_link_local(),
            None => false,
        }
    }

    /// Whether the host is loopback, link-local or a private address. No DNS look-up is made.
    pub(crate) fn is_local(&self) -> bool {
        let is_private = match self.routed_address() {
            Some(IpAddr::V4(address)) => {
                // The extra ranges are 0.0.0.0/8, 127.0.0.0/8 and carrier-grade NAT's 100.64.0.0/10.
                address.is_private() || matches!(address.octets(), [0 | 127, ..] | [100, 64..128, ..])
            }
            Some(IpAddr::V6(address)) => address.is_unique_local(),
            None => false,
        };
        is_private || self.is_loopback(RuleKind::Blocking) || self.is_link_local()
    }

    /// Returns the address that packets would reach. For the NAT64 and IPv4-compatible forms of IPv6, that is the IPv4
    /// address inside.
    fn routed_address(&self) -> Option<IpAddr> {
        match *self {
            Self::Address(IpAddr::V6(address)) if !self.is_loopback(RuleKind::Allowing) => match address.segments() {
                [0x64, 0xff9b, 0, 0, 0, 0, high, low] | [0, 0, 0, 0, 0, 0, high, low] => {
                    Some(Ipv4Addr::from(u32::from(high) << 16 | u32::from(low)).into())
                }
                _ => Some(address.into()),
            },
            Self::Address(address) => Some(address),
            Self::Domain(_) => None,
        }
    }

    /// Whether the host is in `range`. All forms of loopback are equivalent, so `localhost` and `::1` are within
    /// `127.0.0.0/8`.
    fn is_within(&self, range: &IpNet) -> bool {
        if let Self::Address(address) = self
            && range.contains(address)
        {
            return true;
        }
        if self.routed_address().is_some_and(|address| range.contains(&address)) {
            return true;
        }
        let loopback = [IpAddr::from(Ipv4Addr::LOCALHOST), Ipv6Addr::LOCALHOST.into()];
        let range_has_loopback = range.addr().is_loopback() || loopback.iter().any(|address| range.contains(address));
        self.is_loopback(RuleKind::Allowing) && range_has_loopback
    }
}

impl HostPort {
    pub(super) fn of(url: &Url) -> Option<Self> {
        Some(Self {
            name: Name::of(url)?,
            port: url.port_or_known_default().unwrap_or_default(),
        })
    }
}

impl ClaimedHost {
    /// Reads a header's value as leniently as an origin might. Returns `None` only if the host is empty.
    pub(super) fn parse(text: &str) -> Option<Self> {
        let (authority, _path) = split_authority(text.trim().trim_matches('"'));
        let (host, port) = split_port(authority);
        if host.is_empty() {
            return None;
        }
        Some(Self {
            name: Name::parse(host).unwrap_or_else(|| Name::Domain(host.to_ascii_lowercase())),
            port: port.and_then(|port| port.parse().ok()),
        })
    }
}

impl HostPattern {
    /// Whether the pattern covers the host and port of `url`, by the strict matching of [`RuleKind::Allowing`].
    pub(crate) fn matches(&self, url: &Url) -> bool {
        HostPort::of(url).is_some_and(|host| self.covers(&host, RuleKind::Allowing))
    }

    pub(super) fn covers(&self, host: &HostPort, kind: RuleKind) -> bool {
        if self.port.is_some_and(|port| port != host.port) {
            return false;
        }
        match &self.hosts {
            Hosts::All => true,
            Hosts::One(name) => *name == host.name || name.is_loopback(kind) && host.name.is_loopback(kind),
            Hosts::Subdomains(suffix) => {
                matches!(&host.name, Name::Domain(domain) if domain.ends_with(suffix))
                    || kind == RuleKind::Blocking && suffix == ".localhost" && host.name.is_loopback(kind)
            }
            Hosts::Range(range) => host.name.is_within(range),
        }
    }

    pub(super) fn is_everything(&self) -> bool {
        self.hosts == Hosts::All && self.port.is_none()
    }

    /// Whether the pattern is an IP address with no port. A path such as `/8` after it would read as a CIDR prefix.
    pub(super) fn is_bare_address(&self) -> bool {
        matches!(self.hosts, Hosts::One(Name::Address(_))) && self.port.is_none()
    }

    /// Returns the one host that the pattern names, or `None` for a wildcard or a range.
    pub(crate) fn single_host(&self) -> Option<&Name> {
        if let Hosts::One(name) = &self.hosts {
            Some(name)
        } else {
            None
        }
    }

    /// Returns `example.com` for both `example.com` and `*.example.com`.
    pub(super) fn domain(&self) -> Option<&str> {
        match &self.hosts {
            Hosts::One(Name::Domain(domain)) => Some(domain),
            Hosts::Subdomains(suffix) => suffix.strip_prefix('.'),
            _ => None,
        }
    }

    pub(crate) fn port(&self) -> Option<u16> {
        self.port
    }

    /// Returns a regular expression that matches each `host:port` that the pattern covers, with the host written as in
    /// a URL. For an IPv6 range, it matches every IPv6 address.
    pub(crate) fn regex(&self) -> String {
        let hosts = match &self.hosts {
            Hosts::All => ".*".into(),
            Hosts::One(name) if name.is_loopback(RuleKind::Allowing) => r"(localhost|127\.[\d.]+|\[::1\])".into(),
            Hosts::One(name) => regex::escape(&name.to_string()),
            Hosts::Subdomains(suffix) => format!(".*{}", regex::escape(suffix)),
            Hosts::Range(IpNet::V6(_)) => r"\[.*\]".into(),
            Hosts::Range(IpNet::V4(range)) => ipv4_range_regex(range),
        };
        let port = self.port.map_or(r"\d+".into(), |port| port.to_string());
        format!(r"^{hosts}\.?:{port}$")
    }

    /// Whether some host and port may be covered by both patterns.
    pub(super) fn overlaps(&self, other: &Self) -> bool {
        let port = match (self.port, other.port) {
            (Some(ours), Some(theirs)) if ours != theirs => return false,
            (Some(port), _) | (None, Some(port)) => port,
            // Both cover every port, so any will do for the comparison.
            (None, None) => 0,
        };
        self.covers_sample_of(other, port) || other.covers_sample_of(self, port)
    }

    /// Whether this pattern covers one representative host of `other`, such as the first address of its range. Two
    /// patterns are either nested or disjoint, so one sample each way is enough to detect an overlap.
    fn covers_sample_of(&self, other: &Self, port: u16) -> bool {
        let name = match &other.hosts {
            Hosts::All => return true,
            Hosts::One(name) => name.clone(),
            Hosts::Subdomains(suffix) => Name::Domain(format!("*{suffix}")),
            Hosts::Range(range) => Name::Address(range.addr()),
        };
        self.covers(&HostPort { name, port }, RuleKind::Blocking)
    }

    /// Parses the host and port at the start of `text`, and also returns what follows them.
    pub(super) fn parse_start(text: &str) -> Result<(Self, &str), String> {
        if let Some((range, rest)) = leading_range(text)? {
            let (port, rest) = split_at_path(rest);
            let hosts = Hosts::Range(range);
            let port = parse_port(port.strip_prefix(':'))?;
            return Ok((Self { hosts, port }, rest));
        }
        let (authority, rest) = split_authority(text);
        let (host, port) = split_port(authority);
        let hosts = if host == "*" {
            Hosts::All
        } else if let Some(parent) = host.strip_prefix("*.") {
            match parse_name(parent)? {
                Name::Domain(domain) => Hosts::Subdomains(format!(".{domain}")),
                Name::Address(_) => return Err("an address has no subdomains; write a range, as 10.0.0.0/8".into()),
            }
        } else {
            Hosts::One(parse_name(host)?)
        };
        let port = parse_port(port)?;
        Ok((Self { hosts, port }, rest))
    }
}

/// A whole URL is accepted too. Only its host and port are used.
impl FromStr for HostPattern {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Ok(Self::parse_start(text.trim())?.0)
    }
}

impl fmt::Display for Name {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Domain(domain) => formatter.write_str(domain),
            Self::Address(IpAddr::V4(address)) => write!(formatter, "{address}"),
            Self::Address(IpAddr::V6(address)) => write!(formatter, "[{address}]"),
        }
    }
}

/// Writes the host as a rule would name it. The port is left out only for a public domain on port 80 or 443.
impl fmt::Display for HostPort {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.name, self.port) {
            (name @ Name::Domain(_), 80 | 443) if !name.is_local() => write!(formatter, "{name}"),
            (name, port) => write!(formatter, "{name}:{port}"),
        }
    }
}

impl fmt::Display for HostPattern {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.hosts {
            Hosts::All => formatter.write_str("*"),
            Hosts::One(name) => write!(formatter, "{name}"),
            Hosts::Subdomains(suffix) => write!(formatter, "*{suffix}"),
            Hosts::Range(range) => write!(formatter, "{range}"),
        }?;
        self.port.map_or(Ok(()), |port| write!(formatter, ":{port}"))
    }
}

/// Returns what follows `scheme://`, or `None` if `text` does not start with a scheme.
pub(super) fn after_scheme(text: &str) -> Option<&str> {
    let (scheme, rest) = text.split_once("://")?;
    scheme
        .bytes()
        .all(|byte| byte.is_ascii_alphabetic() || byte == b'*')
        .then_some(rest)
}

/// Returns a regular expression for the dotted addresses in `range`, such as `(10)\.(0|1)\.\d+\.\d+` for `10.0.0.0/15`.
fn ipv4_range_regex(range: &Ipv4Net) -> String {
    let mut octets = Vec::new();
    for (first, last) in range.network().octets().into_iter().zip(range.broadcast().octets()) {
        if first == 0 && last == 255 {
            octets.push(r"\d+".to_owned());
        } else {
            let values: Vec<_> = (first..=last).map(|value| value.to_string()).collect();
            octets.push(format!("({})", values.join("|")));
        }
    }
    octets.join(r"\.")
}

/// Splits `text` into its `host:port`, without any scheme or user, and what follows that.
fn split_authority(text: &str) -> (&str, &str) {
    let (authority, rest) = split_at_path(after_scheme(text).unwrap_or(text));
    let without_user = authority.rsplit('@').next().unwrap_or(authority);
    (without_user, rest)
}

fn split_at_path(text: &str) -> (&str, &str) {
    text.split_at(text.find(['/', '?', '#']).unwrap_or(text.len()))
}

/// Splits `host:port`. A colon inside an IPv6 address does not start a port.
fn split_port(authority: &str) -> (&str, Option<&str>) {
    match authority.rsplit_once(':') {
        Some((host, port)) if !port.contains(']') && authority.parse::<Ipv6Addr>().is_err() => (host, Some(port)),
        _ => (authority, None),
    }
}

/// Parses the CIDR range at the start of `text`, if there is one, and also returns what follows it.
fn leading_range(text: &str) -> Result<Option<(IpNet, &str)>, String> {
    let Some((address, rest)) = text.split_once('/') else {
        return Ok(None);
    };
    let Ok(address) = address.trim_matches(['[', ']']).parse::<IpAddr>() else {
        return Ok(None);
    };
    let (length, rest) = rest.split_at(rest.find([':', '/', '#']).unwrap_or(rest.len()));
    let Ok(length) = length.parse::<u8>() else {
        return Ok(None);
    };
    // An IPv4-mapped IPv6 address has 96 bits before the IPv4 address.
    let is_mapped = address != address.to_canonical() && length >= 96;
    let range = if is_mapped {
        IpNet::new(address.to_canonical(), length - 96)
    } else {
        IpNet::new(address, length)
    };
    let range = range.map_err(|_| format!("/{length} is too long a prefix for {address}"))?;
    // `10.0.0.1/2` and `10.0.0.1/24/edit` could each be an address with a path that starts with a number.
    let has_host_bits = range != range.trunc();
    if has_host_bits && (length < 8 || rest.starts_with('/')) {
        let host = Name::Address(address);
        return Err(format!(
            "this could be a range or a path; write {} or {host}:*/{length}",
            range.trunc()
        ));
    }
    Ok(Some((range.trunc(), rest)))
}

fn parse_name(text: &str) -> Result<Name, String> {
    match Name::parse(text) {
        Some(Name::Domain(domain)) if domain.split('.').all(is_dns_label) => return Ok(Name::Domain(domain)),
        Some(address @ Name::Address(_)) => return Ok(address),
        Some(Name::Domain(_)) | None => {}
    }
    if text.is_empty() {
        return Err("the host is missing; write one, or * for every host".into());
    }
    if text.contains([',', ' ']) {
        return Err(format!("{text:?} is not one host; give each host on its own"));
    }
    Err(format!(
        "{text:?} is not a host; write example.com, *.example.com, an address or 10.0.0.0/8"
    ))
}

fn is_dns_label(label: &str) -> bool {
    !label.is_empty()
        && label
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_'))
}

/// A missing port and `*` both mean every port, which is `None`.
fn parse_port(text: Option<&str>) -> Result<Option<u16>, String> {
    match text {
        None | Some("*") => Ok(None),
        Some(port) => port
            .parse()
            .map(Some)
            .map_err(|_| format!("{port:?} is not a port; write a number up to 65535")),
    }
}
