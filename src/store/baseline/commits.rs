//! Finds the nearest commit that has runs, in the runs folder or in a store.

use std::collections::HashMap;
use std::path::Path;

use anyhow::Result;

#[cfg(feature = "store")]
use crate::store::archive;
use crate::store::run::{Run, all_runs};

/// Where runs are looked for.
#[derive(Clone, Copy)]
pub(crate) struct Places<'a> {
    pub(crate) runs_dir: &'a Path,
    /// The folder or S3 URL of a shared store, if there is one.
    pub(crate) store: Option<&'a str>,
}

pub(super) struct RunsOfCommit<'a> {
    pub(super) commit: &'a str,
    /// The latest is first.
    pub(super) runs: Vec<Run>,
}

/// Returns the first commit of `history` that has runs, locally or in the store, with all of its runs.
pub(super) fn nearest<'a>(
    history: &'a [String],
    places: Places<'_>,
    except: Option<&str>,
) -> Result<Option<RunsOfCommit<'a>>> {
    let (mut local, _) = all_runs(places.runs_dir)?;
    local.retain(|run| Some(run.manifest.id.as_str()) != except);
    let mut by_commit = HashMap::<_, Vec<_>>::new();
    for run in local {
        if let Some(commit) = run.commit_shown() {
            by_commit.entry(commit.to_owned()).or_default().push(run);
        }
    }
    let mut found = match places.store {
        None => history.iter().find_map(|commit| {
            let runs = by_commit.remove(commit)?;
            Some(RunsOfCommit { commit, runs })
        }),
        #[cfg(feature = "store")]
        Some(address) => archive::outside_runtime(|| nearest_stored(history, by_commit, address, except))?,
        #[cfg(not(feature = "store"))]
        Some(address) => anyhow::bail!(
            "cannot look in {address} for a baseline of {except:?}: this webwitness was built without the `store` feature"
        ),
    };
    if let Some(RunsOfCommit { runs, .. }) = &mut found {
        runs.sort_by(|a, b| b.manifest.started.cmp(&a.manifest.started));
    }
    Ok(found)
}

/// Like [`nearest`], but also downloads runs from the store at `address`. `local` maps commits to local runs.
#[cfg(feature = "store")]
fn nearest_stored<'a>(
    history: &'a [String],
    mut local: HashMap<String, Vec<Run>>,
    address: &str,
    except: Option<&str>,
) -> Result<Option<RunsOfCommit<'a>>> {
    let store = archive::Store::open(Some(address), false)?;
    let mut stored = HashMap::<_, Vec<_>>::new();
    for (commit, id) in store.commits()? {
        if Some(id.as_str()) != except {
            stored.entry(commit).or_default().push(id);
        }
    }
    for commit in history {
        let mut runs = local.remove(commit).unwrap_or_default();
        for id in stored.remove(commit).unwrap_or_default() {
            // A bucket's lifecycle rule may have deleted the archive but not its commit marker.
            if runs.iter().all(|run| run.manifest.id != id) && store.contains(&id)? {
                runs.push(store.fetch(&id)?);
            }
        }
        // Release 0.1 marked reruns as runs of their commit too.
        runs.retain(|run| !run.manifest.is_rerun());
        if !runs.is_empty() {
            return Ok(Some(RunsOfCommit { commit, runs }));
        }
    }
    Ok(None)
}
