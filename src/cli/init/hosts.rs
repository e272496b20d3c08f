//! Finds the public hosts that a project's files name, and which of them the files call production.

use url::{Host, Url};

use super::files::{Files, Found, Setting, words_of};

const FILES: [&str; 9] = [
    ".env",
    "package.json",
    "vercel.json",
    "netlify.toml",
    "wrangler.",
    "vite.config.",
    "next.config.",
    "nuxt.config.",
    "playwright.config.",
];
/// A key that ends with one of these words may hold a host without a scheme.
const ADDRESS_WORDS: [&str; 7] = ["host", "hostname", "domain", "url", "uri", "origin", "endpoint"];
const PRODUCTION_WORDS: [&str; 3] = ["prod", "production", "live"];
/// With one of these beside it, a word such as `prod` does not mean production.
const DOUBTING_WORDS: [&str; 7] = ["non", "pre", "reload", "preview", "example", "sample", "template"];
/// Projects point at these domains, but do not own them.
const THIRD_PARTY_DOMAINS: [&str; 7] = [
    "github.com",
    "gitlab.com",
    "npmjs.com",
    "jsdelivr.net",
    "unpkg.com",
    "fonts.googleapis.com",
    "sentry.io",
];
const LOCAL_DOMAINS: [&str; 3] = ["localhost", "local", "internal"];

#[derive(Default)]
pub(super) struct Hosts {
    pub(super) production: Vec<Found<String>>,
    /// The other public hosts, which may or may not be production.
    pub(super) others: Vec<Found<String>>,
    /// The keys of the production settings whose value has an address that cannot be parsed with certainty.
    pub(super) unreadable: Vec<Found<String>>,
}

impl Hosts {
    pub(super) fn of(files: &Files<'_>) -> Self {
        let mut production = Vec::new();
        let mut others = Vec::new();
        let mut unreadable = Vec::new();
        // The file has the custom domain of a GitHub Pages site.
        for (file, text) in files.texts(&["CNAME"]) {
            let host = url_in(&format!("https://{}", text.trim())).and_then(|url| own_public_host(&url));
            production.extend(host.map(|value| Found {
                value,
                file: file.into(),
            }));
        }
        for setting in files.settings(&FILES) {
            let address = address_in(&setting);
            if address.is_none() && setting.value.contains("://") && is_production(&setting) {
                unreadable.push(setting.found(setting.key().to_owned()));
            }
            let Some(host) = address.and_then(|url| own_public_host(&url)) else {
                continue;
            };
            if is_production(&setting) {
                production.push(setting.found(host));
            } else if setting.file != "package.json" && !setting.key().starts_with('$') {
                others.push(setting.found(host));
            }
        }
        let mut seen = std::collections::HashSet::new();
        production.retain(|host| seen.insert(host.value.clone()));
        others.retain(|host| seen.insert(host.value.clone()));
        Self {
            production,
            others,
            unreadable,
        }
    }
}

/// Returns the URL that a setting holds, or the host that it holds as a URL.
pub(super) fn address_in(setting: &Setting) -> Option<Url> {
    if setting.value.contains("://") {
        return url_in(&setting.value);
    }
    let last_word = words_of(setting.key()).pop()?;
    if !ADDRESS_WORDS.contains(&last_word.as_str()) || setting.value.starts_with(['/', '.']) {
        return None;
    }
    url_in(&format!("https://{}", setting.value))
}

/// A password with an unescaped `/` or `#` makes a part of the credentials parse as the host. The `@` then comes after
/// it, so such a URL is not used. Nor is a list of addresses, whose comma ends up in the host.
fn url_in(text: &str) -> Option<Url> {
    let url = Url::parse(text).ok()?;
    let is_list = url.host_str().is_some_and(|host| host.contains(','));
    (!is_list && !url[url::Position::BeforePath..].contains('@')).then_some(url)
}

pub(super) fn is_production(setting: &Setting) -> bool {
    if setting.file == "package.json" {
        return setting.keys == ["homepage"];
    }
    // A redirect's target is as likely to be another party's.
    if setting.is_within("redirects") {
        return false;
    }
    let words = words_of(&format!("{} {}", setting.file, setting.keys.join(" ")));
    let has_any = |wanted: &[&str]| words.iter().any(|word| wanted.contains(&word.as_str()));
    has_any(&PRODUCTION_WORDS) && !has_any(&DOUBTING_WORDS)
}

/// Returns the URL's host in its normal form, unless it is an IP address, a local name or a third party's.
fn own_public_host(url: &Url) -> Option<String> {
    // The host of a scheme such as `postgres:` is not normalised until it is parsed again.
    let Ok(Host::Domain(host)) = Host::parse(url.host_str()?) else {
        return None;
    };
    let is_label =
        |label: &str| !label.is_empty() && label.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
    let is_under = |domain: &&str| host == *domain || host.ends_with(&format!(".{domain}"));
    let is_public = host.contains('.') && host.split('.').all(is_label) && !LOCAL_DOMAINS.iter().any(is_under);
    (is_public && !THIRD_PARTY_DOMAINS.iter().any(is_under)).then_some(host)
}
