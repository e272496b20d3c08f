//! Small utilities that any module may use. None of them depends on the rest of webwitness.

pub(crate) mod children;
pub(crate) mod clock;
pub(crate) mod contained;
pub(crate) mod descriptors;
pub(crate) mod listening;
pub(crate) mod locked;
pub(crate) mod terminal;
pub(crate) mod token;
