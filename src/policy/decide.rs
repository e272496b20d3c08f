//! Decides on a request. It can have several readings (hosts, paths, methods, operations). Each is judged on its
//! own and the narrowest decision wins, so no spelling earns more than the plain one.

use super::act::{Act, Operation, is_read_method};
use super::decision::{Decision, Effect};
use super::facts::{Facts, HIDING_BODY, MAX_CLAIMS};
use super::host::{HostPort, RuleKind};
use super::known;
use super::lists::{Policy, Preset, Production};
use super::path::RequestPath;
use super::rule::{Rule, Verb};
use super::source::Scope;

/// One way to understand a request.
struct Reading<'a> {
    facts: &'a Facts,
    place: &'a HostPort,
    /// The addresses behind `place`.
    behind: &'a [HostPort],
    path: &'a RequestPath,
    act: &'a Act,
}

impl Policy {
    /// `own_ports` are webwitness's control ports on loopback.
    pub(crate) fn decide(&self, facts: &Facts, own_ports: &[u16]) -> Decision {
        if facts.is_overloaded {
            let reason = format!("it names over {MAX_CLAIMS} hosts, paths, methods or actions");
            return Decision::new(Effect::Block, reason);
        }
        let mut decisions = Vec::new();
        for (index, place) in facts.places.iter().enumerate() {
            let behind = if index == 0 { facts.behind.as_slice() } else { &[] };
            for path in &facts.paths {
                let readings = facts.acts.iter().map(|act| Reading { facts, place, behind, path, act });
                decisions.extend(readings.map(|reading| self.judge(&reading, own_ports)));
            }
        }
        let decision = decisions.into_iter().reduce(Decision::narrowest);
        let decision = decision.unwrap_or_else(|| Decision::new(Effect::Block, "it could not be read"));
        if self.loopback_only && decision.effect != Effect::Drop && !self.stays_on_loopback(facts) {
            let fenced = Decision::new(Effect::Block, "it is not on loopback, and --loopback-only is set");
            let others = decision.remedy().map(|remedy| format!("; then {remedy}")).unwrap_or_default();
            let advice = format!("leave out --loopback-only, or --resolve the name to loopback{others}");
            let is_beyond_remedy = decision.effect == Effect::Block && others.is_empty();
            return if is_beyond_remedy { decision } else { decision.narrowest(fenced).advising(advice) };
        }
        decision
    }

    fn stays_on_loopback(&self, facts: &Facts) -> bool {
        let addresses = facts.destination().and_then(|name| self.fixed_addresses(name));
        addresses.is_some_and(|addresses| addresses.iter().all(|address| address.to_canonical().is_loopback()))
    }

    /// The table in `docs/policy.md`, line by line.
    fn judge(&self, reading: &Reading<'_>, own_ports: &[u16]) -> Decision {
        if known::is_background(&reading.place.name, reading.path) {
            return Decision::new(Effect::Drop, "the browser's own background traffic");
        }
        if let Some(rule) = reading.blocking(&self.drop) {
            return Decision::by_rule(Effect::Drop, "drop", rule);
        }
        if let Some(rule) = reading.blocking(&self.deny) {
            let mut decision = Decision::by_rule(Effect::Block, "deny", rule);
            if !rule.covers_act(&Act { may_hide_method: false, ..reading.act.clone() }, RuleKind::Blocking) {
                decision.reason += &format!(", as {HIDING_BODY}");
            }
            return decision;
        }
        if reading.hosts().any(|place| place.name.is_link_local()) {
            return Decision::new(Effect::Block, "it goes to a link-local address, which nothing can allow");
        }
        if reading.hosts().any(|place| own_ports.contains(&place.port) && place.name.is_loopback(RuleKind::Blocking)) {
            return Decision::new(Effect::Block, "it goes to one of webwitness's own ports, which nothing can allow");
        }
        let entries = self.production.iter().filter(|entry| self.is_production(reading, entry));
        if let Some(decision) = entries.map(|entry| self.judge_production(reading, entry)).reduce(Decision::narrowest) {
            return Decision { is_production: true, ..decision };
        }
        if let Some(rule) = reading.blocking(&self.ask) {
            return Decision::by_rule(Effect::Hold, "ask", rule);
        }
        match reading.allowing(&self.allow) {
            // A read that needed no rule is not worth a line in the journal.
            Some(rule) if self.judge_unruled(reading).is_plain() => {
                Decision { permission: None, ..Decision::by_rule(Effect::Allow, "allow", rule) }
            }
            Some(rule) => Decision::by_rule(Effect::Allow, "allow", rule),
            None => self.judge_unruled(reading),
        }
    }

    fn is_production(&self, reading: &Reading<'_>, entry: &Production) -> bool {
        let exceptions =
            || self.production.iter().filter(|it| it.is_exception && it.source.scope.may_lift(entry.source.scope));
        let is_excepted = |place| exceptions().any(|exception| exception.hosts.covers(place, RuleKind::Allowing));
        let is_listed = |place| entry.hosts.covers(place, RuleKind::Blocking);
        !entry.is_exception
            && reading.hosts().any(|place| is_listed(place) && !is_excepted(place) && !is_excepted(reading.place))
    }

