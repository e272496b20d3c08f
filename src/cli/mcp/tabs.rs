//! The tool `browser_open`, and the opening and listing of tabs.

use anyhow::Result;
use url::Url;

use super::reply::Reply;
use crate::agent::driver::{Connection, Driver};
use crate::system::terminal::shortened;

const MAX_URL_CHARACTERS: usize = 300;
const MAX_TITLE_CHARACTERS: usize = 100;

/// Switches to a tab that is already at the address, or else loads the address in the current tab.
pub(super) async fn open(driver: &mut Driver, address: &str) -> Result<Reply> {
    let url = driver.address(address)?;
    let mut reply = connect(driver).await?;
    let connection = driver.connection()?;
    if let Some(number) = tab_at(&connection, &url).await? {
        connection.switch(number)?;
        let state = driver.page()?.state().await;
        // Reload the tab if it shows an error page. Leave any other page as it is.
        if state.is_ok_and(|state| state.status < 400 && !state.has_failed) {
            reply.say(format!(
                "Tab {number} is already there. browser_run \"reload\" loads it again."
            ));
            return Ok(reply);
        }
    } else if driver.page_in_any_state().is_err() {
        // The current tab has closed.
        connection.add_tab().await?;
    }
    let page = driver.page_in_any_state()?;
    page.go(url.as_str()).await?;
    reply.is_error = driver.why_proxy_answered(&page).await.is_some();
    Ok(reply)
}

/// Opens a new tab, which stays blank if there is no address.
pub(super) async fn open_new(driver: &mut Driver, address: Option<&str>) -> Result<Reply> {
    let url = address.map(|address| driver.address(address)).transpose()?;
    let mut reply = connect(driver).await?;
    driver.connection()?.add_tab().await?;
    let page = driver.page()?;
    if let Some(url) = url {
        page.go(url.as_str()).await?;
        reply.is_error = driver.why_proxy_answered(&page).await.is_some();
    }
    reply.say(format!("This is tab {}.", page.tab.number));
    Ok(reply)
}

pub(super) async fn list(connection: &Connection) -> Result<Reply> {
    let tabs = connection.tabs().await?;
    if tabs.is_empty() {
        return Ok(Reply::saying("No tab is open. Call browser_open."));
    }
    let current = connection.current_number();
    let mut reply = Reply::default();
    for (tab, info) in tabs {
        let mark = if tab.number == current { " (current)" } else { "" };
        let url = shortened(&info.url, MAX_URL_CHARACTERS);
        let title = shortened(&info.title, MAX_TITLE_CHARACTERS);
        reply.quote(format!("tab {}{mark}: {url} {title:?}", tab.number));
    }
    Ok(reply)
}

/// Starts the run and the browser if need be. The reply names the run if it is new.
async fn connect(driver: &mut Driver) -> Result<Reply> {
    let is_new_run = driver.run().is_none();
    driver.connect().await?;
    let mut reply = Reply::default();
    if is_new_run && let Some(run) = driver.run() {
        reply.say(format!("Recording run {}.", run.writer.id()));
    }
    Ok(reply)
}

/// Finds the number of a tab that is at `url` and has not crashed. The current tab is preferred.
async fn tab_at(connection: &Connection, url: &Url) -> Result<Option<u32>> {
    let mut numbers = Vec::new();
    for (tab, info) in connection.tabs().await? {
        if info.url == url.as_str() && !tab.has_crashed {
            numbers.push(tab.number);
        }
    }
    let current = connection.current_number();
    if numbers.contains(&current) {
        return Ok(Some(current));
    }
    Ok(numbers.first().copied())
}
