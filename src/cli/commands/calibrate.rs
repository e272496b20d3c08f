//! `calibrate`: records a command several times, and proposes the settings that make those runs agree.

use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::{Result, ensure};

use super::global::{Global, block_on};
use crate::agent::checks::CHECKER;
use crate::compare;
use crate::config::{Options, Settings};
use crate::present::calibration::WordedCalibration;
use crate::session::command::record_as_typed;
use crate::store::run::Run;
use crate::system::terminal::{print_json, print_text};

/// Exits with 1 if some differences remain.
pub(super) fn execute(options: &Options, times: u8, command_line: &[OsString], global: &Global) -> Result<ExitCode> {
    let settings = Settings::load(options)?;
    let diff_options = compare::Options::from_settings(&settings)?;
    let runs = block_on(record_each(&settings, times, command_line, global))?;
    let calibration = WordedCalibration::of(&compare::calibrate(&runs, diff_options)?, &settings);
    if global.json {
        print_json(&calibration)?;
    } else {
        print_text(&calibration.text())?;
    }
    Ok(if calibration.is_complete() {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    })
}

async fn record_each(settings: &Settings, times: u8, command_line: &[OsString], global: &Global) -> Result<Vec<Run>> {
    let mut runs = Vec::new();
    for number in 1..=times {
        let mut settings = settings.as_repeat(&number.to_string());
        settings.name.get_or_insert("calibrate".into());
        let (run, status) = record_as_typed(settings, &global.runs_dir, command_line, CHECKER).await?;
        ensure!(
            status == 0,
            "run {number} of {times} ended with status {status}, so it cannot show what varies; \
             make the command pass under `webwitness run` first"
        );
        runs.push(run);
    }
    Ok(runs)
}
