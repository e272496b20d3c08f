//! Builds the CDP commands that are needed in several places, and reads the boxes that they return.

use chromiumoxide_cdp::cdp::browser_protocol::{dom, target};

use crate::model::run::Rect;

/// Builds the command that attaches to new targets of these types, such as `page` or `iframe`, and keeps each one
/// paused until it is told to run. If the list is empty, the browser's default filter applies.
pub(crate) fn auto_attach(target_types: &[&str]) -> target::SetAutoAttachParams {
    let auto_attach = true;
    let wait_for_debugger_on_start = true;
    let mut params = target::SetAutoAttachParams::new(auto_attach, wait_for_debugger_on_start);
    params.flatten = Some(true);
    if !target_types.is_empty() {
        let entries = target_types.iter().map(|&target_type| target::FilterEntry {
            r#type: Some(target_type.into()),
            exclude: None,
        });
        params.filter = Some(target::TargetFilter::new(entries.collect::<Vec<_>>()));
    }
    params
}

/// The command that asks for a node's content, padding, border and margin boxes.
pub(crate) fn box_model(node: dom::BackendNodeId) -> dom::GetBoxModelParams {
    dom::GetBoxModelParams {
        backend_node_id: Some(node),
        ..Default::default()
    }
}

/// The smallest axis-aligned rectangle around a box that may be transformed.
pub(crate) fn bounds(quad: &dom::Quad) -> Rect {
    // A quad lists its corners as x, y, x, y and so on.
    let xs = quad.inner().iter().copied().step_by(2);
    let ys = quad.inner().iter().copied().skip(1).step_by(2);
    let left = xs.clone().fold(f64::MAX, f64::min);
    let right = xs.fold(f64::MIN, f64::max);
    let top = ys.clone().fold(f64::MAX, f64::min);
    let bottom = ys.fold(f64::MIN, f64::max);
    Rect {
        x: left,
        y: top,
        width: right - left,
        height: bottom - top,
    }
}
