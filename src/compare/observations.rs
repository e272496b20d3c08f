//! Converts the differences between two runs into `Finding`s. Each gets an identity with its noise masked, by which it
//! is recognised in other runs.

use std::collections::HashMap;

use super::changes::{
    Change, ChangeKind, ConsoleChange, PixelChange, Purpose, Remark, RequestChange, RequestSide, State, StepPair,
};
use super::details;
use super::finding::{Finding, Observed};
use super::identity::{Identity, RequestOutcome, Site, Subject, Values, What};
use super::layout_change::LayoutChange;
use super::masking::{masked, page_of, request_name, without_digits};
use super::noise::{Form, Noise, Place};
use super::paths::Location;
use super::summary::{TestPair, TestState};
use super::unshown::{Detail, Unshown};
use super::work::Found;
use crate::model::run::{Decision, Outcome};

/// The findings of one test, or of a whole run that has no tests.
pub(super) fn findings(found: &Found, noise: &Noise) -> Vec<Finding> {
    let mut findings = Vec::new();
    for pair in &found.steps {
        if pair.state != State::Same {
            findings.extend(of_step(pair, noise));
        }
    }
    for request in &found.requests {
        findings.extend(of_request(request, noise));
    }
    count_repeated_writes(&mut findings);
    for error in &found.console_errors {
        findings.push(of_console_error(error, noise));
    }
    findings
}

/// The finding for a test that only one side has, or that has stopped passing. To skip a test is to stop it
/// passing, or else skipping would be a way through the gate.
pub(super) fn of_test(test: &TestPair) -> Option<Finding> {
    let name = test.name.clone();
    if let (Some(a), Some(b)) = (&test.a, &test.b) {
        let has_stopped_passing =
            !test.is_hook && !a.outcome.is_failure() && (b.outcome.is_failure() || b.outcome == Outcome::Skipped);
        let what = What::Failed(name.clone());
        return has_stopped_passing.then(|| finding(Observed::Failed { name }, what, Site::default()));
    }
    let state = match test.state {
        TestState::Added => State::Added,
        TestState::Removed => State::Removed,
        _ => return None,
    };
    let what = What::Test(one_sided(state, name.clone()));
    Some(finding(Observed::Test { name, state }, what, Site::default()))
}

/// Makes the number of times that a new write was sent part of its key, so that accepting one does not accept more.
fn count_repeated_writes(findings: &mut [Finding]) {
    let mut counts = HashMap::new();
    for finding in findings {
        if let Observed::Request(request) = &finding.observed
            && request.purpose == Purpose::Write
            && request.state == State::Added
        {
            let count = counts.entry(finding.key()).or_insert(0);
            *count += request.count;
            if *count > 1 {
                finding
                    .identity
                    .site
                    .unshown
                    .add(Unshown::new(Detail::Times(*count), 0));
            }
        }
    }
}

fn of_step(pair: &StepPair, noise: &Noise) -> Vec<Finding> {
    let (Some(side), Some(step)) = (pair.side(), pair.summary()) else {
        return Vec::new();
    };
    let mut findings = Vec::new();
    for change in pair.details.iter().chain(&pair.dom.changes) {
        findings.push(of_page_change(change, noise));
    }
    for change in &pair.layout.changes {
        findings.push(of_layout_change(change, noise));
    }
    let unlisted = pair.dom.omitted + pair.layout.omitted;
    if unlisted > 0 {
        findings.push(finding(
            Observed::Unlisted(unlisted),
            What::Unlisted(unlisted),
            Site::default(),
        ));
    }
    if let Some(pixels) = &pair.unexplained_pixels {
        findings.push(of_pixels(pixels, noise));
    } else if let Some(pixels) = &pair.pixels
        && findings.is_empty()
    {
        findings.push(of_pixels(pixels, noise));
    }
    // If a step differs but has no changes, then only one run took it.
    if findings.is_empty() {
        let what = What::Step(one_sided(step.state, masked(&step.label, noise)));
        findings.push(finding(Observed::Step(step), what, Site::default()));
    }

    let page = page_of(&side.url, noise);
    for finding in &mut findings {
        finding.step = Some(side.step);
        finding.identity.site.page.clone_from(&page);
    }
    findings
}

fn of_page_change(change: &Change, noise: &Noise) -> Finding {
    let what = What::Page {
        kind: change.kind,
        attribute: change.attribute.clone(),
        values: masked_values(change, noise),
    };
    let site = Site {
        subject: Subject::Location(change.location.masked(&|name| masked(name, noise))),
        unshown: change.unshown.clone(),
        ..Site::default()
    };
    finding(Observed::Page(change.clone()), what, site)
}

