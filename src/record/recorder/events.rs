//! Passes each of the browser's events to the part of the recorder that it concerns.
//!
//! This runs on the task that reads the browser's pipe, so nothing here waits.

use super::Recorder;
use crate::record::browser::cdp::Event;
use crate::record::browser::cdp::runtime::RunIfWaitingForDebuggerParams;
use crate::record::downloads::{DownloadEnd, Initiator};
use crate::record::tab::Tab;
use crate::record::targets::{Target, TargetKind};
use crate::record::udp;

impl Recorder {
    /// Handles an event that came on one of the recorder's own sessions.
    pub(crate) fn on_event(&self, session: &str, event: Event) {
        let target = self.targets.get(session);
        match &event {
            Event::RequestSent {
                request_id, request, ..
            } => self.origins.requested(request_id, &request.url),
            Event::SocketCreated { request_id, url } => self.origins.requested(request_id, url),
            _ => {}
        }
        match event {
            Event::Attached {
                session_id,
                target_info,
                waiting_for_debugger,
            } => {
                let parent = target.as_ref();
                self.targets
                    .attached(parent, &session_id, target_info, waiting_for_debugger);
            }
            Event::Detached { session_id } => self.targets.detached(&session_id),
            Event::DownloadBegan {
                guid,
                frame_id,
                url,
                suggested_filename,
            } => {
                let initiator = self.download_initiator(&frame_id);
                self.downloads.began(guid, &url, suggested_filename, initiator);
            }
            Event::DownloadProgress {
                guid,
                state,
                received_bytes,
                file_path,
            } if state != "inProgress" => {
                let end = match state.as_str() {
                    "completed" => DownloadEnd::Completed,
                    _ => DownloadEnd::Cancelled,
                };
                self.downloads.ended(&guid, end, file_path.as_deref(), received_bytes);
            }
            Event::WorkersUpdated { versions } => {
                for version in versions {
                    if version.status == "redundant" {
                        self.targets.detach_from_worker(&version.target_id);
                    }
                }
            }
            event => {
                if let Some(target) = &target {
                    self.on_target_event(event, target);
                }
            }
        }
    }

    /// Handles an event of a page, a frame or a worker, which may belong to no tab.
    fn on_target_event(&self, event: Event, target: &Target) {
        let guard = &self.recording.guard;
        let tab = target.tab.as_deref();
        let coverage = self.recording.coverage.as_ref();
        match event {
            Event::ScriptParsed(script) if let Some(coverage) = coverage => {
                coverage.script_parsed(&target.session, &target.id, script);
            }
            Event::StyleSheetAdded { header } if let Some(coverage) = coverage => {
                coverage.sheet_added(&target.session, &target.id, header);
            }
            Event::Paused { .. } if let Some(coverage) = coverage => coverage.paused(&target.session),
            Event::ConsoleCalled { .. } | Event::ExceptionThrown { .. } | Event::LogEntry { .. } => {
                let step = tab.and_then(Tab::last_action);
                self.recording.console.add(event, step, tab.and_then(Tab::number));
            }
            Event::WebTransportCreated { url } => udp::journal(guard, "WebTransport", &url, tab),
            Event::BindingCalled { name, payload, .. } if name == udp::BINDING => {
                udp::journal(guard, "WebRTC", &payload, tab);
            }
            // A service worker gets a new global scope each time that it restarts, so it must be set up again.
            Event::Restarted {} if target.kind == TargetKind::Worker => {
                self.targets.set_up(target, 0);
                target.session.send(RunIfWaitingForDebuggerParams {});
            }
            event => {
                if let Some(tab) = &target.tab {
                    self.on_tab_event(event, target, tab);
                }
            }
        }
    }

    fn download_initiator(&self, frame: &str) -> Option<Initiator> {
        self.targets.tabs().into_iter().find_map(|tab| {
            let frame_address = tab.page.address_of(frame)?;
            Some(Initiator { tab, frame_address })
        })
    }
}
