//! The secrets in headers.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::edits::Edit;
use super::escapes::Escape;
use super::names::{Secrecy, is_in, words};
use super::scan::Scan;
use super::values::{Flow, is_generated, is_plain, is_secret};

/// A cookie with one of these in its name is a credential, whatever its value.
const SIGNING_IN: [&str; 5] = ["sess", "auth", "login", "remember", "sid"];

pub(super) fn secrets(scan: Scan<'_>, name: &str, value: &str) -> Vec<Edit> {
    let pieces = |separator| {
        let starts = [0].into_iter().chain(value.match_indices(separator).map(|(at, _)| at + 1));
        starts.zip(value.split(separator))
    };
    let name = name.to_ascii_lowercase();
    match name.as_str() {
        "cookie" | "set-cookie" => {
            let pairs = pieces(';').take(if name == "cookie" { usize::MAX } else { 1 });
            let mut edits: Vec<_> =
                pairs.filter_map(|(start, pair)| Some(cookie(scan, pair)?.moved_by(start))).collect();
            edits.extend(scan.known.find(value.as_bytes()));
            edits
        }
        "authorization" | "proxy-authorization" => authorization(scan, value).into_iter().collect(),
        "sec-websocket-protocol" => {
            let names = [""].into_iter().chain(value.split(','));
            let offers = names.zip(pieces(','));
            offers
                .filter_map(|(before, (start, offer))| Some(subprotocol(scan, before, offer)?.moved_by(start)))
                .collect()
        }
        _ => {
            // Keys for caches, sockets and idempotency are no secrets, but whatever stands under `X-Auth` is.
            let secrecy = match scan.names.judge(&name, false) {
                Some(Secrecy::Likely) if name.ends_with("auth") => Secrecy::Token,
                secrecy => secrecy.filter(|it| *it > Secrecy::Parameter).unwrap_or(Secrecy::None),
            };
            let is_signed = secrecy == Secrecy::Possible && value.split([',', ' ']).any(is_generated);
            match is_signed || is_secret(secrecy, value, Flow::Sent) {
                true => vec![scan.secret(value, secrecy)],
                false => scan.document(value, ""),
            }
        }
    }
}

/// Every value goes but a short, plain one under a plain name, such as `theme=dark`.
fn cookie(scan: Scan<'_>, pair: &str) -> Option<Edit> {
    let (name, value) = pair.split_once('=').unwrap_or(("", pair));
    let (secrecy, decoded) =
        (scan.names.judge(name, false), Escape::Percent.decode(value.trim_end().trim_matches('"')));
    let is_credential = name.is_empty()
        || secrecy > Some(Secrecy::Parameter)
        || SIGNING_IN.iter().any(|word| name.to_ascii_lowercase().contains(word) && !name.contains("side"));
    let is_data = !is_credential && is_plain(&decoded.text) && words(&decoded.text).len() <= 2;
    let start = pair.len() - value.trim_start_matches('"').len();
    let is_hidden = !is_data && !scan.names.is_exempt(name) && is_secret(Secrecy::Password, &decoded.text, Flow::Sent);
    is_hidden.then(|| {
        let edit = match is_credential || is_generated(&decoded.text) && !is_plain(&decoded.text) {
            true => scan.secret(&decoded.text, Secrecy::Token),
            false => Edit { range: 0..decoded.text.len(), with: scan.known.marker(&decoded.text) },
        };
        decoded.as_written(edit).moved_by(start)
    })
}

fn authorization(scan: Scan<'_>, value: &str) -> Option<Edit> {
    let (scheme, credential) = value.split_once(' ').unwrap_or(("", value));
    if is_in("basic", scheme)
        && let Ok(pair) = BASE64_STANDARD.decode(credential)
        && let Some((_, password)) = String::from_utf8_lossy(&pair).split_once(':')
    {
        scan.known.keep_password(password);
    }
    let is_hidden = is_secret(Secrecy::Password, credential, Flow::Sent);
    is_hidden.then(|| scan.secret(credential, Secrecy::Token).moved_by(value.len() - credential.len()))
}

/// A browser's socket can carry a token nowhere else. It may follow its name, or a prefix as in `bearer.TOKEN`.
fn subprotocol(scan: Scan<'_>, before: &str, offer: &str) -> Option<Edit> {
    let last = offer.trim().rsplit('.').next()?;
    let is_named = scan.names.judge(before, false) >= Some(Secrecy::Likely) && !before.contains('.') && !is_plain(last);
    let is_hidden = is_secret(if is_named { Secrecy::Token } else { Secrecy::Possible }, last, Flow::Sent);
    is_hidden.then(|| scan.secret(last, Secrecy::Token).moved_by(offer.trim_end().len() - last.len()))
}
