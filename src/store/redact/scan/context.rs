//! The state of a scan for secrets, and the methods that turn a secret into an edit.

use std::ops::Range;

use crate::store::redact::edits::Edit;
use crate::store::redact::flow::Flow;
use crate::store::redact::known::Known;
use crate::store::redact::names::{Names, Secrecy};
use crate::store::redact::shapes;

/// The context of a scan. Each nested value is scanned with its own copy.
#[derive(Clone, Copy)]
pub(in crate::store::redact) struct Scan<'a> {
    pub(in crate::store::redact) names: &'a Names,
    pub(in crate::store::redact) known: &'a Known,
    /// Whether a client sent the text or received it. Sent values are redacted more readily.
    pub(super) flow: Flow,
    /// Whether the text is within a script or a style sheet, which must still run afterwards.
    pub(super) is_code: bool,
    /// Whether the text is within an id, which may look like a card number by chance.
    pub(super) is_id: bool,
    /// How many formats and encodings enclose the text.
    pub(super) depth: u8,
}

impl<'a> Scan<'a> {
    pub(in crate::store::redact) fn new(names: &'a Names, known: &'a Known, flow: Flow) -> Self {
        Self {
            names,
            known,
            flow,
            is_code: false,
            is_id: false,
            depth: 0,
        }
    }

    /// Returns the edit that removes the secret part of `value`, and learns that part if it is distinctive.
    pub(in crate::store::redact) fn secret(self, value: &str, secrecy: Secrecy) -> Edit {
        let range = shapes::secret_part(value);
        let secret = &value[range.clone()];
        if secrecy >= Secrecy::Password && self.flow == Flow::Sent {
            self.known.learn_password(secret);
        }
        Edit {
            range,
            with: self.known.learn_and_mark(secret),
        }
    }

    /// Returns an edit that puts a marker in place of each of these ranges of `text`.
    pub(in crate::store::redact) fn replacing(
        self,
        text: &str,
        secrets: impl IntoIterator<Item = Range<usize>>,
    ) -> Vec<Edit> {
        let mut edits = Vec::new();
        for range in secrets {
            if let Some(secret) = text.get(range.clone()) {
                let with = self.known.learn_and_mark(secret);
                edits.push(Edit { range, with });
            }
        }
        edits
    }

    /// Returns the context for a text that lies within this one.
    pub(super) fn deeper(self) -> Self {
        Self {
            depth: self.depth + 1,
            ..self
        }
    }

    /// Returns a context that applies the stricter rules for sent data. It is for values that a client would send, such
    /// as a link's query, even if they appear in a response.
    pub(super) fn as_sent(self) -> Self {
        Self {
            flow: Flow::Sent,
            ..self
        }
    }
}
