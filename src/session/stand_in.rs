//! The stand-in is the fake Chrome executable that clients launch. It asks the run to start the real browser, relays
//! the client's debugging pipe, and exits when that browser does.

use std::fs::{self, File, Permissions};
use std::io::{self, Read, Write};
use std::net::Shutdown;
use std::os::fd::AsFd;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::command_socket::{DebuggingPort, Reply, Request, ask};
use super::intended;
use crate::config::PlaywrightConfig;
use crate::record::browser::Launch;

/// The flags that clients pass only to Firefox or to WebKit, each with that browser's name.
const OTHER_BROWSERS_FLAGS: [(&str, &str); 5] = [
    ("juggler-pipe", "Firefox"),
    ("marionette", "Firefox"),
    ("no-remote", "Firefox"),
    ("profile", "Firefox"),
    ("inspector-pipe", "WebKit"),
];
/// The flags that make Chromium print its version and exit.
const VERSION_FLAGS: [&str; 2] = ["version", "product-version"];
const COPY_BUFFER_BYTES: usize = 256 << 10;

/// Writes the stand-in's script to the scratch folder, and returns its path.
pub(super) fn install(scratch: &Path) -> Result<PathBuf> {
    let path = scratch.join("chrome");
    let call = format!(
        "{} stand-in -- {}",
        shell_quoted(&std::env::current_exe()?)?,
        shell_quoted(&path)?
    );
    let script = include_str!("stand-in.sh").replace("WEBWITNESS stand-in -- STAND_IN", &call);
    fs::write(&path, script)?;
    fs::set_permissions(&path, Permissions::from_mode(0o700))?;
    Ok(path)
}

/// The stand-in's `main`. `path` is its script, `called_as` is the link to it that the client ran, and `arguments` are
/// those that the client meant for Chrome. The script has moved any debugging pipe to stdin and stdout.
pub(crate) fn act(path: &Path, called_as: PathBuf, mut arguments: Vec<String>) -> Result<()> {
    let intended = intended::take_from(&mut arguments, called_as);
    let mut launch = Launch::asked(arguments);
    launch.intended = Some(intended.clone());
    refuse_other_browsers(path, &launch)?;
    let version_flag = VERSION_FLAGS.into_iter().find(|flag| launch.flag(flag).is_some());
    if let Some(flag) = version_flag
        && let (Reply::Program(program), _) = ask(path, &Request::Program(intended))?
    {
        // The real browser takes this process over, so `exec` returns only if it fails.
        let error = std::process::Command::new(program).arg(format!("--{flag}")).exec();
        return Err(error.into());
    }

    let is_piped = launch.flag("remote-debugging-pipe").is_some();
    let profile = launch.profile();
    let (reply, stream) = ask(path, &Request::Launch(launch))?;
    match reply {
        Reply::Printed(text) => return Ok(io::stdout().write_all(text.as_bytes())?),
        Reply::Launched(Some(port)) => publish_port(&port, profile.as_deref())?,
        _ => {}
    }
    if is_piped {
        let from_client = File::from(io::stdin().as_fd().try_clone_to_owned()?);
        let to_run = stream.try_clone()?;
        std::thread::spawn(move || {
            copy_until_closed(from_client, &to_run);
            to_run.shutdown(Shutdown::Write)
        });
    }
    // The run closes the connection when the browser has ended.
    let to_client = File::from(io::stdout().as_fd().try_clone_to_owned()?);
    copy_until_closed(&stream, to_client);
    Ok(())
}

/// Fails, and leaves a warning in the run, if the client meant to launch Firefox or WebKit.
fn refuse_other_browsers(stand_in: &Path, launch: &Launch) -> Result<()> {
    for (flag, name) in OTHER_BROWSERS_FLAGS {
        if launch.flag(flag).is_some() {
            let config = PlaywrightConfig::read(Path::new("."));
            let flags = config.and_then(|config| config.chromium_flags());
            let flags = flags.unwrap_or("--project=chromium".into());
            let why = format!("{name} cannot be guarded, so it was not started; use Chromium (in Playwright, {flags})");
            ask(stand_in, &Request::Warn(why.clone()))?;
            bail!("webwitness: {why}");
        }
    }
    Ok(())
}

/// Publishes the debugging port as Chromium does: in the profile's `DevToolsActivePort` file, and on stderr.
fn publish_port(port: &DebuggingPort, profile: Option<&Path>) -> Result<()> {
    if let Some(profile) = profile {
        let cannot_write = || format!("cannot write to the profile {}", profile.display());
        fs::create_dir_all(profile).with_context(cannot_write)?;
        fs::write(profile.join("DevToolsActivePort"), &port.active_port_file).with_context(cannot_write)?;
    }
    let _ = writeln!(io::stderr(), "\nDevTools listening on {}", port.url);
    Ok(())
}

/// Copies until either side ends or fails. `io::copy` is avoided because it uses `splice`, which holds the pipe's lock
/// while it waits for the socket.
fn copy_until_closed(mut from: impl Read, mut to: impl Write) {
    let mut buffer = vec![0; COPY_BUFFER_BYTES];
    while let Ok(length @ 1..) = from.read(&mut buffer) {
        if to.write_all(&buffer[..length]).is_err() {
            return;
        }
    }
}

fn shell_quoted(path: &Path) -> Result<String> {
    Ok(shlex::try_quote(&path.to_string_lossy())?.into_owned())
}
