//! Executes a rerun: it repeats a plan's steps with the driver, and stops at the first step that fails or whose element
//! cannot be identified with certainty.

mod stop;
mod tabs;
mod waits;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail};

use super::outcomes::TextReader;
use super::plan::{Plan, PlannedStep};
use super::secrets::{Restored, Secrets};
use crate::agent::checks;
use crate::agent::driver::{Connection, Driver, Failure, Page};
use crate::compare;
use crate::model::run::{Outcome, RecordedAction, Step, StepAction};
use crate::proxy::http::Simulation;
use crate::record::{Announcement, Notes};
use crate::store::run::Run;
pub(crate) use stop::Stop;
use tabs::{StepTab, Tabs};
use waits::{MAX_TIMEOUT, Waits};

/// The least time that a recorded dialog is given to open.
const MIN_DIALOG_TIMEOUT: Duration = Duration::from_secs(5);

/// A rerun that is under way.
struct StepRunner<'a> {
    driver: &'a Driver,
    connection: Arc<Connection>,
    plan: &'a Plan,
    secrets: &'a Secrets,
    tabs: Tabs<'a>,
    /// The recorded number of the test that the last step was in.
    test: Option<u32>,
    /// The name of the hook that the last step was in.
    hook: Option<String>,
}

/// The step that is about to be repeated, with the context that is needed to repeat it.
struct CurrentStep<'a> {
    planned: &'a PlannedStep,
    /// The steps that come after it in the plan.
    later: &'a [PlannedStep],
    /// How long its element is waited for.
    timeout: Duration,
    waits: &'a Waits,
}

/// Repeats the plan's steps, recording them as a new run. Returns the step at which it stopped, or `None` if all
/// succeeded.
pub(super) async fn take(
    driver: &mut Driver,
    run: &Run,
    plan: &Plan,
    secrets: &Secrets,
    options: Arc<compare::Options>,
) -> Result<Option<Stop>> {
    // Read the recorded captures in the background while the browser starts.
    let reading_waits = tokio::task::spawn_blocking({
        let run = run.clone();
        let steps = plan.steps.clone();
        move || {
            let mut reader = TextReader::new(&run, &options);
            steps
                .iter()
                .map(|planned| Waits::after(planned, &mut reader))
                .collect::<Vec<_>>()
        }
    });
    let connection = driver.connect().await?;
    let live = driver.run().context("nothing is being recorded")?;
    let simulation = live.proxy.simulate(Simulation::of(run, &live.writer.redactor)?);

    let tabs = Tabs::new(connection.clone(), plan, &driver.settings)?;
    let mut runner = StepRunner {
        driver,
        connection,
        plan,
        secrets,
        tabs,
        test: None,
        hook: None,
    };
    for (index, waits) in reading_waits.await?.iter().enumerate() {
        let current = CurrentStep::at(index, plan, waits);
        let step = &current.planned.step;
        simulation.enter(step);
        if let Err(error) = runner.take(&current).await {
            // If the browser is gone or a person stopped the run, the failure is not the step's.
            driver.connection()?;
            let stop = Stop::record(driver, runner.connection.clone(), step, &error).await;
            runner.end_test(Outcome::Failed, Some(stop.why.clone())).await;
            return Ok(Some(stop));
        }
    }
    runner.end_test(Outcome::Passed, None).await;
    Ok(None)
}

