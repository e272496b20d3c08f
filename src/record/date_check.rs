//! Notices when the app's server disagrees with the frozen date, and says so once.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock, OnceLock};

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use regex::bytes::{Regex, regex};
use serde_json::Value;
use time::OffsetDateTime;
use time::format_description::well_known::Rfc3339;

use crate::clock::{now_ms, rfc3339};
use crate::redact::Writer;
use crate::run::{Exchange, Message, Source, header};
use crate::terminal::warn;

const HOUR: i64 = 3_600_000;
const DAY: i64 = 24 * HOUR;
const MAX_SEARCHED_BYTES: usize = 1 << 20;

pub(crate) struct DateCheck {
    writer: Arc<Writer>,
    /// The frozen date, unless that is near enough to the real one.
    frozen: Option<i64>,
    is_said: AtomicBool,
    /// Either may come first.
    served_today: OnceLock<String>,
    has_failed_hydration: AtomicBool,
}

impl DateCheck {
    pub(crate) fn new(writer: Arc<Writer>, frozen: Option<i64>) -> Self {
        let frozen = frozen.filter(|frozen| frozen.abs_diff(now()) > HOUR.unsigned_abs());
        Self {
            writer,
            frozen,
            is_said: false.into(),
            served_today: OnceLock::new(),
            has_failed_hydration: false.into(),
        }
    }

    /// Looks at a decoded response that a page can read. Its `Date` header is no evidence, since every server sends one.
    pub(super) fn response(&self, line: &Exchange, body: &[u8]) {
        if self.frozen.is_none() || self.is_said.load(Ordering::Relaxed) || line.source != Source::Network {
            return;
        }
        let media_type = header(&line.response_headers, "content-type").unwrap_or_default();
        let is_data = ["json", "html", "text/plain"].iter().any(|word| media_type.contains(word));
        let body = if is_data { &body[..body.len().min(MAX_SEARCHED_BYTES)] } else { &[] };
        let is_readable =
            |(name, value): &&(String, String)| name != "set-cookie" || !value.to_lowercase().contains("httponly");
        let headers = line.response_headers.iter().filter(is_readable).map(|(_, value)| value.as_bytes());
        let address = line.url.split('?').next().unwrap_or_default();
        if let Some((claim, time)) = headers.chain([body]).find_map(fresh_claim) {
            self.say(&format!("the server's token from {address} has {claim} {}", rfc3339(time)));
        } else if let Some((name, time)) = stated_present(body) {
            self.say(&format!("the server's answer from {address} has {name} {}", rfc3339(time)));
        } else if media_type.contains("html") && shows_today(body) {
            self.served_today.get_or_init(|| address.into());
            self.check_hydration();
        }
    }

    pub(super) fn message(&self, message: &Message) {
        let hydration = regex!(
            r"(?i)hydrat\w* [\w ]*(?:fail|mismatch)|content d\w+ not match|hydrated but|React error #4(?:18|23|25)"
        );
        if self.frozen.is_some() && hydration.is_match(message.text.as_bytes()) {
            self.has_failed_hydration.store(true, Ordering::SeqCst);
            self.check_hydration();
        }
    }

    pub(super) fn page_compared(&self, date: i64) {
        self.say(&format!("the page compares its clock with the server's date {}", rfc3339(date)));
    }

    fn check_hydration(&self) {
        if let Some(address) = self.served_today.get().filter(|_| self.has_failed_hydration.load(Ordering::SeqCst)) {
            self.say(&format!("the server's page {address} failed to hydrate, and shows today's date"));
        }
    }

    fn say(&self, evidence: &str) {
        if let Some(frozen) = self.frozen.filter(|_| !self.is_said.swap(true, Ordering::Relaxed)) {
            let day = &rfc3339(frozen)[..10];
            let line = format!("{evidence}, which disagrees with the frozen date {day}; use --clock now");
            let line = self.writer.redactor.text(&line);
            warn(&line);
            self.writer.warn(line);
        }
    }
}

/// A JWT's time that is near the real present.
fn fresh_claim(text: &[u8]) -> Option<(&'static str, i64)> {
    let jwt = regex!(r"(?-u)eyJ[\w-]+\.(eyJ[\w-]+)\.");
    jwt.captures_iter(text).find_map(|token| {
        let claims: Value = serde_json::from_slice(&BASE64_URL_SAFE_NO_PAD.decode(&token[1]).ok()?).ok()?;
        let times = ["nbf", "iat", "exp"].into_iter().filter_map(|name| Some((name, claims[name].as_f64()? * 1000.0)));
        times.map(|(name, time)| (name, time as i64)).find(|(_, time)| is_near_now(*time))
    })
}

/// A JSON field that tells a page the time, or how long something holds.
fn stated_present(text: &[u8]) -> Option<(String, i64)> {
    static FIELD: LazyLock<Regex> = LazyLock::new(|| {
        let names =
            "now|(?:server|current)_?(?:now|time|date)|expir(?:es|y|ation)(?:_?at)?|valid_?(?:from|until)|not_?before";
        compile(&format!(r#"(?i-u)"({names})":\s?"?([\d:.TZ+-]{{10,35}})"#))
    });
    FIELD.captures_iter(text).find_map(|field| {
        let value = str::from_utf8(&field[2]).ok()?;
        let time = match value.parse::<f64>() {
            Ok(number) => (if number < 1e11 { number * 1000.0 } else { number }) as i64,
            Err(_) => OffsetDateTime::parse(value, &Rfc3339).ok()?.unix_timestamp() * 1000,
        };
        is_near_now(time).then(|| (String::from_utf8_lossy(&field[1]).into_owned(), time))
    })
}

/// In any zone, and in the usual ways of writing it.
fn shows_today(html: &[u8]) -> bool {
    static TODAY: LazyLock<Regex> = LazyLock::new(|| {
        let days = [-DAY, 0, DAY].into_iter().flat_map(|by| OffsetDateTime::from_unix_timestamp((now() + by) / 1000));
        let forms = days.map(|day| {
            let (y, m, d, name) = (day.year(), u8::from(day.month()), day.day(), &day.month().to_string()[..3]);
            format!(
                r"{y}[-/]0?{m}[-/]0?{d}|\b0?{m}/0?{d}/{y}|\b0?{d}[./]0?{m}[./]{y}|{name}\w* 0?{d}\b|\b0?{d}\.? {name}"
            )
        });
        compile(&format!("(?-u){}", forms.collect::<Vec<_>>().join("|")))
    });
    TODAY.is_match(html)
}

fn is_near_now(time: i64) -> bool {
    time.abs_diff(now()) <= DAY.unsigned_abs()
}

fn now() -> i64 {
    now_ms().cast_signed()
}

fn compile(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}
