//! The parameters that the recorder reads from clients' commands.

use serde::Deserialize;
use serde_json::{Map, Value};

use crate::record::browser::cdp::{self, input, tolerant};

/// The union of the parameters of all the commands, under CDP's names. Those that a command lacks have their defaults.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Params {
    pub(super) target_id: Option<String>,
    pub(super) object_id: Option<String>,
    pub(super) browser_context_id: String,
    pub(super) url: Option<String>,
    pub(super) files: Option<Vec<String>>,
    pub(super) width: u64,
    pub(super) height: u64,
    pub(super) r#type: String,
    pub(super) x: f64,
    pub(super) y: f64,
    pub(super) delta_x: f64,
    pub(super) delta_y: f64,
    pub(super) x_distance: f64,
    pub(super) y_distance: f64,
    pub(super) entry_id: i64,
    pub(super) touch_points: Vec<Touch>,
    pub(super) button: Option<String>,
    pub(super) click_count: Option<u64>,
    pub(super) modifiers: u64,
    pub(super) key: String,
    pub(super) code: String,
    pub(super) text: Option<String>,
}

tolerant! { pub(super) Touch = input::TouchPoint { x: f64, y: f64 } }

impl Params {
    /// Parses a command's parameters. If a key is repeated its last value counts, and a null counts as missing.
    pub(super) fn parse(json: &str) -> serde_json::Result<Self> {
        let mut fields: Map<String, Value> = cdp::parse(json)?;
        fields.retain(|_, value| !value.is_null());
        Self::deserialize(fields)
    }
}
