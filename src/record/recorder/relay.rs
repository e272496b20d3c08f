//! The recorder's methods for the relay, which forwards CDP messages between a client and the browser. The relay
//! reports the client's commands here, and looks up facts about its targets.

use std::sync::Arc;

use url::Url;

use super::{ATTACH_WAIT, Recorder};
use crate::model::run::{Message, MessageKind, Rect, Unrecorded};
use crate::record::browser::cdp::page::GetNavigationHistoryParams;
use crate::record::browser::cdp::runtime::CallFunctionOnParams;
use crate::record::browser::cdp::{self, Evaluation, Session};
use crate::record::client_state::ClientState;
use crate::record::command::{Closing, CommandKind};
use crate::record::downloads::DownloadEnd;
use crate::record::interceptions::Resolution;
use crate::record::page::{is_sensitive, url_or_blank};
use crate::record::setup::{self, Effect};
use crate::record::steps::{Command, Gesture, Navigation};
use crate::record::tab::{InFlight, Tab};
use crate::record::test_log::Ancestry;
use crate::system::locked::Locked;

impl Recorder {
    /// Delays a client's command, for a limited time, until the page state that it would change has been captured. Most
    /// commands are not delayed at all. The caller drops the result when the browser has answered.
    pub(crate) async fn delay(
        &self,
        client: &Arc<ClientState>,
        target: &str,
        session: &str,
        kind: &CommandKind,
    ) -> Option<InFlight> {
        match kind {
            CommandKind::None | CommandKind::OpenTab(_) => None,
            CommandKind::Script(script) => match script.purpose.gesture() {
                Some(gesture) => {
                    let tab = self.driven_tab(client, target).await?;
                    Some(tab.delay(Command::Act(gesture)).await)
                }
                None => self.delay_script(client, target, script).await,
            },
            CommandKind::Resume => {
                self.attached_tab(target).await;
                self.targets.freeze_tabless_worker(target, &self.root.sibling(session));
                None
            }
            CommandKind::Act(gesture) => {
                let tab = self.driven_tab(client, target).await?;
                let in_flight = tab.delay(Command::Act(gesture.clone())).await;
                if matches!(gesture, Gesture::Navigate(_)) {
                    self.read_coverage(|other| other.page.id == tab.page.id).await;
                }
                Some(in_flight)
            }
            CommandKind::Aim(object_id) => {
                let tab = self.driven_tab(client, target).await?;
                let session = self.root.sibling(session);
                let prepare = Command::Act(Gesture::Prepare { is_scroll: false });
                Some(
                    tab.delay_aimed(prepare, || is_hovered(session, object_id.clone()))
                        .await,
                )
            }
            CommandKind::Traverse(entry_id) => {
                let tab = self.driven_tab(client, target).await?;
                let distance = distance_in_history(&tab.page.session, *entry_id).await;
                let navigation = Navigation::History(distance.unwrap_or_default());
                let in_flight = tab.delay(Command::Act(Gesture::Navigate(navigation))).await;
                self.read_coverage(|other| other.page.id == tab.page.id).await;
                Some(in_flight)
            }
            // Clients size a popup while it waits for its debugger, when it cannot be captured.
            CommandKind::ResizeWindow if self.targets.client_pauses.is_paused(target) => None,
            CommandKind::ResizeWindow => {
                let tab = self.targets.tab_of(target)?;
                Some(tab.delay(Command::Finish).await)
            }
            CommandKind::Screenshot => {
                let tab = self.attached_tab(target).await?;
                Some(tab.delay(Command::Screenshot).await)
            }
            CommandKind::ShowTab(named) => {
                let tab = self.named_tab(target, named.as_deref()).await?;
                if !self.is_switch_to(client, &tab) {
                    return None;
                }
                *tab.page.driver.locked() = Arc::downgrade(client);
                Some(tab.delay(Command::Act(Gesture::ShowTab)).await)
            }
            CommandKind::Close(Closing::Tab(named)) => {
                self.targets.detach_from_worker(named.as_deref().unwrap_or(target));
                let tab = self.named_tab(target, named.as_deref()).await?;
                let in_flight = tab.delay(Command::Close).await;
                self.read_coverage(|other| other.page.id == tab.page.id).await;
                Some(in_flight)
            }
            CommandKind::Close(Closing::Context(id)) => {
                self.finish_tabs(|tab| tab.page.browser_context == *id).await;
                self.read_coverage(|tab| tab.page.browser_context == *id).await;
                client.contexts.locked().remove(id);
                None
            }
            CommandKind::Close(Closing::Browser) => {
                self.finish().await;
                None
            }
        }
    }

