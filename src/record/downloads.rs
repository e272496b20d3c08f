//! Checks each download against the policy, once when it begins and again when its content is known, and records it
//! when it ends.

use std::collections::{HashMap, HashSet, VecDeque};
use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use url::Url;

use super::page::url_or_blank;
use super::recording::Recording;
use super::tab::Tab;
use crate::guard::Action;
use crate::model::policy::DownloadedFile;
use crate::model::run::{Download, Message, MessageKind};
use crate::record::browser::cdp::Session;
use crate::record::browser::cdp::browser::CancelDownloadParams;
use crate::store::run::sha256_of;
use crate::system::locked::Locked;

/// A download begins right after its response, so few responses need be remembered.
const MAX_RESPONSES: usize = 256;
/// How much of a file's start is read to tell whether it is a program.
const SIGNATURE_BYTES: usize = 64;
/// Passed in place of a file's first bytes when it has not been downloaded yet.
const NO_SIGNATURE: &[u8] = &[];

pub(super) struct Downloads {
    recording: Arc<Recording>,
    root: Session,
    /// The downloads that have begun and not ended, by the browser's GUID of each.
    under_way: Mutex<HashMap<String, Transfer>>,
    /// The GUIDs of the downloads that the guard has refused.
    refused: Mutex<HashSet<String>>,
    /// The latest responses, newest first. The browser does not report a download's `Content-Type`.
    responses: Mutex<VecDeque<ServedResponse>>,
}

/// The frame that began a download.
pub(super) struct Initiator {
    pub(super) tab: Arc<Tab>,
    pub(super) frame_address: String,
}

#[derive(Clone, Copy)]
pub(super) enum DownloadEnd {
    Completed,
    Cancelled,
}

struct ServedResponse {
    url: String,
    content_type: String,
}

/// A download in progress.
struct Transfer {
    download: Download,
    /// The address by which the guard judges the download.
    url: Url,
    tab: Option<Arc<Tab>>,
    /// Whether a person must approve it. A download cannot be paused, so the person is asked once it has ended.
    needs_approval: bool,
}

/// The file of a download that has ended.
struct SavedFile {
    path: Option<PathBuf>,
    /// The open file, which stays readable when the client moves it or the recorder deletes it.
    handle: Option<File>,
    /// The file's first bytes.
    signature: Vec<u8>,
}

impl Downloads {
    pub(super) fn new(recording: Arc<Recording>, root: Session) -> Self {
        Self {
            recording,
            root,
            under_way: Mutex::default(),
            refused: Mutex::default(),
            responses: Mutex::default(),
        }
    }

    pub(super) fn note_response(&self, url: &str, content_type: &str) {
        let mut responses = self.responses.locked();
        responses.truncate(MAX_RESPONSES - 1);
        responses.push_front(ServedResponse {
            url: url.into(),
            content_type: content_type.into(),
        });
    }

    /// Judges a new download by its address, name and type, and cancels it if the guard refuses it.
    pub(super) fn began(&self, guid: String, address: &str, name: String, initiator: Option<Initiator>) {
        let url = match Url::parse(address.trim_start_matches("blob:")) {
            Ok(url) if url.has_host() => url,
            // A URL with no host, such as a `data:` URL, is attributed to the frame that started the download.
            _ => url_or_blank(initiator.as_ref().map(|initiator| initiator.frame_address.clone())),
        };
        let download = Download {
            origin: url.origin().ascii_serialization(),
            media_type: self.media_type(address, &name),
            name,
            ..Download::default()
        };
        let tab = initiator.map(|initiator| initiator.tab);
        let mut transfer = Transfer {
            download,
            url,
            tab,
            needs_approval: false,
        };
        let guard = &self.recording.guard;
        transfer.needs_approval = guard.has_own_driver() && guard.would_ask(transfer.action(NO_SIGNATURE));
        if transfer.needs_approval || self.admit(&guid, &transfer, NO_SIGNATURE) {
            self.under_way.locked().insert(guid, transfer);
        } else {
            self.cancel(guid, transfer.tab.as_deref());
        }
    }

    /// Judges an ended download by its content, and records it. A refused download may have finished before it could be
    /// cancelled, and is then deleted.
    pub(super) fn ended(&self, guid: &str, end: DownloadEnd, path: Option<&str>, size: f64) {
        let transfer = self.under_way.locked().remove(guid);
        if let Some(mut transfer) = transfer {
            transfer.download.size = size as u64;
            let file = SavedFile::open(path);
            if transfer.needs_approval {
                tokio::spawn(ask_for_approval(self.recording.clone(), transfer, file, end));
            } else if !transfer.is_disguised_program(&file.signature) || self.admit(guid, &transfer, &file.signature) {
                record(&self.recording, transfer, file.handle, end);
            }
        }
        if self.is_refused(guid)
            && let Some(path) = path
        {
            let _ = std::fs::remove_file(path);
        }
    }

    pub(super) fn is_refused(&self, guid: &str) -> bool {
        self.refused.locked().contains(guid)
    }

