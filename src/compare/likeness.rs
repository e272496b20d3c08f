//! Matches findings more loosely than their keys do: by `Cause`, to group them, and by `Spot`, to detect unstable ones.

use super::changes::{BodyPart, ChangeKind};
use super::finding::{Finding, Observed};
use super::identity::{Subject, Values, What};
use super::kind::FindingKind;
use super::layout_change::{LayoutEffect, StyleSource};
use super::masking::{without_digits, without_query};
use super::paths::{BoxName, Location};

/// Findings that change the same values, and have the same cause, are shown as one difference.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(super) enum Cause {
    Style(StyleSource),
    /// The thing that changed, regardless of its ancestors and its position among its siblings.
    Subject(Subject),
}

/// Where a finding is, regardless of its values. A spot that differs between two runs of one commit is unstable.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(super) struct Spot {
    /// The page, without the digits in its address.
    page: String,
    pub(super) area: Area,
    aspect: Aspect,
}

/// A part of a page or of a run's traffic.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(super) enum Area {
    /// The children of this node, which may be added, removed or reordered.
    Children(Subject),
    /// A request, without its query and its digits.
    Request(String),
    /// A step's label or a console error's text, without its digits.
    Text(String),
    Subject(FindingKind, Subject),
}

/// Which aspect of an area changed.
#[derive(Debug, PartialEq, Eq, Hash)]
enum Aspect {
    Whole,
    /// An attribute or a CSS property.
    Property(String),
    /// The width or the height of an element's text.
    TextSize(String),
    /// The path of a value or the name of a header, without its digits.
    InBody(BodyPart, String),
    UnlistedInBody(BodyPart),
    /// The guard's decision on a request that ended in the same way, as when a person approved it in one run.
    Decision,
}

impl Cause {
    pub(super) fn of(finding: &Finding) -> Self {
        if let Observed::Layout(change) = &finding.observed
            && let Some(source) = &change.source
        {
            return Self::Style(source.clone());
        }
        Self::Subject(match &finding.identity.site.subject {
            Subject::Location(Location::Element(path)) => {
                Subject::Location(Location::Element(path.innermost(1).without_positions()))
            }
            Subject::Boxes(names) => Subject::Boxes(innermost_boxes(names)),
            other => other.clone(),
        })
    }
}

impl Spot {
    pub(super) fn of(finding: &Finding) -> Self {
        let site = &finding.identity.site;
        let what = &finding.identity.what;
        Self {
            page: without_digits(&site.page),
            area: area(what, &site.subject),
            aspect: aspect(what),
        }
    }
}

/// Reduces box names for grouping. A single name becomes the element's own tag with its id or class, so
/// `ul > li.item:nth-of-type(2)` becomes `li.item`.
///
/// Of several names, it keeps those from the last one that has an ancestor through the next one that has an
/// `:nth-of-type`, each reduced in that way.
fn innermost_boxes(names: &[BoxName]) -> Vec<BoxName> {
    let has_ancestor = |name: &BoxName| name.element.as_ref().is_some_and(|path| path.segments.len() > 1);
    let first = names.iter().rposition(has_ancestor).unwrap_or(0);
    let mut kept = Vec::new();
    for name in &names[first..] {
        let element = name.element.as_ref().map(|path| path.innermost(1));
        let has_position = element.as_ref().and_then(|path| path.last()?.nth_of_type).is_some();
        if has_position {
            let element = element.map(|path| path.without_positions());
            kept.push(BoxName { element, pseudo: None });
            break;
        }
        let pseudo = name.pseudo.clone();
        kept.push(BoxName { element, pseudo });
    }
    kept
}

fn area(what: &What, subject: &Subject) -> Area {
    match (what, subject) {
        (
            What::Page {
                kind: ChangeKind::Added | ChangeKind::Removed,
                ..
            },
            Subject::Location(Location::Element(path)),
        ) => Area::Children(Subject::Location(Location::Element(path.parent_or_self()))),
        (
            What::Page {
                kind: ChangeKind::Added | ChangeKind::Removed | ChangeKind::Moved,
                ..
            },
            _,
        ) => Area::Children(subject.clone()),
        (_, Subject::Request(name)) => Area::Request(without_digits(without_query(name))),
        (What::Step(texts) | What::ConsoleError(texts), _) => {
            let text = texts.to.as_deref().or(texts.from.as_deref());
            Area::Text(without_digits(text.unwrap_or_default()))
        }
        _ => Area::Subject(what.kind(), subject.clone()),
    }
}

fn aspect(what: &What) -> Aspect {
    match what {
        What::Page {
            attribute: Some(name), ..
        } => Aspect::Property(name.clone()),
        What::Layout(LayoutEffect::Style(change) | LayoutEffect::Size(change) | LayoutEffect::Scroll(change)) => {
            Aspect::Property(change.name.clone())
        }
        What::Layout(LayoutEffect::TextSize(change)) => Aspect::TextSize(change.name.clone()),
        What::Layout(LayoutEffect::Content { .. }) => Aspect::Property("content".into()),
        What::Body { part, location, .. } => {
            let name = match location {
                Location::Json(path) => path.to_string(),
                Location::Header(name) => name.clone(),
                _ => String::new(),
            };
            Aspect::InBody(*part, without_digits(&name))
        }
        What::UnlistedInBody { part, .. } => Aspect::UnlistedInBody(*part),
        What::Request(Values {
            from: Some(old),
            to: Some(new),
        }) if old.decision != new.decision && old.status == new.status && old.remark == new.remark => Aspect::Decision,
        _ => Aspect::Whole,
    }
}
