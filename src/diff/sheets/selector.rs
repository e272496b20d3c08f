//! Whether a selector may match a recorded element. States such as `:hover` are not recorded, so they are taken to hold.

use cssparser::{Parser, Token};

use crate::diff::tree::{Line, Tree};

#[derive(Clone, Copy)]
pub(in crate::diff) struct Subject<'a> {
    pub(in crate::diff) tree: &'a Tree,
    pub(in crate::diff) node: usize,
    /// Empty for the element itself.
    pub(in crate::diff) pseudo: &'a str,
}

#[derive(Default)]
pub(super) struct Selector {
    /// The names that the subject must have, as `#id`, `.class` or `tag`.
    own: Vec<String>,
    /// Those that the elements around it must.
    around: Vec<String>,
    pseudo: String,
    /// How many attributes and pseudo-classes it tests.
    tests: usize,
}

impl Subject<'_> {
    pub(super) fn keys(&self) -> impl Iterator<Item = String> {
        names(&self.tree.nodes[self.node].line).chain([String::new()])
    }
}

impl Selector {
    pub(super) fn parse(text: &str) -> Self {
        let (mut selector, mut prefix) = (Self::default(), String::new());
        let (mut parser, mut is_after_combinator) = (Parser::new(text), false);
        while let Ok(token) = parser.next_including_whitespace() {
            match token {
                Token::WhiteSpace(_) | Token::Delim('>') => is_after_combinator = true,
                // What a sibling must be is not checked.
                Token::Delim('+' | '~') => selector.own.clear(),
                _ if std::mem::take(&mut is_after_combinator) => selector.around.append(&mut selector.own),
                _ => {}
            }
            match (token, std::mem::take(&mut prefix).as_str()) {
                (Token::Delim('.'), _) => prefix = ".".into(),
                (Token::Colon, before) => prefix = format!("{before}:"),
                (Token::IDHash(id), _) => selector.own.push(format!("#{id}")),
                (Token::Ident(name), ":") if &**name == "root" => selector.own.push("html".into()),
                (Token::Ident(name), colons @ ("::" | ":"))
                    if colons == "::" || matches!(&**name, "before" | "after") =>
                {
                    selector.pseudo = name.to_string()
                }
                (Token::Ident(name), prefix @ ("" | ".")) => selector.own.push(format!("{prefix}{name}")),
                (Token::Ident(_) | Token::Function(_) | Token::SquareBracketBlock, _) => selector.tests += 1,
                _ => {}
            }
        }
        selector
    }

    /// One name that its subject must have, or the empty one.
    pub(super) fn key(&self) -> String {
        self.own.last().cloned().unwrap_or_default()
    }

    pub(super) fn specificity(&self) -> [usize; 3] {
        let count = |start| self.own.iter().chain(&self.around).filter(|name| name.starts_with(start)).count();
        [count('#'), count('.') + self.tests, self.own.len() + self.around.len()]
    }

    pub(super) fn may_match(&self, Subject { tree, node, pseudo }: Subject<'_>) -> bool {
        let has = |node: usize, wanted: &String| names(&tree.nodes[node].line).any(|name| name == *wanted);
        self.pseudo == pseudo
            && self.own.iter().all(|name| has(node, name))
            && self.around.iter().all(|name| tree.lineage(node).skip(1).any(|outer| has(outer, name)))
    }
}

fn names(line: &Line) -> impl Iterator<Item = String> {
    let classes = line.text_of("class").unwrap_or_default().split_whitespace().map(|class| format!(".{class}"));
    classes.chain(line.text_of("id").map(|id| format!("#{id}"))).chain([line.tag.clone()])
}
