//! Turns the changes of a comparison into the cards that a report opens with.

use std::collections::HashMap;

use serde::Serialize;

use super::spans::Line;
use super::worded::id_of;
use super::wording::{lines, phrases, sentences};
use crate::compare::{
    ChangeKind, Comparison, Difference, FindingKind, Impact, Judgement, LayoutChange, LayoutEffect, Observed,
    RequestSummary, Sighting, State, StepPair, StyleSource,
};
use crate::model::layout::with_comparable_colours;
use crate::model::patch::Patch;
use crate::model::run::Rect;

/// A place has at most this many outlines.
const MAX_BOXES: usize = 60;

#[derive(Serialize)]
pub(super) struct Card {
    /// The ids that `accept --only` takes. If there are several, each has a row.
    ids: Vec<String>,
    sentence: String,
    judgement: Judgement,
    impact: Impact,
    /// Whether `accept` takes it. A failing test has to be mended.
    is_acceptable: bool,
    /// The change as the terminal prints it.
    spans: Line,
    cause: Option<Cause>,
    /// The indexes of the tests that have it.
    tests: Vec<usize>,
    pub(super) places: Vec<Place>,
    /// The method and the address, if a request changed.
    request: Option<[String; 2]>,
    rows: Vec<Row>,
}

#[derive(Serialize)]
struct Cause {
    /// The file and the line, or else the declaration.
    source: String,
    /// The text of that line, if it is one that the later run's code changed.
    code: Option<String>,
}

/// A step at which a change shows.
#[derive(Serialize)]
pub(super) struct Place {
    test: Option<usize>,
    /// An index into the report's pairs of steps, if it has room for this one.
    pub(super) pair: Option<usize>,
    /// In CSS pixels from the screenshot's corner. The first is the one to crop to.
    boxes: Vec<Rect>,
    /// Whether the boxes are those of the earlier run, since the later one does not draw the element.
    is_of_earlier: bool,
    pub(super) off_screen: Option<String>,
}

/// One value that changed: a field of a request, or a style.
#[derive(Serialize)]
struct Row {
    id: String,
    field: String,
    values: [Option<String>; 2],
}

/// What the changes that share a card have in common. Each still has its own id, in a row of the card's table.
#[derive(PartialEq, Eq, Hash)]
enum Kin {
    /// They are fields of one request, in the same tests.
    Request {
        sentence: String,
        tests: Vec<usize>,
        step: Option<u32>,
    },
    /// One colour became another, as it does everywhere when a variable is changed.
    Colours([String; 2]),
}

/// Finds the pair of steps for a finding's test and step.
struct PairIndex<'a> {
    pairs: &'a [&'a StepPair],
    /// The key has whether the step's number is the earlier run's.
    by_step: HashMap<(Option<usize>, u32, bool), usize>,
}

/// `pairs` are the pairs of steps that the report has. Added and removed tests get no card.
pub(super) fn of(comparison: &Comparison, pairs: &[&StepPair]) -> Vec<Card> {
    let index = PairIndex::of(pairs);
    let mut cards = Vec::<Card>::new();
    let mut cards_by_kin = HashMap::new();
    for difference in comparison
        .summary
        .differences
        .iter()
        .filter(|difference| difference.kind() != FindingKind::Test)
    {
        let card = Card::of(difference, comparison, &index);
        if let Some(kin) = Kin::of(difference, &card) {
            let position = *cards_by_kin.entry((kin, card.judgement)).or_insert(cards.len());
            if let Some(earlier) = cards.get_mut(position) {
                earlier.absorb(card);
                continue;
            }
        }
        cards.push(card);
    }
    cards
}

impl Card {
    fn absorb(&mut self, other: Self) {
        self.ids.extend(other.ids);
        self.rows.extend(other.rows);
        self.impact = self.impact.max(other.impact);
        self.tests.extend(other.tests);
        self.tests.sort_unstable();
        self.tests.dedup();
        for place in other.places {
            add_place(&mut self.places, place);
        }
    }

    fn of(difference: &Difference, comparison: &Comparison, index: &PairIndex) -> Self {
        let observed = &difference.first.finding.observed;
        let mut tests = Vec::from_iter(difference.sightings().filter_map(|sighting| sighting.test));
        tests.dedup();
        let mut places = Vec::<Place>::new();
        for place in difference.sightings().map(|sighting| Place::of(sighting, index)) {
            add_place(&mut places, place);
        }
        let id = id_of(difference);
        Self {
            sentence: sentences::of(observed),
            judgement: difference.judgement,
            impact: difference.impact(),
            is_acceptable: difference.judgement == Judgement::New && difference.kind() != FindingKind::Failed,
            spans: Line::joined(&lines::finding(observed)),
            cause: Cause::of(observed, comparison),
            tests,
            places,
            request: request_of(observed).map(|request| [request.method.clone(), request.url.clone()]),
            rows: Vec::from_iter(Row::of(id.clone(), observed)),
            ids: vec![id],
        }
    }
}

impl Kin {
    fn of(difference: &Difference, card: &Card) -> Option<Self> {
        let finding = &difference.first.finding;
        if card.request.is_some() {
            return Some(Self::Request {
                sentence: card.sentence.clone(),
                tests: card.tests.clone(),
                step: finding.step,
            });
        }
        let Observed::Layout(LayoutChange {
            effect: LayoutEffect::Style(style),
            ..
        }) = &finding.observed
        else {
            return None;
        };
        let colours = [&style.from, &style.to].map(|value| with_comparable_colours(value));
        (colours[0] != style.from && colours[1] != style.to).then_some(Self::Colours(colours))
    }
}

