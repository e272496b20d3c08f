//! Suggests an `ignore_selectors` or `ignore_patterns` entry that would suppress a finding.

use regex::regex;

use super::changes::{Change, ChangeKind, State, Words};
use super::finding::Observed;
use super::paths::{ElementPath, JsonStep, Location};
use super::selectors;
use super::summary::{Ignore, IgnoreSetting};

const ANY_WORDS: &str = ".*";
/// Hardly any word that a person writes is this long.
const MIN_CODE_LENGTH: usize = 16;

/// Returns the settings that may hide a finding, the narrowest first.
pub(super) fn proposals(observed: &Observed) -> Vec<Ignore> {
    let mut proposals = Vec::from_iter(proposal(observed));
    if let Observed::Page(change) = observed
        && let Location::Element(path) = &change.location
        && matches!(change.kind, ChangeKind::Text | ChangeKind::Attribute)
    {
        proposals.extend(for_element(path));
    }
    proposals.dedup();
    proposals
}

/// Returns the narrowest setting that may hide a finding, or `None` if no setting could target it.
pub(super) fn proposal(observed: &Observed) -> Option<Ignore> {
    match observed {
        Observed::Page(change) | Observed::Body { change, .. } => for_random_code(change)
            .or_else(|| for_unrounded_number(change))
            .or_else(|| for_change(change)),
        Observed::Layout(change) => for_element(change.name.element.as_ref()?),
        Observed::Pixels(pixels) => for_element(pixels.elements.first()?.element.as_ref()?),
        Observed::Request(request) if request.state != State::Changed => for_address(&request.url),
        Observed::ConsoleError(error) => for_numbers_in(&error.text),
        _ => None,
    }
}

/// Suggests a pattern if the values differ in a long code of a fixed length, as random fixture text does.
fn for_random_code(change: &Change) -> Option<Ignore> {
    let [was, now] =
        [change.before.as_ref()?, change.after.as_ref()?].map(|text| regex!("[A-Za-z0-9]+").find_iter(text));
    let (was, now) = was
        .zip(now)
        .find(|(was, now)| was.as_str() != now.as_str() && was.len() >= MIN_CODE_LENGTH)?;
    let length = was.len();
    (now.len() == length).then(|| pattern(format!(r"\b[A-Za-z0-9]{{{length}}}\b")))
}

/// Suggests a pattern if the values differ only in numbers that have more decimals than a person would be shown as a
/// price or a quantity, as a raw time or a random draw has.
fn for_unrounded_number(change: &Change) -> Option<Ignore> {
    let unrounded = regex!(r"\b\d+\.\d{6,}\b");
    let [was, now] = [change.before.as_ref()?, change.after.as_ref()?];
    let is_the_difference = was != now && unrounded.replace_all(was, "") == unrounded.replace_all(now, "");
    is_the_difference.then(|| pattern(unrounded.as_str().to_owned()))
}

fn for_change(change: &Change) -> Option<Ignore> {
    match &change.location {
        Location::Element(path) => for_dom_change(change, path),
        Location::Json(path) => match path.steps.last()? {
            JsonStep::Member(name) if change.kind == ChangeKind::Text => {
                Some(pattern(format!("\"{}\":.*", regex::escape(name))))
            }
            _ => None,
        },
        _ if change.kind == ChangeKind::Text => for_changed_words(&change.words),
        _ => None,
    }
}

fn for_dom_change(change: &Change, path: &ElementPath) -> Option<Ignore> {
    let element = path.last();
    // A bare tag, such as `title`, is suggested as a selector only if the element is known to be rendered.
    let has_qualifier = element.is_some_and(|element| element.qualifier.is_some());
    let is_selectable = change.position.is_some() || path.segments.len() > 1 || has_qualifier;
    match change.kind {
        ChangeKind::Text | ChangeKind::Attribute if is_selectable => {
            for_changed_words(&change.words).or_else(|| for_element(path))
        }
        ChangeKind::Text | ChangeKind::Attribute => for_changed_words(&change.words),
        ChangeKind::Moved => for_element(path),
        ChangeKind::Added | ChangeKind::Removed => for_element(&path.parent_or_self()),
    }
}

