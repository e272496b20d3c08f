//! The HTML report's assets, which it decodes on demand: screenshots, captured pages, bodies, headers and DOM changes.
//! A report file embeds them after its script. The live page, which shows a run in progress, fetches them from its
//! server by key.

use std::collections::HashMap;
use std::io::Write;
use std::sync::Arc;

use anyhow::Result;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use flate2::Compression;
use flate2::write::GzEncoder;
use serde::Serialize;

use super::diff_json;
use super::page::escaped;
use crate::compare;
use crate::store::archive::progress;
use crate::store::run::{LeadsOutside, Run, sha256};

/// The report shows at most this many bytes of each request or response body.
pub(super) const BODY_LIMIT: u64 = 256_000;

/// The assets by their keys. An asset is read from its run only when it is asked for.
#[derive(Default)]
pub(crate) struct Assets(HashMap<String, Entry>);

struct Entry {
    asset: Asset,
    position: Position,
}

/// An asset's sort position in the file. A browser parses from the top, so earlier assets can be shown sooner.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Position {
    rank: Rank,
    /// How many assets were added before it.
    order: usize,
}

/// An asset's priority, highest first. Assets are written in this order, each while [`Rank::budget`] lasts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Rank {
    /// It counts towards no budget, as the pictures of a run that has no tests to choose from do not.
    Always,
    /// It shows a change for the first time, or the step at which a test failed.
    KeyPicture,
    /// Another picture or DOM change of a test that failed or changed.
    Picture,
    /// A body of a write, of a failed request, or of a request with a JSON response.
    ImportantBody,
    /// The DOM or the layout of a step that led to a failure.
    ImportantPage,
    OtherBody,
    OtherPage,
    PictureOfPassed,
    /// A body or a page of a test that passed.
    RestOfPassed,
}

/// An asset in the form in which the report's script receives it.
#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Content {
    /// The asset's bytes: PNG for a screenshot, and gzip for everything else.
    Base64(String),
    /// The asset is the same as the earlier one with this key.
    Same(String),
    /// The asset cannot be shown, for this reason.
    Absent(String),
}

/// The source of an asset's bytes. Paths are relative to the run's folder.
enum Asset {
    Screenshot {
        run: Arc<Run>,
        path: String,
    },
    /// The diff between the two DOM snapshots at these paths.
    Changes {
        run: Arc<Run>,
        before: String,
        after: String,
    },
    /// A request or response body, identified by its SHA-256 hash.
    Body {
        run: Arc<Run>,
        hash: String,
    },
    /// A captured page's DOM snapshot or layout file.
    PageFile {
        run: Arc<Run>,
        path: String,
    },
    Json(Vec<u8>),
}

impl Rank {
    /// An asset is left out once the report has this many bytes of those that count.
    fn budget(self) -> usize {
        match self {
            Self::Always => usize::MAX,
            Self::KeyPicture | Self::Picture => 28 << 20,
            Self::ImportantBody | Self::ImportantPage | Self::OtherBody | Self::OtherPage => 34 << 20,
            Self::PictureOfPassed | Self::RestOfPassed => 16 << 20,
        }
    }
}

impl Assets {
    /// Adds a screenshot, and returns its key.
    pub(super) fn screenshot(&mut self, run: &Arc<Run>, path: &str, rank: Rank) -> String {
        let asset = Asset::Screenshot {
            run: run.clone(),
            path: path.into(),
        };
        self.add(key("shot", run, path), rank, asset)
    }

    /// Adds the diff between two DOM snapshots, and returns its key.
    pub(super) fn changes(&mut self, run: &Arc<Run>, before: &str, after: &str, rank: Rank) -> String {
        let asset = Asset::Changes {
            run: run.clone(),
            before: before.into(),
            after: after.into(),
        };
        self.add(key("changes", run, &format!("{before}\n{after}")), rank, asset)
    }

