//! Finds the reasons why a rerun's result may say nothing about the app.

use std::collections::HashSet;

use anyhow::Result;

use super::plan::Plan;
use crate::model::run::Exchange;
use crate::store::run::Run;

/// A reason that holds even if the rerun found no difference.
pub(super) fn about_any_result(plan: &Plan) -> Option<String> {
    let step = plan.first_unrepeated_change?;
    Some(format!(
        "step {step} changed the page by a script, which cannot be taken again; record the flow with clicks and keys in its place"
    ))
}

/// A reason why a difference may not be the app's fault: a server that answered in the old run is down, or the rerun
/// could not repeat something that the client did.
pub(super) fn about_a_difference(old: &Run, new: &Run, warnings: &[String]) -> Result<Option<String>> {
    let answered_before = servers_that_answered(old)?;
    let answered_now = servers_that_answered(new)?;
    for exchange in new.exchanges()?.flatten() {
        if let Some(error) = &exchange.net_error
            && !exchange.is_mocked()
            && let Some(server) = server_of(&exchange)
            && answered_before.contains(&server)
            && !answered_now.contains(&server)
        {
            return Ok(Some(if error.contains("CERT") {
                format!(
                    "the certificate of {server} is not trusted ({error}), though the first run accepted it, as a client does \
                     under ignoreHTTPSErrors; add --insecure-upstream {server}"
                )
            } else {
                format!(
                    "{server} did not answer ({error}); start it, or if it has moved, add --origin {server}=HOST:PORT"
                )
            }));
        }
    }
    Ok(warnings.first().cloned())
}

fn servers_that_answered(run: &Run) -> Result<HashSet<String>> {
    let is_answered =
        |exchange: &Exchange| exchange.net_error.is_none() && exchange.status.is_some() && !exchange.is_mocked();
    let answered = run.exchanges()?.flatten().filter(is_answered);
    Ok(answered.filter_map(|exchange| server_of(&exchange)).collect())
}

/// The host and the port that a request went to.
fn server_of(exchange: &Exchange) -> Option<String> {
    Some(url::Url::parse(&exchange.url).ok()?.authority().to_owned())
}
