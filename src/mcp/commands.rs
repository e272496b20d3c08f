//! `browser_run`: the rarer actions, as one command line. No shell ever sees it.

use std::collections::BTreeMap;

use anyhow::{Context, Result, anyhow, ensure};
use clap::builder::BoolishValueParser;
use clap::{ArgAction, Parser, Subcommand, ValueEnum};
use rmcp::model::Tool;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::reply::Reply;
use super::storage::{self, Access, Area};
use super::tabs;
use super::target::required;
use crate::driver::{Button, Driver, Media, Mock, Page, is_absence};
use crate::redact::Flow;
use crate::run::MARKER;
use crate::terminal::shortened;

pub(super) const USAGE: &str = include_str!("commands.txt");

#[derive(Deserialize, JsonSchema)]
pub(super) struct CommandLine {
    /// Such as: viewport 375 667
    #[serde(default)]
    command: String,
    /// More words, each taken as it is, so that it needs no quotes
    #[serde(default)]
    args: Vec<String>,
}

#[derive(Parser)]
#[command(name = "browser_run", no_binary_name = true, disable_help_flag = true, disable_help_subcommand = true)]
enum Command {
    Back,
    Forward,
    #[command(alias = "refresh")]
    Reload,
    #[command(alias = "tabs")]
    Tab {
        number: Option<u32>,
        #[command(subcommand)]
        verb: Option<TabVerb>,
    },
    Frame {
        which: String,
    },
    Dialog {
        answer: Answer,
        text: Option<String>,
    },
    #[command(alias = "resize")]
    Viewport {
        width: u32,
        height: u32,
        pixel_ratio: Option<f64>,
    },
    Device {
        #[arg(required = true)]
        name: Vec<String>,
    },
    Media {
        #[arg(required = true)]
        wishes: Vec<Media>,
    },
    #[command(alias = "geolocation", allow_negative_numbers = true)]
    Geo {
        latitude: f64,
        longitude: f64,
    },
    Offline {
        #[arg(action = ArgAction::Set, default_value = "on", value_parser = BoolishValueParser::new())]
        state: bool,
    },
    Exceptions {
        #[arg(action = ArgAction::Set, default_value = "on", value_parser = BoolishValueParser::new())]
        state: bool,
    },
    Headers {
        json: String,
    },
    Route(Mock),
    Unroute {
        pattern: Option<String>,
    },
    Drag {
        from: String,
        to: String,
    },
    #[command(alias = "double-click", alias = "doubleclick")]
    Dblclick {
        element: String,
    },
    Check {
        element: String,
    },
    Uncheck {
        element: String,
    },
    Focus {
        element: String,
    },
    #[command(alias = "is")]
    Get {
        what: Query,
        element: Option<String>,
        attribute: Option<String>,
    },
    #[command(alias = "cookie")]
    Cookies {
        #[command(subcommand)]
        access: Option<Access>,
    },
    Storage {
        area: Area,
        name: Option<String>,
        #[command(subcommand)]
        access: Option<Access>,
    },
}

