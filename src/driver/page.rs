//! The tab that a call acts on, and how refs and selectors find its elements.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use futures_util::future::join_all;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use url::Url;

use super::connection::{Connection, Tab};
use super::element::{Element, Frame};
use crate::gate::Action;
use crate::locked::Locked;
use crate::record::{Note, Recorder, Recording, Ticket};
use crate::run::Rect;
use crate::terminal::shortened;

/// A frame in another process may hang while the page does not.
pub(crate) const REMOTE_FRAME_DEADLINE: Duration = Duration::from_secs(3);

pub(crate) struct Page {
    pub(crate) connection: Arc<Connection>,
    pub(crate) tab: Tab,
    refs: Arc<Mutex<Refs>>,
    /// Keeps an announced step open until the call is over.
    ticket: Mutex<Option<Ticket>>,
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
pub(crate) struct Target {
    /// From browser_snapshot, such as @e1
    #[serde(rename = "ref")]
    reference: Option<String>,
    /// In place of a ref: CSS, text=… or XPath
    selector: Option<String>,
}

/// An element keeps its ref, and no ref is given twice, so a stale one never means another element.
#[derive(Default)]
pub(crate) struct Refs {
    numbers: HashMap<Referent, u32>,
    issued: u32,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Referent {
    tab: String,
    loader: String,
    frame: String,
    node: i64,
}

/// Worth waiting out: the element may yet appear.
#[derive(Debug, thiserror::Error)]
#[error("No element matches the selector {0:?}. Call browser_snapshot to see what is there, and use a ref from it.")]
pub(crate) struct NoMatch(String);

#[derive(Debug, thiserror::Error)]
#[error("The ref @e{0} is stale: its element is no longer in the page. Call browser_snapshot for fresh refs.")]
struct StaleRef(u32);

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct PageState {
    pub(crate) url: String,
    pub(crate) title: String,
    /// 0 where the document did not come by HTTP.
    pub(crate) status: u16,
    /// Whether it is the browser's own error page.
    pub(crate) has_failed: bool,
    pub(crate) readiness: String,
    /// Within the whole page.
    pub(crate) viewport: Rect,
    pub(crate) whole: Rect,
    pub(crate) pixel_ratio: f64,
    pub(crate) focus: Option<String>,
}

impl Target {
    pub(crate) fn of(text: &str) -> Self {
        Self { reference: None, selector: Some(text.into()) }
    }

    /// Either field may hold either kind.
    pub(crate) fn text(&self) -> Option<&str> {
        [&self.reference, &self.selector].into_iter().flatten().map(|text| text.trim()).find(|text| !text.is_empty())
    }
}

impl Page {
    pub(crate) fn new(connection: Arc<Connection>, tab: Tab, refs: Arc<Mutex<Refs>>) -> Self {
        Self { connection, tab, refs, ticket: Mutex::default() }
    }

    pub(crate) fn recorder(&self) -> &Arc<Recorder> {
        &self.connection.browser.recorder
    }

    pub(crate) fn recording(&self) -> &Recording {
        &self.recorder().recording
    }

    /// Sends a command to the tab.
    pub(crate) async fn send(&self, method: &str, params: Value) -> Result<Value> {
        Ok(self.tab.session.call(method, params).await?)
    }

    /// Opens a step for an action that the recorder cannot tell from the commands that carry it out.
    pub(crate) async fn begin(&self, action: &'static str, label: String) {
        let ticket = self.recorder().begin(&self.tab.target, action, label).await;
        *self.ticket.locked() = ticket;
    }

    /// Keeps a diagnostic's answer, as a step.
    pub(crate) async fn keep_answer(&self, tool: &str, target: &Target, answer: &str) -> Result<()> {
        let label = format!("{tool} {}", self.phrase_for(target).await.unwrap_or_default()).trim_end().into();
        let note = Note { action: "inspect", label, answer: Some(answer.into()) };
        self.recorder().note(&self.tab.target, note).await.map(drop)
    }

