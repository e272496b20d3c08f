//! Collects every host, path, method and operation that a request names. Headers such as `X-Forwarded-Host` and
//! parameters such as `_method` can make a server use other values than those in the request line, so the policy has to
//! check them all.

use std::net::IpAddr;

use super::act::{Act, Operation, distinct};
use super::graphql::{self, Call};
use super::host::{ClaimedHost, HostPort, Name, RuleKind};
use super::lists::Policy;
use super::message::{self, Meaning};
use super::parameters::{self, Encoding};
use super::path::RequestPath;
use super::request::{BodyFacts, Party, Request};
use super::{links, rpc};

/// Headers that some servers accept as overriding the method.
const METHOD_HEADERS: [&str; 4] = [
    "x-http-method-override",
    "x-http-method",
    "x-method-override",
    "x-original-method",
];
/// Headers from which a server or a reverse proxy may take the host.
const HOST_HEADERS: [&str; 7] = [
    "host",
    "x-forwarded-host",
    "x-host",
    "x-original-host",
    "x-forwarded-server",
    "x-http-host-override",
    "x-real-host",
];
/// Headers that some servers accept as overriding the path.
const PATH_HEADERS: [&str; 3] = ["x-original-url", "x-rewrite-url", "x-forwarded-uri"];

const DESTRUCTIVE_LINK: &str = "a link that names a record and a destructive verb";
/// The placeholder method for an override that may be hidden in a body that cannot be searched.
const UNKNOWN_METHOD: &str = "?";
pub(super) const UNSEARCHABLE_BODY: &str = "a body that is compressed or over 1 MiB, so could hide a method override";

/// The most hosts, paths, methods or server action ids that one request may name. A request with more is blocked
/// without being checked further.
pub(super) const MAX_CLAIMS: usize = 8;

/// The pseudo-method under which an outgoing WebSocket message is checked and logged.
pub(crate) const MESSAGE: &str = "MESSAGE";

/// Everything about a request that a decision depends on.
#[derive(Clone, Debug, Default)]
pub(crate) struct Facts {
    /// Every host that the request names, in its URL or its headers. The first is the *dialled* host, to which the
    /// proxy would connect.
    pub(super) hosts: Vec<HostPort>,
    /// The addresses of the dialled host, once they are known. Only blocking rules are matched against them.
    pub(super) addresses: Vec<HostPort>,
    pub(super) paths: Vec<RequestPath>,
    /// The whole path of a tRPC batch. If this is set, `paths` has the path of each procedure.
    pub(super) batch: Option<RequestPath>,
    /// Everything that the request could make the server do.
    pub(super) acts: Vec<Act>,
    /// For a CORS preflight, the method in its `Access-Control-Request-Method` header.
    pub(super) announced: Option<Act>,
    /// Whether a page from a public host sent the request, other than as a top-level navigation.
    pub(crate) from_public_page: bool,
    pub(super) party: Party,
    /// Whether the request names more hosts, paths, methods, server actions or procedures than the limits allow.
    pub(super) exceeds_limits: bool,
    /// Whether the request is a tunnel to a host in the `passthrough` setting.
    pub(super) is_passed_through: bool,
}

/// How a request's URL relates to the GraphQL endpoints that the settings declare.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Endpoint {
    /// Every combination of the request's hosts and paths is a declared endpoint.
    Declared,
    /// A lenient server could treat the URL as a declared endpoint, as with `/GraphQL/` for `/graphql`. Mutations count
    /// as writes, but a query does not make a POST a read.
    Lookalike,
    /// The URL is not declared, but a rule with an `#operation` covers it.
    HasOperationRule,
    Other,
}

