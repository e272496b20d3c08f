//! Lists the visible texts of a captured page. A rerun waits for them, and an exported test asserts them.

use std::collections::HashMap;

use anyhow::Result;

use super::dom::Reader;
use super::noise::Noise;
use super::options::Options;
use super::tree::{TEXT, Tree};
use crate::model::layout::{Layout, Part};
use crate::model::run::Capture;
use crate::store::run::Run;

/// Elements whose text a Playwright text locator in the main frame cannot find in the usual way.
const SEPARATE_TAGS: [&str; 4] = ["iframe", "select", "textarea", "svg"];
/// How many ancestors of a text are checked for a heading or a live region.
const NEAREST_ANCESTORS: usize = 4;

pub(crate) struct ShownText {
    pub(crate) text: String,
    /// Whether part of it, such as an id or a time, may differ in the next run.
    pub(crate) has_noise: bool,
    /// Whether its element contains nothing else.
    pub(crate) is_whole: bool,
    /// Whether the page has it nowhere else, hidden or not.
    pub(crate) is_only: bool,
    /// The id of its element, if that contains nothing else and the id does not look generated.
    pub(crate) id: Option<String>,
    pub(crate) is_heading: bool,
    /// Whether it is in an alert, a status or an `output`.
    pub(crate) is_announced: bool,
}

/// Returns the visible texts of the main frame, except those that the settings ignore. If the capture has no layout,
/// texts that CSS hides are included too.
pub(crate) fn shown_texts(run: &Run, capture: &Capture, options: &Options) -> Result<Vec<ShownText>> {
    let file = run.file(&capture.dom)?;
    let tree = Reader::default().read(&String::from_utf8_lossy(&file), &Noise::new(options, None));
    let drawn = match &capture.layout {
        Some(path) => Some(drawn_texts(&tree, &Layout::from_json(&run.file(path)?)?)),
        None => None,
    };
    let is_shown = |&node: &usize| {
        let is_drawn = match &drawn {
            Some(drawn) => drawn[node],
            None => tree.is_in_view(node),
        };
        let is_separate = |outer: usize| SEPARATE_TAGS.contains(&tree.nodes[outer].line.tag.as_str());
        tree.nodes[node].line.tag == TEXT && is_drawn && !tree.lineage(node).any(is_separate)
    };
    let counts = count_texts(&tree);
    let nodes = (0..tree.nodes.len()).filter(is_shown);
    Ok(nodes.filter_map(|node| shown_text(&tree, node, &counts)).collect())
}

/// Says for each node of the tree whether it is a text that is drawn.
fn drawn_texts(tree: &Tree, layout: &Layout) -> Vec<bool> {
    let boxes = tree.whole_file.boxes(layout);
    let draws_text = |index: usize| {
        let layout_box = &layout.boxes[index];
        layout_box.part == Part::Text && !layout_box.rect.is_empty() && layout.hider(index).is_none()
    };
    let is_drawn = |node| boxes.own(tree.file_place(node)).any(draws_text);
    (0..tree.nodes.len()).map(is_drawn).collect()
}

/// How often the page has each text, as a text node or as a field's value.
fn count_texts(tree: &Tree) -> HashMap<&str, usize> {
    let mut counts = HashMap::new();
    for (index, node) in tree.nodes.iter().enumerate() {
        if let Some(text) = node.line.text_of("").or(node.line.text_of("value"))
            && tree.is_in_view(index)
        {
            *counts.entry(text).or_default() += 1;
        }
    }
    counts
}

fn shown_text(tree: &Tree, node: usize, counts: &HashMap<&str, usize>) -> Option<ShownText> {
    let value = tree.nodes[node].line.field("")?;
    let parent = tree.nodes[node].parent;
    let ancestors = || {
        tree.lineage(node)
            .skip(1)
            .take(NEAREST_ANCESTORS)
            .map(|outer| &tree.nodes[outer].line)
    };
    let is_whole = tree.subtree(parent).len() == 2;
    let id = tree.nodes[parent]
        .line
        .field("id")
        .filter(|id| is_whole && id.is_free_of_noise());
    Some(ShownText {
        text: Vec::from_iter(value.text.split_whitespace()).join(" "),
        has_noise: !value.is_free_of_noise(),
        is_whole,
        is_only: counts.get(value.text.as_str()) == Some(&1),
        id: id.map(|id| id.text.clone()),
        is_heading: ancestors().any(|line| matches!(line.tag.as_str(), "h1" | "h2" | "h3")),
        is_announced: ancestors()
            .any(|line| line.tag == "output" || matches!(line.text_of("role"), Some("alert" | "status"))),
    })
}
