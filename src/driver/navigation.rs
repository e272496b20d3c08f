//! Addresses, history, tabs, frames and dialogs.

use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use url::Url;

use super::connection::{Connection, State, Tab};
use super::page::{Page, Target};
use super::pointer::PATIENCE;
use super::runs::{Driver, dialog_opening};
use crate::browser::cdp::CallError;
use crate::config::{FILE_NAME, Settings};
use crate::mcp::reply::{PageError, Reply};
use crate::run::Source;
use crate::terminal::shortened;

const ANSWER_DEADLINE: Duration = Duration::from_secs(30);
const LOAD_DEADLINE: Duration = Duration::from_secs(15);

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Open {
    pub(crate) url: String,
}

pub(crate) async fn open(driver: &mut Driver, address: &str) -> Result<Reply> {
    let url = parse(address, &driver.settings)?;
    let mut reply = Reply::default();
    let connection = driver.connect(&mut reply).await?;
    let mut tabs = titled_tabs(&connection).await?;
    let current = connection.state.borrow().current;
    tabs.sort_by_key(|(tab, ..)| tab.number != current);
    let already = tabs.iter().find(|(tab, address, _)| *address == url.as_str() && !tab.has_crashed);
    match already {
        Some((tab, ..)) => switch(&connection, tab.number)?,
        None if connection.current_tab().is_none() => add_tab(driver, &connection).await?,
        None => {}
    }
    // An error page is worth another try.
    if let Some((tab, ..)) = already
        && driver.page()?.state().await.is_ok_and(|state| state.status < 400 && !state.has_failed)
    {
        reply.say(format!("Tab {} is already there. browser_run \"reload\" loads it again.", tab.number));
        return Ok(reply);
    }
    let page = driver.page_in_any_state()?;
    go(&page, &url).await?;
    reply.is_error = stand_in_reason(driver, &page).await.is_some();
    Ok(reply)
}

/// Opens an address for a person, and fails unless the site itself answered.
pub(crate) async fn visit(driver: &mut Driver, address: &str) -> Result<()> {
    let url = parse(address, &driver.settings)?;
    let connection = driver.connect(&mut Reply::default()).await?;
    let page = driver.page()?;
    let arrival = async {
        go(&page, &url).await?;
        settle(&page).await;
        stand_in_reason(driver, &page).await.map_or(Ok(()), |why| bail!("{why}"))
    };
    tokio::select! {
        arrived = arrival => arrived.with_context(|| format!("cannot open {address}")),
        () = dialog_opening(Some(connection)) => bail!("cannot inspect {address}: it opens a dialog as it loads"),
    }
}

/// Why the tab shows the proxy's own page in place of the site's, if it does.
async fn stand_in_reason(driver: &Driver, page: &Page) -> Option<String> {
    let state = page.state().await.ok().filter(|state| state.status >= 400)?;
    // The exchange has its line once the page has loaded.
    settle(page).await;
    let url = page.recording().guarded.writer.redactor.text(state.url.split('#').next()?);
    let exchange =
        driver.latest_run().ok()?.exchanges().ok()?.flatten().filter(|exchange| exchange.url == url).last()?;
    match exchange.source {
        _ if !exchange.decision.went_through() => Some(exchange.reason),
        Source::ReplayMiss => Some("it is not in the replayed run".into()),
        _ => exchange.error,
    }
}

/// Waits for a document that is on its way, and then for the recorder to end the step.
pub(crate) async fn settle(page: &Page) {
    let Page { connection, tab, .. } = page;
    let is_busy =
        |state: &State| state.tabs.iter().any(|it| it.number == tab.number && it.is_loading && it.dialog.is_none());
    // An action may start its navigation only while the recorder waits.
    for _ in 0..2 {
        connection.catch_up().await;
        let has_loaded = connection.until(LOAD_DEADLINE, |state| (!is_busy(state)).then_some(())).await.is_some();
        page.recorder().finish(Some(&tab.target)).await;
        connection.catch_up().await;
        if !has_loaded || !is_busy(&connection.state.borrow()) {
            return;
        }
    }
}

/// `by` is -1 for back and 1 for forward.
pub(crate) async fn traverse(page: &Page, by: i64) -> Result<()> {
    let history = page.send("Page.getNavigationHistory", json!({})).await?;
    let index = usize::try_from(history["currentIndex"].as_i64().unwrap_or_default() + by).ok();
    let entry = index.and_then(|index| history["entries"].get(index));
    let entry =
        entry.with_context(|| format!("There is no page to go {} to.", if by < 0 { "back" } else { "forward" }))?;
    page.send("Page.navigateToHistoryEntry", json!({ "entryId": entry["id"] })).await.map(drop)
}

pub(crate) async fn new_tab(driver: &mut Driver, address: Option<&str>) -> Result<Reply> {
    let url = address.map(|address| parse(address, &driver.settings)).transpose()?;
    let mut reply = Reply::default();
    let connection = driver.connect(&mut reply).await?;
    add_tab(driver, &connection).await?;
    let page = driver.page()?;
    if let Some(url) = url {
        go(&page, &url).await?;
    }
    reply.say(format!("This is tab {}.", page.tab.number));
    Ok(reply)
}

pub(crate) fn switch(connection: &Connection, number: u32) -> Result<()> {
    numbered(connection, number)?.session.notify("Page.bringToFront", json!({}));
    connection.state.send_modify(|state| state.current = number);
    Ok(())
}

