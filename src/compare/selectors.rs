//! Matches CSS selectors against a recorded DOM, and removes the elements that `ignore_selectors` matches.
//!
//! Servo's `selectors` crate does the parsing and the matching, both here and for a page's style sheets.

mod grammar;
mod matcher;
#[cfg(test)]
pub(super) mod tests;

use anyhow::{Result, bail, ensure};
use cssparser::{ParseError, Parser};
use selectors::parser::Component;

use super::tree::Tree;
pub(super) use grammar::{Grammar, Selector, SelectorList, parse};
pub(super) use matcher::{Match, Matcher};

/// The budget for matching one selector, in moves between nodes. [`STEPS_PER_NODE`] is added for each node of the page.
const STEPS_PER_PAGE: usize = 5_000_000;
const STEPS_PER_NODE: usize = 256;

/// Splits a comma-separated list into its selectors. It fails if one is invalid, or depends on something that is not
/// recorded, such as `:hover`.
pub(super) fn checked(list: &str) -> Result<Vec<String>> {
    let mut selectors = Vec::new();
    for text in split_at_commas(list) {
        let Some(parsed) = parse(text, None) else {
            bail!("cannot use {text:?} in ignore_selectors; it is not a valid CSS selector, or it is too long");
        };
        ensure!(
            grammar::all_components(&parsed, is_recorded),
            "cannot use {text:?} in ignore_selectors; a run records tags, attributes and the order of elements, \
             but no states such as :hover or :checked, and no pseudo-elements such as ::before"
        );
        selectors.push(text.to_owned());
    }
    Ok(selectors)
}

/// Returns `tree` without the elements that one of `selectors` matches.
///
/// If matching exceeds its budget, the element is kept, so that no change is hidden by mistake.
pub(super) fn without(tree: Tree, selectors: &[String]) -> Tree {
    if selectors.is_empty() {
        return tree;
    }
    let node_count = tree.nodes.len();
    let mut is_ignored = vec![false; node_count];
    for list in selectors.iter().filter_map(|text| parse(text, None)) {
        for selector in list.slice() {
            let mut matcher = Matcher::new(&tree, STEPS_PER_PAGE + STEPS_PER_NODE * node_count);
            for (node, is_ignored) in is_ignored.iter_mut().enumerate() {
                *is_ignored |= matcher.test(selector, node) == Match::Yes;
            }
        }
    }
    tree.without(|node| is_ignored[node])
}

/// Commas within brackets and strings do not divide the list.
fn split_at_commas(list: &str) -> Vec<&str> {
    let parts = Parser::new(list).parse_comma_separated(|parser| {
        let start = parser.position();
        while parser.next().is_ok() {}
        Ok::<_, ParseError<()>>(parser.slice_from(start).trim())
    });
    parts.unwrap_or_else(|_| vec![list])
}

/// Whether a DOM file has enough information to match this part of a selector.
fn is_recorded(component: &Component<Grammar>) -> bool {
    !matches!(
        component,
        Component::NonTSPseudoClass(_) | Component::PseudoElement(_) | Component::Host(_) | Component::ParentSelector
    )
}
