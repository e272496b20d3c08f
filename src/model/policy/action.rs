//! Applies the policy to browser actions, such as uploading a file or running a script, as opposed to network requests.

use url::Url;

use super::act::is_read_method;
use super::decision::{Decision, Effect};
use super::host::{HostPort, RuleKind};
use super::known::is_sign_in_or_payment;
use super::lists::Policy;
use super::path::RequestPath;
use super::rule::{Rule, Verb};
use super::runnable::DownloadedFile;

/// The address of a page or a download, in the form that rules are matched against.
enum PageAddress {
    OnHost {
        host: HostPort,
        path: RequestPath,
    },
    /// An address such as `about:blank`. Only a rule for `*` matches it.
    WithoutHost,
}

impl Policy {
    /// Decides whether a navigation may start. Only `deny` rules apply here. The proxy checks the resulting request
    /// later, and can hold it for approval.
    pub(crate) fn decide_navigation(&self, url: &Url) -> Decision {
        let address = PageAddress::of(url);
        let is_denied = |rule: &&Rule| rule.verb == Verb::Navigate && address.is_covered(rule, RuleKind::Blocking);
        if url.as_str() != "about:blank"
            && let Some(rule) = self.deny.iter().find(is_denied)
        {
            return Decision::by_rule(Effect::Block, "deny", rule);
        }
        Decision::new(Effect::Allow, "a navigation")
    }

    pub(crate) fn decide_upload(&self, page: &Url) -> Decision {
        let forbidden = self.judge_restrictions(&[Verb::Upload, Verb::Any], &PageAddress::of(page));
        forbidden.unwrap_or_else(|| Decision::new(Effect::Allow, "an upload"))
    }

    pub(crate) fn decide_evaluation(&self, page: &Url) -> Decision {
        let forbidden = self.judge_restrictions(&[Verb::Evaluate], &PageAddress::of(page));
        forbidden.unwrap_or_else(|| Decision::new(Effect::Allow, "a script"))
    }

    /// Whether any rule restricts running scripts, on any page.
    pub(crate) fn limits_evaluation(&self) -> bool {
        [&self.drop, &self.deny, &self.ask]
            .into_iter()
            .flatten()
            .any(|rule| rule.verb == Verb::Evaluate)
    }

    /// A program or a script needs an allow rule that names its host. So does active markup, with
    /// `protects_markup`. Other files pass unless a rule restricts them.
    pub(crate) fn decide_download(&self, url: &Url, file: DownloadedFile<'_>, protects_markup: bool) -> Decision {
        let address = PageAddress::of(url);
        if let Some(decision) = self.judge_restrictions(&[Verb::Download, Verb::Any], &address) {
            return decision;
        }
        let what = if file.is_runnable() {
            "a program or a script"
        } else if protects_markup && file.is_active_markup() {
            "markup that can run code"
        } else {
            return Decision::new(Effect::Allow, format!("a download of {:?}", file.name));
        };
        let reason = format!("{:?} is {what}, and no rule names its host", file.name);
        let allows_downloads = |verb| matches!(verb, Verb::Download | Verb::Any);
        self.require_rule_for_host(&address, Verb::Download, allows_downloads, reason)
    }

    /// With `protects_sign_in`, input on a sign-in or payment page needs an allow rule that names the page's host.
    pub(crate) fn decide_input(&self, page: &Url, protects_sign_in: bool) -> Decision {
        if !(protects_sign_in && is_sign_in_or_payment(page)) {
            return Decision::new(Effect::Allow, "input");
        }
        let does_more_than_read =
            |verb| verb != Verb::Read && !matches!(verb, Verb::Method(method) if is_read_method(method));
        let reason = "this is a sign-in or payment page, and no rule names its host".into();
        self.require_rule_for_host(&PageAddress::of(page), Verb::Any, does_more_than_read, reason)
    }

