//! Gathers the blocked requests to the app's own servers, for the one proposal with which a run ends.
//!
//! A server is the app's own if it is on this machine, and is either named as loopback or has served one of the run's
//! tabs. A third party's host that `--resolve` points at a mock is therefore not.

use std::collections::HashSet;

use crate::model::policy::{self, Decision, Facts, Name, Request, Rule, SendingPage};

/// A page could otherwise fill the memory with requests that all differ.
const MAX_KEPT: usize = 4096;

#[derive(Default)]
pub(super) struct Proposal {
    /// The exact rules that would have allowed the blocked requests.
    exact_rules: HashSet<String>,
    /// The hosts on this machine that a tab has loaded a page from.
    page_hosts: HashSet<Name>,
}

impl Proposal {
    pub(super) fn note_sent(&mut self, request: &Request<'_>, facts: &Facts) {
        if request.is_navigation()
            && request.sender() == SendingPage::Exempt
            && facts.goes_to_this_machine()
            && let Some(host) = facts.destination()
        {
            self.page_hosts.insert(host.clone());
        }
    }

    /// Takes a request that was blocked only because no rule allows it.
    pub(super) fn note_blocked(&mut self, decision: &Decision) {
        for suggestion in decision.suggested_rules.iter().flatten() {
            if self.exact_rules.len() < MAX_KEPT {
                self.exact_rules.insert(suggestion.rule.clone());
            }
        }
    }

    /// `redacted` replaces each secret in a rule with a wildcard.
    pub(super) fn rules(&self, redacted: impl Fn(&str) -> String) -> Vec<String> {
        let is_own = |host: &Name| host.is_this_machine() || self.page_hosts.contains(host);
        let mut own_rules = Vec::<Rule>::new();
        for text in &self.exact_rules {
            if let Ok(rule) = redacted(text).parse::<Rule>()
                && rule.single_host().is_some_and(is_own)
            {
                own_rules.push(rule);
            }
        }
        policy::lasting_rules(&own_rules)
    }
}
