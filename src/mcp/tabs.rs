//! `browser_open`, and the opening and listing of tabs.

use anyhow::Result;

use super::reply::Reply;
use crate::driver::{Connection, Driver};
use crate::terminal::shortened;

pub(super) async fn open(driver: &mut Driver, address: &str) -> Result<Reply> {
    let url = driver.address(address)?;
    let mut reply = connect(driver).await?;
    let connection = driver.connection()?;
    let (mut tabs, current) = (connection.tabs().await?, connection.current_number());
    tabs.sort_by_key(|(tab, _)| tab.number != current);
    if let Some((tab, _)) = tabs.iter().find(|(tab, info)| info.url == url.as_str() && !tab.has_crashed) {
        connection.switch(tab.number)?;
        // An error page is worth another try.
        if driver.page()?.state().await.is_ok_and(|state| state.status < 400 && !state.has_failed) {
            reply.say(format!("Tab {} is already there. browser_run \"reload\" loads it again.", tab.number));
            return Ok(reply);
        }
    } else if driver.page_in_any_state().is_err() {
        connection.add_tab().await?;
    }
    let page = driver.page_in_any_state()?;
    page.go(url.as_str()).await?;
    reply.is_error = driver.why_proxy_answered(&page).await.is_some();
    Ok(reply)
}

pub(super) async fn open_new(driver: &mut Driver, address: Option<&str>) -> Result<Reply> {
    let url = address.map(|address| driver.address(address)).transpose()?;
    let mut reply = connect(driver).await?;
    driver.connection()?.add_tab().await?;
    let page = driver.page()?;
    if let Some(url) = url {
        page.go(url.as_str()).await?;
    }
    reply.say(format!("This is tab {}.", page.tab.number));
    Ok(reply)
}

pub(super) async fn list(connection: &Connection) -> Result<Reply> {
    let (tabs, current) = (connection.tabs().await?, connection.current_number());
    let mut reply =
        if tabs.is_empty() { Reply::saying("No tab is open. Call browser_open.") } else { Reply::default() };
    for (tab, info) in tabs {
        let mark = if tab.number == current { " (current)" } else { "" };
        let (url, title) = (shortened(&info.url, 300), shortened(&info.title, 100));
        reply.quote(format!("tab {}{mark}: {url} {title:?}", tab.number));
    }
    Ok(reply)
}

async fn connect(driver: &mut Driver) -> Result<Reply> {
    let is_new_run = driver.run().is_none();
    driver.connect().await?;
    let run = driver.run().filter(|_| is_new_run);
    Ok(run.map(|run| Reply::saying(format!("Recording run {}.", run.writer.id()))).unwrap_or_default())
}
