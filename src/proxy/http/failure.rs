//! Turns an error in reaching an origin into Chromium's name for it and a message for the log and the client.

use std::error::Error;
use std::io::{self, ErrorKind};

use hyper::StatusCode;

use super::limits::{MAX_HEAD_BYTES, MAX_HEADERS};
use super::target::Target;

/// Why an origin gave no answer.
pub(super) struct Failure {
    /// Chromium's name for the failure, such as `ERR_CONNECTION_REFUSED`. It is text because a replayed run may supply
    /// any name.
    pub(super) net_error: String,
    /// The explanation for a person.
    pub(super) cause: String,
}

impl Failure {
    pub(super) fn new(net_error: &str, cause: String) -> Self {
        Self {
            net_error: net_error.into(),
            cause,
        }
    }

    /// Describes an error that hyper reported after the connection to `target` was opened.
    pub(super) fn of_exchange(target: &Target, error: &hyper::Error) -> Self {
        let host = target.authority();
        let cause = root_cause(error);
        if error.is_parse_too_large() {
            let limit = format!("{} KiB or {MAX_HEADERS} headers", MAX_HEAD_BYTES >> 10);
            Self::new(
                "ERR_RESPONSE_HEADERS_TOO_BIG",
                format!("{host} sent a response head over the limit of {limit}"),
            )
        } else if error.is_parse() {
            let cause = format!("{host} answered with something that is not valid HTTP ({error})");
            Self::new("ERR_INVALID_HTTP_RESPONSE", cause)
        } else if error.is_user() {
            Self::new("ERR_FAILED", format!("the request to {host} broke off ({cause})"))
        } else {
            let cause = format!("{host} closed the connection without answering ({cause})");
            Self::new(net_error_of_close(error), cause)
        }
    }

    /// Chromium's names for all certificate errors share one prefix.
    pub(super) fn is_certificate_error(&self) -> bool {
        self.net_error.starts_with("ERR_CERT_")
    }

    /// Returns the HTTP status that reports the failure to a client that is not a browser.
    pub(super) fn status(&self) -> StatusCode {
        if self.net_error.ends_with("TIMED_OUT") {
            StatusCode::GATEWAY_TIMEOUT
        } else {
            StatusCode::BAD_GATEWAY
        }
    }
}

/// Finds an error of type `E` among the causes of `error`.
pub(super) fn source_of<E: Error + 'static>(error: &hyper::Error) -> Option<&E> {
    std::iter::successors(error.source(), |&error| error.source()).find_map(|error| error.downcast_ref())
}

/// Returns the text of the innermost cause of `error`.
pub(super) fn root_cause(error: &(dyn Error + 'static)) -> String {
    std::iter::successors(Some(error), |&error| error.source())
        .last()
        .unwrap_or(error)
        .to_string()
}

/// Returns Chromium's name for the way in which an origin closed the connection before it answered.
fn net_error_of_close(error: &hyper::Error) -> &'static str {
    if source_of::<io::Error>(error).is_some_and(|error| error.kind() == ErrorKind::ConnectionReset) {
        return "ERR_CONNECTION_RESET";
    }
    match source_of::<h2::Error>(error) {
        Some(error) if error.is_io() => "ERR_CONNECTION_CLOSED",
        Some(_) => "ERR_HTTP2_PROTOCOL_ERROR",
        None => "ERR_EMPTY_RESPONSE",
    }
}
