//! `--secret FIELD=VARIABLE`: what redaction took out of a step, and where it now comes from.

use std::str::FromStr;
use std::sync::LazyLock;

use anyhow::{Context, Result};
use regex::Regex;

use super::plan::Plan;
use crate::run::{Act, Input, MARKER, Step};

#[derive(Clone, Debug)]
pub(crate) struct SecretFlag {
    field: String,
    variable: String,
}

/// Each field with what stands for its secret: the value, or for an export the variable.
#[derive(Default)]
pub(crate) struct Secrets(pub(crate) Vec<(String, String)>);

/// A piece of what a step enters.
pub(super) enum Piece<'a> {
    Text(&'a str),
    /// With the names of its field.
    Secret(Vec<&'a str>),
}

impl FromStr for SecretFlag {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (field, variable) =
            text.rsplit_once('=').map(|(field, variable)| (field.trim(), variable.trim())).unwrap_or_default();
        let is_name = variable.starts_with(|it: char| !it.is_ascii_digit())
            && variable.chars().all(|it| it.is_ascii_alphanumeric() || it == '_');
        match is_name && !field.is_empty() {
            true => Ok(Self { field: field.into(), variable: variable.into() }),
            false => Err("write a field and the name of a variable, with no $, such as password=TEST_PASSWORD"),
        }
    }
}

impl Secrets {
    pub(crate) fn from_environment(flags: &[SecretFlag]) -> Result<Self> {
        let read = |SecretFlag { field, variable }: &SecretFlag| {
            let value = std::env::var(variable).ok().filter(|value| !value.is_empty());
            // The name is not repeated, in case it is the secret itself.
            Ok((
                field.clone(),
                value.with_context(|| {
                    format!(
                        "the variable that --secret {field} names is not set; set it, and give its name, not its value"
                    )
                })?,
            ))
        };
        flags.iter().map(read).collect::<Result<_>>().map(Self)
    }

    pub(crate) fn by_variable(flags: &[SecretFlag]) -> Self {
        Self(flags.iter().map(|flag| (flag.field.clone(), flag.variable.clone())).collect())
    }

    pub(super) fn of_field(&self, names: &[&str]) -> Option<&str> {
        let plain = |name: &str| name.trim_matches([' ', ':', '*', '#', '"']).to_lowercase();
        names
            .iter()
            .find_map(|name| self.0.iter().find(|(field, _)| plain(field) == plain(name)))
            .map(|(_, value)| &**value)
    }

    /// With the flag to add for each.
    pub(super) fn missing(&self, plan: &Plan) -> Vec<String> {
        let (mut missing, mut told) = (Vec::new(), Vec::new());
        for step in plan.moves.iter().map(|it| &it.step) {
            for piece in pieces(step) {
                let Piece::Secret(names) = piece else { continue };
                let Some(field) = names.first().filter(|_| self.of_field(&names).is_none() && !told.contains(&names))
                else {
                    continue;
                };
                let flag = format!("{}={}", shlex::try_quote(field).unwrap_or_default(), variable_for(field));
                missing.push(format!(
                    "step {} enters a secret, which the run does not hold; add --secret {flag}",
                    step.step
                ));
                told.push(names);
            }
        }
        missing
    }

    /// The step's input with its secrets put back, and those.
    pub(super) fn restore(&self, step: &Step) -> Option<(Input, Vec<&str>)> {
        let (mut input, mut whole, mut used) = (step.input.clone()?, String::new(), Vec::new());
        let is_address = matches!(input.act, Act::Navigate { .. });
        for piece in pieces(step) {
            match piece {
                Piece::Text(text) => whole += text,
                Piece::Secret(names) => {
                    let value = self.of_field(&names)?;
                    whole.extend(if is_address {
                        url::form_urlencoded::byte_serialize(value.as_bytes()).collect()
                    } else {
                        vec![value]
                    });
                    used.push(value);
                }
            }
        }
        match &mut input.act {
            Act::Navigate { url: text } | Act::Type { text, .. } | Act::Dialog { text: Some(text), .. } => {
                *text = whole
            }
            Act::Select { options } if !used.is_empty() => *options = vec![whole],
            _ => {}
        }
        Some((input, used))
    }
}

/// What a step enters or opens. In an address, a secret's field is the parameter or the folder before it.
pub(super) fn pieces(step: &Step) -> Vec<Piece<'_>> {
    static IN_ADDRESS: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(&format!(r"([\w.-]*)[=/:]?({MARKER}(?:_\d+)*)")).expect("the pattern is valid"));
    let Some(Input { act, element }) = &step.input else { return Vec::new() };
    let text = match act {
        Act::Type { text, .. } | Act::Dialog { text: Some(text), .. } => text,
        Act::Select { options } if let Some(option) = options.first() => option,
        Act::Navigate { url } => {
            let (mut pieces, mut done) = (Vec::new(), 0);
            for (name, marker) in IN_ADDRESS.captures_iter(url).filter_map(|found| found.get(1).zip(found.get(2))) {
                let name = Some(name.as_str()).filter(|name| !name.is_empty()).unwrap_or("url");
                pieces.extend([Piece::Text(&url[done..marker.start()]), Piece::Secret(vec![name])]);
                done = marker.end();
            }
            return pieces.into_iter().chain([Piece::Text(&url[done..])]).collect();
        }
        _ => return Vec::new(),
    };
    let names = element.iter().flat_map(|element| &element.field_names).map(String::as_str);
    let nameless = if matches!(act, Act::Dialog { .. }) { "prompt" } else { "field" };
    vec![if text.contains(MARKER) { Piece::Secret(names.chain([nameless]).collect()) } else { Piece::Text(text) }]
}

/// A name to suggest. It is never read unless a flag gives it.
pub(super) fn variable_for(field: &str) -> String {
    let words = field.split(|it: char| !it.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    ["TEST"].into_iter().chain(words).collect::<Vec<_>>().join("_").to_uppercase()
}
