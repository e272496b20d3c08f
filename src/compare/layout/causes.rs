//! Attributes each shift (a change in a box's position or size) to the change that caused it, so that only the cause is
//! reported.
//!
//! A box whose contents changed may rearrange its children. If that resizes the box, its parent may rearrange its
//! children too, and so on outwards. A shift that no cause reaches this way is reported as a change of its own.
//!
//! A "new box" is any box of the new run's layout, whether or not the old layout has it too.

use std::collections::{HashMap, HashSet};
use std::hash::Hash;

use super::pages::{ACROSS, Pages, Shift, other, size};
use crate::compare::align::{Pair, hash};
use crate::compare::edits::Standing;
use crate::compare::layout_change::{LayoutChange, ScreenPosition};
use crate::compare::sides::{NEW, OLD};
use crate::model::layout::{Layout, Part};
use crate::model::run::Rect;

/// A report outlines at most this many further elements that have one change.
const MAX_OTHER_RECTS: usize = 40;

/// How many CSS pixels a glyph may overhang its box.
const GLYPH_REACH: f64 = 3.0;
/// How many CSS pixels a shadow, an outline or a rounded corner may paint away from its box's edge.
const DECORATION_REACH: f64 = 24.0;

/// Why a box looks different, or has moved.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Cause {
    /// A change to the DOM that is reported at this step.
    Edit,
    /// Noise, an ignored element, or a change to the DOM that an earlier step reported.
    Known,
    /// The layout change with this index in `Causes::findings`.
    Finding(usize),
}

/// How a node differs in the DOM.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Content {
    Changed,
    /// It differs only in noise, which moves nothing unless its size changed.
    Noise,
}

/// The layout changes found so far, and the boxes that each cause explains.
pub(super) struct Causes<'a> {
    pub(super) pages: &'a Pages,
    /// For each new box, how it differs from its old counterpart.
    pub(super) shifts: Vec<Shift>,
    /// For each new box, what explains its own shift.
    pushed_by: Vec<Option<Cause>>,
    /// For each new box, what explains the shifts of its children.
    rearranged_by: Vec<Option<Cause>>,
    /// The changes that the tab's earlier steps had.
    earlier: &'a Standing,
    findings: Vec<LayoutFinding>,
    /// The index of each finding, by its signature and by whether it persists.
    finding_numbers: HashMap<(u64, bool), usize>,
    repainted: Vec<Repainted>,
}

/// One change to the layout, which may be to many boxes.
pub(super) struct LayoutFinding {
    /// The hashes by which later steps recognise the change: one of the change itself, and one for each kind of element
    /// that has it.
    pub(super) signatures: HashSet<u64>,
    /// Whether an earlier step had this change on the same kinds of element.
    pub(super) is_persisting: bool,
    pub(super) change: LayoutChange,
    /// The box that `change` describes, if it is in the new layout.
    example: Option<usize>,
}

/// The parts of the screen in which the screenshots may differ, in CSS pixels.
#[derive(Default)]
pub(in crate::compare) struct Areas {
    /// These may differ because of noise, or of changes that an earlier step reported.
    pub(in crate::compare) known: Vec<Rect>,
    /// These may differ because of changes that are reported at this step.
    pub(in crate::compare) fresh: Vec<Rect>,
}

/// A box that looks different.
struct Repainted {
    cause: Cause,
    side: usize,
    index: usize,
}

impl<'a> Causes<'a> {
    pub(super) fn new(pages: &'a Pages, earlier: &'a Standing) -> Self {
        let count = pages.layouts[NEW].boxes.len();
        Self {
            pages,
            shifts: (0..count).map(|index| pages.shift(index)).collect(),
            pushed_by: vec![None; count],
            rearranged_by: vec![None; count],
            findings: Vec::new(),
            finding_numbers: HashMap::new(),
            earlier,
            repainted: Vec::new(),
        }
    }

    pub(super) fn has_findings(&self) -> bool {
        !self.findings.is_empty()
    }

    pub(super) fn has_edit_shifted_a_box(&self) -> bool {
        self.pushed_by.contains(&Some(Cause::Edit))
    }

    /// Whether a new box has changed its own position or size, and nothing explains that yet.
    pub(super) fn is_unexplained(&self, index: usize) -> bool {
        self.shifts[index].is_own() && self.pushed_by[index].is_none()
    }

