//! Serves the demo's shop on loopback. Its pricing has a bug.

use std::net::Ipv4Addr;
use std::sync::Arc;

use anyhow::{Context, Result};
use bytes::Bytes;
use http_body_util::Full;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Response, StatusCode};
use hyper_util::rt::TokioIo;
use tokio::net::TcpListener;

use crate::system::listening::next_client;

/// The name of the script that has the bug.
pub(super) const PRICING_FILE: &str = "pricing.js";
pub(super) const PRICING: &str = include_str!("shop/pricing.js");
/// This part of `pricing.js` takes the discount off a second time.
const BUGGY_TOTAL: &str = "discounted - discount + SHIPPING";
/// The corrected expression, which replaces [`BUGGY_TOTAL`].
const FIXED_TOTAL: &str = "discounted + SHIPPING";

/// Returns the pricing script with its bug fixed.
pub(super) fn fixed(pricing: &str) -> String {
    pricing.replace(BUGGY_TOTAL, FIXED_TOTAL)
}

/// Starts serving on a free port, for as long as the runtime lives, and returns the address. `pricing` is asked for the
/// pricing script each time that a page loads it.
pub(super) async fn open(pricing: impl Fn() -> String + Send + Sync + 'static) -> Result<String> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))
        .await
        .context("cannot open a port for the shop")?;
    let url = format!("http://localhost:{}/", listener.local_addr()?.port());
    let pricing = Arc::new(pricing);
    tokio::spawn(async move {
        loop {
            let stream = next_client(|| listener.accept()).await;
            let pricing = pricing.clone();
            let service = service_fn(move |request| std::future::ready(answer(request.uri().path(), &*pricing)));
            tokio::spawn(http1::Builder::new().serve_connection(TokioIo::new(stream), service));
        }
    });
    Ok(url)
}

fn answer(path: &str, pricing: &dyn Fn() -> String) -> hyper::http::Result<Response<Full<Bytes>>> {
    let (media_type, body) = match path {
        "/" => ("text/html", include_str!("shop/index.html").into()),
        "/shop.css" => ("text/css", include_str!("shop/shop.css").into()),
        "/shop.js" => ("text/javascript", include_str!("shop/shop.js").into()),
        "/pricing.js" => ("text/javascript", pricing().into()),
        "/api/products" => ("application/json", include_str!("shop/products.json").into()),
        "/api/orders" => ("application/json", r#"{"order":1001}"#.into()),
        _ => return Response::builder().status(StatusCode::NOT_FOUND).body(Full::default()),
    };
    Response::builder()
        .header("Content-Type", format!("{media_type}; charset=utf-8"))
        .body(body)
}
