//! Splits a tRPC batch into its procedures and a JSON-RPC request into its methods, so that each can be checked
//! separately.

use percent_encoding::percent_decode_str;
use serde_json::value::RawValue;

use super::act::{Operation, distinct};
use super::graphql::Call;
use super::parameters::Members;

/// How many procedures or methods one request may call before it counts as unreadable.
pub(super) const MAX_CALLS: usize = 256;

/// Lists the path that each procedure of a tRPC batch would have on its own. The list is empty for other requests.
///
/// tRPC joins the names with commas in the last part of the path, and adds `batch=1` to the query.
pub(super) fn trpc_procedures(target: &str) -> Vec<String> {
    let (path, query) = target.split_once('?').unwrap_or((target, ""));
    let Some((endpoint, names)) = path.trim_end_matches('/').rsplit_once('/') else {
        return Vec::new();
    };
    let names = percent_decode_str(names).decode_utf8_lossy();
    if !names.contains(',') {
        return Vec::new();
    }
    let says_batch = url::form_urlencoded::parse(query.as_bytes()).any(|(key, _)| key == "batch");
    if !says_batch && !endpoint.to_lowercase().contains("trpc") {
        return Vec::new();
    }
    distinct(names.split(',').map(|name| format!("{endpoint}/{name}")), MAX_CALLS + 1)
}

/// Lists the methods that a JSON-RPC request or batch calls. Returns `None` if `json` is neither.
pub(super) fn json_rpc_calls(json: &[u8]) -> Option<Vec<Call>> {
    let batch: Vec<&[u8]> = match serde_json::from_slice::<Vec<&RawValue>>(json) {
        Ok(items) => items.into_iter().map(|item| item.get().as_bytes()).collect(),
        Err(_) => vec![json],
    };
    let messages: Vec<Option<Members<'_>>> = batch.into_iter().map(Members::parse_unambiguous).collect();
    if !messages
        .iter()
        .flatten()
        .any(|message| message.raw("jsonrpc").is_some())
    {
        return None;
    }
    // A body with a `query` could also be run as GraphQL, in which case its `method` says nothing about what it does.
    if messages.iter().flatten().any(|message| message.raw("query").is_some()) {
        return None;
    }
    let call = |operation| Call {
        operation,
        is_write: true,
        description: "a JSON-RPC call",
    };
    if messages.len() > MAX_CALLS {
        return Some(vec![call(Operation::Unreadable)]);
    }
    let operations = messages.iter().map(
        |message| match message.as_ref().and_then(|members| members.text("method")) {
            Some(method) => Operation::named(&method),
            None => Operation::Unreadable,
        },
    );
    Some(distinct(operations.map(call), MAX_CALLS))
}
