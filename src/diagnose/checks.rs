//! The checks. Each runs a script on an element, with the rules that match it.

use anyhow::{Result, bail, ensure};
use serde_json::{Value, json};

use super::cascade::rules_for;
use super::diagnosis::Diagnosis;
use super::scripts::SCRIPTS;
use super::source_maps::SourceMaps;
use super::whole_page;
use crate::driver::{Element, Page, Picture, Resizer, is_absence};
use crate::run::Rect;

/// A small phone, a phone, a tablet, a small laptop and a desktop.
const WIDTHS: [u32; 5] = [320, 375, 768, 1024, 1440];
const MAX_WIDTHS: usize = 10;

pub(crate) enum Check {
    Layout,
    WholePage,
    Computed(Vec<String>),
    Stacking,
    Accessibility,
    Responsive(Vec<u32>),
    FlexGrid,
    Performance,
}

/// Runs every check that takes an element, or with none checks the whole page.
pub(crate) async fn inspect(page: &Page, selector: Option<&str>) -> Result<Vec<Diagnosis>> {
    let Some(selector) = selector else { return Ok(vec![Check::WholePage.run(page, "").await?]) };
    match page.wait_for(selector).await {
        Err(error) if is_absence(&error) => bail!("no element matches {selector:?} in {}", page.state().await?.url),
        found => found?,
    }
    let (mut diagnoses, computed, responsive) =
        (Vec::new(), Check::Computed(Vec::new()), Check::Responsive(Vec::new()));
    for check in [Check::Layout, computed, Check::Stacking, Check::Accessibility, Check::FlexGrid, responsive] {
        // These hide the text for a moment, and resize the viewport.
        if !(page.connection.is_guest() && matches!(check, Check::Accessibility | Check::Responsive(_))) {
            diagnoses.push(check.run(page, selector.trim()).await?);
        }
    }
    Ok(diagnoses)
}

impl Check {
    /// Also keeps the answer as a step. `target` is empty for `WholePage` and `Performance`.
    pub(crate) async fn run(self, page: &Page, target: &str) -> Result<Diagnosis> {
        let (element, count) = match self {
            Self::WholePage | Self::Performance => (page.main_document().await?, 1),
            _ => page.find(target, false).await?,
        };
        if page.connection.is_guest() {
            element.call_in::<()>(&SCRIPTS, "neverScroll", json!([])).await?;
        }
        let measure = async |function, more: Value| {
            let rules = rules_for(page, &element, &mut SourceMaps::default()).await?;
            element.call_in(&SCRIPTS, function, json!([rules, more])).await
        };
        let (tool, mut diagnosis): (_, Diagnosis) = match self {
            Self::Layout => ("diagnose_layout", measure("diagnoseLayout", Value::Null).await?),
            Self::WholePage => ("diagnose_layout", whole_page::check(page).await?),
            Self::Computed(wanted) => ("get_computed_layout", measure("computedLayout", json!(wanted)).await?),
            Self::Stacking => ("inspect_stacking", measure("inspectStacking", Value::Null).await?),
            Self::FlexGrid => ("debug_flexgrid", measure("debugFlexGrid", Value::Null).await?),
            Self::Accessibility => ("check_accessibility", accessibility(page, &element).await?),
            Self::Responsive(widths) => ("inspect_responsive", responsive(page, target, widths).await?),
            Self::Performance => {
                ("get_page_performance", element.call_in(&SCRIPTS, "pagePerformance", json!([])).await?)
            }
        };
        diagnosis.tool = tool.into();
        if count > 1 {
            diagnosis.subject += &format!(", the first of {count} matches");
        }
        diagnosis.findings.sort_by_key(|finding| finding.severity);
        let diagnosis = diagnosis.redacted(page.redactor())?;
        page.keep_answer(tool, target, &diagnosis.to_text()).await?;
        Ok(diagnosis)
    }
}

async fn accessibility(page: &Page, element: &Element) -> Result<Diagnosis> {
    let rules = rules_for(page, element, &mut SourceMaps::default()).await?;
    let (role, name) = element.role_and_name().await?;
    let measured = async {
        element.call_in::<()>(&SCRIPTS, "hideText", json!([])).await?;
        let (png, area) = background(page, element).await.ok().unzip();
        let seen = json!({ "role": role, "name": name, "png": png, "area": area.unwrap_or_default() });
        element.call_in(&SCRIPTS, "checkAccessibility", json!([rules, seen])).await
    };
    page.end_step().await;
    let diagnosis = measured.await;
    element.call_in::<()>(&SCRIPTS, "showText", json!([])).await?;
    diagnosis
}

/// A picture of the viewport, and where that lies from the element's corner.
async fn background(page: &Page, element: &Element) -> Result<(String, Rect)> {
    let corner = element.area().await?;
    let Picture { png, area, .. } = page.picture(&page.state().await?, None).await?;
    Ok((png, Rect { x: area.x - corner.x, y: area.y - corner.y, ..area }))
}

/// Measures at the present width and at each of `widths`, and then puts the viewport back.
async fn responsive(page: &Page, target: &str, widths: Vec<u32>) -> Result<Diagnosis> {
    ensure!(widths.len() <= MAX_WIDTHS, "Give {MAX_WIDTHS} widths at most.");
    let view = page.state().await?.viewport;
    // A page may draw a new element at each width.
    let measure = async || {
        let (element, _) = page.find(target, false).await?;
        let rules = rules_for(page, &element, &mut SourceMaps::default()).await?;
        element.call_in::<Diagnosis>(&SCRIPTS, "measureAtWidth", json!([rules])).await
    };
    let mut whole = measure().await?;
    page.end_step().await;
    let resizer = Resizer(page);
    for width in if widths.is_empty() { WIDTHS.into() } else { widths } {
        if f64::from(width) == view.width {
            continue;
        }
        resizer.resize(width, view.height as u32).await?;
        match measure().await {
            Ok(at_width) => {
                whole.findings.extend(at_width.findings);
                whole.measured.extend(at_width.measured);
            }
            Err(error) if is_absence(&error) => {
                drop(whole.measured.insert(format!("at {width}px"), "not in the page".into()))
            }
            Err(error) => return Err(error),
        }
    }
    drop(resizer);
    page.main_document().await?.call::<()>("drawn", json!([])).await?;
    Ok(whole)
}
