//! Finds the GraphQL operations that a request could run. Anything that cannot be parsed unambiguously counts as a
//! write.

use apollo_parser::Parser;
use apollo_parser::cst::{Definition, OperationDefinition};
use serde_json::Value;
use serde_json::value::RawValue;

use super::act::{Operation, distinct, is_read_method};
use super::parameters::{Encoding, Members};
use super::request::{BodyFacts, Request};

/// The parser's nesting limit. A request over this or either of the next two limits counts as malformed.
const MAX_DEPTH: usize = 64;
const MAX_TOKENS: usize = 200_000;
const MAX_OPERATIONS: usize = 100;

/// The keys, in lower case, that make a server run a stored document whatever else is sent.
const STORED_DOCUMENT_KEYS: [&str; 5] = ["documentid", "doc_id", "docid", "queryid", "operationid"];

/// One GraphQL operation or JSON-RPC method that a request could run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Call {
    pub(super) operation: Operation,
    pub(super) is_write: bool,
    /// The phrase that a decision's reason uses for it, such as "a GraphQL query".
    pub(super) description: &'static str,
}

/// The parameters of one GraphQL request. Servers differ on which value of a repeated parameter they use, so all are
/// kept.
#[derive(Clone, Default)]
struct Envelope {
    /// The values of `query`.
    documents: Vec<String>,
    /// The values of `operationName`.
    names: Vec<String>,
    /// Whether it carries a persisted query's hash or id, which counts only when there is no document.
    has_hash: bool,
    /// Whether it has one of the [`STORED_DOCUMENT_KEYS`].
    is_stored: bool,
}

impl Call {
    pub(super) fn is_unreadable(&self) -> bool {
        self.operation == Operation::Unreadable
    }

    fn unreadable(description: &'static str) -> Vec<Self> {
        vec![Self {
            operation: Operation::Unreadable,
            is_write: true,
            description,
        }]
    }

    fn malformed() -> Vec<Self> {
        Self::unreadable("a GraphQL request that is malformed, ambiguous or too deep to class")
    }
}

/// Lists the operations that an HTTP request could run. The list is empty for a read that carries no GraphQL, such as
/// a request for the endpoint's own page.
pub(super) fn of_request(request: &Request<'_>, body: BodyFacts<'_>) -> Vec<Call> {
    let in_url = Envelope::default().with_form(request.query().as_bytes());
    let is_empty = in_url.documents.is_empty() && !in_url.has_hash && !in_url.is_stored;
    let envelopes = match body {
        BodyFacts::Empty if is_empty && is_read_method(request.method) => return Vec::new(),
        BodyFacts::Empty => Some(vec![in_url]),
        BodyFacts::Whole(body) => envelopes(request, &in_url, body),
        BodyFacts::Partial(_) | BodyFacts::Unread => {
            return Call::unreadable("a GraphQL request that is compressed or over 1 MiB, so cannot be classed");
        }
    };
    calls(envelopes)
}

/// Lists the operations that the payload of a `subscribe` or `start` WebSocket message could run.
pub(super) fn of_payload(json: &str) -> Vec<Call> {
    let envelope = Envelope::default().with_json(json.as_bytes());
    calls(envelope.map(|envelope| vec![envelope]))
}

/// Parses `body` in every way that a server might. Each resulting envelope also includes the URL's parameters,
/// `in_url`. Returns `None` if the body is malformed or ambiguous.
fn envelopes(request: &Request<'_>, in_url: &Envelope, body: &[u8]) -> Option<Vec<Envelope>> {
    // `Encoding::of` treats a body with no `Content-Type` as a form, which is not wanted here.
    let has_stated_type = request.headers.contains_key("content-type");
    let encoding = if has_stated_type {
        Encoding::of(request.headers)
    } else {
        None
    };
    let is_document = request
        .header("content-type")
        .is_some_and(|media_type| media_type.to_ascii_lowercase().starts_with("application/graphql"));
    let mut envelopes = Vec::new();
    // Some servers read JSON whatever the stated type.
    match serde_json::from_slice::<Value>(body) {
        Ok(Value::Array(batch)) => {
            if batch.len() > MAX_OPERATIONS {
                return None;
            }
            // The raw text of each item is needed, because `Value` hides repeated keys.
            for json in serde_json::from_slice::<Vec<&RawValue>>(body).ok()? {
                envelopes.push(in_url.clone().with_json(json.get().as_bytes())?);
            }
        }
        Ok(_) => envelopes.push(in_url.clone().with_json(body)?),
        Err(_) => {
            if is_document && encoding.is_none() {
                let mut envelope = in_url.clone();
                envelope.documents.push(str::from_utf8(body).ok()?.into());
                envelopes.push(envelope);
            } else if matches!(body.trim_ascii_start().first(), Some(b'{' | b'[')) {
                // A more lenient parser might still read this as JSON.
                return None;
            }
        }
    }
    if encoding == Some(Encoding::Form) {
        let envelope = in_url.clone().with_form(body);
        if envelopes.is_empty() || !envelope.documents.is_empty() {
            envelopes.push(envelope);
        }
    }
    Some(envelopes)
}

