//! SHA-256 over a list of fields, in the encoding that `docs/diff.md` specifies under "Keys".
//!
//! People commit these digests, so the encoding must never change.

use std::fmt;

use ring::digest::{Context, SHA256};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// A SHA-256 digest. It is shown and stored as 64 hexadecimal digits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Digest([u8; 32]);

/// Digests a list of fields. Each field is prefixed by its length, so two different lists never encode to the same
/// bytes.
pub(super) struct Encoder(Context);

impl Encoder {
    pub(super) fn new() -> Self {
        Self(Context::new(&SHA256))
    }

    /// Adds a field as a netstring: its length in bytes, `:`, its text and `,`.
    pub(super) fn field(&mut self, value: impl fmt::Display) {
        let text = value.to_string();
        self.0.update(format!("{}:", text.len()).as_bytes());
        self.0.update(text.as_bytes());
        self.0.update(b",");
    }

    /// Adds a field that may be absent. An absent field is `-,`.
    pub(super) fn optional(&mut self, value: Option<impl fmt::Display>) {
        match value {
            Some(value) => self.field(value),
            None => self.0.update(b"-,"),
        }
    }

    pub(super) fn finish(self) -> Digest {
        let mut bytes = [0; 32];
        bytes.copy_from_slice(self.0.finish().as_ref());
        Digest(bytes)
    }
}

/// A precision, as in `{:.12}`, gives only the first digits.
impl fmt::Display for Digest {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&hex::encode(self.0))
    }
}

impl Serialize for Digest {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Digest {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        let mut bytes = [0; 32];
        match hex::decode_to_slice(text, &mut bytes) {
            Ok(()) => Ok(Self(bytes)),
            Err(_) => Err(serde::de::Error::custom("a key is 64 hexadecimal digits")),
        }
    }
}
