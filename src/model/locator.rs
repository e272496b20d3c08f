//! Builds locators, which describe a recorded element in several ways, and uses them to find the same element in a
//! later run. If the match is ambiguous, no element is chosen.
//!
//! The JavaScript in this folder runs in the page, and only reports candidates. The Rust code, which does no I/O,
//! decides which of them to store and whether a match is certain.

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
