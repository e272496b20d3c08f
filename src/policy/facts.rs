//! What a request could mean to its origin: every host, path, method and operation that it names.

use std::net::IpAddr;

use super::act::{Act, Operation, distinct};
use super::graphql::{self, Call};
use super::host::{HostPort, Name, RuleKind};
use super::lists::Policy;
use super::message::{self, Meaning};
use super::parameters::{self, Encoding};
use super::path::RequestPath;
use super::request::{BodyFacts, Request};

const METHOD_HEADERS: [&str; 4] = ["x-http-method-override", "x-http-method", "x-method-override", "x-original-method"];
const HOST_HEADERS: [&str; 7] = [
    "host",
    "x-forwarded-host",
    "x-host",
    "x-original-host",
    "x-forwarded-server",
    "x-http-host-override",
    "x-real-host",
];
const PATH_HEADERS: [&str; 3] = ["x-original-url", "x-rewrite-url", "x-forwarded-uri"];

const UNKNOWN_METHOD: &str = "?";
pub(super) const HIDING_BODY: &str = "a body that is compressed or over 1 MiB, so could hide a method override";

/// How many hosts, paths, methods or action ids one request may name before it is refused unread.
pub(super) const MAX_CLAIMS: usize = 8;

/// The method under which a client's WebSocket message is judged and journalled.
pub(crate) const MESSAGE: &str = "MESSAGE";

#[derive(Clone, Debug, Default)]
pub(crate) struct Facts {
    /// The first is the one dialled.
    pub(super) places: Vec<HostPort>,
    /// The addresses behind the first place, once known. Only blocking rules see them.
    pub(super) behind: Vec<HostPort>,
    pub(super) paths: Vec<RequestPath>,
    pub(super) acts: Vec<Act>,
    /// The method that a CORS preflight asks about.
    pub(super) announced: Option<Act>,
    /// Sent by a page from a public host, and not as a top-level navigation.
    pub(crate) from_public_page: bool,
    pub(super) is_overloaded: bool,
    pub(super) is_passed_through: bool,
}

/// How a request stands to the declared GraphQL endpoints.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Endpoint {
    Declared,
    /// Some origin could take it for a declared one, so mutations count but queries earn nothing.
    Lookalike,
    /// Only a rule with an `#operation` points at it.
    Named,
    Other,
}

impl Facts {
    pub(crate) fn of(request: &Request<'_>, policy: &Policy) -> Self {
        let mut facts = Self::located(request);
        let mut sent = Act { is_navigation: request.is_navigation(), ..Act::plain(request.method) };
        let encoding = Encoding::of(request.headers).filter(|_| sent.method == "POST");
        let body = request.readable_body();
        sent.may_hide_method =
            matches!(body, BodyFacts::Partial(start) if encoding.is_some_and(|it| it.hides_fields(start)));

        let mut found = parameters::search(request.query(), encoding, body);
        found.methods.extend(request.listed(&METHOD_HEADERS).map(|method| method.to_ascii_uppercase()));
        if sent.may_hide_method && encoding == Some(Encoding::Form) {
            found.methods.push(UNKNOWN_METHOD.into());
        }
        found.actions.extend(request.listed(&["next-action"]).filter(|_| sent.is_write));
        let (methods, actions) = (facts.bounded(found.methods), facts.bounded(found.actions));

        let endpoint = facts.endpoint(policy);
        let calls = match endpoint {
            Endpoint::Other => Vec::new(),
            _ if sent.method == "OPTIONS" => Vec::new(),
            _ => graphql::of_request(request, body),
        };
        facts.add_calls(&sent, calls, endpoint, !actions.is_empty());
        facts.acts.extend(actions.into_iter().map(|id| Act {
            operation: Operation::named(&id),
            what: "a server action",
            ..sent.clone()
        }));
        if facts.acts.is_empty() {
            facts.acts.push(sent);
        }
        let overridden = |method: &String| {
            let what = if method == UNKNOWN_METHOD { HIDING_BODY } else { "a method override" };
            let act = |act: &Act| Act { method: method.clone(), is_write: true, what, ..act.clone() };
            facts.acts.iter().map(act).collect::<Vec<_>>()
        };
        let overrides: Vec<_> = methods.iter().flat_map(overridden).collect();
        facts.acts.extend(overrides);
        let announced = request.header("access-control-request-method").filter(|_| request.method == "OPTIONS");
        facts.announced = announced.filter(|_| methods.is_empty()).map(Act::plain);
        facts
    }

    /// For a client's message on the socket that `opening` opened. `None` if it only keeps the socket alive.
    pub(crate) fn of_message(opening: &Request<'_>, payload: &[u8], policy: &Policy) -> Option<Self> {
        let mut facts = Self::located(opening);
        let sent = Act { what: "a WebSocket message", ..Act::plain(MESSAGE) };
        let endpoint = facts.endpoint(policy);
        match message::meaning(opening, payload, endpoint == Endpoint::Declared) {
            Meaning::Upkeep => return None,
            Meaning::GraphQl(calls) if endpoint != Endpoint::Other => facts.add_calls(&sent, calls, endpoint, false),
            Meaning::GraphQl(_) | Meaning::Other => {}
        }
        if facts.acts.is_empty() {
            facts.acts.push(sent);
        }
        Some(facts)
    }

