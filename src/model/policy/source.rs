//! Where a rule or a production host was set.

use std::fmt;
use std::sync::Arc;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct SettingSource {
    pub(crate) scope: Scope,
    /// The flag, or the file and line, as messages show it.
    pub(crate) name: Arc<str>,
}

/// The kind of place in which a setting was made. It determines what the setting may override.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Scope {
    /// The user's personal settings file, which applies to all their projects.
    Person,
    /// The project's `webwitness.toml`.
    Project,
    #[default]
    Flag,
    /// The settings inherited from a recorded run, for a rerun or an export.
    Run,
}

impl Scope {
    /// Whether an exception set in this scope may override a restriction set in `forbidden_in`. For example, a
    /// project's file cannot override the user's personal file.
    pub(crate) fn may_lift(self, forbidden_in: Self) -> bool {
        match self {
            Self::Person | Self::Flag => true,
            Self::Project => forbidden_in != Self::Person,
            // A recorded run may come from an untrusted source, so it can override only its own restrictions.
            Self::Run => forbidden_in == Self::Run,
        }
    }
}

impl fmt::Display for SettingSource {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.name)
    }
}
