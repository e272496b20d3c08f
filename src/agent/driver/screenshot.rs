//! Takes screenshots of the viewport, the whole page or an element.
//!
//! Secrets, and the elements that the `mask` setting names, are painted out before a picture is shown.

use std::time::Duration;

use anyhow::{Context, Result};
use serde_json::json;

use super::element::Element;
use super::failure::Failure;
use super::page::{Page, PageState};
use crate::model::run::Rect;
use crate::record::ShownSecrets;
use crate::record::browser::cdp::page::{CaptureScreenshotParams, Viewport};

/// The longest side of a screenshot, in pixels. Language model APIs reject larger images.
pub(crate) const MAX_SIDE: f64 = 7900.0;
/// The largest size of a screenshot in base64. Language model APIs reject larger images.
const MAX_BYTES: usize = 4_800_000;
/// How long the browser has to take a picture.
const DEADLINE: Duration = Duration::from_secs(30);

/// A screenshot in which secrets still show. [`Page::mask`] makes it fit to be shown.
pub(crate) struct Picture {
    /// The PNG file, in base64.
    pub(crate) png: String,
    /// The area that it shows, measured from the viewport's top left corner.
    pub(crate) area: Rect,
    /// Whether the wanted area was cut to [`MAX_SIDE`].
    pub(crate) is_cut: bool,
}

/// A screenshot that may be shown.
pub(crate) struct MaskedPicture {
    /// The PNG file, in base64.
    pub(crate) png: String,
    /// Whether anything had to be painted out.
    pub(crate) has_masks: bool,
}

impl Page {
    /// Takes a screenshot of `wanted`, clipped to the page, or else of the viewport. `wanted` is measured from the
    /// viewport's top left corner. The image is scaled down until it fits in [`MAX_BYTES`].
    pub(crate) async fn picture(&self, state: &PageState, wanted: Option<Rect>) -> Result<Picture> {
        let viewport = state.viewport;
        let wanted = wanted.map_or(viewport, |area| area.moved_by(viewport));
        let is_viewport = wanted == viewport;
        let on_page = if is_viewport {
            viewport
        } else {
            wanted.overlap(state.whole).ok_or(Failure::OutsidePage)?
        };

        let mut clip = rounded_outwards(on_page);
        let is_cut = clip.width.max(clip.height) > MAX_SIDE;
        clip.width = clip.width.min(MAX_SIDE);
        clip.height = clip.height.min(MAX_SIDE);
        let is_beyond_viewport = !is_viewport && clip.overlap(viewport) != Some(clip);

        let mut scale = (MAX_SIDE / clip.width.max(clip.height) / state.pixel_ratio).min(1.0);
        loop {
            let mut screenshot = CaptureScreenshotParams {
                capture_beyond_viewport: Some(is_beyond_viewport),
                ..Default::default()
            };
            if !is_viewport || scale < 1.0 {
                let Rect { x, y, width, height } = clip;
                screenshot.clip = Some(Viewport {
                    x,
                    y,
                    width,
                    height,
                    scale,
                });
            }
            let png = String::from(self.tab.session.within(DEADLINE).call(screenshot).await?.data);
            if png.len() <= MAX_BYTES {
                let area = Rect {
                    x: clip.x - viewport.x,
                    y: clip.y - viewport.y,
                    ..clip
                };
                return Ok(Picture { png, area, is_cut });
            }
            // The file grows roughly with the square of the scale. The next try aims a little under the limit.
            scale *= 0.9 * (MAX_BYTES as f64 / png.len() as f64).sqrt();
        }
    }

    /// Paints out the secrets in a picture, and draws on it the `outlines`, each of which is a label and a box.
    pub(crate) async fn mask(&self, picture: Picture, outlines: &[(String, Rect)]) -> Result<MaskedPicture> {
        let secrets = self
            .shown_secrets()
            .await
            .context("There is no picture, since its secrets cannot be masked")?;
        let mut masks = secrets.areas;
        masks.retain(|area| area.overlap(picture.area).is_some());
        let has_masks = !masks.is_empty();
        if !has_masks && outlines.is_empty() {
            return Ok(MaskedPicture {
                png: picture.png,
                has_masks,
            });
        }
        let document = self.main_document().await?;
        let png = document
            .call("drawOn", json!([picture.png, picture.area, masks, outlines]))
            .await?;
        Ok(MaskedPicture { png, has_masks })
    }

    /// Asks the recorder which fields and areas of the page show secrets.
    pub(crate) async fn shown_secrets(&self) -> Result<ShownSecrets> {
        self.recorder()?.shown_secrets(&self.tab.target).await
    }

    /// Scrolls to the element if need be, and measures it.
    pub(crate) async fn reveal(&self, target: &str) -> Result<(Element, Rect)> {
        let element = self.element(target).await?;
        self.capture_before_action().await;
        element.call::<()>("reveal", json!([])).await?;
        let area = element.area().await.ok().filter(|area| area.width * area.height > 0.0);
        Ok((element, area.ok_or(Failure::Invisible)?))
    }
}

/// Returns the smallest box of whole pixels that contains `area`.
fn rounded_outwards(area: Rect) -> Rect {
    let x = area.x.floor();
    let y = area.y.floor();
    Rect {
        x,
        y,
        width: (area.x + area.width - x).ceil(),
        height: (area.y + area.height - y).ceil(),
    }
}
