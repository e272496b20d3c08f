//! Lists the tools, parses a call, and hands it to the module that does the work.
//!
//! The tools' names, descriptions and schemas are all generated from [`Call`]. The doc comments on its variants, and on
//! the fields of their arguments, are therefore what an agent reads.

use std::sync::LazyLock;

use anyhow::{Context, Result, anyhow};
use rmcp::model::{JsonObject, Tool, ToolAnnotations};
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde::Deserialize;
use serde_json::{Value, json};

use super::actions::{self, Click, Entry, Evaluate, Press, Scroll, Select, Upload};
use super::arguments::{self, Normalised};
use super::checking::{self, Expect, Wait};
use super::commands::{self, CommandLine};
use super::evidence::{self, DiffRuns, Mark, NewRun, TakeAgain};
use super::logs::{self, Listing, WantedRequest};
use super::person;
use super::pictures::{self, Framing, Screenshot};
use super::reply::Reply;
use super::snapshot::{self, Snapshot};
use super::tabs;
use super::target::Target;
use crate::agent::diagnose::Check;
use crate::agent::driver::{Driver, Page};
use crate::system::clock::now_ms;
use crate::system::terminal::shortened;

/// The tools that get MCP's `readOnlyHint`, so that a host need not ask the user before each call.
const READ_ONLY: [&str; 14] = [
    "browser_snapshot",
    "browser_screenshot",
    "browser_get_state",
    "diagnose_layout",
    "get_computed_layout",
    "inspect_stacking",
    "check_accessibility",
    "debug_flexgrid",
    "capture_viewport",
    "get_page_performance",
    "connect_browser",
    "list_requests",
    "get_request",
    "list_console_errors",
];

