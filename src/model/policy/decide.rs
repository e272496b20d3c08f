//! Decides whether a request is allowed, held for approval, dropped or blocked.
//!
//! Servers can interpret one request in several ways, because its URL, headers and body can name several hosts, paths,
//! methods and operations. Each interpretation is a *reading*. Every reading is checked and the most restrictive
//! decision wins, so an unusual spelling never gets further than the plain one.

use super::act::{Act, Operation, is_read_method};
use super::decision::{Decision, Effect};
use super::facts::{Facts, MAX_CLAIMS, UNSEARCHABLE_BODY};
use super::host::{HostPort, RuleKind};
use super::known;
use super::lists::{Policy, Preset, Production};
use super::path::RequestPath;
use super::rpc::MAX_CALLS;
use super::rule::{Rule, Verb};
use super::source::Scope;

/// One way in which the server could interpret a request: one of its hosts, one of its paths and one of its [`Act`]s.
struct Reading<'a> {
    facts: &'a Facts,
    host: &'a HostPort,
    /// The IP addresses that `host` resolves to, where they are known.
    addresses: &'a [HostPort],
    path: &'a RequestPath,
    act: &'a Act,
}

impl Policy {
    /// Decides whether a request may be sent. `own_ports` are webwitness's control ports on loopback, which no page may
    /// reach.
    pub(crate) fn decide(&self, facts: &Facts, own_ports: &[u16]) -> Decision {
        if facts.exceeds_limits && (!facts.party.meets_only_prohibitions() || self.may_prohibit(facts)) {
            let reason =
                format!("it names over {MAX_CLAIMS} hosts, paths, methods or actions, or over {MAX_CALLS} procedures");
            return Decision::new(Effect::Block, reason);
        }
        let decision = self.judge_every_reading(facts, own_ports);
        let must_stay_on_loopback = self.loopback_only && !facts.party.meets_only_prohibitions();
        if must_stay_on_loopback && decision.effect != Effect::Drop && !self.stays_on_loopback(facts) {
            return block_for_leaving_loopback(decision);
        }
        decision
    }

    /// Whether any host in `facts` is a production host or is covered by a `deny` rule, whatever the path and method.
    pub(crate) fn may_prohibit(&self, facts: &Facts) -> bool {
        facts.hosts_with_addresses().any(|(host, addresses)| {
            let is_denied = |rule: &Rule| {
                let mut hosts = std::iter::once(host).chain(addresses);
                rule.verb.is_about_requests() && hosts.any(|host| rule.target.host.covers(host, RuleKind::Blocking))
            };
            self.deny.iter().any(is_denied)
                || self
                    .production
                    .iter()
                    .any(|entry| self.is_production(host, addresses, entry))
        })
    }

    fn judge_every_reading(&self, facts: &Facts, own_ports: &[u16]) -> Decision {
        let mut decisions = Vec::new();
        for (host, addresses) in facts.hosts_with_addresses() {
            for path in &facts.paths {
                for act in &facts.acts {
                    let reading = Reading {
                        facts,
                        host,
                        addresses,
                        path,
                        act,
                    };
                    decisions.push(self.judge(&reading, own_ports));
                }
            }
        }
        let most_restrictive = decisions.into_iter().reduce(Decision::most_restrictive);
        most_restrictive.unwrap_or_else(|| Decision::new(Effect::Block, "it could not be read"))
    }

    fn stays_on_loopback(&self, facts: &Facts) -> bool {
        let addresses = facts.destination().and_then(|name| self.fixed_addresses(name));
        addresses.is_some_and(|addresses| addresses.iter().all(|address| address.to_canonical().is_loopback()))
    }

    /// Follows the table in `docs/policy.md` line by line. The first line that applies decides.
    fn judge(&self, reading: &Reading<'_>, own_ports: &[u16]) -> Decision {
        if reading.facts.party.meets_only_prohibitions() {
            return self.judge_prohibitions_only(reading);
        }
        if known::is_background(&reading.host.name, reading.path) {
            return Decision::new(Effect::Drop, "the browser's own background traffic");
        }
        if let Some(rule) = reading.find_blocking_rule(&self.drop) {
            return Decision::by_rule(Effect::Drop, "drop", rule);
        }
        if let Some(decision) = self.judge_denied(reading) {
            return decision;
        }
        if reading.hosts().any(|host| host.name.is_link_local()) {
            return Decision::new(
                Effect::Block,
                "it goes to a link-local address, which nothing can allow",
            );
        }
        let is_own_port = |host: &HostPort| own_ports.contains(&host.port) && host.name.is_loopback(RuleKind::Blocking);
        if reading.hosts().any(is_own_port) {
            return Decision::new(
                Effect::Block,
                "it goes to one of webwitness's own ports, which nothing can allow",
            );
        }
        if let Some(decision) = self.judge_production(reading) {
            return decision;
        }
        if let Some(rule) = reading.find_blocking_rule(&self.ask) {
            return Decision::by_rule(Effect::Hold, "ask", rule);
        }
        let Some(rule) = reading.find_allowing_rule(&self.allow) else {
            return self.judge_by_default(reading);
        };
        let mut decision = Decision::by_rule(Effect::Allow, "allow", rule);
        if self.judge_by_default(reading).needs_no_permission() {
            // A read that needed no rule is not worth a line in the journal.
            decision.permission = None;
        }
        decision
    }

