//! From all that a page says of an element, keeps the names that will last.

use serde::Deserialize;

use super::generated::{is_generated, is_passing};
use crate::run::{By, Locator, Way};

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct Draft {
    #[serde(flatten)]
    pub(crate) locator: Locator,
    /// From the element outwards.
    steps: Vec<PathStep>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
struct PathStep {
    tag: String,
    /// As a selector, if no other element has it.
    id: String,
    /// Those that no sibling with its tag has.
    classes: Vec<String>,
    /// Among the siblings with its tag, from 1; 0 if it has none.
    place: u32,
}

pub(crate) fn name(Draft { mut locator, steps }: Draft) -> Locator {
    let is_lasting = |class: &&str| !is_generated(class) && !is_passing(class);
    locator.ways.retain(|Way { by, value }| match by {
        By::TestId | By::Id => {
            !is_generated(value.rsplit_once("=\"").map_or(&**value, |(_, name)| name.trim_end_matches(['"', ']'])))
        }
        By::Class => value.split('.').nth(1).filter(is_lasting).is_some(),
        _ => true,
    });
    // An icon font's glyph is part of the name, and makes a poor one.
    let has_glyph = |way: &Way| way.value.contains(|it| matches!(it, '\u{e000}'..='\u{f8ff}'));
    locator.ways.sort_by_key(|way| (has_glyph(way) || way.value.is_empty() && locator.rows.is_empty(), way.by));
    locator.ways.dedup_by_key(|way| way.by);
    for row in &mut locator.rows {
        row.class = row.class.split(' ').find(is_lasting).unwrap_or_default().into();
    }
    locator.field_names.retain(|name| !is_generated(name) || name.contains(' '));
    locator.field_names.dedup();

    let mut path = Vec::new();
    for PathStep { tag, id, classes, place } in steps {
        let is_anchor = !id.is_empty() && !is_generated(&id);
        let is_top = is_anchor || tag == "body";
        path.push(match classes.iter().map(String::as_str).find(is_lasting) {
            _ if is_anchor => id,
            _ if place == 0 => tag,
            Some(class) => format!("{tag}.{class}"),
            None => format!("{tag}:nth-of-type({place})"),
        });
        if is_top {
            break;
        }
    }
    path.reverse();
    let value = path.join(" > ");
    if locator.ways.iter().all(|way| way.value != value) && !value.is_empty() {
        locator.ways.push(Way { by: By::Path, value });
    }
    locator
}

/// Such as `button "Delete" in the row with "Tea"`.
pub(crate) fn in_words(locator: &Locator) -> String {
    let look = &locator.look;
    let name = if look.name.is_empty() { String::new() } else { format!(" {:?}", look.name) };
    let rows = locator.rows.iter().rev().map(|row| {
        let texts: Vec<_> = row.texts.iter().map(|text| format!("{text:?}")).collect();
        format!(" in the {} with {}", if row.role.is_empty() { &row.tag } else { &row.role }, texts.join(" and "))
    });
    let selectors = locator
        .ways
        .iter()
        .filter(|way| matches!(way.by, By::TestId | By::Id) || locator.ways.len() == 1 && way.by >= By::Id);
    let selectors = selectors.map(|way| format!(" ({})", way.value));
    let kind = if look.role.is_empty() { &look.tag } else { &look.role };
    format!("{kind}{name}{}", selectors.chain(rows).collect::<String>())
}
