//! Values that differ from run to run though the app does not.
//!
//! Finding them is generous, and serves only to line things up. A difference is passed over only
//! if [`Noise::excuses`] the two values as a pair, and the pairing holds across the document.

mod drift;
mod patterns;
mod randomness;
mod times;

use std::cell::OnceCell;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;
use std::sync::Arc;

use aho_corasick::{AhoCorasick, MatchKind};

use super::align::hash;
use super::options::Options;
use crate::run::Moves;
pub(super) use drift::Drift;
pub(super) use patterns::{Form, Place, is_timing_name, is_token_name};
pub(super) use times::Period;

/// A shorter id could stand in any text by chance.
const MIN_MENTIONED_ID: usize = 6;

/// Judges values for one comparison, and counts what it passed over.
pub(super) struct Noise<'a> {
    pub(super) options: &'a Options,
    /// When each side was recorded, which is how a server's "now" is told from a date.
    pub(super) periods: Option<[Period; 2]>,
    pub(super) drift: Drift,
    /// What `--origin` names.
    pub(super) moves: Option<Arc<Moves>>,
    passed_over: HashSet<(&'static str, u64)>,
}

/// A text, with the parts of it that may be noise.
#[derive(Debug, Default)]
pub(super) struct Value {
    pub(super) text: String,
    pub(super) place: Place,
    /// In order, and not overlapping.
    spans: Vec<(Form, Range<usize>)>,
}

/// Which generated value of one side stands for which of the other, one to one.
#[derive(Default)]
pub(super) struct Renaming<'a> {
    names: HashMap<&'a str, &'a str>,
    /// The ids that only the old side has, and what they became.
    ids: Vec<(&'a str, &'a str)>,
    finder: OnceCell<Option<AhoCorasick>>,
}

impl<'a> Noise<'a> {
    pub(super) fn new(options: &'a Options, periods: Option<[Period; 2]>) -> Self {
        Self { options, periods, drift: Drift::default(), moves: None, passed_over: HashSet::new() }
    }

    pub(super) fn scan(&self, text: impl Into<String>, place: Place) -> Value {
        let text = text.into();
        let origins = self.moves.iter().flat_map(|moves| moves.find(&text));
        let mut spans: Vec<_> = origins.map(|span| (Form::Origin, span)).collect();
        if !self.options.raw {
            for pattern in &self.options.patterns {
                spans.extend(pattern.find_iter(&text).map(|found| (Form::Ignored, found.range())));
            }
            spans.extend(patterns::find(&text, place));
            spans.extend(self.drift.find(&text).filter(|_| place == Place::Shown).map(|span| (Form::PageTime, span)));
        }
        Value { spans: without_overlaps(spans), text, place }
    }

    /// A value that may be noise as a whole, such as a nonce.
    pub(super) fn whole(&self, text: String, form: Form) -> Value {
        let spans = (!self.options.raw).then_some((form, 0..text.len())).into_iter().collect();
        Value { text, place: Place::Hidden, spans }
    }

    /// Settles the renaming. Where values are defined counts most, and then what most uses agree on.
    pub(super) fn renaming<'v>(&self, values: impl Iterator<Item = (&'v Value, &'v Value)>) -> Renaming<'v> {
        let mut votes = HashMap::new();
        for (old, new) in values {
            for (form, was, now) in old.facing(new) {
                if form.is_a_name() && (was == now || self.excuses(form, old.place, was, now)) {
                    let order = votes.len();
                    let (defines, uses, _) = votes.entry((was, now)).or_insert((false, 0_usize, order));
                    *defines |= old.place == Place::Id;
                    *uses += 1;
                }
            }
        }
        let mut votes: Vec<_> = votes.into_iter().collect();
        votes.sort_by_key(|&((was, now), (defines, uses, order))| (!defines, usize::MAX - uses, was != now, order));
        let (mut renaming, mut taken) = (Renaming::default(), HashSet::new());
        for ((was, now), (defines, ..)) in votes {
            if !renaming.names.contains_key(was) && taken.insert(now) {
                renaming.names.insert(was, now);
                renaming.ids.extend((defines && was.len() >= MIN_MENTIONED_ID).then_some((was, now)));
            }
        }
        renaming.ids.retain(|(was, _)| !taken.contains(was));
        renaming
    }

    /// The text of `old` with its noise as `new`'s run would have it, so that what still differs is a change.
    pub(super) fn translate(&self, old: &Value, new: &Value, renaming: &Renaming) -> String {
        let mut facing = old.facing(new);
        let (mut text, mut done) = (String::with_capacity(old.text.len()), 0);
        for (form, span) in &old.spans {
            let was = &old.text[span.clone()];
            let opposite = facing.next().map(|(_, _, now)| now);
            let now = match form.is_a_name() {
                true => renaming.names.get(was).copied(),
                false => opposite.filter(|now| self.excuses(*form, old.place, was, now)),
            };
            text.extend([&old.text[done..span.start], now.unwrap_or(was)]);
            done = span.end;
        }
        text += &old.text[done..];
        if text == new.text || old.place == Place::Shown { text } else { renaming.follow_ids(text) }
    }

    /// [`Self::translate`] for a value that stands alone, such as a URL.
    pub(super) fn translate_alone(&self, old: &Value, new: &Value) -> String {
        self.translate(old, new, &self.renaming([(old, new)].into_iter()))
    }

    pub(super) fn alike(&self, old: &Value, new: &Value) -> bool {
        old.text == new.text || self.translate_alone(old, new) == new.text
    }

