//! Parses selectors with Servo's `selectors` crate.
//!
//! That crate implements the pseudo-classes that depend on the tree alone, such as `:not()` and `:nth-child()`. Any
//! other pseudo-class or pseudo-element is accepted here whatever its name, so no list of vendor prefixes is needed.

use std::fmt;

use cssparser::{ParseError, Parser, ToCss};
use precomputed_hash::PrecomputedHash;
use selectors::parser::{self, Component, ParseRelative, RelativeSelector, SelectorParseErrorKind};
use selectors::visitor::SelectorVisitor;

/// Parsing and matching recurse into brackets, so they may be nested only this deep.
const MAX_BRACKET_DEPTH: u8 = 16;
/// Matching also recurses at each combinator, so a selector may have only this many parts.
const MAX_COMPONENTS: usize = 512;

pub(in crate::compare) type Selector = parser::Selector<Grammar>;
pub(in crate::compare) type SelectorList = parser::SelectorList<Grammar>;

/// Tells the `selectors` crate which syntax is allowed, and which types a parsed selector is made of.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(in crate::compare) struct Grammar;

/// A tag, an id, a class, or an attribute's name or value.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(in crate::compare) struct Name(String);

/// A pseudo-class that cannot be evaluated from a DOM file, such as `:hover` or `:lang(en)`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(in crate::compare) struct State(String);

#[derive(Clone, Debug, PartialEq, Eq)]
pub(in crate::compare) struct PseudoElement {
    /// The name without colons, such as `before`.
    pub(in crate::compare) name: String,
}

/// Parses a comma-separated list of selectors. Returns `None` if one of them is invalid or too large.
///
/// For a nested rule, `parent` has the selectors of the rule around it, which `&` stands for.
pub(in crate::compare) fn parse(text: &str, parent: Option<&SelectorList>) -> Option<SelectorList> {
    let mut input = Parser::new(text);
    input.set_nested_block_limit(MAX_BRACKET_DEPTH);
    let list = match parent {
        Some(parent) => SelectorList::parse(&Grammar, &mut input, ParseRelative::ForNesting)
            .ok()?
            .replace_parent_selector(parent),
        None => SelectorList::parse(&Grammar, &mut input, ParseRelative::No).ok()?,
    };
    list.slice().iter().all(is_small_enough).then_some(list)
}

/// Whether every part of every selector passes `test`, including the parts within `:is()`, `:has()` and the like.
pub(super) fn all_components(list: &SelectorList, test: impl FnMut(&Component<Grammar>) -> bool) -> bool {
    let mut visitor = ComponentTest(test);
    list.slice().iter().all(|selector| selector.visit(&mut visitor))
}

fn is_small_enough(selector: &Selector) -> bool {
    let mut count = 0;
    selector.visit(&mut ComponentTest(|_: &Component<Grammar>| {
        count += 1;
        count <= MAX_COMPONENTS
    }))
}

/// Visits the parts of a selector until one fails the test.
struct ComponentTest<F>(F);

impl<F: FnMut(&Component<Grammar>) -> bool> SelectorVisitor for ComponentTest<F> {
    type Impl = Grammar;

    fn visit_simple_selector(&mut self, component: &Component<Grammar>) -> bool {
        self.0(component)
    }

    fn visit_relative_selector_list(&mut self, list: &[RelativeSelector<Grammar>]) -> bool {
        list.iter().all(|relative| relative.selector.visit(self))
    }
}

impl parser::SelectorImpl for Grammar {
    type ExtraMatchingData<'a> = ();
    type AttrValue = Name;
    type Identifier = Name;
    type LocalName = Name;
    type NamespaceUrl = Name;
    type NamespacePrefix = Name;
    type BorrowedNamespaceUrl = Name;
    type BorrowedLocalName = Name;
    type NonTSPseudoClass = State;
    type PseudoElement = PseudoElement;
}

type Parsed<T> = Result<T, ParseError<SelectorParseErrorKind>>;

impl<'i> parser::Parser<'i> for Grammar {
    type Impl = Self;
    type Error = SelectorParseErrorKind;

    fn parse_nth_child_of(&self) -> bool {
        true
    }

    fn parse_is_and_where(&self) -> bool {
        true
    }

    fn parse_has(&self) -> bool {
        true
    }

    fn parse_parent_selector(&self) -> bool {
        true
    }

    /// An invalid selector within `:is()` is an error, so that the user is told about it.
    fn allow_forgiving_selectors(&self) -> bool {
        false
    }

    fn parse_non_ts_pseudo_class(&self, name: &str) -> Parsed<State> {
        Ok(State(name.to_owned()))
    }

    fn parse_non_ts_functional_pseudo_class(
        &self,
        name: &str,
        arguments: &mut Parser<'i>,
        _after_part: bool,
    ) -> Parsed<State> {
        skip_rest(arguments);
        self.parse_non_ts_pseudo_class(name)
    }

    fn parse_pseudo_element(&self, name: &str) -> Parsed<PseudoElement> {
        let name = name.to_ascii_lowercase();
        Ok(PseudoElement { name })
    }

    fn parse_functional_pseudo_element(&self, name: &str, arguments: &mut Parser<'i>) -> Parsed<PseudoElement> {
        skip_rest(arguments);
        self.parse_pseudo_element(name)
    }
}

fn skip_rest(parser: &mut Parser<'_>) {
    while parser.next().is_ok() {}
}

impl From<&str> for Name {
    fn from(text: &str) -> Self {
        Self(text.to_owned())
    }
}

impl AsRef<str> for Name {
    fn as_ref(&self) -> &str {
        &self.0
    }
}

impl PrecomputedHash for Name {
    /// The hash is for Bloom filters, which the matcher never fills.
    fn precomputed_hash(&self) -> u32 {
        0
    }
}

impl ToCss for Name {
    fn to_css<W: fmt::Write>(&self, output: &mut W) -> fmt::Result {
        cssparser::serialize_identifier(&self.0, output)
    }
}

impl parser::NonTSPseudoClass for State {
    /// This is called only in quirks mode, which the matcher does not use.
    fn is_active_or_hover(&self) -> bool {
        false
    }

    /// This lets any state follow a pseudo-element, as in `::-webkit-scrollbar:horizontal`.
    fn is_user_action_state(&self) -> bool {
        true
    }
}

impl State {
    pub(in crate::compare) fn name(&self) -> &str {
        &self.0
    }
}

impl ToCss for State {
    fn to_css<W: fmt::Write>(&self, output: &mut W) -> fmt::Result {
        write!(output, ":{}", self.0)
    }
}

impl parser::PseudoElement for PseudoElement {
    fn accepts_state_pseudo_classes(&self) -> bool {
        true
    }
}

impl ToCss for PseudoElement {
    fn to_css<W: fmt::Write>(&self, output: &mut W) -> fmt::Result {
        write!(output, "::{}", self.name)
    }
}
