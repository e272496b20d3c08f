//! Computes digests of the parts of a change that are too long to show, so that the change's key depends on them too.
//! `docs/diff.md` specifies these digests under "Keys".

use std::collections::BTreeMap;

use super::changes::Region;
use super::digest::Encoder;
use super::noise::Value;
use super::release_0_1::checksums;
use super::tree::Tree;
use super::unshown::{Detail, Unshown};

/// Digests the whole of a text.
pub(super) fn text(value: &Value) -> Unshown {
    let mut encoder = Encoder::new();
    encoder.field(stable_text(value));
    Unshown::new(Detail::Content(encoder.finish()), checksums::text(value))
}

/// Digests a node and its descendants.
pub(super) fn subtree(tree: &Tree, node: usize) -> Unshown {
    let mut encoder = Encoder::new();
    encode_subtree(&mut encoder, tree, node);
    Unshown::new(Detail::Content(encoder.finish()), checksums::subtree(tree, node))
}

/// Digests the children of a node, in order, but not the node itself.
pub(super) fn children(tree: &Tree, node: usize) -> Unshown {
    let mut encoder = Encoder::new();
    for child in tree.children(node) {
        encode_subtree(&mut encoder, tree, child);
    }
    Unshown::new(Detail::Content(encoder.finish()), checksums::children(tree, node))
}

/// Records how much an element grew, in whole CSS pixels.
pub(super) fn growth(width: i64, height: i64) -> Unshown {
    Unshown::new(Detail::Growth { width, height }, checksums::growth(width, height))
}

/// Digests a new element's width and height, if they are known, and the computed style of each of its boxes.
pub(super) fn appearance(size: Option<[i64; 2]>, styles: &[&BTreeMap<String, String>]) -> Unshown {
    let mut encoder = Encoder::new();
    encoder.optional(size.map(|[width, _]| width));
    encoder.optional(size.map(|[_, height]| height));
    for style in styles {
        // A URL may contain a port that differs in each run.
        let steady = Vec::from_iter(style.iter().filter(|(_, value)| !value.contains("url(")));
        encoder.field(steady.len());
        for (property, value) in steady {
            encoder.field(property);
            encoder.field(value);
        }
    }
    Unshown::new(
        Detail::Appearance(encoder.finish()),
        checksums::appearance(size, styles),
    )
}

/// Sums the old and new colours of the changed pixels, whatever their positions.
pub(super) fn pixels(regions: &[Region]) -> Unshown {
    let sum = regions
        .iter()
        .map(|region| region.colour_sum)
        .fold(0, u64::wrapping_add);
    Unshown::new(Detail::Pixels(sum), sum)
}

fn encode_subtree(encoder: &mut Encoder, tree: &Tree, top: usize) {
    for node in tree.subtree(top) {
        let line = &tree.nodes[node].line;
        let descendants = tree.subtree(node).len() - 1;
        encoder.field(&line.tag);
        encoder.field(descendants);
        encoder.field(line.fields.len());
        for (name, value) in &line.fields {
            encoder.field(name);
            encoder.field(stable_text(value));
        }
    }
}

/// Returns the text in a form that is stable across runs, with a `*` for each piece of noise. If the text contains a
/// build tool's hash, which the next build may change, then that hash and all other noise are removed instead.
fn stable_text(value: &Value) -> String {
    if value.is_free_of_noise() {
        return value.text.clone();
    }
    let masked = value.masked();
    let without_noise = value.without_noise();
    let has_build_hash = masked.replace('*', "") != without_noise.replace('*', "");
    if has_build_hash { without_noise } else { masked }
}
