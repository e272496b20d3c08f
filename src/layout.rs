//! Where everything on a captured page was and how it was styled, and what that kept a person from seeing or using.
//! No I/O.

mod colour;
mod file;
mod page;
mod properties;
mod trouble;

pub(crate) use colour::with_plain_colours;
pub(crate) use page::{Layout, LayoutBox, Part, Scroll};
pub(crate) use properties::{Effect, PROPERTIES, Property};
pub(crate) use trouble::{Trouble, Troubles};
