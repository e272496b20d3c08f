//! The tab that is acted on, and how a selector or a ref finds an element in it.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use futures_util::future::join_all;
use serde::Deserialize;
use serde_json::json;
use url::Url;

use super::connection::Connection;
use super::element::{Element, Frame};
use super::failure::{Failure, PageText};
use super::refs::{self, Referent};
use super::state::Tab;
use crate::browser::cdp::dom::BackendNodeId;
use crate::browser::cdp::page::{self, GetFrameTreeParams};
use crate::browser::cdp::{CallError, FrameInfo, tolerant};
use crate::gate::Action;
use crate::locked::Locked;
use crate::record::{InFlight, Recorder};
use crate::redact::Redactor;
use crate::run::{Rect, Step};
use crate::terminal::shortened;

/// A frame in another process may hang while the page does not.
pub(super) const REMOTE_FRAME_DEADLINE: Duration = Duration::from_secs(3);
const MAX_HEARD_FRAMES: usize = 5;

pub(crate) struct Page {
    pub(crate) connection: Arc<Connection>,
    /// As it was when this was made.
    pub(crate) tab: Tab,
    /// Keeps an announced step open until this is dropped.
    announced: Mutex<Option<InFlight>>,
    /// The addresses at which a script has been admitted.
    scriptable: Mutex<Vec<Url>>,
}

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

tolerant! {
    Frames = page::GetFrameTreeReturns { frame_tree: FrameTree }
    FrameTree = page::FrameTree { frame: FrameInfo, child_frames: Vec<FrameTree> }
}

impl Page {
    /// The current tab, if it can answer.
    pub(crate) fn current(connection: Arc<Connection>) -> Result<Self> {
        let page = Self::in_any_state(connection)?;
        ensure!(!page.tab.has_crashed, Failure::TabCrashed);
        match &page.tab.dialog {
            Some((dialog, _)) => bail!(Failure::DialogOpen(PageText(dialog.clone()))),
            None => Ok(page),
        }
    }

    pub(crate) fn in_any_state(connection: Arc<Connection>) -> Result<Self> {
        let tab = connection.state.borrow().current_tab().cloned().ok_or(Failure::TabClosed)?;
        Ok(Self { connection, tab, announced: Mutex::default(), scriptable: Mutex::default() })
    }

    pub(crate) fn redactor(&self) -> &Redactor {
        &self.connection.setup.redactor
    }

    pub(crate) fn recorder(&self) -> Result<&Arc<Recorder>> {
        self.connection.recorder()
    }

    /// Opens a step for an action that the recorder cannot tell from the commands that carry it out.
    pub(crate) async fn begin(&self, action: &'static str, label: String) {
        if let Ok(recorder) = self.recorder() {
            let announced = recorder.begin(&self.tab.target, action, label).await;
            *self.announced.locked() = announced;
        }
    }

    /// Ends the open step, so that what is done next is no part of it.
    pub(crate) async fn end_step(&self) {
        if let Ok(recorder) = self.recorder() {
            recorder.finish(Some(&self.tab.target)).await;
        }
    }

    /// Records the page as a step that changes nothing.
    pub(crate) async fn note(&self, action: &'static str, label: String, answer: Option<String>) -> Result<Step> {
        self.recorder()?.note(&self.tab.target, action, label, answer).await
    }

    /// Keeps a diagnostic's answer about `target`, which may be empty, as a step.
    pub(crate) async fn keep_answer(&self, tool: &str, target: &str, answer: &str) -> Result<()> {
        if self.recorder().is_err() {
            return Ok(());
        }
        let label = format!("{tool} {}", self.phrase_for(target).await.unwrap_or_default()).trim_end().into();
        self.note("inspect", label, Some(answer.into())).await.map(drop)
    }

    /// The frame that has been chosen, or else the main one, and then the frames inside it.
    pub(crate) async fn chosen_frames(&self) -> Result<(Arc<Frame>, Vec<Arc<Frame>>)> {
        let mut frames = self.frames().await?;
        if let Some(id) = &self.tab.frame {
            frames.retain(|frame| frame.lineage().any(|frame| frame.id == *id));
        }
        Ok((frames.first().ok_or(Failure::ChosenFrameGone)?.clone(), frames))
    }

    pub(crate) async fn main_document(&self) -> Result<Element> {
        self.frames().await?.first().context("the tab has no page")?.document().await
    }

    pub(crate) async fn state(&self) -> Result<PageState> {
        self.main_document().await?.call("pageState", json!([])).await
    }

    /// The alerts, toasts and complaints of forms that have come since the last call.
    pub(crate) async fn new_messages(&self) -> Vec<String> {
        let of_frame =
            async |frame: Arc<Frame>| frame.document().await?.call::<Vec<String>>("newMessages", json!([])).await;
        let frames = self.frames().await.into_iter().flatten().take(MAX_HEARD_FRAMES).map(of_frame);
        let heard = tokio::time::timeout(REMOTE_FRAME_DEADLINE, join_all(frames)).await;
        heard.into_iter().flatten().flatten().flatten().collect()
    }

    /// The first visible match of a selector or a ref, or else the first.
    pub(crate) async fn element(&self, target: &str) -> Result<Element> {
        Ok(self.find(target, true).await?.0)
    }

