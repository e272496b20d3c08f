//! Hands the browser to a person for a while, during which nothing that they do is recorded.
//!
//! The wait runs in its own tokio task. It therefore survives the cancellation of the tool call that started it, and
//! always ends by resuming the recording.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use futures_util::FutureExt;
use futures_util::future::{BoxFuture, Shared};
use tokio_util::sync::CancellationToken;

use super::browsers::Browsers;
use super::live_run::LiveRun;
use crate::model::run::{Message, MessageKind, StepAction};
use crate::record::{Notes, Recorder};
use crate::system::clock;

/// A period in which a person controls the browser, for example to sign in.
pub(crate) struct HandOver {
    /// What the person was asked to do.
    pub(crate) task: String,
    /// Resolves when the hand-over ends. An error says why the person did not finish.
    outcome: Shared<BoxFuture<'static, Result<(), String>>>,
    /// Cancelling this ends the hand-over without waiting for the person.
    taken_back: CancellationToken,
}

impl HandOver {
    /// Pauses the recording, and asks a person to do `task` in the tab with this target id.
    pub(crate) async fn begin(run: &LiveRun, recorder: Arc<Recorder>, target: &str, task: String) -> Self {
        recorder.finish().await;
        let step = recorder.step_in(target);
        run.offer_tab(recorder.handed_tab(target));
        let writer = run.writer.clone();
        let note = move |text: String| {
            writer.message(Message {
                step,
                ..Message::ours(MessageKind::Note, text)
            })
        };
        let pause = recorder.pause();
        let began = clock::now();
        note(format!("recording is paused for a person: {task}"));

        let taken_back = CancellationToken::new();
        let waiting = tokio::spawn({
            let guard = run.guard.clone();
            let task = task.clone();
            let taken_back = taken_back.clone();
            async move {
                let answer = taken_back
                    .run_until_cancelled(guard.ask_person(&task, step))
                    .await
                    .unwrap_or_else(|| Err("the agent took the browser back".into()));
                // What the person typed, such as a password, must be marked for redaction before recording resumes.
                recorder.conceal_typed(clock::since(began)).await;
                drop(pause);
                note(match &answer {
                    Ok(()) => "the pause is over".into(),
                    Err(why) => format!("the pause is over, and nothing was done: {why}"),
                });
                answer
            }
        });
        let outcome = waiting
            .map(|ended| ended.unwrap_or_else(|error| Err(error.to_string())))
            .boxed()
            .shared();
        Self {
            task,
            outcome,
            taken_back,
        }
    }

    /// Waits until the hand-over ends. Dropping this future leaves the browser with the person.
    pub(crate) async fn outcome(&self) -> Result<(), String> {
        self.outcome.clone().await
    }

    pub(crate) fn is_over(&self) -> bool {
        self.outcome.clone().now_or_never().is_some()
    }

    /// Ends the hand-over at once, unless it is over, and returns its outcome.
    pub(crate) async fn take_back(&self) -> Result<(), String> {
        self.taken_back.cancel();
        self.outcome().await
    }
}

/// Pauses the agent at a person's wish, and gives them its tab. Returns once they have it, and the agent goes on when
/// they hand it back.
pub(super) async fn take_over(run: Arc<LiveRun>, browsers: Arc<Browsers>, user: String) -> Result<()> {
    let (relay, target) = browsers.current_tab().context("the agent has no tab open")?;
    ensure!(
        !run.guard.holds.has_hand_over() && run.guard.pause_agent(),
        "you have the agent's tab already"
    );
    let task = format!("{user} took the browser over");
    let hand_over = HandOver::begin(&run, relay.recorder.clone(), &target, task.clone()).await;
    tokio::spawn(async move {
        let _ = hand_over.outcome().await;
        // If the page cannot be captured, the run notes that gap by itself.
        let _ = relay
            .recorder
            .note(&target, StepAction::HandOver, task, Notes::default())
            .await;
        run.guard.resume_agent();
    });
    Ok(())
}
