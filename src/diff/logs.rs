//! A run's logs as a diff reads them, with its gaps and the conditions of its recording.

use std::collections::BTreeSet;

use anyhow::Result;

use super::noise::Period;
use super::traffic::slimmed;
use crate::run::{Exchange, Message, MessageKind, Run, Status, Step, TAB_CLOSED, Test};
use crate::terminal::counted;

/// A run's logs, as far as a diff needs them.
#[derive(Clone)]
pub(super) struct Logs<'a> {
    pub(super) run: &'a Run,
    pub(super) period: Period,
    pub(super) tests: Vec<Test>,
    pub(super) steps: Vec<Step>,
    steps_read: u64,
    /// With only the headers and bodies that are compared.
    pub(super) exchanges: Vec<Exchange>,
    /// Errors, warnings, flashes and gaps.
    pub(super) messages: Vec<Message>,
}

impl<'a> Logs<'a> {
    pub(super) fn read(run: &'a Run) -> Result<Self> {
        let mut steps = run.steps()?;
        let steps_read = steps.len() as u64;
        // A tab that is opened only for a download may close before it is captured, or even noticed.
        steps.retain(|step| {
            !(step.action == "popup"
                && step.after.is_none()
                && step.gap.as_ref().is_some_and(|gap| gap.ends_with(TAB_CLOSED)))
        });
        let exchanges = run.exchanges()?.map(|exchange| exchange.map(slimmed)).collect::<Result<Vec<_>>>()?;
        let is_chatter = |message: &Message| {
            !message.is_error()
                && message.level != "warning"
                && message.kind != MessageKind::Flash
                && message.kind != MessageKind::Gap
        };
        let messages = run.messages()?.filter(|message| !message.as_ref().is_ok_and(is_chatter));
        let times = steps.iter().map(|step| step.t).chain(exchanges.iter().map(|exchange| exchange.t));
        let period = Period::of(&run.manifest, times.max().unwrap_or_default());
        Ok(Self {
            run,
            period,
            tests: run.tests()?,
            steps,
            steps_read,
            exchanges,
            messages: messages.collect::<Result<_>>()?,
        })
    }

    /// The same run's, with no lines.
    pub(super) fn emptied(&self) -> Self {
        let (tests, steps, exchanges, messages) = Default::default();
        Self { tests, steps, exchanges, messages, ..*self }
    }

    /// Those that are in no step and no test.
    pub(super) fn gaps_of_run(&self) -> Vec<String> {
        let unfinished = match self.run.manifest.status {
            Status::Passed | Status::Failed => None,
            Status::Running => Some("the run is still being recorded"),
            Status::Interrupted => Some("the run was interrupted"),
            Status::Incomplete => Some("the run is incomplete, as its recorder died"),
        };
        let (found, sealed) = (self.steps_read, self.run.manifest.counts.steps);
        let lost = (found < sealed).then(|| format!("only {found} of its {} can be read", counted(sealed, "step")));
        let noted = self.noted_gaps().filter(|message| message.step.is_none() && message.test.is_none());
        let gaps = unfinished.into_iter().chain(lost.as_deref()).chain(noted.map(|message| message.text.as_str()));
        gaps.map(|why| gap_at(self.run, None, why)).collect()
    }

    pub(super) fn gaps(&self) -> Vec<String> {
        let of_steps = self.steps.iter().filter_map(|step| Some((Some(step.step), step.gap.as_deref()?)));
        let gaps = of_steps.chain(self.noted_gaps().map(|message| (message.step, message.text.as_str())));
        gaps.map(|(step, why)| gap_at(self.run, step, why)).collect()
    }

    fn noted_gaps(&self) -> impl Iterator<Item = &Message> {
        self.messages.iter().filter(|message| message.kind == MessageKind::Gap)
    }
}

pub(super) fn gap_at(run: &Run, step: Option<u32>, why: &str) -> String {
    let step = step.map(|step| format!(", step {step}")).unwrap_or_default();
    format!("{}{step}: {why}", run.manifest.id)
}

/// A warning for each way in which the runs were not recorded alike.
pub(super) fn unlike_conditions(records: &[Logs; 2]) -> Vec<String> {
    let [old, new] = records.each_ref().map(conditions);
    let unlike = old.into_iter().zip(new).filter_map(|((what, was), (_, now))| Some((what, was?, now?)));
    let unlike = unlike.filter(|(_, was, now)| was != now);
    unlike.map(|(what, was, now)| format!("the runs have different {what}: {was}, and {now}")).collect()
}

pub(super) fn conditions(record: &Logs) -> [(&'static str, Option<String>); 6] {
    let manifest = &record.run.manifest;
    let freeze = manifest.freeze.as_ref();
    let viewports = record.steps.iter().filter_map(|step| step.viewport);
    let viewports: BTreeSet<_> = viewports.map(|viewport| format!("{}×{}", viewport.width, viewport.height)).collect();
    let has_ended = matches!(manifest.status, Status::Passed | Status::Failed)
        && record.steps.iter().all(|step| step.test.is_none());
    [
        ("browsers", manifest.versions.browser.clone()),
        ("viewports", (!viewports.is_empty()).then(|| Vec::from_iter(viewports).join(" "))),
        ("clocks", Some(freeze.and_then(|freeze| freeze.clock).map_or("real time".into(), crate::clock::rfc3339))),
        ("seeds", freeze.map(|it| format!("{}{}", it.seed, if it.seed_crypto { " with --seed-crypto" } else { "" }))),
        ("timers", freeze.map(|freeze| if freeze.stepped_timers { "stepped" } else { "real" }.into())),
        ("outcomes", has_ended.then(|| manifest.status.to_string())),
    ]
}
