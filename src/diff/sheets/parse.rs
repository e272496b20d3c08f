//! A style sheet's rules. Those under a condition are taken as they are, since the record cannot say if it held.

use std::rc::Rc;

use cssparser::{ParseError, Parser, Token};

use super::selector::Selector;
use super::sources::Sheet;

const MAX_DEPTH: usize = 16;
const MAX_SELECTORS: usize = 256;

/// With one selector.
pub(super) struct Rule {
    pub(super) selector: Selector,
    pub(super) declarations: Rc<[Declaration]>,
}

pub(super) struct Declaration {
    pub(super) property: String,
    pub(super) value: String,
    pub(super) is_important: bool,
    pub(super) source: Option<String>,
}

pub(super) fn rules(sheet: &Sheet) -> Vec<Rule> {
    let mut rules = Vec::new();
    block(&mut Parser::new(&sheet.text), sheet, &[], 0, &mut rules);
    rules
}

fn block(parser: &mut Parser<'_>, sheet: &Sheet, selectors: &[String], depth: usize, rules: &mut Vec<Rule>) {
    let mut declarations = Vec::new();
    while !parser.is_exhausted() {
        parser.skip_whitespace();
        let (start, place) = (parser.position(), parser.current_source_location());
        let mut opens_block = false;
        while let Ok(token) = parser.next().cloned()
            && token != Token::Semicolon
        {
            opens_block = token == Token::CurlyBracketBlock;
            if opens_block {
                break;
            }
        }
        let text = parser.slice_from(start).trim_end_matches([';', '{']).trim();
        if opens_block && depth < MAX_DEPTH && !text.contains("keyframes") && !text.starts_with("@media print") {
            let inner = if text.starts_with('@') { selectors.to_vec() } else { nested(text, selectors) };
            let _ = parser.parse_nested_block(|parser| {
                block(parser, sheet, &inner, depth + 1, rules);
                Ok::<_, ParseError<()>>(())
            });
        } else if let Some((property, value)) = text.split_once(':').filter(|_| !opens_block) {
            let (is_important, value) =
                (value.ends_with("!important"), value.trim_end_matches("!important").trim().into());
            let source = sheet.place(place.line, place.column - 1);
            declarations.push(Declaration { property: property.trim().into(), value, is_important, source });
        }
    }
    let declarations: Rc<[_]> = declarations.into();
    rules.extend(
        selectors.iter().map(|text| Rule { selector: Selector::parse(text), declarations: declarations.clone() }),
    );
}

/// The selectors of a list, each within each of the outer ones.
fn nested(list: &str, outer: &[String]) -> Vec<String> {
    let mut depth = 0;
    let ends_selector = |character| {
        depth += i32::from(matches!(character, '(' | '[')) - i32::from(matches!(character, ')' | ']'));
        character == ',' && depth == 0
    };
    let within = |own: &str| match outer {
        [] => vec![own.to_owned()],
        _ => outer
            .iter()
            .map(|outer| if own.contains('&') { own.replacen('&', outer, 1) } else { format!("{outer} {own}") })
            .collect(),
    };
    list.split(ends_selector).map(str::trim).flat_map(within).take(MAX_SELECTORS).collect()
}
