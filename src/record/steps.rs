//! What a step is.

pub(crate) mod intent;
