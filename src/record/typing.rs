//! Registers the text that is typed in secret fields with the redactor, so that it is removed wherever it appears.

use super::page::{Page, is_sensitive};
use super::recording::Recording;
use super::steps::DomEvent;
use crate::store::redact::{FieldSecrecy, Typed};

/// Marks the event's element if it contains a secret, so that its step does not record the value. If the event is
/// typing, the redactor learns the text.
pub(super) fn guard_secrets(event: &mut DomEvent, page: &Page, recording: &Recording) {
    let redactor = &recording.writer.redactor;
    let element = &mut event.element;
    let field = element.field.as_ref();
    let group = field.and_then(|field| field.group.as_ref());
    let is_secret = field.is_some_and(|field| redactor.judge_field(field) != FieldSecrecy::Ordinary);
    let is_on_sensitive_site = page
        .address_of(&event.frame)
        .is_some_and(|address| is_sensitive(&address));
    element.is_masked |= is_secret || is_on_sensitive_site;

    // The focus moves between the inputs of a split one-time code while it is still being typed, so a click on one of
    // them does not end the typing.
    if event.kind == "pointerdown" && group.is_none() {
        redactor.end_typing();
    }
    // While the recording is paused because a person controls the browser, anything that they type is private.
    let is_private = recording.is_paused();
    if event.kind != "input" || !(element.is_masked || is_private) {
        return;
    }
    let value = group.map_or(&event.typed, |group| &group.value);
    let typed = if (is_secret || is_private) && !event.is_word_of_page {
        Typed::Secret
    } else {
        Typed::Doubtful
    };
    let sent_names = match field {
        Some(field) if element.is_masked => vec![field.name.clone(), field.id.clone()],
        _ => Vec::new(),
    };
    redactor.learn_typed(value, typed, &sent_names);
    if is_private {
        // Mask the fields that were typed in during the last 10 s. This cannot wait until the person has finished,
        // since a dialog or a crash may then keep the page from responding.
        for observer in page.contexts(|context| context.is_observer && context.frame == event.frame) {
            // The call is sent at once, and its answer is not needed.
            let _unawaited = page.evaluate(&observer, "webwitnessObserver.concealTyped(10_000)");
        }
    }
}
