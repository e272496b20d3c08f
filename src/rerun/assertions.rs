//! JavaScript for Playwright: literals, locators, and assertions on what a step changed. Text from a run only ever
//! becomes a string or a pattern.

use super::outcomes::Outcome;
use crate::diff::ShownText;
use crate::locator::is_generated;
use crate::run::{By, Locator, MARKER, Row, Way};

const MAX_CARD_DEPTH: u32 = 4;
const MAX_TEXTS_THAT_CAME: usize = 3;

pub(super) fn literal(text: &str) -> String {
    let escaped = text.chars().map(|character| match character {
        '\\' | '\'' => format!("\\{character}"),
        '\n' => "\\n".into(),
        _ if character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}') => {
            format!("\\u{:04x}", u32::from(character))
        }
        _ => character.into(),
    });
    format!("'{}'", escaped.collect::<String>())
}

/// `scope` is a page.
pub(super) fn locator(scope: &str, it: &Locator) -> String {
    let scope = it.frames.iter().fold(scope.to_owned(), |scope, frame| in_frame(&scope, frame) + ".contentFrame()");
    in_frame(&scope, it)
}

/// Where in it the pointer was, if that may matter. `getByText` finds the innermost element that has the text, and a
/// place in an outer one may lie outside that.
pub(super) fn position(it: &Locator) -> Option<[f64; 2]> {
    let is_by_text = chosen_way(it).is_some_and(|way| way.by == By::Text);
    it.at.filter(|_| it.look.role == "slider" || it.look.role.is_empty() && !is_by_text)
}

fn chosen_way(it: &Locator) -> Option<&Way> {
    let is_usable = |way: &&Way| way.by == By::Path || has_readable_rows(it) && !way.value.contains(MARKER);
    it.ways.iter().find(is_usable).or(it.ways.last())
}

fn has_readable_rows(it: &Locator) -> bool {
    it.rows.iter().all(|row| !row.has_hidden_texts && !row.texts.concat().contains(MARKER))
}

fn in_frame(frame: &str, it: &Locator) -> String {
    let Some(Way { by, value }) = chosen_way(it) else { return format!("{frame}.locator('body')") };
    let (text, role) = (literal(value), literal(&it.look.role));
    let test_id = value.strip_prefix("[data-testid=\"").and_then(|rest| rest.strip_suffix("\"]"));
    let element = match by {
        By::Role if value.is_empty() => format!("getByRole({role}, {{ name: /^$/ }})"),
        By::Role => format!("getByRole({role}, {{ name: {text}, exact: true }})"),
        By::Label => format!("getByLabel({text}, {{ exact: true }})"),
        By::Placeholder => format!("getByPlaceholder({text}, {{ exact: true }})"),
        By::Text => format!("getByText({text}, {{ exact: true }})"),
        By::TestId if let Some(id) = test_id => format!("getByTestId({})", literal(id)),
        // Playwright would take a bare selector that starts otherwise for another kind.
        _ if value.starts_with(|it: char| it.is_ascii_alphabetic() || "#[".contains(it)) && !value.contains(">>") => {
            format!("locator({text})")
        }
        _ => format!("locator({})", literal(&format!("css={value}"))),
    };
    // Far out and with no role, it is a part of the page's frame and no record.
    let is_telling = |row: &&Row| !(row.role.is_empty() && row.depth > MAX_CARD_DEPTH && it.look.alike == 1);
    let rows = it.rows.iter().filter(|_| *by != By::Path && has_readable_rows(it)).filter(is_telling);
    let rows = rows.map(|it| row(frame, it, &element));
    format!("{frame}{}.{element}", rows.collect::<String>())
}

