//! Works out what a page's style sheets declare for the states of an element that a capture does not show, such as
//! `:hover`, and for the parts of it that have no recorded box, such as `::placeholder`.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::rc::Rc;

use regex::{Captures, regex};
use selectors::parser::Component;

use super::cascade::{PageRules, Precedence};
use super::parse::{Declaration, Rule};
use super::selector::Subject;
use crate::compare::selectors::Selector;

/// The states that a person puts an element in.
const STATES: [&str; 10] = [
    "active",
    "checked",
    "disabled",
    "focus",
    "focus-visible",
    "focus-within",
    "hover",
    "invalid",
    "user-invalid",
    "visited",
];
const PLACEHOLDER: &str = "placeholder";
/// The pseudo-elements that the browser draws, and that a layout lacks.
const UNRECORDED_PARTS: [&str; 3] = [PLACEHOLDER, "selection", "file-selector-button"];
/// A variable may be defined by others, down to this depth.
const MAX_VARIABLE_DEPTH: usize = 6;
/// A value is not expanded any further once it is this long, since variables that use each other can multiply.
const MAX_VALUE_BYTES: usize = 4096;

/// The declaration that wins for each property, in one state of one element.
type InOneState<'a> = BTreeMap<&'a str, &'a Declaration>;

/// A property in one state.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::compare) struct InState {
    /// Such as `:hover`, `::placeholder` or `:focus::after`.
    pub(in crate::compare) state: String,
    pub(in crate::compare) property: String,
}

/// The declaration that wins for a property in one state.
pub(in crate::compare) struct Winner {
    /// The value, with the variables that the page defines filled in.
    pub(in crate::compare) value: String,
    pub(in crate::compare) source: Option<String>,
}

/// The state rules of one page.
pub(in crate::compare) struct StateRules {
    rules: PageRules,
    /// The state of each of `rules`, by its position.
    states: Vec<String>,
    /// The rules that define variables, and have no state.
    defining: PageRules,
    /// What a variable is set to on a node, once that has been looked up.
    variables: RefCell<HashMap<(usize, String), Option<String>>>,
}

impl StateRules {
    pub(super) fn among(all: Vec<Rc<Rule>>) -> Self {
        let mut rules = Vec::new();
        let mut states = Vec::new();
        let mut defining = Vec::new();
        for rule in all {
            if let Some(state) = state_of(&rule.selector) {
                rules.push(rule);
                states.push(state);
            } else if rule
                .declarations
                .iter()
                .any(|declaration| declaration.property.starts_with("--"))
            {
                defining.push(rule);
            }
        }
        Self {
            rules: PageRules::new(rules),
            states,
            defining: PageRules::new(defining),
            variables: RefCell::default(),
        }
    }

    pub(in crate::compare) fn is_empty(&self) -> bool {
        self.states.is_empty()
    }

    /// Returns what is declared for each state of an element.
    pub(in crate::compare) fn of(&self, element: Subject<'_>) -> BTreeMap<InState, Winner> {
        let has_placeholder = element.tree.nodes[element.node].line.field(PLACEHOLDER).is_some();
        let mut ranked = Vec::new();
        for position in self.rules.candidates_for(element) {
            let rule = &self.rules.rules[position];
            let pseudo = rule.selector.pseudo_element().map_or("", |pseudo| &pseudo.name);
            if (pseudo != PLACEHOLDER || has_placeholder) && (Subject { pseudo, ..element }).may_match(&rule.selector) {
                let declarations = rule.declarations.iter();
                ranked
                    .extend(declarations.map(|declaration| (Precedence::of(declaration, rule, position), declaration)));
            }
        }
        ranked.sort_by_key(|(precedence, _)| *precedence);

        let mut by_state = BTreeMap::<&str, InOneState<'_>>::new();
        for (precedence, declaration) in ranked {
            let declared = by_state.entry(&self.states[precedence.rule_position]).or_default();
            declared.insert(&declaration.property, declaration);
        }

        let mut winners = BTreeMap::new();
        for (state, declared) in &by_state {
            // A variable that its own state uses is compared in that use, so that it can be renamed.
            let is_used = |variable: &str| {
                declared
                    .values()
                    .any(|other| other.value.contains(&format!("var({variable})")))
            };
            for (property, declaration) in declared.iter().filter(|(property, _)| !is_used(property)) {
                let key = InState {
                    state: state.to_string(),
                    property: property.to_string(),
                };
                let winner = Winner {
                    value: self.resolved(&declaration.value, element, declared),
                    source: declaration.source.clone(),
                };
                winners.insert(key, winner);
            }
        }
        winners
    }

    /// Replaces each `var()` whose variable the same state, the element or an ancestor defines.
    fn resolved(&self, declared: &str, element: Subject<'_>, in_state: &InOneState<'_>) -> String {
        let mut value = declared.to_owned();
        for _ in 0..MAX_VARIABLE_DEPTH {
            if !value.contains("var(") || value.len() > MAX_VALUE_BYTES {
                break;
            }
            let fill_in = |found: &Captures<'_>| {
                let defined = element
                    .tree
                    .lineage(element.node)
                    .find_map(|node| self.variable(&found[1], Subject { node, ..element }));
                let fallback = found.get(2).map(|fallback| fallback.as_str().trim().to_owned());
                let own = in_state.get(&found[1]).map(|declaration| declaration.value.clone());
                own.or(defined).or(fallback).unwrap_or_else(|| found[0].to_owned())
            };
            value = regex!(r"var\(\s*(--[\w-]+)\s*(?:,([^()]*))?\)")
                .replace_all(&value, fill_in)
                .into_owned();
        }
        Vec::from_iter(value.split_whitespace()).join(" ")
    }

    fn variable(&self, name: &str, element: Subject<'_>) -> Option<String> {
        let look_up = || {
            let declarations = self.defining.declarations_for(element, |property| property == name);
            Some(declarations.last()?.value.clone())
        };
        self.variables
            .borrow_mut()
            .entry((element.node, name.to_owned()))
            .or_insert_with(look_up)
            .clone()
    }
}

/// Names the state that a selector describes, if it describes one.
fn state_of(selector: &Selector) -> Option<String> {
    let mut states = BTreeSet::new();
    add_states(selector, &mut states);
    let pseudo = selector.pseudo_element().map(|pseudo| pseudo.name.as_str());
    if states.is_empty() && !pseudo.is_some_and(|name| UNRECORDED_PARTS.contains(&name)) {
        return None;
    }
    let mut name = String::from_iter(states.into_iter().map(|state| format!(":{state}")));
    name.extend(pseudo.map(|pseudo| format!("::{pseudo}")));
    Some(name)
}

/// Adds the states that a selector requires. One within `:not()` is not among them.
fn add_states<'s>(selector: &'s Selector, states: &mut BTreeSet<&'s str>) {
    for component in selector.iter_raw_match_order() {
        match component {
            Component::NonTSPseudoClass(state) if STATES.contains(&state.name()) => {
                states.insert(state.name());
            }
            Component::Is(list) | Component::Where(list) => {
                for inner in list.slice() {
                    add_states(inner, states);
                }
            }
            _ => {}
        }
    }
}
