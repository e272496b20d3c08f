//! Catches a panic, so that it fails one piece of work instead of the whole process.

use std::panic::{AssertUnwindSafe, catch_unwind};

/// The error for work that panicked. It leaves out the panic's message, which may quote a secret.
#[derive(Debug, thiserror::Error)]
#[error("webwitness failed on it, which is a bug; please report it")]
pub(crate) struct Fault;

/// Runs `work`, and turns a panic into an error. Our locks ignore poisoning, so state that `work` had locked stays
/// usable.
pub(crate) fn contained<T>(work: impl FnOnce() -> T) -> Result<T, Fault> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|_| Fault)
}