impl Facts {
    /// Gathers the facts about an HTTP request.
    pub(crate) fn of(request: &Request<'_>, policy: &Policy) -> Self {
        let mut facts = Self::with_hosts_and_paths(request);
        let mut sent = act_as_sent(request);
        let encoding = if sent.method == "POST" {
            Encoding::of(request.headers)
        } else {
            None
        };
        let body = request.readable_body();
        if let BodyFacts::Partial(start) = body
            && let Some(encoding) = encoding
        {
            sent.may_hide_method = encoding.hides_fields(start);
        }

        let mut found = parameters::search(request.query(), encoding, body);
        for method in request.header_items(&METHOD_HEADERS) {
            found.methods.push(method.to_ascii_uppercase());
        }
        if sent.may_hide_method && encoding == Some(Encoding::Form) {
            found.methods.push(UNKNOWN_METHOD.into());
        }
        if sent.is_write {
            found.actions.extend(request.header_items(&["next-action"]));
        }
        let method_overrides = facts.dedup_and_limit(found.methods);
        let server_actions = facts.dedup_and_limit(found.actions);

        if sent.method == "POST" && server_actions.is_empty() && facts.only_maps_a_stack() {
            sent.is_write = false;
            sent.description = "a dev server's look-up of an error's lines";
        }

        let endpoint = facts.endpoint(policy);
        let calls = if endpoint == Endpoint::Other || sent.method == "OPTIONS" {
            Vec::new()
        } else if endpoint == Endpoint::HasOperationRule
            && let Some(calls) = rpc::json_rpc_calls(body.whole())
        {
            calls
        } else {
            graphql::of_request(request, body)
        };
        // Skip these calls if the request is a Next.js server action at an undeclared URL. There, a rule's `#operation`
        // means the action's id.
        if endpoint != Endpoint::HasOperationRule || server_actions.is_empty() {
            facts.add_calls(&sent, calls, endpoint);
        }
        for id in server_actions {
            facts.acts.push(Act {
                operation: Operation::named(&id),
                description: "a server action",
                ..sent.clone()
            });
        }
        if facts.acts.is_empty() {
            facts.acts.push(sent);
        }
        facts.add_method_overrides(&method_overrides);
        if request.method == "OPTIONS" && method_overrides.is_empty() {
            facts.announced = request.header("access-control-request-method").map(Act::plain);
        }
        facts
    }

    /// Gathers the facts about an outgoing WebSocket message. `opening` is the socket's handshake request. Returns
    /// `None` for housekeeping, such as a heartbeat.
    pub(crate) fn of_message(opening: &Request<'_>, payload: &[u8], policy: &Policy) -> Option<Self> {
        let mut facts = Self::with_hosts_and_paths(opening);
        let sent = Act {
            description: "a WebSocket message",
            ..Act::plain(MESSAGE)
        };
        let endpoint = facts.endpoint(policy);
        match message::meaning(opening, payload, endpoint == Endpoint::Declared) {
            Meaning::Upkeep => return None,
            Meaning::GraphQl(calls) if endpoint != Endpoint::Other => facts.add_calls(&sent, calls, endpoint),
            Meaning::Other if endpoint == Endpoint::HasOperationRule => {
                facts.add_calls(&sent, rpc::json_rpc_calls(payload).unwrap_or_default(), endpoint);
            }
            Meaning::GraphQl(_) | Meaning::Other => {}
        }
        if facts.acts.is_empty() {
            facts.acts.push(sent);
        }
        Some(facts)
    }

    /// Marks the request as a tunnel to a `passthrough` host, which needs no rule to allow it.
    pub(crate) fn passed_through(self) -> Self {
        Self {
            is_passed_through: true,
            ..self
        }
    }

    /// Returns the host that would be dialled.
    pub(crate) fn destination(&self) -> Option<&Name> {
        self.hosts.first().map(|host| &host.name)
    }

    /// Whether every known address of the dialled host is loopback.
    pub(crate) fn goes_to_this_machine(&self) -> bool {
        !self.addresses.is_empty() && self.addresses.iter().all(|address| address.name.is_this_machine())
    }

    /// The error overlay of Next.js posts each stack to its dev server, which only reads source maps.
    fn only_maps_a_stack(&self) -> bool {
        self.paths
            .iter()
            .all(|path| path.exact() == "/__nextjs_original-stack-frames")
            && self.hosts.iter().all(|host| host.name.is_this_machine())
    }

    /// Records the addresses that the dialled host resolves to.
    pub(crate) fn set_addresses(&mut self, addresses: &[IpAddr]) {
        let port = self.hosts.first().map_or(0, |host| host.port);
        self.addresses = addresses
            .iter()
            .map(|address| HostPort {
                name: Name::Address(address.to_canonical()),
                port,
            })
            .collect();
    }

