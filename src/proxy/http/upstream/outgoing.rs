//! A permitted request, and the form in which it is written to an origin in HTTP/1.1 and in HTTP/2.

use http_body_util::{Either, Empty};
use hyper::body::Incoming;
use hyper::header::{CONNECTION, CONTENT_LENGTH, HOST, HeaderValue, TE, TRANSFER_ENCODING};
use hyper::http::request::Parts;
use hyper::{HeaderMap, Request, StatusCode, Uri, Version};
use tokio::sync::mpsc;

use super::chain::Chain;
use super::link::Link;
use super::pool::RequestBody;
use super::upload::Upload;
use crate::guard::Permit;
use crate::proxy::http::failure::Failure;
use crate::proxy::http::headers;
use crate::proxy::http::tap::Tap;
use crate::proxy::http::target::Target;
use crate::record::network::LogEntry;

/// A request that the guard has permitted, with all that is needed to send it.
pub(in crate::proxy::http) struct Outgoing<'a> {
    pub(in crate::proxy::http) head: &'a Parts,
    pub(in crate::proxy::http) target: &'a Target,
    pub(in crate::proxy::http) permit: &'a Permit,
    pub(in crate::proxy::http) link: &'a Link,
    pub(in crate::proxy::http) entry: &'a LogEntry,
    pub(in crate::proxy::http) body: Option<Tap<Incoming>>,
    /// Whether the client has asked for certificate errors to be ignored.
    pub(in crate::proxy::http) ignores_certificate: bool,
    /// Whether the client spoke HTTP/2 to the origin without TLS.
    pub(in crate::proxy::http) is_cleartext_http2: bool,
    /// Receives the origin's 1xx responses. It is `None` if they cannot be passed on to the client.
    pub(in crate::proxy::http) interims_to: Option<mpsc::Sender<Interim>>,
}

/// A 1xx response, such as `103 Early Hints`.
pub(in crate::proxy::http) struct Interim {
    pub(in crate::proxy::http) status: StatusCode,
    pub(in crate::proxy::http) headers: HeaderMap,
}

impl Outgoing<'_> {
    pub(super) fn http2_request(&self, upload: Option<&Upload>) -> Result<Request<RequestBody>, Failure> {
        let mut request = self.bare_request(upload, Version::HTTP_2);
        let host = match self.head.headers.get(HOST) {
            Some(host) => host.as_bytes(),
            None => self.target.authority().as_bytes(),
        };
        *request.uri_mut() = self.absolute_uri(self.target.url.scheme(), host)?;
        *request.headers_mut() = headers::without(&self.head.headers, &[HOST, CONNECTION, TRANSFER_ENCODING]);
        Ok(request)
    }

    /// Builds the HTTP/1.1 request. `forwarder` is the upstream proxy to send it to instead of the origin, if there is
    /// one.
    pub(super) fn http1_request(
        &self,
        upload: Option<&Upload>,
        forwarder: Option<&Chain>,
    ) -> Result<Request<RequestBody>, Failure> {
        let head = self.head;
        let mut request = self.bare_request(upload, Version::HTTP_11);
        // hyper keeps the original case of the header names in the extensions.
        *request.extensions_mut() = head.extensions.clone();
        let headers = request.headers_mut();
        *headers = head.headers.clone();
        if upload.is_some() && !head.headers.contains_key(CONTENT_LENGTH) {
            headers
                .entry(TRANSFER_ENCODING)
                .or_insert(HeaderValue::from_static("chunked"));
        }
        if head.headers.contains_key(TE) {
            headers.append(CONNECTION, HeaderValue::from_static("TE"));
        }
        *request.uri_mut() = if let Some(chain) = forwarder {
            chain.add_credentials(headers);
            self.absolute_uri("http", self.permit.authority().trim_end_matches(":80").as_bytes())?
        } else if self.link.is_fixed() && head.version != Version::HTTP_2 {
            // The origin may be a proxy that the client chose, which needs the absolute URL.
            head.uri.clone()
        } else {
            self.target.path.clone().into()
        };
        if let Some(interims) = self.interims_to.clone() {
            hyper::ext::on_informational(&mut request, move |response| {
                // hyper already sent the client a `100 Continue` when its body was first read.
                if response.status() != StatusCode::CONTINUE {
                    let interim = Interim {
                        status: response.status(),
                        headers: response.headers().clone(),
                    };
                    let _ = interims.try_send(interim);
                }
            });
        }
        Ok(request)
    }

    /// Makes a request that has only its method, its version and its body.
    fn bare_request(&self, upload: Option<&Upload>, version: Version) -> Request<RequestBody> {
        let body = match upload {
            Some(upload) => Either::Left(upload.start_attempt(version)),
            None => Either::Right(Empty::new()),
        };
        let mut request = Request::new(body);
        *request.method_mut() = self.head.method.clone();
        *request.version_mut() = version;
        request
    }

    fn absolute_uri(&self, scheme: &str, authority: &[u8]) -> Result<Uri, Failure> {
        let uri = Uri::builder()
            .scheme(scheme)
            .authority(authority)
            .path_and_query(self.target.path.clone());
        uri.build().map_err(|error| {
            let cause = format!("{} is not a valid address ({error})", self.target.address);
            Failure::new("ERR_INVALID_URL", cause)
        })
    }
}