/// Lists the distinct operations of all the envelopes. With none, or too many, the request counts as malformed.
fn calls(envelopes: Option<Vec<Envelope>>) -> Vec<Call> {
    let all = envelopes
        .unwrap_or_default()
        .into_iter()
        .flat_map(|envelope| envelope.calls().unwrap_or_else(Call::malformed));
    let calls = distinct(all, MAX_OPERATIONS + 1);
    if (1..=MAX_OPERATIONS).contains(&calls.len()) {
        calls
    } else {
        Call::malformed()
    }
}

impl Envelope {
    /// Adds the parameters of a query string or a form. Some servers also split at `;`, so both readings are added.
    fn with_form(mut self, form: &[u8]) -> Self {
        let whole = url::form_urlencoded::parse(form);
        let after_semicolons = form
            .split(|byte| *byte == b';')
            .skip(1)
            .filter_map(|rest| url::form_urlencoded::parse(rest).next());
        for (key, value) in whole.chain(after_semicolons) {
            self.add(key.trim().split('[').next().unwrap_or_default(), value.into_owned());
        }
        self
    }

    /// Adds the members of a JSON object. Returns `None` if servers could disagree on what it says.
    fn with_json(mut self, json: &[u8]) -> Option<Self> {
        for (key, value) in Members::parse_unambiguous(json)?.0 {
            let must_be_text = key.eq_ignore_ascii_case("query") || key.eq_ignore_ascii_case("operationName");
            match serde_json::from_str(value.get()).ok()? {
                Value::Null => {}
                Value::String(text) => self.add(&key, text),
                _ => {
                    if must_be_text {
                        return None;
                    }
                    self.add(&key, value.get().into());
                }
            }
        }
        Some(self)
    }

    fn add(&mut self, key: &str, value: String) {
        if value.is_empty() {
            return;
        }
        match key.to_ascii_lowercase().as_str() {
            "query" => self.documents.push(value),
            // A server with case-sensitive keys would not see this name, and might run any operation. No operation
            // has the empty name, so this makes the request unreadable.
            "operationname" if key != "operationName" => self.names.push(String::new()),
            "operationname" => self.names.push(value),
            "extensions" | "id" => self.has_hash = true,
            key => self.is_stored |= STORED_DOCUMENT_KEYS.contains(&key),
        }
    }

    /// Lists the operations that a server could choose to run. Returns `None` if that cannot be determined.
    fn calls(self) -> Option<Vec<Call>> {
        // Two values allow for one in the URL and one in the body.
        if self.documents.len() > 2 || self.names.len() > 2 {
            return None;
        }
        if self.is_stored || (self.documents.is_empty() && self.has_hash) {
            return Some(self.persisted_calls());
        }
        if self.documents.is_empty() {
            return None;
        }
        let is_named = |call: &Call, name: &String| call.operation.name() == Some(name);
        let is_chosen = |call: &Call| self.names.is_empty() || self.names.iter().any(|name| is_named(call, name));
        let mut calls = Vec::new();
        for document in &self.documents {
            let defined = operations(document)?;
            for name in &self.names {
                if !defined.iter().any(|call| is_named(call, name)) {
                    return None;
                }
            }
            calls.extend(defined.into_iter().filter(is_chosen));
        }
        Some(calls)
    }

    /// Only the server has the text of a persisted operation, so each counts as a write.
    fn persisted_calls(&self) -> Vec<Call> {
        let description = "a persisted GraphQL operation, which could be a mutation";
        if self.names.is_empty() {
            return Call::unreadable(description);
        }
        self.names
            .iter()
            .map(|name| Call {
                operation: Operation::named(name),
                is_write: true,
                description,
            })
            .collect()
    }
}

/// Lists the operations that `document` defines. Returns `None` if it has none, or cannot be parsed for certain.
fn operations(document: &str) -> Option<Vec<Call>> {
    // Parsers disagree on whether these end a comment.
    let is_disputed = |character| matches!(character, '\0' | '\u{b}' | '\u{c}' | '\u{85}' | '\u{2028}' | '\u{2029}');
    if document.contains('#') && document.contains(is_disputed) {
        return None;
    }
    let tree = Parser::new(document)
        .recursion_limit(MAX_DEPTH)
        .token_limit(MAX_TOKENS)
        .parse();
    if tree.errors().len() > 0 {
        return None;
    }
    let mut calls = Vec::new();
    for definition in tree.document().definitions() {
        match definition {
            Definition::OperationDefinition(operation) => calls.push(call(&operation)),
            Definition::FragmentDefinition(_) => {}
            _ => return None,
        }
    }
    if calls.is_empty() { None } else { Some(calls) }
}

fn call(definition: &OperationDefinition) -> Call {
    let (is_write, description) = match definition.operation_type() {
        Some(kind) if kind.mutation_token().is_some() => (true, "a GraphQL mutation"),
        Some(kind) if kind.subscription_token().is_some() => (false, "a GraphQL subscription"),
        _ => (false, "a GraphQL query"),
    };
    Call {
        operation: definition
            .name()
            .map_or(Operation::None, |name| Operation::named(&name.text())),
        is_write,
        description,
    }
}
