//! Mocked routes. A mock is answered inside the browser, so nothing is sent for it.

use anyhow::{Result, ensure};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use regex::Regex;
use serde_json::{Value, json};

use super::emulation;
use super::page::Page;
use crate::browser::cdp::Session;

#[derive(clap::Args)]
pub(crate) struct Mock {
    pub(crate) pattern: String,
    #[arg(long, default_value = "", allow_hyphen_values = true)]
    body: String,
    #[arg(long, default_value_t = 200)]
    status: u16,
    #[arg(long)]
    content_type: Option<String>,
    #[arg(long)]
    abort: bool,
}

pub(crate) struct Route {
    matcher: Regex,
    mock: Mock,
}

pub(crate) async fn add(page: &Page, mock: Mock) -> Result<()> {
    ensure!((200..600).contains(&mock.status), "A status is from 200 to 599.");
    // A pattern matches the end of the address, with or without its query.
    let parts: Vec<_> = mock.pattern.split('*').map(regex::escape).collect();
    let matcher = Regex::new(&format!(r"{}(\?.*)?$", parts.join(".*")))?;
    page.connection.state.send_modify(|state| state.routes.push(Route { matcher, mock }));
    emulation::set(page, "Fetch.enable", json!({ "patterns": [{ "urlPattern": "*" }] })).await
}

/// Removes the routes with this pattern, or all.
pub(crate) fn remove(page: &Page, pattern: Option<&str>) -> Result<()> {
    let mut count = 0;
    page.connection.state.send_modify(|state| {
        count =
            state.routes.extract_if(.., |route| pattern.is_none_or(|pattern| route.mock.pattern == pattern)).count();
    });
    ensure!(count > 0 || pattern.is_none(), "No route has that pattern. `unroute` alone removes them all.");
    Ok(())
}

/// Answers a paused request by the latest route that matches, or lets it go on to the guard.
pub(crate) fn answer(session: &Session, routes: &[Route], paused: &Value) {
    let (id, request) = (&paused["requestId"], &paused["request"]);
    let route = routes.iter().rfind(|route| route.matcher.is_match(request["url"].as_str().unwrap_or_default()));
    let Some(Route { mock, .. }) = route else {
        return session.notify("Fetch.continueRequest", json!({ "requestId": id }));
    };
    if mock.abort {
        return session.notify("Fetch.failRequest", json!({ "requestId": id, "errorReason": "Failed" }));
    }
    let guessed = match mock.body.trim_start().chars().next() {
        Some('{' | '[') => "application/json",
        Some('<') => "text/html; charset=utf-8",
        _ => "text/plain; charset=utf-8",
    };
    let asked = |name: &str| request["headers"][name].as_str().unwrap_or("*");
    let headers = [
        ("content-type", mock.content_type.as_deref().unwrap_or(guessed)),
        ("access-control-allow-origin", asked("Origin")),
        ("access-control-allow-methods", asked("Access-Control-Request-Method")),
        ("access-control-allow-headers", asked("Access-Control-Request-Headers")),
        ("access-control-allow-credentials", "true"),
    ];
    let response = json!({
        "requestId": id,
        "responseCode": if request["method"] == "OPTIONS" { 200 } else { mock.status },
        "responseHeaders": headers.map(|(name, value)| json!({ "name": name, "value": value })),
        "body": BASE64_STANDARD.encode(&mock.body),
    });
    session.notify("Fetch.fulfillRequest", response);
}
