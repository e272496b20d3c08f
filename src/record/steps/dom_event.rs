//! What the observer saw in the page, and the words for its element.

use std::sync::Arc;

use serde::Deserialize;

use crate::locator::Draft;
use crate::run::{Rect, Selection};
use crate::terminal::shortened;

const MAX_NAME_CHARS: usize = 60;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct DomEvent {
    #[serde(rename = "event")]
    pub(crate) kind: String,
    #[serde(skip)]
    pub(crate) frame: String,
    pub(crate) is_trusted: bool,
    pub(crate) element: Element,
    pub(crate) values: Vec<String>,
    /// Of a flash.
    pub(crate) shown_ms: Option<u64>,
    pub(crate) draft: Option<Arc<Draft>>,
    pub(crate) selection: Selection,
    pub(crate) modifiers: Vec<String>,
    pub(crate) is_touch: bool,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Element {
    pub(crate) role: String,
    pub(crate) name: String,
    #[serde(rename = "box")]
    pub(crate) rect: Option<Rect>,
    pub(crate) is_field: bool,
    pub(crate) is_password: bool,
    /// By a setting, by its site or by its names.
    pub(crate) is_masked: bool,
    /// Its `name`, `id` and `autocomplete`.
    pub(crate) identifiers: Vec<String>,
}

impl Element {
    pub(crate) fn holds_secret(&self) -> bool {
        self.is_password || self.is_masked
    }

    /// Such as `button "Apply"`.
    pub(super) fn phrase(&self) -> String {
        match (self.role.as_str(), self.name.as_str()) {
            ("page", _) => "the page".into(),
            (role, "") => role.into(),
            (role, name) => format!("{role} \"{}\"", cut(name)),
        }
    }

    /// A field goes by its name alone.
    pub(super) fn place(&self) -> String {
        if self.is_field && !self.name.is_empty() { cut(&self.name) } else { self.phrase() }
    }
}

/// Cuts between words, so that the redactor never meets half of a secret.
fn cut(name: &str) -> String {
    let short = shortened(name, MAX_NAME_CHARS);
    match short.rsplit_once(' ') {
        _ if short == name => short,
        Some((words, _)) => format!("{words}…"),
        None => name.split(' ').next().unwrap_or_default().to_owned(),
    }
}
