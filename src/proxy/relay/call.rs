//! A CDP command from a client, on its way to the browser.

use serde_json::value::RawValue;
use serde_json::{Map, Value};

use crate::record::browser::cdp;

pub(super) struct Call {
    /// The client's id for the command, which the response repeats.
    pub(super) id: i64,
    pub(super) session: String,
    /// The id of the target that the session is attached to, which is empty for the browser itself.
    pub(super) target: String,
    pub(super) method: String,
    pub(super) params: Option<Box<RawValue>>,
}

impl Call {
    /// Returns the parameters as JSON text.
    pub(super) fn text(&self) -> &str {
        self.params.as_deref().map_or("{}", RawValue::get)
    }

    /// Returns the parameters as an object. Parsing is as lenient as the browser's, so that one malformed parameter
    /// cannot hide the others from the guard.
    pub(super) fn value(&self) -> Value {
        cdp::parse::<Map<_, _>>(self.text()).unwrap_or_default().into()
    }
}
