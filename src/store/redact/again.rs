//! Redacts a run's files once more, with the secrets that were learnt after they were written.
//!
//! A file that contains none of them is left as it is. Any other is replaced atomically, so the pass can be interrupted
//! and repeated.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs::{self, File};
use std::io::{BufRead, BufReader, BufWriter, Write};

use anyhow::{Context, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::files::{DRAFT, encode, put, put_body};
use super::flow::Flow;
use super::lessons::Probe;
use super::redactor::{Clean, Redactor, Scrub};
use crate::model::layout::{Layout, Spot};
use crate::model::run::*;
use crate::store::run::*;

/// The second pass over a run's files.
pub(super) struct SecondPass<'a> {
    pub(super) run: &'a Run,
    pub(super) redactor: &'a Redactor,
    /// A quick test that skips the files and lines that cannot contain one of those secrets.
    pub(super) probe: Probe,
}

/// What a stored body is, which decides how it is redacted.
enum BodyKind {
    Http { content_type: Option<String>, flow: Flow },
    SocketMessages,
}

/// The paths of the screenshot and the layout that were captured together with a DOM file (a snapshot of a page's
/// HTML).
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct ScreenshotFiles {
    screenshot: String,
    layout: Option<String>,
}

/// Maps the old name of each renamed file to its new one.
type Renames = HashMap<String, String>;

/// Covers a whole screenshot, provided that the screenshot's CSS width is passed as 1.
const WHOLE_PICTURE: Rect = Rect {
    x: 0.0,
    y: 0.0,
    width: 1.0,
    height: f64::MAX,
};

