//! The page's shell. Its policy lets only its own script and style run, and lets the file load nothing.

use anyhow::Result;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::Serialize;

use crate::javascript;
use crate::terminal::printable;

const STYLE: &str = concat!(
    include_str!("page/base.css"),
    include_str!("page/table.css"),
    include_str!("page/dialog.css"),
    include_str!("page/overview.css"),
    include_str!("page/film.css"),
    include_str!("page/inspector.css"),
    include_str!("page/live.css"),
    include_str!("page/narrow.css")
);

/// Modules that the pages share.
const MODULES: &[&str] = &[
    include_str!("page/dom.js"),
    include_str!("page/dialog.js"),
    include_str!("page/assets.js"),
    include_str!("page/table.js"),
    include_str!("page/console.js"),
    include_str!("page/output.js"),
    include_str!("page/tests.js"),
    include_str!("page/bodies.js"),
    include_str!("page/curl.js"),
    include_str!("page/requests.js"),
    include_str!("page/changes.js"),
    include_str!("page/recorded-page.js"),
    include_str!("page/naming.js"),
    include_str!("page/dom-tree.js"),
    include_str!("page/frame.js"),
    include_str!("page/inspector.js"),
    include_str!("page/shots.js"),
    include_str!("page/search.js"),
    include_str!("page/film.js"),
    include_str!("page/steps.js"),
    include_str!("page/overview.js"),
    include_str!("page/differences.js"),
    include_str!("page/layout.js"),
];

#[derive(Clone, Copy)]
pub(crate) enum View {
    Run,
    Diff,
    Live,
}

/// Everything up to the assets.
pub(crate) fn render(view: View, title: &str, model: &impl Serialize) -> Result<String> {
    let (own, may_ask): (&[&str], _) = match view {
        View::Run => (&[include_str!("page/run.js")], "'none'"),
        View::Diff => (&[include_str!("page/diff.js")], "'none'"),
        View::Live => (
            &[include_str!("page/questions.js"), include_str!("page/hand-over.js"), include_str!("page/live.js")],
            "'self'",
        ),
    };
    let script = javascript::joined(&[MODULES, own].concat());
    let policy = format!(
        "default-src 'none'; script-src {}; style-src {}; img-src data:; connect-src {may_ask}; \
         base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'",
        hash_source(&script),
        hash_source(STYLE),
    );
    // With no `<` in it, nothing can end the element that holds it.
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
    let Ok(safe) = askama::filters::escape(text, askama::filters::Html);
    safe.to_string()
}

fn hash_source(text: &str) -> String {
    format!("'sha256-{}'", STANDARD.encode(ring::digest::digest(&ring::digest::SHA256, text.as_bytes())))
}
