//! Finds the CSS declaration that caused a change, in the style sheets that a run recorded.
//!
//! The result only explains a change, which is found in the computed styles. There are two exceptions, where the rules
//! are all that there is to compare: a state that no capture shows, such as `:hover`, and a property that no layout
//! records.

mod cascade;
mod parse;
mod selector;
mod sources;
mod state_rules;

use std::cell::OnceCell;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::rc::Rc;

use url::Url;

use super::align::hash;
use super::tree::Tree;
use crate::store::run::Run;
use cascade::{PageRules, declaring};
use parse::{Declaration, Rule};
pub(super) use selector::Subject;
pub(crate) use sources::embedded_map;
use sources::{Doubtful, Sheet};
pub(super) use state_rules::{InState, StateRules, Winner};

/// The style sheets of one run. They are read and parsed only when a change needs a cause.
pub(super) struct Sheets<'a> {
    run: &'a Run,
    /// Every sheet in the run's network log.
    recorded: OnceCell<Vec<Sheet>>,
    /// The hashes of the style sheet files in the run's network log.
    file_hashes: OnceCell<BTreeSet<String>>,
    /// The rules of each sheet that has been parsed, by a hash of the sheet's name and text.
    parsed: HashMap<u64, Vec<Rc<Rule>>>,
    /// The address of the page that is being compared.
    page_url: Option<Url>,
    /// The rules that this page uses, once they have been needed.
    page_rules: Option<Rc<PageRules>>,
}

/// A property that an element's rules set differently in the two runs.
pub(super) struct Declared {
    pub(super) property: String,
    /// The declared value in the old run and in the new one.
    pub(super) values: [String; 2],
    /// Where the declaration that differs is written.
    pub(super) source: Option<String>,
    /// Whether the values are those of a CSS variable in a declaration that is itself unchanged.
    pub(super) is_of_variable: bool,
}

impl<'a> Sheets<'a> {
    pub(super) fn of(run: &'a Run) -> Self {
        Self {
            run,
            recorded: OnceCell::new(),
            file_hashes: OnceCell::new(),
            parsed: HashMap::new(),
            page_url: None,
            page_rules: None,
        }
    }

    /// Whether these are the sheets of `run`.
    pub(super) fn are_of(&self, run: &Run) -> bool {
        self.run.dir == run.dir
    }

    /// Forgets the last page's rules. It must be called before each page is compared.
    pub(super) fn start_page(&mut self, page_url: &str) {
        self.page_url = page_url.parse().ok();
        self.page_rules = None;
    }

    fn rules_of(&mut self, page: &Tree) -> Rc<PageRules> {
        if let Some(rules) = &self.page_rules {
            return Rc::clone(rules);
        }
        let rules = Rc::new(PageRules::new(self.parse_used(page, Doubtful::Included)));
        self.page_rules = Some(Rc::clone(&rules));
        rules
    }

    pub(super) fn state_rules_of(&mut self, page: &Tree) -> StateRules {
        StateRules::among(self.parse_used(page, Doubtful::LeftOut))
    }

    /// Whether both runs loaded exactly the same style sheet files.
    pub(super) fn have_same_files([old, new]: &[Self; 2]) -> bool {
        let [was, now] = [old, new].map(|sheets| sheets.file_hashes.get_or_init(|| sources::file_hashes(sheets.run)));
        was == now
    }

    /// Returns the rules of the sheets that a page uses, in the order of the cascade.
    fn parse_used(&mut self, page: &Tree, doubtful: Doubtful) -> Vec<Rc<Rule>> {
        let in_page = sources::in_page(page);
        let recorded = self.recorded.get_or_init(|| sources::recorded(self.run));
        let used = sources::used_by(recorded, page, self.page_url.as_ref(), doubtful);
        let mut rules = Vec::new();
        for sheet in in_page.iter().chain(used) {
            let parsed = self
                .parsed
                .entry(hash((&sheet.name, &sheet.text)))
                .or_insert_with(|| parse::rules(sheet).into_iter().map(Rc::new).collect());
            rules.extend_from_slice(parsed);
        }
        rules
    }
}

