//! Hands each of the browser's events to the part that it concerns. Nothing here waits.

use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::json;

use super::origins::STAND_IN_ERROR;
use super::page::{ExecutionContext, Frame, is_sensitive, own_script};
use super::recorder::Recorder;
use super::steps::{DomEvent, Input, Intent};
use super::tab::Tab;
use super::targets::{Kind, Target, WORLD};
use super::{console, udp};
use crate::browser::cdp::network::{GetResponseBodyParams, GetResponseBodyReturns};
use crate::browser::cdp::runtime::{EvaluateParams, RunIfWaitingForDebuggerParams};
use crate::browser::cdp::{self, Event, FrameInfo, Session};
use crate::clock;
use crate::locked::Locked;
use crate::run::{MARKER, Message, MessageKind, Source};

impl Recorder {
    pub(crate) fn on_event(&self, session: &str, event: Event) {
        let target = self.targets.get(session);
        let (gate, tab) = (&self.recording.gate, target.as_ref().and_then(|target| target.tab.as_deref()));
        if let Event::RequestSent { request_id, request: cdp::Request { url, .. }, .. }
        | Event::SocketCreated { request_id, url } = &event
        {
            self.origins.requested(request_id, url);
        }
        match (event, &target) {
            (Event::Attached { session_id, target_info, waiting_for_debugger }, parent) => {
                self.targets.attached(parent.as_ref(), &session_id, target_info, waiting_for_debugger);
            }
            (Event::Detached { session_id }, _) => self.targets.detached(&session_id),
            (Event::DownloadBegan { guid, frame_id, url, suggested_filename }, _) => {
                let in_frame =
                    self.targets.tabs().into_iter().find_map(|tab| Some((tab.page.address_of(&frame_id)?, tab)));
                self.downloads.began(guid, &url, suggested_filename, in_frame);
            }
            (Event::DownloadProgress { guid, state, received_bytes, file_path }, _) if state != "inProgress" => {
                self.downloads.ended(&guid, state == "completed", file_path.as_deref(), received_bytes);
            }
            (
                event @ (Event::ConsoleCalled { .. } | Event::ExceptionThrown { .. } | Event::LogEntry { .. }),
                Some(_),
            ) => {
                console::message(event, &self.recording.writer.redactor).into_iter().for_each(|it| self.say(tab, it));
            }
            (Event::WorkersUpdated { versions }, _) => {
                let retired = versions.iter().filter(|version| version.status == "redundant");
                retired.for_each(|version| self.targets.leave_worker(&version.target_id));
            }
            (Event::WebTransportCreated { url }, Some(_)) => udp::journal(gate, "WebTransport", &url, tab),
            (Event::BindingCalled { name, payload, .. }, Some(_)) if name == udp::BINDING => {
                udp::journal(gate, "WebRTC", &payload, tab);
            }
            // A service worker starts afresh each time that it is woken.
            (Event::Restarted {}, Some(target)) if target.kind == Kind::Worker => {
                self.targets.set_up(target, 0);
                target.session.send(RunIfWaitingForDebuggerParams {});
            }
            (event, Some(target @ Target { tab: Some(tab), .. })) => self.on_tab_event(event, target, tab),
            _ => {}
        }
    }

    fn on_tab_event(&self, event: Event, target: &Target, tab: &Arc<Tab>) {
        let (page, session) = (&tab.page, target.session.clone());
        let is_ours = |context: &ExecutionContext| context.session.id == target.session.id;
        match event {
            Event::ContextCreated { context } => {
                let (is_observer, owner) = (context.name == WORLD, context.aux_data);
                if is_observer || target.kind == Kind::Worker || owner.is_default {
                    let (id, unique_id, frame) = (context.id, context.unique_id, owner.frame_id);
                    page.contexts.locked().push(ExecutionContext { session, id, unique_id, frame, is_observer });
                }
            }
            Event::ContextDestroyed { execution_context_unique_id: id } => {
                page.contexts.locked().retain(|context| !(is_ours(context) && context.unique_id == id));
            }
            Event::ContextsCleared {} => page.contexts.locked().retain(|context| !is_ours(context)),
            Event::BindingCalled { name, payload, execution_context_id: id } if name == WORLD => {
                let context = page.contexts(|context| is_ours(context) && context.id == id).pop();
                if let Ok(event) = cdp::parse(&payload) {
                    let frame = context.map_or(target.id.clone(), |context| context.frame);
                    self.on_dom_event(DomEvent { frame, ..event }, tab);
                }
            }
            Event::FrameNavigated { frame } => {
                if frame.unreachable_url.is_some() && frame.id == page.id {
                    self.mend_error_page(&frame, &session);
                }
                navigated(frame, target, tab);
            }
            // What a client waits for here is the machine, and the navigation has moved the clock already.
            Event::Loaded {} if target.kind == Kind::Page => {
                self.idle_since.locked().iter_mut().for_each(|since| *since = clock::now())
            }
            Event::NavigatedWithinDocument { frame_id, url } => {
                page.frames.locked().entry(frame_id).and_modify(|frame| frame.url = url);
                tab.changed();
            }
            Event::FrameAttached { frame_id, parent_frame_id: parent } => {
                page.frames.locked().entry(frame_id).or_insert(Frame { parent, url: "about:blank".into(), session });
            }
            Event::FrameDetached { frame_id, reason } if reason != "swap" => {
                drop(page.frames.locked().remove(&frame_id))
            }
            Event::NavigationRequested { disposition } if disposition == "currentTab" => {
                page.traffic.locked().expect_navigation();
            }
            Event::DialogOpened { r#type: kind, message, .. } => {
                let dialog = format!("{kind} \"{message}\"");
                self.say(Some(tab), Message::ours(MessageKind::Dialog, &dialog));
                *page.dialog.locked() = Some(dialog);
                tab.handle(Input::DialogOpened);
            }
            Event::DialogClosed { result: is_accepted, user_input } => {
                let Some(dialog) = page.dialog.locked().take() else { return };
                let redactor = &self.recording.writer.redactor;
                let question = dialog.strip_prefix("prompt ").filter(|_| is_accepted);
                let is_secret =
                    question.is_some_and(|words| words.split(' ').any(|word| redactor.is_secret_name(word)));
                let answer = question.map(|_| if is_secret { MARKER.into() } else { user_input });
                tab.handle(Input::DialogClosed(Intent::dialog(&dialog, is_accepted, answer).into()));
            }
            Event::Crashed {} if target.kind == Kind::Page => {
                self.say(Some(tab), Message::ours(MessageKind::Gap, "the tab crashed"));
                page.has_crashed.send_replace(true);
            }
            Event::Restarted {} if target.kind == Kind::Page => drop(page.has_crashed.send_replace(false)),
            event => self.on_network_event(event, target, tab),
        }
    }

