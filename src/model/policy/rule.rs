//! Parses, prints and matches rules, which are written as `action(host[:port][/path][#operation])`.

use std::fmt;
use std::str::FromStr;

use url::Url;

use super::act::{Act, Operation, is_read_method};
use super::address_regex::{self, AddressRegex};
use super::host::{HostPattern, HostPort, RuleKind, after_scheme};
use super::path::{PathPattern, RequestPath};
use super::source::SettingSource;

/// The verbs that are not HTTP methods, by the word that a rule uses for each.
const WORDS: [(&str, Verb); 7] = [
    ("read", Verb::Read),
    ("write", Verb::Write),
    ("any", Verb::Any),
    ("navigate", Verb::Navigate),
    ("upload", Verb::Upload),
    ("download", Verb::Download),
    ("evaluate", Verb::Evaluate),
];

/// The methods that a rule can name. Any other word is more likely a typo than a method.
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
    pub(crate) source: SettingSource,
}

/// The part of a rule before the bracket, which error messages call its action.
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

/// What a rule applies to, written as `host[:port][/path][#operation]` or as `regex:PATTERN`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Target {
    /// The hosts that it could match, which for a regular expression is all of them.
    pub(super) host: HostPattern,
    path: Option<PathPattern>,
    pub(super) regex: Option<AddressRegex>,
    pub(super) operation: Option<String>,
}

impl Rule {
    /// Records where the rule was set.
    pub(crate) fn set_in(self, source: &SettingSource) -> Self {
        Self {
            source: source.clone(),
            ..self
        }
    }

    /// Whether the rule covers a request, given only its method and URL. It uses the strict matching of
    /// [`RuleKind::Allowing`].
    pub(crate) fn matches(&self, method: &str, url: &Url) -> bool {
        self.covers_act(&Act::plain(method), RuleKind::Allowing) && self.has_place(url)
    }

    /// Whether the rule's host and path match, by the same strict matching.
    pub(crate) fn has_place(&self, url: &Url) -> bool {
        let path = RequestPath::new(url.path());
        HostPort::of(url).is_some_and(|host| self.target.covers(&host, &path, RuleKind::Allowing))
    }

    /// Whether the rule's verb and operation match `act`. The host and path are not looked at.
    pub(super) fn covers_act(&self, act: &Act, kind: RuleKind) -> bool {
        if !self.verb.covers(act, kind) {
            return false;
        }
        let Some(wanted) = &self.target.operation else {
            return true;
        };
        match (&act.operation, kind) {
            (Operation::Named(name), RuleKind::Blocking) => wanted.eq_ignore_ascii_case(name),
            (Operation::Named(name), RuleKind::Allowing) => wanted == name,
            (Operation::Unreadable, _) => kind == RuleKind::Blocking,
            (Operation::None, _) => false,
        }
    }
}

impl Verb {
    /// Whether the verb matches `act`. Blocking rules match more widely than allowing ones. For example, a blocking
    /// `read` also matches a GET that counts as a write.
    pub(super) fn covers(self, act: &Act, kind: RuleKind) -> bool {
        let blocking = kind == RuleKind::Blocking;
        match self {
            Self::Any => true,
            Self::Read => !act.is_write || blocking && is_read_method(&act.method),
            Self::Write => act.is_write,
            // A rule that allows GET does not allow a mutation or a method override that is sent with GET.
            Self::Method(method) if !blocking => {
                method == act.method && (act.is_destructive_link || !(act.is_write && is_read_method(method)))
            }
            Self::Method(method) => method == act.method || act.may_hide_method && !is_read_method(method),
            Self::Navigate => act.is_navigation && (blocking || !act.is_write),
            Self::Upload | Self::Download | Self::Evaluate => false,
        }
    }

    /// Whether the verb is about HTTP requests from any sender. The other verbs are about what a browser does.
    pub(super) fn is_about_requests(self) -> bool {
        matches!(self, Self::Read | Self::Write | Self::Any | Self::Method(_))
    }

    pub(super) fn of_method(method: &str) -> Option<Self> {
        METHODS
            .iter()
            .find(|known| known.eq_ignore_ascii_case(method))
            .map(|known| Self::Method(known))
    }
}

