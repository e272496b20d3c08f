//! The `get` command of `browser_run`, which reads one property of the page or of an element. Secrets are redacted.

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::grammar::Query;
use crate::agent::driver::{Page, is_absence};
use crate::cli::mcp::target::required;
use crate::store::redact::Flow;

/// Answers a query about the page, or about the element that `target` names.
pub(super) async fn answer(
    page: &Page,
    query: Query,
    target: Option<String>,
    attribute: Option<String>,
) -> Result<String> {
    let target = match query {
        Query::Url => return Ok(page.state().await?.url),
        Query::Title => return Ok(page.state().await?.title),
        Query::Text | Query::Html => target.unwrap_or("body".into()),
        _ => target.context("Name the element, by a ref or a selector.")?,
    };
    if query == Query::Count {
        return Ok(page.count(&target).await?.to_string());
    }
    ensure!(
        attribute.is_some() == (query == Query::Attr),
        "Only `get attr` takes an attribute, and it needs one. Put a selector with spaces in quotes."
    );
    let element = match page.element(required(&target)?).await {
        Err(error) if query == Query::Visible && is_absence(&error) => return Ok("false".into()),
        found => found?,
    };
    let reads_value_attribute = attribute
        .as_ref()
        .is_some_and(|name| name.eq_ignore_ascii_case("value"));
    if matches!(query, Query::Value | Query::Html) || reads_value_attribute {
        page.mask_secret_fields(&element).await?;
    }
    Ok(match element.call("readElement", json!([query, attribute])).await? {
        Value::String(html) if query == Query::Html => {
            let redacted = page.redactor().body(html.as_bytes(), Some("text/html"), Flow::Received);
            String::from_utf8_lossy(&redacted).into_owned()
        }
        Value::String(text) => text,
        other => other.to_string(),
    })
}