    pub(crate) fn is_write(&self) -> bool {
        self.acts.iter().any(|act| act.is_write)
    }

    /// Returns the names of the request's operations, joined with commas for the logs.
    pub(crate) fn operation(&self) -> Option<String> {
        let names = self.acts.iter().filter_map(|act| act.operation.name());
        Some(distinct(names, usize::MAX).join(", ")).filter(|names| !names.is_empty())
    }

    /// Returns a key that is equal for requests with the same hosts, paths, methods and operations.
    pub(crate) fn identity(&self) -> String {
        let paths: Vec<_> = self.paths.iter().map(RequestPath::exact).collect();
        let acts: Vec<_> = self
            .acts
            .iter()
            .map(|act| (&act.method, act.is_write, &act.operation))
            .collect();
        format!("{:?} {paths:?} {acts:?}", self.hosts)
    }

    /// Whether the request calls an operation whose name cannot be read.
    pub(crate) fn hides_operation(&self) -> bool {
        self.acts.iter().any(|act| act.operation == Operation::Unreadable)
    }

    /// Whether the body is searched for operations.
    pub(crate) fn could_be_graphql(&self, policy: &Policy) -> bool {
        self.endpoint(policy) != Endpoint::Other
    }

    /// Lists each host with the addresses that it resolves to. Only the dialled host has any.
    pub(super) fn hosts_with_addresses(&self) -> impl Iterator<Item = (&HostPort, &[HostPort])> {
        self.hosts.iter().enumerate().map(|(index, host)| {
            let addresses = if index == 0 { self.addresses.as_slice() } else { &[] };
            (host, addresses)
        })
    }

    /// Gathers the request's hosts and paths. If the URL has no host, both lists stay empty and the request is never
    /// allowed.
    fn with_hosts_and_paths(request: &Request<'_>) -> Self {
        let mut facts = Self {
            party: request.party,
            ..Self::default()
        };
        let Some(dialled) = HostPort::of(request.url) else {
            return facts;
        };
        facts.hosts = facts.dedup_and_limit(named_hosts(request, &dialled));
        facts.paths = facts.dedup_and_limit(named_paths(request));
        facts.split_batch(request.raw_target);
        facts
    }

    /// If `target` is a tRPC batch, moves the path as sent from `paths` to `batch`, and replaces it with one path for
    /// each procedure.
    fn split_batch(&mut self, target: &str) {
        let procedures = rpc::trpc_procedures(target);
        if procedures.is_empty() {
            return;
        }
        self.exceeds_limits |= procedures.len() > rpc::MAX_CALLS;
        self.batch = self
            .paths
            .splice(..1, procedures.iter().map(|path| RequestPath::new(path)))
            .next();
    }

    /// Removes duplicates from `claims`, and sets `exceeds_limits` if more than [`MAX_CLAIMS`] remain.
    fn dedup_and_limit<T: PartialEq>(&mut self, claims: impl IntoIterator<Item = T>) -> Vec<T> {
        let claims = distinct(claims, MAX_CLAIMS + 1);
        self.exceeds_limits |= claims.len() > MAX_CLAIMS;
        claims
    }

    fn endpoint(&self, policy: &Policy) -> Endpoint {
        let locations = || {
            self.hosts
                .iter()
                .flat_map(|host| self.paths.iter().map(move |path| (host, path)))
        };
        let is_declared = |(host, path), kind| policy.graphql.iter().any(|target| target.covers(host, path, kind));
        let has_operation_rule = |(host, path)| {
            policy
                .rules()
                .any(|rule| rule.target.operation.is_some() && rule.target.covers(host, path, RuleKind::Blocking))
        };
        if locations().all(|location| is_declared(location, RuleKind::Allowing)) {
            Endpoint::Declared
        } else if locations().any(|location| is_declared(location, RuleKind::Blocking)) {
            Endpoint::Lookalike
        } else if locations().any(has_operation_rule) {
            Endpoint::HasOperationRule
        } else {
            Endpoint::Other
        }
    }

