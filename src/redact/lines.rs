//! Which fields of each stored type can hold a secret.

use std::collections::HashMap;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::redactor::{Redactor, Scrub};
use crate::layout::Layout;
use crate::run::{Exchange, JournalEntry, Manifest, Message, Printed, Step, Test};
use crate::terminal::shortened;

const MAX_PRINTED_LINE: usize = 2000;

impl Scrub for String {
    fn scrub(&mut self, redactor: &Redactor) {
        *self = redactor.text(self);
    }
}

impl<T: Scrub> Scrub for Option<T> {
    fn scrub(&mut self, redactor: &Redactor) {
        self.iter_mut().for_each(|value| value.scrub(redactor));
    }
}

impl Scrub for Value {
    fn scrub(&mut self, redactor: &Redactor) {
        match self {
            Self::String(text) => text.scrub(redactor),
            Self::Array(items) => items.iter_mut().for_each(|item| item.scrub(redactor)),
            Self::Object(fields) => fields.values_mut().for_each(|field| field.scrub(redactor)),
            _ => {}
        }
    }
}

impl Scrub for Layout {
    fn scrub(&mut self, redactor: &Redactor) {
        let mut known = HashMap::new();
        for text in self.texts_mut() {
            *text = known.entry(std::mem::take(text)).or_insert_with_key(|text| redactor.text(text)).clone();
        }
        self.fonts = self.fonts.iter().map(|(families, font)| (redactor.text(families), redactor.text(font))).collect();
    }
}

impl Scrub for Manifest {
    fn scrub(&mut self, redactor: &Redactor) {
        self.command = redactor.command(&self.command);
        for browser in &mut self.foreign_browsers {
            [&mut browser.program, &mut browser.started_by, &mut browser.remedy]
                .into_iter()
                .for_each(|text| text.scrub(redactor));
        }
        self.failure.scrub(redactor);
        self.settings.scrub(redactor);
        scrub_texts(&mut self.display_flags, redactor);
        self.warnings.iter_mut().for_each(|warning| warning.scrub(redactor));
    }
}

impl Scrub for Test {
    fn scrub(&mut self, redactor: &Redactor) {
        self.name.title.scrub(redactor);
        self.name.project.scrub(redactor);
        self.error.scrub(redactor);
    }
}

impl Scrub for Step {
    fn scrub(&mut self, redactor: &Redactor) {
        self.hook.scrub(redactor);
        self.label.scrub(redactor);
        self.url.scrub(redactor);
        self.gap.scrub(redactor);
        self.unsettled.scrub(redactor);
        self.answer.scrub(redactor);
        scrub_texts(&mut self.input, redactor);
        scrub_texts(&mut self.setup, redactor);
    }
}

impl Scrub for Exchange {
    fn scrub(&mut self, redactor: &Redactor) {
        redactor.headers(&mut self.request_headers);
        redactor.headers(&mut self.response_headers);
        redactor.headers(&mut self.response_trailers);
        self.url.scrub(redactor);
        self.host.scrub(redactor);
        self.reason.scrub(redactor);
        self.rule.scrub(redactor);
        self.operation.scrub(redactor);
        self.error.scrub(redactor);
    }
}

impl Scrub for JournalEntry {
    fn scrub(&mut self, redactor: &Redactor) {
        self.url.scrub(redactor);
        self.reason.scrub(redactor);
        self.rule.scrub(redactor);
        self.operation.scrub(redactor);
        self.permission.scrub(redactor);
        self.message.scrub(redactor);
        self.remedy = self.remedy.as_deref().map(|remedy| redactor.rule(remedy));
    }
}

/// Long lines are cut afterwards, since half a secret would not be recognised.
impl Scrub for Printed {
    fn scrub(&mut self, redactor: &Redactor) {
        let text = redactor.text(&self.text);
        self.text = Vec::from_iter(text.split('\n').map(|line| shortened(line, MAX_PRINTED_LINE))).join("\n");
    }
}

impl Scrub for Message {
    fn scrub(&mut self, redactor: &Redactor) {
        self.text.scrub(redactor);
        self.location.scrub(redactor);
        self.stack.scrub(redactor);
        if let Some(download) = &mut self.download {
            download.name.scrub(redactor);
            download.origin.scrub(redactor);
        }
    }
}

/// Every text in it. It goes whole if a secret was one of its own words.
fn scrub_texts<T: Serialize + DeserializeOwned>(whole: &mut Option<T>, redactor: &Redactor) {
    *whole = whole.take().and_then(|whole| {
        let mut value = serde_json::to_value(whole).ok()?;
        value.scrub(redactor);
        serde_json::from_value(value).ok()
    });
}
