//! Puts the result of `calibrate` into words, for the terminal and for `--json`.

use serde::Serialize;

use super::spans::Line;
use super::worded::setting_line;
use super::wording::{caveats, lines};
use crate::compare::{Calibration, Finding, Ignore, IgnoreSetting};
use crate::config::Settings;
use crate::system::terminal::{BOLD, counted, printable};

const MAX_PRINTED_EXAMPLES: usize = 3;
const MAX_PRINTED_REMAINING: usize = 20;

#[derive(Serialize)]
pub(crate) struct WordedCalibration {
    proposals: Vec<WordedProposal>,
    /// The lines for `webwitness.toml`. They include the values that it has already.
    settings: Vec<String>,
    remaining: Vec<String>,
    gaps: Vec<String>,
}

#[derive(Serialize)]
struct WordedProposal {
    #[serde(flatten)]
    ignore: Ignore,
    hides: Vec<String>,
}

impl WordedCalibration {
    pub(crate) fn of(calibration: &Calibration, settings: &Settings) -> Self {
        let mut lines = Vec::new();
        for (setting, present) in [
            (IgnoreSetting::Patterns, &settings.ignore_patterns),
            (IgnoreSetting::Selectors, &settings.ignore_selectors),
        ] {
            let ignores = calibration.proposals.iter().map(|proposal| &proposal.ignore);
            let proposed = Vec::from_iter(
                ignores
                    .filter(|ignore| ignore.setting == setting)
                    .map(|ignore| &ignore.value),
            );
            if !proposed.is_empty() {
                lines.push(setting_line(setting, present.iter().chain(proposed)));
            }
        }
        let proposals = calibration.proposals.iter().map(|proposal| WordedProposal {
            ignore: proposal.ignore.clone(),
            hides: texts(&proposal.hides),
        });
        Self {
            proposals: proposals.collect(),
            settings: lines,
            remaining: texts(&calibration.remaining),
            gaps: calibration.gaps.iter().map(caveats::gap).collect(),
        }
    }

    /// Whether the runs agree under the proposed settings.
    pub(crate) fn is_complete(&self) -> bool {
        self.remaining.is_empty() && self.gaps.is_empty()
    }

    pub(crate) fn text(&self) -> String {
        if self.is_complete() && self.proposals.is_empty() {
            return format!("{BOLD}The runs agree, so no setting is needed.{BOLD:#}\n");
        }
        let mut sections = Vec::new();
        for WordedProposal { ignore, hides } in &self.proposals {
            let reach = match ignore.setting {
                IgnoreSetting::Patterns => "hides the words that it matches, wherever they are",
                IgnoreSetting::Selectors => "hides every element that it matches, with all that is in it",
            };
            let heading = format!(
                "{} {reach}. Here that is {}:",
                printable(&ignore.value),
                counted(hides.len(), "change")
            );
            sections.push(section(&heading, hides, MAX_PRINTED_EXAMPLES));
        }
        for (heading, items) in [
            ("Set these in webwitness.toml:", &self.settings),
            (
                "These vary too, and hiding them would hide what the tests act on, or no setting can. Make them steady in the app or its fixtures:",
                &self.remaining,
            ),
            ("These could not be compared:", &self.gaps),
        ] {
            if !items.is_empty() {
                sections.push(section(heading, items, MAX_PRINTED_REMAINING));
            }
        }
        sections.join("\n")
    }
}

/// Words each finding on one line, and leaves out the repeats.
fn texts(findings: &[Finding]) -> Vec<String> {
    let mut texts = Vec::new();
    for finding in findings {
        let text = Line::joined(&lines::finding(&finding.observed)).to_plain();
        if !texts.contains(&text) {
            texts.push(text);
        }
    }
    texts
}

fn section(heading: &str, items: &[String], limit: usize) -> String {
    let mut text = format!("{BOLD}{heading}{BOLD:#}\n");
    for item in items.iter().take(limit) {
        text += &format!("  {}\n", printable(item));
    }
    if items.len() > limit {
        text += &format!("  and {} more\n", items.len() - limit);
    }
    text
}
