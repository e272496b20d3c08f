//! Which GraphQL operations a request could run. Whatever cannot be read for certain is a write.

use apollo_parser::Parser;
use apollo_parser::cst::{Definition, OperationDefinition};
use serde_json::Value;
use serde_json::value::RawValue;

use super::act::{Operation, distinct, is_read_method};
use super::parameters::{Encoding, Members};
use super::request::{BodyFacts, Request};

const MAX_DEPTH: usize = 64;
const MAX_TOKENS: usize = 200_000;
const MAX_OPERATIONS: usize = 100;

/// Keys, in lower case, by which a server runs a stored document whatever else is sent.
const STORED_DOCUMENT_KEYS: [&str; 5] = ["documentid", "doc_id", "docid", "queryid", "operationid"];

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Call {
    pub(super) operation: Operation,
    pub(super) is_write: bool,
    pub(super) what: &'static str,
}

/// The parameters of one GraphQL request. Servers differ on which of several counts, so all do.
#[derive(Clone, Default)]
struct Envelope {
    documents: Vec<String>,
    names: Vec<String>,
    /// It carries a hash or an id, which counts only when there is no document.
    has_hash: bool,
    is_stored: bool,
}

impl Call {
    pub(super) fn is_unreadable(&self) -> bool {
        self.operation == Operation::Unreadable
    }

    fn unreadable(what: &'static str) -> Vec<Self> {
        vec![Self { operation: Operation::Unreadable, is_write: true, what }]
    }

    fn malformed() -> Vec<Self> {
        Self::unreadable("a GraphQL request that is malformed, ambiguous or too deep to class")
    }
}

/// Empty for a read that carries no GraphQL, such as the endpoint's own page.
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

/// For the payload of a `subscribe` or `start` message.
pub(super) fn of_payload(json: &str) -> Vec<Call> {
    calls(Envelope::default().with_json(json.as_bytes()).map(|envelope| vec![envelope]))
}

fn envelopes(request: &Request<'_>, in_url: &Envelope, body: &[u8]) -> Option<Vec<Envelope>> {
    let encoding = Encoding::of(request.headers).filter(|_| request.headers.contains_key("content-type"));
    let is_document =
        request.header("content-type").is_some_and(|it| it.to_ascii_lowercase().starts_with("application/graphql"));
    // Some servers read JSON whatever the stated type.
    let mut envelopes = match serde_json::from_slice::<Value>(body) {
        Ok(Value::Array(batch)) if batch.len() > MAX_OPERATIONS => return None,
        Ok(Value::Array(_)) => {
            let batch: Vec<&RawValue> = serde_json::from_slice(body).ok()?;
            batch.iter().map(|json| in_url.clone().with_json(json.get().as_bytes())).collect::<Option<_>>()?
        }
        Ok(_) => vec![in_url.clone().with_json(body)?],
        Err(_) if is_document && encoding.is_none() => {
            let mut envelope = in_url.clone();
            envelope.documents.push(str::from_utf8(body).ok()?.into());
            vec![envelope]
        }
        Err(_) if body.trim_ascii_start().starts_with(b"{") || body.trim_ascii_start().starts_with(b"[") => {
            return None;
        }
        Err(_) => Vec::new(),
    };
    if encoding == Some(Encoding::Form) {
        let envelope = in_url.clone().with_form(body);
        if envelopes.is_empty() || !envelope.documents.is_empty() {
            envelopes.push(envelope);
        }
    }
    Some(envelopes)
}

fn calls(envelopes: Option<Vec<Envelope>>) -> Vec<Call> {
    let all =
        envelopes.unwrap_or_default().into_iter().flat_map(|envelope| envelope.calls().unwrap_or_else(Call::malformed));
    let calls = distinct(all, MAX_OPERATIONS + 1);
    if (1..=MAX_OPERATIONS).contains(&calls.len()) { calls } else { Call::malformed() }
}

impl Envelope {
    fn with_form(mut self, form: &[u8]) -> Self {
        let whole = url::form_urlencoded::parse(form);
        let after_semicolons =
            form.split(|byte| *byte == b';').skip(1).filter_map(|rest| url::form_urlencoded::parse(rest).next());
        for (key, value) in whole.chain(after_semicolons) {
            self.add(key.trim().split('[').next().unwrap_or_default(), value.into_owned());
        }
        self
    }

    fn with_json(mut self, json: &[u8]) -> Option<Self> {
        for (key, value) in Members::parse_unambiguous(json)?.0 {
            match serde_json::from_str(value.get()).ok()? {
                Value::Null => {}
                Value::String(text) => self.add(&key, text),
                _ if key.eq_ignore_ascii_case("query") || key.eq_ignore_ascii_case("operationName") => return None,
                _ => self.add(&key, value.get().into()),
            }
        }
        Some(self)
    }

    fn add(&mut self, key: &str, value: String) {
        match key.to_ascii_lowercase().as_str() {
            _ if value.is_empty() => {}
            "query" => self.documents.push(value),
            // A server that minds the case of keys would not see this name, and might run any operation.
            "operationname" if key != "operationName" => self.names.push(String::new()),
            "operationname" => self.names.push(value),
            "extensions" | "id" => self.has_hash = true,
            key => self.is_stored |= STORED_DOCUMENT_KEYS.contains(&key),
        }
    }

    fn calls(self) -> Option<Vec<Call>> {
        if self.documents.len().max(self.names.len()) > 2 {
            return None;
        }
        if self.is_stored || self.documents.is_empty() {
            let what = "a persisted GraphQL operation, which could be a mutation";
            let claimed = |name: &String| Call { operation: Operation::named(name), is_write: true, what };
            return (self.is_stored || self.has_hash).then(|| match self.names.as_slice() {
                [] => Call::unreadable(what),
                names => names.iter().map(claimed).collect(),
            });
        }
        let mut calls = Vec::new();
        for document in &self.documents {
            let defined = operations(document)?;
            let is_named = |call: &Call, name: &String| call.operation.name() == Some(name);
            if !self.names.iter().all(|name| defined.iter().any(|call| is_named(call, name))) {
                return None;
            }
            let is_chosen = |call: &Call| self.names.is_empty() || self.names.iter().any(|name| is_named(call, name));
            calls.extend(defined.into_iter().filter(is_chosen));
        }
        Some(calls)
    }
}

fn operations(document: &str) -> Option<Vec<Call>> {
    // Parsers disagree on whether these end a comment.
    let is_disputed = |character| matches!(character, '\0' | '\u{b}' | '\u{c}' | '\u{85}' | '\u{2028}' | '\u{2029}');
    if document.contains('#') && document.contains(is_disputed) {
        return None;
    }
    let tree = Parser::new(document).recursion_limit(MAX_DEPTH).token_limit(MAX_TOKENS).parse();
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
    Some(calls).filter(|calls| !calls.is_empty())
}

fn call(definition: &OperationDefinition) -> Call {
    let (is_write, what) = match definition.operation_type() {
        Some(kind) if kind.mutation_token().is_some() => (true, "a GraphQL mutation"),
        Some(kind) if kind.subscription_token().is_some() => (false, "a GraphQL subscription"),
        _ => (false, "a GraphQL query"),
    };
    Call { operation: definition.name().map_or(Operation::None, |name| Operation::named(&name.text())), is_write, what }
}
