//! `watch`: puts each held request to a person, one at a time.

use std::io::{IsTerminal, Write, stdin};
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use rustix::termios::{QueueSelector, tcflush};
use tokio::io::{AsyncBufReadExt, BufReader};

use super::notify::notify;
use crate::cli::global::Global;
use crate::clock::now_ms;
use crate::config::FILE_NAME;
use crate::gate::{Answer, HAND_OVER, Held};
use crate::live;
use crate::run::{Run, Status, all_runs, locate};
use crate::session::control::Client;
use crate::terminal::{BOLD, DIM, GREEN, RED, YELLOW, print_text, printable, say, shortened};

const LOOK_FOR_RUN_EVERY: Duration = Duration::from_millis(200);
const MAX_BODY_LINES: usize = 20;
const MAX_URL_CHARACTERS: usize = 2000;

pub(super) async fn execute(name: Option<&str>, open: bool, port: u16, global: &Global) -> Result<()> {
    let run = wait_for_run(name, global).await?;
    let client = Client::of(&run)?;
    let page = if open { Some(live::open(&run, client.clone(), port).await?) } else { None };
    let mut watch = client.watch().await?;
    say(format_args!("watching {BOLD}{}{BOLD:#}; what it holds will show here", printable(&run.manifest.id)));
    let mut typed = BufReader::new(tokio::io::stdin()).lines();
    let mut can_type = true;
    let (mut asking, mut answered, mut queued) = (None::<Held>, Vec::new(), Vec::new());
    loop {
        tokio::select! {
            biased;
            list = watch.next() => {
                let Some(mut list) = list else { break };
                answered.retain(|id| list.iter().any(|held| held.id == *id));
                list.retain(|held| !answered.contains(&held.id));
                if asking.take_if(|asked| list.iter().all(|held| held.id != asked.id)).is_some() {
                    say("that one lapsed, or was answered elsewhere");
                    // Half an answer to it must not fall on the next.
                    let _ = tcflush(stdin(), QueueSelector::IFlush);
                }
                // Signing in makes requests of its own, which cannot wait until the person is done.
                list.sort_by_key(|held| held.method == HAND_OVER);
                if asking.take_if(|asked| asked.method == HAND_OVER && list[0].method != HAND_OVER).is_some() {
                    let _ = tcflush(stdin(), QueueSelector::IFlush);
                }
                if let (None, Some(first)) = (&asking, list.first()) {
                    show(first, global.json)?;
                    // Whoever has just answered the one before it is here already.
                    if !queued.contains(&first.id) {
                        notify(&if first.method == HAND_OVER { first.reason.clone() } else { request_line(first) });
                    }
                    asking = Some(first.clone());
                }
                queued = list.into_iter().map(|held| held.id).collect();
            }
            // What a person types ahead is discarded; a pipe's answers wait for their questions.
            line = typed.next_line(), if can_type && (asking.is_some() || stdin().is_terminal()) => {
                let Some(line) = line? else {
                    ensure!(open, "standard input has ended, so no answer can come");
                    can_type = false;
                    continue;
                };
                if let Some(held) = &asking && respond(&client, held, &line).await? {
                    answered.extend(asking.take().map(|held| held.id));
                }
            }
        }
    }
    say("the run has ended");
    if let Some(page) = page {
        page.finish().await;
    }
    Ok(())
}

/// A held request, over a few lines.
pub(super) fn card(held: &Held) -> String {
    let seconds = held.expires.saturating_sub(now_ms()).div_ceil(1000);
    let step = held.step.map(|step| format!("step {step}, ")).unwrap_or_default();
    let production = if held.production { format!(" {RED}{BOLD}PRODUCTION{BOLD:#}") } else { String::new() };
    let mut lines = vec![
        format!("{YELLOW}held{YELLOW:#} {}{production} {DIM}({step}{seconds} s left){DIM:#}", printable(&held.id)),
        format!("  {BOLD}{}{BOLD:#}", request_line(held)),
    ];
    let mut row = |label: &str, text: &str| lines.push(format!("  {DIM}{label:9}{DIM:#} {}", printable(text)));
    held.operation.iter().for_each(|names| row("operation", names));
    let mut body = held.body.iter().flat_map(|body| body.lines());
    for (number, line) in body.by_ref().take(MAX_BODY_LINES).enumerate() {
        row(if number == 0 { "body" } else { "" }, line);
    }
    match body.count() {
        0 => {}
        more => row("", &format!("({more} more lines; `webwitness pending --json` has them)")),
    }
    row("why", &held.reason);
    if held.method == HAND_OVER {
        row("where", "in the browser's window, or on the live page of `webwitness watch --open`");
    }
    if !held.rules.is_empty() {
        row("always", &format!("adds {} to {FILE_NAME}", held.rules.join(" and ")));
    }
    lines.join("\n")
}

