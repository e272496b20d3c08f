//! Why a page looks wrong.

pub(crate) mod cascade;
pub(crate) mod checks;
