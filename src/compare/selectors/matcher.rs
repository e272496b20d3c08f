//! Lets Servo's `selectors` crate walk a recorded DOM, for a limited number of steps.
//!
//! A selector such as `h2 ~ p` or `div:has(a)` can visit most of a page for each element. The page controls both its
//! size and its selectors, so each step from one node to another is counted, and the matcher gives up at a limit.

use std::cell::Cell;
use std::fmt;

use selectors::attr::{AttrSelectorOperation, CaseSensitivity, NamespaceConstraint};
use selectors::bloom::BloomFilter;
use selectors::matching::{
    ElementSelectorFlags, MatchingContext, MatchingForInvalidation, MatchingMode, NeedsSelectorFlags, QuirksMode,
    SelectorCaches, matches_selector,
};
use selectors::{Element, OpaqueElement};

use super::grammar::{Grammar, Name, PseudoElement, Selector, State};
use crate::compare::tree::{Line, TEXT, Tree};

/// `:has()` recurses once for each level that it descends, so it may descend only this many.
const MAX_DESCENT: usize = 512;

/// Matches selectors against the nodes of one tree.
pub(in crate::compare) struct Matcher<'a> {
    tree: &'a Tree,
    /// Once this is 0, every result is `Unknown`, because the caches may contain wrong answers.
    steps_left: Cell<usize>,
    caches: SelectorCaches,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::compare) enum Match {
    /// The element matches, or it would in some state that is not recorded, such as `:hover`.
    Yes,
    No,
    /// The matcher ran out of steps.
    Unknown,
}

impl<'a> Matcher<'a> {
    /// All the tests that this matcher makes share `max_steps`.
    pub(in crate::compare) fn new(tree: &'a Tree, max_steps: usize) -> Self {
        Self {
            tree,
            steps_left: Cell::new(max_steps),
            caches: SelectorCaches::default(),
        }
    }

    /// Tests `selector` against `node`. A selector such as `a::before` matches the element that the pseudo-element
    /// belongs to.
    pub(in crate::compare) fn test(&mut self, selector: &Selector, node: usize) -> Match {
        let element = RecordedElement {
            tree: self.tree,
            steps_left: &self.steps_left,
            node,
            descent: 0,
        };
        if !element.is_element() {
            return Match::No;
        }
        let mut context = MatchingContext::new(
            MatchingMode::Normal,
            None,
            &mut self.caches,
            QuirksMode::NoQuirks,
            NeedsSelectorFlags::No,
            MatchingForInvalidation::No,
        );
        let is_match = matches_selector(selector, 0, None, element, &mut context);
        if self.steps_left.get() == 0 {
            Match::Unknown
        } else if is_match {
            Match::Yes
        } else {
            Match::No
        }
    }
}

/// A node of the tree, as the `selectors` crate sees it.
#[derive(Clone, Copy)]
struct RecordedElement<'a> {
    tree: &'a Tree,
    steps_left: &'a Cell<usize>,
    node: usize,
    /// How many levels `:has()` has descended to reach this node.
    descent: usize,
}

impl<'a> RecordedElement<'a> {
    fn line(&self) -> &'a Line {
        &self.tree.nodes[self.node].line
    }

    fn parent_node(&self) -> usize {
        self.tree.nodes[self.node].parent
    }

    /// The document, a text and a doctype are nodes, but not elements.
    fn is_element(&self) -> bool {
        let tag = &self.line().tag;
        self.node != 0 && tag != TEXT && !tag.starts_with('!')
    }

    /// Moves to `node`, unless no step is left.
    fn step_to(self, node: usize) -> Option<Self> {
        self.steps_left.set(self.steps_left.get().checked_sub(1)?);
        Some(Self { node, ..self })
    }

    /// Returns the first element among the children of `parent`, starting at the child `start`.
    fn child_element_from(self, parent: usize, start: usize) -> Option<Self> {
        let mut child = start;
        while self.tree.subtree(parent).contains(&child) {
            let candidate = self.step_to(child)?;
            if candidate.is_element() {
                return Some(candidate);
            }
            child = self.tree.subtree(child).end;
        }
        None
    }
}

