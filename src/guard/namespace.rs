//! The network namespace of `--isolate`, which has loopback and nothing else.
//!
//! `unshare` creates the namespace for a helper process, the keeper, which keeps it alive and creates sockets in it on
//! request. A socket stays in the namespace where it was created, so we can listen and connect there without entering
//! it. `nsenter` starts the wrapped command inside.

#[cfg(target_os = "linux")]
mod keeper;

use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::net::{IpAddr, SocketAddr};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::Mutex;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use tokio::net::{TcpListener, TcpSocket};

use crate::system::descriptors;
use crate::system::locked::Locked;
#[cfg(target_os = "linux")]
pub(crate) use keeper::keep_alive;

/// The hidden subcommand that the keeper runs.
pub(crate) const KEEPER_COMMAND: &str = "keep-namespace";
/// How long the keeper has to become ready, or to send a socket.
const ANSWER_TIMEOUT: Duration = Duration::from_secs(10);
const LISTEN_BACKLOG: u32 = 1024;
const REMEDY: &str = "the system must let you make user namespaces. On Ubuntu 24.04: sudo sysctl -w \
    kernel.apparmor_restrict_unprivileged_userns=0. In Docker: --security-opt seccomp=unconfined. \
    Or use --proxy-env, which guards only the programs that honour it";

pub(crate) struct Namespace {
    /// The `nsenter` command line that enters the namespace.
    nsenter_command: Vec<OsString>,
    /// The connection to the keeper, which exits when this closes.
    channel: Mutex<UnixStream>,
    /// The ports on which webwitness itself listens in the namespace.
    our_ports: Mutex<Vec<u16>>,
}

/// The paths of the programs from util-linux that make and enter a namespace.
struct Tools {
    unshare: PathBuf,
    nsenter: PathBuf,
}

/// Where the right to make a network namespace comes from.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Privilege {
    Root,
    UserNamespace,
}

impl Namespace {
    /// Makes a namespace whose loopback also has `addresses`, and whose `/etc/hosts` also has the lines in `hosts`.
    pub(crate) fn create(addresses: &[IpAddr], hosts: &str) -> Result<Self> {
        ensure!(
            cfg!(target_os = "linux"),
            "--isolate needs Linux; here, --proxy-env guards the programs that honour it"
        );
        let find_tool = |name| {
            which::which(name)
                .ok()
                .with_context(|| format!("--isolate needs {name}; install util-linux"))
        };
        let tools = Tools {
            unshare: find_tool("unshare")?,
            nsenter: find_tool("nsenter")?,
        };
        // Root would lose its rights over other users' files in a user namespace, so it first tries without one.
        if rustix::process::geteuid().is_root()
            && let Ok(namespace) = Self::start(&tools, Privilege::Root, addresses, hosts)
        {
            return Ok(namespace);
        }
        Self::start(&tools, Privilege::UserNamespace, addresses, hosts)
            .map_err(|why| anyhow!("--isolate cannot make a network namespace ({why:#}); {REMEDY}"))
    }

    /// Returns a command line that runs `command` in the namespace. `nsenter` replaces itself with the command, so no
    /// other process stands between.
    pub(crate) fn enter(&self, command: &[OsString]) -> Vec<OsString> {
        [&self.nsenter_command, command].concat()
    }

    /// Listens on `address` inside the namespace.
    pub(crate) fn listen(&self, address: SocketAddr) -> io::Result<TcpListener> {
        let socket = self.socket(address)?;
        socket.set_reuseaddr(true)?;
        socket.bind(address)?;
        self.our_ports.locked().push(socket.local_addr()?.port());
        socket.listen(LISTEN_BACKLOG)
    }

    /// Creates a socket inside the namespace, for connecting to a server that the command may have started at
    /// `address`. Returns `None` if `address` is not loopback, or is one of our own ports.
    pub(crate) fn socket_towards(&self, address: SocketAddr) -> Option<TcpSocket> {
        if !address.ip().is_loopback() || self.our_ports.locked().contains(&address.port()) {
            return None;
        }
        self.socket(address).ok()
    }

    /// Starts the keeper in a new namespace, and waits until it is ready.
    fn start(tools: &Tools, privilege: Privilege, addresses: &[IpAddr], hosts: &str) -> Result<Self> {
        let mut unshare_flags = vec!["--net"];
        let mut nsenter_flags = vec!["--net"];
        if privilege == Privilege::UserNamespace {
            unshare_flags.extend(["--user", "--map-current-user", "--keep-caps"]);
            nsenter_flags.extend(["--user", "--preserve-credentials"]);
        }
        if !hosts.is_empty() {
            unshare_flags.extend(["--mount", "--propagation=slave"]);
            nsenter_flags.extend(["--mount", "--wd"]);
        }
        let (mut channel, keepers_end) = UnixStream::pair()?;
        channel.set_read_timeout(Some(ANSWER_TIMEOUT))?;
        let mut command = Command::new(&tools.unshare);
        command
            .args(unshare_flags)
            .arg("--")
            .arg(std::env::current_exe()?)
            .arg(KEEPER_COMMAND);
        command
            .arg(std::fs::read_link("/proc/self/ns/net")?)
            .arg(hosts)
            .args(addresses.iter().map(IpAddr::to_string));
        command
            .stdin(OwnedFd::from(keepers_end))
            .stdout(Stdio::null())
            .stderr(Stdio::piped());
        // In a process group of its own, the keeper does not receive Ctrl-C.
        command.process_group(0);
        let keeper = command.spawn()?;
        // This closes our copy of the keeper's end, so that the read below ends if the keeper exits.
        drop(command);
        if channel.read_exact(&mut [0]).is_err() {
            return Err(kill_and_explain(keeper));
        }
        let mut nsenter_command = vec![OsString::from(&tools.nsenter)];
        nsenter_command.extend(nsenter_flags.into_iter().map(OsString::from));
        nsenter_command.push(format!("--target={}", keeper.id()).into());
        nsenter_command.push("--".into());
        Ok(Self {
            nsenter_command,
            channel: channel.into(),
            our_ports: Mutex::default(),
        })
    }

    /// Asks the keeper for a new socket of the same family as `address`.
    fn socket(&self, address: SocketAddr) -> io::Result<TcpSocket> {
        let mut channel = self.channel.locked();
        channel.write_all(&[u8::from(address.is_ipv6())])?;
        let socket = descriptors::receive(&channel)?
            .pop()
            .ok_or(io::ErrorKind::AddrNotAvailable)?;
        Ok(TcpSocket::from_std_stream(socket.into()))
    }
}

/// Kills a keeper that did not become ready, and makes an error of the first line of its stderr.
fn kill_and_explain(mut keeper: Child) -> anyhow::Error {
    let _ = keeper.kill();
    let stderr = keeper
        .wait_with_output()
        .map(|output| output.stderr)
        .unwrap_or_default();
    let stderr = String::from_utf8_lossy(&stderr);
    anyhow!("{}", stderr.lines().next().unwrap_or("unshare gave no reason"))
}
