//! Reads each format into the same tree of named values, which remember where they were written.

mod json;
mod markup;
mod multipart;
mod node;
mod pairs;
mod yaml;

pub(super) use json::json_in;
pub(super) use markup::{html, xml};
pub(super) use multipart::multipart;
pub(super) use node::{Content, Kind, Node, Value};
pub(super) use pairs::{events, form, is_form, queries_in};
pub(super) use yaml::yaml;