    /// Cancels a download. `Browser.cancelDownload` searches only one browser context, so this tries the default one
    /// and the tab's.
    fn cancel(&self, guid: String, tab: Option<&Tab>) {
        self.root.send(CancelDownloadParams::new(&guid));
        if let Some(tab) = tab {
            let browser_context_id = Some(tab.page.browser_context.clone().into());
            self.root.send(CancelDownloadParams {
                guid,
                browser_context_id,
            });
        }
    }

    /// The media type that a download's response or `data:` address states, or else the one that its name suggests.
    fn media_type(&self, url: &str, name: &str) -> String {
        let url_without_fragment = url.split('#').next().unwrap_or(url);
        let responses = self.responses.locked();
        let stated = match responses.iter().find(|response| response.url == url_without_fragment) {
            Some(response) => Some(response.content_type.as_str()),
            None => url.strip_prefix("data:"),
        };
        match stated.and_then(essence_of) {
            Some(essence) => essence,
            None => mime_guess::from_path(name).first_or_octet_stream().to_string(),
        }
    }

    /// Asks the guard whether the download is allowed, and remembers a refusal.
    fn admit(&self, guid: &str, transfer: &Transfer, signature: &[u8]) -> bool {
        let verdict = self
            .recording
            .guard
            .admit_action(transfer.action(signature), transfer.step());
        if verdict.is_err() {
            self.refused.locked().insert(guid.into());
        }
        verdict.is_ok()
    }
}

impl Transfer {
    fn action<'a>(&'a self, signature: &'a [u8]) -> Action<'a> {
        Action::Download {
            url: &self.url,
            file: self.file(signature),
        }
    }

    fn file<'a>(&'a self, signature: &'a [u8]) -> DownloadedFile<'a> {
        DownloadedFile {
            name: &self.download.name,
            media_type: &self.download.media_type,
            start: signature,
        }
    }

    /// Whether the file's content shows it to be a program, although its name and type did not.
    fn is_disguised_program(&self, signature: &[u8]) -> bool {
        self.file(signature).is_runnable() && !self.file(NO_SIGNATURE).is_runnable()
    }

    fn step(&self) -> Option<u32> {
        self.tab.as_deref().and_then(Tab::last_action)
    }
}

impl SavedFile {
    /// Opens the file at once, since the client is about to move it.
    fn open(path: Option<&str>) -> Self {
        let handle = path.and_then(|path| File::open(path).ok());
        let mut signature = vec![0; SIGNATURE_BYTES];
        let length = handle.as_ref().and_then(|file| file.read_at(&mut signature, 0).ok());
        signature.truncate(length.unwrap_or(0));
        Self {
            path: path.map(PathBuf::from),
            handle,
            signature,
        }
    }
}

/// Asks a person about a download, and records it if they approve. Meanwhile the file is unlinked, so that nothing
/// can open it.
async fn ask_for_approval(recording: Arc<Recording>, transfer: Transfer, file: SavedFile, end: DownloadEnd) {
    if let Some(path) = &file.path {
        let _ = std::fs::remove_file(path);
    }
    let Download {
        name, media_type, size, ..
    } = &transfer.download;
    let is_runnable = transfer.file(&file.signature).is_runnable();
    let warning = if is_runnable { ", a program or a script" } else { "" };
    let content = format!("{name} ({media_type}, {size} bytes{warning})");
    let action = transfer.action(&file.signature);
    if recording
        .guard
        .ask_about(action, &content, transfer.step())
        .await
        .is_err()
    {
        return;
    }
    let restored = match (file.handle, file.path) {
        (Some(unlinked), Some(path)) => restore(unlinked, &path).ok(),
        _ => None,
    };
    record(&recording, transfer, restored, end);
}

/// Copies an unlinked file back to its path, and opens the copy.
fn restore(mut unlinked: File, path: &Path) -> io::Result<File> {
    io::copy(&mut unlinked, &mut File::create_new(path)?)?;
    File::open(path)
}

/// Hashes the file in the background, and writes the download's message to the run.
fn record(recording: &Recording, transfer: Transfer, file: Option<File>, end: DownloadEnd) {
    let step = transfer.step();
    let tab = transfer.tab.as_deref().and_then(Tab::number);
    let mut download = transfer.download;
    let verb = match end {
        DownloadEnd::Completed => "downloaded",
        DownloadEnd::Cancelled => "gave up downloading",
    };
    let text = format!("{verb} {} from {}", download.name, download.origin);
    let writer = recording.writer.clone();
    recording.writes.spawn_blocking(move || {
        download.sha256 = file.and_then(|file| sha256_of(file).ok());
        writer.message(Message {
            step,
            tab,
            download: Some(download),
            ..Message::ours(MessageKind::Download, text)
        });
    });
}

/// The `type/subtype` at the start of a `Content-Type` or of the body of a `data:` address, in lower case.
///
/// This is more lenient than the `mime` crate, because the guard must judge a malformed type as its origin stated it.
fn essence_of(stated: &str) -> Option<String> {
    let essence = stated.split([';', ',']).next()?;
    essence.contains('/').then(|| essence.trim().to_ascii_lowercase())
}
