//! The process that holds the namespace. It sets loopback up, and then makes a socket for each byte on its stdin.

use std::io::{self, IoSlice, Read, Write};
use std::net::IpAddr;
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use rustix::net::{
    AddressFamily, RecvFlags, SendAncillaryBuffer, SendAncillaryMessage, SendFlags, SocketFlags, SocketType, recv,
    send, sendmsg, socket, socket_with,
};

// From rtnetlink(7).
const NEW_LINK: u16 = 16;
const NEW_ADDRESS: u16 = 20;
const REQUEST_WITH_ACKNOWLEDGEMENT: u16 = 0x5;
const LOOPBACK_INDEX: u32 = 1;
const LINK_UP: u32 = 1;
const LOCAL_ADDRESS: u16 = 2;

/// `outer` names the network namespace of the run itself.
pub(crate) fn hold(outer: &Path, hosts: &str, addresses: &[IpAddr]) -> Result<()> {
    ensure!(std::fs::read_link("/proc/self/ns/net")? != outer, "unshare left the network as it was");
    let up = [0, LOOPBACK_INDEX, LINK_UP, LINK_UP].map(u32::to_ne_bytes).concat();
    configure(NEW_LINK, &up).context("cannot bring loopback up")?;
    for address in addresses {
        configure(NEW_ADDRESS, &on_loopback(*address)).with_context(|| format!("cannot give loopback {address}"))?;
    }
    if !hosts.is_empty() {
        let mut file = tempfile::NamedTempFile::new()?;
        write!(file, "{hosts}{}", std::fs::read_to_string("/etc/hosts").unwrap_or_default())?;
        rustix::mount::mount_bind(file.path(), "/etc/hosts")
            .context("cannot add the passthrough hosts to /etc/hosts")?;
    }

    let (mut channel, mut is_ipv6) = (UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?), [0]);
    channel.write_all(&[0])?;
    while channel.read_exact(&mut is_ipv6).is_ok() {
        let family = if is_ipv6 == [1] { AddressFamily::INET6 } else { AddressFamily::INET };
        let made = socket_with(family, SocketType::STREAM, SocketFlags::NONBLOCK, None).ok();
        let descriptors = Vec::from_iter(made.as_ref().map(AsFd::as_fd));
        let mut space = [std::mem::MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
        let mut passed = SendAncillaryBuffer::new(&mut space);
        passed.push(SendAncillaryMessage::ScmRights(&descriptors));
        sendmsg(&channel, &[IoSlice::new(&[0])], &mut passed, SendFlags::empty())?;
    }
    Ok(())
}

/// An `ifaddrmsg` and its one attribute.
fn on_loopback(address: IpAddr) -> Vec<u8> {
    let (family, bytes) = match address {
        IpAddr::V4(address) => (AddressFamily::INET, address.octets().to_vec()),
        IpAddr::V6(address) => (AddressFamily::INET6, address.octets().to_vec()),
    };
    let head = [family.as_raw() as u8, 8 * bytes.len() as u8, 0, 0];
    let attribute = [4 + bytes.len() as u16, LOCAL_ADDRESS].map(u16::to_ne_bytes).concat();
    [&head[..], &LOOPBACK_INDEX.to_ne_bytes(), &attribute, &bytes].concat()
}

/// Sends the kernel one routing message, and reads its acknowledgement.
fn configure(kind: u16, body: &[u8]) -> io::Result<()> {
    let kernel = socket(AddressFamily::NETLINK, SocketType::RAW, None)?;
    let (length, kind) = (16 + body.len() as u32, [kind, REQUEST_WITH_ACKNOWLEDGEMENT].map(u16::to_ne_bytes).concat());
    send(&kernel, &[&length.to_ne_bytes()[..], &kind, &[0; 8], body].concat(), SendFlags::empty())?;
    let mut answer = [0; 20];
    recv(&kernel, &mut answer, RecvFlags::empty())?;
    let [.., a, b, c, d] = answer;
    match i32::from_ne_bytes([a, b, c, d]) {
        0 => Ok(()),
        error => Err(io::Error::from_raw_os_error(-error)),
    }
}
