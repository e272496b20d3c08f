//! What changed between two runs, or in one step. Noise is normalised here and never in the record,
//! and what could not be compared is never taken for equal.

mod align;
mod comparison;
mod console;
mod dom;
mod edits;
mod flashes;
mod json;
mod layout;
mod logs;
mod noise;
mod options;
mod pairing;
mod pixels;
mod ranking;
mod requests;
mod selectors;
mod sheets;
mod states;
mod steps;
#[cfg(test)]
mod tests;
mod text;
mod traffic;
mod tree;
mod words;
mod work;

use anyhow::{Context, Result};
use regex::Regex;

use crate::config::Settings;
use crate::run::Run;
use crate::terminal::counted;
pub(crate) use comparison::*;
use edits::{Differ, Standing};
use logs::{Logs, gap_at, unlike_conditions};
pub(crate) use options::Options;
use work::Work;

impl Options {
    pub(crate) fn from_settings(settings: &Settings) -> Result<Self> {
        let mut options = Self::default();
        for list in &settings.ignore_selectors {
            options.selectors.extend(selectors::checked(list)?);
        }
        for pattern in &settings.ignore_patterns {
            options.patterns.push(Regex::new(pattern)?);
        }
        Ok(options)
    }
}

pub(crate) fn compare(a: &Run, b: &Run, options: &Options) -> Result<Comparison> {
    let (a, b) = (&a.unnumbered(), &b.unnumbered());
    let records = [Logs::read(a)?, Logs::read(b)?];
    let mut work = Work::new([a, b], Differ::new(options, Some([records[0].period, records[1].period])));
    work.differ.noise.drift = noise::Drift::between(records.each_ref().map(|it| (&it.run.manifest, &it.steps[..])));
    for record in &records {
        work.gaps.extend(record.gaps());
    }
    work.warnings = unlike_conditions(&records);
    for manifest in records.iter().map(|record| &record.run.manifest) {
        work.warnings.extend(manifest.unguarded().map(|browser| format!("in {}, {browser}", manifest.id)));
    }
    let mut steps = steps::compare(&mut work, &records)?;
    flashes::compare(&mut work, &records, &mut steps);
    let requests = requests::compare(&mut work, &records)?;
    let console_errors = console::compare(&mut work.differ.noise, &records);
    work.notes.extend(console::new_warnings(&mut work.differ.noise, &records));
    Ok(work.conclude(steps, requests, console_errors))
}

/// One step's before against its after.
pub(crate) fn compare_step(run: &Run, number: u32, options: &Options) -> Result<Comparison> {
    let steps = run.steps()?;
    let step = steps.iter().find(|step| step.step == number).with_context(|| {
        let (id, count) = (&run.manifest.id, counted(steps.len(), "step"));
        format!("{id} has no step {number}; it has {count}, which `webwitness show` lists")
    })?;
    let mut work = Work::new([run, run], Differ::new(options, None));
    work.gaps.extend(step.gap.iter().map(|why| gap_at(run, Some(number), why)));
    let sides = [&step.before, &step.after].map(|capture| StepSide::new(step, capture.as_ref()));
    let compared = states::compare(&mut work, sides, step.viewport, &states::Carried::default())?;
    let pair = compared.accept(&mut work, &mut states::Carried::default())?;
    Ok(work.conclude(vec![pair], Vec::new(), Vec::new()))
}

/// The changes between two DOM files, those that a person would notice first.
pub(crate) fn dom_changes(before: &str, after: &str, options: &Options) -> Changes {
    let mut changes = Differ::new(options, None).dom(before, after, &Standing::new()).fresh;
    changes.put_noticeable_first();
    changes
}