/// Suggests the longest suffix of the path that is valid in `ignore_selectors`, but never just `html`, `head` or `body`.
fn for_element(path: &ElementPath) -> Option<Ignore> {
    let lengths = (1..=path.segments.len()).rev();
    let mut ends = lengths.map(|length| path.innermost(length).without_positions().to_string());
    let is_usable = |selector: &String| {
        selectors::checked(selector).is_ok() && !["html", "head", "body"].contains(&selector.as_str())
    };
    Some(Ignore {
        setting: IgnoreSetting::Selectors,
        value: ends.find(is_usable)?,
    })
}

/// Suggests a pattern for a URL whose query or numbers differ in each run.
fn for_address(url: &str) -> Option<Ignore> {
    let url = url::Url::parse(url).ok()?;
    match url.query() {
        Some(_) => Some(pattern(format!(r"{}\?.*", with_any_numbers(url.path())))),
        None => for_numbers_in(url.path()),
    }
}

/// Suggests a pattern that matches the text's first line whatever its numbers are. Returns `None` if it has no digits.
fn for_numbers_in(text: &str) -> Option<Ignore> {
    let line = text.lines().next()?;
    if !line.contains(|character: char| character.is_ascii_digit()) {
        return None;
    }
    Some(pattern(with_any_numbers(line)))
}

/// Suggests a pattern for each run of changed words, with the unchanged word on either side. Returns `None` if a run
/// has no such word, since the pattern would then match everywhere.
fn for_changed_words(words: &[Words]) -> Option<Ignore> {
    let stretches = Vec::from_iter(words.chunk_by(|a, b| (a.state == State::Same) == (b.state == State::Same)));
    let mut patterns = Vec::new();
    for (index, changed) in stretches
        .iter()
        .enumerate()
        .filter(|(_, stretch)| stretch[0].state != State::Same)
    {
        let text_at = |index: Option<usize>| Some(stretches.get(index?)?[0].text.as_str());
        // A long unchanged part has been shortened with `…`, which the page's text does not have.
        let before = text_at(index.checked_sub(1)).and_then(|text| regex!(r"[^\s…]+\s*$").find(text));
        let after = text_at(Some(index + 1)).and_then(|text| regex!(r"^\s*[^\s…]+").find(text));
        let [before, after] = [before, after].map(|found| found.map_or("", |found| found.as_str()));
        let varying = like(changed);
        let has_word = |text: &str| text.contains(char::is_alphabetic);
        // Any words at all, up to the end or from the start of a text, could hide a whole heading.
        let is_unbounded = varying == ANY_WORDS && (before.is_empty() || after.is_empty());
        if is_unbounded || (!has_word(before) && !has_word(after)) {
            return None;
        }
        patterns.push(format!("{}{varying}{}", regex::escape(before), regex::escape(after)));
    }
    (!patterns.is_empty()).then(|| pattern(patterns.join("|")))
}

/// A regular expression for what is like the removed and the added words: the same with other numbers, any one word, or
/// any words.
fn like(changed: &[Words]) -> String {
    match changed {
        [was, now] if with_any_numbers(&was.text) == with_any_numbers(&now.text) => with_any_numbers(&was.text),
        [was, now] if !was.text.contains(' ') && !now.text.contains(' ') => r"\S+".into(),
        _ => ANY_WORDS.into(),
    }
}

/// A regular expression that matches the text, whatever its numbers are.
fn with_any_numbers(text: &str) -> String {
    let pieces = regex!("[0-9]+").split(text).map(regex::escape);
    Vec::from_iter(pieces).join(r"\d+")
}

fn pattern(value: String) -> Ignore {
    Ignore {
        setting: IgnoreSetting::Patterns,
        value,
    }
}
