//! Checks the labels that sequences of CDP commands and DOM events are given.

use serde_json::{Value, json};

use super::*;
use crate::record::CommandKind;

#[derive(Clone)]
enum Line {
    Command {
        method: &'static str,
        params: Value,
    },
    /// An event that the observer reports from the page.
    Event(Value),
}

/// Plays a transcript, and returns the labels of its steps.
fn labels(transcript: &[Line]) -> Vec<String> {
    let mut steps: Vec<Intent> = Vec::new();
    for line in transcript {
        match line {
            Line::Event(event) => {
                let event = serde_json::from_value(event.clone()).unwrap();
                steps.last_mut().unwrap().observe(&event);
            }
            Line::Command { method, params } => {
                let CommandKind::Act(gesture) = CommandKind::of(method, &params.to_string()) else {
                    continue;
                };
                match steps.last().and_then(|open| open.continued_by(&gesture)) {
                    Some(longer) => *steps.last_mut().unwrap() = longer,
                    None => steps.extend(Intent::begun_by(&gesture)),
                }
            }
        }
    }
    steps.iter().map(Intent::label).collect()
}

fn command(method: &'static str, params: Value) -> Line {
    Line::Command { method, params }
}

fn mouse(kind: &str, x: u32, count: u32) -> Line {
    let params = json!({ "type": kind, "x": x, "y": 0, "button": "left", "clickCount": count });
    command("Input.dispatchMouseEvent", params)
}

fn key(kind: &str, key: &str, text: &str) -> Line {
    command(
        "Input.dispatchKeyEvent",
        json!({ "type": kind, "key": key, "text": text }),
    )
}

fn event(name: &str, element: Value) -> Line {
    Line::Event(json!({ "event": name, "isTrusted": true, "element": element }))
}

#[test]
fn a_move_and_two_presses_are_one_double_click_and_a_third_press_is_another_click() {
    let button = json!({ "role": "button", "name": "Apply" });
    let press = |count| {
        [
            mouse("mousePressed", 5, count),
            event("pointerdown", button.clone()),
            mouse("mouseReleased", 5, count),
        ]
    };
    let transcript = [&[mouse("mouseMoved", 5, 0)][..], &press(1), &press(2), &press(1)].concat();
    assert_eq!(
        labels(&transcript),
        [r#"double-click button "Apply""#, r#"click button "Apply""#]
    );
}

#[test]
fn a_pressed_pointer_that_travels_is_a_drag_even_if_the_client_scrolls_on_the_way() {
    let transcript = [
        mouse("mousePressed", 5, 1),
        event("pointerdown", json!({ "role": "item", "name": "Milk" })),
        command("DOM.scrollIntoViewIfNeeded", json!({})),
        mouse("mouseMoved", 90, 0),
        mouse("mouseReleased", 90, 1),
        event("pointerup", json!({ "role": "list", "name": "Done" })),
    ];
    assert_eq!(labels(&transcript), [r#"drag item "Milk" to list "Done""#]);
}

#[test]
fn keys_are_one_burst_however_the_client_spells_them() {
    let field = json!({ "role": "field", "name": "Promo code", "isField": true });
    let transcript = [
        key("keyDown", "a", "a"),
        event("keydown", field.clone()),
        key("keyUp", "a", ""),
        key("keyDown", "Shift", ""),
        key("rawKeyDown", "B", ""),
        key("char", "B", "B"),
        key("keyUp", "B", ""),
        key("char", "", "c"),
        command("Input.insertText", json!({ "text": "dx" })),
        key("rawKeyDown", "Backspace", ""),
        key("keyDown", "Enter", "\r"),
        event("keydown", field),
    ];
    assert_eq!(
        labels(&transcript),
        [r#"type "aBcd" in Promo code"#, "press Enter in Promo code"]
    );
}

#[test]
fn text_is_hidden_unless_it_is_known_to_have_gone_into_an_ordinary_field() {
    let typed = command("Input.insertText", json!({ "text": "1234" }));
    let secret_places = [
        json!({ "role": "field", "isField": true, "isMasked": true }),
        json!({ "role": "sign-in-box" }),
    ];
    for place in secret_places {
        let labels = labels(&[typed.clone(), event("beforeinput", place)]);
        assert!(labels[0].starts_with(r#"type "REDACTED" in"#));
    }
    assert_eq!(labels(&[typed]), [r#"type "REDACTED""#]);
}
