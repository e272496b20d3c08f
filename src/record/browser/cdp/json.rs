//! Reads and writes the JSON of CDP, allowing for what real browsers send.

use std::borrow::Cow;

use regex::{Captures, regex};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

/// Declares structs that have only some of the fields of chromiumoxide's types, as `Name = full type { fields }`.
///
/// Such a struct ignores unknown fields and uses the default for a missing one. That would hide a misspelt field, so
/// the macro also checks at compile time that the full type has each field.
macro_rules! tolerant {
    ($($vis:vis $name:ident = $full:ty { $($(#[$attribute:meta])* $field:ident: $type:ty),* $(,)? })*) => {$(
        #[derive(Clone, Default, serde::Deserialize)]
        #[serde(default, rename_all = "camelCase")]
        $vis struct $name { $($(#[$attribute])* $vis $field: $type),* }

        const _: fn(&$full) = |_full| { $(let _ = &_full.$field;)* };
    )*};
}
pub(crate) use tolerant;

/// Parses JSON from the browser. A page's text may contain half of a surrogate pair, which is read as U+FFFD.
pub(crate) fn parse<T: DeserializeOwned>(json: &str) -> serde_json::Result<T> {
    if json.contains(r"\ud") {
        serde_json::from_str(&replace_lone_surrogates(json))
    } else {
        serde_json::from_str(json)
    }
}

/// Serialises a value as JSON that can be embedded in a message. A value that cannot be serialised becomes `null`.
pub(crate) fn raw(value: &impl Serialize) -> Box<RawValue> {
    serde_json::value::to_raw_value(value).unwrap_or_default()
}

fn replace_lone_surrogates(json: &str) -> Cow<'_, str> {
    // An escaped backslash and a whole pair are matched only so that the last alternative does not match inside them.
    let escapes = regex!(r"\\\\|\\ud[89ab]..\\ud[c-f]..|(?<lone>\\ud[89a-f]..)");
    escapes.replace_all(json, |found: &Captures<'_>| match found.name("lone") {
        Some(_) => r"\ufffd".to_owned(),
        None => found[0].to_owned(),
    })
}
