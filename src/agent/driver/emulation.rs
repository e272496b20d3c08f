//! Emulates a viewport, a device, CSS media, a geolocation, network conditions, extra headers and mocked responses.
//! Each setting applies to every tab until the browser closes.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use futures_util::future::join_all;
use serde_json::json;

use super::frames::REMOTE_FRAME_DEADLINE;
use super::mocks::Route;
use super::page::Page;
use super::state::EmulatedMedia;
use crate::model::run::Mock;
use crate::record::browser::cdp::emulation::{
    ClearDeviceMetricsOverrideParams, MediaFeature, SetDeviceMetricsOverrideParams, SetEmulatedMediaParams,
    SetGeolocationOverrideParams, SetTouchEmulationEnabledParams, SetUserAgentOverrideParams,
};
use crate::record::browser::cdp::{Encoded, fetch, network};

/// The longest side of a viewport, in CSS pixels.
const MAX_SIDE: u32 = 7680;
/// In CDP, this pixel ratio turns the override off.
const NO_PIXEL_RATIO_OVERRIDE: f64 = 0.0;
/// In CDP, this throughput means no limit.
const UNTHROTTLED: f64 = -1.0;
const LOCATION_ACCURACY_METRES: f64 = 10.0;

const IPHONE: &str = "Mozilla/5.0 (iPhone; CPU iPhone OS 17_5 like Mac OS X) AppleWebKit/605.1.15 \
    (KHTML, like Gecko) Version/17.5 Mobile/15E148 Safari/604.1";
const IPAD: &str = "Mozilla/5.0 (iPad; CPU OS 17_5 like Mac OS X) AppleWebKit/605.1.15 \
    (KHTML, like Gecko) Version/17.5 Mobile/15E148 Safari/604.1";
const ANDROID: &str = "Mozilla/5.0 (Linux; Android 10; K) AppleWebKit/537.36 \
    (KHTML, like Gecko) Chrome/140.0.0.0 Mobile Safari/537.36";
/// In CDP, an empty user agent turns the override off.
const NO_USER_AGENT_OVERRIDE: &str = "";

const DEVICES: [Device; 11] = [
    Device::new("iPhone SE", 375, 667, 2.0, IPHONE),
    Device::new("iPhone 12", 390, 844, 3.0, IPHONE),
    Device::new("iPhone 13", 390, 844, 3.0, IPHONE),
    Device::new("iPhone 14", 390, 844, 3.0, IPHONE),
    Device::new("iPhone 15", 393, 852, 3.0, IPHONE),
    Device::new("iPhone 16", 393, 852, 3.0, IPHONE),
    Device::new("iPad", 820, 1180, 2.0, IPAD),
    Device::new("iPad Pro", 1024, 1366, 2.0, IPAD),
    Device::new("Pixel 7", 412, 915, 2.625, ANDROID),
    Device::new("Galaxy S24", 360, 780, 3.0, ANDROID),
    Device::new("Desktop", 1280, 720, 1.0, NO_USER_AGENT_OVERRIDE),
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

/// Resizes one tab's viewport temporarily. Dropping it restores the size.
pub(crate) struct Resizer<'a> {
    pub(crate) page: &'a Page,
}

/// A device that can be emulated by its name.
struct Device {
    name: &'static str,
    width: u32,
    height: u32,
    pixel_ratio: f64,
    user_agent: &'static str,
}

impl Page {
    pub(crate) async fn set_viewport(&self, width: u32, height: u32, pixel_ratio: f64) -> Result<()> {
        ensure!(
            (0.5..=4.0).contains(&pixel_ratio),
            "The pixel ratio must be from 0.5 to 4."
        );
        self.emulate(desktop_metrics(width, height, pixel_ratio)?).await
    }

    pub(crate) async fn set_device(&self, name: &str) -> Result<()> {
        let device = Device::named(name)?;
        let is_mobile = device.user_agent != NO_USER_AGENT_OVERRIDE;
        self.emulate(SetUserAgentOverrideParams::new(device.user_agent)).await?;
        self.emulate(SetTouchEmulationEnabledParams::new(is_mobile)).await?;
        let mut metrics = desktop_metrics(device.width, device.height, device.pixel_ratio)?;
        metrics.mobile = is_mobile;
        self.emulate(metrics).await
    }

    /// Applies `changes` in order, on top of the media type and features that are already emulated.
    pub(crate) async fn set_media(&self, changes: &[Media]) -> Result<()> {
        let mut media = self.connection.state.borrow().media.clone();
        for change in changes {
            match change {
                Media::Dark => media.set_feature("prefers-color-scheme", "dark"),
                Media::Light => media.set_feature("prefers-color-scheme", "light"),
                Media::ReducedMotion => media.set_feature("prefers-reduced-motion", "reduce"),
                Media::ForcedColors => media.set_feature("forced-colors", "active"),
                Media::Print => media.media_type = "print".into(),
                Media::Screen => media.media_type = "screen".into(),
                Media::Reset => media = EmulatedMedia::default(),
            }
        }
        let command = SetEmulatedMediaParams {
            media: Some(media.media_type.clone()),
            features: Some(media.features.clone()),
        };
        self.emulate(command).await?;
        self.connection.state.send_modify(|state| state.media = media);
        Ok(())
    }

