//! Tells which of its server actions a Next.js app called.
//!
//! Each build gives the actions new ids, so an id says nothing across runs. The scripts that call an action also state
//! its name, which lasts.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::changes::{Change, ChangeKind};
use super::paths::Location;
use super::traffic::bodies;
use crate::model::run::{Exchange, header};
use crate::store::run::Run;

/// The request header that has the id of the action.
const HEADER: &str = "next-action";

/// A call such as `createServerReference)("40bd…", c.callServer, void 0, c.findSourceMapURL, "save")`. A dev server may
/// wrap the code in a string, and then its quotes are escaped.
static REFERENCE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r#"(?s-u)createServerReference.{0,8}?"([0-9a-f]{40,})\\?",.{0,2000}?findSourceMapURL.{0,8}?"([\w$]+)\\?"\)"#,
    )
    .expect("the pattern is valid")
});

/// The name of each action in a run's scripts, by its id.
#[derive(Default)]
pub(super) struct ServerActions(HashMap<String, String>);

pub(super) fn is_call(exchange: &Exchange) -> bool {
    header(&exchange.request_headers, HEADER).is_some()
}

impl ServerActions {
    pub(super) fn in_scripts<'h>(run: &Run, hashes: impl Iterator<Item = &'h String>) -> Self {
        let mut names = HashMap::new();
        for script in hashes.filter_map(|hash| run.body_start(hash, bodies::MAX_BYTES as u64).ok()) {
            for reference in REFERENCE.captures_iter(&script) {
                let (_, parts) = reference.extract::<2>();
                let [id, name] = parts.map(|part| String::from_utf8_lossy(part).into_owned());
                names.insert(id, name);
            }
        }
        Self(names)
    }

    pub(super) fn name_called_by(&self, exchange: &Exchange) -> Option<&str> {
        self.0.get(exchange.operation.as_ref()?).map(String::as_str)
    }
}

/// The change from one action to another, if the names of both are known.
pub(super) fn swap(old: Option<&str>, new: Option<&str>) -> Option<Change> {
    let (was, now) = old.zip(new).filter(|(was, now)| was != now)?;
    let location = Location::Header(HEADER.to_owned());
    Some(Change::whole(
        ChangeKind::Text,
        location,
        Some(was.to_owned()),
        Some(now.to_owned()),
    ))
}
