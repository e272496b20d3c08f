//! The direction in which data travelled, which decides how readily a value is treated as a secret.

/// Whether data was sent by a client or received by it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Flow {
    /// Sent by a client, as a request body is. A value under a name such as `password` is taken to be a secret.
    Sent,
    /// Produced by a server or a page. These also put counts, labels and validation messages under such names, so the
    /// value must look like a secret too.
    Received,
}
