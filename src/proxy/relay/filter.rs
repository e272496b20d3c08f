//! Decides, with the guard, which of a client's CDP commands may reach the browser.

mod playwright;
mod worlds;

use std::path::PathBuf;
use std::sync::Arc;

use serde_json::value::RawValue;
use serde_json::{Value, json};
use url::Url;

use super::call::Call;
use crate::guard::{Action, Blocked, Guard};
use crate::record::Recorder;
use crate::record::browser::cdp::browser::EventDownloadProgress;
use crate::record::browser::cdp::{self, Event, RawEvent, tolerant};
use playwright::UploadRetries;
pub(super) use playwright::as_thrown;
use worlds::Worlds;

/// Each of these commands would let other commands or connections bypass the relay, so they are always blocked.
const BYPASSING_METHODS: [&str; 5] = [
    "Target.sendMessageToTarget",
    "Target.setRemoteLocations",
    "Target.openDevTools",
    "Tethering.bind",
    "Extensions.loadUnpacked",
];
const BIDI_REFUSAL: &str = "WebDriver BiDi would go round the guard; use classic WebDriver: enable_bidi = False in Selenium, \
    'wdio:enforceWebDriverClassic': true in WebdriverIO";
/// These commands run a script of the client's in a page.
const SCRIPT_METHODS: [&str; 7] = [
    "Runtime.evaluate",
    "Runtime.callFunctionOn",
    "Runtime.runScript",
    "Debugger.evaluateOnCallFrame",
    "Debugger.setScriptSource",
    "Page.addScriptToEvaluateOnNewDocument",
    "Page.addScriptToEvaluateOnLoad",
];
/// The guard's decision on these commands depends on their parameters.
const JUDGED_BY_PARAMETERS: [&str; 6] = [
    "Target.createBrowserContext",
    "Target.createTarget",
    "Page.navigate",
    "Page.reload",
    "DOM.setFileInputFiles",
    "Input.dispatchDragEvent",
];

/// Checks one client's commands. The error of each check is the explanation that the client is given.
pub(super) struct Filter {
    guard: Arc<Guard>,
    recorder: Arc<Recorder>,
    worlds: Worlds,
    upload_retries: UploadRetries,
}

// These are the fields of a download's progress event that show whether the download was refused.
tolerant! { DownloadProgress = EventDownloadProgress { guid: String, state: String, received_bytes: f64, file_path: Option<String> } }

/// Returns the parameters to send to the browser. If a decision rests on them, they are encoded afresh from what we
/// parsed, because parsers differ on repeated keys and on deep nesting.
pub(super) fn normalised_params(method: &str, params: &RawValue) -> Box<RawValue> {
    if !JUDGED_BY_PARAMETERS.contains(&method) {
        return params.to_owned();
    }
    let parsed = cdp::parse(params.get()).unwrap_or_else(|_| json!({}));
    cdp::raw(&parsed)
}

pub(super) fn is_script(method: &str) -> bool {
    SCRIPT_METHODS.contains(&method)
}

impl Filter {
    pub(super) fn new(guard: Arc<Guard>, recorder: Arc<Recorder>) -> Self {
        Self {
            guard,
            recorder,
            worlds: Worlds::default(),
            upload_retries: UploadRetries::default(),
        }
    }

    /// Tracks the client's execution contexts from the browser's events.
    pub(super) fn on_event(&self, session: &str, event: &Event) {
        self.worlds.on_event(session, event);
    }

    /// If the guard refused a download, rewrites its `completed` progress event to `canceled`, so that the client does
    /// not look for the file. Returns `None` for any other event.
    pub(super) fn cancel_refused_download(&self, event: &RawEvent<'_>) -> Option<Box<RawValue>> {
        if !event.method.ends_with(".downloadProgress") {
            return None;
        }
        let params = event.params.get();
        let progress: DownloadProgress = cdp::parse(params).ok()?;
        let is_refused =
            self.recorder
                .is_download_refused(&progress.guid, progress.file_path.as_deref(), progress.received_bytes);
        if !is_refused || progress.state != "completed" {
            return None;
        }
        let mut amended: Value = cdp::parse(params).ok()?;
        amended["state"] = "canceled".into();
        Some(cdp::raw(&amended))
    }

