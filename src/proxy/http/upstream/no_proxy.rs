//! Parses `NO_PROXY`, which lists the hosts that are reached without an upstream proxy.

use std::net::IpAddr;

use ipnet::IpNet;

/// One entry of `NO_PROXY`.
pub(super) struct Exception {
    hosts: Hosts,
    /// `None` stands for every port.
    port: Option<u16>,
}

enum Hosts {
    All,
    Network(IpNet),
    /// The entry covers this domain and its subdomains.
    Domain(String),
}

impl Exception {
    /// Reads the entries of both `NO_PROXY` and `no_proxy`.
    pub(super) fn all_in_environment() -> Vec<Self> {
        let mut exceptions = Vec::new();
        for variable in ["NO_PROXY", "no_proxy"] {
            let list = std::env::var(variable).unwrap_or_default();
            let entries = list.split([',', ' ']).filter(|entry| !entry.is_empty());
            exceptions.extend(entries.map(Self::parse));
        }
        exceptions
    }

    /// `host` is a name in lower case, or an address without brackets.
    pub(super) fn covers(&self, host: &str, port: u16) -> bool {
        if self.port.is_some_and(|named| named != port) {
            return false;
        }
        match &self.hosts {
            Hosts::All => true,
            Hosts::Network(network) => host.parse().is_ok_and(|address: IpAddr| network.contains(&address)),
            Hosts::Domain(domain) => host
                .strip_suffix(domain)
                .is_some_and(|subdomain| subdomain.is_empty() || subdomain.ends_with('.')),
        }
    }

    fn parse(entry: &str) -> Self {
        // An IPv6 address has colons of its own, so it has a port only if it is in brackets.
        if let Some((host, port)) = entry.rsplit_once(':')
            && (!host.contains(':') || host.ends_with(']'))
        {
            return Self {
                hosts: Hosts::parse(host),
                port: port.parse().ok(),
            };
        }
        Self {
            hosts: Hosts::parse(entry),
            port: None,
        }
    }
}

impl Hosts {
    fn parse(host: &str) -> Self {
        let host = host.trim_matches(['[', ']']);
        if let Ok(network) = host.parse::<IpNet>() {
            Self::Network(network)
        } else if let Ok(address) = host.parse::<IpAddr>() {
            Self::Network(address.into())
        } else if host == "*" {
            Self::All
        } else {
            Self::Domain(host.trim_matches(['*', '.']).to_ascii_lowercase())
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Exception;

    #[test]
    fn no_proxy_entries_cover_what_other_tools_take_them_to() {
        for (entry, host, is_covered) in [
            ("*", "app.test", true),
            ("App.Test", "api.app.test", true),
            (".app.test", "app.test", true),
            ("*.app.test", "api.app.test", true),
            ("app.test", "myapp.test", false),
            ("app.test:3000", "app.test", true),
            ("app.test:4000", "app.test", false),
            ("10.0.0.0/8", "10.1.2.3", true),
            ("10.0.0.0/8", "11.1.2.3", false),
            ("::1", "::1", true),
            ("[::1]:3000", "::1", true),
        ] {
            assert_eq!(
                Exception::parse(entry).covers(host, 3000),
                is_covered,
                "{entry} and {host}"
            );
        }
    }
}
