//! Reads small DOM files, and texts that are not DOM files. The recorder's tests check the reader against the writer.

use proptest::prelude::*;
use proptest::sample::select;

use super::*;
use crate::model::layout::{Layout, LayoutBox, Part};

const FILE: &str = "<ul>\n  <li title=\"a &quot;b&quot;\">\n    Tea\n  </li>\n  <br>\n  Mug\n</ul>\n";
/// Random texts are made of these, so that they come close to being DOM files.
const FRAGMENTS: &[&str] = &[
    "\n", "\n  ", "\n    ", "\r", " ", "\t", "<", "</", ">", "<p>", "</p>", " a=\"", "\"", "&", "&#", "1", ";", "茶",
];

fn tree_of(file: &str) -> PageTree {
    let nodes = lines(file).filter(|line| line.node.is_some());
    PageTree::from_parents(nodes.map(|line| line.parent))
}

#[test]
fn end_tags_have_no_number_and_a_void_element_has_no_children() {
    let numbers = Vec::from_iter(lines(FILE).map(|line| line.node));
    assert_eq!(numbers, [Some(1), Some(2), Some(3), None, Some(4), Some(5), None]);
    let tree = tree_of(FILE);
    assert_eq!(Vec::from_iter(tree.children(1)), [2, 4, 5]);
    assert_eq!(Vec::from_iter(tree.ancestors(3)), [2, 1]);
}

#[test]
fn only_the_entities_that_the_recorder_writes_are_read() {
    let escaped = "&lt;&amp;lt;&#10;&#13;&#010;&#65;&nbsp;&";
    assert_eq!(unescape(escaped), "<&lt;\n\r&#010;&#65;&nbsp;&");
    assert_eq!(unescape_except_controls(escaped), "<&lt;\n&#13;&#010;&#65;&nbsp;&");
}

#[test]
fn a_node_has_its_own_boxes_and_those_of_its_pseudo_elements() {
    let marker = Part::Pseudo("marker".into());
    let parts = [
        (2, Part::Element),
        (2, marker.clone()),
        (3, Part::Text),
        (3, Part::Text),
    ];
    let layout = Layout {
        node_count: 5,
        boxes: Vec::from(parts.map(|(node, part)| LayoutBox {
            node,
            part,
            ..LayoutBox::default()
        })),
        ..Layout::default()
    };
    let tree = tree_of(FILE);
    assert!(tree.check_layout(&layout).is_ok());
    let boxes = tree.boxes(&layout);
    assert_eq!(boxes.of_part(2, &Part::Element), Some(0));
    assert_eq!(boxes.of_part(2, &marker), Some(1));
    assert_eq!(Vec::from_iter(boxes.own(3)), [3, 2]);
    assert_eq!(boxes.own(4).next(), None);

    let other_tree = tree_of("<p>\n");
    assert!(other_tree.check_layout(&layout).is_err());
    assert_eq!(other_tree.boxes(&layout).own(1).next(), None);
}

proptest! {
    #[test]
    fn any_text_reads_as_a_tree(fragments in prop::collection::vec(select(FRAGMENTS), 0..80)) {
        let file = fragments.concat();
        let tree = tree_of(&file);
        prop_assert_eq!(lines(&file).count(), file.lines().count());
        for line in lines(&file) {
            prop_assert_eq!(&file[line.range.clone()], line.source);
            prop_assert!(unescape(line.source).len() <= line.source.len());
            if let LineKind::StartTag(tag) = line.kind {
                prop_assert!(tag.attributes().all(|attribute| tag.attribute(attribute.name).is_some()));
            }
            if let Some(node) = line.node {
                prop_assert_eq!(tree.ancestors(node).count(), line.depth);
                prop_assert!(tree.children(line.parent).any(|child| child == node));
            }
        }
    }
}
