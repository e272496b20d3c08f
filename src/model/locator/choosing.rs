//! Decides which element a recorded locator refers to in a later run, or reports why that is ambiguous.
//!
//! A locator has several *ways* to find its element, such as by role, by test id and by CSS path. They must agree.

use serde::Deserialize;

use crate::model::run::{By, Locator, Look, MARKER, Way};

/// The elements that a locator's ways match in a page. Only elements inside the rows or cards that the locator
/// describes are included.
#[derive(Debug, Deserialize)]
pub(crate) struct Matches {
    /// For each of the locator's ways, the elements that it finds, as indexes into `looks`.
    pub(super) by_way: Vec<Vec<usize>>,
    /// The tag, role and name of each element that some way finds.
    pub(super) looks: Vec<Look>,
}

/// Why no element can be chosen.
#[derive(Debug, PartialEq, thiserror::Error)]
pub(crate) enum Doubt {
    #[error("it is gone")]
    Gone,
    #[error("{0} elements fit")]
    Several(usize),
    /// Two ways match different elements.
    #[error("its names now lead to different elements")]
    Divided,
    #[error("what is in its place has another name, and no id says that it is the same")]
    Renamed,
}

/// Returns the index in `matches.looks` of the element that `locator` certainly means.
pub(crate) fn choose(locator: &Locator, matches: &Matches) -> Result<usize, Doubt> {
    // If an element is removed, its CSS path may match the next one. So a path is used only if there is no other way.
    let has_only_a_path = locator.ways.iter().all(|way| way.by == By::Path);
    let mut hits = Vec::new();
    let mut is_place_taken = false;
    for (way, elements) in locator.ways.iter().zip(&matches.by_way) {
        if elements.is_empty() {
            continue;
        }
        if way.by == By::Path && !has_only_a_path {
            is_place_taken = true;
        } else {
            hits.push(Hit { way, elements });
        }
    }

    let Some(chosen) = hits.iter().find_map(Hit::only_element) else {
        return Err(match hits.iter().map(|hit| hit.elements.len()).min() {
            Some(fewest) => Doubt::Several(fewest),
            None if is_place_taken => Doubt::Renamed,
            None => Doubt::Gone,
        });
    };
    // The other ways must match the chosen element too. A class is exempt, since restyling can move it to another
    // element.
    if hits
        .iter()
        .any(|hit| hit.way.by != By::Class && !hit.elements.contains(&chosen))
    {
        return Err(Doubt::Divided);
    }

    let recorded = &locator.look;
    let current = matches.looks.get(chosen).ok_or(Doubt::Gone)?;
    // From here on, only the ways that find the chosen element and no other count.
    hits.retain(|hit| hit.only_element() == Some(chosen));
    if hits.iter().any(|hit| is_stable_id(hit.way)) {
        return Ok(chosen);
    }

    let is_name_redacted = recorded.name.contains(MARKER) && !has_only_a_path;
    let has_same_name =
        recorded.name == current.name || is_name_redacted || hits.iter().any(|hit| is_by_wording(hit.way));
    let is_same_kind = recorded.role == current.role && (recorded.tag == current.tag || !recorded.role.is_empty());
    if !has_same_name || !is_same_kind {
        return Err(Doubt::Renamed);
    }
    // If elements that look alike have come or gone, the path may lead to another of them.
    if has_only_a_path && locator.rows.is_empty() && recorded.alike != current.alike {
        return Err(Doubt::Gone);
    }
    Ok(chosen)
}

/// A way that finds at least one element.
struct Hit<'a> {
    way: &'a Way,
    elements: &'a [usize],
}

impl Hit<'_> {
    fn only_element(&self) -> Option<usize> {
        match self.elements {
            [only] => Some(*only),
            _ => None,
        }
    }
}

/// Whether the way is an id that stays with its element. An id with a digit, such as `row-2`, may only reflect a
/// position.
fn is_stable_id(way: &Way) -> bool {
    matches!(way.by, By::TestId | By::Id) && !way.value.contains(|character: char| character.is_ascii_digit())
}

/// Whether the way finds an element by words that a person reads.
fn is_by_wording(way: &Way) -> bool {
    matches!(way.by, By::Label | By::Role | By::Placeholder | By::Text)
}