    /// Counts the differences between two values that are noise, and says whether there were any.
    pub(super) fn count_between(&mut self, old: &Value, new: &Value, renaming: Option<&Renaming>) -> bool {
        let mut any = false;
        for (form, was, now) in old.facing(new).filter(|(_, was, now)| was != now) {
            let is_noise = match renaming.filter(|_| form.is_a_name()) {
                Some(renaming) => renaming.names.get(was) == Some(&now),
                None => self.excuses(form, old.place, was, now),
            };
            if is_noise {
                self.count(form.noun(), (was, now));
                any = true;
            }
        }
        any
    }

    /// Counts `what` once, however often it is met.
    pub(super) fn count(&mut self, noun: &'static str, what: impl Hash) {
        self.passed_over.insert((noun, hash(what)));
    }

    pub(super) fn counts(&self) -> BTreeMap<&'static str, usize> {
        let mut counts = BTreeMap::new();
        for (noun, _) in &self.passed_over {
            *counts.entry(*noun).or_default() += 1;
        }
        counts
    }

    fn excuses(&self, form: Form, place: Place, was: &str, now: &str) -> bool {
        let either = |test: fn(&str) -> bool| test(was) || test(now);
        match form {
            Form::Ignored | Form::Uuid | Form::FrameworkId | Form::NamedToken => true,
            Form::CacheBuster | Form::Timing | Form::Port | Form::Origin => true,
            Form::RandomId => randomness::are_drawn_ids(was, now),
            Form::Counter => {
                was.split(char::is_numeric).filter(is_word).eq(now.split(char::is_numeric).filter(is_word))
            }
            Form::ToolHash => either(randomness::may_be_hash),
            Form::Suffix => either(randomness::is_hash),
            Form::Token | Form::NanoId => either(randomness::is_hash) && randomness::are_unrelated(was, now),
            Form::Time if self.periods.is_some_and(|periods| times::are_stamps([was, now], periods, place)) => true,
            Form::Time | Form::PageTime => self.drift.explains([was, now]),
            Form::Content => false,
        }
    }
}

impl Renaming<'_> {
    /// An id can be mentioned anywhere: in a link's fragment, a selector, `url(#…)` or a script.
    fn follow_ids(&self, text: String) -> String {
        let olds = || self.ids.iter().map(|(was, _)| was);
        let build = || AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(olds()).ok();
        let Some(finder) = (!self.ids.is_empty()).then(|| self.finder.get_or_init(build).as_ref()).flatten() else {
            return text;
        };
        let mut followed = String::with_capacity(text.len());
        finder.replace_all_with(&text, &mut followed, |found, _, followed| {
            followed.push_str(self.ids[found.pattern()].1);
            true
        });
        followed
    }
}

impl Value {
    /// A hash of the text without what may be noise.
    pub(super) fn shape(&self) -> u64 {
        let (mut hasher, mut done) = (DefaultHasher::new(), 0);
        for (_, span) in &self.spans {
            self.text[done..span.start].hash(&mut hasher);
            done = span.end;
        }
        self.text[done..].hash(&mut hasher);
        hasher.finish()
    }

    /// A hash that two polls of one address share, though not two addresses that differ in an id.
    pub(super) fn without_cache_busters(&self) -> u64 {
        let names = self.spans.iter().filter(|(form, _)| form.is_a_name() && *form != Form::NamedToken);
        names.fold(self.shape(), |sum, (_, span)| hash((sum, &self.text[span.clone()])))
    }

    pub(super) fn without_noise(&self) -> String {
        let (starts, ends) =
            (self.spans.iter().map(|(_, span)| span.end), self.spans.iter().map(|(_, span)| span.start));
        [0].into_iter()
            .chain(starts)
            .zip(ends.chain([self.text.len()]))
            .map(|(start, end)| &self.text[start..end])
            .collect()
    }

    /// The text with a `*` for each part that may well be another on the next run of the same build.
    pub(super) fn masked(&self) -> String {
        let mut text = self.text.clone();
        let is_of_build = |form: &Form| matches!(form, Form::ToolHash | Form::Suffix);
        for (_, span) in self.spans.iter().rev().filter(|(form, span)| !is_of_build(form) && !span.is_empty()) {
            text.replace_range(span.clone(), "*");
        }
        text
    }

    pub(super) fn differs_in_tool_hashes(&self, other: &Self) -> bool {
        self.shape() == other.shape() && self.facing(other).all(|(form, was, now)| was == now || form == Form::ToolHash)
    }

    pub(super) fn is_plain(&self) -> bool {
        self.spans.is_empty()
    }

    /// The spans that stand opposite each other, if both values have as many.
    fn facing<'v>(&'v self, other: &'v Self) -> impl Iterator<Item = (Form, &'v str, &'v str)> {
        let count = if self.spans.len() == other.spans.len() { self.spans.len() } else { 0 };
        let spans = self.spans.iter().zip(&other.spans).take(count);
        spans.map(|((form, was), (other_form, now))| {
            // A hash can look like a longer token, or a time, by chance.
            let form = if form == other_form { *form } else { Form::Suffix };
            (form, &self.text[was.clone()], &other.text[now.clone()])
        })
    }
}

fn is_word(part: &&str) -> bool {
    !part.is_empty()
}

/// Where spans overlap, the one found first stays. Content only served to keep others out.
fn without_overlaps(spans: Vec<(Form, Range<usize>)>) -> Vec<(Form, Range<usize>)> {
    let mut kept = BTreeMap::<usize, (Form, Range<usize>)>::new();
    for (form, span) in spans {
        let before_end = kept.range(..span.end).next_back();
        if (!span.is_empty() || form == Form::CacheBuster)
            && before_end.is_none_or(|(_, (_, other))| other.end <= span.start)
        {
            kept.insert(span.start, (form, span));
        }
    }
    kept.into_values().filter(|(form, _)| *form != Form::Content).collect()
}
