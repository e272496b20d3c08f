//! A decision, with what a person needs in order to understand or change it.

use super::rule::Rule;
use super::source::Source;

/// From the widest to the narrowest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Effect {
    Allow,
    Hold,
    Drop,
    Block,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Decision {
    pub(crate) effect: Effect,
    pub(crate) reason: String,
    pub(crate) rule: Option<String>,
    /// Where that rule was set.
    pub(crate) source: Option<Source>,
    /// Where the leave came from, if any was needed.
    pub(crate) permission: Option<String>,
    /// A write that only `--preset observe` let through.
    pub(crate) flagged: bool,
    /// A person let it through.
    pub(crate) is_approved: bool,
    /// Some reading of the request goes to production.
    pub(crate) is_production: bool,
    /// The rules that together would allow it. `None` if none can.
    pub(crate) wanted: Option<Vec<Suggestion>>,
    /// What would allow it, where no rule can.
    pub(crate) advice: Option<String>,
}

/// A rule to add to one of the settings' lists.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Suggestion {
    /// `allow` or `allow_production`.
    pub(crate) list: &'static str,
    pub(crate) rule: String,
}

impl Decision {
    pub(crate) fn new(effect: Effect, reason: impl Into<String>) -> Self {
        let wanted = (effect == Effect::Allow).then(Vec::new);
        Self {
            effect,
            reason: reason.into(),
            rule: None,
            source: None,
            permission: None,
            flagged: false,
            is_approved: false,
            is_production: false,
            wanted,
            advice: (effect == Effect::Hold).then(|| "approve it in `webwitness watch`".into()),
        }
    }

    /// What would let it through: flags quoted for a shell, or else advice.
    pub(crate) fn remedy(&self) -> Option<String> {
        let flag = |wanted: &Suggestion| {
            Some(format!("--{} {}", wanted.list.replace('_', "-"), shlex::try_quote(&wanted.rule).ok()?))
        };
        let flags = self.wanted.iter().flatten().map(flag).collect::<Option<Vec<_>>>();
        flags.filter(|flags| !flags.is_empty()).map(|flags| flags.join(" ")).or(self.advice.clone())
    }

    pub(crate) fn advising(self, advice: String) -> Self {
        Self { advice: Some(advice), ..self }
    }

    /// Whether it passes with nobody's leave.
    pub(crate) fn is_plain(&self) -> bool {
        self.effect == Effect::Allow && self.permission.is_none()
    }

    pub(crate) fn approved(self, permission: String) -> Self {
        let reason = format!("{}; {permission}", self.reason);
        Self { effect: Effect::Allow, is_approved: true, permission: Some(permission), reason, ..self }
    }

    /// Blocks it if it is held.
    pub(crate) fn lapsed(self, why: &str) -> Self {
        match self.effect {
            Effect::Hold => Self { effect: Effect::Block, reason: format!("{}; {why}", self.reason), ..self },
            _ => self,
        }
    }

    /// The decision of `rule`, from the list whose flag is `--{list}`.
    pub(super) fn by_rule(effect: Effect, list: &str, rule: &Rule) -> Self {
        let permission = (effect == Effect::Allow).then(|| format!("{rule} from {}", rule.source));
        let reason = format!("it matches the {list} rule {rule} from {}", rule.source);
        let decision = Self {
            rule: Some(rule.to_string()),
            source: Some(rule.source.clone()),
            permission,
            ..Self::new(effect, reason)
        };
        match effect {
            Effect::Block => decision.advising(format!("remove or narrow that {list} rule")),
            _ => decision,
        }
    }

    pub(super) fn permitted_by(self, permission: &str) -> Self {
        Self { permission: Some(permission.into()), ..self }
    }

    pub(super) fn wanting(self, list: &'static str, rule: Option<String>) -> Self {
        Self { wanted: rule.map(|rule| vec![Suggestion { list, rule }]), ..self }
    }

    /// The decision on a request of which `self` and `other` judge two readings.
    pub(super) fn narrowest(self, other: Self) -> Self {
        let rank = |decision: &Self| {
            (decision.effect, decision.is_production, decision.flagged, decision.permission.is_some())
        };
        let (mut winner, loser) = if rank(&other) > rank(&self) { (other, self) } else { (self, other) };
        winner.is_production |= loser.is_production;
        winner.wanted = winner.wanted.zip(loser.wanted).map(|(mut all, more)| {
            let new: Vec<_> = more.into_iter().filter(|wanted| !all.contains(wanted)).collect();
            all.extend(new);
            all
        });
        winner
    }
}
