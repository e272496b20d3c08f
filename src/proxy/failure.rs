//! Why an origin gave no answer, in words for the log and the client.

use std::error::Error;
use std::io::{self, ErrorKind};

use hyper::StatusCode;

use super::http::{MAX_HEAD_BYTES, MAX_HEADERS};
use super::target::Target;

/// Why an origin gave no answer.
pub(super) struct Failure {
    /// Chromium's name for it.
    pub(super) net_error: String,
    pub(super) cause: String,
}

impl Failure {
    pub(super) fn new(net_error: &str, cause: String) -> Self {
        Self { net_error: net_error.into(), cause }
    }

    pub(super) fn of_exchange(target: &Target, error: &hyper::Error) -> Self {
        let (host, cause) = (target.authority(), root_cause(error));
        if error.is_parse_too_large() {
            let limit = format!("{} KiB or {MAX_HEADERS} headers", MAX_HEAD_BYTES >> 10);
            Self::new("ERR_RESPONSE_HEADERS_TOO_BIG", format!("{host} sent a response head over the limit of {limit}"))
        } else if error.is_parse() {
            let cause = format!("{host} answered with something that is not valid HTTP ({error})");
            Self::new("ERR_INVALID_HTTP_RESPONSE", cause)
        } else if error.is_user() {
            Self::new("ERR_FAILED", format!("the request to {host} broke off ({cause})"))
        } else {
            let net_error = match (source_of::<io::Error>(error), source_of::<h2::Error>(error)) {
                (Some(error), _) if error.kind() == ErrorKind::ConnectionReset => "ERR_CONNECTION_RESET",
                (_, Some(error)) if error.is_io() => "ERR_CONNECTION_CLOSED",
                (_, Some(_)) => "ERR_HTTP2_PROTOCOL_ERROR",
                _ => "ERR_EMPTY_RESPONSE",
            };
            Self::new(net_error, format!("{host} closed the connection without answering ({cause})"))
        }
    }

    /// For a client that is no browser.
    pub(super) fn status(&self) -> StatusCode {
        if self.net_error.ends_with("TIMED_OUT") { StatusCode::GATEWAY_TIMEOUT } else { StatusCode::BAD_GATEWAY }
    }
}

pub(super) fn source_of<E: Error + 'static>(error: &hyper::Error) -> Option<&E> {
    std::iter::successors(error.source(), |&error| error.source()).find_map(|error| error.downcast_ref())
}

pub(super) fn root_cause(error: &(dyn Error + 'static)) -> String {
    std::iter::successors(Some(error), |&error| error.source()).last().unwrap_or(error).to_string()
}
