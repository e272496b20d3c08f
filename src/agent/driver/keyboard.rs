//! Presses keys by their names and types text, as real key events on a US layout.

use anyhow::{Context, Result, bail};

use super::failure::Failure;
use super::keys::{self, Key};
use super::page::Page;
use crate::record::browser::cdp::input::DispatchKeyEventType::{KeyDown, KeyUp, RawKeyDown};
use crate::record::browser::cdp::input::{DispatchKeyEventParams, InsertTextParams};

// These are the bits of the `modifiers` field in CDP's input events.
pub(super) const NO_MODIFIERS: u8 = 0;
const ALT: u8 = 1;
const CONTROL: u8 = 2;
const META: u8 = 4;
const SHIFT: u8 = 8;
/// The platform's shortcut modifier: Command on macOS, and Control elsewhere.
const SHORTCUT: u8 = if cfg!(target_os = "macos") { META } else { CONTROL };

/// Keys that are down together, such as `Control+Shift+a`. All but the last are modifiers.
pub(super) struct Chord(Vec<&'static Key>);

/// Whether a key is being pressed or released.
#[derive(Clone, Copy, PartialEq)]
enum Stroke {
    Down,
    Up,
}

impl Chord {
    /// Reads a chord as a person writes it. With modifiers, Shift alone decides a letter's case, so that `Control+A`
    /// means `Control+a`.
    pub(super) fn parse(text: &str) -> Result<Self> {
        let Self(mut keys) = Self::as_recorded(text)?;
        if let [modifiers @ .., last] = &mut keys[..]
            && last.key.len() == 1
            && !modifiers.is_empty()
        {
            let is_shifted = modifiers.iter().any(|key| modifier_of(key) == SHIFT);
            let character = if is_shifted {
                last.key.to_uppercase()
            } else {
                last.key.to_lowercase()
            };
            *last = key_named(&character).unwrap_or(last);
        }
        Ok(Self(keys))
    }

    /// Reads a chord whose last key is exactly the one that the page got.
    pub(super) fn as_recorded(text: &str) -> Result<Self> {
        // The last key may itself be `+`, as in `Control++`.
        let (modifier_names, last_name) = match text.strip_suffix('+') {
            Some(before) if before.is_empty() || before.ends_with('+') => (before, "+"),
            _ => text.rsplit_once('+').unwrap_or(("", text)),
        };
        let mut keys = Vec::new();
        for name in modifier_names.split('+').filter(|name| !name.is_empty()) {
            keys.push(parse_key(name)?);
        }
        let last = parse_key(last_name)?;
        if keys.iter().any(|key| modifier_of(key) == NO_MODIFIERS) {
            bail!(Failure::NotAModifier);
        }
        keys.push(last);
        Ok(Self(keys))
    }

    /// Presses the keys in order, and releases them in reverse.
    pub(super) async fn press(&self, page: &Page) -> Result<()> {
        let mut modifiers = NO_MODIFIERS;
        for key in &self.0 {
            modifiers |= modifier_of(key);
            send(page, key, modifiers, Stroke::Down).await?;
        }
        for key in self.0.iter().rev() {
            modifiers &= !modifier_of(key);
            send(page, key, modifiers, Stroke::Up).await?;
        }
        Ok(())
    }
}

/// Types text key by key. A character that is not on a US keyboard is inserted as it would be by an input method.
pub(super) async fn type_text(page: &Page, text: &str) -> Result<()> {
    for character in text.replace("\r\n", "\n").chars() {
        let name = if character == '\n' {
            "Enter".into()
        } else {
            character.to_string()
        };
        match key_named(&name) {
            Some(key) => Chord(vec![key]).press(page).await?,
            None => insert(page, &name).await?,
        }
    }
    Ok(())
}

/// Enters text at once, with no key events.
pub(super) async fn insert(page: &Page, text: &str) -> Result<()> {
    page.tab.session.call(InsertTextParams::new(text)).await?;
    Ok(())
}

/// Presses the modifier keys with these names, and leaves them down. Returns their bits.
pub(super) async fn press_modifiers(page: &Page, names: &[String]) -> Result<u8> {
    let mut modifiers = NO_MODIFIERS;
    for key in modifier_keys(names) {
        modifiers |= modifier_of(key);
        send(page, key, modifiers, Stroke::Down).await?;
    }
    Ok(modifiers)
}

pub(super) async fn release_modifiers(page: &Page, names: &[String]) -> Result<()> {
    for key in modifier_keys(names) {
        send(page, key, NO_MODIFIERS, Stroke::Up).await?;
    }
    Ok(())
}

/// Returns the modifier keys among `names`, and ignores the other names.
fn modifier_keys(names: &[String]) -> Vec<&'static Key> {
    let keys = names.iter().filter_map(|name| key_named(name));
    keys.filter(|key| modifier_of(key) != NO_MODIFIERS).collect()
}

