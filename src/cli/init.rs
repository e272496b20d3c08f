//! `init`.

use std::fs::File;
use std::io::{ErrorKind, IsTerminal, Write, stderr, stdin};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde_json::json;

use super::global::Global;
use crate::config::{self, FILE_NAME};
use crate::init::{Offer, Project, offers};
use crate::terminal::{BOLD, DIM, eprint_text, print_json, print_text, printable, say};

#[derive(clap::Args)]
pub(super) struct Init {
    /// Also write the MCP entries and the skill that it offers, without asking
    #[arg(long, short)]
    yes: bool,
    /// Print the JSON Schema of webwitness.toml, and write nothing
    #[arg(long)]
    schema: bool,
}

impl Init {
    pub(super) fn execute(self, global: &Global) -> Result<()> {
        if self.schema {
            return print_json(&config::schema());
        }
        let folder = std::env::current_dir()?;
        let (path, project, offers) = (folder.join(FILE_NAME), Project::at(&folder), offers(&folder));
        let is_new = create(&path, &project.settings())?;
        ensure!(
            is_new || self.yes,
            "{} exists and is left as it is; edit it, remove it to start again, or add --yes for the agents' files alone",
            path.display()
        );
        if let Some(outer) = folder.parent().and_then(config::find).filter(|_| is_new) {
            say(format_args!(
                "{} no longer applies in this folder; copy what you need",
                printable(&outer.to_string_lossy())
            ));
        }
        let tell = |text: String| if global.json { Ok(()) } else { print_text(&text) };
        tell(if is_new { proposals(&project) } else { String::new() })?;
        let mut written = Vec::new();
        for offer @ Offer { what, file, entry, .. } in &offers {
            let (name, is_there) = (file.display(), file.symlink_metadata().is_ok());
            if !is_there && (self.yes || !global.json && is_wanted(offer)?) && create(file, &offer.content)? {
                written.push(file);
                tell(format!("Wrote {BOLD}{name}{BOLD:#}: {what}.\n"))?;
            } else if !is_there {
                tell(format!("`webwitness init --yes` would write {BOLD}{name}{BOLD:#}: {what}.\n"))?;
                entry.iter().try_for_each(|entry| tell(indented(entry)))?;
            } else if let Some(entry) = entry.as_ref().filter(|_| !mentions_us(file)) {
                tell(format!(
                    "{BOLD}{name}{BOLD:#} is left as it is. To add {what}, put this in it:\n{}",
                    indented(entry)
                ))?;
            }
        }
        if global.json {
            return print_json(
                &json!({ "file": path.to_string_lossy(), "project": project, "offers": offers, "written": written }),
            );
        }
        let command = project.runner.as_ref().map_or("npx playwright test", |runner| runner.value);
        tell(format!(
            "\nAdd {} to .gitignore, then try: {BOLD}webwitness run -- {command}{BOLD:#}\n",
            printable(&global.runs_dir.to_string_lossy())
        ))
    }
}

fn proposals(project: &Project) -> String {
    let row = |name: &str, words: String, file: &str| format!("  {name:12}{words} {DIM}({}){DIM:#}\n", printable(file));
    let runner = project.runner.iter().map(|it| row("tests", it.value.into(), &it.file));
    let port = project.port.iter().map(|it| {
        row("dev server", format!("localhost:{}; a rule for its writes is there to uncomment", it.value), &it.file)
    });
    let production =
        project.production.iter().map(|it| row("production", format!("{} is blocked", it.value), &it.file));
    let others = project
        .other_hosts
        .iter()
        .map(|it| row("other host", format!("{}; uncomment it if it is production", it.value), &it.file));
    let none =
        if project.production.is_empty() { "  No production host was found, so name yours in it.\n" } else { "" };
    let rows: String = runner.chain(port).chain(production).chain(others).collect();
    format!("Wrote {BOLD}{FILE_NAME}{BOLD:#}, which allows no writes yet.\n{rows}{none}\n")
}

fn is_wanted(Offer { what, file, .. }: &Offer) -> Result<bool> {
    if !stdin().is_terminal() || !stderr().is_terminal() {
        return Ok(false);
    }
    eprint_text(&format!("Write {BOLD}{}{BOLD:#}: {what}? [y/N] ", file.display()));
    Ok(stdin().lines().next().transpose()?.is_some_and(|answer| answer.trim().to_lowercase().starts_with('y')))
}

/// Returns false if the file exists.
fn create(path: &Path, content: &str) -> Result<bool> {
    let cannot_write = || format!("cannot write {}", path.display());
    path.parent().map(std::fs::create_dir_all).transpose().with_context(cannot_write)?;
    match File::create_new(path).and_then(|mut file| file.write_all(content.as_bytes())) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(false),
        written => written.map(|()| true).with_context(cannot_write),
    }
}

fn mentions_us(file: &Path) -> bool {
    std::fs::read_to_string(file).is_ok_and(|text| text.contains("webwitness"))
}

fn indented(text: &str) -> String {
    text.lines().map(|line| format!("    {}\n", printable(line))).collect()
}
