//! Writes JavaScript for Playwright: literals, locators, and assertions on what a step changed.
//!
//! A run is untrusted input, so its text only ever becomes a string literal or a regular expression, and never code.

use url::Url;

use super::outcomes::Outcome;
use crate::compare::ShownText;
use crate::model::locator::is_generated;
use crate::model::run::{By, Locator, MARKER, Row, Way};

/// A row without a role that is more than this many levels above its element is probably a page layout container. A row
/// is an ancestor, such as a table row or a card, that tells an element from similar ones.
const MAX_CARD_DEPTH: u32 = 4;
/// How many of the texts that appeared in a step are asserted on.
const MAX_ASSERTED_TEXTS: usize = 3;
/// A typed text that is shorter than this could appear in the page by coincidence.
const MIN_ENTERED_BYTES: usize = 3;

/// Why a text that appeared is worth asserting on. The best reason comes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Significance {
    /// It is in an alert, a status or an `<output>`.
    Announced,
    /// It repeats something that the test typed.
    Entered,
    /// Its element has an id that looks stable.
    HasId,
    Heading,
    /// It appeared on a page that was already there.
    ChangedInPlace,
}

/// Whether a step took its tab to another page, on which every text is new.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum PageChange {
    SamePage,
    NewPage,
}

/// Writes a string literal.
pub(super) fn literal(text: &str) -> String {
    let mut escaped = String::new();
    for character in text.chars() {
        // Line separators and the marks that set the writing direction could disguise the code around them.
        let is_invisible =
            character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        match character {
            '\\' => escaped += r"\\",
            '\'' => escaped += r"\'",
            '\n' => escaped += r"\n",
            other if is_invisible => escaped += &format!("\\u{:04x}", u32::from(other)),
            other => escaped.push(other),
        }
    }
    format!("'{escaped}'")
}

/// Writes a regular expression that finds a text as a check does: not as a part of a longer word or number.
pub(super) fn text_pattern(text: &str) -> String {
    if text.is_empty() {
        return "/^$/".into();
    }
    let mut pattern = Vec::from_iter(text.split_whitespace().map(regex::escape)).join(r"\s*");
    if text.starts_with(|first: char| first.is_ascii_digit()) {
        pattern = format!(r"(?<!\d[.,]?){pattern}");
    } else if text.starts_with(|first: char| first.is_ascii_lowercase()) {
        pattern = format!("(?<![a-zA-Z]){pattern}");
    }
    if text.ends_with(|last: char| last.is_ascii_digit()) {
        pattern += r"(?![.,]?\d)";
    } else if text.ends_with(|last: char| last.is_ascii_alphabetic()) {
        pattern += "(?![a-z])";
    }
    format!("new RegExp({})", literal(&pattern))
}

/// Writes the Playwright locator for a recorded element, starting from the variable `page`.
pub(super) fn locator(page: &str, element: &Locator) -> String {
    let mut scope = page.to_owned();
    for frame in &element.frames {
        scope = locator_in_frame(&scope, frame) + ".contentFrame()";
    }
    locator_in_frame(&scope, element)
}

/// Returns the pointer's recorded offset within the element, if it may matter: on a slider, or on an element with no
/// role.
pub(super) fn position(element: &Locator) -> Option<[f64; 2]> {
    // `getByText` finds the innermost element that has the text, and the recorded offset may lie outside that one.
    let is_by_text = chosen_way(element).is_some_and(|way| way.by == By::Text);
    let role = &element.look.role;
    let matters = role == "slider" || (role.is_empty() && !is_by_text);
    if matters { element.at } else { None }
}

/// Writes a `toHaveURL` assertion for the path of `address`. Numbers and generated ids in the path become wildcards.
pub(super) fn of_address(page: &str, address: &str) -> Option<String> {
    let url = Url::parse(address).ok().filter(Url::has_host)?;
    // An app that routes by the fragment has addresses such as `/#/orders/7?tab=items`.
    let hash_route = url
        .fragment()
        .filter(|fragment| fragment.starts_with('/'))
        .and_then(|route| route.split('?').next());
    let segments: Vec<_> = hash_route
        .unwrap_or(url.path())
        .split('/')
        .map(segment_pattern)
        .collect();
    let path = segments.join(r"\/");

    let start = if hash_route.is_some() {
        "#"
    } else if path == r"\/" {
        // A slash alone would match the end of any path, so the root is matched along with the host.
        r":\/\/[^/]+"
    } else {
        ""
    };
    let has_more_after_path = address.contains('?') || (hash_route.is_none() && address.contains('#'));
    let end = if has_more_after_path { "[?#]" } else { "$" };
    Some(format!("await expect({page}).toHaveURL(/{start}{path}{end}/);"))
}

