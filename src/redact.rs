//! Redaction, and the writer that puts nothing into a run without it.
//!
//! `formats` parses a text into named values, `names` and `values` judge each, and `scan` goes on into those that hold
//! a format in turn. What it finds is replaced where it stands, and is from then on `known` wherever it turns up.

mod command;
mod edits;
mod escapes;
mod files;
mod formats;
mod headers;
mod known;
mod lines;
mod names;
mod redactor;
mod scan;
mod search;
mod shapes;
#[cfg(test)]
mod tests;
mod values;
mod writer;

pub(crate) use names::{Names, purpose_of};
pub(crate) use redactor::{Redactor, is_binary};
pub(crate) use values::Flow;
pub(crate) use writer::{FinalStatus, Naming, Writer};