    /// Adds an act for each GraphQL or JSON-RPC call that the request `sent` carries.
    fn add_calls(&mut self, sent: &Act, calls: Vec<Call>, endpoint: Endpoint) {
        // An undeclared URL may not be a GraphQL endpoint at all, so a read with no parsable call stays a read.
        if endpoint == Endpoint::HasOperationRule && !sent.is_write && calls.iter().all(Call::is_unreadable) {
            return;
        }
        // Only at a declared endpoint can a query turn a POST or a message into a read.
        let carries_queries = endpoint == Endpoint::Declared && matches!(sent.method.as_str(), "POST" | MESSAGE);
        for call in calls {
            let is_write = call.is_write || (sent.is_write && !carries_queries);
            let may_not_be_a_call = endpoint == Endpoint::HasOperationRule && call.is_unreadable();
            let is_described_by_call = is_write == call.is_write && !may_not_be_a_call;
            self.acts.push(Act {
                is_write,
                description: if is_described_by_call {
                    call.description
                } else {
                    sent.description
                },
                operation: call.operation,
                is_destructive_link: sent.is_destructive_link && !call.is_write,
                ..sent.clone()
            });
        }
    }

    /// Adds a copy of every act under each of `methods`. The originals stay, since the origin may ignore an override.
    fn add_method_overrides(&mut self, methods: &[String]) {
        let mut overridden = Vec::new();
        for method in methods {
            let description = if method == UNKNOWN_METHOD {
                UNSEARCHABLE_BODY
            } else {
                "a method override"
            };
            for act in &self.acts {
                overridden.push(Act {
                    method: method.clone(),
                    is_write: true,
                    is_destructive_link: false,
                    description,
                    ..act.clone()
                });
            }
        }
        self.acts.extend(overridden);
    }
}

/// Makes the act for the request as it was sent, ignoring its body and any method override.
fn act_as_sent(request: &Request<'_>) -> Act {
    let mut act = Act::plain(request.method);
    act.is_navigation = request.is_navigation();
    if matches!(act.method.as_str(), "GET" | "HEAD") && links::is_destructive(request.raw_target) {
        act.is_write = true;
        act.is_destructive_link = true;
        act.description = DESTRUCTIVE_LINK;
    }
    act
}

/// Lists the dialled host, and then every host that the connection or the headers claim.
fn named_hosts(request: &Request<'_>, dialled: &HostPort) -> Vec<HostPort> {
    let mut claims = request.other_hosts.to_vec();
    claims.extend(request.header_items(&HOST_HEADERS));
    for element in request.header_items(&["forwarded"]) {
        for pair in element.to_ascii_lowercase().split(';') {
            if let Some(host) = pair.trim().strip_prefix("host=") {
                claims.push(host.into());
            }
        }
    }

    let default_port = if matches!(request.url.scheme(), "https" | "wss") {
        443
    } else {
        80
    };
    let mut hosts = vec![dialled.clone()];
    for ClaimedHost { name, port } in claims.iter().filter_map(|claim| ClaimedHost::parse(claim)) {
        let is_dialled = name == dialled.name
            || (name.is_loopback(RuleKind::Allowing) && dialled.name.is_loopback(RuleKind::Allowing));
        // Another host without a port could mean the scheme's default port or the dialled one, so both are judged.
        if port.is_none() && !is_dialled {
            hosts.push(HostPort {
                name: name.clone(),
                port: default_port,
            });
        }
        hosts.push(HostPort {
            name,
            port: port.unwrap_or(dialled.port),
        });
    }
    hosts
}

/// Lists the path as it was sent, then as the URL parser normalised it, and then those that headers rewrite it to.
fn named_paths(request: &Request<'_>) -> Vec<RequestPath> {
    let sent = request.raw_target.split('?').next().unwrap_or_default();
    let mut paths = vec![RequestPath::new(sent)];
    if request.url.path() != sent {
        paths.push(RequestPath::new(request.url.path()));
    }
    for rewritten in request.header_values(&PATH_HEADERS) {
        paths.push(RequestPath::new(&rewritten));
    }
    paths
}
