//! The tool `browser_run`, which accepts the less common actions as a command line, such as `viewport 375 667`. The
//! line is parsed here and never passed to a shell.

mod grammar;
mod query;
mod words;

use std::collections::BTreeMap;

use anyhow::{Context, Result, anyhow, ensure};
use clap::Parser;
use rmcp::model::Tool;
use schemars::JsonSchema;
use serde::Deserialize;

use super::reply::Reply;
use super::storage::{self, Access};
use super::tabs;
use super::target::required;
use crate::agent::driver::{Button, Driver, Page};
use crate::model::run::{RecordedAction, StepAction};
use crate::system::terminal::shortened;
use grammar::{Answer, Command, TabVerb};

/// The list of commands. It is included in the tool's description and in every syntax error.
pub(super) const USAGE: &str = include_str!("commands.txt");
/// Other browser tools put one of these words before the same commands, as in `set viewport`.
const IGNORED_PREFIXES: [&str; 2] = ["set", "network"];
/// Clap's errors quote the agent's input, so they are shortened to this length.
const MAX_ERROR_CHARACTERS: usize = 300;

#[derive(Deserialize, JsonSchema)]
pub(super) struct CommandLine {
    /// Such as: viewport 375 667
    #[serde(default)]
    command: String,
    /// More words, each taken as it is, so that it needs no quotes
    #[serde(default)]
    args: Vec<String>,
}

/// Parses and runs a command. `tools` lists all MCP tools, so that `click`, for example, can be redirected to
/// `browser_click`.
pub(super) async fn run(driver: &mut Driver, line: CommandLine, tools: &[Tool]) -> Result<Reply> {
    let mut words = words::split(&line.command)?;
    words.extend(line.args);
    if words
        .first()
        .is_some_and(|word| IGNORED_PREFIXES.contains(&word.as_str()))
    {
        words.remove(0);
    }
    let command = Command::try_parse_from(&words).map_err(|error| usage_error(&error, &words, tools))?;
    // These three commands must work even if the tab has crashed or shows a dialog.
    match command {
        Command::Tab { number, verb } => run_tab_command(driver, number, verb).await,
        Command::Dialog { answer, text } => {
            let page = driver.page_in_any_state()?;
            page.answer_dialog(answer == Answer::Accept, text).await?;
            Ok(Reply::saying("The dialog is answered."))
        }
        Command::Reload => {
            driver.page_in_any_state()?.reload().await?;
            Ok(Reply::default())
        }
        command => run_in_page(&driver.page()?, command, words.join(" ")).await,
    }
}

/// Rewrites clap's error for an agent.
fn usage_error(error: &clap::Error, words: &[String], tools: &[Tool]) -> anyhow::Error {
    let tool = format!("browser_{}", words.first().map_or("", String::as_str));
    if tools.iter().any(|known| known.name == tool) {
        return anyhow!("That is a tool of its own: call {tool}.");
    }
    // Clap states the problem in its first paragraph. If no command is given, it prints only its help.
    let message = error.to_string();
    let first_paragraph = message.split("\n\n").next().unwrap_or_default();
    let problem = first_paragraph.strip_prefix("error: ").unwrap_or("Name a command.");
    anyhow!(
        "{}\nThe commands are:\n{USAGE}",
        shortened(problem, MAX_ERROR_CHARACTERS)
    )
}

/// Opens, closes or switches a tab. `number` is one that comes before the verb, as in `tab 2` or `tab 2 close`.
async fn run_tab_command(driver: &mut Driver, number: Option<u32>, verb: Option<TabVerb>) -> Result<Reply> {
    if let Some(TabVerb::New { url }) = &verb {
        return tabs::open_new(driver, url.as_deref()).await;
    }
    let connection = driver.connection()?;
    match verb {
        Some(TabVerb::Close { number: after_verb }) => connection.close_tab(after_verb.or(number)).await?,
        Some(TabVerb::Switch { number }) => connection.switch(number)?,
        _ => {
            if let Some(number) = number {
                connection.switch(number)?;
            }
        }
    }
    tabs::list(&connection).await
}

