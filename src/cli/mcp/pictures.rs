//! The MCP tools that return a screenshot.

use anyhow::Result;
use futures_util::future::join_all;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::reply::Reply;
use super::target::Target;
use crate::agent::driver::{FrameLine, MAX_SIDE, Page, Picture};
use crate::model::run::Rect;
use crate::system::terminal::shortened;

/// How many elements are outlined in an annotated picture.
const MAX_OUTLINES: usize = 200;
const MAX_NAME_CHARACTERS: usize = 60;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub(super) struct Screenshot {
    /// The whole page, not only the viewport
    full_page: bool,
    /// Draw the refs of what can be clicked or filled
    annotate: bool,
    #[serde(flatten)]
    target: Target,
}

/// How a picture shows one element.
#[derive(Clone, Copy)]
pub(super) enum Framing {
    /// The picture has the element and nothing else.
    Alone,
    /// The picture has the whole viewport, with the element outlined.
    Highlighted,
}

impl Screenshot {
    pub(super) fn is_of_element(&self) -> bool {
        self.target.text().is_some()
    }
}

pub(super) async fn screenshot(page: &Page, options: Screenshot) -> Result<Reply> {
    if let Some(target) = options.target.text() {
        return of_element(page, target, Framing::Alone).await;
    }
    let state = page.state().await?;
    let mut wanted = None;
    if options.full_page {
        // Areas are relative to the viewport, so the page's origin is at minus the scroll offset.
        wanted = Some(Rect {
            x: -state.viewport.x,
            y: -state.viewport.y,
            ..state.whole
        });
    }
    let picture = page.picture(&state, wanted).await?;
    let mut reply = Reply::quoting(state.heading());
    let mut outlines = Vec::new();
    if options.annotate {
        outlines = annotate(page, picture.area, &mut reply).await?;
    }
    with_picture(reply, page, picture, &outlines).await
}

/// Returns a screenshot of the viewport with its measurements, and records those as a step.
pub(super) async fn of_viewport(page: &Page) -> Result<Reply> {
    let state = page.state().await?;
    let Rect { x, y, width, height } = state.viewport;
    let facts = format!(
        "viewport: {width}×{height}, scrolled to ({x}, {y})\npage: {}×{}\npixel ratio: {}",
        state.whole.width, state.whole.height, state.pixel_ratio
    );
    let picture = page.picture(&state, None).await?;
    page.keep_answer("capture_viewport", "", &facts, None).await?;
    let reply = Reply::quoting(format!("{}\n{facts}", state.heading()));
    with_picture(reply, page, picture, &[]).await
}

/// Scrolls to an element, returns a screenshot of it with its measurements, and records those as a step.
pub(super) async fn of_element(page: &Page, target: &str, framing: Framing) -> Result<Reply> {
    let (element, area) = page.reveal(target).await?;
    let wanted = match framing {
        Framing::Alone => Some(area),
        Framing::Highlighted => None,
    };
    let picture = page.picture(&page.state().await?, wanted).await?;
    let Rect { x, y, width, height } = area;
    let facts = format!("{}: {width:.0}×{height:.0} at ({x:.0}, {y:.0})", element.name().await?);
    let mut outlines = Vec::new();
    match framing {
        Framing::Alone => page.keep_answer("screenshot_element", target, &facts, None).await?,
        Framing::Highlighted => {
            page.keep_answer("highlight_element", target, &facts, None).await?;
            outlines.push((facts.clone(), area));
        }
    }
    with_picture(Reply::quoting(facts), page, picture, &outlines).await
}

/// Lists in `reply` the elements within `shown` that can be clicked or filled. Returns the ref and the box of each.
async fn annotate(page: &Page, shown: Rect, reply: &mut Reply) -> Result<Vec<(String, Rect)>> {
    let mut lines = page.outline(None).await?;
    lines.retain(|entry| entry.line.is_actionable());
    let areas = join_all(lines.iter().map(|entry| entry.frame.area_of(entry.line.node))).await;

    let mut outlines = Vec::new();
    for (FrameLine { frame, line }, area) in lines.iter().zip(areas) {
        let Ok(area) = area else { continue };
        if area.overlap(shown).is_none() {
            continue;
        }
        if outlines.len() == MAX_OUTLINES {
            reply.say(format!(
                "The refs were cut at {MAX_OUTLINES}; browser_snapshot has them all."
            ));
            break;
        }
        let reference = page.ref_for(frame, line.node);
        let name = shortened(&page.redactor().text(&line.name), MAX_NAME_CHARACTERS);
        reply.quote(format!("{} {} {reference}", line.role, json!(name)));
        outlines.push((reference, area));
    }
    Ok(outlines)
}

/// Masks the picture, draws the labelled `outlines` on it, and adds it to the reply with notes on what was cut or
/// masked.
async fn with_picture(mut reply: Reply, page: &Page, picture: Picture, outlines: &[(String, Rect)]) -> Result<Reply> {
    if picture.is_cut {
        reply.say(format!(
            "The picture was cut at {MAX_SIDE} pixels. Scroll, and take one of the viewport."
        ));
    }
    let masked = page.mask(picture, outlines).await?;
    if masked.has_masks {
        reply.say("The dark grey boxes are not on the page: secrets are masked in the picture.");
    }
    reply.png = Some(masked.png);
    Ok(reply)
}
