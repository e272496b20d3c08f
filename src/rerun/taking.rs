//! Takes a plan's steps with the driver, and stops at the first that it is not certain of.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use serde::Serialize;
use serde_json::{Value, json};

use super::outcomes::{Outcome, Pages};
use super::plan::{Move, Plan, SETUP_ONLY};
use super::secrets::Secrets;
use crate::browser::cdp::{self, Encoded};
use crate::diff::{self, ShownText};
use crate::driver::{Connection, Driver, Failure, Page};
use crate::record::Announcement;
use crate::run::{self, Act, EMULATION, FOCUS, METRICS, Run, Step, Test};

const MAX_AWAITED_TEXTS: usize = 3;
/// As long as clients wait for an element.
const MAX_PATIENCE: Duration = Duration::from_secs(30);
/// For a late change that shows in no text, and so cannot be waited for.
const MAX_PAUSE: Duration = Duration::from_secs(3);
const DIALOG_PATIENCE: Duration = Duration::from_secs(5);

#[derive(Serialize)]
pub(crate) struct Stop {
    pub(crate) step: u32,
    pub(crate) label: String,
    pub(crate) why: String,
    /// The element, in words.
    pub(crate) sought: Option<String>,
    pub(crate) nearest: Vec<String>,
    /// The page's address, its screenshot and its DOM file.
    pub(crate) page: Option<(String, PathBuf, PathBuf)>,
}

/// What the recorded page did after a step, which the client may have waited for.
#[derive(Default)]
struct Wait {
    /// Those that came, and those that went.
    texts: [Vec<String>; 2],
    /// The most that they are waited for.
    patience: Duration,
    pause: Duration,
}

struct Taker<'a> {
    driver: &'a Driver,
    connection: Arc<Connection>,
    plan: &'a Plan,
    secrets: &'a Secrets,
    /// By their recorded numbers.
    tabs: HashMap<u32, OpenTab>,
    /// Those that we have made, likewise.
    contexts: HashMap<u32, String>,
    downloads: tempfile::TempDir,
    /// The driver's number for the last tab that a step has had.
    last_tab: u32,
    /// The test and the hook of the last step.
    within: (Option<u32>, Option<String>),
}

struct OpenTab {
    number: u32,
    emulation: BTreeMap<String, Value>,
}

pub(super) async fn take(
    driver: &mut Driver,
    run: &Run,
    plan: &Plan,
    secrets: &Secrets,
    options: Arc<diff::Options>,
) -> Result<Option<Stop>> {
    let (run, moves) = (run.clone(), plan.moves.clone());
    let waits = tokio::task::spawn_blocking(move || {
        let mut pages = Pages::new(&run, &options);
        Vec::from_iter(moves.iter().map(|it| waits_after(it, &mut pages)))
    });
    let connection = driver.connect().await?;
    let (tabs, contexts, within) = Default::default();
    let (downloads, last_tab) = (tempfile::tempdir()?, connection.last_number());
    let mut taker = Taker { driver, connection, plan, secrets, tabs, contexts, downloads, last_tab, within };
    for (place, waits) in waits.await?.iter().enumerate() {
        if let Err(error) = taker.take(place, waits).await {
            taker.driver.connection()?;
            let stop = taker.stop(&plan.moves[place].step, &error).await;
            taker.end_test(run::Outcome::Failed, Some(stop.why.clone())).await;
            return Ok(Some(stop));
        }
    }
    taker.end_test(run::Outcome::Passed, None).await;
    Ok(None)
}

fn waits_after(it: &Move, pages: &mut Pages) -> [Wait; 2] {
    let [before, after, late] = pages.of(it);
    let wait = |before: &[ShownText], after: &[ShownText], took: Duration| {
        let Outcome { came, went, has_other_texts } = Outcome::between(before, after);
        let texts =
            [came, went].map(|texts| texts.iter().rev().take(MAX_AWAITED_TEXTS).map(|it| it.text.clone()).collect());
        let pause = if has_other_texts { Duration::ZERO } else { took.min(MAX_PAUSE) };
        Wait { texts, patience: (2 * took.min(MAX_PATIENCE) + Duration::from_millis(700)).min(MAX_PATIENCE), pause }
    };
    let took = |late: &Step| Duration::from_millis(late.changed_at.unwrap_or(late.t).saturating_sub(it.step.t));
    // A capture that was cut short shows a state that the client did not wait for.
    let early = it.step.unsettled.is_none().then(|| wait(&before, &after, Duration::from_millis(it.busy_ms)));
    [
        Wait { pause: Duration::ZERO, ..early.unwrap_or_default() },
        it.late.as_ref().map(|step| wait(&after, &late, took(step))).unwrap_or_default(),
    ]
}