    fn judge_production(&self, reading: &Reading<'_>, entry: &Production) -> Decision {
        let may_lift = |scope: Scope| scope.may_lift(entry.source.scope);
        if let Some(rule) = reading.allowing(self.allow_production.iter().filter(|rule| may_lift(rule.source.scope))) {
            return Decision::by_rule(Effect::Allow, "allow-production", rule);
        }
        let effect = if self.ask_production.is_some_and(may_lift) { Effect::Hold } else { Effect::Block };
        let decision = Decision::new(effect, format!("{} is a production host", reading.place));
        let decision = Decision { rule: Some(entry.label()), source: Some(entry.source.clone()), ..decision };
        match reading.exact_rule() {
            // "Always" writes to the project's file, where the rule would not count.
            Some(rule) if !may_lift(Scope::Project) => {
                let rule = shlex::try_quote(&rule).unwrap_or_default();
                decision.advising(format!("--allow-production {rule}; a project's file cannot lift {}", entry.source))
            }
            rule => decision.wanting("allow_production", rule),
        }
    }

    fn judge_unruled(&self, reading: &Reading<'_>) -> Decision {
        let what = reading.description();
        let refused = |effect, reason: String| Decision::new(effect, reason).wanting("allow", reading.exact_rule());
        let is_dialled = reading.facts.places.first() == Some(reading.place);
        if reading.facts.from_public_page && is_dialled && reading.hosts().any(|place| place.name.is_local()) {
            return refused(Effect::Block, "a page from a public host sent it to a local or private address".into());
        }
        if reading.facts.is_passed_through {
            return Decision::new(Effect::Allow, "a tunnel that is not read").permitted_by("the passthrough setting");
        }
        match (reading.act.is_write, &self.allow_mutations, self.preset) {
            (true, Some(source), _) => {
                Decision::new(Effect::Allow, format!("{what}, and mutations are allowed")).permitted_by(source)
            }
            (true, None, Preset::Observe) => {
                let decision = Decision::new(Effect::Allow, format!("{what}, which the observe preset lets through"));
                Decision { flagged: true, ..decision.permitted_by("the observe preset") }
            }
            (true, None, _) => refused(Effect::Hold, format!("{what}, and no rule allows it")),
            (false, _, Preset::Strict) => {
                refused(Effect::Hold, format!("{what}, and the strict preset wants a rule for it"))
            }
            (false, ..) => Decision::new(Effect::Allow, what),
        }
    }
}

impl Reading<'_> {
    fn hosts(&self) -> impl Iterator<Item = &HostPort> {
        std::iter::once(self.place).chain(self.behind)
    }

    fn blocking<'r>(&self, rules: &'r [Rule]) -> Option<&'r Rule> {
        rules.iter().find(|rule| {
            rule.covers_act(self.act, RuleKind::Blocking)
                && rule.target.covers_path(self.path, RuleKind::Blocking)
                && self.hosts().any(|place| rule.target.host.covers(place, RuleKind::Blocking))
        })
    }

    /// Allowing a request allows its preflight, which names no operation.
    fn allowing<'r>(&self, rules: impl IntoIterator<Item = &'r Rule>) -> Option<&'r Rule> {
        let covers_announced = |rule: &Rule| {
            let operation = rule.target.operation.as_deref().map_or(Operation::None, Operation::named);
            let announced = self.facts.announced.as_ref().filter(|_| !self.act.is_write);
            announced.is_some_and(|act| rule.covers_act(&Act { operation, ..act.clone() }, RuleKind::Allowing))
        };
        rules.into_iter().find(|rule| {
            rule.target.covers(self.place, self.path, RuleKind::Allowing)
                && (rule.covers_act(self.act, RuleKind::Allowing) || covers_announced(rule))
        })
    }

    fn description(&self) -> String {
        match self.act.operation.name() {
            Some(name) => format!("{} ({name})", self.act.what),
            None => self.act.what.into(),
        }
    }

    /// The narrowest rule that would allow this reading.
    fn exact_rule(&self) -> Option<String> {
        let act = self.facts.announced.as_ref().unwrap_or(self.act);
        let verb = match Verb::of_method(&act.method) {
            _ if !act.is_write => Verb::Read,
            Some(verb) if !is_read_method(&act.method) => verb,
            _ => Verb::Write,
        };
        let operation = act.operation.name().map(|name| format!("#{name}")).unwrap_or_default();
        let text = format!("{verb}({}{}{operation})", self.place, self.path.nameable()?);
        // A header can claim a host that no rule could name, or one that reads as a wildcard.
        text.parse::<Rule>().is_ok_and(|rule| rule.target.host.one().is_some()).then_some(text)
    }
}
