//! Secrets that their own form gives away, whatever their name.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::values::is_mixed;
use crate::run::holds_marker;

/// The secret is the last group that took part in the match, or else all of it. These are safe to replace in a script.
const ISSUED: &[&str] = &[
    // PEM, with its line ends as they are or escaped, and perhaps cut off.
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
/// A script may hold these as its own constants, or be broken by their loss.
const IN_DATA: &[&str] = &[
    // Of a JWT only the signature goes, so that a replayed app can still decode it.
    r"eyJ[\w-]{6,}\.[\w-]{3,}\.([\w-]+)",
    r"\bAIza[\w-]{35}",
    r#"://[^\s/?#@:"'<>]*:([^\s/?#"'<>]+)@"#,
];

fn compile(patterns: &[&str]) -> Regex {
    Regex::new(&format!("(?-u){}", patterns.join("|"))).expect("the built-in patterns are valid")
}

pub(super) fn in_code(text: &[u8]) -> Vec<Range<usize>> {
    static PATTERN: LazyLock<Regex> = LazyLock::new(|| compile(ISSUED));
    secrets(&PATTERN, text)
}

pub(super) fn in_data(text: &[u8]) -> Vec<Range<usize>> {
    static PATTERN: LazyLock<Regex> = LazyLock::new(|| compile(IN_DATA));
    static SCHEME: LazyLock<Regex> = LazyLock::new(|| compile(&[r"(?:[Bb]earer|Basic) ([\w.~+/=-]{8,})"]));
    let is_credential = |span: &Range<usize>| {
        str::from_utf8(&text[span.clone()]).is_ok_and(|it| is_mixed(it) && !it.starts_with("eyJ"))
    };
    [in_code(text), secrets(&PATTERN, text), secrets(&SCHEME, text).into_iter().filter(is_credential).collect()]
        .concat()
}

fn secrets(pattern: &Regex, text: &[u8]) -> Vec<Range<usize>> {
    // Most texts hold none, and setting out to capture costs more than the search.
    let found = pattern.is_match(text).then(|| pattern.captures_iter(text)).into_iter().flatten();
    found
        .filter_map(|groups| groups.iter().flatten().last())
        .filter(|it| !holds_marker(it.as_bytes()))
        .map(|it| it.range())
        .collect()
}

/// The part of a value that is secret: all of it, but for a scheme, and a JWT's claims.
pub(super) fn secret_part(value: &str) -> Range<usize> {
    static KEPT: LazyLock<Regex> =
        LazyLock::new(|| compile(&[r"^\s*(?:(?i:bearer|basic) )?(?:eyJ[\w-]{6,}\.[\w-]{3,}\.)?"]));
    let (start, end) = (KEPT.find(value.as_bytes()).map_or(0, |kept| kept.end()), value.trim_end().len());
    if start < end { start..end } else { 0..value.len() }
}

/// Numbers that have a card network's prefix and length, and a right check digit.
pub(super) fn card_numbers(text: &str) -> impl Iterator<Item = Range<usize>> {
    static RUN: LazyLock<Regex> =
        LazyLock::new(|| compile(&[r"\b[2-6]\d{3}(?:\d{11,12}|(?:[ -]\d{4}){3}|[ -]\d{6}[ -]\d{5})\b"]));
    let bytes = text.as_bytes();
    let is_part_of_more = |span: &Range<usize>| {
        let goes_on = |mark: Option<&u8>, next: Option<&u8>| {
            matches!(mark, Some(b'.' | b'-')) && next.is_some_and(u8::is_ascii_alphanumeric)
        };
        let before = |by: usize| bytes.get(span.start.wrapping_sub(by));
        goes_on(before(1), before(2)) || goes_on(bytes.get(span.end), bytes.get(span.end + 1))
    };
    RUN.find_iter(bytes)
        .map(|found| found.range())
        .filter(move |span| !is_part_of_more(span) && is_card(&bytes[span.clone()]))
}

fn is_card(number: &[u8]) -> bool {
    let digits: Vec<_> =
        number.iter().filter(|byte| byte.is_ascii_digit()).map(|byte| u32::from(byte - b'0')).collect();
    let prefix = digits.iter().take(4).fold(0, |sum, digit| 10 * sum + digit);
    let has_network = match digits.len() {
        15 => matches!(prefix, 3400..3500 | 3700..3800),
        _ => matches!(prefix, 2221..=2720 | 3528..=3589 | 4000..5000 | 5100..5600 | 6011 | 6200..6300 | 6440..6600),
    };
    let luhn = digits.iter().rev().enumerate().map(|(at, digit)| digit << (at % 2)).map(|it| it / 10 + it % 10);
    has_network && luhn.sum::<u32>() % 10 == 0
}
