//! Screenshots for the agent: of the viewport, the whole page or an element, with outlines drawn on.

use std::time::Duration;

use anyhow::{Context, Result};
use futures_util::future::join_all;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::element::Element;
use super::page::{Page, PageState, Target};
use crate::mcp::reply::Reply;
use crate::mcp::snapshot;
use crate::run::Rect;
use crate::terminal::shortened;

/// Models refuse pictures with a longer side.
const MAX_SIDE: f64 = 7900.0;
/// In base64. Models refuse more.
const MAX_BYTES: usize = 4_800_000;
const MAX_OUTLINES: usize = 200;
const DEADLINE: Duration = Duration::from_secs(30);

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct Screenshot {
    /// The whole page, not only the viewport
    full_page: bool,
    /// Draw the refs of what can be clicked or filled
    annotate: bool,
    #[serde(flatten)]
    target: Target,
}

pub(crate) struct Picture {
    pub(crate) png: String,
    /// What it shows, measured from the viewport's corner.
    pub(crate) area: Rect,
    is_cut: bool,
}

pub(crate) async fn screenshot(page: &Page, Screenshot { full_page, annotate, target }: Screenshot) -> Result<Reply> {
    if target.text().is_some() {
        return screenshot_element(page, target).await;
    }
    let state = page.state().await?;
    let whole = Rect { x: -state.viewport.x, y: -state.viewport.y, ..state.whole };
    let picture = Picture::take(page, &state, full_page.then_some(whole)).await?;
    let mut reply = Reply::quoting(state.heading());
    let mut outlines = Vec::new();
    if annotate {
        let mut lines = snapshot::lines(page, None).await?;
        lines.retain(|(_, line)| snapshot::is_actionable(line));
        let areas = join_all(lines.iter().map(|(frame, line)| frame.area_of(line.node, "border"))).await;
        let measured = lines.iter().zip(areas).filter_map(|(line, area)| Some((line, area.ok()?)));
        for ((frame, line), area) in measured.filter(|(_, area)| overlap(*area, picture.area).is_some()) {
            if outlines.len() == MAX_OUTLINES {
                reply.say(format!("The refs were cut at {MAX_OUTLINES}; browser_snapshot has them all."));
                break;
            }
            let reference = page.ref_for(frame, line.node);
            let name = shortened(&page.recording().guarded.writer.redactor.text(&line.name), 60);
            reply.quote(format!("{} {} {reference}", line.role, json!(name)));
            outlines.push((reference, area));
        }
    }
    picture.shown(page, &outlines, reply).await
}

pub(crate) async fn capture_viewport(page: &Page) -> Result<Reply> {
    let state = page.state().await?;
    let PageState { viewport: Rect { x, y, width, height }, whole, pixel_ratio, .. } = &state;
    let facts = format!(
        "viewport: {width}×{height}, scrolled to ({x}, {y})\npage: {}×{}\npixel ratio: {pixel_ratio}",
        whole.width, whole.height
    );
    let picture = Picture::take(page, &state, None).await?;
    page.keep_answer("capture_viewport", &Target::default(), &facts).await?;
    picture.shown(page, &[], Reply::quoting(format!("{}\n{facts}", state.heading()))).await
}

pub(crate) async fn screenshot_element(page: &Page, target: Target) -> Result<Reply> {
    let (element, area) = reveal(page, &target).await?;
    let picture = Picture::take(page, &page.state().await?, Some(area)).await?;
    let facts = place(&element, area).await?;
    page.keep_answer("screenshot_element", &target, &facts).await?;
    picture.shown(page, &[], Reply::quoting(facts)).await
}

pub(crate) async fn highlight_element(page: &Page, target: Target) -> Result<Reply> {
    let (element, area) = reveal(page, &target).await?;
    let picture = Picture::take(page, &page.state().await?, None).await?;
    let facts = place(&element, area).await?;
    page.keep_answer("highlight_element", &target, &facts).await?;
    picture.shown(page, &[(facts.clone(), area)], Reply::quoting(facts)).await
}

