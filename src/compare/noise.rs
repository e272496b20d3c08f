//! Recognises noise: values that differ from run to run though the app is the same, such as ids and timestamps.
//!
//! This takes two steps. [`Noise::scan`] marks every part of a text that might be noise. It errs on the side of
//! marking, because the marks only help to align the two runs. A difference is then ignored only if [`Noise::excuses`]
//! the old and new value as a pair, and if that pairing is consistent across the document.
//!
//! Throughout this module, an array of two has the old run's item first and the new run's second.

mod clocks;
mod dates;
mod drawn;
mod drift;
mod evidence;
mod forms;
mod identities;
mod patterns;
mod randomness;
mod recipes;
mod renaming;
pub(super) mod slots;
mod times;
mod value;
mod written;

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::hash::Hash;
use std::rc::Rc;
use std::sync::Arc;

use serde::Serialize;

use super::align::hash;
use super::options::Options;
use crate::model::run::Moves;
use crate::model::value::Class;
use crate::system::terminal::shortened;
pub(super) use evidence::Evidence;
use forms::Span;
pub(super) use forms::{Form, Place};
pub(super) use identities::Identities;
pub(super) use patterns::{is_timing_name, is_token_name};
use renaming::Ballot;
pub(super) use renaming::Renaming;
use slots::Key;
pub(super) use times::Period;
pub(super) use value::Opposites;
pub(super) use value::Value;

const MAX_LISTED_EXCUSES: usize = 1000;
const MAX_EXCUSED_CHARACTERS: usize = 200;

/// Decides which differences are noise during one comparison, and counts the ones that it ignored.
pub(super) struct Noise<'a> {
    pub(super) options: &'a Options,
    /// When each run was recorded. It distinguishes a server's current time from a date that is real content.
    pub(super) periods: Option<[Period; 2]>,
    /// The recorded clock readings and random numbers of the two runs.
    pub(super) evidence: Rc<Evidence>,
    pub(super) identities: Rc<Identities>,
    /// The origins that `--origin` says the app has moved between.
    pub(super) moves: Option<Arc<Moves>>,
    /// Each ignored difference, as the noun for its kind and a hash of its values.
    passed_over: HashSet<(&'static str, u64)>,
    /// The first of the values among those differences.
    pub(super) excused: BTreeSet<Excused>,
}

/// A value that differs between the runs and was ignored.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub(crate) struct Excused {
    /// The noun for its kind of noise.
    pub(crate) why: &'static str,
    pub(crate) from: String,
    pub(crate) to: String,
}

impl<'a> Noise<'a> {
    pub(super) fn new(options: &'a Options, periods: Option<[Period; 2]>) -> Self {
        Self {
            options,
            periods,
            evidence: Rc::default(),
            identities: Rc::default(),
            moves: None,
            passed_over: HashSet::new(),
            excused: BTreeSet::new(),
        }
    }

    /// Marks the parts of `text` that may be noise.
    pub(super) fn scan(&self, text: impl Into<String>, place: Place) -> Value {
        self.scan_under(Key::None, text.into(), place)
    }

    /// Does what [`Self::scan`] does for a value that has a name, which may show that it is an id.
    pub(super) fn scan_under(&self, key: Key<'_>, text: String, place: Place) -> Value {
        let mut candidates = Vec::new();
        if let Some(moves) = &self.moves {
            for range in moves.find(&text) {
                candidates.push(Span::new(Form::Origin, range));
            }
        }
        if !self.options.raw {
            for pattern in &self.options.patterns {
                candidates.extend(
                    pattern
                        .find_iter(&text)
                        .map(|found| Span::new(Form::Ignored, found.range())),
                );
            }
            candidates.extend(self.built_in_candidates(&text, place, key));
        }
        Value::with_candidates(text, place, candidates)
    }

    /// Marks the whole of `text` as something that may be noise, such as a nonce.
    pub(super) fn whole(&self, text: String, form: Form) -> Value {
        if self.options.raw {
            return Value::with_candidates(text, Place::Hidden, Vec::new());
        }
        Value::marked_whole(text, form)
    }