    /// For a tunnel to a `passthrough` host, which needs no rule that allows it.
    pub(crate) fn passed_through(self) -> Self {
        Self { is_passed_through: true, ..self }
    }

    /// The host that would be dialled.
    pub(crate) fn destination(&self) -> Option<&Name> {
        self.places.first().map(|place| &place.name)
    }

    pub(crate) fn set_addresses(&mut self, addresses: &[IpAddr]) {
        let port = self.places.first().map_or(0, |place| place.port);
        self.behind =
            addresses.iter().map(|address| HostPort { name: Name::Address(address.to_canonical()), port }).collect();
    }

    pub(crate) fn is_write(&self) -> bool {
        self.acts.iter().any(|act| act.is_write)
    }

    /// The operations' names, for the logs.
    pub(crate) fn operation(&self) -> Option<String> {
        let names = self.acts.iter().filter_map(|act| act.operation.name());
        Some(distinct(names, usize::MAX).join(", ")).filter(|names| !names.is_empty())
    }

    /// Equal for requests that differ only in query, headers and the rest of the body.
    pub(crate) fn identity(&self) -> String {
        let paths: Vec<_> = self.paths.iter().map(RequestPath::exact).collect();
        let acts: Vec<_> = self.acts.iter().map(|act| (&act.method, act.is_write, &act.operation)).collect();
        format!("{:?} {paths:?} {acts:?}", self.places)
    }

    pub(crate) fn hides_operation(&self) -> bool {
        self.acts.iter().any(|act| act.operation == Operation::Unreadable)
    }

    /// Whether the body is searched for operations.
    pub(crate) fn could_be_graphql(&self, policy: &Policy) -> bool {
        self.endpoint(policy) != Endpoint::Other
    }

    /// With no place, and so never allowed, if the URL has no host.
    fn located(request: &Request<'_>) -> Self {
        let mut facts = Self::default();
        let Some(dialled) = HostPort::of(request.url) else { return facts };
        let usual_port = if matches!(request.url.scheme(), "https" | "wss") { 443 } else { 80 };
        let forwarded = request.listed(&["forwarded"]).flat_map(|element| {
            let pairs = element.to_ascii_lowercase();
            pairs.split(';').filter_map(|pair| pair.trim().strip_prefix("host=").map(String::from)).collect::<Vec<_>>()
        });
        let claims = request.other_hosts.iter().cloned().chain(request.listed(&HOST_HEADERS)).chain(forwarded);
        let mut places = vec![dialled.clone()];
        for (name, port) in claims.filter_map(|claim| HostPort::claimed(&claim)) {
            let is_dialled = name == dialled.name
                || name.is_loopback(RuleKind::Allowing) && dialled.name.is_loopback(RuleKind::Allowing);
            if port.is_none() && !is_dialled {
                places.push(HostPort { name: name.clone(), port: usual_port });
            }
            places.push(HostPort { name, port: port.unwrap_or(dialled.port) });
        }
        let rewritten = request.values(&PATH_HEADERS);
        let sent = request.raw_target.split('?').next().unwrap_or_default();
        let resolved = Some(request.url.path()).filter(|path| *path != sent);
        let targets = [sent].into_iter().chain(resolved).map(String::from).chain(rewritten);
        facts.places = facts.bounded(places);
        facts.paths = facts.bounded(targets.map(|target| RequestPath::new(&target)));
        facts
    }

    fn bounded<T: PartialEq>(&mut self, claims: impl IntoIterator<Item = T>) -> Vec<T> {
        let claims = distinct(claims, MAX_CLAIMS + 1);
        self.is_overloaded |= claims.len() > MAX_CLAIMS;
        claims
    }

    fn endpoint(&self, policy: &Policy) -> Endpoint {
        let spots = || self.places.iter().flat_map(|place| self.paths.iter().map(move |path| (place, path)));
        let is_declared = |(place, path), kind| policy.graphql.iter().any(|target| target.covers(place, path, kind));
        let is_named = |(place, path)| {
            policy
                .rules()
                .any(|rule| rule.target.operation.is_some() && rule.target.covers(place, path, RuleKind::Blocking))
        };
        if spots().all(|page_address| is_declared(page_address, RuleKind::Allowing)) {
            Endpoint::Declared
        } else if spots().any(|page_address| is_declared(page_address, RuleKind::Blocking)) {
            Endpoint::Lookalike
        } else if spots().any(is_named) {
            Endpoint::Named
        } else {
            Endpoint::Other
        }
    }

    fn add_calls(&mut self, sent: &Act, calls: Vec<Call>, endpoint: Endpoint, is_server_action: bool) {
        if endpoint == Endpoint::Named && (is_server_action || !sent.is_write && calls.iter().all(Call::is_unreadable))
        {
            return;
        }
        let carries_queries = endpoint == Endpoint::Declared && matches!(sent.method.as_str(), "POST" | MESSAGE);
        self.acts.extend(calls.into_iter().map(|call| {
            let is_write = call.is_write || sent.is_write && !carries_queries;
            let is_telling = is_write == call.is_write && !(endpoint == Endpoint::Named && call.is_unreadable());
            Act {
                is_write,
                what: if is_telling { call.what } else { sent.what },
                operation: call.operation,
                ..sent.clone()
            }
        }));
    }
}
