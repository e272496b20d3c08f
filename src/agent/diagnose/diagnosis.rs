//! The result of a diagnostic check, and its text form.

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::store::redact::Redactor;
use crate::system::terminal::{counted, shortened};

/// How many findings the text form lists.
const MAX_FINDINGS: usize = 30;
/// The most characters in any one string of a diagnosis.
const MAX_LINE_CHARS: usize = 1000;

/// The result of one check. `inspect --json` prints this struct. It is redacted before it leaves the `diagnose` module.
#[derive(Serialize, Deserialize)]
pub(crate) struct Diagnosis {
    /// The name of the MCP tool that runs the check. The scripts leave it out.
    #[serde(default)]
    pub(crate) tool: String,
    /// A short name for the element that was checked, such as `div#cart`, or `the page`.
    pub(super) subject: String,
    /// Sorted with the most severe first.
    pub(super) findings: Vec<Finding>,
    /// Measurements by name. Each is a string or a list of strings.
    pub(super) measured: Map<String, Value>,
}

/// One thing that a check noticed.
#[derive(Serialize, Deserialize)]
pub(super) struct Finding {
    pub(super) severity: Severity,
    /// A short, fixed name for the problem, such as `covered`.
    kind: String,
    /// A selector for the element at fault. Only the whole-page check sets this.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    selector: Option<String>,
    /// What is wrong, such as `it is clipped to nothing`.
    problem: String,
    /// Why it is wrong, which is usually a CSS declaration with its file and line.
    cause: String,
}

/// The most severe variant comes first. `Info` does not count as a problem.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Severity {
    Error,
    Warning,
    Info,
}

impl Diagnosis {
    pub(crate) fn has_problems(&self) -> bool {
        self.problem_count() > 0
    }

    /// Counts the problems and names the gravest, on one line.
    pub(crate) fn in_brief(&self) -> String {
        match self.findings.first().filter(|_| self.has_problems()) {
            Some(Finding { selector, problem, .. }) => {
                let subject = selector.as_ref().unwrap_or(&self.subject);
                format!("{}; {subject}: {problem}", counted(self.problem_count(), "problem"))
            }
            None => "no problems".into(),
        }
    }

    pub(crate) fn to_text(&self) -> String {
        let summary = if self.has_problems() {
            counted(self.problem_count(), "problem")
        } else {
            "no problems found".into()
        };
        let mut lines = vec![format!("{}: {summary}", self.subject)];
        lines.extend(self.findings.iter().take(MAX_FINDINGS).map(Finding::to_text));
        if self.findings.len() > MAX_FINDINGS {
            lines.push(format!("and {} more", self.findings.len() - MAX_FINDINGS));
        }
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

    fn problem_count(&self) -> usize {
        self.findings
            .iter()
            .filter(|finding| finding.severity != Severity::Info)
            .count()
    }

    /// Redacts every string in the diagnosis, and cuts each to a single line of at most [`MAX_LINE_CHARS`].
    pub(super) fn redacted(self, redactor: &Redactor) -> Result<Self> {
        let mut whole = serde_json::to_value(self)?;
        let mut unvisited = vec![&mut whole];
        while let Some(part) = unvisited.pop() {
            match part {
                Value::String(text) => *text = shortened(&redactor.text(text), MAX_LINE_CHARS).replace('\n', " "),
                Value::Array(items) => unvisited.extend(items),
                Value::Object(fields) => unvisited.extend(fields.values_mut()),
                _ => {}
            }
        }
        Ok(serde_json::from_value(whole)?)
    }
}

impl Finding {
    fn to_text(&self) -> String {
        let Self {
            kind, problem, cause, ..
        } = self;
        let severity = match self.severity {
            Severity::Error => "error",
            Severity::Warning => "warning",
            Severity::Info => "info",
        };
        let selector = match &self.selector {
            Some(selector) => format!("{selector}  "),
            None => String::new(),
        };
        format!("{severity} ({kind}): {selector}{problem}\n  cause: {cause}")
    }
}
