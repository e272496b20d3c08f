//! The conditions that pages run under: viewport, device, media, place, network and headers.
//! Each holds for every tab, until the browser closes.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use futures_util::future::join_all;
use serde_json::{Value, json};

use super::page::{Page, REMOTE_FRAME_DEADLINE};

const METRICS: &str = "Emulation.setDeviceMetricsOverride";
const MEDIA: &str = "Emulation.setEmulatedMedia";
const MAX_SIDE: u32 = 7680;

const IPHONE: &str = "Mozilla/5.0 (iPhone; CPU iPhone OS 17_5 like Mac OS X) AppleWebKit/605.1.15 \
    (KHTML, like Gecko) Version/17.5 Mobile/15E148 Safari/604.1";
const IPAD: &str = "Mozilla/5.0 (iPad; CPU OS 17_5 like Mac OS X) AppleWebKit/605.1.15 \
    (KHTML, like Gecko) Version/17.5 Mobile/15E148 Safari/604.1";
const ANDROID: &str = "Mozilla/5.0 (Linux; Android 10; K) AppleWebKit/537.36 \
    (KHTML, like Gecko) Chrome/140.0.0.0 Mobile Safari/537.36";
/// Name, width, height, pixel ratio and user agent.
const DEVICES: [(&str, u32, u32, f64, &str); 11] = [
    ("iPhone SE", 375, 667, 2.0, IPHONE),
    ("iPhone 12", 390, 844, 3.0, IPHONE),
    ("iPhone 13", 390, 844, 3.0, IPHONE),
    ("iPhone 14", 390, 844, 3.0, IPHONE),
    ("iPhone 15", 393, 852, 3.0, IPHONE),
    ("iPhone 16", 393, 852, 3.0, IPHONE),
    ("iPad", 820, 1180, 2.0, IPAD),
    ("iPad Pro", 1024, 1366, 2.0, IPAD),
    ("Pixel 7", 412, 915, 2.625, ANDROID),
    ("Galaxy S24", 360, 780, 3.0, ANDROID),
    ("Desktop", 1280, 720, 1.0, ""),
];

#[derive(Clone, Copy, clap::ValueEnum)]
pub(crate) enum Media {
    Dark,
    Light,
    ReducedMotion,
    ForcedColors,
    Print,
    Screen,
    Reset,
}

/// Tries other sizes on one tab, and puts its own back when dropped.
pub(crate) struct Resizer<'a>(pub(crate) &'a Page);

pub(crate) async fn viewport(page: &Page, width: u32, height: u32, pixel_ratio: f64) -> Result<()> {
    ensure!((0.5..=4.0).contains(&pixel_ratio), "The pixel ratio must be from 0.5 to 4.");
    set(page, METRICS, metrics(width, height, pixel_ratio, false)?).await
}

pub(crate) async fn device(page: &Page, name: &str) -> Result<()> {
    let letters = |name: &str| name.to_lowercase().replace([' ', '-', '_'], "");
    let known = DEVICES.into_iter().find(|device| letters(device.0) == letters(name));
    let (_, width, height, pixel_ratio, agent) = known.with_context(|| {
        format!(
            "There is no device {name:?}. Use `viewport`, or one of: {}.",
            DEVICES.map(|device| device.0).join(", ")
        )
    })?;
    let is_mobile = !agent.is_empty();
    set(page, "Emulation.setUserAgentOverride", json!({ "userAgent": agent })).await?;
    set(page, "Emulation.setTouchEmulationEnabled", json!({ "enabled": is_mobile })).await?;
    set(page, METRICS, metrics(width, height, pixel_ratio, is_mobile)?).await
}

