//! Puts back the secrets that redaction took out of a run's steps. The flag `--secret FIELD=VARIABLE` supplies them.

use std::str::FromStr;
use std::sync::LazyLock;

use anyhow::{Context, Result};
use regex::Regex;

use super::plan::Plan;
use crate::model::run::{Input, MARKER, RecordedAction, Step, StepAction};

/// One `--secret FIELD=VARIABLE`.
#[derive(Clone, Debug)]
pub(crate) struct SecretFlag {
    /// The name, id or label of the field that the secret is typed in.
    field: String,
    /// The name of the environment variable that has the secret.
    variable: String,
}

#[derive(Default)]
pub(crate) struct Secrets {
    /// Pairs of a field name and a value. In a rerun, the value is the secret itself. In an exported test, it is the
    /// name of the environment variable that contains the secret.
    pub(crate) by_field: Vec<(String, String)>,
    /// What this process itself typed while it recorded the run, each with the time just before, in order.
    pub(crate) typed: Vec<(u64, String)>,
}

/// A part of the text that a step enters, or of the address that it opens.
pub(super) enum Piece<'a> {
    Text(&'a str),
    /// A redacted secret. `--secret` may refer to its field by any of these names. The first is the one to suggest.
    Secret {
        field_names: Vec<&'a str>,
    },
}

/// A step's input with its secrets put back.
pub(super) struct Restored<'a> {
    pub(super) input: Input,
    /// The secrets that were put back, which the new run must redact in turn.
    pub(super) secrets: Vec<&'a str>,
}

impl FromStr for SecretFlag {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (field, variable) = text.rsplit_once('=').unwrap_or_default();
        let field = field.trim();
        let variable = variable.trim();
        if field.is_empty() || !is_variable_name(variable) {
            return Err("write a field and the name of a variable, with no $, such as password=TEST_PASSWORD");
        }
        Ok(Self {
            field: field.into(),
            variable: variable.into(),
        })
    }
}

impl Secrets {
    /// Reads each flag's variable, for a rerun.
    pub(crate) fn from_environment(flags: &[SecretFlag]) -> Result<Self> {
        let mut secrets = Vec::new();
        for SecretFlag { field, variable } in flags {
            let value = std::env::var(variable).ok().filter(|value| !value.is_empty());
            // The message does not repeat the variable's name, in case that is the secret itself.
            let value = value.with_context(|| {
                format!("the variable that --secret {field} names is not set; set it, and give its name, not its value")
            })?;
            secrets.push((field.clone(), value));
        }
        Ok(Self {
            by_field: secrets,
            ..Self::default()
        })
    }

    /// Keeps the names of the variables, for an exported test that will read them itself.
    pub(crate) fn by_variable(flags: &[SecretFlag]) -> Self {
        let variables = flags.iter().map(|flag| (flag.field.clone(), flag.variable.clone()));
        Self {
            by_field: variables.collect(),
            ..Self::default()
        }
    }

    /// Looks up a field's secret by the first of its names that has one. Case and a label's punctuation are ignored.
    pub(super) fn of_field(&self, names: &[&str]) -> Option<&str> {
        let normalised = |name: &str| name.trim_matches([' ', ':', '*', '#', '"']).to_lowercase();
        for name in names {
            for (field, secret) in &self.by_field {
                if normalised(field) == normalised(name) {
                    return Some(secret);
                }
            }
        }
        None
    }

    /// Looks up the secret that a step entered. One that was given for its field comes first.
    fn of_step(&self, step: &Step, field_names: &[&str]) -> Option<&str> {
        let typed = self
            .typed
            .iter()
            .rfind(|(time, _)| step.action == StepAction::Type && *time <= step.t);
        self.of_field(field_names).or(typed.map(|(_, text)| text.as_str()))
    }

    /// Returns a message for each secret that the plan needs and no flag supplies. The message shows the flag to add.
    pub(super) fn missing(&self, plan: &Plan) -> Vec<String> {
        let mut messages = Vec::new();
        let mut reported_fields = Vec::new();
        for step in plan.steps.iter().map(|planned| &planned.step) {
            for piece in pieces(step) {
                let Piece::Secret { field_names } = piece else { continue };
                if self.of_step(step, &field_names).is_some() || reported_fields.contains(&field_names) {
                    continue;
                }
                let Some(field) = field_names.first() else { continue };
                let flag = format!(
                    "{}={}",
                    shlex::try_quote(field).unwrap_or_default(),
                    variable_for(field)
                );
                messages.push(format!(
                    "step {} enters a secret, which the run does not hold; add --secret {flag}",
                    step.step
                ));
                reported_fields.push(field_names);
            }
        }
        messages
    }

