//! Takes the elements that `ignore_selectors` names out of a tree.

use std::rc::Rc;

use anyhow::{Result, ensure};
use simplecss::{AttributeOperator, Element, PseudoClass, Selector, SelectorToken, SelectorTokenizer};

use super::align::hash;
use super::tree::{Ignored, TEXT, Tree};

/// Elements whose pixels can differ while their markup does not.
const DRAWN: [&str; 6] = ["canvas", "img", "video", "iframe", "embed", "object"];

/// The selectors of a comma-separated list, if a DOM file holds enough to match them.
pub(super) fn checked(list: &str) -> Result<Vec<String>> {
    let mut is_in_brackets = false;
    let ends_selector = |character| {
        is_in_brackets = character == '[' || is_in_brackets && character != ']';
        character == ',' && !is_in_brackets
    };
    let check = |selector: &str| {
        let needs_a_browser = |token| match token {
            Ok(SelectorToken::PseudoClass(name)) => name != "first-child",
            other => matches!(other, Ok(SelectorToken::LangPseudoClass(_))),
        };
        ensure!(
            Selector::parse(selector).is_some() && !SelectorTokenizer::from(selector).any(needs_a_browser),
            "cannot use {selector:?} in ignore_selectors; write it with tags, .class, #id, [attribute], \
             [attribute=value], :first-child, and a space, > or + between them"
        );
        Ok(selector.to_owned())
    };
    list.split(ends_selector).map(str::trim).map(check).collect()
}

pub(super) fn without(tree: Tree, selectors: &[String]) -> Tree {
    let selectors: Vec<_> = selectors.iter().filter_map(|selector| Selector::parse(selector)).collect();
    if selectors.is_empty() {
        return tree;
    }
    let (mut previous, mut last_child) = (vec![None; tree.nodes.len()], vec![None; tree.nodes.len()]);
    for (place, node) in tree.nodes.iter().enumerate().skip(1).filter(|(_, node)| node.line.tag != TEXT) {
        previous[place] = last_child[node.parent].replace(place);
    }
    let (mut kept, mut ignored, mut new_places) = (Vec::new(), Vec::new(), vec![0; tree.nodes.len()]);
    let mut place = 1;
    while let Some(node) = tree.nodes.get(place) {
        let candidate = Candidate { tree: &tree, previous: &previous, place };
        if node.line.tag != TEXT && selectors.iter().any(|selector| selector.matches(&candidate)) {
            let lines = || tree.subtree(place).map(|place| &tree.nodes[place].line);
            let texts: Vec<_> = lines().flat_map(|line| &line.fields).map(|(_, value)| &value.text).collect();
            let is_drawn = lines().any(|line| DRAWN.contains(&line.tag.as_str()));
            ignored.push(Ignored { content: hash((node.shape, texts)), is_drawn, file_places: tree.subtree(place) });
            place = tree.subtree(place).end;
        } else {
            kept.push((new_places[node.parent], Rc::clone(&node.line)));
            new_places[place] = kept.len();
            place += 1;
        }
    }
    let mut pruned = Tree::new(tree.syntax, kept);
    pruned.ignored = ignored;
    pruned.file_places = (0..tree.nodes.len()).filter(|&place| place == 0 || new_places[place] > 0).collect();
    pruned
}

#[derive(Clone, Copy)]
struct Candidate<'a> {
    tree: &'a Tree,
    previous: &'a [Option<usize>],
    place: usize,
}

impl Element for Candidate<'_> {
    fn parent_element(&self) -> Option<Self> {
        self.tree.lineage(self.place).nth(1).map(|place| Self { place, ..*self })
    }

    fn prev_sibling_element(&self) -> Option<Self> {
        self.previous[self.place].map(|place| Self { place, ..*self })
    }

    fn has_local_name(&self, name: &str) -> bool {
        self.tree.nodes[self.place].line.tag.eq_ignore_ascii_case(name)
    }

    fn attribute_matches(&self, name: &str, operator: AttributeOperator<'_>) -> bool {
        let value = self.tree.nodes[self.place].line.text_of(name);
        value.is_some_and(|value| operator.matches(&value.replace(['\n', '\t'], " ")))
    }

    fn pseudo_class_matches(&self, class: PseudoClass<'_>) -> bool {
        class == PseudoClass::FirstChild && self.previous[self.place].is_none()
    }
}
