//! Finds the declarations that apply to an element, in the order of the cascade.

use std::collections::HashMap;
use std::rc::Rc;

use super::parse::{Declaration, Rule};
use super::selector::{Key, Subject};

/// The rules of all the sheets that one page uses.
pub(super) struct PageRules {
    /// The rules are in the order of their sheets.
    pub(super) rules: Vec<Rc<Rule>>,
    /// The positions in `rules`, by the id, class or tag that a rule's element must have.
    by_key: HashMap<Key, Vec<usize>>,
}

/// How strong a declaration is in the cascade. An earlier field counts for more than a later one.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Precedence {
    is_important: bool,
    specificity: u32,
    /// A `<style>` is read both from the DOM file and from the page's response. The copy with a source wins.
    has_source: bool,
    pub(super) rule_position: usize,
}

impl Precedence {
    pub(super) fn of(declaration: &Declaration, rule: &Rule, rule_position: usize) -> Self {
        Self {
            is_important: declaration.is_important,
            specificity: rule.selector.specificity(),
            has_source: declaration.source.is_some(),
            rule_position,
        }
    }
}

impl PageRules {
    pub(super) fn new(rules: Vec<Rc<Rule>>) -> Self {
        let mut by_key = HashMap::<Key, Vec<usize>>::new();
        for (position, rule) in rules.iter().enumerate() {
            by_key.entry(Key::of(&rule.selector)).or_default().push(position);
        }
        Self { rules, by_key }
    }

    /// Yields the positions of the rules whose key `subject` has.
    pub(super) fn candidates_for(&self, subject: Subject<'_>) -> impl Iterator<Item = usize> {
        subject
            .keys()
            .into_iter()
            .filter_map(|key| self.by_key.get(&key))
            .flatten()
            .copied()
    }

    /// Returns the declarations of wanted properties that may apply to `subject`, the weakest first.
    pub(super) fn declarations_for(&self, subject: Subject<'_>, is_wanted: impl Fn(&str) -> bool) -> Vec<&Declaration> {
        let mut ranked = Vec::new();
        for rule_position in self.candidates_for(subject) {
            let rule = &self.rules[rule_position];
            let declarations = rule.declarations.iter();
            let mut wanted = declarations
                .filter(|declaration| is_wanted(&declaration.property))
                .peekable();
            if wanted.peek().is_none() || !subject.may_match(&rule.selector) {
                continue;
            }
            for declaration in wanted {
                ranked.push((Precedence::of(declaration, rule, rule_position), declaration));
            }
        }
        ranked.sort_by_key(|(precedence, _)| *precedence);
        ranked.into_iter().map(|(_, declaration)| declaration).collect()
    }

    /// Returns every declaration of a custom property such as `--ink`, whichever elements it applies to.
    pub(super) fn definitions_of(&self, variable: &str) -> Vec<&Declaration> {
        declaring(variable, self.rules.iter().flat_map(|rule| rule.declarations.iter()))
    }
}

pub(super) fn declaring<'a>(
    property: &str,
    declarations: impl Iterator<Item = &'a Declaration>,
) -> Vec<&'a Declaration> {
    declarations
        .filter(|declaration| declaration.property == property)
        .collect()
}