#[derive(Deserialize, JsonSchema)]
#[serde(tag = "name", content = "arguments", rename_all = "snake_case")]
pub(super) enum Call {
    /// Open a URL in the guarded, recorded browser, or switch to a tab that is already there.
    BrowserOpen(Open),
    /// Close the browser. The run goes on, and browser_open starts a fresh browser.
    BrowserClose {},
    /// The page's accessibility tree, frames included: an element a line, ending in the ref that other tools take.
    /// A ref (@e1) or a selector (CSS, text=… or XPath) limits it to that element.
    BrowserSnapshot(Snapshot),
    /// A picture of the viewport, the whole page or one element.
    BrowserScreenshot(Screenshot),
    /// The address, title, viewport, scroll position, focus and tabs.
    BrowserGetState {},
    /// Click an element, once it is visible, enabled, at rest and not covered.
    BrowserClick(Click),
    /// Replace a field's text.
    BrowserFill(Entry),
    /// Type key by key, into an element or wherever the focus is, keeping the text that is there.
    BrowserType(Entry),
    /// Choose in a <select> or a combobox.
    BrowserSelect(Select),
    /// Move the mouse onto an element.
    BrowserHover(Target),
    /// Press a key or a combination, in an element or wherever the focus is.
    BrowserPress(Press),
    /// Turn the mouse wheel, over the page or an element. An element with no direction is scrolled into view.
    BrowserScroll(Scroll),
    /// Give files to a file field, or to the chooser that a button opens.
    BrowserUpload(Upload),
    /// Wait for an element to be visible, for text, an address, a script's truth or the page's load, or for some time.
    BrowserWait(Wait),
    /// Run JavaScript in the page, if the guard's rules allow it there.
    BrowserEval(Evaluate),
    /// Everything else, as one command:
    BrowserRun(CommandLine),
    /// What is covered, clipped, off-screen, unreadable or overflowing, with the CSS rule that causes it.
    /// With no element it checks the whole page.
    DiagnoseLayout(Target),
    /// An element's box and computed values, with the rule that wins each, its file and line, and those it beats.
    GetComputedLayout(Computed),
    /// Why z-index does not do what was meant: each ancestor that makes a stacking context, and what lies on top.
    InspectStacking(Target),
    /// WCAG contrast against the real background, target size, pointer events, role and name.
    CheckAccessibility(Target),
    /// Measure an element, or the body, at several viewport widths, and say where and why it stops fitting.
    InspectResponsive(Responsive),
    /// A flex or grid container, or an item's, with its tracks and items, and why they overflow, shrink or overlap.
    DebugFlexgrid(Target),
    /// A picture of the viewport with one element outlined. The page itself is not marked.
    HighlightElement(Target),
    /// A picture of one element.
    ScreenshotElement(Target),
    /// A picture of the viewport, with its size and scroll position, kept as a step.
    CaptureViewport {},
    /// Load timings, Core Web Vitals, long tasks and the slowest resources.
    GetPagePerformance {},
    /// Whether the browser runs, which run is being recorded, and the guard's settings.
    ConnectBrowser {},
    /// Record a claim about the page or an element, tested by one of text, count, visible and no_problems.
    /// Claim what should be true before you fix it: rerun tests it again.
    Expect(Expect),
    /// Record the page as it is now, as a step with this label.
    MarkStep(Mark),
    /// This run's latest requests, with their status and the guard's decision.
    ListRequests(Listing),
    /// One request with its headers and bodies.
    GetRequest(WantedRequest),
    /// This run's latest console errors and uncaught exceptions, with their stacks.
    ListConsoleErrors(Listing),
    /// End this run and close its browser. The next browser_open starts a new run, to repeat the steps after a fix.
    StartNewRun(NewRun),
    /// What differs between two runs: DOM, pixels, requests and console errors. By default the last two.
    /// A run that is still being recorded is ended first.
    DiffRuns(DiffRuns),
    /// Prove a fix: end this run, take its steps and checks again in a new one, and get the proof and what differs.
    Rerun(TakeAgain),
    /// Hand the browser to a person, to sign in or pass a CAPTCHA, and wait until they are done.
    /// They need `webwitness watch --open`. If the call times out, call it again to go on waiting.
    RequestBrowserInput(person::Request),
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Open {
    url: String,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Computed {
    #[serde(flatten)]
    target: Target,
    /// Only these CSS properties
    #[serde(default)]
    properties: Vec<String>,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Responsive {
    #[serde(flatten)]
    target: Target,
    /// Viewport widths to try, in place of 320, 375, 768, 1024 and 1440
    #[serde(default)]
    widths: Vec<u32>,
}

/// A call whose arguments have been normalised and deserialised.
pub(super) struct ParsedCall {
    pub(super) call: Call,
    /// A remark that names the arguments that the tool does not take, if any were given.
    pub(super) ignored_arguments: Option<String>,
}

/// Returns the list of tools that a host is given.
pub(super) fn catalogue() -> &'static [Tool] {
    static TOOLS: LazyLock<Vec<Tool>> = LazyLock::new(|| {
        let settings = SchemaSettings::draft07().with(|settings| settings.inline_subschemas = true);
        let generator = settings.with_transform(RecursiveTransform(simplify)).into_generator();
        let schema = generator.into_root_schema_for::<Call>().to_value();
        let variants = schema["oneOf"].as_array().into_iter().flatten();
        variants.filter_map(tool_of_variant).collect()
    });
    &TOOLS
}

impl Call {
    /// Parses a call of the tool `name`, accepting common misspellings of its arguments.
    pub(super) fn parse(name: &str, given: JsonObject) -> Result<ParsedCall> {
        let tool = catalogue()
            .iter()
            .find(|tool| tool.name == name)
            .with_context(|| format!("There is no tool {:?}. List the tools again.", shortened(name, 100)))?;
        let properties = &tool.input_schema["properties"];
        let Normalised { arguments, ignored } = arguments::normalised(given, properties);
        let usage = usage_of(name, properties);
        let call = serde_json::from_value(json!({ "name": name, "arguments": arguments }))
            .map_err(|error| anyhow!("Invalid arguments: {}. {usage}", shortened(&error.to_string(), 300)))?;
        let mut ignored_arguments = None;
        if !ignored.is_empty() {
            ignored_arguments = Some(format!("Ignored: {}. {usage}", shortened(&ignored.join(", "), 200)));
        }
        Ok(ParsedCall {
            call,
            ignored_arguments,
        })
    }

    /// Whether the call may change the page. If so, its reply waits for the page to settle, and reports what changed.
    pub(super) fn acts(&self) -> bool {
        use Call::*;
        matches!(
            self,
            BrowserOpen(_)
                | BrowserClick(_)
                | BrowserFill(_)
                | BrowserType(_)
                | BrowserSelect(_)
                | BrowserHover(_)
                | BrowserPress(_)
                | BrowserScroll(_)
                | BrowserUpload(_)
                | BrowserWait(_)
                | BrowserEval(_)
                | BrowserRun(_)
        )
    }

    /// Whether the call is allowed while a person has taken over the browser. A screenshot of an element is not, since
    /// it may scroll the page.
    pub(super) fn only_looks(&self) -> bool {
        match self {
            Self::BrowserScreenshot(options) => !options.is_of_element(),
            Self::BrowserSnapshot(_) | Self::BrowserGetState {} | Self::ConnectBrowser {} => true,
            Self::ListRequests(_) | Self::GetRequest(_) | Self::ListConsoleErrors(_) => true,
            _ => false,
        }
    }

    pub(super) async fn run(self, driver: &mut Driver) -> Result<Reply> {
        if let Self::BrowserFill(entry) | Self::BrowserType(entry) = &self {
            driver.typed.push((now_ms(), entry.text.clone()));
        }
        match self {
            Self::BrowserOpen(Open { url }) => tabs::open(driver, &url).await,
            Self::BrowserClose {} => {
                let was_open = driver.close_browser().await;
                Ok(Reply::saying(if was_open {
                    "The browser is closed."
                } else {
                    "No browser is open."
                }))
            }
            Self::BrowserSnapshot(options) => snapshot::snapshot(&driver.page()?, options).await,
            Self::BrowserScreenshot(options) => pictures::screenshot(&driver.page()?, options).await,
            Self::BrowserGetState {} => evidence::state(driver).await,
            Self::BrowserClick(click) => actions::click(&driver.page()?, click).await,
            Self::BrowserFill(entry) => actions::fill(&driver.page()?, entry).await,
            Self::BrowserType(entry) => actions::type_keys(&driver.page()?, entry).await,
            Self::BrowserSelect(select) => actions::select(&driver.page()?, select).await,
            Self::BrowserHover(target) => actions::hover(&driver.page()?, target).await,
            Self::BrowserPress(press) => actions::press(&driver.page()?, press).await,
            Self::BrowserScroll(scroll) => actions::scroll(&driver.page()?, scroll).await,
            Self::BrowserUpload(upload) => actions::upload(&driver.page()?, upload).await,
            Self::BrowserWait(wait) => checking::wait(&driver.page()?, wait).await,
            Self::BrowserEval(script) => actions::evaluate(&driver.page()?, script).await,
            Self::BrowserRun(line) => commands::run(driver, line, catalogue()).await,
            Self::DiagnoseLayout(target) => match target.text() {
                Some(target) => diagnose(Check::Layout, &driver.page()?, target).await,
                None => diagnose(Check::WholePage, &driver.page()?, "").await,
            },
            Self::GetComputedLayout(Computed { target, properties }) => {
                diagnose(Check::Computed(properties), &driver.page()?, target.required()?).await
            }
            Self::InspectStacking(target) => diagnose(Check::Stacking, &driver.page()?, target.required()?).await,
            Self::CheckAccessibility(target) => {
                diagnose(Check::Accessibility, &driver.page()?, target.required()?).await
            }
            Self::InspectResponsive(Responsive { target, widths }) => {
                diagnose(
                    Check::Responsive(widths),
                    &driver.page()?,
                    target.text().unwrap_or("body"),
                )
                .await
            }
            Self::DebugFlexgrid(target) => diagnose(Check::FlexGrid, &driver.page()?, target.required()?).await,
            Self::HighlightElement(target) => {
                pictures::of_element(&driver.page()?, target.required()?, Framing::Highlighted).await
            }
            Self::ScreenshotElement(target) => {
                pictures::of_element(&driver.page()?, target.required()?, Framing::Alone).await
            }
            Self::CaptureViewport {} => pictures::of_viewport(&driver.page()?).await,
            Self::GetPagePerformance {} => diagnose(Check::Performance, &driver.page()?, "").await,
            Self::ConnectBrowser {} => evidence::status(driver).await,
            Self::Expect(claim) => checking::expect(&driver.page()?, claim).await,
            Self::MarkStep(mark) => evidence::mark(&driver.page()?, mark).await,
            Self::ListRequests(listing) => logs::requests(driver, listing),
            Self::GetRequest(wanted) => logs::request(driver, wanted),
            Self::ListConsoleErrors(listing) => logs::console_errors(driver, listing).await,
            Self::StartNewRun(new_run) => evidence::start_new_run(driver, new_run).await,
            Self::DiffRuns(runs) => evidence::diff_runs(driver, runs).await,
            Self::Rerun(again) => evidence::rerun(driver, again).await,
            Self::RequestBrowserInput(hand_over) => person::hand_over(driver, hand_over).await,
        }
    }
}

async fn diagnose(check: Check, page: &Page, target: &str) -> Result<Reply> {
    Ok(Reply::quoting(check.run(page, target).await?.to_text()))
}

/// Writes the sentence that lists a tool's arguments.
fn usage_of(tool: &str, properties: &Value) -> String {
    let names: Vec<_> = properties
        .as_object()
        .into_iter()
        .flat_map(JsonObject::keys)
        .map(String::as_str)
        .collect();
    if names.is_empty() {
        format!("{tool} takes no arguments.")
    } else {
        format!("{tool} takes {}.", names.join(", "))
    }
}

/// Describes a tool, given the schema of its variant of [`Call`].
fn tool_of_variant(variant: &Value) -> Option<Tool> {
    let name = variant["properties"]["name"]["const"].as_str()?.to_owned();
    let mut description = variant["description"].as_str()?.replace('\n', " ");
    if name == "browser_run" {
        description = format!("{description}\n{}", commands::USAGE);
    }
    let mut schema = variant["properties"]["arguments"].as_object()?.clone();
    schema.entry("properties").or_insert(json!({}));
    let annotations = ToolAnnotations::new().read_only(READ_ONLY.contains(&name.as_str()));
    Some(Tool::new(name, description, schema).annotate(annotations))
}

/// Reduces a schema to a single type, with no format, default or null. Some hosts' models reject anything more complex.
fn simplify(schema: &mut Schema) {
    schema.remove("format");
    schema.remove("default");
    if let Some(Value::Array(choices)) = schema.get_mut("enum") {
        choices.retain(|choice| !choice.is_null());
    }
    if let Some(first) = schema.get("type").and_then(|types| types.get(0)).cloned() {
        schema.insert("type".into(), first);
    }
}
