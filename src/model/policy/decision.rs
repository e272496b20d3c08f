//! The policy's decision on a request, with its reason and what the user could change to allow the request.

use super::rule::Rule;
use super::source::{Scope, SettingSource};

/// What happens to a request. The variants are ordered from the most permissive to the most restrictive.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Effect {
    Allow,
    /// The request waits for a person's approval.
    Hold,
    /// The request is discarded as noise, without failing the run.
    Drop,
    Block,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Decision {
    pub(crate) effect: Effect,
    pub(crate) reason: String,
    /// The text of the rule or production entry that decided, if any.
    pub(crate) rule: Option<String>,
    /// Where `rule` was set.
    pub(crate) source: Option<SettingSource>,
    /// The rule, setting or person that permitted the request. It is `None` if no permission was needed.
    pub(crate) permission: Option<String>,
    /// Whether the request is a write that only `--preset observe` let through.
    pub(crate) flagged: bool,
    /// Whether a person let the request through.
    pub(crate) is_approved: bool,
    /// Whether any of the hosts that the request names is a production host.
    pub(crate) is_production: bool,
    /// Whether the user's personal file is among the reasons for a hold, which a project's approver then cannot lift.
    pub(crate) is_held_by_person: bool,
    /// The rules that together would allow the request. It is `None` if no rule can.
    pub(crate) suggested_rules: Option<Vec<Suggestion>>,
    /// Says what would allow the request, for when no rule can.
    pub(crate) advice: Option<String>,
}

/// A rule to add to one of the settings' lists.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Suggestion {
    /// The name of the list, which is `allow` or `allow_production`.
    pub(crate) list: &'static str,
    pub(crate) rule: String,
}

impl Decision {
    pub(crate) fn new(effect: Effect, reason: impl Into<String>) -> Self {
        let suggested_rules = (effect == Effect::Allow).then(Vec::new);
        Self {
            effect,
            reason: reason.into(),
            rule: None,
            source: None,
            permission: None,
            flagged: false,
            is_approved: false,
            is_production: false,
            is_held_by_person: false,
            suggested_rules,
            advice: (effect == Effect::Hold).then(|| "approve it in `webwitness watch`".into()),
        }
    }

    /// Says what would let the request through: flags quoted for a shell, or else the advice.
    pub(crate) fn remedy(&self) -> Option<String> {
        self.suggested_flags().or_else(|| self.advice.clone())
    }

    /// Formats the suggested rules as flags. Returns `None` if there are none, or if one cannot be quoted for a shell.
    fn suggested_flags(&self) -> Option<String> {
        let mut flags = Vec::new();
        for suggestion in self.suggested_rules.as_ref()? {
            let flag = suggestion.list.replace('_', "-");
            let rule = shlex::try_quote(&suggestion.rule).ok()?;
            flags.push(format!("--{flag} {rule}"));
        }
        if flags.is_empty() {
            return None;
        }
        Some(flags.join(" "))
    }

    /// Sets the advice that is shown when there is no rule to suggest.
    pub(crate) fn advising(self, advice: String) -> Self {
        Self {
            advice: Some(advice),
            ..self
        }
    }

    /// Whether the request is allowed without needing any permission.
    pub(crate) fn needs_no_permission(&self) -> bool {
        self.effect == Effect::Allow && self.permission.is_none()
    }

    /// Allows the request because a person approved it. `permission` says who did, and how.
    pub(crate) fn approved(self, permission: String) -> Self {
        let reason = format!("{}; {permission}", self.reason);
        Self {
            effect: Effect::Allow,
            is_approved: true,
            permission: Some(permission),
            reason,
            ..self
        }
    }

    /// Turns a hold that was not approved into a block. Any other decision stays as it is.
    pub(crate) fn lapsed(self, why: &str) -> Self {
        match self.effect {
            Effect::Hold => Self {
                effect: Effect::Block,
                reason: format!("{}; {why}", self.reason),
                ..self
            },
            _ => self,
        }
    }

    /// Makes the decision for a request that matches `rule`, which is in the list whose flag is `--{list}`.
    pub(super) fn by_rule(effect: Effect, list: &str, rule: &Rule) -> Self {
        let permission = (effect == Effect::Allow).then(|| format!("{rule} from {}", rule.source));
        let reason = format!("it matches the {list} rule {rule} from {}", rule.source);
        let decision = Self {
            rule: Some(rule.to_string()),
            source: Some(rule.source.clone()),
            is_held_by_person: effect == Effect::Hold && rule.source.scope == Scope::Person,
            permission,
            ..Self::new(effect, reason)
        };
        match effect {
            Effect::Block => decision.advising(format!("remove or narrow that {list} rule")),
            _ => decision,
        }
    }

    /// Records which setting allowed the request.
    pub(super) fn permitted_by(self, permission: &str) -> Self {
        Self {
            permission: Some(permission.into()),
            ..self
        }
    }

    /// Suggests adding `rule` to `list`. `None` means that no rule could allow the request.
    pub(super) fn suggesting(self, list: &'static str, rule: Option<String>) -> Self {
        Self {
            suggested_rules: rule.map(|rule| vec![Suggestion { list, rule }]),
            ..self
        }
    }

    /// Combines the decisions on two interpretations of one request. The more restrictive wins, and `self` wins a tie.
    pub(super) fn most_restrictive(self, other: Self) -> Self {
        let (mut winner, loser) = if other.restrictiveness() > self.restrictiveness() {
            (other, self)
        } else {
            (self, other)
        };
        winner.is_production |= loser.is_production;
        winner.is_held_by_person |= loser.is_held_by_person;
        // Rules can allow the request only if they can allow both readings.
        winner.suggested_rules = match (winner.suggested_rules, loser.suggested_rules) {
            (Some(mut suggested_rules), Some(mut further)) => {
                further.retain(|suggestion| !suggested_rules.contains(suggestion));
                suggested_rules.extend(further);
                Some(suggested_rules)
            }
            _ => None,
        };
        winner
    }

    /// Returns a sort key. Among decisions with the same effect, it prefers the one with more to report.
    fn restrictiveness(&self) -> impl Ord + use<> {
        (self.effect, self.is_production, self.flagged, self.permission.is_some())
    }
}
