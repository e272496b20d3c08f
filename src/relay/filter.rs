//! The relay's part of the guard: which of a client's commands reach the browser.

mod playwright;
mod worlds;

use std::path::PathBuf;

use serde_json::value::RawValue;
use serde_json::{Value, json};
use url::Url;

use crate::browser::cdp;
use crate::gate::{Action, Blocked};
use crate::record::Recorder;
use playwright::Retries;
use worlds::Worlds;

/// Each would carry commands, or connections, past the relay.
const BYPASSES: [&str; 6] = [
    "Target.sendMessageToTarget",
    "Target.exposeDevToolsProtocol",
    "Target.setRemoteLocations",
    "Target.openDevTools",
    "Tethering.bind",
    "Extensions.loadUnpacked",
];
pub(crate) const SCRIPTS: [&str; 7] = [
    "Runtime.evaluate",
    "Runtime.callFunctionOn",
    "Runtime.runScript",
    "Debugger.evaluateOnCallFrame",
    "Debugger.setScriptSource",
    "Page.addScriptToEvaluateOnNewDocument",
    "Page.addScriptToEvaluateOnLoad",
];
const JUDGED_BY_PARAMETERS: [&str; 6] = [
    "Target.createBrowserContext",
    "Target.createTarget",
    "Page.navigate",
    "Page.reload",
    "DOM.setFileInputFiles",
    "Input.dispatchDragEvent",
];

/// What is remembered of one client.
#[derive(Default)]
pub(crate) struct Filter {
    worlds: Worlds,
    retries: Retries,
}

/// A client's command, on its way to the browser.
#[derive(Clone, Copy)]
pub(crate) struct Call<'a> {
    pub(crate) session: &'a str,
    pub(crate) target: &'a str,
    pub(crate) method: &'a str,
    pub(crate) params: &'a str,
}

/// How a client is told of a refusal.
pub(crate) enum Rebuff {
    Error(String),
    /// The result of a script that threw.
    Thrown(Value),
}

/// Parameters that decide a decision are sent on as we read them, since parsers differ on repeated
/// keys and on what is too deep.
pub(crate) fn as_judged(method: &str, params: &RawValue) -> Option<Box<RawValue>> {
    match JUDGED_BY_PARAMETERS.contains(&method) {
        true => cdp::raw(&cdp::parse(params.get()).unwrap_or_else(|_| json!({}))),
        false => Some(params.to_owned()),
    }
}

impl Filter {
    pub(crate) fn on_event(&self, event: &cdp::Event<'_>) {
        self.worlds.on_event(event);
    }

    pub(crate) fn check(&self, recorder: &Recorder, call: &Call<'_>) -> Result<(), Rebuff> {
        let blocked =
            self.retries.take(call).or_else(|| Some(judge(recorder, &self.worlds, call).err()?.explanation()));
        if call.method == "DOM.setFileInputFiles" {
            self.retries.note_upload(blocked.clone());
        }
        blocked.map_or(Ok(()), |why| Err(playwright::thrown(call, &why).map_or(Rebuff::Error(why), Rebuff::Thrown)))
    }
}

/// Whether [`check_pointer`] has to ask the page where the command would land.
pub(crate) fn may_point_at_sign_in(recorder: &Recorder, call: &Call<'_>) -> bool {
    is_input(call.method)
        && recorder.recording.guarded.gate.protects_sign_in_hosts()
        && !recorder.sensitive_frames(call.target).is_empty()
}

