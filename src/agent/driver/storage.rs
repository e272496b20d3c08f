//! Reads, sets and clears cookies, and makes session cookies last in a persistent profile.

use std::time::Duration;

use anyhow::{Context, Result};

use super::connection::Connection;
use super::page::Page;
use crate::record::browser::cdp::network::{
    self, ClearBrowserCookiesParams, CookieParam, DeleteCookiesParams, GetCookiesParams, SetCookieParams,
    TimeSinceEpoch,
};
use crate::record::browser::cdp::{storage, tolerant};
use crate::system::clock::now_ms;

/// How long a session cookie lasts once [`keep_session_cookies`] has given it an expiry.
const PERSISTED_COOKIE_SECONDS: u64 = 7 * 24 * 60 * 60;
/// The deadline for [`keep_session_cookies`]. It is short because an MCP host gives its server little time to exit.
const PERSIST_DEADLINE: Duration = Duration::from_secs(2);

tolerant! {
    Jar = network::GetCookiesReturns { cookies: Vec<Cookie> }
    pub(crate) Cookie = network::Cookie {
        name: String, value: String, domain: String, path: String, http_only: bool, secure: bool,
    }
}

/// The answer to `Storage.getCookies`, read in the form that `Storage.setCookies` takes.
#[derive(serde::Deserialize)]
struct SettableCookies {
    cookies: Vec<CookieParam>,
}

impl Page {
    /// Lists the cookies of the chosen frame's address, or only those with this name.
    pub(crate) async fn cookies(&self, name: Option<&str>) -> Result<Vec<Cookie>> {
        let urls = Some(vec![self.chosen_frame().await?.url.clone()]);
        let Jar { mut cookies } = self.tab.session.call_as(GetCookiesParams { urls }).await?;
        cookies.retain(|cookie| name.is_none_or(|name| cookie.name == name));
        Ok(cookies)
    }

    /// Sets a cookie for the whole site of the chosen frame.
    pub(crate) async fn set_cookie(&self, name: &str, value: &str) -> Result<()> {
        let frame = self.chosen_frame().await?;
        let cookie = SetCookieParams {
            url: Some(frame.url.clone()),
            path: Some("/".into()),
            ..SetCookieParams::new(name, value)
        };
        self.tab
            .session
            .call(cookie)
            .await
            .context("This page cannot have that cookie")?;
        Ok(())
    }

    /// Deletes the chosen frame's cookies with this name. Without a name, it deletes all of the browser's cookies.
    pub(crate) async fn clear_cookies(&self, name: Option<&str>) -> Result<()> {
        if name.is_none() {
            self.tab.session.call(ClearBrowserCookiesParams {}).await?;
            return Ok(());
        }
        for Cookie { name, domain, path, .. } in self.cookies(name).await? {
            let delete = DeleteCookiesParams {
                domain: Some(domain),
                path: Some(path),
                ..name.into()
            };
            self.tab.session.call(delete).await?;
        }
        Ok(())
    }
}

/// Gives each session cookie an expiry. The browser would otherwise discard it on exit, and the persistent profile
/// would lose its sign-ins.
pub(super) async fn keep_session_cookies(connection: &Connection) -> Result<()> {
    let root = connection.root.within(PERSIST_DEADLINE);
    let SettableCookies { mut cookies } = root.call_as(storage::GetCookiesParams::default()).await?;
    // CDP gives a session cookie's expiry as -1.
    cookies.retain(|cookie| cookie.expires.as_ref().is_none_or(|expires| *expires.inner() < 0.0));
    let expires = TimeSinceEpoch::new((now_ms() / 1000 + PERSISTED_COOKIE_SECONDS) as f64);
    for cookie in &mut cookies {
        cookie.expires = Some(expires.clone());
    }
    if !cookies.is_empty() {
        root.call(storage::SetCookiesParams::new(cookies)).await?;
    }
    Ok(())
}
