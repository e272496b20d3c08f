//! Finds the secrets in the value of an HTTP header.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use regex::regex;

use super::edits::Edit;
use super::escapes::Escape;
use super::flow::Flow;
use super::names::{Secrecy, words};
use super::scan::Scan;
use super::values::{is_generated, is_readable_text, is_secret};

/// A cookie with one of these in its name is a credential, whatever its value.
const SIGN_IN_WORDS: [&str; 5] = ["sess", "auth", "login", "remember", "sid"];

/// Returns the edits that redact `value`, the value of the header called `name`.
pub(super) fn secrets(scan: Scan<'_>, name: &str, value: &str) -> Vec<Edit> {
    let name = name.to_ascii_lowercase();
    match name.as_str() {
        "cookie" => cookies(scan, value, usize::MAX),
        // The pairs after the first are attributes, such as `Path=/`.
        "set-cookie" => cookies(scan, value, 1),
        "authorization" | "proxy-authorization" => authorization(scan, value).into_iter().collect(),
        "sec-websocket-protocol" => subprotocols(scan, value),
        _ => other_header(scan, &name, value),
    }
}

fn other_header(scan: Scan<'_>, name: &str, value: &str) -> Vec<Edit> {
    let secrecy = match scan.names.judge(name) {
        // Any value under a name such as `X-Auth` is a credential.
        Some(Secrecy::Likely) if name.ends_with("auth") => Secrecy::Token,
        // Headers such as `Idempotency-Key` and `Sec-WebSocket-Key` are not secret.
        None | Some(Secrecy::Parameter) => Secrecy::None,
        Some(secrecy) => secrecy,
    };
    // A signature may be one of several items, as in `t=1700000000,v1=…`.
    let has_signature = secrecy == Secrecy::Possible && value.split([',', ' ']).any(is_generated);
    if has_signature || is_secret(secrecy, value, Flow::Sent) {
        vec![scan.secret(value, secrecy)]
    } else {
        scan.document(value, "")
    }
}

/// Redacts the first `count` pairs as cookies, and searches the whole value for known secrets.
fn cookies(scan: Scan<'_>, value: &str, count: usize) -> Vec<Edit> {
    let mut edits = Vec::new();
    let mut start = 0;
    for pair in value.split(';').take(count) {
        if let Some(edit) = cookie(scan, pair) {
            edits.push(edit.moved_by(start));
        }
        start += pair.len() + 1;
    }
    edits.extend(scan.known.find(value.as_bytes()));
    edits
}

/// Every cookie's value is removed, except a short, plain one under a plain name, such as `theme=dark`.
fn cookie(scan: Scan<'_>, pair: &str) -> Option<Edit> {
    let (name, written) = pair.split_once('=').unwrap_or(("", pair));
    let decoded = Escape::Percent.decode(written.trim_end().trim_matches('"'));
    let value: &str = &decoded.text;
    let is_credential = is_credential_cookie(scan, name);
    let is_preference = !is_credential && is_readable_text(value) && words(value).len() <= 2;
    if is_preference || scan.names.is_exempt(name) || !is_secret(Secrecy::Password, value, Flow::Sent) {
        return None;
    }
    // A credential or a generated value is learnt, so that it is removed everywhere. Any other value may be ordinary
    // data, so it is removed only here.
    // A sign-in library also keeps the address to return to in a cookie, and the app's own address is no secret.
    let is_address = regex!(r"^https?://[^/?#@]+(/[^?#]*)?$").is_match(value);
    let edit = if !is_address && (is_credential || (is_generated(value) && !is_readable_text(value))) {
        scan.secret(value, Secrecy::Token)
    } else {
        Edit {
            range: 0..value.len(),
            with: scan.known.marker(value),
        }
    };
    let value_start = pair.len() - written.trim_start_matches('"').len();
    Some(decoded.as_written(edit).moved_by(value_start))
}

fn is_credential_cookie(scan: Scan<'_>, name: &str) -> bool {
    if name.is_empty() || scan.names.judge(name) > Some(Secrecy::Parameter) {
        return true;
    }
    // The `sid` in `sidebar` is not a session id.
    let searched = name.to_ascii_lowercase().replace("side", " ");
    SIGN_IN_WORDS.iter().any(|word| searched.contains(word))
}

/// Removes the credential and keeps its scheme. The password within a Basic credential is learnt too.
fn authorization(scan: Scan<'_>, value: &str) -> Option<Edit> {
    let (scheme, credential) = value.split_once(' ').unwrap_or(("", value));
    if scheme.eq_ignore_ascii_case("basic")
        && let Ok(pair) = BASE64_STANDARD.decode(credential)
        && let Some((_, password)) = String::from_utf8_lossy(&pair).split_once(':')
    {
        scan.known.learn_password(password);
    }
    if !is_secret(Secrecy::Password, credential, Flow::Sent) {
        return None;
    }
    Some(
        scan.secret(credential, Secrecy::Token)
            .moved_by(value.len() - credential.len()),
    )
}

/// A page cannot set other headers on a WebSocket, so apps offer their token as a subprotocol.
fn subprotocols(scan: Scan<'_>, value: &str) -> Vec<Edit> {
    let mut edits = Vec::new();
    let mut start = 0;
    let mut previous = "";
    for offer in value.split(',') {
        if let Some(edit) = subprotocol(scan, previous, offer) {
            edits.push(edit.moved_by(start));
        }
        start += offer.len() + 1;
        previous = offer;
    }
    edits
}

/// Redacts one offered subprotocol if it is a token. A token may follow an offer that names it, as in
/// `access_token, TOKEN`, or have a prefix, as in `bearer.TOKEN`.
fn subprotocol(scan: Scan<'_>, previous: &str, offer: &str) -> Option<Edit> {
    let token = offer.trim().rsplit('.').next()?;
    let follows_secret_name = scan.names.judge(previous) >= Some(Secrecy::Likely) && !previous.contains('.');
    let secrecy = if follows_secret_name && !is_readable_text(token) {
        Secrecy::Token
    } else {
        Secrecy::Possible
    };
    if !is_secret(secrecy, token, Flow::Sent) {
        return None;
    }
    Some(
        scan.secret(token, Secrecy::Token)
            .moved_by(offer.trim_end().len() - token.len()),
    )
}
