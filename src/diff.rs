//! What changed between two runs, or in one step. Noise is normalised here and never in the record,
//! and what could not be compared is never taken for equal.

mod accepted;
mod align;
mod check;
mod comparison;
mod console;
mod dom;
mod edits;
mod flashes;
mod ignores;
mod json;
mod judging;
mod layout;
mod lines;
mod logs;
mod noise;
mod observations;
mod options;
mod pairing;
mod parts;
mod pixels;
mod ranking;
mod requests;
mod selectors;
mod sheets;
mod shown;
mod states;
mod steps;
mod summary;
#[cfg(test)]
mod tests;
mod text;
mod traffic;
mod tree;
mod words;
mod work;

use std::collections::BTreeSet;

use anyhow::{Context, Result, ensure};
use regex::Regex;

use crate::baseline::Baseline;
use crate::config::Settings;
use crate::run::{Run, no_such_test};
use crate::terminal::counted;
pub(crate) use accepted::Accepted;
pub(crate) use check::Check;
pub(crate) use comparison::*;
use edits::{Differ, Standing};
use logs::{Logs, gap_at, unlike_conditions};
use noise::{Drift, Noise};
pub(crate) use options::Options;
use parts::{Part, Parts};
pub(crate) use sheets::embedded_map;
pub(crate) use shown::{ShownText, shown_texts};
pub(crate) use summary::*;
use work::{Found, Work};

/// How many more runs of the baseline's commit a changed test is looked at in, to see what is unstable.
const MAX_REPEATS: usize = 5;

impl Options {
    pub(crate) fn from_settings(settings: &Settings) -> Result<Self> {
        let mut options = Self { accepted: Accepted::read(settings.file.as_deref())?, ..Self::default() };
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
    against(&Baseline { name: a.manifest.id.clone(), origin: None, runs: vec![a.clone()] }, b, options)
}

pub(crate) fn against(baseline: &Baseline, run: &Run, options: &Options) -> Result<Comparison> {
    let (olds, new) = (Vec::from_iter(baseline.runs.iter().map(Run::unnumbered)), &run.unnumbered());
    let (noise, logs) = (Noise::new(options, None), olds.iter().map(Logs::read).collect::<Result<_>>()?);
    let Parts { parts, warnings, notes, gaps } = parts::pair(logs, Logs::read(new)?, &noise);
    let is_found = options.tests.is_empty() || parts.iter().any(|part| part.test.is_some());
    ensure!(is_found, no_such_test(&options.tests, &format!("{} or {}", baseline.name, new.manifest.id)));
    let first = parts
        .iter()
        .find_map(|part| Some(part.olds.first()?.run))
        .or(olds.first())
        .context("the baseline has no run")?;
    let start = || {
        let mut differ = Differ::new(options, None);
        differ.noise.moves = first.moves();
        Work::new([first, new], differ)
    };
    // What the baseline's runs show against each other says nothing of this one.
    let (mut work, mut aside) = (start(), start());
    (work.warnings, work.notes, work.gaps) = (warnings, notes, gaps);
    for manifest in olds.iter().chain([new]).map(|run| &run.manifest) {
        work.warnings.extend(manifest.unguarded().map(|browser| format!("in {}, {browser}", manifest.id)));
    }
    let (mut all, mut tests, mut observed, mut unstable) = (Found::default(), Vec::new(), Vec::new(), Vec::new());
    for Part { test, olds, new } in parts {
        let (index, mut olds) = (test.as_ref().map(|_| tests.len()), olds.into_iter());
        observed.extend(test.as_ref().and_then(observations::of_test).map(|it| (index, it)));
        tests.extend(test);
        let Some(mut records) = olds.next().zip(new).map(<[Logs; 2]>::from) else { continue };
        let found = compare_logs(&mut work, &records)?;
        let observations = observations::of(&found, &noise);
        for repeat in olds.take(if observations.is_empty() || options.raw { 0 } else { MAX_REPEATS }) {
            records[1] = repeat;
            unstable.extend(observations::of(&compare_logs(&mut aside, &records)?, &noise));
        }
        observed.extend(observations.into_iter().map(|it| (index, it)));
        all.add(found, index);
    }
    let summary = Summary {
        baseline: baseline.origin.clone(),
        new_writes: judging::new_writes(&olds, new, &noise)?,
        ..judging::summarise(tests, observed, &unstable, options)
    };
    Ok(conclude(work, [first, new], all, summary))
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
    let found = Found { steps: vec![pair], ..Found::default() };
    let observed = observations::of(&found, &work.differ.noise).into_iter().map(|it| (None, it)).collect();
    Ok(conclude(work, [run, run], found, judging::summarise(Vec::new(), observed, &[], &Options::default())))
}

/// The changes between two DOM files, those that a person would notice first.
pub(crate) fn dom_changes(before: &str, after: &str, options: &Options) -> Changes {
    let mut changes = Differ::new(options, None).dom(before, after, &Standing::new()).fresh;
    changes.put_noticeable_first();
    changes
}

fn compare_logs<'a>(work: &mut Work<'a>, records: &[Logs<'a>; 2]) -> Result<Found> {
    work.turn_to(records.each_ref().map(|record| record.run));
    work.differ.noise.periods = Some(records.each_ref().map(|record| record.period));
    work.differ.noise.drift = Drift::between(records.each_ref().map(|it| (&it.run.manifest, &it.steps[..])));
    work.gaps.extend(records.iter().flat_map(Logs::gaps));
    work.warnings.extend(unlike_conditions(records));
    let mut steps = steps::compare(work, records)?;
    flashes::compare(work, records, &mut steps);
    let requests = requests::compare(work, records)?;
    let console_errors = console::compare(&mut work.differ.noise, records);
    work.notes.extend(console::new_warnings(&mut work.differ.noise, records));
    Ok(Found { steps, requests, console_errors })
}

fn conclude(mut work: Work, runs: [&Run; 2], found: Found, summary: Summary) -> Comparison {
    if work.differ.ran_out_of_time() {
        work.warnings.push("some pages were too unlike to line up in time, so their changes are coarse".into());
    }
    for list in [&mut work.warnings, &mut work.notes, &mut work.gaps] {
        let mut seen = BTreeSet::new();
        list.retain(|item| seen.insert(item.clone()));
    }
    let verdict = match summary.differences.iter().map(|difference| difference.judgement).min() {
        Some(Judgement::New) => Verdict::Different,
        _ if !work.gaps.is_empty() => Verdict::Inconclusive,
        Some(Judgement::Accepted) => Verdict::Accepted,
        Some(Judgement::Unstable) => Verdict::Unstable,
        None => Verdict::Same,
    };
    let [a, b] = runs.map(|run| RunName { id: run.manifest.id.clone(), status: run.manifest.status });
    let (Work { warnings, notes, gaps, differ, .. }, Found { steps, requests, console_errors }) = (work, found);
    Comparison {
        verdict,
        a,
        b,
        warnings,
        notes,
        gaps,
        normalised: differ.noise.counts(),
        steps,
        requests,
        console_errors,
        summary,
    }
}
