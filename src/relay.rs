//! A client's way to a browser.

pub(crate) mod endpoint;
pub(crate) mod filter;
pub(crate) mod router;