    /// Reports a change to a box. Boxes with an equal `signature` make one finding, which describes only one of them.
    ///
    /// The boxes whose kind of element had the change at an earlier step make a finding of their own, so that a change
    /// to a heading on one page does not hide the same change to a table on the next.
    pub(super) fn report(
        &mut self,
        signature: impl Hash,
        side: usize,
        index: usize,
        describe: impl FnOnce() -> LayoutChange,
    ) -> Cause {
        let cause = self.report_undrawn(signature, side, index, describe);
        self.repaint(cause, side, index);
        cause
    }

    /// The new boxes whose pixels some cause explains.
    pub(super) fn repainted_boxes(&self) -> impl Iterator<Item = usize> {
        let new = self.repainted.iter().filter(|repainted| repainted.side == NEW);
        new.map(|repainted| repainted.index)
    }

    /// The new boxes that a finding has changed the look of.
    pub(super) fn reported_boxes(&self) -> HashSet<usize> {
        let is_reported =
            |repainted: &&Repainted| repainted.side == NEW && matches!(repainted.cause, Cause::Finding(_));
        self.repainted
            .iter()
            .filter(is_reported)
            .map(|repainted| repainted.index)
            .collect()
    }

    /// Does what [`Self::report`] does, for a change that is not in the screenshots and so explains none of their pixels.
    pub(super) fn report_undrawn(
        &mut self,
        signature: impl Hash,
        side: usize,
        index: usize,
        describe: impl FnOnce() -> LayoutChange,
    ) -> Cause {
        let signature = hash(signature);
        let signature_here = hash((signature, self.pages.kind_of_element(side, index)));
        let is_persisting = self.earlier.contains_key(&signature_here);
        let example = (side == NEW).then_some(index);
        let number = *self
            .finding_numbers
            .entry((signature, is_persisting))
            .or_insert(self.findings.len());
        if let Some(finding) = self.findings.get_mut(number) {
            finding.signatures.insert(signature_here);
            let change = &mut finding.change;
            // A box that can be seen in the screenshot makes the better example.
            if change.position.off_screen.is_some() && self.pages.is_on_screen(side, index) {
                let former = std::mem::replace(change, describe());
                change.others = former.others;
                change.others.push(former.name);
                change.repeats_earlier = former.repeats_earlier;
                finding.example = example;
            } else {
                change.others.push(self.pages.name(side, index));
                if change.other_rects.len() < MAX_OTHER_RECTS && self.pages.is_on_screen(side, index) {
                    change.other_rects.push(self.pages.position(side, index).rect);
                }
            }
        } else {
            self.findings.push(LayoutFinding {
                signatures: HashSet::from([signature, signature_here]),
                is_persisting,
                change: LayoutChange {
                    repeats_earlier: self.earlier.contains_key(&signature),
                    ..describe()
                },
                example,
            });
        }
        Cause::Finding(number)
    }

    /// Notes that a box and its counterpart look different.
    pub(super) fn repaint(&mut self, cause: Cause, side: usize, index: usize) {
        self.repaint_alone(cause, side, index);
        if let Some(partner) = self.pages.partners[side][index] {
            self.repaint_alone(cause, other(side), partner);
        }
    }

    /// Marks `cause` as rearranging the children of the new box `start`, and propagates it to every box that this can
    /// shift.
    pub(super) fn spread(&mut self, start: usize, cause: Cause) {
        let pages = self.pages;
        let layout = &pages.layouts[NEW];
        let mut waiting = vec![start];
        while let Some(index) = waiting.pop() {
            if self.rearranged_by[index].is_some() {
                continue;
            }
            self.rearranged_by[index] = Some(cause);
            self.attribute_children(index, cause, &mut waiting);

            let Some(parent) = layout.boxes[index].parent else {
                continue;
            };
            let shift = self.shifts[index];
            // Text wraps around a float, so resizing one can affect all the later boxes within its parent.
            if shift.is_resized() && matches!(layout.style(index, "float"), "left" | "right") {
                let is_in_parent = |&later: &usize| layout.lineage(later).any(|outer| outer == parent);
                waiting.extend((index..layout.boxes.len()).take_while(is_in_parent));
            }
            // A margin can collapse through its parents, and move them.
            let may_move_parent = cause != Cause::Known && shift.is_any();
            if shift.is_resized() || depends_on_neighbours(layout, index) || may_move_parent {
                waiting.push(parent);
            }
        }
    }

    /// Spreads `cause` from a box and from its parent. A change such as a new margin can move the siblings and leave
    /// the box itself as it was.
    pub(super) fn spread_around(&mut self, index: usize, cause: Cause) {
        self.spread(index, cause);
        if let Some(parent) = self.pages.layouts[NEW].boxes[index].parent {
            self.spread(parent, cause);
        }
    }