    /// Decides how an attempt to use UDP is reported. The browser's flags have already prevented it, so a rule can only
    /// report it as dropped, which does not fail the run, instead of blocked.
    pub(crate) fn decide_udp(&self, protocol: &str, url: &Url) -> Decision {
        let address = PageAddress::of(url);
        let drops =
            |rule: &&Rule| matches!(rule.verb, Verb::Any | Verb::Write) && address.is_covered(rule, RuleKind::Blocking);
        if let Some(rule) = self.drop.iter().find(drops) {
            return Decision::by_rule(Effect::Drop, "drop", rule);
        }
        let decision = Decision::new(
            Effect::Block,
            format!("{protocol} would go round the guard, which cannot read it"),
        );
        let host = match address.host() {
            Some(host) if url.port().is_some() => host.to_string(),
            Some(host) => host.name.to_string(),
            None => "*".into(),
        };
        let rule = format!("write({host})");
        let rule = shlex::try_quote(&rule).unwrap_or_default();
        decision.advising(format!("nothing can, but --drop {rule} keeps it from failing the run"))
    }

    /// Applies the first `drop`, `deny` or `ask` rule that has one of `verbs` and covers `address`.
    fn judge_restrictions(&self, verbs: &[Verb], address: &PageAddress) -> Option<Decision> {
        let applies = |rule: &&Rule| verbs.contains(&rule.verb) && address.is_covered(rule, RuleKind::Blocking);
        if let Some(rule) = self.drop.iter().find(applies) {
            return Some(Decision::by_rule(Effect::Drop, "drop", rule));
        }
        if let Some(rule) = self.deny.iter().find(applies) {
            return Some(Decision::by_rule(Effect::Block, "deny", rule));
        }
        let rule = self.ask.iter().find(applies)?;
        Some(Decision::by_rule(Effect::Hold, "ask", rule))
    }

    /// Blocks with `reason`, unless an allow rule names this exact host and its verb passes `accepts_verb`. A wildcard
    /// host is not enough. The block suggests a rule with `suggested_verb`.
    fn require_rule_for_host(
        &self,
        address: &PageAddress,
        suggested_verb: Verb,
        accepts_verb: impl Fn(Verb) -> bool,
        reason: String,
    ) -> Decision {
        let names_host = |rule: &&Rule| {
            accepts_verb(rule.verb)
                && rule.target.host.single_host().is_some()
                && address.is_covered(rule, RuleKind::Allowing)
        };
        if let Some(rule) = self.allow.iter().chain(&self.allow_production).find(names_host) {
            return Decision::by_rule(Effect::Allow, "allow", rule);
        }
        let suggested_rule = address.host().map(|host| format!("{suggested_verb}({host})"));
        Decision::new(Effect::Block, reason).suggesting("allow", suggested_rule)
    }
}

impl PageAddress {
    /// Unwraps schemes that contain another URL, so that `blob:https://a.test/x` counts as being on `a.test`.
    fn of(url: &Url) -> Self {
        let mut inner = url.as_str();
        for wrapper in ["view-source:", "blob:", "filesystem:"] {
            inner = inner.trim_start_matches(wrapper);
        }
        let Ok(url) = Url::parse(inner) else {
            return Self::WithoutHost;
        };
        match HostPort::of(&url) {
            Some(host) => Self::OnHost {
                host,
                path: RequestPath::new(url.path()),
            },
            None => Self::WithoutHost,
        }
    }

    fn host(&self) -> Option<&HostPort> {
        match self {
            Self::OnHost { host, .. } => Some(host),
            Self::WithoutHost => None,
        }
    }

    fn is_covered(&self, rule: &Rule, kind: RuleKind) -> bool {
        let target = &rule.target;
        if target.operation.is_some() {
            return false;
        }
        match self {
            Self::OnHost { host, path } => target.covers(host, path, kind),
            Self::WithoutHost => target.host.is_everything() && target.covers_path(&RequestPath::new("/"), kind),
        }
    }
}