/// Finds the properties that pass `is_wanted` and are declared differently for an element in the old run and the new.
///
/// For each, it reports the strongest declaration in the cascade that only one run has, or else the CSS variable that
/// changed in it. The property with the strongest declaration comes last.
pub(super) fn changed(
    sheets: &mut [Sheets<'_>; 2],
    subjects: [Subject<'_>; 2],
    is_wanted: impl Fn(&str) -> bool,
) -> Vec<Declared> {
    let [old_sheets, new_sheets] = sheets;
    let [old_subject, new_subject] = subjects;
    let old_rules = old_sheets.rules_of(old_subject.tree);
    let new_rules = new_sheets.rules_of(new_subject.tree);
    let old = old_rules.declarations_for(old_subject, &is_wanted);
    let new = new_rules.declarations_for(new_subject, &is_wanted);

    let mut found = Vec::new();
    let mut seen = HashSet::new();
    for Declaration { property, .. } in new.iter().rev().chain(old.iter().rev()) {
        if !seen.insert(property) {
            continue;
        }
        let was = declaring(property, old.iter().copied());
        let now = declaring(property, new.iter().copied());
        if let Some(declared) = difference(property, &was, &now) {
            found.push(declared);
        } else if let Some(strongest) = now.last() {
            found.extend(changed_variable(strongest, &old_rules, &new_rules));
        }
    }
    found.reverse();
    found
}

/// Whether a declaration of `name` can change the computed `property`, as `margin-top` can change `margin`.
pub(super) fn sets(name: &str, property: &str) -> bool {
    let declared: Vec<&str> = name.split('-').collect();
    let computed: Vec<&str> = property.split('-').collect();
    if declared[0] == "border" {
        if name.contains("radius") != property.contains("radius") {
            return false;
        }
        // A side's shorthand sets its width, its style and its colour.
        if matches!(
            declared[1..],
            ["top" | "right" | "bottom" | "left" | "inline" | "block"]
        ) {
            return computed[0] == "border";
        }
    }
    if declared[0] == "flex" && property == "flex-flow" {
        return matches!(name, "flex-flow" | "flex-direction" | "flex-wrap");
    }
    let is_gap = name.ends_with("-gap") && property == "gap";
    is_gap || is_shorthand_for(&declared, &computed) || is_shorthand_for(&computed, &declared)
}

/// Finds the first variable in a declaration's value that the two runs define differently.
fn changed_variable(declaration: &Declaration, old: &PageRules, new: &PageRules) -> Option<Declared> {
    let uses = declaration.value.split("var(").skip(1);
    let mut variables = uses.filter_map(|arguments| arguments.split([',', ')']).next());
    variables.find_map(|variable| {
        let was = old.definitions_of(variable);
        let now = new.definitions_of(variable);
        Some(Declared {
            is_of_variable: true,
            ..difference(&declaration.property, &was, &now)?
        })
    })
}

/// Describes how two lists of declarations, each with the weakest first, differ. It is `None` if they have the same
/// values.
fn difference(property: &str, was: &[&Declaration], now: &[&Declaration]) -> Option<Declared> {
    let removed = strongest_missing_from(now, was);
    let added = strongest_missing_from(was, now);
    let source = match added {
        Some(added) => added.source.clone(),
        None => removed?.source.as_ref().map(|source| format!("was set at {source}")),
    };
    let old = removed.or(was.last().copied());
    let new = added.or(now.last().copied());
    let values = [old, new].map(|declaration| match declaration {
        Some(declaration) => declaration.value.clone(),
        None => "not set".to_owned(),
    });
    Some(Declared {
        property: property.to_owned(),
        values,
        source,
        is_of_variable: false,
    })
}

/// Returns the last of `declarations` whose value none of `others` has.
fn strongest_missing_from<'a>(others: &[&Declaration], declarations: &[&'a Declaration]) -> Option<&'a Declaration> {
    let is_missing = |declaration: &&Declaration| others.iter().all(|other| other.value != declaration.value);
    declarations.iter().copied().rfind(is_missing)
}

/// Whether one property covers another, given the words of each name. `border-color` covers `border-top-color`.
fn is_shorthand_for(shorthand: &[&str], longhand: &[&str]) -> bool {
    shorthand[0] == longhand[0] && shorthand.iter().all(|word| longhand.contains(word))
}
