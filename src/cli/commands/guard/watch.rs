//! `watch`: prompts a person to approve or deny each held request, one at a time.

use std::io::{IsTerminal, Write, stdin};

use anyhow::{Result, ensure};
use rustix::termios::{QueueSelector, tcflush};
use tokio::io::{AsyncBufReadExt, BufReader};

use super::card::{card, receipt, request_line};
use super::find_run::wait_for_live_run;
use super::notify::notify;
use crate::cli::commands::global::Global;
use crate::cli::live;
use crate::guard::{Answer, HAND_OVER, Held};
use crate::session::control::Client;
use crate::system::terminal::{BOLD, print_text, printable, say};

/// Follows a run until it ends. If `live_page_port` is given, it also serves the live page there; 0 takes any port.
pub(super) async fn execute(name: Option<&str>, live_page_port: Option<u16>, global: &Global) -> Result<()> {
    let run = wait_for_live_run(name, global).await?;
    let client = Client::of(&run)?;
    let live_page = match live_page_port {
        Some(port) => Some(live::open(&run, client.clone(), port).await?),
        None => None,
    };
    let mut watch = client.watch().await?;
    say(format_args!(
        "watching {BOLD}{}{BOLD:#}; what it holds will show here",
        printable(&run.manifest.id)
    ));

    let mut input = BufReader::new(tokio::io::stdin()).lines();
    let mut is_input_open = true;
    let mut questions = Questions::default();
    loop {
        // On a terminal, input with no open prompt is read and discarded. Piped input is read only when there is a
        // prompt.
        let wants_input = is_input_open && (questions.current.is_some() || stdin().is_terminal());
        tokio::select! {
            biased;
            held = watch.next() => match held {
                Some(held) => questions.update(held, global)?,
                None => break,
            },
            line = input.next_line(), if wants_input => match line? {
                Some(line) => questions.answer(&line, &client).await?,
                None => {
                    ensure!(live_page.is_some(), "standard input has ended, so no answer can come");
                    is_input_open = false;
                }
            },
        }
    }
    say("the run has ended");
    if let Some(page) = live_page {
        page.finish().await;
    }
    Ok(())
}

/// Keeps track of which held request the person is being asked about.
#[derive(Default)]
struct Questions {
    /// The request whose prompt is showing.
    current: Option<Held>,
    /// The ids of requests that were answered here, and that the run still listed at the last update.
    answered_ids: Vec<String>,
    /// The ids of the requests that were waiting at the last update.
    waiting_ids: Vec<String>,
}

impl Questions {
    /// Updates the state from the run's latest list of held requests, and prompts for the first unless a prompt is
    /// open.
    fn update(&mut self, mut waiting: Vec<Held>, global: &Global) -> Result<()> {
        self.answered_ids.retain(|id| waiting.iter().any(|held| held.id == *id));
        waiting.retain(|held| !self.answered_ids.contains(&held.id));
        // A hand-over, in which the agent asks the person to take over the browser, is sorted last. What the person
        // does there, such as signing in, may cause held requests that must be answered first.
        waiting.sort_by_key(is_hand_over);

        if let Some(current) = &self.current {
            if waiting.iter().all(|held| held.id != current.id) {
                say("that one lapsed, or was answered elsewhere");
                self.withdraw_question();
            } else if is_hand_over(current) && !waiting.iter().all(is_hand_over) {
                self.withdraw_question();
            }
        }
        if self.current.is_none()
            && let Some(next) = waiting.first()
        {
            self.ask(next, global)?;
        }
        self.waiting_ids = waiting.into_iter().map(|held| held.id).collect();
        Ok(())
    }

    /// Sends a typed line to the run as the answer to the open prompt. It prompts again if the line is not a valid
    /// answer or the run rejects it.
    async fn answer(&mut self, line: &str, client: &Client) -> Result<()> {
        let Some(held) = &self.current else {
            return Ok(());
        };
        let Some(answer) = parse_answer(line) else {
            return prompt(held);
        };
        if let Err(error) = client.answer(&held.id, answer).await {
            say(printable(&format!("{error:#}")));
            return prompt(held);
        }
        writeln!(anstream::stderr(), "{}", receipt(held, answer))?;
        self.answered_ids.push(held.id.clone());
        self.current = None;
        Ok(())
    }

    fn ask(&mut self, held: &Held, global: &Global) -> Result<()> {
        if global.json {
            writeln!(std::io::stdout(), "{}", serde_json::to_string(held)?)?;
        } else {
            print_text(&format!("\n{}\n", card(held)))?;
        }
        // The bell does not go through anstream, which would strip it along with the colours.
        write!(std::io::stderr(), "\x07")?;
        prompt(held)?;

        // A request that waited behind another needs no notification, since the person has just answered that one.
        if !self.waiting_ids.contains(&held.id) {
            let text = if is_hand_over(held) {
                held.reason.clone()
            } else {
                request_line(held)
            };
            notify(&text);
        }
        self.current = Some(held.clone());
        Ok(())
    }

    /// Closes the open prompt, and discards any half-typed answer so that it is not applied to the next request.
    fn withdraw_question(&mut self) {
        self.current = None;
        let _ = tcflush(stdin(), QueueSelector::IFlush);
    }
}

fn is_hand_over(held: &Held) -> bool {
    held.method == HAND_OVER
}

fn prompt(held: &Held) -> Result<()> {
    let choices = if is_hand_over(held) {
        "[o]k, I have done it, or [d]eny"
    } else if held.rules.is_empty() {
        "[o]nce, for this [r]un, or [d]eny"
    } else {
        "[o]nce, for this [r]un, [a]lways, or [d]eny"
    };
    Ok(write!(anstream::stderr(), "{BOLD}{choices}?{BOLD:#} ")?)
}

fn parse_answer(line: &str) -> Option<Answer> {
    match line.trim().to_lowercase().as_str() {
        "o" | "once" | "ok" | "y" | "yes" => Some(Answer::Once),
        "r" | "run" => Some(Answer::Run),
        "a" | "always" => Some(Answer::Always),
        "d" | "deny" | "n" | "no" => Some(Answer::Deny),
        _ => None,
    }
}
