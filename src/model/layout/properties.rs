//! Lists the CSS properties whose computed values are recorded.
//!
//! Each one costs time in every capture, so a shorthand such as `margin` is recorded in place of its parts.

use Effect::{Arranges, Paints, PaintsAndMoves, Spaces};

/// A CSS property that is recorded for every box.
pub(crate) struct Property {
    pub(crate) name: &'static str,
    pub(crate) effect: Effect,
    /// Whether an element takes its parent's value when no rule sets one.
    pub(crate) is_inherited: bool,
}

/// How a change in a property shows on the page.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Effect {
    /// It changes how the box looks, or how it responds to the pointer.
    Paints,
    /// It changes how the box looks, and can also move or resize boxes.
    PaintsAndMoves,
    /// It affects only the positions and sizes of boxes.
    Arranges,
    /// Like `Arranges`, but its computed value is the space actually used, as for `margin: auto`. That value can change
    /// merely because another box did.
    Spaces,
}

/// Every property that is recorded.
pub(crate) const PROPERTIES: &[Property] = &[
    inherited("visibility", Paints),
    not_inherited("opacity", Paints),
    inherited("pointer-events", Paints),
    inherited("color", Paints),
    not_inherited("background-color", Paints),
    not_inherited("background-image", Paints),
    not_inherited("background-position", Paints),
    not_inherited("background-size", Paints),
    inherited("font-family", PaintsAndMoves),
    inherited("font-size", PaintsAndMoves),
    inherited("font-weight", PaintsAndMoves),
    inherited("font-style", PaintsAndMoves),
    inherited("letter-spacing", PaintsAndMoves),
    inherited("text-transform", PaintsAndMoves),
    not_inherited("text-decoration", Paints),
    inherited("text-shadow", Paints),
    not_inherited("text-overflow", Paints),
    not_inherited("border-width", PaintsAndMoves),
    not_inherited("border-style", Paints),
    not_inherited("border-color", Paints),
    not_inherited("border-radius", Paints),
    not_inherited("box-shadow", Paints),
    not_inherited("outline", Paints),
    inherited("cursor", Paints),
    inherited("user-select", Paints),
    inherited("accent-color", Paints),
    inherited("list-style-type", PaintsAndMoves),
    inherited("fill", Paints),
    inherited("stroke", Paints),
    not_inherited("object-fit", Paints),
    not_inherited("filter", Paints),
    not_inherited("clip-path", Paints),
    not_inherited("transform", PaintsAndMoves),
    not_inherited("rotate", PaintsAndMoves),
    not_inherited("overflow", PaintsAndMoves),
    not_inherited("position", PaintsAndMoves),
    not_inherited("z-index", Paints),
    not_inherited("display", Arranges),
    not_inherited("float", Arranges),
    not_inherited("flex-flow", Arranges),
    not_inherited("justify-content", Arranges),
    not_inherited("align-items", Arranges),
    not_inherited("gap", Arranges),
    inherited("line-height", Arranges),
    inherited("text-align", Arranges),
    inherited("white-space", Arranges),
    not_inherited("padding", Arranges),
    not_inherited("margin", Spaces),
];

const fn not_inherited(name: &'static str, effect: Effect) -> Property {
    Property {
        name,
        effect,
        is_inherited: false,
    }
}

const fn inherited(name: &'static str, effect: Effect) -> Property {
    Property {
        name,
        effect,
        is_inherited: true,
    }
}
