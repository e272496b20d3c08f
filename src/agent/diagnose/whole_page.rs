//! Checks a whole page for layout faults, in two passes.
//!
//! The first pass uses `model::layout` to pick suspects: elements whose box geometry alone suggests a fault. In the
//! second, `scripts/page.js` examines each suspect in the page, discards what looks intentional, and finds the cause of
//! the rest.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use anyhow::Result;
use serde::Serialize;
use serde_json::{Map, json};

use super::cascade::rules_for;
use super::diagnosis::{Diagnosis, Finding};
use super::scripts::SCRIPTS;
use super::source_maps::SourceMaps;
use crate::agent::driver::{Element, Frame, Page};
use crate::model::layout::{Layout, Part, Trouble, Troubles};
use crate::record::browser::cdp::dom::BackendNodeId;
use crate::record::{LiveLayout, LiveNode};

/// How many suspects of one [`Group`] are examined.
const MAX_PER_GROUP: usize = 12;
/// Once this many suspects have been examined, the remaining groups are skipped.
const MAX_SUSPECTS: usize = 600;
/// The tags of interactive elements.
const CONTROLS: [&str; 6] = ["a", "button", "input", "select", "textarea", "summary"];
/// The tags of the controls that show text of their own.
const FIELDS: [&str; 3] = ["input", "select", "textarea"];

/// What seems to be wrong with a box. The serialised names must match `SuspectedKind` in `scripts/page.js`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
enum Suspicion {
    Covered,
    /// A control lies outside an ancestor that clips it.
    Clipped,
    OffScreen,
    /// Text lies outside an ancestor that clips it.
    CutOff,
    Unreadable,
}

/// Suspects that probably share one cause.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Group {
    suspicion: Suspicion,
    common_cause: CommonCause,
}

/// What the suspects of a group have in common.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum CommonCause {
    /// They have the same computed style, which has this index in the layout.
    Style(usize),
    /// The box with this index covers or clips them.
    Culprit(usize),
}

/// Checks the chosen frame and all the frames inside it. An inner frame that fails is skipped, since it is probably in
/// the middle of a navigation.
pub(super) async fn check(page: &Page) -> Result<Diagnosis> {
    let (_, frames) = page.chosen_frames().await?;
    let mut sessions = HashSet::new();
    let mut unexamined = 0;
    for frame in &frames {
        // One layout snapshot covers all the frames of a renderer process, and each process has one CDP session.
        let is_new_process = sessions.insert(frame.session.id.clone());
        if !is_new_process {
            continue;
        }
        match LiveLayout::read(&frame.session).await {
            Ok(live) => unexamined += examine_suspects(&live, &frames).await?,
            Err(error) if frame.parent.is_none() => return Err(error),
            Err(_) => {}
        }
    }

    let mut findings = Vec::new();
    let mut maps = SourceMaps::default();
    for frame in &frames {
        match findings_in(page, frame, &mut maps).await {
            Ok(found) => findings.extend(found),
            Err(error) if frame.parent.is_none() => return Err(error),
            Err(_) => {}
        }
    }

    let viewport = page.state().await?.viewport;
    let mut measured = Map::new();
    measured.insert(
        "viewport".into(),
        json!(format!("{}×{}", viewport.width, viewport.height)),
    );
    if unexamined > 0 {
        measured.insert(
            "not examined".into(),
            json!(format!("{unexamined} more suspects; name an element to check it")),
        );
    }
    Ok(Diagnosis {
        tool: String::new(),
        subject: "the page".into(),
        findings,
        measured,
    })
}

/// Passes each suspect to `examine` in its frame, which stores the faults that it confirms. Returns how many suspects
/// were skipped because of [`MAX_SUSPECTS`].
async fn examine_suspects(live: &LiveLayout, frames: &[Arc<Frame>]) -> Result<usize> {
    let mut examined = 0;
    let mut unexamined = 0;
    for (group, suspects) in suspects_by_group(live) {
        if examined >= MAX_SUSPECTS {
            unexamined += suspects.len();
            continue;
        }
        if let CommonCause::Culprit(index) = group.common_cause
            && let Some(culprit) = element_of_box(live, frames, index).await
        {
            culprit.call_in::<()>(&SCRIPTS, "suspectCover", json!([])).await?;
        }
        for index in sample(suspects) {
            if let Some(suspect) = element_of_box(live, frames, index).await {
                suspect
                    .call_in::<()>(&SCRIPTS, "examine", json!([group.suspicion]))
                    .await?;
                examined += 1;
            }
        }
    }
    Ok(unexamined)
}

