//! Finds the narrowest `ignore_` settings under which several runs of one commit agree.
//!
//! Each setting is tried, and is proposed only if it leaves fewer changes.

use std::collections::BTreeSet;

use anyhow::{Context, Result};
use regex::Regex;

use super::caveats::Gap;
use super::digest::Digest;
use super::edits::Differ;
use super::finding::Finding;
use super::impact::Impact;
use super::options::Options;
use super::runs::compare;
use super::summary::{Difference, Ignore, IgnoreSetting};
use super::{ignores, selectors};
use crate::model::layout::Layout;
use crate::model::run::{Rect, Step};
use crate::store::run::Run;

/// Each trial compares all the runs again, so there are at most this many.
const MAX_TRIALS: usize = 40;

pub(crate) struct Calibration {
    pub(crate) proposals: Vec<Proposal>,
    /// The changes that no proposal hides.
    pub(crate) remaining: Vec<Finding>,
    pub(crate) gaps: Vec<Gap>,
}

pub(crate) struct Proposal {
    pub(crate) ignore: Ignore,
    /// The changes between the runs that it hides.
    pub(crate) hides: Vec<Finding>,
}

/// What differs between the first run and each of the others.
#[derive(Default)]
struct Disagreement {
    findings: Vec<Finding>,
    gaps: Vec<Gap>,
}

pub(crate) fn calibrate(runs: &[Run], mut options: Options) -> Result<Calibration> {
    let first = runs.first().context("there is no run to calibrate with")?;
    let mut left = Disagreement::among(runs, &options)?;
    let mut proposals = Vec::new();
    let mut tried = Vec::new();
    while let Some(ignore) = left.untried_setting(&tried).filter(|_| tried.len() < MAX_TRIALS) {
        tried.push(ignore.clone());
        if ignore.setting == IgnoreSetting::Selectors && is_acted_on(&ignore.value, first)? {
            continue;
        }
        options.add(&ignore)?;
        let trial = Disagreement::among(runs, &options)?;
        if trial.findings.len() >= left.findings.len() {
            options.remove(&ignore);
            continue;
        }
        let still_there = BTreeSet::<Digest>::from_iter(trial.findings.iter().map(Finding::key));
        let mut hides = std::mem::replace(&mut left, trial).findings;
        hides.retain(|finding| !still_there.contains(&finding.key()));
        proposals.push(Proposal { ignore, hides });
    }
    // A later selector may cover all that an earlier pattern was needed for.
    for index in (0..proposals.len()).rev() {
        options.remove(&proposals[index].ignore);
        if Disagreement::among(runs, &options)?.findings.len() > left.findings.len() {
            options.add(&proposals[index].ignore)?;
        } else {
            proposals.remove(index);
        }
    }
    Ok(Calibration {
        proposals,
        remaining: left.findings,
        gaps: left.gaps,
    })
}

impl Disagreement {
    /// Finds the changes that `--fail-on changed` would fail on.
    fn among(runs: &[Run], options: &Options) -> Result<Self> {
        let mut all = Self::default();
        for later in &runs[1..] {
            let comparison = compare(&runs[0], later, options)?;
            let sightings = comparison
                .summary
                .new_with(Impact::Perceptible)
                .flat_map(Difference::sightings);
            all.findings.extend(sightings.map(|sighting| sighting.finding.clone()));
            all.gaps.extend(comparison.caveats.gaps);
        }
        Ok(all)
    }

    /// Picks the next setting to try. Patterns come first, since they hide only words.
    fn untried_setting(&self, tried: &[Ignore]) -> Option<Ignore> {
        let all = self
            .findings
            .iter()
            .flat_map(|finding| ignores::proposals(&finding.observed));
        all.filter(|ignore| !tried.contains(ignore))
            .min_by_key(|ignore| ignore.setting == IgnoreSetting::Selectors)
    }
}

impl Options {
    fn add(&mut self, Ignore { setting, value }: &Ignore) -> Result<()> {
        match setting {
            IgnoreSetting::Patterns => self.patterns.push(Regex::new(value)?),
            IgnoreSetting::Selectors => self.selectors.push(value.clone()),
        }
        Ok(())
    }

    fn remove(&mut self, Ignore { setting, value }: &Ignore) {
        match setting {
            IgnoreSetting::Patterns => self.patterns.retain(|pattern| pattern.as_str() != value),
            IgnoreSetting::Selectors => self.selectors.retain(|selector| selector != value),
        }
    }
}

/// Whether an element that the selector matches overlaps the target of one of the run's steps.
fn is_acted_on(selector: &str, run: &Run) -> Result<bool> {
    let no_options = Options::default();
    let mut differ = Differ::new(&no_options, None);
    for Step {
        before, element_box, ..
    } in run.steps()?
    {
        let (Some(capture), Some(target)) = (before, element_box) else {
            continue;
        };
        let Some(layout_file) = &capture.layout else { continue };
        let layout = Layout::from_json(&run.file(layout_file)?)?;
        let page = differ.read(&String::from_utf8_lossy(&run.dom_as_drawn(&capture.dom)?));
        let kept = selectors::without(page, &[selector.to_owned()]);
        let kept_nodes = BTreeSet::from_iter((0..kept.nodes.len()).map(|node| kept.file_place(node)));
        let mut ignored = (0..layout.boxes.len()).filter(|&index| !kept_nodes.contains(&layout.boxes[index].node));
        if ignored.any(|index| {
            layout
                .in_viewport(index)
                .overlap(target)
                .is_some_and(|shared: Rect| !shared.is_empty())
        }) {
            return Ok(true);
        }
    }
    Ok(false)
}
