//! Warns of `deny` rules and production hosts that matched nothing in a run, although some request nearly matched. Such
//! a *near miss* usually means a typo in the rule.

use url::Url;

use super::act::{Act, Operation};
use super::host::{HostPattern, HostPort, Name, RuleKind};
use super::lists::Policy;
use super::path::{PathPattern, RequestPath};
use super::patterns;
use super::rule::{Rule, Verb};

/// A request that was made during the run.
pub(crate) struct SeenRequest {
    act: Act,
    host: HostPort,
    path: RequestPath,
}

impl SeenRequest {
    pub(crate) fn new(method: &str, url: &Url, is_write: bool, operation: Option<&str>) -> Option<Self> {
        let operation = operation.map_or(Operation::None, Operation::named);
        let act = Act {
            is_write,
            operation,
            is_navigation: method == "GET",
            ..Act::plain(method)
        };
        Some(Self {
            act,
            host: HostPort::of(url)?,
            path: RequestPath::new(url.path()),
        })
    }
}

impl Policy {
    /// Returns a warning for each near miss. `has_decided` receives the text of a rule or a production entry, and
    /// returns whether it decided any request in the run's journal.
    pub(crate) fn near_misses(&self, requests: &[SeenRequest], has_decided: impl Fn(&str) -> bool) -> Vec<String> {
        let mut warnings = Vec::new();
        for rule in &self.deny {
            if rule.target.regex.is_none()
                && !has_decided(&rule.to_string())
                && let Some(seen) = nearest_to_rule(rule, requests)
            {
                warnings.push(rule_warning(rule, seen));
            }
        }
        for entry in &self.production {
            if entry.is_exception || has_decided(&entry.label()) {
                continue;
            }
            if let Some(SeenRequest { host, .. }) = self.nearest_to_production(&entry.hosts, requests) {
                warnings.push(format!(
                    "the production host {entry} from {} matched nothing, though a request to {host} came close; \
                     add {host} if that is production, or !{host} if it is not",
                    entry.source
                ));
            }
        }
        warnings
    }

    /// Finds the first request that came close to `hosts`, and that no production entry or exception covers. Returns
    /// `None` if `hosts` matched any request.
    fn nearest_to_production<'a>(&self, hosts: &HostPattern, requests: &'a [SeenRequest]) -> Option<&'a SeenRequest> {
        if requests.iter().any(|seen| hosts.covers(&seen.host, RuleKind::Blocking)) {
            return None;
        }
        let is_listed = |seen: &SeenRequest| {
            self.production
                .iter()
                .any(|entry| entry.hosts.covers(&seen.host, RuleKind::Blocking))
        };
        requests
            .iter()
            .find(|seen| !is_listed(seen) && is_near_host(hosts, &seen.host))
    }
}

fn rule_warning(rule: &Rule, seen: &SeenRequest) -> String {
    let operation = seen
        .act
        .operation
        .name()
        .map(|name| format!("#{name}"))
        .unwrap_or_default();
    let target = format!("{}{}{operation}", seen.host, seen.path.exact());
    format!(
        "the deny rule {rule} from {} matched nothing, though {} {target} \
         came close; if that was meant, write {}({target}), with * for what varies",
        rule.source, seen.act.method, rule.verb
    )
}

/// Finds the first request that came close to `rule`. Returns `None` if the rule matched any request.
fn nearest_to_rule<'a>(rule: &Rule, requests: &'a [SeenRequest]) -> Option<&'a SeenRequest> {
    let target = &rule.target;
    let verb = match rule.verb {
        // These verbs match no request, so only the rule's target is compared.
        Verb::Upload | Verb::Download | Verb::Evaluate => Verb::Any,
        verb => verb,
    };
    let path = target.path_text();
    let near_paths = path.as_deref().map(near_paths).unwrap_or_default();
    let mut nearest = None;
    for seen in requests {
        if !verb.covers(&seen.act, RuleKind::Blocking) {
            continue;
        }
        let host_matches = target.host.covers(&seen.host, RuleKind::Blocking);
        let path_matches = target.covers_path(&seen.path, RuleKind::Blocking);
        let is_near = if host_matches && path_matches {
            // If the rule names no operation, it matched this request, so `?` returns `None`.
            let wanted = target.operation.as_deref()?;
            match seen.act.operation.name() {
                Some(name) if name.eq_ignore_ascii_case(wanted) => return None,
                Some(name) => is_typo(wanted, name),
                None => false,
            }
        } else if host_matches {
            near_paths
                .iter()
                .any(|near| near.matches(&seen.path, RuleKind::Blocking))
                || path
                    .as_deref()
                    .is_some_and(|path| has_one_typo(path, seen.path.exact()))
        } else if is_first_path_segment(&target.host, &seen.path) {
            true
        } else if path_matches {
            is_near_host(&target.host, &seen.host) || (path.is_some() && matches_but_for_port(&target.host, &seen.host))
        } else {
            false
        };
        if is_near && nearest.is_none() {
            nearest = Some(seen);
        }
    }
    nearest
}

