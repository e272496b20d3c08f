//! The tools that act on a page: their arguments, and their replies.
//!
//! The doc comments on the arguments' fields are the descriptions that an agent reads.

use anyhow::{Result, ensure};
use schemars::JsonSchema;
use serde::Deserialize;

use super::reply::Reply;
use super::target::Target;
use crate::agent::driver::{Button, Page, Point};

/// The most characters that `browser_type` takes, since each key is a round trip to the browser.
const MAX_TYPED: usize = 2000;
/// A distance in pixels that reaches past the end of any page.
const PAST_PAGE_END: f64 = 1e7;
/// How much of the viewport is scrolled if no amount is given.
const DEFAULT_SCROLL_SHARE: f64 = 0.8;

#[derive(Deserialize, JsonSchema)]
pub(super) struct Click {
    #[serde(flatten)]
    target: Target,
    #[serde(default)]
    button: Button,
    /// Double-click
    #[serde(default)]
    double: bool,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Entry {
    #[serde(flatten)]
    target: Target,
    pub(super) text: String,
    /// Press Enter afterwards
    #[serde(default)]
    submit: bool,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Select {
    #[serde(flatten)]
    target: Target,
    /// The options' values or labels
    values: Vec<String>,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Press {
    /// Such as Enter, ArrowDown or Control+a
    key: String,
    #[serde(flatten)]
    target: Target,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Scroll {
    direction: Option<Direction>,
    /// In pixels; most of a screen unless given
    amount: Option<f64>,
    #[serde(flatten)]
    target: Target,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Direction {
    Up,
    Down,
    Left,
    Right,
    Top,
    Bottom,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Upload {
    #[serde(flatten)]
    target: Target,
    /// Paths, within the project or the temporary folder unless the settings name others
    files: Vec<String>,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Evaluate {
    /// JavaScript. A promise is awaited, and a function is called, with the element if one is named
    expression: String,
    #[serde(flatten)]
    target: Target,
}

pub(super) async fn click(page: &Page, click: Click) -> Result<Reply> {
    let remarks = page.click(click.target.required()?, click.button, click.double).await?;
    Ok(remarks.into())
}

pub(super) async fn fill(page: &Page, entry: Entry) -> Result<Reply> {
    let remarks = page.fill(entry.target.required()?, &entry.text, entry.submit).await?;
    Ok(remarks.into())
}

pub(super) async fn type_keys(page: &Page, entry: Entry) -> Result<Reply> {
    let mut text = entry.text;
    ensure!(
        text.chars().count() <= MAX_TYPED,
        "browser_type takes {MAX_TYPED} characters at most. Use browser_fill."
    );
    if entry.submit {
        text.push('\n');
    }
    let remarks = page.type_keys(entry.target.text(), &text).await?;
    Ok(remarks.into())
}

pub(super) async fn select(page: &Page, select: Select) -> Result<Reply> {
    let remarks = page.select(select.target.required()?, &select.values).await?;
    Ok(remarks.into())
}

pub(super) async fn hover(page: &Page, target: Target) -> Result<Reply> {
    let remarks = page.hover(target.required()?).await?;
    Ok(remarks.into())
}

pub(super) async fn press(page: &Page, press: Press) -> Result<Reply> {
    let remarks = page.press(press.target.text(), &press.key).await?;
    Ok(remarks.into())
}

/// Scrolls with the mouse wheel or, if only an element is given, scrolls that element into view.
pub(super) async fn scroll(page: &Page, scroll: Scroll) -> Result<Reply> {
    let viewport = page.state().await?.viewport;
    let distance = |side: f64| scroll.amount.unwrap_or((side * DEFAULT_SCROLL_SHARE).round());
    let (x, y) = match scroll.direction.unwrap_or(Direction::Down) {
        Direction::Up => (0.0, -distance(viewport.height)),
        Direction::Down => (0.0, distance(viewport.height)),
        Direction::Left => (-distance(viewport.width), 0.0),
        Direction::Right => (distance(viewport.width), 0.0),
        Direction::Top => (0.0, -PAST_PAGE_END),
        Direction::Bottom => (0.0, PAST_PAGE_END),
    };
    let scrolled = match scroll.target.text() {
        Some(target) if scroll.direction.is_none() && scroll.amount.is_none() => page.scroll_into_view(target).await?,
        target => page.scroll(target, Point { x, y }).await?,
    };
    let mut reply = Reply::from(scrolled.remarks);
    reply.quote(scrolled.position);
    Ok(reply)
}

pub(super) async fn upload(page: &Page, upload: Upload) -> Result<Reply> {
    let remarks = page.upload(upload.target.required()?, &upload.files).await?;
    Ok(remarks.into())
}

pub(super) async fn evaluate(page: &Page, script: Evaluate) -> Result<Reply> {
    let value = page.evaluate(&script.expression, script.target.text()).await?;
    Ok(Reply::quoting(value))
}