pub(super) fn receipt(held: &Held, answer: Answer) -> String {
    let request = request_line(held);
    match answer {
        Answer::Once => format!("{GREEN}approved once{GREEN:#} {request}"),
        Answer::Run => format!("{GREEN}approved for this run{GREEN:#} {request}"),
        Answer::Always => format!("{GREEN}approved always{GREEN:#} {request}; the rule is in {FILE_NAME}"),
        Answer::Deny => format!("{RED}denied{RED:#} {request}"),
    }
}

/// A person may open the second terminal first.
async fn wait_for_run(name: Option<&str>, global: &Global) -> Result<Run> {
    let mut has_said_so = false;
    loop {
        match live_run(name, global)? {
            Some(run) => return Ok(run),
            None if !stdin().is_terminal() => bail!(none_is_live(global)),
            None if has_said_so => tokio::time::sleep(LOOK_FOR_RUN_EVERY).await,
            None => {
                say(format_args!("waiting for a run to start in {}", printable(&global.runs_dir.to_string_lossy())));
                has_said_so = true;
            }
        }
    }
}

fn show(held: &Held, as_json: bool) -> Result<()> {
    match as_json {
        true => writeln!(std::io::stdout(), "{}", serde_json::to_string(held)?)?,
        false => print_text(&format!("\n{}\n", card(held)))?,
    }
    // Not through anstream, which would strip the bell along with the colours.
    write!(std::io::stderr(), "\x07")?;
    prompt(held)
}

fn prompt(held: &Held) -> Result<()> {
    let choices = match (held.method.as_str(), held.rules.is_empty()) {
        (HAND_OVER, _) => "[o]k, I have done it, or [d]eny",
        (_, true) => "[o]nce, for this [r]un, or [d]eny",
        (_, false) => "[o]nce, for this [r]un, [a]lways, or [d]eny",
    };
    Ok(write!(anstream::stderr(), "{BOLD}{choices}?{BOLD:#} ")?)
}

/// Whether `line` settled the matter.
async fn respond(client: &Client, held: &Held, line: &str) -> Result<bool> {
    let answer = match line.trim().to_lowercase().as_str() {
        "o" | "once" | "ok" | "y" | "yes" => Answer::Once,
        "r" | "run" => Answer::Run,
        "a" | "always" => Answer::Always,
        "d" | "deny" | "n" | "no" => Answer::Deny,
        _ => return prompt(held).map(|()| false),
    };
    match client.answer(&held.id, answer).await {
        Ok(_) => writeln!(anstream::stderr(), "{}", receipt(held, answer))?,
        Err(error) => {
            say(printable(&format!("{error:#}")));
            return prompt(held).map(|()| false);
        }
    }
    Ok(true)
}

fn request_line(held: &Held) -> String {
    printable(format!("{} {}", held.method, shortened(&held.url, MAX_URL_CHARACTERS)).trim_end())
}

/// The named run, or else the one that is live.
pub(super) fn live_run(name: Option<&str>, global: &Global) -> Result<Option<Run>> {
    if let Some(name) = name {
        return locate(&global.runs_dir, name).map(Some);
    }
    let (mut runs, _) = all_runs(&global.runs_dir)?;
    runs.retain(|run| run.manifest.status == Status::Running && run.manifest.control.is_some());
    if runs.len() > 1 {
        let ids: Vec<_> = runs.iter().map(|run| run.manifest.id.as_str()).collect();
        bail!("{} runs are live; add one of these as RUN: {}", runs.len(), ids.join(", "));
    }
    Ok(runs.pop())
}

pub(super) fn none_is_live(global: &Global) -> String {
    format!("no run is live in {}; start one with `webwitness run`, or pass --runs-dir", global.runs_dir.display())
}
