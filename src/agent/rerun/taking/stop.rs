//! Describes the step at which a rerun stopped, and the page as it was then.

use std::path::PathBuf;
use std::sync::Arc;

use serde::{Serialize, Serializer};

use crate::agent::driver::{Connection, Driver, Failure, Page};
use crate::model::locator;
use crate::model::run::{Step, StepAction};
use crate::record::Notes;

/// A step that could not be repeated.
#[derive(Serialize)]
pub(crate) struct Stop {
    /// The step's number in the recorded run.
    pub(crate) step: u32,
    pub(crate) label: String,
    pub(crate) why: String,
    /// A description of the element that was looked for.
    pub(crate) sought: Option<String>,
    /// Descriptions of the most similar elements on the page.
    pub(crate) nearest: Vec<String>,
    /// This is `None` if the page could not be captured.
    page: Option<CapturedPage>,
}

/// The page at the moment of the stop, with its files in the new run.
struct CapturedPage {
    url: String,
    screenshot: PathBuf,
    dom: PathBuf,
}

impl Stop {
    /// Describes why `step` failed, and records the page as one more step of the new run.
    pub(super) async fn record(
        driver: &Driver,
        connection: Arc<Connection>,
        step: &Step,
        error: &anyhow::Error,
    ) -> Self {
        let redacted = |text: &str| match driver.run() {
            Some(run) => run.writer.redactor.text(text),
            None => String::new(),
        };
        let element = step.input.as_ref().and_then(|input| input.element.as_ref());
        let mut stop = Self {
            step: step.step,
            label: step.label.clone(),
            // The driver's messages end in a full stop, so `{error:#}` would put `.: ` before each cause.
            why: redacted(&format!("{error:#}").replace(".: ", ": ")),
            sought: element.map(locator::in_words),
            nearest: Vec::new(),
            page: None,
        };
        // What was not found may be a frame around the element, and not the element itself.
        if let Some(Failure::Uncertain { sought, nearest, .. }) = error.downcast_ref() {
            stop.sought = Some(sought.clone());
            stop.nearest = nearest.iter().map(|element| redacted(element)).collect();
        }
        stop.page = CapturedPage::take(driver, connection, step).await;
        stop
    }

    /// Formats the stop as plain lines. They contain untrusted text from the page.
    pub(crate) fn lines(&self) -> Vec<String> {
        let mut lines = vec![format!("Stopped at step {}: {}", self.step, self.label)];
        let mut add_section = |heading: &str, texts: &[String]| {
            for (index, text) in texts.iter().enumerate() {
                let margin = if index == 0 { heading } else { "" };
                lines.push(format!("  {margin:12}{text}"));
            }
        };
        add_section("why", std::slice::from_ref(&self.why));
        add_section("looked for", self.sought.as_slice());
        add_section("nearest", &self.nearest);
        if let Some(CapturedPage { url, screenshot, dom }) = &self.page {
            add_section(
                "the page",
                &[url.clone(), screenshot.display().to_string(), dom.display().to_string()],
            );
        }
        lines
    }
}

impl CapturedPage {
    async fn take(driver: &Driver, connection: Arc<Connection>, step: &Step) -> Option<Self> {
        let page = Page::current(connection).ok()?;
        let label = format!("stopped at step {}", step.step);
        let mark = page.note(StepAction::Mark, label, Notes::default()).await.ok()?;
        let capture = mark.after?;
        let dir = driver.run()?.writer.dir();
        Some(Self {
            url: mark.url,
            screenshot: dir.join(capture.screenshot),
            dom: dir.join(capture.dom),
        })
    }
}

/// `rerun --json` gives the page as an array of its three parts.
impl Serialize for CapturedPage {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (&self.url, &self.screenshot, &self.dom).serialize(serializer)
    }
}