#[derive(Subcommand)]
enum TabVerb {
    List,
    New { url: Option<String> },
    Switch { number: u32 },
    Close { number: Option<u32> },
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Answer {
    Accept,
    Dismiss,
}

#[derive(Clone, Copy, PartialEq, ValueEnum, Serialize)]
#[serde(rename_all = "lowercase")]
enum Query {
    Url,
    Title,
    Count,
    Text,
    Html,
    Value,
    Attr,
    Box,
    Visible,
    Enabled,
    Checked,
}

pub(super) async fn run(driver: &mut Driver, line: CommandLine, tools: &[Tool]) -> Result<Reply> {
    let mut words = split(&line.command)?;
    words.extend(line.args);
    // Other browser tools put these before the same commands.
    let is_prefixed = words.first().is_some_and(|word| ["set", "network"].contains(&word.as_str()));
    let words = &words[usize::from(is_prefixed)..];
    let command = Command::try_parse_from(words).map_err(|error| misuse(&error, words, tools))?;
    match command {
        Command::Tab { verb: Some(TabVerb::New { url }), .. } => tabs::open_new(driver, url.as_deref()).await,
        Command::Tab { number, verb } => {
            let connection = driver.connection()?;
            match (verb, number) {
                (Some(TabVerb::Close { number }), before) => connection.close_tab(number.or(before)).await?,
                (Some(TabVerb::Switch { number }), _) | (_, Some(number)) => connection.switch(number)?,
                _ => {}
            }
            tabs::list(&connection).await
        }
        Command::Dialog { answer, text } => {
            driver.page_in_any_state()?.answer_dialog(answer == Answer::Accept, text).await?;
            Ok(Reply::saying("The dialog is answered."))
        }
        Command::Reload => driver.page_in_any_state()?.reload().await.map(|()| Reply::default()),
        command => run_in_page(&driver.page()?, command, words.join(" ")).await,
    }
}

fn misuse(error: &clap::Error, words: &[String], tools: &[Tool]) -> anyhow::Error {
    let tool = format!("browser_{}", words.first().map_or("", String::as_str));
    if tools.iter().any(|known| known.name == tool) {
        return anyhow!("That is a tool of its own: call {tool}.");
    }
    let message = error.to_string();
    let fault = message.split("\n\n").next().and_then(|first| first.strip_prefix("error: "));
    anyhow!("{}\nThe commands are:\n{USAGE}", shortened(fault.unwrap_or("Name a command."), 300))
}

async fn run_in_page(page: &Page, command: Command, line: String) -> Result<Reply> {
    let step = |action| page.begin(action, line);
    match command {
        Command::Back => page.traverse(-1).await?,
        Command::Forward => page.traverse(1).await?,
        Command::Frame { which } => {
            page.choose_frame(Some(required(&which)?).filter(|which| *which != "main")).await?;
            return Ok(Reply::saying("Selectors, snapshots and scripts now start from that frame."));
        }
        Command::Viewport { width, height, pixel_ratio } => {
            step("resize").await;
            page.set_viewport(width, height, pixel_ratio.unwrap_or(1.0)).await?;
        }
        Command::Device { name } => {
            step("emulate").await;
            page.set_device(&name.join(" ")).await?;
        }
        Command::Media { wishes } => {
            step("emulate").await;
            page.set_media(&wishes).await?;
        }
        Command::Geo { latitude, longitude } => {
            step("emulate").await;
            page.set_geolocation(latitude, longitude).await?;
        }
        Command::Offline { state } => {
            step("emulate").await;
            page.set_offline(state).await?;
        }
        Command::Exceptions { state } => {
            page.note_caught(state).await?;
            return Ok(Reply::saying(if state {
                "Results now tell of the exceptions that this tab catches."
            } else {
                "Done."
            }));
        }
        Command::Headers { json } => {
            let headers: BTreeMap<String, String> =
                serde_json::from_str(&json).context(r#"Write the headers as {"name": "value"}"#)?;
            page.begin("emulate", format!("headers {}", Vec::from_iter(headers.keys().cloned()).join(", "))).await;
            page.set_headers(&headers).await?;
        }
        Command::Route(mock) => {
            page.begin("route", format!("route {}", mock.pattern)).await;
            page.add_mock(mock).await?;
        }
        Command::Unroute { pattern } => {
            step("route").await;
            let removed = page.remove_mocks(pattern.as_deref());
            ensure!(removed > 0 || pattern.is_none(), "No route has that pattern. `unroute` alone removes them all.");
        }
        Command::Drag { from, to } => return page.drag(required(&from)?, required(&to)?).await.map(Reply::from),
        Command::Dblclick { element } => {
            return page.click(required(&element)?, Button::Left, true).await.map(Reply::from);
        }
        Command::Check { element } => return page.set_checked(required(&element)?, true).await.map(Reply::from),
        Command::Uncheck { element } => return page.set_checked(required(&element)?, false).await.map(Reply::from),
        Command::Focus { element } => {
            let target = required(&element)?;
            page.begin("focus", format!("focus {}", page.phrase_for(target).await?)).await;
            return page.focus(target).await.map(Reply::from);
        }
        Command::Get { what, element, attribute } => {
            return query(page, what, element, attribute).await.map(Reply::quoting);
        }
        Command::Cookies { access } => {
            return storage::cookies(page, access.unwrap_or(Access::Get { name: None })).await;
        }
        Command::Storage { area, name, access } => {
            return storage::web_storage(page, area, access.unwrap_or(Access::Get { name })).await;
        }
        Command::Tab { .. } | Command::Dialog { .. } | Command::Reload => {}
    }
    Ok(Reply::default())
}

async fn query(page: &Page, what: Query, element: Option<String>, attribute: Option<String>) -> Result<String> {
    let selector = match what {
        Query::Url => return Ok(page.state().await?.url),
        Query::Title => return Ok(page.state().await?.title),
        Query::Text | Query::Html => element.unwrap_or("body".into()),
        _ => element.context("Name the element, by a ref or a selector.")?,
    };
    if what == Query::Count {
        return Ok(page.count(&selector).await?.to_string());
    }
    ensure!(
        attribute.is_some() == (what == Query::Attr),
        "Only `get attr` takes an attribute, and it needs one. Put a selector with spaces in quotes."
    );
    let element = match page.element(required(&selector)?).await {
        Err(error) if what == Query::Visible && is_absence(&error) => return Ok("false".into()),
        found => found?,
    };
    Ok(match element.call("readElement", json!([what, attribute])).await? {
        Value::Null => MARKER.into(),
        Value::String(html) if what == Query::Html => {
            String::from_utf8_lossy(&page.redactor().body(html.as_bytes(), Some("text/html"), Flow::Received))
                .into_owned()
        }
        Value::String(text) => text,
        other => other.to_string(),
    })
}

/// Splits at spaces outside quotes and brackets. A shell's rules would take `#total` for a comment,
/// and strip the quotes from JSON and from `[name="q"]`.
fn split(line: &str) -> Result<Vec<String>> {
    let mut words = Vec::new();
    let mut rest = line.trim();
    while let Some(first) = rest.chars().next() {
        let (mut quote, mut depth, mut is_escaped) = (None, 0_usize, false);
        let end = rest.find(|character: char| {
            match (character, quote) {
                _ if std::mem::take(&mut is_escaped) => {}
                ('\\', _) => is_escaped = true,
                (_, Some(open)) => quote = (character != open).then_some(open),
                ('"' | '\'', None) if depth > 0 || character == first => quote = Some(character),
                ('{' | '[' | '(', None) => depth += 1,
                ('}' | ']' | ')', None) => depth = depth.saturating_sub(1),
                _ => return depth == 0 && character.is_whitespace(),
            }
            false
        });
        ensure!(quote.is_none(), "A quote is not closed. Words in `args` need no quotes.");
        let (word, after) = rest.split_at(end.unwrap_or(rest.len()));
        let inner = word.strip_prefix(['"', '\'']).and_then(|inner| inner.strip_suffix(first));
        words.push(inner.map_or(word.into(), |inner| inner.replace(&format!("\\{first}"), &first.to_string())));
        rest = after.trim_start();
    }
    Ok(words)
}

#[cfg(test)]
mod tests {
    use super::split;

    #[test]
    fn selectors_and_json_stay_whole() {
        let cases: [(&str, &[&str]); 5] = [
            ("get text #total", &["get", "text", "#total"]),
            (r#" drag  "li > a" [title="a b"] "#, &["drag", "li > a", r#"[title="a b"]"#]),
            (
                r#"route /api --body {"a": ["}", 1]} --status 500"#,
                &["route", "/api", "--body", r#"{"a": ["}", 1]}"#, "--status", "500"],
            ),
            (r#"dialog accept "say \"hi\"" '' it's"#, &["dialog", "accept", r#"say "hi""#, "", "it's"]),
            ("", &[]),
        ];
        for (line, words) in cases {
            assert_eq!(split(line).unwrap(), words);
        }
        assert!(split("get text 'a b").is_err());
    }
}
