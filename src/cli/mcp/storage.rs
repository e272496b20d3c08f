//! The `cookies` and `storage` commands of `browser_run`. They never show a secret's value.

use anyhow::Result;
use serde_json::json;

use super::reply::Reply;
use crate::agent::driver::{Cookie, Page};
use crate::model::run::{MARKER, StepAction};
use crate::system::terminal::shortened;

/// A longer value is shortened to this many characters.
const MAX_VALUE: usize = 2000;

// What is done to cookies or to stored items. Without a name, `get` and `clear` apply to all of them.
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

// This chooses between `localStorage` and `sessionStorage`.
#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub(super) enum Area {
    Local,
    Session,
}

/// Gets, sets or clears cookies, and then lists the named cookie, or all of them.
pub(super) async fn cookies(page: &Page, access: Access) -> Result<Reply> {
    access.begin_step(page, StepAction::Cookies).await;
    match &access {
        Access::Get { .. } => {}
        Access::Set { name, value } => page.set_cookie(name, value).await?,
        Access::Clear { name } => page.clear_cookies(name.as_deref()).await?,
    }
    let cookies = page.cookies(access.name()).await?;
    Ok(listing(
        cookies.iter().map(|cookie| cookie_line(page, cookie)).collect(),
    ))
}

/// Gets, sets or clears items of the selected frame's web storage, and then lists the named item, or all of them.
pub(super) async fn web_storage(page: &Page, area: Area, access: Access) -> Result<Reply> {
    let document = page.chosen_frame().await?.document().await?;
    access.begin_step(page, StepAction::Storage).await;
    let is_session = area == Area::Session;
    let new_value = match &access {
        Access::Set { value, .. } => value,
        Access::Get { .. } | Access::Clear { .. } => "",
    };
    let arguments = json!([is_session, access.verb(), access.name(), new_value]);
    let items: Vec<(String, String)> = document.call("useStorage", arguments).await?;
    Ok(listing(
        items
            .iter()
            .map(|(name, value)| redacted_pair(page, name, value))
            .collect(),
    ))
}

impl Access {
    /// Opens a step, unless the access only reads. The label leaves out the value, which may be a secret.
    async fn begin_step(&self, page: &Page, action: StepAction) {
        if matches!(self, Self::Get { .. }) {
            return;
        }
        let label = format!("{action} {} {}", self.verb(), self.name().unwrap_or_default());
        page.begin(action, label.trim_end().into()).await;
    }

    fn verb(&self) -> &'static str {
        match self {
            Self::Get { .. } => "get",
            Self::Set { .. } => "set",
            Self::Clear { .. } => "clear",
        }
    }

    fn name(&self) -> Option<&str> {
        match self {
            Self::Get { name } | Self::Clear { name } => name.as_deref(),
            Self::Set { name, .. } => Some(name),
        }
    }
}

/// Describes a cookie, such as `theme=dark (shop.test/, secure)`.
fn cookie_line(page: &Page, cookie: &Cookie) -> String {
    // An HttpOnly cookie is hidden from the page's scripts, so it is hidden from the agent too.
    let value = if cookie.http_only { MARKER } else { &cookie.value };
    let mut attributes = format!("{}{}", cookie.domain, cookie.path);
    if cookie.http_only {
        attributes += ", httpOnly";
    }
    if cookie.secure {
        attributes += ", secure";
    }
    format!("{} ({attributes})", redacted_pair(page, &cookie.name, value))
}

/// Writes `name=value`. The whole value is masked if the name is that of a secret.
fn redacted_pair(page: &Page, name: &str, value: &str) -> String {
    let value = if page.redactor().is_secret_name(name) {
        MARKER.into()
    } else {
        page.redactor().text(value)
    };
    format!("{name}={}", shortened(&value, MAX_VALUE))
}

fn listing(lines: Vec<String>) -> Reply {
    if lines.is_empty() {
        Reply::saying("There are none.")
    } else {
        Reply::quoting(lines.join("\n"))
    }
}
