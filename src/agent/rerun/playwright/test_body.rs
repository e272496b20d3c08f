//! Writes the statements of one exported test: a `test.step` for each recorded step, with assertions on its effects.

use std::collections::hash_map::Entry;
use std::collections::{BTreeSet, HashMap, HashSet};

use anyhow::Result;

use super::calls::calls_for;
use super::context_options::context_options;
use super::syntax::block;
use super::unsent_requests::UnsentRequests;
use super::{checks, editing};
use crate::agent::rerun::assertions::{self, PageChange, literal};
use crate::agent::rerun::outcomes::{Outcome, TextReader, Texts};
use crate::agent::rerun::plan::PlannedStep;
use crate::agent::rerun::secrets::{Piece, Secrets, pieces, variable_for};
use crate::model::run::{Input, RecordedAction, Step, StepAction};

/// The body of a test, and the state that is tracked while its lines are generated.
pub(super) struct TestBody<'a> {
    pub(super) lines: Vec<String>,
    /// The environment variables that the test reads its secrets from.
    pub(super) secret_variables: BTreeSet<String>,
    secrets: &'a Secrets,
    /// Whether the test calls `blockUnsentRequests` on each browser context.
    blocks_unsent_requests: bool,
    /// The variable for each tab, by the tab's recorded number.
    tabs: HashMap<u32, String>,
    /// The variable for the first tab of each browser context, by the context's recorded number.
    contexts: HashMap<u32, String>,
    /// The recorded numbers of the tabs that a page opened.
    popups: BTreeSet<u32>,
    /// The address of each tab, without its query.
    addresses: HashMap<u32, String>,
    /// The texts that the test has typed.
    entered: Vec<String>,
    /// In the export of a rerun, the texts that the first run showed after each step.
    before_fix: &'a HashMap<u32, Texts>,
    /// The texts that only the rerun showed, and that the test has asserted on.
    asserted_fixes: HashSet<String>,
    /// Whether the last step was typing or a key.
    follows_keys: bool,
}

impl<'a> TestBody<'a> {
    pub(super) fn write(
        steps: &[&PlannedStep],
        secrets: &'a Secrets,
        unsent: Option<&UnsentRequests>,
        reader: &mut TextReader,
        before_fix: &'a HashMap<u32, Texts>,
    ) -> Result<Self> {
        let mut body = Self {
            lines: Vec::new(),
            secret_variables: BTreeSet::new(),
            secrets,
            blocks_unsent_requests: unsent.is_some(),
            tabs: HashMap::new(),
            contexts: HashMap::new(),
            popups: BTreeSet::new(),
            addresses: HashMap::new(),
            entered: Vec::new(),
            before_fix,
            asserted_fixes: HashSet::new(),
            follows_keys: false,
        };
        if let Some(unsent) = unsent {
            body.lines.extend(unsent.declaration(steps)?);
        }
        for (index, planned) in steps.iter().enumerate() {
            body.add_step(planned, &steps[index + 1..], reader);
        }
        Ok(body)
    }

    /// Whether the test opens browser contexts of its own, for which it needs the `browser` fixture.
    pub(super) fn needs_browser(&self) -> bool {
        self.contexts.len() > 1
    }

