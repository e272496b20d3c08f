//! Marks the scripts that the recorder runs in pages, so that the relay can hide them from a client's debugger and
//! coverage.

use crate::record::browser::cdp::page::AddScriptToEvaluateOnNewDocumentParams;

/// The `sourceURL` of every script that the recorder runs.
pub(crate) const OWN_SCRIPT: &str = "webwitness-recorder";

/// The command that runs a script in the present document, and in each later one before the document's own code.
pub(crate) fn at_document_start(source: String) -> AddScriptToEvaluateOnNewDocumentParams {
    AddScriptToEvaluateOnNewDocumentParams {
        run_immediately: Some(true),
        ..own_script(&source).into()
    }
}

/// Marks `source` as a script of the recorder's.
pub(super) fn own_script(source: &str) -> String {
    format!("{source}\n//# sourceURL={OWN_SCRIPT}")
}
