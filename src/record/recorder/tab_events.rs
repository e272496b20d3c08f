//! Applies the events of a tab, its frames and its workers to the tab's [`Page`] and to the state machine that detects
//! its steps. Nothing here waits.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::json;

use super::Recorder;
use crate::model::run::{MARKER, Message, MessageKind, Source};
use crate::record::browser::cdp::network::{GetRequestPostDataParams, GetResponseBodyParams};
use crate::record::browser::cdp::runtime::EvaluateParams;
use crate::record::browser::cdp::{self, ContextInfo, Event, FrameInfo, Session};
use crate::record::browser::freeze;
use crate::record::origins::STAND_IN_ERROR;
use crate::record::own_script::own_script;
use crate::record::page::{Dialog, ExecutionContext, Frame, Page};
use crate::record::steps::{DomEvent, Input, Intent};
use crate::record::tab::Tab;
use crate::record::targets::{Target, TargetKind};
use crate::record::{observer, typing};
use crate::store::redact::Typed;
use crate::system::locked::Locked;

impl Recorder {
    /// Handles an event of `target`, which is the page of `tab` or one of its frames or workers.
    pub(super) fn on_tab_event(&self, event: Event, target: &Target, tab: &Arc<Tab>) {
        let page = &tab.page;
        let session = &target.session;
        let is_from_page = target.kind == TargetKind::Page;
        match event {
            Event::ContextCreated { context } => on_context_created(context, target, page),
            Event::ContextDestroyed {
                execution_context_unique_id,
            } => {
                page.worlds.remove(&session.id, &execution_context_unique_id);
            }
            Event::ContextsCleared {} => page.worlds.remove_all_in(&session.id),
            Event::BindingCalled {
                name,
                payload,
                execution_context_id,
            } if name == observer::WORLD => {
                let context = page.worlds.find(&session.id, execution_context_id);
                if let Ok(event) = cdp::parse(&payload) {
                    let frame = context.map_or(target.id.clone(), |context| context.frame);
                    self.on_dom_event(DomEvent { frame, ..event }, tab);
                }
            }
            Event::BindingCalled { name, payload, .. } if name == freeze::BINDING => {
                if let Ok(derived) = cdp::parse(&payload) {
                    page.derived.locked().add(derived);
                }
            }
            Event::FrameNavigated { frame } => {
                if frame.unreachable_url.is_some() && frame.id == page.id {
                    self.correct_error_page(&frame, session);
                }
                on_new_document(frame, target, tab);
            }
            // The time that a page takes to load depends on the machine, so it must not count as the client's wait.
            Event::Loaded {} if is_from_page => {
                if let Some(driver) = page.driver() {
                    driver.restart_silence();
                }
            }
            Event::NavigatedWithinDocument { frame_id, url } => {
                page.frames.set_address(&frame_id, url);
                tab.note_change();
            }
            Event::FrameAttached {
                frame_id,
                parent_frame_id,
            } => {
                let frame = Frame {
                    parent: parent_frame_id,
                    url: "about:blank".into(),
                    session: session.clone(),
                };
                page.frames.insert_if_new(frame_id, frame);
            }
            // A frame that is swapped lives on in another process.
            Event::FrameDetached { frame_id, reason } if reason != "swap" => {
                page.frames.remove(&frame_id);
                page.outlines.locked().end_document(&frame_id);
            }
            Event::NavigationRequested { disposition } if disposition == "currentTab" => {
                page.activity.traffic().expect_navigation();
            }
            Event::DialogOpened {
                r#type: kind, message, ..
            } => {
                let dialog = Dialog { kind, message };
                self.log_message(tab, Message::ours(MessageKind::Dialog, dialog.to_string()));
                page.dialog.open(dialog);
                tab.handle(Input::DialogOpened);
            }
            Event::DialogClosed {
                result: is_accepted,
                user_input,
            } => {
                let Some(dialog) = page.dialog.close() else {
                    return;
                };
                let answer = if is_accepted && dialog.is_prompt() {
                    Some(self.recordable_answer(&dialog, user_input))
                } else {
                    None
                };
                let intent = Intent::dialog(&dialog.to_string(), is_accepted, answer);
                tab.handle(Input::DialogClosed(Box::new(intent)));
            }
            Event::Crashed {} if is_from_page => {
                self.log_message(tab, Message::ours(MessageKind::Gap, "the tab crashed"));
                page.liveness.note_crash();
            }
            Event::Restarted {} if is_from_page => page.liveness.note_recovery(),
            event => self.on_network_event(event, target, tab),
        }
    }

    /// Returns a prompt's answer, or the redaction marker if the prompt asks for a secret. The redactor learns such an
    /// answer, and also any answer that is given while a person controls the browser.
    fn recordable_answer(&self, prompt: &Dialog, answer: String) -> String {
        let redactor = &self.recording.writer.redactor;
        let question = prompt.quoted_message();
        let is_secret = question.split(' ').any(|word| redactor.is_secret_name(word));
        if is_secret || self.recording.is_paused() {
            redactor.learn_typed(&answer, Typed::Secret, &[]);
        }
        if is_secret { MARKER.into() } else { answer }
    }

