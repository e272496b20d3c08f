//! Compares small DOM files and JSON bodies.

mod noise;
mod properties;

use super::edits::{Differ, Standing};
use super::noise::Period;
use super::*;

impl Changes {
    fn to_text(&self) -> String {
        crate::present::plain_changes_text(self)
    }
}

/// The first run starts at 2026-07-04T09:30:00Z.
const FIRST_RUN_START: i64 = 1_783_157_400_000;

/// A differ for two runs of a minute each, the second ten minutes after the first.
fn differ(options: &Options) -> Differ<'_> {
    let period = |start| Period {
        start,
        end: start + 60_000,
    };
    Differ::new(
        options,
        Some([period(FIRST_RUN_START), period(FIRST_RUN_START + 600_000)]),
    )
}

fn changes(old: &str, new: &str) -> Vec<Change> {
    differ(&Options::default())
        .dom(old, new, &Standing::new())
        .fresh
        .changes
}

fn json_changes(old: &str, new: &str) -> String {
    let [old, new] = [old, new].map(|body| traffic::fields::structured(body.as_bytes()).expect("both are JSON"));
    differ(&Options::default()).json(&old, &new).to_text()
}

fn list<'a>(items: impl IntoIterator<Item = &'a str>) -> String {
    let items: String = items
        .into_iter()
        .map(|item| format!("  <li>\n    {item}\n  </li>\n"))
        .collect();
    format!("<ul id=\"cart\">\n{items}</ul>\n")
}

#[test]
fn a_change_has_a_selector_and_its_words() {
    let found = dom_changes(
        &list(["Tea", "One red mug"]),
        &list(["Tea", "One blue mug"]),
        &Options::default(),
    );
    assert_eq!(
        found.to_text(),
        "ul#cart > li:nth-of-type(2)\n  One [-red-]{+blue+} mug"
    );
}

#[test]
fn an_item_put_first_does_not_disturb_the_rest() {
    let found = dom_changes(&list(["Tea", "Mug"]), &list(["Pot", "Tea", "Mug"]), &Options::default());
    assert_eq!(found.to_text(), "ul#cart > li:nth-of-type(1)\n  + <li>Pot</li>");
}

#[test]
fn a_long_text_is_cut_to_the_surroundings_of_its_change() {
    let text = |word| format!("{0} {word} {0}", "filler ".repeat(5000).trim());
    let shown = dom_changes(&text("red"), &text("blue"), &Options::default()).to_text();
    assert!(
        shown.contains("filler [-red-]{+blue+} filler") && shown.len() < 200,
        "{shown}"
    );
}

#[test]
fn changes_past_the_limit_are_counted() {
    let [old, new] = ["old", "new"].map(|word| list(vec![word; 700]));
    let found = dom_changes(&old, &new, &Options::default());
    assert_eq!((found.changes.len(), found.omitted), (500, 200));
}

#[test]
fn a_very_deep_page_does_not_overflow_the_stack() {
    let start_tags: String = (0..3000).map(|depth| format!("{:depth$}<b>\n", "")).collect();
    let page = |word| format!("{start_tags}{:3000}{word}", "");
    assert_eq!(changes(&page("red"), &page("blue")).len(), 1);
}

#[test]
fn json_is_compared_by_value_and_not_by_layout() {
    assert_eq!(
        json_changes(r#"{"a":1,"b":[true]}"#, "{\n  \"b\": [true],\n  \"a\": 1\n}"),
        ""
    );
    assert_eq!(
        json_changes(r#"{"a":[{"n":1},{"n":2}]}"#, r#"{"a":[{"n":1},{"n":3}]}"#),
        "$.a[1].n\n  [-2-]{+3+}"
    );
    assert_eq!(json_changes(r#"{"n":1}"#, r#"{"n":"1"}"#), "$.n\n  [-1-]{+\"1\"+}");
    assert_eq!(
        json_changes("{}", r#"{"tax":{"rate":20}}"#),
        "$.tax\n  + {\"rate\": 20}"
    );
}
