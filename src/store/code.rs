//! The project's own files: which they are, how they differ from their commit, and how they differed between two runs.

mod content;
mod difference;
mod kinds;
mod project;
mod staleness;

pub(crate) use content::Content;
pub(crate) use difference::{CodeDifference, UnknownCode};
pub(crate) use kinds::{has_styles, is_markup, is_source, is_style_sheet};
pub(crate) use project::Project;
pub(crate) use staleness::edited_since;
