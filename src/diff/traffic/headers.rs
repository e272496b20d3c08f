//! The response headers that change what a browser does.

use std::collections::{BTreeMap, BTreeSet};

use crate::diff::comparison::{Change, ChangeKind, Changes};
use crate::diff::edits::Differ;
use crate::diff::noise::Place;
use crate::run::{Exchange, Source};

/// How their names begin.
const COMPARED: [&str; 10] = [
    "set-cookie",
    "access-control-",
    "content-security-policy",
    "x-frame-options",
    "cross-origin-",
    "referrer-policy",
    "cache-control",
    "location",
    "content-type",
    "content-disposition",
];

pub(super) fn keep_compared(exchange: &mut Exchange) {
    exchange.request_headers = Vec::new();
    exchange.response_headers.iter_mut().for_each(|(name, _)| name.make_ascii_lowercase());
    exchange.response_headers.retain(|(name, _)| COMPARED.iter().any(|start| name.starts_with(start)));
}

/// By name. A cookie has its own, and its attributes as its value.
pub(in crate::diff) fn of(exchange: &Exchange) -> BTreeMap<String, String> {
    let mut headers = BTreeMap::<String, String>::new();
    for (name, value) in &exchange.response_headers {
        if name != "set-cookie" {
            headers
                .entry(name.clone())
                .and_modify(|earlier| *earlier += &format!(", {value}"))
                .or_insert(value.clone());
            continue;
        }
        let mut parts = value.split(';').map(str::trim);
        let cookie = parts.next().and_then(|pair| pair.split('=').next()).unwrap_or_default();
        // The date follows the clock, and Max-Age says the same.
        let attributes: BTreeSet<_> = parts
            .map(|part| if part.to_ascii_lowercase().starts_with("expires=") { "Expires" } else { part })
            .collect();
        headers.insert(
            format!("set-cookie {cookie}"),
            [format!("{cookie}=…")]
                .into_iter()
                .chain(attributes.into_iter().map(String::from))
                .collect::<Vec<_>>()
                .join(" ; "),
        );
    }
    headers
}

/// Only between whole answers with one status, since a cache or an error changes them all.
pub(in crate::diff) fn compare(differ: &mut Differ<'_>, [old, new]: [&Exchange; 2]) -> Changes {
    let is_whole = |it: &Exchange| {
        matches!(it.source, Source::Network | Source::Replay) && it.status.is_some_and(|status| status != 304)
    };
    if old.status != new.status || !is_whole(old) || !is_whole(new) {
        return Changes::default();
    }
    let [mut was, now] = [old, new].map(of);
    let mut changes = Vec::new();
    for (name, now) in now {
        changes.extend(match was.remove(&name) {
            Some(was) if was == now => None,
            Some(was) => {
                differ.text(&name, &differ.noise.scan(was, Place::Hidden), &differ.noise.scan(now, Place::Hidden))
            }
            None => Some(Change::whole(ChangeKind::Added, name, None, Some(now))),
        });
    }
    changes.extend(was.into_iter().map(|(name, was)| Change::whole(ChangeKind::Removed, name, Some(was), None)));
    Changes { changes, omitted: 0 }
}
