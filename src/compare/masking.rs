//! Builds names for pages and requests that are stable across runs, by masking noise such as generated ids with `*`.

use url::Url;

use super::noise::{Noise, Place};

/// A URL with no host, such as a `data:` URL, is cut to this length to name its page.
const MAX_HOSTLESS_CHARACTERS: usize = 40;

/// Replaces each piece of noise with `*`, in a text that is not displayed on the page, such as a URL or an id.
pub(super) fn masked(text: &str, noise: &Noise) -> String {
    noise.scan(text, Place::Hidden).masked()
}

/// An address without its origin, its query and its noise. A fragment stays if it is an app's route, as `#/cart` is.
pub(super) fn page_of(address: &str, noise: &Noise) -> String {
    let Some(url) = Url::parse(address).ok().filter(Url::has_host) else {
        return address.chars().take(MAX_HOSTLESS_CHARACTERS).collect();
    };
    match url.fragment() {
        Some(route) if route.starts_with(['/', '!']) => {
            masked(&format!("{}#{}", url.path(), without_query(route)), noise)
        }
        _ => masked(url.path(), noise),
    }
}

/// A request's method, its address without the scheme, and any operation, with a `*` for each piece of noise.
pub(super) fn request_name(method: &str, url: &str, operation: Option<&str>, noise: &Noise) -> String {
    let address = url.split_once("://").map_or(url, |(_, rest)| rest);
    let name = match operation {
        Some(operation) => format!("{method} {address}#{operation}"),
        None => format!("{method} {address}"),
    };
    masked(&name, noise)
}

/// Names a kind of write: a [`request_name`] without the query and the digits, which tell one record from another.
pub(super) fn write_name(method: &str, url: &str, operation: Option<&str>, noise: &Noise) -> String {
    without_digits(&request_name(method, without_query(url), operation, noise))
}

pub(super) fn without_query(address: &str) -> &str {
    address.split_once('?').map_or(address, |(before, _)| before)
}

pub(super) fn without_digits(text: &str) -> String {
    text.replace(|character: char| character.is_ascii_digit(), "")
}
