//! What noise looks like, and where each form of it is looked for.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::{Regex, RegexBuilder};

use super::randomness::has_consonant_run;
use Place::*;

/// Where a text stands. The more a person sees of it, the less is taken for noise.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(in crate::diff) enum Place {
    /// Text on the page, and attributes that are read out or displayed.
    #[default]
    Shown,
    /// An `id`, which other attributes refer to.
    Id,
    /// An attribute that names an element by its id.
    Reference,
    Class,
    /// A style sheet or a `style` attribute.
    Style,
    /// Any other attribute, a script, a URL, JSON or a console message.
    Hidden,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::diff) enum Form {
    /// Matched by the user's `ignore_patterns`.
    Ignored,
    /// Looks random but is not, such as an embedded image.
    Content,
    Uuid,
    FrameworkId,
    /// An id that a widget library numbers in order of creation.
    Counter,
    /// A short id, or its number, that may have been drawn at random.
    RandomId,
    /// Stands where a known build tool puts a hash.
    ToolHash,
    /// Ends a name, as a hash might.
    Suffix,
    /// Called a nonce, a token or a request id.
    NamedToken,
    /// Long, and perhaps random.
    Token,
    /// A token whose dashes do not divide it into a name and a suffix.
    NanoId,
    CacheBuster,
    Time,
    /// A duration, or a time to the minute, that the page's own clock may have given.
    PageTime,
    /// How long the server says that it took.
    Timing,
    Port,
    /// Where the app was, or is now.
    Origin,
}

impl Place {
    pub(in crate::diff) fn of_attribute(name: &str) -> Self {
        match name {
            "id" => Id,
            "class" => Class,
            "style" => Style,
            "for"
            | "form"
            | "list"
            | "headers"
            | "name"
            | "popovertarget"
            | "commandfor"
            | "aria-controls"
            | "aria-labelledby"
            | "aria-describedby"
            | "aria-owns"
            | "aria-activedescendant"
            | "aria-details"
            | "aria-errormessage" => Reference,
            "value" | "title" | "alt" | "placeholder" | "label" | "aria-label" | "d" | "points" => Shown,
            _ => Hidden,
        }
    }
}

impl Form {
    /// Whether one value must always become the same other value.
    pub(super) fn is_a_name(self) -> bool {
        !matches!(self, Self::Ignored | Self::CacheBuster | Self::Time | Self::PageTime | Self::Timing)
    }

    pub(super) fn noun(self) -> &'static str {
        match self {
            Self::Ignored | Self::Content => "ignored text",
            Self::Uuid => "UUID",
            Self::FrameworkId | Self::Counter | Self::RandomId | Self::NanoId => "generated id",
            Self::ToolHash | Self::Suffix => "hashed name",
            Self::NamedToken | Self::Token => "token",
            Self::CacheBuster => "cache-buster",
            Self::Time | Self::PageTime => "timestamp",
            Self::Timing => "timing",
            Self::Port => "port",
            Self::Origin => "moved origin",
        }
    }
}

/// Whether a field, attribute or JSON key of this name holds a value made for one request.
pub(in crate::diff) fn is_token_name(name: &str) -> bool {
    static NAME: LazyLock<Regex> = LazyLock::new(|| compile(&format!("{TOKEN_NAME}$")));
    NAME.is_match(name.as_bytes())
}

/// Whether a number under this JSON key says how long the server took.
pub(in crate::diff) fn is_timing_name(name: &str) -> bool {
    static NAME: LazyLock<Regex> = LazyLock::new(|| {
        compile(r"(?i)^(?:took|elapsed|(?:query|execution|processing|response|render)_?(?:time|ms))(?:_?(?:time|ms))*$")
    });
    NAME.is_match(name.as_bytes())
}