/// Picks at most [`MAX_PER_GROUP`] evenly spaced suspects, in their order. The last suspect is always among them.
fn sample(suspects: Vec<usize>) -> Vec<usize> {
    let stride = suspects.len().div_ceil(MAX_PER_GROUP);
    let mut picked: Vec<_> = suspects.into_iter().rev().step_by(stride).collect();
    picked.reverse();
    picked
}

/// Gets a handle on the node of the box with this index, unless the node is gone or is in none of `frames`.
async fn element_of_box(live: &LiveLayout, frames: &[Arc<Frame>], index: usize) -> Option<Element> {
    let node = live.node_of(index)?;
    let frame = frames.iter().find(|frame| frame.id == node.frame)?;
    frame.node(BackendNodeId::new(node.id)).await.ok()?
}

/// Groups the indices of the boxes that seem to have a fault.
fn suspects_by_group(live: &LiveLayout) -> BTreeMap<Group, Vec<usize>> {
    let troubles = Troubles::of(&live.layout);
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for index in 0..live.layout.boxes.len() {
        if let Some(group) = group_of(live, &troubles, index) {
            groups.entry(group).or_default().push(index);
        }
    }
    groups
}

/// Returns the group of the box with this index, or `None` if nothing seems wrong with it. Only controls and text are
/// considered.
fn group_of(live: &LiveLayout, troubles: &Troubles<'_>, index: usize) -> Option<Group> {
    let layout_box = &live.layout.boxes[index];
    if layout_box.rect.is_empty() {
        return None;
    }
    let node = live.node_of(index);
    let is_control = layout_box.part == Part::Element && is_control(&live.layout, index, node);
    if !is_control && layout_box.part != Part::Text {
        return None;
    }
    let is_field = is_control && node.is_some_and(|node| FIELDS.contains(&node.tag.as_str()));
    let group = |suspicion, common_cause| {
        Some(Group {
            suspicion,
            common_cause,
        })
    };

    let trouble = troubles.trouble_of(index, is_field);
    match trouble {
        Some(Trouble::Hidden(_)) => return None,
        Some(Trouble::Covered(cover)) if is_control => return group(Suspicion::Covered, CommonCause::Culprit(cover)),
        Some(Trouble::Clipped(ancestor) | Trouble::Unscrollable(ancestor)) => {
            let suspicion = if is_control {
                Suspicion::Clipped
            } else {
                Suspicion::CutOff
            };
            return group(suspicion, CommonCause::Culprit(ancestor));
        }
        _ => {}
    }
    if is_control && troubles.is_off_screen(index) {
        return group(Suspicion::OffScreen, CommonCause::Style(layout_box.style));
    }
    if matches!(trouble, Some(Trouble::Unreadable)) {
        return group(Suspicion::Unreadable, CommonCause::Style(layout_box.style));
    }
    None
}

/// Whether a box is interactive, judging by its tag, its role or `cursor: pointer`. The cursor is inherited, so only
/// the outermost box that has it counts.
fn is_control(layout: &Layout, index: usize, node: Option<&LiveNode>) -> bool {
    if node.is_some_and(|node| CONTROLS.contains(&node.tag.as_str()) || node.has_role) {
        return true;
    }
    let has_pointer_cursor = |index: usize| layout.style(index, "cursor") == "pointer";
    has_pointer_cursor(index) && !layout.boxes[index].parent.is_some_and(has_pointer_cursor)
}

/// Collects a frame's confirmed faults as findings. The script needs the CSS rules of the elements involved to explain
/// each one.
async fn findings_in(page: &Page, frame: &Arc<Frame>, maps: &mut SourceMaps) -> Result<Vec<Finding>> {
    let document = frame.document().await?;
    let fault_count: usize = document.call_in(&SCRIPTS, "closeExamination", json!([])).await?;
    let mut findings = Vec::new();
    for fault in 0..fault_count {
        let mut rules = Vec::new();
        for party in ["element", "culprit"] {
            let element = document
                .related_in(&SCRIPTS, "faultElement", json!([fault, party]))
                .await?;
            rules.push(match element {
                Some(element) => rules_for(page, &element, maps).await?,
                None => Vec::new(),
            });
        }
        let finding = document
            .call_in(&SCRIPTS, "explainFault", json!([fault, rules]))
            .await?;
        findings.push(finding);
    }
    Ok(findings)
}
