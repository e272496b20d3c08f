//! What a client does in the browser, as opposed to what the browser sends.

use url::Url;

use super::act::is_read_method;
use super::decision::{Decision, Effect};
use super::host::{HostPort, RuleKind};
use super::known::is_sign_in_or_payment;
use super::lists::Policy;
use super::path::RequestPath;
use super::rule::{Rule, Verb};
use super::runnable::DownloadedFile;

/// A page's or a download's address. `about:blank` and its like have none, and match only `*`.
struct PageAddress(Option<(HostPort, RequestPath)>);

impl Policy {
    /// Only `deny` rules: the proxy judges the request itself, and can wait for a person.
    pub(crate) fn decide_navigation(&self, url: &Url) -> Decision {
        let address = PageAddress::of(url);
        let is_denied = |rule: &&Rule| rule.verb == Verb::Navigate && address.is_covered(rule, RuleKind::Blocking);
        match self.deny.iter().find(is_denied).filter(|_| url.as_str() != "about:blank") {
            Some(rule) => Decision::by_rule(Effect::Block, "deny", rule),
            None => Decision::new(Effect::Allow, "a navigation"),
        }
    }

    pub(crate) fn decide_upload(&self, page: &Url) -> Decision {
        let forbidden = self.forbidding(&[Verb::Upload, Verb::Any], &PageAddress::of(page));
        forbidden.unwrap_or_else(|| Decision::new(Effect::Allow, "an upload"))
    }

    pub(crate) fn decide_evaluation(&self, page: &Url) -> Decision {
        let forbidden = self.forbidding(&[Verb::Evaluate], &PageAddress::of(page));
        forbidden.unwrap_or_else(|| Decision::new(Effect::Allow, "a script"))
    }

    /// Whether some page exists on which scripts are refused.
    pub(crate) fn limits_evaluation(&self) -> bool {
        [&self.drop, &self.deny, &self.ask].into_iter().flatten().any(|rule| rule.verb == Verb::Evaluate)
    }

    pub(crate) fn decide_download(&self, url: &Url, file: DownloadedFile<'_>) -> Decision {
        let (address, file_name) = (PageAddress::of(url), file.name);
        match self.forbidding(&[Verb::Download, Verb::Any], &address) {
            Some(decision) => decision,
            None if file.is_runnable() => {
                let reason = format!("{file_name:?} is a program or a script, and no rule names its host");
                self.needing_its_host(
                    &address,
                    Verb::Download,
                    |verb| matches!(verb, Verb::Download | Verb::Any),
                    reason,
                )
            }
            None => Decision::new(Effect::Allow, format!("a download of {file_name:?}")),
        }
    }

    pub(crate) fn decide_input(&self, page: &Url, protects_sign_in: bool) -> Decision {
        if !(protects_sign_in && is_sign_in_or_payment(page)) {
            return Decision::new(Effect::Allow, "input");
        }
        let does_more_than_read = |verb| verb != Verb::Read && !matches!(verb, Verb::Method(it) if is_read_method(it));
        let reason = "this is a sign-in or payment page, and no rule names its host".into();
        self.needing_its_host(&PageAddress::of(page), Verb::Any, does_more_than_read, reason)
    }

    /// The browser's flags have stopped it already, so all that a rule can do is to drop it.
    pub(crate) fn decide_udp(&self, protocol: &str, url: &Url) -> Decision {
        let address = PageAddress::of(url);
        let drops =
            |rule: &&Rule| matches!(rule.verb, Verb::Any | Verb::Write) && address.is_covered(rule, RuleKind::Blocking);
        if let Some(rule) = self.drop.iter().find(drops) {
            return Decision::by_rule(Effect::Drop, "drop", rule);
        }
        let decision =
            Decision::new(Effect::Block, format!("{protocol} would go round the guard, which cannot read it"));
        let host = address.0.map_or("*".into(), |(place, _)| match url.port() {
            Some(_) => place.to_string(),
            None => place.name.to_string(),
        });
        let rule = format!("write({host})");
        let rule = shlex::try_quote(&rule).unwrap_or_default();
        decision.advising(format!("nothing can, but --drop {rule} keeps it from failing the run"))
    }

    fn forbidding(&self, verbs: &[Verb], address: &PageAddress) -> Option<Decision> {
        let lists =
            [("drop", &self.drop, Effect::Drop), ("deny", &self.deny, Effect::Block), ("ask", &self.ask, Effect::Hold)];
        lists.into_iter().find_map(|(list, rules, effect)| {
            let rule =
                rules.iter().find(|rule| verbs.contains(&rule.verb) && address.is_covered(rule, RuleKind::Blocking))?;
            Some(Decision::by_rule(effect, list, rule))
        })
    }

    fn needing_its_host(
        &self,
        address: &PageAddress,
        suggested: Verb,
        counts: impl Fn(Verb) -> bool,
        reason: String,
    ) -> Decision {
        let names_it = |rule: &&Rule| {
            counts(rule.verb) && rule.target.host.one().is_some() && address.is_covered(rule, RuleKind::Allowing)
        };
        match self.allow.iter().chain(&self.allow_production).find(names_it) {
            Some(rule) => Decision::by_rule(Effect::Allow, "allow", rule),
            None => Decision::new(Effect::Block, reason)
                .wanting("allow", address.0.as_ref().map(|(place, _)| format!("{suggested}({place})"))),
        }
    }
}

impl PageAddress {
    fn of(url: &Url) -> Self {
        let inner =
            ["view-source:", "blob:", "filesystem:"].iter().fold(url.as_str(), |url, it| url.trim_start_matches(it));
        let url = Url::parse(inner).ok();
        Self(url.and_then(|url| Some((HostPort::of(&url)?, RequestPath::new(url.path())))))
    }

    fn is_covered(&self, rule: &Rule, kind: RuleKind) -> bool {
        rule.target.operation.is_none()
            && match &self.0 {
                Some((place, path)) => rule.target.covers(place, path, kind),
                None => rule.target.host.is_everything() && rule.target.covers_path(&RequestPath::new("/"), kind),
            }
    }
}