/// Every candidate in `text`, those of the stronger patterns first.
pub(super) fn find(text: &str, place: Place) -> impl Iterator<Item = (Form, Range<usize>)> {
    static COMPILED: LazyLock<Vec<Regex>> = LazyLock::new(|| {
        PATTERNS.iter().map(|(_, _, pattern)| compile(&pattern.replace("NAME", TOKEN_NAME))).collect()
    });
    let bytes = text.as_bytes();
    let patterns = PATTERNS.iter().zip(COMPILED.iter());
    let matching = patterns.filter(move |((_, places, _), regex)| places.contains(&place) && regex.is_match(bytes));
    matching.flat_map(move |(&(form, ..), regex)| {
        let spans = regex.captures_iter(bytes).filter_map(|groups| groups.iter().flatten().last().map(|it| it.range()));
        spans
            .filter(move |span| text.get(span.clone()).is_some_and(|found| may_be(form, found)))
            .map(move |span| (form, span))
    })
}

const TOKEN_NAME: &str = "(?i:nonce|token|[cx]srf[a-z_-]*|(?:request|trace|span|correlation|build|session)[_-]?id|etag\
    |session[_-]?(?:hash|key)|idempotency[_-]?key|integrity|traceparent|sentry-trace|__viewstate|__eventvalidation)";

const ANYWHERE: &[Place] = &[Shown, Id, Reference, Class, Style, Hidden];
const UNSEEN: &[Place] = &[Id, Reference, Class, Style, Hidden];
const NAMES: &[Place] = &[Id, Reference, Class];
const LINKS: &[Place] = &[Style, Hidden];

