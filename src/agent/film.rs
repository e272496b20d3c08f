//! Renders a run as a captioned WebM video, called a film.
//!
//! Chromium draws and encodes the frames from the run's own screenshots, so whatever those mask stays masked.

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

use crate::config::Settings;
use crate::model::run::Viewport;
use crate::record::browser::cdp::page::NavigateParams;
use crate::record::browser::cdp::runtime::EvaluateParams;
use crate::record::browser::cdp::target::{AttachToTargetParams, CreateTargetParams};
use crate::record::browser::cdp::{Evaluation, Session};
use crate::record::browser::{Candidates, Offline};
use crate::session::control::private_folder;
use crate::store::archive::{draft, progress};
use crate::store::run::Run;
use scenes::{Scene, Still};
use webm::Frame;

/// The size of the film, in pixels.
const SIZE: Viewport = Viewport {
    width: 1280,
    height: 816,
};
/// The size budget of one scene. It keeps a film of 50 steps under GitHub's 10 MB limit for attachments.
const MAX_SCENE_BYTES: usize = 170_000;
/// How long the browser has for each command, such as encoding a scene.
const DEADLINE: Duration = Duration::from_secs(60);

/// One encoded frame, as `studio.js` returns it.
#[derive(Deserialize)]
struct Chunk {
    base64: String,
    /// Whether it is a key frame, which can be decoded without those before it.
    is_key: bool,
}

/// Writes the film of `run` to `path`, as WebM.
pub(crate) async fn write(run: &Run, settings: &Settings, path: &Path) -> Result<()> {
    let scenes = scenes::of(run)?;
    let scratch = draft(|| private_folder().map_err(std::io::Error::other))?;
    let browser = Offline::start(&Candidates::find(settings.browser.as_deref())?, scratch.path()).await?;
    let frames = encode(&browser.root(), scratch.path(), run, &scenes).await;
    browser.close().await;
    webm::write(&frames.context("cannot make the film")?, SIZE, path)
}

/// Opens the tab in which `studio.js` will run. It shows an empty file, since WebCodecs needs a secure context and a
/// blank tab is not one.
async fn open_studio(root: &Session, scratch: &Path) -> Result<Session> {
    let file = scratch.join("film.html");
    std::fs::write(&file, "<!DOCTYPE html>")?;
    let tab = root.call(CreateTargetParams::from("about:blank")).await?.target_id;
    let attached = root
        .call(AttachToTargetParams {
            target_id: tab,
            flatten: Some(true),
        })
        .await?;
    let studio = root.sibling(attached.session_id.inner()).within(DEADLINE);
    let address = Url::from_file_path(&file)
        .ok()
        .context("the temporary folder has no address; check TMPDIR")?;
    if let Some(why) = studio.call(NavigateParams::new(address)).await?.error_text {
        bail!(
            "the browser cannot read {} ({why}); name another with --browser",
            file.display()
        );
    }
    Ok(studio)
}

/// Draws and encodes all the scenes, in the browser whose session is `root`.
async fn encode(root: &Session, scratch: &Path, run: &Run, scenes: &[Scene]) -> Result<Vec<Frame>> {
    let studio = open_studio(root, scratch).await?;
    let mut frames = Vec::new();
    for scene in progress("filming", scenes.len() as u64).wrap_iter(scenes.iter()) {
        let chunks = encode_scene(&studio, run, scene).await?;
        ensure!(chunks.len() == scene.len(), "the browser's encoder dropped a frame");
        for (chunk, still) in chunks.into_iter().zip(scene) {
            frames.push(Frame {
                data: BASE64_STANDARD.decode(chunk.base64)?,
                is_key: chunk.is_key,
                duration_ms: still.duration_ms,
            });
        }
    }
    Ok(frames)
}

/// Has `studio.js` encode one frame for each of a scene's stills.
async fn encode_scene(studio: &Session, run: &Run, scene: &Scene) -> Result<Vec<Chunk>> {
    let screenshots: Vec<_> = scene.iter().map(|still| screenshot_in_base64(run, still)).collect();
    let arguments = json!([scene, screenshots, [SIZE.width, SIZE.height], MAX_SCENE_BYTES]);
    let library = include_str!("../../bundles/film.js");
    let call = EvaluateParams {
        await_promise: Some(true),
        return_by_value: Some(true),
        ..EvaluateParams::new(format!("{library}.encodeScene(...{arguments})"))
    };
    let answer: Evaluation = studio.call_as(call).await?;
    if let Some(thrown) = answer.exception_details {
        let why = thrown
            .exception
            .and_then(|error| error.description)
            .unwrap_or(thrown.text);
        bail!("this browser did not encode VP9 ({why}); name Chrome or Chromium with --browser");
    }
    Ok(serde_json::from_value(answer.result.value)?)
}

/// Returns `None` if the still has no screenshot, or its file cannot be read.
fn screenshot_in_base64(run: &Run, still: &Still) -> Option<String> {
    let png = run.file(still.screenshot.as_ref()?).ok()?;
    Some(BASE64_STANDARD.encode(png))
}
