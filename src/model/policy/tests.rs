//! Tests the policy alone. No socket is opened, so these are the only tests that name addresses other than loopback.

mod cases;
mod properties;

use hyper::HeaderMap;
use url::Url;

use super::lists::Policy;
use super::{BodyFacts, Decision, Effect, Facts, Request};

/// Builds a policy from settings such as `deny DELETE(*)`, separated by semicolons.
fn policy(settings: &str) -> Policy {
    let mut policy = Policy::default();
    for setting in settings.split(';').map(str::trim).filter(|setting| !setting.is_empty()) {
        match setting.split_once(' ').unwrap_or((setting, "")) {
            ("production", hosts) => policy.production.push(hosts.parse().unwrap()),
            ("graphql", target) => policy.graphql.push(target.parse().unwrap()),
            ("drop", rule) => policy.drop.push(rule.parse().unwrap()),
            ("deny", rule) => policy.deny.push(rule.parse().unwrap()),
            ("ask", rule) => policy.ask.push(rule.parse().unwrap()),
            ("allow", rule) => policy.allow.push(rule.parse().unwrap()),
            ("allow-production", rule) => policy.allow_production.push(rule.parse().unwrap()),
            ("allow-mutations", _) => policy.allow_mutations = Some("--allow-mutations".into()),
            ("ask-production", _) => policy.ask_production = Some(super::Scope::Project),
            ("loopback-only", _) => policy.loopback_only = true,
            ("preset", name) => policy.preset = clap::ValueEnum::from_str(name, false).unwrap(),
            _ => panic!("unknown setting {setting}"),
        }
    }
    policy
}

/// Parses `text` as a request and passes it to `inspect`. The format is `METHOD URL`, header lines, an empty line and a
/// body.
fn with_request<T>(text: &str, inspect: impl FnOnce(&Request<'_>) -> T) -> T {
    let (head, body) = text.split_once("\n\n").unwrap_or((text, ""));
    let mut lines = head.lines();
    let (method, address) = lines.next().unwrap().split_once(' ').unwrap();
    let header = |(name, value): (&str, &str)| (name.parse().unwrap(), value.parse().unwrap());
    let headers: HeaderMap = lines.map(|line| header(line.split_once(": ").unwrap())).collect();
    let url = Url::parse(address).unwrap();
    let after_scheme = address.split_once("://").unwrap().1;
    let raw_target = after_scheme.find('/').map_or("/", |start| &after_scheme[start..]);
    inspect(&Request {
        raw_target,
        body: BodyFacts::Whole(body.as_bytes()),
        ..Request::bare(method, &url, &headers)
    })
}

fn facts(policy: &Policy, request: &str) -> Facts {
    with_request(request, |request| Facts::of(request, policy))
}

fn decision(policy: &Policy, request: &str) -> Decision {
    policy.decide(&facts(policy, request), &[])
}

/// Asserts that each of `requests` gets `effect` under `settings`.
#[track_caller]
fn expect(settings: &str, effect: Effect, requests: &[impl AsRef<str>]) {
    for request in requests {
        let decision = decision(&policy(settings), request.as_ref());
        assert_eq!(
            decision.effect,
            effect,
            "{:.300} under {settings:?}: {}",
            request.as_ref(),
            decision.reason
        );
    }
}
