//! Parses addresses as people type them, and refuses URL schemes that would bypass the guard.

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use url::Url;

use crate::config::FILE_NAME;
use crate::system::terminal::shortened;

/// Turns text such as `localhost:3000` into a URL that may be opened. A `file:` URL must be inside one of
/// `upload_dirs`.
pub(super) fn parse(address: &str, upload_dirs: &[PathBuf]) -> Result<Url> {
    let address = address.trim();
    let url = parse_with_default_scheme(address).with_context(|| {
        format!(
            "{:?} is not a URL. Write such as http://localhost:3000/.",
            shortened(address, 200)
        )
    })?;
    match url.scheme() {
        "http" | "https" | "data" => {}
        "about" if url.path() == "blank" => {}
        "file" => check_file(&url, upload_dirs)?,
        other => bail!("A {other}: address is refused. Open an http or https one."),
    }
    Ok(url)
}

/// Parses an address. One without a scheme gets `https` if it looks like a public site, and `http` otherwise.
fn parse_with_default_scheme(address: &str) -> Option<Url> {
    let is_path = address.starts_with(['/', '.']);
    if is_path {
        return None;
    }
    if has_scheme(address) {
        return Url::parse(address).ok();
    }
    let plain = Url::parse(&format!("http://{address}")).ok()?;
    if looks_public(&plain) {
        Url::parse(&format!("https://{address}")).ok()
    } else {
        Some(plain)
    }
}

/// Whether the address starts with a scheme. A colon that is in an IPv6 address or before a port does not count.
fn has_scheme(address: &str) -> bool {
    let Some((_, after_colon)) = address.split_once(':') else {
        return false;
    };
    !address.starts_with('[') && !after_colon.starts_with(|first: char| first.is_ascii_digit())
}

/// Whether the URL has a dotted domain name outside `.localhost`, and no port.
fn looks_public(url: &Url) -> bool {
    let has_public_name = url
        .domain()
        .is_some_and(|name| name.contains('.') && !name.ends_with(".localhost"));
    has_public_name && url.port().is_none()
}

/// Fails unless the file exists, and lies within one of `upload_dirs` once symlinks are followed.
fn check_file(url: &Url, upload_dirs: &[PathBuf]) -> Result<()> {
    let path = url
        .to_file_path()
        .ok()
        .and_then(|path| path.canonicalize().ok())
        .context("There is no such file.")?;
    let mut folders = upload_dirs.iter().filter_map(|folder| folder.canonicalize().ok());
    ensure!(
        folders.any(|folder| path.starts_with(folder)),
        "The file is refused: it is outside the folders that upload_dirs in {FILE_NAME} allows."
    );
    Ok(())
}
