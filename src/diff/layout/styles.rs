//! Computed styles, fonts and drawings that differ. An inherited change is told where it starts.

use std::collections::HashMap;

use super::causes::{Cause, Causes};
use super::pages::{NEW, OLD, Pages};
use crate::diff::comparison::{LayoutChange, LayoutKind};
use crate::diff::noise::{Noise, Place};
use crate::diff::sheets::{self, Sheets};
use crate::layout::{Effect, PROPERTIES, Part, Property, with_plain_colours};
use crate::terminal::shortened;

const MAX_VALUE_CHARACTERS: usize = 160;

pub(super) fn compare(causes: &mut Causes<'_>, noise: &Noise, sheets: &mut [Sheets<'_>; 2]) {
    let pages = causes.pages;
    let mut by_styles = HashMap::new();
    // For each new box, the causes of its inherited properties that changed.
    let mut inherited = vec![Vec::<(&str, Cause)>::new(); pages.layouts[NEW].boxes.len()];
    for pair @ [old, new] in pages.pairs() {
        let (was, now) = (&pages.layouts[OLD].boxes[old], &pages.layouts[NEW].boxes[new]);
        let changed: &Vec<_> = by_styles.entry((was.style, now.style)).or_insert_with(|| differing(pages, pair, noise));
        for property in changed {
            let from_parent =
                now.parent.and_then(|parent| inherited[parent].iter().find(|(name, _)| *name == property.name));
            let cause = match from_parent.filter(|_| follows_parent(pages, pair, property.name)) {
                Some(&(_, cause)) => cause,
                None if now.part == Part::Text || property.effect == Effect::Arranges && !rearranges(causes, new) => {
                    continue;
                }
                None => find(causes, pair, property.name, sheets),
            };
            causes.repaint(cause, NEW, new);
            inherited[new].extend(property.is_inherited.then_some((property.name, cause)));
            if property.effect != Effect::Paints {
                causes.spread(new, cause);
            }
        }
        if was.content != now.content {
            content(causes, pair, noise);
        }
        if now.part == Part::Text {
            font(causes, pair);
        }
    }
}

/// A finding for one property of a pair of boxes.
pub(super) fn find(
    causes: &mut Causes<'_>,
    pair @ [_, new]: [usize; 2],
    property: &str,
    sheets: &mut [Sheets<'_>; 2],
) -> Cause {
    let pages = causes.pages;
    let values = values(pages, pair, property);
    causes.find((property, values), NEW, new, || {
        let source = pages.subjects(pair).and_then(|subjects| {
            sheets::changed(sheets, subjects, |name| sheets::sets(name, property)).into_iter().next_back()
        });
        LayoutChange {
            source: source.and_then(|it| it.source),
            ..property_change(pages, LayoutKind::Style, new, property, values)
        }
    })
}

pub(super) fn property_change(
    pages: &Pages,
    kind: LayoutKind,
    new: usize,
    property: &str,
    values: [&str; 2],
) -> LayoutChange {
    let [was, now] = values.map(|value| shortened(&with_plain_colours(value), MAX_VALUE_CHARACTERS));
    let change = pages.change(kind, NEW, new, format!("{property}: {was} → {now}"));
    LayoutChange { property: Some(property.into()), before: Some(was), after: Some(now), ..change }
}

pub(super) fn values<'a>(pages: &'a Pages, pair: [usize; 2], property: &str) -> [&'a str; 2] {
    [OLD, NEW].map(|side| pages.layouts[side].style(pair[side], property))
}