fn of_layout_change(change: &LayoutChange, noise: &Noise) -> Finding {
    let mask = |text: &str| masked(text, noise);
    let what = What::Layout(change.effect.masked(&mask));
    let site = Site {
        subject: Subject::Boxes(vec![change.name.masked(&mask)]),
        others: change.others.iter().map(|name| name.masked(&mask)).collect(),
        unshown: change.unshown.clone(),
        ..Site::default()
    };
    finding(Observed::Layout(change.clone()), what, site)
}

fn of_pixels(pixels: &PixelChange, noise: &Noise) -> Finding {
    let mask = |text: &str| masked(text, noise);
    let site = Site {
        subject: Subject::Boxes(pixels.elements.iter().map(|name| name.masked(&mask)).collect()),
        unshown: details::pixels(&pixels.regions),
        ..Site::default()
    };
    finding(Observed::Pixels(pixels.clone()), What::Pixels, site)
}

fn of_request(request: &RequestChange, noise: &Noise) -> Vec<Finding> {
    let mut findings = of_bodies(request, noise);
    let outcomes = Values {
        from: request.a.as_ref().map(outcome),
        to: request.b.as_ref().map(outcome),
    };
    if outcomes.from != outcomes.to || findings.is_empty() {
        let site = Site {
            unshown: request.unshown.clone(),
            ..Site::default()
        };
        findings.push(finding(
            Observed::Request(request.summary()),
            What::Request(outcomes),
            site,
        ));
    }

    let name = request_name(&request.method, &request.url, request.operation.as_deref(), noise);
    for finding in &mut findings {
        finding.step = request.step();
        finding.identity.site.subject = Subject::Request(name.clone());
    }
    findings
}

fn of_bodies(request: &RequestChange, noise: &Noise) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (part, changes) in request.parts() {
        for change in &changes.changes {
            let observed = Observed::Body {
                request: request.summary(),
                part,
                change: change.clone(),
            };
            let what = What::Body {
                part,
                location: change.location.masked(&|name| masked(name, noise)),
                values: masked_values(change, noise),
            };
            let site = Site {
                unshown: change.unshown.clone(),
                ..Site::default()
            };
            findings.push(finding(observed, what, site));
        }
        let count = changes.omitted;
        if count > 0 {
            let request = request.summary();
            let observed = Observed::UnlistedInBody { request, part, count };
            findings.push(finding(observed, What::UnlistedInBody { part, count }, Site::default()));
        }
    }
    findings
}

fn of_console_error(error: &ConsoleChange, noise: &Noise) -> Finding {
    let what = What::ConsoleError(one_sided(error.state, masked(&error.text, noise)));
    Finding {
        step: error.step,
        ..finding(Observed::ConsoleError(error.clone()), what, Site::default())
    }
}

/// The old and the new value of a change, with a `*` for each piece of noise.
fn masked_values(change: &Change, noise: &Noise) -> Values<String> {
    let unmasked = || Values {
        from: change.before.clone(),
        to: change.after.clone(),
    };
    let place = match change.location {
        Location::Picture { .. } => return unmasked(),
        Location::Element(_) | Location::Header(_) if change.kind == ChangeKind::Text => Place::Shown,
        _ => Place::Hidden,
    };
    let mask = |value: &String| noise.scan(value, place).masked();
    let from = change.before.as_ref().map(mask);
    let to = change.after.as_ref().map(mask);
    // If masking makes the values equal, then the part that looks like noise is the real change. But an id that is new
    // in each run would make the key new in each run too.
    let has_fresh_ids = [&change.before, &change.after].into_iter().flatten().all(|text| {
        let value = noise.scan(text, place);
        value
            .ids()
            .any(|(form, id)| form == Form::Uuid && !noise.identities.fixed.contains(id))
    });
    if from == to && !has_fresh_ids {
        unmasked()
    } else {
        Values { from, to }
    }
}

fn outcome(side: &RequestSide) -> RequestOutcome {
    let status = match side.decision {
        Decision::Allowed | Decision::Approved => side.status,
        Decision::Blocked | Decision::Dropped => None,
    };
    // Durations and counts vary from run to run, so a duration is zeroed and a count is reduced to one or several.
    let remark = side.remark.clone().map(|remark| match remark {
        Remark::Hung { .. } => Remark::Hung { seconds: 0 },
        Remark::Unfinished { .. } => Remark::Unfinished { seconds: 0 },
        Remark::Made { times } => Remark::Made { times: times.min(2) },
        Remark::NetError(error) => Remark::NetError(without_digits(&error)),
        other => other,
    });
    RequestOutcome {
        decision: side.decision,
        status,
        remark,
    }
}

/// The values of something that only one run has.
fn one_sided<T>(state: State, value: T) -> Values<T> {
    if state == State::Removed {
        Values::removed(value)
    } else {
        Values::added(value)
    }
}

fn finding(observed: Observed, what: What, site: Site) -> Finding {
    Finding {
        observed,
        identity: Identity { what, site },
        step: None,
    }
}
