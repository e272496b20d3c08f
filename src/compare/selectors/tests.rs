//! Tests which elements `ignore_selectors` takes out of a page, and which selectors it refuses.

use super::*;
use crate::compare::dom::Reader;
use crate::compare::noise::Noise;
use crate::compare::options::Options;

const PAGE: &str = r#"<html>
  <ul id="cart" class="list wide">
    <li data-kind="tea-green">
      <b>
        A
    <li class="sold" title="x, y&#10;z">
      B
    <li>
      <a href="/mug.pdf" target="_blank">
        C
  <svg viewBox="0 0 1 1">
    D
"#;

/// Reads the text of a DOM file.
pub(in crate::compare) fn tree_of(file: &str) -> Tree {
    Reader::default().read(file, &Noise::new(&Options::default(), None))
}

/// Returns the texts that are left of `file` once the selectors in `list` are ignored.
fn texts_left(file: &str, list: &str) -> String {
    let tree = without(tree_of(file), &checked(list).unwrap());
    tree.texts(0).map(|(_, text)| text).collect()
}

#[test]
fn the_elements_that_a_selector_matches_are_taken_out() {
    for (list, left) in [
        ("LI", "D"),
        ("#cart > .sold, svg", "AC"),
        (".wide b", "BCD"),
        ("li:first-child", "BCD"),
        ("li + li", "AD"),
        ("[data-kind|=tea]", "BCD"),
        ("[viewBox]", "ABC"),
        ("[target=_BLANK]", "ABD"),
        ("[data-kind=TEA-GREEN]", "ABCD"),
        (r#"[title="x, y z"]"#, "ACD"),
        ("li:not(.sold)", "BD"),
        (":is(b, a)", "BD"),
        (":where(ul) :nth-child(2)", "ACD"),
        ("li:nth-last-of-type(1)", "ABD"),
        ("li:has(> a)", "ABD"),
        ("li:has(+ .sold)", "BCD"),
        ("[data-kind] ~ li", "AD"),
        (r#"[href$=".PDF" i]"#, "ABD"),
        (":root > svg", "ABC"),
        ("html > li", "ABCD"),
    ] {
        assert_eq!(texts_left(PAGE, list), left, "{list}");
    }
}

#[test]
fn a_selector_that_a_record_cannot_decide_is_refused() {
    for text in [
        "a:hover",
        "a::before",
        "a:lang(en)",
        "li:has(:not(:checked))",
        ":host(a)",
        "& a",
    ] {
        let message = checked(&format!("nav, {text}")).unwrap_err().to_string();
        let expected = format!("cannot use {text:?} in ignore_selectors; a run records");
        assert!(message.starts_with(&expected), "{message}");
    }
}

#[test]
fn an_invalid_or_huge_selector_is_refused() {
    let deep = ":not(".repeat(10_000);
    let long = "a ".repeat(10_000);
    for text in ["", "a,", "a >", "div.w-1/2", ":is(a, 1)", &deep, &long] {
        let message = checked(text).unwrap_err().to_string();
        assert!(message.contains("not a valid CSS selector"), "{message}");
    }
}

#[test]
fn a_page_that_is_too_deep_for_has_keeps_its_elements() {
    let mut page = String::new();
    for depth in 0..3000 {
        page += &format!("{:depth$}<b>\n", "");
    }
    page += &format!("{:3000}A", "");
    assert_eq!(texts_left(&page, "b:not(:has(i))"), "A");
}

#[test]
fn a_long_list_is_counted_in_linear_time() {
    let page = format!("<ul>\n{}", "  <li>\n    A\n".repeat(20_000));
    assert_eq!(texts_left(&page, "li:nth-child(odd)").len(), 10_000);
    assert_eq!(texts_left(&page, "li:nth-last-child(odd)").len(), 10_000);
}

#[test]
fn a_matcher_gives_up_when_its_steps_run_out() {
    let tree = tree_of(&"<p>\n".repeat(100));
    let list = parse("h2 ~ p", None).unwrap();
    let selector = &list.slice()[0];
    assert_eq!(Matcher::new(&tree, 1000).test(selector, 100), Match::No);
    assert_eq!(Matcher::new(&tree, 10).test(selector, 100), Match::Unknown);
}
