//! What came of a request that the guard let through.

use super::format::{BROKE_OFF, Exchange, Kind, Source, header};

impl Exchange {
    /// Whether the app's own request failed. A read that the page gave up on did not.
    pub(crate) fn is_http_error(&self) -> bool {
        let is_lost_write = self.kind == Kind::Write && self.status.is_none() && self.source == Source::Network;
        let has_failed = self.net_error.is_some()
            || self.status.is_some_and(|status| status >= 400)
            || self.has_broken_off()
            || is_lost_write;
        self.decision.went_through() && has_failed && !self.is_unbidden()
    }

    /// Why it did the page no good.
    pub(crate) fn failure(&self) -> Option<String> {
        let is_miss = self.source == Source::ReplayMiss && !self.is_unbidden();
        (is_miss || self.is_http_error()).then(|| self.outcome())
    }

    /// Such as `201 Created`, or `never answered: the client cancelled it`.
    pub(crate) fn outcome(&self) -> String {
        let error = self.error.as_deref().unwrap_or("no cause was recorded");
        let words = match self.status {
            _ if self.source == Source::ReplayMiss => return "not in the replayed run".into(),
            None if self.net_error.is_some() => error.into(),
            None => format!("never answered: {error}"),
            Some(status) if self.has_broken_off() => format!("{status}, and then {error}"),
            Some(status) => {
                let phrase = hyper::StatusCode::from_u16(status).ok().and_then(|code| code.canonical_reason());
                format!("{status} {}", self.cause_of_failure().or(phrase).unwrap_or_default()).trim_end().into()
            }
        };
        if self.source == Source::Replay && self.kind == Kind::Write {
            return format!("{words}, from the replayed run; nothing was sent");
        }
        words
    }

    /// Why its origin gave no answer.
    pub(crate) fn cause_of_failure(&self) -> Option<&str> {
        let is_unanswered = self.net_error.is_some() || header(&self.response_headers, "x-webwitness-error").is_some();
        self.error.as_deref().filter(|_| is_unanswered && !self.is_unbidden())
    }

    pub(crate) fn has_broken_off(&self) -> bool {
        self.error.as_ref().is_some_and(|error| error.starts_with(BROKE_OFF))
    }

    /// Whether it is the browser's request or a debugger's, and not the app's.
    pub(crate) fn is_unbidden(&self) -> bool {
        self.url.ends_with("/favicon.ico") || self.is_source_map()
    }

    pub(crate) fn is_source_map(&self) -> bool {
        let path = self.url.split('?').next().unwrap_or_default();
        self.kind == Kind::Read && ["js.map", ".css.map", ".ts.map"].iter().any(|ending| path.ends_with(ending))
    }
}
