//! Rules: `action(host[:port][/path][#operation])`.

use std::fmt;
use std::str::FromStr;

use url::Url;

use super::act::{Act, Operation, is_read_method};
use super::host::{HostPattern, HostPort, RuleKind, after_scheme};
use super::path::{PathPattern, RequestPath};
use super::source::Source;

const WORDS: [(&str, Verb); 7] = [
    ("read", Verb::Read),
    ("write", Verb::Write),
    ("any", Verb::Any),
    ("navigate", Verb::Navigate),
    ("upload", Verb::Upload),
    ("download", Verb::Download),
    ("evaluate", Verb::Evaluate),
];

/// The methods that a rule can name. Any other word is more likely a slip than a method.
const METHODS: [&str; 21] = [
    "GET",
    "HEAD",
    "OPTIONS",
    "POST",
    "PUT",
    "PATCH",
    "DELETE",
    "CONNECT",
    "TRACE",
    "QUERY",
    "PROPFIND",
    "PROPPATCH",
    "MKCOL",
    "COPY",
    "MOVE",
    "LOCK",
    "UNLOCK",
    "REPORT",
    "SEARCH",
    "MERGE",
    "PURGE",
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Rule {
    pub(super) verb: Verb,
    pub(super) target: Target,
    pub(crate) source: Source,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Verb {
    Read,
    Write,
    Any,
    Method(&'static str),
    Navigate,
    Upload,
    Download,
    Evaluate,
}

/// `host[:port][/path][#operation]`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Target {
    pub(super) host: HostPattern,
    path: Option<PathPattern>,
    pub(super) operation: Option<String>,
}

impl Rule {
    pub(crate) fn set_in(self, source: &Source) -> Self {
        Self { source: source.clone(), ..self }
    }

    /// Whether it takes in a request known only by method and URL, judged as a rule that allows.
    pub(crate) fn matches(&self, method: &str, url: &Url) -> bool {
        self.covers_act(&Act::plain(method), RuleKind::Allowing)
            && HostPort::of(url)
                .is_some_and(|place| self.target.covers(&place, &RequestPath::new(url.path()), RuleKind::Allowing))
    }

    pub(super) fn covers_act(&self, act: &Act, kind: RuleKind) -> bool {
        let blocking = kind == RuleKind::Blocking;
        self.verb.covers(act, kind)
            && match (&self.target.operation, &act.operation) {
                (None, _) => true,
                (Some(wanted), Operation::Named(name)) => {
                    wanted == name || blocking && wanted.eq_ignore_ascii_case(name)
                }
                (Some(_), Operation::Unreadable) => blocking,
                (Some(_), Operation::None) => false,
            }
    }
}

impl Verb {
    pub(super) fn covers(self, act: &Act, kind: RuleKind) -> bool {
        let blocking = kind == RuleKind::Blocking;
        match self {
            Self::Any => true,
            Self::Read => !act.is_write || blocking && is_read_method(&act.method),
            Self::Write => act.is_write,
            // Allowing GET is no leave to write by GET.
            Self::Method(method) if !blocking => method == act.method && !(act.is_write && is_read_method(method)),
            Self::Method(method) => method == act.method || act.may_hide_method && !is_read_method(method),
            Self::Navigate => act.is_navigation && (blocking || !act.is_write),
            Self::Upload | Self::Download | Self::Evaluate => false,
        }
    }

    pub(super) fn of_method(method: &str) -> Option<Self> {
        METHODS.iter().find(|known| known.eq_ignore_ascii_case(method)).map(|known| Self::Method(known))
    }
}

impl Target {
    pub(super) fn path_text(&self) -> Option<String> {
        self.path.as_ref().map(PathPattern::text)
    }

    pub(super) fn covers(&self, place: &HostPort, path: &RequestPath, kind: RuleKind) -> bool {
        self.covers_path(path, kind) && self.host.covers(place, kind)
    }

    pub(super) fn covers_path(&self, path: &RequestPath, kind: RuleKind) -> bool {
        self.path.as_ref().is_none_or(|pattern| pattern.matches(path, kind))
    }
}

/// The word among `known` that `typed` is most likely a slip for.
pub(crate) fn closest<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed: String = typed.to_lowercase().chars().take(64).collect();
    let scored = known.into_iter().map(|word| (strsim::jaro_winkler(&typed, &word.to_lowercase()), word));
    scored.filter(|(score, _)| *score > 0.75).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, word)| word)
}

impl FromStr for Rule {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim();
        let Some((verb, target)) = text.split_once('(') else {
            let example = text.parse::<Target>().map_or_else(|_| "localhost:3000/api/*".into(), |it| it.to_string());
            return Err(format!("a rule is action(target), such as write({example})"));
        };
        let target = target.strip_suffix(')').ok_or("a rule ends with its closing bracket")?;
        Ok(Self { verb: verb.trim().parse()?, target: target.parse()?, source: Source::default() })
    }
}

impl FromStr for Verb {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let word = WORDS.iter().find(|(word, _)| word.eq_ignore_ascii_case(text)).map(|(_, verb)| *verb);
        word.or_else(|| Self::of_method(text)).ok_or_else(|| {
            let words = WORDS.map(|(word, _)| word);
            match closest(text, words.into_iter().chain(METHODS)) {
                Some(word) => format!("{text:?} is not an action; did you mean {word:?}?"),
                None => format!("{text:?} is not an action; write an HTTP method or one of {}", words.join(", ")),
            }
        })
    }
}

impl FromStr for Target {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim();
        let (host, rest) = HostPattern::parse_start(text)?;
        let (path, operation) = rest.split_once('#').map_or((rest, None), |(path, name)| (path, Some(name.trim())));
        if path.contains('?') {
            return Err("rules do not look at the query; leave out the ? and what follows it".into());
        }
        if path.contains(") ") || path.contains("),") {
            return Err("this is more than one rule; give each on its own".into());
        }
        if operation.is_some_and(|name| !Operation::is_name(name)) {
            return Err("after # comes one GraphQL operation name or Next-Action id".into());
        }
        // A browser's address bar adds the slash to a bare host.
        let is_every_path = path.is_empty() || path == "/*" || path == "/" && after_scheme(text).is_some();
        Ok(Self {
            host,
            path: (!is_every_path).then(|| PathPattern::new(path.trim())),
            operation: operation.map(Into::into),
        })
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}({})", self.verb, self.target)
    }
}

impl fmt::Display for Verb {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Method(method) => method,
            _ => WORDS.iter().find(|(_, verb)| verb == self).map_or("", |(word, _)| word),
        })
    }
}

impl fmt::Display for Target {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let path = self.path_text().unwrap_or_default();
        let reads_as_range = self.host.is_bare_address() && path.as_bytes().get(1).is_some_and(u8::is_ascii_digit);
        write!(formatter, "{}{}{path}", self.host, if reads_as_range { ":*" } else { "" })?;
        self.operation.as_ref().map_or(Ok(()), |operation| write!(formatter, "#{operation}"))
    }
}
