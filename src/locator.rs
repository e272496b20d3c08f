//! Names an element in several ways, and says which element of a later page those names mean. In doubt, none.
//!
//! The scripts here only report what a page holds, to the recorder and to the driver alike. What is kept and what is
//! certain is decided in Rust, with no I/O.

mod choosing;
mod generated;
mod legacy;
mod naming;
#[cfg(test)]
mod tests;

pub(crate) use choosing::{Doubt, Matches, choose};
pub(crate) use generated::is_generated;
pub(crate) use legacy::from_dom_file;
pub(crate) use naming::{Draft, in_words, name};

pub(crate) const SCRIPTS: [&str; 3] =
    [include_str!("locator/roles.js"), include_str!("locator/rows.js"), include_str!("locator/ways.js")];
