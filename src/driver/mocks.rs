//! Mocked routes. A mock is answered inside the browser, so nothing is sent for it.

use anyhow::{Result, ensure};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use regex::Regex;

use crate::browser::cdp::fetch::{ContinueRequestParams, FailRequestParams, FulfillRequestParams, HeaderEntry};
use crate::browser::cdp::network::ErrorReason;
use crate::browser::cdp::{Encoded, Request};

#[derive(clap::Args)]
pub(crate) struct Mock {
    /// Matches the end of an address, with or without its query. `*` matches anything.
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

pub(super) struct Route {
    pub(super) mock: Mock,
    matcher: Regex,
}

impl Route {
    pub(super) fn new(mock: Mock) -> Result<Self> {
        ensure!((200..600).contains(&mock.status), "A status is from 200 to 599.");
        let parts: Vec<_> = mock.pattern.split('*').map(regex::escape).collect();
        Ok(Self { matcher: Regex::new(&format!(r"{}(\?.*)?$", parts.join(".*")))?, mock })
    }
}

/// Answers a paused request by the latest route that matches, or lets it go on to the guard.
pub(super) fn answer(routes: &[Route], id: String, request: &Request) -> Encoded {
    let mock = match routes.iter().rfind(|route| route.matcher.is_match(&request.url)) {
        None => return ContinueRequestParams::new(id).into(),
        Some(route) if route.mock.abort => return FailRequestParams::new(id, ErrorReason::Failed).into(),
        Some(route) => &route.mock,
    };
    let guessed = match mock.body.trim_start().chars().next() {
        Some('{' | '[') => "application/json",
        Some('<') => "text/html; charset=utf-8",
        _ => "text/plain; charset=utf-8",
    };
    let asked = |name: &str| request.headers.get(name).and_then(|value| value.as_str()).unwrap_or("*");
    let headers = [
        ("content-type", mock.content_type.as_deref().unwrap_or(guessed)),
        ("access-control-allow-origin", asked("Origin")),
        ("access-control-allow-methods", asked("Access-Control-Request-Method")),
        ("access-control-allow-headers", asked("Access-Control-Request-Headers")),
        ("access-control-allow-credentials", "true"),
    ];
    Encoded::from(FulfillRequestParams {
        response_headers: Some(headers.map(|(name, value)| HeaderEntry::new(name, value)).into()),
        body: Some(BASE64_STANDARD.encode(&mock.body).into()),
        ..FulfillRequestParams::new(id, if request.method == "OPTIONS" { 200 } else { mock.status })
    })
}