/// Writes assertions on the most significant texts that appeared in a step, and on one that disappeared. `entered` has
/// the texts that the test has typed so far.
pub(super) fn of_outcome(page: &str, outcome: &Outcome, entered: &[String], change: PageChange) -> Vec<String> {
    let mut ranked: Vec<_> = outcome
        .appeared
        .iter()
        .filter_map(|shown| Some((significance(shown, entered, change)?, *shown)))
        .collect();
    ranked.sort_by_key(|(significance, _)| *significance);
    let mut assertions: Vec<_> = ranked
        .iter()
        .take(MAX_ASSERTED_TEXTS)
        .map(|(_, shown)| expect_shown(page, shown))
        .collect();

    // If a text was merely replaced, the assertion on the new text is enough.
    let has_lost_texts = change == PageChange::SamePage && outcome.disappeared.len() > outcome.appeared.len();
    if has_lost_texts
        && let Some(gone) = outcome
            .disappeared
            .iter()
            .find(|shown| shown.is_whole && shown.id.is_none())
    {
        assertions.push(format!(
            "await expect({}).toHaveCount(0);",
            visible_text_locator(page, gone)
        ));
    }
    assertions
}

/// Writes an assertion that a dragged element with this name follows another text than it did before, if it does.
pub(super) fn of_new_place(page: &str, name: &str, [before, after]: [&[ShownText]; 2]) -> Option<String> {
    let with_predecessor = |texts: &[ShownText]| {
        let pair = texts.windows(2).find(|pair| name.starts_with(&pair[1].text))?;
        Some(format!("{} {}", pair[0].text, pair[1].text))
    };
    let now = with_predecessor(after)
        .filter(|now| Some(now) != with_predecessor(before).as_ref() && !now.contains(MARKER))?;
    let options = "{ useInnerText: true, ignoreCase: true }";
    Some(format!(
        "await expect({page}.locator('body')).toContainText({}, {options});",
        text_pattern(&now)
    ))
}

/// Picks the best of the element's recorded locating strategies that Playwright can express.
fn chosen_way(element: &Locator) -> Option<&Way> {
    // Except for the CSS path, a strategy is unique only within the element's rows, so those must be usable too.
    let is_usable = |way: &&Way| way.by == By::Path || (has_readable_rows(element) && !way.value.contains(MARKER));
    element.ways.iter().find(is_usable).or(element.ways.last())
}

/// Whether Playwright can filter on the texts that identify the element's rows: they must be text content, and not
/// redacted.
fn has_readable_rows(element: &Locator) -> bool {
    element
        .rows
        .iter()
        .all(|row| !row.has_hidden_texts && !row.texts.concat().contains(MARKER))
}

/// Writes the locator for an element within `frame`, which is the expression for a page or a frame.
fn locator_in_frame(frame: &str, element: &Locator) -> String {
    let Some(way) = chosen_way(element) else {
        return format!("{frame}.locator('body')");
    };
    let call = locating_call(way, &element.look.role);
    let mut scope = frame.to_owned();
    if way.by != By::Path && has_readable_rows(element) {
        for row in &element.rows {
            // Skip a distant container if the element is unique on the page without it.
            let is_page_layout = row.role.is_empty() && row.depth > MAX_CARD_DEPTH && element.look.alike == 1;
            if !is_page_layout {
                scope += &row_calls(frame, row, &call);
            }
        }
    }
    format!("{scope}.{call}")
}

/// Writes the call that finds an element in one way, such as `getByLabel('Email', { exact: true })`.
fn locating_call(way: &Way, role: &str) -> String {
    let value = &way.value;
    let text = literal(value);
    let role = literal(role);
    let test_id = value
        .strip_prefix("[data-testid=\"")
        .and_then(|rest| rest.strip_suffix("\"]"));
    match way.by {
        By::Role if value.is_empty() => format!("getByRole({role}, {{ name: /^$/ }})"),
        By::Role => format!("getByRole({role}, {{ name: {text}, exact: true }})"),
        By::Label => format!("getByLabel({text}, {{ exact: true }})"),
        By::Placeholder => format!("getByPlaceholder({text}, {{ exact: true }})"),
        By::Text => format!("getByText({text}, {{ exact: true }})"),
        By::TestId if let Some(id) = test_id => format!("getByTestId({})", literal(id)),
        _ => css_call(value),
    }
}