    /// The first match, or the first visible one, and how many its frame has.
    pub(crate) async fn find(&self, target: &str, prefers_visible: bool) -> Result<(Element, usize)> {
        if let Some(number) = refs::number(target) {
            return Ok((self.follow(number).await?, 1));
        }
        for frame in self.chosen_frames().await?.1 {
            let Some((document, count @ 1..)) = count_in(&frame, target).await? else { continue };
            if let Some(element) = document.related("firstMatch", json!([target, prefers_visible])).await? {
                return Ok((element, count));
            }
        }
        bail!(Failure::NoMatch(shortened(target, 200)))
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
        let (tab, loader, frame) = (self.tab.target.clone(), frame.loader.clone(), frame.id.clone());
        self.connection.setup.refs.locked().name(Referent { tab, loader, frame, node })
    }

    /// Names an element in a step's label. A ref would differ from run to run.
    pub(crate) async fn phrase_for(&self, target: &str) -> Result<String> {
        if refs::number(target).is_some() { self.element(target).await?.name().await } else { Ok(target.into()) }
    }

    /// Has the page captured before our scripts focus or scroll it.
    pub(super) async fn prepare(&self) {
        // It would end a step that has been announced.
        let is_announced = self.announced.locked().is_some();
        if let (Ok(recorder), false) = (self.recorder(), is_announced) {
            recorder.prepare(&self.tab.target).await;
        }
    }

    /// Asks the gate about what our own scripts do on an agent's behalf, which the relay cannot judge.
    pub(super) fn admit(&self, frame: &Frame, action: fn(&Url) -> Action<'_>) -> Result<()> {
        let Some((gate, recorder)) = &self.connection.setup.run else { return Ok(()) };
        let step = recorder.step_in(&self.tab.target);
        // A blank frame is its parent's, and a script in any frame may reach those round it.
        let mut urls = frame.lineage().filter_map(|frame| Url::parse(&frame.url).ok());
        urls.try_for_each(|url| gate.admit_action(action(&url), step)).map_err(|blocked| anyhow!(blocked.explanation()))
    }

    /// As [`Self::admit`], for a caller's script. A person is asked once in a piece of work, however often it is run.
    pub(super) async fn admit_script(&self, frame: &Frame, source: &str) -> Result<()> {
        let Some((gate, recorder)) = &self.connection.setup.run else { return Ok(()) };
        for url in frame.lineage().filter_map(|frame| Url::parse(&frame.url).ok()).collect::<Vec<_>>() {
            if !self.scriptable.locked().contains(&url) {
                let admitted =
                    gate.ask_about(Action::Evaluate { page: &url }, source, recorder.step_in(&self.tab.target));
                admitted.await.map_err(|blocked| anyhow!(blocked.explanation()))?;
                self.scriptable.locked().push(url);
            }
        }
        // While the person thought, the frame may have gone to a page that they were not asked about.
        let is_still_there = |now: &Arc<Frame>| now.id == frame.id && now.loader == frame.loader;
        let has_waited = gate.limits_evaluation();
        ensure!(
            !has_waited || self.frames().await?.iter().any(is_still_there),
            CallError::Refused("the page has moved on".into())
        );
        Ok(())
    }

    /// The main frame first, and each frame after its parent.
    pub(super) async fn frames(&self) -> Result<Vec<Arc<Frame>>> {
        let remote = self.connection.state.borrow().remote_frames.clone();
        let ours =
            remote.iter().filter(|(tab, _)| *tab == self.tab.number).map(|(_, it)| it.within(REMOTE_FRAME_DEADLINE));
        let sessions: Vec<_> = [self.tab.session.clone()].into_iter().chain(ours).collect();
        let trees = join_all(sessions.iter().map(|session| session.call_as::<Frames>(GetFrameTreeParams {}))).await;
        let mut frames = Vec::<Arc<Frame>>::new();
        for (session, tree) in sessions.iter().zip(trees) {
            let mut waiting = vec![if frames.is_empty() { tree? } else { tree.unwrap_or_default() }.frame_tree];
            while let Some(FrameTree { frame: FrameInfo { id, parent_id, loader_id, url, .. }, child_frames }) =
                waiting.pop()
            {
                let parent = frames.iter().find(|frame| Some(&frame.id) == parent_id.as_ref()).cloned();
                if parent.is_some() || frames.is_empty() {
                    let session = session.sibling(&session.id);
                    frames.push(Arc::new(Frame { id, loader: loader_id, url, session, parent }));
                    waiting.extend(child_frames.into_iter().rev());
                }
            }
        }
        Ok(frames)
    }

    /// Forgets the refs of documents that the tab has left.
    pub(super) fn prune_refs(&self, frames: &[Arc<Frame>]) {
        let is_live = |it: &Referent| it.tab != self.tab.target || frames.iter().any(|frame| frame.loader == it.loader);
        self.connection.setup.refs.locked().retain(is_live);
    }

    async fn follow(&self, number: u32) -> Result<Element> {
        let (referent, stale) = (self.connection.setup.refs.locked().referent(number)?, || Failure::StaleRef(number));
        if referent.tab != self.tab.target {
            let state = self.connection.state.borrow();
            let tab = state.tabs.iter().find(|tab| tab.target == referent.tab).ok_or_else(stale)?.number;
            bail!(Failure::RefInOtherTab { number, tab });
        }
        let frames = self.frames().await?;
        let frame = frames.iter().find(|frame| frame.id == referent.frame && frame.loader == referent.loader);
        let node = frame.ok_or_else(stale)?.node(BackendNodeId::new(referent.node)).await?.ok_or_else(stale)?;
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