pub(crate) async fn close_tab(connection: &Connection, number: Option<u32>) -> Result<()> {
    let current = connection.state.borrow().current;
    let tab = numbered(connection, number.unwrap_or(current))?;
    connection.root.call::<Value>("Target.closeTarget", json!({ "targetId": tab.target })).await?;
    let is_gone = |tabs: &[Tab]| tabs.iter().all(|open| open.number != tab.number);
    let last =
        connection.until(PATIENCE, |state| is_gone(&state.tabs).then(|| state.tabs.last().map(|tab| tab.number))).await;
    match last.context("The tab did not close. browser_close ends the whole browser.")? {
        Some(last) if tab.number == current => switch(connection, last),
        _ => Ok(()),
    }
}

pub(crate) async fn list_tabs(connection: &Connection) -> Result<Reply> {
    let current = connection.state.borrow().current;
    let line = |(tab, url, title): &(Tab, String, String)| {
        let mark = if tab.number == current { " (current)" } else { "" };
        format!("tab {}{mark}: {} {:?}", tab.number, shortened(url, 300), shortened(title, 100))
    };
    let lines: Vec<_> = titled_tabs(connection).await?.iter().map(line).collect();
    Ok(if lines.is_empty() {
        Reply::saying("No tab is open. Call browser_open.")
    } else {
        Reply::quoting(lines.join("\n"))
    })
}

pub(crate) async fn choose_frame(page: &Page, which: &str) -> Result<Reply> {
    let mut chosen = None;
    if which != "main" {
        let (element, _) = page.find(&Target::of(which), true).await?;
        let described: Value = element.ask("DOM.describeNode", json!({})).await?;
        let id = described["node"]["frameId"].as_str().filter(|id| *id != element.frame.id);
        chosen = Some(id.context("That is not a frame. Name an <iframe>, or `main`.")?.to_owned());
    }
    page.connection.change_tab(page.tab.number, |tab| tab.frame = chosen);
    Ok(Reply::saying("Selectors, snapshots and scripts now start from that frame."))
}

pub(crate) async fn answer_dialog(page: &Page, accept: bool, text: Option<String>) -> Result<()> {
    let (_, preset) = page.tab.dialog.clone().context("No dialog is open.")?;
    page.connection.change_tab(page.tab.number, |tab| tab.dialog = None);
    page.send("Page.handleJavaScriptDialog", json!({ "accept": accept, "promptText": text.unwrap_or(preset) }))
        .await
        .map(drop)
}

/// Takes an address as people type it, and only of a kind that the guard watches over.
fn parse(address: &str, settings: &Settings) -> Result<Url> {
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
            let mut folders = settings.upload_dirs.iter().filter_map(|folder| folder.canonicalize().ok());
            ensure!(
                folders.any(|folder| path.starts_with(folder)),
                "The file is refused: it is outside the folders that upload_dirs in {FILE_NAME} allows."
            );
        }
        other => bail!("A {other}: address is refused. Open an http or https one."),
    }
    Ok(url)
}

async fn go(page: &Page, url: &Url) -> Result<()> {
    match page.tab.session.within(ANSWER_DEADLINE).call::<Value>("Page.navigate", json!({ "url": url.as_str() })).await
    {
        Ok(answer) => match answer["errorText"].as_str() {
            // The status is reported with the page.
            None | Some("net::ERR_HTTP_RESPONSE_CODE_FAILURE") => Ok(()),
            Some(_) if answer["isDownload"] == true => Ok(()),
            Some(why) => {
                Err(PageError { advice: "The page did not load. Check the address.".into(), quoted: why.into() }.into())
            }
        },
        Err(CallError::Late(waited)) => {
            page.tab.session.notify("Page.stopLoading", json!({}));
            bail!(
                "The site did not answer within {} s. Check that its server runs, and call browser_open again.",
                waited.as_secs()
            )
        }
        Err(error) => Err(error.into()),
    }
}

async fn add_tab(driver: &Driver, connection: &Connection) -> Result<()> {
    let limit = driver.settings.max_tabs;
    let count = connection.state.borrow().tabs.len();
    ensure!(
        count < limit,
        "{limit} tabs are open, which is the limit (max_tabs). Close one with browser_run \"tab close\"."
    );
    let created: Value = connection.root.call("Target.createTarget", json!({ "url": "about:blank" })).await?;
    let attached = connection
        .until(PATIENCE, |state| Some(state.tabs.iter().find(|tab| created["targetId"] == tab.target)?.number));
    switch(connection, attached.await.context("The tab did not open. Call browser_close, and then browser_open.")?)
}

fn numbered(connection: &Connection, number: u32) -> Result<Tab> {
    let tab = connection.state.borrow().tabs.iter().find(|tab| tab.number == number).cloned();
    tab.with_context(|| format!("There is no tab {number}. browser_run \"tab\" lists them."))
}

/// Each tab with its address and title, which the browser knows even while the page is stuck.
async fn titled_tabs(connection: &Connection) -> Result<Vec<(Tab, String, String)>> {
    let targets: Value = connection.root.call("Target.getTargets", json!({})).await?;
    let titled = |tab: &Tab| {
        let info = targets["targetInfos"].as_array()?.iter().find(|info| info["targetId"] == tab.target)?;
        Some((tab.clone(), info["url"].as_str()?.to_owned(), info["title"].as_str()?.to_owned()))
    };
    Ok(connection.state.borrow().tabs.iter().filter_map(titled).collect())
}