/// Runs a command that needs a responsive page. `line` is the command as typed, which labels most steps.
async fn run_in_page(page: &Page, command: Command, line: String) -> Result<Reply> {
    let mut reply = Reply::default();
    match command {
        Command::Back => page.traverse(-1).await?,
        Command::Forward => page.traverse(1).await?,
        Command::Frame { which } => {
            let target = match required(&which)? {
                "main" => None,
                target => Some(target),
            };
            page.choose_frame(target).await?;
            reply.say("Selectors, snapshots and scripts now start from that frame.");
        }
        Command::Viewport {
            width,
            height,
            pixel_ratio,
        } => {
            page.begin(StepAction::Resize, line).await;
            page.set_viewport(width, height, pixel_ratio.unwrap_or(1.0)).await?;
        }
        Command::Device { name } => {
            page.begin(StepAction::Emulate, line).await;
            page.set_device(&name.join(" ")).await?;
        }
        Command::Media { wishes } => {
            page.begin(StepAction::Emulate, line).await;
            page.set_media(&wishes).await?;
        }
        Command::Geo { latitude, longitude } => {
            page.begin(StepAction::Emulate, line).await;
            page.set_geolocation(latitude, longitude).await?;
        }
        Command::Offline { state } => {
            page.begin(StepAction::Emulate, line).await;
            page.set_offline(state).await?;
        }
        Command::Exceptions { state: true } => {
            page.start_noting_caught().await?;
            reply.say("Results now tell of the exceptions that this tab catches.");
        }
        Command::Exceptions { state: false } => {
            page.stop_noting_caught().await?;
            reply.say("Done.");
        }
        Command::Headers { json } => set_headers(page, &json).await?,
        Command::Route(mock) => {
            let act = RecordedAction::Route(mock.clone());
            page.begin_with(StepAction::Route, format!("route {}", mock.pattern), Some(act))
                .await;
            page.add_mock(mock).await?;
        }
        Command::Unroute { pattern } => {
            let act = RecordedAction::Unroute {
                pattern: pattern.clone(),
            };
            page.begin_with(StepAction::Route, line, Some(act)).await;
            let removed = page.remove_mocks(pattern.as_deref());
            ensure!(
                removed > 0 || pattern.is_none(),
                "No route has that pattern. `unroute` alone removes them all."
            );
        }
        Command::Drag { from, to } => reply = page.drag(required(&from)?, required(&to)?).await?.into(),
        Command::Dblclick { element } => {
            let is_double = true;
            reply = page.click(required(&element)?, Button::Left, is_double).await?.into();
        }
        Command::Check { element } => reply = page.set_checked(required(&element)?, true).await?.into(),
        Command::Uncheck { element } => reply = page.set_checked(required(&element)?, false).await?.into(),
        Command::Focus { element } => {
            let target = required(&element)?;
            let label = format!("focus {}", page.phrase_for(target).await?);
            page.begin(StepAction::Focus, label).await;
            reply = page.focus(target).await?.into();
        }
        Command::Get {
            what,
            element,
            attribute,
        } => reply.quote(query::answer(page, what, element, attribute).await?),
        Command::Cookies { access } => {
            reply = storage::cookies(page, access.unwrap_or(Access::Get { name: None })).await?;
        }
        Command::Storage { area, name, access } => {
            reply = storage::web_storage(page, area, access.unwrap_or(Access::Get { name })).await?;
        }
        // `run` has dealt with these.
        Command::Tab { .. } | Command::Dialog { .. } | Command::Reload => {}
    }
    Ok(reply)
}

async fn set_headers(page: &Page, json: &str) -> Result<()> {
    let headers: BTreeMap<String, String> =
        serde_json::from_str(json).context(r#"Write the headers as {"name": "value"}"#)?;
    // The step's label has only the names, since the values may be secrets.
    let names: Vec<_> = headers.keys().map(String::as_str).collect();
    page.begin(StepAction::Emulate, format!("headers {}", names.join(", ")))
        .await;
    page.set_headers(&headers).await
}
