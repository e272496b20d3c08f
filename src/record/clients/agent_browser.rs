//! What the recorder assumes about agent-browser's private scripts.

/// Assumes that the names which agent-browser adds to a page begin with `__ab`.
pub(super) const SCRIPT_MARKERS: &[&str] = &["__ab"];
