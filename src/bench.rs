//! The entry points through which the benchmarks reach the crate's private code.

use hyper::HeaderMap;
use url::Url;

use crate::model::policy::{Effect, Facts, Policy, Request, Rule};

/// A policy, and a POST request to evaluate it on.
pub struct PolicyCase {
    policy: Policy,
    url: Url,
    headers: HeaderMap,
}

impl PolicyCase {
    /// Makes allow rules of the first half of `rules`, and deny rules of the rest.
    pub fn new(rules: &[String], url: Url, headers: HeaderMap) -> Result<Self, String> {
        let mut allow: Vec<Rule> = rules.iter().map(|rule| rule.parse()).collect::<Result<_, _>>()?;
        let deny = allow.split_off(rules.len() / 2);
        Ok(Self {
            policy: Policy {
                deny,
                allow,
                ..Policy::default()
            },
            url,
            headers,
        })
    }

    /// Evaluates the request once. Returns true if no rule matched, which is the slowest case because every rule is
    /// tried.
    pub fn matches_no_rule(&self) -> bool {
        let mut facts = Facts::of(&Request::bare("POST", &self.url, &self.headers), &self.policy);
        // Stands in for the DNS lookup. The address is reserved for documentation (RFC 5737).
        facts.set_addresses(&[[192, 0, 2, 1].into()]);
        let decision = self.policy.decide(&facts, &[]);
        decision.effect == Effect::Hold && decision.rule.is_none()
    }
}
