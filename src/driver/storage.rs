//! Cookies.

use std::time::Duration;

use anyhow::{Context, Result};

use super::connection::Connection;
use super::page::Page;
use crate::browser::cdp::network::{
    self, ClearBrowserCookiesParams, CookieParam, DeleteCookiesParams, GetCookiesParams, SetCookieParams,
    TimeSinceEpoch,
};
use crate::browser::cdp::{storage, tolerant};
use crate::clock::now_ms;

const KEPT_SECONDS: u64 = 7 * 24 * 60 * 60;
/// A host allows a server only moments to end.
const KEEPING_DEADLINE: Duration = Duration::from_secs(2);

tolerant! {
    Jar = network::GetCookiesReturns { cookies: Vec<Cookie> }
    pub(crate) Cookie = network::Cookie { name: String, value: String, domain: String, path: String, http_only: bool, secure: bool }
}

/// The cookies as they can be set again.
#[derive(serde::Deserialize)]
struct Settable {
    cookies: Vec<CookieParam>,
}

impl Page {
    /// The chosen frame's, or only those of this name.
    pub(crate) async fn cookies(&self, name: Option<&str>) -> Result<Vec<Cookie>> {
        let urls = Some(vec![self.chosen_frames().await?.0.url.clone()]);
        let Jar { mut cookies } = self.tab.session.call_as(GetCookiesParams { urls }).await?;
        cookies.retain(|cookie| name.is_none_or(|name| cookie.name == name));
        Ok(cookies)
    }

    pub(crate) async fn set_cookie(&self, name: &str, value: &str) -> Result<()> {
        let (url, path) = (Some(self.chosen_frames().await?.0.url.clone()), Some("/".into()));
        let set = self.tab.session.call(SetCookieParams { url, path, ..SetCookieParams::new(name, value) });
        set.await.map(drop).context("This page cannot have that cookie")
    }

    /// Those of this name, or else all of the browser's.
    pub(crate) async fn clear_cookies(&self, name: Option<&str>) -> Result<()> {
        if name.is_none() {
            return Ok(self.tab.session.call(ClearBrowserCookiesParams {}).await.map(drop)?);
        }
        for Cookie { name, domain, path, .. } in self.cookies(name).await? {
            let delete = DeleteCookiesParams { domain: Some(domain), path: Some(path), ..name.into() };
            self.tab.session.call(delete).await?;
        }
        Ok(())
    }
}

/// A browser forgets its session cookies when it ends, and with them many a sign-in that the profile is meant to keep.
pub(super) async fn keep_session_cookies(connection: &Connection) -> Result<()> {
    let root = connection.root.within(KEEPING_DEADLINE);
    let Settable { mut cookies } = root.call_as(storage::GetCookiesParams::default()).await?;
    // A session cookie expires at -1.
    cookies.retain(|cookie| cookie.expires.as_ref().is_none_or(|expires| *expires.inner() < 0.0));
    let expires = TimeSinceEpoch::new((now_ms() / 1000 + KEPT_SECONDS) as f64);
    cookies.iter_mut().for_each(|cookie| cookie.expires = Some(expires.clone()));
    if !cookies.is_empty() {
        root.call(storage::SetCookiesParams::new(cookies)).await?;
    }
    Ok(())
}