    /// Puts the secrets back into a step's input. Returns `None` if the step has no input, or a secret is missing.
    pub(super) fn restore(&self, step: &Step) -> Option<Restored<'_>> {
        let mut input = step.input.clone()?;
        let is_address = matches!(input.act, RecordedAction::Navigate { .. });
        let mut restored = String::new();
        let mut secrets = Vec::new();
        for piece in pieces(step) {
            match piece {
                Piece::Text(text) => restored += text,
                Piece::Secret { field_names } => {
                    let secret = self.of_step(step, &field_names)?;
                    if is_address {
                        restored.extend(url::form_urlencoded::byte_serialize(secret.as_bytes()));
                    } else {
                        restored += secret;
                    }
                    secrets.push(secret);
                }
            }
        }
        match &mut input.act {
            RecordedAction::Navigate { url } => *url = restored,
            RecordedAction::Type { text, .. } | RecordedAction::Dialog { text: Some(text), .. } => *text = restored,
            RecordedAction::Select { options } if !secrets.is_empty() => *options = vec![restored],
            _ => {}
        }
        Some(Restored { input, secrets })
    }
}

/// Splits the text that a step enters, or the URL that it opens, into plain text and secrets. Only a URL can mix the
/// two.
pub(super) fn pieces(step: &Step) -> Vec<Piece<'_>> {
    let Some(Input { act, element }) = &step.input else {
        return Vec::new();
    };
    let text = match act {
        RecordedAction::Type { text, .. } | RecordedAction::Dialog { text: Some(text), .. } => text,
        RecordedAction::Select { options } if let Some(option) = options.first() => option,
        RecordedAction::Navigate { url } => return pieces_of_address(url),
        _ => return Vec::new(),
    };
    if !text.contains(MARKER) {
        return vec![Piece::Text(text)];
    }
    let mut field_names = Vec::new();
    if let Some(element) = element {
        field_names.extend(element.field_names.iter().map(String::as_str));
    }
    // Add a generic name, so that `--secret` can also refer to a field that has no name, id or label.
    field_names.push(if matches!(act, RecordedAction::Dialog { .. }) {
        "prompt"
    } else {
        "field"
    });
    vec![Piece::Secret { field_names }]
}

/// Suggests a variable's name for a field, such as `TEST_PASSWORD`. A rerun never reads it unless a flag gives it.
pub(super) fn variable_for(field: &str) -> String {
    let mut name = "TEST".to_owned();
    for word in field.split(|character: char| !character.is_ascii_alphanumeric()) {
        if !word.is_empty() {
            name += &format!("_{}", word.to_uppercase());
        }
    }
    name
}

/// Splits an address at its secrets. Each is named after its query parameter, or the path segment before it.
fn pieces_of_address(url: &str) -> Vec<Piece<'_>> {
    // In `token=REDACTED_2`, group 1 is `token` and group 2 is the redaction marker with its number.
    static NAMED_MARKER: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(&format!(r"([\w.-]*)[=/:]?({MARKER}(?:_\d+)*)")).expect("the pattern is valid"));
    let mut pieces = Vec::new();
    let mut text_start = 0;
    for found in NAMED_MARKER.captures_iter(url) {
        let (Some(name), Some(marker)) = (found.get(1), found.get(2)) else {
            continue;
        };
        let name = if name.is_empty() { "url" } else { name.as_str() };
        pieces.push(Piece::Text(&url[text_start..marker.start()]));
        pieces.push(Piece::Secret {
            field_names: vec![name],
        });
        text_start = marker.end();
    }
    pieces.push(Piece::Text(&url[text_start..]));
    pieces
}

fn is_variable_name(text: &str) -> bool {
    text.starts_with(|first: char| !first.is_ascii_digit())
        && text
            .chars()
            .all(|character| character.is_ascii_alphanumeric() || character == '_')
}
