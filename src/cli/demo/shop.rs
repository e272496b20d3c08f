//! Serves the demo's shop on loopback. Its pricing has a bug until [`Shop::fix`] is called.

use std::net::Ipv4Addr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result};
use bytes::Bytes;
use http_body_util::Full;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Response, StatusCode};
use hyper_util::rt::TokioIo;
use tokio::net::TcpListener;

use crate::system::listening::next_client;

const PRICING: &str = include_str!("shop/pricing.js");
/// This part of `pricing.js` takes the discount off a second time.
const BUGGY_TOTAL: &str = "discounted - discount + SHIPPING";
/// The corrected expression, which replaces [`BUGGY_TOTAL`].
const FIXED_TOTAL: &str = "discounted + SHIPPING";

pub(super) struct Shop {
    pub(super) url: String,
    is_fixed: Arc<AtomicBool>,
}

impl Shop {
    /// Starts serving on a free port, for as long as the runtime lives.
    pub(super) async fn open() -> Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))
            .await
            .context("cannot open a port for the shop")?;
        let shop = Self {
            url: format!("http://localhost:{}/", listener.local_addr()?.port()),
            is_fixed: Arc::default(),
        };
        let is_fixed = shop.is_fixed.clone();
        tokio::spawn(async move {
            loop {
                let stream = next_client(|| listener.accept()).await;
                let is_fixed = is_fixed.clone();
                let service = service_fn(move |request| {
                    std::future::ready(answer(request.uri().path(), is_fixed.load(Ordering::Relaxed)))
                });
                tokio::spawn(http1::Builder::new().serve_connection(TokioIo::new(stream), service));
            }
        });
        Ok(shop)
    }

    /// Serves the corrected pricing from here on.
    pub(super) fn fix(&self) {
        self.is_fixed.store(true, Ordering::Relaxed);
    }
}

fn answer(path: &str, is_fixed: bool) -> hyper::http::Result<Response<Full<Bytes>>> {
    let (media_type, body) = match path {
        "/" => ("text/html", include_str!("shop/index.html").into()),
        "/shop.css" => ("text/css", include_str!("shop/shop.css").into()),
        "/shop.js" => ("text/javascript", include_str!("shop/shop.js").into()),
        "/pricing.js" if is_fixed => ("text/javascript", PRICING.replace(BUGGY_TOTAL, FIXED_TOTAL).into()),
        "/pricing.js" => ("text/javascript", PRICING.into()),
        "/api/products" => ("application/json", include_str!("shop/products.json").into()),
        "/api/orders" => ("application/json", r#"{"order":1001}"#.into()),
        _ => return Response::builder().status(StatusCode::NOT_FOUND).body(Full::default()),
    };
    Response::builder()
        .header("Content-Type", format!("{media_type}; charset=utf-8"))
        .body(body)
}
