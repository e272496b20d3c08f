//! The events that the observer script reports from a page, and how a step's label names their elements.

use std::sync::Arc;

use serde::Deserialize;

use crate::model::locator::Draft;
use crate::model::run::{Pasted, Rect, Selection};
use crate::store::redact::FieldFacts;
use crate::system::terminal::shortened;

const MAX_NAME_CHARS: usize = 60;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct DomEvent {
    /// The event's type, such as `input` or `pointerdown`.
    #[serde(rename = "event")]
    pub(crate) kind: String,
    /// The id of the frame that it came from. The recorder fills this in.
    #[serde(skip)]
    pub(crate) frame: String,
    /// Whether the browser dispatched it, and not a script.
    pub(crate) is_trusted: bool,
    /// Whether it is the first effect of a client's script.
    pub(crate) is_from_client_script: bool,
    pub(crate) element: Element,
    /// The options or files that were chosen, or the text that was entered.
    pub(crate) values: Vec<String>,
    /// For an `input` event, this is the whole present value of the field or the editor.
    pub(crate) typed: String,
    /// Whether a typed password is a plain word that also occurs in the page's URL, markup or other fields.
    pub(crate) is_word_of_page: bool,
    /// For a `flash` event, which reports text that appeared and disappeared by itself, this is how long it was shown.
    pub(crate) shown_ms: Option<u64>,
    /// For an `outline` or a `flash` event, this is the outline of the frame's document.
    pub(crate) outline: Option<u32>,
    /// For an `outline` event, this says whether the page changed in direct reaction to a client.
    pub(crate) is_reaction: bool,
    /// The element's candidate locators, from which the step's locator is chosen.
    pub(crate) draft: Option<Arc<Draft>>,
    pub(crate) selection: Selection,
    pub(crate) pasted: Option<Pasted>,
    pub(crate) modifiers: Vec<String>,
    pub(crate) is_touch: bool,
}

/// The element that an event happened to.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Element {
    pub(crate) role: String,
    /// Its accessible name.
    pub(crate) name: String,
    #[serde(rename = "box")]
    pub(crate) rect: Option<Rect>,
    pub(crate) is_field: bool,
    /// Whether its content must be hidden. The observer sets this if a `mask` selector covers it, and the recorder also
    /// sets it for a secret field or a sign-in or payment page.
    pub(crate) is_masked: bool,
    pub(crate) field: Option<FieldFacts>,
}

impl Element {
    pub(crate) fn has_secret(&self) -> bool {
        self.is_masked
    }

    /// Names the element by its role and its name, as in `button "Apply"`.
    pub(super) fn phrase(&self) -> String {
        match (self.role.as_str(), self.name.as_str()) {
            ("page", _) => "the page".into(),
            (role, "") => role.into(),
            (role, name) => format!("{role} \"{}\"", shorten_name(name)),
        }
    }

    /// Names the element for the end of a label such as `type "x" in Promo code`. A field's role is left out.
    pub(super) fn place(&self) -> String {
        if self.is_field && !self.name.is_empty() {
            shorten_name(&self.name)
        } else {
            self.phrase()
        }
    }
}

/// Shortens a name between words, so that the redactor never sees only half of a secret.
fn shorten_name(name: &str) -> String {
    let short = shortened(name, MAX_NAME_CHARS);
    if short == name {
        return short;
    }
    match short.rsplit_once(' ') {
        Some((words, _)) => format!("{words}…"),
        None => name.split(' ').next().unwrap_or_default().to_owned(),
    }
}
