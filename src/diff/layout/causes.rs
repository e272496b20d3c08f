//! Follows each change outwards through the boxes that it pushed, so that a shift is told once, by its cause.
//!
//! A box whose contents changed may rearrange its children. If that changes its own size, so may its parent, and
//! so on. What no cause reaches this way is a change in its own right.

use std::collections::HashMap;

use super::pages::{NEW, OLD, Pages, Shift};
use crate::diff::align::{Pair, hash};
use crate::diff::comparison::{LayoutChange, Whereabouts};
use crate::layout::Part;
use crate::run::Rect;

/// How far a glyph may overhang its box, and a shadow, an outline or a rounded corner.
const GLYPH_REACH: f64 = 3.0;
const DECORATION_REACH: f64 = 24.0;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Cause {
    /// A change to the DOM that is reported at this step.
    Edit,
    /// Noise, an ignored element, or a change to the DOM that an earlier step reported.
    Known,
    Finding(usize),
}

pub(super) struct Causes<'a> {
    pub(super) pages: &'a Pages,
    /// These three are for each new box.
    pub(super) shifts: Vec<Shift>,
    pushed_by: Vec<Option<Cause>>,
    rearranged_by: Vec<Option<Cause>>,
    findings: Vec<Finding>,
    by_key: HashMap<u64, usize>,
    /// Boxes that look different, by side.
    repainted: Vec<(Cause, usize, usize)>,
}

struct Finding {
    key: u64,
    change: LayoutChange,
    first: Option<usize>,
}

impl<'a> Causes<'a> {
    pub(super) fn new(pages: &'a Pages) -> Self {
        let count = pages.layouts[NEW].boxes.len();
        let (shifts, none) = ((0..count).map(|index| pages.shift(index)).collect(), vec![None; count]);
        Self {
            pages,
            shifts,
            pushed_by: none.clone(),
            rearranged_by: none,
            findings: Vec::new(),
            by_key: HashMap::new(),
            repainted: Vec::new(),
        }
    }

    pub(super) fn has_findings(&self) -> bool {
        !self.findings.is_empty()
    }

    /// Whether the box has changed its own place or size, and nothing explains that yet.
    pub(super) fn is_unexplained(&self, index: usize) -> bool {
        self.shifts[index].is_own() && self.pushed_by[index].is_none()
    }

    /// Boxes with equal keys make one finding, which stands for as long as a later step has that key too.
    pub(super) fn find(
        &mut self,
        key: impl std::hash::Hash,
        side: usize,
        index: usize,
        describe: impl FnOnce() -> LayoutChange,
    ) -> Cause {
        let (key, count) = (hash(key), self.findings.len());
        let number = *self.by_key.entry(key).or_insert(count);
        match self.findings.get_mut(number) {
            // One that can be seen in the screenshot makes the better example.
            Some(finding)
                if finding.change.place.as_ref().is_some_and(|it| it.off_screen.is_some())
                    && self.pages.is_on_screen(side, index) =>
            {
                (finding.change, finding.first) =
                    (LayoutChange { others: finding.change.others + 1, ..describe() }, (side == NEW).then_some(index));
            }
            Some(finding) => finding.change.others += 1,
            None => self.findings.push(Finding { key, change: describe(), first: (side == NEW).then_some(index) }),
        }
        self.repaint(Cause::Finding(number), side, index);
        Cause::Finding(number)
    }

    pub(super) fn repaint(&mut self, cause: Cause, side: usize, index: usize) {
        self.repainted.push((cause, side, index));
        self.repainted.extend(self.pages.partners[side][index].map(|partner| (cause, 1 - side, partner)));
    }

