//! The keys of a US keyboard, as `KeyboardEvent` names them, with their Windows virtual-key codes.

use std::sync::LazyLock;

/// Each entry has a key's characters without and with Shift, its `code`, and its virtual-key code.
const PUNCTUATION: [(&str, &str, u8); 12] = [
    (";:", "Semicolon", 186),
    ("=", "Equal", 187),
    (",<", "Comma", 188),
    ("-_", "Minus", 189),
    (".>", "Period", 190),
    ("/?", "Slash", 191),
    ("`~", "Backquote", 192),
    ("[{", "BracketLeft", 219),
    ("\\|", "Backslash", 220),
    ("]}", "BracketRight", 221),
    ("'\"", "Quote", 222),
    (" ", "Space", 32),
];
/// The characters that Shift gives with the digits 0 to 9. The `*` on 8 is left out because, like `+`, it is typed on
/// the number pad.
const SHIFTED_DIGITS: [&str; 10] = [")", "!", "@", "#", "$", "%", "^", "&", "", "("];
/// The F1 key's virtual-key code. Those of F2 to F24 follow it.
const F1_VIRTUAL_KEY: u8 = 112;
/// Each entry is a virtual-key code and a space-separated list of keys, which get consecutive codes starting from it. A
/// key is written `key=code`, using the `KeyboardEvent` names, or as one word if the two are the same.
const NAMED: [(u8, &str); 24] = [
    (0, "Power"),
    (0, "Eject"),
    (3, "Cancel=Abort"),
    (6, "Help"),
    (8, "Backspace Tab"),
    (12, "Clear=Numpad5 Enter"),
    (16, "Shift=ShiftLeft Control=ControlLeft Alt=AltLeft Pause CapsLock"),
    (16, "Shift=ShiftRight Control=ControlRight Alt=AltRight"),
    (27, "Escape Convert NonConvert Accept ModeChange"),
    (33, "PageUp PageDown End Home ArrowLeft ArrowUp ArrowRight ArrowDown"),
    (41, "Select Print Execute=Open PrintScreen Insert Delete"),
    (33, "PageUp=Numpad9 PageDown=Numpad3 End=Numpad1 Home=Numpad7"),
    (
        37,
        "ArrowLeft=Numpad4 ArrowUp=Numpad8 ArrowRight=Numpad6 ArrowDown=Numpad2",
    ),
    (45, "Insert=Numpad0 \0=NumpadDecimal"),
    (91, "Meta=MetaLeft Meta=MetaRight ContextMenu"),
    (106, "*=NumpadMultiply +=NumpadAdd"),
    (109, "-=NumpadSubtract"),
    (111, "/=NumpadDivide"),
    (187, "==NumpadEqual"),
    (144, "NumLock ScrollLock"),
    (173, "AudioVolumeMute AudioVolumeDown AudioVolumeUp"),
    (176, "MediaTrackNext MediaTrackPrevious MediaStop MediaPlayPause"),
    (225, "AltGraph"),
    (246, "Attn CrSel=Props ExSel EraseEof Play ZoomOut"),
];

pub(super) struct Key {
    /// What the key means, as `KeyboardEvent.key` gives it.
    pub(super) key: String,
    /// Where the key is, as `KeyboardEvent.code` gives it.
    pub(super) code: String,
    pub(super) virtual_key: u8,
}

/// Finds a key by its character, or by its `key` or `code` ignoring case. A number pad key is returned only if no other
/// key matches.
pub(super) fn find(name: &str) -> Option<&'static Key> {
    static LAYOUT: LazyLock<Vec<Key>> = LazyLock::new(layout);
    let is_named = |key: &&Key| match name.len() {
        1 => key.key == name,
        _ => key.key.eq_ignore_ascii_case(name) || key.code.eq_ignore_ascii_case(name),
    };
    LAYOUT
        .iter()
        .filter(is_named)
        .min_by_key(|key| key.code.starts_with("Numpad"))
}

impl Key {
    /// Returns the text that pressing the key enters, if any.
    pub(super) fn text(&self) -> Option<&str> {
        if self.key == "Enter" {
            Some("\r")
        } else if self.key.len() == 1 {
            Some(&self.key)
        } else {
            None
        }
    }
}

/// Lists every key. A key with a shifted character gets two entries. If several entries match a name, the first wins.
fn layout() -> Vec<Key> {
    let mut keys = Vec::new();
    let mut add = |key: &str, code: &str, virtual_key: u8| {
        keys.push(Key {
            key: key.into(),
            code: code.into(),
            virtual_key,
        });
    };
    // The virtual-key code of a digit or a letter is the ASCII code of that digit or capital letter.
    for (ascii, shifted) in (b'0'..=b'9').zip(SHIFTED_DIGITS) {
        let digit = char::from(ascii).to_string();
        let code = format!("Digit{digit}");
        add(&digit, &code, ascii);
        if !shifted.is_empty() {
            add(shifted, &code, ascii);
        }
    }
    for ascii in b'A'..=b'Z' {
        let capital = char::from(ascii).to_string();
        let code = format!("Key{capital}");
        add(&capital.to_ascii_lowercase(), &code, ascii);
        add(&capital, &code, ascii);
    }
    for (characters, code, virtual_key) in PUNCTUATION {
        for character in characters.chars() {
            add(&character.to_string(), code, virtual_key);
        }
    }
    for (number, virtual_key) in (1..=24).zip(F1_VIRTUAL_KEY..) {
        let name = format!("F{number}");
        add(&name, &name, virtual_key);
    }
    for (first_virtual_key, run) in NAMED {
        for (word, virtual_key) in run.split(' ').zip(first_virtual_key..) {
            let (key, code) = word.rsplit_once('=').unwrap_or((word, word));
            add(key, code, virtual_key);
        }
    }
    keys
}

#[cfg(test)]
mod tests {
    use super::find;

    #[test]
    fn a_key_is_found_by_its_character_its_name_or_its_code() {
        for (name, key, code, virtual_key) in [
            ("a", "a", "KeyA", 65),
            ("keyz", "z", "KeyZ", 90),
            ("(", "(", "Digit9", 57),
            ("-", "-", "Minus", 189),
            ("+", "+", "NumpadAdd", 107),
            ("NumpadEqual", "=", "NumpadEqual", 187),
            ("enter", "Enter", "Enter", 13),
            ("ArrowDown", "ArrowDown", "ArrowDown", 40),
            ("Delete", "Delete", "Delete", 46),
            ("Meta", "Meta", "MetaLeft", 91),
            ("F24", "F24", "F24", 135),
        ] {
            let found = find(name).unwrap();
            assert_eq!((&*found.key, &*found.code, found.virtual_key), (key, code, virtual_key));
        }
        assert!((' '..='~').all(|character| find(&character.to_string()).is_some()));
    }
}
