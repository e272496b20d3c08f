//! A layout as the JSON that `docs/format.md` describes. A number is kept as its difference from the one before, so
//! that a page which has only shifted compresses to almost nothing in an archive.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use super::page::{Layout, LayoutBox, Part, Scroll};
use crate::run::Rect;

/// Chromium lays out in 64ths of a pixel.
const UNITS: f64 = 64.0;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct File {
    node_count: usize,
    viewport: Rect,
    fonts: BTreeMap<String, String>,
    /// The first is whole, and the others hold what differs from it.
    styles: Vec<BTreeMap<String, String>>,
    node: Vec<i64>,
    /// How many boxes back it is, or 0 for none.
    parent: Vec<usize>,
    /// -1 for text, which is styled as its parent is.
    style: Vec<i64>,
    paint_order: Vec<i64>,
    x: Vec<i64>,
    y: Vec<i64>,
    width: Vec<i64>,
    height: Vec<i64>,
    pseudo: BTreeMap<usize, String>,
    content: BTreeMap<usize, String>,
    scroll: BTreeMap<usize, Scroll>,
}

impl Layout {
    pub(crate) fn to_json(&self) -> Vec<u8> {
        let boxes = || self.boxes.iter().enumerate();
        let steps = |of: &dyn Fn(&LayoutBox) -> i64| {
            self.boxes
                .iter()
                .map(of)
                .scan(0, |last, next| Some(next.wrapping_sub(std::mem::replace(last, next))))
                .collect()
        };
        let lengths = |of: fn(Rect) -> f64| steps(&|it| (of(it.rect) * UNITS).round() as i64);
        let unlike_first = |(index, style): (usize, &BTreeMap<String, String>)| {
            let differing = style.iter().filter(|(name, value)| index == 0 || self.styles[0].get(*name) != Some(value));
            differing.map(|(name, value)| (name.clone(), value.clone())).collect()
        };
        let pseudo = |(index, it): (usize, &LayoutBox)| {
            if let Part::Pseudo(name) = &it.part { Some((index, name.clone())) } else { None }
        };
        let file = File {
            node_count: self.node_count,
            viewport: self.viewport,
            fonts: self.fonts.clone(),
            styles: self.styles.iter().enumerate().map(unlike_first).collect(),
            node: steps(&|it| it.node as i64),
            parent: boxes().map(|(index, it)| index - it.parent.unwrap_or(index)).collect(),
            style: boxes().map(|(_, it)| if it.part == Part::Text { -1 } else { it.style as i64 }).collect(),
            paint_order: steps(&|it| it.paint_order),
            x: lengths(|rect| rect.x),
            y: lengths(|rect| rect.y),
            width: lengths(|rect| rect.width),
            height: lengths(|rect| rect.height),
            pseudo: boxes().filter_map(pseudo).collect(),
            content: boxes()
                .filter(|(_, it)| !it.content.is_empty())
                .map(|(index, it)| (index, it.content.clone()))
                .collect(),
            scroll: boxes().filter_map(|(index, it)| Some((index, it.scroll?))).collect(),
        };
        serde_json::to_vec(&file).unwrap_or_default()
    }

    pub(crate) fn from_json(json: &[u8]) -> Result<Self> {
        let mut file: File = serde_json::from_slice(json)?;
        let columns = [file.node, file.paint_order, file.x, file.y, file.width, file.height].map(|mut column| {
            (1..column.len()).for_each(|index| column[index] = column[index].wrapping_add(column[index - 1]));
            column
        });
        let count = file.parent.len();
        ensure!(
            columns.iter().chain([&file.style]).all(|column| column.len() == count),
            "its columns differ in length"
        );
        let mut boxes = Vec::<LayoutBox>::with_capacity(count);
        for (index, &back) in file.parent.iter().enumerate() {
            let [node, paint_order, lengths @ ..] = columns.each_ref().map(|column| column[index]);
            let [x, y, width, height] = lengths.map(|length| length as f64 / UNITS);
            ensure!((1..=file.node_count).contains(&(node as usize)), "box {index} belongs to no node");
            let parent = index.checked_sub(back).filter(|_| back > 0);
            let (part, style) = match usize::try_from(file.style[index]) {
                Ok(style) => (file.pseudo.remove(&index).map_or(Part::Element, Part::Pseudo), style),
                Err(_) => (Part::Text, parent.map_or(0, |parent| boxes[parent].style)),
            };
            let (scroll, content) = (file.scroll.remove(&index), file.content.remove(&index).unwrap_or_default());
            let rect = Rect { x, y, width, height };
            boxes.push(LayoutBox { node: node as usize, part, parent, rect, style, paint_order, scroll, content });
        }
        let first = file.styles.first().cloned().unwrap_or_default();
        let styles = file.styles.into_iter().map(|style| first.clone().into_iter().chain(style).collect()).collect();
        Ok(Self { node_count: file.node_count, boxes, styles, fonts: file.fonts, viewport: file.viewport })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_layout_is_read_back_as_it_was_written() {
        let style = |colour: &str| BTreeMap::from([("color".into(), colour.into()), ("opacity".into(), "1".into())]);
        let rect = Rect { x: -8.5, y: 3000.015625, width: 40.0, height: 0.0 };
        let scroll = Some(Scroll { offset: [0.0, 20.0], range: [0.0, 90.0] });
        let boxes = vec![
            LayoutBox { node: 2, style: 1, scroll, ..LayoutBox::default() },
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
                ..LayoutBox::default()
            },
        ];
        let written = Layout { node_count: 3, boxes, styles: vec![style("red"), style("blue")], ..Layout::default() };
        let read = Layout::from_json(&written.to_json()).unwrap();
        assert_eq!((read.boxes, read.styles), (written.boxes, written.styles));
        assert!(Layout::from_json(br#"{"parent":[0],"node":[1]}"#).is_err());
    }
}
