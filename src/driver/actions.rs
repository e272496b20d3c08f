//! What an agent does to an element: click, fill, type, select, hover, press, scroll and upload.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::element::Element;
use super::keyboard::{self, Chord};
use super::page::{Page, Target};
use super::pointer::{self, Button, PATIENCE, Point, aim, attempt, explained, when_ready};
use crate::gate::Action;
use crate::mcp::reply::Reply;

/// Each key is a round trip; `browser_fill` takes any length at once.
const MAX_TYPED: usize = 2000;
/// In pixels: past the end of any page.
const FAR: f64 = 1e7;

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Click {
    #[serde(flatten)]
    target: Target,
    #[serde(default)]
    button: Button,
    /// Double-click
    #[serde(default)]
    double: bool,
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Entry {
    #[serde(flatten)]
    target: Target,
    text: String,
    /// Press Enter afterwards
    #[serde(default)]
    submit: bool,
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Select {
    #[serde(flatten)]
    target: Target,
    /// The options' values or labels
    values: Vec<String>,
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Press {
    /// Such as Enter, ArrowDown or Control+a
    key: String,
    #[serde(flatten)]
    target: Target,
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Scroll {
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
pub(crate) struct Upload {
    #[serde(flatten)]
    target: Target,
    /// Paths, within the project or the temporary folder unless the settings name others
    files: Vec<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Field {
    Typed,
    Picked,
    List,
    Box,
}

impl Click {
    pub(crate) fn on(target: Target, double: bool) -> Self {
        Self { target, button: Button::Left, double }
    }
}

pub(crate) async fn click(page: &Page, Click { target, button, double }: Click) -> Result<Reply> {
    let mut reply = Reply::default();
    let (_, point) = when_ready(page, &target, &mut reply, |element| aim_input(page, element)).await?;
    pointer::click(page, point, button, 1 + u32::from(double)).await?;
    Ok(reply)
}

pub(crate) async fn tick(page: &Page, target: Target, wanted: bool) -> Result<Reply> {
    let is_checked = |element: Element| async move { element.call::<bool>("readElement", json!(["checked"])).await };
    match when_ready(page, &target, &mut Reply::default(), is_checked).await? {
        (_, is_checked) if is_checked == wanted => Ok(Reply::saying("It already is.")),
        _ => click(page, Click::on(target, false)).await,
    }
}

pub(crate) async fn hover(page: &Page, target: Target) -> Result<Reply> {
    let mut reply = Reply::default();
    let (_, point) = when_ready(page, &target, &mut reply, |element| aim(element, false)).await?;
    pointer::move_to(page, point).await?;
    Ok(reply)
}

pub(crate) async fn fill(page: &Page, Entry { target, text, submit }: Entry) -> Result<Reply> {
    let mut reply = Reply::default();
    let (element, field) =
        when_ready(page, &target, &mut reply, |it| input(page, it, "enterField", json!([true]))).await?;
    match field {
        Field::List => return select(page, Select { target, values: vec![text] }).await,
        Field::Box => {
            return tick(page, target, text.parse().ok().context("Fill a checkbox with true or false, or click it.")?)
                .await;
        }
        Field::Picked => drop(attempt::<Value>(&element, "pickValue", json!([text])).await.map_err(explained)?),
        Field::Typed if text.is_empty() => Chord::parse("Delete")?.press(page).await?,
        Field::Typed => {
            keyboard::insert(page, &text).await?;
            if element.call("isEmptyField", json!([])).await.unwrap_or(false) {
                reply.say("The field is empty: it, or the page, did not keep that text.");
            }
        }
    }
    if submit {
        Chord::parse("Enter")?.press(page).await?;
    }
    Ok(reply)
}

pub(crate) async fn type_keys(page: &Page, Entry { target, text, submit }: Entry) -> Result<Reply> {
    ensure!(text.chars().count() <= MAX_TYPED, "browser_type takes {MAX_TYPED} characters at most. Use browser_fill.");
    let mut reply = Reply::default();
    if target.text().is_some() {
        when_ready(page, &target, &mut reply, |it| input::<Field>(page, it, "enterField", json!([false]))).await?;
    }
    keyboard::type_text(page, &if submit { text + "\n" } else { text }).await?;
    Ok(reply)
}

/// A list's pop-up is the system's and takes no injected input, so the page gets the events that it would send.
pub(crate) async fn select(page: &Page, Select { target, values }: Select) -> Result<Reply> {
    let mut reply = Reply::default();
    when_ready(page, &target, &mut reply, |it| input::<Value>(page, it, "chooseOptions", json!([values]))).await?;
    Ok(reply)
}

pub(crate) async fn press(page: &Page, Press { key, target }: Press) -> Result<Reply> {
    let chord = Chord::parse(&key)?;
    let reply = if target.text().is_some() { focus(page, &target).await? } else { Reply::default() };
    chord.press(page).await?;
    Ok(reply)
}

pub(crate) async fn focus(page: &Page, target: &Target) -> Result<Reply> {
    let mut reply = Reply::default();
    when_ready(page, target, &mut reply, |it| input::<Value>(page, it, "takeFocus", json!([]))).await?;
    Ok(reply)
}

pub(crate) async fn scroll(page: &Page, Scroll { direction, amount, target }: Scroll) -> Result<Reply> {
    let mut reply = Reply::default();
    let view = page.state().await?.viewport;
    let (subject, point) = match target.text() {
        None => (page.main_document().await?, Point { x: view.width / 2.0, y: view.height / 2.0 }),
        Some(_) if direction.is_some() || amount.is_some() => {
            when_ready(page, &target, &mut reply, |it| aim(it, false)).await?
        }
        Some(_) => {
            let (element, ()) = when_ready(page, &target, &mut reply, |_| async { Ok(()) }).await?;
            page.begin("scroll", format!("scroll to {}", page.phrase_for(&target).await?)).await;
            element.call::<()>("bringIntoView", json!([])).await?;
            reply.quote(element.call::<String>("scrollPosition", json!([])).await?);
            return Ok(reply);
        }
    };
    let [across, down] = [view.width, view.height].map(|screen| amount.unwrap_or((screen * 0.8).round()));
    let (x, y) = match direction.unwrap_or(Direction::Down) {
        Direction::Up => (0.0, -down),
        Direction::Down => (0.0, down),
        Direction::Left => (-across, 0.0),
        Direction::Right => (across, 0.0),
        Direction::Top => (0.0, -FAR),
        Direction::Bottom => (0.0, FAR),
    };
    pointer::wheel(page, point, Point { x, y }).await?;
    reply.quote(subject.call::<String>("scrollPosition", json!([])).await?);
    Ok(reply)
}

/// The relay judges the files, as it does for any client.
pub(crate) async fn upload(page: &Page, Upload { target, files }: Upload) -> Result<Reply> {
    let files: Vec<PathBuf> =
        files.iter().map(std::path::absolute).collect::<Result<_, _>>().context("A path is empty.")?;
    let mut reply = Reply::default();
    let count = files.len();
    let find_field = |element: Element| async move {
        let Some(field) = element.related("fileFieldOf", json!([])).await? else { return Ok(None) };
        attempt::<Value>(&field, "takesFiles", json!([count])).await.map(|_| Some(field))
    };
    let (session, node) = match when_ready(page, &target, &mut reply, find_field).await? {
        (_, Some(field)) => (field.frame.session.clone(), field.node().await?.into()),
        (element, None) => {
            let intercept = |enabled| {
                element.frame.session.notify("Page.setInterceptFileChooserDialog", json!({ "enabled": enabled }))
            };
            page.connection.state.send_modify(|state| state.chooser = None);
            intercept(true);
            let chooser = async {
                click(page, Click::on(target, false)).await?;
                let opened = page.connection.until(PATIENCE, |state| state.chooser.clone()).await;
                opened.context("The click opened no file chooser. Name the file field, or the button that opens it.")
            };
            let chooser = chooser.await;
            intercept(false);
            chooser?
        }
    };
    session.call::<Value>("DOM.setFileInputFiles", json!({ "backendNodeId": node, "files": files })).await?;
    Ok(reply)
}

/// The relay knows which tab a click is in, but not which frame.
async fn aim_input(page: &Page, element: Element) -> Result<Point> {
    page.admit(&element.frame, |page| Action::Input { page })?;
    aim(element, true).await
}

async fn input<T: DeserializeOwned>(page: &Page, element: Element, function: &str, arguments: Value) -> Result<T> {
    page.admit(&element.frame, |page| Action::Input { page })?;
    attempt(&element, function, arguments).await
}