    /// Writes one step. Playwright must listen for a dialog, a popup or a file chooser before the action that opens it,
    /// so this looks ahead at the `later` steps.
    fn add_step(&mut self, planned: &PlannedStep, later: &[&PlannedStep], reader: &mut TextReader) {
        let step = &planned.step;
        let page = self.variable_for_tab(planned);
        // A dialog is answered in the step that opened it, and a setup step has no action.
        if matches!(step.action, StepAction::Dialog | StepAction::Setup) {
            return;
        }
        if let Some(check) = &step.check {
            return self.lines.extend(checks::assertions_of(&page, check));
        }
        for popup in opened_by(step, later, StepAction::Popup) {
            let tab = popup.step.tab;
            self.lines
                .push(format!("const opening{tab} = {page}.context().waitForEvent('page');"));
        }
        if let Some(next) = later.first()
            && is_upload_to_chooser(&next.step)
        {
            let upload = next.step.step;
            self.lines
                .push(format!("const chooser{upload} = {page}.waitForEvent('filechooser');"));
        }

        let dialogs = opened_by(step, later, StepAction::Dialog);
        let mut lines = self.dialog_handlers(&page, &dialogs);
        let text = self.text_expression(step);
        let mut calls = Vec::from_iter(
            step.input
                .iter()
                .flat_map(|input| editing::preparations(&page, input, self.follows_keys)),
        );
        calls.extend(calls_for(&page, step, &text));
        for call in calls {
            lines.extend(format!("await {call};").lines().map(String::from));
        }
        self.follows_keys = matches!(step.action, StepAction::Type | StepAction::Press);

        // The action's effect shows only once its last dialog has been answered.
        let last = dialogs.last().copied().unwrap_or(planned);
        let address = &last.step.url;
        let change = self.note_address(step.tab, address);
        if self.is_open_after(step, later) {
            // A `goto` already names its address.
            let is_goto = matches!(act_of(step), Some(RecordedAction::Navigate { .. }));
            if change == PageChange::NewPage
                && !is_goto
                && let Some(assertion) = assertions::of_address(&page, address)
            {
                lines.push(assertion);
            }
            let before = if step.action == StepAction::Popup {
                Texts::default()
            } else {
                reader.around(planned).before
            };
            let after = reader.around(last).after;
            lines.extend(assertions::of_outcome(
                &page,
                &Outcome::between(&before, &after),
                &self.entered,
                change,
            ));
            if let Some(Input {
                act: RecordedAction::Drag { .. },
                element: Some(dragged),
            }) = &step.input
            {
                lines.extend(assertions::of_new_place(&page, &dragged.look.name, [&before, &after]));
            }
            for assertion in self.assertions_of_fix(&page, last, &after) {
                if !lines.contains(&assertion) {
                    lines.push(assertion);
                }
            }
        }

        if !lines.is_empty() {
            let opening = format!("await test.step({}, async () => {{", literal(&step.label));
            self.lines.extend(block(&opening, &lines, "});"));
        }
    }

    /// Asserts on the texts that the first run lacked after this step, so that the test fails if the bug comes back.
    fn assertions_of_fix(&mut self, page: &str, planned: &PlannedStep, after: &Texts) -> Vec<String> {
        let Some(with_bug) = self.before_fix.get(&planned.step.step) else {
            return Vec::new();
        };
        let mut fixed = Outcome::between(with_bug, after);
        fixed
            .appeared
            .retain(|shown| self.asserted_fixes.insert(shown.text.clone()));
        fixed
            .disappeared
            .retain(|shown| self.asserted_fixes.insert(shown.text.clone()));
        assertions::of_outcome(page, &fixed, &[], PageChange::SamePage)
    }

    /// Returns the name of the variable for the step's tab, and declares that variable if the tab is new.
    fn variable_for_tab(&mut self, planned: &PlannedStep) -> String {
        let tab = planned.step.tab;
        if let Some(name) = self.tabs.get(&tab) {
            return name.clone();
        }
        // The first tab is Playwright's `page` fixture.
        let mut name = "page".to_owned();
        if !self.tabs.is_empty() {
            name += &(self.tabs.len() + 1).to_string();
            self.lines
                .push(format!("const {name} = await {};", self.new_tab_expression(planned)));
        }
        if planned.step.action == StepAction::Popup {
            self.popups.insert(tab);
        }
        if let Entry::Vacant(new_context) = self.contexts.entry(planned.context) {
            new_context.insert(name.clone());
            if self.blocks_unsent_requests {
                self.lines
                    .push(format!("await blockUnsentRequests({name}.context(), recorded);"));
            }
        }
        self.tabs.insert(tab, name.clone());
        name
    }

