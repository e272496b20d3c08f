//! Finds the parts of a text that look like noise, using regular expressions. Each applies only in certain places, such
//! as `id` attributes.

use std::sync::LazyLock;

use regex::bytes::{Regex, RegexBuilder};

use super::forms::Place::{Class, Hidden, Id, Reference, Shown, Style};
use super::forms::{Form, Place, Span};
use crate::model::value::patterns::{COUNTED_CLASS, COUNTED_ID, HASHED_CLASS, LIBRARY_ID, REACT_ID, UUID};
use crate::model::value::spelling::is_hard_to_say;

/// Whether a field, an attribute or a JSON key of this name has a per-request value, such as a nonce or a CSRF token.
pub(in crate::compare) fn is_token_name(name: &str) -> bool {
    static NAME: LazyLock<Regex> = LazyLock::new(|| compile(&format!("{TOKEN_NAME}$")));
    NAME.is_match(name.as_bytes())
}

/// Whether a number under this JSON key says how long the server took.
pub(in crate::compare) fn is_timing_name(name: &str) -> bool {
    static NAME: LazyLock<Regex> = LazyLock::new(|| {
        compile(r"(?i)^(?:took|elapsed|(?:query|execution|processing|response|render)_?(?:time|ms))(?:_?(?:time|ms))*$")
    });
    NAME.is_match(name.as_bytes())
}

/// Finds every match in `text`, in the order of [`PATTERNS`]. The matches may overlap.
pub(super) fn find(text: &str, place: Place) -> Vec<Span> {
    static REGEXES: LazyLock<Vec<Regex>> = LazyLock::new(|| {
        let sources = PATTERNS.iter().map(|pattern| pattern.regex.replace("NAME", TOKEN_NAME));
        sources.map(|source| compile(&source)).collect()
    });
    let mut spans = Vec::new();
    for (pattern, regex) in PATTERNS.iter().zip(REGEXES.iter()) {
        // Most texts match nothing, and `is_match` finds that out faster than a search for groups does.
        if !pattern.places.contains(&place) || !regex.is_match(text.as_bytes()) {
            continue;
        }
        for groups in regex.captures_iter(text.as_bytes()) {
            if let Some(last_group) = groups.iter().flatten().last()
                && let Some(found) = text.get(last_group.range())
                && is_worth_marking(pattern.form, found)
            {
                spans.push(Span::new(pattern.form, last_group.range()));
            }
        }
    }
    spans
}

/// A regular expression for one kind of noise.
struct Pattern {
    form: Form,
    /// The pattern is looked for only in these places.
    places: &'static [Place],
    /// The noise is the last group that takes part in a match, or else the whole match. `NAME` stands for
    /// [`TOKEN_NAME`].
    regex: &'static str,
}

const fn pattern(form: Form, places: &'static [Place], regex: &'static str) -> Pattern {
    Pattern { form, places, regex }
}

/// Matches the usual names of per-request values, such as nonces, CSRF tokens and trace ids.
const TOKEN_NAME: &str = "(?i:nonce|token|[cx]srf[a-z_-]*|(?:request|trace|span|correlation|build|session)[_-]?id|etag\
    |session[_-]?(?:hash|key)|idempotency[_-]?key|integrity|traceparent|sentry-trace|__viewstate|__eventvalidation)";

const ANYWHERE: &[Place] = &[Shown, Id, Reference, Class, Style, Hidden];
const UNSEEN: &[Place] = &[Id, Reference, Class, Style, Hidden];
const IDS_AND_CLASSES: &[Place] = &[Id, Reference, Class];
const PLACES_WITH_URLS: &[Place] = &[Style, Hidden];

