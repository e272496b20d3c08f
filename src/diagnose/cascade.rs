//! The rules that match an element, from the browser itself, which also sees other origins' style sheets.
//! `scripts/cascade.js` picks the winners.

use anyhow::Result;
use serde::Serialize;
use url::Url;

use crate::browser::cdp::css::{self, GetMatchedStylesForNodeParams, SourceRange};
use crate::browser::cdp::dom::{GetDocumentParams, RequestNodeParams};
use crate::browser::cdp::{StyleSheet, tolerant};
use crate::driver::{Element, Page};
use crate::terminal::shortened;

tolerant! {
    Matched = css::GetMatchedStylesForNodeReturns {
        #[serde(rename = "matchedCSSRules")] matched_css_rules: Vec<RuleMatch>,
        inline_style: Style, attributes_style: Style, inherited: Vec<Matched>,
    }
    RuleMatch = css::RuleMatch { rule: CssRule, matching_selectors: Vec<usize> }
    CssRule = css::CssRule {
        style_sheet_id: String, origin: String, selector_list: Selectors, nesting_selectors: Vec<String>, style: Style,
        media: Vec<Source>, container_queries: Vec<Source>, supports: Vec<Source>, layers: Vec<Source>,
    }
    Selectors = css::SelectorList { selectors: Vec<Source> }
    Source = css::Value { text: String, range: Option<SourceRange> }
    Style = css::CssStyle { css_properties: Vec<Property> }
    Property = css::CssProperty {
        name: String, value: String, important: bool, disabled: bool, parsed_ok: Option<bool>, range: Option<SourceRange>,
    }
}

/// As `scripts/types.d.ts` describes it.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Rule {
    selector: String,
    source: String,
    conditions: Vec<String>,
    layer: String,
    is_browsers: bool,
    is_inline: bool,
    declarations: Vec<Declaration>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Declaration {
    name: String,
    value: String,
    important: bool,
    is_valid: bool,
}

/// A list of rules, weakest first, for the element and then for each of its ancestors.
pub(super) async fn rules_for(page: &Page, element: &Element) -> Result<Vec<Vec<Rule>>> {
    let session = &element.frame.session;
    session.send(GetDocumentParams { depth: Some(0), pierce: None });
    let node = session.call(RequestNodeParams::new(element.object.clone())).await?.node_id;
    let matched: Matched = session.call_as(GetMatchedStylesForNodeParams::new(node)).await?;
    page.connection.catch_up().await;
    let rules_at = |level: &Matched| {
        let sheet_of = |it: &RuleMatch| page.connection.style_sheet(session, &it.rule.style_sheet_id);
        let rules = level.matched_css_rules.iter().map(|it| rule(it, sheet_of(it)));
        let (browsers, pages): (Vec<_>, Vec<_>) = rules.partition(|rule| rule.is_browsers);
        let unnamed =
            |style, source: &str| Rule { source: source.into(), declarations: declarations(style), ..Rule::default() };
        let attributes = unnamed(&level.attributes_style, "its attributes");
        let inline = Rule { is_inline: true, ..unnamed(&level.inline_style, "its style attribute") };
        browsers.into_iter().chain([attributes]).chain(pages).chain([inline]).collect()
    };
    Ok([&matched].into_iter().chain(&matched.inherited).map(rules_at).collect())
}

fn rule(RuleMatch { rule, matching_selectors }: &RuleMatch, sheet: Option<StyleSheet>) -> Rule {
    let is_browsers = rule.origin == "user-agent";
    let selector = matching_selectors.last().and_then(|index| rule.selector_list.selectors.get(*index));
    let line = selector.and_then(|selector| selector.range.as_ref()).map_or(0, |range| range.start_line) + 1;
    let source = match sheet {
        _ if is_browsers => "the browser's own styles".into(),
        Some(sheet) => format!("{}:{}", shortened(&name_of(&sheet), 200), sheet.start_line as i64 + line),
        None => "a style sheet".into(),
    };
    let texts = |sources: &[Source], before: &str| -> Vec<_> {
        sources.iter().filter(|it| !it.text.is_empty()).map(|it| format!("{before}{}", it.text)).collect()
    };
    let at_rules = [(&rule.media, "@media "), (&rule.container_queries, "@container "), (&rule.supports, "@supports ")];
    let nesting = rule.nesting_selectors.iter().rev().chain(selector.map(|selector| &selector.text));
    Rule {
        selector: shortened(&nesting.cloned().collect::<Vec<_>>().join(" { "), 200),
        source,
        conditions: at_rules.into_iter().flat_map(|(conditions, name)| texts(conditions, name)).collect(),
        layer: texts(&rule.layers, "").join("."),
        is_browsers,
        is_inline: false,
        declarations: declarations(&rule.style),
    }
}

fn name_of(sheet: &StyleSheet) -> String {
    match Url::parse(&sheet.source_url).ok().filter(|url| !url.cannot_be_a_base()) {
        _ if sheet.is_constructed => "an adopted style sheet".into(),
        Some(url) if sheet.is_inline => format!("<style> in {}", url.path()),
        Some(url) => url.path().into(),
        None => "a <style> element".into(),
    }
}

/// As written, where the source is known: the browser lists the longhands after those.
fn declarations(style: &Style) -> Vec<Declaration> {
    let all = || style.css_properties.iter().filter(|property| !property.disabled);
    let has_source = all().any(|property| property.range.is_some());
    let declaration = |property: &Property| Declaration {
        name: property.name.clone(),
        value: shortened(property.value.trim_end_matches("!important").trim(), 300),
        important: property.important,
        is_valid: property.parsed_ok != Some(false),
    };
    all().filter(|property| !has_source || property.range.is_some()).map(declaration).collect()
}
