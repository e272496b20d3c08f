//! `--help`, with the commands grouped by task. In `help.txt` each paragraph is a task, and then an example of each command.

use std::fmt::Write;

use anstyle::Style;
use clap::Command;

use crate::terminal::BOLD;

const HEADING: Style = BOLD.underline();

pub(super) fn by_task(mut cli: Command) -> Command {
    let mut listing = String::new();
    for (task, examples) in include_str!("help.txt").split("\n\n").filter_map(|paragraph| paragraph.split_once('\n')) {
        let _ = writeln!(listing, "{HEADING}{task}:{HEADING:#}");
        for example in examples.lines() {
            let name = example.split(' ').next().unwrap_or_default();
            cli = cli.mut_subcommand(name, |command| {
                let about = command.get_about().map(ToString::to_string).unwrap_or_default();
                let _ = writeln!(listing, "  {BOLD}{name:13}{BOLD:#}{about}");
                command.hide(true).after_help(format!("{HEADING}Example:{HEADING:#}\n  webwitness {example}"))
            });
        }
        listing.push('\n');
    }
    let closing =
        "`webwitness COMMAND --help` gives a command's options and an example. To see it work: webwitness demo";
    cli.override_usage("webwitness [OPTIONS] <COMMAND>")
        .help_template(format!("{{about}}\n\n{{usage-heading}} {{usage}}\n\n{listing}{{all-args}}\n\n{closing}"))
}
