//! Prints the summary that appears on stderr when a run ends.

use std::collections::HashSet;

use anyhow::Result;

use super::run_words::{first_line, grounds, sender_prefix, step_suffix};
use super::wording::phrases::times;
use crate::model::policy::Rule;
use crate::model::run::{Fate, Kind, Manifest, RunFailure, Source, Status, last_attempts};
use crate::store::run::{Decided, Findings, Folded, Repeated, Run};
use crate::system::terminal::{BOLD, DIM, GREEN, RED, YELLOW, counted, printable, say};

/// How many items of one kind, such as blocked requests, are listed. The user is referred to `show` for the rest.
const MAX_LISTED: usize = 10;
const MAX_LINE_CHARACTERS: usize = 200;
/// The indent of an item's continuation lines, in columns.
const INDENT: usize = 14;

/// A blocked request in the summary.
struct Blocked<'a> {
    request: &'a Decided,
    /// The flag that would allow it. This is `None` if an earlier request already suggests the same flag.
    remedy: Option<&'a str>,
    /// Whether this is the first request with its remedy. Having no remedy counts as one more remedy.
    is_first_of_kind: bool,
    /// Its position among the run's blocked requests.
    index: usize,
}

/// Prints a finished run's status, the findings that need a reviewer's attention, and its folder. `digest` is the hash
/// that seals the run's files.
pub(crate) fn print(run: &Run, digest: &str) -> Result<()> {
    let manifest = &run.manifest;
    let findings = Findings::of(run)?;
    say(headline(run)?);

    let flaky = Vec::from_iter(findings.flaky.iter().map(|first| Repeated { count: 1, first }));
    list(&flaky, |cause| {
        format!(
            "{YELLOW}flaky{YELLOW:#} {}: {}",
            brief(cause.test.as_deref().unwrap_or_default()),
            brief(&cause.headline)
        )
    });
    list(&findings.failed_checks, |check| {
        format!(
            "{RED}check failed{RED:#} {}{}",
            brief(&check.text),
            step_suffix(check.step)
        )
    });
    list_blocked(&findings.blocked, &manifest.proposed_rules);
    list(&findings.permitted, permitted);
    list(&findings.simulated, |request| {
        let [method, url, outcome] = [&request.method, &request.url, &request.outcome].map(|text| brief(text));
        format!("{YELLOW}simulated{YELLOW:#} {method} {url}: {outcome}")
    });
    if !findings.reached.is_empty() {
        say(format_args!(
            "  {DIM}the command reached {}{DIM:#}",
            brief(&findings.reached.join(", "))
        ));
    }
    list(&findings.console_errors, |error| {
        format!("{RED}console error{RED:#} {}", brief(&error.text))
    });
    list(&findings.gaps, |gap| {
        format!("{YELLOW}gap{YELLOW:#} {}", brief(&gap.text))
    });
    if manifest.counts.http_errors + manifest.counts.replay_misses > 0 {
        list_unanswered(run)?;
    }
    for warning in &manifest.warnings {
        say(format_args!("  {YELLOW}warning{YELLOW:#} {}", printable(warning)));
    }
    for browser in &manifest.foreign_browsers {
        if browser.fate == Fate::Spared {
            say(format_args!("  {}", printable(&browser.to_string())));
        }
    }

    let here = std::env::current_dir().unwrap_or_default();
    let folder = printable(&run.dir.strip_prefix(here).unwrap_or(&run.dir).to_string_lossy());
    say(format_args!(
        "recorded in {BOLD}{folder}{BOLD:#} {DIM}(digest {digest}){DIM:#}"
    ));
    propose(manifest);
    Ok(())
}

fn propose(manifest: &Manifest) {
    let rules = &manifest.proposed_rules;
    if rules.is_empty() {
        return;
    }
    let flag = |rule: &String| format!("--allow {}", shlex::try_quote(rule).unwrap_or_default());
    let flags = printable(&Vec::from_iter(rules.iter().map(flag)).join(" "));
    let list = printable(&toml::Value::from(rules.clone()).to_string());
    say(format_args!(
        "to let these through to the app's own servers, on any port, add: {BOLD}{flags}{BOLD:#}\n\
         {:INDENT$}or in webwitness.toml: allow = {list}",
        ""
    ));
    if matches!(manifest.failure, Some(RunFailure::CommandExited(_))) {
        say(format_args!(
            "{DIM}a test that a block cut short may send more; write(localhost) covers every write to this machine{DIM:#}"
        ));
    }
}