impl Target {
    pub(super) fn path_text(&self) -> Option<String> {
        self.path.as_ref().map(PathPattern::text)
    }

    pub(super) fn covers(&self, host: &HostPort, path: &RequestPath, kind: RuleKind) -> bool {
        match &self.regex {
            Some(regex) => regex.matches(host, path, kind),
            None => self.covers_path(path, kind) && self.host.covers(host, kind),
        }
    }

    /// Whether the path alone matches. A regular expression has no such part.
    pub(super) fn covers_path(&self, path: &RequestPath, kind: RuleKind) -> bool {
        self.regex.is_none() && self.path.as_ref().is_none_or(|pattern| pattern.matches(path, kind))
    }
}

/// Finds the word among `known` that `typed` is most likely a typo for.
pub(crate) fn closest<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    const MIN_SIMILARITY: f64 = 0.75;
    const MAX_COMPARED_CHARS: usize = 64;
    let typed: String = typed.to_lowercase().chars().take(MAX_COMPARED_CHARS).collect();
    let (_, word) = known
        .into_iter()
        .map(|word| (strsim::jaro_winkler(&typed, &word.to_lowercase()), word))
        .filter(|(similarity, _)| *similarity > MIN_SIMILARITY)
        .max_by(|(left, _), (right, _)| left.total_cmp(right))?;
    Some(word)
}

impl FromStr for Rule {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim();
        let Some((verb, target)) = text.split_once('(') else {
            let example = text
                .parse::<Target>()
                .map_or_else(|_| "localhost:3000/api/*".into(), |target| target.to_string());
            return Err(format!("a rule is action(target), such as write({example})"));
        };
        let target = target.strip_suffix(')').ok_or("a rule ends with its closing bracket")?;
        Ok(Self {
            verb: verb.trim().parse()?,
            target: target.parse()?,
            source: SettingSource::default(),
        })
    }
}

impl FromStr for Verb {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if let Some((_, verb)) = WORDS.iter().find(|(word, _)| word.eq_ignore_ascii_case(text)) {
            return Ok(*verb);
        }
        if let Some(verb) = Self::of_method(text) {
            return Ok(verb);
        }
        let words = WORDS.map(|(word, _)| word);
        Err(match closest(text, words.into_iter().chain(METHODS)) {
            Some(word) => format!("{text:?} is not an action; did you mean {word:?}?"),
            None => format!(
                "{text:?} is not an action; write an HTTP method or one of {}",
                words.join(", ")
            ),
        })
    }
}

impl FromStr for Target {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim();
        if let Some(pattern) = text.strip_prefix(address_regex::PREFIX) {
            return Ok(Self {
                regex: Some(AddressRegex::new(pattern.trim())?),
                .."*".parse()?
            });
        }
        let (host, rest) = HostPattern::parse_start(text)?;
        let (path, operation) = rest
            .split_once('#')
            .map_or((rest, None), |(path, name)| (path, Some(name.trim())));
        if path.contains('?') {
            return Err("rules do not look at the query; leave out the ? and what follows it".into());
        }
        if path.contains(") ") || path.contains("),") {
            return Err("this is more than one rule; give each on its own".into());
        }
        if operation.is_some_and(|name| !Operation::is_name(name)) {
            return Err("after # comes one GraphQL operation name, JSON-RPC method or Next-Action id".into());
        }
        // `https://host/` means every path, because an address bar adds that slash to a bare host. `host/` means only
        // the root.
        let is_every_path = path.is_empty() || path == "/*" || path == "/" && after_scheme(text).is_some();
        Ok(Self {
            host,
            path: (!is_every_path).then(|| PathPattern::new(path.trim())),
            regex: None,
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
        if let Some(regex) = &self.regex {
            return write!(formatter, "{}{}", address_regex::PREFIX, regex.pattern);
        }
        let path = self.path_text().unwrap_or_default();
        write!(formatter, "{}", self.host)?;
        // Without a port between them, an address and a path such as `/8` would be read back as a CIDR range.
        if self.host.is_bare_address() && path.as_bytes().get(1).is_some_and(u8::is_ascii_digit) {
            formatter.write_str(":*")?;
        }
        formatter.write_str(&path)?;
        if let Some(operation) = &self.operation {
            write!(formatter, "#{operation}")?;
        }
        Ok(())
    }
}
