//! `Value`: a text with marks on the parts that may be noise, such as generated ids and timestamps.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;

use super::forms::{Form, Place, Span};
use crate::compare::align::hash;

/// A text, with the parts of it that may be noise.
#[derive(Clone, Debug, Default)]
pub(in crate::compare) struct Value {
    pub(in crate::compare) text: String,
    pub(in crate::compare) place: Place,
    /// The spans are in order, and do not overlap.
    spans: Vec<Span>,
}

/// A marked part of an old value, and the corresponding part of the new value.
#[derive(Clone, Copy)]
pub(in crate::compare) struct Opposites<'a> {
    /// The form by which the two are judged.
    pub(in crate::compare) form: Form,
    pub(in crate::compare) was: &'a str,
    pub(in crate::compare) now: &'a str,
    /// The part of the new value that comes before `now`.
    pub(in crate::compare) preceding: &'a str,
}

impl Value {
    /// Hashes the text without the parts that are likely to be noise.
    pub(in crate::compare) fn shape(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        self.for_each_plain_part(|part| part.hash(&mut hasher));
        hasher.finish()
    }

    /// Hashes a URL without its cache-busters, times and named tokens. Two polls of one URL get the same hash, but URLs
    /// with different ids do not.
    pub(in crate::compare) fn without_cache_busters(&self) -> u64 {
        let mut sum = self.shape();
        for span in &self.spans {
            if span.form == Form::Identity || (span.form.is_a_name() && span.form != Form::NamedToken) {
                sum = hash((sum, self.text_in(span)));
            }
        }
        sum
    }

    /// Returns the text without the parts that are likely to be noise.
    pub(in crate::compare) fn without_noise(&self) -> String {
        let mut text = String::new();
        self.for_each_plain_part(|part| text.push_str(part));
        text
    }

    /// Returns the text with a `*` for each part that is likely to differ in the next run of the same build.
    pub(in crate::compare) fn masked(&self) -> String {
        let mut text = self.text.clone();
        for span in self.likely_spans().rev() {
            let is_fixed_by_the_build = matches!(span.form, Form::ToolHash | Form::BuiltFile | Form::Suffix);
            if !is_fixed_by_the_build && !span.range.is_empty() {
                text.replace_range(span.range.clone(), "*");
            }
        }
        text
    }

    /// Whether the two values are equal apart from the hashes that a build tool put in them.
    pub(in crate::compare) fn differs_in_tool_hashes(&self, other: &Self) -> bool {
        self.shape() == other.shape()
            && self
                .opposites(other)
                .all(|Opposites { form, was, now, .. }| was == now || form == Form::ToolHash)
    }

    /// Whether exactly this part of the text is marked as the id of a record, or as a name that may be one.
    pub(in crate::compare) fn has_id_at(&self, range: &Range<usize>) -> bool {
        let found = self.spans.binary_search_by_key(&range.start, |span| span.range.start);
        found.is_ok_and(|index| {
            let span = &self.spans[index];
            span.range == *range && matches!(span.form, Form::Identity | Form::Suffix | Form::RandomId)
        })
    }

    /// Yields the parts that may identify a record, each with its form.
    pub(in crate::compare) fn ids(&self) -> impl Iterator<Item = (Form, &str)> {
        let spans = self
            .spans
            .iter()
            .filter(|span| span.form == Form::Identity || span.form.is_random());
        spans.map(|span| (span.form, self.text_in(span)))
    }

    /// Whether no part of the text is likely to be noise.
    pub(in crate::compare) fn is_free_of_noise(&self) -> bool {
        self.likely_spans().next().is_none()
    }

    /// Marks `candidates` in `text`. Where two of them overlap, the one that is earlier in the list stays.
    pub(super) fn with_candidates(text: String, place: Place, candidates: Vec<Span>) -> Self {
        let mut by_start = BTreeMap::<usize, Span>::new();
        for span in candidates {
            // An empty cache-buster marks where the other run may have one.
            if span.range.is_empty() && span.form != Form::CacheBuster {
                continue;
            }
            let nearest = by_start.range(..span.range.end).next_back();
            if nearest.is_none_or(|(_, nearest)| nearest.range.end <= span.range.start) {
                by_start.insert(span.range.start, span);
            }
        }
        // `Content` spans exist only to block overlapping candidates, so they are dropped here.
        let spans = by_start
            .into_values()
            .filter(|span| span.form != Form::Content)
            .collect();
        Self { text, place, spans }
    }

    /// Marks the whole of a hidden text, such as a nonce, as one span.
    pub(super) fn marked_whole(text: String, form: Form) -> Self {
        Self {
            spans: vec![Span::new(form, 0..text.len())],
            text,
            place: Place::Hidden,
        }
    }

    pub(super) fn text_in(&self, span: &Span) -> &str {
        &self.text[span.range.clone()]
    }

    /// Returns the spans to compare with those of `other`. Doubtful spans are included only if both values have the
    /// same total number of spans.
    pub(super) fn spans_against(&self, other: &Self) -> impl Iterator<Item = &Span> {
        let includes_doubtful = self.spans.len() == other.spans.len();
        self.spans
            .iter()
            .filter(move |span| includes_doubtful || !span.form.is_doubtful())
    }

    /// Pairs the spans of this old value with those of `new`, in order. There are no pairs if their numbers differ.
    pub(in crate::compare) fn opposites<'v>(&'v self, new: &'v Self) -> impl Iterator<Item = Opposites<'v>> {
        let old_count = self.spans_against(new).count();
        let new_count = new.spans_against(self).count();
        let pair_count = if old_count == new_count { old_count } else { 0 };
        let pairs = self.spans_against(new).zip(new.spans_against(self)).take(pair_count);
        pairs.map(|(old_span, new_span)| Opposites {
            form: common_form(old_span.form, new_span.form),
            was: self.text_in(old_span),
            now: new.text_in(new_span),
            preceding: &new.text[..new_span.range.start],
        })
    }

    fn likely_spans(&self) -> impl DoubleEndedIterator<Item = &Span> {
        self.spans.iter().filter(|span| !span.form.is_doubtful())
    }

    /// Visits the text before, between and after the spans that are likely to be noise.
    pub(in crate::compare) fn for_each_plain_part(&self, mut visit: impl FnMut(&str)) {
        let mut start = 0;
        for span in self.likely_spans() {
            visit(&self.text[start..span.range.start]);
            start = span.range.end;
        }
        visit(&self.text[start..]);
    }
}

/// Chooses the form by which to judge two corresponding spans.
fn common_form(old: Form, new: Form) -> Form {
    if old == new || old.is_of_time() && new.is_of_time() {
        old
    } else if old == Form::Unproven || new == Form::Unproven {
        Form::Unproven
    } else if old.is_doubtful() || new.is_doubtful() {
        Form::PossiblyDrawn
    } else {
        // A hash can look like a longer token, or like a time, by chance.
        Form::Suffix
    }
}
