//! Works out which texts appeared and disappeared in each step, from its captures (the page snapshots that the run
//! stored).

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, LazyLock};

use regex::Regex;

use super::plan::PlannedStep;
use crate::compare::{self, ShownText};
use crate::model::run::{Capture, MARKER};
use crate::store::run::Run;

/// A longer text is neither waited for nor asserted on.
const MAX_TEXT_CHARACTERS: usize = 100;
/// The cache is emptied once it has more captures than this.
const MAX_CACHED_CAPTURES: usize = 16;

/// The texts that one capture shows, in the order of the page.
pub(super) type Texts = Arc<Vec<ShownText>>;

/// Reads the texts of a run's captures. Neighbouring steps share captures, so the recent ones are cached.
pub(super) struct TextReader<'a> {
    run: &'a Run,
    options: &'a compare::Options,
    recent: HashMap<CaptureFiles, Texts>,
}

/// The files that a capture's texts are read from.
#[derive(PartialEq, Eq, Hash)]
struct CaptureFiles {
    dom: String,
    layout: Option<String>,
}

/// The texts of the page before a step, and in its last state. A missing capture is replaced by the other.
pub(super) struct StepTexts {
    pub(super) before: Texts,
    pub(super) after: Texts,
}

/// How the texts of a page changed. The lists are in document order, and omit texts that vary from run to run.
pub(super) struct Outcome<'a> {
    pub(super) appeared: Vec<&'a ShownText>,
    pub(super) disappeared: Vec<&'a ShownText>,
    /// Whether any text changed at all, including those that the lists leave out.
    pub(super) has_changed_text: bool,
}

impl<'a> TextReader<'a> {
    pub(super) fn new(run: &'a Run, options: &'a compare::Options) -> Self {
        Self {
            run,
            options,
            recent: HashMap::new(),
        }
    }

    /// Reads the texts before and after a step.
    pub(super) fn around(&mut self, planned: &PlannedStep) -> StepTexts {
        if self.recent.len() > MAX_CACHED_CAPTURES {
            self.recent.clear();
        }

        let before = self.read(planned.step.before.as_ref());
        let after = self
            .read(planned.step.after.as_ref())
            .or(before.clone())
            .unwrap_or_default();
        StepTexts {
            before: before.unwrap_or(after.clone()),

            after,
        }
    }

    /// Whether the step's last state differs in its texts both from the state before that, and from the page before the
    /// step. Only then can waiting for texts tell that it has been reached.
    pub(super) fn last_change_affects_text(&mut self, planned: &PlannedStep) -> bool {
        let StepTexts { before, after } = self.around(planned);
        let previous = self.read(planned.step.states.last().map(|state| &state.capture));
        let mut earlier = previous.into_iter().chain([before]);
        earlier.all(|texts| Outcome::between(&texts, &after).has_changed_text)
    }

    /// Returns `None` if there is no capture, or it cannot be read.
    fn read(&mut self, capture: Option<&Capture>) -> Option<Texts> {
        let capture = capture?;
        let files = CaptureFiles {
            dom: capture.dom.clone(),
            layout: capture.layout.clone(),
        };
        if let Some(texts) = self.recent.get(&files) {
            return Some(texts.clone());
        }
        let texts = Arc::new(compare::shown_texts(self.run, capture, self.options).ok()?);
        self.recent.insert(files, texts.clone());
        Some(texts)
    }
}

impl<'a> Outcome<'a> {
    pub(super) fn between(before: &'a [ShownText], after: &'a [ShownText]) -> Self {
        let mut appeared = difference(after, before);
        let mut disappeared = difference(before, after);
        let has_changed_text = !appeared.is_empty() || !disappeared.is_empty();
        appeared.retain(|shown| is_repeatable(shown));
        disappeared.retain(|shown| is_repeatable(shown));
        Self {
            appeared,
            disappeared,
            has_changed_text,
        }
    }
}

/// Lists the `texts` that `others` lacks, each only once.
fn difference<'a>(texts: &'a [ShownText], others: &[ShownText]) -> Vec<&'a ShownText> {
    let mut seen: HashSet<_> = others.iter().map(|shown| shown.text.as_str()).collect();
    texts.iter().filter(|shown| seen.insert(&shown.text)).collect()
}

/// Whether another run would show exactly this text. Dates, times and random numbers are assumed to vary.
fn is_repeatable(shown: &ShownText) -> bool {
    static VARYING: LazyLock<Regex> = LazyLock::new(|| {
        let months = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec";
        let forms = format!(
            r"(?ix-u)
              \d:\d\d                                           # a time of day
            | \d[-/.]\d\d?[-/.]\d                               # a date in digits
            | \b20\d\d\b                                        # a year
            | \d{{5}} | \d\.\d{{3}}                             # a long or precise number
            | \bago\b | \d\ ?(ms|s|sec|seconds?)\b              # a duration
            | \b({months})[a-z]*\.?\ \d | \d\ ({months})        # a date with its month in words
            | \b(mon|tues|wednes|thurs|fri|satur|sun)day\b      # a day of the week
            | \b[a-z]*\d+[a-z]+\d\w*                            # an id of letters and digits
            "
        );
        Regex::new(&forms).expect("the pattern is valid")
    });
    let text = &shown.text;
    let is_short_phrase = text.contains(char::is_alphanumeric) && text.chars().count() <= MAX_TEXT_CHARACTERS;
    is_short_phrase && !shown.has_noise && !text.contains(MARKER) && !VARYING.is_match(text)
}
