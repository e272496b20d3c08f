//! Finds the secrets in a text. It parses the text, checks each value against its name, and scans recursively inside
//! the values that are not secrets themselves.
//!
//! `context` defines a scan's state. `text` detects a text's format, and `tree` walks the parsed nodes. The two call
//! each other, since a value may contain another format. `declared` handles records such as
//! `{"name": "password", "value": …}`, where one field names another.

mod context;
mod declared;
mod text;
mod tree;

pub(super) use context::Scan;
