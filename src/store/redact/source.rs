//! Finds the secrets that are written in a source file or a settings file.
//!
//! Nothing is learnt from such a file. A text that it merely names `password` could be a label of the app's pages.

use std::ops::Range;

use regex::regex;

use super::flow::Flow;
use super::names::Names;
use super::shapes;
use super::values::is_secret;
use crate::model::run::MARKER;

/// The result has as many lines as the text. In a program only a quoted value can be a secret, since any other is code.
pub(super) fn redacted(text: &str, is_program: bool, names: &Names) -> String {
    let quoted = regex!(
        r#"([A-Za-z_][\w.-]*)["'\]]*[ \t]*(?::[ \t]*\w+[ \t]*=|:=|=>|\|\||\?\?|[:=,])[ \t]*[a-z]?["'`]([^"'`\n]+)["'`]"#
    );
    let unquoted = regex!(r#"(?m)([A-Za-z_][\w.-]*)[ \t]*[:=][ \t]*([^\s"'{\[$][^\s#]*)[ \t\r]*(?:#.*)?$"#);
    let mut assignments = Vec::from_iter(quoted.captures_iter(text));
    if !is_program {
        assignments.extend(unquoted.captures_iter(text));
    }
    let mut secrets = shapes::in_data(text.as_bytes());
    for assignment in assignments {
        let name = assignment[1].rsplit('.').next().unwrap_or_default();
        if let Some(value) = assignment.get(2)
            && names
                .judge(name)
                .is_some_and(|secrecy| is_secret(secrecy, value.as_str(), Flow::Received))
        {
            secrets.push(value.range());
        }
    }
    replaced(text, secrets)
}

fn replaced(text: &str, mut secrets: Vec<Range<usize>>) -> String {
    secrets.sort_by_key(|secret| secret.start);
    let mut result = String::new();
    let mut copied_to = 0;
    for secret in secrets {
        let start = secret.start.max(copied_to);
        if let (Some(plain), Some(hidden)) = (text.get(copied_to..start), text.get(start..secret.end)) {
            result += plain;
            result += MARKER;
            result.extend(hidden.matches('\n'));
            copied_to = secret.end;
        }
    }
    result + &text[copied_to..]
}
