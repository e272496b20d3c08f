//! The command line. Each family of commands parses and prints in a module of its own.

mod calibrate;
mod global;
mod guard;
mod help;
mod init;
mod inside;
mod mcp;
mod proxy;
mod record;
mod rerun;
mod review;
mod setup;
mod share;
mod shell;

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::store::archive::remove_drafts_on_signal;
use global::{ERROR, Global, fail};

#[derive(Parser)]
#[command(version, about)]
struct Cli {
    #[command(flatten)]
    global: Global,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    #[command(flatten)]
    Record(record::Command),
    #[command(flatten)]
    Shell(shell::Command),
    #[command(flatten)]
    Inside(inside::Command),
    #[command(flatten)]
    Rerun(rerun::Command),
    #[command(flatten)]
    Mcp(mcp::Command),
    #[command(flatten)]
    Proxy(proxy::Command),
    #[command(flatten)]
    Guard(guard::Command),
    #[command(flatten)]
    Review(review::Command),
    #[command(flatten)]
    Share(share::Command),
    #[command(flatten)]
    Setup(setup::Command),
}

/// Parses the command line, runs the command, and returns the exit status.
pub(crate) fn main() -> ExitCode {
    let matches = help::by_task(Cli::command()).get_matches();
    let Cli { global, command } = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    let result = match command {
        Command::Record(command) => command.execute(&global),
        Command::Shell(command) => command.execute(&global),
        Command::Inside(command) => command.execute(&global),
        Command::Rerun(command) => command.execute(&global),
        Command::Mcp(command) => command.execute(&global),
        Command::Proxy(command) => command.execute(&global),
        Command::Guard(command) => command.execute(&global),
        Command::Review(command) => remove_drafts_on_signal().and_then(|()| command.execute(&global)),
        Command::Share(command) => remove_drafts_on_signal().and_then(|()| command.execute(&global)),
        Command::Setup(command) => command.execute(&global, Cli::command()),
    };
    result.unwrap_or_else(|error| fail(&error, ERROR))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_command_is_in_a_group_with_an_example_that_parses() {
        let cli = help::by_task(Cli::command());
        for command in Cli::command().get_subcommands() {
            if command.is_hide_set() {
                continue;
            }
            let name = command.get_name();
            let Some(example) = cli.find_subcommand(name).and_then(clap::Command::get_after_help) else {
                panic!("{name} is missing from cli/commands/help.txt");
            };
            let example = example.to_string();
            let words = shlex::split(example.lines().last().unwrap()).unwrap();
            let error = Cli::try_parse_from(&words).err().map(|error| error.to_string());
            assert_eq!(error, None, "{example}");
        }
    }
}
