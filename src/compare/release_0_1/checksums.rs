//! The checksums in the accepted files of release 0.1. This file is frozen.
//!
//! That release fed values to the standard library's `DefaultHasher`, which was SipHash-1-3 with a key of zeros. On a
//! 64-bit little-endian machine, `Hash` gave it these bytes:
//!
//! - a number, a list's length or an `Option`'s variant: eight bytes, the lowest first;
//! - a string: its UTF-8 and then `0xff`;
//! - a list or an array: its length and then its items;
//! - a tuple: its items.

use std::collections::BTreeMap;

use siphasher::sip::SipHasher13;

use crate::compare::noise::Value;
use crate::compare::tree::{Line, Tree};

/// Hashes the pieces of a text between its noise, as consecutive strings.
pub(in crate::compare) fn text(value: &Value) -> u64 {
    let mut input = Input::default();
    value.for_each_plain_part(|part| input = std::mem::take(&mut input).string(part));
    input.hash()
}

/// Hashes a subtree. Each node's checksum includes those of its children, the last child first.
pub(in crate::compare) fn subtree(tree: &Tree, top: usize) -> u64 {
    let nodes = tree.subtree(top);
    let mut sums = Vec::from_iter(nodes.clone().map(|node| line(&tree.nodes[node].line)));
    for node in nodes.skip(1).rev() {
        let parent = tree.nodes[node].parent - top;
        sums[parent] = Input::default().number(sums[parent]).number(sums[node - top]).hash();
    }
    sums[0]
}

pub(in crate::compare) fn children(tree: &Tree, node: usize) -> u64 {
    let mut sum = 0;
    for child in tree.children(node) {
        sum = Input::default().number(sum).number(subtree(tree, child)).hash();
    }
    sum
}

pub(in crate::compare) fn growth(width: i64, height: i64) -> u64 {
    Input::default().size([width, height]).hash()
}

pub(in crate::compare) fn appearance(size: Option<[i64; 2]>, styles: &[&BTreeMap<String, String>]) -> u64 {
    let mut sum = match size {
        None => Input::default().number(0).hash(),
        Some(size) => Input::default().number(1).size(size).hash(),
    };
    for style in styles {
        let values = Vec::from_iter(style.values().filter(|value| !value.contains("url(")));
        let mut input = Input::default().number(sum).number(values.len() as u64);
        for value in values {
            input = input.string(value);
        }
        sum = input.hash();
    }
    sum
}

fn line(line: &Line) -> u64 {
    let mut sum = Input::default().string(&line.tag).hash();
    for (name, value) in &line.fields {
        sum = Input::default().number(sum).string(name).number(text(value)).hash();
    }
    sum
}

/// The bytes to hash.
#[derive(Default)]
struct Input(Vec<u8>);

impl Input {
    fn number(mut self, number: u64) -> Self {
        self.0.extend(number.to_le_bytes());
        self
    }

    fn string(mut self, text: &str) -> Self {
        self.0.extend(text.as_bytes());
        self.0.push(0xff);
        self
    }

    fn size(self, [width, height]: [i64; 2]) -> Self {
        self.number(2)
            .number(width.cast_unsigned())
            .number(height.cast_unsigned())
    }

    fn hash(&self) -> u64 {
        SipHasher13::new_with_keys(0, 0).hash(&self.0)
    }
}
