//! The network namespace of `--isolate`, which has loopback and nothing else.
//!
//! `unshare` makes it for a process of ours, which holds it and makes sockets in it for us. A socket stays in the
//! namespace where it was made, so we listen and connect in there without entering it. `nsenter` starts the command.

#[cfg(target_os = "linux")]
mod holder;

use std::ffi::OsString;
use std::io::{self, IoSliceMut, Read, Write};
use std::net::{IpAddr, SocketAddr};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::Mutex;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use rustix::io::{FdFlags, fcntl_setfd};
use rustix::net::{RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, recvmsg};
use tokio::net::{TcpListener, TcpSocket};

use crate::locked::Locked;
#[cfg(target_os = "linux")]
pub(crate) use holder::hold;

/// The hidden command that the holder runs.
pub(crate) const HOLDER_COMMAND: &str = "hold-namespace";
const ANSWER_TIMEOUT: Duration = Duration::from_secs(10);
const REMEDY: &str = "the system must let you make user namespaces. On Ubuntu 24.04: sudo sysctl -w \
    kernel.apparmor_restrict_unprivileged_userns=0. In Docker: --security-opt seccomp=unconfined. \
    Or use --proxy-env, which guards only the programs that honour it";

pub(crate) struct Namespace {
    /// `nsenter` with its arguments.
    entrance: Vec<OsString>,
    /// To the holder, which ends when this closes.
    channel: Mutex<UnixStream>,
    /// Where we ourselves listen in it.
    our_ports: Mutex<Vec<u16>>,
}

impl Namespace {
    /// Its loopback also has `addresses`, and its `/etc/hosts` also has the lines `hosts`.
    pub(crate) fn create(addresses: &[IpAddr], hosts: &str) -> Result<Self> {
        ensure!(
            cfg!(target_os = "linux"),
            "--isolate needs Linux; here, --proxy-env guards the programs that honour it"
        );
        let tool =
            |name| which::which(name).ok().with_context(|| format!("--isolate needs {name}; install util-linux"));
        let (unshare, nsenter) = (tool("unshare")?, tool("nsenter")?);
        let attempt = |is_unprivileged| Self::start([&unshare, &nsenter], is_unprivileged, addresses, hosts);
        // Root would lose its rights over other users' files in a user namespace.
        let as_root = rustix::process::geteuid().is_root().then(|| attempt(false).ok()).flatten();
        let made = as_root.map_or_else(|| attempt(true), Ok);
        made.map_err(|why| anyhow!("--isolate cannot make a network namespace ({why:#}); {REMEDY}"))
    }

    /// The words that run `command` inside. The process is the command's own, with no other between.
    pub(crate) fn enter(&self, command: &[OsString]) -> Vec<OsString> {
        [&self.entrance, command].concat()
    }

    pub(crate) fn listen(&self, address: SocketAddr) -> io::Result<TcpListener> {
        let socket = self.socket(address)?;
        socket.set_reuseaddr(true)?;
        socket.bind(address)?;
        self.our_ports.locked().push(socket.local_addr()?.port());
        socket.listen(1024)
    }

    /// A socket to connect with, if a server that the command has started could be at `address`.
    pub(crate) fn socket_towards(&self, address: SocketAddr) -> Option<TcpSocket> {
        let is_possible = address.ip().is_loopback() && !self.our_ports.locked().contains(&address.port());
        is_possible.then(|| self.socket(address).ok())?
    }

    fn start(
        [unshare, nsenter]: [&PathBuf; 2],
        is_unprivileged: bool,
        addresses: &[IpAddr],
        hosts: &str,
    ) -> Result<Self> {
        let (mut making, mut entering) = (vec!["--net"], vec!["--net"]);
        if is_unprivileged {
            making.extend(["--user", "--map-current-user", "--keep-caps"]);
            entering.extend(["--user", "--preserve-credentials"]);
        }
        if !hosts.is_empty() {
            making.extend(["--mount", "--propagation=slave"]);
            entering.extend(["--mount", "--wd"]);
        }
        let (mut channel, theirs) = UnixStream::pair()?;
        channel.set_read_timeout(Some(ANSWER_TIMEOUT))?;
        let mut command = Command::new(unshare);
        command.args(making).arg("--").arg(std::env::current_exe()?).arg(HOLDER_COMMAND);
        command.arg(std::fs::read_link("/proc/self/ns/net")?).arg(hosts).args(addresses.iter().map(IpAddr::to_string));
        // Its own group keeps Ctrl-C from it.
        command.stdin(OwnedFd::from(theirs)).stdout(Stdio::null()).stderr(Stdio::piped()).process_group(0);
        let holder = command.spawn()?;
        drop(command);
        if channel.read_exact(&mut [0]).is_err() {
            return Err(complaint(holder));
        }
        let target = format!("--target={}", holder.id());
        let entrance = [nsenter.into()].into_iter().chain(entering.into_iter().chain([&*target, "--"]).map(Into::into));
        Ok(Self { entrance: entrance.collect(), channel: channel.into(), our_ports: Mutex::default() })
    }

    fn socket(&self, like: SocketAddr) -> io::Result<TcpSocket> {
        let mut channel = self.channel.locked();
        channel.write_all(&[u8::from(like.is_ipv6())])?;
        let mut space = [std::mem::MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
        let mut passed = RecvAncillaryBuffer::new(&mut space);
        recvmsg(&*channel, &mut [IoSliceMut::new(&mut [0])], &mut passed, RecvFlags::empty())?;
        let socket = passed
            .drain()
            .find_map(|it| if let RecvAncillaryMessage::ScmRights(mut all) = it { all.next() } else { None });
        let socket = socket.ok_or(io::ErrorKind::AddrNotAvailable)?;
        fcntl_setfd(&socket, FdFlags::CLOEXEC)?;
        Ok(TcpSocket::from_std_stream(socket.into()))
    }
}

fn complaint(mut holder: Child) -> anyhow::Error {
    let _ = holder.kill();
    let said = holder.wait_with_output().map(|output| String::from_utf8_lossy(&output.stderr).into_owned());
    anyhow!("{}", said.unwrap_or_default().lines().next().unwrap_or("unshare gave no reason"))
}