/// Leaves out what cannot show, and what only follows from another property.
fn differing(pages: &Pages, pair: [usize; 2], noise: &Noise) -> Vec<&'static Property> {
    let of = |property| values(pages, pair, property);
    let ([old_ink, new_ink], has_new_font_size) = (of("color"), of("font-size")[OLD] != of("font-size")[NEW]);
    let differs = |property: &&Property| {
        let [was, now] = of(property.name);
        // Another release may record other properties.
        if was == now || was.is_empty() || now.is_empty() || property.effect == Effect::Spaces {
            return false;
        }
        match property.name {
            "color" => true,
            "outline" | "text-decoration" if [was, now].iter().all(|it| it.contains("none")) => false,
            "border-color" | "border-style"
                if of("border-width").contains(&"0px")
                    && (property.name == "border-style" || of("border-width")[NEW] == "0px") =>
            {
                false
            }
            "background-position" | "background-size" if of("background-image") == ["none"; 2] => false,
            "letter-spacing" | "line-height" if has_new_font_size => false,
            // A translation may be a share of the box's size, and shows as a move.
            "transform" => linear_part(was) != linear_part(now),
            _ if was.contains("url(") => !noise.alike(&noise.scan(was, Place::Style), &noise.scan(now, Place::Style)),
            _ => was.replace(old_ink, new_ink) != now,
        }
    };
    PROPERTIES.iter().filter(differs).collect()
}

fn linear_part(transform: &str) -> Option<&str> {
    let numbers = transform.strip_prefix("matrix(").map_or(Some(transform), |numbers| numbers.rsplitn(3, ", ").nth(2));
    numbers.filter(|numbers| !matches!(*numbers, "none" | "1, 0, 0, 1"))
}

/// A length in `em` changes in step with its parent's.
fn follows_parent(pages: &Pages, pair: [usize; 2], property: &str) -> bool {
    let [Some(old), Some(new)] = [OLD, NEW].map(|side| pages.layouts[side].boxes[pair[side]].parent) else {
        return false;
    };
    let (own, parents) = (values(pages, pair, property), values(pages, [old, new], property));
    let ratio = |[was, now]: [&str; 2]| {
        Some(now.strip_suffix("px")?.parse::<f64>().ok()? / was.strip_suffix("px")?.parse::<f64>().ok()?)
    };
    own == parents || ratio(own).zip(ratio(parents)).is_some_and(|(own, parents)| (own - parents).abs() < 0.01)
}

fn rearranges(causes: &Causes<'_>, index: usize) -> bool {
    causes.pages.children[index].iter().chain([&index]).any(|&at| causes.shifts[at].is_own())
}

fn content(causes: &mut Causes<'_>, pair @ [_, new]: [usize; 2], noise: &Noise) {
    let pages = causes.pages;
    let [was, now] = [OLD, NEW].map(|side| pages.layouts[side].boxes[pair[side]].content.as_str());
    let cause = match &pages.layouts[NEW].boxes[new].part {
        // A list's numbers follow from its items.
        Part::Pseudo(name)
            if name == "marker" || noise.alike(&noise.scan(was, Place::Shown), &noise.scan(now, Place::Shown)) =>
        {
            causes.repaint(Cause::Known, NEW, new);
            Cause::Known
        }
        Part::Pseudo(_) => causes.find((was, now), NEW, new, || {
            property_change(pages, LayoutKind::Content, new, "content", [&format!("{was:?}"), &format!("{now:?}")])
        }),
        _ if was.is_empty() || now.is_empty() => return,
        _ => {
            causes.find((was, now), NEW, new, || {
                pages.change(LayoutKind::Content, NEW, new, "shows another picture".into())
            });
            return;
        }
    };
    causes.spread(new, cause);
}

fn font(causes: &mut Causes<'_>, pair @ [_, new]: [usize; 2]) {
    let pages = causes.pages;
    let [families, new_families] = values(pages, pair, "font-family");
    let [Some(was), Some(now)] = pages.layouts.each_ref().map(|layout| layout.fonts.get(families)) else { return };
    if families == new_families && was != now {
        let what = || format!("text is drawn in {now}, and was in {was}");
        let cause = causes.find((was, now), NEW, new, || pages.change(LayoutKind::Font, NEW, new, what()));
        causes.spread_around(new, cause);
    }
}
