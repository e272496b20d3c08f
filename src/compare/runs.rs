//! Carries out a whole comparison: pairs the tests, compares each pair, judges the findings and decides the verdict.

use std::collections::HashMap;
use std::rc::Rc;

use anyhow::{Context, Result, ensure};
use regex::Regex;

use super::accepted::Accepted;
use super::blame::Patch;
use super::caveats::{Gap, GapReason, Note, Warning};
use super::changes::{Changes, State, StepSide};
use super::comparison::{Comparison, RunName, Verdict};
use super::confirmation::Confirmation;
use super::edits::{Differ, Standing, StyleEdits};
use super::judging::Judge;
use super::logs::{self, Logs};
use super::noise::{Evidence, Noise};
use super::options::Options;
use super::parts::{self, Part};
use super::states::{self, Carried};
use super::summary::Summary;
use super::work::{Found, Work};
use super::{console, downloads, flashes, identities, layout, new_writes, observations, requests, selectors, steps};
use crate::config::Settings;
use crate::model::layout::Layout;
use crate::model::run::StepAction;
use crate::store::baseline::Baseline;
use crate::store::code::CodeDifference;
use crate::store::run::{Run, no_such_test};
use crate::system::terminal::counted;

/// To detect unstable spots, a changed test is also compared between the baseline's own runs. This limits how many
/// extra runs are used for that.
const MAX_REPEATS: usize = 5;

impl Options {
    pub(crate) fn from_settings(settings: &Settings) -> Result<Self> {
        let mut options = Self {
            accepted: Accepted::read(settings.file.as_deref())?,
            ..Self::default()
        };
        for list in &settings.ignore_selectors {
            options.selectors.extend(selectors::checked(list)?);
        }
        for pattern in &settings.ignore_patterns {
            options.patterns.push(Regex::new(pattern)?);
        }
        Ok(options)
    }
}

/// Compares run `a` with the later run `b`.
pub(crate) fn compare(a: &Run, b: &Run, options: &Options) -> Result<Comparison> {
    against(&Baseline::of_run(a.clone()), b, options)
}

/// Compares a baseline, which may have several runs, with a later run.
pub(crate) fn against(baseline: &Baseline, run: &Run, options: &Options) -> Result<Comparison> {
    against_twice(baseline, run, &Confirmation::default(), options)
}

/// Does what [`against`] does for a run whose changed tests were recorded again. What did not repeat is unstable.
pub(crate) fn against_twice(
    baseline: &Baseline,
    run: &Run,
    second: &Confirmation,
    options: &Options,
) -> Result<Comparison> {
    compare_up_to(None, baseline, run, second, options)
}

/// Does what [`compare`] does, but if `b` is a rerun that stopped, leaves out the steps of `a` that it did not reach.
pub(crate) fn compare_as_far_as_taken(a: &Run, b: &Run, options: &Options) -> Result<Comparison> {
    let baseline = Baseline::of_run(a.clone());
    compare_up_to(b.manifest.stopped_at, &baseline, b, &Confirmation::default(), options)
}

