//! `baseline.json`: how a run compared with its baseline. It travels with the run, so that the exports can tell it and
//! `accept` can do without the baseline.

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::comparison::Verdict;
use super::summary::Summary;
use crate::run::{BASELINE, Run};

#[derive(Serialize, Deserialize)]
pub(crate) struct Check {
    /// The baseline, as `accept` takes it.
    pub(crate) a: String,
    pub(crate) verdict: Verdict,
    pub(crate) headline: String,
    /// Whether it failed the run.
    pub(crate) fails: bool,
    pub(crate) warnings: Vec<String>,
    pub(crate) gaps: Vec<String>,
    #[serde(flatten)]
    pub(crate) summary: Summary,
    /// The command that accepts its changes.
    pub(crate) accept: Option<String>,
    /// The file that shows them.
    pub(crate) report: Option<String>,
}

impl Check {
    pub(crate) fn of(run: &Run) -> Result<Option<Self>> {
        let read = || {
            let damaged =
                || format!("{BASELINE} in {} is damaged (`webwitness verify` shows what changed)", run.dir.display());
            serde_json::from_slice(&run.file(BASELINE)?).with_context(damaged)
        };
        run.dir.join(BASELINE).exists().then(read).transpose()
    }
}