    /// Adds a DOM snapshot or a layout file, and returns its key.
    pub(super) fn page_file(&mut self, run: &Arc<Run>, path: &str, rank: Rank) -> String {
        self.add(
            key("page", run, path),
            rank,
            Asset::PageFile {
                run: run.clone(),
                path: path.into(),
            },
        )
    }

    /// Adds a body. No key is returned, because the report's script builds `body-HASH` itself.
    pub(super) fn body(&mut self, run: &Arc<Run>, hash: &str, rank: Rank) {
        self.add(
            format!("body-{hash}"),
            rank,
            Asset::Body {
                run: run.clone(),
                hash: hash.into(),
            },
        );
    }

    /// Adds serialised JSON, and returns its key.
    pub(super) fn json(&mut self, json: Vec<u8>) -> String {
        self.add(format!("json-{}", sha256(&json)), Rank::Always, Asset::Json(json))
    }

    pub(crate) fn get(&self, key: &str) -> Result<Content> {
        match self.0.get(key) {
            Some(entry) => entry.asset.content(),
            None => Ok(Content::Absent("it is not in the run".into())),
        }
    }

    /// Yields every asset with its key, in file order. An asset that is over budget becomes [`Content::Absent`], and a
    /// duplicate of an earlier one becomes [`Content::Same`].
    pub(crate) fn all(&self) -> impl Iterator<Item = Result<(&str, Content)>> {
        let mut entries = Vec::from_iter(&self.0);
        entries.sort_by_key(|(_, entry)| entry.position);
        let mut first_key_by_hash = HashMap::new();
        let mut spent = 0;
        let bar = progress("writing the report", entries.len() as u64);
        bar.wrap_iter(entries.into_iter()).map(move |(key, entry)| {
            let key = key.as_str();
            let rank = entry.position.rank;
            if spent >= rank.budget() {
                let remedy = if matches!(entry.asset, Asset::Body { .. }) {
                    "export har"
                } else {
                    "report RUN --test TITLE"
                };
                return Ok((
                    key,
                    Content::Absent(format!(
                        "it would make the report too large; webwitness {remedy} has it"
                    )),
                ));
            }
            let content = entry.asset.content()?;
            if let Content::Base64(text) = &content {
                let first_key = *first_key_by_hash.entry(sha256(text.as_bytes())).or_insert(key);
                if first_key != key {
                    return Ok((key, Content::Same(first_key.to_owned())));
                }
                if rank != Rank::Always {
                    spent += text.len();
                }
            }
            Ok((key, content))
        })
    }

    /// Writes each asset as a `<script>` element that does not run.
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

    /// Returns the key. An asset that is added twice keeps the earlier of its two positions.
    fn add(&mut self, key: String, rank: Rank, asset: Asset) -> String {
        let position = Position {
            rank,
            order: self.0.len(),
        };
        let entry = self.0.entry(key.clone()).or_insert(Entry { asset, position });
        entry.position = entry.position.min(position);
        key
    }
}

impl Asset {
    /// Reads the asset. A missing or damaged file becomes [`Content::Absent`], but a path that escapes the run's folder
    /// is an error.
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
                let changes = compare::dom_changes(&text(before)?, &text(after)?, &compare::Options::raw());
                gzip(&serde_json::to_vec(&diff_json::dom_changes(&changes))?)?
            }
            // The extra byte lets the report's script detect that the body was cut off.
            Self::Body { run, hash } => gzip(&run.body_start(hash, BODY_LIMIT + 1)?)?,
            Self::PageFile { run, path } => gzip(&run.file(path)?)?,
            Self::Json(json) => gzip(json)?,
        })
    }
}

/// Builds an asset's key. It is stable while a live run grows. The run's folder is hashed into it, so that two runs get
/// different keys without revealing their paths.
fn key(kind: &str, run: &Run, name: &str) -> String {
    let hash = sha256(format!("{}\n{name}", run.dir.display()).as_bytes());
    format!("{kind}-{hash:.20}")
}

/// Gzip is the one format that every browser can decompress by itself.
fn gzip(bytes: &[u8]) -> Result<Vec<u8>> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(bytes)?;
    Ok(encoder.finish()?)
}
