//! `init`: writes a starter `webwitness.toml`, and offers to write the MCP config and skill files for coding agents.

use std::fs::File;
use std::io::{ErrorKind, IsTerminal, Write, stderr, stdin};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde_json::json;

use super::global::Global;
use crate::cli::init::{ANTIGRAVITY_FILE, Offer, Project, offers, own_command, unclaimed_entry};
use crate::config::{self, FILE_NAME};
use crate::system::terminal::{BOLD, DIM, eprint_text, print_json, print_text, printable, say};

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
        let path = folder.join(FILE_NAME);
        let project = Project::detect(&folder);
        let offers = offers(&folder);

        let is_new = create_file(&path, &project.starter_toml())?;
        ensure!(
            is_new || self.yes,
            "{} exists and is left as it is; edit it, remove it to start again, or add --yes for the agents' files alone",
            path.display()
        );
        if is_new {
            if let Some(outer_settings) = folder.parent().and_then(config::find) {
                say(format_args!(
                    "{} no longer applies in this folder; copy what you need",
                    printable(&outer_settings.to_string_lossy())
                ));
            }
            print_unless_json(&describe_settings(&project), global)?;
        }

        let mut written = Vec::new();
        for offer in &offers {
            if self.make_offer(offer, global)? {
                written.push(&offer.file);
            }
        }

        if global.json {
            return print_json(
                &json!({ "file": path.to_string_lossy(), "project": project, "offers": offers, "written": written }),
            );
        }
        if let Some(entry) = unclaimed_entry(&folder) {
            let advice = "No coding agent was found here, so no MCP entry was written. Add this to yours:\n";
            print_text(&format!("{advice}{}", indented(&entry)))?;
        }
        let own = own_command(&folder).join(" ");
        let tests = project
            .runner
            .as_ref()
            .map_or("npx playwright test", |runner| &runner.value);
        print_text(&format!(
            "\nNow try: {BOLD}{}{BOLD:#}\n",
            printable(&format!("{own} run -- {tests}"))
        ))
    }

    /// Writes an offered file if it is missing and wanted, or else says how to get it. Returns whether it wrote it.
    fn make_offer(&self, offer: &Offer, global: &Global) -> Result<bool> {
        let Offer { what, file, entry, .. } = offer;
        let name = file.display();
        let exists = file.symlink_metadata().is_ok();
        if exists {
            if let Some(entry) = entry
                && !mentions_webwitness(file)
            {
                let advice = format!("{BOLD}{name}{BOLD:#} is left as it is. To add {what}, put this in it:\n");
                print_unless_json(&(advice + &indented(entry)), global)?;
            }
            return Ok(false);
        }

        let is_wanted = self.yes || (!global.json && ask_user(offer)?);
        if is_wanted && create_file(file, &offer.content)? {
            print_unless_json(&format!("Wrote {BOLD}{name}{BOLD:#}: {what}.\n"), global)?;
            return Ok(true);
        }
        let mut advice = format!("`webwitness init --yes` would write {BOLD}{name}{BOLD:#}: {what}.\n");
        if let Some(entry) = entry {
            advice += &indented(entry);
        }
        print_unless_json(&advice, global)?;
        Ok(false)
    }
}

/// Says what was found in the project and put into the new settings file.
fn describe_settings(project: &Project) -> String {
    let mut text = format!("Wrote {BOLD}{FILE_NAME}{BOLD:#}, which allows no writes yet.\n");
    if let Some(runner) = &project.runner {
        text += &finding_row("tests", &printable(&runner.value), &runner.file);
    }
    for server in &project.servers {
        let doubt = if server.is_default {
            ", if it has its default port"
        } else {
            ""
        };
        let finding = format!(
            "localhost:{}{doubt}; a rule for its writes is there to uncomment",
            server.port.value
        );
        text += &finding_row("dev server", &finding, &server.port.file);
    }
    for rule in &project.imported.deny {
        text += &finding_row("denied", rule, ANTIGRAVITY_FILE);
    }
    for rule in &project.imported.ask {
        text += &finding_row("held", rule, ANTIGRAVITY_FILE);
    }
    for host in &project.production {
        text += &finding_row("production", &format!("{} is blocked", host.value), &host.file);
    }
    for host in &project.other_hosts {
        let finding = format!("{}; uncomment it if it is production", host.value);
        text += &finding_row("other host", &finding, &host.file);
    }
    for key in &project.unreadable_addresses {
        let finding = format!(
            "the host in {} is not blocked, since its address is unclear; add it",
            printable(&key.value)
        );
        text += &finding_row("production", &finding, &key.file);
    }
    if project.production.is_empty() {
        text += "  No production host was found, so name yours in it.\n";
    }
    text + "\n"
}

fn finding_row(label: &str, finding: &str, source_file: &str) -> String {
    format!("  {label:12}{finding} {DIM}({}){DIM:#}\n", printable(source_file))
}

/// Asks whether to write an offered file. Without a terminal to ask on, the answer is no.
fn ask_user(offer: &Offer) -> Result<bool> {
    if !stdin().is_terminal() || !stderr().is_terminal() {
        return Ok(false);
    }
    eprint_text(&format!(
        "Write {BOLD}{}{BOLD:#}: {}? [y/N] ",
        offer.file.display(),
        offer.what
    ));
    let mut answer = String::new();
    stdin().read_line(&mut answer)?;
    Ok(answer.trim().to_lowercase().starts_with('y'))
}

/// Creates a file and its folders. Returns false, and changes nothing, if the file exists.
fn create_file(path: &Path, content: &str) -> Result<bool> {
    let cannot_write = || format!("cannot write {}", path.display());
    if let Some(folder) = path.parent() {
        std::fs::create_dir_all(folder).with_context(cannot_write)?;
    }
    let mut file = match File::create_new(path) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => return Ok(false),
        created => created.with_context(cannot_write)?,
    };
    file.write_all(content.as_bytes()).with_context(cannot_write)?;
    Ok(true)
}

fn print_unless_json(text: &str, global: &Global) -> Result<()> {
    if global.json {
        return Ok(());
    }
    print_text(text)
}

fn mentions_webwitness(file: &Path) -> bool {
    std::fs::read_to_string(file).is_ok_and(|text| text.contains("webwitness"))
}

fn indented(text: &str) -> String {
    text.lines().map(|line| format!("    {}\n", printable(line))).collect()
}
