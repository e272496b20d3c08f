//! Resolves a target to an element, and gives refs to elements. A target is a selector, or a ref such as `@e1`.

use std::sync::Arc;

use anyhow::{Context, Result, bail};
use serde_json::json;

use super::element::{Element, Frame};
use super::failure::Failure;
use super::page::Page;
use super::refs::{self, Referent};
use crate::model::locator;
use crate::model::run::{By, CheckResult, Locator, StepAction, Way};
use crate::record::Notes;
use crate::record::browser::cdp::dom::BackendNodeId;
use crate::system::locked::Locked;
use crate::system::terminal::shortened;

/// Which element to take when a selector matches several.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Preference {
    First,
    /// Takes the first visible match, or the first match if none is visible.
    FirstVisible,
}

/// The element that a target names.
pub(crate) struct Found {
    pub(crate) element: Element,
    /// How many elements of its frame match.
    pub(crate) matches: usize,
}

/// The result of trying a selector in one frame.
struct FrameMatches {
    document: Element,
    count: usize,
}

impl Page {
    /// Finds the first visible match of a target, or else its first match.
    pub(crate) async fn element(&self, target: &str) -> Result<Element> {
        Ok(self.find(target, Preference::FirstVisible).await?.element)
    }

    /// Searches the chosen frame and then the frames inside it, and stops at the first frame that has a match.
    pub(crate) async fn find(&self, target: &str, preference: Preference) -> Result<Found> {
        if let Some(number) = refs::number(target) {
            let element = self.element_of_ref(number).await?;
            return Ok(Found { element, matches: 1 });
        }
        let prefers_visible = preference == Preference::FirstVisible;
        let (_, frames) = self.chosen_frames().await?;
        for frame in frames {
            let Some(FrameMatches { document, count }) = matches_in(&frame, target).await? else {
                continue;
            };
            if count == 0 {
                continue;
            }
            if let Some(element) = document.related("firstMatch", json!([target, prefers_visible])).await? {
                return Ok(Found {
                    element,
                    matches: count,
                });
            }
        }
        bail!(Failure::NoMatch(shortened(target, 200)))
    }

    /// Counts a selector's matches in the chosen frame and all the frames inside it.
    pub(crate) async fn count(&self, selector: &str) -> Result<usize> {
        let (_, frames) = self.chosen_frames().await?;
        let mut total = 0;
        for frame in frames {
            if let Some(matches) = matches_in(&frame, selector).await? {
                total += matches.count;
            }
        }
        Ok(total)
    }

    /// Counts those of a target's matches that are visible, in the chosen frame and all the frames inside it.
    pub(crate) async fn count_visible(&self, target: &str) -> Result<usize> {
        if refs::number(target).is_some() {
            bail!("A ref is one element. To count, give a selector.");
        }
        let (_, frames) = self.chosen_frames().await?;
        let mut total = 0;
        for frame in frames {
            if let Some(FrameMatches { document, .. }) = matches_in(&frame, target).await? {
                total += document.call::<usize>("countVisible", json!([target])).await?;
            }
        }
        Ok(total)
    }

    /// Names a target in a way that holds in another run. A selector stays as it is. A ref becomes a selector for its
    /// element's place, with a locator if the element is in the main frame.
    pub(crate) async fn lasting_name_of(&self, target: &str) -> Result<(String, Option<Box<Locator>>)> {
        let Some(number) = refs::number(target) else {
            return Ok((target.to_owned(), None));
        };
        let element = self.element_of_ref(number).await?;
        let locator = locator::name(element.call("draftOf", json!([])).await?);
        let is_css =
            |way: &&Way| way.by == By::Path || (matches!(way.by, By::TestId | By::Id) && locator.rows.is_empty());
        let way = locator.ways.iter().find(is_css).or(locator.ways.last());
        let selector = way
            .context("The element cannot be named for a rerun. Give a selector.")?
            .value
            .clone();
        Ok((selector, element.frame.parent.is_none().then(|| locator.into())))
    }

    /// Returns the ref, such as `@e1`, of the node with this backend id. A node that has none is given one.
    pub(crate) fn ref_for(&self, frame: &Frame, node: i64) -> String {
        self.connection.setup.refs.locked().name(Referent {
            tab: self.tab.target.clone(),
            loader: frame.loader.clone(),
            frame: frame.id.clone(),
            node,
        })
    }

    /// Describes a target for a step's label. A ref would differ from run to run, so its element's name is used
    /// instead.
    pub(crate) async fn phrase_for(&self, target: &str) -> Result<String> {
        if refs::number(target).is_some() {
            self.element(target).await?.name().await
        } else {
            Ok(target.into())
        }
    }

    /// Records a tool's output as a step that is labelled with the tool and `target`, which may be empty.
    pub(crate) async fn keep_answer(
        &self,
        tool: &str,
        target: &str,
        answer: &str,
        check: Option<CheckResult>,
    ) -> Result<()> {
        let subject = self.phrase_for(target).await.unwrap_or_default();
        let label = format!("{tool} {subject}").trim_end().to_owned();
        let notes = Notes {
            answer: Some(answer.into()),
            check: check.map(Box::new),
        };
        self.note(StepAction::Inspect, label, notes).await?;
        Ok(())
    }

    /// Forgets this tab's refs whose documents have been replaced. `frames` must list all of the tab's current frames.
    pub(super) fn prune_refs(&self, frames: &[Arc<Frame>]) {
        self.connection.setup.refs.locked().retain(|referent| {
            referent.tab != self.tab.target || frames.iter().any(|frame| frame.loader == referent.loader)
        });
    }

    async fn element_of_ref(&self, number: u32) -> Result<Element> {
        let referent = self.connection.setup.refs.locked().referent(number)?;
        let stale = || Failure::StaleRef(number);
        if referent.tab != self.tab.target {
            let tab = self
                .connection
                .state
                .borrow()
                .number_of(&referent.tab)
                .ok_or_else(stale)?;
            bail!(Failure::RefInOtherTab { number, tab });
        }
        let frames = self.frames().await?;
        let frame = frames
            .iter()
            .find(|frame| frame.id == referent.frame && frame.loader == referent.loader)
            .ok_or_else(stale)?;
        let node = frame.node(BackendNodeId::new(referent.node)).await?.ok_or_else(stale)?;
        let element = node.related("elementOf", json!([])).await?.ok_or_else(stale)?;
        Ok(element)
    }
}

/// Counts a selector's matches in one frame. Returns `None` if an inner frame fails to respond, as happens while it
/// navigates.
async fn matches_in(frame: &Arc<Frame>, selector: &str) -> Result<Option<FrameMatches>> {
    let query = async {
        let document = frame.document().await?;
        // `countMatches` returns null for a selector that it cannot parse.
        let count: Option<usize> = document.call("countMatches", json!([selector])).await?;
        anyhow::Ok(count.map(|count| FrameMatches { document, count }))
    };
    match query.await {
        Ok(Some(matches)) => Ok(Some(matches)),
        Ok(None) => bail!(
            "{:?} is not a valid selector. Write CSS, text=… or XPath, or use a ref.",
            shortened(selector, 200)
        ),
        Err(_) if frame.parent.is_some() => Ok(None),
        Err(error) => Err(error),
    }
}
