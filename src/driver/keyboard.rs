//! Keys by name, as real key events on a US layout.

use anyhow::{Context, Result, bail};

use super::failure::Failure;
use super::keys::{self, Key};
use super::page::Page;
use crate::browser::cdp::input::DispatchKeyEventType::{KeyDown, KeyUp, RawKeyDown};
use crate::browser::cdp::input::{DispatchKeyEventParams, InsertTextParams};

const ALT: u8 = 1;
const CONTROL: u8 = 2;
const META: u8 = 4;
const SHIFT: u8 = 8;
const SHORTCUT: u8 = if cfg!(target_os = "macos") { META } else { CONTROL };

/// Keys held together, such as `Control+Shift+a`.
pub(super) struct Chord(Vec<&'static Key>);

impl Chord {
    pub(super) fn parse(text: &str) -> Result<Self> {
        let (held, last) = match text.strip_suffix('+') {
            Some(held) if held.is_empty() || held.ends_with('+') => (held, "+"),
            _ => text.rsplit_once('+').unwrap_or(("", text)),
        };
        let names = held.split('+').filter(|name| !name.is_empty()).chain([last]);
        let keys = names.map(|name| {
            key_named(if name == " " { name } else { name.trim() }).with_context(|| {
                format!("There is no key {name:?}. Write such as Enter, Tab, ArrowDown, a or Control+a.")
            })
        });
        let mut keys: Vec<_> = keys.collect::<Result<_>>()?;
        let Some((last, held)) = keys.split_last_mut() else { bail!("Name a key.") };
        if held.iter().any(|key| modifier_of(key) == 0) {
            bail!(Failure::NotAModifier);
        }
        if last.key.len() == 1 && !held.is_empty() {
            let is_shifted = held.iter().any(|key| modifier_of(key) == SHIFT);
            *last =
                key_named(&if is_shifted { last.key.to_uppercase() } else { last.key.to_lowercase() }).unwrap_or(last);
        }
        Ok(Self(keys))
    }

    pub(super) async fn press(&self, page: &Page) -> Result<()> {
        let mut modifiers = 0;
        for key in &self.0 {
            modifiers |= modifier_of(key);
            send(page, key, modifiers, true).await?;
        }
        for key in self.0.iter().rev() {
            modifiers &= !modifier_of(key);
            send(page, key, modifiers, false).await?;
        }
        Ok(())
    }
}

/// A key for each character that has one. The rest arrive as from an input method.
pub(super) async fn type_text(page: &Page, text: &str) -> Result<()> {
    for character in text.replace("\r\n", "\n").chars() {
        let name = if character == '\n' { "Enter".into() } else { character.to_string() };
        match key_named(&name) {
            Some(key) => Chord(vec![key]).press(page).await?,
            None => insert(page, &name).await?,
        }
    }
    Ok(())
}

pub(super) async fn insert(page: &Page, text: &str) -> Result<()> {
    Ok(page.tab.session.call(InsertTextParams::new(text)).await.map(drop)?)
}

/// Presses or lets go of the modifiers with these names. Returns their bits.
pub(super) async fn hold(page: &Page, names: &[String], is_down: bool) -> Result<u8> {
    let mut bits = 0;
    for key in names.iter().filter_map(|name| key_named(name)).filter(|key| modifier_of(key) != 0) {
        bits |= modifier_of(key);
        send(page, key, if is_down { bits } else { 0 }, is_down).await?;
    }
    Ok(bits)
}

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

fn modifier_of(key: &Key) -> u8 {
    match key.key.as_str() {
        "Alt" => ALT,
        "Control" => CONTROL,
        "Meta" => META,
        "Shift" => SHIFT,
        _ => 0,
    }
}

async fn send(page: &Page, key: &Key, modifiers: u8, is_down: bool) -> Result<()> {
    let text = key.text().filter(|_| is_down && modifiers & !SHIFT == 0);
    let kind = match (is_down, text) {
        (false, _) => KeyUp,
        (true, Some(_)) => KeyDown,
        (true, None) => RawKeyDown,
    };
    // On macOS these come from the menu bar, which an injected key never reaches.
    let commands = [("a", "selectAll"), ("c", "copy"), ("v", "paste"), ("x", "cut"), ("z", "undo")];
    let command = commands.iter().find(|(letter, _)| is_down && modifiers == SHORTCUT && key.key == *letter);
    let event = DispatchKeyEventParams {
        modifiers: Some(modifiers.into()),
        key: Some(key.key.clone()),
        code: Some(key.code.clone()),
        windows_virtual_key_code: Some(key.virtual_key.into()),
        text: Some(text.unwrap_or_default().into()),
        commands: command.map(|(_, command)| vec![(*command).into()]),
        ..DispatchKeyEventParams::new(kind)
    };
    Ok(page.tab.session.call(event).await.map(drop)?)
}