    /// Registers a pair of nodes that differ in the DOM as a cause. Returns their screen position, from the new side if
    /// possible.
    pub(super) fn touch(&mut self, pair: Pair, cause: Cause, content: Content) -> Option<ScreenPosition> {
        let pages = self.pages;
        let mut position = None;
        for side in [OLD, NEW] {
            let boxes = boxes_showing(pages, pair, side);
            for &index in &boxes {
                self.repaint_alone(cause, side, index);
            }
            let Some(&outermost) = boxes.first() else { continue };
            position = Some(pages.position(side, outermost));
            let Some(nearest) = pages.nearest_new(side, outermost) else {
                continue;
            };
            let may_move_others = content == Content::Changed
                || is_text_of_several_lines(&pages.layouts[side], outermost)
                || self.shifts[nearest].is_resized();
            if may_move_others {
                self.spread_around(nearest, cause);
            }
        }
        position
    }

    /// Treats the boxes of ignored elements as known noise, along with the boxes that they displaced if their sizes
    /// changed.
    pub(super) fn pass_over_ignored(&mut self) {
        let pages = self.pages;
        let ignored =
            |side: usize| (0..pages.nodes[side].len()).filter(move |&index| pages.nodes[side][index].is_none());
        let sizes = |side: usize| ignored(side).map(move |index| size(&pages.layouts[side], index));
        let are_resized = !sizes(OLD).eq(sizes(NEW));
        for side in [OLD, NEW] {
            for index in ignored(side) {
                self.repaint_alone(Cause::Known, side, index);
                if are_resized
                    && let Some(parent) = pages.layouts[side].boxes[index].parent
                    && pages.nodes[side][parent].is_some()
                    && let Some(nearest) = pages.nearest_new(side, parent)
                {
                    self.spread(nearest, Cause::Known);
                }
            }
        }
    }

    /// Returns the cause that rearranged this new box, or else its nearest rearranged ancestor.
    pub(super) fn cause_around(&self, index: usize) -> Option<Cause> {
        self.pages.layouts[NEW]
            .lineage(index)
            .find_map(|outer| self.rearranged_by[outer])
    }

    /// The first cause on the page that has rearranged anything.
    pub(super) fn any_cause(&self) -> Option<Cause> {
        self.rearranged_by.iter().flatten().next().copied()
    }

    /// Returns the findings, and the parts of the screen that the causes explain.
    pub(super) fn conclude(mut self) -> (Vec<LayoutFinding>, Areas) {
        self.inherit_causes_from_parents();
        let areas = self.areas();
        (self.findings, areas)
    }

    /// Like `repaint`, but without the box's counterpart.
    fn repaint_alone(&mut self, cause: Cause, side: usize, index: usize) {
        self.repainted.push(Repainted { cause, side, index });
    }

    /// Attributes the shifts of a box and its children to `cause`. Boxes that may be rearranged in turn are added to
    /// `waiting`.
    fn attribute_children(&mut self, index: usize, cause: Cause, waiting: &mut Vec<usize>) {
        let pages = self.pages;
        let layout = &pages.layouts[NEW];
        // In normal flow, noise in one box cannot resize its siblings. In a flex, grid or table container it can.
        let display = layout.style(index, "display");
        let resizes_children = cause != Cause::Known
            || self.shifts[index].growth[ACROSS] != 0.0
            || ["flex", "grid", "table"].iter().any(|kind| display.contains(kind));
        for inner in pages.children[index].iter().copied().chain([index]) {
            let shift = self.shifts[inner];
            let is_text = layout.boxes[inner].part == Part::Text;
            let may_be_resized = resizes_children || inner == index || is_text || depends_on_neighbours(layout, inner);
            if shift.is_resized() && !may_be_resized {
                continue;
            }
            if shift.is_own() {
                self.pushed_by[inner].get_or_insert(cause);
            }
            if shift.is_resized() || depends_on_neighbours(layout, inner) {
                waiting.push(inner);
            }
        }
    }

    /// Gives a box that only moved with its parent the parent's cause, and counts the elements that each finding moved.
    fn inherit_causes_from_parents(&mut self) {
        let pages = self.pages;
        for [_, new] in pages.pairs() {
            if !self.shifts[new].has_moved_on_page() {
                continue;
            }
            let moved = &pages.layouts[NEW].boxes[new];
            if self.pushed_by[new].is_none() {
                self.pushed_by[new] = moved.parent.and_then(|parent| self.pushed_by[parent]);
            }
            if let Some(Cause::Finding(number)) = self.pushed_by[new]
                && moved.part == Part::Element
                && self.findings[number].example != Some(new)
            {
                self.findings[number].change.moved += 1;
            }
        }
    }

