//! `accept`: writes the changes between two runs to `webwitness.accepted/`, or removes those that no longer apply.

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use serde_json::json;

use super::choosing;
use super::sides::Sides;
use crate::cli::commands::global::Global;
use crate::compare::{self, Accepted, Candidate, FindingKind, Judgement, Scope, TestPair, Wording};
use crate::model::run::{RunFailure, header};
use crate::present::check::Check;
use crate::present::{self, WordedDifference, WordedSummary};
use crate::store::archive;
use crate::store::baseline::Baseline;
use crate::store::run::{Run, no_such_test};
use crate::system::terminal::{BOLD, DIM, counted, print_json, print_text, printable, shortened};

const MAX_CHANGE_CHARACTERS: usize = 200;

#[derive(clap::Args)]
pub(in crate::cli::commands) struct Accept {
    /// The baseline: any run, or git:BRANCH
    a: String,
    /// The run that shows the changes
    b: String,
    /// Accept only the change with this id; may be repeated
    #[arg(long, value_name = "ID", value_delimiter = ',', conflicts_with_all = ["prune", "all"])]
    only: Vec<String>,
    /// Accept every change without asking, as without a terminal
    #[arg(long, conflicts_with = "prune")]
    all: bool,
    /// Add nothing, and remove the accepted changes that this diff no longer shows
    #[arg(long)]
    prune: bool,
    #[command(flatten)]
    sides: Sides,
}

impl Accept {
    pub(super) fn execute(self, global: &Global) -> Result<()> {
        let accepted = Accepted::read(self.sides.settings()?.file.as_deref())?;
        let b = archive::open(&global.runs_dir, &self.b)?;
        let Check { summary, gaps, .. } = self.check(&b, global)?;
        let mut chosen = if self.prune {
            Vec::new()
        } else if self.only.is_empty() {
            choosing::all_new(&summary)
        } else {
            choosing::by_ids(&summary, &self.only)?
        };
        let has_choice = self.prune || self.all || !self.only.is_empty() || !self.patterns().is_empty();
        if !has_choice && !global.json && gaps.is_empty() && choosing::can_ask() {
            chosen = choosing::by_asking(&summary, chosen)?;
        }
        let doubt = self.reason_to_doubt(&b, &summary, &chosen)?;
        if let Some(gap) = gaps.into_iter().next().or(doubt) {
            let verb = if self.prune { "removed" } else { "accepted" };
            bail!(
                "nothing was {verb}, since there is a gap in what the runs show: {gap}; record the run again, \
                 or leave that test out with --test"
            );
        }
        if self.prune {
            remove_stale(&accepted, &summary, global)
        } else {
            self.add_new(&accepted, &summary, &chosen, global)
        }
    }

    /// The values of `--test`.
    fn patterns(&self) -> &[String] {
        &self.sides.choice.patterns
    }

    /// Returns the comparison of the two runs. If `b` was recorded with the same baseline, its stored comparison can be
    /// used, so that a CI artifact is enough without the baseline itself.
    fn check(&self, b: &Run, global: &Global) -> Result<Check> {
        let stored = Check::of(&b.unnumbered())?;
        let Some(mut stored) = stored.filter(|check| check.a == self.a) else {
            return self.compare(&self.sides.baseline(&self.a, b, global)?, b);
        };
        let patterns = self.patterns();
        ensure!(
            patterns.is_empty() || stored.summary.tests.iter().any(|test| test.name.is_among(patterns)),
            no_such_test(patterns, &b.manifest.id)
        );
        // If the baseline is available locally, compare again under the current settings. A `git:` baseline may have
        // come from a remote store, so its stored comparison is used.
        if !self.a.starts_with("git:")
            && let Ok(baseline) = self.sides.baseline(&self.a, b, global)
        {
            return self.compare(&baseline, b);
        }
        // The stored list of gaps (missing data) covers all tests, so recompute it for the chosen ones.
        if !patterns.is_empty() {
            stored.gaps = compare::gaps_in(b, patterns)?.iter().map(present::gap_text).collect();
        }
        Ok(stored)
    }

    fn compare(&self, baseline: &Baseline, b: &Run) -> Result<Check> {
        let comparison = compare::against(baseline, b, &self.sides.options()?)?;
        Ok(Check::new(&self.a, &comparison))
    }

