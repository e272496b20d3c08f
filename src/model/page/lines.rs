//! Reads a DOM file one line at a time, and numbers its nodes. Any text can be read, whether well formed or not.
//!
//! Indentation alone says which element a line is in, since a void element has no end tag.

use std::ops::Range;

use super::start_tag::StartTag;

/// The number that stands for the document, which is the parent of the nodes at the top level.
pub(crate) const DOCUMENT: usize = 0;
/// A child is indented by this many spaces more than its parent.
const SPACES_PER_LEVEL: usize = 2;

/// One line of a DOM file.
#[derive(Clone, Debug)]
pub(crate) struct Line<'a> {
    pub(crate) kind: LineKind<'a>,
    /// The node's number, if the line is a start tag or text.
    pub(crate) node: Option<usize>,
    /// The number of the element that the line is in, or [`DOCUMENT`].
    pub(crate) parent: usize,
    /// How many elements the line is in.
    pub(crate) depth: usize,
    /// The line without its indentation and its line break. It is still escaped.
    pub(crate) source: &'a str,
    /// Where `source` is in the file, in bytes.
    pub(crate) range: Range<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum LineKind<'a> {
    StartTag(StartTag<'a>),
    Text,
    EndTag {
        name: &'a str,
    },
    /// The line has nothing but spaces. The recorder writes no such line.
    Blank,
}

/// Yields every line of a DOM file, in order.
pub(crate) fn lines(file: &str) -> impl Iterator<Item = Line<'_>> {
    let mut reader = Reader::default();
    let mut next_start = 0;
    file.split_inclusive('\n').map(move |with_line_break| {
        let start = next_start;
        next_start += with_line_break.len();
        reader.read(without_line_break(with_line_break), start)
    })
}

/// The parser's state between lines.
#[derive(Default)]
struct Reader {
    node_count: usize,
    /// The elements that may have more children, with the innermost last.
    open: Vec<OpenElement>,
}

#[derive(Clone, Copy)]
struct OpenElement {
    node: usize,
    /// How many spaces come before its start tag.
    indent: usize,
}

impl Reader {
    /// `start` is the offset of the indented line in the file.
    fn read<'a>(&mut self, indented: &'a str, start: usize) -> Line<'a> {
        let mut indent = indented.bytes().take_while(|&byte| byte == b' ').count();
        let kind = kind_of(&indented[indent..]);
        if !matches!(kind, LineKind::Blank) {
            while self.open.pop_if(|element| element.indent >= indent).is_some() {}
        }
        let parent = self.open.last().copied();
        let depth = self.open.len();

        let node = match kind {
            LineKind::StartTag(_) => {
                let node = self.next_number();
                self.open.push(OpenElement { node, indent });
                Some(node)
            }
            LineKind::Text => {
                // Spaces beyond the expected indentation are part of the text, as in a `<pre>`.
                if let Some(parent) = parent {
                    indent = indent.min(parent.indent + SPACES_PER_LEVEL);
                }
                Some(self.next_number())
            }
            LineKind::EndTag { .. } | LineKind::Blank => None,
        };
        Line {
            kind,
            node,
            parent: parent.map_or(DOCUMENT, |parent| parent.node),
            depth,
            source: &indented[indent..],
            range: start + indent..start + indented.len(),
        }
    }

    fn next_number(&mut self) -> usize {
        self.node_count += 1;
        self.node_count
    }
}

/// Classifies a line whose indentation has been removed. An end tag followed by more text counts as a start tag,
/// because callers skip end tags and would lose that text.
fn kind_of(line: &str) -> LineKind<'_> {
    if line.is_empty() {
        return LineKind::Blank;
    }
    if let Some((name, "")) = line.strip_prefix("</").and_then(|rest| rest.split_once('>')) {
        return LineKind::EndTag { name };
    }
    StartTag::of(line).map_or(LineKind::Text, LineKind::StartTag)
}

fn without_line_break(line: &str) -> &str {
    match line.strip_suffix('\n') {
        Some(line) => line.strip_suffix('\r').unwrap_or(line),
        None => line,
    }
}
