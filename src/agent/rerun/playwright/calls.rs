//! Translates one recorded action into calls of Playwright's API. Each call is an expression, with no `await`.

use serde_json::{Value, json};

use super::syntax::{block, source_of};
use crate::agent::rerun::assertions::{self, literal, locator};
use crate::model::run::{Device, Input, Locator, RecordedAction, Selection, Step, StepAction};

/// This limit and the next bound the size of the generated test, since the counts come from an untrusted run.
const MAX_HISTORY_MOVES: u64 = 50;
const MAX_KEY_PRESSES: u32 = 200;

/// The tab and the element of an action, as JavaScript expressions.
struct ActionTarget<'a> {
    /// The name of the variable for the tab.
    page: &'a str,
    element: Option<&'a Locator>,
    /// The Playwright locator for the element, or for the body if there is no element.
    target: String,
}

/// Writes the calls that perform a step. `page` is the tab's variable, and `text` is the JavaScript expression for the
/// text that the step enters or the URL that it opens.
pub(super) fn calls_for(page: &str, step: &Step, text: &str) -> Vec<String> {
    if let Some(input) = &step.input {
        return calls_for_input(page, step, input, text);
    }
    match step.action {
        StepAction::Close => vec![format!("{page}.close()")],
        StepAction::Tab => vec![format!("{page}.bringToFront()")],
        StepAction::Resize | StepAction::Emulate if let Some(size) = step.viewport => {
            vec![format!(
                "{page}.setViewportSize({{ width: {}, height: {} }})",
                size.width, size.height
            )]
        }
        _ => Vec::new(),
    }
}

fn calls_for_input(page: &str, step: &Step, input: &Input, text: &str) -> Vec<String> {
    let element = input.element.as_ref();
    let action_target = ActionTarget {
        page,
        element,
        target: locator(page, element.unwrap_or(&Locator::default())),
    };
    let target = &action_target.target;
    match &input.act {
        RecordedAction::Navigate { .. } => vec![format!("{page}.goto({text})")],
        RecordedAction::Reload => vec![format!("{page}.reload()")],
        RecordedAction::History { by } => {
            let method = if *by < 0 { "goBack" } else { "goForward" };
            let times = by.unsigned_abs().min(MAX_HISTORY_MOVES) as usize;
            vec![format!("{page}.{method}()"); times]
        }
        RecordedAction::Hover => vec![format!("{target}.hover({})", action_target.position_option())],
        RecordedAction::Click { by: Device::Script, .. } => vec![format!("{target}.dispatchEvent('click')")],
        RecordedAction::Click { by: Device::Touch, .. } => {
            vec![format!("{target}.tap({})", action_target.position_option())]
        }
        RecordedAction::Click {
            button,
            count,
            modifiers,
            ..
        } => vec![action_target.click(button, *count, modifiers)],
        RecordedAction::Drag { onto: Some(onto), .. } => action_target.drag_onto(onto),
        RecordedAction::Drag { offset, .. } => action_target.drag_by(*offset, step),
        RecordedAction::Wheel {
            at: [x, y],
            delta: [across, down],
        } => vec![
            format!("{page}.mouse.move({x}, {y})"),
            format!("{page}.mouse.wheel({across}, {down})"),
        ],
        RecordedAction::Scroll if let Some([x, y]) = element.and_then(|element| element.scrolls.first()) => {
            vec![format!("{target}.evaluate((element) => element.scrollTo({x}, {y}))")]
        }
        RecordedAction::Focus if element.is_some() => vec![format!("{target}.focus()")],
        RecordedAction::Type { by, selection, .. } => vec![action_target.type_text(text, *by, *selection)],
        RecordedAction::Press {
            key,
            selection: Selection::All,
            ..
        } if key == "Delete" => vec![format!("{target}.clear()")],
        RecordedAction::Press { key, times, .. } => action_target.press(key, *times),
        // A single option may be a secret, in which case `text` reads it from the environment.
        RecordedAction::Select { options } if options.len() == 1 => {
            vec![format!("{target}.selectOption({{ label: {text} }})")]
        }
        RecordedAction::Select { options } => {
            let labels: Value = options.iter().map(|label| json!({ "label": label })).collect();
            vec![format!("{target}.selectOption({})", source_of(&labels))]
        }
        RecordedAction::Upload { files } if element.is_none() => {
            vec![format!(
                "(await chooser{}).setFiles({})",
                step.step,
                source_of(&json!(files))
            )]
        }
        RecordedAction::Upload { files } => vec![format!("{target}.setInputFiles({})", source_of(&json!(files)))],
        // The test answers mocked requests from the record, whatever mocked them.
        RecordedAction::Route(_) | RecordedAction::Unroute { .. } => Vec::new(),
        RecordedAction::Scroll | RecordedAction::Focus | RecordedAction::Dialog { .. } | RecordedAction::Unknown => {
            Vec::new()
        }
    }
}

