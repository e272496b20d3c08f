//! The process that keeps the network namespace of `--isolate` alive.
//!
//! It brings the loopback interface up, and then creates one socket for each byte that it reads from stdin. Stdin is a
//! Unix socket, over which it sends the new file descriptors back.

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

// These numbers are from netlink(7) and rtnetlink(7).
const HEADER_BYTES: u32 = 16;
const NEW_LINK: u16 = 16;
const NEW_ADDRESS: u16 = 20;
const REQUEST_WITH_ACKNOWLEDGEMENT: u16 = 0x5;
const LOOPBACK_INDEX: u32 = 1;
const LINK_UP: u32 = 1;
const LOCAL_ADDRESS: u16 = 2;

/// Configures the namespace, and serves sockets until stdin closes. `outer` is the parent's `/proc/self/ns/net` link,
/// used to check that this process really is in a new namespace.
pub(crate) fn keep_alive(outer: &Path, hosts: &str, addresses: &[IpAddr]) -> Result<()> {
    ensure!(
        std::fs::read_link("/proc/self/ns/net")? != outer,
        "unshare left the network as it was"
    );
    // This is an `ifinfomsg`: the family and type, the interface, its flags, and which flags to change.
    let link_up = [0, LOOPBACK_INDEX, LINK_UP, LINK_UP].map(u32::to_ne_bytes).concat();
    configure(NEW_LINK, &link_up).context("cannot bring loopback up")?;
    for address in addresses {
        configure(NEW_ADDRESS, &loopback_address_message(*address))
            .with_context(|| format!("cannot give loopback {address}"))?;
    }
    if !hosts.is_empty() {
        prepend_to_etc_hosts(hosts)?;
    }
    serve_sockets()
}

/// Bind-mounts a copy of `/etc/hosts` that starts with `hosts` over the original. Only this mount namespace sees it.
fn prepend_to_etc_hosts(hosts: &str) -> Result<()> {
    let mut file = tempfile::NamedTempFile::new()?;
    let existing = std::fs::read_to_string("/etc/hosts").unwrap_or_default();
    write!(file, "{hosts}{existing}")?;
    rustix::mount::mount_bind(file.path(), "/etc/hosts").context("cannot add the passthrough hosts to /etc/hosts")
}

/// Sends one byte to say that the namespace is ready. Then it answers a 1 with an IPv6 socket, and any other byte with
/// an IPv4 socket. If no socket can be made, the answer carries none.
fn serve_sockets() -> Result<()> {
    let mut channel = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    channel.write_all(&[0])?;
    let mut request = [0];
    while channel.read_exact(&mut request).is_ok() {
        let family = if request == [1] {
            AddressFamily::INET6
        } else {
            AddressFamily::INET
        };
        let new_socket = socket_with(family, SocketType::STREAM, SocketFlags::NONBLOCK, None).ok();
        let descriptor = new_socket.as_ref().map(AsFd::as_fd);
        let mut space = [std::mem::MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
        let mut passed = SendAncillaryBuffer::new(&mut space);
        passed.push(SendAncillaryMessage::ScmRights(descriptor.as_slice()));
        sendmsg(&channel, &[IoSlice::new(&[0])], &mut passed, SendFlags::empty())?;
    }
    Ok(())
}

/// Builds the `ifaddrmsg`, and its one attribute, that give `address` to the loopback interface.
fn loopback_address_message(address: IpAddr) -> Vec<u8> {
    let (family, bytes) = match address {
        IpAddr::V4(address) => (AddressFamily::INET, address.octets().to_vec()),
        IpAddr::V6(address) => (AddressFamily::INET6, address.octets().to_vec()),
    };
    let prefix_length = 8 * bytes.len() as u8;
    let head = [family.as_raw() as u8, prefix_length, 0, 0];
    let attribute_length = 4 + bytes.len() as u16;
    let attribute = [attribute_length, LOCAL_ADDRESS].map(u16::to_ne_bytes).concat();
    [&head[..], &LOOPBACK_INDEX.to_ne_bytes(), &attribute, &bytes].concat()
}

/// Sends the kernel one rtnetlink message, and reads its acknowledgement.
fn configure(kind: u16, body: &[u8]) -> io::Result<()> {
    let kernel = socket(AddressFamily::NETLINK, SocketType::RAW, None)?;
    let length = HEADER_BYTES + body.len() as u32;
    let kind_and_flags = [kind, REQUEST_WITH_ACKNOWLEDGEMENT].map(u16::to_ne_bytes).concat();
    let sequence_and_port = [0; 8];
    let message = [&length.to_ne_bytes()[..], &kind_and_flags, &sequence_and_port, body].concat();
    send(&kernel, &message, SendFlags::empty())?;

    // The acknowledgement is a header followed by zero, or by a negated error number.
    let mut answer = [0; 20];
    recv(&kernel, &mut answer, RecvFlags::empty())?;
    let [.., a, b, c, d] = answer;
    match i32::from_ne_bytes([a, b, c, d]) {
        0 => Ok(()),
        error => Err(io::Error::from_raw_os_error(-error)),
    }
}