impl Cause {
    fn of(observed: &Observed, comparison: &Comparison) -> Option<Self> {
        let (source, line) = match observed {
            Observed::Page(change) => (change.source.clone()?, change.source.as_ref()),
            Observed::Layout(change) => match change.source.as_ref()? {
                source @ StyleSource::Line(line) => (phrases::style_source(source), Some(line)),
                source @ StyleSource::Declaration { line, .. } => (phrases::style_source(source), line.as_ref()),
            },
            _ => return None,
        };
        Some(Self {
            code: line.and_then(|line| changed_line(line, comparison)),
            source,
        })
    }
}

/// `place` is written as `site.css:12`.
fn changed_line(place: &str, comparison: &Comparison) -> Option<String> {
    let (name, number) = place.rsplit_once(':')?;
    let number: usize = number.parse().ok()?;
    let file = comparison
        .code
        .files
        .iter()
        .find(|file| std::path::Path::new(&file.path).ends_with(name))?;
    let patch = Patch::parse(file.patch.as_ref()?);
    let (_, text) = patch.added_lines().into_iter().find(|(added, _)| *added == number)?;
    Some(lines::brief(text.trim()))
}

impl Place {
    fn of(Sighting { test, finding }: &Sighting, index: &PairIndex) -> Self {
        let pair = index.find(*test, finding.step, &finding.observed);
        let (position, mut boxes) = match &finding.observed {
            Observed::Page(change) => (change.position.as_ref(), Vec::new()),
            Observed::Layout(change) => (Some(&change.position), change.other_rects.clone()),
            Observed::Pixels(pixels) => {
                let viewport = pair.and_then(|pair| index.pairs[pair].side()?.viewport);
                let scale = viewport.map_or(1.0, |viewport| {
                    f64::from(viewport.width) / f64::from(pixels.width.max(1))
                });
                let rects = pixels.regions.iter().map(|region| {
                    let [x, y, width, height] =
                        [region.x, region.y, region.width, region.height].map(|length| f64::from(length) * scale);
                    Rect { x, y, width, height }
                });
                (None, rects.collect())
            }
            _ => (None, Vec::new()),
        };
        boxes.splice(0..0, position.map(|position| position.rect));
        let off_screen = position
            .and_then(|position| position.off_screen.as_ref())
            .map(phrases::off_screen);
        Self {
            test: *test,
            pair,
            boxes,
            is_of_earlier: matches!(finding.kind(), FindingKind::Removed | FindingKind::Hidden),
            off_screen,
        }
    }
}

impl Row {
    fn of(id: String, observed: &Observed) -> Option<Self> {
        let (field, values) = match observed {
            Observed::Request(request) => (
                "outcome".into(),
                [&request.a, &request.b].map(|side| side.as_ref().map(lines::outcome)),
            ),
            Observed::Body { part, change, .. } => {
                let moved = if change.kind == ChangeKind::Moved {
                    ", in order"
                } else {
                    ""
                };
                let field = format!(
                    "{} {}{moved}",
                    phrases::body_part(*part),
                    phrases::location(&change.location)
                );
                (
                    field,
                    phrases::values(&change.location, [change.before.as_ref(), change.after.as_ref()]),
                )
            }
            Observed::UnlistedInBody { part, count, .. } => {
                (format!("{}: {count} more", phrases::body_part(*part)), [None, None])
            }
            Observed::Layout(change) => {
                let style = phrases::property(&change.effect)?;
                (
                    format!("{} of {}", style.name, phrases::box_name(&change.name)),
                    [Some(style.from), Some(style.to)],
                )
            }
            _ => return None,
        };
        Some(Self {
            id,
            field,
            values: values.map(|value| value.as_deref().map(lines::brief)),
        })
    }
}

/// A step is listed once, with all its boxes.
fn add_place(places: &mut Vec<Place>, place: Place) {
    match places
        .iter_mut()
        .rfind(|known| (known.test, known.pair) == (place.test, place.pair))
    {
        Some(known) if known.pair.is_some() => known.boxes.extend(
            place
                .boxes
                .into_iter()
                .take(MAX_BOXES.saturating_sub(known.boxes.len())),
        ),
        Some(_) => {}
        None => places.push(place),
    }
}

fn request_of(observed: &Observed) -> Option<&RequestSummary> {
    match observed {
        Observed::Request(request) | Observed::Body { request, .. } | Observed::UnlistedInBody { request, .. } => {
            Some(request)
        }
        _ => None,
    }
}

impl<'a> PairIndex<'a> {
    fn of(pairs: &'a [&'a StepPair]) -> Self {
        let mut by_step = HashMap::new();
        for (index, pair) in pairs.iter().enumerate() {
            for (side, is_old) in [(&pair.a, true), (&pair.b, false)] {
                by_step.extend(side.as_ref().map(|side| ((pair.test, side.step, is_old), index)));
            }
        }
        Self { pairs, by_step }
    }

    fn find(&self, test: Option<usize>, step: Option<u32>, observed: &Observed) -> Option<usize> {
        let state = match observed {
            // A test fails after the last step that it took.
            Observed::Failed { .. } => {
                return self
                    .pairs
                    .iter()
                    .rposition(|pair| pair.test == test && pair.b.is_some());
            }
            Observed::Step(step) => step.state,
            Observed::ConsoleError(error) => error.state,
            Observed::Request(request) => request.state,
            _ => State::Changed,
        };
        self.by_step.get(&(test, step?, state == State::Removed)).copied()
    }
}
