//! One thing that a request could do: its method, its operation, and whether it writes.

/// One thing that a request could do.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Act {
    /// In capitals.
    pub(super) method: String,
    pub(super) is_write: bool,
    pub(super) operation: Operation,
    pub(super) is_navigation: bool,
    /// Its body could not be searched for a method override.
    pub(super) may_hide_method: bool,
    /// What it is, for a reason: "a write", "a GraphQL mutation".
    pub(super) what: &'static str,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Operation {
    None,
    Named(String),
    /// It could be any.
    Unreadable,
}

impl Act {
    pub(super) fn plain(method: &str) -> Self {
        let is_write = !is_read_method(method);
        Self {
            method: method.to_ascii_uppercase(),
            is_write,
            operation: Operation::None,
            is_navigation: false,
            may_hide_method: false,
            what: if is_write { "a write" } else { "a read" },
        }
    }
}

impl Operation {
    pub(super) fn named(name: &str) -> Self {
        if Self::is_name(name) { Self::Named(name.into()) } else { Self::Unreadable }
    }

    pub(super) fn is_name(text: &str) -> bool {
        (1..=200).contains(&text.len())
            && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-.".contains(&byte))
    }

    pub(super) fn name(&self) -> Option<&str> {
        match self {
            Self::Named(name) => Some(name),
            Self::None | Self::Unreadable => None,
        }
    }
}

pub(super) fn is_read_method(method: &str) -> bool {
    matches!(method, "GET" | "HEAD" | "OPTIONS")
}

/// The first `limit` different items, in order.
pub(super) fn distinct<T: PartialEq>(items: impl IntoIterator<Item = T>, limit: usize) -> Vec<T> {
    let mut kept = Vec::new();
    for item in items {
        if kept.len() < limit && !kept.contains(&item) {
            kept.push(item);
        }
    }
    kept
}
