//! The computed styles that are recorded. Each costs time in every capture, so shorthands stand for their parts.

use Effect::{Arranges, Paints, PaintsAndMoves, Spaces};

pub(crate) struct Property {
    pub(crate) name: &'static str,
    pub(crate) effect: Effect,
    pub(crate) is_inherited: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Effect {
    /// A person sees or feels it.
    Paints,
    /// The same, and it changes sizes.
    PaintsAndMoves,
    /// It matters only by where things end up.
    Arranges,
    /// The same, but the browser gives the space that was used, which follows from other boxes too.
    Spaces,
}

const fn own(name: &'static str, effect: Effect) -> Property {
    Property { name, effect, is_inherited: false }
}

const fn inherited(name: &'static str, effect: Effect) -> Property {
    Property { name, effect, is_inherited: true }
}

pub(crate) const PROPERTIES: &[Property] = &[
    inherited("visibility", Paints),
    own("opacity", Paints),
    inherited("pointer-events", Paints),
    inherited("color", Paints),
    own("background-color", Paints),
    own("background-image", Paints),
    own("background-position", Paints),
    own("background-size", Paints),
    inherited("font-family", PaintsAndMoves),
    inherited("font-size", PaintsAndMoves),
    inherited("font-weight", PaintsAndMoves),
    inherited("font-style", PaintsAndMoves),
    inherited("letter-spacing", PaintsAndMoves),
    inherited("text-transform", PaintsAndMoves),
    own("text-decoration", Paints),
    inherited("text-shadow", Paints),
    own("text-overflow", Paints),
    own("border-width", PaintsAndMoves),
    own("border-style", Paints),
    own("border-color", Paints),
    own("border-radius", Paints),
    own("box-shadow", Paints),
    own("outline", Paints),
    inherited("cursor", Paints),
    inherited("user-select", Paints),
    inherited("accent-color", Paints),
    inherited("list-style-type", PaintsAndMoves),
    inherited("fill", Paints),
    inherited("stroke", Paints),
    own("object-fit", Paints),
    own("filter", Paints),
    own("clip-path", Paints),
    own("transform", PaintsAndMoves),
    own("rotate", PaintsAndMoves),
    own("overflow", PaintsAndMoves),
    own("position", PaintsAndMoves),
    own("z-index", Paints),
    own("display", Arranges),
    own("float", Arranges),
    own("flex-flow", Arranges),
    own("justify-content", Arranges),
    own("align-items", Arranges),
    own("gap", Arranges),
    inherited("line-height", Arranges),
    inherited("text-align", Arranges),
    inherited("white-space", Arranges),
    own("padding", Arranges),
    own("margin", Spaces),
];
