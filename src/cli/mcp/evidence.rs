//! The MCP tools that report status and work with recorded runs: marking a step, starting a new run, rerunning and
//! diffing.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use schemars::JsonSchema;
use serde::Deserialize;

use super::reply::{Reply, with_advice};
use super::tabs;
use crate::agent::driver::{Driver, Page, PageState};
use crate::agent::rerun::{Finished, Rerun, Secrets, Stop};
use crate::compare;
use crate::model::run::{Rect, StepAction};
use crate::present::{plain_diff_text, proof_in_brief};
use crate::record::Notes;
use crate::session::Ending;
use crate::store::archive;
use crate::store::run::{Findings, Run, places_from_last, slug};
use crate::system::terminal::{counted, shortened};

const MAX_URL_CHARACTERS: usize = 400;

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
    /// What to type again where the run has REDACTED, as FIELD=TEXT, with the field's name, id or label.
    /// What you typed yourself is remembered
    #[serde(default)]
    secrets: Vec<String>,
    /// Answer all but the code from the first run, and send no write. Use it after a write, unless the fix is in the server
    #[serde(default)]
    replay_data: bool,
}

/// Implements `browser_get_state`.
pub(super) async fn state(driver: &Driver) -> Result<Reply> {
    let page = driver.page()?;
    let state = page.state().await?;
    let PageState {
        viewport: Rect { x, y, width, height },
        whole,
        readiness,
        focus,
        ..
    } = &state;
    let mut reply = tabs::list(&page.connection).await?;
    reply.quote(format!(
        "page: {}, {readiness}, {}×{}",
        state.heading(),
        whole.width,
        whole.height
    ));
    reply.quote(format!("viewport: {width}×{height}, scrolled to ({x}, {y})"));
    if let Some(element) = focus {
        reply.quote(format!("focus: {element}"));
    }
    if page.tab.frame.is_some() {
        let url = page.chosen_frames().await?.0.url.clone();
        reply.quote(format!("frame: {}", shortened(&url, MAX_URL_CHARACTERS)));
    }
    Ok(reply)
}

/// Implements `connect_browser`, which only reports on the browser, the run and the settings.
pub(super) async fn status(driver: &Driver) -> Result<Reply> {
    let mut reply = match driver.connection() {
        Ok(connection) => {
            let mut reply = tabs::list(&connection).await?;
            reply.say(format!(
                "Connected to a {} browser.",
                if driver.settings.headed { "headed" } else { "headless" }
            ));
            reply
        }
        Err(why) => Reply::saying(format!("The server is ready. {}", with_advice(&why))),
    };
    if let Some(writer) = driver.run().map(|run| &run.writer) {
        let counts = writer.counts();
        let steps = counted(counts.steps, "step");
        let requests = counted(counts.requests, "request");
        reply.say(format!(
            "Recording in {}: {steps}, {requests}, {} blocked.",
            writer.dir().display(),
            counts.blocked
        ));
    }
    reply.say(format!(
        "Settings, which only a person can change: {}",
        driver.settings.in_force()
    ));
    Ok(reply)
}

pub(super) async fn mark(page: &Page, Mark { label }: Mark) -> Result<Reply> {
    ensure!(!label.trim().is_empty(), "Give the step a label.");
    let step = page.note(StepAction::Mark, label, Notes::default()).await?;
    Ok(Reply::saying(format!("Marked as step {}.", step.step)))
}

pub(super) async fn start_new_run(driver: &mut Driver, NewRun { name }: NewRun) -> Result<Reply> {
    let mut reply = end_run(driver).await?;
    if let Some(name) = name.filter(|name| !slug(name).is_empty()) {
        driver.settings.name = Some(name);
        driver.settings.run_id = None;
    }
    reply.say("The next browser_open starts a new run.");
    Ok(reply)
}

pub(super) async fn diff_runs(driver: &mut Driver, DiffRuns { a, b }: DiffRuns) -> Result<Reply> {
    let remedy = "Cannot compare. Record one run, call start_new_run, and record another";
    let mut runs = [
        open(driver, a.as_deref().unwrap_or("previous")).context(remedy)?,
        open(driver, b.as_deref().unwrap_or("latest")).context(remedy)?,
    ];
    ensure!(
        runs[0].dir != runs[1].dir,
        "Both names mean the run {}. Name two runs.",
        runs[0].manifest.id
    );

    let mut reply = Reply::default();
    // A run that is still being recorded is ended first, so that it is compared whole.
    let live = driver.run().and_then(|run| run.writer.dir().canonicalize().ok());
    if let Some(run) = runs.iter_mut().find(|run| Some(&run.dir) == live.as_ref()) {
        reply = end_run(driver).await?;
        *run = Run::open(&run.dir)?;
    }
    let options = compare::Options::from_settings(&driver.settings)?;
    let comparison = tokio::task::spawn_blocking(move || compare::compare(&runs[0], &runs[1], &options)).await??;
    reply.quote(plain_diff_text(&comparison));
    Ok(reply)
}

