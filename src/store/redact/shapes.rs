//! Finds the secrets that can be recognised by their format alone, such as API keys, JWTs and card numbers.
//!
//! In each pattern, the secret is the last group that took part in the match, or else the whole match.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::values::{is_generated, is_mixed, is_readable_text, is_slug};
use crate::model::run::contains_marker;

/// The shortest card numbers, those of American Express, have this many digits.
pub(super) const MIN_CARD_DIGITS: usize = 15;

/// These match keys that a service has issued. They are so distinctive that they can be replaced even in a script.
const ISSUED_KEYS: &[&str] = &[
    // A PEM key may have its line ends escaped, and may be cut off.
    r"-----BEGIN [A-Z ]*PRIVATE KEY(?: BLOCK)?-----(?:\s|\\+[rn])*((?:[\w+/=:,\s]|\\+[rn/]|-\w){40,}[\w+/=])",
    // GitHub, GitLab, npm, PyPI, Hugging Face and Docker.
    r"\b(?:gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{30,}|gl(?:pat|rt|dt|ptt)-[\w-]{20,}|npm_[A-Za-z0-9]{30,})",
    r"\b(?:pypi-AgE[\w-]{30,}|hf_[A-Za-z0-9]{30,}|dckr_pat_[\w-]{20,})",
    // Stripe, Shopify and Square.
    r"\b(?:[sr]k_(?:live|test)_[A-Za-z0-9]{16,}|whsec_[A-Za-z0-9+/]{20,}|shp(?:at|ss|ca|pa)_[0-9a-f]{32}|sq0(?:atp|csp)-[\w-]{22,})",
    // Anthropic and OpenAI.
    r"\bsk-(?:(?:ant|proj|svcacct|admin|or)-[\w-]{20,}|[A-Za-z0-9]{32,})",
    // AWS, Google, DigitalOcean and Vault.
    r"\b(?:A[KS]IA[A-Z0-9]{16}\b|ya29\.[\w-]{20,}|GOCSPX-[\w-]{20,}|do[opr]_v1_[0-9a-f]{64}|hv[sb]\.[\w-]{24,})",
    // Slack, Discord, SendGrid, Linear and Supabase.
    r"\b(?:xox[abeprs]-[\w-]{15,}|xapp-\d-[\w-]{15,}|SG\.[\w-]{16,}\.[\w-]{16,}|lin_api_\w{30,}|sb_secret_[\w-]{20,})",
    r"hooks\.slack\.com/services/\w+/\w+/(\w{20,})|discord(?:app)?\.com/api/webhooks/\d+/([\w-]{30,})",
];
/// These are not applied to scripts, which may contain such values as constants and break without them.
const IN_DATA: &[&str] = &[
    // Only a JWT's signature is redacted, so that the app can still decode the claims when the run is replayed.
    r"eyJ[\w-]{6,}\.[\w-]{3,}\.([\w-]+)",
    // A Google API key is often meant to be public.
    r"\bAIza[\w-]{35}",
    // The password in a URL such as `postgres://user:PASSWORD@host`.
    r#"://[^\s/?#@:"'<>]*:([^\s/?#"'<>]+)@"#,
];

fn compile(patterns: &[&str]) -> Regex {
    Regex::new(&format!("(?-u){}", patterns.join("|"))).expect("the built-in patterns are valid")
}

/// Finds the secrets that can safely be removed from a script.
pub(super) fn in_code(text: &[u8]) -> Vec<Range<usize>> {
    static PATTERN: LazyLock<Regex> = LazyLock::new(|| compile(ISSUED_KEYS));
    secrets(&PATTERN, text)
}

/// Finds the secrets in any text that is not a script.
pub(super) fn in_data(text: &[u8]) -> Vec<Range<usize>> {
    static PATTERN: LazyLock<Regex> = LazyLock::new(|| compile(IN_DATA));
    static SCHEME: LazyLock<Regex> = LazyLock::new(|| compile(&[r"(?:[Bb]earer|Basic) ([\w.~+/=-]{8,})"]));
    // The word after "Bearer" may be prose. A JWT there is left to its own pattern, which keeps its claims.
    let is_credential = |span: &Range<usize>| {
        str::from_utf8(&text[span.clone()]).is_ok_and(|word| is_mixed(word) && !word.starts_with("eyJ"))
    };
    let after_schemes = secrets(&SCHEME, text).into_iter().filter(is_credential).collect();
    [in_code(text), secrets(&PATTERN, text), after_schemes, in_links(text)].concat()
}