/// A pointer's commands go to the tab, whichever frame lies under it.
pub(crate) async fn check_pointer(recorder: &Recorder, call: &Call<'_>) -> Result<(), Rebuff> {
    if !may_point_at_sign_in(recorder, call) {
        return Ok(());
    }
    let params = cdp::parse::<Value>(call.params).unwrap_or_default();
    let places = params["touchPoints"].as_array().into_iter().flatten().chain([&params]);
    let points: Vec<_> = places.filter_map(|place| place["x"].as_f64().zip(place["y"].as_f64())).collect();
    // Passing over a frame on the way to something else enters nothing.
    if points.is_empty() || params["type"] == "mouseMoved" || params["type"] == "mouseWheel" {
        return Ok(());
    }
    for frame in recorder.sensitive_frames(call.target) {
        let Some(rect) = recorder.box_of(call.target, &frame).await else { continue };
        let is_inside = |(x, y): &(f64, f64)| {
            (rect.x..rect.x + rect.width).contains(x) && (rect.y..rect.y + rect.height).contains(y)
        };
        if points.iter().any(is_inside) {
            let input = Action::Input { page: &recorder.address_of(call.target, &frame) };
            let admitted = recorder.recording.guarded.gate.admit_action(input, recorder.step_in(call.target));
            admitted.map_err(|blocked| Rebuff::Error(blocked.explanation()))?;
        }
    }
    Ok(())
}

fn judge(recorder: &Recorder, worlds: &Worlds, call: &Call<'_>) -> Result<(), Blocked> {
    let (guarded, Call { target, method, .. }) = (&recorder.recording.guarded, *call);
    let params = || cdp::parse::<Value>(call.params).unwrap_or_default();
    let page = || recorder.address_of(target, target);
    let refuse = |url: &str, reason: &str| Err(guarded.gate.refuse("CDP", url, reason, recorder.step_in(target)));
    let admit = |action: Action<'_>| guarded.gate.admit_action(action, recorder.step_in(target));
    let frame = || recorder.address_of(target, worlds.of(call).as_ref().map_or(target, |world| &world.frame));
    let upload = |files: &Value, page: &Url| {
        let files: Vec<PathBuf> =
            files.as_array().into_iter().flatten().filter_map(|file| file.as_str().map(Into::into)).collect();
        if files.is_empty() { Ok(()) } else { admit(Action::Upload { page, files: &files }) }
    };
    match method {
        _ if BYPASSES.contains(&method) => refuse(method, "this command would go round the guard"),
        _ if SCRIPTS.contains(&method) => {
            if let Some(files) = playwright::uploaded(call) {
                admit(Action::UploadContent { page: &frame(), files: &files })?;
            }
            if guarded.gate.protects_sign_in_hosts() && playwright::enters_input(call) {
                admit(Action::Input { page: &frame() })?;
            }
            let is_judged = guarded.settings.policy.limits_evaluation() && !worlds.is_housekeeping(call);
            if is_judged { admit(Action::Evaluate { page: &frame() }) } else { Ok(()) }
        }
        "Target.createBrowserContext" => match &params()["proxyServer"] {
            Value::Null => Ok(()),
            proxy => refuse(
                proxy.as_str().unwrap_or(method),
                "a context with its own proxy would go round the guard; give that proxy as --upstream-proxy",
            ),
        },
        "Page.navigate" | "Target.createTarget" => {
            let params = params();
            let address = params["url"].as_str().unwrap_or_default();
            match Url::parse(address) {
                Ok(url) if url.scheme() != "javascript" => admit(Action::Navigate { url: &url }),
                Err(_) if !address.to_lowercase().contains("javascript:") => Ok(()),
                _ => admit(Action::Evaluate { page: &page() }),
            }
        }
        "Page.reload" if params()["scriptToEvaluateOnLoad"].is_string() => admit(Action::Evaluate { page: &page() }),
        "DOM.setFileInputFiles" => upload(&params()["files"], &frame()),
        "Input.dispatchDragEvent" => {
            admit(Action::Input { page: &page() })?;
            upload(&params()["data"]["files"], &page())
        }
        "Input.dispatchKeyEvent" | "Input.insertText" | "Input.imeSetComposition" => {
            admit(Action::Input { page: &page() })?;
            admit(Action::Input { page: &recorder.focused_address(target) })
        }
        _ if is_input(method) => admit(Action::Input { page: &page() }),
        _ => Ok(()),
    }
}

fn is_input(method: &str) -> bool {
    ["Input.dispatch", "Input.synthesize", "Input.emulate"].iter().any(|prefix| method.starts_with(prefix))
}