    /// Writes a file to the accepted folder for each chosen difference, and prints what was added.
    fn add_new(
        &self,
        accepted: &Accepted,
        summary: &WordedSummary,
        chosen: &[&WordedDifference],
        global: &Global,
    ) -> Result<()> {
        let scope = if self.patterns().is_empty() {
            Scope::AnyTest
        } else {
            Scope::TheseTests
        };
        let mut added = Vec::<PathBuf>::new();
        let mut text = String::new();
        for difference in chosen {
            if let Some(path) = accepted.add(self.candidates(difference, summary), scope)? {
                let change = printable(&shortened(&difference.text, MAX_CHANGE_CHARACTERS));
                text += &format!("{change}\n  {DIM}{}{DIM:#}\n", printable(&path.to_string_lossy()));
                added.push(path);
            }
        }
        if global.json {
            return print_json(&json!({ "added": added, "removed": [], "stale": summary.stale }));
        }
        for path in &summary.stale {
            text += &format!("no longer applies, and --prune removes it: {}\n", printable(path));
        }
        let folder = printable(&accepted.folder.to_string_lossy());
        let outcome = match added.len() {
            0 if chosen.is_empty() && summary.judged(Judgement::New).next().is_some() => "nothing was accepted".into(),
            0 => "there is nothing new to accept".into(),
            count => format!("accepted {}; commit {folder}/ with the code", counted(count, "change")),
        };
        print_text(&format!("{text}{BOLD}{outcome}{BOLD:#}\n"))
    }

    /// Returns the occurrences of a difference in the chosen tests.
    fn candidates(&self, difference: &WordedDifference, summary: &WordedSummary) -> Vec<Candidate> {
        let mut candidates = Vec::new();
        for sighting in &difference.sightings {
            let test = sighting.test.and_then(|index| summary.tests.get(index));
            if self.patterns().is_empty() || test.is_some_and(|test| test.name.is_among(self.patterns())) {
                let wording = Wording {
                    description: difference.description.clone(),
                    place: sighting.place.clone(),
                };
                candidates.push(Candidate {
                    key: sighting.key,
                    wording,
                    test: test.map(|test| test.name.to_string()),
                });
            }
        }
        candidates
    }

    /// Returns a reason not to trust the run's changes even though it was fully recorded: a test or the command failed,
    /// or the app did not respond.
    fn reason_to_doubt(
        &self,
        b: &Run,
        summary: &WordedSummary,
        chosen: &[&WordedDifference],
    ) -> Result<Option<String>> {
        let id = &b.manifest.id;
        if let Some(test) = self.failed_test(summary, chosen) {
            return Ok(Some(format!("{id}: the test {} did not pass", test.name)));
        }
        if let Some(failure @ RunFailure::CommandExited(_)) = &b.manifest.failure
            && summary.tests.is_empty()
        {
            return Ok(Some(format!("{id}: {failure}")));
        }
        let tests = b.tests()?;
        for exchange in b.exchanges()? {
            let exchange = exchange?;
            let test = exchange.test.and_then(|index| tests.get(index as usize));
            let is_chosen = self.patterns().is_empty() || test.is_some_and(|test| test.name.is_among(self.patterns()));
            // A browser sends this header only when it navigates.
            let is_page = header(&exchange.request_headers, "upgrade-insecure-requests").is_some();
            if let Some(cause) = exchange.cause_of_failure()
                && exchange.sender.is_browser()
                && (is_page || self.prune)
                && is_chosen
            {
                return Ok(Some(format!("{id}: {} got no answer ({cause})", exchange.url)));
            }
        }
        Ok(None)
    }

    /// Returns the first chosen test that failed. When accepting, only tests with chosen changes count. When pruning, all
    /// do.
    fn failed_test<'a>(&self, summary: &'a WordedSummary, chosen: &[&WordedDifference]) -> Option<&'a TestPair> {
        let has_failed = |test: &TestPair| test.b.as_ref().is_some_and(|side| side.outcome.is_failure());
        let concerned = if self.prune {
            Vec::from_iter(&summary.tests)
        } else {
            let changes = chosen
                .iter()
                .filter(|difference| !difference.is_of_kind(FindingKind::Test));
            // A change that was chosen by its id can be trusted if it shows in any test that passed.
            let is_vouched_for =
                |tests: &[&TestPair]| !self.only.is_empty() && !tests.iter().all(|test| has_failed(test));
            changes
                .map(|difference| summary.tests_of(difference))
                .filter(|tests| !is_vouched_for(tests))
                .flatten()
                .collect()
        };
        concerned
            .into_iter()
            .find(|test| has_failed(test) && test.name.is_among(self.patterns()))
    }
}

/// Implements `--prune`: removes the accepted changes that the comparison did not find.
fn remove_stale(accepted: &Accepted, summary: &WordedSummary, global: &Global) -> Result<()> {
    let mut removed = Vec::new();
    for stale in &summary.stale {
        if let Some(path) = accepted.remove(stale)? {
            removed.push(path);
        }
    }
    if global.json {
        return print_json(&json!({ "added": [], "removed": removed, "stale": summary.stale }));
    }
    let mut text = String::new();
    for path in &removed {
        text += &format!("removed {}\n", printable(&path.to_string_lossy()));
    }
    let count = counted(removed.len(), "accepted change");
    print_text(&format!("{text}{BOLD}removed {count}{BOLD:#}\n"))
}
