//! Generates the part of an exported test that blocks production hosts and unsent requests. An unsent request is one
//! that never reached a server in the recorded run, because it was blocked, dropped, mocked or replayed.
//!
//! The exported test runs without the guard, so the recorded responses and the production hosts are written into it.

use std::collections::BTreeSet;

use anyhow::Result;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use crate::agent::rerun::assertions::literal;
use crate::agent::rerun::plan::PlannedStep;
use crate::model::policy::{HostPattern, Policy};
use crate::model::run::{Body, Decision, Exchange};
use crate::store::run::{Endpoint, Run, Withholding};

/// The reasons that Playwright's `route.abort` takes.
const ABORT_REASONS: [&str; 13] = [
    "aborted",
    "accessdenied",
    "addressunreachable",
    "blockedbyclient",
    "blockedbyresponse",
    "connectionaborted",
    "connectionclosed",
    "connectionfailed",
    "connectionrefused",
    "connectionreset",
    "internetdisconnected",
    "namenotresolved",
    "timedout",
];

/// Generates the data about a run and its policy that `unsent-requests.js` uses.
pub(super) struct UnsentRequests<'a> {
    run: &'a Run,
    policy: &'a Policy,
    /// The run's exchanges, by endpoint.
    withholding: Withholding,
}

impl<'a> UnsentRequests<'a> {
    /// The functions that go after the tests.
    pub(super) const FUNCTIONS: &'static str = include_str!("unsent-requests.js");

    /// Returns `None` if the test needs no such code: every request was sent, no rule or route could have stopped one,
    /// and no production hosts are configured.
    pub(super) fn of(run: &'a Run, policy: &'a Policy) -> Result<Option<Self>> {
        let unsent = Self {
            run,
            policy,
            withholding: Withholding::of(run)?,
        };
        let has_unsent = unsent.withholding.by_endpoint.values().flatten().any(is_unsent);
        let has_production = policy.production_hosts().next().is_some();
        let is_needed = has_unsent || unsent.refuses_new_writes() || has_production;
        Ok(is_needed.then_some(unsent))
    }

    /// Writes the constants that go before the tests.
    pub(super) fn constants(&self) -> String {
        let production: Vec<_> = self
            .policy
            .production_hosts()
            .map(|(hosts, exceptions)| production_entry(hosts, &exceptions))
            .collect();
        format!(
            "// These hosts are never reached.\nconst production = [{}];\n\
             // Whether a write or a socket that the recorded run does not have is refused.\nconst refusesNewWrites = {};\n",
            production.join(", "),
            self.refuses_new_writes(),
        )
    }

    /// Writes the declaration of the `recorded` array, which lists the requests of these steps.
    pub(super) fn declaration(&self, steps: &[&PlannedStep]) -> Result<Vec<String>> {
        let mut step_numbers = BTreeSet::new();
        let mut tests = BTreeSet::new();
        for planned in steps {
            tests.insert(planned.step.test);
            step_numbers.insert(planned.step.step);
        }
        let is_in_test = |exchange: &Exchange| {
            exchange.step.is_some_and(|step| step_numbers.contains(&step)) || tests.contains(&exchange.test)
        };

        let mut endpoints: Vec<_> = self.withholding.by_endpoint.iter().collect();
        endpoints.sort_by_key(|(endpoint, _)| *endpoint);
        let with_unsent: Vec<&Endpoint> = endpoints
            .iter()
            .filter(|(_, exchanges)| exchanges.iter().any(is_unsent))
            .map(|(endpoint, _)| *endpoint)
            .collect();

        let mut lines = vec!["const recorded = [".to_owned()];
        for (endpoint, exchanges) in endpoints {
            let exchanges: Vec<_> = exchanges
                .iter()
                .filter(|exchange| is_in_test(exchange) && !is_background(exchange))
                .collect();
            let members = format!(
                "method: {}, address: {}",
                literal(&endpoint.method),
                address_regex(endpoint)
            );
            let is_write_or_socket = !is_read(&endpoint.method) || endpoint.origin.starts_with("ws");
            if with_unsent.iter().any(|unsent| unsent.covers(endpoint)) {
                // Some requests to this endpoint may be sent and others not, so each one is listed.
                for exchange in exchanges {
                    lines.push(format!("  {{ {members}{} }},", self.members_of_exchange(exchange)?));
                }
            } else if self.refuses_new_writes() && !exchanges.is_empty() && is_write_or_socket {
                // One entry is enough to show that the endpoint is not new.
                lines.push(format!("  {{ {members} }},"));
            }
        }
        lines.push("];".into());
        Ok(lines)
    }

