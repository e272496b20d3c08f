//! The version of the run format, and the names of a run's files.

/// The format version that this release writes. It can read this version and all earlier ones.
pub(crate) const FORMAT: u32 = 1;

pub(crate) const MANIFEST: &str = "run.json";
pub(crate) const STEPS: &str = "steps.jsonl";
pub(crate) const NETWORK: &str = "network.jsonl";
pub(crate) const GUARD: &str = "guard.jsonl";
pub(crate) const CONSOLE: &str = "console.jsonl";
pub(crate) const TESTS: &str = "tests.jsonl";
pub(crate) const OUTPUT: &str = "output.jsonl";
pub(crate) const CODE: &str = "code.jsonl";
pub(crate) const COVERAGE: &str = "coverage.jsonl";
pub(crate) const BASELINE: &str = "baseline.json";
pub(crate) const CHECKSUMS: &str = "SHA256SUMS";
