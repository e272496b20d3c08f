//! The relay's part of the guard: which of a client's commands reach the browser.

mod playwright;
mod worlds;

use std::path::PathBuf;
use std::sync::Arc;

use serde_json::value::RawValue;
use serde_json::{Value, json};
use url::Url;

use super::call::Call;
use crate::browser::cdp::browser::EventDownloadProgress;
use crate::browser::cdp::{self, Event, RawEvent, tolerant};
use crate::gate::{Action, Blocked, Gate};
use crate::record::Recorder;
use playwright::Retries;
pub(super) use playwright::as_thrown;
use worlds::Worlds;

/// Each would carry commands, or connections, past the relay.
const BYPASSES: [&str; 5] = [
    "Target.sendMessageToTarget",
    "Target.setRemoteLocations",
    "Target.openDevTools",
    "Tethering.bind",
    "Extensions.loadUnpacked",
];
const BIDI: &str = "WebDriver BiDi would go round the guard; use classic WebDriver: enable_bidi = False in Selenium, \
    'wdio:enforceWebDriverClassic': true in WebdriverIO";
const SCRIPTS: [&str; 7] = [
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

/// Remembers what it needs of one client. Its checks give the words for what is blocked.
pub(super) struct Filter {
    gate: Arc<Gate>,
    recorder: Arc<Recorder>,
    worlds: Worlds,
    retries: Retries,
}

tolerant! { Progress = EventDownloadProgress { guid: String, state: String, received_bytes: f64, file_path: Option<String> } }

/// Parameters that a decision rests on are sent on as we read them, since parsers differ on repeated
/// keys and on what is too deep.
pub(super) fn as_checked(method: &str, params: &RawValue) -> Box<RawValue> {
    match JUDGED_BY_PARAMETERS.contains(&method) {
        true => cdp::raw(&cdp::parse(params.get()).unwrap_or_else(|_| json!({}))),
        false => params.to_owned(),
    }
}

pub(super) fn is_script(method: &str) -> bool {
    SCRIPTS.contains(&method)
}

impl Filter {
    pub(super) fn new(gate: Arc<Gate>, recorder: Arc<Recorder>) -> Self {
        Self { gate, recorder, worlds: Worlds::default(), retries: Retries::default() }
    }

    pub(super) fn on_event(&self, session: &str, event: &Event) {
        self.worlds.on_event(session, event);
    }

    /// A client must not hear that a refused download is there.
    pub(super) fn amended(&self, event: &RawEvent<'_>) -> Option<Box<RawValue>> {
        let params = event.method.ends_with(".downloadProgress").then_some(event.params.get())?;
        let Progress { guid, state, received_bytes, file_path } = cdp::parse(params).ok()?;
        let is_refused = self.recorder.is_download_refused(&guid, file_path.as_deref(), received_bytes);
        let mut amended: Value = cdp::parse(params).ok().filter(|_| is_refused && state == "completed")?;
        amended["state"] = "canceled".into();
        Some(cdp::raw(&amended))
    }

    pub(super) fn check(&self, call: &Call) -> Result<(), String> {
        let why = self.retries.take(call).or_else(|| Some(self.judge(call).err()?.explanation()));
        if call.method == "DOM.setFileInputFiles" {
            self.retries.note_upload(why.clone());
        }
        why.map_or(Ok(()), Err)
    }

    /// For our own driver's upload, which can wait for a person.
    pub(super) async fn ask_about_upload(&self, call: &Call) -> Result<(), String> {
        let (files, step) = (paths_in(&call.value()["files"]), self.recorder.step_in(&call.target));
        let names = Vec::from_iter(files.iter().map(|file| file.to_string_lossy())).join("\n");
        let upload = Action::Upload { page: &self.frame_address(call), files: &files };
        if files.is_empty() {
            return Ok(());
        }
        self.gate.ask_about(upload, &names, step).await.map_err(|blocked| blocked.explanation())
    }

    fn frame_address(&self, call: &Call) -> Url {
        self.recorder.address_of(&call.target, self.worlds.of(call).as_ref().map_or(&call.target, |world| &world.frame))
    }

    /// A pointer's commands go to the tab, whichever frame lies under it, so the page may have to be asked.
    pub(super) async fn check_pointer(&self, call: &Call) -> Result<(), String> {
        let (Self { gate, recorder, .. }, target) = (self, &call.target);
        if !is_input(&call.method) || !gate.protects_sign_in_hosts() {
            return Ok(());
        }
        let params = call.value();
        let places = params["touchPoints"].as_array().into_iter().flatten().chain([&params]);
        let points: Vec<_> = places.filter_map(|place| place["x"].as_f64().zip(place["y"].as_f64())).collect();
        // Passing over a frame on the way to something else enters nothing.
        if points.is_empty() || params["type"] == "mouseMoved" || params["type"] == "mouseWheel" {
            return Ok(());
        }
        for frame in recorder.sensitive_frames(target) {
            let Some(rect) = recorder.box_of(target, &frame).await else { continue };
            if points.iter().any(|&(x, y)| rect.holds(x, y)) {
                let input = Action::Input { page: &recorder.address_of(target, &frame) };
                gate.admit_action(input, recorder.step_in(target)).map_err(|blocked| blocked.explanation())?;
            }
        }
        Ok(())
    }

    fn judge(&self, call: &Call) -> Result<(), Blocked> {
        let (Self { gate, recorder, worlds, .. }, target, method) = (self, call.target.as_str(), call.method.as_str());
        let page = || recorder.address_of(target, target);
        let refuse = |url: &str, reason: &str| Err(gate.refuse("CDP", url, reason, recorder.step_in(target)));
        let admit = |action: Action<'_>| gate.admit_action(action, recorder.step_in(target));
        let frame = || self.frame_address(call);
        let upload = |files: &Value, page: &Url| {
            let files = paths_in(files);
            if files.is_empty() { Ok(()) } else { admit(Action::Upload { page, files: &files }) }
        };
        match method {
            "Target.exposeDevToolsProtocol" => refuse(method, BIDI),
            _ if BYPASSES.contains(&method) => refuse(method, "this command would go round the guard"),
            _ if is_script(method) => {
                if let Some(files) = playwright::uploaded(call) {
                    admit(Action::UploadContent { page: &frame(), files: &files })?;
                }
                if gate.protects_sign_in_hosts() && playwright::enters_input(call) {
                    admit(Action::Input { page: &frame() })?;
                }
                let is_judged = gate.limits_evaluation() && !worlds.is_housekeeping(call);
                if is_judged { admit(Action::Evaluate { page: &frame() }) } else { Ok(()) }
            }
            "Target.createBrowserContext" => match &call.value()["proxyServer"] {
                Value::Null => Ok(()),
                proxy => refuse(
                    proxy.as_str().unwrap_or(method),
                    "a context with its own proxy would go round the guard; give that proxy as --upstream-proxy",
                ),
            },
            "Page.navigate" | "Target.createTarget" => {
                let params = call.value();
                let address = params["url"].as_str().unwrap_or_default();
                match Url::parse(address) {
                    Ok(url) if url.scheme() != "javascript" => admit(Action::Navigate { url: &url }),
                    Err(_) if !address.to_lowercase().contains("javascript:") => Ok(()),
                    _ => admit(Action::Evaluate { page: &page() }),
                }
            }
            "Page.reload" if call.value()["scriptToEvaluateOnLoad"].is_string() => {
                admit(Action::Evaluate { page: &page() })
            }
            "DOM.setFileInputFiles" => upload(&call.value()["files"], &frame()),
            "Input.dispatchDragEvent" => {
                admit(Action::Input { page: &page() })?;
                upload(&call.value()["data"]["files"], &page())
            }
            "Input.dispatchKeyEvent" | "Input.insertText" | "Input.imeSetComposition" => {
                admit(Action::Input { page: &page() })?;
                admit(Action::Input { page: &recorder.focused_address(target) })
            }
            _ if is_input(method) => admit(Action::Input { page: &page() }),
            _ => Ok(()),
        }
    }
}

fn is_input(method: &str) -> bool {
    ["Input.dispatch", "Input.synthesize", "Input.emulate"].iter().any(|prefix| method.starts_with(prefix))
}

fn paths_in(files: &Value) -> Vec<PathBuf> {
    files.as_array().into_iter().flatten().filter_map(|file| file.as_str().map(Into::into)).collect()
}
