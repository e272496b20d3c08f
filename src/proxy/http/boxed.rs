//! The boxed types that let an origin's response, a replayed one and one of our own all take the same path.

use bytes::Bytes;
use http_body_util::combinators::UnsyncBoxBody;

pub(super) type BoxError = Box<dyn std::error::Error + Send + Sync>;

/// A response on its way to a client.
pub(super) type Response = hyper::Response<UnsyncBoxBody<Bytes, BoxError>>;
