//! The record, for the agent: status, marks, runs and their diff; and the hand-over to a person.

use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, ensure};
use schemars::JsonSchema;
use serde::Deserialize;

use super::reply::{Reply, with_advice};
use super::tabs;
use crate::archive;
use crate::clock;
use crate::diff;
use crate::driver::{Driver, Page, PageState};
use crate::rerun::{Rerun, Secrets, Stop};
use crate::run::{Message, MessageKind, Rect, Run, places_from_last, slug};
use crate::session::Ending;
use crate::terminal::{counted, shortened};

const MAX_LINE: usize = 400;

#[derive(Deserialize, JsonSchema)]
pub(super) struct Mark {
    label: String,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct NewRun {
    /// A suffix for the new run's id
    name: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct DiffRuns {
    /// The earlier run: an id, a unique prefix, latest or previous
    a: Option<String>,
    /// The later run
    b: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct TakeAgain {
    /// An id, a unique prefix, latest or previous. By default the last run whose steps you took yourself
    run: Option<String>,
    /// What to type again where the run has REDACTED, as FIELD=TEXT, with the field's name, id or label
    #[serde(default)]
    secrets: Vec<String>,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct HandOver {
    /// What the person is to do, such as: sign in as the test user
    message: Option<String>,
}

pub(super) async fn state(driver: &Driver) -> Result<Reply> {
    let page = driver.page()?;
    let state = page.state().await?;
    let PageState { viewport: Rect { x, y, width, height }, whole, readiness, focus, .. } = &state;
    let mut reply = tabs::list(&page.connection).await?;
    reply.quote(format!("page: {}, {readiness}, {}×{}", state.heading(), whole.width, whole.height));
    reply.quote(format!("viewport: {width}×{height}, scrolled to ({x}, {y})"));
    focus.iter().for_each(|element| reply.quote(format!("focus: {element}")));
    if page.tab.frame.is_some() {
        reply.quote(format!("frame: {}", shortened(&page.chosen_frames().await?.0.url, MAX_LINE)));
    }
    Ok(reply)
}

pub(super) async fn status(driver: &Driver) -> Result<Reply> {
    let mut reply = match driver.connection() {
        Ok(connection) => {
            let mut reply = tabs::list(&connection).await?;
            reply
                .say(format!("Connected to a {} browser.", if driver.settings.headed { "headed" } else { "headless" }));
            reply
        }
        Err(why) => Reply::saying(format!("The server is ready. {}", with_advice(&why))),
    };
    if let Some(writer) = driver.run().map(|run| &run.writer) {
        let counts = writer.counts();
        let (steps, requests) = (counted(counts.steps, "step"), counted(counts.requests, "request"));
        reply.say(format!("Recording in {}: {steps}, {requests}, {} blocked.", writer.dir().display(), counts.blocked));
    }
    reply.say(format!("Settings, which only a person can change: {}", driver.settings.in_force()));
    Ok(reply)
}

pub(super) async fn mark(page: &Page, Mark { label }: Mark) -> Result<Reply> {
    ensure!(!label.trim().is_empty(), "Give the step a label.");
    let step = page.note("mark", label, None).await?;
    Ok(Reply::saying(format!("Marked as step {}.", step.step)))
}

pub(super) async fn start_new_run(driver: &mut Driver, NewRun { name }: NewRun) -> Result<Reply> {
    let mut reply = end_run(driver).await?;
    if let Some(name) = name.filter(|name| !slug(name).is_empty()) {
        (driver.settings.name, driver.settings.run_id) = (Some(name), None);
    }
    reply.say("The next browser_open starts a new run.");
    Ok(reply)
}

pub(super) async fn diff_runs(driver: &mut Driver, DiffRuns { a, b }: DiffRuns) -> Result<Reply> {
    let (live, open) = (driver.run().map(|run| run.writer.dir().to_owned()), |name| open(driver, name));
    let remedy = "Cannot compare. Record one run, call start_new_run, and record another";
    let mut runs = [
        open(a.as_deref().unwrap_or("previous")).context(remedy)?,
        open(b.as_deref().unwrap_or("latest")).context(remedy)?,
    ];
    ensure!(runs[0].dir != runs[1].dir, "Both names mean the run {}. Name two runs.", runs[0].manifest.id);

    let mut reply = Reply::default();
    let live = live.and_then(|dir| dir.canonicalize().ok());
    if let Some(run) = runs.iter_mut().find(|run| Some(&run.dir) == live.as_ref()) {
        reply = end_run(driver).await?;
        *run = Run::open(&run.dir)?;
    }
    let options = diff::Options::from_settings(&driver.settings)?;
    let comparison = tokio::task::spawn_blocking(move || diff::compare(&runs[0], &runs[1], &options)).await??;
    reply.quote(anstream::adapter::strip_str(comparison.to_text().trim_end()).to_string());
    Ok(reply)
}

pub(super) async fn rerun(driver: &mut Driver, TakeAgain { run, secrets }: TakeAgain) -> Result<Reply> {
    let mut reply = end_run(driver).await?;
    let is_taken_by_hand = |run: &Run| run.manifest.command.get(1).is_none_or(|word| word != "rerun");
    let own = || driver.sealed.iter().rev().filter_map(|dir| Run::open(dir).ok()).find(is_taken_by_hand);
    let run = match run {
        Some(name) => open(driver, &name)?,
        None => own().map_or_else(|| open(driver, "latest"), Ok).context("Take the steps first, or name a run")?,
    };
    let secrets = secrets.iter().map(|pair| pair.split_once('=').map(|(field, text)| (field.into(), text.into())));
    let secrets = Secrets(secrets.collect::<Option<_>>().context("Write each secret as FIELD=TEXT.")?);
    let rerun = Rerun { run, tests: Vec::new(), secrets };
    // A driver of its own, so that the next run has this server's settings whatever becomes of this call.
    let mut settings = driver.settings.clone();
    (settings.run_id, settings.name) = (None, Some("rerun".into()));
    rerun.settle(&mut settings);
    let taken = rerun.take(&mut rerun.driver(settings, &driver.runs_dir), std::future::pending()).await;
    let finished = match taken {
        Ok(finished) => finished,
        Err(error) => {
            reply.quote(format!("{error:#}"));
            reply.say("Nothing was done. In place of --secret, give this tool `secrets`.");
            reply.is_error = true;
            return Ok(reply);
        }
    };
    driver.sealed.push(finished.run.dir.clone());
    reply.say(format!("Took the steps of {} again, as {}.", rerun.run.manifest.id, finished.run.manifest.id));
    finished
        .comparison
        .iter()
        .for_each(|it| reply.quote(anstream::adapter::strip_str(it.to_text().trim_end()).to_string()));
    finished.stopped.iter().flat_map(Stop::lines).chain(finished.lacks).for_each(|line| reply.quote(line));
    finished.doubt.into_iter().for_each(|why| reply.quote(format!("This says nothing about the app: {why}")));
    reply.is_error = finished.comparison.is_none();
    Ok(reply)
}

pub(super) async fn hand_over(driver: &Driver, HandOver { message }: HandOver) -> Result<Reply> {
    let page = driver.page()?;
    let task = shortened(message.as_deref().unwrap_or("do what the page asks of a person"), MAX_LINE);
    let (run, recorder) = (driver.run().context("nothing is being recorded")?, page.recorder()?);
    recorder.finish(None).await;
    page.connection.switch(page.tab.number)?;

    let step = recorder.step_in(&page.tab.target);
    let note = |text: String| run.writer.message(Message { step, ..Message::ours(MessageKind::Note, text) });
    let (pause, began) = (recorder.pause(), clock::now());
    note(format!("recording is paused for a person: {task}"));
    let answer = run.gate.ask_person(&task, step, recorder.handed_tab(&page.tab.target)).await;
    note(
        answer.as_ref().map_or_else(
            |why| format!("the pause is over, and nothing was done: {why}"),
            |()| "the pause is over".into(),
        ),
    );
    recorder.conceal_typed(clock::since(began)).await;
    drop(pause);
    answer.map_err(|why| {
        anyhow!("No one took over: {why}. Ask the person to run `webwitness watch --open`, and call this again.")
    })?;

    // The person may have closed the tab.
    let Ok(page) = driver.page() else {
        return Ok(Reply::saying("The person is done. browser_run \"tab\" lists the tabs."));
    };
    let label = format!("paused for a person: {task}");
    page.note("hand-over", label, None).await?;
    let mut reply = Reply::quoting(page.state().await?.heading());
    reply.say("The person is done. Call browser_snapshot to see the page.");
    Ok(reply)
}

/// Other runs may be recorded in the same folder, so `latest` and `previous` mean ours where we have them.
fn open(driver: &Driver, name: &str) -> Result<Run> {
    let own = driver.sealed.iter().map(PathBuf::as_path).chain(driver.run().map(|run| run.writer.dir()));
    match places_from_last(name).and_then(|back| own.into_iter().nth_back(back)) {
        Some(dir) => Run::open(dir),
        None => archive::open(&driver.runs_dir, name),
    }
}

async fn end_run(driver: &mut Driver) -> Result<Reply> {
    driver.check_not_stopped()?;
    let Some(run) = driver.end_run(Ending::Exited(0)).await? else { return Ok(Reply::default()) };
    let (id, counts) = (&run.manifest.id, run.manifest.counts);
    Ok(Reply::saying(format!(
        "Run {id} has ended, with {} and {} blocked.",
        counted(counts.steps, "step"),
        counts.blocked
    )))
}