impl StepRunner<'_> {
    async fn take(&mut self, current: &CurrentStep<'_>) -> Result<()> {
        let planned = current.planned;
        self.enter_test(&planned.step).await;
        let tab = self.tabs.select_tab(planned).await?;
        tab.page.recorder()?.seed_next_tab(current.seed_of_popup());

        // A dialog step answers a dialog that an earlier step opened. A dialog that opens during the `select!` below
        // belongs to a later step.
        if planned.step.action == StepAction::Dialog {
            let has_opened = self
                .connection
                .has_dialog(current.timeout.max(MIN_DIALOG_TIMEOUT))
                .await;
            if !has_opened {
                bail!("the dialog did not open");
            }
        }
        // A page does not respond to CDP while it shows a dialog, so stop waiting for it if one opens.
        tokio::select! {
            done = self.act_and_wait(tab, current) => done?,
            () = self.connection.dialog_opening() => {}
        }
        if !current.expects_dialog() {
            self.reject_dialog().await?;
        }
        self.connection.wind_up().await;
        if current.is_last_in_context() {
            self.tabs.close_context(planned.context).await?;
        }
        Ok(())
    }

    /// Performs the step's action, and waits for the effects that it had in the recorded run.
    async fn act_and_wait(&self, tab: StepTab, current: &CurrentStep<'_>) -> Result<()> {
        let step = &current.planned.step;
        if let Err(error) = self.act(tab, step, current.timeout).await {
            let failed_as_recorded =
                current.planned.has_net_error && matches!(error.downcast_ref(), Some(Failure::NotLoaded(_)));
            if !failed_as_recorded {
                return Err(error);
            }
        }
        // A tab that has closed, has crashed or shows a dialog has nothing to wait for.
        let Ok(page) = Page::current(self.connection.clone()) else {
            return Ok(());
        };
        if current.expects_dialog() || step.action == StepAction::Setup || step.check.is_some() {
            return Ok(());
        }
        current.waits.wait_in(&page).await;
        // If the original client moved on before the page settled, do the same, unless the recorder would then merge
        // this step with the next.
        if step.unsettled.is_none() || current.may_merge_with_next() {
            page.settle().await;
        }
        Ok(())
    }

    async fn act(&self, tab: StepTab, step: &Step, timeout: Duration) -> Result<()> {
        let StepTab { mut page, emulation } = tab;
        if step.action == StepAction::Route {
            let act = step.input.as_ref().map(|input| input.act.clone());
            page.begin_with(step.action, step.label.clone(), act).await;
        } else if needs_announcing(step) {
            page.begin(step.action, step.label.clone()).await;
        }
        page.emulate_as_recorded(emulation).await;
        if let Some(check) = &step.check {
            return checks::take_again(&page, step, check.expectation.clone()).await;
        }
        match step.action {
            StepAction::Mark => {
                page.note(StepAction::Mark, step.label.clone(), Notes::default())
                    .await?;
                return Ok(());
            }
            StepAction::Tab => return self.connection.switch(page.tab.number),
            StepAction::Close => {
                // Closing the current tab would bring another to the front.
                self.connection.select_no_tab();
                return self.connection.close_tab(Some(page.tab.number)).await;
            }
            // The dialog may have opened since `page` copied the tab's state.
            StepAction::Dialog => page = Page::in_any_state(self.connection.clone())?,
            _ => {}
        }
        let Some(Restored { input, secrets }) = self.secrets.restore(step) else {
            return Ok(());
        };
        for secret in secrets {
            page.redactor().learn_password(secret);
        }
        page.retake(&input, timeout).await
    }

    /// If the current tab shows a dialog, dismisses it and fails.
    async fn reject_dialog(&self) -> Result<()> {
        let Ok(page) = Page::in_any_state(self.connection.clone()) else {
            return Ok(());
        };
        let Some(dialog) = &page.tab.dialog else {
            return Ok(());
        };
        page.answer_dialog(false, None).await?;
        bail!(
            "it opened a dialog that the run did not have, {}, which was dismissed",
            dialog.description
        )
    }

    /// Tells the recorder if this step is in another test or hook than the last one was.
    async fn enter_test(&mut self, step: &Step) {
        let is_other_test = step.test != self.test;
        if is_other_test {
            self.end_test(Outcome::Passed, None).await;
            if let Some(test) = step.test.and_then(|number| self.plan.tests.get(number as usize)) {
                let begin = Announcement::Begin {
                    title: test.name.title.clone(),
                    file: test.name.file.as_ref().map(PathBuf::from),
                    project: test.name.project.clone(),
                    attempt: Some(test.attempt),
                    shard: None,
                };
                self.driver.announce(begin).await;
            }
        }
        if is_other_test || step.hook != self.hook {
            let name = step.hook.clone();
            self.driver.announce(Announcement::Hook { name }).await;
        }
        self.test = step.test;
        self.hook.clone_from(&step.hook);
    }

    async fn end_test(&self, outcome: Outcome, error: Option<String>) {
        self.driver.announce(Announcement::End { outcome, error }).await;
    }
}

impl<'a> CurrentStep<'a> {
    fn at(index: usize, plan: &'a Plan, waits: &'a Waits) -> Self {
        let planned = &plan.steps[index];
        // The original client waited for its element no longer than the gap since its previous step. Allow twice that.
        let gap_ms = match plan.steps[..index].last() {
            Some(previous) => planned.step.t.saturating_sub(previous.step.t),
            None => 0,
        };
        let timeout = Duration::from_millis(gap_ms).saturating_mul(2).min(MAX_TIMEOUT);
        Self {
            planned,
            later: &plan.steps[index + 1..],
            timeout,
            waits,
        }
    }

    fn next_in_tab(&self) -> Option<&Step> {
        let mut later_steps = self.later.iter().map(|next| &next.step);
        later_steps.find(|next| next.tab == self.planned.step.tab)
    }

    fn expects_dialog(&self) -> bool {
        self.next_in_tab().is_some_and(|next| next.action == StepAction::Dialog)
    }

    /// Returns the recorded random seed of the popup that this step opens, if it opens one.
    fn seed_of_popup(&self) -> Option<u32> {
        let mut opened = self.later.iter().take_while(|next| next.is_opened_by_page());
        let popup = opened.find(|next| next.step.action == StepAction::Popup)?;
        popup.step.setup.as_ref()?.seed
    }

    /// Whether the recorder could merge this step with the next, as it does consecutive keystrokes, unless this one is
    /// ended first.
    fn may_merge_with_next(&self) -> bool {
        let step = &self.planned.step;
        let is_keys = |step: &Step| matches!(step.action, StepAction::Type | StepAction::Press);
        matches!(step.action, StepAction::Hover | StepAction::Scroll)
            || (is_keys(step) && self.next_in_tab().is_none_or(is_keys))
    }

    /// Whether more steps follow, and none of them is in this step's browser context.
    fn is_last_in_context(&self) -> bool {
        !self.later.is_empty() && self.later.iter().all(|next| next.context != self.planned.context)
    }
}

/// Whether the step must be opened explicitly, because the recorder cannot infer it from the CDP commands.
fn needs_announcing(step: &Step) -> bool {
    let is_wheel = step
        .input
        .as_ref()
        .is_some_and(|input| matches!(input.act, RecordedAction::Wheel { .. }));
    !is_wheel
        && matches!(
            step.action,
            StepAction::Resize | StepAction::Emulate | StepAction::Focus | StepAction::Scroll
        )
}
