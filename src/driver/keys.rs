//! The keys of a US keyboard, as `KeyboardEvent` names them, with their Windows virtual-key codes.

use std::sync::LazyLock;

/// Characters without and with Shift, on one key.
const PUNCTUATION: [(&str, &str, u8); 11] = [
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
];
/// From 0 to 9. `*` and `+` are typed on the number pad.
const SHIFTED_DIGITS: [&str; 10] = [")", "!", "@", "#", "$", "%", "^", "&", "", "("];
/// Each line has a virtual-key code, and then the keys that count on from it, as `key` or `key=code`.
const NAMED: &str = "\
    0 Power\n0 Eject\n3 Cancel=Abort\n6 Help\n8 Backspace Tab\n12 Clear=Numpad5 Enter
    16 Shift=ShiftLeft Control=ControlLeft Alt=AltLeft Pause CapsLock
    16 Shift=ShiftRight Control=ControlRight Alt=AltRight
    27 Escape Convert NonConvert Accept ModeChange
    33 PageUp PageDown End Home ArrowLeft ArrowUp ArrowRight ArrowDown Select Print Execute=Open PrintScreen Insert Delete
    33 PageUp=Numpad9 PageDown=Numpad3 End=Numpad1 Home=Numpad7 ArrowLeft=Numpad4 ArrowUp=Numpad8
    39 ArrowRight=Numpad6 ArrowDown=Numpad2\n45 Insert=Numpad0 \0=NumpadDecimal
    91 Meta=MetaLeft Meta=MetaRight ContextMenu
    106 *=NumpadMultiply +=NumpadAdd\n109 -=NumpadSubtract\n111 /=NumpadDivide\n187 ==NumpadEqual
    144 NumLock ScrollLock
    173 AudioVolumeMute AudioVolumeDown AudioVolumeUp MediaTrackNext MediaTrackPrevious MediaStop MediaPlayPause
    225 AltGraph\n246 Attn CrSel=Props ExSel EraseEof Play ZoomOut";

pub(super) struct Key {
    pub(super) key: String,
    pub(super) code: String,
    pub(super) virtual_key: u8,
}

/// By its character, or by its `key` or `code` in any case. The number pad comes last.
pub(super) fn find(name: &str) -> Option<&'static Key> {
    static LAYOUT: LazyLock<Vec<Key>> = LazyLock::new(layout);
    let is_named = |key: &&Key| match name.len() {
        1 => key.key == name,
        _ => key.key.eq_ignore_ascii_case(name) || key.code.eq_ignore_ascii_case(name),
    };
    LAYOUT.iter().filter(is_named).min_by_key(|key| key.code.starts_with("Numpad"))
}

impl Key {
    /// What it types.
    pub(super) fn text(&self) -> Option<&str> {
        if self.key == "Enter" { Some("\r") } else { (self.key.len() == 1).then_some(&self.key) }
    }
}

fn layout() -> Vec<Key> {
    let key = |key: &str, code: &str, virtual_key| Key { key: key.into(), code: code.into(), virtual_key };
    let digits =
        (0..).zip(SHIFTED_DIGITS).map(|(it, shifted)| (format!("{it}{shifted}"), format!("Digit{it}"), b'0' + it));
    let letter =
        |it: u8| (format!("{}{}", it.to_ascii_lowercase() as char, it as char), format!("Key{}", it as char), it);
    let others =
        PUNCTUATION.into_iter().chain([(" ", "Space", 32)]).map(|(all, code, at)| (all.into(), code.into(), at));
    let mut keys = Vec::new();
    for (characters, code, virtual_key) in digits.chain((b'A'..=b'Z').map(letter)).chain(others) {
        keys.extend(characters.chars().map(|character| key(&character.to_string(), &code, virtual_key)));
    }
    keys.extend((1..=24).map(|number| key(&format!("F{number}"), &format!("F{number}"), 111 + number)));
    for mut words in NAMED.lines().map(str::split_whitespace) {
        let first = words.next().and_then(|code| code.parse().ok()).unwrap_or_default();
        let named = words.map(|word| word.rsplit_once('=').unwrap_or((word, word)));
        keys.extend(named.zip(first..).map(|((name, code), virtual_key)| key(name, code, virtual_key)));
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
