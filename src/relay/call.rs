//! A client's command, on its way to the browser.

use serde_json::value::RawValue;
use serde_json::{Map, Value};

use crate::browser::cdp;

pub(super) struct Call {
    pub(super) id: i64,
    pub(super) session: String,
    /// Empty for the browser itself.
    pub(super) target: String,
    pub(super) method: String,
    pub(super) params: Option<Box<RawValue>>,
}

impl Call {
    pub(super) fn text(&self) -> &str {
        self.params.as_deref().map_or("{}", RawValue::get)
    }

    /// Read as loosely as the browser might, so that no odd parameter hides another from the guard.
    pub(super) fn value(&self) -> Value {
        cdp::parse::<Map<_, _>>(self.text()).unwrap_or_default().into()
    }
}