/// Adds to what is already emulated.
pub(crate) async fn media(page: &Page, wishes: &[Media]) -> Result<()> {
    let neutral = || json!({ "media": "", "features": [] });
    let mut params = page.connection.state.borrow().emulated(MEDIA).unwrap_or_else(neutral);
    for wish in wishes {
        let (name, value) = match wish {
            Media::Dark => ("prefers-color-scheme", "dark"),
            Media::Light => ("prefers-color-scheme", "light"),
            Media::ReducedMotion => ("prefers-reduced-motion", "reduce"),
            Media::ForcedColors => ("forced-colors", "active"),
            Media::Print => ("media", "print"),
            Media::Screen => ("media", "screen"),
            Media::Reset => {
                params = neutral();
                continue;
            }
        };
        match params["features"].as_array_mut().filter(|_| name != "media") {
            Some(features) => {
                features.retain(|feature| feature["name"] != name);
                features.push(json!({ "name": name, "value": value }));
            }
            None => params["media"] = value.into(),
        }
    }
    set(page, MEDIA, params).await
}

pub(crate) async fn geolocation(page: &Page, latitude: f64, longitude: f64) -> Result<()> {
    ensure!(
        latitude.abs() <= 90.0 && longitude.abs() <= 180.0,
        "A latitude is within ±90, and a longitude within ±180."
    );
    let granted = json!({ "permission": { "name": "geolocation" }, "setting": "granted" });
    page.connection.root.call::<Value>("Browser.setPermission", granted).await?;
    set(
        page,
        "Emulation.setGeolocationOverride",
        json!({ "latitude": latitude, "longitude": longitude, "accuracy": 10 }),
    )
    .await
}

pub(crate) async fn offline(page: &Page, is_offline: bool) -> Result<()> {
    let params = json!({ "offline": is_offline, "latency": 0, "downloadThroughput": -1, "uploadThroughput": -1 });
    set(page, "Network.enable", json!({})).await?;
    set(page, "Network.emulateNetworkConditions", params).await
}

pub(crate) async fn headers(page: &Page, headers: &BTreeMap<String, String>) -> Result<()> {
    set(page, "Network.enable", json!({})).await?;
    set(page, "Network.setExtraHTTPHeaders", json!({ "headers": headers })).await
}

/// Sends a command to this tab, which must accept it, and then to every other tab and frame.
pub(crate) async fn set(page: &Page, method: &'static str, params: Value) -> Result<()> {
    page.send(method, params.clone()).await?;
    let mut others = Vec::new();
    page.connection.state.send_modify(|state| {
        let sessions = state.sessions().filter(|session| session.id != page.tab.session.id);
        others.extend(
            sessions.map(|session| session.within(REMOTE_FRAME_DEADLINE).call::<Value>(method, params.clone())),
        );
        // The order is kept, since a domain must be enabled before it is used.
        match state.overrides.iter_mut().find(|(known, _)| *known == method) {
            Some(known) => known.1 = params,
            None => state.overrides.push((method, params)),
        }
    });
    join_all(others).await;
    Ok(())
}

impl Resizer<'_> {
    pub(crate) async fn resize(&self, width: u32, height: u32) -> Result<()> {
        self.0.send(METRICS, metrics(width, height, 0.0, false)?).await?;
        self.0.main_document().await?.call("drawn", json!([])).await
    }
}

impl Drop for Resizer<'_> {
    fn drop(&mut self) {
        let Page { connection, tab, .. } = self.0;
        match connection.state.borrow().emulated(METRICS) {
            Some(own) => tab.session.notify(METRICS, own),
            None => tab.session.notify("Emulation.clearDeviceMetricsOverride", json!({})),
        }
    }
}

fn metrics(width: u32, height: u32, pixel_ratio: f64, is_mobile: bool) -> Result<Value> {
    ensure!(
        [width, height].iter().all(|side| (1..=MAX_SIDE).contains(side)),
        "A viewport's sides must be from 1 to {MAX_SIDE}."
    );
    Ok(json!({ "width": width, "height": height, "deviceScaleFactor": pixel_ratio, "mobile": is_mobile }))
}