    /// Whether the test must refuse writes that the run did not make. It cannot evaluate the guard's rules or the
    /// client's routes, so if the run had any, it allows only the writes that the run sent.
    fn refuses_new_writes(&self) -> bool {
        let Policy { deny, ask, drop, .. } = self.policy;
        self.withholding.was_intercepted || [deny, ask, drop].iter().any(|rules| !rules.is_empty())
    }

    /// Writes the object properties that distinguish requests to one endpoint: the URL and the body. For an unsent
    /// request, it adds the response that the page got.
    fn members_of_exchange(&self, exchange: &Exchange) -> Result<String> {
        let mut members = format!(", url: {}", literal(&exchange.url));
        if let Some(bytes) = self.content_of(exchange.request_body.as_ref())?
            && let Ok(sent) = String::from_utf8(bytes)
        {
            members += &format!(", sent: {}", literal(&sent));
        }
        if !is_unsent(exchange) {
            return Ok(members);
        }
        members += &match (exchange.decision, exchange.status) {
            (Decision::Blocked, _) => ", answer: { status: 403 }".into(),
            (Decision::Dropped, _) => ", answer: { status: 204 }".into(),
            (_, Some(status)) => format!(", answer: {}", self.answer(status, exchange)?),
            (_, None) => {
                let reason = abort_reason(exchange.net_error.as_deref().unwrap_or_default());
                format!(", abort: '{reason}'")
            }
        };
        Ok(members)
    }

    /// Writes the recorded response as the argument of Playwright's `route.fulfill`.
    fn answer(&self, status: u16, exchange: &Exchange) -> Result<String> {
        let mut headers = Vec::new();
        for (name, value) in exchange.response_headers.iter() {
            // The body is stored decoded, and redaction may have changed its length.
            let is_about_encoding = ["content-length", "content-encoding", "transfer-encoding"]
                .contains(&name.to_ascii_lowercase().as_str());
            if !is_about_encoding {
                headers.push(format!("{}: {}", literal(name), literal(value)));
            }
        }
        let content = self.content_of(exchange.response_body.as_ref())?;
        let body = match String::from_utf8(content.unwrap_or_default()) {
            Ok(text) => literal(&text),
            Err(binary) => format!("Buffer.from('{}', 'base64')", BASE64_STANDARD.encode(binary.as_bytes())),
        };
        Ok(format!(
            "{{ status: {status}, headers: {{ {} }}, body: {body} }}",
            headers.join(", ")
        ))
    }

    /// Reads a body from the run. Returns `None` if there was none, or its content was not recorded.
    fn content_of(&self, body: Option<&Body>) -> Result<Option<Vec<u8>>> {
        match body {
            Some(body) => self.run.body(body),
            None => Ok(None),
        }
    }
}

/// Writes one item of the `production` array.
fn production_entry(hosts: &HostPattern, exceptions: &[&HostPattern]) -> String {
    let exceptions: Vec<_> = exceptions
        .iter()
        .map(|pattern| format!("/{}/", pattern.regex()))
        .collect();
    format!("{{ hosts: /{}/, except: [{}] }}", hosts.regex(), exceptions.join(", "))
}

/// Whether this is the browser's own background traffic, which the guard drops without a rule and no test sends.
fn is_background(exchange: &Exchange) -> bool {
    exchange.decision == Decision::Dropped && exchange.rule.is_none()
}

/// Whether the app made this request and no server got it, because it was blocked, dropped, mocked or replayed.
fn is_unsent(exchange: &Exchange) -> bool {
    match exchange.decision {
        Decision::Blocked | Decision::Dropped => !is_background(exchange),
        Decision::Allowed | Decision::Approved => exchange.is_unsent(),
    }
}

fn is_read(method: &str) -> bool {
    matches!(method, "GET" | "HEAD" | "OPTIONS")
}

/// Writes a regular expression literal for an endpoint's origin and path. A segment that is an id matches anything.
fn address_regex(endpoint: &Endpoint) -> String {
    let segment_pattern = |segment: &Option<String>| match segment {
        Some(fixed) => regex::escape(fixed),
        None => "[^/]+".into(),
    };
    let segments: Vec<_> = endpoint.segments.iter().map(segment_pattern).collect();
    let pattern = format!("{}/{}", regex::escape(&endpoint.origin), segments.join("/"));
    format!("/^{}$/", pattern.replace('/', r"\/"))
}

/// Translates one of Chromium's network errors, such as `ERR_TIMED_OUT`, into Playwright's word for it.
fn abort_reason(net_error: &str) -> &'static str {
    let name = net_error
        .trim_start_matches("ERR_")
        .replace('_', "")
        .to_ascii_lowercase();
    ABORT_REASONS
        .into_iter()
        .find(|reason| *reason == name)
        .unwrap_or("failed")
}
