//! A change to how an element looks or where it is.

use super::paths::BoxName;
use super::unshown::Unshown;
use crate::model::run::Rect;

#[derive(Clone, Debug)]
pub(crate) struct LayoutChange {
    pub(crate) name: BoxName,
    /// The first words in the element.
    pub(crate) words: String,
    pub(crate) effect: LayoutEffect,
    pub(crate) source: Option<StyleSource>,
    /// The other elements that changed in the same way.
    pub(crate) others: Vec<BoxName>,
    /// Where the first few of those are drawn.
    pub(crate) other_rects: Vec<Rect>,
    /// Whether an earlier step of the tab had the same change, on other kinds of element.
    pub(super) repeats_earlier: bool,
    /// How many elements the change displaced.
    pub(crate) moved: usize,
    pub(crate) position: ScreenPosition,
    /// The element's change of size, which is part of the finding's key but is not shown.
    pub(super) unshown: Unshown,
}

/// What happened to an element. Where there is a `by`, it names the box to blame, unless that is the element itself.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum LayoutEffect {
    Hidden,
    Covered {
        by: Option<BoxName>,
    },
    /// It lies beyond the end of a box that does not scroll.
    Unscrollable {
        by: Option<BoxName>,
    },
    Clipped {
        by: Option<BoxName>,
    },
    /// Its text has too little contrast with its background.
    Unreadable,
    Shown,
    /// The same `font-family` is drawn in another font.
    Font {
        from: String,
        to: String,
    },
    /// A pseudo-element's text changed.
    Content {
        from: String,
        to: String,
    },
    /// A canvas, or an image that a script made, shows something else.
    Picture,
    Style(PropertyChange),
    /// Its `width` or `height` changed, and no style explains it.
    Size(PropertyChange),
    /// The width or height of a text in the element changed, and no style explains it.
    TextSize(PropertyChange),
    /// Its `scrollTop` or `scrollLeft` changed.
    Scroll(PropertyChange),
    /// It moved within its parent: across, down, or both in that order.
    Moved(Vec<Movement>),
}

/// A property with its old and new value, as the browser computed them or as a style sheet declares them.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct PropertyChange {
    pub(crate) name: String,
    pub(crate) from: String,
    pub(crate) to: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Movement {
    pub(crate) direction: Direction,
    /// A CSS length, such as `3.5px`.
    pub(crate) distance: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Direction {
    Right,
    Left,
    Down,
    Up,
}

/// The part of a style sheet that caused a change. A `line` is written as `site.css:12`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum StyleSource {
    /// The line that declares the property which changed.
    Line(String),
    /// The declaration that hid or showed an element.
    Declaration {
        property: String,
        value: String,
        line: Option<String>,
    },
}

/// Where a box is drawn.
#[derive(Clone, Debug)]
pub(crate) struct ScreenPosition {
    /// In CSS pixels from the corner of `b`'s screenshot, or of `a`'s if only that run has the element.
    pub(crate) rect: Rect,
    pub(crate) off_screen: Option<OffScreen>,
}

/// Why a box is not in the screenshot.
#[derive(Clone, Debug)]
pub(crate) enum OffScreen {
    /// It is outside the part that this scrolling box shows.
    InScroller(BoxName),
    /// It lies `distance` CSS pixels past an edge of the screen.
    Beyond { edge: Direction, distance: f64 },
}

impl LayoutEffect {
    /// The same effect, with `mask` applied to the names and addresses in it.
    pub(super) fn masked(&self, mask: &impl Fn(&str) -> String) -> Self {
        let mask_address = |value: &mut String| {
            if value.contains("url(") {
                *value = mask(value);
            }
        };
        let mut effect = self.clone();
        match &mut effect {
            Self::Covered { by } | Self::Unscrollable { by } | Self::Clipped { by } => {
                *by = by.as_ref().map(|name| name.masked(mask));
            }
            Self::Font { from, to } => {
                *from = mask(from);
                *to = mask(to);
            }
            Self::Content { from, to } | Self::Style(PropertyChange { from, to, .. }) => {
                mask_address(from);
                mask_address(to);
            }
            Self::Hidden | Self::Unreadable | Self::Shown | Self::Picture => {}
            Self::Size(_) | Self::TextSize(_) | Self::Scroll(_) | Self::Moved(_) => {}
        }
        effect
    }
}

impl PropertyChange {
    pub(super) fn new(name: &str, [from, to]: [&str; 2]) -> Self {
        Self {
            name: name.to_owned(),
            from: from.to_owned(),
            to: to.to_owned(),
        }
    }
}