impl SecondPass<'_> {
    /// Redacts every file but `run.json`, which the caller writes.
    pub(super) fn redact_all(&self) -> Result<()> {
        self.redact_bodies_and_exchanges()?;
        let steps = self.run.steps()?;
        self.redact_captures(&steps)?;
        self.redact_steps(&steps)?;
        self.redact_log::<JournalEntry>(GUARD)?;
        self.redact_log::<Message>(CONSOLE)?;
        self.redact_log::<Test>(TESTS)?;
        self.redact_log::<FileChange>(CODE)?;
        self.redact_log::<Printed>(OUTPUT)
    }

    /// Bodies are stored under their hashes, so redacting one renames it, and the exchanges that refer to it are
    /// updated.
    fn redact_bodies_and_exchanges(&self) -> Result<()> {
        let mut kinds = self.body_kinds()?;
        let mut renames = Renames::new();
        for hash in self.stems_in("bodies", ".zst")? {
            let kind = kinds.remove(&hash).unwrap_or(BodyKind::Http {
                content_type: None,
                flow: Flow::Received,
            });
            let new_hash = self.redact_body(&hash, kind)?;
            if new_hash != hash {
                renames.insert(hash, new_hash);
            }
        }
        self.rewrite_log(NETWORK, &renames, body_hashes)?;
        for old_hash in renames.keys() {
            fs::remove_file(self.run.dir.join(format!("bodies/{old_hash}.zst")))?;
        }
        Ok(())
    }

    /// Maps the hash of each body in the network log to its kind.
    fn body_kinds(&self) -> Result<HashMap<String, BodyKind>> {
        let http = |headers: &Headers, flow| BodyKind::Http {
            content_type: header(headers, "content-type").map(Into::into),
            flow,
        };
        let mut kinds = HashMap::new();
        for exchange in self.run.exchanges()? {
            let exchange = exchange?;
            let bodies = [
                (exchange.request_body, http(&exchange.request_headers, Flow::Sent)),
                (exchange.response_body, http(&exchange.response_headers, Flow::Received)),
                (exchange.messages, BodyKind::SocketMessages),
            ];
            for (body, kind) in bodies {
                if let Some(hash) = body.and_then(|body| body.sha256) {
                    kinds.insert(hash, kind);
                }
            }
        }
        Ok(kinds)
    }

    /// Returns the hash under which the redacted body is stored.
    fn redact_body(&self, hash: &str, kind: BodyKind) -> Result<String> {
        let content = self.run.body_start(hash, u64::MAX)?;
        if !self.probe.may_contain_secret(&content) {
            return Ok(hash.into());
        }
        let new_hash = match kind {
            BodyKind::Http { content_type, flow } => {
                let redacted = self.redactor.body(&content, content_type.as_deref(), flow);
                put_body(&self.run.dir, &redacted)?
            }
            BodyKind::SocketMessages => {
                let messages = serde_json::Deserializer::from_slice(&content)
                    .into_iter()
                    .map_while(Result::ok);
                put_body(&self.run.dir, &self.redactor.socket_messages(messages))?
            }
        };
        Ok(new_hash)
    }

    /// Redacts the screenshots, DOM files and layouts. Screenshots come first, because the areas to paint are found
    /// from the secrets that are still in the DOM file, and the pass may be interrupted.
    fn redact_captures(&self, steps: &[Step]) -> Result<()> {
        let pictures_by_dom = self.pictures_by_dom(steps)?;
        let changed_layouts = self.changed_layouts()?;
        for (dom, pictures) in pictures_by_dom {
            let changed_dom = self.changed_dom(&dom)?;
            let spots = changed_dom.as_ref().map_or(&[][..], |(_, spots)| spots);
            for picture in pictures {
                let has_layout_changed = picture
                    .layout
                    .as_ref()
                    .is_some_and(|path| changed_layouts.contains_key(path));
                if changed_dom.is_some() || has_layout_changed {
                    self.paint(&picture, spots)?;
                }
            }
            if let Some((html, _)) = changed_dom {
                put(&self.run.dir, &dom, html.as_bytes())?;
            }
        }
        for (path, layout) in &changed_layouts {
            put(&self.run.dir, path, layout)?;
        }
        Ok(())
    }

    /// Groups the screenshots by the path of their DOM file. Several can share one, since an unchanged DOM is stored
    /// once.
    fn pictures_by_dom(&self, steps: &[Step]) -> Result<BTreeMap<String, BTreeSet<ScreenshotFiles>>> {
        let mut by_dom = BTreeMap::<_, BTreeSet<_>>::new();
        for capture in steps.iter().flat_map(Step::captures) {
            let picture = ScreenshotFiles {
                screenshot: capture.screenshot.clone(),
                layout: capture.layout.clone(),
            };
            by_dom.entry(capture.dom.clone()).or_default().insert(picture);
        }
        // A capture's files are written before its step's line, so the step log may not list them all.
        for stem in self.stems_in("steps", ".html")? {
            let picture = ScreenshotFiles {
                screenshot: format!("steps/{stem}.png"),
                layout: Some(format!("steps/{stem}.layout.json")),
            };
            by_dom
                .entry(format!("steps/{stem}.html"))
                .or_insert_with(|| [picture].into());
        }
        Ok(by_dom)
    }

    /// Returns the redacted content of each layout file that contains a secret, by its path.
    fn changed_layouts(&self) -> Result<BTreeMap<String, Clean<Vec<u8>>>> {
        let mut changed = BTreeMap::new();
        for stem in self.stems_in("steps", ".layout.json")? {
            let path = format!("steps/{stem}.layout.json");
            let stored = self.run.file(&path)?;
            if !self.probe.may_contain_secret(&stored) {
                continue;
            }
            let layout = Layout::from_json(&stored).with_context(|| format!("{path} is damaged"))?;
            let before = layout.to_json();
            let after = self.redactor.layout(layout);
            if before != *after {
                changed.insert(path, after);
            }
        }
        Ok(changed)
    }

    /// Returns the redacted content of a DOM file and the nodes that display its secrets, or `None` if nothing changes.
    fn changed_dom(&self, path: &str) -> Result<Option<(Clean<String>, Vec<Spot>)>> {
        let stored = String::from_utf8_lossy(&self.run.file(path)?).into_owned();
        if !self.probe.may_contain_secret(stored.as_bytes()) {
            return Ok(None);
        }
        let (html, spots) = self.redactor.page(&stored);
        Ok((*html != stored).then_some((html, spots)))
    }

    /// Paints over `spots` in a screenshot, and over any secret in its layout's pseudo-elements.
    fn paint(&self, picture: &ScreenshotFiles, spots: &[Spot]) -> Result<()> {
        if !self.run.dir.join(&picture.screenshot).exists() {
            return Ok(());
        }
        let layout = picture
            .layout
            .as_ref()
            .and_then(|path| Layout::from_json(&self.run.file(path).ok()?).ok());
        let (areas, css_width) = match layout {
            Some(layout) => (self.redactor.secret_areas(&layout, spots), layout.css_width()),
            None if spots.is_empty() => return Ok(()),
            // Without a layout the secret's position is unknown, so the whole screenshot is painted over.
            None => (vec![WHOLE_PICTURE], 1.0),
        };
        if !areas.is_empty() {
            let png = self.run.file(&picture.screenshot)?;
            put(
                &self.run.dir,
                &picture.screenshot,
                &Redactor::picture(&png, &areas, css_width)?,
            )?;
        }
        Ok(())
    }

    /// Redacts the step log. Capture files are named after their step's label, so a file whose name has a word that
    /// the redacted label lacks is renamed after the step's action, such as `click`.
    ///
    /// The stored label may be redacted already: a secret can be learnt after a step's files are named, and before its
    /// line is written.
    fn redact_steps(&self, steps: &[Step]) -> Result<()> {
        let mut renames = Renames::new();
        for step in steps {
            let label = self.redactor.text(&step.label);
            if !contains_marker(label.as_bytes()) {
                continue;
            }
            let harmless_words = format!("{} {label}", step.action).to_lowercase();
            let prefix = format!("steps/{:03}-", step.step);
            for path in step.captures().flat_map(Capture::paths) {
                if let Some((words, extension)) = path.strip_prefix(&prefix).and_then(|name| name.split_once('.'))
                    && !words.split('-').all(|word| harmless_words.contains(word))
                {
                    renames.insert(path.clone(), format!("{prefix}{}.{extension}", step.action));
                }
            }
        }
        for (old, new) in &renames {
            fs::rename(self.run.dir.join(old), self.run.dir.join(new))?;
        }
        self.rewrite_log(STEPS, &renames, capture_paths)
    }

    fn redact_log<T: Scrub + Serialize + DeserializeOwned>(&self, name: &str) -> Result<()> {
        self.rewrite_log::<T>(name, &Renames::new(), |_| Vec::new())
    }

    /// Rewrites the lines of a log that may contain a secret, or that refer to a renamed file. `files_of` returns the
    /// fields of a line that refer to files.
    fn rewrite_log<T: Scrub + Serialize + DeserializeOwned>(
        &self,
        name: &str,
        renames: &Renames,
        files_of: fn(&mut T) -> Vec<&mut String>,
    ) -> Result<()> {
        let path = self.run.dir.join(name);
        if !path.exists() {
            return Ok(());
        }
        let draft_path = self.run.dir.join(format!("{DRAFT}{name}"));
        let mut draft = BufWriter::new(File::create(&draft_path)?);
        let mut has_changed = false;
        for line in BufReader::new(self.run.open_file(name)?).split(b'\n') {
            let mut line = line?;
            line.push(b'\n');
            if let Some(rewritten) = self.rewritten_line(&line, renames, files_of)? {
                has_changed |= rewritten != line;
                line = rewritten;
            }
            draft.write_all(&line)?;
        }
        draft.flush()?;
        if has_changed {
            fs::rename(draft_path, path)?;
        } else {
            fs::remove_file(draft_path)?;
        }
        Ok(())
    }

    /// Returns `None` for a line that needs no rewriting.
    fn rewritten_line<T: Scrub + Serialize + DeserializeOwned>(
        &self,
        line: &[u8],
        renames: &Renames,
        files_of: fn(&mut T) -> Vec<&mut String>,
    ) -> Result<Option<Vec<u8>>> {
        let is_suspect = self.probe.may_contain_secret(line);
        if !is_suspect && renames.is_empty() {
            return Ok(None);
        }
        let Ok(mut value) = serde_json::from_slice::<T>(line) else {
            // A partly written last line is dropped. Readers ignore it anyway, and it may end in part of a secret.
            return Ok(Some(Vec::new()));
        };
        let mut refers_to_renamed_file = false;
        for file in files_of(&mut value) {
            if let Some(new_name) = renames.get(file) {
                file.clone_from(new_name);
                refers_to_renamed_file = true;
            }
        }
        if !is_suspect && !refers_to_renamed_file {
            return Ok(None);
        }
        Ok(Some(encode(&self.run.manifest.id, &[self.redactor.clean(value)])?))
    }

    /// Lists the files in `folder` whose names end with `ending`, and returns the names without it.
    fn stems_in(&self, folder: &str, ending: &str) -> Result<Vec<String>> {
        let folder = self.run.dir.join(folder);
        if !folder.exists() {
            return Ok(Vec::new());
        }
        let files = files_in(&folder)?;
        let stems = files.iter().filter_map(|name| name.strip_suffix(ending));
        Ok(stems.map(String::from).collect())
    }
}

fn body_hashes(exchange: &mut Exchange) -> Vec<&mut String> {
    let bodies = [
        &mut exchange.request_body,
        &mut exchange.response_body,
        &mut exchange.messages,
    ];
    bodies
        .into_iter()
        .flatten()
        .filter_map(|body| body.sha256.as_mut())
        .collect()
}

fn capture_paths(step: &mut Step) -> Vec<&mut String> {
    let mut paths = Vec::new();
    for capture in step.captures_mut() {
        paths.extend([&mut capture.screenshot, &mut capture.dom]);
        paths.extend(&mut capture.layout);
    }
    paths
}