    fn mend_error_page(&self, frame: &FrameInfo, session: &Session) {
        let Some(failure) = self.origins.failure_of(&frame.loader_id) else { return };
        let (names, cause) =
            (json!([STAND_IN_ERROR, failure.name]), json!(self.recording.writer.redactor.text(&failure.cause)));
        session
            .send(EvaluateParams::new(own_script(&format!("({})({names}, {cause})", include_str!("error-page.js")))));
    }

    fn on_network_event(&self, event: Event, target: &Target, tab: &Arc<Tab>) {
        let (step, network) = (tab.cause(), self.recording.network.clone());
        let exchange = tab.with_traffic(|traffic| traffic.on_event(&event, step));
        let Some(exchange) = exchange else { return };
        let body = match event {
            Event::LoadingFinished { request_id } if exchange.source != Source::Cache => {
                Some(target.session.call(GetResponseBodyParams::new(request_id)))
            }
            _ => None,
        };
        let body = async move { decoded(body?.await.ok()?) };
        self.recording.writes.spawn(async move { network.add(exchange, body.await).await });
    }

    fn on_dom_event(&self, mut event: DomEvent, tab: &Arc<Tab>) {
        let element = &mut event.element;
        element.is_masked |= tab.page.address_of(&event.frame).is_some_and(|address| is_sensitive(&address));
        let redactor = &self.recording.writer.redactor;
        let is_named = element.identifiers.iter().chain([&element.name]).any(|name| redactor.is_secret_name(name));
        element.is_masked |= element.is_field && is_named;
        if let ("input", [value]) = (event.kind.as_str(), &event.values[..])
            && (element.holds_secret() || self.recording.is_paused())
        {
            redactor.learn_typed(
                value,
                element.identifiers.get(..2).filter(|_| element.holds_secret()).unwrap_or_default(),
            );
        }
        match event.kind.as_str() {
            "changed" => tab.changed(),
            "flash" if event.element.is_masked => {}
            "flash" => self.say(
                Some(tab),
                Message { shown_ms: event.shown_ms, ..Message::ours(MessageKind::Flash, event.values.concat()) },
            ),
            "focusin" => {
                tab.page.focused_frame.locked().clone_from(&event.frame);
                tab.handle(Input::DomEvent(event));
            }
            _ => tab.handle(Input::DomEvent(event)),
        }
    }

    fn say(&self, tab: Option<&Tab>, message: Message) {
        let (step, tab) = (tab.and_then(Tab::cause), tab.and_then(Tab::number));
        self.recording.network.date_check().message(&message);
        self.recording.writer.message(Message { step, tab, ..message });
    }
}

fn navigated(frame: FrameInfo, target: &Target, tab: &Arc<Tab>) {
    let (page, session) = (&tab.page, target.session.clone());
    let (is_main, url) = (frame.id == page.id, frame.unreachable_url.unwrap_or(frame.url) + &frame.url_fragment);
    let mut frames = page.frames.locked();
    frames.retain(|_, frame| !is_main || frame.session.id != session.id);
    frames.insert(frame.id, Frame { parent: frame.parent_id, url, session });
    drop(frames);
    if is_main {
        tab.with_traffic(|traffic| traffic.document_replaced(&frame.loader_id));
        target.clock.iter().for_each(|clock| clock.document_began(&target.session.id));
    }
    tab.changed();
}

fn decoded(GetResponseBodyReturns { body, base64_encoded }: GetResponseBodyReturns) -> Option<Vec<u8>> {
    if base64_encoded { BASE64_STANDARD.decode(body).ok() } else { Some(body.into()) }
}
