//! A tab's open step and its captures.
//!
//! A step's `after` is taken as soon as the page has settled, while the client thinks. It is also the
//! next step's `before`, unless the page has changed or time has passed.

use std::collections::BTreeMap;
use std::time::Duration;

use super::dom_event::DomEvent;
use super::intent::Intent;
use super::messages::{CaptureId, Moment, Output, Time};

/// How long a capture stands for a page that has reported no change, and a step takes in late changes.
const FRESH: Duration = Duration::from_millis(500);
/// The longest pause within a burst of keys, or between a client's preparing and its action.
pub(super) const BURST_PAUSE: Duration = Duration::from_secs(2);
/// The next event of a burst usually comes sooner than this, which saves a capture.
const BURST_DELAY: Duration = Duration::from_millis(40);
const MIDWAY_DELAY: Duration = Duration::from_millis(500);

#[derive(Default)]
pub(super) struct Timeline {
    pub(super) now: Time,
    pub(super) outputs: Vec<Output>,
    pub(super) open: Option<OpenStep>,
    /// The capture in which the last step ended.
    pub(super) last: Option<CaptureId>,
    pub(super) steps_begun: u64,
    pub(super) has_acted: bool,
    pub(super) page_version: u64,
    pub(super) is_dialog_open: bool,
    ends_in_change: bool,
    captures: BTreeMap<CaptureId, Progress>,
    captures_begun: u64,
}

pub(super) struct OpenStep {
    pub(super) intent: Intent,
    pub(super) before: CaptureId,
    pub(super) after: Option<CaptureId>,
    /// What changes in the page until then belongs to this step.
    absorbs_until: Option<Time>,
    ending: Ending,
}

/// When an open step ends if the client leaves it at that.
#[derive(Clone, Copy)]
enum Ending {
    Undecided,
    /// This long after its `after` is taken.
    AfterCapture(Duration),
    At(Time),
}

#[derive(Default)]
struct Progress {
    /// When, and the page's version just before.
    taken: Option<(Time, u64)>,
    is_decoded: bool,
    fingerprint: Option<String>,
}

impl Timeline {
    /// Opens a step. One that is still open ends where this one begins.
    pub(super) fn begin(&mut self, intent: Intent, before: CaptureId) {
        self.end(before);
        self.steps_begun += 1;
        self.has_acted |= intent.is_cause();
        self.ends_in_change = intent.action() == "change";
        self.outputs.push(Output::Begin(intent.clone(), before));
        self.open = Some(OpenStep { intent, before, after: None, absorbs_until: None, ending: Ending::Undecided });
    }

    pub(super) fn end(&mut self, after: CaptureId) {
        if let Some(open) = self.open.take() {
            self.last = Some(after);
            self.outputs.push(Output::End(open.intent, after));
        }
    }

    /// Records that the page is no longer as the last step left it, if that is so.
    pub(super) fn account_for(&mut self, seen: CaptureId) {
        let Some(last) = self.last.filter(|_| self.open.is_none() && !self.ends_in_change) else { return };
        if self.fingerprint(last).zip(self.fingerprint(seen)).is_some_and(|(then, now)| then != now) {
            self.begin(Intent::plain("change", "the page changed"), last);
            self.end(seen);
        }
    }

    /// The client has added to the open step, whose `after` is then still to come.
    pub(super) fn extend(&mut self, intent: Intent) {
        if let Some(open) = &mut self.open {
            *open = OpenStep { intent, after: None, absorbs_until: None, ending: Ending::Undecided, ..*open };
        }
    }

    /// Takes the event's element for the open step's.
    pub(super) fn locate(&mut self, event: &DomEvent) {
        let Some(open) = &self.open else { return };
        let place = Output::Locate(event.frame.clone(), event.element.rect);
        self.outputs.extend([place, Output::Relabel(open.intent.clone())]);
    }

    /// Starts on the open step's `after`, and ends the step if nothing follows.
    pub(super) fn capture_after(&mut self) {
        let Some(open) = self.open.as_ref().filter(|_| !self.is_dialog_open) else { return };
        let (delay, pause) = match open.intent.is_burst() {
            true if open.intent.is_midway() => (MIDWAY_DELAY, BURST_PAUSE),
            true => (BURST_DELAY, BURST_PAUSE),
            false => (Duration::ZERO, FRESH),
        };
        let after = self.capture(Moment::Settled(delay));
        self.set_after(Some(after), Ending::AfterCapture(pause));
    }

