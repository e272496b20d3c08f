//! The parts of events and answers that we read, and the commands that chromiumoxide cannot say.

use chromiumoxide_cdp::cdp::browser_protocol::{css, dom, log, network, page, service_worker, target};
use chromiumoxide_cdp::cdp::js_protocol::runtime;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::json::tolerant;
use crate::run::Rect;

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
    pub(crate) ContextInfo = runtime::ExecutionContextDescription {
        id: runtime::ExecutionContextId, unique_id: String, name: String, aux_data: ContextOwner,
    }
    pub(crate) Evaluation = runtime::EvaluateReturns { result: RemoteObject, exception_details: Option<Exception> }
    pub(crate) Exception = runtime::ExceptionDetails { text: String, url: String, line_number: i64, exception: Option<RemoteObject>, stack_trace: StackTrace }
    pub(crate) RemoteObject = runtime::RemoteObject {
        r#type: String, subtype: String, value: Value, description: Option<String>,
        object_id: Option<runtime::RemoteObjectId>, preview: Option<Preview>,
    }
    pub(crate) Preview = runtime::ObjectPreview { overflow: bool, properties: Vec<PreviewProperty> }
    pub(crate) PreviewProperty = runtime::PropertyPreview { name: String, r#type: String, value: String }
    pub(crate) StackTrace = runtime::StackTrace { call_frames: Vec<CallFrame> }
    pub(crate) CallFrame = runtime::CallFrame { function_name: String, url: String, line_number: i64, column_number: i64 }
    pub(crate) BrowserMessage = log::LogEntry { source: String, level: String, text: String, url: String, line_number: i64 }
    pub(crate) Request = network::Request { method: String, url: String, headers: Map<String, Value> }
    pub(crate) Response = network::Response {
        status: Option<i64>, headers: Map<String, Value>, #[serde(rename = "remoteIPAddress")] remote_ip_address: String,
        from_service_worker: bool, from_disk_cache: bool, from_prefetch_cache: bool,
    }
    pub(crate) StyleSheet = css::CssStyleSheetHeader {
        style_sheet_id: String, #[serde(rename = "sourceURL")] source_url: String,
        is_inline: bool, is_constructed: bool, start_line: f64,
        #[serde(rename = "sourceMapURL")] source_map_url: String, owner_node: Option<dom::BackendNodeId>,
    }
}

/// The protocol leaves the shape of `auxData` open.
#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct ContextOwner {
    pub(crate) frame_id: String,
    /// Whether it is the page's own world.
    pub(crate) is_default: bool,
}

/// Attaches to new targets of these kinds, or of any, and keeps each waiting until it is told to run.
pub(crate) fn auto_attach(kinds: &[&str]) -> target::SetAutoAttachParams {
    let entry = |kind: &&str| target::FilterEntry { r#type: Some((*kind).into()), exclude: None };
    let filter = (!kinds.is_empty()).then(|| target::TargetFilter::new(kinds.iter().map(entry).collect::<Vec<_>>()));
    target::SetAutoAttachParams { flatten: Some(true), filter, ..target::SetAutoAttachParams::new(true, true) }
}

pub(crate) fn box_model(node: dom::BackendNodeId) -> dom::GetBoxModelParams {
    dom::GetBoxModelParams { backend_node_id: Some(node), ..Default::default() }
}

/// The upright rectangle round a box that may be transformed.
pub(crate) fn bounds(quad: &dom::Quad) -> Rect {
    let span = |axis| {
        let values = || quad.inner().iter().copied().skip(axis).step_by(2);
        let start = values().fold(f64::MAX, f64::min);
        (start, values().fold(f64::MIN, f64::max) - start)
    };
    let ((x, width), (y, height)) = (span(0), span(1));
    Rect { x, y, width, height }
}

tolerant! {
    pub(crate) History = page::GetNavigationHistoryReturns { current_index: i64, entries: Vec<HistoryEntry> }
    pub(crate) HistoryEntry = page::NavigationEntry { id: i64 }
}
