//! Reads an element's matched CSS rules over CDP. A script in the page could not do this, because it cannot read
//! cross-origin style sheets. `scripts/cascade.js` then works out which declarations win.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use anyhow::Result;
use serde::Serialize;
use url::Url;

use super::source_maps::{Position, SourceMaps};
use crate::agent::driver::{Element, Page};
use crate::record::browser::cdp::css::{self, GetMatchedStylesForNodeParams, SourceRange};
use crate::record::browser::cdp::dom::{self, DescribeNodeParams, GetDocumentParams, RequestNodeParams};
use crate::record::browser::cdp::{Session, StyleSheet, tolerant};
use crate::system::terminal::shortened;

/// Selectors and file names are cut to this length.
const MAX_LABEL_CHARS: usize = 200;
/// The values of declarations are cut to this length.
const MAX_VALUE_CHARS: usize = 300;

tolerant! {
    Matched = css::GetMatchedStylesForNodeReturns {
        #[serde(rename = "matchedCSSRules")] matched_css_rules: Vec<RuleMatch>,
        inline_style: Style, attributes_style: Style, inherited: Vec<Matched>,
    }
    RuleMatch = css::RuleMatch { rule: CssRule, matching_selectors: Vec<usize> }
    CssRule = css::CssRule {
        style_sheet_id: String, origin: String, selector_list: Selectors, nesting_selectors: Vec<String>, style: Style,
        media: Vec<CssText>, container_queries: Vec<CssText>, supports: Vec<CssText>, layers: Vec<CssText>,
    }
    Owner = dom::DescribeNodeReturns { node: OwnerNode }
    OwnerNode = dom::Node { attributes: Vec<String> }
    Selectors = css::SelectorList { selectors: Vec<CssText> }
    CssText = css::Value { text: String, range: Option<SourceRange> }
    Style = css::CssStyle { css_properties: Vec<Property> }
    Property = css::CssProperty {
        name: String, value: String, important: bool, disabled: bool, parsed_ok: Option<bool>, range: Option<SourceRange>,
    }
}

/// A rule that matches an element, in the form that `scripts/types.d.ts` declares.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Rule {
    selector: String,
    /// Where the rule is written, such as `src/app.css:12`.
    source: String,
    /// The `@media`, `@container` and `@supports` rules that it is in.
    conditions: Vec<String>,
    /// The dotted name of its cascade layer, or empty if it is in none.
    layer: String,
    /// Whether it comes from the user-agent style sheet.
    is_browsers: bool,
    /// Whether it is the element's `style` attribute.
    is_inline: bool,
    declarations: Vec<Declaration>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Declaration {
    name: String,
    value: String,
    important: bool,
    /// Whether the browser could parse it.
    is_valid: bool,
}

/// Where a rule's selector is written.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct RuleLocation<'a> {
    sheet_id: &'a str,
    position: Position,
}

/// Returns one list of matched rules for the element, followed by one for each ancestor, nearest first. Each list is in
/// cascade order, with the lowest priority first.
pub(super) async fn rules_for(page: &Page, element: &Element, maps: &mut SourceMaps) -> Result<Vec<Vec<Rule>>> {
    let session = &element.frame.session;
    // The browser gives out node ids only once the document has been requested.
    session.send(GetDocumentParams {
        depth: Some(0),
        pierce: None,
    });
    let node = session
        .call(RequestNodeParams::new(element.object.clone()))
        .await?
        .node_id;
    let matched: Matched = session.call_as(GetMatchedStylesForNodeParams::new(node)).await?;
    // Wait for pending `CSS.styleSheetAdded` events, which say where each style sheet came from.
    page.connection.catch_up().await;

    let mut levels = vec![&matched];
    levels.extend(&matched.inherited);
    let mut sources = HashMap::new();
    for level in &levels {
        for matching in &level.matched_css_rules {
            let location = matching.location();
            if let Some(sheet) = page.connection.style_sheet(session, location.sheet_id)
                && let Entry::Vacant(entry) = sources.entry(location)
            {
                entry.insert(source_of(page, session, &sheet, location.position, maps).await);
            }
        }
    }
    Ok(levels.iter().map(|level| rules_in_order(level, &sources)).collect())
}

/// Lists one element's rules from the lowest priority to the highest: user-agent rules, presentational attributes such
/// as `width`, the page's style sheets, and the `style` attribute.
fn rules_in_order(matched: &Matched, sources: &HashMap<RuleLocation<'_>, String>) -> Vec<Rule> {
    let (mut rules, page_rules): (Vec<_>, Vec<_>) = matched
        .matched_css_rules
        .iter()
        .map(|matching| rule(matching, sources.get(&matching.location())))
        .partition(|rule| rule.is_browsers);
    rules.push(Rule {
        source: "its attributes".into(),
        declarations: declarations(&matched.attributes_style),
        ..Rule::default()
    });
    rules.extend(page_rules);
    rules.push(Rule {
        source: "its style attribute".into(),
        is_inline: true,
        declarations: declarations(&matched.inline_style),
        ..Rule::default()
    });
    rules
}

