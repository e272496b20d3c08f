//! The rules that match an element, from the browser itself, which also sees other origins' style sheets.
//! `scripts/cascade.js` picks the winners.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use anyhow::Result;
use serde::Serialize;
use url::Url;

use super::source_maps::SourceMaps;
use crate::browser::cdp::css::{self, GetMatchedStylesForNodeParams, SourceRange};
use crate::browser::cdp::dom::{self, DescribeNodeParams, GetDocumentParams, RequestNodeParams};
use crate::browser::cdp::{Session, StyleSheet, tolerant};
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
    Owner = dom::DescribeNodeReturns { node: OwnerNode }
    OwnerNode = dom::Node { attributes: Vec<String> }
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
pub(super) async fn rules_for(page: &Page, element: &Element, maps: &mut SourceMaps) -> Result<Vec<Vec<Rule>>> {
    let session = &element.frame.session;
    session.send(GetDocumentParams { depth: Some(0), pierce: None });
    let node = session.call(RequestNodeParams::new(element.object.clone())).await?.node_id;
    let matched: Matched = session.call_as(GetMatchedStylesForNodeParams::new(node)).await?;
    page.connection.catch_up().await;
    let (levels, mut sources) = (|| [&matched].into_iter().chain(&matched.inherited), HashMap::new());
    for matching in Vec::from_iter(levels().flat_map(|level| &level.matched_css_rules)) {
        if let Some(sheet) = page.connection.style_sheet(session, &matching.rule.style_sheet_id)
            && let Entry::Vacant(entry) = sources.entry(matching.place())
        {
            entry.insert(source_of(page, session, &sheet, matching.place().1, maps).await);
        }
    }
    let rules_at = |level: &Matched| {
        let rules = level.matched_css_rules.iter().map(|it| rule(it, sources.get(&it.place())));
        let (browsers, pages): (Vec<_>, Vec<_>) = rules.partition(|rule| rule.is_browsers);
        let unnamed =
            |style, source: &str| Rule { source: source.into(), declarations: declarations(style), ..Rule::default() };
        let attributes = unnamed(&level.attributes_style, "its attributes");
        let inline = Rule { is_inline: true, ..unnamed(&level.inline_style, "its style attribute") };
        browsers.into_iter().chain([attributes]).chain(pages).chain([inline]).collect()
    };
    Ok(levels().map(rules_at).collect())
}

impl RuleMatch {
    fn selector(&self) -> Option<&Source> {
        self.rule.selector_list.selectors.get(*self.matching_selectors.last()?)
    }

    /// Its sheet, with its line and column there from 0.
    fn place(&self) -> (&str, [u32; 2]) {
        let range = self.selector().and_then(|selector| selector.range.as_ref());
        (&self.rule.style_sheet_id, range.map_or([0; 2], |range| [range.start_line as u32, range.start_column as u32]))
    }
}

async fn source_of(
    page: &Page,
    session: &Session,
    sheet: &StyleSheet,
    [line, column]: [u32; 2],
    maps: &mut SourceMaps,
) -> String {
    let url = Url::parse(&sheet.source_url).ok().filter(|url| !url.cannot_be_a_base());
    if !sheet.source_map_url.is_empty()
        && let Some(source) = maps.of_rule(page, url.as_ref(), &sheet.source_map_url, line, column).await
    {
        return shortened(&source, 200);
    }
    let name = match url {
        _ if sheet.is_constructed => "an adopted style sheet".into(),
        Some(url) if sheet.is_inline => format!("<style> in {}", url.path()),
        Some(url) => url.path().into(),
        None => injected_file(session, sheet).await.unwrap_or("a <style> element".into()),
    };
    format!("{}:{}", shortened(&name, 200), sheet.start_line as u64 + u64::from(line) + 1)
}

/// Vite names the file on the element.
async fn injected_file(session: &Session, sheet: &StyleSheet) -> Option<String> {
    let describe = DescribeNodeParams { backend_node_id: sheet.owner_node, ..Default::default() };
    let attributes = session.call_as::<Owner>(describe).await.ok()?.node.attributes;
    let id = &attributes.chunks_exact(2).find(|pair| pair[0] == "data-vite-dev-id")?[1];
    // Of a component's <style>, the lines count from that tag.
    Some(id.split_once('?').map_or(id.clone(), |(file, query)| {
        if query.contains("type=style") { format!("<style> of {file}") } else { file.into() }
    }))
}

fn rule(matching: &RuleMatch, source: Option<&String>) -> Rule {
    let (rule, selector) = (&matching.rule, matching.selector());
    let is_browsers = rule.origin == "user-agent";
    let source =
        if is_browsers { "the browser's own styles" } else { source.map_or("a style sheet", String::as_str) }.into();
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
