//! Parses a style sheet into its rules.
//!
//! A rule under a condition such as `@media` is assumed to apply, since the run does not record whether it was met.

use std::rc::Rc;

use cssparser::{ParseError, Parser, SourceLocation, Token};

use super::selector;
use super::sources::Sheet;
use crate::compare::selectors::{Selector, SelectorList};

/// Blocks that are nested deeper than this are skipped.
const MAX_DEPTH: usize = 16;
/// Only this many of a rule's selectors are kept.
const MAX_SELECTORS: usize = 256;

/// One selector with its declarations. A rule that has a list of selectors gives one of these for each.
pub(super) struct Rule {
    pub(super) selector: Selector,
    pub(super) declarations: Rc<[Declaration]>,
}

pub(super) struct Declaration {
    pub(super) property: String,
    /// The value as it is written, without `!important`.
    pub(super) value: String,
    pub(super) is_important: bool,
    /// Where it is written, as `file:line`.
    pub(super) source: Option<String>,
}

pub(super) fn rules(sheet: &Sheet) -> Vec<Rule> {
    let mut reader = RuleReader {
        sheet,
        rules: Vec::new(),
    };
    reader.read_block(&mut Parser::new(&sheet.text), None, 0);
    reader.rules
}

struct RuleReader<'a> {
    sheet: &'a Sheet,
    rules: Vec<Rule>,
}

impl RuleReader<'_> {
    /// Reads the declarations and the nested rules of one block. `selectors` is `None` outside any style rule.
    fn read_block(&mut self, parser: &mut Parser<'_>, selectors: Option<&SelectorList>, depth: usize) {
        let mut declarations = Vec::new();
        while !parser.is_exhausted() {
            parser.skip_whitespace();
            let start = parser.position();
            let location = parser.current_source_location();
            let end = skip_statement(parser);
            let text = parser.slice_from(start).trim_end_matches([';', '{']).trim();
            match end {
                StatementEnd::Semicolon => declarations.extend(self.declaration(text, location)),
                StatementEnd::Block => self.read_nested_rule(parser, text, selectors, depth),
            }
        }

        let Some(selectors) = selectors else {
            return;
        };
        let declarations: Rc<[Declaration]> = declarations.into();
        for selector in selectors.slice().iter().take(MAX_SELECTORS) {
            self.rules.push(Rule {
                selector: selector.clone(),
                declarations: Rc::clone(&declarations),
            });
        }
    }

    /// Reads the block that `parser` has just opened. `prelude` is the text before its brace.
    fn read_nested_rule(&mut self, parser: &mut Parser<'_>, prelude: &str, outer: Option<&SelectorList>, depth: usize) {
        if depth >= MAX_DEPTH || prelude.contains("keyframes") || prelude.starts_with("@media print") {
            return;
        }
        let selectors = if prelude.starts_with('@') {
            outer.cloned()
        } else {
            // A browser drops a rule whose selector is invalid, too.
            let Some(own) = selector::parse(prelude, outer) else {
                return;
            };
            Some(own)
        };
        // The block is read to its end, so there is no error to report.
        let _ = parser.parse_nested_block(|parser| {
            self.read_block(parser, selectors.as_ref(), depth + 1);
            Ok::<_, ParseError<()>>(())
        });
    }

    fn declaration(&self, text: &str, location: SourceLocation) -> Option<Declaration> {
        let (property, value) = text.split_once(':')?;
        Some(Declaration {
            property: property.trim().into(),
            value: value.trim_end_matches("!important").trim().into(),
            is_important: value.ends_with("!important"),
            // The parser counts lines from 0, but columns from 1.
            source: self.sheet.source_of(location.line, location.column - 1),
        })
    }
}

enum StatementEnd {
    /// The statement ends with a semicolon, or with the end of the block that it is in.
    Semicolon,
    /// The statement opens a block of its own.
    Block,
}

/// Moves `parser` past the next semicolon or opening brace.
fn skip_statement(parser: &mut Parser<'_>) -> StatementEnd {
    loop {
        match parser.next() {
            Ok(Token::CurlyBracketBlock) => return StatementEnd::Block,
            Ok(Token::Semicolon) | Err(_) => return StatementEnd::Semicolon,
            Ok(_) => {}
        }
    }
}
