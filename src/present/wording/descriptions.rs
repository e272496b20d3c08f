//! Describes what changed and where, for the readable fields of `diff --json` and of the files in
//! `webwitness.accepted/`.

use super::phrases;
use crate::compare::{Description, RequestOutcome, Site, Subject, What};

/// What changed, from which value to which.
pub(in crate::present) fn change(what: &What) -> Description {
    let describe = |property: Option<String>, [from, to]: [Option<String>; 2]| Description {
        kind: what.kind().name().to_owned(),
        property,
        from,
        to,
    };
    match what {
        What::Page { attribute, values, .. } => {
            describe(attribute.clone(), values.both().map(Option::<&String>::cloned))
        }
        What::Layout(effect) => match phrases::property(effect) {
            Some(property) => describe(Some(property.name), [Some(property.from), Some(property.to)]),
            None => describe(None, [None, Some(phrases::effect(effect))]),
        },
        What::Pixels => describe(None, [None, None]),
        What::Step(texts) | What::ConsoleError(texts) => describe(None, texts.both().map(Option::<&String>::cloned)),
        What::Test(names) => describe(None, names.both().map(|name| name.map(ToString::to_string))),
        What::Failed(name) => describe(None, [None, Some(name.to_string())]),
        What::Request(outcomes) => describe(None, outcomes.both().map(|side| side.map(outcome))),
        What::Body { part, location, values } => {
            let property = format!("{} {}", phrases::body_part(*part), phrases::location(location));
            describe(Some(property), phrases::values(location, values.both()))
        }
        What::UnlistedInBody { part, count } => describe(
            Some(format!("{} ", phrases::body_part(*part))),
            [None, Some(count.to_string())],
        ),
        What::Unlisted(count) => describe(None, [None, Some(count.to_string())]),
    }
}

/// Where a change is, such as `/cart  main > p.total and 2 more  (5bf66c07)`. The checksum distinguishes changes that
/// differ only in parts that are not shown.
pub(in crate::present) fn place(site: &Site) -> String {
    let subject = match &site.subject {
        Subject::None => String::new(),
        Subject::Location(location) => phrases::location(location),
        Subject::Boxes(names) => phrases::box_names(names),
        Subject::Request(name) => name.clone(),
    };
    let mut place = site.page.clone();
    if !place.is_empty() && !subject.is_empty() {
        place += "  ";
    }
    place += &subject;
    if !site.others.is_empty() {
        place += &format!(" and {} more", site.others.len());
    }
    if let Some(checksum) = site.unshown.short_checksum() {
        place += &format!("  ({checksum:08x})");
    }
    place
}

/// Describes a request's outcome. Digits are removed from the remark, because its durations and counts have been
/// replaced with placeholders so that it is the same from run to run.
fn outcome(outcome: &RequestOutcome) -> String {
    let status = phrases::status(outcome.decision, outcome.status);
    let Some(remark) = &outcome.remark else {
        return status;
    };
    let remark = phrases::remark(remark).replace(|character: char| character.is_ascii_digit(), "");
    format!("{status}, {remark}")
}
