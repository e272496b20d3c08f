//! Formats a comparison for a terminal: a headline, and then either each changed step, or each distinct change with the
//! tests that it affects.

use super::spans::{Line, Role};
use super::worded::{WordedDifference, WordedSummary};
use super::wording::headline::{self, UNCOMPARED_STATES};
use super::wording::lines::{self, at_step, brief};
use super::wording::{caveats, phrases, proof};
use crate::compare::{
    Change, Changes, Comparison, Description, Excused, FindingKind, Judgement, RequestChange, State, StepPair, Verdict,
};
use crate::system::terminal::{counted, printable};

/// The longest list of changes or warnings that is printed. The JSON output lists more.
pub(super) const MAX_PRINTED: usize = 40;
const MAX_PRINTED_TESTS: usize = 100;

/// The text has ANSI styles, so it must be printed through `anstream`.
pub(crate) fn diff_text(comparison: &Comparison) -> String {
    all_lines(comparison).iter().map(|line| line.to_ansi() + "\n").collect()
}

/// Like [`diff_text`], for a reader who may accept single changes. A diff that goes by step lists their ids at its end.
pub(crate) fn diff_text_with_ids(comparison: &Comparison) -> String {
    let mut out = all_lines(comparison);
    if !headline::is_told_by_change(comparison) {
        let summary = WordedSummary::of(&comparison.summary);
        add_unless_empty(
            &mut out,
            "ids, for accept --only",
            listed(&summary.differences, 0, |difference| [id_line(difference)]),
        );
    }
    out.iter().map(|line| line.to_ansi() + "\n").collect()
}

/// The change's id, with just enough to tell which of the changes above it is.
fn id_line(difference: &WordedDifference) -> Line {
    let Description { kind, property, .. } = &difference.description;
    let first = difference.sightings.first();
    // A console error has no place, so its text tells it from the others.
    let place = first
        .map(|first| first.place.as_str())
        .filter(|place| !place.is_empty());
    let words = [
        difference.id.as_deref(),
        Some(kind),
        property.as_deref(),
        place.or(difference.text.lines().next()),
    ];
    at_step(
        Line::plain(brief(&Vec::from_iter(words.into_iter().flatten()).join("  "))),
        first.and_then(|first| first.step),
    )
}

/// Like [`diff_text`], but without ANSI styles or a final newline.
pub(crate) fn plain_diff_text(comparison: &Comparison) -> String {
    plain(&all_lines(comparison)).trim_end().to_owned()
}

#[cfg(test)]
pub(crate) fn plain_changes_text(changes: &Changes) -> String {
    plain(&changes_lines(changes))
}

fn plain(lines: &[Line]) -> String {
    Vec::from_iter(lines.iter().map(Line::to_plain)).join("\n")
}

fn all_lines(comparison: &Comparison) -> Vec<Line> {
    let mut out = opening(comparison);
    if headline::is_told_by_change(comparison) {
        add_by_change(&mut out, &WordedSummary::of(&comparison.summary));
    } else {
        add_by_step(&mut out, comparison);
    }
    // Values are listed as excused, with none normalised, only under `--raw`.
    if comparison.normalised.is_empty() {
        let excused = listed(&Vec::from_iter(&comparison.excused), 0, |Excused { why, from, to }| {
            [Line::plain(brief(&format!("{why}: {from} → {to}")))]
        });
        add_unless_empty(&mut out, "without --raw, these would be noise", excused);
    }
    let stale = &comparison.summary.stale;
    if !stale.is_empty() {
        let heading = Line::of(Role::Heading, "accepted changes that no longer apply")
            .then(Role::Plain, " (`webwitness accept --prune` removes them)");
        add_section(&mut out, heading, listed(stale, 0, |path| [Line::plain(brief(path))]));
    }
    out
}

