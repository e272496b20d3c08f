//! Built-in lists of URLs: Chromium's own background requests, and well-known sign-in and payment pages.

use url::Url;

use super::host::Name;
use super::path::{RequestPath, glob};

/// The requests that Chromium sends of its own accord, by host and path.
const BACKGROUND: [(&str, &str); 22] = [
    ("update.googleapis.com", "/service/update2*"),
    ("clients2.google.com", "/service/update2*"),
    ("clients2.google.com", "/time/*"),
    ("clients2.google.com", "/domainreliability/*"),
    ("accounts.google.com", "/ListAccounts"),
    ("content-autofill.googleapis.com", "/v1/*"),
    ("optimizationguide-pa.googleapis.com", "/v1:*"),
    ("optimizationguide-pa.googleapis.com", "/downloads"),
    ("safebrowsing.googleapis.com", "/v*"),
    ("passwordsleakcheck-pa.googleapis.com", "/v1/leaks:*"),
    ("clientservices.googleapis.com", "/chrome-variations/*"),
    ("clientservices.googleapis.com", "/uma/*"),
    ("android.clients.google.com", "/checkin"),
    ("android.clients.google.com", "/c2dm/*"),
    ("connectivitycheck.gstatic.com", "/generate_204"),
    ("www.gstatic.com", "/generate_204"),
    ("www.gstatic.com", "/chrome/*"),
    ("www.google.com", "/async/*"),
    ("www.googleapis.com", "/affiliation/*"),
    ("redirector.gvt1.com", "/edgedl/*"),
    ("edgedl.me.gvt1.com", "/edgedl/*"),
    ("dl.google.com", "/release2/chrome_component/*"),
];

/// The pages of well-known sign-in and payment providers, by host and path.
const SIGN_IN_OR_PAYMENT: [(&str, &str); 40] = [
    ("accounts.google.com", "*"),
    ("pay.google.com", "*"),
    ("payments.google.com", "*"),
    ("login.microsoftonline.com", "*"),
    ("login.microsoft.com", "*"),
    ("login.live.com", "*"),
    ("*.b2clogin.com", "*"),
    ("appleid.apple.com", "*"),
    ("idmsa.apple.com", "*"),
    ("account.apple.com", "*"),
    ("github.com", "/login*"),
    ("github.com", "/session*"),
    ("gitlab.com", "/users/sign_in*"),
    ("gitlab.com", "/oauth/*"),
    ("*.facebook.com", "/login*"),
    ("*.facebook.com", "*/dialog/oauth*"),
    ("www.linkedin.com", "*/login*"),
    ("www.amazon.com", "/ap/*"),
    ("*signin.aws.amazon.com", "*"),
    ("*.amazoncognito.com", "*"),
    ("id.atlassian.com", "*"),
    ("login.salesforce.com", "*"),
    ("login.yahoo.com", "*"),
    ("*.okta.com", "*"),
    ("*.auth0.com", "*"),
    ("*.onelogin.com", "*"),
    ("*.duosecurity.com", "*"),
    ("connect.stripe.com", "*"),
    ("checkout.stripe.com", "*"),
    ("js.stripe.com", "*"),
    ("buy.stripe.com", "*"),
    ("billing.stripe.com", "*"),
    ("paypal.com", "*"),
    ("*.paypal.com", "*"),
    ("*.braintreegateway.com", "*"),
    ("*.adyen.com", "*"),
    ("*.klarna.com", "*"),
    ("*.squarecdn.com", "*"),
    ("checkout.shopify.com", "*"),
    ("*.plaid.com", "*"),
];

pub(crate) fn is_sign_in_or_payment(url: &Url) -> bool {
    let path = percent_encoding::percent_decode_str(url.path())
        .decode_utf8_lossy()
        .to_lowercase();
    Name::of(url).is_some_and(|name| is_listed(&SIGN_IN_OR_PAYMENT, &name, &path))
}

pub(super) fn is_background(name: &Name, path: &RequestPath) -> bool {
    is_listed(&BACKGROUND, name, path.exact())
}

/// In `list`, a host may start with `*`, and a path may have `*` anywhere.
fn is_listed(list: &[(&str, &str)], name: &Name, path: &str) -> bool {
    let Name::Domain(domain) = name else { return false };
    list.iter().any(|(host_pattern, path_pattern)| {
        let host_matches = match host_pattern.strip_prefix('*') {
            Some(suffix) => domain.ends_with(suffix),
            None => host_pattern == domain,
        };
        host_matches && glob(&path_pattern.split('*').collect::<Vec<_>>(), path)
    })
}
