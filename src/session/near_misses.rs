//! Reads a run's logs for the policy, which says what came close to a rule that matched nothing.

use std::collections::HashSet;
use std::path::Path;

use anyhow::Result;

use crate::policy::{Policy, Seen};
use crate::run::{Kind, Run};

pub(super) fn warnings(dir: &Path, policy: &Policy) -> Result<Vec<String>> {
    if policy.deny.is_empty() && policy.production.is_empty() {
        return Ok(Vec::new());
    }
    let (run, mut known, mut requests) = (Run::open(dir)?, HashSet::new(), Vec::new());
    for exchange in run.exchanges()? {
        let exchange = exchange?;
        let address = exchange.url.split('?').next().unwrap_or_default();
        if known.insert((exchange.method.clone(), address.to_owned(), exchange.operation.clone())) {
            let (is_write, operation) = (exchange.kind == Kind::Write, exchange.operation.as_deref());
            requests
                .extend(address.parse().ok().and_then(|url| Seen::new(&exchange.method, &url, is_write, operation)));
        }
    }
    let decided: HashSet<_> = run.journal()?.filter_map(|entry| entry.ok()?.rule).collect();
    Ok(policy.near_misses(&requests, |rule| decided.contains(rule)))
}