/// The first lines: the headline, the runs' names, what was ignored as noise, and any warnings, gaps and notes.
fn opening(comparison: &Comparison) -> Vec<Line> {
    let role = match comparison.verdict {
        Verdict::Same | Verdict::Accepted => Role::GoodHeading,
        Verdict::Different => Role::BadHeading,
        Verdict::Inconclusive | Verdict::Unstable => Role::CautionHeading,
    };
    let first_side = comparison.summary.baseline.as_ref().unwrap_or(&comparison.a.id);
    let mut names = vec![brief(first_side), brief(&comparison.b.id)];
    names.dedup();
    let mut out = vec![
        Line::of(role, headline::of(comparison)),
        Line::of(Role::Aside, names.join(" → ")),
    ];
    if let Some(code) = proof::code_difference(&comparison.code) {
        out.push(Line::of(Role::Aside, format!("code: {}", printable(&code))));
    }

    let normalised = &comparison.normalised;
    if !normalised.is_empty() {
        let counts = Vec::from_iter(normalised.iter().map(|(noun, count)| counted(count, noun))).join(", ");
        let total = counted(normalised.values().sum::<usize>(), "value");
        out.push(Line::of(
            Role::Aside,
            format!("normalised {total}: {counts} (--raw shows them)"),
        ));
    }

    let labelled =
        |label: &str, text: String| [Line::of(Role::Caution, label).then(Role::Plain, format!(" {}", brief(&text)))];
    out.extend(listed(&comparison.caveats.warnings, 0, |warning| {
        labelled("warning", caveats::warning(warning))
    }));
    out.extend(listed(&comparison.caveats.gaps, 0, |gap| {
        labelled("gap", caveats::gap(gap))
    }));
    out.extend(listed(&comparison.caveats.notes, 0, |note| {
        labelled("note", caveats::note(note))
    }));

    let excused = comparison
        .steps
        .iter()
        .flat_map(|pair| &pair.pixels)
        .filter(|pixels| pixels.excused)
        .count();
    if excused > 0 {
        let steps = counted(excused, "step");
        out.push(Line::of(
            Role::Aside,
            format!("passed over the pixels of normalised or ignored content in {steps}"),
        ));
    }
    out
}

/// Appends a section for each changed step, and then the changed requests and console errors.
fn add_by_step(out: &mut Vec<Line>, comparison: &Comparison) {
    for pair in &comparison.steps {
        if pair.state != State::Same
            && let Some(step) = pair.summary()
        {
            add_section(out, lines::step_heading(&step), step_lines(pair));
        }
    }
    add_unless_empty(out, "requests", listed(&comparison.requests, 0, request_lines));
    let errors = listed(&comparison.console_errors, 0, |error| {
        [at_step(lines::console_error(error), error.step)]
    });
    add_unless_empty(out, "console errors", errors);
}

fn step_lines(pair: &StepPair) -> Vec<Line> {
    let mut out = Vec::from_iter(pair.details.iter().flat_map(lines::change));
    // Layout changes that make something invisible or unusable are sorted first, and are printed before the DOM
    // changes. The other layout changes are printed after them.
    let mut layout = listed(&pair.layout.changes, pair.layout.omitted, |change| {
        [lines::layout_change(change)]
    });
    let losses = pair
        .layout
        .changes
        .partition_point(|change| change.effect.kind().is_loss());
    out.extend(layout.drain(..losses.min(MAX_PRINTED)));
    out.extend(changes_lines(&pair.dom));
    out.extend(layout);
    if let Some(pixels) = &pair.pixels
        && !pixels.excused
    {
        out.extend(lines::pixels(pixels));
    }
    if let Some(awaited) = pair.b.iter().chain(&pair.a).find_map(|side| side.unsettled.as_ref()) {
        out.push(Line::of(
            Role::Aside,
            format!("captured while the page waited for {}", brief(&awaited.to_string())),
        ));
    }
    if pair.persisting > 0 {
        out.push(Line::of(
            Role::Aside,
            format!("and still {}", counted(pair.persisting, "earlier change")),
        ));
    }
    out
}

fn request_lines(request: &RequestChange) -> Vec<Line> {
    let mut out = vec![at_step(lines::request_heading(&request.summary()), request.step())];
    for (part, changes) in request.parts() {
        if !changes.is_empty() {
            out.push(Line::plain(phrases::body_part(part)).indented());
            out.extend(
                changes_lines(changes)
                    .into_iter()
                    .map(|line| line.indented().indented()),
            );
        }
    }
    out
}

/// The same rewording of many elements is listed once.
fn changes_lines(changes: &Changes) -> Vec<Line> {
    let mut groups = Vec::<Vec<&Change>>::new();
    for change in &changes.changes {
        let rewording = change.rewording();
        match groups
            .iter_mut()
            .find(|group| rewording.is_some() && group[0].rewording() == rewording)
        {
            Some(group) => group.push(change),
            None => groups.push(vec![change]),
        }
    }
    listed(&groups, changes.omitted, |group| {
        lines::with_others(lines::change(group[0]), group.len() - 1)
    })
}

