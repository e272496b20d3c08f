//! Pictures of the viewport, the whole page or an element, with what `mask` names painted out.

use std::time::Duration;

use anyhow::{Context, Result};
use serde_json::json;

use super::element::Element;
use super::failure::Failure;
use super::page::{Page, PageState};
use crate::browser::cdp::page::{CaptureScreenshotParams, Viewport};
use crate::run::Rect;

/// Models refuse pictures with a longer side.
pub(crate) const MAX_SIDE: f64 = 7900.0;
/// In base64. Models refuse more.
const MAX_BYTES: usize = 4_800_000;
const DEADLINE: Duration = Duration::from_secs(30);

pub(crate) struct Picture {
    /// In base64, and not yet masked.
    pub(crate) png: String,
    /// What it shows, measured from the viewport's corner.
    pub(crate) area: Rect,
    pub(crate) is_cut: bool,
}

impl Page {
    /// Of `wanted`, as far as it lies on the page; or of the viewport.
    pub(crate) async fn picture(&self, state: &PageState, wanted: Option<Rect>) -> Result<Picture> {
        let view = state.viewport;
        let wanted = wanted.map_or(view, |area| area.moved_by(view));
        let on_page = if wanted == view { view } else { wanted.overlap(state.whole).ok_or(Failure::OutsidePage)? };
        let (x, y) = (on_page.x.floor(), on_page.y.floor());
        let [width, height] = [on_page.x + on_page.width - x, on_page.y + on_page.height - y].map(f64::ceil);
        let is_cut = width.max(height) > MAX_SIDE;
        let (width, height) = (width.min(MAX_SIDE), height.min(MAX_SIDE));
        let clip = Rect { x, y, width, height };
        let mut scale = (MAX_SIDE / width.max(height) / state.pixel_ratio).min(1.0);
        loop {
            let screenshot = CaptureScreenshotParams {
                capture_beyond_viewport: Some(wanted != view && clip.overlap(view) != Some(clip)),
                clip: (wanted != view || scale < 1.0).then_some(Viewport { x, y, width, height, scale }),
                ..Default::default()
            };
            let png = String::from(self.tab.session.within(DEADLINE).call(screenshot).await?.data);
            if png.len() <= MAX_BYTES {
                return Ok(Picture { png, area: Rect { x: x - view.x, y: y - view.y, ..clip }, is_cut });
            }
            scale *= 0.9 * (MAX_BYTES as f64 / png.len() as f64).sqrt();
        }
    }

    /// The picture as it may be shown, in base64: masked, and with these labelled outlines drawn on.
    pub(crate) async fn finished(&self, picture: Picture, outlines: &[(String, Rect)]) -> Result<String> {
        let masks = self.masked_areas().await.context("There is no picture, since `mask` cannot be applied")?;
        if masks.is_empty() && outlines.is_empty() {
            return Ok(picture.png);
        }
        self.main_document().await?.call("drawOn", json!([picture.png, picture.area, masks, outlines])).await
    }

    /// Scrolls to the element if need be, and measures it.
    pub(crate) async fn reveal(&self, target: &str) -> Result<(Element, Rect)> {
        let element = self.element(target).await?;
        self.prepare().await;
        element.call::<()>("reveal", json!([])).await?;
        let area = element.area().await.ok().filter(|area| area.width * area.height > 0.0);
        Ok((element, area.ok_or(Failure::Invisible)?))
    }

    async fn masked_areas(&self) -> Result<Vec<Rect>> {
        let (selectors, mut areas) = (&self.connection.setup.masks, Vec::new());
        if selectors.is_empty() {
            return Ok(areas);
        }
        for frame in self.frames().await? {
            let inside: Vec<Rect> = frame.document().await?.call("boxesMatching", json!([selectors.join(",")])).await?;
            let corner = if inside.is_empty() { Rect::default() } else { frame.corner().await? };
            areas.extend(inside.into_iter().map(|area| area.moved_by(corner)));
        }
        Ok(areas)
    }
}
