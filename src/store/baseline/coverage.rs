//! Judges how much of a suite some runs hold. That tells a new test from one whose baseline is missing.

use std::collections::{BTreeSet, HashSet};

use regex::regex;

use crate::model::run::{Manifest, Outcome, Status, Test, TestName, last_attempts};

/// What a run was asked to do, and the tests that it ran.
#[derive(Clone, Copy)]
pub(crate) struct SuiteRun<'a> {
    pub(crate) manifest: &'a Manifest,
    pub(crate) tests: &'a [Test],
}

impl<'a> SuiteRun<'a> {
    /// Whether the two runs had the same command, apart from its shard and its other numbers.
    pub(crate) fn has_command_of(self, other: Self) -> bool {
        let [own, others] = [self, other].map(|run| {
            let words = run.command_words().into_iter();
            BTreeSet::from_iter(words.map(|word| word.replace(char::is_numeric, "")))
        });
        own == others
    }

    /// The words of the command, without its shard. A number is joined to the option before it, as in `--group 2`.
    fn command_words(self) -> BTreeSet<String> {
        // A command may be one string for a shell, so it is split afresh.
        let line = self.manifest.command.join(" ").replace('=', " ");
        let without_shard = regex!(r"--shard\b|\b\d+/\d+\b").replace_all(&line, "");
        let words = regex!(r"\S+(?: \d+\b)?").find_iter(&without_shard);
        words.map(|word| word.as_str().to_owned()).collect()
    }

    /// Whether this run's command would have run every test of `later` that existed at the time. Further words, such as
    /// `--grep cart`, may narrow a suite. An unrelated command is trusted only if it ran some of the same tests.
    fn is_as_wide_as(self, later: Self) -> bool {
        let [own, others] = [self, later].map(Self::command_words);
        own.is_subset(&others) || (!others.is_subset(&own) && !self.names().is_disjoint(&later.names()))
    }

    fn names(self) -> HashSet<&'a TestName> {
        self.tests.iter().map(|test| &test.name).collect()
    }

    /// The run's shard, as its number and the number of shards. A run that has none is shard 1 of 1.
    fn shard(self) -> (u16, u16) {
        let parsed = |shard: &str| {
            let (number, total) = shard.split_once('/')?;
            Some((number.trim().parse().ok()?, total.trim().parse().ok()?))
        };
        self.tests
            .iter()
            .find_map(|test| parsed(test.shard.as_deref()?))
            .unwrap_or((1, 1))
    }
}

/// Whether the runs of one commit list every test that `later` would have run at that commit.
pub(crate) fn is_whole(runs: &[SuiteRun<'_>], later: SuiteRun<'_>) -> bool {
    let has_ended = |run: &&SuiteRun<'_>| matches!(run.manifest.status, Status::Passed | Status::Failed);
    let ended = Vec::from_iter(runs.iter().filter(has_ended).filter(|run| !run.tests.is_empty()));
    ended.iter().filter(|run| run.is_as_wide_as(later)).any(|run| {
        let (_, total) = run.shard();
        let siblings = ended.iter().filter(|other| other.has_command_of(**run));
        let shards = HashSet::<_>::from_iter(siblings.map(|sibling| sibling.shard()));
        (1..=total).all(|number| shards.contains(&(number, total)))
    })
}

/// Whether older commits could add nothing to a comparison with `later`. `commits` has the runs of each commit so far.
pub(super) fn is_enough(commits: &[Vec<SuiteRun<'_>>], later: SuiteRun<'_>) -> bool {
    let all_runs = || commits.iter().flatten();
    if later.tests.is_empty() {
        return all_runs()
            .any(|run| run.manifest.command == later.manifest.command && run.manifest.status == Status::Passed);
    }
    let with_outcome = |is_wanted: fn(Outcome) -> bool| {
        let attempts = all_runs().flat_map(|run| last_attempts(run.tests));
        HashSet::<_>::from_iter(attempts.filter(|test| is_wanted(test.outcome)).map(|test| &test.name))
    };
    let passed = with_outcome(|outcome| outcome == Outcome::Passed);
    let failed = with_outcome(Outcome::is_failure);
    let ran = later.tests.iter().filter(|test| test.outcome != Outcome::Skipped);
    let wanted = Vec::from_iter(ran.filter(|test| !passed.contains(&test.name)));
    if wanted.is_empty() {
        return true;
    }
    if wanted.iter().any(|test| failed.contains(&test.name)) {
        return false;
    }
    // A suite that failed may have stopped early, so only one that passed proves that the other tests are new.
    commits.iter().any(|runs| {
        let passed_runs = Vec::from_iter(runs.iter().copied().filter(|run| run.manifest.status == Status::Passed));
        is_whole(&passed_runs, later)
    })
}
