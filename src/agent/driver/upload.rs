//! Uploads files to a page. The relay checks the paths with the guard, as it does for any client.

use std::time::Duration;

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::element::Element;
use super::page::Page;
use super::pointer::Button;
use super::state::FileField;
use super::waiting::{Remark, TIMEOUT};
use crate::record::browser::cdp::dom::SetFileInputFilesParams;
use crate::record::browser::cdp::page::SetInterceptFileChooserDialogParams;

impl Page {
    /// Sets the files of the file input that `target` names. If `target` is something else, such as a button, it is
    /// clicked and the files go to the file chooser that opens.
    pub(crate) async fn upload(&self, target: &str, files: &[String]) -> Result<Vec<Remark>> {
        let paths = absolute_paths(files).context("A path is empty.")?;
        let ready = self
            .when_ready(target, |element| file_field_of(element, files.len()))
            .await?;
        let field = match &ready.prepared {
            Some(element) => FileField::of(element).await?,
            None => {
                let session = &ready.element.frame.session;
                self.connection.state.send_modify(|state| state.chooser = None);
                session.send(SetInterceptFileChooserDialogParams::new(true));
                let opened = self.click_to_open_chooser(target).await;
                session.send(SetInterceptFileChooserDialogParams::new(false));
                opened?
            }
        };
        field.set_files(paths).await?;
        Ok(ready.remarks())
    }

    async fn click_to_open_chooser(&self, target: &str) -> Result<FileField> {
        self.click(target, Button::Left, false).await?;
        let field = self.connection.wait_for(TIMEOUT, |state| state.chooser.clone()).await;
        field.context("The click opened no file chooser. Name the file field, or the button that opens it.")
    }
}

impl FileField {
    pub(super) async fn of(element: &Element) -> Result<Self> {
        Ok(Self {
            session: element.frame.session.clone(),
            node: element.describe().await?.backend_node_id,
        })
    }

    /// Sets the input's files. This has no deadline, since an `ask` rule may hold the upload for a person's approval.
    pub(super) async fn set_files(&self, paths: Vec<String>) -> Result<()> {
        let upload = SetFileInputFilesParams {
            backend_node_id: Some(self.node),
            ..SetFileInputFilesParams::new(paths)
        };
        self.session.within(Duration::MAX).call(upload).await?;
        Ok(())
    }
}

/// Resolves paths against our working directory, which the browser does not share.
pub(super) fn absolute_paths(files: &[String]) -> std::io::Result<Vec<String>> {
    let mut paths = Vec::new();
    for file in files {
        paths.push(std::path::absolute(file)?.to_string_lossy().into_owned());
    }
    Ok(paths)
}

/// Finds the file input that an element is, labels or wraps, if any. Fails if that input cannot accept `count` files.
async fn file_field_of(element: Element, count: usize) -> Result<Option<Element>> {
    let Some(field) = element.related("fileFieldOf", json!([])).await? else {
        return Ok(None);
    };
    field.attempt::<Value>("takesFiles", json!([count])).await?;
    Ok(Some(field))
}
