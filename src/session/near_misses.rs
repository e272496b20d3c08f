//! Warns of a blocking rule that matched nothing although a request came close to it, which suggests a mistyped rule.

use std::collections::HashSet;
use std::path::Path;

use anyhow::Result;

use crate::model::policy::{Policy, SeenRequest};
use crate::model::run::Kind;
use crate::store::run::Run;

/// Reads the logs of the run in `dir`, and returns the policy's warnings about them.
pub(super) fn warnings(dir: &Path, policy: &Policy) -> Result<Vec<String>> {
    if policy.deny.is_empty() && policy.production.is_empty() {
        return Ok(Vec::new());
    }
    let run = Run::open(dir)?;
    let requests = distinct_requests(&run)?;
    let matched_rules: HashSet<_> = run.journal()?.filter_map(|entry| entry.ok()?.rule).collect();
    Ok(policy.near_misses(&requests, |rule| matched_rules.contains(rule)))
}

/// Returns the run's requests, without duplicates. Two are the same if their method, URL (ignoring the query) and
/// operation are.
fn distinct_requests(run: &Run) -> Result<Vec<SeenRequest>> {
    let mut known = HashSet::new();
    let mut requests = Vec::new();
    for exchange in run.exchanges()? {
        let exchange = exchange?;
        let address = exchange.url.split('?').next().unwrap_or_default();
        let is_new = known.insert((exchange.method.clone(), address.to_owned(), exchange.operation.clone()));
        if !is_new {
            continue;
        }
        let Ok(url) = address.parse() else { continue };
        let is_write = exchange.kind == Kind::Write;
        if let Some(request) = SeenRequest::new(&exchange.method, &url, is_write, exchange.operation.as_deref()) {
            requests.push(request);
        }
    }
    Ok(requests)
}
