//! A comparison in words: the headline, and then each changed step, or each change with its tests.

use super::comparison::{Comparison, State, Verdict};
use super::lines::{at_step, brief, error_line, listed, painted, request_lines, section, step_heading, step_lines};
use super::summary::{Difference, Judgement, Summary, TestState};
use crate::terminal::{BOLD, DIM, GREEN, RED, YELLOW, counted, printable};

const MAX_PRINTED_TESTS: usize = 100;

impl Comparison {
    /// One plain line.
    pub(crate) fn headline(&self) -> String {
        if self.is_told_by_change() {
            return self.headline_by_change();
        }
        let mut parts = Vec::new();
        let mut tally = |noun, states: Vec<State>, words: [&str; 3]| {
            for (state, word) in [State::Changed, State::Added, State::Removed].into_iter().zip(words) {
                let count = states.iter().filter(|found| **found == state).count();
                parts.extend((count > 0).then(|| format!("{} {word}", counted(count, noun))));
            }
        };
        tally("step", self.steps.iter().map(|it| it.state).collect(), ["changed", "added", "removed"]);
        tally("request", self.requests.iter().map(|it| it.state).collect(), ["changed", "appeared", "vanished"]);
        tally("console error", self.console_errors.iter().map(|it| it.state).collect(), ["", "new", "gone"]);
        parts.extend((!self.gaps.is_empty()).then(|| counted(self.gaps.len(), "gap")));
        match self.verdict {
            Verdict::Same => format!("No changes in {}", counted(self.steps.len(), "step")),
            Verdict::Inconclusive => format!("Inconclusive: {} left part of the runs uncompared", parts.join(", ")),
            _ => parts.join(", "),
        }
    }

    /// A list of steps would repeat what tests share, and could not leave out what is accepted.
    fn is_told_by_change(&self) -> bool {
        !self.summary.tests.is_empty() || self.summary.differences.iter().any(|it| it.judgement != Judgement::New)
    }

    fn headline_by_change(&self) -> String {
        let count = |state| self.summary.tests_that(state).count();
        let compared = [TestState::Changed, TestState::Accepted, TestState::Unstable, TestState::Same].map(count);
        let tests = counted(compared.iter().sum::<usize>(), "test");
        let [new, accepted, unstable] =
            [Judgement::New, Judgement::Accepted, Judgement::Unstable].map(|it| self.summary.judged(it).count());
        let changes = if new > 0 {
            counted(new, "change")
        } else if accepted + unstable > 0 {
            "No new changes".into()
        } else {
            "No changes".into()
        };
        let start = match compared[0] {
            _ if self.summary.tests.is_empty() => changes,
            0 => format!("{changes} in {tests}"),
            changed => format!("{changes} in {changed} of {tests}"),
        };
        let rest = [(accepted, "accepted change"), (unstable, "unstable change"), (self.gaps.len(), "gap")];
        let rest = rest.into_iter().filter(|(count, _)| *count > 0).map(|(count, noun)| counted(count, noun));
        let listed = TestState::LISTED.into_iter().filter(|(state, _)| count(*state) > 0);
        let parts = [start]
            .into_iter()
            .chain(rest)
            .chain(listed.map(|(state, words)| format!("{} {words}", counted(count(state), "test"))));
        format!(
            "{}{}",
            if self.verdict == Verdict::Inconclusive { "Inconclusive: " } else { "" },
            parts.collect::<Vec<_>>().join("; ")
        )
    }

    /// With ANSI styles, so print it through `anstream`.
    pub(crate) fn to_text(&self) -> String {
        let style = match self.verdict {
            Verdict::Same | Verdict::Accepted => GREEN,
            Verdict::Different => RED,
            Verdict::Inconclusive | Verdict::Unstable => YELLOW,
        };
        let mut names = vec![brief(self.summary.baseline.as_ref().unwrap_or(&self.a.id)), brief(&self.b.id)];
        names.dedup();
        let mut lines = vec![painted(style.bold(), &self.headline()), painted(DIM, &names.join(" → "))];
        if !self.normalised.is_empty() {
            let counts: Vec<_> = self.normalised.iter().map(|(noun, count)| counted(count, noun)).collect();
            let total = counted(self.normalised.values().sum::<usize>(), "value");
            lines.push(painted(DIM, &format!("normalised {total}: {} (--raw shows them)", counts.join(", "))));
        }
        for (word, list) in [("warning", &self.warnings), ("gap", &self.gaps), ("note", &self.notes)] {
            lines.extend(listed(list, 0, |text| vec![format!("{} {}", painted(YELLOW, word), brief(text))]));
        }
        let excused = self.steps.iter().filter(|pair| pair.pixels.as_ref().is_some_and(|it| it.excused)).count();
        if excused > 0 {
            let steps = counted(excused, "step");
            lines.push(painted(DIM, &format!("passed over the pixels of normalised or ignored content in {steps}")));
        }
        lines.extend(if self.is_told_by_change() { self.summary.lines() } else { self.lines_by_step() });
        if !self.summary.stale.is_empty() {
            let heading =
                painted(BOLD, "accepted changes that no longer apply") + " (`webwitness accept --prune` removes them)";
            lines.extend(section(heading, listed(&self.summary.stale, 0, |path| vec![brief(path)])));
        }
        lines.join("\n") + "\n"
    }

