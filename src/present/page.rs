//! Assembles the report's HTML. Its Content Security Policy allows only its own script and style sheet, and blocks all
//! network access, except that the live page may call its own server.

use anyhow::Result;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::Serialize;

use crate::system::terminal::printable;

const STYLE: &str = concat!(
    include_str!("page/base.css"),
    include_str!("page/table.css"),
    include_str!("page/dialog.css"),
    include_str!("page/overview.css"),
    include_str!("page/proof.css"),
    include_str!("page/film.css"),
    include_str!("page/cards.css"),
    include_str!("page/inspector.css"),
    include_str!("page/live.css"),
    include_str!("page/narrow.css")
);

/// The kind of page to render.
#[derive(Clone, Copy)]
pub(crate) enum View {
    /// The report of one run.
    Run,
    /// The report of a comparison.
    Diff,
    /// The page that `webwitness watch` serves while a run is in progress.
    Live,
}

/// Renders the page without its assets. For a report file, the caller appends them.
pub(crate) fn render(view: View, title: &str, model: &impl Serialize) -> Result<String> {
    let script = match view {
        View::Run => include_str!("../../bundles/report-run.js"),
        View::Diff => include_str!("../../bundles/report-diff.js"),
        View::Live => include_str!("../../bundles/report-live.js"),
    };
    let connect_source = match view {
        View::Run | View::Diff => "'none'",
        View::Live => "'self'",
    };
    let policy = format!(
        "default-src 'none'; script-src {}; style-src {}; img-src data:; connect-src {connect_source}; \
         base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'",
        hash_source(script),
        hash_source(STYLE),
    );
    // Escape `<`, so that a `</script>` in the data cannot close the element that contains it.
    let model = serde_json::to_string(model)?.replace('<', "\\u003c");
    let title = escaped(&printable(title));
    Ok(format!(
        include_str!("page/page.html"),
        title = title,
        policy = policy,
        style = STYLE,
        model = model,
        script = script
    ))
}

pub(super) fn escaped(text: &str) -> String {
    html_escape::encode_quoted_attribute(text).into_owned()
}

/// The source expression by which a Content Security Policy allows exactly this script or style.
fn hash_source(text: &str) -> String {
    let digest = ring::digest::digest(&ring::digest::SHA256, text.as_bytes());
    format!("'sha256-{}'", STANDARD.encode(digest))
}
