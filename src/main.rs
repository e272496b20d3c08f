//! webwitness guards and records what a coding agent does in a real browser.
//! `docs/architecture.md` maps the modules.

mod archive;
mod browser;
mod cli;
mod clock;
mod config;
mod demo;
mod diagnose;
mod diff;
mod doctor;
mod driver;
mod gate;
mod live;
mod locked;
mod mcp;
mod policy;
mod proxy;
mod record;
mod redact;
mod relay;
mod report;
mod run;
mod session;
mod terminal;

fn main() -> std::process::ExitCode {
    cli::main()
}