    /// The `before` and `after` with which the open step can end. It no longer ends by itself.
    pub(super) fn last_captures(&mut self) -> Option<[CaptureId; 2]> {
        let OpenStep { before, after, .. } = *self.open.as_ref()?;
        let after = after.filter(|after| !(self.is_absorbing() && self.is_taken(*after) && !self.is_fresh(*after)));
        let after = after.unwrap_or_else(|| self.capture(Moment::Settled(Duration::ZERO)));
        self.set_after(Some(after), Ending::Undecided);
        Some([before, after])
    }

    /// Whether the open step's `after` is older than this version of the page, which still belongs to the step.
    pub(super) fn has_missed(&self, after: CaptureId, version: u64) -> bool {
        self.is_absorbing() && self.taken(after).is_some_and(|(_, shown)| shown < version)
    }

    /// Nothing can be captured while a dialog is open.
    pub(super) fn dialog_opened(&mut self) {
        self.is_dialog_open = true;
        self.set_after(None, Ending::Undecided);
    }

    /// Takes late changes into the open step, and ends it when its time has come.
    pub(super) fn advance(&mut self) {
        let Some(OpenStep { after: Some(after), .. }) = self.open else { return };
        let (Some((_, version)), Some(open)) = (self.taken(after), &mut self.open) else { return };
        if let Ending::AfterCapture(pause) = open.ending {
            (open.absorbs_until, open.ending) = (Some(self.now + FRESH), Ending::At(self.now + pause));
            self.outputs.push(Output::Relabel(open.intent.clone()));
        }
        let Ending::At(time) = open.ending else { return };
        if version != self.page_version && open.absorbs_until.is_some_and(|until| self.now < until) {
            let again = self.capture(Moment::Settled(BURST_DELAY));
            self.set_after(Some(again), Ending::At(time));
        } else if self.now >= time {
            self.end(after);
        }
    }

    pub(super) fn next_tick(&self) -> Option<Time> {
        match self.open.as_ref()?.ending {
            Ending::At(time) => Some(time),
            _ => None,
        }
    }

    pub(super) fn capture(&mut self, moment: Moment) -> CaptureId {
        self.captures_begun += 1;
        let capture = CaptureId(self.captures_begun);
        self.captures.insert(capture, Progress::default());
        self.outputs.push(Output::Capture(capture, moment));
        capture
    }

    pub(super) fn note_taken(&mut self, capture: CaptureId, version: u64) {
        self.captures.entry(capture).and_modify(|progress| progress.taken = Some((self.now, version)));
    }

    pub(super) fn note_decoded(&mut self, capture: CaptureId, fingerprint: Option<String>) {
        self.captures.entry(capture).and_modify(|it| (it.is_decoded, it.fingerprint) = (true, fingerprint));
    }

    /// Gives up waiting for a capture.
    pub(super) fn overtake(&mut self, capture: CaptureId) {
        self.outputs.extend((!self.is_taken(capture)).then_some(Output::Overtake(capture)));
    }

    /// Lets go of the captures that neither a step nor the caller needs.
    pub(super) fn discard_all_but(&mut self, mut needed: Vec<CaptureId>) {
        needed.extend(self.open.iter().flat_map(|open| [Some(open.before), open.after]).chain([self.last]).flatten());
        let unneeded = self.captures.extract_if(.., |capture, _| !needed.contains(capture));
        self.outputs.extend(unneeded.map(|(capture, _)| Output::Discard(capture)));
    }

    pub(super) fn taken(&self, capture: CaptureId) -> Option<(Time, u64)> {
        self.captures.get(&capture)?.taken
    }

    pub(super) fn is_taken(&self, capture: CaptureId) -> bool {
        self.taken(capture).is_some()
    }

    pub(super) fn is_decoded(&self, capture: CaptureId) -> bool {
        self.captures.get(&capture).is_some_and(|progress| progress.is_decoded)
    }

    /// Whether it still stands for the page as it is.
    pub(super) fn is_fresh(&self, capture: CaptureId) -> bool {
        self.taken(capture).is_some_and(|(time, version)| self.now < time + FRESH && version == self.page_version)
    }

    fn is_absorbing(&self) -> bool {
        self.open.as_ref().is_some_and(|open| open.absorbs_until.is_none_or(|until| self.now < until))
    }

    fn fingerprint(&self, capture: CaptureId) -> Option<&String> {
        self.captures.get(&capture)?.fingerprint.as_ref()
    }

    fn set_after(&mut self, after: Option<CaptureId>, ending: Ending) {
        self.open.iter_mut().for_each(|open| (open.after, open.ending) = (after, ending));
    }
}