    /// Names an element in a step's label. A ref would differ from run to run.
    pub(crate) async fn phrase_for(&self, target: &Target) -> Result<String> {
        match target.text() {
            Some(text) if ref_number(text).is_some() => {
                self.find(target, true).await?.0.call("nameOf", json!([])).await
            }
            selector => Ok(selector.unwrap_or_default().into()),
        }
    }

    /// Asks the gate about what our own scripts do on the agent's behalf, which the relay cannot judge.
    pub(crate) fn admit(&self, frame: &Frame, action: fn(&Url) -> Action<'_>) -> Result<()> {
        let step = self.recorder().step_in(&self.tab.target);
        // A blank frame is its parent's, and a script in any frame may reach those round it.
        for url in frame.lineage().filter_map(|frame| Url::parse(&frame.url).ok()) {
            self.recording()
                .guarded
                .gate
                .admit_action(action(&url), step)
                .map_err(|blocked| anyhow!(blocked.explanation()))?;
        }
        Ok(())
    }

    /// The main frame first, and each frame after its parent.
    pub(crate) async fn frames(&self) -> Result<Vec<Arc<Frame>>> {
        let mut frames = Vec::new();
        let mut sessions = vec![self.tab.session.clone()];
        let remote = self.connection.state.borrow().remote_frames.clone();
        sessions.extend(
            remote.iter().filter(|(tab, _)| *tab == self.tab.number).map(|(_, it)| it.within(REMOTE_FRAME_DEADLINE)),
        );
        let trees =
            join_all(sessions.iter().map(|session| session.call::<Value>("Page.getFrameTree", json!({})))).await;
        for (session, tree) in sessions.iter().zip(trees) {
            let tree = if frames.is_empty() { tree? } else { tree.unwrap_or_default() };
            let mut waiting = vec![&tree["frameTree"]];
            while let Some(branch) = waiting.pop() {
                let text = |name: &str| branch["frame"][name].as_str().unwrap_or_default().to_owned();
                let parent = frames.iter().find(|frame: &&Arc<Frame>| frame.id == text("parentId")).cloned();
                if parent.is_some() || frames.is_empty() {
                    let session = session.sibling(&session.id);
                    frames.push(Arc::new(Frame {
                        id: text("id"),
                        loader: text("loaderId"),
                        url: text("url"),
                        session,
                        parent,
                    }));
                    waiting.extend(branch["childFrames"].as_array().into_iter().flatten().rev());
                }
            }
        }
        Ok(frames)
    }

    /// The frame that the agent has chosen, or else the main one, and then the frames inside it.
    pub(crate) async fn chosen_frames(&self) -> Result<(Arc<Frame>, Vec<Arc<Frame>>)> {
        let mut frames = self.frames().await?;
        if let Some(id) = &self.tab.frame {
            frames.retain(|frame| frame.lineage().any(|frame| frame.id == *id));
        }
        let first =
            frames.first().context("The chosen frame is gone. browser_run \"frame main\" returns to the page.")?;
        Ok((first.clone(), frames))
    }

    pub(crate) async fn main_document(&self) -> Result<Element> {
        self.frames().await?.first().context("the tab has no page")?.document().await
    }

    pub(crate) async fn state(&self) -> Result<PageState> {
        self.main_document().await?.call("pageState", json!([])).await
    }

    /// The first match, or the first visible one, and how many its frame has.
    pub(crate) async fn find(&self, target: &Target, prefers_visible: bool) -> Result<(Element, usize)> {
        let text = target.text().context("Name the element: give a `ref` from browser_snapshot, or a `selector`.")?;
        if let Some(number) = ref_number(text) {
            return Ok((self.follow(number).await?, 1));
        }
        for frame in self.chosen_frames().await?.1 {
            let Some((document, count @ 1..)) = count_in(&frame, text).await? else { continue };
            if let Some(element) = document.related("firstMatch", json!([text, prefers_visible])).await? {
                return Ok((element, count));
            }
        }
        Err(NoMatch(shortened(text, 200)).into())
    }