impl Taker<'_> {
    async fn take(&mut self, place: usize, waits: &[Wait; 2]) -> Result<()> {
        let (it, later) = (&self.plan.moves[place], &self.plan.moves[place + 1..]);
        self.enter_test(&it.step).await;
        let (page, emulation) = self.turn_to(it).await?;
        let (step, earlier) = (&it.step, self.plan.moves[..place].last());
        let popup = later
            .iter()
            .take_while(|it| ["dialog", "popup"].contains(&&*it.step.action))
            .find(|it| it.step.action == "popup");
        page.recorder()?.seed_next_tab(popup.and_then(|it| it.step.setup.as_ref()?.seed));
        // The client waited no longer than this for its element.
        let patience = Duration::from_millis(earlier.map_or(0, |it| step.t.saturating_sub(it.step.t)))
            .saturating_mul(2)
            .min(MAX_PATIENCE);
        let next_in_tab = later.iter().map(|next| &next.step).find(|next| next.tab == step.tab);
        let expects_dialog = next_in_tab.is_some_and(|next| next.action == "dialog");
        let connection = self.connection.clone();
        // One that opens during the work is not this step's.
        if step.action == "dialog" && !connection.has_dialog(DIALOG_PATIENCE.max(patience)).await {
            bail!("the dialog did not open");
        }
        let work = async {
            match self.act(page, step, emulation, patience).await {
                Err(error) if it.has_net_error && matches!(error.downcast_ref(), Some(Failure::NotLoaded(_))) => {}
                acted => acted?,
            }
            let Ok(page) = Page::current(connection.clone()) else { return Ok(()) };
            if expects_dialog || step.action == SETUP_ONLY {
                return Ok(());
            }
            for Wait { texts, patience, pause } in waits {
                page.await_texts(texts, *patience).await;
                tokio::time::sleep(*pause).await;
            }
            let is_keys = |step: &Step| ["type", "press"].contains(&&*step.action);
            let may_merge =
                ["hover", "scroll"].contains(&&*step.action) || is_keys(step) && next_in_tab.is_none_or(is_keys);
            if step.unsettled.is_none() || may_merge {
                page.settle().await;
            }
            anyhow::Ok(())
        };
        // A page answers nothing while it shows a dialog.
        tokio::select! {
            done = work => done?,
            () = connection.dialog_opening() => {}
        }
        if let (false, Ok(page)) = (expects_dialog, Page::in_any_state(connection.clone()))
            && let Some((dialog, _)) = page.tab.dialog.clone()
        {
            page.answer_dialog(false, None).await?;
            bail!("it opened a dialog that the run did not have, {dialog}, which was dismissed");
        }
        connection.wind_up().await;
        if !later.is_empty()
            && later.iter().all(|next| next.context != it.context)
            && let Some(context) = self.contexts.remove(&it.context)
        {
            connection.close_context(&context).await?;
        }
        Ok(())
    }

    async fn act(&self, page: Page, step: &Step, emulation: Vec<Encoded>, patience: Duration) -> Result<()> {
        let announced = ["resize", "emulate", "focus", "scroll"].into_iter().find(|action| *action == step.action);
        let is_wheel = step.input.as_ref().is_some_and(|input| matches!(input.act, Act::Wheel { .. }));
        if let Some(action) = announced.filter(|_| !is_wheel) {
            page.begin(action, step.label.clone()).await;
        }
        page.emulate_as_recorded(emulation).await;
        let page = match step.action.as_str() {
            "mark" => return page.note("mark", step.label.clone(), None).await.map(drop),
            "tab" => return self.connection.switch(page.tab.number),
            "close" => {
                // Closing the current tab would bring another to the front.
                self.connection.turn_to(0, Vec::new());
                return self.connection.close_tab(Some(page.tab.number)).await;
            }
            "dialog" => Page::in_any_state(self.connection.clone())?,
            _ => page,
        };
        let Some((input, secrets)) = self.secrets.restore(step) else { return Ok(()) };
        secrets.iter().for_each(|secret| page.redactor().learn_password(secret));
        page.retake(&input, patience).await
    }

    /// The step's tab, opened if it is new, and the emulation that it has yet to get.
    async fn turn_to(&mut self, it: &Move) -> Result<(Page, Vec<Encoded>)> {
        let (step, is_new) = (&it.step, !self.tabs.contains_key(&it.step.tab));
        let mut added = step.setup.as_ref().map(|setup| setup.emulation.clone()).unwrap_or_default();
        added.retain(|method, _| EMULATION.contains(&method.as_str()));
        if is_new {
            // The driver has every page believe that it has the focus, and not every client does.
            if step.setup.is_some() {
                added.entry(FOCUS.into()).or_insert(json!({ "enabled": false }));
            }
            let number = self.open(it).await?;
            self.tabs.insert(step.tab, OpenTab { number, emulation: BTreeMap::new() });
        }
        if added.contains_key("Emulation.setGeolocationOverride") {
            self.connection.allow_geolocation(self.contexts.get(&it.context).map(String::as_str)).await?;
        }
        let tab = self.tabs.get_mut(&step.tab).context("its tab is closed")?;
        // A window's own size depends on the machine.
        if let Some(size) =
            step.viewport.filter(|_| is_new && !tab.emulation.contains_key(METRICS) || step.action == "resize")
        {
            added.entry(METRICS.into()).or_insert(
                json!({ "width": size.width, "height": size.height, "deviceScaleFactor": 0, "mobile": false }),
            );
        }
        tab.emulation.extend(added.clone());
        let has_uploads = self.plan.moves.iter().any(|it| it.step.action == "upload");
        let choosers = has_uploads.then(|| cdp::page::SetInterceptFileChooserDialogParams::new(true).into());
        let encoded = |commands: &BTreeMap<String, Value>| {
            let each = commands
                .iter()
                .map(|(method, params)| Encoded { method: method.clone().into(), params: cdp::raw(params) });
            Vec::from_iter(each.chain(choosers.clone()))
        };
        self.connection.turn_to(tab.number, encoded(&tab.emulation));
        let commands = if is_new || !added.is_empty() { encoded(&added) } else { Vec::new() };
        Ok((Page::in_any_state(self.connection.clone())?, commands))
    }

    /// Returns the driver's number for it.
    async fn open(&mut self, it: &Move) -> Result<u32> {
        let step = &it.step;
        let is_blank = step.action != "popup"
            && (step.action == "navigate" || step.url.starts_with("about:") || self.tabs.is_empty());
        self.last_tab = if is_blank {
            let is_apart = step.setup.as_ref().is_some_and(|it| it.is_incognito)
                || self.plan.moves.iter().any(|other| other.context != it.context);
            if is_apart && self.driver.settings.profile.is_none() && !self.contexts.contains_key(&it.context) {
                self.contexts.insert(it.context, self.connection.add_context(self.downloads.path()).await?);
            }
            self.connection.turn_to(0, Vec::new());
            self.connection
                .recorder()?
                .seed_next_tab(Some(step.setup.as_ref().and_then(|setup| setup.seed).unwrap_or(step.tab)));
            let is_focused = step.setup.as_ref().is_none_or(|setup| !setup.came_with_browser);
            self.connection.open_tab(self.contexts.get(&it.context).map(String::as_str), is_focused).await?
        } else {
            self.connection.tab_after(self.last_tab).await.ok_or_else(|| anyhow!("the page opened no tab"))?
        };
        Ok(self.last_tab)
    }

    async fn enter_test(&mut self, step: &Step) {
        if step.test != self.within.0 {
            self.end_test(run::Outcome::Passed, None).await;
            if let Some(Test { name, attempt, .. }) =
                step.test.and_then(|test| self.plan.tests.get(test as usize)).cloned()
            {
                let (title, file, project) = (name.title, name.file.map(PathBuf::from), name.project);
                self.driver
                    .announce(Announcement::Begin { title, file, project, attempt: Some(attempt), shard: None })
                    .await;
            }
        }
        if (step.test, &step.hook) != (self.within.0, &self.within.1) {
            self.driver.announce(Announcement::Hook { name: step.hook.clone() }).await;
        }
        self.within = (step.test, step.hook.clone());
    }

    async fn end_test(&self, outcome: run::Outcome, error: Option<String>) {
        self.driver.announce(Announcement::End { outcome, error }).await;
    }

    /// Records the page as it is.
    async fn stop(&self, step: &Step, error: &anyhow::Error) -> Stop {
        let marked = async {
            let page = Page::current(self.connection.clone()).ok()?;
            let mark = page.note("mark", format!("stopped at step {}", step.step), None).await.ok()?;
            let (capture, dir) = (mark.after?, self.driver.run()?.writer.dir());
            Some((mark.url, dir.join(capture.screenshot), dir.join(capture.dom)))
        };
        let (sought, nearest) = match error.downcast_ref() {
            Some(Failure::Uncertain { sought, nearest, .. }) => (Some(sought.clone()), nearest.clone()),
            _ => {
                (step.input.as_ref().and_then(|input| input.element.as_ref()).map(crate::locator::in_words), Vec::new())
            }
        };
        let redacted = |text: &str| self.driver.run().map(|run| run.writer.redactor.text(text)).unwrap_or_default();
        let (why, nearest) =
            (redacted(&format!("{error:#}").replace(".: ", ": ")), nearest.iter().map(|it| redacted(it)).collect());
        Stop { step: step.step, label: step.label.clone(), why, sought, nearest, page: marked.await }
    }
}

impl Stop {
    /// Plain lines, which hold text from the page.
    pub(crate) fn lines(&self) -> Vec<String> {
        let page = self.page.iter().flat_map(|(url, screenshot, dom)| {
            [url.clone(), screenshot.display().to_string(), dom.display().to_string()]
        });
        let parts = [
            ("why", vec![self.why.clone()]),
            ("looked for", Vec::from_iter(self.sought.clone())),
            ("nearest", self.nearest.clone()),
            ("the page", page.collect()),
        ];
        let lines = parts.into_iter().flat_map(|(name, texts)| {
            texts
                .into_iter()
                .enumerate()
                .map(move |(place, text)| format!("  {:12}{text}", if place == 0 { name } else { "" }))
        });
        [format!("Stopped at step {}: {}", self.step, self.label)].into_iter().chain(lines).collect()
    }
}
