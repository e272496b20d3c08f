//! Turns the results of a comparison into English, for the terminal, Markdown, JUnit, JSON and the HTML report.
//!
//! An accepted change is matched by a hash that does not depend on this text, so rewording does not invalidate it.

pub(super) mod caveats;
pub(super) mod descriptions;
pub(super) mod headline;
pub(super) mod lines;
pub(super) mod phrases;
pub(super) mod proof;
pub(super) mod sentences;
