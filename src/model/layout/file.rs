//! Writes and reads a layout as the JSON that `docs/format.md` describes.
//!
//! The file has a column for each field of a box. Most columns store each number as its difference from the one
//! before, so that a page which has only shifted compresses to almost nothing in an archive.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use super::page::{Focus, Layout, LayoutBox, Part, Scroll, TextLine};
use crate::model::run::Rect;

/// Chromium lays a page out in 64ths of a pixel, and the file stores lengths in that unit.
const UNITS_PER_PIXEL: f64 = 64.0;
/// The value in the `style` column for a text box, which uses its parent's style.
const STYLE_OF_PARENT: i64 = -1;

type Style = BTreeMap<String, String>;

impl Layout {
    pub(crate) fn to_json(&self) -> Vec<u8> {
        let mut file = File {
            node_count: self.node_count,
            viewport: self.viewport,
            shown_width: self.shown_width,
            focus: self.focus,
            fonts: self.fonts.clone(),
            styles: without_repeats_of_first(&self.styles),
            ..File::default()
        };
        for layout_box in &self.boxes {
            file.push_box(layout_box);
        }
        for column in file.difference_columns() {
            to_differences(column);
        }
        serde_json::to_vec(&file).unwrap_or_default()
    }

    /// Reads a layout. It fails if the file is damaged, so that every index in the result is safe to use.
    pub(crate) fn from_json(json: &[u8]) -> Result<Self> {
        let mut file: File = serde_json::from_slice(json)?;
        let box_count = file.parent.len();
        ensure!(
            file.style.len() == box_count && file.difference_columns().iter().all(|column| column.len() == box_count),
            "its columns differ in length"
        );
        let Focus { element, selection } = file.focus.unwrap_or_default();
        let mut focused_boxes = element.into_iter().chain(selection.map(|selection| selection.element));
        ensure!(focused_boxes.all(|index| index < box_count), "its focus is in no box");
        for column in file.difference_columns() {
            from_differences(column);
        }
        let mut boxes = Vec::with_capacity(box_count);
        while boxes.len() < box_count {
            let next = file.take_box_after(&boxes)?;
            boxes.push(next);
        }
        Ok(Self {
            node_count: file.node_count,
            boxes,
            styles: filled_from_first(file.styles),
            fonts: file.fonts,
            viewport: file.viewport,
            shown_width: file.shown_width,
            focus: file.focus,
        })
    }
}

/// A layout as it is stored. The fields mean what those of [`Layout`] and [`LayoutBox`] mean, except as noted.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct File {
    node_count: usize,
    viewport: Rect,
    shown_width: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    focus: Option<Focus>,
    fonts: BTreeMap<String, String>,
    /// The first style is stored in full. The others have only the properties in which they differ from the first.
    styles: Vec<Style>,

    // These columns have one entry for each box.
    node: Vec<i64>,
    /// How many boxes earlier the parent is, or 0 if there is no parent.
    parent: Vec<usize>,
    /// An index into `styles`, or [`STYLE_OF_PARENT`].
    style: Vec<i64>,
    paint_order: Vec<i64>,
    x: Vec<i64>,
    y: Vec<i64>,
    width: Vec<i64>,
    height: Vec<i64>,

    // Few boxes have these, so they are stored by the index of the box.
    pseudo: BTreeMap<usize, String>,
    content: BTreeMap<usize, String>,
    scroll: BTreeMap<usize, Scroll>,
    lines: BTreeMap<usize, Vec<StoredLine>>,
}

/// A line of text, stored as an array: its count of characters, its distance from the top of its box, and its height.
type StoredLine = (usize, i64, i64);

impl File {
    /// Returns the columns that are stored as differences.
    fn difference_columns(&mut self) -> [&mut Vec<i64>; 6] {
        [
            &mut self.node,
            &mut self.paint_order,
            &mut self.x,
            &mut self.y,
            &mut self.width,
            &mut self.height,
        ]
    }

    fn push_box(&mut self, layout_box: &LayoutBox) {
        let index = self.node.len();
        let rect = layout_box.rect;
        self.node.push(layout_box.node as i64);
        self.parent.push(layout_box.parent.map_or(0, |parent| index - parent));
        self.style.push(match layout_box.part {
            Part::Text => STYLE_OF_PARENT,
            Part::Element | Part::Pseudo(_) => layout_box.style as i64,
        });
        self.paint_order.push(layout_box.paint_order);
        self.x.push(to_units(rect.x));
        self.y.push(to_units(rect.y));
        self.width.push(to_units(rect.width));
        self.height.push(to_units(rect.height));

        if let Part::Pseudo(name) = &layout_box.part {
            self.pseudo.insert(index, name.clone());
        }
        if !layout_box.content.is_empty() {
            self.content.insert(index, layout_box.content.clone());
        }
        if let Some(scroll) = layout_box.scroll {
            self.scroll.insert(index, scroll);
        }
        for line in &layout_box.lines {
            let stored = (line.characters, to_units(line.top - rect.y), to_units(line.height));
            self.lines.entry(index).or_default().push(stored);
        }
    }

