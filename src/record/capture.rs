//! A page's screenshot and DOM.

pub(crate) mod dom;
pub(crate) mod mask;
pub(crate) mod pending;
pub(crate) mod read;
pub(crate) mod settle;
