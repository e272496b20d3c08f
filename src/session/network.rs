//! The network that the command sees: this machine's, or under `--isolate` one whose only ways out are ours.

use std::ffi::OsString;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::Arc;

use anyhow::{Context, Result};
use tokio::net::TcpListener;

use crate::config::Settings;
use crate::namespace::Namespace;
use crate::policy::Name;
use crate::proxy::Proxy;

/// Inside, each passthrough host's name has a loopback address of its own, counted from here.
const FIRST_NAMED_ADDRESS: Ipv4Addr = Ipv4Addr::new(127, 77, 0, 1);
/// For a passthrough host that is given no port.
const HTTPS_PORT: u16 = 443;

#[derive(Clone, Default)]
pub(super) struct CommandNetwork {
    namespace: Option<Arc<Namespace>>,
    /// Where each passthrough host is reached inside by a program that uses no proxy.
    passed_through: Vec<(Name, SocketAddr)>,
}

impl CommandNetwork {
    pub(super) fn new(settings: &Settings) -> Result<Self> {
        if !settings.isolate {
            return Ok(Self::default());
        }
        let (mut passed_through, mut domains, mut addresses) = (Vec::new(), Vec::new(), Vec::new());
        for (name, port) in settings.passthrough.iter().filter_map(|hosts| Some((hosts.one()?, hosts.port()))) {
            let inside = match name {
                Name::Address(address) => *address,
                Name::Domain(domain) if domain == "localhost" => Ipv4Addr::LOCALHOST.into(),
                Name::Domain(domain) => named_address(place_in(&mut domains, domain)),
            };
            if !inside.is_loopback() {
                place_in(&mut addresses, inside);
            }
            let inside = SocketAddr::new(inside, port.unwrap_or(HTTPS_PORT));
            if passed_through.iter().all(|(_, known)| *known != inside) {
                passed_through.push((name.clone(), inside));
            }
        }
        let hosts: String =
            domains.iter().enumerate().map(|(at, name)| format!("{} {name}\n", named_address(at))).collect();
        Ok(Self { namespace: Some(Namespace::create(&addresses, &hosts)?.into()), passed_through })
    }

    /// Lets the proxy reach the command's servers, and the command its passthrough hosts.
    pub(super) fn connect_to(&self, proxy: &Arc<Proxy>) -> Result<()> {
        let Some(namespace) = &self.namespace else { return Ok(()) };
        proxy.reach_into(namespace.clone());
        for (name, inside) in &self.passed_through {
            let authority = format!("{name}:{}", inside.port());
            let listener = namespace.listen(*inside).with_context(|| format!("cannot pass {authority} through"))?;
            proxy.pass_through(listener, &authority)?;
            // Some programs take localhost for ::1 alone, which a machine may not have.
            if inside.ip() == Ipv4Addr::LOCALHOST
                && let Ok(listener) = namespace.listen((Ipv6Addr::LOCALHOST, inside.port()).into())
            {
                proxy.pass_through(listener, &authority)?;
            }
        }
        Ok(())
    }

    /// On the command's loopback. Port 0 is any free one.
    pub(super) async fn listen(&self, port: u16) -> Result<TcpListener> {
        let address = SocketAddr::from((Ipv4Addr::LOCALHOST, port));
        let bound = if let Some(namespace) = &self.namespace {
            namespace.listen(address)
        } else {
            TcpListener::bind(address).await
        };
        bound.with_context(|| format!("cannot open the port {port} for the command; ask for port 0"))
    }

    /// The words that run `command` in it.
    pub(super) fn enter(&self, command: &[OsString]) -> Vec<OsString> {
        self.namespace.as_ref().map_or(command.into(), |namespace| namespace.enter(command))
    }
}

/// Adds `item` if it is new.
fn place_in<T: PartialEq>(items: &mut Vec<T>, item: T) -> usize {
    items.iter().position(|known| *known == item).unwrap_or_else(|| {
        items.push(item);
        items.len() - 1
    })
}

fn named_address(number: usize) -> IpAddr {
    Ipv4Addr::from_bits(FIRST_NAMED_ADDRESS.to_bits() + number as u32).into()
}
