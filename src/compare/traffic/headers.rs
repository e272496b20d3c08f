//! Compares the response headers that change what a browser does.

use std::collections::{BTreeMap, BTreeSet};

use crate::compare::changes::{Change, Changes};
use crate::compare::edits::Differ;
use crate::compare::noise::Place;
use crate::compare::paths::Location;
use crate::model::run::{Exchange, Source};

/// A header is compared if its name begins with one of these.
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

/// Removes the headers that are not compared, and lower-cases the names of the rest.
pub(super) fn keep_compared(exchange: &mut Exchange) {
    exchange.request_headers = Vec::new();
    exchange.response_headers.retain_mut(|(name, _)| {
        name.make_ascii_lowercase();
        COMPARED.iter().any(|start| name.starts_with(start))
    });
}

/// The response's headers by name, with repeated ones joined. Each cookie has a name of its own, such as
/// `set-cookie theme`.
pub(in crate::compare) fn of(exchange: &Exchange) -> BTreeMap<String, String> {
    let mut headers = BTreeMap::<String, String>::new();
    for (name, value) in &exchange.response_headers {
        if name == "set-cookie" {
            let cookie = value.split(';').next().unwrap_or_default().trim();
            let cookie_name = cookie.split('=').next().unwrap_or_default();
            let comparable = cookie_without_value(cookie_name, value);
            headers.insert(format!("set-cookie {cookie_name}"), comparable);
        } else if let Some(earlier) = headers.get_mut(name) {
            *earlier += &format!(", {value}");
        } else {
            headers.insert(name.clone(), value.clone());
        }
    }
    headers
}

/// Compares the headers only of full responses with the same status, since a cache hit or an error changes every
/// header.
pub(in crate::compare) fn compare(differ: &mut Differ<'_>, [old, new]: [&Exchange; 2]) -> Changes {
    if old.status != new.status || !is_full_answer(old) || !is_full_answer(new) {
        return Changes::default();
    }
    let mut old_headers = of(old);
    let mut changes = Vec::new();
    for (name, now) in of(new) {
        match old_headers.remove(&name) {
            None => changes.push(Change::added(Location::Header(name), now)),
            Some(was) if was == now => {}
            Some(was) => {
                let [was, now] = [was, now].map(|value| differ.noise.scan(value, Place::Hidden));
                changes.extend(differ.text(Location::Header(name), &was, &now));
            }
        }
    }
    for (name, was) in old_headers {
        changes.push(Change::removed(Location::Header(name), was));
    }
    Changes::from_iter(changes)
}

/// A `Set-Cookie` header as `name=…` and its attributes in alphabetical order.
fn cookie_without_value(name: &str, header: &str) -> String {
    let mut attributes = BTreeSet::new();
    for attribute in header.split(';').skip(1).map(str::trim) {
        // The expiry date depends on the time of the run, so only its presence is compared.
        let is_expiry = attribute.to_ascii_lowercase().starts_with("expires=");
        attributes.insert(if is_expiry { "Expires" } else { attribute });
    }
    let mut cookie = format!("{name}=…");
    for attribute in attributes {
        cookie += &format!(" ; {attribute}");
    }
    cookie
}

fn is_full_answer(exchange: &Exchange) -> bool {
    matches!(exchange.source, Source::Network | Source::Replay) && exchange.status.is_some_and(|status| status != 304)
}