impl Picture {
    /// Of `wanted`, as far as it lies on the page; or of the viewport.
    pub(crate) async fn take(page: &Page, state: &PageState, wanted: Option<Rect>) -> Result<Self> {
        let view = state.viewport;
        let wanted = wanted.map_or(view, |area| Rect { x: area.x + view.x, y: area.y + view.y, ..area });
        let on_page = if wanted == view { Some(view) } else { overlap(wanted, state.whole) };
        let on_page = on_page.context("The element lies outside the page. diagnose_layout tells why.")?;
        let (x, y) = (on_page.x.floor(), on_page.y.floor());
        let [width, height] = [on_page.x + on_page.width - x, on_page.y + on_page.height - y].map(f64::ceil);
        let is_cut = width.max(height) > MAX_SIDE;
        let clip = Rect { x, y, width: width.min(MAX_SIDE), height: height.min(MAX_SIDE) };
        let mut scale = (MAX_SIDE / clip.width.max(clip.height) / state.pixel_ratio).min(1.0);
        loop {
            let mut params = json!({ "captureBeyondViewport": wanted != view && overlap(clip, view) != Some(clip) });
            if wanted != view || scale < 1.0 {
                params["clip"] = json!({ "x": x, "y": y, "width": clip.width, "height": clip.height, "scale": scale });
            }
            let mut shot: Value = page.tab.session.within(DEADLINE).call("Page.captureScreenshot", params).await?;
            let png: String = serde_json::from_value(shot["data"].take())?;
            if png.len() <= MAX_BYTES {
                return Ok(Self { png, area: Rect { x: x - view.x, y: y - view.y, ..clip }, is_cut });
            }
            scale *= 0.9 * (MAX_BYTES as f64 / png.len() as f64).sqrt();
        }
    }

    /// Adds it to `reply`, with the outlines drawn on and what `mask` names painted out.
    async fn shown(mut self, page: &Page, outlines: &[(String, Rect)], mut reply: Reply) -> Result<Reply> {
        let masks = masked_areas(page).await.context("There is no picture, since `mask` cannot be applied")?;
        if !masks.is_empty() || !outlines.is_empty() {
            self.png =
                page.main_document().await?.call("drawOn", json!([self.png, self.area, masks, outlines])).await?;
        }
        if self.is_cut {
            reply.say(format!("The picture was cut at {MAX_SIDE} pixels. Scroll, and take one of the viewport."));
        }
        reply.png = Some(self.png);
        Ok(reply)
    }
}

async fn masked_areas(page: &Page) -> Result<Vec<Rect>> {
    let (selectors, mut areas) = (&page.recording().guarded.settings.mask, Vec::new());
    if selectors.is_empty() {
        return Ok(areas);
    }
    for frame in page.frames().await? {
        let inside: Vec<Rect> = frame.document().await?.call("boxesMatching", json!([selectors.join(",")])).await?;
        let corner = match frame.owner().await?.filter(|_| !inside.is_empty()) {
            Some((parent, node)) => parent.area_of(node, "content").await?,
            None => Rect::default(),
        };
        areas.extend(inside.into_iter().map(|area| Rect { x: area.x + corner.x, y: area.y + corner.y, ..area }));
    }
    Ok(areas)
}

/// Scrolls to the element if need be, and measures it.
async fn reveal(page: &Page, target: &Target) -> Result<(Element, Rect)> {
    let (element, _) = page.find(target, true).await?;
    page.recorder().prepare(&page.tab.target).await;
    element.call::<()>("reveal", json!([])).await?;
    let area =
        element.frame.area_of(element.node().await?, "border").await.ok().filter(|area| area.width * area.height > 0.0);
    Ok((element, area.context("The element is not visible, so there is nothing to show. diagnose_layout tells why.")?))
}

async fn place(element: &Element, Rect { x, y, width, height }: Rect) -> Result<String> {
    let name: String = element.call("nameOf", json!([])).await?;
    Ok(format!("{name}: {width:.0}×{height:.0} at ({x:.0}, {y:.0})"))
}

fn overlap(a: Rect, b: Rect) -> Option<Rect> {
    let (x, y) = (a.x.max(b.x), a.y.max(b.y));
    let (width, height) = ((a.x + a.width).min(b.x + b.width) - x, (a.y + a.height).min(b.y + b.height) - y);
    (width > 0.0 && height > 0.0).then_some(Rect { x, y, width, height })
}
