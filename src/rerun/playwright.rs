//! A run as a file for Playwright Test.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::io::Write;

use anyhow::{Result, bail};
use serde_json::{Value, json};

use super::assertions::{self, literal, locator};
use super::outcomes::{Outcome, Pages};
use super::plan::{Move, Plan, SETUP_ONLY};
use super::secrets::{Piece, Secrets, pieces, variable_for};
use crate::config::Settings;
use crate::diff;
use crate::run::{Act, Decision, Device, Input, Locator, METRICS, Run, Selection, Step, last_attempts};
use crate::terminal::warn;

/// One test, being written.
struct Script<'a> {
    secrets: &'a Secrets,
    lines: Vec<String>,
    /// The variables, by the recorded numbers of what they hold.
    tabs: HashMap<u32, String>,
    contexts: HashMap<u32, String>,
    popups: BTreeSet<u32>,
    /// Where each tab is, without its query.
    addresses: HashMap<u32, String>,
    /// What has been typed.
    entered: Vec<String>,
    variables: BTreeSet<String>,
}

pub(crate) fn write_playwright(
    run: &Run,
    patterns: &[String],
    secrets: &Secrets,
    settings: &Settings,
    out: &mut dyn Write,
) -> Result<()> {
    let (mut plan, options) = (Plan::of(run, patterns)?, diff::Options::from_settings(settings)?);
    if !plan.obstacles.is_empty() {
        bail!("{} cannot be written as a test:\n  {}", run.manifest.id, plan.obstacles.join("\n  "));
    }
    [plan.find_files(&settings.upload_dirs), plan.lacks(false)].concat().iter().for_each(|lack| warn(lack));
    let tests = last_attempts(&plan.tests).into_iter().filter(|test| test.name.is_among(patterns));
    let mut tests: Vec<_> = tests.map(|test| (test.name.to_string(), leading_to(test.test, &plan.moves))).collect();
    if plan.tests.is_empty() {
        let name = run.manifest.id.split_once("Z-").map_or(&*run.manifest.id, |(_, name)| name);
        tests.push((name.into(), plan.moves.iter().collect()));
    }
    tests.retain(|(_, moves)| !moves.is_empty());

    let (mut pages, mut variables, mut blocks) = (Pages::new(run, &options), BTreeSet::new(), Vec::new());
    for (title, moves) in &tests {
        let (lines, tabs, contexts, popups, addresses, entered) = Default::default();
        let mut script =
            Script { secrets, lines, tabs, contexts, popups, addresses, entered, variables: BTreeSet::new() };
        script.lines.extend(blocked_routes(run, moves)?);
        for place in 0..moves.len() {
            script.add(&moves[place..], &mut pages);
        }
        let fixtures = if script.contexts.len() > 1 { "page, browser" } else { "page" };
        let test = block(&format!("test({}, async ({{ {fixtures} }}) => {{", literal(title)), &script.lines, "});");
        let both = [format!("test.use({});", context_options(&moves[0].step)), String::new()]
            .into_iter()
            .chain(test)
            .collect::<Vec<_>>();
        blocks.push(if tests.len() > 1 { block("test.describe(() => {", &both, "});") } else { both }.join("\n"));
        variables.append(&mut script.variables);
    }
    writeln!(out, "import {{ expect, test }} from '@playwright/test';\n")?;
    if !variables.is_empty() {
        let checks = variables.iter().map(|name| format!("expect(process.env.{name}, 'set {name}').toBeTruthy();"));
        writeln!(out, "{}\n", block("test.beforeAll(() => {", &Vec::from_iter(checks), "});").join("\n"))?;
    }
    Ok(writeln!(out, "{}", blocks.join("\n\n"))?)
}

/// A test's steps, after those that others took in its contexts.
fn leading_to(test: u32, moves: &[Move]) -> Vec<&Move> {
    let own = || moves.iter().enumerate().filter(|(_, it)| it.step.test == Some(test));
    let (contexts, end) =
        (BTreeSet::from_iter(own().map(|(_, it)| it.context)), own().next_back().map_or(0, |(place, _)| place + 1));
    moves[..end].iter().filter(|it| contexts.contains(&it.context)).collect()
}

