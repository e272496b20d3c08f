//! Installs the observer: the script that watches each frame from an isolated world, and reports its DOM events.

use std::sync::LazyLock;

use serde_json::json;

use super::own_script::at_document_start;
use crate::record::browser::cdp::Session;
use crate::record::browser::cdp::page::AddScriptToEvaluateOnNewDocumentParams;
use crate::record::browser::cdp::runtime::AddBindingParams;

/// The name of the observer's isolated world, and of the binding through which it reports.
pub(super) const WORLD: &str = "webwitness";

/// The source of a function that accepts the selectors to mask, and starts the observer.
static START_OBSERVER: LazyLock<String> = LazyLock::new(|| {
    let observer = include_str!("../../bundles/observer.js");
    // This bundle is inside a function, so that a frame runs it only if one of its elements must be located or named.
    let locating = include_str!("../../bundles/locating.js");
    format!("((masks) => {observer}.observe('{WORLD}', masks, () => {locating}))")
});

/// Runs the observer in the session's present and future documents. `masks` select what screenshots must not show.
pub(super) fn install(session: &Session, masks: &[String]) {
    session.send(AddBindingParams {
        name: WORLD.into(),
        execution_context_name: Some(WORLD.into()),
    });
    let source = format!("{}({})", *START_OBSERVER, json!(masks));
    session.send(AddScriptToEvaluateOnNewDocumentParams {
        world_name: Some(WORLD.into()),
        ..at_document_start(source)
    });
}
