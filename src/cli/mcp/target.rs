//! The `ref` and `selector` arguments, which identify the element that a tool acts on.

use anyhow::{Result, ensure};
use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Clone, Default, Deserialize, JsonSchema)]
pub(super) struct Target {
    // These fields have no doc comments, which would be repeated in twenty schemas. `instructions.txt` describes them.
    #[serde(rename = "ref")]
    reference: Option<String>,
    selector: Option<String>,
}

impl Target {
    /// Returns the ref or the selector, whichever is given. Models mix the two up, so either field may have either
    /// kind.
    pub(super) fn text(&self) -> Option<&str> {
        [&self.reference, &self.selector]
            .into_iter()
            .flatten()
            .map(|text| text.trim())
            .find(|text| !text.is_empty())
    }

    /// Works like [`Self::text`], for a tool that cannot do without an element.
    pub(super) fn required(&self) -> Result<&str> {
        required(self.text().unwrap_or_default())
    }
}

/// Trims a ref or a selector, and fails if nothing is left.
pub(super) fn required(text: &str) -> Result<&str> {
    let text = text.trim();
    ensure!(
        !text.is_empty(),
        "Name the element: give a `ref` from browser_snapshot, or a `selector`."
    );
    Ok(text)
}