    /// Checks a command at once, without asking the page or a person.
    pub(super) fn check(&self, call: &Call) -> Result<(), String> {
        let outcome = match self.upload_retries.take_refusal(call) {
            Some(why) => Err(why),
            None => self.judge(call).map_err(|blocked| blocked.explanation()),
        };
        if call.method == "DOM.setFileInputFiles" {
            self.upload_retries.note_upload(&outcome);
        }
        outcome
    }

    /// Checks an upload by webwitness's in-process driver, the only client that can wait for a person's approval.
    pub(super) async fn ask_about_upload(&self, call: &Call) -> Result<(), String> {
        let files = paths_in(&call.value()["files"]);
        if files.is_empty() {
            return Ok(());
        }
        let step = self.recorder.step_in(&call.target);
        let names: Vec<_> = files.iter().map(|file| file.to_string_lossy()).collect();
        let upload = Action::Upload {
            page: &self.frame_address(call),
            files: &files,
        };
        let decision = self.guard.ask_about(upload, &names.join("\n"), step).await;
        decision.map_err(|blocked| blocked.explanation())
    }

    /// Checks mouse or touch input that lands on a sign-in or payment frame. The command names only the tab, so the
    /// page has to be asked where those frames are.
    pub(super) async fn check_pointer(&self, call: &Call) -> Result<(), String> {
        if !is_input(&call.method) || !self.guard.protects_sign_in_hosts() {
            return Ok(());
        }
        let params = call.value();
        let points = points_in(&params);
        // Moving or scrolling over a frame enters no data.
        if points.is_empty() || params["type"] == "mouseMoved" || params["type"] == "mouseWheel" {
            return Ok(());
        }
        for frame in self.recorder.sensitive_frames(&call.target) {
            let Some(rect) = self.recorder.frame_rect(&call.target, &frame).await else {
                continue;
            };
            if points.iter().any(|point| rect.contains(point.x, point.y)) {
                let page = &self.recorder.address_of(&call.target, &frame);
                self.admit(call, Action::Input { page })
                    .map_err(|blocked| blocked.explanation())?;
            }
        }
        Ok(())
    }

    /// Maps a command to the actions that it performs, and checks each with the guard.
    fn judge(&self, call: &Call) -> Result<(), Blocked> {
        match call.method.as_str() {
            "Target.exposeDevToolsProtocol" => self.refuse(call, &call.method, BIDI_REFUSAL),
            method if BYPASSING_METHODS.contains(&method) => {
                self.refuse(call, method, "this command would go round the guard")
            }
            method if is_script(method) => self.judge_script(call),
            "Target.createBrowserContext" => self.judge_new_context(call),
            "Page.navigate" | "Target.createTarget" => self.judge_navigation(call),
            "Page.reload" if call.value()["scriptToEvaluateOnLoad"].is_string() => self.judge_script_in_page(call),
            "DOM.setFileInputFiles" => self.judge_upload(call, &call.value()["files"], &self.frame_address(call)),
            "Input.dispatchDragEvent" => {
                self.judge_input_to_page(call)?;
                self.judge_upload(call, &call.value()["data"]["files"], &self.page_address(call))
            }
            "Input.dispatchKeyEvent" | "Input.insertText" | "Input.imeSetComposition" => {
                self.judge_input_to_page(call)?;
                let page = &self.recorder.focused_address(&call.target);
                self.admit(call, Action::Input { page })
            }
            method if is_input(method) => self.judge_input_to_page(call),
            _ => Ok(()),
        }
    }

