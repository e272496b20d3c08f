//! Words the setting that would have a diff pass over a change.

use super::comparison::{Change, ChangeKind, State};
use super::selectors;
use super::summary::Ignore;

pub(super) fn change(change: &Change) -> Option<Ignore> {
    if change.path.starts_with('$') {
        let key = change.path.rsplit_once('.').map(|(_, key)| key).filter(|key| !key.ends_with(']'));
        return key
            .filter(|_| change.kind == ChangeKind::Text)
            .map(|key| pattern(format!("\"{}\":.*", regex::escape(key))));
    }
    let is_element = change.place.is_some() || change.path.contains(['>', '#', '.']);
    let is_singled_out = is_element && !change.path.ends_with(')');
    match change.kind {
        ChangeKind::Text if is_singled_out => element(&change.path),
        ChangeKind::Text | ChangeKind::Attribute => {
            around_words(change).or_else(|| element(&change.path).filter(|_| is_element))
        }
        ChangeKind::Moved => element(&change.path),
        ChangeKind::Added | ChangeKind::Removed => {
            element(change.path.rsplit_once(" > ").map_or(&*change.path, |(parent, _)| parent))
        }
    }
}

/// The longest end of the path that `ignore_selectors` can take.
pub(super) fn element(path: &str) -> Option<Ignore> {
    let path = path.split("::").next()?;
    let steps: Vec<_> = path.split(" > ").filter_map(|step| step.split(":nth-of-type").next()).collect();
    let mut ends = (0..steps.len()).map(|start| steps[start..].join(" > "));
    let value =
        ends.find(|selector| selectors::checked(selector).is_ok() && !["html", "body"].contains(&&**selector))?;
    Some(Ignore { setting: "ignore_selectors".into(), value })
}

/// For an address whose query or numbers are new each time.
pub(super) fn address(url: &str) -> Option<Ignore> {
    let url = url::Url::parse(url).ok()?;
    match url.query() {
        Some(_) => Some(pattern(format!(r"{}\?.*", with_any_numbers(url.path())))),
        None => numbers_in(url.path()),
    }
}

pub(super) fn numbers_in(text: &str) -> Option<Ignore> {
    let line = text.lines().next().filter(|line| line.contains(|it: char| it.is_ascii_digit()))?;
    Some(pattern(with_any_numbers(line)))
}

/// The words before and after the change, with anything between them.
fn around_words(change: &Change) -> Option<Ignore> {
    let [start, end] =
        [change.words.first()?, change.words.last()?].map(|it| if it.state == State::Same { &*it.text } else { "" });
    // A long stretch has been cut.
    let (start, end) = (start.rsplit('…').next()?, end.split('…').next()?);
    let has_words = [start, end].iter().any(|text| text.contains(char::is_alphabetic));
    has_words.then(|| pattern(format!("{}.*{}", with_any_numbers(start), with_any_numbers(end))))
}

fn with_any_numbers(text: &str) -> String {
    let mut pieces: Vec<_> = text.split(|it: char| it.is_ascii_digit()).map(regex::escape).enumerate().collect();
    let last = pieces.len() - 1;
    pieces.retain(|(place, piece)| !piece.is_empty() || *place == 0 || *place == last);
    pieces.into_iter().map(|(_, piece)| piece).collect::<Vec<_>>().join(r"\d+")
}

fn pattern(value: String) -> Ignore {
    Ignore { setting: "ignore_patterns".into(), value }
}
