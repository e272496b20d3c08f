//! Decides whether a style rule's selector may apply to a recorded element.
//!
//! States such as `:hover` are not recorded, so a selector that depends on one is assumed to apply.

use selectors::parser::{Combinator, Component};

use crate::compare::selectors::{self as css, Grammar, Match, Matcher, Selector, SelectorList};
use crate::compare::tree::Tree;

/// A selector that needs more moves between nodes than this for one element is assumed to apply.
const MAX_STEPS: usize = 2000;

/// The element, or the pseudo-element, whose rules are wanted.
#[derive(Clone, Copy)]
pub(in crate::compare) struct Subject<'a> {
    pub(in crate::compare) tree: &'a Tree,
    pub(in crate::compare) node: usize,
    /// The name of the pseudo-element, such as `before`. It is empty for the element itself.
    pub(in crate::compare) pseudo: &'a str,
}

/// Something that an element must have for a selector to match it. Rules are indexed by this, so that most are
/// never tested.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(super) enum Key {
    Id(String),
    Class(String),
    /// The tag is in lower case.
    Tag(String),
    /// The selector may match any element.
    Any,
}

/// Parses the selectors of a rule. `parent` has those of the rule around it, if it is nested.
pub(super) fn parse(text: &str, parent: Option<&SelectorList>) -> Option<SelectorList> {
    // In a DOM file, a shadow host and a slotted element are ordinary elements.
    let flattened = text.replace(":host(", ":is(").replace("::slotted(", " :is(");
    css::parse(&flattened, parent)
}

impl Subject<'_> {
    /// Returns the keys of all the selectors that could match this element.
    pub(super) fn keys(&self) -> Vec<Key> {
        let line = &self.tree.nodes[self.node].line;
        let mut keys = vec![Key::Any, Key::Tag(line.tag.to_ascii_lowercase())];
        if let Some(id) = line.text_of("id") {
            keys.push(Key::Id(id.to_owned()));
        }
        for class in line.text_of("class").unwrap_or_default().split_ascii_whitespace() {
            keys.push(Key::Class(class.to_owned()));
        }
        keys
    }

    pub(super) fn may_match(&self, selector: &Selector) -> bool {
        let pseudo = selector.pseudo_element().map_or("", |pseudo| &pseudo.name);
        pseudo == self.pseudo && Matcher::new(self.tree, MAX_STEPS).test(selector, self.node) != Match::No
    }
}

impl Key {
    /// Takes the key from the last compound of `selector`, which is the one that describes the element itself.
    pub(super) fn of(selector: &Selector) -> Self {
        let last_compound = selector
            .iter_raw_match_order()
            .take_while(|component| matches!(component.as_combinator(), None | Some(Combinator::PseudoElement)));
        // A tag comes first in a compound. The later parts are rarer on a page, and so make better keys.
        last_compound.filter_map(Self::of_component).last().unwrap_or(Self::Any)
    }

    fn of_component(component: &Component<Grammar>) -> Option<Self> {
        match component {
            Component::ID(id) => Some(Self::Id(id.as_ref().to_owned())),
            Component::Class(class) => Some(Self::Class(class.as_ref().to_owned())),
            Component::LocalName(tag) => Some(Self::Tag(tag.lower_name.as_ref().to_owned())),
            Component::Root => Some(Self::Tag("html".to_owned())),
            // The `&` of a nested rule is parsed into an `:is()`.
            Component::Is(list) | Component::Where(list) => match list.slice() {
                [only] => Some(Self::of(only)).filter(|key| *key != Self::Any),
                _ => None,
            },
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::compare::selectors::tests::tree_of;

    /// Whether the last of these nested rules may apply to a link in a list, or to its pseudo-element.
    fn applies(nested_rules: &[&str], pseudo: &str) -> bool {
        let tree = tree_of("<ul class=\"menu\">\n  <li>\n  <li>\n    <a class=\"md:link\" href=\"/\">\n");
        let subject = Subject {
            tree: &tree,
            node: 4,
            pseudo,
        };
        let mut list = None;
        for text in nested_rules {
            list = Some(parse(text, list.as_ref()).unwrap());
        }
        let is_found = |selector| subject.keys().contains(&Key::of(selector)) && subject.may_match(selector);
        list.as_ref().unwrap().slice().iter().any(is_found)
    }

    #[test]
    fn a_state_that_is_not_recorded_may_be_either_way() {
        for text in [
            "a:hover",
            "a:not(:hover)",
            "a:not(:not(:focus))",
            "li:-moz-any(b) a",
            ":host(.menu) ::slotted(a)",
        ] {
            assert!(applies(&[text], ""), "{text}");
        }
    }

    #[test]
    fn what_is_recorded_must_match() {
        for text in [r".md\:link", "li + li > a[href]", ":is(ol, ul) A"] {
            assert!(applies(&[text], ""), "{text}");
        }
        for text in ["ul > a", "li:first-child a:hover", "a:not([href])", "a[target]"] {
            assert!(!applies(&[text], ""), "{text}");
        }
    }

    #[test]
    fn a_pseudo_element_has_rules_of_its_own() {
        assert!(applies(&["a:hover::after"], "after"));
        assert!(applies(&["li a:before"], "before"));
        assert!(!applies(&["a::after"], ""));
        assert!(!applies(&["a"], "after"));
        assert!(!applies(&["a::-webkit-scrollbar:horizontal"], ""));
    }

    #[test]
    fn a_nested_rule_applies_within_its_parent() {
        assert!(applies(&[".menu, nav", "> li", "a", "&:hover"], ""));
        assert!(applies(&["a", ".menu &::after"], "after"));
        assert!(!applies(&["nav", "a"], ""));
    }

    #[test]
    fn a_selector_is_indexed_by_its_rarest_name() {
        let list = parse("ul a.link:hover::after", None).unwrap();
        assert_eq!(Key::of(&list.slice()[0]), Key::Class("link".into()));
    }
}