/// Where two matches overlap and are trusted equally, the earlier pattern wins.
const PATTERNS: &[Pattern] = &[
    // A `data:` URL looks random, but is real content.
    pattern(Form::Content, ANYWHERE, r"data:[\w/+.=;-]*;base64,[\w+/=]+"),
    pattern(Form::Uuid, ANYWHERE, UUID),
    // A port follows the host of a URL, which may be percent-encoded, or a loopback address.
    pattern(
        Form::Port,
        ANYWHERE,
        r"(?:(?://|%2F%2F)[\w.-]+|\blocalhost|\b127\.0\.0\.1|\[::1\])(?::|%3A)(\d{2,5})\b",
    ),
    pattern(Form::FrameworkId, UNSEEN, REACT_ID),
    pattern(Form::FrameworkId, UNSEEN, LIBRARY_ID),
    pattern(Form::Counter, &[Id, Reference, Hidden], COUNTED_ID),
    pattern(Form::Counter, &[Class, Style], COUNTED_CLASS),
    // A token follows its name in JSON, in a script, in a query, or in a content security policy.
    pattern(
        Form::NamedToken,
        &[Hidden],
        r#"NAME\\?["']?\s?[:=]\s?\\?["']([\w+/=.:-]{8,})|NAME=([\w%+/=.-]{8,})|\bnonce-([\w+/=-]{8,})"#,
    ),
    // Vite adds `?t=` to a module's URL only after its file is edited, so an empty match marks where that would be.
    pattern(
        Form::CacheBuster,
        PLACES_WITH_URLS,
        r"\.(?:m?[jt]sx?|vue|svelte|s?css|less)\b((?:\?t=1\d{12}\b)?)",
    ),
    // Some parameters are cache-busters by their name, and any is one if its value is a random fraction.
    pattern(
        Form::CacheBuster,
        PLACES_WITH_URLS,
        r"[?&](?:_|_t|_rsc|cb|nocache|cache_?bust\w*)=([\w.-]+)|[?&](?:\w+=)?(0\.\d{8,})",
    ),
    // Others are cache-busters only if their value is a timestamp.
    pattern(
        Form::CacheBuster,
        PLACES_WITH_URLS,
        r"[?&](?:(?:t|ts|v|timestamp)=)?(1\d{9}(?:\d{3})?)\b",
    ),
    // Socket.IO adds a timestamp to each poll, and Vite adds a version hash to each dependency.
    pattern(
        Form::CacheBuster,
        PLACES_WITH_URLS,
        r"&transport=\w+&t=([\w.-]+)|[?&]v=([0-9a-f]{8,64})\b",
    ),
    // The next three patterns match ISO 8601, an HTTP date or `H:MM:SS`, and a Unix timestamp.
    pattern(
        Form::Time,
        ANYWHERE,
        r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[+-]\d\d:\d\d)?",
    ),
    pattern(
        Form::Time,
        ANYWHERE,
        r"\b[A-Z][a-z]{2}, \d\d [A-Z][a-z]{2} \d{4} \d\d:\d\d:\d\d GMT|\b\d?\d:\d\d:\d\d\b",
    ),
    pattern(Form::Time, ANYWHERE, r"\b[12]\d{9}(?:\d{3})?(?:\.\d+)?\b"),
    // A server may say how long it took, as in "generated in 0.012 seconds".
    pattern(
        Form::Timing,
        &[Shown, Hidden],
        r"(?i)\b(?:took|(?:generated|rendered|served|executed|processed|results?|rows?) in|(?:query|execution|response|render|processing) time):? (\d+(?:\.\d+)? ?ms|\d\.\d{2,} ?s)(?:ec(?:ond)?s?)?\b",
    ),
    // Turbopack's CSS modules have the hash in the middle, and what follows it is content.
    pattern(Form::ToolHash, &[Class, Style], r"\bmodule__([\w-]{6})__"),
    pattern(Form::Content, &[Class, Style], r"\bmodule__[\w-]{6}(__[\w-]+)"),
    // esbuild ends a file's name with eight characters of Base32.
    pattern(Form::ToolHash, PLACES_WITH_URLS, r"-([A-Z2-7]{8})\.(?:m?js|css)\b"),
    // styled-components adds a second class, which is a bare hash.
    pattern(
        Form::ToolHash,
        &[Class, Style],
        r"\bsc-[A-Za-z0-9-]{5,12} (?:sc-[\w-]+ )*([A-Za-z]{5,7})\b",
    ),
    pattern(Form::ToolHash, UNSEEN, HASHED_CLASS),
    // CSS modules have classes such as `Cart_total__a1B2c` with webpack, and `_total_1h2j3_12` with Vite.
    pattern(
        Form::ToolHash,
        &[Class, Style],
        r"[A-Za-z0-9]_[A-Za-z0-9-]+___?([\w-]{5})(?:[^\w-]|$)|\b_[\w-]+?_([a-z0-9]{5})_\d+\b",
    ),
    // The name of any other asset may end in a hash.
    pattern(
        Form::Suffix,
        PLACES_WITH_URLS,
        r"(?:[./_-]([0-9a-f]{6,64})|[.-]([\w-]{8})|[./-]([A-Za-z0-9]{6,20}))(?:\.(?:chunk|min|bundle))?\.(?:m?js|css|wasm|woff2?|ttf|svg|png|jpe?g|webp|avif|gif)\b",
    ),
    // A utility class that ends in a hex colour, such as `bg-ff00aa`, is real content.
    pattern(
        Form::Content,
        &[Class],
        r"\b(?:bg|text|colou?r|border|fill|stroke)-[0-9a-fA-F]{6}\b",
    ),
    pattern(Form::NanoId, &[Id, Reference], r"(?:^|[_-])([\w-]{21})$"),
    // An id of random bytes in Base64 is recognised by its `=` padding.
    pattern(Form::FrameworkId, &[Id, Reference], r"^[\w+/]{6,}==?$"),
    // The next two patterns are loose: any short id, long numeric suffix or last part of a name may be random.
    pattern(Form::RandomId, &[Id, Reference], r"^[A-Za-z0-9]{6,15}$|[_-](\d{7,})$"),
    pattern(Form::Suffix, IDS_AND_CLASSES, r"[_-]([A-Za-z0-9]{5,})"),
    // A style sheet names hashed classes in its selectors.
    pattern(
        Form::Suffix,
        &[Style],
        r"\.[\w-]+[_-]([A-Za-z0-9]{5,})|\.([A-Za-z]{5,7})[{:]",
    ),
    // A long word may be a token. In visible text, only a hexadecimal one counts.
    pattern(Form::Token, &[Shown], r"\b[0-9a-f]{16,}\b"),
    pattern(Form::Token, &[Id, Reference, Hidden], r"[\w+/]{20,}==?|[\w-]{16,}"),
];

/// Filters out the plain lower-case words that the loosest patterns also match. Marking those would leave too little
/// text to align the runs by.
fn is_worth_marking(form: Form, found: &str) -> bool {
    let has_digit = found.bytes().any(|byte| byte.is_ascii_digit());
    let has_capital = found.bytes().any(|byte| byte.is_ascii_uppercase());
    match form {
        Form::Suffix | Form::RandomId => {
            let is_hexadecimal = found.bytes().all(|byte| byte.is_ascii_hexdigit());
            has_digit || has_capital || is_hexadecimal || is_hard_to_say(found)
        }
        // A real Nano ID nearly always has a capital in its first 14 characters, and a name with a random suffix does
        // not.
        Form::NanoId => found.bytes().take(14).any(|byte| byte.is_ascii_uppercase()),
        Form::Token => has_capital || has_digit && found.bytes().any(|byte| byte.is_ascii_lowercase()),
        _ => true,
    }
}

fn compile(pattern: &str) -> Regex {
    RegexBuilder::new(pattern)
        .unicode(false)
        .build()
        .expect("the built-in patterns are valid")
}