    /// Works out which generated name in the old run corresponds to which in the new run, from pairs of corresponding
    /// values.
    pub(super) fn renaming<'v>(&self, values: impl Iterator<Item = (&'v Value, &'v Value)>) -> Renaming<'v> {
        let mut ballot = Ballot::default();
        for (old, new) in values {
            for Opposites { form, was, now, .. } in old.opposites(new) {
                if form.is_a_name() && (was == now || self.excuses(form, old.place, was, now)) {
                    ballot.vote(was, now, old.place);
                }
            }
        }
        ballot.into_renaming()
    }

    /// Returns the text of `old` with its noise replaced by the new run's values. Any remaining difference from `new`
    /// is a real change.
    pub(super) fn translate(&self, old: &Value, new: &Value, renaming: &Renaming) -> String {
        let mut all_opposites = old.opposites(new);
        let mut text = String::with_capacity(old.text.len());
        let mut copied_to = 0;
        for span in old.spans_against(new) {
            let was = old.text_in(span);
            // There are no opposites if the two values have different numbers of spans.
            let opposites = all_opposites.next();
            let form = opposites.map_or(span.form, |opposites| opposites.form);
            let replacement = if form.is_a_name() {
                renaming.new_name_of(was)
            } else {
                let now = opposites.map(|opposites| opposites.now);
                now.filter(|now| self.excuses(form, old.place, was, now))
            };
            text += &old.text[copied_to..span.range.start];
            text += replacement.unwrap_or(was);
            copied_to = span.range.end;
        }
        text += &old.text[copied_to..];
        if text == new.text || old.place == Place::Shown {
            return text;
        }
        renaming.follow_ids(text)
    }

    /// Does what [`Self::translate`] does, for a value that is part of no document, such as a URL.
    pub(super) fn translate_alone(&self, old: &Value, new: &Value) -> String {
        let renaming = self.renaming(std::iter::once((old, new)));
        self.translate(old, new, &renaming)
    }

    /// Whether two values that are part of no document are equal apart from noise.
    pub(super) fn alike(&self, old: &Value, new: &Value) -> bool {
        old.text == new.text || self.translate_alone(old, new) == new.text
    }

    /// Whether each text is exactly one date, and the difference between the runs' clocks explains the two dates.
    pub(super) fn is_moved_date(&self, was: &str, now: &str) -> bool {
        self.evidence.dates.explain([was, now])
    }

    /// Counts the differences between two values that are noise, and returns whether there were any.
    pub(super) fn count_between(&mut self, old: &Value, new: &Value, renaming: Option<&Renaming>) -> bool {
        let mut has_noise = false;
        for Opposites { form, was, now, .. } in old.opposites(new) {
            if was == now {
                continue;
            }
            let is_noise = match renaming {
                Some(renaming) if form.is_a_name() => renaming.new_name_of(was) == Some(now),
                _ => self.excuses(form, old.place, was, now),
            };
            if is_noise {
                self.count(form.noun(), (was, now));
                if self.excused.len() < MAX_LISTED_EXCUSES {
                    let [from, to] = [was, now].map(|value| shortened(value, MAX_EXCUSED_CHARACTERS));
                    self.excused.insert(Excused {
                        why: form.noun(),
                        from,
                        to,
                    });
                }
                has_noise = true;
            }
        }
        has_noise
    }

    /// Records that `difference` was ignored as noise. Repeats of it count only once.
    pub(super) fn count(&mut self, noun: &'static str, difference: impl Hash) {
        self.passed_over.insert((noun, hash(difference)));
    }

