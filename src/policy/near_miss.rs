//! Finds the `deny` rules and production hosts that matched nothing in a run, though a request came close to them.

use url::Url;

use super::act::{Act, Operation};
use super::host::{HostPattern, HostPort, Name, RuleKind};
use super::lists::Policy;
use super::path::{PathPattern, RequestPath};
use super::patterns;
use super::rule::{Rule, Verb};

/// A request of the run.
pub(crate) struct Seen {
    act: Act,
    place: HostPort,
    path: RequestPath,
}

impl Seen {
    pub(crate) fn new(method: &str, url: &Url, is_write: bool, operation: Option<&str>) -> Option<Self> {
        let operation = operation.map_or(Operation::None, Operation::named);
        let act = Act { is_write, operation, is_navigation: method == "GET", ..Act::plain(method) };
        Some(Self { act, place: HostPort::of(url)?, path: RequestPath::new(url.path()) })
    }
}

impl Policy {
    /// A warning for each. `has_decided` tells by an entry's text whether it is in the run's journal.
    pub(crate) fn near_misses(&self, requests: &[Seen], has_decided: impl Fn(&str) -> bool) -> Vec<String> {
        let mut warnings = Vec::new();
        for rule in self.deny.iter().filter(|rule| !has_decided(&rule.to_string())) {
            if let Some(Seen { act, place, path }) = nearest_to_rule(rule, requests) {
                let (source, method, path) = (&rule.source, &act.method, path.exact());
                let operation = act.operation.name().map(|name| format!("#{name}")).unwrap_or_default();
                warnings.push(format!(
                    "the deny rule {rule} from {source} matched nothing, though {method} {place}{path}{operation} \
                     came close; if that was meant, write {}({place}{path}{operation}), with * for what varies",
                    rule.verb
                ));
            }
        }
        let is_listed =
            |seen: &&Seen| self.production.iter().any(|entry| entry.hosts.covers(&seen.place, RuleKind::Blocking));
        for entry in self.production.iter().filter(|entry| !entry.is_exception && !has_decided(&entry.label())) {
            let has_matched = requests.iter().any(|seen| entry.hosts.covers(&seen.place, RuleKind::Blocking));
            let near =
                requests.iter().filter(|seen| !is_listed(seen)).find(|seen| is_near_host(&entry.hosts, &seen.place));
            if let Some(Seen { place, .. }) = near.filter(|_| !has_matched) {
                warnings.push(format!(
                    "the production host {entry} from {} matched nothing, though a request to {place} came close; \
                     add {place} if that is production, or !{place} if it is not",
                    entry.source
                ));
            }
        }
        warnings
    }
}

/// `None` too if the rule covers any of them.
fn nearest_to_rule<'a>(rule: &Rule, requests: &'a [Seen]) -> Option<&'a Seen> {
    let (target, mut nearest) = (&rule.target, None);
    let verb = if matches!(rule.verb, Verb::Upload | Verb::Download | Verb::Evaluate) { Verb::Any } else { rule.verb };
    let path = target.path_text();
    let near_paths = path.as_deref().map(near_paths).unwrap_or_default();
    for seen in requests.iter().filter(|seen| verb.covers(&seen.act, RuleKind::Blocking)) {
        let (has_host, has_path) =
            (target.host.covers(&seen.place, RuleKind::Blocking), target.covers_path(&seen.path, RuleKind::Blocking));
        let is_near = match (has_host, has_path, &target.operation, seen.act.operation.name()) {
            (true, true, Some(wanted), name) if name.is_none_or(|name| !name.eq_ignore_ascii_case(wanted)) => {
                name.is_some_and(|name| is_slip(wanted, name))
            }
            (true, true, ..) => return None,
            (true, false, ..) => {
                near_paths.iter().any(|near| near.matches(&seen.path, RuleKind::Blocking))
                    || path.as_deref().is_some_and(|path| has_one_slip(path, seen.path.exact()))
            }
            // The path's first segment may have been read as the host.
            (false, ..) if starts_path(&target.host, &seen.path) => true,
            (false, true, ..) => {
                is_near_host(&target.host, &seen.place) || path.is_some() && is_other_port(&target.host, &seen.place)
            }
            (false, false, ..) => false,
        };
        nearest = nearest.or(is_near.then_some(seen));
    }
    nearest
}

/// What a path's author may have had in mind: with route syntax read as such, with more below it, or with more before it.
fn near_paths(path: &str) -> Vec<PathPattern> {
    let written = percent_encoding::percent_decode_str(path).decode_utf8_lossy();
    let globs = patterns::spelt_out(&written).into_iter().map(|path| patterns::as_glob(&path));
    let stems = globs.map(|glob| glob.trim_end_matches(['/', '*']).to_owned()).filter(|stem| !stem.is_empty());
    stems.flat_map(|stem| [format!("{stem}/*"), format!("/*{stem}/*")]).map(|near| PathPattern::new(&near)).collect()
}

/// Whether one segment is misspelt, and the others fit.
fn has_one_slip(pattern: &str, path: &str) -> bool {
    let pairs = pattern.trim_end_matches('/').split('/').zip(path.split('/').chain(std::iter::repeat("")));
    let mut unlike = pairs.filter(|(wanted, segment)| !wanted.contains('*') && !wanted.eq_ignore_ascii_case(segment));
    unlike.next().is_some_and(|(wanted, segment)| is_slip(wanted, segment)) && unlike.next().is_none()
}

fn is_near_host(hosts: &HostPattern, place: &HostPort) -> bool {
    match (hosts.domain(), &place.name) {
        (Some(wanted), Name::Domain(domain)) if !place.name.is_loopback(RuleKind::Allowing) => {
            let is_under = |name: &str, parent: &str| name.strip_suffix(parent).is_some_and(|rest| rest.ends_with('.'));
            let tail = domain
                .rmatch_indices('.')
                .nth(wanted.matches('.').count())
                .map_or(&**domain, |(dot, _)| &domain[dot + 1..]);
            wanted == domain
                || is_under(domain, wanted)
                || wanted.strip_prefix("www.") == Some(domain)
                || is_slip(wanted, tail)
        }
        _ => {
            is_other_port(hosts, place)
                && hosts
                    .port()
                    .is_some_and(|port| strsim::osa_distance(&port.to_string(), &place.port.to_string()) == 1)
        }
    }
}

fn is_other_port(hosts: &HostPattern, place: &HostPort) -> bool {
    hosts.port().is_some_and(|port| hosts.covers(&HostPort { port, name: place.name.clone() }, RuleKind::Blocking))
}

fn starts_path(hosts: &HostPattern, path: &RequestPath) -> bool {
    hosts.domain().is_some_and(|word| !word.contains('.') && path.exact().split('/').nth(1) == Some(word))
}

/// One letter wrong, missing, added or swapped, or two in a long word. Numbers that differ are other things.
fn is_slip(typed: &str, real: &str) -> bool {
    let [typed, real] = [typed, real].map(|word| word.to_lowercase().replace(|it: char| it.is_ascii_digit(), ""));
    let allowed = [4, 12].iter().filter(|length| typed.len() >= **length).count();
    typed.len().abs_diff(real.len()) <= allowed && (1..=allowed).contains(&strsim::osa_distance(&typed, &real))
}
