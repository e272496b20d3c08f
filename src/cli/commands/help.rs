//! Lays out `--help` with the commands grouped by task.

use std::fmt::Write;

use anstyle::Style;
use clap::Command;

use crate::system::terminal::BOLD;

const HEADING: Style = BOLD.underline();
/// Each paragraph has a task's name on its first line, and then one example for each command of that task.
const TASKS: &str = include_str!("help.txt");

/// Replaces clap's flat list of commands with one grouped by task, and adds an example to each command's help.
pub(super) fn by_task(mut cli: Command) -> Command {
    let mut listing = String::new();
    for paragraph in TASKS.split("\n\n") {
        let Some((task, examples)) = paragraph.split_once('\n') else {
            continue;
        };
        let _ = writeln!(listing, "{HEADING}{task}:{HEADING:#}");
        for example in examples.lines() {
            let name = example.split(' ').next().unwrap_or_default();
            cli = cli.mut_subcommand(name, |command| {
                let about = command.get_about().map(ToString::to_string).unwrap_or_default();
                let _ = writeln!(listing, "  {BOLD}{name:13}{BOLD:#}{about}");
                // Hiding the command keeps it out of clap's own list.
                command
                    .hide(true)
                    .after_help(format!("{HEADING}Example:{HEADING:#}\n  webwitness {example}"))
            });
        }
        listing.push('\n');
    }
    let closing =
        "`webwitness COMMAND --help` gives a command's options and an example. To see it work: webwitness demo";
    cli.override_usage("webwitness [OPTIONS] <COMMAND>")
        .help_template(format!(
            "{{about}}\n\n{{usage-heading}} {{usage}}\n\n{listing}{{all-args}}\n\n{closing}"
        ))
}
