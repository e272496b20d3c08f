//! The tools that give a picture.

use anyhow::Result;
use futures_util::future::join_all;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::reply::Reply;
use super::target::Target;
use crate::driver::{MAX_SIDE, Page, PageState, Picture};
use crate::run::Rect;
use crate::terminal::shortened;

const MAX_OUTLINES: usize = 200;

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

pub(super) async fn screenshot(page: &Page, Screenshot { full_page, annotate, target }: Screenshot) -> Result<Reply> {
    if let Some(target) = target.text() {
        return of_element(page, target, false).await;
    }
    let state = page.state().await?;
    let whole = Rect { x: -state.viewport.x, y: -state.viewport.y, ..state.whole };
    let picture = page.picture(&state, full_page.then_some(whole)).await?;
    let mut reply = Reply::quoting(state.heading());
    let mut outlines = Vec::new();
    if annotate {
        let mut lines = page.outline(None).await?;
        lines.retain(|(_, line)| line.is_actionable());
        let areas = join_all(lines.iter().map(|(frame, line)| frame.area_of(line.node))).await;
        let measured = lines.iter().zip(areas).filter_map(|(line, area)| Some((line, area.ok()?)));
        for ((frame, line), area) in measured.filter(|(_, area)| area.overlap(picture.area).is_some()) {
            if outlines.len() == MAX_OUTLINES {
                reply.say(format!("The refs were cut at {MAX_OUTLINES}; browser_snapshot has them all."));
                break;
            }
            let (reference, name) = (page.ref_for(frame, line.node), shortened(&page.redactor().text(&line.name), 60));
            reply.quote(format!("{} {} {reference}", line.role, json!(name)));
            outlines.push((reference, area));
        }
    }
    with_picture(reply, page, picture, &outlines).await
}

pub(super) async fn of_viewport(page: &Page) -> Result<Reply> {
    let state = page.state().await?;
    let PageState { viewport: Rect { x, y, width, height }, whole, pixel_ratio, .. } = &state;
    let facts = format!(
        "viewport: {width}×{height}, scrolled to ({x}, {y})\npage: {}×{}\npixel ratio: {pixel_ratio}",
        whole.width, whole.height
    );
    let picture = page.picture(&state, None).await?;
    page.keep_answer("capture_viewport", "", &facts).await?;
    with_picture(Reply::quoting(format!("{}\n{facts}", state.heading())), page, picture, &[]).await
}

/// The element alone, or else the viewport with the element outlined.
pub(super) async fn of_element(page: &Page, target: &str, is_highlighted: bool) -> Result<Reply> {
    let (element, area @ Rect { x, y, width, height }) = page.reveal(target).await?;
    let picture = page.picture(&page.state().await?, (!is_highlighted).then_some(area)).await?;
    let facts = format!("{}: {width:.0}×{height:.0} at ({x:.0}, {y:.0})", element.name().await?);
    page.keep_answer(if is_highlighted { "highlight_element" } else { "screenshot_element" }, target, &facts).await?;
    let outline = is_highlighted.then(|| (facts.clone(), area));
    with_picture(Reply::quoting(facts), page, picture, outline.as_slice()).await
}

async fn with_picture(mut reply: Reply, page: &Page, picture: Picture, outlines: &[(String, Rect)]) -> Result<Reply> {
    if picture.is_cut {
        reply.say(format!("The picture was cut at {MAX_SIDE} pixels. Scroll, and take one of the viewport."));
    }
    reply.png = Some(page.finished(picture, outlines).await?);
    Ok(reply)
}
