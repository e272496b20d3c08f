//! Fingerprints recorded requests and new ones so that they can be compared. The record has its secrets redacted, so
//! both sides are redacted first.

use anyhow::Result;
use url::Url;

use super::fingerprint::Fingerprint;
use super::request::ReplayRequest;
use crate::model::policy::MAX_CLASSED_BODY;
use crate::model::run::{Exchange, header};
use crate::record::network::decoded;
use crate::store::redact::{Flow, Redactor};
use crate::store::run::Run;

/// A new request, redacted so that it can be compared with recorded ones.
pub(super) struct RedactedRequest {
    pub(super) url: Url,
    /// The fingerprints to look for, best first: one with the body, if that is known, and then one without.
    pub(super) fingerprints: Vec<Fingerprint>,
}

impl RedactedRequest {
    /// Returns `None` if redaction leaves no valid URL.
    pub(super) fn of(request: &ReplayRequest, redactor: &Redactor) -> Option<Self> {
        let mut headers = request.headers.clone();
        redactor.headers(&mut headers);
        let url = Url::parse(&redactor.text(request.url.as_str())).ok()?;
        let operation = request.operation.as_deref();
        let fingerprint =
            |body: Option<&[u8]>| Fingerprint::of_request(&request.method, &url, operation, &headers, body);
        let mut fingerprints = Vec::new();
        if let Some(body) = &request.body {
            let (content, _) = decoded(body, &headers, MAX_CLASSED_BODY);
            let content = redactor.body(&content, header(&headers, "content-type"), Flow::Sent);
            fingerprints.push(fingerprint(Some(&content)));
        }
        fingerprints.push(fingerprint(None));
        Some(Self { url, fingerprints })
    }
}

/// Makes the fingerprint of a recorded request. A body that is too long, or was not stored whole, is left out of it.
pub(super) fn fingerprint_of_recorded(
    run: &Run,
    exchange: &Exchange,
    url: &Url,
    operation: Option<&str>,
    redactor: &Redactor,
) -> Result<Fingerprint> {
    let headers = &exchange.request_headers;
    let fingerprint = |body: Option<&[u8]>| Fingerprint::of_request(&exchange.method, url, operation, headers, body);
    let content = match &exchange.request_body {
        Some(body) if body.truncated || body.size > MAX_CLASSED_BODY as u64 => None,
        Some(body) => run.body(body)?,
        None => Some(Vec::new()),
    };
    let Some(content) = content else {
        return Ok(fingerprint(None));
    };
    let content = redactor.body(&content, header(headers, "content-type"), Flow::Sent);
    Ok(fingerprint(Some(&content)))
}
