//! The rules that match an element, from the browser itself, which also sees other origins' style sheets.
//! `page/cascade.js` picks the winners.

use anyhow::Result;
use serde_json::{Value, json};

use crate::driver::element::Element;
use crate::driver::page::Page;
use crate::terminal::shortened;

pub(crate) struct Sheet {
    name: String,
    /// Where it starts in its file, from 0.
    first_line: u64,
}

impl Sheet {
    pub(crate) fn of(header: &Value) -> Self {
        let url = header["sourceURL"].as_str().and_then(|url| url::Url::parse(url).ok());
        let name = match url.filter(|url| !url.cannot_be_a_base()) {
            _ if header["isConstructed"] == true => "an adopted style sheet".into(),
            Some(url) if header["isInline"] == true => format!("<style> in {}", url.path()),
            Some(url) => url.path().into(),
            None => "a <style> element".into(),
        };
        Self { name: shortened(&name, 200), first_line: header["startLine"].as_f64().unwrap_or_default() as u64 }
    }
}

/// A list of `Rule`s, weakest first, for the element and then for each of its ancestors.
pub(crate) async fn rules_for(page: &Page, element: &Element) -> Result<Value> {
    let session = &element.frame.session;
    session.notify("DOM.getDocument", json!({ "depth": 0 }));
    let node: Value = element.ask("DOM.requestNode", json!({})).await?;
    let matched: Value = session.call("CSS.getMatchedStylesForNode", node).await?;
    page.connection.catch_up().await;

    let state = page.connection.state.borrow();
    let sheet_of =
        |rule: &Value| state.sheets.get(&(session.id.to_string(), rule["styleSheetId"].as_str()?.to_owned()));
    let levels = std::iter::once(&matched).chain(list(&matched["inherited"]));
    let rules_at = |level: &Value| {
        let (browsers, pages): (Vec<_>, Vec<_>) = list(&level["matchedCSSRules"])
            .map(|it| rule(it, sheet_of(&it["rule"])))
            .partition(|it| it["isBrowsers"] == true);
        let attributes = unnamed(&level["attributesStyle"], "its attributes", false);
        let inline = unnamed(&level["inlineStyle"], "its style attribute", true);
        browsers.into_iter().chain([attributes]).chain(pages).chain([inline]).collect::<Value>()
    };
    Ok(levels.map(rules_at).collect())
}

fn rule(matched: &Value, sheet: Option<&Sheet>) -> Value {
    let rule = &matched["rule"];
    let is_browsers = rule["origin"] == "user-agent";
    let selectors = &rule["selectorList"]["selectors"];
    let selector =
        list(&matched["matchingSelectors"]).last().and_then(Value::as_u64).map(|index| &selectors[index as usize]);
    let selector = selector.unwrap_or(&Value::Null);
    let line = selector["range"]["startLine"].as_u64().unwrap_or_default() + 1;
    let source = match sheet {
        _ if is_browsers => "the browser's own styles".into(),
        Some(sheet) => format!("{}:{}", sheet.name, sheet.first_line + line),
        None => "a style sheet".into(),
    };
    let texts = |key: &str| list(&rule[key]).filter_map(|it| it["text"].as_str()).filter(|text| !text.is_empty());
    let at_rules = [("media", "@media"), ("containerQueries", "@container"), ("supports", "@supports")];
    let conditions: Vec<_> =
        at_rules.iter().flat_map(|(key, name)| texts(key).map(move |text| format!("{name} {text}"))).collect();
    let nesting = list(&rule["nestingSelectors"]).rev().chain([&selector["text"]]).filter_map(Value::as_str);
    json!({
        "selector": shortened(&nesting.collect::<Vec<_>>().join(" { "), 200),
        "source": source,
        "conditions": conditions,
        "layer": texts("layers").collect::<Vec<_>>().join("."),
        "isBrowsers": is_browsers,
        "isInline": false,
        "declarations": declarations(&rule["style"]),
    })
}

fn unnamed(style: &Value, source: &str, is_inline: bool) -> Value {
    json!({
        "selector": "",
        "source": source,
        "conditions": [],
        "layer": "",
        "isBrowsers": false,
        "isInline": is_inline,
        "declarations": declarations(style),
    })
}

/// As written, where the source is known: the browser lists the longhands after those.
fn declarations(style: &Value) -> Value {
    let all = || list(&style["cssProperties"]).filter(|property| property["disabled"] != true);
    let has_source = all().any(|property| property["range"].is_object());
    let written = all().filter(|property| !has_source || property["range"].is_object());
    let declaration = |property: &Value| {
        let value = property["value"].as_str().unwrap_or_default().trim_end_matches("!important").trim();
        json!({
            "name": property["name"],
            "value": shortened(value, 300),
            "important": property["important"] == true,
            "isValid": property["parsedOk"] != false,
        })
    };
    written.map(declaration).collect()
}

fn list(value: &Value) -> std::slice::Iter<'_, Value> {
    value.as_array().map_or([].iter(), |items| items.iter())
}
