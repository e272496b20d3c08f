//! The parts of CDP's events and responses that webwitness reads. The protocol's documentation describes the fields.

use chromiumoxide_cdp::cdp::browser_protocol::{css, dom, log, network, page, service_worker, target};
use chromiumoxide_cdp::cdp::js_protocol::{debugger, runtime};
use serde::Deserialize;
use serde_json::{Map, Value};

use super::json::tolerant;

tolerant! {
    pub(crate) Targets = target::GetTargetsReturns { target_infos: Vec<TargetInfo> }
    pub(crate) TargetInfo = target::TargetInfo {
        target_id: String, r#type: String, title: String, url: String,
        opener_id: Option<String>, parent_frame_id: Option<String>, browser_context_id: String,
    }
    pub(crate) WorkerVersion = service_worker::ServiceWorkerVersion { status: String, target_id: String }
    pub(crate) FrameInfo = page::Frame {
        id: String, parent_id: Option<String>, loader_id: String,
        url: String, url_fragment: String, unreachable_url: Option<String>,
    }
    pub(crate) History = page::GetNavigationHistoryReturns { current_index: i64, entries: Vec<HistoryEntry> }
    pub(crate) HistoryEntry = page::NavigationEntry { id: i64 }

    pub(crate) ContextInfo = runtime::ExecutionContextDescription {
        id: runtime::ExecutionContextId, unique_id: String, name: String, aux_data: ContextOwner,
    }
    pub(crate) Evaluation = runtime::EvaluateReturns { result: RemoteObject, exception_details: Option<Exception> }
    pub(crate) Exception = runtime::ExceptionDetails {
        text: String, url: String, line_number: i64, exception: Option<RemoteObject>, stack_trace: StackTrace,
    }
    pub(crate) RemoteObject = runtime::RemoteObject {
        r#type: String, subtype: String, value: Value, description: Option<String>,
        object_id: Option<runtime::RemoteObjectId>, preview: Option<Preview>,
    }
    pub(crate) Preview = runtime::ObjectPreview { overflow: bool, properties: Vec<PreviewProperty> }
    pub(crate) PreviewProperty = runtime::PropertyPreview { name: String, r#type: String, value: String }
    pub(crate) StackTrace = runtime::StackTrace { call_frames: Vec<CallFrame> }
    pub(crate) CallFrame = runtime::CallFrame {
        function_name: String, url: String, line_number: i64, column_number: i64,
    }
    pub(crate) BrowserMessage = log::LogEntry {
        source: String, level: String, text: String, url: String, line_number: i64,
    }

    pub(crate) Request = network::Request {
        method: String, url: String, headers: Map<String, Value>, post_data_entries: Vec<PostDataEntry>,
    }
    pub(crate) PostDataEntry = network::PostDataEntry { bytes: String }
    pub(crate) Response = network::Response {
        status: Option<i64>, headers: Map<String, Value>,
        from_service_worker: bool, from_disk_cache: bool, from_prefetch_cache: bool,
    }

    pub(crate) ParsedScript = debugger::EventScriptParsed {
        script_id: String, url: String, hash: String, #[serde(rename = "sourceMapURL")] source_map_url: String,
    }
    pub(crate) StyleSheet = css::CssStyleSheetHeader {
        style_sheet_id: String, #[serde(rename = "sourceURL")] source_url: String,
        is_inline: bool, is_constructed: bool, start_line: f64,
        #[serde(rename = "sourceMapURL")] source_map_url: String, owner_node: Option<dom::BackendNodeId>,
    }
}

/// The response to `Network.getRequestPostData`. Older browsers send only text, and have no `base64Encoded`.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct PostData {
    pub(crate) post_data: String,
    pub(crate) base64_encoded: bool,
}

/// The `auxData` of an execution context, whose shape the protocol leaves open.
#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct ContextOwner {
    /// The id of the context's frame. It is empty for a worker.
    pub(crate) frame_id: String,
    /// Whether the context is the frame's main world, in which the page's own scripts run.
    pub(crate) is_default: bool,
}
