//! Explains why a page looks wrong.
//!
//! The scripts in `scripts/` measure the page from inside. The Rust code uses CDP to get what a script cannot see, such
//! as the matched CSS rules, and formats the result.

mod cascade;
mod checks;
mod diagnosis;
mod scripts;
mod source_maps;
mod whole_page;

pub(crate) use checks::{Check, inspect};
pub(crate) use diagnosis::Diagnosis;
pub(crate) use source_maps::SourceMaps;
