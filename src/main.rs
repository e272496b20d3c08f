//! webwitness guards and records what a coding agent does in a real browser.
//! `docs/architecture.md` maps the modules.

mod accept;
mod archive;
mod baseline;
mod browser;
mod cli;
mod clock;
mod config;
mod demo;
mod diagnose;
mod diff;
mod doctor;
mod driver;
mod film;
mod gate;
mod git;
mod init;
mod javascript;
mod layout;
mod live;
mod locator;
mod locked;
mod logging;
mod mcp;
mod namespace;
mod policy;
mod proxy;
mod record;
mod redact;
mod relay;
mod report;
mod rerun;
mod run;
mod session;
mod terminal;
mod token;

fn main() -> std::process::ExitCode {
    logging::start();
    cli::main()
}
