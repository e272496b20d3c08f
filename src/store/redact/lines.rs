//! Says which fields of each stored type can contain a secret, by implementing [`Scrub`] for the type.

use std::collections::HashMap;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::redactor::{Redactor, Scrub};
use crate::model::layout::Layout;
use crate::model::run::{
    Awaited, CheckResult, Condition, Exchange, ExchangeError, FileChange, FileCoverage, Gap, JournalEntry, Manifest,
    Message, Printed, RunFailure, Step, Test,
};
use crate::system::terminal::shortened;

/// A line of the wrapped command's output is truncated to this many characters.
const MAX_PRINTED_LINE: usize = 2000;

impl Scrub for String {
    fn scrub(&mut self, redactor: &Redactor) {
        *self = redactor.text(self);
    }
}

impl<T: Scrub> Scrub for Option<T> {
    fn scrub(&mut self, redactor: &Redactor) {
        if let Some(value) = self {
            value.scrub(redactor);
        }
    }
}

impl<T: Scrub> Scrub for Vec<T> {
    fn scrub(&mut self, redactor: &Redactor) {
        for item in self {
            item.scrub(redactor);
        }
    }
}

/// These error types are stored as messages, which may quote a URL or text from a page.
macro_rules! scrub_as_message {
    ($($reason:ty),*) => {$(
        impl Scrub for $reason {
            fn scrub(&mut self, redactor: &Redactor) {
                *self = Self::from(redactor.text(&self.to_string()));
            }
        }
    )*};
}
scrub_as_message!(Gap, Awaited, ExchangeError, RunFailure);

impl Scrub for Value {
    fn scrub(&mut self, redactor: &Redactor) {
        match self {
            Self::String(text) => text.scrub(redactor),
            Self::Array(items) => items.scrub(redactor),
            Self::Object(fields) => {
                for field in fields.values_mut() {
                    field.scrub(redactor);
                }
            }
            _ => {}
        }
    }
}

impl Scrub for Layout {
    fn scrub(&mut self, redactor: &Redactor) {
        // A layout repeats a few styles many times, so each distinct text is redacted once.
        let mut redacted_texts = HashMap::new();
        for text in self.texts_mut() {
            let entry = redacted_texts.entry(std::mem::take(text));
            text.clone_from(entry.or_insert_with_key(|text| redactor.text(text)));
        }
        self.fonts = self
            .fonts
            .iter()
            .map(|(families, font)| (redactor.text(families), redactor.text(font)))
            .collect();
    }
}

impl Scrub for Manifest {
    fn scrub(&mut self, redactor: &Redactor) {
        self.command = redactor.command(&self.command);
        for browser in &mut self.foreign_browsers {
            browser.program.scrub(redactor);
            browser.started_by.scrub(redactor);
            browser.remedy.scrub(redactor);
        }
        self.failure.scrub(redactor);
        self.doubt.scrub(redactor);
        self.settings.scrub(redactor);
        scrub_texts(&mut self.display_flags, redactor);
        self.proposed_rules.scrub(redactor);
        self.warnings.scrub(redactor);
    }
}

impl Scrub for Test {
    fn scrub(&mut self, redactor: &Redactor) {
        self.name.title.scrub(redactor);
        self.name.project.scrub(redactor);
        for hook in &mut self.own_hooks {
            hook.scrub(redactor);
        }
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
        for state in &mut self.states {
            state.url.scrub(redactor);
        }
        self.answer.scrub(redactor);
        self.check.scrub(redactor);
        self.files.scrub(redactor);
        for date in &mut self.derived.dates {
            date.text.scrub(redactor);
        }
        scrub_texts(&mut self.input, redactor);
        scrub_texts(&mut self.setup, redactor);
    }
}

impl Scrub for CheckResult {
    fn scrub(&mut self, redactor: &Redactor) {
        let expectation = &mut self.expectation;
        expectation.claim.scrub(redactor);
        expectation.selector.scrub(redactor);
        scrub_texts(&mut expectation.element, redactor);
        match &mut expectation.condition {
            Condition::Text(text) => text.scrub(redactor),
            Condition::Wait(wait) => {
                for text in [&mut wait.text, &mut wait.url, &mut wait.expression] {
                    text.scrub(redactor);
                }
            }
            Condition::Unknown(value) => value.scrub(redactor),
            Condition::Count(_) | Condition::Visible(_) | Condition::NoProblems(_) => {}
        }
        self.found.scrub(redactor);
    }
}

impl Scrub for FileChange {
    fn scrub(&mut self, redactor: &Redactor) {
        self.path = redactor.patch(&self.path);
        self.patch = self.patch.as_deref().map(|patch| redactor.patch(patch));
    }
}

impl Scrub for FileCoverage {
    fn scrub(&mut self, redactor: &Redactor) {
        self.path = redactor.patch(&self.path);
    }
}

impl Scrub for Exchange {
    fn scrub(&mut self, redactor: &Redactor) {
        redactor.headers(&mut self.request_headers);
        redactor.headers(&mut self.response_headers);
        redactor.headers(&mut self.response_trailers);
        self.url.scrub(redactor);
        self.host.scrub(redactor);
        self.hook.scrub(redactor);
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

/// Long lines are truncated after redaction, since a truncated secret would not be recognised.
impl Scrub for Printed {
    fn scrub(&mut self, redactor: &Redactor) {
        let text = redactor.text(&self.text);
        let lines: Vec<_> = text.split('\n').map(|line| shortened(line, MAX_PRINTED_LINE)).collect();
        self.text = lines.join("\n");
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

/// Redacts every string in a value, by converting it to JSON and back. If a secret equals the name of an enum variant
/// in it, the redacted JSON does not deserialize, and the value becomes `None`.
fn scrub_texts<T: Serialize + DeserializeOwned>(whole: &mut Option<T>, redactor: &Redactor) {
    *whole = whole.take().and_then(|whole| {
        let mut value = serde_json::to_value(whole).ok()?;
        value.scrub(redactor);
        serde_json::from_value(value).ok()
    });
}
