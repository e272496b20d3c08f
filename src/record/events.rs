//! Hands each of the browser's events to the part that it concerns. Nothing here waits.

use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};

use super::page::{ExecutionContext, Frame, is_sensitive};
use super::steps::intent::DomEvent;
use super::tab::Tab;
use super::targets::{Kind, Target, WORLD};
use super::{Recorder, console, text, udp};
use crate::browser::cdp::{self, Event};
use crate::locked::Locked;
use crate::run::{Exchange, Message, MessageKind, Source};

impl Recorder {
    pub(crate) fn on_event(&self, event: &Event<'_>) {
        if event.method.ends_with("ExtraInfo") {
            return;
        }
        let (target, params) = (self.targets.locked().get(event.session), event.value());
        match (event.method, &target) {
            ("Target.attachedToTarget", _) => self.attached(target.as_ref(), &params),
            ("Target.detachedFromTarget", _) => self.detached(text(&params["sessionId"])),
            ("Browser.downloadWillBegin", _) => self.download_began(&params),
            ("Browser.downloadProgress", _) => self.download_progressed(&params),
            ("Runtime.consoleAPICalled" | "Runtime.exceptionThrown" | "Log.entryAdded", Some(target)) => {
                if let Some(message) = console::message(event.method, &params, &self.recording.guarded.writer.redactor)
                {
                    self.say(target.tab.as_deref(), message);
                }
            }
            ("Network.webTransportCreated", Some(target)) => {
                self.udp_attempted("WebTransport", text(&params["url"]), target)
            }
            ("Runtime.bindingCalled", Some(target)) if params["name"] == udp::BINDING => {
                self.udp_attempted("WebRTC", text(&params["payload"]), target)
            }
            // A service worker starts afresh each time that it is woken.
            ("Inspector.targetReloadedAfterCrash", Some(target)) if target.kind == Kind::Worker => {
                self.set_up(target, 0)
            }
            (method, Some(target @ Target { tab: Some(tab), .. })) => match method.split_once('.') {
                Some(("Network", _)) => self.on_network(method, &params, target, tab),
                Some(("Runtime", name)) => self.on_runtime(name, &params, target, tab),
                Some(("Page" | "Inspector", name)) => self.on_page(name, &params, target, tab),
                _ => {}
            },
            _ => {}
        }
    }

    pub(crate) fn say(&self, tab: Option<&Tab>, message: Message) {
        let (step, tab) = (tab.and_then(Tab::cause), tab.and_then(Tab::number));
        self.recording.guarded.writer.message(Message { step, tab, ..message });
    }

    fn on_network(&self, method: &str, event: &Value, target: &Target, tab: &Tab) {
        let step = tab.cause();
        let Some(exchange) = tab.page.traffic.locked().on_event(method, event, step) else { return };
        let has_own_body = method == "Network.loadingFinished" && exchange.source != Source::Cache;
        let asked = json!({ "requestId": event["requestId"] });
        let body = has_own_body.then(|| target.session.call::<Value>("Network.getResponseBody", asked));
        self.log_unproxied(exchange, async move { decoded(&body?.await.ok()?) });
    }

    fn log_unproxied(&self, exchange: Exchange, body: impl Future<Output = Option<Vec<u8>>> + Send + 'static) {
        let proxy = self.recording.guarded.proxy.clone();
        self.recording.steps.filing.spawn(async move { proxy.record(exchange, body.await).await });
    }

    fn on_runtime(&self, name: &str, event: &Value, target: &Target, tab: &Arc<Tab>) {
        let is_ours = |context: &ExecutionContext| context.session.id == target.session.id;
        let is_named = |context: &ExecutionContext| is_ours(context) && event["executionContextId"] == context.context;
        match name {
            "executionContextCreated" => {
                let (context, is_observer) = (&event["context"], event["context"]["name"] == WORLD);
                if is_observer || target.kind == Kind::Worker || context["auxData"]["isDefault"] == true {
                    let (session, frame) = (target.session.clone(), text(&context["auxData"]["frameId"]).into());
                    let context = context["id"].as_i64().unwrap_or_default();
                    tab.page.contexts.locked().push(ExecutionContext { session, context, frame, is_observer });
                }
            }
            "executionContextDestroyed" => tab.page.contexts.locked().retain(|context| !is_named(context)),
            "executionContextsCleared" => tab.page.contexts.locked().retain(|context| !is_ours(context)),
            "bindingCalled" if event["name"] == WORLD => {
                let frame = tab.page.contexts(is_named).pop().map_or(target.id.clone(), |context| context.frame);
                if let Ok(seen) = cdp::parse(text(&event["payload"])) {
                    self.on_dom_event(seen, frame, tab);
                }
            }
            _ => {}
        }
    }

