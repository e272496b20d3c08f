//! The command line. Each family of commands parses and prints in a module of its own.

mod global;
mod guard;
mod mcp;
mod proxy;
mod record;
mod rerun;
mod review;
mod setup;
mod share;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use crate::archive::remove_drafts_on_signal;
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

pub(crate) fn main() -> ExitCode {
    let Cli { global, command } = Cli::parse();
    let result = match command {
        Command::Record(command) => command.execute(&global),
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
