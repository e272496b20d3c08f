//! A request from the current run, in the form in which it is compared with recorded ones.

use bytes::Bytes;
use url::Url;

use crate::model::run::{Headers, header};

/// A request that is to be answered from a record. It has not been redacted.
pub(crate) struct ReplayRequest {
    pub(crate) method: String,
    pub(crate) url: Url,
    /// The operation that the guard found in the request, such as a GraphQL query's name.
    pub(crate) operation: Option<String>,
    pub(crate) headers: Headers,
    /// This is `None` if the body is too long to compare, or broke off.
    pub(crate) body: Option<Bytes>,
}

impl ReplayRequest {
    pub(super) fn header(&self, name: &str) -> Option<&str> {
        header(&self.headers, name)
    }
}