    /// Makes the browser's error page name the proxy's real connection error, in place of [`STAND_IN_ERROR`].
    fn correct_error_page(&self, frame: &FrameInfo, session: &Session) {
        let Some(failure) = self.origins.failure_of(&frame.loader_id) else {
            return;
        };
        let function = include_str!("../error-page.js");
        let names = json!([STAND_IN_ERROR, failure.name]);
        let cause = json!(self.recording.writer.redactor.text(&failure.cause));
        let script = format!("({function})({names}, {cause})");
        session.send(EvaluateParams::new(own_script(&script)));
    }

    /// Tracks the tab's requests, and logs each one that has ended without coming to the proxy.
    fn on_network_event(&self, event: Event, target: &Target, tab: &Arc<Tab>) {
        let step = tab.last_action();
        let Some(exchange) = tab.update_traffic(|traffic| traffic.on_event(&event, step)) else {
            return;
        };
        let session = &target.session;
        let body_calls = match event {
            Event::LoadingFinished { request_id } if exchange.source != Source::Cache => Some((
                session.call_as::<cdp::PostData>(GetRequestPostDataParams::new(request_id.clone())),
                session.call(GetResponseBodyParams::new(request_id)),
            )),
            _ => None,
        };
        let network = self.recording.network.clone();
        self.recording.writes.spawn(async move {
            let Some((sent, received)) = body_calls else {
                return network.add(exchange, &[], None).await;
            };
            // The browser answers with an error if the request had no body.
            let sent = sent
                .await
                .ok()
                .and_then(|sent| body_bytes(sent.post_data, sent.base64_encoded));
            let received = received
                .await
                .ok()
                .and_then(|received| body_bytes(received.body, received.base64_encoded));
            network.add(exchange, &sent.unwrap_or_default(), received).await;
        });
    }

    /// Handles what the observer has reported from inside the page.
    fn on_dom_event(&self, mut event: DomEvent, tab: &Arc<Tab>) {
        typing::guard_secrets(&mut event, &tab.page, &self.recording);
        if event.is_from_client_script
            && let Some(driver) = tab.page.driver()
        {
            driver.note_script_acted();
        }
        match event.kind.as_str() {
            "changed" => tab.note_change(),
            "outline" => tab
                .page
                .outlines
                .locked()
                .change(&event.frame, event.outline, event.is_reaction),
            "flash" if event.element.is_masked => {}
            "flash" => {
                let message = Message {
                    shown_ms: event.shown_ms,
                    outline: event.outline,
                    ..Message::ours(MessageKind::Flash, event.values.concat())
                };
                self.log_message(tab, message);
            }
            "focusin" => {
                tab.page.frames.set_focused(&event.frame);
                tab.handle(Input::DomEvent(Box::new(event)));
            }
            _ => tab.handle(Input::DomEvent(Box::new(event))),
        }
    }

    /// Writes a message to `console.jsonl`, attributed to the tab and its last action.
    fn log_message(&self, tab: &Tab, message: Message) {
        self.recording.writer.message(Message {
            step: tab.last_action(),
            tab: tab.number(),
            ..message
        });
    }
}

/// Tracks a new execution context, unless it is the isolated world of a client or an extension.
fn on_context_created(context: ContextInfo, target: &Target, page: &Page) {
    let is_observer = context.name == observer::WORLD;
    if is_observer || target.kind == TargetKind::Worker || context.aux_data.is_default {
        page.worlds.add(ExecutionContext {
            session: target.session.clone(),
            id: context.id,
            unique_id: context.unique_id,
            frame: context.aux_data.frame_id,
            is_observer,
        });
    }
}

fn on_new_document(info: FrameInfo, target: &Target, tab: &Arc<Tab>) {
    let is_main_frame = info.id == tab.page.id;
    let frame = Frame {
        parent: info.parent_id,
        url: info.unreachable_url.unwrap_or(info.url) + &info.url_fragment,
        session: target.session.clone(),
    };
    tab.page.outlines.locked().end_document(&info.id);
    tab.page.frames.replace_document(info.id, frame);
    if is_main_frame {
        tab.page.documents.fetch_add(1, Ordering::Relaxed);
        tab.update_traffic(|traffic| traffic.document_replaced(&info.loader_id));
        if let Some(clock) = &target.clock {
            clock.document_began(&target.session.id);
        }
    }
    tab.note_change();
}

fn body_bytes(body: String, is_base64: bool) -> Option<Vec<u8>> {
    if is_base64 {
        BASE64_STANDARD.decode(body).ok()
    } else {
        Some(body.into())
    }
}
