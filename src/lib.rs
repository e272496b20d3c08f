//! webwitness guards and records what a coding agent does in a real browser.
//! `docs/architecture.md` maps the modules.
//!
//! This library is no public API. It exists so that the benchmarks and the fuzzers can share the program's code.

mod agent;
pub mod bench;
mod cli;
mod compare;
mod config;
pub mod fuzz;
mod guard;
mod model;
mod present;
mod proxy;
mod record;
mod session;
mod store;
mod system;

/// Runs the whole program, and returns its exit status.
pub fn main() -> std::process::ExitCode {
    store::debug_log::start();
    cli::commands::main()
}
