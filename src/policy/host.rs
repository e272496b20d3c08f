//! Hosts as requests and rules spell them, brought to one spelling.

use std::fmt;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::str::FromStr;

use ipnet::IpNet;
use url::{Host, Url};

/// What a match would do. Doubt counts for a rule that blocks, and against one that allows.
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

/// Where a request may be going.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct HostPort {
    pub(super) name: Name,
    pub(super) port: u16,
}

/// `*`, `host`, `*.host` or a CIDR range, with or without a port.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct HostPattern {
    hosts: Hosts,
    port: Option<u16>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Hosts {
    All,
    One(Name),
    /// Holds the suffix with its leading dot.
    Subdomains(String),
    Range(IpNet),
}

impl Name {
    pub(crate) fn of(url: &Url) -> Option<Self> {
        Self::parse(url.host_str()?)
    }

    pub(crate) fn parse(text: &str) -> Option<Self> {
        let host = text.parse().map(Host::Ipv6).or_else(|_| Host::parse(text.trim_end_matches('.'))).ok()?;
        Some(match host {
            Host::Domain(domain) => Self::Domain(domain.trim_end_matches('.').to_owned()),
            Host::Ipv4(address) => Self::Address(address.into()),
            Host::Ipv6(address) => Self::Address(address.to_canonical()),
        })
    }

    pub(super) fn is_loopback(&self, kind: RuleKind) -> bool {
        match self {
            Self::Address(address) => address.is_loopback() || address.is_unspecified(),
            Self::Domain(domain) => {
                domain == "localhost" || kind == RuleKind::Blocking && domain.ends_with(".localhost")
            }
        }
    }

    pub(super) fn is_link_local(&self) -> bool {
        match self.routed_address() {
            Some(IpAddr::V4(address)) => address.is_link_local(),
            Some(IpAddr::V6(address)) => address.is_unicast_link_local(),
            None => false,
        }
    }

    /// Whether it is this machine or on its own network, as far as the spelling tells.
    pub(crate) fn is_local(&self) -> bool {
        let is_private = match self.routed_address() {
            Some(IpAddr::V4(address)) => {
                address.is_private() || matches!(address.octets(), [0 | 127, ..] | [100, 64..128, ..])
            }
            Some(IpAddr::V6(address)) => address.is_unique_local(),
            None => false,
        };
        is_private || self.is_loopback(RuleKind::Blocking) || self.is_link_local()
    }

    /// The address, seen through the NAT64 and IPv4-compatible forms.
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

    fn is_within(&self, range: &IpNet) -> bool {
        let loopback = [IpAddr::from(Ipv4Addr::LOCALHOST), Ipv6Addr::LOCALHOST.into()];
        matches!(self, Self::Address(address) if range.contains(address))
            || self.routed_address().is_some_and(|address| range.contains(&address))
            || self.is_loopback(RuleKind::Allowing)
                && (range.addr().is_loopback() || loopback.iter().any(|address| range.contains(address)))
    }
}

impl HostPort {
    pub(super) fn of(url: &Url) -> Option<Self> {
        Some(Self { name: Name::of(url)?, port: url.port_or_known_default().unwrap_or_default() })
    }

    /// A host named in a header, read as leniently as an origin might.
    pub(super) fn claimed(text: &str) -> Option<(Name, Option<u16>)> {
        let (host, port) = split_port(split_authority(text.trim().trim_matches('"')).0);
        let name = Name::parse(host).unwrap_or_else(|| Name::Domain(host.to_ascii_lowercase()));
        (!host.is_empty()).then(|| (name, port.and_then(|port| port.parse().ok())))
    }
}

impl HostPattern {
    /// Whether it takes in `url`'s host and port, judged as for a rule that allows.
    pub(crate) fn matches(&self, url: &Url) -> bool {
        HostPort::of(url).is_some_and(|place| self.covers(&place, RuleKind::Allowing))
    }

    pub(super) fn covers(&self, place: &HostPort, kind: RuleKind) -> bool {
        if self.port.is_some_and(|port| port != place.port) {
            return false;
        }
        match &self.hosts {
            Hosts::All => true,
            Hosts::One(name) => *name == place.name || name.is_loopback(kind) && place.name.is_loopback(kind),
            Hosts::Subdomains(suffix) => {
                matches!(&place.name, Name::Domain(domain) if domain.ends_with(suffix))
                    || kind == RuleKind::Blocking && suffix == ".localhost" && place.name.is_loopback(kind)
            }
            Hosts::Range(range) => place.name.is_within(range),
        }
    }

    pub(super) fn is_everything(&self) -> bool {
        self.hosts == Hosts::All && self.port.is_none()
    }

    /// Whether a number after it would read as the length of a range.
    pub(super) fn is_bare_address(&self) -> bool {
        matches!(self.hosts, Hosts::One(Name::Address(_))) && self.port.is_none()
    }