    fn lines_by_step(&self) -> Vec<String> {
        let changed = self.steps.iter().filter(|pair| pair.state != State::Same);
        let mut lines: Vec<_> = changed.flat_map(|pair| section(step_heading(pair), step_lines(pair))).collect();
        if !self.requests.is_empty() {
            lines.extend(section(painted(BOLD, "requests"), listed(&self.requests, 0, request_lines)));
        }
        if !self.console_errors.is_empty() {
            let errors = listed(&self.console_errors, 0, |error| vec![error_line(error) + &at_step(error.step)]);
            lines.extend(section(painted(BOLD, "console errors"), errors));
        }
        lines
    }
}

impl Summary {
    fn lines(&self) -> Vec<String> {
        let mut lines = Vec::new();
        let mut by_tests = Vec::<(_, Vec<_>)>::new();
        for difference in self.judged(Judgement::New) {
            match by_tests.iter_mut().find(|(tests, _)| *tests == difference.tests()) {
                Some((_, alike)) => alike.push(difference),
                None => by_tests.push((difference.tests(), vec![difference])),
            }
        }
        for (_, differences) in by_tests {
            let (names, mut told) = (self.names(differences[0]), listed(&differences, 0, |it| difference_lines(it)));
            let heading = match &names[..] {
                [] => "changes".into(),
                [only] => only.clone(),
                many => {
                    told.extend(at_most(many.iter().map(|name| painted(DIM, &format!("in {name}"))).collect()));
                    format!("in {}", counted(many.len(), "test"))
                }
            };
            lines.extend(section(painted(BOLD, &heading), told));
        }
        let briefly = |difference: &&Difference| {
            let tests = match &self.names(difference)[..] {
                [] => String::new(),
                [only] => format!("; in {only}"),
                many => format!("; in {}", counted(many.len(), "test")),
            };
            vec![brief(&difference.text) + &painted(DIM, &tests)]
        };
        let [accepted, unstable] =
            [Judgement::Accepted, Judgement::Unstable].map(|it| listed(&Vec::from_iter(self.judged(it)), 0, briefly));
        let ignores = self.ignore_lines().iter().map(|line| printable(line)).collect();
        let writes = listed(&self.new_writes, 0, |it| vec![format!("{} {}", it.decision, brief(&it.request))]);
        let tests = TestState::LISTED.map(|(state, words)| {
            (
                format!("tests that are {words}"),
                at_most(self.tests_that(state).map(|test| brief(&test.name.to_string())).collect()),
            )
        });
        let others = [
            ("accepted", accepted),
            ("unstable: these differ between the baseline's own runs too", unstable),
            ("to quiet them, add to webwitness.toml", ignores),
            ("new writes and blocks", writes),
        ];
        for (heading, told) in others.map(|(heading, told)| (heading.to_owned(), told)).into_iter().chain(tests) {
            lines.extend((!told.is_empty()).then(|| section(painted(BOLD, &heading), told)).into_iter().flatten());
        }
        lines
    }

    fn names(&self, difference: &Difference) -> Vec<String> {
        self.tests_of(difference).iter().map(|test| brief(&test.name.to_string())).collect()
    }
}

fn difference_lines(difference: &Difference) -> Vec<String> {
    let mut lines = difference.lines.clone();
    let step =
        difference.sightings.first().and_then(|sighting| sighting.step).filter(|_| difference.what.kind != "step");
    lines.first_mut().into_iter().for_each(|line| *line += &at_step(step));
    lines
}

fn at_most(mut names: Vec<String>) -> Vec<String> {
    let more = names.len().saturating_sub(MAX_PRINTED_TESTS);
    names.truncate(MAX_PRINTED_TESTS);
    names.extend((more > 0).then(|| painted(DIM, &format!("and {more} more"))));
    names
}
