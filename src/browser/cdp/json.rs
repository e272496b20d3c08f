//! The browser's JSON.

use regex::{Captures, regex};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

/// Declares structs with some of the fields of chromiumoxide's types. They pass over what they do not know, and
/// take a missing field for empty, so the compiler checks that the full type has each field.
macro_rules! tolerant {
    ($($vis:vis $name:ident = $full:ty { $($(#[$attribute:meta])* $field:ident: $type:ty),* $(,)? })*) => {$(
        #[derive(Clone, Default, serde::Deserialize)]
        #[serde(default, rename_all = "camelCase")]
        $vis struct $name { $($(#[$attribute])* $vis $field: $type),* }

        const _: fn(&$full) = |_full| { $(let _ = &_full.$field;)* };
    )*};
}
pub(crate) use tolerant;

/// A page's text may hold half of a surrogate pair, which is read as U+FFFD.
pub(crate) fn parse<T: DeserializeOwned>(json: &str) -> serde_json::Result<T> {
    let escapes = || regex!(r"\\\\|\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)");
    let mend = |found: &Captures<'_>| if found.get(1).is_some() { r"\ufffd".to_owned() } else { found[0].to_owned() };
    serde_json::from_str(&if json.contains(r"\ud") { escapes().replace_all(json, mend) } else { json.into() })
}

pub(crate) fn raw(value: &impl Serialize) -> Box<RawValue> {
    serde_json::value::to_raw_value(value).unwrap_or_default()
}
