//! Mocked routes. A mock is answered inside the browser, so nothing is sent for it.

use anyhow::{Result, ensure};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use regex::Regex;

use crate::model::run::Mock;
use crate::record::browser::cdp::fetch::{ContinueRequestParams, FailRequestParams, FulfillRequestParams, HeaderEntry};
use crate::record::browser::cdp::network::ErrorReason;
use crate::record::browser::cdp::{Encoded, Request};

/// A mock, with its pattern compiled.
pub(super) struct Route {
    pub(super) mock: Mock,
    matcher: Regex,
}

impl Route {
    pub(super) fn new(mock: Mock) -> Result<Self> {
        ensure!((200..600).contains(&mock.status), "A status is from 200 to 599.");
        // The regex matches the pattern at the end of a URL, with an optional query after it. `*` is a wildcard.
        let literal_parts: Vec<_> = mock.pattern.split('*').map(regex::escape).collect();
        Ok(Self {
            matcher: Regex::new(&format!(r"{}(\?.*)?$", literal_parts.join(".*")))?,
            mock,
        })
    }
}

/// Builds the CDP command that answers a paused request from the most recently added route that matches. If none
/// matches, the command lets the request continue to the proxy.
pub(super) fn answer(routes: &[Route], request_id: String, request: &Request) -> Encoded {
    let Some(Route { mock, .. }) = routes.iter().rfind(|route| route.matcher.is_match(&request.url)) else {
        return ContinueRequestParams::new(request_id).into();
    };
    if mock.abort {
        return FailRequestParams::new(request_id, ErrorReason::Failed).into();
    }
    // A CORS preflight must succeed, or the browser would never make the request that is mocked.
    let status = if request.method == "OPTIONS" { 200 } else { mock.status };
    Encoded::from(FulfillRequestParams {
        response_headers: Some(response_headers(mock, request)),
        body: Some(BASE64_STANDARD.encode(&mock.body).into()),
        ..FulfillRequestParams::new(request_id, status)
    })
}

/// Returns the content type, and CORS headers that allow whatever the request asks for.
fn response_headers(mock: &Mock, request: &Request) -> Vec<HeaderEntry> {
    let content_type = mock.content_type.as_deref().unwrap_or(guess_content_type(&mock.body));
    let requested = |name: &str| {
        request
            .headers
            .get(name)
            .and_then(|value| value.as_str())
            .unwrap_or("*")
    };
    vec![
        HeaderEntry::new("content-type", content_type),
        HeaderEntry::new("access-control-allow-origin", requested("Origin")),
        HeaderEntry::new(
            "access-control-allow-methods",
            requested("Access-Control-Request-Method"),
        ),
        HeaderEntry::new(
            "access-control-allow-headers",
            requested("Access-Control-Request-Headers"),
        ),
        HeaderEntry::new("access-control-allow-credentials", "true"),
    ]
}

fn guess_content_type(body: &str) -> &'static str {
    match body.trim_start().chars().next() {
        Some('{' | '[') => "application/json",
        Some('<') => "text/html; charset=utf-8",
        _ => "text/plain; charset=utf-8",
    }
}
