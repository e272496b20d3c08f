//! Runs the `reset` setting's command, which puts the app's data back before a rerun.

use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use tokio::process::Command;
use tokio::time::timeout;

use crate::config::Settings;
use crate::system::terminal::say;

const TIMEOUT: Duration = Duration::from_secs(600);

/// Does nothing if there is no such setting, or if the data is replayed and so needs none.
pub(super) async fn reset_data(settings: &Settings) -> Result<()> {
    let Some(command) = settings.reset.as_ref().filter(|_| settings.replay.is_none()) else {
        return Ok(());
    };
    say("putting the app's data back with the `reset` setting");
    let folder = settings
        .file
        .as_deref()
        .and_then(Path::parent)
        .unwrap_or(Path::new("."));
    // Under `mcp`, stdin and stdout carry the protocol.
    let mut shell = Command::new("sh");
    shell
        .args(["-c", command])
        .current_dir(folder)
        .stdin(Stdio::null())
        .stdout(std::io::stderr())
        .kill_on_drop(true);
    let ended = timeout(TIMEOUT, shell.status()).await;
    let status = ended.context("the `reset` command ran for 10 minutes; make it end once the data is back")?;
    let status = status.context("cannot start a shell for the `reset` command")?;
    ensure!(
        status.success(),
        "the `reset` command failed ({status}), so nothing was taken again; mend it in webwitness.toml"
    );
    Ok(())
}