/// Without the guard these would arrive.
fn blocked_routes(run: &Run, moves: &[&Move]) -> Result<Vec<String>> {
    let mut blocked = BTreeSet::new();
    for exchange in run.exchanges()? {
        let exchange = exchange?;
        if exchange.decision == Decision::Blocked && moves.iter().any(|it| Some(it.step.step) == exchange.step) {
            blocked.insert((exchange.url.split('?').next().unwrap_or_default().to_owned(), exchange.method));
        }
    }
    let route = |(url, method): (String, String)| {
        let answer = format!(
            "route.request().method() === {} ? route.fulfill({{ status: 403 }}) : route.fallback()",
            literal(&method)
        );
        format!(
            "await page.context().route((url) => url.origin + url.pathname === {}, (route) => {answer});",
            literal(&url)
        )
    };
    let heading = (!blocked.is_empty()).then(|| "// The guard blocked these when the flow was recorded.".to_owned());
    Ok(heading.into_iter().chain(blocked.into_iter().map(route)).collect())
}

/// Those that differ from Playwright's own.
fn context_options(step: &Step) -> String {
    let nothing = BTreeMap::new();
    let emulation = step.setup.as_ref().map_or(&nothing, |setup| &setup.emulation);
    let of = |method: &str, name: &str| {
        emulation
            .get(method)
            .or(emulation.get(&format!("Emulation.{method}")))
            .map_or(Value::Null, |it| it[name].clone())
    };
    let features = of("setEmulatedMedia", "features");
    let feature = |name: &str| {
        features
            .as_array()
            .into_iter()
            .flatten()
            .find(|it| it["name"] == name)
            .map_or(Value::Null, |it| it["value"].clone())
    };
    let size = step.viewport.map(|it| json!({ "width": it.width, "height": it.height }));
    let emulated = emulation.get(METRICS).map(|it| json!({ "width": it["width"], "height": it["height"] }));
    let place = emulation.get("Emulation.setGeolocationOverride").filter(|it| it["latitude"].is_number());
    let options = [
        ("viewport", json!(emulated.or(size))),
        ("deviceScaleFactor", of(METRICS, "deviceScaleFactor")),
        ("isMobile", of(METRICS, "mobile")),
        ("hasTouch", of("setTouchEmulationEnabled", "enabled")),
        (
            "userAgent",
            json!(of("setUserAgentOverride", "userAgent").as_str().filter(|it| !it.contains("HeadlessChrome"))),
        ),
        ("locale", of("setLocaleOverride", "locale")),
        ("timezoneId", of("setTimezoneOverride", "timezoneId")),
        ("colorScheme", feature("prefers-color-scheme")),
        ("geolocation", json!(place.map(|it| json!({ "latitude": it["latitude"], "longitude": it["longitude"] })))),
        ("permissions", json!(place.map(|_| ["geolocation"]))),
    ];
    let usual = [json!(null), json!(false), json!(0), json!(1), json!(""), json!("light"), json!("en-US")];
    source_of(&options.into_iter().filter(|(_, value)| !usual.contains(value)).collect())
}

fn source_of(value: &Value) -> String {
    let is_name = |name: &str| name.chars().all(|it| it.is_ascii_alphabetic());
    match value {
        Value::String(text) => literal(text),
        Value::Array(items) => format!("[{}]", items.iter().map(source_of).collect::<Vec<_>>().join(", ")),
        Value::Object(members) => {
            let members = members
                .iter()
                .filter(|(name, _)| is_name(name))
                .map(|(name, value)| format!("{name}: {}", source_of(value)));
            format!("{{ {} }}", members.collect::<Vec<_>>().join(", "))
        }
        other => other.to_string(),
    }
}

fn block(start: &str, lines: &[String], end: &str) -> Vec<String> {
    let inner = lines.iter().map(|line| if line.is_empty() { String::new() } else { format!("  {line}") });
    [start.to_owned()].into_iter().chain(inner).chain([end.to_owned()]).collect()
}

