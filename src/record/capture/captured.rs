//! A finished capture, and how it is decoded from the browser's CDP responses.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::settle::Unsettled;
use super::survey::Survey;
use super::tree::RawTree;
use crate::model::layout::Layout;
use crate::model::run::{Awaited, Viewport};
use crate::record::browser::cdp::page::CaptureScreenshotReturns;
use crate::record::browser::freeze::Reading;
use crate::store::redact::{Redactor, paint};
use crate::store::run::sha256;

/// A page at one moment. Its DOM and its picture are redacted when they are stored, when more secrets may be known.
pub(crate) struct Captured {
    /// The screenshot, as a PNG.
    pub(crate) picture: Vec<u8>,
    pub(crate) picture_hash: String,
    pub(crate) dom: String,
    pub(crate) dom_hash: String,
    pub(crate) layout: Layout,
    pub(crate) layout_hash: String,
    pub(crate) url: String,
    pub(crate) viewport: Option<Viewport>,
    /// When the page reached this state, in milliseconds since the epoch.
    pub(crate) since: u64,
    /// The page's frozen clock and time zone.
    pub(crate) reading: Reading,
    /// The outline of each of the page's documents, sorted.
    pub(crate) outlines: Vec<u32>,
    pub(crate) unsettled: Option<Unsettled>,
    /// Describes a part of the page that is missing from `dom`.
    pub(crate) gap: Option<String>,
}

/// The browser's responses for one capture, not yet parsed.
pub(super) struct RawCapture {
    /// The JSON of the response to `Page.captureScreenshot`.
    pub(super) screenshot: String,
    pub(super) tree: RawTree,
    pub(super) url: String,
    /// When the responses arrived, in milliseconds since the epoch.
    pub(super) taken_at: u64,
    pub(super) reading: Reading,
}

impl Captured {
    /// A string that is the same for two captures if their files and their URL are the same.
    pub(crate) fn fingerprint(&self) -> String {
        format!(
            "{} {} {} {}",
            self.dom_hash, self.layout_hash, self.picture_hash, self.url
        )
    }

    /// Whether a client's command ended the wait for the page to settle.
    pub(crate) fn was_cut_short(&self) -> bool {
        self.unsettled.as_ref().is_some_and(|unsettled| unsettled.was_cut_short)
    }
}

impl RawCapture {
    /// Decodes and masks the capture. This is CPU-bound, and slow for a large page.
    pub(super) fn decode(self, mut unsettled: Option<Unsettled>, redactor: &Redactor) -> Result<Captured, String> {
        let Survey { viewport, still_ms, .. } = self.tree.survey;
        if self.tree.survey.is_loading
            && let Some(unsettled) = &mut unsettled
        {
            unsettled.awaited = Awaited::Navigation;
        }
        let outlines = self.tree.survey.outlines.clone();
        let picture = masked_picture(&self.screenshot, &self.tree.survey)?;
        let tree = self.tree.decode(redactor)?;
        Ok(Captured {
            picture_hash: sha256(&picture),
            dom_hash: sha256(tree.dom.as_bytes()),
            layout_hash: sha256(&tree.layout.to_json()),
            picture,
            dom: tree.dom,
            layout: tree.layout,
            url: self.url,
            viewport,
            since: self.taken_at.saturating_sub(still_ms),
            reading: self.reading,
            outlines,
            unsettled,
            gap: tree.gap,
        })
    }
}

/// Extracts the PNG from the browser's response, and paints over the areas in `survey.masks`.
fn masked_picture(answer: &str, survey: &Survey) -> Result<Vec<u8>, String> {
    let screenshot: CaptureScreenshotReturns = serde_json::from_str(answer).map_err(|error| error.to_string())?;
    let picture = BASE64_STANDARD
        .decode(screenshot.data)
        .map_err(|error| error.to_string())?;
    if survey.masks.is_empty() {
        return Ok(picture);
    }
    let css_width = survey.viewport.map(|viewport| viewport.width.into());
    paint(&picture, &survey.masks, css_width).map_err(|error| format!("the screenshot could not be masked: {error}"))
}
