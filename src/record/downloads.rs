//! Judges each download as it begins and again by its content, and records it when it ends.

use std::collections::{HashMap, HashSet, VecDeque};
use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use url::Url;

use super::page::parsed;
use super::recording::Recording;
use super::tab::Tab;
use crate::browser::cdp::Session;
use crate::browser::cdp::browser::CancelDownloadParams;
use crate::gate::Action;
use crate::locked::Locked;
use crate::policy::DownloadedFile;
use crate::run::{Download, Message, MessageKind, sha256_of};

/// A download begins right after its response, so few need be remembered.
const MAX_RESPONSES: usize = 256;
const SIGNATURE_BYTES: usize = 64;

pub(super) struct Downloads {
    recording: Arc<Recording>,
    root: Session,
    /// By the browser's id of each.
    under_way: Mutex<HashMap<String, Transfer>>,
    refused: Mutex<HashSet<String>>,
    /// The latest responses' addresses and `Content-Type`s, which the browser does not tell of a download.
    responses: Mutex<VecDeque<(String, String)>>,
}

struct Transfer {
    download: Download,
    url: Url,
    tab: Option<Arc<Tab>>,
    /// It cannot be paused, so a person is asked once it is whole.
    is_to_be_asked: bool,
}

impl Downloads {
    pub(super) fn new(recording: Arc<Recording>, root: Session) -> Self {
        let (under_way, refused, responses) = Default::default();
        Self { recording, root, under_way, refused, responses }
    }

    pub(super) fn note_response(&self, url: &str, content_type: &str) {
        let mut responses = self.responses.locked();
        responses.truncate(MAX_RESPONSES - 1);
        responses.push_front((url.into(), content_type.into()));
    }

    /// `in_frame` is the address of the frame that began it, with its tab.
    pub(super) fn began(&self, guid: String, address: &str, name: String, in_frame: Option<(String, Arc<Tab>)>) {
        let (page, tab) = in_frame.unzip();
        // A file that a page makes itself comes from that page.
        let url = Url::parse(address.trim_start_matches("blob:")).ok().filter(Url::has_host);
        let url = url.unwrap_or_else(|| parsed(page));
        let (origin, media_type) = (url.origin().ascii_serialization(), self.media_type(address, &name));
        let download = Download { name, origin, media_type, ..Download::default() };
        let mut transfer = Transfer { download, url, tab, is_to_be_asked: false };
        let gate = &self.recording.gate;
        transfer.is_to_be_asked = gate.has_own_driver() && gate.would_ask(transfer.action(&[]));
        if transfer.is_to_be_asked || self.admit(&guid, &transfer, &[]) {
            self.under_way.locked().insert(guid, transfer);
            return;
        }
        self.root.send(CancelDownloadParams::new(&guid));
        if let Some(tab) = transfer.tab {
            self.root.send(CancelDownloadParams { guid, browser_context_id: Some(tab.page.context.clone().into()) });
        }
    }

    /// A refused download may have finished all the same, and is then deleted.
    pub(super) fn ended(&self, guid: &str, is_complete: bool, path: Option<&str>, size: f64) {
        let transfer = self.under_way.locked().remove(guid);
        if let Some(mut transfer) = transfer {
            transfer.download.size = size as u64;
            // Opened now, since the client is about to move it.
            let file = path.and_then(|path| File::open(path).ok());
            let mut start = [0; SIGNATURE_BYTES];
            let length = file.as_ref().and_then(|file| file.read_at(&mut start, 0).ok()).unwrap_or_default();
            let start = &start[..length];
            let was_disguised = transfer.file(start).is_runnable() && !transfer.file(&[]).is_runnable();
            if transfer.is_to_be_asked {
                tokio::spawn(ask_about(
                    self.recording.clone(),
                    transfer,
                    start.to_vec(),
                    file,
                    path.map(PathBuf::from),
                    is_complete,
                ));
            } else if !was_disguised || self.admit(guid, &transfer, start) {
                record(&self.recording, transfer, file, is_complete);
            }
        }
        if self.is_refused(guid) {
            let _ = path.map(std::fs::remove_file);
        }
    }

    pub(super) fn is_refused(&self, guid: &str) -> bool {
        self.refused.locked().contains(guid)
    }

    /// As its origin stated it, or else as its name suggests.
    fn media_type(&self, url: &str, name: &str) -> String {
        let responses = self.responses.locked();
        let served = responses.iter().find(|(served, _)| Some(served.as_str()) == url.split('#').next());
        let stated = served.map(|(_, stated)| stated.as_str()).or(url.strip_prefix("data:"));
        match stated.and_then(|stated| stated.split([';', ',']).next()).filter(|stated| stated.contains('/')) {
            Some(stated) => stated.trim().to_ascii_lowercase(),
            None => mime_guess::from_path(name).first_or_octet_stream().to_string(),
        }
    }

    fn admit(&self, guid: &str, transfer: &Transfer, start: &[u8]) -> bool {
        let is_admitted = self.recording.gate.admit_action(transfer.action(start), transfer.step()).is_ok();
        self.refused.locked().extend((!is_admitted).then(|| guid.into()));
        is_admitted
    }
}

/// Meanwhile the file has no name, so that nothing can open it.
async fn ask_about(
    recording: Arc<Recording>,
    transfer: Transfer,
    start: Vec<u8>,
    mut file: Option<File>,
    path: Option<PathBuf>,
    is_complete: bool,
) {
    let _ = path.as_ref().map(std::fs::remove_file);
    let Download { name, media_type, size, .. } = &transfer.download;
    let warning = if transfer.file(&start).is_runnable() { ", a program or a script" } else { "" };
    let content = format!("{name} ({media_type}, {size} bytes{warning})");
    if recording.gate.ask_about(transfer.action(&start), &content, transfer.step()).await.is_ok() {
        let restore = |(file, path): (&mut File, PathBuf)| {
            std::io::copy(file, &mut File::create_new(&path)?).and_then(|_| File::open(path))
        };
        let restored = file.as_mut().zip(path).and_then(|it| restore(it).ok());
        record(&recording, transfer, restored, is_complete);
    }
}

fn record(recording: &Recording, Transfer { mut download, tab, .. }: Transfer, file: Option<File>, is_complete: bool) {
    let verb = if is_complete { "downloaded" } else { "gave up downloading" };
    let words = format!("{verb} {} from {}", download.name, download.origin);
    let (step, tab) = (tab.as_deref().and_then(Tab::cause), tab.as_deref().and_then(Tab::number));
    let writer = recording.writer.clone();
    recording.writes.spawn_blocking(move || {
        download.sha256 = file.and_then(|file| sha256_of(file).ok());
        let message = Message::ours(MessageKind::Download, words);
        writer.message(Message { step, tab, download: Some(download), ..message });
    });
}

impl Transfer {
    fn action<'a>(&'a self, start: &'a [u8]) -> Action<'a> {
        Action::Download { url: &self.url, file: self.file(start) }
    }

    fn step(&self) -> Option<u32> {
        self.tab.as_deref().and_then(Tab::cause)
    }

    fn file<'a>(&'a self, start: &'a [u8]) -> DownloadedFile<'a> {
        DownloadedFile { name: &self.download.name, media_type: &self.download.media_type, start }
    }
}
