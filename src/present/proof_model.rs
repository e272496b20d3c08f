//! The data from which a report shows a proof, and the code that differs between two runs.

use std::sync::Arc;

use anyhow::Result;
use serde::Serialize;

use super::assets::{Assets, Rank};
use super::overview::Tone;
use super::proof::{self, Item};
use super::wording::proof as words;
use crate::compare::{Attempt, Comparison, Proof};
use crate::model::run::FileChange;
use crate::store::run::Run;

#[derive(Serialize)]
pub(super) struct ProofModel {
    tone: Tone,
    headline: String,
    /// The ids of the two runs.
    runs: [String; 2],
    claims: Vec<ClaimModel>,
    files: Vec<FileModel>,
    unverified: Vec<Item>,
}

#[derive(Serialize)]
struct ClaimModel {
    claim: String,
    /// How it fared, as in `failed before, holds now`.
    course: String,
    /// What was really tested.
    test: String,
    /// Its result in each run.
    attempts: [Option<AttemptModel>; 2],
}

#[derive(Serialize)]
struct AttemptModel {
    held: bool,
    found: String,
    /// The asset key of its screenshot.
    shot: Option<String>,
}

#[derive(Serialize)]
pub(super) struct FileModel {
    path: String,
    /// The change in brief, as in `+3 −1`.
    summary: String,
    patch: Option<String>,
}

impl ProofModel {
    pub(super) fn of(
        proof: &Proof,
        runs: [&Arc<Run>; 2],
        comparison: &Comparison,
        assets: &mut Assets,
    ) -> Result<Self> {
        let mut attempt_in = |run: &Arc<Run>, attempt: &Option<Attempt>| {
            let Attempt {
                held,
                found,
                screenshot,
                ..
            } = attempt.clone()?;
            Some(AttemptModel {
                held,
                found,
                shot: screenshot.map(|path| assets.screenshot(run, &path, Rank::KeyPicture)),
            })
        };
        let mut claims = Vec::new();
        for claim in proof::gravest_first(proof) {
            claims.push(ClaimModel {
                claim: claim.expectation.claim.clone(),
                course: words::course(claim),
                test: words::test(&claim.expectation),
                attempts: [attempt_in(runs[0], &claim.before), attempt_in(runs[1], &claim.after)],
            });
        }
        Ok(Self {
            tone: proof::tone(proof),
            headline: words::headline(proof),
            runs: runs.map(|run| run.manifest.id.clone()),
            claims,
            files: FileModel::of_all(&proof.patch),
            unverified: proof::unverified(proof, comparison, runs[1])?,
        })
    }
}

impl FileModel {
    pub(super) fn of_all(files: &[FileChange]) -> Vec<Self> {
        let model = |file: &FileChange| Self {
            path: file.path.clone(),
            summary: words::file_summary(file),
            patch: file.patch.clone(),
        };
        files.iter().map(model).collect()
    }
}
