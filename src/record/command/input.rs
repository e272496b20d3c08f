//! Turns the commands of CDP's `Input` domain into [`Gesture`]s, the low-level events that steps are made of.

use super::params::Params;
use crate::record::steps::{Gesture, Point};

/// A modifier key, with its bit in the `modifiers` of an input event.
struct Modifier {
    name: &'static str,
    bit: u64,
}

const SHIFT_BIT: u64 = 8;
/// The modifiers, in the order in which a shortcut names them.
const MODIFIERS: [Modifier; 4] = [
    Modifier {
        name: "Control",
        bit: 2,
    },
    Modifier { name: "Alt", bit: 1 },
    Modifier { name: "Meta", bit: 4 },
    Modifier {
        name: "Shift",
        bit: SHIFT_BIT,
    },
];

/// The gesture of a mouse event or a touch event. Only the first finger counts.
pub(super) fn pointer_gesture(event: Params) -> Option<Gesture> {
    let at = match event.touch_points.first() {
        Some(touch) => Point { x: touch.x, y: touch.y },
        None => Point { x: event.x, y: event.y },
    };
    match event.r#type.as_str() {
        "mouseMoved" | "touchMove" => Some(Gesture::Move(at)),
        "mousePressed" | "touchStart" => Some(Gesture::Down {
            button: event.button.unwrap_or("left".into()),
            count: event.click_count.unwrap_or(1),
            at,
        }),
        "mouseReleased" | "touchEnd" | "touchCancel" => Some(Gesture::Up),
        "mouseWheel" => Some(Gesture::Wheel {
            at,
            delta: Point {
                x: event.delta_x,
                y: event.delta_y,
            },
        }),
        _ => None,
    }
}

/// The gesture of a synthesized scroll or pinch. A finger moves the opposite way to a wheel that scrolls as far.
pub(super) fn swipe_gesture(swipe: &Params) -> Gesture {
    Gesture::Wheel {
        at: Point { x: swipe.x, y: swipe.y },
        delta: Point {
            x: -swipe.x_distance,
            y: -swipe.y_distance,
        },
    }
}

/// The gesture of a drag-and-drop event.
pub(super) fn drag_gesture(event: &Params) -> Gesture {
    match event.r#type.as_str() {
        // No `mouseReleased` follows these, so they count as the release.
        "drop" | "dragCancel" => Gesture::Up,
        _ => Gesture::Drag(Point { x: event.x, y: event.y }),
    }
}

/// The gesture of a key event. Returns `None` for a modifier key on its own.
pub(super) fn key_gesture(event: &Params) -> Option<Gesture> {
    let text = event.text.as_deref().unwrap_or_default();
    // Clients differ in which of these fields they fill in.
    let names = [&event.key, text, &event.code];
    let key = names.into_iter().find(|name| !name.is_empty()).unwrap_or("a key");
    if MODIFIERS.iter().any(|modifier| modifier.name == key) {
        return None;
    }
    Some(match event.r#type.as_str() {
        "char" if is_printable(text) => Gesture::Character(text.into()),
        "char" | "keyUp" => Gesture::KeyUp,
        _ => key_down_gesture(key, text, event.modifiers),
    })
}

fn key_down_gesture(key: &str, text: &str, modifier_bits: u64) -> Gesture {
    let is_shortcut = modifier_bits & !SHIFT_BIT != 0;
    if !is_shortcut && is_printable(text) {
        return Gesture::Text(text.into());
    }
    if !is_shortcut && is_printable(key) && key.chars().count() == 1 {
        return Gesture::Text(key.into());
    }
    let pressed = MODIFIERS.iter().filter(|modifier| modifier_bits & modifier.bit != 0);
    let mut names: Vec<&str> = pressed.map(|modifier| modifier.name).collect();
    names.push(if key == "\r" { "Enter" } else { key });
    Gesture::Key(names.join("+"))
}

fn is_printable(text: &str) -> bool {
    !text.is_empty() && !text.contains(char::is_control)
}