/// The value is the last group that took part in the match, or else the whole match.
const PATTERNS: &[(Form, &[Place], &str)] = &[
    (Form::Content, ANYWHERE, r"data:[\w/+.=;-]*;base64,[\w+/=]+"),
    (Form::Uuid, ANYWHERE, r"(?i)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"),
    (Form::Port, ANYWHERE, r"(?:(?://|%2F%2F)[\w.-]+|\blocalhost|\b127\.0\.0\.1|\[::1\])(?::|%3A)(\d{2,5})\b"),
    // React's useId, in each of its spellings.
    (Form::FrameworkId, UNSEEN, r":[rR][0-9a-zH]{1,12}:|«[rR][0-9a-zH]{1,12}»|_[rR]_[0-9a-zH]{1,12}_"),
    (Form::FrameworkId, UNSEEN, r"\bphx-[FG][\w-]{15}|\breact-aria\d+"),
    (
        Form::Counter,
        &[Id, Reference, Hidden],
        r"\b(?:(?:mui|mat|cdk|headlessui|radix|react-select|downshift|floating-ui|el-id|el-popper|ui-id|rc|pv_id|reka|bits)(?:[-_][a-z]+)*[-_]|ember|ext-gen|v-)\d+(?:-\d+)*\b",
    ),
    (Form::Counter, &[Class, Style], r"\b(?:jss|makeStyles-\w+-)\d+\b"),
    (
        Form::NamedToken,
        &[Hidden],
        r#"NAME\\?["']?\s?[:=]\s?\\?["']([\w+/=.:-]{8,})|NAME=([\w%+/=.-]{8,})|\bnonce-([\w+/=-]{8,})"#,
    ),
    // Vite stamps a module's address only once its file has been edited, so an empty one stands for none.
    (Form::CacheBuster, LINKS, r"\.(?:m?[jt]sx?|vue|svelte|s?css|less)\b((?:\?t=1\d{12}\b)?)"),
    (Form::CacheBuster, LINKS, r"[?&](?:_|_t|_rsc|cb|nocache|cache_?bust\w*)=([\w.-]+)|[?&](?:\w+=)?(0\.\d{8,})"),
    (Form::CacheBuster, LINKS, r"[?&](?:(?:t|ts|v|timestamp)=)?(1\d{9}(?:\d{3})?)\b"),
    // Socket.IO's polling, and the version that Vite adds to dependencies.
    (Form::CacheBuster, LINKS, r"&transport=\w+&t=([\w.-]+)|[?&]v=([0-9a-f]{8,64})\b"),
    (Form::Time, ANYWHERE, r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[+-]\d\d:\d\d)?"),
    (Form::Time, ANYWHERE, r"\b[A-Z][a-z]{2}, \d\d [A-Z][a-z]{2} \d{4} \d\d:\d\d:\d\d GMT|\b\d?\d:\d\d:\d\d\b"),
    (Form::Time, ANYWHERE, r"\b[12]\d{9}(?:\d{3})?(?:\.\d+)?\b"),
    (
        Form::Timing,
        &[Shown, Hidden],
        r"(?i)\b(?:took|(?:generated|rendered|served|executed|processed|results?|rows?) in|(?:query|execution|response|render|processing) time):? (\d+(?:\.\d+)? ?ms|\d\.\d{2,} ?s)(?:ec(?:ond)?s?)?\b",
    ),
    // Turbopack's CSS modules have the hash in the middle.
    (Form::ToolHash, &[Class, Style], r"\bmodule__([\w-]{6})__"),
    (Form::Content, &[Class, Style], r"\bmodule__[\w-]{6}(__[\w-]+)"),
    // esbuild's file names.
    (Form::ToolHash, LINKS, r"-([A-Z2-7]{8})\.(?:m?js|css)\b"),
    // Emotion, styled-components, styled-jsx, Svelte and Astro; then CSS modules, by webpack and by Vite.
    (Form::ToolHash, &[Class, Style], r"\bsc-[A-Za-z0-9-]{5,12} (?:sc-[\w-]+ )*([A-Za-z]{5,7})\b"),
    (Form::ToolHash, UNSEEN, r"\b(?:css|sc|jsx|svelte|astro)-([A-Za-z0-9]{5,16})\b"),
    (
        Form::ToolHash,
        &[Class, Style],
        r"[A-Za-z0-9]_[A-Za-z0-9-]+___?([\w-]{5})(?:[^\w-]|$)|\b_[\w-]+?_([a-z0-9]{5})_\d+\b",
    ),
    (
        Form::Suffix,
        LINKS,
        r"(?:[./_-]([0-9a-f]{6,64})|[.-]([\w-]{8})|[./-]([A-Za-z0-9]{6,20}))(?:\.(?:chunk|min|bundle))?\.(?:m?js|css|wasm|woff2?|ttf|svg|png|jpe?g|webp|avif|gif)\b",
    ),
    (Form::Content, &[Class], r"\b(?:bg|text|colou?r|border|fill|stroke)-[0-9a-fA-F]{6}\b"),
    (Form::NanoId, &[Id, Reference], r"(?:^|[_-])([\w-]{21})$"),
    // Random bytes in Base64, which its padding gives away.
    (Form::FrameworkId, &[Id, Reference], r"^[\w+/]{6,}==?$"),
    (Form::RandomId, &[Id, Reference], r"^[A-Za-z0-9]{6,15}$|[_-](\d{7,})$"),
    (Form::Suffix, NAMES, r"[_-]([A-Za-z0-9]{5,})"),
    (Form::Suffix, &[Style], r"\.[\w-]+[_-]([A-Za-z0-9]{5,})|\.([A-Za-z]{5,7})[{:]"),
    (Form::Token, &[Shown], r"\b[0-9a-f]{16,}\b"),
    (Form::Token, &[Id, Reference, Hidden], r"[\w+/]{20,}==?|[\w-]{16,}"),
];

/// Leaves out plain lower-case words, which would blur too much for things to be lined up.
fn may_be(form: Form, found: &str) -> bool {
    let has = |test: fn(&u8) -> bool| found.as_bytes().iter().any(test);
    match form {
        Form::Suffix | Form::RandomId => {
            let is_hexadecimal = !has(|byte| !byte.is_ascii_hexdigit());
            has(u8::is_ascii_digit) || has(u8::is_ascii_uppercase) || is_hexadecimal || has_consonant_run(found)
        }
        Form::NanoId => found.bytes().take(14).any(|byte| byte.is_ascii_uppercase()),
        Form::Token => has(u8::is_ascii_uppercase) || has(u8::is_ascii_digit) && has(u8::is_ascii_lowercase),
        _ => true,
    }
}

fn compile(pattern: &str) -> Regex {
    RegexBuilder::new(pattern).unicode(false).build().expect("the built-in patterns are valid")
}
