//! A run as a captioned film. Chromium draws and encodes the frames from the run's own screenshots, so masks hold.

mod scenes;
mod webm;

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::Deserialize;
use serde_json::json;
use url::Url;

use crate::archive::{draft, progress};
use crate::browser::cdp::page::NavigateParams;
use crate::browser::cdp::runtime::EvaluateParams;
use crate::browser::cdp::target::{AttachToTargetParams, CreateTargetParams};
use crate::browser::cdp::{Evaluation, Session};
use crate::browser::{Candidates, Offline};
use crate::config::Settings;
use crate::javascript;
use crate::run::Run;
use crate::session::control::private_folder;
use scenes::Scene;
use webm::Frame;

const SIZE: [u32; 2] = [1280, 816];
/// So that 50 steps stay under the 10 MB that GitHub takes.
const MAX_SCENE_BYTES: usize = 170_000;
const DEADLINE: Duration = Duration::from_secs(60);

#[derive(Deserialize)]
struct Chunk {
    base64: String,
    is_key: bool,
}

pub(crate) async fn write(run: &Run, settings: &Settings, path: &Path) -> Result<()> {
    let scenes = scenes::of(run)?;
    let scratch = draft(|| private_folder().map_err(std::io::Error::other))?;
    let browser = Offline::start(&Candidates::find(settings.browser.as_deref())?, scratch.path()).await?;
    let frames = async { encode(&open_studio(&browser.root(), scratch.path()).await?, run, &scenes).await }.await;
    browser.close().await;
    webm::write(&frames.context("cannot make the film")?, SIZE, path)
}

/// A tab with our script in it. WebCodecs is for secure pages, which a file is and a blank tab is not.
async fn open_studio(root: &Session, scratch: &Path) -> Result<Session> {
    let file = scratch.join("film.html");
    std::fs::write(&file, "<!DOCTYPE html>")?;
    let tab = root.call(CreateTargetParams::from("about:blank")).await?.target_id;
    let attached = root.call(AttachToTargetParams { target_id: tab, flatten: Some(true) }).await?;
    let studio = root.sibling(attached.session_id.inner()).within(DEADLINE);
    let address = Url::from_file_path(&file).ok().context("the temporary folder has no address; check TMPDIR")?;
    if let Some(why) = studio.call(NavigateParams::new(address)).await?.error_text {
        bail!("the browser cannot read {} ({why}); name another with --browser", file.display());
    }
    Ok(studio)
}

async fn encode(studio: &Session, run: &Run, scenes: &[Scene]) -> Result<Vec<Frame>> {
    let (library, mut frames) = (javascript::library(&[include_str!("film/studio.js")]), Vec::new());
    for scene in progress("filming", scenes.len() as u64).wrap_iter(scenes.iter()) {
        let picture = |path: &String| run.file(path).ok().map(|png| BASE64_STANDARD.encode(png));
        let pictures = Vec::from_iter(scene.iter().map(|still| still.screenshot.as_ref().and_then(picture)));
        let arguments = json!([scene, pictures, SIZE, MAX_SCENE_BYTES]);
        let call = EvaluateParams::new(format!("{library}.encodeScene(...{arguments})"));
        let call = EvaluateParams { await_promise: Some(true), return_by_value: Some(true), ..call };
        let Evaluation { result, exception_details } = studio.call_as(call).await?;
        if let Some(thrown) = exception_details {
            let why = thrown.exception.and_then(|error| error.description).unwrap_or(thrown.text);
            bail!("this browser did not encode VP9 ({why}); name Chrome or Chromium with --browser");
        }
        let chunks: Vec<Chunk> = serde_json::from_value(result.value)?;
        ensure!(chunks.len() == scene.len(), "the browser's encoder dropped a frame");
        for (Chunk { base64, is_key }, still) in chunks.into_iter().zip(scene) {
            frames.push(Frame { data: BASE64_STANDARD.decode(base64)?, is_key, ms: still.ms });
        }
    }
    Ok(frames)
}
