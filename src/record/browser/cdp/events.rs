//! The CDP events that webwitness reads, each with only the fields that it needs.

use chromiumoxide_cdp::cdp::browser_protocol::{
    browser, css, dom, fetch, inspector, log, network, page, service_worker, target,
};
use chromiumoxide_cdp::cdp::js_protocol::{debugger, runtime};
use tracing::debug;

use super::json::{parse, tolerant};
use super::types::*;

/// Declares the enum [`Event`] and its decoder from lines of the form `Variant = chromiumoxide type { fields }`. The
/// chromiumoxide type supplies the event's method name, and lets the compiler check that the fields exist.
macro_rules! events {
    ($($name:ident = $full:ty { $($field:ident: $type:ty),* $(,)? })*) => {
        pub(crate) enum Event { $($name { $($field: $type),* },)* ScriptParsed(ParsedScript) }

        impl Event {
            /// Returns `None` for an event that is not listed here, or that cannot be parsed.
            pub(super) fn decode(method: &str, params: &str) -> Option<Self> {
                match method {
                    $(<$full>::IDENTIFIER => {
                        tolerant! { Params = $full { $($field: $type),* } }
                        let parsed = parse(params).inspect_err(|error| {
                            debug!(method, %error, "an event is unreadable");
                        });
                        let Params { $($field),* } = parsed.ok()?;
                        Some(Self::$name { $($field),* })
                    })*
                    debugger::EventScriptParsed::IDENTIFIER => parse(params).ok().map(Self::ScriptParsed),
                    _ => None,
                }
            }
        }
    };
}

events! {
    Attached = target::EventAttachedToTarget { session_id: String, target_info: TargetInfo, waiting_for_debugger: bool }
    Detached = target::EventDetachedFromTarget { session_id: String }
    Crashed = inspector::EventTargetCrashed {}
    Restarted = inspector::EventTargetReloadedAfterCrash {}
    DownloadBegan = browser::EventDownloadWillBegin {
        guid: String, frame_id: String, url: String, suggested_filename: String,
    }
    DownloadProgress = browser::EventDownloadProgress {
        guid: String, state: String, received_bytes: f64, file_path: Option<String>,
    }

    WorkersUpdated = service_worker::EventWorkerVersionUpdated { versions: Vec<WorkerVersion> }
    ContextCreated = runtime::EventExecutionContextCreated { context: ContextInfo }
    ContextDestroyed = runtime::EventExecutionContextDestroyed { execution_context_unique_id: String }
    ContextsCleared = runtime::EventExecutionContextsCleared {}
    BindingCalled = runtime::EventBindingCalled {
        name: String, payload: String, execution_context_id: runtime::ExecutionContextId,
    }
    ConsoleCalled = runtime::EventConsoleApiCalled { r#type: String, args: Vec<RemoteObject>, stack_trace: StackTrace }
    ExceptionThrown = runtime::EventExceptionThrown { exception_details: Exception }
    Paused = debugger::EventPaused { data: serde_json::Value }
    LogEntry = log::EventEntryAdded { entry: BrowserMessage }

    RequestSent = network::EventRequestWillBeSent {
        request_id: String, loader_id: String, frame_id: String, r#type: String, request: Request,
        redirect_response: Response,
    }
    ServedFromCache = network::EventRequestServedFromCache { request_id: String }
    ResponseReceived = network::EventResponseReceived { request_id: String, response: Response }
    DataReceived = network::EventDataReceived { request_id: String }
    LoadingFinished = network::EventLoadingFinished { request_id: String }
    LoadingFailed = network::EventLoadingFailed { request_id: String }
    WebTransportCreated = network::EventWebTransportCreated { url: String }
    SocketCreated = network::EventWebSocketCreated { request_id: String, url: String }
    RequestPaused = fetch::EventRequestPaused {
        request_id: String, request: Request, response_status_code: Option<i64>, response_error_reason: Option<String>,
    }

    FrameAttached = page::EventFrameAttached { frame_id: String, parent_frame_id: Option<String> }
    FrameDetached = page::EventFrameDetached { frame_id: String, reason: String }
    FrameNavigated = page::EventFrameNavigated { frame: FrameInfo }
    NavigatedWithinDocument = page::EventNavigatedWithinDocument { frame_id: String, url: String }
    NavigationRequested = page::EventFrameRequestedNavigation { disposition: String }
    StartedLoading = page::EventFrameStartedLoading { frame_id: String }
    StoppedLoading = page::EventFrameStoppedLoading { frame_id: String }
    DomContentLoaded = page::EventDomContentEventFired {}
    Loaded = page::EventLoadEventFired {}
    DialogOpened = page::EventJavascriptDialogOpening { r#type: String, message: String, default_prompt: String }
    DialogClosed = page::EventJavascriptDialogClosed { result: bool, user_input: String }
    FileChooserOpened = page::EventFileChooserOpened { backend_node_id: dom::BackendNodeId }

    StyleSheetAdded = css::EventStyleSheetAdded { header: StyleSheet }
    StyleSheetRemoved = css::EventStyleSheetRemoved { style_sheet_id: String }
}