fn row(frame: &str, row: &Row, element: &str) -> String {
    let class = if row.class.is_empty() { String::new() } else { format!(".{}", row.class) };
    let all = if row.role.is_empty() {
        format!(".locator({})", literal(&(row.tag.clone() + &class)))
    } else {
        format!(".getByRole({})", literal(&row.role))
    };
    let having = |text: &String| match row.needs_whole_texts {
        true => format!(
            ".filter({{ has: {frame}.locator({}) }})",
            literal(&format!(":scope:text-is({0}), :text-is({0})", serde_json::json!(text)))
        ),
        false => format!(".filter({{ hasText: {} }})", literal(text)),
    };
    // Every element around the row has its texts too.
    let innermost =
        if row.role.is_empty() { format!(".filter({{ has: {frame}.{element} }}).last()") } else { String::new() };
    all + &row.texts.iter().map(having).collect::<String>() + &innermost
}

/// For a tab that has come to another path, with any number in place of each.
pub(super) fn of_address(page: &str, address: &str) -> Option<String> {
    let url = url::Url::parse(address).ok().filter(url::Url::has_host)?;
    let route = url.fragment().filter(|route| route.starts_with('/')).and_then(|route| route.split('?').next());
    let part = |part: &str| match part {
        _ if !part.is_empty() && part.chars().all(|it| it.is_ascii_digit()) => r"\d+".into(),
        _ if is_generated(part) || part.contains(MARKER) => "[^/]+".into(),
        _ => part
            .chars()
            .map(|it| if it.is_ascii_alphanumeric() || "-_%".contains(it) { it.into() } else { format!("\\{it}") })
            .collect::<String>(),
    };
    let path = route.unwrap_or(url.path()).split('/').map(part).collect::<Vec<_>>().join(r"\/");
    let start = if route.is_some() {
        "#"
    } else if path == r"\/" {
        r":\/\/[^/]+"
    } else {
        ""
    };
    let end = if address.contains('?') || route.is_none() && address.contains('#') { "[?#]" } else { "$" };
    Some(format!("await expect({page}).toHaveURL(/{start}{path}{end}/);"))
}

/// `entered` is what the flow has typed so far, whose coming back is its result. `is_new_page` if all the texts are new.
pub(super) fn of_outcome(page: &str, outcome: &Outcome, entered: &[String], is_new_page: bool) -> Vec<String> {
    let is_entered = |shown: &ShownText| entered.iter().any(|text| text.len() > 2 && shown.text.contains(text));
    let has_id = |shown: &ShownText| {
        shown
            .id
            .as_deref()
            .is_some_and(|id| !is_generated(id) && id.chars().all(|it| it.is_ascii_alphabetic() || "-_".contains(it)))
    };
    let rank = |it: &ShownText| {
        [it.is_announced, is_entered(it), has_id(it), it.is_heading, !is_new_page].iter().position(|is| *is)
    };
    let mut came: Vec<_> = outcome.came.iter().filter_map(|it| Some((rank(it)?, *it))).collect();
    came.sort_by_key(|(rank, _)| *rank);
    let shown = |it: &ShownText| {
        format!(
            "{page}.getByText({}{}).filter({{ visible: true }})",
            literal(&it.text),
            if it.is_whole { ", { exact: true }" } else { "" }
        )
    };
    let has_come = |(_, it): (usize, &ShownText)| match it.id.as_ref().filter(|_| has_id(it)) {
        Some(id) => {
            format!("await expect({page}.locator({})).toHaveText({});", literal(&format!("#{id}")), literal(&it.text))
        }
        None if it.is_whole && it.is_only => {
            format!("await expect({page}.getByText({}, {{ exact: true }})).toBeVisible();", literal(&it.text))
        }
        None => format!("await expect({}.first()).toBeVisible();", shown(it)),
    };
    // A text that was only replaced is covered by the one that came.
    let gone = outcome
        .went
        .iter()
        .find(|it| it.is_whole && it.id.is_none() && !is_new_page && outcome.went.len() > outcome.came.len());
    let gone = gone.map(|it| format!("await expect({}).toHaveCount(0);", shown(it)));
    came.into_iter().take(MAX_TEXTS_THAT_CAME).map(has_come).chain(gone).collect()
}
