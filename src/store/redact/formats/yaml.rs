//! Reads YAML into records and lists.

use std::borrow::Cow;

use saphyr_parser::{Event, Parser, ScalarStyle};

use super::node::{Content, MAX_LEVELS, Node, range_in};
use crate::store::redact::escapes::Escape;

/// A mapping or a sequence that has yet to end.
#[derive(Default)]
struct OpenCollection<'a> {
    is_mapping: bool,
    /// The key whose value comes next, in a mapping.
    key: Option<Cow<'a, str>>,
    children: Vec<Node<'a>>,
}

/// Returns `None` unless all of the text parses, and its documents are mappings or sequences.
pub(in crate::store::redact) fn yaml(text: &str) -> Option<Vec<Node<'_>>> {
    // The parser counts characters, and our ranges count bytes.
    let offsets: Vec<_> = text.char_indices().map(|(at, _)| at).chain([text.len()]).collect();
    let offset = |index: usize| offsets.get(index).copied();
    let mut open = vec![OpenCollection::default()];
    for event in Parser::new_from_str(text) {
        let (event, span) = event.ok()?;
        let content = match event {
            Event::MappingStart(..) | Event::SequenceStart(..) if open.len() <= MAX_LEVELS => {
                open.push(OpenCollection {
                    is_mapping: matches!(event, Event::MappingStart(..)),
                    ..OpenCollection::default()
                });
                continue;
            }
            Event::MappingEnd => Content::Record(open.pop()?.children),
            Event::SequenceEnd => Content::List(open.pop()?.children),
            Event::MappingStart(..) | Event::SequenceStart(..) => return None,
            // Any prose is a valid YAML document of one scalar.
            Event::Scalar(..) if open.len() == 1 => return None,
            Event::Scalar(key, ..)
                if open
                    .last()
                    .is_some_and(|parent| parent.is_mapping && parent.key.is_none()) =>
            {
                open.last_mut()?.key = Some(key);
                continue;
            }
            Event::Scalar(value, style, ..) => {
                let written = text.get(offset(span.start.index())?..offset(span.end.index())?)?.trim();
                let (written, escape) = if value.is_empty() || value == "~" {
                    (&written[..0], Escape::None)
                } else {
                    scalar_content(written, style)?
                };
                Node::text("", range_in(text, written), escape).content
            }
            // An alias has no text of its own. Its value is checked at its anchor.
            Event::Alias(_) => Content::List(Vec::new()),
            _ => continue,
        };
        let parent = open.last_mut()?;
        parent.children.push(Node {
            name: parent.key.take().unwrap_or_default(),
            content,
        });
    }
    open.pop().map(|root| root.children)
}

/// Strips a scalar's quotes or its block header, and says how the rest is escaped.
fn scalar_content(written: &str, style: ScalarStyle) -> Option<(&str, Escape)> {
    let between = |quote: char| Some(written.strip_prefix(quote)?.rsplit_once(quote)?.0);
    Some(match style {
        ScalarStyle::DoubleQuoted => (between('"')?, Escape::Json),
        ScalarStyle::SingleQuoted => (between('\'')?, Escape::None),
        ScalarStyle::Literal | ScalarStyle::Folded => (written.split_once('\n')?.1.trim_start(), Escape::None),
        ScalarStyle::Plain => (written, Escape::None),
    })
}
