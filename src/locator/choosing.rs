//! Which element of a later page a locator means.

use serde::Deserialize;

use crate::run::{By, Locator, Look, MARKER, Way};

/// What each of a locator's ways finds within its rows.
#[derive(Debug, Deserialize)]
pub(crate) struct Matches {
    /// Indexes into `looks`.
    pub(super) by_way: Vec<Vec<usize>>,
    pub(super) looks: Vec<Look>,
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub(crate) enum Doubt {
    #[error("it is gone")]
    Gone,
    #[error("{0} elements fit")]
    Several(usize),
    #[error("its names now lead to different elements")]
    Divided,
    #[error("what is in its place has another name, and no id says that it is the same")]
    Renamed,
}

pub(crate) fn choose(locator: &Locator, matches: &Matches) -> Result<usize, Doubt> {
    let ways: Vec<_> = locator.ways.iter().zip(&matches.by_way).collect();
    // Whatever slides into an element's place takes over its path.
    let is_placed_only = locator.ways.iter().all(|way| way.by == By::Path);
    let named: Vec<_> =
        ways.iter().filter(|(way, found)| (is_placed_only || way.by != By::Path) && !found.is_empty()).collect();
    let single = |found: &[usize]| if let [only] = found { Some(*only) } else { None };
    let Some(chosen) = named.iter().find_map(|(_, found)| single(found)) else {
        let fewest = named.iter().map(|(_, found)| found.len()).min();
        let is_replaced = ways.iter().any(|(_, found)| !found.is_empty());
        return Err(fewest.map_or(if is_replaced { Doubt::Renamed } else { Doubt::Gone }, Doubt::Several));
    };
    // A class may have moved to another element, for its style.
    if named.iter().any(|(way, found)| way.by != By::Class && !found.contains(&chosen)) {
        return Err(Doubt::Divided);
    }
    let (was, now) = (&locator.look, matches.looks.get(chosen).ok_or(Doubt::Gone)?);
    let finds_it = |is_wanted: &dyn Fn(&Way) -> bool| {
        named.iter().any(|(way, found)| is_wanted(way) && single(found) == Some(chosen))
    };
    // A numbered id may count places.
    let is_identified =
        finds_it(&|way| matches!(way.by, By::TestId | By::Id) && !way.value.contains(|it: char| it.is_ascii_digit()));
    let is_called_so = was.name == now.name
        || was.name.contains(MARKER) && !is_placed_only
        || finds_it(&|way| way.by < By::TestId || way.by == By::Text);
    let is_of_a_kind = was.role == now.role && (was.tag == now.tag || !was.role.is_empty());
    match () {
        () if is_identified => Ok(chosen),
        () if !is_called_so || !is_of_a_kind => Err(Doubt::Renamed),
        () if is_placed_only && locator.rows.is_empty() && was.alike != now.alike => Err(Doubt::Gone),
        () => Ok(chosen),
    }
}