impl RuleMatch {
    /// Returns the last selector in the rule's list that matches the element.
    fn selector(&self) -> Option<&CssText> {
        self.rule.selector_list.selectors.get(*self.matching_selectors.last()?)
    }

    fn location(&self) -> RuleLocation<'_> {
        let range = self.selector().and_then(|selector| selector.range.as_ref());
        let position = range.map(|range| Position {
            line: range.start_line as u32,
            column: range.start_column as u32,
        });
        RuleLocation {
            sheet_id: &self.rule.style_sheet_id,
            position: position.unwrap_or_default(),
        }
    }
}

/// Returns the file and line of a rule, such as `/app.css:12`. If the sheet has a source map, they refer to the
/// original source.
async fn source_of(
    page: &Page,
    session: &Session,
    sheet: &StyleSheet,
    position: Position,
    maps: &mut SourceMaps,
) -> String {
    let url = Url::parse(&sheet.source_url).ok().filter(|url| !url.cannot_be_a_base());
    if !sheet.source_map_url.is_empty()
        && let Some(source) = maps
            .source_of_rule(page, url.as_ref(), &sheet.source_map_url, position)
            .await
    {
        return shortened(&source, MAX_LABEL_CHARS);
    }
    let name = sheet_name(session, sheet, url).await;
    // `position` is relative to the sheet, and an inline `<style>` begins at `start_line` of its document.
    let line = sheet.start_line as u64 + u64::from(position.line) + 1;
    format!("{}:{line}", shortened(&name, MAX_LABEL_CHARS))
}

async fn sheet_name(session: &Session, sheet: &StyleSheet, url: Option<Url>) -> String {
    if sheet.is_constructed {
        return "an adopted style sheet".into();
    }
    match url {
        Some(url) if sheet.is_inline => format!("<style> in {}", url.path()),
        Some(url) => url.path().into(),
        None => vite_file(session, sheet).await.unwrap_or("a <style> element".into()),
    }
}

/// Returns the source file of a sheet that Vite's dev server injected. Vite puts the path in an attribute of the
/// `<style>` element.
async fn vite_file(session: &Session, sheet: &StyleSheet) -> Option<String> {
    let describe = DescribeNodeParams {
        backend_node_id: sheet.owner_node,
        ..Default::default()
    };
    let owner: Owner = session.call_as(describe).await.ok()?;
    // CDP returns attributes as a flat list: name, value, name, value.
    let mut attributes = owner.node.attributes.chunks_exact(2);
    let id = &attributes.find(|attribute| attribute[0] == "data-vite-dev-id")?[1];
    Some(match id.split_once('?') {
        // The lines of a component's styles count from its `<style>` tag, and not from the top of its file.
        Some((file, query)) if query.contains("type=style") => format!("<style> of {file}"),
        Some((file, _)) => file.into(),
        None => id.clone(),
    })
}

/// Converts a CDP rule match to a [`Rule`]. `source` is the rule's file and line, if they are known.
fn rule(matching: &RuleMatch, source: Option<&String>) -> Rule {
    let rule = &matching.rule;
    let is_browsers = rule.origin == "user-agent";
    let source = if is_browsers {
        "the browser's own styles"
    } else {
        source.map_or("a style sheet", String::as_str)
    };

    // With CSS nesting, CDP lists the parent selectors from the innermost outwards.
    let mut selectors: Vec<_> = rule.nesting_selectors.iter().rev().map(String::as_str).collect();
    if let Some(own) = matching.selector() {
        selectors.push(&own.text);
    }
    let conditions = [
        prefixed_texts("@media ", &rule.media),
        prefixed_texts("@container ", &rule.container_queries),
        prefixed_texts("@supports ", &rule.supports),
    ];
    Rule {
        selector: shortened(&selectors.join(" { "), MAX_LABEL_CHARS),
        source: source.into(),
        conditions: conditions.concat(),
        layer: prefixed_texts("", &rule.layers).join("."),
        is_browsers,
        is_inline: false,
        declarations: declarations(&rule.style),
    }
}

/// Puts `prefix` before each text, and leaves out the empty ones.
fn prefixed_texts(prefix: &str, parts: &[CssText]) -> Vec<String> {
    let parts = parts.iter().filter(|part| !part.text.is_empty());
    parts.map(|part| format!("{prefix}{}", part.text)).collect()
}

/// Lists a style's declarations as the author wrote them. CDP also lists the longhands of each shorthand, without a
/// source range, and those are dropped. If nothing has a range, as in a user-agent rule, everything is kept.
fn declarations(style: &Style) -> Vec<Declaration> {
    let enabled = || style.css_properties.iter().filter(|property| !property.disabled);
    let has_source = enabled().any(|property| property.range.is_some());
    let declaration = |property: &Property| Declaration {
        name: property.name.clone(),
        value: shortened(property.value.trim_end_matches("!important").trim(), MAX_VALUE_CHARS),
        important: property.important,
        is_valid: property.parsed_ok != Some(false),
    };
    enabled()
        .filter(|property| !has_source || property.range.is_some())
        .map(declaration)
        .collect()
}