    /// Lets `cause` explain the rearranging of a box's children, and all that follows from that.
    pub(super) fn spread(&mut self, start: usize, cause: Cause) {
        let (layout, mut waiting) = (&self.pages.layouts[NEW], vec![start]);
        // The cells of a table share their widths, and what is inline shares its lines.
        let shares_room =
            |index| layout.style(index, "display").starts_with("table-") || layout.style(index, "display") == "inline";
        while let Some(index) = waiting.pop() {
            if self.rearranged_by[index].is_some() {
                continue;
            }
            self.rearranged_by[index] = Some(cause);
            // In plain flow a box keeps its size, whatever becomes of its neighbours.
            let display = layout.style(index, "display");
            let resizes_children = cause != Cause::Known
                || self.shifts[index].growth[0] != 0.0
                || ["flex", "grid", "table"].iter().any(|it| display.contains(it));
            for inner in self.pages.children[index].iter().copied().chain([index]) {
                let (shift, is_text) = (self.shifts[inner], layout.boxes[inner].part == Part::Text);
                if !shift.is_resized() || resizes_children || inner == index || is_text || shares_room(inner) {
                    self.pushed_by[inner] = self.pushed_by[inner].or(shift.is_own().then_some(cause));
                    waiting.extend((shift.is_resized() || shares_room(inner)).then_some(inner));
                }
            }
            // Lines flow round a float, in whichever box they are.
            if let Some(parent) = layout.boxes[index]
                .parent
                .filter(|_| self.shifts[index].is_resized() && matches!(layout.style(index, "float"), "left" | "right"))
            {
                waiting.extend(
                    (index..layout.boxes.len()).take_while(|&later| layout.lineage(later).any(|outer| outer == parent)),
                );
            }
            // A margin can pass through its parents, and move them.
            let shift = self.shifts[index];
            let reaches_out = shift.is_resized() || shares_room(index) || cause != Cause::Known && shift.is_any();
            waiting.extend(layout.boxes[index].parent.filter(|_| reaches_out));
        }
    }

    /// For a change around a box, as of its margin, which may move others and leave it as it was.
    pub(super) fn spread_around(&mut self, index: usize, cause: Cause) {
        self.spread(index, cause);
        self.pages.layouts[NEW].boxes[index].parent.into_iter().for_each(|parent| self.spread(parent, cause));
    }

    /// Takes in a pair of nodes that differ in the DOM, and says where they are.
    pub(super) fn touch(&mut self, (old, new): Pair, cause: Cause, is_noise: bool) -> Option<Whereabouts> {
        let (pages, mut place) = (self.pages, None);
        for (side, node) in [(OLD, old), (NEW, new)].into_iter().filter_map(|(side, node)| Some((side, node?))) {
            let (tree, layout) = (&pages.trees[side], &pages.layouts[side]);
            let is_whole = old.is_none() || new.is_none();
            let mut boxes: Vec<_> = tree
                .subtree(node)
                .take(if is_whole { usize::MAX } else { 1 })
                .filter_map(|node| pages.boxes[side][node])
                .collect();
            // The text of an option or a title shows elsewhere, or nowhere.
            let list = tree.lineage(node).take(4).find(|&outer| tree.nodes[outer].line.tag == "select");
            boxes.extend(list.and_then(|list| pages.boxes[side][list]));
            boxes.iter().for_each(|&index| self.repainted.push((cause, side, index)));
            let Some(&index) = boxes.first() else { continue };
            place = Some(pages.whereabouts(side, index));
            let Some(nearest) = pages.nearest_new(side, index) else { continue };
            let font_size: f64 = layout.style(index, "font-size").trim_end_matches("px").parse().unwrap_or_default();
            let may_wrap_otherwise =
                layout.boxes[index].part == Part::Text && layout.boxes[index].rect.height > 2.0 * font_size;
            if !is_noise || may_wrap_otherwise || self.shifts[nearest].is_resized() {
                self.spread_around(nearest, cause);
            }
        }
        place
    }

    pub(super) fn pass_over_ignored(&mut self) {
        let pages = self.pages;
        let ignored =
            |side: usize| (0..pages.nodes[side].len()).filter(move |&index| pages.nodes[side][index].is_none());
        let sizes = |side: usize| {
            ignored(side).map(move |index| pages.layouts[side].boxes[index].rect).map(|rect| (rect.width, rect.height))
        };
        let are_resized = !sizes(OLD).eq(sizes(NEW));
        for (side, index) in [OLD, NEW].into_iter().flat_map(|side| ignored(side).map(move |index| (side, index))) {
            self.repainted.push((Cause::Known, side, index));
            let outer = pages.layouts[side].boxes[index]
                .parent
                .filter(|&outer| are_resized && pages.nodes[side][outer].is_some());
            outer
                .and_then(|outer| pages.nearest_new(side, outer))
                .into_iter()
                .for_each(|outer| self.spread(outer, Cause::Known));
        }
    }

