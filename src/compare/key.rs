//! Computes the key of a finding: a digest that is the same for the same change on any machine and in any release.
//!
//! `docs/diff.md` specifies each field under "Keys". Users commit keys to their repositories, so neither the order of
//! the fields nor any string that is encoded here may change.

use super::changes::{BodyPart, Remark};
use super::digest::{Digest, Encoder};
use super::identity::{Identity, RequestOutcome, Site, Subject, Values, What};
use super::layout_change::{Direction, LayoutEffect, PropertyChange};
use super::paths::{BoxName, ElementPath, JsonStep, Location, Qualifier};
use super::unshown::Detail;
use crate::model::run::{Decision, TestName};

/// The first field of every key. A different encoding would need a different number.
const VERSION: &str = "webwitness finding 1";

pub(super) fn of(identity: &Identity) -> Digest {
    let mut encoder = Encoder::new();
    encoder.field(VERSION);
    encoder.field(identity.what.kind().name());
    what(&mut encoder, &identity.what);
    site(&mut encoder, &identity.site);
    encoder.finish()
}

fn what(encoder: &mut Encoder, what: &What) {
    match what {
        What::Page { attribute, values, .. } => {
            encoder.optional(attribute.as_ref());
            texts(encoder, values);
        }
        What::Layout(effect) => layout_effect(encoder, effect),
        What::Pixels => {}
        What::Step(values) | What::ConsoleError(values) => texts(encoder, values),
        What::Test(names) => {
            for name in names.both() {
                test_name(encoder, name);
            }
        }
        What::Failed(name) => test_name(encoder, Some(name)),
        What::Request(outcomes) => {
            for outcome in outcomes.both() {
                request_outcome(encoder, outcome);
            }
        }
        What::Body {
            part,
            location: at,
            values,
        } => {
            encoder.field(body_part(*part));
            location(encoder, at);
            texts(encoder, values);
        }
        What::UnlistedInBody { part, count } => {
            encoder.field(body_part(*part));
            encoder.field("more");
            encoder.field(count);
        }
        What::Unlisted(count) => encoder.field(count),
    }
}

fn texts(encoder: &mut Encoder, values: &Values<String>) {
    encoder.optional(values.from.as_ref());
    encoder.optional(values.to.as_ref());
}

fn layout_effect(encoder: &mut Encoder, effect: &LayoutEffect) {
    match effect {
        LayoutEffect::Hidden | LayoutEffect::Shown | LayoutEffect::Unreadable => {}
        LayoutEffect::Covered { by } | LayoutEffect::Unscrollable { by } | LayoutEffect::Clipped { by } => {
            boxes(encoder, by.as_slice());
        }
        LayoutEffect::Font { from, to } => {
            encoder.field(from);
            encoder.field(to);
        }
        LayoutEffect::Content { from, to } => {
            encoder.field("text");
            encoder.field(from);
            encoder.field(to);
        }
        LayoutEffect::Picture => encoder.field("picture"),
        LayoutEffect::Style(change) => property(encoder, change),
        LayoutEffect::Size(change) => {
            encoder.field("box");
            property(encoder, change);
        }
        LayoutEffect::TextSize(change) => {
            encoder.field("text");
            property(encoder, change);
        }
        LayoutEffect::Scroll(change) => {
            encoder.field("scroll");
            property(encoder, change);
        }
        LayoutEffect::Moved(movements) => {
            encoder.field("move");
            encoder.field(movements.len());
            for movement in movements {
                encoder.field(match movement.direction {
                    Direction::Right => "right",
                    Direction::Left => "left",
                    Direction::Down => "down",
                    Direction::Up => "up",
                });
                encoder.field(&movement.distance);
            }
        }
    }
}

fn property(encoder: &mut Encoder, change: &PropertyChange) {
    encoder.field(&change.name);
    encoder.field(&change.from);
    encoder.field(&change.to);
}