pub(super) async fn rerun(
    driver: &mut Driver,
    TakeAgain {
        run,
        secrets,
        replay_data,
    }: TakeAgain,
) -> Result<Reply> {
    let mut reply = end_run(driver).await?;
    let run = match run {
        Some(name) => open(driver, &name)?,
        None => last_run_by_agent(driver).context("Take the steps first, or name a run")?,
    };
    let is_own = driver
        .sealed
        .iter()
        .any(|dir| dir.canonicalize().is_ok_and(|dir| dir == run.dir));
    let secrets = Secrets {
        by_field: parse_secrets(&secrets).context("Write each secret as FIELD=TEXT.")?,
        // Another's run could otherwise have a password typed into a page of its choosing.
        typed: if is_own && !run.manifest.is_rerun() {
            driver.typed.clone()
        } else {
            Vec::new()
        },
    };
    let rerun = Rerun {
        run,
        tests: Vec::new(),
        secrets,
    };
    // The rerun gets its own driver, so that the server's settings are unchanged even if this call is cancelled.
    let mut settings = driver.settings.clone();
    settings.run_id = None;
    settings.name = Some("rerun".into());
    if replay_data {
        settings.replay = Some(rerun.run.dir.to_string_lossy().into());
        settings.replays_only_data = true;
    }
    rerun.settle(&mut settings)?;
    let mut own_driver = rerun.driver(settings, &driver.runs_dir);
    let finished = match rerun.take(&mut own_driver, std::future::pending()).await {
        Ok(finished) => finished,
        Err(error) => {
            reply.quote(format!("{error:#}"));
            reply.say("Nothing was done.");
            if rerun.lacks_secrets() {
                reply.say("In place of --secret, give this tool `secrets`.");
            }
            reply.is_error = true;
            return Ok(reply);
        }
    };
    driver.sealed.push(finished.run.dir.clone());
    reply.say(format!(
        "Took the steps of {} again, as {}.",
        rerun.run.manifest.id, finished.run.manifest.id
    ));
    add_rerun_result(&rerun.run, finished, &mut reply)?;
    Ok(reply)
}

/// Returns this server's last run that is not itself a rerun, or else the latest run in the folder.
fn last_run_by_agent(driver: &Driver) -> Result<Run> {
    let mut own_runs = driver.sealed.iter().rev().filter_map(|dir| Run::open(dir).ok());
    match own_runs.find(|run| !run.manifest.is_rerun()) {
        Some(run) => Ok(run),
        None => open(driver, "latest"),
    }
}

/// Parses `FIELD=TEXT` pairs. Returns `None` if any has no `=`.
fn parse_secrets(pairs: &[String]) -> Option<Vec<(String, String)>> {
    let parse = |pair: &String| pair.split_once('=').map(|(field, text)| (field.into(), text.into()));
    pairs.iter().map(parse).collect()
}

/// Adds a rerun's result to the reply: its proof in brief, the requests that got simulated responses, the diff, and any
/// step that failed.
fn add_rerun_result(first: &Run, finished: Finished, reply: &mut Reply) -> Result<()> {
    let comparison = finished.comparison.as_ref().or(finished.so_far.as_ref());
    if let Some(comparison) = comparison {
        let proof = compare::Proof::of([first, &finished.run], comparison)?;
        reply.quote(proof_in_brief(&proof, comparison, &finished.run)?.join("\n"));
        reply.say("`webwitness proof` writes the whole proof, for a pull request.");
    }
    for simulated in Findings::of(&finished.run)?.simulated {
        let request = simulated.first;
        let url = shortened(&request.url, MAX_URL_CHARACTERS);
        reply.quote(format!("{} {url}: {}", request.method, request.outcome));
    }
    if let Some(comparison) = comparison {
        reply.quote(plain_diff_text(comparison));
    }
    for line in finished.stopped.iter().flat_map(Stop::lines).chain(finished.warnings) {
        reply.quote(line);
    }
    if let Some(why) = finished.doubt {
        reply.quote(format!("This says nothing about the app: {why}"));
    }
    reply.is_error = finished.comparison.is_none();
    Ok(())
}

/// Opens a run by name. Other processes may record into the same folder, so `latest` and `previous` refer to this
/// server's own runs if it has enough of them.
fn open(driver: &Driver, name: &str) -> Result<Run> {
    let live = driver.run().map(|run| run.writer.dir());
    let mut own = driver.sealed.iter().map(PathBuf::as_path).chain(live);
    match places_from_last(name).and_then(|back| own.nth_back(back)) {
        Some(dir) => Run::open(dir),
        None => archive::open(&driver.runs_dir, name),
    }
}

/// Finalises the run that is being recorded, if there is one, and returns a reply that reports it.
async fn end_run(driver: &mut Driver) -> Result<Reply> {
    driver.check_not_stopped()?;
    let Some(run) = driver.end_run(Ending::Exited(0)).await? else {
        return Ok(Reply::default());
    };
    let id = &run.manifest.id;
    let counts = run.manifest.counts;
    Ok(Reply::saying(format!(
        "Run {id} has ended, with {} and {} blocked.",
        counted(counts.steps, "step"),
        counts.blocked
    )))
}