    /// Builds the next box after the `earlier` ones, moving its data out of the file. [`from_differences`] must already
    /// have been applied to the columns.
    fn take_box_after(&mut self, earlier: &[LayoutBox]) -> Result<LayoutBox> {
        let index = earlier.len();
        let node = self.node[index] as usize;
        ensure!((1..=self.node_count).contains(&node), "box {index} belongs to no node");

        let parent = match self.parent[index] {
            0 => None,
            distance => index.checked_sub(distance),
        };
        let own_style = usize::try_from(self.style[index]).ok();
        let part = match own_style {
            Some(_) => self.pseudo.remove(&index).map_or(Part::Element, Part::Pseudo),
            None => Part::Text,
        };
        let parent_style = parent.map(|parent| earlier[parent].style);
        let style = own_style.or(parent_style).unwrap_or_default();
        ensure!(style < self.styles.len(), "box {index} has no style");

        let rect = Rect {
            x: to_pixels(self.x[index]),
            y: to_pixels(self.y[index]),
            width: to_pixels(self.width[index]),
            height: to_pixels(self.height[index]),
        };
        let mut lines = Vec::new();
        for (characters, top, height) in self.lines.remove(&index).unwrap_or_default() {
            lines.push(TextLine {
                characters,
                top: rect.y + to_pixels(top),
                height: to_pixels(height),
            });
        }
        Ok(LayoutBox {
            node,
            part,
            parent,
            rect,
            style,
            paint_order: self.paint_order[index],
            scroll: self.scroll.remove(&index),
            content: self.content.remove(&index).unwrap_or_default(),
            lines,
        })
    }
}

fn to_units(pixels: f64) -> i64 {
    (pixels * UNITS_PER_PIXEL).round() as i64
}

fn to_pixels(units: i64) -> f64 {
    units as f64 / UNITS_PER_PIXEL
}

/// Replaces each number with its difference from the one before.
fn to_differences(column: &mut [i64]) {
    for index in (1..column.len()).rev() {
        column[index] = column[index].wrapping_sub(column[index - 1]);
    }
}

/// Undoes [`to_differences`].
fn from_differences(column: &mut [i64]) {
    for index in 1..column.len() {
        column[index] = column[index].wrapping_add(column[index - 1]);
    }
}

/// Leaves out of each later style the values that the first style has too.
fn without_repeats_of_first(styles: &[Style]) -> Vec<Style> {
    let Some((first, others)) = styles.split_first() else {
        return Vec::new();
    };
    let mut stored = vec![first.clone()];
    for style in others {
        let differing = style.iter().filter(|(name, value)| first.get(*name) != Some(value));
        stored.push(differing.map(|(name, value)| (name.clone(), value.clone())).collect());
    }
    stored
}

/// Undoes [`without_repeats_of_first`].
fn filled_from_first(stored: Vec<Style>) -> Vec<Style> {
    let first = stored.first().cloned().unwrap_or_default();
    let mut styles = Vec::with_capacity(stored.len());
    for differing in stored {
        let mut style = first.clone();
        style.extend(differing);
        styles.push(style);
    }
    styles
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_layout_is_read_back_as_it_was_written() {
        let style = |colour: &str| BTreeMap::from([("color".into(), colour.into()), ("opacity".into(), "1".into())]);
        let rect = Rect {
            x: -8.5,
            y: 3000.015625,
            width: 40.0,
            height: 0.0,
        };
        let scroll = Some(Scroll {
            offset: [0.0, 20.0],
            range: [0.0, 90.0],
        });
        let boxes = vec![
            LayoutBox {
                node: 2,
                style: 1,
                scroll,
                ..LayoutBox::default()
            },
            LayoutBox {
                node: 2,
                part: Part::Pseudo("before".into()),
                parent: Some(0),
                content: "*".into(),
                ..LayoutBox::default()
            },
            LayoutBox {
                node: 3,
                part: Part::Text,
                parent: Some(0),
                style: 1,
                rect,
                paint_order: 4,
                lines: vec![TextLine {
                    characters: 7,
                    top: 3018.5,
                    height: 17.0,
                }],
                ..LayoutBox::default()
            },
        ];
        let written = Layout {
            node_count: 3,
            boxes,
            styles: vec![style("red"), style("blue")],
            ..Layout::default()
        };
        let read = Layout::from_json(&written.to_json()).unwrap();
        assert_eq!((read.boxes, read.styles), (written.boxes, written.styles));
        assert!(Layout::from_json(br#"{"parent":[0],"node":[1]}"#).is_err());
    }
}
