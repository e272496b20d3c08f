//! Checks a whole page. `layout` names the suspects from its boxes, as it does for a diff. The scripts then tell a
//! fault from what is meant, and find its cause.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use anyhow::Result;
use serde::Serialize;
use serde_json::{Map, Value, json};

use super::cascade::rules_for;
use super::diagnosis::{Diagnosis, Finding};
use super::scripts::SCRIPTS;
use super::source_maps::SourceMaps;
use crate::browser::cdp::dom::BackendNodeId;
use crate::driver::{Element, Frame, Page};
use crate::layout::{Layout, Part, Trouble, Troubles};
use crate::record::{LiveLayout, LiveNode};

/// Of those with one culprit.
const MAX_ALIKE: usize = 12;
const MAX_SUSPECTS: usize = 600;
const CONTROLS: [&str; 6] = ["a", "button", "input", "select", "textarea", "summary"];
const FIELDS: [&str; 3] = ["input", "select", "textarea"];

/// As `scripts/page.js` names them.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
enum Suspicion {
    Covered,
    Clipped,
    OffScreen,
    CutOff,
    Unreadable,
}

pub(super) async fn check(page: &Page) -> Result<Diagnosis> {
    let (_, frames) = page.chosen_frames().await?;
    let (mut sessions, mut unexamined) = (HashSet::new(), 0);
    for frame in frames.iter().filter(|frame| sessions.insert(frame.session.id.clone())).collect::<Vec<_>>() {
        match LiveLayout::read(&frame.session).await {
            Ok(live) => unexamined += accuse(&live, &frames).await?,
            Err(error) if frame.parent.is_none() => return Err(error),
            Err(_) => {}
        }
    }
    let (mut findings, mut maps) = (Vec::new(), SourceMaps::default());
    for frame in &frames {
        match findings_in(page, frame, &mut maps).await {
            Ok(found) => findings.extend(found),
            Err(error) if frame.parent.is_none() => return Err(error),
            // It is between two documents.
            Err(_) => {}
        }
    }
    let view = page.state().await?.viewport;
    let mut measured = Map::from_iter([("viewport".into(), json!(format!("{}×{}", view.width, view.height)))]);
    if unexamined > 0 {
        measured
            .insert("not examined".into(), json!(format!("{unexamined} more suspects; name an element to check it")));
    }
    Ok(Diagnosis { tool: String::new(), subject: "the page".into(), findings, measured })
}

/// Hands each suspect to the scripts of its frame. Returns how many were too many.
async fn accuse(live: &LiveLayout, frames: &[Arc<Frame>]) -> Result<usize> {
    let element = async |index: usize| -> Option<Element> {
        let LiveNode { frame, id, .. } = live.node_of(index)?;
        frames.iter().find(|it| it.id == *frame)?.node(BackendNodeId::new(*id)).await.ok()?
    };
    let (mut count, mut unexamined) = (0, 0);
    for ((suspicion, culprit, _), suspects) in suspects(live) {
        if count >= MAX_SUSPECTS {
            unexamined += suspects.len();
            continue;
        }
        if let Some(culprit) = culprit
            && let Some(culprit) = element(culprit).await
        {
            culprit.call_in::<()>(&SCRIPTS, "nameCulprit", json!([])).await?;
        }
        // A spread of them, which always has the last.
        let step = suspects.len().div_ceil(MAX_ALIKE);
        for index in suspects.into_iter().rev().step_by(step).collect::<Vec<_>>().into_iter().rev() {
            let Some(suspect) = element(index).await else { continue };
            suspect.call_in::<()>(&SCRIPTS, "examine", json!([suspicion])).await?;
            count += 1;
        }
    }
    Ok(unexamined)
}

/// Boxes by what is suspected, with the box at fault or else the style.
fn suspects(live: &LiveLayout) -> BTreeMap<(Suspicion, Option<usize>, usize), Vec<usize>> {
    let (layout, troubles) = (&live.layout, Troubles::of(&live.layout));
    let mut found = BTreeMap::<_, Vec<_>>::new();
    for (index, it) in layout.boxes.iter().enumerate().filter(|(_, it)| !it.rect.is_empty()) {
        let is_control = it.part == Part::Element && is_control(layout, index, live.node_of(index));
        if !is_control && it.part != Part::Text {
            continue;
        }
        let is_field = is_control && live.node_of(index).is_some_and(|node| FIELDS.contains(&node.tag.as_str()));
        let key = match troubles.with(index, is_field) {
            Some(Trouble::Hidden(_)) => continue,
            Some(Trouble::Covered(cover)) if is_control => (Suspicion::Covered, Some(cover), 0),
            Some(Trouble::Clipped(outer) | Trouble::Unscrollable(outer)) => {
                (if is_control { Suspicion::Clipped } else { Suspicion::CutOff }, Some(outer), 0)
            }
            _ if is_control && troubles.is_off_screen(index) => (Suspicion::OffScreen, None, it.style),
            Some(Trouble::Unreadable) => (Suspicion::Unreadable, None, it.style),
            _ => continue,
        };
        found.entry(key).or_default().push(index);
    }
    found
}

fn is_control(layout: &Layout, index: usize, node: Option<&LiveNode>) -> bool {
    let points = |at: usize| layout.style(at, "cursor") == "pointer";
    node.is_some_and(|node| CONTROLS.contains(&node.tag.as_str()) || node.has_role)
        || points(index) && !layout.boxes[index].parent.is_some_and(points)
}

async fn findings_in(page: &Page, frame: &Arc<Frame>, maps: &mut SourceMaps) -> Result<Vec<Finding>> {
    let (document, mut findings) = (frame.document().await?, Vec::new());
    for fault in 0..document.call_in::<usize>(&SCRIPTS, "closeExamination", json!([])).await? {
        let mut rules = Vec::<Value>::new();
        for party in ["element", "culprit"] {
            rules.push(match document.related_in(&SCRIPTS, "partyTo", json!([fault, party])).await? {
                Some(element) => json!(rules_for(page, &element, maps).await?),
                None => json!([]),
            });
        }
        findings.push(document.call_in(&SCRIPTS, "explainFault", json!([fault, rules])).await?);
    }
    Ok(findings)
}
