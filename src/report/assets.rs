//! What the page loads only when it is looked at: screenshots, pages, bodies, headers and DOM changes.
//! The file holds them after its script; the live page asks for them by key.

use std::collections::HashMap;
use std::io::Write;
use std::sync::Arc;

use anyhow::Result;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use flate2::Compression;
use flate2::write::GzEncoder;
use serde::Serialize;

use super::page::escaped;
use crate::archive::progress;
use crate::diff;
use crate::run::{LeadsOutside, Run, sha256};

/// How much of one body the page shows.
pub(super) const BODY_LIMIT: u64 = 256_000;
/// How much of a file may be bodies, and how much pages. The least telling are left out first.
const BUDGET: usize = 24 << 20;

#[derive(Default)]
pub(crate) struct Assets(HashMap<String, Entry>);

struct Entry {
    asset: Asset,
    /// Its place in the file, which a browser reads from the top.
    place: (Rank, usize),
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Rank {
    Always,
    /// The body of a write, of a failure or of a data request.
    TellingBody,
    /// The DOM or the layout of a step that led to a failure.
    TellingPage,
    OtherBody,
    OtherPage,
}

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Content {
    Base64(String),
    /// The key of an earlier asset.
    Same(String),
    /// Why it cannot be shown.
    Absent(String),
}

enum Asset {
    Screenshot { run: Arc<Run>, path: String },
    Changes { run: Arc<Run>, before: String, after: String },
    Body { run: Arc<Run>, hash: String },
    PageFile { run: Arc<Run>, path: String },
    Json(Vec<u8>),
}

impl Assets {
    pub(super) fn screenshot(&mut self, run: &Arc<Run>, path: &str) -> String {
        let asset = Asset::Screenshot { run: run.clone(), path: path.into() };
        self.add(key("shot", run, path), Rank::Always, asset)
    }

    /// What differs between two DOM files.
    pub(super) fn changes(&mut self, run: &Arc<Run>, before: &str, after: &str) -> String {
        let asset = Asset::Changes { run: run.clone(), before: before.into(), after: after.into() };
        self.add(key("changes", run, &format!("{before}\n{after}")), Rank::Always, asset)
    }

    /// A DOM file or a layout.
    pub(super) fn page_file(&mut self, run: &Arc<Run>, path: &str, rank: Rank) -> String {
        self.add(key("page", run, path), rank, Asset::PageFile { run: run.clone(), path: path.into() })
    }

    /// The page works this key out for itself.
    pub(super) fn body(&mut self, run: &Arc<Run>, hash: &str, rank: Rank) {
        self.add(format!("body-{hash}"), rank, Asset::Body { run: run.clone(), hash: hash.into() });
    }

    pub(super) fn json(&mut self, json: Vec<u8>) -> String {
        self.add(format!("json-{}", sha256(&json)), Rank::Always, Asset::Json(json))
    }

    pub(crate) fn get(&self, key: &str) -> Result<Content> {
        self.0.get(key).map_or(Ok(Content::Absent("it is not in the run".into())), |entry| entry.asset.content())
    }

    /// Every asset that fits, by key. Equal ones are given once.
    pub(crate) fn all(&self) -> impl Iterator<Item = Result<(&str, Content)>> {
        let mut entries: Vec<_> = self.0.iter().collect();
        entries.sort_by_key(|(_, entry)| entry.place);
        let (mut first_keys, mut on_bodies, mut on_pages) = (HashMap::new(), 0, 0);
        let bar = progress("writing the report", entries.len() as u64);
        bar.wrap_iter(entries.into_iter()).map(move |(key, Entry { asset, place: (rank, _) })| {
            let (spent, remedy) = match rank {
                Rank::TellingPage | Rank::OtherPage => (&mut on_pages, "report --test PATTERN makes a smaller one"),
                _ => (&mut on_bodies, "export har has it"),
            };
            let mut content = match *spent < BUDGET {
                true => asset.content()?,
                false => Content::Absent(format!("it would make the report too large; webwitness {remedy}")),
            };
            if let Content::Base64(text) = &content {
                match *first_keys.entry(sha256(text.as_bytes())).or_insert(key) {
                    first if first != key => content = Content::Same(first.clone()),
                    _ if *rank != Rank::Always => *spent += text.len(),
                    _ => {}
                }
            }
            Ok((key.as_str(), content))
        })
    }

    /// Writes each as an inert element.
    pub(super) fn write(&self, out: &mut dyn Write) -> Result<()> {
        for asset in self.all() {
            let (key, content) = asset?;
            write!(out, r#"<script type="text/plain" id="{}""#, escaped(key))?;
            match content {
                Content::Base64(text) => writeln!(out, ">{text}</script>"),
                Content::Same(key) => writeln!(out, r#" data-same="{}"></script>"#, escaped(&key)),
                Content::Absent(why) => writeln!(out, r#" data-absent="{}"></script>"#, escaped(&why)),
            }?;
        }
        Ok(())
    }

    fn add(&mut self, key: String, rank: Rank, asset: Asset) -> String {
        let place = (rank, self.0.len());
        let entry = self.0.entry(key.clone()).or_insert(Entry { asset, place });
        entry.place = entry.place.min(place);
        key
    }
}

impl Asset {
    /// A missing or damaged file says so in its place; one that leads outside the run is refused.
    fn content(&self) -> Result<Content> {
        match self.bytes() {
            Ok(bytes) => Ok(Content::Base64(STANDARD.encode(bytes))),
            Err(error) if error.is::<LeadsOutside>() => Err(error),
            Err(error) => Ok(Content::Absent(error.root_cause().to_string())),
        }
    }

    fn bytes(&self) -> Result<Vec<u8>> {
        Ok(match self {
            Self::Screenshot { run, path } => run.file(path)?,
            Self::Changes { run, before, after } => {
                let text = |path| anyhow::Ok(String::from_utf8_lossy(&run.file(path)?).into_owned());
                let changes = diff::dom_changes(&text(before)?, &text(after)?, &diff::Options::raw());
                gzip(&serde_json::to_vec(&changes)?)?
            }
            Self::Body { run, hash } => gzip(&run.body_start(hash, BODY_LIMIT + 1)?)?,
            Self::PageFile { run, path } => gzip(&run.file(path)?)?,
            Self::Json(json) => gzip(json)?,
        })
    }
}

/// It stays the same as a live run grows, and tells two runs apart without naming where they lie.
fn key(kind: &str, run: &Run, name: &str) -> String {
    let hash = sha256(format!("{}\n{name}", run.dir.display()).as_bytes());
    format!("{kind}-{hash:.20}")
}

/// The one format that every browser can undo unaided.
fn gzip(bytes: &[u8]) -> Result<Vec<u8>> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(bytes)?;
    Ok(encoder.finish()?)
}
