//! Chooses which of a comparison's changes `accept` takes: by their ids, by asking of each, or all of them.

use std::io::{IsTerminal, stderr, stdin};

use anyhow::{Result, ensure};

use crate::compare::{FindingKind, Judgement, TestPair, TestState};
use crate::present::{WordedDifference, WordedSummary};
use crate::system::terminal::{BOLD, DIM, counted, eprint_text, printable, say};

/// A shorter start of an id could be a slip of the hand.
const MIN_ID_DIGITS: usize = 4;

/// Finds the change with each id, or start of one.
pub(super) fn by_ids<'a>(summary: &'a WordedSummary, ids: &[String]) -> Result<Vec<&'a WordedDifference>> {
    let mut chosen = Vec::<&WordedDifference>::new();
    for typed in ids {
        let start = typed.trim_matches([' ', '[', ']', '`']).to_lowercase();
        let has_id = |difference: &&WordedDifference| {
            start.len() >= MIN_ID_DIGITS && difference.id.as_ref().is_some_and(|id| id.starts_with(&start))
        };
        let found = Vec::from_iter(summary.differences.iter().filter(has_id));
        ensure!(
            !found.is_empty(),
            "nothing was accepted, since no change between these runs has the id {typed:?}; `webwitness diff` lists the ids"
        );
        ensure!(
            found.iter().all(|other| other.id == found[0].id),
            "nothing was accepted, since several ids begin with {typed:?}; give the whole id"
        );
        if !chosen.iter().any(|earlier| earlier.id == found[0].id) {
            chosen.extend(
                found
                    .into_iter()
                    .filter(|difference| difference.judgement == Judgement::New),
            );
        }
    }
    Ok(chosen)
}

/// Lists the new changes. A test that the later run merely did not run is none.
pub(super) fn all_new(summary: &WordedSummary) -> Vec<&WordedDifference> {
    let is_unrun = |difference: &&WordedDifference| {
        difference.is_of_kind(FindingKind::Test)
            && summary
                .tests_of(difference)
                .iter()
                .any(|test| was_not_run(test, summary))
    };
    let new = summary
        .differences
        .iter()
        .filter(|difference| difference.judgement == Judgement::New);
    let (unrun, changes): (Vec<_>, Vec<_>) = new.partition(is_unrun);
    if !unrun.is_empty() {
        say(format_args!(
            "passed over {} that the run left out; if one is gone for good, accept it with --only",
            counted(unrun.len(), "test")
        ));
    }
    changes
}

/// Under `test.only` the command is the baseline's, and the other tests are still in their files.
fn was_not_run(test: &TestPair, summary: &WordedSummary) -> bool {
    let own_title = test.name.title.rsplit(" › ").next().unwrap_or_default();
    let source = test
        .name
        .file
        .as_ref()
        .and_then(|file| std::fs::read_to_string(file).ok())
        .unwrap_or_default();
    let is_still_written = ['\'', '"', '`']
        .iter()
        .any(|quote| source.contains(&format!("({quote}{own_title}{quote}")));
    test.state == TestState::Removed && (summary.has_other_command || is_still_written)
}

pub(super) fn can_ask() -> bool {
    stdin().is_terminal() && stderr().is_terminal()
}

/// Shows each change, and keeps those to which the person says yes.
pub(super) fn by_asking<'a>(
    summary: &WordedSummary,
    changes: Vec<&'a WordedDifference>,
) -> Result<Vec<&'a WordedDifference>> {
    let mut chosen = Vec::new();
    for (index, difference) in changes.iter().enumerate() {
        let tests = match &summary.tests_of(difference)[..] {
            [] => String::new(),
            [only] => format!(", in {}", printable(&only.name.to_string())),
            several => format!(", in {}", counted(several.len(), "test")),
        };
        let id = printable(difference.id.as_deref().unwrap_or_default());
        eprint_text(&format!(
            "\n{DIM}{} of {} [{id}]{tests}{DIM:#}\n{}\n{BOLD}Accept it? [y]es, [N]o, or [q]uit:{BOLD:#} ",
            index + 1,
            changes.len(),
            printable(&difference.text)
        ));
        let mut answer = String::new();
        let has_ended = stdin().read_line(&mut answer)? == 0;
        match answer.trim().to_lowercase().as_str() {
            "y" | "yes" => chosen.push(*difference),
            "q" | "quit" => break,
            _ if has_ended => break,
            _ => {}
        }
    }
    Ok(chosen)
}
