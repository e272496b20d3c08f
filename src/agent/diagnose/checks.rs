//! Runs the diagnostic checks. Each calls a script with an element and the CSS rules that match it.

use anyhow::{Result, bail, ensure};
use serde_json::{Value, json};

use super::cascade::rules_for;
use super::diagnosis::Diagnosis;
use super::scripts::SCRIPTS;
use super::source_maps::SourceMaps;
use super::whole_page;
use crate::agent::driver::{Element, Page, Picture, Preference, Resizer, is_absence};
use crate::model::run::{CheckResult, Condition, Diagnostic, Expectation, Rect};

/// The viewport widths of a small phone, a phone, a tablet, a small laptop and a desktop.
const DEFAULT_WIDTHS: [u32; 5] = [320, 375, 768, 1024, 1440];
/// How many widths a caller may ask for at once.
const MAX_WIDTHS: usize = 10;

/// A diagnostic. Each is available to an agent as an MCP tool.
pub(crate) enum Check {
    /// Finds out whether an element is covered, clipped, off-screen or overflowing.
    Layout,
    /// Looks for the same faults as `Layout` across the whole page.
    WholePage,
    /// Reports the computed values of these CSS properties, or of a default set if the list is empty.
    Computed(Vec<String>),
    /// Explains an element's stacking contexts, and what is drawn over it.
    Stacking,
    /// Checks an element's contrast, target size, role and accessible name.
    Accessibility,
    /// Measures an element at these viewport widths, or at [`DEFAULT_WIDTHS`] if the list is empty.
    Responsive(Vec<u32>),
    /// Explains how a flex or grid container sizes its items.
    FlexGrid,
    /// Reports the page's load timings and Core Web Vitals.
    Performance,
}

/// A screenshot taken with an element's text hidden, which shows the text's background.
struct Background {
    /// The PNG file, in base64.
    png: String,
    /// The area that it shows, measured from the element's top left corner.
    area: Rect,
}

/// Runs every per-element check on the element that `selector` matches. Without a selector, it checks the whole page.
pub(crate) async fn inspect(page: &Page, selector: Option<&str>) -> Result<Vec<Diagnosis>> {
    let Some(selector) = selector else {
        return Ok(vec![Check::WholePage.run(page, "").await?]);
    };
    match page.wait_for(selector).await {
        Err(error) if is_absence(&error) => bail!("no element matches {selector:?} in {}", page.state().await?.url),
        found => found?,
    }
    let checks = [
        Check::Layout,
        Check::Computed(Vec::new()),
        Check::Stacking,
        Check::Accessibility,
        Check::FlexGrid,
        Check::Responsive(Vec::new()),
    ];
    let mut diagnoses = Vec::new();
    for check in checks {
        if page.connection.is_guest() && check.disturbs_page() {
            continue;
        }
        diagnoses.push(check.run(page, selector.trim()).await?);
    }
    Ok(diagnoses)
}

impl Check {
    /// The check that tests a recorded claim.
    pub(crate) fn of(diagnostic: &Diagnostic, has_target: bool) -> Self {
        match diagnostic {
            Diagnostic::Layout if has_target => Self::Layout,
            Diagnostic::Layout => Self::WholePage,
            Diagnostic::Stacking => Self::Stacking,
            Diagnostic::Accessibility => Self::Accessibility,
            Diagnostic::FlexGrid => Self::FlexGrid,
            Diagnostic::Responsive(widths) => Self::Responsive(widths.clone()),
        }
    }

    /// Runs the check, and records its result as a step, if this process is recording. `target` is a selector or a ref
    /// such as `@e1`, and is empty for `WholePage` and `Performance`.
    pub(crate) async fn run(self, page: &Page, target: &str) -> Result<Diagnosis> {
        if page.recorder().is_err() {
            return self.diagnose(page, target).await;
        }
        let expectation = self.expectation(page, target).await?;
        self.run_for(page, target, expectation).await
    }

    /// Runs the check, and records it as a test of `expectation`, if there is one.
    pub(crate) async fn run_for(
        self,
        page: &Page,
        target: &str,
        expectation: Option<Expectation>,
    ) -> Result<Diagnosis> {
        let diagnosis = self.diagnose(page, target).await?;
        let result = |expectation| CheckResult {
            expectation,
            held: !diagnosis.has_problems(),
            found: diagnosis.in_brief(),
            is_of_field: false,
        };
        page.keep_answer(&diagnosis.tool, target, &diagnosis.to_text(), expectation.map(result))
            .await?;
        Ok(diagnosis)
    }

    /// The claim that the check tests. One that only measures has none.
    async fn expectation(&self, page: &Page, target: &str) -> Result<Option<Expectation>> {
        let (diagnostic, kind) = match self {
            Self::Layout | Self::WholePage => (Diagnostic::Layout, "layout"),
            Self::Stacking => (Diagnostic::Stacking, "stacking"),
            Self::Accessibility => (Diagnostic::Accessibility, "accessibility"),
            Self::FlexGrid => (Diagnostic::FlexGrid, "flex or grid"),
            Self::Responsive(widths) => (Diagnostic::Responsive(widths.clone()), "responsive"),
            Self::Computed(_) | Self::Performance => return Ok(None),
        };
        let (mut selector, mut element) = (None, None);
        if !target.is_empty() {
            let name = page.lasting_name_of(target).await?;
            (selector, element) = (Some(name.0), name.1);
        }
        let claim = format!("{} has no {kind} problems", selector.as_deref().unwrap_or("the page"));
        Ok(Some(Expectation {
            claim,
            selector,
            element,
            condition: Condition::NoProblems(diagnostic),
        }))
    }