/// Finds the tokens in the paths of links that sign their owner in, such as `/reset-password/TOKEN`.
fn in_links(text: &[u8]) -> Vec<Range<usize>> {
    const PURPOSES: &str = "reset|recover|invit|verif|activat|magic|unlock|confirm|set[-_]?password|passwords";
    static LINK: LazyLock<Regex> = LazyLock::new(|| {
        // Matches a segment such as `/reset-password` or `/email_verification`, and captures up to three more.
        compile(&[&format!(
            r"/(?:\w{{1,20}}[-_])?(?i:{PURPOSES})[\w-]{{0,30}}((?:/[\w.~:=%-]+){{1,3}})"
        )])
    });
    let mut tokens = Vec::new();
    for path in LINK.captures_iter(text).filter_map(|groups| groups.get(1)) {
        let mut start = path.start();
        for segment in str::from_utf8(path.as_bytes()).unwrap_or_default().split('/') {
            // Punctuation after the link is not part of the token.
            let token = segment.trim_end_matches(['.', ':']);
            if is_link_token(token) && !contains_marker(token.as_bytes()) {
                let secret = secret_part(token);
                tokens.push(start + secret.start..start + secret.end);
            }
            start += segment.len() + 1;
        }
    }
    tokens
}

/// Whether a segment of a path is a token, and not the name of a file, a page or an article.
fn is_link_token(segment: &str) -> bool {
    // A file name ends in an extension of up to five characters.
    let is_file = segment
        .rsplit_once('.')
        .is_some_and(|(_, extension)| (1..=5).contains(&extension.len()));
    if is_file || is_readable_text(segment) || is_slug(segment) {
        return false;
    }
    is_generated(segment) || (segment.len() >= 8 && is_mixed(segment))
}

/// Returns the range of the secret in each match, except where it has been redacted already.
fn secrets(pattern: &Regex, text: &[u8]) -> Vec<Range<usize>> {
    let mut ranges = Vec::new();
    // Most texts have no match, and `is_match` is cheaper than setting up captures.
    if !pattern.is_match(text) {
        return ranges;
    }
    for groups in pattern.captures_iter(text) {
        if let Some(secret) = groups.iter().flatten().last()
            && !contains_marker(secret.as_bytes())
        {
            ranges.push(secret.range());
        }
    }
    ranges
}

/// Returns the range of a value to redact: all of it, except for a `Bearer` or `Basic` prefix and a JWT's header and
/// claims.
pub(super) fn secret_part(value: &str) -> Range<usize> {
    static KEPT: LazyLock<Regex> =
        LazyLock::new(|| compile(&[r"^\s*(?:(?i:bearer|basic) )?(?:eyJ[\w-]{6,}\.[\w-]{3,}\.)?"]));
    let start = KEPT.find(value.as_bytes()).map_or(0, |kept| kept.end());
    let end = value.trim_end().len();
    if start < end { start..end } else { 0..value.len() }
}

/// Finds the numbers that have a card network's prefix and length, and a valid check digit.
pub(super) fn card_numbers(text: &str) -> impl Iterator<Item = Range<usize>> {
    // Matches 15 or 16 digits, ungrouped or grouped as 4-4-4-4 or 4-6-5.
    static CANDIDATE: LazyLock<Regex> =
        LazyLock::new(|| compile(&[r"\b[2-6]\d{3}(?:\d{11,12}|(?:[ -]\d{4}){3}|[ -]\d{6}[ -]\d{5})\b"]));
    let bytes = text.as_bytes();
    // Digits that are joined to others by a dot or a dash are a piece of a decimal or of an id.
    let is_part_of_more = |span: &Range<usize>| {
        let continues = |mark: Option<&u8>, next: Option<&u8>| {
            matches!(mark, Some(b'.' | b'-')) && next.is_some_and(u8::is_ascii_alphanumeric)
        };
        let before = |by: usize| bytes.get(span.start.wrapping_sub(by));
        continues(before(1), before(2)) || continues(bytes.get(span.end), bytes.get(span.end + 1))
    };
    CANDIDATE
        .find_iter(bytes)
        .map(|found| found.range())
        .filter(move |span| !is_part_of_more(span) && is_card(&bytes[span.clone()]))
}

fn is_card(number: &[u8]) -> bool {
    let digits: Vec<_> = number
        .iter()
        .filter(|byte| byte.is_ascii_digit())
        .map(|byte| u32::from(byte - b'0'))
        .collect();
    let prefix = digits.iter().take(4).fold(0, |sum, digit| 10 * sum + digit);
    let has_network = match digits.len() {
        // This is American Express.
        15 => matches!(prefix, 3400..3500 | 3700..3800),
        // These are Mastercard, JCB, Visa, Discover and UnionPay.
        _ => matches!(prefix, 2221..=2720 | 3528..=3589 | 4000..5000 | 5100..5600 | 6011 | 6200..6300 | 6440..6600),
    };
    has_network && passes_luhn_check(&digits)
}

fn passes_luhn_check(digits: &[u32]) -> bool {
    let mut sum = 0;
    for (place, digit) in digits.iter().rev().enumerate() {
        let weighted = if place % 2 == 1 { 2 * digit } else { *digit };
        sum += weighted / 10 + weighted % 10;
    }
    sum % 10 == 0
}
