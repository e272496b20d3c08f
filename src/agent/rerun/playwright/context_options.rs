//! Translates the CDP emulation that a tab was recorded under into the options of a Playwright browser context.

use serde_json::{Value, json};

use super::syntax::source_of;
use crate::model::run::{METRICS, Step};

/// Writes the context options for a tab, given its first step. Options that have Playwright's default value are left
/// out.
pub(super) fn context_options(step: &Step) -> String {
    let location = geolocation(step);
    let permissions = if location.is_null() {
        Value::Null
    } else {
        json!(["geolocation"])
    };
    let options = [
        ("viewport", viewport(step)),
        ("deviceScaleFactor", parameter(step, METRICS, "deviceScaleFactor")),
        ("isMobile", parameter(step, METRICS, "mobile")),
        ("hasTouch", parameter(step, "setTouchEmulationEnabled", "enabled")),
        ("userAgent", user_agent(step)),
        ("locale", parameter(step, "setLocaleOverride", "locale")),
        ("timezoneId", parameter(step, "setTimezoneOverride", "timezoneId")),
        ("colorScheme", media_feature(step, "prefers-color-scheme")),
        ("geolocation", location),
        ("permissions", permissions),
        (
            "ignoreHTTPSErrors",
            json!(step.setup.as_ref().map(|setup| setup.ignores_certificates)),
        ),
    ];
    let given: Value = options.into_iter().filter(|(_, value)| !is_default(value)).collect();
    source_of(&given)
}

/// Whether a value is unset or one of Playwright's defaults. One list serves all the options, because no option's
/// default is a meaningful value for another.
fn is_default(value: &Value) -> bool {
    let defaults = [
        json!(null),
        json!(false),
        json!(0),
        json!(1),
        json!(""),
        json!("light"),
        json!("en-US"),
    ];
    defaults.contains(value)
}

/// Returns the emulated viewport size, or else the size that the window happened to have.
fn viewport(step: &Step) -> Value {
    if let Some(metrics) = command(step, METRICS) {
        return json!({ "width": metrics["width"], "height": metrics["height"] });
    }
    match step.viewport {
        Some(size) => json!({ "width": size.width, "height": size.height }),
        None => Value::Null,
    }
}

/// Returns the emulated user agent, or null if it is just headless Chrome's default.
fn user_agent(step: &Step) -> Value {
    match parameter(step, "setUserAgentOverride", "userAgent") {
        Value::String(agent) if !agent.contains("HeadlessChrome") => agent.into(),
        _ => Value::Null,
    }
}

fn media_feature(step: &Step, name: &str) -> Value {
    let Value::Array(features) = parameter(step, "setEmulatedMedia", "features") else {
        return Value::Null;
    };
    let feature = features.iter().find(|feature| feature["name"] == name);
    feature.map_or(Value::Null, |feature| feature["value"].clone())
}

fn geolocation(step: &Step) -> Value {
    match command(step, "Emulation.setGeolocationOverride") {
        Some(place) if place["latitude"].is_number() => {
            json!({ "latitude": place["latitude"], "longitude": place["longitude"] })
        }
        _ => Value::Null,
    }
}

/// Reads one parameter of a recorded command, or null. `method` may lack the prefix `Emulation.`.
fn parameter(step: &Step, method: &str, name: &str) -> Value {
    let params = command(step, method).or(command(step, &format!("Emulation.{method}")));
    params.map_or(Value::Null, |params| params[name].clone())
}

/// Looks up the parameters of the recorded command with this method.
fn command<'a>(step: &'a Step, method: &str) -> Option<&'a Value> {
    step.setup.as_ref()?.emulation.get(method)
}