    /// The host, unless it is a wildcard or a range.
    pub(crate) fn one(&self) -> Option<&Name> {
        if let Hosts::One(name) = &self.hosts { Some(name) } else { None }
    }

    /// The name that it is, or whose subdomains it is.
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

    /// Whether some host and port may be in both.
    pub(super) fn overlaps(&self, other: &Self) -> bool {
        let Some(port) = self.port.or(other.port).or(Some(0)).filter(|port| other.port.is_none_or(|it| it == *port))
        else {
            return false;
        };
        let takes_in = |wide: &Self, narrow: &Self| {
            let name = match &narrow.hosts {
                Hosts::All => return true,
                Hosts::One(name) => name.clone(),
                Hosts::Subdomains(suffix) => Name::Domain(format!("*{suffix}")),
                Hosts::Range(range) => Name::Address(range.addr()),
            };
            wide.covers(&HostPort { name, port }, RuleKind::Blocking)
        };
        takes_in(self, other) || takes_in(other, self)
    }

    /// Parses the start of `text`, and returns what follows the host and port.
    pub(super) fn parse_start(text: &str) -> Result<(Self, &str), String> {
        if let Some((range, rest)) = leading_range(text)? {
            let (port, rest) = split_at_path(rest);
            return Ok((Self { hosts: Hosts::Range(range), port: parse_port(port.strip_prefix(':'))? }, rest));
        }
        let (authority, rest) = split_authority(text);
        let (host, port) = split_port(authority);
        let hosts = match (host, host.strip_prefix("*.")) {
            ("*", _) => Hosts::All,
            (_, Some(parent)) => match parse_name(parent)? {
                Name::Domain(domain) => Hosts::Subdomains(format!(".{domain}")),
                Name::Address(_) => return Err("an address has no subdomains; write a range, as 10.0.0.0/8".into()),
            },
            (_, None) => Hosts::One(parse_name(host)?),
        };
        Ok((Self { hosts, port: parse_port(port)? }, rest))
    }
}

/// A pasted URL means its host.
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

/// As a rule would name it. Only a public name on a usual port goes without its port.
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

/// Whether `text` starts as a URL does.
pub(super) fn after_scheme(text: &str) -> Option<&str> {
    let (scheme, rest) = text.split_once("://")?;
    scheme.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'*').then_some(rest)
}

/// `host:port` without scheme or user, and what follows it.
fn split_authority(text: &str) -> (&str, &str) {
    let (authority, rest) = split_at_path(after_scheme(text).unwrap_or(text));
    (authority.rsplit('@').next().unwrap_or(authority), rest)
}

fn split_at_path(text: &str) -> (&str, &str) {
    text.split_at(text.find(['/', '?', '#']).unwrap_or(text.len()))
}

fn split_port(authority: &str) -> (&str, Option<&str>) {
    match authority.rsplit_once(':') {
        Some((host, port)) if !port.contains(']') && authority.parse::<Ipv6Addr>().is_err() => (host, Some(port)),
        _ => (authority, None),
    }
}

fn leading_range(text: &str) -> Result<Option<(IpNet, &str)>, String> {
    let Some((address, rest)) = text.split_once('/') else { return Ok(None) };
    let (length, rest) = rest.split_at(rest.find([':', '/', '#']).unwrap_or(rest.len()));
    let (Ok(address), Ok(length)) = (address.trim_matches(['[', ']']).parse::<IpAddr>(), length.parse::<u8>()) else {
        return Ok(None);
    };
    let is_mapped = address != address.to_canonical() && length >= 96;
    let range = if is_mapped { IpNet::new(address.to_canonical(), length - 96) } else { IpNet::new(address, length) };
    let range = range.map_err(|_| format!("/{length} is too long a prefix for {address}"))?;
    if range != range.trunc() && (length < 8 || rest.starts_with('/')) {
        let host = Name::Address(address);
        return Err(format!("this could be a range or a path; write {} or {host}:*/{length}", range.trunc()));
    }
    Ok(Some((range.trunc(), rest)))
}

fn parse_name(text: &str) -> Result<Name, String> {
    let is_label = |label: &str| {
        !label.is_empty() && label.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_'))
    };
    match Name::parse(text) {
        Some(Name::Domain(domain)) if domain.split('.').all(is_label) => Ok(Name::Domain(domain)),
        Some(address @ Name::Address(_)) => Ok(address),
        _ if text.is_empty() => Err("the host is missing; write one, or * for every host".into()),
        _ if text.contains([',', ' ']) => Err(format!("{text:?} is not one host; give each host on its own")),
        _ => Err(format!("{text:?} is not a host; write example.com, *.example.com, an address or 10.0.0.0/8")),
    }
}

fn parse_port(text: Option<&str>) -> Result<Option<u16>, String> {
    let parse = |port: &str| port.parse().map_err(|_| format!("{port:?} is not a port; write a number up to 65535"));
    text.filter(|port| *port != "*").map(parse).transpose()
}
