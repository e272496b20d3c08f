//! A check's answer, as data and in words.

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::redact::Redactor;
use crate::terminal::{counted, shortened};

const MAX_FINDINGS: usize = 30;
const MAX_LINE: usize = 1000;
/// Redacted. It is also the output of `inspect --json`.
#[derive(Serialize, Deserialize)]
pub(crate) struct Diagnosis {
    #[serde(default)]
    pub(crate) tool: String,
    pub(super) subject: String,
    /// The gravest first.
    pub(super) findings: Vec<Finding>,
    pub(super) measured: Map<String, Value>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Finding {
    pub(super) severity: Severity,
    kind: String,
    /// In a check of the whole page.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    selector: Option<String>,
    problem: String,
    cause: String,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Severity {
    Error,
    Warning,
    Info,
}

impl Diagnosis {
    pub(crate) fn has_problems(&self) -> bool {
        self.problems() > 0
    }

    pub(crate) fn to_text(&self) -> String {
        let summary =
            if self.has_problems() { counted(self.problems(), "problem") } else { "no problems found".into() };
        let mut lines = vec![format!("{}: {summary}", self.subject)];
        for Finding { severity, kind, selector, problem, cause } in self.findings.iter().take(MAX_FINDINGS) {
            let (severity, selector) =
                (json!(severity), selector.as_ref().map(|it| format!("{it}  ")).unwrap_or_default());
            lines.push(format!(
                "{} ({kind}): {selector}{problem}\n  cause: {cause}",
                severity.as_str().unwrap_or_default()
            ));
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

    pub(super) fn redacted(self, redactor: &Redactor) -> Result<Self> {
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
