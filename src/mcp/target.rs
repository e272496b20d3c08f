//! The arguments by which a tool is told of an element.

use anyhow::{Context, Result};
use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Clone, Default, Deserialize, JsonSchema)]
pub(super) struct Target {
    // Twenty tools have these, so the instructions describe them once.
    #[serde(rename = "ref")]
    reference: Option<String>,
    selector: Option<String>,
}

impl Target {
    /// Either field may hold either kind.
    pub(super) fn text(&self) -> Option<&str> {
        [&self.reference, &self.selector].into_iter().flatten().map(|text| text.trim()).find(|text| !text.is_empty())
    }

    pub(super) fn required(&self) -> Result<&str> {
        required(self.text().unwrap_or_default())
    }
}

pub(super) fn required(text: &str) -> Result<&str> {
    let text = Some(text.trim()).filter(|text| !text.is_empty());
    text.context("Name the element: give a `ref` from browser_snapshot, or a `selector`.")
}
