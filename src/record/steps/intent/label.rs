//! Puts a step into words: its label, such as `click button "Apply"`, and the words in the names of its files.

use std::path::Path;

use super::{Drag, Intent, Kind};
use crate::model::run::{MARKER, StepAction};
use crate::record::steps::dom_event::Element;

impl Intent {
    pub(crate) fn label(&self) -> String {
        match &self.kind {
            Kind::Hover => format!("hover over {}", self.element_phrase()),
            Kind::Click { button, count, .. } => format!("{} {}", click_verb(button, *count), self.element_phrase()),
            Kind::Drag(drag) => self.drag_label(drag),
            Kind::Scroll(_) => "scroll".into(),
            Kind::Type { text, .. } => self.typing_label(text),
            Kind::Press { key, times: 1 } => format!("press {key}{}", self.place("in")),
            Kind::Press { key, times } => format!("press {key} {times} times{}", self.place("in")),
            Kind::Select(_) if self.is_secret => format!("select \"{MARKER}\"{}", self.place("in")),
            Kind::Select(options) => format!("select {}{}", quoted_list(options), self.place("in")),
            Kind::Upload(paths) if paths.is_empty() => format!("upload nothing{}", self.place("to")),
            Kind::Upload(paths) => format!("upload {}{}", quoted_list(&file_names(paths)), self.place("to")),
            Kind::Plain { label, .. } => label.clone(),
        }
    }

    /// The words for the names of the step's files. File names cannot be redacted later, so typed text is left out.
    pub(crate) fn file_name_words(&self) -> String {
        let name = match &self.kind {
            Kind::Plain {
                action: StepAction::Mark,
                label,
                ..
            } => label,
            _ => self.element().map_or("", |element| &element.name),
        };
        format!("{} {name}", self.action())
    }

    fn drag_label(&self, drag: &Drag) -> String {
        let dragged = self.element_phrase();
        match drag.dropped_on.as_ref().map(|event| event.element.phrase()) {
            Some(destination) if destination != dragged => format!("drag {dragged} to {destination}"),
            _ => format!("drag {dragged}"),
        }
    }

    fn typing_label(&self, text: &str) -> String {
        if self.hides_text() {
            format!("type \"{MARKER}\"{}", self.place("in"))
        } else if !self.is_shortcut() {
            format!("type \"{text}\"{}", self.place("in"))
        } else if text == " " {
            format!("press Space{}", self.place("on"))
        } else {
            format!("press \"{text}\"{}", self.place("on"))
        }
    }

    fn element_phrase(&self) -> String {
        self.element().map_or("the page".into(), Element::phrase)
    }

    /// The end of a label, such as ` in Promo code`. It is empty if the step acts on no particular element.
    fn place(&self, preposition: &str) -> String {
        match self.element() {
            Some(element) if element.role != "page" => format!(" {preposition} {}", element.place()),
            _ => String::new(),
        }
    }
}

fn click_verb(button: &str, count: u64) -> &'static str {
    match (count, button) {
        (2, _) => "double-click",
        (3.., _) => "triple-click",
        (_, "right") => "right-click",
        (_, "middle") => "middle-click",
        _ => "click",
    }
}

fn file_names(paths: &[String]) -> Vec<String> {
    let names = paths.iter().filter_map(|path| Path::new(path).file_name());
    names.map(|name| name.to_string_lossy().into_owned()).collect()
}

fn quoted_list(texts: &[String]) -> String {
    let quoted: Vec<_> = texts.iter().map(|text| format!("\"{text}\"")).collect();
    quoted.join(", ")
}
