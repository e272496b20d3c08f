//! Adds to `webwitness.toml` a rule that a person approved for good.

use std::fs;
use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result};
use toml_edit::{Array, DocumentMut, Item, Value};

use super::file::SettingsFile;
use crate::policy::Suggestion;

/// Adds rules to the file, making it if need be. Its comments, layout and line ends are kept.
pub(crate) fn add_rules(path: &Path, rules: &[Suggestion]) -> Result<()> {
    let before = if path.exists() { SettingsFile::read(path)?.text } else { String::new() };
    let mut document: DocumentMut = before.parse().with_context(|| format!("{} is no longer valid", path.display()))?;
    // Comments after the last key would otherwise end up below a new one.
    let mut closing_comments = document.trailing().as_str().unwrap_or_default().to_owned();
    for Suggestion { list, rule } in rules {
        let key =
            Some(list.replace('_', "-")).filter(|key| document.contains_key(key)).unwrap_or_else(|| (*list).into());
        if !document.contains_key(&key) {
            if !closing_comments.is_empty() && !closing_comments.ends_with('\n') {
                closing_comments.push('\n');
            }
            let mut new_key = toml_edit::Key::new(&key);
            new_key.leaf_decor_mut().set_prefix(std::mem::take(&mut closing_comments));
            document.insert_formatted(&new_key, Item::Value(Array::new().into()));
            document.set_trailing("");
        }
        append(&mut document[&key], rule).with_context(|| format!("{key} in {} is not a list", path.display()))?;
    }
    let mut after = document.to_string().replace("\r\n", "\n");
    if before.contains("\r\n") {
        after = after.replace('\n', "\r\n");
    }
    replace(path, &after).with_context(|| format!("cannot write {}", path.display()))
}

fn append(item: &mut Item, rule: &str) -> Option<()> {
    if let Some(Value::String(only)) = item.as_value() {
        let mut list = Array::from_iter([only.value()]);
        *list.decor_mut() = only.decor().clone();
        *item = Item::Value(list.into());
    }
    let list = item.as_array_mut()?;
    if list.iter().any(|present| present.as_str() == Some(rule)) {
        return Some(());
    }
    // What follows the last item, a comment included, stays on that item's line.
    let mut gap = list.trailing().as_str().unwrap_or_default().to_owned();
    if let Some(last) = list.iter_mut().last() {
        gap.insert_str(0, last.decor().suffix().and_then(|suffix| suffix.as_str()).unwrap_or_default());
        last.decor_mut().set_suffix("");
    }
    if gap.contains('\n') || list.is_empty() {
        list.push_formatted(Value::from(rule).decorated(format!("{}\n  ", gap.trim_end()), ""));
        list.set_trailing_comma(true);
        list.set_trailing("\n");
    } else {
        list.push(rule);
    }
    Some(())
}

/// A crash must not leave half a policy, and a linked file stays linked.
fn replace(path: &Path, text: &str) -> std::io::Result<()> {
    let Ok(real) = path.canonicalize() else { return fs::write(path, text) };
    let mut draft = tempfile::NamedTempFile::new_in(real.parent().unwrap_or(&real))?;
    draft.write_all(text.as_bytes())?;
    draft.as_file().set_permissions(real.metadata()?.permissions())?;
    draft.persist(&real)?;
    Ok(())
}