    /// Allows the reading unless it matches a `deny` rule or goes to production.
    fn judge_prohibitions_only(&self, reading: &Reading<'_>) -> Decision {
        if let Some(decision) = self.judge_denied(reading) {
            return decision;
        }
        if let Some(decision) = self.judge_production(reading) {
            return decision;
        }
        Decision::new(
            Effect::Allow,
            format!("{}, which nothing forbids", reading.description()),
        )
    }

    /// Returns `None` unless a `deny` rule matches the reading.
    fn judge_denied(&self, reading: &Reading<'_>) -> Option<Decision> {
        let rule = reading.find_blocking_rule(&self.deny)?;
        let mut decision = Decision::by_rule(Effect::Block, "deny", rule);
        // If the rule matches only because the body could hide a method override, add that to the reason.
        let visible_act = Act {
            may_hide_method: false,
            ..reading.act.clone()
        };
        if !rule.covers_act(&visible_act, RuleKind::Blocking) {
            decision.reason += &format!(", as {UNSEARCHABLE_BODY}");
        }
        Some(decision)
    }

    /// Returns `None` unless the reading goes to a production host.
    fn judge_production(&self, reading: &Reading<'_>) -> Option<Decision> {
        let entries = self
            .production
            .iter()
            .filter(|entry| self.is_production(reading.host, reading.addresses, entry));
        let decision = entries
            .map(|entry| self.judge_production_entry(reading, entry))
            .reduce(Decision::most_restrictive)?;
        Some(Decision {
            is_production: true,
            ..decision
        })
    }

    /// Whether `entry` covers the host `named` or one of the addresses that it resolves to. A `!HOST` exception for the
    /// name also exempts those addresses.
    fn is_production(&self, named: &HostPort, addresses: &[HostPort], entry: &Production) -> bool {
        if entry.is_exception {
            return false;
        }
        let is_excepted = |host| {
            self.exceptions_to(entry)
                .any(|hosts| hosts.covers(host, RuleKind::Allowing))
        };
        let is_listed = |host| entry.hosts.covers(host, RuleKind::Blocking);
        let mut hosts = std::iter::once(named).chain(addresses);
        hosts.any(|host| is_listed(host) && !is_excepted(host) && !is_excepted(named))
    }

    /// Decides on a reading that goes to the production host `entry`. `allow_production` and `ask_production` count
    /// only if they were set in a scope that may override the entry's.
    fn judge_production_entry(&self, reading: &Reading<'_>, entry: &Production) -> Decision {
        let may_lift = |scope: Scope| scope.may_lift(entry.source.scope);
        if let Some(rule) =
            reading.find_allowing_rule(self.allow_production.iter().filter(|rule| may_lift(rule.source.scope)))
        {
            return Decision::by_rule(Effect::Allow, "allow-production", rule);
        }
        let effect = if self.ask_production.is_some_and(may_lift) {
            Effect::Hold
        } else {
            Effect::Block
        };
        let decision = Decision::new(effect, format!("{} is a production host", reading.host));
        let decision = Decision {
            rule: Some(entry.label()),
            source: Some(entry.source.clone()),
            is_held_by_person: entry.source.scope == Scope::Person,
            ..decision
        };
        match reading.exact_rule() {
            // Answering "always" saves the suggested rule in the project's file, which cannot override this entry. So
            // give advice instead of a rule.
            Some(rule) if !may_lift(Scope::Project) => {
                let rule = shlex::try_quote(&rule).unwrap_or_default();
                decision.advising(format!(
                    "--allow-production {rule}; a project's file cannot lift {}",
                    entry.source
                ))
            }
            rule => decision.suggesting("allow_production", rule),
        }
    }

