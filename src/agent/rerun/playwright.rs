//! Exports a run as a Playwright Test file.
//!
//! This module lays out the file. [`test_body`] writes the statements of each test in it.

mod calls;
mod checks;
mod context_options;
mod editing;
mod syntax;
mod test_body;
mod unsent_requests;

use std::collections::{BTreeSet, HashMap};
use std::io::Write;
use std::path::Path;

use anyhow::{Result, bail};

use super::assertions::literal;
use super::outcomes::{TextReader, Texts};
use super::plan::{Plan, PlannedStep};
use super::secrets::Secrets;
use crate::compare;
use crate::config::Settings;
use crate::model::run::last_attempts;
use crate::store::run::Run;
use crate::system::terminal::warn;
use context_options::context_options;
use syntax::block;
use test_body::TestBody;
use unsent_requests::UnsentRequests;

/// One test to write. It has at least one step.
struct ExportedTest<'a> {
    title: String,
    steps: Vec<&'a PlannedStep>,
}

/// Writes the tests of `run` that `patterns` choose. A run that has no tests is written as a single one.
pub(crate) fn write_playwright(
    run: &Run,
    patterns: &[String],
    secrets: &Secrets,
    settings: &Settings,
    out: &mut dyn Write,
) -> Result<()> {
    let mut plan = Plan::of(run, patterns)?;
    let options = compare::Options::from_settings(settings)?;
    if !plan.obstacles.is_empty() {
        bail!(
            "{} cannot be written as a test:\n  {}",
            run.manifest.id,
            plan.obstacles.join("\n  ")
        );
    }
    let has_profile = false;
    let mut warnings = plan.find_files(&settings.upload_dirs);
    warnings.extend(plan.warnings(has_profile));
    for warning in &warnings {
        warn(warning);
    }

    let tests = exported_tests(run, &plan, patterns);
    let unsent = UnsentRequests::of(run, &settings.policy)?;
    let mut reader = TextReader::new(run, &options);
    let before_fix = texts_before_fix(run, &plan, patterns, &options).unwrap_or_default();
    let mut secret_variables = BTreeSet::new();
    let mut sections = Vec::new();
    for test in &tests {
        let mut body = TestBody::write(&test.steps, secrets, unsent.as_ref(), &mut reader, &before_fix)?;
        let mut lines = test.declaration(&body);
        // Each test gets a group of its own, since `test.use` applies to all the tests in its group.
        if tests.len() > 1 {
            lines = block("test.describe(() => {", &lines, "});");
        }
        sections.push(lines.join("\n"));
        secret_variables.append(&mut body.secret_variables);
    }

    sections.extend(editing::functions_for(&sections.concat()));
    writeln!(out, "import {{ expect, test }} from '@playwright/test';\n")?;
    if let Some(unsent) = &unsent {
        writeln!(out, "{}", unsent.constants())?;
        sections.push(UnsentRequests::FUNCTIONS.trim_end().to_owned());
    }
    if !secret_variables.is_empty() {
        writeln!(out, "{}\n", env_check_hook(&secret_variables))?;
    }
    writeln!(out, "{}", sections.join("\n\n"))?;
    Ok(())
}

impl ExportedTest<'_> {
    /// Writes the test's options, and the call of `test` around its body.
    fn declaration(&self, body: &TestBody) -> Vec<String> {
        let fixtures = if body.needs_browser() { "page, browser" } else { "page" };
        let opening = format!("test({}, async ({{ {fixtures} }}) => {{", literal(&self.title));
        let options = context_options(&self.steps[0].step);
        let mut lines = vec![format!("test.use({options});"), String::new()];
        lines.extend(block(&opening, &body.lines, "});"));
        lines
    }
}

/// If `run` is a rerun that lies beside its first run, returns the texts that each of its steps ended with back then.
fn texts_before_fix(
    run: &Run,
    plan: &Plan,
    patterns: &[String],
    options: &compare::Options,
) -> Option<HashMap<u32, Texts>> {
    let first = Run::open(&run.dir.with_file_name(Path::new(run.manifest.rerun_of()?).file_name()?)).ok()?;
    let mut reader = TextReader::new(&first, options);
    let earlier_steps = Plan::of(&first, patterns).ok()?.steps;
    let pairs = plan
        .steps
        .iter()
        .zip(&earlier_steps)
        .take_while(|(now, then)| now.step.action == then.step.action);
    Some(
        pairs
            .map(|(now, then)| (now.step.step, reader.around(then).after))
            .collect(),
    )
}

fn exported_tests<'a>(run: &Run, plan: &'a Plan, patterns: &[String]) -> Vec<ExportedTest<'a>> {
    let mut tests = Vec::new();
    for test in last_attempts(&plan.tests) {
        if test.name.is_among(patterns) {
            tests.push(ExportedTest {
                title: test.name.to_string(),
                steps: steps_needed_by(test.test, &plan.steps),
            });
        }
    }
    if plan.tests.is_empty() {
        // A run's id is usually a timestamp, `Z-` and the run's name. The name alone makes the title.
        let id = &run.manifest.id;
        let name = id.split_once("Z-").map_or(id.as_str(), |(_, name)| name);
        tests.push(ExportedTest {
            title: name.into(),
            steps: plan.steps.iter().collect(),
        });
    }
    tests.retain(|test| !test.steps.is_empty());
    tests
}

/// Lists a test's own steps, preceded by the earlier steps of hooks and other tests in the same browser contexts.
fn steps_needed_by(test: u32, steps: &[PlannedStep]) -> Vec<&PlannedStep> {
    let is_own = |planned: &PlannedStep| planned.step.test == Some(test);
    let Some(last) = steps.iter().rposition(is_own) else {
        return Vec::new();
    };
    let contexts: BTreeSet<_> = steps
        .iter()
        .filter(|planned| is_own(planned))
        .map(|planned| planned.context)
        .collect();
    steps[..=last]
        .iter()
        .filter(|planned| contexts.contains(&planned.context))
        .collect()
}

/// Writes a hook that fails, before any test starts, if one of these environment variables is not set.
fn env_check_hook(variables: &BTreeSet<String>) -> String {
    let checks: Vec<_> = variables
        .iter()
        .map(|name| format!("expect(process.env.{name}, 'set {name}').toBeTruthy();"))
        .collect();
    block("test.beforeAll(() => {", &checks, "});").join("\n")
}