impl Script<'_> {
    /// The first of `moves`. A dialog, a popup or a chooser that it opens is listened for beforehand.
    fn add(&mut self, moves: &[&Move], pages: &mut Pages) {
        let [it, later @ ..] = moves else { return };
        let (step, page) = (&it.step, self.tab(it));
        if ["dialog", SETUP_ONLY].contains(&&*step.action) {
            return;
        }
        let caused = &later[..later.iter().take_while(|it| ["dialog", "popup"].contains(&&*it.step.action)).count()];
        for popup in caused.iter().filter(|it| it.step.action == "popup" && step.action != "popup") {
            self.lines.push(format!("const opening{} = {page}.context().waitForEvent('page');", popup.step.tab));
        }
        let is_chosen = |input: &Input| matches!(input.act, Act::Upload { .. }) && input.element.is_none();
        if let Some(upload) = later.first().filter(|next| next.step.input.as_ref().is_some_and(is_chosen)) {
            self.lines.push(format!("const chooser{} = {page}.waitForEvent('filechooser');", upload.step.step));
        }
        let dialogs: Vec<_> = caused.iter().filter(|it| it.step.action == "dialog" && step.action != "popup").collect();
        let mut lines = dialogs.iter().rev().fold(Vec::new(), |mut inner, dialog| {
            let is_accepted = matches!(dialog.step.input, Some(Input { act: Act::Dialog { accept: true, .. }, .. }));
            inner.push(if is_accepted {
                format!("return dialog.accept({});", self.text(&dialog.step))
            } else {
                "return dialog.dismiss();".into()
            });
            block(&format!("{page}.once('dialog', (dialog) => {{"), &inner, "});")
        });
        lines.extend(self.action(&page, step));

        let [before, ..] = pages.of(it);
        let last = dialogs.last().map_or(*it, |dialog| **dialog);
        let ([.., after], address) = (pages.of(last), &last.late.as_ref().unwrap_or(&last.step).url);
        let page_of = |address: &str| address.split('?').next().unwrap_or_default().to_owned();
        let has_moved = self.addresses.insert(step.tab, page_of(address)) != Some(page_of(address));
        // A tab that the step closed has its opener in its picture.
        let is_still_open = step.action != "close"
            && (later.iter().any(|next| next.step.tab == step.tab)
                || !self.popups.contains(&step.tab)
                || step.action == "popup");
        if is_still_open {
            lines.extend(
                assertions::of_address(&page, address).filter(|_| has_moved && !step.label.starts_with("navigate to")),
            );
            let before = if step.action == "popup" { &[][..] } else { &before };
            lines.extend(assertions::of_outcome(&page, &Outcome::between(before, &after), &self.entered, has_moved));
        }
        if !lines.is_empty() {
            self.lines.extend(block(
                &format!("await test.step({}, async () => {{", literal(&step.label)),
                &lines,
                "});",
            ));
        }
    }

    /// The variable for the step's tab, which is declared if it is new.
    fn tab(&mut self, it: &Move) -> String {
        if let Some(name) = self.tabs.get(&it.step.tab) {
            return name.clone();
        }
        let (name, number) =
            (if self.tabs.is_empty() { "page".into() } else { format!("page{}", self.tabs.len() + 1) }, it.step.tab);
        let source = match self.contexts.get(&it.context) {
            _ if self.tabs.is_empty() => None,
            _ if it.step.action == "popup" => Some(format!("opening{number}")),
            Some(sibling) => Some(format!("{sibling}.context().newPage()")),
            None => Some(format!("browser.newPage({})", context_options(&it.step))),
        };
        self.popups.extend((it.step.action == "popup").then_some(number));
        self.lines.extend(source.map(|source| format!("const {name} = await {source};")));
        self.contexts.entry(it.context).or_insert(name.clone());
        self.tabs.insert(number, name.clone());
        name
    }

    fn action(&mut self, page: &str, step: &Step) -> Vec<String> {
        let calls = match (&step.input, step.action.as_str(), step.viewport) {
            (Some(input), ..) => self.calls(page, step, input),
            (None, "close", _) => vec![format!("{page}.close()")],
            (None, "tab", _) => vec![format!("{page}.bringToFront()")],
            (None, "resize" | "emulate", Some(size)) => {
                vec![format!("{page}.setViewportSize({{ width: {}, height: {} }})", size.width, size.height)]
            }
            _ => Vec::new(),
        };
        calls.into_iter().map(|call| format!("await {call};")).collect()
    }

    fn calls(&mut self, page: &str, step: &Step, Input { act, element }: &Input) -> Vec<String> {
        let (target, text) = (locator(page, &element.clone().unwrap_or_default()), self.text(step));
        let is_on_page =
            element.as_ref().is_none_or(|it| ["body", "html"].contains(&&*it.look.tag) && it.frames.is_empty());
        let position =
            |it: Option<&Locator>| json!(it.and_then(assertions::position).map(|[x, y]| json!({ "x": x, "y": y })));
        let options = |pairs: &[(&str, Value)]| {
            let given: Value = pairs.iter().filter(|(_, value)| !value.is_null()).cloned().collect();
            if given == json!({}) { String::new() } else { source_of(&given) }
        };
        let at = ("position", position(element.as_ref()));
        let call = match act {
            Act::Navigate { .. } => format!("{page}.goto({text})"),
            Act::Reload => format!("{page}.reload()"),
            Act::History { by } => {
                return vec![
                    format!("{page}.{}()", if *by < 0 { "goBack" } else { "goForward" });
                    by.unsigned_abs().min(50) as usize
                ];
            }
            Act::Hover => format!("{target}.hover({})", options(&[at])),
            Act::Click { by: Device::Script, .. } => format!("{target}.dispatchEvent('click')"),
            Act::Click { by: Device::Touch, .. } => format!("{target}.tap({})", options(&[at])),
            Act::Click { button, count, modifiers, .. } => {
                let button = ("button", json!(Some(button).filter(|it| *it != "left")));
                let rest = [
                    ("clickCount", json!(Some(count).filter(|it| **it > 2))),
                    ("modifiers", json!(Some(modifiers).filter(|it| !it.is_empty()))),
                ];
                format!(
                    "{target}.{}({})",
                    if *count == 2 { "dblclick" } else { "click" },
                    options(&[&[button, at][..], &rest].concat())
                )
            }
            Act::Drag { onto: Some(onto), .. } => {
                let places = options(&[("sourcePosition", at.1), ("targetPosition", position(Some(onto)))]);
                format!("{target}.dragTo({})", [locator(page, onto), places].join(", ").trim_end_matches(", "))
            }
            Act::Drag { offset: [across, down], .. } => {
                let start = step.element_box.unwrap_or_default();
                let [x, y] = element.as_ref().and_then(|it| it.at).unwrap_or([start.width / 2.0, start.height / 2.0]);
                let end = format!(
                    "{target}.boundingBox().then(({{ x, y }}) => {page}.mouse.move(x + {}, y + {}, {{ steps: 8 }}))",
                    x + across,
                    y + down
                );
                return vec![
                    format!("{target}.hover({{ position: {{ x: {x}, y: {y} }} }})"),
                    format!("{page}.mouse.down()"),
                    end,
                    format!("{page}.mouse.up()"),
                ];
            }
            Act::Wheel { at: [x, y], delta: [across, down] } => {
                return vec![format!("{page}.mouse.move({x}, {y})"), format!("{page}.mouse.wheel({across}, {down})")];
            }
            Act::Scroll if let Some([x, y]) = element.as_ref().and_then(|it| it.scrolls.first()) => {
                format!("{target}.evaluate((element) => element.scrollTo({x}, {y}))")
            }
            Act::Focus if element.is_some() => format!("{target}.focus()"),
            Act::Type { .. } if is_on_page => format!("{page}.keyboard.type({text})"),
            Act::Type { by: Device::Script, .. }
            | Act::Type { by: Device::Insertion, selection: Selection::All, .. } => format!("{target}.fill({text})"),
            Act::Type { .. } => format!("{target}.pressSequentially({text})"),
            Act::Press { key, selection: Selection::All, .. } if key == "Delete" => format!("{target}.clear()"),
            Act::Press { key, times, .. } => {
                let first = if is_on_page { format!("{page}.keyboard") } else { target };
                let again = (1..(*times).min(200)).map(|_| format!("{page}.keyboard"));
                return [first]
                    .into_iter()
                    .chain(again)
                    .map(|keys| format!("{keys}.press({})", literal(key)))
                    .collect();
            }
            Act::Select { options } if options.len() == 1 => format!("{target}.selectOption({{ label: {text} }})"),
            Act::Select { options } => format!(
                "{target}.selectOption({})",
                source_of(&options.iter().map(|label| json!({ "label": label })).collect())
            ),
            Act::Upload { files } if element.is_none() => {
                format!("(await chooser{}).setFiles({})", step.step, source_of(&json!(files)))
            }
            Act::Upload { files } => format!("{target}.setInputFiles({})", source_of(&json!(files))),
            Act::Scroll | Act::Focus | Act::Dialog { .. } | Act::Unknown => return Vec::new(),
        };
        vec![call]
    }

    /// An expression for what the step enters, with its secrets from the environment.
    fn text(&mut self, step: &Step) -> String {
        let parts = pieces(step).into_iter().map(|piece| match piece {
            Piece::Text(text) => {
                self.entered.extend((step.action == "type").then(|| text.trim().into()));
                literal(text)
            }
            Piece::Secret(names) => {
                let variable = self
                    .secrets
                    .of_field(&names)
                    .map_or_else(|| variable_for(names.first().unwrap_or(&"")), String::from);
                let value = format!("process.env.{variable}");
                self.variables.insert(variable);
                if step.action == "navigate" { format!("encodeURIComponent({value})") } else { value }
            }
        });
        parts.collect::<Vec<_>>().join(" + ")
    }
}
