//! Finds the elements that would look different in a state that the captures do not show, such as `:hover`.

use std::collections::BTreeSet;

use super::causes::Causes;
use super::styles::are_declared_alike;
use crate::compare::layout_change::{LayoutChange, LayoutEffect, PropertyChange, StyleSource};
use crate::compare::noise::Noise;
use crate::compare::sheets::{InState, Sheets, Subject, Winner};
use crate::compare::sides::{NEW, OLD};
use crate::model::layout::Part;

pub(super) fn compare(causes: &mut Causes<'_>, noise: &Noise, sheets: &mut [Sheets<'_>; 2]) {
    let pages = causes.pages;
    let rules = [OLD, NEW].map(|side| sheets[side].state_rules_of(&pages.trees[side]));
    if rules.iter().all(|rules| rules.is_empty()) {
        return;
    }
    let restyled = causes.reported_boxes();
    for pair @ [_, new] in pages.pairs() {
        let Some(elements) = pages
            .subjects(pair)
            .filter(|_| pages.layouts[NEW].boxes[new].part == Part::Element)
        else {
            continue;
        };
        // An element that has been given another look by its class has other states too, and that is one change.
        if restyled.contains(&new) && has_other_classes(elements) {
            continue;
        }
        let [was, now] = [OLD, NEW].map(|side| rules[side].of(elements[side]));
        for key in BTreeSet::from_iter(was.keys().chain(now.keys())) {
            let winners = [was.get(key), now.get(key)];
            if are_alike(winners, noise) {
                continue;
            }
            let InState { state, property } = key;
            let values = winners.map(|winner| winner.map_or("not set", |winner| &winner.value));
            let effect = LayoutEffect::Style(PropertyChange::new(&format!("{property} on {state}"), values));
            causes.report_undrawn(&effect, NEW, new, || LayoutChange {
                source: source_of(winners).map(StyleSource::Line),
                ..pages.change(NEW, new, effect.clone())
            });
        }
    }
}

fn has_other_classes(elements: [Subject<'_>; 2]) -> bool {
    let [was, now] = elements.map(|element| element.tree.nodes[element.node].line.text_of("class"));
    was != now
}

fn are_alike(winners: [Option<&Winner>; 2], noise: &Noise) -> bool {
    let [Some(was), Some(now)] = winners.map(|winner| winner.map(|winner| &winner.value)) else {
        return false;
    };
    was == now || are_declared_alike([was, now], noise)
}

fn source_of([was, now]: [Option<&Winner>; 2]) -> Option<String> {
    match now {
        Some(now) => now.source.clone(),
        None => Some(format!("was set at {}", was?.source.as_ref()?)),
    }
}