/// `stop` is the first step of the baseline that is left out, if any is.
fn compare_up_to(
    stop: Option<u32>,
    baseline: &Baseline,
    run: &Run,
    second: &Confirmation,
    options: &Options,
) -> Result<Comparison> {
    let olds = Vec::from_iter(baseline.runs.iter().map(Run::unnumbered));
    let new = &run.unnumbered();
    let mut old_logs = olds.iter().map(Logs::read).collect::<Result<Vec<_>>>()?;
    let mut new_logs = Logs::read(new)?;
    if let Some(stop) = stop {
        for logs in &mut old_logs {
            logs.remove_steps(|step| step >= stop);
        }
        // A rerun that stops ends with a mark of its own.
        new_logs.steps.pop_if(|step| step.action == StepAction::Mark);
    }

    // This `Noise` only masks generated values in names. The one in `work` counts the differences that were ignored.
    let mut noise = Noise::new(options, None);
    if let Some(latest) = old_logs.first() {
        noise.evidence = evidence_between([latest, &new_logs]);
    }
    let has_other_command = !old_logs
        .iter()
        .any(|old| old.as_suite_run().has_command_of(new_logs.as_suite_run()));
    let new_writes = new_writes::find(&olds, new, &noise)?;
    let (parts, caveats) = parts::pair(old_logs, new_logs, &noise);
    ensure!(
        options.tests.is_empty() || parts.iter().any(|part| part.test.is_some()),
        no_such_test(&options.tests, &format!("{} or {}", baseline.name, new.manifest.id))
    );

    let first_compared = parts.iter().find_map(|part| Some(part.olds.first()?.run));
    let old = first_compared.or(olds.first()).context("the baseline has no run")?;
    let mut work = start_work([old, new], options);
    work.caveats = caveats;
    for run in olds.iter().chain([new]) {
        work.caveats.warnings.extend(unguarded_browsers(run));
    }
    // The caveats and the noise between the baseline's own runs say nothing about this run, so they are kept apart.
    let mut work_on_repeats = start_work([old, new], options);

    let mut judge = Judge::new(options);
    let mut all_found = Found::default();
    let mut patches = HashMap::new();
    for Part { test, olds, new } in parts {
        let of_test_itself = test.as_ref().and_then(observations::of_test);
        let test = test.map(|test| judge.add_test(test));
        if let Some(finding) = of_test_itself {
            judge.add_finding(test, finding, &noise);
        }
        let mut olds = olds.into_iter();
        let (Some(old), Some(new)) = (olds.next(), new) else {
            continue;
        };
        let mut logs = [old, new];
        let mut found = compare_logs(&mut work, &logs)?;
        if found.steps.iter().any(|pair| pair.state == State::Changed) {
            let runs @ [old, _] = work.runs;
            let patch = patches.entry(&old.manifest.id).or_insert_with(|| Patch::between(runs));
            patch.add_sources(&mut found.steps);
        }
        noise.evidence = work.differ.noise.evidence.clone();
        noise.identities = Rc::new(work.differ.noise.identities.for_keys());
        let findings = observations::findings(&found, &noise);
        let may_be_unstable = !findings.is_empty() && !options.raw;
        for finding in findings {
            judge.add_finding(test, finding, &noise);
        }
        all_found.add(found, test);

        if may_be_unstable {
            for repeat in olds.take(MAX_REPEATS) {
                logs[1] = repeat;
                let between_repeats = compare_logs(&mut work_on_repeats, &logs)?;
                noise.evidence = work_on_repeats.differ.noise.evidence.clone();
                judge.add_unstable(&observations::findings(&between_repeats, &noise));
            }
        }
    }
    let summary = Summary {
        baseline: baseline.origin.clone(),
        new_writes,
        ..judge.summarise(second, has_other_command)
    };
    Ok(Comparison {
        code: CodeDifference::between([old, new]),
        ..conclude(work, [old, new], all_found, summary)
    })
}

/// Returns the gaps of the run as a whole, and those of the tests whose titles contain one of the patterns.
pub(crate) fn gaps_in(run: &Run, patterns: &[String]) -> Result<Vec<Gap>> {
    let mut in_tests = Vec::new();
    if run.tests()?.iter().any(|test| test.name.is_among(patterns)) {
        in_tests = Logs::read(&run.clone().narrowed(patterns)?)?.gaps();
    }
    let mut gaps = Logs::read(run)?.gaps_of_run();
    gaps.extend(in_tests);
    Ok(gaps)
}

/// Compares the page before one step with the page after it. `webwitness.accepted/` is not consulted.
pub(crate) fn compare_step(run: &Run, number: u32, options: &Options) -> Result<Comparison> {
    let id = &run.manifest.id;
    let steps = run.steps()?;
    let step = steps.iter().find(|step| step.step == number).with_context(|| {
        let count = counted(steps.len(), "step");
        format!("{id} has no step {number}; it has {count}, which `webwitness show` lists")
    })?;
    let mut work = Work::new([run, run], Differ::new(options, None));
    if let Some(gap) = &step.gap {
        let reason = GapReason::Recorded(gap.to_string());
        work.caveats.gaps.push(Gap::in_record(id, Some(number), reason));
    }
    let sides = [&step.before, &step.after].map(|capture| StepSide::new(step, capture.as_ref()));
    let mut carried = Carried::default();
    let compared = states::compare(&mut work, sides, step.viewport, &carried)?;
    let found = Found {
        steps: vec![compared.keep(&work, &mut carried)?],
        ..Found::default()
    };

    let nothing_accepted = Options::default();
    let mut judge = Judge::new(&nothing_accepted);
    for finding in observations::findings(&found, &work.differ.noise) {
        judge.add_finding(None, finding, &work.differ.noise);
    }
    Ok(conclude(
        work,
        [run, run],
        found,
        judge.summarise(&Confirmation::default(), false),
    ))
}

