//! What each step made the page show, and stop showing.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, LazyLock};

use regex::Regex;

use super::plan::Move;
use crate::diff::{self, ShownText};
use crate::run::{Capture, MARKER, Run};

const MAX_TEXT_CHARACTERS: usize = 100;

pub(super) type Texts = Arc<Vec<ShownText>>;

/// Reads each capture once.
pub(super) struct Pages<'a> {
    run: &'a Run,
    options: &'a diff::Options,
    recent: HashMap<(String, Option<String>), Texts>,
}

/// The texts that the next run will share, in the order of the page.
pub(super) struct Outcome<'a> {
    pub(super) came: Vec<&'a ShownText>,
    pub(super) went: Vec<&'a ShownText>,
    /// Whether any text differs, noise included.
    pub(super) has_other_texts: bool,
}

impl<'a> Pages<'a> {
    pub(super) fn new(run: &'a Run, options: &'a diff::Options) -> Self {
        Self { run, options, recent: HashMap::new() }
    }

    /// Before the step, after it, and after its late change. One that is missing is taken to be as the last.
    pub(super) fn of(&mut self, it: &Move) -> [Texts; 3] {
        if self.recent.len() > 16 {
            self.recent.clear();
        }
        let before = self.texts(it.step.before.as_ref());
        let after = self.texts(it.step.after.as_ref()).or(before.clone()).unwrap_or_default();
        let late = self.texts(it.late.as_ref().and_then(|late| late.after.as_ref())).unwrap_or(after.clone());
        [before.unwrap_or(after.clone()), after, late]
    }

    fn texts(&mut self, capture: Option<&Capture>) -> Option<Texts> {
        let key = (capture?.dom.clone(), capture?.layout.clone());
        if !self.recent.contains_key(&key) {
            self.recent.insert(key.clone(), diff::shown_texts(self.run, capture?, self.options).ok()?.into());
        }
        self.recent.get(&key).cloned()
    }
}

impl<'a> Outcome<'a> {
    pub(super) fn between(before: &'a [ShownText], after: &'a [ShownText]) -> Self {
        let only_in = |these: &'a [ShownText], others: &[ShownText]| {
            let mut known: HashSet<_> = others.iter().map(|it| it.text.clone()).collect();
            Vec::from_iter(these.iter().filter(|it| known.insert(it.text.clone())))
        };
        let (mut came, mut went) = (only_in(after, before), only_in(before, after));
        let has_other_texts = !came.is_empty() || !went.is_empty();
        [&mut came, &mut went].into_iter().for_each(|texts| texts.retain(|it| is_lasting(it)));
        Self { came, went, has_other_texts }
    }
}

/// Under another clock or seed, a date, a time or a drawn number is another.
fn is_lasting(shown: &ShownText) -> bool {
    static PASSING: LazyLock<Regex> = LazyLock::new(|| {
        let months = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec";
        let forms = format!(
            r"(?ix-u) \d:\d\d | \d[-/.]\d\d?[-/.]\d | \b20\d\d\b | \d{{5}} | \d\.\d{{3}} | \bago\b | \d\ ?(ms|s|sec|seconds?)\b
            | \b({months})[a-z]*\.?\ \d | \d\ ({months}) | \b(mon|tues|wednes|thurs|fri|satur|sun)day\b | \b[a-z]*\d+[a-z]+\d\w*"
        );
        Regex::new(&forms).expect("the pattern is valid")
    });
    let text = &shown.text;
    let has_words = text.contains(char::is_alphanumeric) && text.chars().count() <= MAX_TEXT_CHARACTERS;
    has_words && !shown.has_noise && !text.contains(MARKER) && !PASSING.is_match(text)
}
