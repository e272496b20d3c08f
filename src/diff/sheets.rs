//! Finds the declaration behind a change, in the style sheets that a run has recorded. It only ever names a cause: the
//! computed styles say whether there is a change.

mod parse;
mod selector;
mod sources;

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use url::Url;

use super::align::hash;
use super::tree::Tree;
use crate::run::Run;
use parse::{Declaration, Rule};
pub(super) use selector::Subject;
use sources::Sheet;
pub(crate) use sources::embedded_map;

pub(super) struct Sheets<'a> {
    run: &'a Run,
    recorded: OnceCell<Vec<Sheet>>,
    /// By the hash of a sheet's name and text.
    parsed: HashMap<u64, Vec<Rc<Rule>>>,
    page_url: Option<Url>,
    /// The page's own, once they have been needed.
    rules: Option<Vec<Rc<Rule>>>,
    /// Those by the id, class or tag that their subject must have.
    index: HashMap<String, Vec<usize>>,
}

/// A property that an element's rules set differently in the two runs.
pub(super) struct Declared {
    pub(super) property: String,
    pub(super) values: [String; 2],
    pub(super) source: Option<String>,
}

impl<'a> Sheets<'a> {
    pub(super) fn of(run: &'a Run) -> Self {
        Self {
            run,
            recorded: OnceCell::new(),
            parsed: HashMap::new(),
            page_url: None,
            rules: None,
            index: HashMap::new(),
        }
    }

    pub(super) fn are_of(&self, run: &Run) -> bool {
        self.run.dir == run.dir
    }

    /// Before each page.
    pub(super) fn turn_to(&mut self, page_url: &str) {
        (self.page_url, self.rules) = (page_url.parse().ok(), None);
    }

    fn read_for(&mut self, page: &Tree) {
        if self.rules.is_some() {
            return;
        }
        let (in_page, mut rules) = (sources::in_page(page), Vec::new());
        let used =
            sources::used_by(self.recorded.get_or_init(|| sources::recorded(self.run)), page, self.page_url.as_ref());
        for sheet in in_page.iter().chain(used) {
            let parsed = self.parsed.entry(hash((&sheet.name, &sheet.text)));
            rules.extend_from_slice(parsed.or_insert_with(|| parse::rules(sheet).into_iter().map(Rc::new).collect()));
        }
        self.index.clear();
        for (number, rule) in rules.iter().enumerate() {
            self.index.entry(rule.selector.key()).or_default().push(number);
        }
        self.rules = Some(rules);
    }

    fn rules(&self) -> &[Rc<Rule>] {
        self.rules.as_deref().unwrap_or_default()
    }

    /// The weakest first.
    fn declarations(&self, subject: Subject<'_>) -> Vec<&Declaration> {
        let candidates = subject.keys().flat_map(|key| self.index.get(&key).into_iter().flatten().copied());
        let matching = candidates.filter(|&rule| self.rules()[rule].selector.may_match(subject));
        let mut all: Vec<_> =
            matching.flat_map(|rule| self.rules()[rule].declarations.iter().map(move |it| (rule, it))).collect();
        all.sort_by_key(|(rule, it)| {
            (it.is_important, self.rules()[*rule].selector.specificity(), it.source.is_some(), *rule)
        });
        all.into_iter().map(|(_, it)| it).collect()
    }

    fn definitions<'s>(&'s self, name: &'s str) -> impl Iterator<Item = &'s Declaration> {
        self.rules().iter().flat_map(|rule| rule.declarations.iter()).filter(move |it| it.property == name)
    }
}

/// For each wanted property, the strongest declaration that only one run has, or else the variable that changed in it.
pub(super) fn changed(
    sheets: &mut [Sheets<'_>; 2],
    subjects: [Subject<'_>; 2],
    is_wanted: impl Fn(&str) -> bool,
) -> Vec<Declared> {
    sheets.iter_mut().zip(subjects).for_each(|(sheets, subject)| sheets.read_for(subject.tree));
    let [old, new] = [0, 1].map(|side| {
        sheets[side].declarations(subjects[side]).into_iter().filter(|it| is_wanted(&it.property)).collect::<Vec<_>>()
    });
    let (mut found, mut seen) = (Vec::new(), HashSet::new());
    for property in
        new.iter().rev().chain(old.iter().rev()).map(|it| &it.property).filter(|property| seen.insert(*property))
    {
        let [was, now] =
            [&old, &new].map(|all| all.iter().copied().filter(|it| it.property == *property).collect::<Vec<_>>());
        let variable = || {
            let mut names = now.last()?.value.split("var(").skip(1).filter_map(|rest| rest.split([',', ')']).next());
            names.find_map(|name| {
                difference(
                    &sheets[0].definitions(name).collect::<Vec<_>>(),
                    &sheets[1].definitions(name).collect::<Vec<_>>(),
                )
            })
        };
        found.extend(difference(&was, &now).or_else(variable).map(|it| Declared { property: property.clone(), ..it }));
    }
    found.reverse();
    found
}

/// Whether declaring `name` can change the computed `property`.
pub(super) fn sets(name: &str, property: &str) -> bool {
    let [declared, computed] = [name, property].map(|it| it.split('-').collect::<Vec<_>>());
    let is_within = |few: &[&str], many: &[&str]| few[0] == many[0] && few.iter().all(|word| many.contains(word));
    match declared[0] {
        "border" if name.contains("radius") != property.contains("radius") => false,
        "border" if matches!(declared[1..], ["top" | "right" | "bottom" | "left" | "inline" | "block"]) => {
            computed[0] == "border"
        }
        "flex" if property == "flex-flow" => matches!(name, "flex-flow" | "flex-direction" | "flex-wrap"),
        _ => {
            is_within(&declared, &computed)
                || is_within(&computed, &declared)
                || name.ends_with("-gap") && property == "gap"
        }
    }
}

fn difference(was: &[&Declaration], now: &[&Declaration]) -> Option<Declared> {
    let only = |these: &[&'_ Declaration], others: &[&Declaration]| {
        these.iter().rposition(|it| others.iter().all(|other| other.value != it.value))
    };
    let (gone, come) = (only(was, now).map(|at| was[at]), only(now, was).map(|at| now[at]));
    let source = match (gone, come) {
        (_, Some(come)) => come.source.clone(),
        (gone, None) => gone?.source.as_ref().map(|source| format!("was set at {source}")),
    };
    let value = |it: Option<&Declaration>, all: &[&Declaration]| {
        it.or(all.last().copied()).map_or("not set".into(), |it| it.value.clone())
    };
    Some(Declared { property: String::new(), values: [value(gone, was), value(come, now)], source })
}
