//! Cookies, `localStorage` and `sessionStorage`. A secret's value is never shown.

use std::time::Duration;

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::connection::Connection;
use super::page::Page;
use crate::clock::now_ms;
use crate::mcp::reply::Reply;
use crate::redact::{MARKER, is_secret_name};
use crate::terminal::shortened;

const MAX_VALUE: usize = 2000;
const KEPT_SECONDS: u64 = 7 * 24 * 60 * 60;
/// A host allows a server only moments to end.
const KEEPING_DEADLINE: Duration = Duration::from_secs(2);

#[derive(clap::Subcommand)]
pub(crate) enum Access {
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
pub(crate) enum Area {
    Local,
    Session,
}

pub(crate) async fn cookies(page: &Page, access: Access) -> Result<Reply> {
    let (frame, _) = page.chosen_frames().await?;
    let jar = async |name: Option<&str>| {
        let mut answer = page.send("Network.getCookies", json!({ "urls": [frame.url] })).await?;
        let mut cookies: Vec<Value> = serde_json::from_value(answer["cookies"].take())?;
        cookies.retain(|cookie| name.is_none_or(|name| cookie["name"] == name));
        anyhow::Ok(cookies)
    };
    let (_, name, value) = access.announce(page, "cookies").await;
    match &access {
        Access::Get { .. } => {}
        Access::Set { .. } => {
            let cookie = json!({ "name": name, "value": value, "url": frame.url, "path": "/" });
            page.send("Network.setCookie", cookie).await.context("This page cannot have that cookie")?;
        }
        Access::Clear { name: None } => drop(page.send("Network.clearBrowserCookies", json!({})).await?),
        Access::Clear { .. } => {
            for cookie in jar(name).await? {
                let which = json!({ "name": name, "domain": cookie["domain"], "path": cookie["path"] });
                page.send("Network.deleteCookies", which).await?;
            }
        }
    }
    let line = |cookie: &Value| {
        let text = |field: &str| cookie[field].as_str().unwrap_or_default();
        let flags: String =
            ["httpOnly", "secure"].iter().filter(|flag| cookie[flag] == true).map(|flag| format!(", {flag}")).collect();
        let value = if cookie["httpOnly"] == true { MARKER } else { text("value") };
        format!("{} ({}{}{flags})", pair(page, text("name"), value), text("domain"), text("path"))
    };
    Ok(listing(jar(name).await?.iter().map(line).collect()))
}

pub(crate) async fn web_storage(page: &Page, area: Area, access: Access) -> Result<Reply> {
    let document = page.chosen_frames().await?.0.document().await?;
    let (verb, name, value) = access.announce(page, "storage").await;
    let items: Vec<(String, String)> =
        document.call("useStorage", json!([area == Area::Session, verb, name, value])).await?;
    Ok(listing(items.iter().map(|(name, value)| pair(page, name, value)).collect()))
}

/// A browser forgets its session cookies when it ends, and with them many a sign-in that the profile is meant to keep.
pub(crate) async fn keep_session_cookies(connection: &Connection) -> Result<()> {
    let root = connection.root.within(KEEPING_DEADLINE);
    let mut answer: Value = root.call("Storage.getCookies", json!({})).await?;
    let mut cookies: Vec<Value> = serde_json::from_value(answer["cookies"].take())?;
    cookies.retain(|cookie| cookie["session"] == true);
    cookies.iter_mut().for_each(|cookie| cookie["expires"] = (now_ms() / 1000 + KEPT_SECONDS).into());
    Ok(root.call::<Value>("Storage.setCookies", json!({ "cookies": cookies })).await.map(drop)?)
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
    let value = if is_secret_name(name) { MARKER.into() } else { page.recording().guarded.writer.redactor.text(value) };
    format!("{name}={}", shortened(&value, MAX_VALUE))
}

fn listing(lines: Vec<String>) -> Reply {
    if lines.is_empty() { Reply::saying("There are none.") } else { Reply::quoting(lines.join("\n")) }
}
