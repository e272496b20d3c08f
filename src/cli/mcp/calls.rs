//! Handles one MCP tool call: parses it, runs it, and appends to the result whatever has happened since the last call.

use anyhow::{Result, anyhow};
use futures_util::future::OptionFuture;
use rmcp::model::{CallToolResult, JsonObject};

use super::reply::{Reply, page_text};
use super::settings_watch::SettingsWatch;
use super::tools::{Call, ParsedCall};
use super::updates::Updates;
use super::{advice, person};
use crate::agent::driver::{Connection, Driver, Refusal};
use crate::config::Options;
use crate::record::browser::cdp::CallError;
use crate::store::redact::Redactor;

/// Answers calls, one after another.
pub(super) struct Calls {
    settings: SettingsWatch,
    /// Tracks how much of the current run has been reported to the agent.
    updates: Option<Updates>,
}

/// The result of running a call.
struct CallOutcome {
    reply: Reply,
    /// Whether the call may have changed the page.
    has_acted: bool,
}

impl Calls {
    pub(super) fn new(options: Options) -> Self {
        Self {
            settings: SettingsWatch::of(options),
            updates: None,
        }
    }

    pub(super) async fn answer(&mut self, driver: &mut Driver, tool: &str, arguments: JsonObject) -> CallToolResult {
        let reply = match Call::parse(tool, arguments) {
            Ok(parsed) => self.reply_to(parsed, driver).await,
            Err(error) => Reply::failure(error),
        };
        match driver.run() {
            Some(run) => reply.into_result(&run.writer.redactor),
            None => reply.into_result(&Redactor::default()),
        }
    }

    async fn reply_to(&mut self, parsed: ParsedCall, driver: &mut Driver) -> Reply {
        let ParsedCall {
            call,
            ignored_arguments,
        } = parsed;
        let was_taken_over = match driver.run() {
            Some(run) => run.guard.agent_may_go_on().await,
            None => false,
        };
        let hand_over_news = if was_taken_over {
            Some("A person took the browser over meanwhile, so the page may have changed.".into())
        } else if matches!(call, Call::RequestBrowserInput(_)) {
            None
        } else if call.only_looks() {
            person::before_looking(driver).await
        } else {
            person::before_acting(driver).await
        };
        let is_reading = matches!(
            call,
            Call::BrowserSnapshot(_) | Call::BrowserEval(_) | Call::BrowserRun(_)
        );

        let CallOutcome { mut reply, has_acted } = run(call, driver).await;
        reply.is_reading = is_reading;
        if let Err(error) = self.add_updates(driver, &mut reply, has_acted).await {
            reply = Reply::failure(error);
        }
        if let Some(remark) = ignored_arguments {
            reply.say(remark);
        }
        if let Some(news) = hand_over_news {
            reply.say(news);
        }
        reply
    }

    /// Appends the tab changes, steps, blocked requests and errors since the last reply.
    async fn add_updates(&mut self, driver: &Driver, reply: &mut Reply, has_acted: bool) -> Result<()> {
        let Some(run) = driver.run() else { return Ok(()) };
        let updates = match self.updates.take() {
            Some(updates) if updates.dir == run.writer.dir() => updates,
            _ => Updates::of(run.writer.dir(), run.guard.clone(), &driver.settings)?,
        };
        let updates = self.updates.insert(updates);
        let page = driver.page_in_any_state().ok();

        if let Ok(connection) = driver.connection() {
            for notice in connection.wind_up().await {
                reply.say(advice::on_notice(notice));
            }
        }
        if has_acted && let Some(page) = &page {
            if let Some(dialog) = &page.tab.dialog {
                reply.quote(&dialog.description);
                reply.say(format!("A dialog is open. {}", advice::ANSWER_THE_DIALOG));
            } else {
                updates.report_steps(page, reply).await;
            }
        }
        if let Some(page) = &page
            && let Ok(recorder) = page.recorder()
        {
            recorder.console_written().await;
        }
        let responsive_page = page.as_ref().filter(|page| page.tab.dialog.is_none());
        updates.report_problems(responsive_page, reply).await;
        if let Some(news) = self.settings.news(run.writer.dir().into()) {
            reply.say(news);
        }
        Ok(())
    }
}

/// Runs a call and, if it acted on the page, waits for the page to settle.
async fn run(call: Call, driver: &mut Driver) -> CallOutcome {
    let acts = call.acts();
    let connection = driver.connection().ok();
    let dialog_opening = OptionFuture::from(connection.as_deref().map(Connection::dialog_opening));
    let work = async {
        let result = call.run(driver).await;
        let page = driver.page().ok();
        let has_acted = match &result {
            Ok(_) => acts,
            // A script that threw, or a click that met an obstacle, may have changed the page all the same.
            Err(error) => acts && page_text(error).is_some() && page.is_some(),
        };
        if has_acted && let Some(page) = page {
            page.settle().await;
        }
        (result, has_acted)
    };
    // A page does not respond while a dialog is open, so the call is abandoned as soon as one opens.
    let (result, has_acted) = tokio::select! {
        done = work => done,
        Some(()) = dialog_opening, if acts => (Ok(Reply::default()), true),
    };
    let reply = result.unwrap_or_else(|error| Reply::failure(explained(error, driver)));
    CallOutcome { reply, has_acted }
}

/// Rewords the error of a failed CDP command so that it says what to do. Any other error is returned as it is.
fn explained(error: anyhow::Error, driver: &Driver) -> anyhow::Error {
    let Some(call_error) = error.downcast_ref::<CallError>() else {
        return error;
    };
    // If the tab has crashed, has closed or shows a dialog, that is the real reason.
    if let Err(reason) = driver.page() {
        return reason;
    }
    if matches!(call_error, CallError::Late(_)) {
        return anyhow!(
            "{error:#}: it is busy or still loading. Try again, or leave it with browser_open or browser_close."
        );
    }
    if Refusal::of(&error) == Some(Refusal::ByBrowser) {
        return error.context("The browser could not do that. Call browser_snapshot to see the page as it is");
    }
    error
}
