//! A *check* is a claim about the page, with a condition by which it can be tested again, and whether it held.

use serde::{Deserialize, Serialize};

use super::input::Locator;

/// A claim, and how to test it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Expectation {
    /// The claim in its author's words. Only the condition is tested.
    pub(crate) claim: String,
    /// CSS, `text=…` or XPath. Without it, the condition is about the whole page.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) selector: Option<String>,
    /// The element, if it was given as a ref. `selector` then says only where it was.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) element: Option<Box<Locator>>,
    pub(crate) condition: Condition,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Condition {
    /// The element shows these whole words and numbers, or has them as its value.
    Text(String),
    /// The selector matches this many visible elements.
    Count(usize),
    Visible(bool),
    /// This diagnosis finds no error and no warning.
    NoProblems(Diagnostic),
    Wait(Wait),
    /// The condition comes from a later release.
    #[serde(untagged)]
    Unknown(serde_json::Value),
}

/// The diagnoses that pass a judgement. The others only measure.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Diagnostic {
    Layout,
    Stacking,
    Accessibility,
    FlexGrid,
    /// The list has the viewport widths, and is empty for the usual ones.
    Responsive(Vec<u32>),
}

/// What a wait was for, besides its element being visible.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Wait {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) text: Option<String>,
    /// A part of the address, in which `*` matches anything.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) url: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) expression: Option<String>,
    pub(crate) loaded: bool,
    /// Whether each of these has to be false, and not true.
    pub(crate) gone: bool,
    pub(crate) timeout_ms: u64,
}

/// An expectation that has been tested.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct CheckResult {
    #[serde(flatten)]
    pub(crate) expectation: Expectation,
    pub(crate) held: bool,
    /// What the page had, in a few words.
    pub(crate) found: String,
    /// Whether the text was read from a field's value.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) is_of_field: bool,
}

impl Expectation {
    /// Whether both make one claim by one test, however long they wait for it.
    pub(crate) fn is_same_as(&self, other: &Self) -> bool {
        let is_same_condition = match (&self.condition, &other.condition) {
            (Condition::Wait(own), Condition::Wait(others)) => {
                let timeout_ms = others.timeout_ms;
                Wait {
                    timeout_ms,
                    ..own.clone()
                } == *others
            }
            (own, others) => own == others,
        };
        self.claim == other.claim && self.selector == other.selector && is_same_condition
    }
}

/// Keeps the items whose check failed and was the last word on its claim.
pub(crate) fn last_failures<T>(checks: Vec<T>, result_of: impl Fn(&T) -> &CheckResult) -> Vec<T> {
    let mut claims = std::collections::HashSet::new();
    let mut failures = Vec::new();
    for check in checks.into_iter().rev() {
        let result = result_of(&check);
        if claims.insert(result.expectation.claim.clone()) && !result.held {
            failures.push(check);
        }
    }
    failures.reverse();
    failures
}