    /// Runs the check, and records nothing.
    pub(crate) async fn diagnose(self, page: &Page, target: &str) -> Result<Diagnosis> {
        page.connection.follow_styles().await;
        let element;
        let mut matches = 1;
        if matches!(self, Self::WholePage | Self::Performance) {
            element = page.main_document().await?;
        } else {
            let found = page.find(target, Preference::First).await?;
            element = found.element;
            matches = found.matches;
        }
        if page.connection.is_guest() {
            element.call_in::<()>(&SCRIPTS, "neverScroll", json!([])).await?;
        }
        let tool = self.tool();
        let mut diagnosis = match self {
            Self::Layout => measure(page, &element, "diagnoseLayout", Value::Null).await?,
            Self::WholePage => whole_page::check(page).await?,
            Self::Computed(properties) => measure(page, &element, "computedLayout", json!(properties)).await?,
            Self::Stacking => measure(page, &element, "inspectStacking", Value::Null).await?,
            Self::FlexGrid => measure(page, &element, "debugFlexGrid", Value::Null).await?,
            Self::Accessibility => accessibility(page, &element).await?,
            Self::Responsive(widths) => responsive(page, target, widths).await?,
            Self::Performance => element.call_in(&SCRIPTS, "pagePerformance", json!([])).await?,
        };
        diagnosis.tool = tool.into();
        if matches > 1 {
            diagnosis.subject += &format!(", the first of {matches} matches");
        }
        diagnosis.findings.sort_by_key(|finding| finding.severity);
        diagnosis.redacted(page.redactor())
    }

    /// Names the MCP tool that runs this check.
    fn tool(&self) -> &'static str {
        match self {
            Self::Layout | Self::WholePage => "diagnose_layout",
            Self::Computed(_) => "get_computed_layout",
            Self::Stacking => "inspect_stacking",
            Self::FlexGrid => "debug_flexgrid",
            Self::Accessibility => "check_accessibility",
            Self::Responsive(_) => "inspect_responsive",
            Self::Performance => "get_page_performance",
        }
    }

    /// Whether the check visibly changes the page, by hiding text for a moment or by resizing the viewport.
    fn disturbs_page(&self) -> bool {
        matches!(self, Self::Accessibility | Self::Responsive(_))
    }
}

/// Calls a diagnostic script with the element, the CSS rules that match it, and one more argument.
async fn measure(page: &Page, element: &Element, function: &str, argument: Value) -> Result<Diagnosis> {
    let rules = rules_for(page, element, &mut SourceMaps::default()).await?;
    element.call_in(&SCRIPTS, function, json!([rules, argument])).await
}

/// Runs the accessibility check. To measure contrast against the real background, it hides the element's text for a
/// moment and takes a screenshot.
async fn accessibility(page: &Page, element: &Element) -> Result<Diagnosis> {
    let rules = rules_for(page, element, &mut SourceMaps::default()).await?;
    let (role, name) = element.role_and_name().await?;
    // End the current step first, or the recorder could capture the page with its text hidden.
    page.end_step().await;
    let with_text_hidden = async {
        element.call_in::<()>(&SCRIPTS, "hideText", json!([])).await?;
        let seen = match background(page, element).await {
            Ok(Background { png, area }) => json!({ "role": role, "name": name, "png": png, "area": area }),
            Err(_) => json!({ "role": role, "name": name, "png": null, "area": Rect::default() }),
        };
        element
            .call_in(&SCRIPTS, "checkAccessibility", json!([rules, seen]))
            .await
    };
    let diagnosis = with_text_hidden.await;
    element.call_in::<()>(&SCRIPTS, "showText", json!([])).await?;
    diagnosis
}

/// Takes a screenshot of the viewport, with its area given relative to the element.
async fn background(page: &Page, element: &Element) -> Result<Background> {
    let element_box = element.area().await?;
    let Picture { png, mut area, .. } = page.picture(&page.state().await?, None).await?;
    area.x -= element_box.x;
    area.y -= element_box.y;
    Ok(Background { png, area })
}

/// Measures the element at the current viewport width and at each of `widths`, and then restores the viewport.
async fn responsive(page: &Page, target: &str, mut widths: Vec<u32>) -> Result<Diagnosis> {
    ensure!(widths.len() <= MAX_WIDTHS, "Give {MAX_WIDTHS} widths at most.");
    if widths.is_empty() {
        widths = DEFAULT_WIDTHS.into();
    }
    let viewport = page.state().await?.viewport;
    let mut diagnosis = measure_at_this_width(page, target).await?;
    // End the current step first, or the recorder could capture the page at one of the other widths.
    page.end_step().await;
    let resizer = Resizer { page };
    for width in widths {
        if f64::from(width) == viewport.width {
            continue;
        }
        resizer.resize(width, viewport.height as u32).await?;
        match measure_at_this_width(page, target).await {
            Ok(at_width) => {
                diagnosis.findings.extend(at_width.findings);
                diagnosis.measured.extend(at_width.measured);
            }
            Err(error) if is_absence(&error) => {
                diagnosis
                    .measured
                    .insert(format!("at {width}px"), "not in the page".into());
            }
            Err(error) => return Err(error),
        }
    }
    drop(resizer);
    page.main_document()
        .await?
        .call::<()>("waitUntilDrawn", json!([]))
        .await?;
    Ok(diagnosis)
}

/// Looks the element up again each time, because a page may replace it when the width changes.
async fn measure_at_this_width(page: &Page, target: &str) -> Result<Diagnosis> {
    let element = page.find(target, Preference::First).await?.element;
    let rules = rules_for(page, &element, &mut SourceMaps::default()).await?;
    element.call_in(&SCRIPTS, "measureAtWidth", json!([rules])).await
}
