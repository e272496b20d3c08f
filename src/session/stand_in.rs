//! The executable that clients launch in Chrome's place. It asks the run for a browser, and lives
//! as long as that does.

use std::fs::{self, File, Permissions};
use std::io::{self, Read, Write};
use std::net::Shutdown;
use std::os::fd::AsFd;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::stand_in_socket::{Reply, Request, ask};
use crate::browser::Launch;

/// What clients pass only to Firefox or to WebKit.
const FOREIGN_FLAGS: [(&str, &str); 5] = [
    ("juggler-pipe", "Firefox"),
    ("marionette", "Firefox"),
    ("no-remote", "Firefox"),
    ("profile", "Firefox"),
    ("inspector-pipe", "WebKit"),
];

pub(super) fn install(scratch: &Path) -> Result<PathBuf> {
    let path = scratch.join("chrome");
    let quoted = |path: &Path| anyhow::Ok(shlex::try_quote(&path.to_string_lossy())?.into_owned());
    let call = format!("{} stand-in -- {}", quoted(&std::env::current_exe()?)?, quoted(&path)?);
    fs::write(&path, include_str!("stand-in.sh").replace("WEBWITNESS stand-in -- STAND_IN", &call))?;
    fs::set_permissions(&path, Permissions::from_mode(0o700))?;
    Ok(path)
}

/// Acts as the stand-in at `path`, given Chrome's arguments. A client's pipe is on stdin and stdout.
pub(crate) fn act(path: &Path, arguments: Vec<String>) -> Result<()> {
    let launch = Launch::asked(arguments);
    if let Some((_, name)) = FOREIGN_FLAGS.into_iter().find(|(flag, _)| launch.flag(flag).is_some()) {
        let why = format!(
            "{name} cannot be guarded, so it was not started; use Chromium (in Playwright, --project=chromium)"
        );
        ask(path, &Request::Warn(why.clone()))?;
        bail!("webwitness: {why}");
    }
    if let Some(flag) = ["version", "product-version"].into_iter().find(|flag| launch.flag(flag).is_some())
        && let (Reply::Program(program), _) = ask(path, &Request::Program)?
    {
        return Err(std::process::Command::new(program).arg(format!("--{flag}")).exec().into());
    }
    let (is_piped, profile) = (launch.flag("remote-debugging-pipe").is_some(), launch.profile());
    let (reply, stream) = ask(path, &Request::Launch(launch))?;
    if let Reply::Printed(text) = reply {
        return Ok(io::stdout().write_all(text.as_bytes())?);
    }
    if let Reply::Launched(Some((url, active_port))) = reply {
        if let Some(profile) = profile {
            let written =
                fs::create_dir_all(&profile).and_then(|()| fs::write(profile.join("DevToolsActivePort"), active_port));
            written.with_context(|| format!("cannot write to the profile {}", profile.display()))?;
        }
        let _ = writeln!(io::stderr(), "\nDevTools listening on {url}");
    }
    if is_piped {
        let (from_client, to_run) = (File::from(io::stdin().as_fd().try_clone_to_owned()?), stream.try_clone()?);
        std::thread::spawn(move || {
            pump(from_client, &to_run);
            to_run.shutdown(Shutdown::Write)
        });
    }
    pump(&stream, File::from(io::stdout().as_fd().try_clone_to_owned()?));
    Ok(())
}

/// `io::copy` would splice, which keeps a pipe locked while it waits for the socket.
fn pump(mut from: impl Read, mut to: impl Write) {
    let mut buffer = vec![0; 256 << 10];
    while let Ok(length @ 1..) = from.read(&mut buffer)
        && to.write_all(&buffer[..length]).is_ok()
    {}
}
