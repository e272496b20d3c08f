//! The network that the command sees: the host's, or under `--isolate` a network namespace whose only exits are our
//! listeners.

use std::ffi::OsString;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::Arc;

use anyhow::{Context, Result};
use tokio::net::TcpListener;

use crate::config::Settings;
use crate::guard::namespace::Namespace;
use crate::model::policy::Name;
use crate::proxy::http::Proxy;

/// Inside the namespace, each passthrough domain has a loopback address of its own, counted from this one.
const FIRST_DOMAIN_ADDRESS: Ipv4Addr = Ipv4Addr::new(127, 77, 0, 1);
/// The port of a passthrough host that is given none.
const HTTPS_PORT: u16 = 443;

#[derive(Clone, Default)]
pub(super) struct CommandNetwork {
    /// The network namespace of `--isolate`. Without one, the command shares this machine's network.
    namespace: Option<Arc<Namespace>>,
    passthrough_hosts: Vec<PassthroughHost>,
}

/// A host in the `passthrough` setting. A program inside the namespace may reach it without proxy support.
#[derive(Clone)]
struct PassthroughHost {
    name: Name,
    /// The address inside the namespace where we accept connections for this host.
    inside: SocketAddr,
}

impl CommandNetwork {
    pub(super) fn new(settings: &Settings) -> Result<Self> {
        if !settings.isolate {
            return Ok(Self::default());
        }
        let mut passthrough_hosts: Vec<PassthroughHost> = Vec::new();
        let mut domains = Vec::new();
        // Addresses outside loopback must be assigned to the namespace before we can listen on them.
        let mut extra_addresses = Vec::new();
        for pattern in &settings.passthrough {
            // A pattern with a wildcard or a range names no single host that could be given an address.
            let Some(name) = pattern.single_host() else { continue };
            let address = match name {
                Name::Address(address) => *address,
                Name::Domain(domain) if domain == "localhost" => Ipv4Addr::LOCALHOST.into(),
                Name::Domain(domain) => domain_address(find_or_push(&mut domains, domain)),
            };
            if !address.is_loopback() && !extra_addresses.contains(&address) {
                extra_addresses.push(address);
            }
            let inside = SocketAddr::new(address, pattern.port().unwrap_or(HTTPS_PORT));
            if passthrough_hosts.iter().all(|host| host.inside != inside) {
                passthrough_hosts.push(PassthroughHost {
                    name: name.clone(),
                    inside,
                });
            }
        }
        let hosts_file: String = domains
            .iter()
            .enumerate()
            .map(|(index, domain)| format!("{} {domain}\n", domain_address(index)))
            .collect();
        Ok(Self {
            namespace: Some(Arc::new(Namespace::create(&extra_addresses, &hosts_file)?)),
            passthrough_hosts,
        })
    }

    /// Under `--isolate`, lets the proxy reach servers inside the namespace, and forwards each passthrough host out of
    /// it.
    pub(super) fn connect_to(&self, proxy: &Arc<Proxy>) -> Result<()> {
        let Some(namespace) = &self.namespace else {
            return Ok(());
        };
        proxy.reach_into(namespace.clone());
        for PassthroughHost { name, inside } in &self.passthrough_hosts {
            let authority = format!("{name}:{}", inside.port());
            let listener = namespace
                .listen(*inside)
                .with_context(|| format!("cannot pass {authority} through"))?;
            proxy.pass_through(listener, &authority)?;
            // Some programs resolve localhost only to ::1. The machine may have no IPv6, so a failure here is ignored.
            if inside.ip() == Ipv4Addr::LOCALHOST
                && let Ok(listener) = namespace.listen((Ipv6Addr::LOCALHOST, inside.port()).into())
            {
                proxy.pass_through(listener, &authority)?;
            }
        }
        Ok(())
    }

    /// Listens on the loopback that the command sees. Port 0 takes any free port.
    pub(super) async fn listen(&self, port: u16) -> Result<TcpListener> {
        let address = SocketAddr::from((Ipv4Addr::LOCALHOST, port));
        let bound = if let Some(namespace) = &self.namespace {
            namespace.listen(address)
        } else {
            TcpListener::bind(address).await
        };
        bound.with_context(|| match port {
            0 => "cannot open a port on loopback for the command".to_owned(),
            _ => format!("cannot open the port {port} for the command; ask for port 0"),
        })
    }

    /// Returns the command line that runs `command` in this network.
    pub(super) fn wrap_command(&self, command: &[OsString]) -> Vec<OsString> {
        match &self.namespace {
            Some(namespace) => namespace.enter(command),
            None => command.to_vec(),
        }
    }
}

/// Returns the index of `item`, after adding it if it is new.
fn find_or_push<T: PartialEq>(items: &mut Vec<T>, item: T) -> usize {
    if let Some(index) = items.iter().position(|known| *known == item) {
        return index;
    }
    items.push(item);
    items.len() - 1
}

/// Returns the loopback address that the passthrough domain with this index has inside the namespace.
fn domain_address(index: usize) -> IpAddr {
    Ipv4Addr::from_bits(FIRST_DOMAIN_ADDRESS.to_bits() + index as u32).into()
}
