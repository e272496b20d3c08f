//! Puts every kind of change in one form, by which it is known again in another test and in another run.

use super::comparison::{
    Change, ChangeKind, Changes, ConsoleChange, LayoutChange, RequestChange, RequestSide, State, StepPair,
};
use super::ignores;
use super::lines;
use super::noise::{Noise, Place};
use super::parts::page_of;
use super::summary::{Ignore, TEST_KIND, TestPair, TestState, What};
use super::work::Found;

/// One change in one test.
#[derive(Default)]
pub(super) struct Observation {
    pub(super) what: What,
    pub(super) step: Option<u32>,
    pub(super) page: String,
    /// An element's path, or a request.
    subject: String,
    /// A declaration's file and line.
    source: Option<String>,
    /// How many more elements share it.
    others: usize,
    unseen: u64,
    pub(super) lines: Vec<String>,
    pub(super) ignore: Option<Ignore>,
}

impl Observation {
    /// With `what`, all that an accepted change must agree in.
    pub(super) fn place(&self) -> String {
        let between = if self.page.is_empty() || self.subject.is_empty() { "" } else { "  " };
        let others = if self.others > 0 { format!(" and {} more", self.others) } else { String::new() };
        let unseen = if self.unseen == 0 {
            String::new()
        } else {
            format!("  ({:08x})", (self.unseen ^ self.unseen >> 32) as u32)
        };
        format!("{}{between}{}{others}{unseen}", self.page, self.subject)
    }

    /// With `what`, what two observations of one change have in common.
    pub(super) fn cause(&self) -> &str {
        let element = self.subject.rsplit(" > ").next().and_then(|last| last.split(":nth").next());
        self.source.as_deref().or(element).unwrap_or_default()
    }

    /// Where it is, whatever the values: a spot that differs between runs of one commit is unstable.
    pub(super) fn spot(&self) -> (String, String, Option<String>) {
        let unnumbered = |text: &str| text.split(|it: char| it.is_ascii_digit()).collect::<String>();
        let subject = match self.what.kind.as_str() {
            "added" | "removed" | "moved" => {
                let parent = self.subject.rsplit_once(" > ").filter(|_| self.what.kind != "moved");
                format!("in {}", parent.map_or(&*self.subject, |(parent, _)| parent))
            }
            "request" | "body" => unnumbered(self.subject.split('?').next().unwrap_or_default()),
            "step" | "error" => {
                unnumbered(self.what.to.as_ref().or(self.what.from.as_ref()).map_or("", String::as_str))
            }
            kind => format!("{kind} {}", self.subject),
        };
        let property =
            self.what.property.as_ref().map(|it| if self.what.kind == "body" { unnumbered(it) } else { it.clone() });
        (unnumbered(&self.page), subject, property)
    }
}

pub(super) fn of(found: &Found, noise: &Noise) -> Vec<Observation> {
    let steps = found.steps.iter().filter(|pair| pair.state != State::Same).flat_map(|pair| of_step(pair, noise));
    let requests = found.requests.iter().flat_map(|request| of_request(request, noise));
    steps.chain(requests).chain(found.console_errors.iter().map(|error| of_error(error, noise))).collect()
}

/// For a test that only one side has.
pub(super) fn of_test(test: &TestPair) -> Option<Observation> {
    let (name, is_added) = (test.name.to_string(), test.state == TestState::Added);
    let what = came_or_went(TEST_KIND, is_added, name.clone());
    (is_added || test.state == TestState::Removed).then(|| Observation {
        what,
        lines: vec![name],
        ..Observation::default()
    })
}

fn of_step(pair: &StepPair, noise: &Noise) -> Vec<Observation> {
    let Some(side) = pair.side() else { return Vec::new() };
    let mut found: Vec<_> = pair.details.iter().chain(&pair.dom.changes).map(|it| of_change(it, noise)).collect();
    found.extend(pair.layout.changes.iter().map(|change| of_layout(change, noise)));
    found.extend(beyond_listed(pair.dom.omitted + pair.layout.omitted));
    let unexplained = pair.other_pixels.as_ref().or(pair.pixels.as_ref().filter(|_| found.is_empty()));
    found.extend(unexplained.map(|pixels| Observation {
        what: What { kind: "pixels".into(), ..What::default() },
        subject: without_noise(&pixels.elements.join(", "), noise),
        unseen: pixels.regions.iter().fold(0, |sum, region| sum.wrapping_add(region.fingerprint)),
        lines: lines::pixel_lines(pixels),
        ignore: pixels.elements.first().and_then(|path| ignores::element(path)),
        ..Observation::default()
    }));
    if found.is_empty() {
        let what = came_or_went("step", pair.b.is_some(), without_noise(&side.label, noise));
        found.push(Observation { what, lines: vec![lines::step_heading(pair)], ..Observation::default() });
    }
    let page = page_of(&side.url, noise);
    found.into_iter().map(|it| Observation { step: Some(side.step), page: page.clone(), ..it }).collect()
}

