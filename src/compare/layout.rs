//! Compares two layouts (the recorded boxes and computed styles of a page) whose DOM nodes are already paired. Each
//! difference is reported once, at its cause, rather than at every box that it displaced.

mod causes;
mod focus;
mod geometry;
mod pages;
mod state_styles;
mod styles;
mod troubles;
mod unrecorded_styles;

use anyhow::Result;

use super::changes::{Changes, Region};
use super::edits::{Edits, MAX_LISTED, Pairing, Standing, Touch};
use super::layout_change::LayoutChange;
use super::paths::BoxName;
use super::work::Work;
use crate::compare::sides::{NEW, OLD};
use crate::model::layout::{Layout, Part};
use crate::model::run::Rect;
use causes::{Areas, Cause, Causes, Content};
use pages::Pages;

/// How many regions of changed pixels are given the name of the element beneath them.
const MAX_NAMED_REGIONS: usize = 5;
/// An element is beneath a region if it covers at least this fraction of it.
const MIN_COVERED_SHARE: f64 = 0.8;

/// What differs between two layouts.
pub(super) struct LayoutEdits {
    /// The changes that no earlier step had, the most severe first.
    pub(super) fresh: Changes<LayoutChange>,
    /// Whether any change to what is drawn was found, fresh or persisting.
    pub(super) has_changes: bool,
    /// Whether a fresh edit to the DOM has moved or resized a box, or is a wrapper that is drawn.
    pub(super) has_edit_had_effect: bool,
    pub(super) areas: Areas,
    pages: Pages,
}

/// Compares two layouts. `earlier` has the edits of the tab's earlier steps.
///
/// This also updates `edits`: it adds the layout's changes to `standing` and `persisting`, and sets the screen position
/// of each fresh DOM change.
pub(super) fn compare(
    work: &mut Work,
    pairing: Pairing,
    layouts: [Layout; 2],
    edits: &mut Edits,
    earlier: &Standing,
) -> Result<LayoutEdits> {
    let pages = Pages::new(pairing, layouts)?;
    let mut causes = Causes::new(&pages, earlier);
    // A shift is attributed to the first cause that can explain it, so the most certain causes are tried first.
    styles::compare(&mut causes, &work.differ.noise, &mut work.sheets);
    troubles::find_hidden_and_shown(&mut causes, &mut work.sheets);
    register_dom_edits(&mut causes, edits);
    // A secret is masked in the screenshot, but the size of its box depends on its value, which may differ in each run.
    if !work.is_raw() {
        for pair in pages.nodes_with_secrets() {
            causes.touch(pair, Cause::Known, Content::Noise);
        }
    }
    causes.pass_over_ignored();
    geometry::compare(&mut causes, &mut work.sheets);
    unrecorded_styles::compare(&mut causes, &work.differ.noise, &mut work.sheets);
    if causes.has_findings() {
        troubles::find_unusable(&mut causes, &edits.fresh);
    }

    let has_changes = causes.has_findings();
    state_styles::compare(&mut causes, &work.differ.noise, &mut work.sheets);
    let has_edit_had_effect = causes.has_edit_shifted_a_box() || pages.draws_any(&edits.wrappers);
    let (findings, areas) = causes.conclude();
    let mut changes = Vec::new();
    for finding in findings {
        edits
            .standing
            .extend(finding.signatures.iter().map(|&signature| (signature, 1)));
        if finding.is_persisting {
            edits.persisting += 1;
        } else {
            changes.push(finding.change);
        }
    }
    focus::compare(&pages, edits, earlier);
    changes.sort_by_key(|change| change.effect.kind());
    let omitted = changes.len().saturating_sub(MAX_LISTED);
    changes.truncate(MAX_LISTED);
    Ok(LayoutEdits {
        fresh: Changes { changes, omitted },
        has_changes,
        has_edit_had_effect,
        areas,
        pages,
    })
}

impl LayoutEdits {
    /// Returns the rectangles of the on-screen texts that have the same position and style in both layouts, each
    /// widened by a pixel on the left and right.
    pub(super) fn unmoved_texts(&self) -> Vec<Rect> {
        let [was, now] = &self.pages.layouts;
        let mut rects = Vec::new();
        for [old, new] in self.pages.pairs() {
            let rect = now.in_viewport(new);
            let is_unmoved_text = now.boxes[new].part == Part::Text
                && was.in_viewport(old) == rect
                && was.styles.get(was.boxes[old].style) == now.styles.get(now.boxes[new].style);
            if is_unmoved_text && self.pages.is_on_screen(NEW, new) {
                rects.push(Rect {
                    x: rect.x - 1.0,
                    width: rect.width + 2.0,
                    ..rect
                });
            }
        }
        rects
    }

    /// Names the elements beneath the first few regions. `scale` is the number of screenshot pixels per CSS pixel.
    pub(super) fn beneath(&self, regions: &[Region], scale: f64) -> Vec<BoxName> {
        let mut names = Vec::new();
        for region in regions.iter().take(MAX_NAMED_REGIONS) {
            let [x, y, width, height] =
                [region.x, region.y, region.width, region.height].map(|length| f64::from(length) / scale);
            names.extend(self.smallest_element_covering(Rect { x, y, width, height }));
        }
        names.dedup();
        names
    }

    /// Among elements of one size, this prefers the new page's, and then the innermost.
    fn smallest_element_covering(&self, region: Rect) -> Option<BoxName> {
        let area = |rect: Rect| rect.width * rect.height;
        let mut smallest = None;
        let mut smallest_area = f64::INFINITY;
        for side in [NEW, OLD] {
            let layout = &self.pages.layouts[side];
            for index in (0..layout.boxes.len()).rev() {
                let rect = layout.in_viewport(index);
                let covers = rect
                    .overlap(region)
                    .is_some_and(|shared| area(shared) >= MIN_COVERED_SHARE * area(region));
                if layout.boxes[index].part == Part::Element && covers && area(rect) < smallest_area {
                    smallest = Some((side, index));
                    smallest_area = area(rect);
                }
            }
        }
        smallest.map(|(side, index)| self.pages.name(side, index))
    }
}

/// Registers each DOM edit as the cause of the shifts around it, and adds the position and appearance to each listed
/// change.
fn register_dom_edits(causes: &mut Causes<'_>, edits: &mut Edits) {
    let pages = causes.pages;
    for &(pair, touch) in &edits.touched {
        let position = match touch {
            Touch::Fresh(_) => causes.touch(pair, Cause::Edit, Content::Changed),
            Touch::Persisting => causes.touch(pair, Cause::Known, Content::Changed),
            Touch::Noise => causes.touch(pair, Cause::Known, Content::Noise),
        };
        let Touch::Fresh(index) = touch else { continue };
        let Some(change) = edits.fresh.changes.get_mut(index) else {
            continue;
        };
        change.position = position;
        let Some(node) = pair.new else { continue };
        if pair.old.is_none() {
            change.unshown.add(pages.appearance(node));
        } else if let Some(element) = pages.element_around(node) {
            change.unshown.add(pages.growth(element));
        }
    }
}