/// Lists the patterns that the author of `path` may have meant. Route syntax such as `:id` becomes `*`, and extra
/// segments are allowed after the path, or on both sides of it.
fn near_paths(path: &str) -> Vec<PathPattern> {
    let written = percent_encoding::percent_decode_str(path).decode_utf8_lossy();
    let mut near = Vec::new();
    for alternative in patterns::expand_alternatives(&written) {
        let glob = patterns::as_glob(&alternative);
        let stem = glob.trim_end_matches(['/', '*']);
        if !stem.is_empty() {
            near.push(PathPattern::new(&format!("{stem}/*")));
            near.push(PathPattern::new(&format!("/*{stem}/*")));
        }
    }
    near
}

/// Whether exactly one segment of `pattern` differs from that of `path`, and only by a typo.
fn has_one_typo(pattern: &str, path: &str) -> bool {
    let wanted_segments = pattern.trim_end_matches('/').split('/');
    let sent_segments = path.split('/').chain(std::iter::repeat(""));
    let mut differences = wanted_segments
        .zip(sent_segments)
        .filter(|(wanted, sent)| !wanted.contains('*') && !wanted.eq_ignore_ascii_case(sent));
    let Some((wanted, sent)) = differences.next() else {
        return false;
    };
    is_typo(wanted, sent) && differences.next().is_none()
}

/// Whether `host` nearly matches `hosts`. Domains are compared by name. For an IP address or loopback, the host must
/// match and the port must be one typo away.
fn is_near_host(hosts: &HostPattern, host: &HostPort) -> bool {
    if let Some(wanted) = hosts.domain()
        && let Name::Domain(domain) = &host.name
        && !host.name.is_loopback(RuleKind::Allowing)
    {
        return is_near_domain(wanted, domain);
    }
    let Some(port) = hosts.port() else {
        return false;
    };
    matches_but_for_port(hosts, host) && strsim::osa_distance(&port.to_string(), &host.port.to_string()) == 1
}

/// Whether `domain` is `wanted`, a subdomain of it, `wanted` without its `www.`, or a typo away from it.
fn is_near_domain(wanted: &str, domain: &str) -> bool {
    let is_subdomain = domain.strip_suffix(wanted).is_some_and(|rest| rest.ends_with('.'));
    // A typo is looked for in as many of the domain's last labels as `wanted` has.
    let last_labels = match domain.rmatch_indices('.').nth(wanted.matches('.').count()) {
        Some((dot, _)) => &domain[dot + 1..],
        None => domain,
    };
    wanted == domain || is_subdomain || wanted.strip_prefix("www.") == Some(domain) || is_typo(wanted, last_labels)
}

/// Whether `hosts` names a port, and would cover `host` if it were on that port.
fn matches_but_for_port(hosts: &HostPattern, host: &HostPort) -> bool {
    let Some(port) = hosts.port() else {
        return false;
    };
    let on_that_port = HostPort {
        port,
        name: host.name.clone(),
    };
    hosts.covers(&on_that_port, RuleKind::Blocking)
}

/// Whether the rule's host is really the start of `path`, as when `api/users` is written for `*/api/users`.
fn is_first_path_segment(hosts: &HostPattern, path: &RequestPath) -> bool {
    hosts
        .domain()
        .is_some_and(|word| !word.contains('.') && path.exact().split('/').nth(1) == Some(word))
}

/// Whether `typed` is `real` with one letter wrong, missing, added or swapped, or with two in a long word. Digits are
/// ignored, because names that differ in a number are meant to differ.
fn is_typo(typed: &str, real: &str) -> bool {
    let without_digits = |word: &str| {
        word.to_lowercase()
            .replace(|character: char| character.is_ascii_digit(), "")
    };
    let typed = without_digits(typed);
    let real = without_digits(real);
    let max_edits = match typed.len() {
        0..4 => 0,
        4..12 => 1,
        _ => 2,
    };
    typed.len().abs_diff(real.len()) <= max_edits && (1..=max_edits).contains(&strsim::osa_distance(&typed, &real))
}
