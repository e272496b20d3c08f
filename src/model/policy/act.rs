//! Defines an *act*, which is one thing that a request could make the server do: a method, an operation, and whether
//! that is a write.

const MAX_OPERATION_NAME_BYTES: usize = 200;

/// One thing that a request could do. A request has several if it is a batch, or if it overrides its method.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Act {
    /// The HTTP method, in upper case.
    pub(super) method: String,
    pub(super) is_write: bool,
    pub(super) operation: Operation,
    pub(super) is_navigation: bool,
    /// Whether it counts as a write only because its URL looks destructive, as in `GET /posts/7/delete`.
    pub(super) is_destructive_link: bool,
    /// Whether the body could contain a method override, but could not be searched for one.
    pub(super) may_hide_method: bool,
    /// The phrase that a decision's reason uses for it, such as "a write" or "a GraphQL mutation".
    pub(super) description: &'static str,
}

/// The GraphQL operation, JSON-RPC method or Next.js server action that a request calls.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Operation {
    None,
    Named(String),
    /// The request calls an operation whose name cannot be read, so it could be any.
    Unreadable,
}

impl Act {
    /// Makes an act from an HTTP method alone.
    pub(super) fn plain(method: &str) -> Self {
        let is_write = !is_read_method(method);
        Self {
            method: method.to_ascii_uppercase(),
            is_write,
            operation: Operation::None,
            is_navigation: false,
            is_destructive_link: false,
            may_hide_method: false,
            description: if is_write { "a write" } else { "a read" },
        }
    }
}

impl Operation {
    /// Returns `Named`, or `Unreadable` if no rule could spell `name`.
    pub(super) fn named(name: &str) -> Self {
        if Self::is_name(name) {
            Self::Named(name.into())
        } else {
            Self::Unreadable
        }
    }

    /// Whether `text` is valid as the `#operation` part of a rule.
    pub(super) fn is_name(text: &str) -> bool {
        (1..=MAX_OPERATION_NAME_BYTES).contains(&text.len())
            && text
                .bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || b"_-./:".contains(&byte))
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

/// Returns the first `limit` distinct items, in their original order.
pub(super) fn distinct<T: PartialEq>(items: impl IntoIterator<Item = T>, limit: usize) -> Vec<T> {
    let mut kept = Vec::new();
    for item in items {
        if kept.len() < limit && !kept.contains(&item) {
            kept.push(item);
        }
    }
    kept
}
