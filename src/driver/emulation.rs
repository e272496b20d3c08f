//! The conditions that pages run under: viewport, device, media, place, network, headers and mocks.
//! Each holds for every tab, until the browser closes.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use futures_util::future::join_all;
use serde_json::json;

use super::mocks::{Mock, Route};
use super::page::{Page, REMOTE_FRAME_DEADLINE};
use crate::browser::cdp::emulation::{
    ClearDeviceMetricsOverrideParams, MediaFeature, SetDeviceMetricsOverrideParams, SetEmulatedMediaParams,
    SetGeolocationOverrideParams, SetTouchEmulationEnabledParams, SetUserAgentOverrideParams,
};
use crate::browser::cdp::{Encoded, fetch, network};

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

impl Page {
    pub(crate) async fn set_viewport(&self, width: u32, height: u32, pixel_ratio: f64) -> Result<()> {
        ensure!((0.5..=4.0).contains(&pixel_ratio), "The pixel ratio must be from 0.5 to 4.");
        self.emulate(metrics(width, height, pixel_ratio, false)?).await
    }

    pub(crate) async fn set_device(&self, name: &str) -> Result<()> {
        let letters = |name: &str| name.to_lowercase().replace([' ', '-', '_'], "");
        let known = DEVICES.into_iter().find(|device| letters(device.0) == letters(name));
        let names = || DEVICES.map(|device| device.0).join(", ");
        let (_, width, height, pixel_ratio, agent) =
            known.with_context(|| format!("There is no device {name:?}. Use `viewport`, or one of: {}.", names()))?;
        let is_mobile = !agent.is_empty();
        self.emulate(SetUserAgentOverrideParams::new(agent)).await?;
        self.emulate(SetTouchEmulationEnabledParams::new(is_mobile)).await?;
        self.emulate(metrics(width, height, pixel_ratio, is_mobile)?).await
    }

    /// Adds to what is already emulated.
    pub(crate) async fn set_media(&self, wishes: &[Media]) -> Result<()> {
        let (mut media, mut features) = self.connection.state.borrow().media.clone();
        for wish in wishes {
            let mut prefer = |name: &str, value| {
                features.retain(|feature| feature.name != name);
                features.push(MediaFeature::new(name, value));
            };
            match wish {
                Media::Dark => prefer("prefers-color-scheme", "dark"),
                Media::Light => prefer("prefers-color-scheme", "light"),
                Media::ReducedMotion => prefer("prefers-reduced-motion", "reduce"),
                Media::ForcedColors => prefer("forced-colors", "active"),
                Media::Print => media = "print".into(),
                Media::Screen => media = "screen".into(),
                Media::Reset => (media, features) = Default::default(),
            }
        }
        self.emulate(SetEmulatedMediaParams { media: Some(media.clone()), features: Some(features.clone()) }).await?;
        self.connection.state.send_modify(|state| state.media = (media, features));
        Ok(())
    }

    pub(crate) async fn set_geolocation(&self, latitude: f64, longitude: f64) -> Result<()> {
        ensure!(
            latitude.abs() <= 90.0 && longitude.abs() <= 180.0,
            "A latitude is within ±90, and a longitude within ±180."
        );
        self.connection.allow_geolocation(None).await?;
        let [latitude, longitude, accuracy] = [latitude, longitude, 10.0].map(Some);
        self.emulate(SetGeolocationOverrideParams { latitude, longitude, accuracy, ..Default::default() }).await
    }

    #[expect(deprecated, reason = "the commands that replace it are missing from older browsers")]
    pub(crate) async fn set_offline(&self, is_offline: bool) -> Result<()> {
        self.emulate(network::EnableParams::default()).await?;
        self.emulate(network::EmulateNetworkConditionsParams::new(is_offline, 0, -1, -1)).await
    }

    pub(crate) async fn set_headers(&self, headers: &BTreeMap<String, String>) -> Result<()> {
        self.emulate(network::EnableParams::default()).await?;
        self.emulate(network::SetExtraHttpHeadersParams::new(network::Headers::new(json!(headers)))).await
    }

    pub(crate) async fn add_mock(&self, mock: Mock) -> Result<()> {
        let route = Route::new(mock)?;
        self.connection.state.send_modify(|state| state.routes.push(route));
        let all = fetch::RequestPattern { url_pattern: Some("*".into()), ..Default::default() };
        self.emulate(fetch::EnableParams { patterns: Some(vec![all]), ..Default::default() }).await
    }

    /// Removes the mocks with this pattern, or all. Returns how many that was.
    pub(crate) fn remove_mocks(&self, pattern: Option<&str>) -> usize {
        let (mut count, is_named) =
            (0, |route: &mut Route| pattern.is_none_or(|pattern| route.mock.pattern == pattern));
        self.connection.state.send_modify(|state| count = state.routes.extract_if(.., is_named).count());
        count
    }

    /// Sends a command to this tab, which must accept it, and then to every other tab and frame.
    async fn emulate(&self, command: impl Into<Encoded>) -> Result<()> {
        let command = command.into();
        self.tab.session.call_raw(command.clone()).await?;
        let mut others = Vec::new();
        self.connection.state.send_modify(|state| {
            let sessions = state.sessions().filter(|session| session.id != self.tab.session.id);
            others.extend(sessions.map(|session| session.within(REMOTE_FRAME_DEADLINE).call_raw(command.clone())));
            // The order is kept, since a domain must be enabled before it is used.
            match state.overrides.iter_mut().find(|known| known.method == command.method) {
                Some(known) => *known = command,
                None => state.overrides.push(command),
            }
        });
        join_all(others).await;
        Ok(())
    }
}

impl Resizer<'_> {
    pub(crate) async fn resize(&self, width: u32, height: u32) -> Result<()> {
        self.0.tab.session.call(metrics(width, height, 0.0, false)?).await?;
        self.0.main_document().await?.call("drawn", json!([])).await
    }
}

impl Drop for Resizer<'_> {
    fn drop(&mut self) {
        let state = self.0.connection.state.borrow();
        let own = state.overrides.iter().find(|known| known.method == SetDeviceMetricsOverrideParams::IDENTIFIER);
        self.0.tab.session.send(own.cloned().unwrap_or(ClearDeviceMetricsOverrideParams {}.into()));
    }
}

fn metrics(width: u32, height: u32, pixel_ratio: f64, is_mobile: bool) -> Result<SetDeviceMetricsOverrideParams> {
    ensure!(
        [width, height].iter().all(|side| (1..=MAX_SIDE).contains(side)),
        "A viewport's sides must be from 1 to {MAX_SIDE}."
    );
    Ok(SetDeviceMetricsOverrideParams::new(width, height, pixel_ratio, is_mobile))
}
