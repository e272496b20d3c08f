//! `accept`.

use anyhow::{Result, ensure};
use serde_json::json;

use super::sides::Sides;
use crate::archive;
use crate::cli::global::Global;
use crate::diff::{self, Accepted, Check, Judgement, Summary};
use crate::run::no_such_test;
use crate::terminal::{BOLD, DIM, counted, print_json, print_text, printable, shortened};

#[derive(clap::Args)]
pub(in crate::cli) struct Accept {
    /// The baseline: any run, or git:BRANCH
    a: String,
    /// The run that shows the changes
    b: String,
    /// Add nothing, and remove the accepted changes that this diff no longer shows
    #[arg(long)]
    prune: bool,
    #[command(flatten)]
    sides: Sides,
}

impl Accept {
    pub(super) fn execute(self, global: &Global) -> Result<()> {
        let accepted = Accepted::read(self.sides.settings()?.file.as_deref())?;
        let (summary, mut added, mut removed, mut lines) = (self.summary(global)?, Vec::new(), Vec::new(), Vec::new());
        for stale in summary.stale.iter().filter(|_| self.prune) {
            removed.extend(
                accepted
                    .remove(stale)?
                    .inspect(|path| lines.push(format!("removed {}", printable(&path.to_string_lossy())))),
            );
        }
        for difference in summary.differences.iter().filter(|it| it.judgement == Judgement::New && !self.prune) {
            let Some(path) = accepted.add(difference, &summary, &self.sides.choice.patterns)? else { continue };
            let (change, file) = (shortened(&difference.text, 200), path.to_string_lossy());
            lines.push(format!("{}\n  {DIM}{}{DIM:#}", printable(&change), printable(&file)));
            added.push(path);
        }
        if global.json {
            return print_json(&json!({ "added": added, "removed": removed, "stale": summary.stale }));
        }
        lines.extend(
            summary
                .stale
                .iter()
                .filter(|_| !self.prune)
                .map(|path| format!("no longer applies, and --prune removes it: {}", printable(path))),
        );
        let folder = printable(&accepted.folder.to_string_lossy());
        let outcome = match added.len() {
            _ if self.prune => format!("removed {}", counted(removed.len(), "accepted change")),
            0 => "there is nothing new to accept".into(),
            count => format!("accepted {}; commit {folder}/ with the code", counted(count, "change")),
        };
        lines.push(format!("{BOLD}{outcome}{BOLD:#}\n"));
        print_text(&lines.join("\n"))
    }

    /// A run keeps its comparison with its baseline, so a job's artifact is enough.
    fn summary(&self, global: &Global) -> Result<Summary> {
        let (b, patterns) = (archive::open(&global.runs_dir, &self.b)?, &self.sides.choice.patterns);
        let baseline = || self.sides.baseline(&self.a, &b, global);
        let compare = |baseline| Ok(diff::against(&baseline, &b, &self.sides.options(&self.a, false)?)?.summary);
        let Some(check) = Check::of(&b.unnumbered())?.filter(|check| check.a == self.a) else {
            return compare(baseline()?);
        };
        let is_found = patterns.is_empty() || check.summary.tests.iter().any(|test| test.name.is_among(patterns));
        ensure!(is_found, no_such_test(patterns, &b.manifest.id));
        // A named run that is at hand is compared under today's settings. A commit's may have come from a store.
        match (!self.a.starts_with("git:")).then(baseline) {
            Some(Ok(baseline)) => compare(baseline),
            _ => Ok(check.summary),
        }
    }
}
