//! Why a page looks wrong. The measuring is in `scripts/`; the rest gathers what a script cannot see, and words the answer.

mod cascade;
mod checks;
mod diagnosis;
mod scripts;
mod source_maps;
mod whole_page;

pub(crate) use checks::{Check, inspect};
pub(crate) use diagnosis::Diagnosis;
pub(crate) use source_maps::SourceMaps;
