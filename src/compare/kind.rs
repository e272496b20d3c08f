//! The kinds of finding, and their order of severity.

use super::changes::ChangeKind;
use super::layout_change::LayoutEffect;

/// The variants are ordered from the most severe to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum FindingKind {
    /// A test has stopped passing.
    Failed,
    Hidden,
    Covered,
    /// An element lies beyond the end of a container that does not scroll.
    Unscrollable,
    Clipped,
    /// A text has too little contrast with its background.
    Unreadable,
    ConsoleError,
    Request,
    Text,
    Removed,
    Added,
    /// An element's children were reordered.
    Moved,
    Shown,
    Font,
    /// A canvas or a pseudo-element shows something else.
    Content,
    Style,
    /// Only one run has a step.
    Step,
    Size,
    Position,
    /// A body or a header of a request changed.
    Body,
    Attribute,
    Pixels,
    /// Only one side has a test.
    Test,
    /// A step has more changes than are listed.
    Unlisted,
}

impl FindingKind {
    /// The kind's name in JSON, in accepted files and in keys. These names must never change.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Failed => "failed",
            Self::Hidden => "hidden",
            Self::Covered => "covered",
            Self::Unscrollable => "unscrollable",
            Self::Clipped => "clipped",
            Self::Unreadable => "unreadable",
            Self::ConsoleError => "error",
            Self::Request => "request",
            Self::Text => "text",
            Self::Removed => "removed",
            Self::Added => "added",
            Self::Moved => "moved",
            Self::Shown => "shown",
            Self::Font => "font",
            Self::Content => "content",
            Self::Style => "style",
            Self::Step => "step",
            Self::Size => "size",
            Self::Position => "position",
            Self::Body => "body",
            Self::Attribute => "attribute",
            Self::Pixels => "pixels",
            Self::Test => "test",
            Self::Unlisted => "more",
        }
    }

    /// Whether the change stops a person from seeing or using something.
    pub(crate) fn is_loss(self) -> bool {
        (Self::Hidden..=Self::Unreadable).contains(&self)
    }
}

impl From<ChangeKind> for FindingKind {
    fn from(kind: ChangeKind) -> Self {
        match kind {
            ChangeKind::Text => Self::Text,
            ChangeKind::Attribute => Self::Attribute,
            ChangeKind::Added => Self::Added,
            ChangeKind::Removed => Self::Removed,
            ChangeKind::Moved => Self::Moved,
        }
    }
}

impl LayoutEffect {
    pub(crate) fn kind(&self) -> FindingKind {
        match self {
            Self::Hidden => FindingKind::Hidden,
            Self::Covered { .. } => FindingKind::Covered,
            Self::Unscrollable { .. } => FindingKind::Unscrollable,
            Self::Clipped { .. } => FindingKind::Clipped,
            Self::Unreadable => FindingKind::Unreadable,
            Self::Shown => FindingKind::Shown,
            Self::Font { .. } => FindingKind::Font,
            Self::Content { .. } | Self::Picture => FindingKind::Content,
            Self::Style(_) => FindingKind::Style,
            Self::Size(_) | Self::TextSize(_) => FindingKind::Size,
            Self::Scroll(_) | Self::Moved(_) => FindingKind::Position,
        }
    }
}