/// Returns the changes between two DOM files, the most noticeable first.
pub(crate) fn dom_changes(before: &str, after: &str, options: &Options) -> Changes {
    let mut changes = Differ::new(options, None).dom(before, after, &Standing::new()).fresh;
    changes.put_noticeable_first();
    changes
}

/// Counts the changes between two pages, given only their DOM and layout files. The fuzzer calls this.
pub(crate) fn page_changes(doms: [&str; 2], [old_layout, new_layout]: [&[u8]; 2]) -> Result<usize> {
    let options = Options::default();
    let standing = Standing::new();
    let no_run = Run::default();
    let mut work = Work::new([&no_run, &no_run], Differ::new(&options, None));
    let (mut edits, pairing) = work.differ.pages(doms, &standing, StyleEdits::LeftToLayout);
    let layouts = [Layout::from_json(old_layout)?, Layout::from_json(new_layout)?];
    let layout_edits = layout::compare(&mut work, pairing, layouts, &mut edits, &standing)?;
    Ok(layout_edits.fresh.count() + edits.fresh.count())
}

fn start_work<'a>(runs: [&'a Run; 2], options: &'a Options) -> Work<'a> {
    let mut differ = Differ::new(options, None);
    differ.noise.moves = runs[0].moves();
    Work::new(runs, differ)
}

fn unguarded_browsers(run: &Run) -> impl Iterator<Item = Warning> {
    run.manifest.unguarded().map(|browser| Warning::UnguardedBrowser {
        run: run.manifest.id.clone(),
        browser: browser.to_string(),
    })
}

/// Compares the steps, the requests and the console of one test, or of two whole runs.
fn compare_logs<'a>(work: &mut Work<'a>, logs: &[Logs<'a>; 2]) -> Result<Found> {
    let [old, new] = logs;
    work.start_pair([old.run, new.run]);
    work.differ
        .start_pair([old.period, new.period], evidence_between([old, new]));
    if !work.is_raw() {
        let identities = identities::between(&mut work.differ, logs);
        work.differ.set_identities(identities);
    }
    work.caveats.gaps.extend(logs.iter().flat_map(Logs::gaps));
    work.caveats.warnings.extend(logs::unlike_conditions(logs));

    let mut steps = steps::compare(work, logs)?;
    flashes::compare(work, logs, &mut steps);
    downloads::compare(logs, &mut steps);
    let requests = requests::compare(work, logs)?;
    let console_errors = console::changed_errors(&mut work.differ.noise, logs);
    work.caveats
        .notes
        .extend(console::new_warnings(&mut work.differ.noise, logs));

    let has_changed = steps.iter().any(|pair| pair.state != State::Same) || !requests.is_empty();
    if has_changed && work.differ.noise.evidence.drawn.has_draws() {
        work.caveats.notes.push(Note::OtherRandomNumbers);
    }
    Ok(Found {
        steps,
        requests,
        console_errors,
    })
}

/// Gathers the recorded clock readings and random numbers that can explain noise between two runs.
fn evidence_between(logs: [&Logs; 2]) -> Rc<Evidence> {
    let sides = logs.map(|logs| (&logs.run.manifest, logs.period, &logs.steps[..]));
    Rc::new(Evidence::between(sides))
}

/// Assembles the result of a comparison, and decides its verdict.
fn conclude(work: Work, runs: [&Run; 2], found: Found, summary: Summary) -> Comparison {
    let Work {
        mut caveats, differ, ..
    } = work;
    if differ.ran_out_of_time() {
        caveats.warnings.push(Warning::OutOfTime);
    }
    caveats.remove_repeats();
    let [a, b] = runs.map(|run| RunName {
        id: run.manifest.id.clone(),
        status: run.manifest.status,
    });
    Comparison {
        verdict: Verdict::of(&summary, &caveats),
        a,
        b,
        code: CodeDifference::unknown(),
        caveats,
        normalised: differ.noise.counts(),
        excused: differ.noise.excused,
        steps: found.steps,
        requests: found.requests,
        console_errors: found.console_errors,
        summary,
    }
}
