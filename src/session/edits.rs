//! Watches the project's files during a run, and records each edit to them as a step.
//!
//! The step begins at the first sign of an edit, so that what hot reload then does to the page belongs to it. Its patch
//! is worked out once the files have been left alone for a moment.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Weak};
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, Shared};
use notify::event::ModifyKind;
use notify::{Config, EventKind, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};
use tokio::sync::oneshot;

use super::live_run::LiveRun;
use crate::model::run::{ChangeToFile, FileChange, Message, MessageKind, edit_label};
use crate::record::{Recording, RunView};
use crate::store::code::{Content, Project, is_source};
use crate::system::clock;

/// An edit is over when no file has changed for this long.
const QUIET: Duration = Duration::from_millis(150);
/// An edit ends after this long even if files keep changing.
const MAX_EDIT: Duration = Duration::from_secs(3);
/// A file of data that changes this soon after a write was sent is taken to have been written by the app.
const AFTER_A_WRITE: Duration = Duration::from_secs(2);
/// At most this many files get a patch at the start of a run, and in each edit. The others are only named.
const MAX_PATCHED_FILES: usize = 200;
/// Files that appear after this many are not looked at, since a program and not a person is writing them.
const MAX_NEW_FILES: usize = 1000;
/// On Linux a recursive watch would enter every ignored folder. On macOS each watch is recursive anyway.
const WATCHES_EACH_FOLDER: bool = cfg!(target_os = "linux");

type Done<T> = Shared<BoxFuture<'static, Option<T>>>;

/// The handle on the thread that watches.
pub(super) struct EditWatch {
    news: Sender<News>,
    project: Done<Arc<Project>>,
    ended: Done<()>,
}

enum News {
    Changed(PathBuf),
    RunEnds,
}

struct Watching {
    run: Arc<LiveRun>,
    recording: Arc<Recording>,
    browsers: Weak<dyn RunView>,
    project: Arc<Project>,
    watcher: RecommendedWatcher,
    /// The latest version of each file that may differ from the commit.
    versions: HashMap<String, Content>,
    /// Whether git ignores each path that has appeared during the run.
    is_ignored: HashMap<String, bool>,
}

/// An edit that is still being made.
#[derive(Default)]
struct OpenEdit {
    paths: BTreeSet<String>,
    /// Takes the files to the step, once that has begun in some tab.
    step: Option<oneshot::Sender<Vec<FileChange>>>,
}

impl EditWatch {
    /// Records the project's uncommitted work and starts to watch, on a thread of its own.
    pub(super) fn start(run: Arc<LiveRun>, recording: Arc<Recording>, browsers: Weak<dyn RunView>) -> Self {
        let (news, inbox) = mpsc::channel();
        let (found, project) = oneshot::channel();
        let sender = news.clone();
        let thread = tokio::task::spawn_blocking(move || {
            let project = Arc::new(Project::find(run.writer.dir(), run.writer.manifest().git_commit)?);
            let watcher = watcher_of(&project, sender);
            let versions = record_uncommitted(&project, &run);
            let _ = found.send(project.clone());
            let cannot_watch = |error: &notify::Error| {
                let why = format!("edits to the project are not recorded, since its files cannot be watched: {error}");
                run.writer.message(Message::ours(MessageKind::Note, why));
            };
            let watching = Watching {
                watcher: watcher.inspect_err(cannot_watch).ok()?,
                is_ignored: HashMap::new(),
                run,
                recording,
                browsers,
                project,
                versions,
            };
            watching.until_run_ends(&inbox);
            Some(())
        });
        Self {
            news,
            project: project.map(Result::ok).boxed().shared(),
            ended: thread.map(|ended| ended.ok().flatten()).boxed().shared(),
        }
    }

    /// Resolves once the files are being watched, or it is known that the run is in no project.
    pub(super) async fn project(&self) -> Option<Arc<Project>> {
        self.project.clone().await
    }

    /// Records the edit that is under way, if there is one, and stops watching.
    pub(super) async fn finish(&self) {
        let _ = self.news.send(News::RunEnds);
        self.ended.clone().await;
    }
}

impl Drop for EditWatch {
    fn drop(&mut self) {
        let _ = self.news.send(News::RunEnds);
    }
}

fn watcher_of(project: &Project, news: Sender<News>) -> notify::Result<RecommendedWatcher> {
    let on_event = move |event: notify::Result<notify::Event>| {
        let Ok(event) = event else { return };
        if !matches!(
            event.kind,
            EventKind::Access(_) | EventKind::Modify(ModifyKind::Metadata(_))
        ) {
            for path in event.paths {
                let _ = news.send(News::Changed(path));
            }
        }
    };
    let mut watcher = RecommendedWatcher::new(on_event, Config::default().with_event_kinds(EventKindMask::CORE))?;
    if !WATCHES_EACH_FOLDER {
        watcher.watch(&project.root, RecursiveMode::Recursive)?;
        return Ok(watcher);
    }
    let mut folders = BTreeSet::from([Path::new("")]);
    folders.extend(
        project
            .files
            .iter()
            .flat_map(|path| Path::new(path).ancestors().skip(1)),
    );
    for folder in folders
        .into_iter()
        .map(|folder| project.root.join(folder))
        .filter(|folder| folder.is_dir())
    {
        watcher.watch(&folder, RecursiveMode::NonRecursive)?;
    }
    Ok(watcher)
}

