//! The closing words of a run, on stderr.

use anyhow::Result;

use crate::run::{Fate, Findings, Folded, Repeated, Run, Source, Status, last_attempts};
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

    list(&findings.blocked, |entry| {
        let mut line =
            format!("{RED}blocked{RED:#} {} {}: {}", brief(&entry.method), brief(&entry.url), brief(&entry.reason));
        if let Some(remedy) = &entry.remedy {
            line += &format!("\n{:14}to allow it: {BOLD}{}{BOLD:#}", "", printable(remedy));
        }
        line
    });
    list(&findings.permitted, |entry| {
        let by = entry.permission.as_deref().unwrap_or(&entry.reason);
        format!("{YELLOW}{}{YELLOW:#} {} {}: {}", entry.decision, brief(&entry.method), brief(&entry.url), brief(by))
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

/// The requests that the replayed run lacks, and those that failed on the network, each cause once.
fn list_unanswered(run: &Run) -> Result<()> {
    let (mut misses, mut failures) = (Vec::new(), Folded::new());
    for exchange in run.exchanges()? {
        let exchange = exchange?;
        let request = brief(&format!("{} {}", exchange.method, exchange.url));
        if exchange.source == Source::ReplayMiss && !exchange.is_favicon() {
            misses.push(Repeated { count: 1, first: request });
        } else if let Some(cause) = exchange.cause_of_failure() {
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
