//! Classifies and describes the outcome of a request that the guard let through.

use super::exchange::{Exchange, Kind, Source, header};
use super::reasons::ExchangeError;

impl Exchange {
    /// Whether a request made by the app failed. A read that the page cancelled is not a failure, but a write that got
    /// no response is.
    pub(crate) fn is_http_error(&self) -> bool {
        let is_lost_write = self.kind == Kind::Write && self.status.is_none() && self.source == Source::Network;
        let has_network_error = self.net_error.is_some() && !self.is_mocked();
        let has_error_status = self.status.is_some_and(|status| status >= 400);
        let has_failed = has_network_error || has_error_status || self.has_broken_off() || is_lost_write;
        self.decision.went_through() && has_failed && !self.is_unbidden()
    }

    /// Returns the outcome if the request failed, or if a replay had no answer to it.
    pub(crate) fn failure(&self) -> Option<String> {
        let is_miss = self.source == Source::ReplayMiss && !self.is_unbidden();
        (is_miss || self.is_http_error()).then(|| self.outcome())
    }

    /// Describes the outcome, as in `201 Created` or `never answered: the client cancelled it`.
    pub(crate) fn outcome(&self) -> String {
        if self.source == Source::ReplayMiss {
            return "not in the replayed run".into();
        }
        let error = self
            .error
            .as_ref()
            .map_or("no cause was recorded".into(), ToString::to_string);
        let words = match self.status {
            None if self.net_error.is_some() => error,
            None => format!("never answered: {error}"),
            Some(status) if self.has_broken_off() => format!("{status}, and then {error}"),
            Some(status) => self.status_in_words(status),
        };
        if self.source == Source::Simulated {
            return format!("{words}, simulated; nothing was sent");
        }
        if self.source == Source::Replay && self.kind == Kind::Write {
            return format!("{words}, from the replayed run; nothing was sent");
        }
        words
    }

    /// Returns why the origin gave no answer, if the request was the app's own and was really sent.
    pub(crate) fn cause_of_failure(&self) -> Option<&ExchangeError> {
        let is_unanswered = self.net_error.is_some() || header(&self.response_headers, "x-webwitness-error").is_some();
        if !is_unanswered || self.is_unbidden() || self.is_mocked() {
            return None;
        }
        self.error.as_ref()
    }

    /// Whether the origin server stopped partway through its response.
    pub(crate) fn has_broken_off(&self) -> bool {
        matches!(self.error, Some(ExchangeError::BrokeOff(_)))
    }

    /// Whether the app did not ask for it: the browser fetches favicons by itself, and debuggers fetch source maps.
    pub(crate) fn is_unbidden(&self) -> bool {
        self.url.ends_with("/favicon.ico") || self.is_source_map()
    }

    pub(crate) fn is_source_map(&self) -> bool {
        let path = self.url.split('?').next().unwrap_or_default();
        self.kind == Kind::Read
            && ["js.map", ".css.map", ".ts.map"]
                .iter()
                .any(|ending| path.ends_with(ending))
    }

    /// Formats the status with its reason phrase. If the proxy made up the response because the origin failed, the
    /// cause replaces the phrase.
    fn status_in_words(&self, status: u16) -> String {
        let words = match self.cause_of_failure() {
            Some(cause) => format!("{status} {cause}"),
            None => {
                let phrase = hyper::StatusCode::from_u16(status)
                    .ok()
                    .and_then(|code| code.canonical_reason());
                format!("{status} {}", phrase.unwrap_or_default())
            }
        };
        words.trim_end().into()
    }
}
