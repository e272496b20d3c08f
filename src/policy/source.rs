//! Where a rule or a production host was set.

use std::fmt;
use std::sync::Arc;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Source {
    pub(crate) scope: Scope,
    /// A flag, or a file and its line.
    pub(crate) name: Arc<str>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Scope {
    /// The settings that a person keeps for all their projects.
    Person,
    Project,
    #[default]
    Flag,
}

impl Scope {
    /// Whether an exception that is set here counts against what is forbidden there.
    pub(crate) fn may_lift(self, forbidden_in: Self) -> bool {
        (self, forbidden_in) != (Self::Project, Self::Person)
    }
}

impl fmt::Display for Source {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.name)
    }
}