    /// Writes an expression for the promise of a new tab, given the tab's first step.
    fn new_tab_expression(&self, planned: &PlannedStep) -> String {
        if planned.step.action == StepAction::Popup {
            return format!("opening{}", planned.step.tab);
        }
        match self.contexts.get(&planned.context) {
            Some(sibling) => format!("{sibling}.context().newPage()"),
            None => format!("browser.newPage({})", context_options(&planned.step)),
        }
    }

    /// Writes the handlers for dialogs that open one after another. Each handler registers the next before it answers.
    fn dialog_handlers(&mut self, page: &str, dialogs: &[&PlannedStep]) -> Vec<String> {
        let mut lines = Vec::new();
        for dialog in dialogs.iter().rev() {
            if matches!(act_of(&dialog.step), Some(RecordedAction::Dialog { accept: true, .. })) {
                lines.push(format!("return dialog.accept({});", self.text_expression(&dialog.step)));
            } else {
                lines.push("return dialog.dismiss();".into());
            }
            lines = block(&format!("{page}.once('dialog', (dialog) => {{"), &lines, "});");
        }
        lines
    }

    /// Stores a tab's URL, and reports whether it differs from the previous one, ignoring the query.
    fn note_address(&mut self, tab: u32, address: &str) -> PageChange {
        let without_query = address.split('?').next().unwrap_or_default();
        match self.addresses.insert(tab, without_query.to_owned()) {
            Some(previous) if previous == without_query => PageChange::SamePage,
            _ => PageChange::NewPage,
        }
    }

    /// Whether the step's tab can be asserted on afterwards. The last action in a popup may have closed it, and the
    /// step's capture then shows the opener.
    fn is_open_after(&self, step: &Step, later: &[&PlannedStep]) -> bool {
        match step.action {
            StepAction::Close => false,
            StepAction::Popup => true,
            _ => !self.popups.contains(&step.tab) || later.iter().any(|next| next.step.tab == step.tab),
        }
    }

    /// Writes the expression for the text that a step enters or the URL that it opens, with secrets read from
    /// environment variables. It also updates `entered` and `secret_variables`.
    fn text_expression(&mut self, step: &Step) -> String {
        let mut parts = Vec::new();
        for piece in pieces(step) {
            match piece {
                Piece::Text(text) => {
                    if step.action == StepAction::Type {
                        self.entered.push(text.trim().into());
                    }
                    parts.push(literal(text));
                }
                Piece::Secret { field_names } => {
                    let variable = match self.secrets.of_field(&field_names) {
                        Some(given) => given.to_owned(),
                        None => variable_for(field_names.first().unwrap_or(&"")),
                    };
                    if step.action == StepAction::Navigate {
                        parts.push(format!("encodeURIComponent(process.env.{variable})"));
                    } else {
                        parts.push(format!("process.env.{variable}"));
                    }
                    self.secret_variables.insert(variable);
                }
            }
        }
        parts.join(" + ")
    }
}

/// Lists the dialogs or the popups, as `kind` says, that the page opened in response to `step`.
fn opened_by<'p>(step: &Step, later: &[&'p PlannedStep], kind: StepAction) -> Vec<&'p PlannedStep> {
    // Any dialog or popup straight after a popup came from the same action, whose step already listens for it.
    if step.action == StepAction::Popup {
        return Vec::new();
    }
    let opened = later.iter().copied().take_while(|next| next.is_opened_by_page());
    opened.filter(|next| next.step.action == kind).collect()
}

/// Whether the step gave files to a chooser that the step before it opened, and not to a field.
fn is_upload_to_chooser(step: &Step) -> bool {
    step.input
        .as_ref()
        .is_some_and(|input| matches!(input.act, RecordedAction::Upload { .. }) && input.element.is_none())
}

fn act_of(step: &Step) -> Option<&RecordedAction> {
    step.input.as_ref().map(|input| &input.act)
}
