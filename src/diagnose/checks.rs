//! Why a page looks wrong. The measuring is in `page/`; this gathers what a script cannot see, and words the answer.

use anyhow::{Context, Result, ensure};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use tokio::time::{Instant, sleep};

use super::cascade::rules_for;
use crate::driver::element::Element;
use crate::driver::page::{Page, Target, is_absence};
use crate::driver::pointer::{PATIENCE, POLL};
use crate::driver::runs::Driver;
use crate::driver::screenshot::Picture;
use crate::driver::{emulation, navigation};
use crate::mcp::reply::Reply;
use crate::mcp::snapshot::Tree;
use crate::redact::Redactor;
use crate::run::Rect;
use crate::terminal::{counted, shortened};

/// A small phone, a phone, a tablet, a small laptop and a desktop.
const WIDTHS: [u32; 5] = [320, 375, 768, 1024, 1440];
const MAX_WIDTHS: usize = 10;
const MAX_FINDINGS: usize = 30;
const MAX_LINE: usize = 1000;

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Computed {
    #[serde(flatten)]
    target: Target,
    /// Only these CSS properties
    #[serde(default)]
    properties: Vec<String>,
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Responsive {
    #[serde(flatten)]
    target: Target,
    /// Viewport widths to try, in place of 320, 375, 768, 1024 and 1440
    #[serde(default)]
    widths: Vec<u32>,
}

pub(crate) enum Check {
    Layout,
    Computed(Vec<String>),
    Stacking,
    Accessibility,
    Responsive(Vec<u32>),
    FlexGrid,
    Performance,
}

/// Redacted. It is also the output of `inspect --json`.
#[derive(Serialize, Deserialize)]
pub(crate) struct Diagnosis {
    #[serde(default)]
    pub(crate) tool: String,
    subject: String,
    /// The gravest first.
    findings: Vec<Finding>,
    measured: Map<String, Value>,
}

#[derive(Serialize, Deserialize)]
struct Finding {
    severity: Severity,
    kind: String,
    problem: String,
    cause: String,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Severity {
    Error,
    Warning,
    Info,
}

/// Opens `url`, and runs every check that takes an element.
pub(crate) async fn inspect(driver: &mut Driver, url: &str, selector: &str) -> Result<Vec<Diagnosis>> {
    navigation::visit(driver, url).await?;
    let (page, target) = (driver.page()?, Target::of(selector));
    let deadline = Instant::now() + PATIENCE;
    while page.count(selector).await? == 0 {
        ensure!(Instant::now() < deadline, "no element matches {selector:?} in {url}");
        sleep(POLL).await;
    }
    let mut diagnoses = Vec::new();
    let (computed, responsive) = (Check::Computed(Vec::new()), Check::Responsive(Vec::new()));
    for check in [Check::Layout, computed, Check::Stacking, Check::Accessibility, Check::FlexGrid, responsive] {
        diagnoses.push(check.run(&page, &target).await?);
    }
    Ok(diagnoses)
}

impl Computed {
    pub(crate) async fn answer(self, page: &Page) -> Result<Reply> {
        Check::Computed(self.properties).answer(page, self.target).await
    }
}

impl Responsive {
    pub(crate) async fn answer(self, page: &Page) -> Result<Reply> {
        let target = if self.target.text().is_some() { self.target } else { Target::of("body") };
        Check::Responsive(self.widths).answer(page, target).await
    }
}

impl Check {
    pub(crate) async fn answer(self, page: &Page, target: Target) -> Result<Reply> {
        Ok(Reply::quoting(self.run(page, &target).await?.to_text()))
    }

    async fn run(self, page: &Page, target: &Target) -> Result<Diagnosis> {
        let (element, count) = match self {
            Self::Performance => (page.main_document().await?, 1),
            _ => page.find(target, false).await?,
        };
        let measure =
            async |function, more: Value| element.call(function, json!([rules_for(page, &element).await?, more])).await;
        let (tool, mut diagnosis): (_, Diagnosis) = match self {
            Self::Layout => ("diagnose_layout", measure("diagnoseLayout", Value::Null).await?),
            Self::Computed(wanted) => ("get_computed_layout", measure("computedLayout", json!(wanted)).await?),
            Self::Stacking => ("inspect_stacking", measure("inspectStacking", Value::Null).await?),
            Self::FlexGrid => ("debug_flexgrid", measure("debugFlexGrid", Value::Null).await?),
            Self::Accessibility => ("check_accessibility", accessibility(page, &element).await?),
            Self::Responsive(widths) => ("inspect_responsive", responsive(page, target, widths).await?),
            Self::Performance => ("get_page_performance", element.call("pagePerformance", json!([])).await?),
        };
        diagnosis.tool = tool.into();
        if count > 1 {
            diagnosis.subject += &format!(", the first of {count} matches");
        }
        diagnosis.findings.sort_by_key(|finding| finding.severity);
        let diagnosis = diagnosis.redacted(&page.recording().guarded.writer.redactor)?;
        page.keep_answer(tool, target, &diagnosis.to_text()).await?;
        Ok(diagnosis)
    }
}

impl Diagnosis {
    pub(crate) fn has_problems(&self) -> bool {
        self.problems() > 0
    }

    pub(crate) fn to_text(&self) -> String {
        let verdict =
            if self.has_problems() { counted(self.problems(), "problem") } else { "no problems found".into() };
        let mut lines = vec![format!("{}: {verdict}", self.subject)];
        for Finding { severity, kind, problem, cause } in self.findings.iter().take(MAX_FINDINGS) {
            let severity = json!(severity);
            lines.push(format!("{} ({kind}): {problem}\n  cause: {cause}", severity.as_str().unwrap_or_default()));
        }
        lines.extend(
            self.findings
                .get(MAX_FINDINGS..)
                .filter(|rest| !rest.is_empty())
                .map(|rest| format!("and {} more", rest.len())),
        );
        for (name, value) in &self.measured {
            match value {
                Value::Array(items) if items.is_empty() => {}
                Value::Array(items) => {
                    lines.push(format!("{name}:"));
                    lines.extend(items.iter().filter_map(Value::as_str).map(|item| format!("  {item}")));
                }
                _ => lines.push(format!("{name}: {}", value.as_str().unwrap_or_default())),
            }
        }
        lines.join("\n")
    }

    fn problems(&self) -> usize {
        self.findings.iter().filter(|finding| finding.severity != Severity::Info).count()
    }

    fn redacted(self, redactor: &Redactor) -> Result<Self> {
        let mut whole = serde_json::to_value(self)?;
        let mut parts = vec![&mut whole];
        while let Some(part) = parts.pop() {
            match part {
                Value::String(text) => *text = shortened(&redactor.text(text), MAX_LINE).replace('\n', " "),
                Value::Array(items) => parts.extend(items),
                Value::Object(fields) => parts.extend(fields.values_mut()),
                _ => {}
            }
        }
        Ok(serde_json::from_value(whole)?)
    }
}

async fn accessibility(page: &Page, element: &Element) -> Result<Diagnosis> {
    let rules = rules_for(page, element).await?;
    let tree: Tree = element.ask("Accessibility.getPartialAXTree", json!({ "fetchRelatives": false })).await?;
    let node = tree.nodes.first().context("the browser does not know the element's role")?;
    let measured = async {
        element.call::<()>("hideText", json!([])).await?;
        let (png, area) = background(page, element).await.ok().unzip();
        let seen = json!({ "role": node.role(), "name": node.name(), "png": png, "area": area.unwrap_or_default() });
        element.call("checkAccessibility", json!([rules, seen])).await
    };
    page.recorder().finish(Some(&page.tab.target)).await;
    let diagnosis = measured.await;
    element.call::<()>("showText", json!([])).await?;
    diagnosis
}

/// A picture of the viewport, and where that lies from the element's corner.
async fn background(page: &Page, element: &Element) -> Result<(String, Rect)> {
    let corner = element.frame.area_of(element.node().await?, "border").await?;
    let Picture { png, area, .. } = Picture::take(page, &page.state().await?, None).await?;
    Ok((png, Rect { x: area.x - corner.x, y: area.y - corner.y, ..area }))
}

/// Measures at the present width and at each of `widths`, and then puts the viewport back.
async fn responsive(page: &Page, target: &Target, widths: Vec<u32>) -> Result<Diagnosis> {
    ensure!(widths.len() <= MAX_WIDTHS, "Give {MAX_WIDTHS} widths at most.");
    let view = page.state().await?.viewport;
    // A page may draw a new element at each width.
    let measure = async || {
        let (element, _) = page.find(target, false).await?;
        element.call::<Diagnosis>("measureAtWidth", json!([rules_for(page, &element).await?])).await
    };
    let mut whole = measure().await?;
    page.recorder().finish(Some(&page.tab.target)).await;
    let resizer = emulation::Resizer(page);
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
