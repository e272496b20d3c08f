//! Compares two layouts whose DOM files are lined up, and names the cause of each difference once.

mod causes;
mod geometry;
mod pages;
mod styles;
mod troubles;

use anyhow::Result;

use super::comparison::{Changes, LayoutChange, Region};
use super::edits::{Edits, MAX_LISTED, Pairing, Standing, Touch};
use super::work::Work;
use crate::layout::{Layout, Part};
use crate::run::Rect;
use causes::{Cause, Causes};
use pages::{NEW, OLD, Pages};

const MAX_NAMED_BENEATH: usize = 5;

pub(super) struct LayoutEdits {
    pub(super) fresh: Changes<LayoutChange>,
    /// Where the screenshots may differ because of noise, or of changes that are not fresh.
    pub(super) explained: Vec<Rect>,
    /// Where they may because of those that are.
    pub(super) changed: Vec<Rect>,
    pages: Pages,
}

/// Adds to `edits` what persists and what stands, and where its own changes are.
pub(super) fn compare(
    work: &mut Work,
    pairing: Pairing,
    layouts: [Layout; 2],
    edits: &mut Edits,
    standing: &Standing,
) -> Result<LayoutEdits> {
    let pages = Pages::new(pairing, layouts)?;
    let mut causes = Causes::new(&pages);
    // A shift goes to the first cause that can explain it, so the surest come first.
    styles::compare(&mut causes, &work.differ.noise, &mut work.sheets);
    troubles::of_rendering(&mut causes, &mut work.sheets);
    for &(pair, touch) in &edits.touched {
        let cause = match touch {
            Touch::Fresh(_) => Cause::Edit,
            Touch::Persisting | Touch::Noise => Cause::Known,
        };
        let place = causes.touch(pair, cause, touch == Touch::Noise);
        if let Touch::Fresh(listed) = touch
            && let Some(change) = edits.fresh.changes.get_mut(listed)
        {
            change.place = place;
            let drawn = match pair {
                (None, Some(added)) => pages.look(added),
                (_, new) => new.and_then(|new| pages.element_around(new)).map_or(0, |index| pages.growth(index)),
            };
            change.unseen = change.unseen.wrapping_add(drawn);
        }
    }
    causes.pass_over_ignored();
    geometry::compare(&mut causes, &mut work.sheets);
    if causes.has_findings() {
        troubles::of_use(&mut causes, edits.fresh.count() > 0);
    }

    let (findings, [explained, changed]) = causes.conclude(|key| standing.contains_key(&key));
    let mut changes = Vec::new();
    for (key, change) in findings {
        edits.standing.insert(key, 1);
        if standing.contains_key(&key) { edits.persisting += 1 } else { changes.push(change) }
    }
    changes.sort_by_key(|change| change.kind);
    let omitted = changes.len().saturating_sub(MAX_LISTED);
    changes.truncate(MAX_LISTED);
    Ok(LayoutEdits { fresh: Changes { changes, omitted }, explained, changed, pages })
}

impl LayoutEdits {
    /// The texts that have the same place and style in both, with a pixel to either side.
    pub(super) fn unmoved_texts(&self) -> Vec<Rect> {
        let [was, now] = &self.pages.layouts;
        let is_unmoved = |&[old, new]: &[usize; 2]| {
            now.boxes[new].part == Part::Text
                && was.in_viewport(old) == now.in_viewport(new)
                && was.styles.get(was.boxes[old].style) == now.styles.get(now.boxes[new].style)
        };
        let on_screen = self.pages.pairs().filter(|[_, new]| self.pages.is_on_screen(NEW, *new));
        let rects = on_screen.filter(is_unmoved).map(|[_, new]| now.in_viewport(new));
        rects.map(|rect| Rect { x: rect.x - 1.0, width: rect.width + 2.0, ..rect }).collect()
    }

    /// The smallest element that holds most of each region.
    pub(super) fn beneath(&self, regions: &[Region], scale: f64) -> Vec<String> {
        let area = |rect: Rect| rect.width * rect.height;
        let holder = |region: &Region| {
            let [x, y, width, height] =
                [region.x, region.y, region.width, region.height].map(|it| f64::from(it) / scale);
            let region = Rect { x, y, width, height };
            let boxes = [NEW, OLD]
                .into_iter()
                .flat_map(|side| (0..self.pages.layouts[side].boxes.len()).rev().map(move |index| (side, index)));
            let elements = boxes.filter(|&(side, index)| self.pages.layouts[side].boxes[index].part == Part::Element);
            let placed = elements.map(|(side, index)| (side, index, self.pages.layouts[side].in_viewport(index)));
            let holding = placed
                .filter(|(.., rect)| rect.overlap(region).is_some_and(|shared| area(shared) >= 0.8 * area(region)));
            holding.min_by(|a, b| area(a.2).total_cmp(&area(b.2))).map(|(side, index, _)| self.pages.name(side, index))
        };
        let mut names: Vec<_> = regions.iter().take(MAX_NAMED_BENEATH).filter_map(holder).collect();
        names.dedup();
        names
    }
}