    fn areas(&self) -> Areas {
        let pages = self.pages;
        let screen = Rect {
            x: 0.0,
            y: 0.0,
            ..pages.layouts[NEW].viewport
        };
        let mut areas = Areas::default();
        let mut add = |cause: Cause, rect: Rect| {
            let is_known = match cause {
                Cause::Known => true,
                Cause::Edit => false,
                Cause::Finding(number) => self.findings[number].is_persisting,
            };
            let rects = if is_known { &mut areas.known } else { &mut areas.fresh };
            if rect.overlap(screen).is_some() {
                rects.push(rect);
            }
        };
        for &Repainted { cause, side, index } in &self.repainted {
            add(cause, painted_area(&pages.layouts[side], index));
        }

        // A box that moved only because the page scrolled has no cause of its own. Any cause on the page may explain
        // the scroll.
        let page_cause = self.any_cause();
        for [old, new] in pages.pairs() {
            let Some(cause) = self.pushed_by[new].or(page_cause) else {
                continue;
            };
            let was = painted_area(&pages.layouts[OLD], old);
            let now = painted_area(&pages.layouts[NEW], new);
            if was == now {
                continue;
            }
            // If a container was only resized, just its moved edges are added. Its children get their own areas.
            let is_container = pages.layouts[NEW].boxes[new].part != Part::Text && !pages.children[new].is_empty();
            let has_kept_corner = was.x == now.x && was.y == now.y;
            let rects = if is_container && has_kept_corner {
                swept_edges(was, now)
            } else {
                [was, now]
            };
            for rect in rects {
                add(cause, rect);
            }
        }
        areas
    }
}

/// Whether a box's layout depends on its neighbours: table cells share column widths, and inline boxes share lines.
fn depends_on_neighbours(layout: &Layout, index: usize) -> bool {
    let display = layout.style(index, "display");
    display.starts_with("table-") || display == "inline"
}

/// The boxes of one side that show how a pair of nodes differs, the outermost first.
fn boxes_showing(pages: &Pages, pair: Pair, side: usize) -> Vec<usize> {
    let Some(node) = [pair.old, pair.new][side] else {
        return Vec::new();
    };
    let tree = &pages.trees[side];
    let nodes = if pair.matched().is_some() {
        node..node + 1
    } else {
        tree.subtree(node)
    };
    // An option's text has no box of its own, and is drawn in its `<select>`. That is at most the fourth node up: text,
    // `<option>`, `<optgroup>`, `<select>`.
    let list = tree
        .lineage(node)
        .take(4)
        .find(|&outer| tree.nodes[outer].line.tag == "select");
    nodes.chain(list).filter_map(|node| pages.boxes[side][node]).collect()
}

/// Such a text may wrap differently and still have the same size.
fn is_text_of_several_lines(layout: &Layout, index: usize) -> bool {
    let font_size: f64 = layout
        .style(index, "font-size")
        .trim_end_matches("px")
        .parse()
        .unwrap_or_default();
    layout.boxes[index].part == Part::Text && layout.boxes[index].rect.height > 2.0 * font_size
}

/// The part of the screen that a box may draw on.
fn painted_area(layout: &Layout, index: usize) -> Rect {
    let is_decorated = layout.style(index, "box-shadow") != "none" || !layout.style(index, "outline").contains("none");
    let reach = if is_decorated && layout.boxes[index].part != Part::Text {
        DECORATION_REACH
    } else {
        GLYPH_REACH
    };
    let rect = layout.in_viewport(index);
    Rect {
        x: rect.x - reach,
        y: rect.y - reach,
        width: rect.width + 2.0 * reach,
        height: rect.height + 2.0 * reach,
    }
}

/// Returns the strips between the old and the new position of a resized box's right and bottom edges.
fn swept_edges(was: Rect, now: Rect) -> [Rect; 2] {
    let thickness = |growth: f64| {
        if growth == 0.0 {
            0.0
        } else {
            growth.abs() + 2.0 * DECORATION_REACH
        }
    };
    let whole = was.union(now);
    let width = thickness(now.width - was.width);
    let height = thickness(now.height - was.height);
    let right = Rect {
        x: whole.x + whole.width - width,
        width,
        ..whole
    };
    let bottom = Rect {
        y: whole.y + whole.height - height,
        height,
        ..whole
    };
    [right, bottom]
}
