//! Tells the driver's scripts which fields are secret, so that they return the redaction marker in place of those
//! fields' values.

use anyhow::Result;
use serde_json::json;

use super::element::Element;
use super::page::Page;
use crate::model::run::MARKER;
use crate::record::browser::cdp::dom::BackendNodeId;
use crate::store::redact::{FieldFacts, FieldSecrecy};

impl Page {
    /// Masks the secret fields at and under `element`. Call it before reading a value or HTML with `readElement`.
    pub(crate) async fn mask_secret_fields(&self, element: &Element) -> Result<()> {
        for node in self.shown_secrets().await?.fields {
            if let Some(field) = element.frame.node(BackendNodeId::new(node)).await? {
                field.call::<()>("maskField", json!([MARKER])).await?;
            }
        }

        // `shown_secrets` misses a field that has been emptied, but its `value` attribute still has the initial value.
        let prefilled: Vec<FieldFacts> = element.call("prefilledFields", json!([])).await?;
        let mut secret_indexes = Vec::new();
        for (index, facts) in prefilled.iter().enumerate() {
            if self.redactor().judge_field(facts) != FieldSecrecy::Ordinary {
                secret_indexes.push(index);
            }
        }
        element
            .call("maskPrefilledFields", json!([secret_indexes, MARKER]))
            .await
    }
}