    /// Notes that a client has sent a command. The time since its last response counts as a wait on the frozen clocks
    /// of the tabs that it drives.
    pub(crate) fn client_spoke(&self, client: &Arc<ClientState>) {
        let Some(silence) = client.end_silence() else { return };
        for clock in self.targets.clocks_of(|tab| tab.page.is_driven_by(client)) {
            clock.client_waited(silence);
        }
    }

    /// Ends the steps of the tabs that a leaving client has driven, and of those that will close with it.
    pub(crate) async fn client_leaves(&self, client: &Arc<ClientState>) {
        let contexts = client.contexts.locked().clone();
        self.finish_tabs(|tab| tab.page.is_driven_by(client) || contexts.contains(&tab.page.browser_context))
            .await;
        self.read_coverage(|tab| contexts.contains(&tab.page.browser_context))
            .await;
    }

    /// Notes that a client has attached to a new target that is waiting for a debugger, and has yet to resume it.
    pub(crate) fn client_paused(&self, target: &str, session: &str) {
        self.targets.client_pauses.begin(target, session);
    }

    /// Notes that a client has resumed the target of this session, or has detached from it.
    pub(crate) fn client_resumed(&self, session: &str) {
        self.targets.client_pauses.end(session);
    }

    /// Notes which of the test workers that share this browser is acting on the target's tab.
    pub(crate) fn claim(&self, target: &str, worker: &Ancestry) {
        if let Some(tab) = self.targets.tab_of(target) {
            tab.page.client.locked().clone_from(worker);
        }
    }

    /// Notes that a test worker is opening a tab in this browser context, or else in the default one.
    pub(crate) fn claim_next_tab(&self, context: Option<&str>, worker: &Ancestry) {
        self.targets.expect_tab(context, worker);
    }

    /// Notes any setting that a client's command applies, such as emulation or cookies. The tab's next step records it.
    /// A browser-wide setting goes on the next step of any tab.
    pub(crate) fn note_setup(&self, target: &str, method: &str, params: &str) {
        if let Some(effect) = setup::effect_of(method, params) {
            self.note_effect(target, method, effect);
        }
    }

    /// Notes that the browser has paused one of this target's requests for a client to intercept. `is_sent` says that
    /// the request has reached the network already, and is paused at its response.
    pub(crate) fn request_paused(&self, target: &str, id: String, request: &cdp::Request, is_sent: bool) {
        let step = self
            .step_in(target)
            .or_else(|| self.tab_of_last_action()?.last_action());
        self.interceptions.pause(id, request, step, is_sent);
    }

    /// Handles a client's command in case it fulfils, fails or continues an intercepted request.
    pub(crate) fn request_resolved(&self, target: &str, method: &str, params: &str) {
        if self.interceptions.resolve(method, params) == Some(Resolution::Rewritten) {
            self.note_effect(target, method, Effect::Unrecorded(Unrecorded::Rewrite));
        }
    }

    /// Notes that a client has created the browser context with this id.
    pub(crate) fn context_made(&self, client: &ClientState, id: &str) {
        client.contexts.locked().insert(id.into());
        self.recording.steps.note_incognito_context(id);
    }

    /// Records a gap: something on a client's connection could not be recorded, or could not be delivered to the
    /// client.
    pub(crate) fn note_gap(&self, why: String) {
        self.recording.writer.message(Message::ours(MessageKind::Gap, why));
    }

    /// Whether a download was refused, and so deleted. A client's session may get the download's last event before the
    /// recorder's session does, so a finished `file` is checked here.
    pub(crate) fn is_download_refused(&self, guid: &str, file: Option<&str>, size: f64) -> bool {
        if file.is_some() {
            self.downloads.ended(guid, DownloadEnd::Completed, file, size);
        }
        self.downloads.is_refused(guid)
    }

    /// The id of the browser context of the target's tab.
    pub(crate) async fn context_of(&self, target: &str) -> Option<String> {
        let tab = self.attached_tab(target).await?;
        Some(tab.page.browser_context.clone())
    }

