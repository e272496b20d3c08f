//! A step is one recorded action, with the states that the page went through until the next one. It has a *capture* of
//! the page (screenshot, DOM and layout) from before it, and one of each state in which the page settled.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use super::action::StepAction;
use super::check::CheckResult;
use super::code::FileChange;
use super::derived::Derived;
use super::geometry::{Rect, Viewport};
use super::input::{Input, Setup};
use super::reasons::{Awaited, Gap};

/// A line of `steps.jsonl`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Step {
    pub(crate) t: u64,
    /// Steps are numbered from 1.
    pub(crate) step: u32,
    pub(crate) test: Option<u32>,
    /// The shared test hook, such as `beforeAll`, in which the step ran.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) hook: Option<String>,
    pub(crate) action: StepAction,
    /// The step in words, such as `click button "Apply"`. For a `mark` step, it is the label that the user chose.
    pub(crate) label: String,
    /// Tabs are numbered from 1, in the order in which they opened. It is 0 for an edit that reached no tab.
    pub(crate) tab: u32,
    /// The tab's address after the step.
    pub(crate) url: String,
    pub(crate) before: Option<Capture>,
    /// The last state that the page reached.
    pub(crate) after: Option<Capture>,
    /// The states in which the page settled earlier in the step, before it changed again by itself.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) states: Vec<EarlierState>,
    #[serde(skip_serializing_if = "Outlines::is_empty")]
    pub(crate) outlines: Outlines,
    /// When the tab's next action came, or the step ended in another way.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) ended: Option<u64>,
    /// Why `before` or `after` is missing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) gap: Option<Gap>,
    /// What the page was still waiting for when `after` was taken.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) unsettled: Option<Awaited>,
    /// Whether the page was still waiting although it had been given all the time that the recorder allows.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) stalled: bool,
    /// Whether the page in `after` had no timer, animation, connection, frame or worker that could still change it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) idle: bool,
    /// Whether the tab closed by itself. `after` then shows the tab that had opened it, if there was one.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) closed: bool,
    /// When the page reached `after`, if it did so by itself: from an earlier state, or in a `change` step.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) changed_at: Option<u64>,
    /// The time on the page's clock when `after` was captured, in ms since the epoch.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) clock: Option<i64>,
    /// The dates and random numbers that the page used, from the end of the previous step to the end of this one.
    #[serde(skip_serializing_if = "Derived::is_empty")]
    pub(crate) derived: Derived,
    /// The bounding box of the target element in the `before` screenshot, in CSS pixels.
    #[serde(rename = "box", skip_serializing_if = "Option::is_none")]
    pub(crate) element_box: Option<Rect>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) viewport: Option<Viewport>,
    /// A diagnostic tool's answer, as plain text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) answer: Option<String>,
    /// The claim that the step tested. A diagnosis has one too.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) check: Option<CheckResult>,
    /// The files that an `edit` step changed. If several tabs were open, only one tab's step has them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) files: Vec<FileChange>,
    /// What a rerun needs to repeat the action.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) input: Option<Input>,
    /// The tab settings that the client changed since the tab's previous step.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) setup: Option<Setup>,
}

/// A state in which the page had settled, and which it then left with no further input.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct EarlierState {
    /// When the page reached it.
    pub(crate) t: u64,
    pub(crate) url: String,
    /// The time on the page's clock, in ms since the epoch.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) clock: Option<i64>,
    #[serde(flatten)]
    pub(crate) capture: Capture,
}

/// The outlines of a step's states, including those that passed too quickly to be captured. An *outline* is a hash of
/// one document's elements and the lengths of its texts.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Outlines {
    /// The outlines that the page's documents left by themselves, after they had reacted to the action.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) passed: Vec<u32>,
    /// The outline of each document in `after`, sorted. It is empty for a page that is too large to have one.
    pub(crate) last: Vec<u32>,
}

impl Step {
    /// Yields every capture of the step, in the order in which they were taken.
    pub(crate) fn captures(&self) -> impl Iterator<Item = &Capture> {
        let earlier = self.states.iter().map(|state| &state.capture);
        self.before.iter().chain(earlier).chain(&self.after)
    }

    pub(crate) fn captures_mut(&mut self) -> impl Iterator<Item = &mut Capture> {
        let earlier = self.states.iter_mut().map(|state| &mut state.capture);
        self.before.iter_mut().chain(earlier).chain(&mut self.after)
    }

    /// When the page reached its last state, as nearly as is known.
    pub(crate) fn last_state_reached(&self) -> u64 {
        self.changed_at.unwrap_or(self.t)
    }

    /// Makes the states of the `change` step that follows this step its own.
    pub(crate) fn absorb(&mut self, change: &Self) {
        if let Some(capture) = self.after.take() {
            self.states.push(EarlierState {
                t: self.last_state_reached(),
                url: self.url.clone(),
                clock: self.clock,
                capture,
            });
        }
        self.outlines.passed.append(&mut self.outlines.last);
        self.outlines.passed.extend(&change.outlines.passed);
        self.changed_at = Some(change.last_state_reached());

        self.after.clone_from(&change.after);
        self.url.clone_from(&change.url);
        self.outlines.last.clone_from(&change.outlines.last);
        self.unsettled.clone_from(&change.unsettled);
        self.stalled = change.stalled;
        self.idle = change.idle;
        self.closed = change.closed;
        self.ended = change.ended;
        self.clock = change.clock;
        self.viewport = change.viewport.or(self.viewport);
    }
}

impl Outlines {
    fn is_empty(&self) -> bool {
        self.passed.is_empty() && self.last.is_empty()
    }
}

/// The files that record one state of a page, as paths relative to the run's folder. If the page has not changed, they
/// are the paths of the earlier capture.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Capture {
    pub(crate) screenshot: String,
    pub(crate) dom: String,
    /// Runs from early releases have no layouts.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) layout: Option<String>,
}

impl Capture {
    /// Yields the path of each of its files.
    pub(crate) fn paths(&self) -> impl Iterator<Item = &String> {
        [&self.screenshot, &self.dom].into_iter().chain(&self.layout)
    }
}

/// Leaves only what the flow itself did, for comparing or repeating it. An edit that made the page reload becomes that
/// reload, since the later steps depend on it. Any other edit is removed, with what the page then did by itself.
///
/// Returns the numbers of the removed steps.
pub(crate) fn remove_edits(steps: &mut Vec<Step>) -> HashSet<u32> {
    let mut removed = HashSet::new();
    let mut edited_tabs = HashSet::new();
    for step in steps.iter_mut() {
        match step.action {
            StepAction::Edit if step.input.is_some() => {
                step.action = StepAction::Navigate;
                step.label = "reload".into();
                edited_tabs.remove(&step.tab);
            }
            StepAction::Edit => {
                edited_tabs.insert(step.tab);
                removed.insert(step.step);
            }
            StepAction::Change if edited_tabs.contains(&step.tab) => {
                removed.insert(step.step);
            }
            StepAction::Change | StepAction::Check | StepAction::Inspect | StepAction::Evaluate => {}
            _ => {
                edited_tabs.remove(&step.tab);
            }
        }
    }
    steps.retain(|step| !removed.contains(&step.step));
    removed
}