    /// In all frames together.
    pub(crate) async fn count(&self, selector: &str) -> Result<usize> {
        let mut total = 0;
        for frame in self.chosen_frames().await?.1 {
            total += count_in(&frame, selector).await?.map_or(0, |(_, count)| count);
        }
        Ok(total)
    }

    /// Such as `@e1`.
    pub(crate) fn ref_for(&self, frame: &Frame, node: i64) -> String {
        let referent =
            Referent { tab: self.tab.target.clone(), loader: frame.loader.clone(), frame: frame.id.clone(), node };
        let Refs { numbers, issued } = &mut *self.refs.locked();
        let number = numbers.entry(referent).or_insert_with(|| {
            *issued += 1;
            *issued
        });
        format!("@e{number}")
    }

    /// Forgets the refs of documents that the tab has left.
    pub(crate) fn prune_refs(&self, frames: &[Arc<Frame>]) {
        let is_live = |it: &Referent| it.tab != self.tab.target || frames.iter().any(|frame| frame.loader == it.loader);
        self.refs.locked().numbers.retain(|referent, _| is_live(referent));
    }

    async fn follow(&self, number: u32) -> Result<Element> {
        let stale = || StaleRef(number);
        let referent = {
            let refs = self.refs.locked();
            if number == 0 || number > refs.issued {
                bail!("The ref @e{number} is unknown. Call browser_snapshot, and use a ref from it.");
            }
            refs.numbers
                .iter()
                .find(|(_, known)| **known == number)
                .map(|(referent, _)| referent.clone())
                .ok_or_else(stale)?
        };
        if referent.tab != self.tab.target {
            let state = self.connection.state.borrow();
            let tab = state.tabs.iter().find(|tab| tab.target == referent.tab).ok_or_else(stale)?.number;
            bail!("The ref @e{number} belongs to tab {tab}. browser_run \"tab {tab}\" switches to it.");
        }
        let frames = self.frames().await?;
        let frame = frames.iter().find(|frame| frame.id == referent.frame && frame.loader == referent.loader);
        let node = frame.ok_or_else(stale)?.node(referent.node).await?.ok_or_else(stale)?;
        Ok(node.related("elementOf", json!([])).await?.ok_or_else(stale)?)
    }
}

impl PageState {
    /// Such as `https://shop.test/cart "Your cart"`.
    pub(crate) fn heading(&self) -> String {
        let status = if self.status >= 400 { format!(" (HTTP {})", self.status) } else { String::new() };
        format!("{} {:?}{status}", shortened(&self.url, 300), shortened(&self.title, 200))
    }
}

/// Whether [`Page::find`] failed only because there is no such element.
pub(crate) fn is_absence(error: &anyhow::Error) -> bool {
    error.is::<NoMatch>() || error.is::<StaleRef>()
}

/// `None` for an inner frame that cannot be asked, as while it navigates.
async fn count_in(frame: &Arc<Frame>, selector: &str) -> Result<Option<(Element, usize)>> {
    let asked = async {
        let document = frame.document().await?;
        anyhow::Ok((document.call::<Option<usize>>("countMatches", json!([selector])).await?, document))
    };
    match asked.await {
        Ok((Some(count), document)) => Ok(Some((document, count))),
        Ok((None, _)) => {
            bail!("{:?} is not a valid selector. Write CSS, text=… or XPath, or use a ref.", shortened(selector, 200))
        }
        Err(_) if frame.parent.is_some() => Ok(None),
        Err(error) => Err(error),
    }
}

/// `@e1`, `e1`, `1` or `[ref=e1]`.
fn ref_number(text: &str) -> Option<u32> {
    let bare = text.strip_prefix("[ref=").and_then(|rest| rest.strip_suffix(']')).unwrap_or(text);
    bare.trim_start_matches("ref=").trim_start_matches('@').trim_start_matches('e').parse().ok()
}
