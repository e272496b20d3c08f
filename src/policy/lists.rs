//! What the user has set: the lists of rules and hosts, and the preset.

use std::fmt;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::host::{HostPattern, Name, RuleKind};
use super::parameters;
use super::request::Request;
use super::rule::{Rule, Target, Verb};
use super::source::{Scope, Source};

#[derive(Clone, Debug, Default)]
pub(crate) struct Policy {
    pub(crate) preset: Preset,
    pub(crate) production: Vec<Production>,
    pub(crate) drop: Vec<Rule>,
    pub(crate) deny: Vec<Rule>,
    pub(crate) ask: Vec<Rule>,
    pub(crate) allow: Vec<Rule>,
    pub(crate) allow_production: Vec<Rule>,
    /// Where `allow_mutations` was set, if it was.
    pub(crate) allow_mutations: Option<String>,
    /// The first place where `ask_production` is set.
    pub(crate) ask_production: Option<Scope>,
    pub(crate) graphql: Vec<Target>,
    pub(crate) loopback_only: bool,
    pub(crate) resolve: Vec<(Name, IpAddr)>,
}

/// What happens where no rule matches.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Preset {
    /// Reads pass; writes need approval
    #[default]
    Default,
    /// Reads need approval too
    Strict,
    /// Writes pass, and are flagged
    Observe,
}

/// A production host, or with `!` an exception.
#[derive(Clone, Debug)]
pub(crate) struct Production {
    pub(super) hosts: HostPattern,
    pub(crate) is_exception: bool,
    pub(super) source: Source,
}

impl Policy {
    /// The addresses of `name`, if they are known without a look-up.
    pub(crate) fn fixed_addresses(&self, name: &Name) -> Option<Vec<IpAddr>> {
        let pinned: Vec<_> =
            self.resolve.iter().filter(|(pinned, _)| pinned == name).map(|(_, address)| *address).collect();
        match name {
            Name::Address(address) if !address.is_unspecified() => Some(vec![*address]),
            _ if !pinned.is_empty() => Some(pinned),
            _ => name
                .is_loopback(RuleKind::Blocking)
                .then(|| vec![Ipv4Addr::LOCALHOST.into(), Ipv6Addr::LOCALHOST.into()]),
        }
    }

    /// Whether a method override in this request's body could meet a rule that the request itself does not.
    pub(crate) fn minds_overrides_in_body(&self, request: &Request<'_>) -> bool {
        let is_particular = |rule: &Rule| matches!(rule.verb, Verb::Method(_));
        request.method.eq_ignore_ascii_case("POST")
            && parameters::Encoding::of(request.headers).is_some()
            && self.rules().any(is_particular)
    }

    /// A `deny` rule that could no longer be applied if `hosts` were passed through unread, and that `scope` may not lift.
    pub(crate) fn lifted_by_passing(&self, hosts: &HostPattern, scope: Scope) -> Option<&Rule> {
        self.deny.iter().find(|rule| !scope.may_lift(rule.source.scope) && rule.target.host.overlaps(hosts))
    }

    pub(super) fn rules(&self) -> impl Iterator<Item = &Rule> {
        [&self.drop, &self.deny, &self.ask, &self.allow, &self.allow_production].into_iter().flatten()
    }
}

impl Production {
    pub(crate) fn set_in(self, source: &Source) -> Self {
        Self { source: source.clone(), ..self }
    }

    /// As the journal names it in a rule's place.
    pub(super) fn label(&self) -> String {
        format!("production({self})")
    }
}

impl FromStr for Production {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let exception = text.trim().strip_prefix('!');
        Ok(Self {
            hosts: exception.unwrap_or(text).parse()?,
            is_exception: exception.is_some(),
            source: Source::default(),
        })
    }
}

impl fmt::Display for Production {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}{}", if self.is_exception { "!" } else { "" }, self.hosts)
    }
}