    fn on_dom_event(&self, mut seen: DomEvent, frame: String, tab: &Arc<Tab>) {
        let element = &mut seen.element;
        element.is_masked |= tab.page.address_of(&frame).is_some_and(|address| is_sensitive(&address));
        if let ("input", [value]) = (seen.event.as_str(), &seen.values[..])
            && (element.holds_secret() || self.recording.is_paused())
        {
            self.recording.guarded.writer.redactor.learn_password(value);
        }
        match seen.event.as_str() {
            "changed" => tab.page.changed(),
            "focusin" => *tab.page.focused_frame.locked() = frame,
            _ if self.recording.is_paused() => {}
            _ => tab.see(&seen, &frame),
        }
    }

    fn on_page(&self, name: &str, event: &Value, target: &Target, tab: &Arc<Tab>) {
        let page = &tab.page;
        match name {
            "frameNavigated" => {
                let frame = &event["frame"];
                let address = frame["unreachableUrl"].as_str().unwrap_or(text(&frame["url"]));
                let url = [address, text(&frame["urlFragment"])].concat();
                let (parent, session) = (frame["parentId"].as_str().map(Into::into), target.session.clone());
                let mut frames = page.frames.locked();
                if frame["id"] == page.id {
                    frames.retain(|_, frame| frame.session.id != session.id);
                }
                frames.insert(text(&frame["id"]).into(), Frame { parent, url, session });
                drop(frames);
                if frame["id"] == page.id {
                    page.traffic.locked().document_replaced(text(&frame["loaderId"]));
                    target.clock.iter().for_each(|clock| clock.document_began(&target.session.id));
                }
                page.changed();
            }
            "navigatedWithinDocument" => {
                if let Some(frame) = page.frames.locked().get_mut(text(&event["frameId"])) {
                    frame.url = text(&event["url"]).into();
                }
                page.changed();
            }
            "frameAttached" => {
                let parent = event["parentFrameId"].as_str().map(Into::into);
                let frame = Frame { parent, url: "about:blank".into(), session: target.session.clone() };
                page.frames.locked().entry(text(&event["frameId"]).into()).or_insert(frame);
            }
            "frameDetached" if event["reason"] != "swap" => drop(page.frames.locked().remove(text(&event["frameId"]))),
            "frameRequestedNavigation" if event["disposition"] == "currentTab" => {
                page.traffic.locked().expect_navigation()
            }
            "javascriptDialogOpening" => {
                let dialog = format!("{} \"{}\"", text(&event["type"]), text(&event["message"]));
                self.say(Some(tab), Message::ours(MessageKind::Dialog, &dialog));
                page.dialog.send_replace(Some(dialog));
                tab.dialog_opened();
            }
            "javascriptDialogClosed" => {
                if let Some(dialog) = page.dialog.send_replace(None) {
                    tab.dialog_closed(format!(
                        "{} {dialog}",
                        if event["result"] == true { "accept" } else { "dismiss" }
                    ));
                }
            }
            "targetCrashed" if target.kind == Kind::Page => {
                self.say(Some(tab), Message::ours(MessageKind::Gap, "the tab crashed"));
                page.has_crashed.send_replace(true);
            }
            "targetReloadedAfterCrash" if target.kind == Kind::Page => drop(page.has_crashed.send_replace(false)),
            _ => {}
        }
    }
}

fn decoded(body: &Value) -> Option<Vec<u8>> {
    let content = body["body"].as_str()?;
    if body["base64Encoded"] == true { BASE64_STANDARD.decode(content).ok() } else { Some(content.into()) }
}
