//! Opens a rerun's tabs and browser contexts when its steps first need them, with the emulation that was recorded.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use anyhow::{Context, Result};
use serde_json::{Value, json};

use crate::agent::driver::{Connection, Page, TabFocus};
use crate::agent::rerun::plan::{Plan, PlannedStep};
use crate::config::Settings;
use crate::model::run::{EMULATION, FOCUS, METRICS, Step, StepAction};
use crate::record::browser::cdp::page::SetInterceptFileChooserDialogParams;
use crate::record::browser::cdp::{self, Encoded};

const GEOLOCATION: &str = "Emulation.setGeolocationOverride";

/// The parameters of CDP emulation commands, by method.
type Emulation = BTreeMap<String, Value>;

/// Maps the recorded tabs and contexts to those of the new browser.
pub(super) struct Tabs<'a> {
    connection: Arc<Connection>,
    plan: &'a Plan,
    /// Whether the browser uses a persistent profile, whose cookies exist only in the default context.
    has_profile: bool,
    /// The tabs that steps have used, by their recorded numbers.
    open: HashMap<u32, OpenTab>,
    /// The CDP ids of the contexts that we have created, by their recorded numbers.
    contexts: HashMap<u32, String>,
    /// The folder that those contexts download into.
    downloads: tempfile::TempDir,
    /// The driver's number for the newest tab that a step has used.
    newest_tab: u32,
}

/// The tab in which a step is to be taken.
pub(super) struct StepTab {
    pub(super) page: Page,
    /// The emulation commands that the tab has yet to be sent.
    pub(super) emulation: Vec<Encoded>,
}

struct OpenTab {
    /// The driver's number for the tab.
    number: u32,
    /// All the emulation that its steps have had so far.
    emulation: Emulation,
}

impl<'a> Tabs<'a> {
    pub(super) fn new(connection: Arc<Connection>, plan: &'a Plan, settings: &Settings) -> Result<Self> {
        Ok(Self {
            plan,
            has_profile: settings.profile.is_some(),
            open: HashMap::new(),
            contexts: HashMap::new(),
            downloads: tempfile::tempdir()?,
            newest_tab: connection.last_number(),
            connection,
        })
    }

    /// Makes the step's tab the current one, and opens it first if this is its first step.
    pub(super) async fn select_tab(&mut self, planned: &PlannedStep) -> Result<StepTab> {
        let step = &planned.step;
        let is_new = !self.open.contains_key(&step.tab);
        let mut added = recorded_emulation(step);
        if is_new {
            // The driver turns focus emulation on in every tab. Turn it off again if the original client did not use
            // it.
            if step.setup.is_some() {
                added.entry(FOCUS.into()).or_insert(json!({ "enabled": false }));
            }
            self.newest_tab = self.open_tab(planned).await?;
            self.open.insert(
                step.tab,
                OpenTab {
                    number: self.newest_tab,
                    emulation: Emulation::new(),
                },
            );
        }
        if added.contains_key(GEOLOCATION) {
            self.connection.allow_geolocation(self.context_id(planned)).await?;
        }
        // A window's own size depends on the machine, so the recorded size is always emulated.
        if (is_new || step.action == StepAction::Resize)
            && let Some(size) = step.viewport
        {
            let metrics =
                json!({ "width": size.width, "height": size.height, "deviceScaleFactor": 0, "mobile": false });
            added.entry(METRICS.into()).or_insert(metrics);
        }

        let tab = self.open.get_mut(&step.tab).context("its tab is closed")?;
        tab.emulation.extend(added.clone());
        self.connection
            .select_tab(tab.number, commands_for(&tab.emulation, self.plan));
        let emulation = if is_new || !added.is_empty() {
            commands_for(&added, self.plan)
        } else {
            Vec::new()
        };
        Ok(StepTab {
            page: Page::in_any_state(self.connection.clone())?,
            emulation,
        })
    }

    /// Closes the context with this recorded number, if it is one that we created.
    pub(super) async fn close_context(&mut self, context: u32) -> Result<()> {
        if let Some(id) = self.contexts.remove(&context) {
            self.connection.close_context(&id).await?;
        }
        Ok(())
    }

    /// Opens the step's tab if the client opened it, or else waits for the page to. Returns the driver's number for it.
    async fn open_tab(&mut self, planned: &PlannedStep) -> Result<u32> {
        let step = &planned.step;
        let is_opened_by_client = step.action != StepAction::Popup
            && (step.action == StepAction::Navigate || step.url.starts_with("about:") || self.open.is_empty());
        if !is_opened_by_client {
            return self
                .connection
                .tab_after(self.newest_tab)
                .await
                .context("the page opened no tab");
        }
        if self.needs_new_context(planned) {
            let id = self.connection.add_context(self.downloads.path()).await?;
            self.contexts.insert(planned.context, id);
        }
        // The new tab must not get the emulation of the last one.
        self.connection.select_no_tab();
        let setup = step.setup.as_ref();
        let seed = setup.and_then(|setup| setup.seed).unwrap_or(step.tab);
        self.connection.recorder()?.seed_next_tab(Some(seed));
        let focus = if setup.is_some_and(|setup| setup.came_with_browser) {
            TabFocus::Unfocused
        } else {
            TabFocus::Focused
        };
        self.connection.open_tab(self.context_id(planned), focus).await
    }

    /// Whether a browser context must be created for this step. The default context is used if the client used only
    /// that one, and always with a persistent profile.
    fn needs_new_context(&self, planned: &PlannedStep) -> bool {
        let is_incognito = planned.step.setup.as_ref().is_some_and(|setup| setup.is_incognito);
        let is_one_of_several = self.plan.steps.iter().any(|other| other.context != planned.context);
        (is_incognito || is_one_of_several) && !self.has_profile && !self.contexts.contains_key(&planned.context)
    }

    /// Returns the CDP id of the step's context, or `None` for the default context.
    fn context_id(&self, planned: &PlannedStep) -> Option<&str> {
        self.contexts.get(&planned.context).map(String::as_str)
    }
}

/// Returns the emulation commands that a step adds. A run is untrusted input, so any other CDP method is left out.
fn recorded_emulation(step: &Step) -> Emulation {
    let Some(setup) = &step.setup else {
        return Emulation::new();
    };
    let mut emulation = setup.emulation.clone();
    emulation.retain(|method, _| EMULATION.contains(&method.as_str()));
    emulation
}

/// Encodes emulation as CDP commands. If the plan has an upload, it adds the command that intercepts file choosers.
fn commands_for(emulation: &Emulation, plan: &Plan) -> Vec<Encoded> {
    let mut commands = Vec::new();
    for (method, params) in emulation {
        commands.push(Encoded {
            method: method.clone().into(),
            params: cdp::raw(params),
        });
    }
    if plan
        .steps
        .iter()
        .any(|planned| planned.step.action == StepAction::Upload)
    {
        commands.push(SetInterceptFileChooserDialogParams::new(true).into());
    }
    commands
}
