//! Builds a locator from what the page's script reports about an element, keeping only the ids and classes that are
//! likely to be the same in a later run.

use std::ops::RangeInclusive;

use serde::Deserialize;

use super::generated::{is_generated, is_lasting_class};
use crate::model::run::{By, Locator, Way};

/// Icon fonts put their glyphs in Unicode's private use area.
const ICON_GLYPHS: RangeInclusive<char> = '\u{e000}'..='\u{f8ff}';

/// The result of `draftOf` in `ways.js`: every way to find an element, including those that use generated ids or
/// classes.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct Draft {
    #[serde(flatten)]
    pub(crate) locator: Locator,
    /// The element and then its ancestors, from which a CSS path is built.
    steps: Vec<PathStep>,
}

/// One element on the way from the located element to the root.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
struct PathStep {
    tag: String,
    /// The element's id as a selector. It is empty unless the id is unique in the page.
    id: String,
    /// The element's classes that no sibling with the same tag has.
    classes: Vec<String>,
    /// The element's `:nth-of-type` position, from 1. It is 0 if no sibling has the same tag.
    place: u32,
}

/// Builds a locator from the draft's stable ways to find the element, best first, and adds a CSS path as the last
/// resort.
pub(crate) fn name(draft: Draft) -> Locator {
    let Draft { mut locator, steps } = draft;

    locator.ways.retain(is_lasting_way);
    let is_in_a_row = !locator.rows.is_empty();
    locator.ways.sort_by_key(|way| {
        // An icon's glyph makes a poor name. So does an empty name, unless a row narrows the search.
        let has_glyph = way.value.contains(|character| ICON_GLYPHS.contains(&character));
        let is_poor = has_glyph || way.value.is_empty() && !is_in_a_row;
        (is_poor, way.by)
    });
    locator.ways.dedup_by_key(|way| way.by);

    for row in &mut locator.rows {
        let lasting_class = row.class.split(' ').find(|class| is_lasting_class(class));
        row.class = lasting_class.unwrap_or_default().into();
    }

    // A name with a space in it is a label, which a person wrote.
    locator
        .field_names
        .retain(|name| !is_generated(name) || name.contains(' '));
    locator.field_names.dedup();

    let path = css_path(&steps);
    if !path.is_empty() && locator.ways.iter().all(|way| way.value != path) {
        locator.ways.push(Way {
            by: By::Path,
            value: path,
        });
    }
    locator
}

/// Describes a locator to a person, as in `button "Delete" in the row with "Tea"`.
pub(crate) fn in_words(locator: &Locator) -> String {
    let look = &locator.look;
    let mut words = role_or_tag(&look.role, &look.tag).to_owned();
    if !look.name.is_empty() {
        words += &format!(" {:?}", look.name);
    }
    for way in &locator.ways {
        let is_id = matches!(way.by, By::TestId | By::Id);
        let is_only_way = locator.ways.len() == 1 && matches!(way.by, By::Class | By::Path);
        if is_id || is_only_way {
            words += &format!(" ({})", way.value);
        }
    }
    for row in locator.rows.iter().rev() {
        let texts: Vec<String> = row.texts.iter().map(|text| format!("{text:?}")).collect();
        words += &format!(
            " in the {} with {}",
            role_or_tag(&row.role, &row.tag),
            texts.join(" and ")
        );
    }
    words
}

fn is_lasting_way(way: &Way) -> bool {
    match way.by {
        // The selector is like `#save` or `[data-testid="save"]`.
        By::TestId | By::Id => match way.value.rsplit_once("=\"") {
            Some((_, quoted)) => !is_generated(quoted.trim_end_matches(['"', ']'])),
            None => !is_generated(&way.value),
        },
        // The selector is like `button.primary`.
        By::Class => way.value.split('.').nth(1).is_some_and(is_lasting_class),
        _ => true,
    }
}

/// Builds a CSS path to the element from the nearest stable id, or else from `body`.
fn css_path(steps: &[PathStep]) -> String {
    let mut selectors = Vec::new();
    for step in steps {
        if !step.id.is_empty() && !is_generated(&step.id) {
            selectors.push(step.id.clone());
            break;
        }
        selectors.push(step.selector_among_siblings());
        if step.tag == "body" {
            break;
        }
    }
    selectors.reverse();
    selectors.join(" > ")
}

impl PathStep {
    fn selector_among_siblings(&self) -> String {
        let Self { tag, place, .. } = self;
        if *place == 0 {
            return tag.clone();
        }
        match self.classes.iter().find(|class| is_lasting_class(class)) {
            Some(class) => format!("{tag}.{class}"),
            None => format!("{tag}:nth-of-type({place})"),
        }
    }
}

fn role_or_tag<'a>(role: &'a str, tag: &'a str) -> &'a str {
    if role.is_empty() { tag } else { role }
}
