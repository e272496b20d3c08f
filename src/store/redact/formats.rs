//! Parses JSON, HTML, forms and other formats into one kind of tree, whose named values keep their byte ranges in the
//! source text.

mod csv;
mod flat;
mod json;
mod markup;
mod multipart;
mod node;
mod pairs;
mod tables;
mod yaml;

pub(super) use csv::csv;
pub(super) use flat::{Reference, references};
pub(super) use json::json_in;
pub(super) use markup::{html, xml};
pub(super) use multipart::multipart;
pub(super) use node::{Content, Kind, Node, Value};
pub(super) use pairs::{events, form, is_form, queries_in};
pub(super) use yaml::yaml;