/// Appends each new change once, under the tests that it affects, and then the sections for accepted and unstable
/// changes, new writes, and tests that were not compared.
fn add_by_change(out: &mut Vec<Line>, summary: &WordedSummary) {
    for differences in grouped_by_tests(summary.judged(Judgement::New).take(MAX_PRINTED)) {
        let mut body = listed(&differences, 0, |difference| difference_lines(difference));
        let heading = match &test_names(summary, differences[0])[..] {
            [] => "changes".into(),
            [only] => only.clone(),
            several => {
                body.extend(first_tests(
                    several.iter().map(|name| Line::of(Role::Aside, format!("in {name}"))),
                ));
                format!("in {}", counted(several.len(), "test"))
            }
        };
        add_section(out, Line::of(Role::Heading, heading), body);
    }
    let unprinted = summary.judged(Judgement::New).skip(MAX_PRINTED).count();
    if unprinted > 0 {
        let text = format!(
            "and {} more, which --html and --json list",
            counted(unprinted, "change")
        );
        add_section(out, Line::of(Role::CautionHeading, text), Vec::new());
    }

    let one_line_each = |judgement| {
        let differences = Vec::from_iter(summary.judged(judgement));
        listed(&differences, 0, |difference| [one_line(summary, difference)])
    };
    add_unless_empty(out, "accepted", one_line_each(Judgement::Accepted));
    add_unless_empty(
        out,
        "unstable: these differ between runs of one commit too",
        one_line_each(Judgement::Unstable),
    );
    let ignores = summary
        .ignore_lines()
        .into_iter()
        .map(|line| Line::plain(printable(&line)));
    add_unless_empty(out, "to quiet them, add to webwitness.toml", ignores.collect());
    let writes = listed(&summary.new_writes, 0, |write| {
        [Line::plain(format!("{} {}", write.decision, brief(&write.request)))]
    });
    add_unless_empty(out, "new writes and blocks", writes);
    for (state, words) in UNCOMPARED_STATES {
        let names = summary
            .tests_in_state(state)
            .map(|test| Line::plain(brief(&test.name.to_string())));
        add_unless_empty(out, &format!("tests that are {words}"), first_tests(names));
    }
}

/// Groups the differences that occur in exactly the same tests. No group is empty.
fn grouped_by_tests<'a>(differences: impl Iterator<Item = &'a WordedDifference>) -> Vec<Vec<&'a WordedDifference>> {
    let mut groups = Vec::<Vec<&WordedDifference>>::new();
    for difference in differences {
        let tests = difference.tests();
        match groups.iter_mut().find(|group| group[0].tests() == tests) {
            Some(group) => group.push(difference),
            None => groups.push(vec![difference]),
        }
    }
    groups
}

fn difference_lines(difference: &WordedDifference) -> Vec<Line> {
    let mut out = difference.lines.clone();
    // The line for an added or removed step already includes the step's number.
    if let Some(first) = out.first_mut()
        && !difference.is_of_kind(FindingKind::Step)
    {
        let step = difference.sightings.first().and_then(|sighting| sighting.step);
        *first = at_step(first.clone(), step);
    }
    if let Some(first) = out.first_mut()
        && let Some(id) = &difference.id
    {
        *first = first.clone().then(Role::Aside, format!("  [{id}]"));
    }
    out
}

fn one_line(summary: &WordedSummary, difference: &WordedDifference) -> Line {
    let tests = match &test_names(summary, difference)[..] {
        [] => String::new(),
        [only] => format!("; in {only}"),
        several => format!("; in {}", counted(several.len(), "test")),
    };
    Line::plain(brief(&difference.text)).then(Role::Aside, tests)
}

fn test_names(summary: &WordedSummary, difference: &WordedDifference) -> Vec<String> {
    summary
        .tests_of(difference)
        .iter()
        .map(|test| brief(&test.name.to_string()))
        .collect()
}

fn add_section(out: &mut Vec<Line>, heading: Line, body: Vec<Line>) {
    out.push(Line::default());
    out.push(heading);
    out.extend(body.into_iter().map(Line::indented));
}

fn add_unless_empty(out: &mut Vec<Line>, heading: &str, body: Vec<Line>) {
    if !body.is_empty() {
        add_section(out, Line::of(Role::Heading, heading), body);
    }
}

/// Formats up to [`MAX_PRINTED`] items, followed by `and N more`. N includes `omitted`, the number of items that were
/// dropped before this call.
fn listed<T, L: IntoIterator<Item = Line>>(items: &[T], omitted: usize, describe: impl Fn(&T) -> L) -> Vec<Line> {
    let mut out = Vec::from_iter(items.iter().take(MAX_PRINTED).flat_map(describe));
    add_count_of_rest(&mut out, items.len().saturating_sub(MAX_PRINTED) + omitted);
    out
}

fn first_tests(mut names: impl Iterator<Item = Line>) -> Vec<Line> {
    let mut out = Vec::from_iter(names.by_ref().take(MAX_PRINTED_TESTS));
    add_count_of_rest(&mut out, names.count());
    out
}

fn add_count_of_rest(out: &mut Vec<Line>, count: usize) {
    if count > 0 {
        out.push(Line::of(Role::Aside, format!("and {count} more")));
    }
}
