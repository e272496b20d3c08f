//! Finds the boxes of the elements that have the focus and the selection.

use serde::Deserialize;

use crate::model::layout::{Focus, SelectedText};
use crate::model::run::Rect;

/// What the observer script in one frame says of its focus and its selection.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct ReportedFocus {
    focused: Option<ElementPlace>,
    selected: Option<ReportedSelection>,
}

#[derive(Deserialize)]
struct ReportedSelection {
    element: ElementPlace,
    range: Option<[usize; 2]>,
}

/// A script has no access to CDP's node ids, so it identifies an element by its name and its box.
#[derive(Deserialize)]
struct ElementPlace {
    name: String,
    /// The box is measured from the corner of the element's document.
    #[serde(flatten)]
    bounds: Rect,
}

impl ReportedFocus {
    /// Notes in `focus` whether the element with this name and these bounds has the focus or the selection. `index` is
    /// its box.
    pub(super) fn match_box(&self, name: &str, bounds: Rect, index: usize, focus: &mut Focus) {
        if self.focused.as_ref().is_some_and(|place| place.is_of(name, bounds)) {
            focus.element = Some(index);
        }
        if let Some(selected) = &self.selected
            && selected.element.is_of(name, bounds)
        {
            focus.selection = Some(SelectedText {
                element: index,
                range: selected.range,
            });
        }
    }
}

impl ElementPlace {
    fn is_of(&self, name: &str, bounds: Rect) -> bool {
        let differences = [
            self.bounds.x - bounds.x,
            self.bounds.y - bounds.y,
            self.bounds.width - bounds.width,
            self.bounds.height - bounds.height,
        ];
        self.name == name && differences.iter().all(|difference| difference.abs() < 1.0)
    }
}
