//! Redaction, and the writer that puts nothing into a run without it.

mod files;
mod known;
mod lines;
mod places;
mod redactor;
#[cfg(test)]
mod tests;
mod writer;

pub(crate) use known::MARKER;
pub(crate) use places::is_secret_name;
pub(crate) use redactor::{Redactor, is_binary};
pub(crate) use writer::{FinalStatus, Naming, Writer};