    /// Decides on a reading as if no rule matched it.
    fn judge_by_default(&self, reading: &Reading<'_>) -> Decision {
        let description = reading.description();
        let refused = |effect, reason: String| Decision::new(effect, reason).suggesting("allow", reading.exact_rule());
        let is_dialled = reading.facts.hosts.first() == Some(reading.host);
        if reading.facts.from_public_page && is_dialled && reading.hosts().any(|host| host.name.is_local()) {
            return refused(
                Effect::Block,
                "a page from a public host sent it to a local or private address".into(),
            );
        }
        if reading.facts.is_passed_through {
            return Decision::new(Effect::Allow, "a tunnel that is not read").permitted_by("the passthrough setting");
        }
        if !reading.act.is_write {
            if self.preset == Preset::Strict {
                return refused(
                    Effect::Hold,
                    format!("{description}, and the strict preset wants a rule for it"),
                );
            }
            return Decision::new(Effect::Allow, description);
        }
        if let Some(source) = &self.allow_mutations {
            return Decision::new(Effect::Allow, format!("{description}, and mutations are allowed"))
                .permitted_by(source);
        }
        if self.preset == Preset::Observe {
            let decision = Decision::new(
                Effect::Allow,
                format!("{description}, which the observe preset lets through"),
            );
            return Decision {
                flagged: true,
                ..decision.permitted_by("the observe preset")
            };
        }
        refused(Effect::Hold, format!("{description}, and no rule allows it"))
    }
}

/// Applies `--loopback-only` to the decision on a request for a host that is not loopback.
fn block_for_leaving_loopback(decision: Decision) -> Decision {
    let further_remedy = match decision.remedy() {
        Some(remedy) => format!("; then {remedy}"),
        // Nothing could allow the request anyway, so advice about the flag would mislead.
        None if decision.effect == Effect::Block => return decision,
        None => String::new(),
    };
    let blocked = Decision::new(Effect::Block, "it is not on loopback, and --loopback-only is set");
    let advice = format!("leave out --loopback-only, or --resolve the name to loopback{further_remedy}");
    decision.most_restrictive(blocked).advising(advice)
}

impl Reading<'_> {
    /// Lists the reading's host, and then the addresses that it resolves to.
    fn hosts(&self) -> impl Iterator<Item = &HostPort> {
        std::iter::once(self.host).chain(self.addresses)
    }

    /// Finds the first of `rules` that could match. A match on one of the host's IP addresses is enough.
    fn find_blocking_rule<'r>(&self, rules: &'r [Rule]) -> Option<&'r Rule> {
        rules.iter().find(|rule| {
            rule.covers_act(self.act, RuleKind::Blocking)
                && self
                    .hosts()
                    .any(|host| rule.target.covers(host, self.path_for(rule), RuleKind::Blocking))
        })
    }

    /// Finds the first of `rules` that certainly matches. The addresses that the host resolves to do not count.
    fn find_allowing_rule<'r>(&self, rules: impl IntoIterator<Item = &'r Rule>) -> Option<&'r Rule> {
        rules.into_iter().find(|rule| {
            rule.target.covers(self.host, self.path_for(rule), RuleKind::Allowing)
                && (rule.covers_act(self.act, RuleKind::Allowing) || self.is_preflight_for(rule))
        })
    }

    /// Whether this is the CORS preflight of a request that `rule` allows. A preflight does not say which operation
    /// will follow, so it is assumed to be the rule's.
    fn is_preflight_for(&self, rule: &Rule) -> bool {
        let Some(announced) = &self.facts.announced else {
            return false;
        };
        if self.act.is_write {
            return false;
        }
        let operation = rule
            .target
            .operation
            .as_deref()
            .map_or(Operation::None, Operation::named);
        let act = Act {
            operation,
            ..announced.clone()
        };
        rule.covers_act(&act, RuleKind::Allowing)
    }

    /// Picks the path to match `rule` against. A rule with a comma in its path spells out a whole tRPC batch, so it is
    /// matched against the batch's path and not against one procedure's.
    fn path_for(&self, rule: &Rule) -> &RequestPath {
        match &self.facts.batch {
            Some(batch) if rule.target.path_text().is_some_and(|path| path.contains(',')) => batch,
            _ => self.path,
        }
    }

    fn description(&self) -> String {
        match self.act.operation.name() {
            Some(name) => format!("{} ({name})", self.act.description),
            None => self.act.description.into(),
        }
    }

    /// Returns the text of the narrowest rule that would allow this reading, if there is one.
    fn exact_rule(&self) -> Option<String> {
        let act = self.facts.announced.as_ref().unwrap_or(self.act);
        let verb = if !act.is_write {
            Verb::Read
        } else if is_read_method(&act.method) && !act.is_destructive_link {
            // A rule for GET does not allow a mutation that is sent with GET.
            Verb::Write
        } else {
            Verb::of_method(&act.method).unwrap_or(Verb::Write)
        };
        let operation = act.operation.name().map(|name| format!("#{name}")).unwrap_or_default();
        let text = format!("{verb}({}{}{operation})", self.host, self.path.as_rule_path()?);
        // A header can claim a host that no rule could name, or one that reads as a wildcard.
        let names_one_host = text
            .parse::<Rule>()
            .is_ok_and(|rule| rule.target.host.single_host().is_some());
        names_one_host.then_some(text)
    }
}
