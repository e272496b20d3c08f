//! Cookies, `localStorage` and `sessionStorage`, for `browser_run`. A secret's value is never shown.

use anyhow::Result;
use serde_json::json;

use super::reply::Reply;
use crate::driver::{Cookie, Page};
use crate::run::MARKER;
use crate::terminal::shortened;

const MAX_VALUE: usize = 2000;

#[derive(clap::Subcommand)]
pub(super) enum Access {
    Get {
        name: Option<String>,
    },
    Set {
        name: String,
        #[arg(allow_hyphen_values = true)]
        value: String,
    },
    #[command(alias = "remove", alias = "delete")]
    Clear {
        name: Option<String>,
    },
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub(super) enum Area {
    Local,
    Session,
}

pub(super) async fn cookies(page: &Page, access: Access) -> Result<Reply> {
    let (_, name, value) = access.announce(page, "cookies").await;
    match &access {
        Access::Get { .. } => {}
        Access::Set { name, .. } => page.set_cookie(name, value).await?,
        Access::Clear { .. } => page.clear_cookies(name).await?,
    }
    let line = |Cookie { name, value, domain, path, http_only, secure }| {
        let flags =
            [(http_only, ", httpOnly"), (secure, ", secure")].map(|(is_set, flag)| if is_set { flag } else { "" });
        format!("{} ({domain}{path}{})", pair(page, &name, if http_only { MARKER } else { &value }), flags.concat())
    };
    Ok(listing(page.cookies(name).await?.into_iter().map(line).collect()))
}

pub(super) async fn web_storage(page: &Page, area: Area, access: Access) -> Result<Reply> {
    let document = page.chosen_frames().await?.0.document().await?;
    let (verb, name, value) = access.announce(page, "storage").await;
    let items: Vec<(String, String)> =
        document.call("useStorage", json!([area == Area::Session, verb, name, value])).await?;
    Ok(listing(items.iter().map(|(name, value)| pair(page, name, value)).collect()))
}

impl Access {
    /// Opens a step if it changes anything, and gives its verb, name and value.
    async fn announce(&self, page: &Page, place: &'static str) -> (&str, Option<&str>, &str) {
        let (verb, name, value) = match self {
            Self::Get { name } => return ("get", name.as_deref(), ""),
            Self::Set { name, value } => ("set", Some(name.as_str()), value.as_str()),
            Self::Clear { name } => ("clear", name.as_deref(), ""),
        };
        page.begin(place, format!("{place} {verb} {}", name.unwrap_or_default()).trim_end().into()).await;
        (verb, name, value)
    }
}

fn pair(page: &Page, name: &str, value: &str) -> String {
    let value = if page.redactor().is_secret_name(name) { MARKER.into() } else { page.redactor().text(value) };
    format!("{name}={}", shortened(&value, MAX_VALUE))
}

fn listing(lines: Vec<String>) -> Reply {
    if lines.is_empty() { Reply::saying("There are none.") } else { Reply::quoting(lines.join("\n")) }
}