    /// The URL that the policy should attribute this frame's actions to.
    ///
    /// For a frame with no site of its own, such as `about:blank`, and for a dedicated worker, this is the tab's URL.
    /// For a shared worker or a service worker it is the URL of the script.
    pub(crate) fn address_of(&self, target: &str, frame: &str) -> Url {
        let in_tab = self.targets.tab_of(target).map(|tab| match tab.page.address_of(frame) {
            Some(address) if !address.starts_with("about:") => address,
            _ => tab.page.address(),
        });
        url_or_blank(self.targets.worker_address(target).or(in_tab))
    }

    /// The address of the frame that has the keyboard focus.
    pub(crate) fn focused_address(&self, target: &str) -> Url {
        let tab = self.targets.tab_of(target);
        url_or_blank(tab.map(|tab| tab.page.frames.focused_address()))
    }

    /// The ids of the tab's frames that show a sign-in or payment page.
    pub(crate) fn sensitive_frames(&self, target: &str) -> Vec<String> {
        let Some(tab) = self.targets.tab_of(target) else {
            return Vec::new();
        };
        let frames = tab.page.frames.addresses().into_iter();
        frames
            .filter(|frame| is_sensitive(&frame.url))
            .map(|frame| frame.id)
            .collect()
    }

    /// Where a subframe may be in its tab's viewport.
    pub(crate) async fn frame_rect(&self, target: &str, frame: &str) -> Option<Rect> {
        let tab = self.targets.tab_of(target)?;
        tab.page.frames.possible_area_of(frame, None).await
    }

    fn note_effect(&self, target: &str, method: &str, effect: Effect) {
        let Some(tab) = self.targets.tab_of(target) else {
            let is_for_whole_browser = target.is_empty();
            if is_for_whole_browser && let Effect::Unrecorded(what) = effect {
                self.recording.unrecorded.locked().insert(what);
            }
            return;
        };
        // Clients repeat a tab's emulation in the session of each of its frames.
        let is_repeat = matches!(effect, Effect::Emulates(_)) && tab.page.id != target;
        if !is_repeat {
            tab.page.setup.locked().note(method, effect);
        }
    }

    /// The tab of the target that a command names, or else of the target that the command was sent to.
    async fn named_tab(&self, sent_to: &str, named: Option<&str>) -> Option<Arc<Tab>> {
        let own_tab = self.attached_tab(sent_to).await;
        match named {
            Some(named) => self.targets.tab_of(named),
            None => own_tab,
        }
    }

    /// The target's tab, which this client drives from here on.
    async fn driven_tab(&self, client: &Arc<ClientState>, target: &str) -> Option<Arc<Tab>> {
        let tab = self.attached_tab(target).await?;
        *tab.page.driver.locked() = Arc::downgrade(client);
        Some(tab)
    }

    /// Whether bringing this tab to the front is a switch: it already has steps, and the client's last action was in
    /// another tab.
    fn is_switch_to(&self, client: &Arc<ClientState>, tab: &Arc<Tab>) -> bool {
        let mut own_tabs = self.targets.tabs();
        own_tabs.retain(|own| own.page.is_driven_by(client) || own.page.driver().is_none());
        let last_used = own_tabs.iter().max_by_key(|own| (own.last_action(), own.page.ordinal));
        tab.number().is_some() && last_used.is_some_and(|last| !Arc::ptr_eq(last, tab))
    }
}

/// Whether the pointer is over the element that has `object_id` in `session`.
async fn is_hovered(session: Session, object_id: String) -> bool {
    let question = CallFunctionOnParams {
        object_id: Some(object_id.into()),
        return_by_value: Some(true),
        silent: Some(true),
        ..CallFunctionOnParams::new("function () { return this.matches?.(':hover') }")
    };
    let answer = session.call_as::<Evaluation>(question).await;
    answer.is_ok_and(|answer| answer.result.value == true)
}

/// How far an entry of the tab's history is ahead of the current one. An earlier entry gives a negative number.
async fn distance_in_history(session: &Session, entry_id: i64) -> Option<i64> {
    let answer = session.within(ATTACH_WAIT).call_as(GetNavigationHistoryParams {});
    let history: cdp::History = answer.await.ok()?;
    let index = history.entries.iter().position(|entry| entry.id == entry_id)?;
    Some(index as i64 - history.current_index)
}