impl Element for RecordedElement<'_> {
    type Impl = Grammar;

    fn opaque(&self) -> OpaqueElement {
        OpaqueElement::new(&self.tree.nodes[self.node])
    }

    fn parent_element(&self) -> Option<Self> {
        self.step_to(self.parent_node()).filter(Self::is_element)
    }

    fn prev_sibling_element(&self) -> Option<Self> {
        let parent = self.parent_node();
        let mut earlier = *self;
        // In document order, the node before a child is its parent, or the end of its previous sibling's subtree.
        while earlier.node > parent + 1 {
            earlier = earlier.step_to(earlier.node - 1)?;
            while earlier.parent_node() != parent {
                earlier = earlier.step_to(earlier.parent_node())?;
            }
            if earlier.is_element() {
                return Some(earlier);
            }
        }
        None
    }

    fn next_sibling_element(&self) -> Option<Self> {
        self.child_element_from(self.parent_node(), self.tree.subtree(self.node).end)
    }

    fn first_element_child(&self) -> Option<Self> {
        let descent = self.descent + 1;
        if descent > MAX_DESCENT {
            self.steps_left.set(0);
        }
        Self { descent, ..*self }.child_element_from(self.node, self.node + 1)
    }

    /// A DOM file does not distinguish HTML from SVG, so names are matched in any case, which also finds SVG's `viewBox`.
    fn is_html_element_in_html_document(&self) -> bool {
        true
    }

    fn has_local_name(&self, name: &Name) -> bool {
        self.line().tag.eq_ignore_ascii_case(name.as_ref())
    }

    fn has_namespace(&self, _namespace: &Name) -> bool {
        true
    }

    fn is_same_type(&self, other: &Self) -> bool {
        self.line().tag == other.line().tag
    }

    fn attr_matches(
        &self,
        _namespace: &NamespaceConstraint<&Name>,
        name: &Name,
        operation: &AttrSelectorOperation<&Name>,
    ) -> bool {
        let mut fields = self.line().fields.iter();
        let Some((_, value)) = fields.find(|(known, _)| known.eq_ignore_ascii_case(name.as_ref())) else {
            return false;
        };
        let value = &value.text;
        // A space in the selector also stands for a line break or a tab, which are awkward to write there.
        operation.eval_str(value) || operation.eval_str(&value.replace(['\n', '\t'], " "))
    }

    fn has_id(&self, id: &Name, _case: CaseSensitivity) -> bool {
        self.line().text_of("id") == Some(id.as_ref())
    }

    fn has_class(&self, wanted: &Name, _case: CaseSensitivity) -> bool {
        let classes = self.line().text_of("class").unwrap_or_default();
        classes.split_ascii_whitespace().any(|class| class == wanted.as_ref())
    }

    /// The state is not recorded, so the answer is the one that lets the selector match: both `:hover` and
    /// `:not(:hover)` do.
    fn match_non_ts_pseudo_class(&self, _state: &State, context: &mut MatchingContext<Grammar>) -> bool {
        !context.in_negation()
    }

    /// An element stands in for each of its pseudo-elements.
    fn match_pseudo_element(&self, _pseudo: &PseudoElement, _context: &mut MatchingContext<Grammar>) -> bool {
        true
    }

    fn pseudo_element_originating_element(&self) -> Option<Self> {
        Some(*self)
    }

    fn is_pseudo_element(&self) -> bool {
        false
    }

    fn is_empty(&self) -> bool {
        self.tree.subtree(self.node).len() == 1
    }

    /// A frame's document is nested in its `iframe` element, so a root can have a parent.
    fn is_root(&self) -> bool {
        self.line().tag == "html"
    }

    // A DOM file has flattened shadow trees, so it has no shadow roots, slots or parts.

    fn parent_node_is_shadow_root(&self) -> bool {
        false
    }

    fn containing_shadow_host(&self) -> Option<Self> {
        None
    }

    fn is_html_slot_element(&self) -> bool {
        false
    }

    fn imported_part(&self, _name: &Name) -> Option<Name> {
        None
    }

    fn is_part(&self, _name: &Name) -> bool {
        false
    }

    // The remaining methods matter only in a live browser: visited links, custom states, and faster restyling.

    fn is_link(&self) -> bool {
        false
    }

    fn has_custom_state(&self, _name: &Name) -> bool {
        false
    }

    fn apply_selector_flags(&self, _flags: ElementSelectorFlags) {}

    fn add_element_unique_hashes(&self, _filter: &mut BloomFilter) -> bool {
        false
    }
}

impl fmt::Debug for RecordedElement<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "<{}> at node {}", self.line().tag, self.node)
    }
}
