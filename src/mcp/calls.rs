//! One call from its arguments to its result, with all that has happened meanwhile.

use anyhow::anyhow;
use futures_util::future::OptionFuture;
use rmcp::model::{CallToolResult, JsonObject};

use super::advice;
use super::reply::{Reply, page_text};
use super::tools::Call;
use super::updates::Updates;
use crate::browser::cdp::CallError;
use crate::driver::{Connection, Driver};
use crate::redact::Redactor;

/// Answers calls, one after another.
#[derive(Default)]
pub(super) struct Calls {
    updates: Option<Updates>,
}

impl Calls {
    pub(super) async fn answer(&mut self, driver: &mut Driver, tool: &str, arguments: JsonObject) -> CallToolResult {
        let reply = match Call::parse(tool, arguments) {
            Ok((call, remark)) => {
                let (mut reply, has_acted) = run(call, driver).await;
                if let Err(error) = self.add_updates(driver, &mut reply, has_acted).await {
                    reply = Reply::failure(error);
                }
                remark.into_iter().for_each(|remark| reply.say(remark));
                reply
            }
            Err(error) => Reply::failure(error),
        };
        reply.into_result(driver.run().map_or(&Redactor::default(), |run| &run.writer.redactor))
    }

    async fn add_updates(&mut self, driver: &Driver, reply: &mut Reply, has_acted: bool) -> anyhow::Result<()> {
        let Some(run) = driver.run() else { return Ok(()) };
        let kept = self.updates.take().filter(|updates| updates.dir == run.writer.dir());
        let updates = kept.map_or_else(|| Updates::of(run.writer.dir(), run.gate.clone(), &driver.settings), Ok)?;
        let (updates, page) = (self.updates.insert(updates), driver.page_in_any_state().ok());
        if let Ok(connection) = driver.connection() {
            connection.wind_up().await.into_iter().for_each(|notice| reply.say(advice::on_notice(notice)));
        }
        if let Some(page) = page.as_ref().filter(|_| has_acted) {
            match &page.tab.dialog {
                Some((dialog, _)) => {
                    reply.quote(dialog);
                    reply.say(format!("A dialog is open. {}", advice::ANSWER_THE_DIALOG));
                }
                None => updates.tell_of_steps(page, reply).await,
            }
        }
        updates.tell_of_trouble(page.as_ref().filter(|page| page.tab.dialog.is_none()), reply).await;
        Ok(())
    }
}

/// Also says whether the call may have changed the page.
async fn run(call: Call, driver: &mut Driver) -> (Reply, bool) {
    let (acts, connection) = (call.acts(), driver.connection().ok());
    let dialog = OptionFuture::from(connection.as_deref().map(Connection::dialog_opening));
    let work = async {
        let result = call.run(driver).await;
        let page = driver.page().ok();
        // A script that threw, or an aim that missed, may have changed the page all the same.
        let has_acted = acts && result.as_ref().err().is_none_or(|error| page_text(error).is_some() && page.is_some());
        if let Some(page) = page.filter(|_| has_acted) {
            page.settle().await;
        }
        (result, has_acted)
    };
    // A page answers nothing while it shows a dialog, so whatever waits for it is given up.
    let (result, has_acted) = tokio::select! {
        done = work => done,
        Some(()) = dialog, if acts => (Ok(Reply::default()), true),
    };
    (result.unwrap_or_else(|error| Reply::failure(explained(error, driver))), has_acted)
}

/// Turns a command that went unanswered into what to do about it.
fn explained(error: anyhow::Error, driver: &Driver) -> anyhow::Error {
    match (error.downcast_ref(), driver.page()) {
        (Some(CallError::Gone | CallError::Late(_) | CallError::Refused(_)), Err(cause)) => cause,
        (Some(CallError::Late(_)), _) => {
            anyhow!(
                "{error:#}: it is busy or still loading. Try again, or leave it with browser_open or browser_close."
            )
        }
        (Some(CallError::Refused(why)), _) if !why.starts_with("webwitness") => {
            error.context("The browser could not do that. Call browser_snapshot to see the page as it is")
        }
        _ => error,
    }
}
