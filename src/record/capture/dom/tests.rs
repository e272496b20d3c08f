//! Writes random documents, and checks that the reader of DOM files finds in them what was written.

use proptest::prelude::*;
use proptest::sample::select;
use serde_json::json;

use super::*;
use crate::model::page::{self, LineKind};

const DOCUMENT_NODE_TYPE: u8 = 9;
const NAMES: &[&str] = &["DIV", "PRE", "SCRIPT", "BR", "linearGradient"];
/// Texts are made of these, which are what the writer escapes and what could be mistaken for markup.
const FRAGMENTS: &[&str] = &[
    "a", "茶", " ", "\t", "\n", "\r", "\0", "\u{85}", "\u{a0}", "<", "</p>", "\"", "&", "&amp;", "&#10;",
];

#[derive(Clone, Debug)]
struct RandomNode {
    /// A text node has no name.
    name: Option<&'static str>,
    /// This is a text node's text, or an element's `title`.
    text: String,
    /// How many of the open elements end before this node.
    closes: usize,
}

fn random_node() -> impl Strategy<Value = RandomNode> {
    let fragments = prop::collection::vec(select(FRAGMENTS), 0..6);
    (prop::option::of(select(NAMES)), fragments, 0..3_usize).prop_map(|(name, fragments, closes)| RandomNode {
        name,
        text: fragments.concat(),
        closes,
    })
}

/// Puts the nodes in an `html` element. They are the last nodes of the snapshot, after the document and that element.
fn snapshot_of(nodes: &[RandomNode]) -> Snapshot {
    let mut strings = vec!["title", "HTML"];
    let mut parents = vec![-1, 0];
    let mut types = vec![DOCUMENT_NODE_TYPE, ELEMENT];
    let mut names = vec![-1, 1];
    let mut values = vec![-1, -1];
    let mut attributes = vec![Vec::new(), Vec::new()];
    let mut open = vec![1];
    for node in nodes {
        open.truncate(open.len().saturating_sub(node.closes).max(1));
        parents.push(open[open.len() - 1]);
        let text_index = strings.len() as i64;
        strings.extend([node.text.as_str(), node.name.unwrap_or("#text")]);
        values.push(text_index);
        names.push(text_index + 1);
        attributes.push(vec![0, text_index]);
        if node.name.is_some() {
            open.push(types.len() as i64);
            types.push(ELEMENT);
        } else {
            types.push(TEXT);
        }
    }
    let columns = json!({
        "parentIndex": parents, "nodeType": types, "nodeName": names, "nodeValue": values, "attributes": attributes,
    });
    let snapshot = json!({ "strings": strings, "documents": [{ "nodes": columns }] });
    serde_json::from_str(&snapshot.to_string()).expect("it is a snapshot")
}

proptest! {
    #[test]
    fn the_reader_numbers_nodes_as_the_writer_does(nodes in prop::collection::vec(random_node(), 0..40)) {
        let snapshot = snapshot_of(&nodes);
        let frames = Frames::new();
        let redactor = Redactor::default();
        let written = write(&snapshot, &frames, &[], &redactor);
        let read = Vec::from_iter(page::lines(&written.html).filter(|line| line.node.is_some()));
        prop_assert_eq!(read.len(), written.node_count);

        let numbers = &written.documents[0].places;
        let parents = &snapshot.documents[0].nodes.parent_index;
        for (index, node) in (numbers.len() - nodes.len()..).zip(&nodes) {
            let number = numbers[index];
            if number == 0 {
                prop_assert!(node.name.is_none() && node.text.trim_ascii().is_empty());
                continue;
            }
            let line = &read[number - 1];
            prop_assert_eq!(line.node, Some(number));
            prop_assert_eq!(line.parent, numbers[parents[index] as usize]);
            if let LineKind::StartTag(tag) = line.kind {
                prop_assert!(node.name.is_some_and(|name| name.eq_ignore_ascii_case(tag.name())));
                let title = tag.attribute("title");
                prop_assert_eq!(title.as_deref(), Some(node.text.as_str()));
            } else {
                prop_assert!(node.name.is_none());
            }
        }
    }

    #[test]
    fn unescaping_undoes_escaping(text in "[\\x00-\\xff茶]{0,40}") {
        let written = escaped(&text);
        prop_assert_eq!(page::unescape(&written), text);
    }
}
