//! Removes secrets from everything that a run stores. [`Writer`] is the only way to write a run, and it always redacts.
//!
//! `formats` parses a text into named values, and `scan` walks them, using `names` and `values` to classify each one. A
//! secret is replaced in place by a marker such as `REDACTED_3`. It is also learnt: `known` remembers the value, so
//! that it is removed wherever else it appears. `spots` finds where a page displays a secret, so that it can be painted
//! out of the screenshot. When the run ends, `again` makes a second pass to remove each secret from the files that were
//! written before it was learnt.

mod again;
mod bands;
mod command;
mod console_budget;
mod edits;
mod environment;
mod escapes;
mod fields;
mod files;
mod flow;
mod formats;
mod headers;
mod killed;
mod known;
mod lessons;
mod lines;
mod media_type;
mod names;
mod naming;
mod output;
mod paint;
mod redactor;
mod scan;
mod search;
mod shapes;
mod source;
mod spellings;
mod split;
mod spots;
#[cfg(test)]
mod tests;
mod values;
mod writer;

pub(crate) use fields::{FieldFacts, FieldSecrecy};
pub(crate) use flow::Flow;
pub(crate) use killed::{RecoveryFiles, redact_if_killed, redact_with_lessons};
pub(crate) use known::Typed;
pub(crate) use names::Names;
pub(crate) use naming::Naming;
pub(crate) use paint::paint;
pub(crate) use redactor::{Redactor, is_binary};
pub(crate) use writer::{FinalStatus, Writer};
