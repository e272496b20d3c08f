//! YAML.

use std::borrow::Cow;

use saphyr_parser::{Event, Parser, ScalarStyle};

use super::node::{Content, MAX_LEVELS, Node, range_in};
use crate::redact::escapes::Escape;

/// A mapping or a sequence that has yet to end.
#[derive(Default)]
struct Open<'a> {
    is_mapping: bool,
    /// Whose value comes next.
    key: Option<Cow<'a, str>>,
    children: Vec<Node<'a>>,
}

/// `None` unless all of it parses, into mappings or sequences.
pub(in crate::redact) fn yaml(text: &str) -> Option<Vec<Node<'_>>> {
    // The parser counts characters.
    let offsets: Vec<_> = text.char_indices().map(|(at, _)| at).chain([text.len()]).collect();
    let offset = |index: usize| offsets.get(index).copied();
    let mut open = vec![Open::default()];
    for event in Parser::new_from_str(text) {
        let (event, span) = event.ok()?;
        let content = match event {
            Event::MappingStart(..) | Event::SequenceStart(..) if open.len() <= MAX_LEVELS => {
                open.push(Open { is_mapping: matches!(event, Event::MappingStart(..)), ..Open::default() });
                continue;
            }
            Event::MappingEnd => Content::Record(open.pop()?.children),
            Event::SequenceEnd => Content::List(open.pop()?.children),
            Event::MappingStart(..) | Event::SequenceStart(..) => return None,
            Event::Scalar(..) if open.len() == 1 => return None,
            Event::Scalar(key, ..) if open.last().is_some_and(|it| it.is_mapping && it.key.is_none()) => {
                open.last_mut()?.key = Some(key);
                continue;
            }
            Event::Scalar(value, style, ..) => {
                let written = text.get(offset(span.start.index())?..offset(span.end.index())?)?.trim();
                let inside =
                    |quote| written.strip_prefix(quote).and_then(|rest: &str| Some(rest.rsplit_once(quote)?.0));
                let (written, escape) = match style {
                    _ if value.is_empty() || value == "~" => (&written[..0], Escape::None),
                    ScalarStyle::DoubleQuoted => (inside('"')?, Escape::Json),
                    ScalarStyle::SingleQuoted => (inside('\'')?, Escape::None),
                    ScalarStyle::Literal | ScalarStyle::Folded => {
                        (written.split_once('\n')?.1.trim_start(), Escape::None)
                    }
                    ScalarStyle::Plain => (written, Escape::None),
                };
                Node::text("", range_in(text, written), escape).content
            }
            Event::Alias(_) => Content::List(Vec::new()),
            _ => continue,
        };
        let parent = open.last_mut()?;
        parent.children.push(Node { name: parent.key.take().unwrap_or_default(), content });
    }
    open.pop().map(|root| root.children)
}
