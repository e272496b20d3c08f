//! Addresses as people type them, and only of a kind that the guard watches over.

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use url::Url;

use crate::config::FILE_NAME;
use crate::terminal::shortened;

pub(super) fn parse(address: &str, upload_dirs: &[PathBuf]) -> Result<Url> {
    let address = address.trim();
    let after_colon = address.split_once(':').map(|(_, rest)| rest);
    let has_scheme =
        !address.starts_with('[') && after_colon.is_some_and(|rest| !rest.starts_with(|it: char| it.is_ascii_digit()));
    let complete = |scheme| if has_scheme { Url::parse(address) } else { Url::parse(&format!("{scheme}://{address}")) };
    let is_public = |url: &Url| {
        url.port().is_none() && url.domain().is_some_and(|name| name.contains('.') && !name.ends_with(".localhost"))
    };
    let url = complete("http").and_then(|url| if is_public(&url) { complete("https") } else { Ok(url) });
    let url = url.ok().filter(|_| !address.starts_with(['/', '.']));
    let url = url.with_context(|| {
        format!("{:?} is not a URL. Write such as http://localhost:3000/.", shortened(address, 200))
    })?;
    match url.scheme() {
        "http" | "https" | "data" => {}
        "about" if url.path() == "blank" => {}
        "file" => {
            let path =
                url.to_file_path().ok().and_then(|path| path.canonicalize().ok()).context("There is no such file.")?;
            let mut folders = upload_dirs.iter().filter_map(|folder| folder.canonicalize().ok());
            ensure!(
                folders.any(|folder| path.starts_with(folder)),
                "The file is refused: it is outside the folders that upload_dirs in {FILE_NAME} allows."
            );
        }
        other => bail!("A {other}: address is refused. Open an http or https one."),
    }
    Ok(url)
}
