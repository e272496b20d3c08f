//! The texts that a captured page shows, for those who wait for them or assert them.

use std::collections::HashMap;

use anyhow::Result;

use super::dom::Reader;
use super::noise::Noise;
use super::options::Options;
use super::tree::{TEXT, Tree};
use crate::layout::{Layout, Part};
use crate::run::{Capture, Run};

pub(crate) struct ShownText {
    pub(crate) text: String,
    /// Whether part of it may be another on the next run.
    pub(crate) has_noise: bool,
    /// Whether its element holds nothing else.
    pub(crate) is_whole: bool,
    /// Whether the page has it nowhere else, hidden or not.
    pub(crate) is_only: bool,
    /// That element's, unless it may be generated.
    pub(crate) id: Option<String>,
    pub(crate) is_heading: bool,
    /// In an alert, a status or an `output`.
    pub(crate) is_announced: bool,
}

/// In the main frame, less what the settings ignore. A run with no layouts cannot tell what was hidden.
pub(crate) fn shown_texts(run: &Run, capture: &Capture, options: &Options) -> Result<Vec<ShownText>> {
    let tree = Reader::default().read(&String::from_utf8_lossy(&run.file(&capture.dom)?), &Noise::new(options, None));
    let drawn = capture
        .layout
        .as_ref()
        .map(|file| anyhow::Ok(drawn_nodes(&Layout::from_json(&run.file(file)?)?)))
        .transpose()?;
    let is_shown = |&node: &usize| {
        let is_drawn =
            drawn.as_ref().map_or(tree.is_in_view(node), |drawn| drawn.binary_search(&tree.file_place(node)).is_ok());
        let is_apart = |outer: usize| ["iframe", "select", "textarea", "svg"].contains(&&*tree.nodes[outer].line.tag);
        tree.nodes[node].line.tag == TEXT && is_drawn && !tree.lineage(node).any(is_apart)
    };
    let mut counts = HashMap::<_, usize>::new();
    let texts = (0..tree.nodes.len()).filter(|&node| tree.is_in_view(node)).map(|node| &tree.nodes[node].line);
    texts
        .filter_map(|line| line.text_of("").or(line.text_of("value")))
        .for_each(|text| *counts.entry(text).or_default() += 1);
    Ok((0..tree.nodes.len()).filter(is_shown).filter_map(|node| shown(&tree, node, &counts)).collect())
}

fn drawn_nodes(layout: &Layout) -> Vec<usize> {
    let is_drawn = |&index: &usize| {
        let it = &layout.boxes[index];
        it.part == Part::Text && !it.rect.is_empty() && layout.hider(index).is_none()
    };
    let mut nodes: Vec<_> = (0..layout.boxes.len()).filter(is_drawn).map(|index| layout.boxes[index].node).collect();
    nodes.sort_unstable();
    nodes
}

fn shown(tree: &Tree, node: usize, counts: &HashMap<&str, usize>) -> Option<ShownText> {
    let (value, parent) = (tree.nodes[node].line.field("")?, tree.nodes[node].parent);
    let around = || tree.lineage(node).skip(1).take(4).map(|outer| &tree.nodes[outer].line);
    let is_whole = tree.subtree(parent).len() == 2;
    let id = tree.nodes[parent].line.field("id").filter(|id| is_whole && id.is_plain());
    Some(ShownText {
        text: value.text.split_whitespace().collect::<Vec<_>>().join(" "),
        has_noise: !value.is_plain(),
        is_whole,
        is_only: counts.get(&*value.text) == Some(&1),
        id: id.map(|id| id.text.clone()),
        is_heading: around().any(|line| matches!(&*line.tag, "h1" | "h2" | "h3")),
        is_announced: around()
            .any(|line| line.tag == "output" || matches!(line.text_of("role"), Some("alert" | "status"))),
    })
}
