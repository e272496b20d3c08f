//! Writes a recorded check as Playwright's assertions.

use crate::agent::rerun::assertions::{literal, locator, text_pattern};
use crate::model::run::{CheckResult, Condition, Diagnostic, MARKER, Wait};
use crate::system::terminal::warn;

const FITS_THE_WIDTH: &str = "() => document.documentElement.scrollWidth <= document.documentElement.clientWidth";
const IS_WITHIN_THE_WIDTH: &str = "(element) => { const { left, right } = element.getBoundingClientRect(); \
    return left > -1 && right < document.documentElement.clientWidth + 1 && element.scrollWidth <= element.clientWidth + 1; }";

/// A part of a check that Playwright cannot test gets a warning.
pub(super) fn assertions_of(page: &str, check: &CheckResult) -> Vec<String> {
    let expectation = &check.expectation;
    let claim = literal(&expectation.claim);
    let all = expectation
        .selector
        .as_ref()
        .map(|selector| format!("{page}.locator({}).filter({{ visible: true }})", literal(selector)));
    let one = match (&expectation.element, &all) {
        (Some(element), _) if !matches!(expectation.condition, Condition::Text(_)) => locator(page, element),
        (_, Some(all)) => format!("{all}.first()"),
        (_, None) => format!("{page}.locator('body')"),
    };
    let expect = |subject: &str, matcher: String| format!("await expect({subject}, {claim}).{matcher};");
    let is_visible = |is_visible: bool| {
        expect(
            &one,
            if is_visible {
                "toBeVisible()".into()
            } else {
                "toBeHidden()".into()
            },
        )
    };
    let only_partly = |why: &str| warn(&format!("the test cannot assert all of the check {claim}: {why}"));
    match &expectation.condition {
        Condition::Text(text) if text.contains(MARKER) => {
            only_partly("its text is a secret");
            vec![is_visible(true)]
        }
        Condition::Text(text) if check.is_of_field => {
            vec![expect(&one, format!("toHaveValue({})", text_pattern(text)))]
        }
        Condition::Text(text)
            if text.is_empty()
                && let Some(selector) = &expectation.selector =>
        {
            vec![expect(
                &format!("{page}.locator({}).first()", literal(selector)),
                "toHaveText('')".into(),
            )]
        }
        // `innerText` has the capitals that CSS gives it, which the check did not read.
        Condition::Text(text) => vec![expect(
            &one,
            format!(
                "toContainText({}, {{ useInnerText: true, ignoreCase: true }})",
                text_pattern(text)
            ),
        )],
        Condition::Count(count) => vec![expect(all.as_ref().unwrap_or(&one), format!("toHaveCount({count})"))],
        Condition::Visible(wanted) => vec![is_visible(*wanted)],
        Condition::NoProblems(Diagnostic::Layout | Diagnostic::FlexGrid | Diagnostic::Stacking) => {
            only_partly(
                "it asserts only that nothing overflows the screen's width, and that a named element is not covered",
            );
            let mut lines = vec![format!(
                "expect(await {page}.evaluate({FITS_THE_WIDTH}), {claim}).toBe(true);"
            )];
            if all.is_some() {
                lines.push(format!(
                    "expect(await {one}.evaluate({IS_WITHIN_THE_WIDTH}), {claim}).toBe(true);"
                ));
                lines.push(format!("await {one}.hover({{ trial: true }});"));
            }
            lines
        }
        Condition::NoProblems(_) | Condition::Unknown(_) => {
            only_partly("Playwright has no such diagnosis");
            Vec::new()
        }
        Condition::Wait(Wait {
            text,
            url,
            expression,
            gone,
            timeout_ms,
            ..
        }) => {
            if expression.is_some() {
                only_partly("a script from a run is never written into a test");
            }
            let not = if *gone { "not." } else { "" };
            let mut lines = Vec::new();
            if all.is_some() {
                lines.push(expect(&one, format!("{not}toBeVisible({{ timeout: {timeout_ms} }})")));
            }
            if let Some(text) = text {
                let options = format!("{{ useInnerText: true, ignoreCase: true, timeout: {timeout_ms} }}");
                lines.push(expect(
                    &format!("{page}.locator('body')"),
                    format!("{not}toContainText({}, {options})", literal(text)),
                ));
            }
            if let Some(url) = url {
                let pattern = literal(&Vec::from_iter(url.split('*').map(regex::escape)).join(".*"));
                lines.push(expect(
                    page,
                    format!("{not}toHaveURL(new RegExp({pattern}), {{ timeout: {timeout_ms} }})"),
                ));
            }
            lines
        }
    }
}
