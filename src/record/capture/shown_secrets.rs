//! Finds where a page shows secrets, so that they can also be hidden in a screenshot that is not part of a recorded
//! step.

use std::sync::Arc;

use anyhow::Result;

use super::survey::Question;
use super::tree::RawTree;
use crate::model::run::Rect;
use crate::record::page::Page;
use crate::store::redact::Redactor;

#[derive(Default)]
pub(crate) struct ShownSecrets {
    /// The areas to hide, in CSS pixels from the viewport's corner.
    pub(crate) areas: Vec<Rect>,
    /// The backend node ids of the fields that contain a secret.
    pub(crate) fields: Vec<i64>,
}

impl ShownSecrets {
    /// Finds exactly what a capture would hide, without recording anything.
    pub(in crate::record) async fn find(page: &Page, redactor: Arc<Redactor>) -> Result<Self> {
        let raw = RawTree::read(page, Question::Concealed).await?;
        tokio::task::spawn_blocking(move || Self::decode(raw, &redactor)).await?
    }

    fn decode(raw: RawTree, redactor: &Redactor) -> Result<Self> {
        let mut areas = raw.survey.masks.clone();
        let tree = raw.decode(redactor).map_err(anyhow::Error::msg)?;
        let (_, secret_spots) = redactor.page(&tree.dom);
        areas.extend(redactor.secret_areas(&tree.layout, &secret_spots));
        Ok(Self {
            areas,
            fields: tree.masked_fields,
        })
    }
}