/// Looks up one part of a chord, which may have spaces around it or be the space itself.
fn parse_key(name: &str) -> Result<&'static Key> {
    let trimmed = if name == " " { name } else { name.trim() };
    key_named(trimmed)
        .with_context(|| format!("There is no key {name:?}. Write such as Enter, Tab, ArrowDown, a or Control+a."))
}

/// Finds a key by its own name or by a common alias.
fn key_named(name: &str) -> Option<&'static Key> {
    let name = match name.to_ascii_lowercase().as_str() {
        "ctrl" => "Control",
        "cmd" | "command" => "Meta",
        "controlormeta" if SHORTCUT == META => "Meta",
        "controlormeta" => "Control",
        "option" => "Alt",
        "esc" => "Escape",
        "return" => "Enter",
        "del" => "Delete",
        "space" => " ",
        "up" => "ArrowUp",
        "down" => "ArrowDown",
        "left" => "ArrowLeft",
        "right" => "ArrowRight",
        _ => name,
    };
    keys::find(name)
}

/// Returns the key's modifier bit, or [`NO_MODIFIERS`] if it is not a modifier.
fn modifier_of(key: &Key) -> u8 {
    match key.key.as_str() {
        "Alt" => ALT,
        "Control" => CONTROL,
        "Meta" => META,
        "Shift" => SHIFT,
        _ => NO_MODIFIERS,
    }
}

async fn send(page: &Page, key: &Key, modifiers: u8, stroke: Stroke) -> Result<()> {
    let is_down = stroke == Stroke::Down;
    // With any modifier but Shift, a key is a shortcut and enters nothing.
    let enters_text = is_down && modifiers & !SHIFT == NO_MODIFIERS;
    let text = if enters_text { key.text() } else { None };
    let kind = match stroke {
        Stroke::Down if text.is_some() => KeyDown,
        Stroke::Down => RawKeyDown,
        Stroke::Up => KeyUp,
    };
    let command = if is_down && modifiers == SHORTCUT {
        editing_command(key)
    } else {
        None
    };
    let event = DispatchKeyEventParams {
        modifiers: Some(modifiers.into()),
        key: Some(key.key.clone()),
        code: Some(key.code.clone()),
        windows_virtual_key_code: Some(key.virtual_key.into()),
        text: Some(text.unwrap_or_default().into()),
        commands: command.map(|command| vec![command.into()]),
        ..DispatchKeyEventParams::new(kind)
    };
    page.tab.session.call(event).await?;
    Ok(())
}

/// Returns the editing command for a shortcut key, such as `copy` for `c`. On macOS the menu bar normally issues these,
/// but injected keys never reach it, so the command is sent with the key event.
fn editing_command(key: &Key) -> Option<&'static str> {
    match key.key.to_lowercase().as_str() {
        "a" => Some("selectAll"),
        "c" => Some("copy"),
        "v" => Some("paste"),
        "x" => Some("cut"),
        "z" => Some("undo"),
        _ => None,
    }
}
