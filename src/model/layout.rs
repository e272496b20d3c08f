//! Describes where everything on a captured page was and how it was styled, and finds what a person could not see or
//! use as a result. Nothing here does I/O.

mod areas;
mod colour;
mod file;
mod page;
mod properties;
mod trouble;

pub(crate) use areas::Spot;
pub(crate) use colour::{with_comparable_colours, with_plain_colours};
pub(crate) use page::{Focus, Layout, LayoutBox, Part, Scroll, SelectedText, TextLine};
pub(crate) use properties::{Effect, PROPERTIES, Property};
pub(crate) use trouble::{Trouble, Troubles};