/// Writes a `locator()` call. Playwright guesses a selector's engine from its form, so one that is not plainly CSS gets
/// the prefix `css=`.
fn css_call(selector: &str) -> String {
    let starts_as_css = selector.starts_with(|first: char| first.is_ascii_alphabetic() || "#[".contains(first));
    if starts_as_css && !selector.contains(">>") {
        format!("locator({})", literal(selector))
    } else {
        format!("locator({})", literal(&format!("css={selector}")))
    }
}

/// Writes the chained calls that narrow a search to one row or card. `element_call` finds the element within it.
fn row_calls(frame: &str, row: &Row, element_call: &str) -> String {
    let mut calls = if !row.role.is_empty() {
        format!(".getByRole({})", literal(&row.role))
    } else if row.class.is_empty() {
        format!(".locator({})", literal(&row.tag))
    } else {
        format!(".locator({})", literal(&format!("{}.{}", row.tag, row.class)))
    };
    for text in &row.texts {
        if row.needs_whole_texts {
            let selector = format!(":scope:text-is({0}), :text-is({0})", serde_json::json!(text));
            calls += &format!(".filter({{ has: {frame}.locator({}) }})", literal(&selector));
        } else {
            calls += &format!(".filter({{ hasText: {} }})", literal(text));
        }
    }
    // The row's ancestors contain its texts too, so `.last()` picks the innermost match.
    if row.role.is_empty() {
        calls += &format!(".filter({{ has: {frame}.{element_call} }}).last()");
    }
    calls
}

/// Writes the regular expression for one segment of a path.
fn segment_pattern(segment: &str) -> String {
    if !segment.is_empty() && segment.chars().all(|character| character.is_ascii_digit()) {
        return r"\d+".into();
    }
    if is_generated(segment) || segment.contains(MARKER) {
        return "[^/]+".into();
    }
    let mut pattern = String::new();
    for character in segment.chars() {
        if !character.is_ascii_alphanumeric() && !"-_%".contains(character) {
            pattern.push('\\');
        }
        pattern.push(character);
    }
    pattern
}

/// Returns the best reason to assert on a text that appeared, or `None` if it is just one of a new page's many texts.
fn significance(shown: &ShownText, entered: &[String], change: PageChange) -> Option<Significance> {
    if shown.is_announced {
        Some(Significance::Announced)
    } else if entered
        .iter()
        .any(|text| text.len() >= MIN_ENTERED_BYTES && shown.text.contains(text))
    {
        Some(Significance::Entered)
    } else if stable_id(shown).is_some() {
        Some(Significance::HasId)
    } else if shown.is_heading {
        Some(Significance::Heading)
    } else if change == PageChange::SamePage {
        Some(Significance::ChangedInPlace)
    } else {
        None
    }
}

/// Returns the id of the text's element, if it looks written by hand and needs no escaping in a selector.
fn stable_id(shown: &ShownText) -> Option<&str> {
    let id = shown.id.as_deref()?;
    let is_plain = id
        .chars()
        .all(|character| character.is_ascii_alphabetic() || "-_".contains(character));
    (is_plain && !is_generated(id)).then_some(id)
}

fn expect_shown(page: &str, shown: &ShownText) -> String {
    let text = literal(&shown.text);
    if let Some(id) = stable_id(shown) {
        let selector = literal(&format!("#{id}"));
        format!("await expect({page}.locator({selector})).toHaveText({text});")
    } else if shown.is_whole && shown.is_only {
        format!("await expect({page}.getByText({text}, {{ exact: true }})).toBeVisible();")
    } else {
        format!(
            "await expect({}.first()).toBeVisible();",
            visible_text_locator(page, shown)
        )
    }
}

/// Writes a locator for all the visible elements that have this text.
fn visible_text_locator(page: &str, shown: &ShownText) -> String {
    let text = literal(&shown.text);
    let options = if shown.is_whole { ", { exact: true }" } else { "" };
    format!("{page}.getByText({text}{options}).filter({{ visible: true }})")
}
