//! Reads DOM files, in which a run stores each captured page, and links their nodes to layout boxes. Nothing here does
//! I/O. Nothing recurses either, so a deeply nested page cannot overflow the stack.
//!
//! A DOM file has a start tag, a text or an end tag on each line, and a child is indented by two spaces more than its
//! parent. The start tags and the texts are its *nodes*. They are numbered from 1 in the file's order, and a layout's
//! boxes name their nodes by those numbers.

mod boxes;
mod entities;
mod lines;
mod start_tag;
#[cfg(test)]
mod tests;
mod tree;

pub(crate) use boxes::NodeBoxes;
pub(crate) use entities::{unescape, unescape_except_controls};
pub(crate) use lines::{Line, LineKind, lines};
pub(crate) use start_tag::{Attribute, StartTag};
pub(crate) use tree::PageTree;