impl ActionTarget<'_> {
    fn click(&self, button: &str, count: u8, modifiers: &[String]) -> String {
        let mut options = Vec::new();
        if button != "left" {
            options.push(("button", json!(button)));
        }
        options.push(("position", position(self.element)));
        if count > 2 {
            options.push(("clickCount", json!(count)));
        }
        if !modifiers.is_empty() {
            options.push(("modifiers", json!(modifiers)));
        }
        let method = if count == 2 { "dblclick" } else { "click" };
        format!("{}.{method}({})", self.target, options_argument(options))
    }

    /// `dragTo` jumps to its target in one move, which a library such as SortableJS does not take for a drag.
    fn drag_onto(&self, onto: &Locator) -> Vec<String> {
        let Self { page, target, .. } = self;
        let destination = locator(page, onto);
        let over_destination = options_argument(vec![("position", position(Some(onto))), ("force", json!(true))]);
        let [x, y] = self.element.and_then(assertions::position).unwrap_or_default();
        vec![
            format!("{target}.hover({})", self.position_option()),
            format!("{page}.mouse.down()"),
            format!(
                "{target}.hover({{ position: {{ x: {}, y: {} }}, force: true }})",
                x + 6.0,
                y + 6.0
            ),
            format!("{page}.waitForTimeout(100)"),
            format!("{destination}.hover({over_destination})"),
            format!("{destination}.hover({over_destination})"),
            format!("{page}.waitForTimeout(100)"),
            format!("{page}.mouse.up()"),
        ]
    }

    /// Writes a drag by an offset from where it began.
    fn drag_by(&self, [across, down]: [f64; 2], step: &Step) -> Vec<String> {
        let Self { page, target, .. } = self;
        let element_box = step.element_box.unwrap_or_default();
        let middle = [element_box.width / 2.0, element_box.height / 2.0];
        let [x, y] = self.element.and_then(|element| element.at).unwrap_or(middle);
        let pause = format!("await {page}.waitForTimeout(100);");
        let moves = [
            format!("await {page}.mouse.down();"),
            format!("await {page}.mouse.move(x + {}, y + {});", x + 6.0, y + 6.0),
            pause.clone(),
            format!(
                "await {page}.mouse.move(x + {}, y + {}, {{ steps: 8 }});",
                x + across,
                y + down
            ),
            pause,
            format!("await {page}.mouse.move(x + {}, y + {});", x + across, y + down),
            format!("await {page}.mouse.up();"),
        ];
        vec![
            format!("{target}.hover({{ position: {{ x: {x}, y: {y} }} }})"),
            block(
                &format!("{target}.boundingBox().then(async ({{ x, y }}) => {{"),
                &moves,
                "})",
            )
            .join("\n"),
        ]
    }

    fn type_text(&self, text: &str, by: Device, selection: Selection) -> String {
        let Self { page, target, .. } = self;
        let replaces_value = by == Device::Script || (by == Device::Insertion && matches!(selection, Selection::All));
        if self.is_whole_page() {
            format!("{page}.keyboard.type({text})")
        } else if replaces_value {
            format!("{target}.fill({text})")
        } else {
            format!("{target}.pressSequentially({text})")
        }
    }

    /// Writes repeated key presses. Only the first targets the element, since a key such as Tab moves the focus.
    fn press(&self, key: &str, times: u32) -> Vec<String> {
        let keyboard = format!("{}.keyboard", self.page);
        let first_receiver = if self.is_whole_page() { &keyboard } else { &self.target };
        let key = literal(key);
        let mut calls = vec![format!("{first_receiver}.press({key})")];
        for _ in 1..times.min(MAX_KEY_PRESSES) {
            calls.push(format!("{keyboard}.press({key})"));
        }
        calls
    }

    /// Whether the keys went to the page itself, with no element focused.
    fn is_whole_page(&self) -> bool {
        self.element
            .is_none_or(|element| matches!(element.look.tag.as_str(), "body" | "html") && element.frames.is_empty())
    }

    fn position_option(&self) -> String {
        options_argument(vec![("position", position(self.element))])
    }
}

/// Returns Playwright's `position` option for an element, or null if the position does not matter.
fn position(element: Option<&Locator>) -> Value {
    match element.and_then(assertions::position) {
        Some([x, y]) => json!({ "x": x, "y": y }),
        None => Value::Null,
    }
}

/// Writes named options as an object, without those that are null. If none is left, it writes nothing.
fn options_argument(mut options: Vec<(&str, Value)>) -> String {
    options.retain(|(_, value)| !value.is_null());
    if options.is_empty() {
        return String::new();
    }
    source_of(&options.into_iter().collect())
}