fn of_change(change: &Change, noise: &Noise) -> Observation {
    let is_shown =
        change.kind == ChangeKind::Text && !change.path.starts_with('$') && !["url", "label"].contains(&&*change.path);
    let values = [&change.before, &change.after];
    let masked =
        values.map(|it| Some(noise.scan(it.as_ref()?, if is_shown { Place::Shown } else { Place::Hidden }).masked()));
    // What looks like noise may be the very thing that changed.
    let [from, to] = if masked[0] == masked[1] { values.map(Clone::clone) } else { masked };
    Observation {
        what: What { kind: stored_name(change.kind), property: change.attribute.clone(), from, to },
        subject: without_noise(&change.path, noise),
        unseen: change.unseen,
        lines: lines::change_lines(change),
        ignore: ignores::change(change),
        ..Observation::default()
    }
}

fn of_layout(change: &LayoutChange, noise: &Noise) -> Observation {
    let plain = |value: &String| if value.contains("url(") { without_noise(value, noise) } else { value.clone() };
    let to = change.after.as_ref().map(plain).unwrap_or_else(|| without_noise(&change.what, noise));
    let (property, from) = (change.property.clone(), change.before.as_ref().map(plain));
    Observation {
        what: What { kind: stored_name(change.kind), property, from, to: Some(to) },
        subject: without_noise(&change.path, noise),
        source: change.source.clone(),
        others: change.others,
        unseen: change.unseen,
        lines: lines::layout_lines(change),
        ignore: ignores::element(&change.path),
        ..Observation::default()
    }
}

fn of_request(request: &RequestChange, noise: &Noise) -> Vec<Observation> {
    let heading = lines::request_heading(request);
    let bodies = [("sent", &request.request_body), ("headers", &request.headers), ("received", &request.response_body)];
    let in_body = |(name, body): (&str, &Changes)| {
        let changes = body.changes.iter().map(|change| of_change(change, noise)).chain(beyond_listed(body.omitted));
        Vec::from_iter(changes.map(|it| Observation {
            what: What { kind: "body".into(), property: Some(format!("{name} {}", it.subject)), ..it.what },
            lines: [heading.clone(), format!("  {name} {}", it.lines.join(""))].into(),
            ..it
        }))
    };
    let mut found: Vec<_> = bodies.into_iter().flat_map(in_body).collect();
    // A remark's durations and counts are never the same twice.
    let outcome = |side: &RequestSide| {
        let remark =
            side.remark.iter().map(|it| format!(", {}", it.split(|it: char| it.is_ascii_digit()).collect::<String>()));
        lines::status(side) + &remark.collect::<String>()
    };
    let [from, to] = [&request.a, &request.b].map(|side| side.as_ref().map(outcome));
    if from != to || found.is_empty() {
        let what = What { kind: "request".into(), property: None, from, to };
        let ignore = ignores::address(&request.url).filter(|_| request.state != State::Changed);
        found.push(Observation {
            what,
            unseen: request.unseen,
            lines: vec![heading],
            ignore,
            ..Observation::default()
        });
    }
    let subject = request_name(&request.method, &request.url, request.operation.as_deref(), noise);
    let step = request.b.as_ref().or(request.a.as_ref()).and_then(|side| side.step);
    found.into_iter().map(|it| Observation { step, subject: subject.clone(), ..it }).collect()
}

pub(super) fn request_name(method: &str, url: &str, operation: Option<&str>, noise: &Noise) -> String {
    let address = url.split_once("://").map_or(url, |(_, rest)| rest);
    without_noise(&format!("{method} {address}{}", operation.map(|name| format!("#{name}")).unwrap_or_default()), noise)
}

fn of_error(error: &ConsoleChange, noise: &Noise) -> Observation {
    Observation {
        what: came_or_went("error", error.state == State::Added, without_noise(&error.text, noise)),
        step: error.step,
        lines: vec![format!("console error {}", lines::error_line(error))],
        ignore: ignores::numbers_in(&error.text),
        ..Observation::default()
    }
}

fn beyond_listed(count: usize) -> Option<Observation> {
    let what = What { kind: "more".into(), to: Some(count.to_string()), ..What::default() };
    (count > 0).then(|| Observation {
        what,
        lines: vec![format!("and {count} more changes")],
        ..Observation::default()
    })
}

fn came_or_went(kind: &str, has_come: bool, value: String) -> What {
    let (from, to) = if has_come { (None, Some(value)) } else { (Some(value), None) };
    What { kind: kind.into(), property: None, from, to }
}

fn without_noise(text: &str, noise: &Noise) -> String {
    noise.scan(text, Place::Hidden).masked()
}

fn stored_name(kind: impl std::fmt::Debug) -> String {
    format!("{kind:?}").to_lowercase()
}