    pub(crate) async fn set_geolocation(&self, latitude: f64, longitude: f64) -> Result<()> {
        ensure!(
            latitude.abs() <= 90.0 && longitude.abs() <= 180.0,
            "A latitude is within ±90, and a longitude within ±180."
        );
        self.connection.allow_geolocation(None).await?;
        self.emulate(SetGeolocationOverrideParams {
            latitude: Some(latitude),
            longitude: Some(longitude),
            accuracy: Some(LOCATION_ACCURACY_METRES),
            ..Default::default()
        })
        .await
    }

    #[expect(deprecated, reason = "the commands that replace it are missing from older browsers")]
    pub(crate) async fn set_offline(&self, is_offline: bool) -> Result<()> {
        self.emulate(network::EnableParams::default()).await?;
        let latency_ms = 0;
        let conditions = network::EmulateNetworkConditionsParams::new(is_offline, latency_ms, UNTHROTTLED, UNTHROTTLED);
        self.emulate(conditions).await
    }

    /// Adds these headers to every request, in place of those of an earlier call.
    pub(crate) async fn set_headers(&self, headers: &BTreeMap<String, String>) -> Result<()> {
        self.emulate(network::EnableParams::default()).await?;
        let headers = network::Headers::new(json!(headers));
        self.emulate(network::SetExtraHttpHeadersParams::new(headers)).await
    }

    /// Adds a mocked route, and enables the Fetch domain so that every request is matched against the routes.
    pub(crate) async fn add_mock(&self, mock: Mock) -> Result<()> {
        let route = Route::new(mock)?;
        self.connection.state.send_modify(|state| state.routes.push(route));
        let all = fetch::RequestPattern {
            url_pattern: Some("*".into()),
            ..Default::default()
        };
        self.emulate(fetch::EnableParams {
            patterns: Some(vec![all]),
            ..Default::default()
        })
        .await
    }

    /// Removes the mocks with this pattern, or all of them if there is no pattern. Returns how many it removed.
    pub(crate) fn remove_mocks(&self, pattern: Option<&str>) -> usize {
        let mut removed = 0;
        self.connection.state.send_modify(|state| {
            let before = state.routes.len();
            match pattern {
                Some(pattern) => state.routes.retain(|route| route.mock.pattern != pattern),
                None => state.routes.clear(),
            }
            removed = before - state.routes.len();
        });
        removed
    }

    /// Sends a command to this tab, then to every other tab and frame, and saves it for those that open later. Only an
    /// error from this tab is returned.
    async fn emulate(&self, command: impl Into<Encoded>) -> Result<()> {
        let command = command.into();
        self.tab.session.call_raw(command.clone()).await?;
        let mut others = Vec::new();
        self.connection.state.send_modify(|state| {
            for session in state.sessions().filter(|session| session.id != self.tab.session.id) {
                others.push(session.within(REMOTE_FRAME_DEADLINE).call_raw(command.clone()));
            }
            // Replace an earlier command with the same method in place, to keep the order: a domain's `enable` must
            // stay ahead of the commands that use it.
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
    /// Returns once the page has been drawn at the new size.
    pub(crate) async fn resize(&self, width: u32, height: u32) -> Result<()> {
        let metrics = desktop_metrics(width, height, NO_PIXEL_RATIO_OVERRIDE)?;
        self.page.tab.session.call(metrics).await?;
        self.page.main_document().await?.call("waitUntilDrawn", json!([])).await
    }
}

impl Drop for Resizer<'_> {
    fn drop(&mut self) {
        let state = self.page.connection.state.borrow();
        let emulated_size = state
            .overrides
            .iter()
            .find(|command| command.method == SetDeviceMetricsOverrideParams::IDENTIFIER);
        let session = &self.page.tab.session;
        match emulated_size {
            Some(command) => session.send(command.clone()),
            None => session.send(ClearDeviceMetricsOverrideParams {}),
        }
    }
}

impl Device {
    const fn new(name: &'static str, width: u32, height: u32, pixel_ratio: f64, user_agent: &'static str) -> Self {
        Self {
            name,
            width,
            height,
            pixel_ratio,
            user_agent,
        }
    }

    /// Looks a device up by name, ignoring case, spaces, hyphens and underscores.
    fn named(name: &str) -> Result<Self> {
        let normalised = |name: &str| name.to_lowercase().replace([' ', '-', '_'], "");
        let device = DEVICES
            .into_iter()
            .find(|device| normalised(device.name) == normalised(name));
        device.with_context(|| {
            let names = DEVICES.map(|device| device.name).join(", ");
            format!("There is no device {name:?}. Use `viewport`, or one of: {names}.")
        })
    }
}

impl EmulatedMedia {
    fn set_feature(&mut self, name: &str, value: &str) {
        self.features.retain(|feature| feature.name != name);
        self.features.push(MediaFeature::new(name, value));
    }
}

/// Builds the command that sets the viewport, without emulating a mobile browser.
fn desktop_metrics(width: u32, height: u32, pixel_ratio: f64) -> Result<SetDeviceMetricsOverrideParams> {
    let allowed = 1..=MAX_SIDE;
    ensure!(
        allowed.contains(&width) && allowed.contains(&height),
        "A viewport's sides must be from 1 to {MAX_SIDE}."
    );
    let is_mobile = false;
    Ok(SetDeviceMetricsOverrideParams::new(
        width,
        height,
        pixel_ratio,
        is_mobile,
    ))
}
