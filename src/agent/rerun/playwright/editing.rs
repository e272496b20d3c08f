//! Writes the calls that put back the selection and the clipboard that a recorded key had, and the functions they need.

use super::syntax::block;
use crate::agent::rerun::assertions::{literal, locator};
use crate::model::run::{Input, Pasted, RecordedAction, Selection};

const PLACES: &str = include_str!("../../../model/locator/places.js");
const CLIPBOARD: &str = include_str!("../../driver/scripts/clipboard.js");

/// `follows_keys` says that the step before was typing too, which leaves the caret where it was recorded.
pub(super) fn preparations(page: &str, input: &Input, follows_keys: bool) -> Vec<String> {
    let mut calls = Vec::new();
    if let RecordedAction::Press {
        pasted: Some(Pasted { text, html, .. }),
        ..
    } = &input.act
    {
        calls.push(format!(
            "{page}.evaluate(putOnClipboard, [{}, {}])",
            literal(text),
            literal(html)
        ));
    }
    let (RecordedAction::Press { selection, .. } | RecordedAction::Type { selection, .. }) = &input.act else {
        return calls;
    };
    let Some(field) = input.element.as_ref().map(|element| locator(page, element)) else {
        return calls;
    };
    match *selection {
        Selection::Range([start, end]) if start != end => {
            calls.push(format!(
                "{field}.evaluate((field) => field.setSelectionRange({start}, {end}))"
            ));
        }
        Selection::Places([anchor, focus]) if anchor != focus || !follows_keys => {
            calls.push(format!("{field}.focus()"));
            calls.push(format!("{field}.evaluate(selectInEditor, [{anchor}, {focus}])"));
        }
        _ => {}
    }
    calls
}

/// Writes the functions that `tests` pass to `evaluate`. Each has to hold all the code that it calls.
pub(super) fn functions_for(tests: &str) -> Vec<String> {
    let functions = [
        (
            "selectInEditor",
            "editor, places",
            PLACES,
            "selectPlaces(editor, places)",
        ),
        (
            "putOnClipboard",
            "[text, html]",
            CLIPBOARD,
            "fillClipboard(document, text, html)",
        ),
    ];
    let mut written = Vec::new();
    for (name, parameters, module, call) in functions {
        if tests.contains(&format!(".evaluate({name}, ")) {
            let mut lines = Vec::from_iter(module.lines().map(|line| line.trim_start_matches("export ").to_owned()));
            lines.extend([String::new(), format!("return {call};")]);
            written.push(block(&format!("function {name}({parameters}) {{"), &lines, "}").join("\n"));
        }
    }
    written
}
