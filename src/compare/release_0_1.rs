//! Supports the accepted files (`webwitness.accepted/`) of release 0.1, which have no keys. They identify a change by
//! that release's wording and checksums, so this module reproduces both for a finding, and the results are compared.
//!
//! The module is frozen. It repeats some of `present` on purpose, so that the wording there is free to change.
//! `tests/compare/accepted/0.1.0` has files that the release wrote.

pub(super) mod checksums;
pub(super) mod sentences;
