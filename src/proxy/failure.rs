//! Why an origin gave no answer, in words for the log and the client.

use std::error::Error;

use hyper::StatusCode;

use super::http::{MAX_HEAD_BYTES, MAX_HEADERS};
use super::target::Target;

/// Why an origin gave no answer.
pub(super) struct Failure {
    pub(super) status: StatusCode,
    pub(super) cause: String,
}

impl Failure {
    pub(super) fn new(cause: String) -> Self {
        Self { status: StatusCode::BAD_GATEWAY, cause }
    }

    pub(super) fn timed_out(cause: String) -> Self {
        Self { status: StatusCode::GATEWAY_TIMEOUT, cause }
    }

    pub(super) fn of_exchange(target: &Target, error: &hyper::Error) -> Self {
        let host = target.authority();
        Self::new(if error.is_parse_too_large() {
            format!(
                "{host} sent a response head over the limit of {} KiB or {MAX_HEADERS} headers",
                MAX_HEAD_BYTES >> 10
            )
        } else if error.is_parse() {
            format!("{host} answered with something that is not valid HTTP ({error})")
        } else if error.is_user() {
            format!("the request to {host} broke off ({})", root_cause(error))
        } else {
            format!("{host} closed the connection without answering ({})", root_cause(error))
        })
    }
}

pub(super) fn root_cause(error: &(dyn Error + 'static)) -> String {
    std::iter::successors(Some(error), |&error| error.source()).last().unwrap_or(error).to_string()
}