    /// Checks a script up to three ways, since it may be a Playwright upload, Playwright input, or the user's own code.
    fn judge_script(&self, call: &Call) -> Result<(), Blocked> {
        if let Some(files) = playwright::uploaded_files(call) {
            let page = &self.frame_address(call);
            self.admit(call, Action::UploadContent { page, files: &files })?;
        }
        if self.guard.protects_sign_in_hosts() && playwright::enters_input(call) {
            let page = &self.frame_address(call);
            self.admit(call, Action::Input { page })?;
        }
        if self.guard.limits_evaluation() && !self.worlds.is_library_script(call) {
            let page = &self.frame_address(call);
            self.admit(call, Action::Evaluate { page })?;
        }
        Ok(())
    }

    fn judge_new_context(&self, call: &Call) -> Result<(), Blocked> {
        let params = call.value();
        let proxy = &params["proxyServer"];
        if proxy.is_null() {
            return Ok(());
        }
        let reason = "a context with its own proxy would go round the guard; give that proxy as --upstream-proxy";
        self.refuse(call, proxy.as_str().unwrap_or(&call.method), reason)
    }

    /// A `javascript:` URL is judged as a script, and so is a malformed URL that the browser might take for one.
    fn judge_navigation(&self, call: &Call) -> Result<(), Blocked> {
        let params = call.value();
        let address = params["url"].as_str().unwrap_or_default();
        match Url::parse(address) {
            Ok(url) if url.scheme() == "javascript" => self.judge_script_in_page(call),
            Ok(url) => self.admit(call, Action::Navigate { url: &url }),
            Err(_) if address.to_lowercase().contains("javascript:") => self.judge_script_in_page(call),
            Err(_) => Ok(()),
        }
    }

    fn judge_script_in_page(&self, call: &Call) -> Result<(), Blocked> {
        let page = &self.page_address(call);
        self.admit(call, Action::Evaluate { page })
    }

    fn judge_input_to_page(&self, call: &Call) -> Result<(), Blocked> {
        let page = &self.page_address(call);
        self.admit(call, Action::Input { page })
    }

    fn judge_upload(&self, call: &Call, files: &Value, page: &Url) -> Result<(), Blocked> {
        let files = paths_in(files);
        if files.is_empty() {
            return Ok(());
        }
        self.admit(call, Action::Upload { page, files: &files })
    }

    fn admit(&self, call: &Call, action: Action<'_>) -> Result<(), Blocked> {
        self.guard.admit_action(action, self.recorder.step_in(&call.target))
    }

    /// Blocks a command whatever the policy says. The journal shows `subject` in the place of a URL.
    fn refuse(&self, call: &Call, subject: &str, reason: &str) -> Result<(), Blocked> {
        let step = self.recorder.step_in(&call.target);
        Err(self.guard.refuse("CDP", subject, reason, step))
    }

    /// Returns the URL of the target's main frame, which has the same id as the target.
    fn page_address(&self, call: &Call) -> Url {
        self.recorder.address_of(&call.target, &call.target)
    }

    /// Returns the URL of the frame that a command applies to, or of the main frame if it names none that we know.
    fn frame_address(&self, call: &Call) -> Url {
        match self.worlds.of(call) {
            Some(world) => self.recorder.address_of(&call.target, &world.frame),
            None => self.page_address(call),
        }
    }
}

fn is_input(method: &str) -> bool {
    ["Input.dispatch", "Input.synthesize", "Input.emulate"]
        .iter()
        .any(|prefix| method.starts_with(prefix))
}

/// Returns the strings in a JSON array as paths.
fn paths_in(files: &Value) -> Vec<PathBuf> {
    let files = files.as_array().into_iter().flatten();
    files.filter_map(Value::as_str).map(PathBuf::from).collect()
}

/// A position in the viewport, in CSS pixels.
struct Point {
    x: f64,
    y: f64,
}

/// Returns the positions that an input command names: those of its touches, and its own.
fn points_in(params: &Value) -> Vec<Point> {
    let touches = params["touchPoints"].as_array().into_iter().flatten();
    let mut points = Vec::new();
    for place in touches.chain([params]) {
        if let Some(x) = place["x"].as_f64()
            && let Some(y) = place["y"].as_f64()
        {
            points.push(Point { x, y });
        }
    }
    points
}
