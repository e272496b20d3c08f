//! The closing words of a run, on stderr.

use std::collections::HashSet;

use anyhow::Result;

use crate::run::{Decided, Fate, Findings, Folded, Kind, Repeated, Run, Source, Status, last_attempts};
use crate::terminal::{BOLD, DIM, GREEN, RED, YELLOW, counted, printable, say, shortened};

/// How many findings of one kind are listed before pointing at `show`.
const MAX_LISTED: usize = 10;

pub(crate) fn print(run: &Run, digest: &str) -> Result<()> {
    let (manifest, findings) = (&run.manifest, Findings::of(run)?);
    let counts = manifest.counts;
    let colour = if manifest.status == Status::Passed { GREEN } else { RED };
    let why = manifest.failure.as_ref().map(|why| format!(" ({})", printable(why))).unwrap_or_default();
    let mut totals = vec![
        counted(counts.steps, "step"),
        counted(counts.requests, "request"),
        format!("{} blocked", counts.blocked),
        counted(counts.console_errors, "console error"),
    ];
    let tests = run.tests()?;
    let tests = last_attempts(&tests);
    totals.splice(..0, (!tests.is_empty()).then(|| counted(tests.len(), "test")));
    totals.extend((counts.dropped > 0).then(|| format!("{} dropped", counts.dropped)));
    totals.extend((counts.gaps > 0).then(|| counted(counts.gaps, "gap")));
    say(format_args!("{colour}{BOLD}{}{BOLD:#}{why}: {}", manifest.status, totals.join(", ")));

    list_blocked(&findings.blocked);
    list(&findings.permitted, |write @ Decided { entry, failed, .. }| {
        let (style, word) = if *failed {
            (RED, format!("{}, but failed", entry.decision))
        } else {
            (YELLOW, entry.decision.to_string())
        };
        format!("{style}{word}{style:#} {}", decided(write, entry.permission.as_deref().unwrap_or(&entry.reason)))
    });
    list(&findings.console_errors, |error| format!("{RED}console error{RED:#} {}", brief(&error.text)));
    list(&findings.gaps, |gap| format!("{YELLOW}gap{YELLOW:#} {}", brief(&gap.text)));
    if counts.http_errors + counts.replay_misses > 0 {
        list_unanswered(run)?;
    }
    for warning in &manifest.warnings {
        say(format_args!("  {YELLOW}warning{YELLOW:#} {}", printable(warning)));
    }
    for browser in manifest.foreign_browsers.iter().filter(|browser| browser.fate == Fate::Spared) {
        say(format_args!("  {}", printable(&browser.to_string())));
    }
    let here = std::env::current_dir().unwrap_or_default();
    let place = run.dir.strip_prefix(here).unwrap_or(&run.dir).to_string_lossy();
    say(format_args!("recorded in {BOLD}{}{BOLD:#} {DIM}(digest {digest}){DIM:#}", printable(&place)));
    Ok(())
}

/// Each remedy is given once, and the first requests that need one are sure to be listed.
fn list_blocked(blocked: &[Repeated<Decided>]) {
    let mut remedies = HashSet::new();
    let is_first: Vec<_> = blocked.iter().map(|it| remedies.insert(&it.first.entry.remedy)).collect();
    let mut listed = Vec::from_iter(0..blocked.len());
    listed.sort_by_key(|&index| !is_first[index]);
    listed[..MAX_LISTED.min(blocked.len())].sort_unstable();
    let in_order =
        |index: usize| Repeated { count: blocked[index].count, first: (&blocked[index].first, is_first[index]) };
    list(&Vec::from_iter(listed.into_iter().map(in_order)), |(it, is_first)| {
        let remedy = it.entry.remedy.as_ref().filter(|_| *is_first);
        let remedy = remedy.map(|remedy| format!("\n{:14}to allow it: {BOLD}{}{BOLD:#}", "", printable(remedy)));
        format!("{RED}blocked{RED:#} {}{}", decided(it, &it.entry.reason), remedy.unwrap_or_default())
    });
}

fn decided(Decided { entry, sent, outcome, .. }: &Decided, why: &str) -> String {
    let outcome = outcome.as_ref().map(|outcome| format!("; {}", brief(outcome))).unwrap_or_default();
    let step = entry.step.map(|step| format!(" {DIM}(step {step}){DIM:#}")).unwrap_or_default();
    let sent = sent.as_ref().map(|sent| format!("\n{:14}{DIM}body:{DIM:#} {}", "", brief(sent))).unwrap_or_default();
    format!("{} {}: {}{outcome}{step}{sent}", brief(&entry.method), brief(&entry.url), brief(why))
}

/// The requests that the replayed run lacks, and the reads that failed on the network, each cause once.
fn list_unanswered(run: &Run) -> Result<()> {
    let (mut misses, mut failures) = (Vec::new(), Folded::new());
    for exchange in run.exchanges()? {
        let exchange = exchange?;
        let request = brief(&format!("{} {}", exchange.method, exchange.url));
        if exchange.source == Source::ReplayMiss && !exchange.is_unbidden() {
            misses.push(Repeated { count: 1, first: request });
        } else if let Some(cause) = exchange.cause_of_failure().filter(|_| exchange.kind == Kind::Read) {
            failures.add(cause.into(), format!("{request}: {}", printable(cause)));
        }
    }
    list(&failures.items, |failure| format!("{YELLOW}failed{YELLOW:#} {failure}"));
    list(&misses, |request| format!("{YELLOW}replay miss{YELLOW:#} {request}"));
    Ok(())
}

fn list<T>(items: &[Repeated<T>], describe: impl Fn(&T) -> String) {
    for item in items.iter().take(MAX_LISTED) {
        let times = if item.count > 1 { format!("{}× ", item.count) } else { String::new() };
        say(format_args!("  {times}{}", describe(&item.first)));
    }
    if items.len() > MAX_LISTED {
        say(format_args!("  and {} more; `webwitness show` lists them", items.len() - MAX_LISTED));
    }
}

fn brief(text: &str) -> String {
    printable(&shortened(text.lines().next().unwrap_or_default(), 200))
}
