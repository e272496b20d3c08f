//! What a reviewer needs to hear about a run first, with repeats folded together.

use std::collections::HashMap;

use anyhow::Result;
use serde::Serialize;

use super::causes::Cause;
use super::decided::Decided;
use super::format::{Decision, Kind, MessageKind, Status, UNFINISHED};
use super::reader::Run;

#[derive(Debug, Default, Serialize)]
pub(crate) struct Findings {
    pub(crate) causes: Vec<Cause>,
    pub(crate) blocked: Vec<Repeated<Decided>>,
    /// Writes, and anything else that needed a permission, that went through.
    pub(crate) permitted: Vec<Repeated<Decided>>,
    pub(crate) console_errors: Vec<Repeated<Remark>>,
    pub(crate) gaps: Vec<Repeated<Remark>>,
}

/// The first of several like things.
#[derive(Debug, Serialize)]
pub(crate) struct Repeated<T> {
    pub(crate) count: u64,
    #[serde(flatten)]
    pub(crate) first: T,
}

#[derive(Debug, Serialize)]
pub(crate) struct Remark {
    pub(crate) step: Option<u32>,
    pub(crate) text: String,
}

impl Findings {
    pub(crate) fn of(run: &Run) -> Result<Self> {
        let (mut blocked, mut permitted) = (Folded::new(), Folded::new());
        for decided in Decided::all_of(run)? {
            let (entry, key) = (&decided.entry, decided.identity());
            match entry.decision {
                Decision::Blocked => blocked.add(key, decided),
                Decision::Dropped => {}
                _ if entry.kind == Kind::Write || entry.permission.is_some() => permitted.add(key, decided),
                _ => {}
            }
        }
        let (mut console_errors, mut gaps) = (Folded::new(), Folded::new());
        for message in run.messages()? {
            let message = message?;
            let list = match message.kind {
                MessageKind::Gap => &mut gaps,
                _ if message.is_error() => &mut console_errors,
                _ => continue,
            };
            list.add(message.text.clone(), Remark { step: message.step, text: message.text });
        }
        let steps = run.steps()?;
        let causes = Cause::all_of(run, &steps)?;
        for step in steps {
            if let Some(text) = step.gap.filter(|text| text != UNFINISHED || run.manifest.status != Status::Running) {
                gaps.add(text.clone(), Remark { step: Some(step.step), text });
            }
        }
        Ok(Self {
            causes,
            blocked: blocked.items,
            permitted: permitted.items,
            console_errors: console_errors.items,
            gaps: gaps.items,
        })
    }
}

/// Things in the order in which they came, with those of one key counted together.
pub(crate) struct Folded<T> {
    pub(crate) items: Vec<Repeated<T>>,
    places: HashMap<String, usize>,
}

impl<T> Folded<T> {
    pub(crate) fn new() -> Self {
        Self { items: Vec::new(), places: HashMap::new() }
    }

    pub(crate) fn add(&mut self, key: String, item: T) {
        let place = *self.places.entry(key).or_insert(self.items.len());
        match self.items.get_mut(place) {
            Some(repeated) => repeated.count += 1,
            None => self.items.push(Repeated { count: 1, first: item }),
        }
    }
}
