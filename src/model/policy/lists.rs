//! The policy as the user configured it: the lists of rules and hosts, and the preset. `docs/policy.md` describes them.

use std::fmt;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::act::is_read_method;
use super::host::{HostPattern, Name, RuleKind};
use super::parameters;
use super::request::Request;
use super::rule::{Rule, Target, Verb};
use super::source::{Scope, SettingSource};

#[derive(Clone, Debug, Default)]
pub(crate) struct Policy {
    pub(crate) preset: Preset,
    pub(crate) production: Vec<Production>,
    pub(crate) drop: Vec<Rule>,
    pub(crate) deny: Vec<Rule>,
    pub(crate) ask: Vec<Rule>,
    pub(crate) allow: Vec<Rule>,
    pub(crate) allow_production: Vec<Rule>,
    /// The flag or file that set `allow_mutations`, or `None` if it is off.
    pub(crate) allow_mutations: Option<String>,
    /// The scope of the first settings file that sets `ask_production`, or `None` if it is off.
    pub(crate) ask_production: Option<Scope>,
    /// The endpoints whose requests are classified by their GraphQL operation.
    pub(crate) graphql: Vec<Target>,
    pub(crate) loopback_only: bool,
    /// The addresses that `--resolve` gives to names, in place of DNS.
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

/// An entry in the list of production hosts. One that starts with `!` is an exception to the others.
#[derive(Clone, Debug)]
pub(crate) struct Production {
    pub(crate) hosts: HostPattern,
    pub(crate) is_exception: bool,
    pub(super) source: SettingSource,
}

impl Policy {
    /// Returns the addresses of `name`, if they are known without a DNS look-up.
    pub(crate) fn fixed_addresses(&self, name: &Name) -> Option<Vec<IpAddr>> {
        if let Name::Address(address) = name
            && !address.is_unspecified()
        {
            return Some(vec![*address]);
        }
        let pinned: Vec<_> = self
            .resolve
            .iter()
            .filter(|(pinned, _)| pinned == name)
            .map(|(_, address)| *address)
            .collect();
        if !pinned.is_empty() {
            return Some(pinned);
        }
        if name.is_loopback(RuleKind::Blocking) {
            return Some(vec![Ipv4Addr::LOCALHOST.into(), Ipv6Addr::LOCALHOST.into()]);
        }
        None
    }

    /// Whether `--resolve` gives an address for `name`.
    pub(crate) fn is_pinned(&self, name: &Name) -> bool {
        self.resolve.iter().any(|(pinned, _)| pinned == name)
    }

    /// Whether the body must be read before deciding, because a method override in it, such as `_method=DELETE`, could
    /// match a rule for that method.
    pub(crate) fn needs_body_for_overrides(&self, request: &Request<'_>) -> bool {
        let names_a_method = |rule: &Rule| matches!(rule.verb, Verb::Method(_));
        request.method.eq_ignore_ascii_case("POST")
            && parameters::Encoding::of(request.headers).is_some()
            && self.rules().any(names_a_method)
    }

    /// Whether the settings let any write request through without a person's approval.
    pub(crate) fn allows_some_write(&self) -> bool {
        let is_for_writes = |rule: &Rule| match rule.verb {
            Verb::Write | Verb::Any => true,
            Verb::Method(method) => !is_read_method(method),
            Verb::Read | Verb::Navigate | Verb::Upload | Verb::Download | Verb::Evaluate => false,
        };
        self.allow_mutations.is_some()
            || self.preset == Preset::Observe
            || self.allow.iter().chain(&self.allow_production).any(is_for_writes)
    }

    /// Lists each production host pattern together with the `!HOST` exceptions that apply to it.
    pub(crate) fn production_hosts(&self) -> impl Iterator<Item = (&HostPattern, Vec<&HostPattern>)> {
        self.production.iter().filter(|entry| !entry.is_exception).map(|entry| {
            let exceptions = self.exceptions_to(entry).filter(|hosts| hosts.overlaps(&entry.hosts));
            (&entry.hosts, exceptions.collect())
        })
    }

    /// Lists the host patterns of the `!HOST` exceptions whose scope is allowed to override `entry`.
    pub(super) fn exceptions_to<'a>(&'a self, entry: &'a Production) -> impl Iterator<Item = &'a HostPattern> {
        self.production
            .iter()
            .filter(|other| other.is_exception && other.source.scope.may_lift(entry.source.scope))
            .map(|exception| &exception.hosts)
    }

    /// Whether there is any production host or `deny` rule for requests. By default, only those restrict the wrapped
    /// command's own requests.
    pub(crate) fn has_prohibitions(&self) -> bool {
        self.denies_requests() || self.production.iter().any(|entry| !entry.is_exception)
    }

    /// Whether two of the wrapped command's requests to the same host could be decided differently. If so, the proxy
    /// has to intercept TLS to see each request.
    pub(crate) fn tells_requests_apart(&self) -> bool {
        self.denies_requests() || !self.allow_production.is_empty() || self.ask_production.is_some()
    }

    fn denies_requests(&self) -> bool {
        self.deny.iter().any(|rule| rule.verb.is_about_requests())
    }

    /// Finds a `deny` rule that a `passthrough` entry for `hosts` would bypass, and that `scope` is not allowed to
    /// override.
    pub(crate) fn deny_rule_bypassed_by(&self, hosts: &HostPattern, scope: Scope) -> Option<&Rule> {
        self.deny
            .iter()
            .find(|rule| !scope.may_lift(rule.source.scope) && rule.target.host.overlaps(hosts))
    }

    pub(super) fn rules(&self) -> impl Iterator<Item = &Rule> {
        [&self.drop, &self.deny, &self.ask, &self.allow, &self.allow_production]
            .into_iter()
            .flatten()
    }
}

impl Production {
    /// Records where the entry was set.
    pub(crate) fn set_in(self, source: &SettingSource) -> Self {
        Self {
            source: source.clone(),
            ..self
        }
    }

    /// Returns the text that the journal shows for this entry where it would otherwise show a rule.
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
            source: SettingSource::default(),
        })
    }
}

impl fmt::Display for Production {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}{}", if self.is_exception { "!" } else { "" }, self.hosts)
    }
}