fn request_outcome(encoder: &mut Encoder, outcome: Option<&RequestOutcome>) {
    encoder.optional(outcome.map(|outcome| match outcome.decision {
        Decision::Allowed => "allowed",
        Decision::Approved => "approved",
        Decision::Blocked => "blocked",
        Decision::Dropped => "dropped",
    }));
    encoder.optional(outcome.and_then(|outcome| outcome.status));
    let remark = outcome.and_then(|outcome| outcome.remark.as_ref());
    encoder.optional(remark.map(|remark| match remark {
        Remark::BrokeOff => "broke-off",
        Remark::NetError(_) => "net-error",
        Remark::Hung { .. } => "hung",
        Remark::Unfinished { .. } => "unfinished",
        Remark::Simulated => "simulated",
        Remark::RepeatedWrite => "repeated",
        Remark::Made { times: 1 } => "once",
        Remark::Made { .. } => "many",
    }));
    if let Some(Remark::NetError(error)) = remark {
        encoder.field(error);
    }
}

fn body_part(part: BodyPart) -> &'static str {
    match part {
        BodyPart::Sent => "sent",
        BodyPart::Headers => "headers",
        BodyPart::Received => "received",
    }
}

fn site(encoder: &mut Encoder, site: &Site) {
    encoder.field(&site.page);
    match &site.subject {
        Subject::None => encoder.field("none"),
        Subject::Location(at) => location(encoder, at),
        Subject::Boxes(names) => {
            encoder.field("boxes");
            boxes(encoder, names);
        }
        Subject::Request(name) => {
            encoder.field("request");
            encoder.field(name);
        }
    }
    boxes(encoder, &site.others);
    for unshown in &site.unshown.details {
        detail(encoder, unshown);
    }
}

fn test_name(encoder: &mut Encoder, name: Option<&TestName>) {
    encoder.optional(name.and_then(|name| name.project.as_ref()));
    encoder.optional(name.and_then(|name| name.file.as_ref()));
    encoder.optional(name.map(|name| &name.title));
}

fn location(encoder: &mut Encoder, location: &Location) {
    match location {
        Location::Element(path) => {
            encoder.field("element");
            element(encoder, Some(path));
        }
        Location::Json(path) => {
            encoder.field("json");
            encoder.field(path.steps.len());
            for step in &path.steps {
                match step {
                    JsonStep::Member(name) => encoder.field(format_args!(".{name}")),
                    JsonStep::Item(index) => encoder.field(index),
                }
            }
        }
        Location::Header(name) => {
            encoder.field("header");
            encoder.field(name);
        }
        Location::StepLabel => encoder.field("label"),
        Location::StepUrl => encoder.field("url"),
        Location::Download => encoder.field("download"),
        Location::Record => encoder.field("record"),
        Location::Focus => encoder.field("focus"),
        Location::Selection => encoder.field("selection"),
        Location::Message { seconds } => {
            encoder.field("message");
            encoder.field(seconds);
        }
        // The sizes are left out, because the change's values are the two content hashes, which already depend on them.
        Location::Picture { .. } => encoder.field("picture"),
    }
}

fn boxes(encoder: &mut Encoder, names: &[BoxName]) {
    encoder.field(names.len());
    for name in names {
        element(encoder, name.element.as_ref());
        encoder.optional(name.pseudo.as_ref());
    }
}

fn element(encoder: &mut Encoder, path: Option<&ElementPath>) {
    encoder.optional(path.map(|path| path.segments.len()));
    for segment in path.iter().flat_map(|path| &path.segments) {
        encoder.field(&segment.tag);
        encoder.optional(segment.qualifier.as_ref().map(|qualifier| match qualifier {
            Qualifier::Id(id) => format!("#{id}"),
            Qualifier::Class(class) => format!(".{class}"),
        }));
        encoder.optional(segment.nth_of_type);
    }
}

fn detail(encoder: &mut Encoder, detail: &Detail) {
    match detail {
        Detail::Content(digest) => {
            encoder.field("content");
            encoder.field(digest);
        }
        Detail::Growth { width, height } => {
            encoder.field("growth");
            encoder.field(width);
            encoder.field(height);
        }
        Detail::Appearance(digest) => {
            encoder.field("appearance");
            encoder.field(digest);
        }
        Detail::Times(count) => {
            encoder.field("times");
            encoder.field(count);
        }
        Detail::Pixels(sum) => {
            encoder.field("pixels");
            encoder.field(sum);
        }
    }
}