/// Writes `code.jsonl`, and returns the versions that it read.
fn record_uncommitted(project: &Project, run: &LiveRun) -> HashMap<String, Content> {
    let redactor = &run.writer.redactor;
    let mut versions = HashMap::new();
    let mut changes = Vec::new();
    for path in project.uncommitted() {
        let content = project.read(&path);
        if project.commit.is_some() && changes.len() < MAX_PATCHED_FILES {
            changes.extend(project.committed(&path).change_to(&content, &path, redactor));
        } else if project.commit.is_some() {
            changes.push(content.described(&path, redactor));
        } else if is_source(&path) {
            // With no commit to differ from, every file would be a patch of its whole text.
            changes.push(FileChange {
                change: ChangeToFile::Added,
                ..content.described(&path, redactor)
            });
        }
        versions.insert(path, content);
    }
    run.writer.code(changes);
    versions
}

impl Watching {
    fn until_run_ends(mut self, inbox: &Receiver<News>) {
        while let Ok(News::Changed(first)) = inbox.recv() {
            let began = clock::now();
            let mut edit = OpenEdit::default();
            self.note(&first, &mut edit);
            let mut has_run_ended = false;
            while !edit.paths.is_empty() && !has_run_ended && clock::since(began) < MAX_EDIT {
                match inbox.recv_timeout(QUIET) {
                    Ok(News::Changed(file)) => self.note(&file, &mut edit),
                    Ok(News::RunEnds) => has_run_ended = true,
                    Err(_) => break,
                }
            }
            self.conclude(edit);
            if has_run_ended {
                return;
            }
        }
    }

    /// Adds a file or a new folder to the edit, unless it is no part of the project.
    fn note(&mut self, file: &Path, edit: &mut OpenEdit) {
        let Some(path) = self.project.path_of(file) else { return };
        if file.symlink_metadata().is_ok_and(|metadata| metadata.is_dir()) {
            return self.note_folder(&path, edit);
        }
        let is_known = self.project.files.contains(&path) || self.versions.contains_key(&path);
        if self.is_output(&path, is_known) || (!is_known && !self.admits_new(&path)) {
            return;
        }
        // A new file may be an editor's temporary one, and no page has loaded it.
        if is_known && edit.step.is_none() {
            edit.step = self.begin_step(edit_label([path.as_str()].into_iter()));
        }
        edit.paths.insert(path);
    }

    fn note_folder(&mut self, folder: &str, edit: &mut OpenEdit) {
        if !WATCHES_EACH_FOLDER || !self.admits_new(folder) {
            return;
        }
        let folder = self.project.root.join(folder);
        let _ = self.watcher.watch(&folder, RecursiveMode::NonRecursive);
        // These were made before the watch began.
        for entry in folder.read_dir().into_iter().flatten().flatten() {
            self.note(&entry.path(), edit);
        }
    }

    /// Whether the app, a test or a script has most likely written the file as it ran.
    fn is_output(&self, path: &str, is_known: bool) -> bool {
        let follows_a_write = self
            .run
            .guard
            .last_write()
            .is_some_and(|sent| clock::since(sent) < AFTER_A_WRITE);
        let is_new_outside_git = !is_known && self.project.commit.is_none();
        !is_source(path) && (follows_a_write || is_new_outside_git || self.run.writer.has_tests())
    }

    fn admits_new(&mut self, path: &str) -> bool {
        if self.is_ignored.len() >= MAX_NEW_FILES {
            return self.is_ignored.get(path) == Some(&false);
        }
        let is_ignored = self.is_ignored.entry(path.to_owned());
        !*is_ignored.or_insert_with(|| self.project.is_ignored(path))
    }

    /// Begins the step in each tab that is in use. Returns `None` if there is no such tab.
    fn begin_step(&self, label: String) -> Option<oneshot::Sender<Vec<FileChange>>> {
        let (sender, files) = oneshot::channel();
        let mut files = Some(files.map(Result::unwrap_or_default).boxed().shared());
        for recorder in self.browsers.upgrade()?.recorders() {
            recorder.begin_edit(&label, &mut files);
        }
        files.is_none().then_some(sender)
    }

    fn conclude(&mut self, edit: OpenEdit) {
        let redactor = &self.run.writer.redactor;
        let mut files = Vec::new();
        for path in edit.paths {
            // A new profile's first files can come before the sign that it is one.
            if self.project.is_in_browser_profile(&path) {
                continue;
            }
            let new = self.project.read(&path);
            let old = self.versions.remove(&path);
            if files.len() < MAX_PATCHED_FILES {
                let old = old.unwrap_or_else(|| self.project.committed(&path));
                files.extend(old.change_to(&new, &path, redactor));
            } else {
                files.push(new.described(&path, redactor));
            }
            if new != Content::Absent || self.project.files.contains(&path) {
                self.versions.insert(path, new);
            }
        }
        match edit.step {
            Some(step) => drop(step.send(files)),
            None if files.is_empty() => {}
            None => self.recording.add_edit(files),
        }
    }
}