    /// Whatever has rearranged something around a box.
    pub(super) fn cause_around(&self, index: usize) -> Option<Cause> {
        self.pages.layouts[NEW].lineage(index).find_map(|outer| self.rearranged_by[outer])
    }

    pub(super) fn any_cause(&self) -> Option<Cause> {
        self.rearranged_by.iter().flatten().next().copied()
    }

    /// Each finding by its key, and the parts of the screen that are explained: by what is not fresh, and by what is.
    pub(super) fn conclude(mut self, is_standing: impl Fn(u64) -> bool) -> (Vec<(u64, LayoutChange)>, [Vec<Rect>; 2]) {
        let (pages, mut explained) = (self.pages, [Vec::new(), Vec::new()]);
        let standing: Vec<_> = self.findings.iter().map(|finding| is_standing(finding.key)).collect();
        let is_known = |cause| cause == Cause::Known || matches!(cause, Cause::Finding(number) if standing[number]);
        let reach = |side: usize, index: usize| {
            let (layout, part) = (&pages.layouts[side], &pages.layouts[side].boxes[index].part);
            let is_decorated =
                layout.style(index, "box-shadow") != "none" || !layout.style(index, "outline").contains("none");
            if is_decorated && *part != Part::Text { DECORATION_REACH } else { GLYPH_REACH }
        };
        let drawn = |side: usize, index: usize| grown(pages.layouts[side].in_viewport(index), reach(side, index));
        for &(cause, side, index) in &self.repainted {
            explained[usize::from(!is_known(cause))].push(drawn(side, index));
        }

        let page_cause = self.any_cause();
        for [old, new] in pages.pairs() {
            let (it, shift) = (&pages.layouts[NEW].boxes[new], self.shifts[new]);
            let carried = it.parent.and_then(|parent| self.pushed_by[parent]).filter(|_| shift.on_page != [0.0; 2]);
            self.pushed_by[new] = self.pushed_by[new].or(carried);
            if let Some(Cause::Finding(number)) =
                self.pushed_by[new].filter(|_| it.part == Part::Element && shift.on_page != [0.0; 2])
            {
                let finding = &mut self.findings[number];
                finding.change.moved += usize::from(finding.first != Some(new));
            }
            let (was, now) = (drawn(OLD, old), drawn(NEW, new));
            // What only a scroll has moved is left with no cause of its own.
            if let Some(cause) = self.pushed_by[new].or(page_cause).filter(|_| was != now) {
                let has_kept_corner =
                    (was.x, was.y) == (now.x, now.y) && it.part != Part::Text && !pages.children[new].is_empty();
                explained[usize::from(!is_known(cause))].extend(if has_kept_corner {
                    edges(was, now)
                } else {
                    [was, now]
                });
            }
        }
        let screen = Rect { x: 0.0, y: 0.0, ..pages.layouts[NEW].viewport };
        explained.iter_mut().for_each(|rects| rects.retain(|rect| rect.overlap(screen).is_some()));
        (self.findings.into_iter().map(|finding| (finding.key, finding.change)).collect(), explained)
    }
}

fn grown(rect: Rect, by: f64) -> Rect {
    Rect { x: rect.x - by, y: rect.y - by, width: rect.width + 2.0 * by, height: rect.height + 2.0 * by }
}

/// The strips that a box's right and bottom edges swept as it changed size.
fn edges(was: Rect, now: Rect) -> [Rect; 2] {
    let whole = was.union(now);
    let [across, down] = [now.width - was.width, now.height - was.height]
        .map(|growth| if growth == 0.0 { 0.0 } else { growth.abs() + 2.0 * DECORATION_REACH });
    [
        Rect { x: whole.x + whole.width - across, width: across, ..whole },
        Rect { y: whole.y + whole.height - down, height: down, ..whole },
    ]
}
