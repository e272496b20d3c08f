//! Names for the places where a change can be: an element, a member of a JSON body, a header, or a part of a step.

use std::fmt;

use crate::system::terminal::shortened;

/// The most characters that one segment or step of a path shows.
pub(super) const MAX_NAME_CHARACTERS: usize = 80;

/// Where a [`Change`](super::changes::Change) is.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Location {
    Element(ElementPath),
    /// A value in a body. The empty path also stands for the whole of a body that is plain text.
    Json(JsonPath),
    /// A response header's name. Each cookie has its own, such as `set-cookie theme`.
    Header(String),
    StepLabel,
    StepUrl,
    /// A file that the step downloaded. The change's values give its type and its size.
    Download,
    /// The record that a write is about. The change's values are both ids as the new run numbers them.
    Record,
    /// The keyboard's focus. The change's values name the elements that have it.
    Focus,
    /// The selected text.
    Selection,
    /// A transient message, such as a toast. `seconds` is its time on screen, with one decimal, as in `1.2`.
    Message {
        seconds: String,
    },
    /// The content of an image or a font, with its old and new size in bytes. The change's values are the two hashes.
    Picture {
        sizes: [u64; 2],
    },
}

/// An element and its nearest ancestors, the outermost first. It is displayed as a CSS selector, such as
/// `main > p.total`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct ElementPath {
    pub(crate) segments: Vec<Segment>,
}

/// One element of an [`ElementPath`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Segment {
    pub(crate) tag: String,
    pub(crate) qualifier: Option<Qualifier>,
    /// Its position among the siblings with its tag, from 1. It is absent if there are no others, or if it has an id.
    pub(crate) nth_of_type: Option<usize>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Qualifier {
    Id(String),
    /// The first of the element's classes.
    Class(String),
}

/// The path from the root of a JSON value to a value in it. It is displayed as a JSONPath, such as `$.items[2].price`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct JsonPath {
    pub(crate) steps: Vec<JsonStep>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum JsonStep {
    Member(String),
    /// An index into an array, from 0.
    Item(usize),
}

/// Names a box of a layout.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct BoxName {
    /// The box's element, or `None` if `ignore_selectors` excludes it.
    pub(crate) element: Option<ElementPath>,
    /// The name of the pseudo-element, such as `before`, if the box is one.
    pub(crate) pseudo: Option<String>,
}

impl Location {
    /// The same location, with `mask` applied to each name that comes from the page.
    pub(super) fn masked(&self, mask: &impl Fn(&str) -> String) -> Self {
        match self {
            Self::Element(path) => Self::Element(path.masked(mask)),
            Self::Json(path) => Self::Json(path.masked(mask)),
            Self::Header(name) => Self::Header(mask(name)),
            Self::StepLabel
            | Self::StepUrl
            | Self::Download
            | Self::Record
            | Self::Focus
            | Self::Selection
            | Self::Message { .. }
            | Self::Picture { .. } => self.clone(),
        }
    }
}

impl ElementPath {
    /// The element itself, without its ancestors.
    pub(crate) fn last(&self) -> Option<&Segment> {
        self.segments.last()
    }

    /// The path of the element's parent, or this path if it names no parent.
    pub(super) fn parent_or_self(&self) -> Self {
        let mut path = self.clone();
        if path.segments.len() > 1 {
            path.segments.pop();
        }
        path
    }

    /// The last `count` segments.
    pub(super) fn innermost(&self, count: usize) -> Self {
        let first = self.segments.len().saturating_sub(count);
        Self {
            segments: self.segments[first..].to_vec(),
        }
    }

    /// The same path, for an element at any position among its siblings.
    pub(super) fn without_positions(mut self) -> Self {
        for segment in &mut self.segments {
            segment.nth_of_type = None;
        }
        self
    }

    fn masked(&self, mask: &impl Fn(&str) -> String) -> Self {
        let mut path = self.clone();
        for segment in &mut path.segments {
            if let Some(Qualifier::Id(name) | Qualifier::Class(name)) = &mut segment.qualifier {
                *name = mask(name);
            }
        }
        path
    }
}

impl JsonPath {
    fn masked(&self, mask: &impl Fn(&str) -> String) -> Self {
        let mut path = self.clone();
        for step in &mut path.steps {
            if let JsonStep::Member(name) = step {
                *name = mask(name);
            }
        }
        path
    }
}

impl BoxName {
    /// The same name, with `mask` applied to each id and class.
    pub(super) fn masked(&self, mask: &impl Fn(&str) -> String) -> Self {
        Self {
            element: self.element.as_ref().map(|path| path.masked(mask)),
            pseudo: self.pseudo.clone(),
        }
    }
}

impl fmt::Display for ElementPath {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let segments = Vec::from_iter(self.segments.iter().map(Segment::to_string));
        formatter.write_str(&segments.join(" > "))
    }
}

impl fmt::Display for Segment {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = match &self.qualifier {
            Some(Qualifier::Id(id)) => format!("{}#{id}", self.tag),
            Some(Qualifier::Class(class)) => format!("{}.{class}", self.tag),
            None => self.tag.clone(),
        };
        formatter.write_str(&shortened(&name, MAX_NAME_CHARACTERS))?;
        if let Some(position) = self.nth_of_type {
            write!(formatter, ":nth-of-type({position})")?;
        }
        Ok(())
    }
}

impl fmt::Display for JsonPath {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("$")?;
        for step in &self.steps {
            match step {
                JsonStep::Member(name) => write!(formatter, ".{name}")?,
                JsonStep::Item(index) => write!(formatter, "[{index}]")?,
            }
        }
        Ok(())
    }
}
