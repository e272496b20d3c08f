//! Judges each download as it begins and again by its content, and records it when it ends.

use std::collections::{HashMap, HashSet, VecDeque};
use std::fs::File;
use std::os::unix::fs::FileExt;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use url::Url;

use super::tab::Tab;
use super::{Recorder, text};
use crate::gate::Action;
use crate::locked::Locked;
use crate::policy::DownloadedFile;
use crate::run::{Download, Message, MessageKind, sha256_of};

/// A download begins right after its response, so few need be remembered.
const MAX_RESPONSES: usize = 256;
const SIGNATURE_BYTES: usize = 64;

#[derive(Default)]
pub(crate) struct Downloads {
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
}

impl Downloads {
    pub(crate) fn note_response(&self, url: &str, content_type: &str) {
        let mut responses = self.responses.locked();
        responses.truncate(MAX_RESPONSES - 1);
        responses.push_front((url.into(), content_type.into()));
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
}

impl Recorder {
    /// A refused download may have finished. It is deleted, and clients must not hear that it is there.
    pub(crate) fn download_as_told_to_clients(&self, mut progress: Value) -> Option<Value> {
        // A client's session may hear of it before ours.
        if progress["filePath"].is_string() {
            self.download_progressed(&progress);
        }
        let is_refused = self.downloads.refused.locked().contains(text(&progress["guid"]));
        (is_refused && progress["state"] == "completed").then(|| {
            progress["state"] = "canceled".into();
            progress
        })
    }

    pub(crate) fn download_began(&self, event: &Value) {
        let (id, name, address) = (text(&event["guid"]), text(&event["suggestedFilename"]), text(&event["url"]));
        let in_frame = |tab: Arc<Tab>| Some((tab.page.address_of(text(&event["frameId"]))?, tab));
        let (page, tab) = self.tabs().into_iter().find_map(in_frame).unzip();
        // A file that a page makes itself comes from that page.
        let url = Url::parse(address.trim_start_matches("blob:")).ok().filter(Url::has_host);
        let url = url.unwrap_or_else(|| super::parsed(page));
        let download = Download {
            name: name.into(),
            origin: url.origin().ascii_serialization(),
            media_type: self.downloads.media_type(address, name),
            ..Download::default()
        };
        let transfer = Transfer { download, url, tab };
        if self.admit_download(id, &transfer, &[]) {
            self.downloads.under_way.locked().insert(id.into(), transfer);
            return;
        }
        self.root.notify("Browser.cancelDownload", json!({ "guid": id }));
        if let Some(tab) = transfer.tab {
            self.root.notify("Browser.cancelDownload", json!({ "guid": id, "browserContextId": tab.page.context }));
        }
    }

    pub(crate) fn download_progressed(&self, event: &Value) {
        let (id, path) = (text(&event["guid"]), event["filePath"].as_str());
        if event["state"] == "inProgress" {
            return;
        }
        let transfer = self.downloads.under_way.locked().remove(id);
        if let Some(transfer) = transfer {
            // Opened now, since the client is about to move it.
            let file = path.and_then(|path| File::open(path).ok());
            let mut start = [0; SIGNATURE_BYTES];
            let length = file.as_ref().and_then(|file| file.read_at(&mut start, 0).ok()).unwrap_or_default();
            let start = &start[..length];
            let was_disguised = transfer.arrival(start).is_runnable() && !transfer.arrival(&[]).is_runnable();
            if !was_disguised || self.admit_download(id, &transfer, start) {
                self.record_download(transfer, file, event);
            }
        }
        if self.downloads.refused.locked().contains(id) {
            let _ = path.map(std::fs::remove_file);
        }
    }

    fn admit_download(&self, id: &str, transfer: &Transfer, start: &[u8]) -> bool {
        let action = Action::Download { url: &transfer.url, file: transfer.arrival(start) };
        let step = transfer.tab.as_ref().and_then(|tab| tab.cause());
        let is_admitted = self.recording.guarded.gate.admit_action(action, step).is_ok();
        self.downloads.refused.locked().extend((!is_admitted).then(|| id.into()));
        is_admitted
    }

    fn record_download(&self, Transfer { mut download, tab, .. }: Transfer, file: Option<File>, end: &Value) {
        download.size = end["receivedBytes"].as_f64().unwrap_or_default() as u64;
        let verb = if end["state"] == "completed" { "downloaded" } else { "gave up downloading" };
        let words = format!("{verb} {} from {}", download.name, download.origin);
        let (step, tab) = (tab.as_ref().and_then(|tab| tab.cause()), tab.and_then(|tab| tab.number()));
        let writer = self.recording.guarded.writer.clone();
        self.recording.steps.filing.spawn_blocking(move || {
            download.sha256 = file.and_then(|file| sha256_of(file).ok());
            writer.message(Message {
                step,
                tab,
                download: Some(download),
                ..Message::ours(MessageKind::Download, words)
            });
        });
    }
}

impl Transfer {
    fn arrival<'a>(&'a self, start: &'a [u8]) -> DownloadedFile<'a> {
        DownloadedFile { name: &self.download.name, media_type: &self.download.media_type, start }
    }
}