fn headline(run: &Run) -> Result<String> {
    let manifest = &run.manifest;
    let colour = if manifest.status == Status::Passed { GREEN } else { RED };
    let mut headline = format!("{colour}{BOLD}{}{BOLD:#}", manifest.status);
    if let Some(failure) = &manifest.failure {
        headline += &format!(" ({})", printable(&failure.to_string()));
    }

    let counts = manifest.counts;
    let mut totals = Vec::new();
    let tests = last_attempts(&run.tests()?).len();
    if tests > 0 {
        totals.push(counted(tests, "test"));
    }
    totals.push(counted(counts.steps, "step"));
    totals.push(counted(counts.requests, "request"));
    totals.push(format!("{} blocked", counts.blocked));
    totals.push(counted(counts.console_errors, "console error"));
    if counts.dropped > 0 {
        totals.push(format!("{} dropped", counts.dropped));
    }
    if counts.gaps > 0 {
        totals.push(counted(counts.gaps, "gap"));
    }
    Ok(format!("{headline}: {}", totals.join(", ")))
}

/// Lists the blocked requests, and suggests each flag that would allow one only once. If there are too many to list,
/// the first request for each flag has priority. One that the proposal covers needs no flag of its own.
fn list_blocked(requests: &[Repeated<Decided>], proposed_rules: &[String]) {
    let proposed_rules = Vec::from_iter(proposed_rules.iter().filter_map(|rule| rule.parse::<Rule>().ok()));
    let mut remedies = HashSet::new();
    let mut items = Vec::new();
    for (index, Repeated { count, first: request }) in requests.iter().enumerate() {
        let mut remedy = request.entry.remedy.as_deref();
        let is_proposed = request
            .entry
            .url
            .parse()
            .is_ok_and(|url| proposed_rules.iter().any(|rule| rule.has_place(&url)));
        if is_proposed && request.entry.rule.is_none() {
            remedy = None;
        }
        let is_first_of_kind = remedies.insert(remedy);
        let first = Blocked {
            request,
            remedy: if is_first_of_kind { remedy } else { None },
            is_first_of_kind,
            index,
        };
        items.push(Repeated { count: *count, first });
    }
    // Move those with priority to the front, and then put the ones that will be listed back in their original order.
    items.sort_by_key(|item| !item.first.is_first_of_kind);
    items[..MAX_LISTED.min(requests.len())].sort_by_key(|item| item.first.index);

    list(&items, |Blocked { request, remedy, .. }| {
        let mut text = format!(
            "{RED}blocked{RED:#} {}",
            request_with_reason(request, &request.entry.reason)
        );
        if let Some(flag) = remedy {
            text += &format!("\n{:INDENT$}to allow it: {BOLD}{}{BOLD:#}", "", printable(flag));
        }
        text
    });
}

/// Formats a write that the guard allowed or a person approved.
fn permitted(write: &Decided) -> String {
    let decision = write.entry.decision;
    let request = request_with_reason(write, grounds(&write.entry));
    if write.failed {
        format!("{RED}{decision}, but failed{RED:#} {request}")
    } else {
        format!("{YELLOW}{decision}{YELLOW:#} {request}")
    }
}

/// Formats a request with the reason for the guard's decision. Its body, if any, goes on a second line.
fn request_with_reason(
    Decided {
        entry, sent, outcome, ..
    }: &Decided,
    why: &str,
) -> String {
    let mut text = format!(
        "{}{} {}: {}",
        sender_prefix(entry),
        brief(&entry.method),
        brief(&entry.url),
        brief(why)
    );
    if let Some(outcome) = outcome {
        text += &format!("; {}", brief(outcome));
    }
    text += &step_suffix(entry.step);
    if let Some(sent) = sent {
        text += &format!("\n{:INDENT$}{DIM}body:{DIM:#} {}", "", brief(sent));
    }
    text
}

/// Lists the reads that failed on the network, grouped by cause, and then the replay misses: requests for which the
/// recording being replayed has no response.
fn list_unanswered(run: &Run) -> Result<()> {
    let mut failures = Folded::new();
    let mut misses = Vec::new();
    for exchange in run.exchanges()? {
        let exchange = exchange?;
        let request = brief(&format!("{} {}", exchange.method, exchange.url));
        if exchange.source == Source::ReplayMiss && !exchange.is_unbidden() {
            misses.push(Repeated {
                count: 1,
                first: request,
            });
        } else if exchange.kind == Kind::Read
            && let Some(cause) = exchange.cause_of_failure()
        {
            let cause = cause.to_string();
            let text = format!("{request}: {}", printable(&cause));
            failures.add(cause, text);
        }
    }
    list(&failures.items, |failure| format!("{YELLOW}failed{YELLOW:#} {failure}"));
    list(&misses, |request| format!("{YELLOW}replay miss{YELLOW:#} {request}"));
    Ok(())
}

fn list<T>(items: &[Repeated<T>], describe: impl Fn(&T) -> String) {
    for item in items.iter().take(MAX_LISTED) {
        say(format_args!("  {}{}", times(item.count), describe(&item.first)));
    }
    if items.len() > MAX_LISTED {
        say(format_args!(
            "  and {} more; `webwitness show` lists them",
            items.len() - MAX_LISTED
        ));
    }
}

fn brief(text: &str) -> String {
    first_line(text, MAX_LINE_CHARACTERS)
}
