//! Formats a held request, and the answer to one, for the terminal.

use crate::config::FILE_NAME;
use crate::guard::{Answer, HAND_OVER, Held};
use crate::system::clock::now_ms;
use crate::system::terminal::{BOLD, DIM, GREEN, RED, YELLOW, printable, shortened};

const MAX_BODY_LINES: usize = 20;
const MAX_URL_CHARACTERS: usize = 2000;

/// Formats a held request as a few lines, with everything that a person needs in order to approve or deny it.
pub(super) fn card(held: &Held) -> String {
    let mut lines = vec![heading(held), format!("  {BOLD}{}{BOLD:#}", request_line(held))];
    if let Some(operation) = &held.operation {
        lines.push(row("operation", operation));
    }
    if let Some(body) = &held.body {
        lines.extend(body_rows(body));
    }
    lines.push(row("why", &held.reason));
    if held.method == HAND_OVER {
        lines.push(row(
            "where",
            "in the browser's window, or on the live page of `webwitness watch --open`",
        ));
    }
    if !held.rules.is_empty() {
        lines.push(row(
            "always",
            &format!("adds {} to {FILE_NAME}", held.rules.join(" and ")),
        ));
    }
    lines.join("\n")
}

/// Formats the one-line confirmation of an answer, such as `approved once POST https://…`.
pub(super) fn receipt(held: &Held, answer: Answer) -> String {
    let request = request_line(held);
    match answer {
        Answer::Once => format!("{GREEN}approved once{GREEN:#} {request}"),
        Answer::Run => format!("{GREEN}approved for this run{GREEN:#} {request}"),
        Answer::Always => format!("{GREEN}approved always{GREEN:#} {request}; the rule is in {FILE_NAME}"),
        Answer::Deny => format!("{RED}denied{RED:#} {request}"),
    }
}

/// Returns the method and the URL.
pub(super) fn request_line(held: &Held) -> String {
    let line = format!("{} {}", held.method, shortened(&held.url, MAX_URL_CHARACTERS));
    printable(line.trim_end())
}

fn heading(held: &Held) -> String {
    let id = printable(&held.id);
    let production = if held.production {
        format!(" {RED}{BOLD}PRODUCTION{BOLD:#}")
    } else {
        String::new()
    };
    let step = held.step.map(|step| format!("step {step}, ")).unwrap_or_default();
    let seconds_left = held.expires.saturating_sub(now_ms()).div_ceil(1000);
    format!("{YELLOW}held{YELLOW:#} {id}{production} {DIM}({step}{seconds_left} s left){DIM:#}")
}

fn body_rows(body: &str) -> Vec<String> {
    let mut rows = Vec::new();
    for line in body.lines().take(MAX_BODY_LINES) {
        let label = if rows.is_empty() { "body" } else { "" };
        rows.push(row(label, line));
    }
    let left_out = body.lines().skip(MAX_BODY_LINES).count();
    if left_out > 0 {
        rows.push(row(
            "",
            &format!("({left_out} more lines; `webwitness pending --json` has them)"),
        ));
    }
    rows
}

fn row(label: &str, text: &str) -> String {
    format!("  {DIM}{label:9}{DIM:#} {}", printable(text))
}
