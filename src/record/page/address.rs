//! Reads the addresses that the browser reports for frames, which may not be valid URLs.

use std::sync::LazyLock;

use url::Url;

use crate::model::policy::is_sign_in_or_payment;

/// Whether this is the address of a sign-in or payment page, where everything that is entered is secret.
pub(crate) fn is_sensitive(address: &str) -> bool {
    Url::parse(address).is_ok_and(|url| is_sign_in_or_payment(&url))
}

/// Parses an address. Returns `about:blank` if it is missing or invalid.
pub(crate) fn url_or_blank(address: Option<String>) -> Url {
    static BLANK: LazyLock<Url> = LazyLock::new(|| Url::parse("about:blank").expect("this is a URL"));
    let url = address.and_then(|address| Url::parse(&address).ok());
    url.unwrap_or_else(|| BLANK.clone())
}