    /// Returns how many differences of each kind were ignored.
    pub(super) fn counts(&self) -> BTreeMap<&'static str, usize> {
        let mut counts = BTreeMap::new();
        for (noun, _) in &self.passed_over {
            *counts.entry(*noun).or_default() += 1;
        }
        counts
    }

    /// Finds every part of `text` that may be noise of a built-in kind. They can overlap, so the most trusted is first.
    fn built_in_candidates(&self, text: &str, place: Place, key: Key<'_>) -> Vec<Span> {
        let Evidence { drift, dates, drawn } = &*self.evidence;
        let mut candidates = self.identities.find_built_files(text, place);
        candidates.extend(patterns::find(text, place));
        candidates.extend(drawn.find(text));
        candidates.extend(self.identities.find(text, place, key));
        let found_dates = if place == Place::Style {
            Vec::new()
        } else {
            dates.find(text)
        };
        if place == Place::Shown {
            for range in drift.find(text) {
                let is_part_of_a_date = found_dates
                    .iter()
                    .any(|date| date.form != Form::Date && date.range != range && date.range.contains(&range.start));
                if !is_part_of_a_date {
                    candidates.push(Span::new(Form::PageTime, range));
                }
            }
        }
        candidates.extend(found_dates);
        // The sort is stable, so candidates that are trusted equally keep their order.
        candidates.sort_by_key(Trust::of);
        for span in candidates.iter_mut().filter(|span| span.form.is_random()) {
            let is_read = place == Place::Shown && matches!(key, Key::None);
            let declares_itself_random = Class::RandomUuid.includes(&text[span.range.clone()]);
            if (is_read && !declares_itself_random) || self.identities.is_in_foreign_address(text, span.range.start) {
                span.form = Form::Unproven;
            }
        }
        candidates
    }

    /// Whether the difference between `was` in the old run and `now` in the new one is noise of this form.
    fn excuses(&self, form: Form, place: Place, was: &str, now: &str) -> bool {
        let Evidence { drift, dates, drawn } = &*self.evidence;
        if was != now && (drawn.explain([was, now]) || dates.explain([was, now])) {
            return true;
        }
        let could_be_an_id = form.is_a_name() || form == Form::Identity;
        if could_be_an_id && self.identities.is_rename(was, now) {
            return true;
        }
        if form.is_random() && !self.identities.may_stand_for(was, now) {
            return false;
        }
        let either_has_hash = || randomness::has_hash(was) || randomness::has_hash(now);
        match form {
            // Only the recorded evidence can explain these forms, and it was checked above.
            Form::DrawnId | Form::PossiblyDrawn | Form::Identity | Form::Content => false,
            Form::Unproven => self.identities.were_given_out(was, now),
            Form::BuiltFile => self.identities.are_built_files(was, now),
            Form::Port => self.identities.are_reached_ports(was, now),
            // The syntax or the context of these forms is proof enough.
            Form::Ignored
            | Form::Uuid
            | Form::FrameworkId
            | Form::NamedToken
            | Form::CacheBuster
            | Form::Timing
            | Form::Origin => true,
            Form::RandomId => randomness::are_unrelated_ids(was, now),
            Form::Counter => parts_between_numbers(was).eq(parts_between_numbers(now)),
            // A hash is expected here, so any pair is noise unless both are plain words.
            Form::ToolHash => !Class::PlainWord.includes(was) || !Class::PlainWord.includes(now),
            Form::Suffix => either_has_hash(),
            Form::Token | Form::NanoId => either_has_hash() && randomness::are_unrelated_tokens(was, now),
            Form::Time => {
                let are_stamps = self
                    .periods
                    .is_some_and(|periods| times::are_stamps([was, now], periods, place));
                are_stamps || drift.explains([was, now])
            }
            Form::PageTime | Form::Date | Form::OtherDate => drift.explains([was, now]),
        }
    }
}

/// How far a built-in candidate is trusted, from most to least. Where two overlap, the more trusted one stays.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Trust {
    /// The text has an unmistakable form, such as a UUID's.
    SureForm,
    /// The record shows that a page made this id.
    DrawnId,
    /// The date matches a recorded clock.
    KnownDate,
    /// The text merely looks random.
    Guess,
    /// The text is where an id could be, or is one that was renamed.
    Identity,
    /// The text is a time of day with no date, which may belong to a longer date.
    BareTime,
    PageTime,
    OtherDate,
    PossiblyDrawn,
}

impl Trust {
    fn of(span: &Span) -> Self {
        match span.form {
            Form::DrawnId => Self::DrawnId,
            Form::Date => Self::KnownDate,
            Form::RandomId | Form::Suffix | Form::Token | Form::NanoId => Self::Guess,
            Form::Time if span.range.len() <= "00:00:00".len() => Self::BareTime,
            Form::Identity => Self::Identity,
            Form::PageTime => Self::PageTime,
            Form::OtherDate => Self::OtherDate,
            Form::PossiblyDrawn => Self::PossiblyDrawn,
            _ => Self::SureForm,
        }
    }
}

fn parts_between_numbers(text: &str) -> impl Iterator<Item = &str> {
    text.split(char::is_numeric).filter(|part| !part.is_empty())
}
